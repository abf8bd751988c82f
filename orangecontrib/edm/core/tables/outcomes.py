"""What the words for an outcome mean."""

import re
import unicodedata

import numpy as np

from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded

CORRECT, INCORRECT, HINT = "correct", "incorrect", "hint"
WITHHELD = "(withheld)"

_MEANINGS = {
    **dict.fromkeys(["1", "true", "yes", "y", "right", "✓", "✔"], CORRECT),
    **dict.fromkeys(["0", "false", "no", "n", "wrong", "✗", "✘"], INCORRECT),
    **dict.fromkeys(
        ["ja", "richtig", "wahr", "oui", "vrai", "sí", "verdadero", "correcto"], CORRECT
    ),
    **dict.fromkeys(["nein", "falsch", "non", "faux", "falso", "incorrecto"], INCORRECT),
    **dict.fromkeys(["pass", "passed", "success"], CORRECT),
    **dict.fromkeys(["fail", "failed", "failure"], INCORRECT),
}
VERDICT_WORDS = {*_MEANINGS, CORRECT, INCORRECT, HINT}
NO_ANSWER = {
    "", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "absent", "abs", "excused",
    "ex", "exempt", "missing", "skipped", "study", "not yet graded", "requires grading", "ungraded",
    "needs grading", "not submitted", "not attempted", "dns", "ill", "sick", "away", "--", "fehlt",
    "krank", "abwesend", "ausente", "assente", "afwezig", "ab", "entschuldigt", "dispensé",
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
