"""What a cell holds: a mark, a sign of absence, or something else."""

import numpy as np

from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.marks import read_marks
from orangecontrib.edm.core.tables.outcomes import (
    CORRECT,
    HINT,
    INCORRECT,
    NO_ANSWER,
    meaning,
    plain_word,
)

ABSENT, NUMBER, VERDICT, TEXT = range(4)


def kinds_of(texts: np.ndarray, choices: StepLogChoices) -> np.ndarray:
    """For each text, whether it is `ABSENT`, a `NUMBER`, a `VERDICT` such as "right", or `TEXT`.

    A lone A counts as `ABSENT` here, though among other letters it is a grade.
    """
    correct = {plain_word(str(value).strip()) for value in choices.correct or ()}
    absent = (NO_ANSWER | {"a"}) - correct | {plain_word(str(v).strip()) for v in choices.absent}

    def kind(text: str, is_number: bool) -> int:
        word = plain_word(text[:60])
        if word in absent or word.startswith(("absent ", "abs ")):
            return ABSENT
        if is_number:
            return NUMBER
        # An x is a tick to some and a cross to others, but a mark to both.
        is_verdict = word in correct or meaning(word) in (CORRECT, INCORRECT, HINT, "x")
        return VERDICT if is_verdict else TEXT

    return np.array([*map(kind, texts, ~np.isnan(read_marks(texts)[0]))], dtype=np.int8)


def holds_marks(cells: Coded, choices: StepLogChoices) -> bool:
    counts = np.bincount(kinds_of(cells.names, choices)[cells.codes], minlength=TEXT + 1)
    return bool(counts[NUMBER] + counts[VERDICT] > counts[TEXT])


def absences(
    texts: np.ndarray, is_met: np.ndarray, choices: StepLogChoices, *, are_out_of_something: bool
) -> np.ndarray:
    """For each text, whether it means that there is no answer. `is_met` marks those in use."""
    kinds = kinds_of(texts, choices)
    is_absent = kinds == ABSENT
    said = {plain_word(str(value).strip()) for value in choices.absent}
    words = np.array([plain_word(text[:60]) for text in texts], dtype=object)
    has_letters = any(len(word) <= 2 for word in words[is_met & (kinds == TEXT)])
    has_marks = (is_met & (kinds == NUMBER)).any() or choices.correct is None
    if "a" not in said and (has_letters or not has_marks or is_absent[is_met].all()):
        is_absent &= words != "a"
    # Logs of 0 and 1 pad with -1, or mark a skipped question so.
    points = np.where(is_absent | ~is_met, np.nan, read_marks(texts)[0])
    if not are_out_of_something and 0 in points and np.isin(points[points >= 0], (0, 1)).all():
        is_absent |= (points < 0) & (points % 1 == 0)
    return is_absent
