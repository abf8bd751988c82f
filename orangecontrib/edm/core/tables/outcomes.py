"""What the words for an outcome mean."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.sheet import listed

CORRECT, INCORRECT, HINT = "correct", "incorrect", "hint"
WITHHELD = "(withheld)"

_MEANINGS = {
    **dict.fromkeys(["1", "true", "yes", "y", "right", "✓", "✔"], CORRECT),
    **dict.fromkeys(["0", "false", "no", "n", "wrong", "✗", "✘"], INCORRECT),
    **dict.fromkeys(["pass", "passed", "success"], CORRECT),
    **dict.fromkeys(["fail", "failed", "failure"], INCORRECT),
}
NO_ANSWER = {
    "", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "absent", "abs", "excused",
    "ex", "exempt", "missing", "skipped", "study", "not yet graded", "requires grading", "ungraded",
    "needs grading", "not submitted", "not attempted", "dns", "ill", "sick", "away", "--", "fehlt",
    "krank", "abwesend", "ausente", "assente", "afwezig",
}  # fmt: skip


def plain_word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def meaning(text: str) -> str:
    """`CORRECT`, `INCORRECT` or `HINT` where the text says so; otherwise the text in lower case."""
    word = plain_word(text)
    return _MEANINGS.get(re.sub(r"^([01])([.,]0+)?(e\+?0+)?$", r"\1", word), word)


def meanings(outcomes: Coded) -> Coded:
    return recoded(outcomes.codes, map(meaning, outcomes.names))


def is_among(outcomes: Coded, *words: str) -> np.ndarray:
    return np.array([name in words for name in outcomes.names], dtype=bool)[outcomes.codes]


def is_no_answer(text: str) -> bool:
    return plain_word(text) in NO_ANSWER


def no_answers(cells: Coded) -> np.ndarray:
    return np.array([*map(is_no_answer, cells.names)], dtype=bool)[cells.codes]


def judge(
    outcomes: Coded,
    source: str,
    *,
    correct: Collection[object] | None = None,
    pass_marks: np.ndarray | float | None = None,
) -> Coded:
    """Each answer as `CORRECT` or `INCORRECT`: by the values given, by score, or by its word."""
    scores = as_numbers(outcomes.names)
    words = meanings(outcomes)
    if correct is not None:
        if not len(correct):
            raise InputError(f"Say which outcomes in {source} mean correct.")
        wanted = np.array([str(value).strip() for value in correct], dtype=object)
        is_word = np.isin([*map(plain_word, outcomes.names)], [*map(plain_word, wanted)])
        is_right = (is_word | np.isin(scores, as_numbers(wanted)))[outcomes.codes]
        if not is_right.any():
            raise InputError(
                f"No outcome in {source} is among those that mean correct ({listed(wanted)}). "
                f"The outcomes are: {listed(sorted(outcomes.names))}."
            )
    else:
        score = scores[outcomes.codes]
        is_right = is_among(words, CORRECT)
        is_clear = is_among(words, CORRECT, INCORRECT, HINT)
        if pass_marks is not None:
            is_scored = ~np.isnan(score + pass_marks)
            is_right, is_clear = (
                np.where(is_scored, score >= pass_marks, is_right),
                is_clear | is_scored,
            )
        if not is_clear.all():
            unclear = sorted(outcomes.take(np.flatnonzero(~is_clear)).names)
            raise InputError(
                f"It is not clear whether these outcomes in {source} are correct: "
                f"{listed(unclear, most=6)}. Say which values mean correct, or give a pass mark."
            )
    return Coded(is_right.astype(np.int8), np.array([INCORRECT, CORRECT], dtype=object))
