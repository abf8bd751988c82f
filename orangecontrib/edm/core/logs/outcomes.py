"""What the words for an outcome mean."""

import unicodedata

import numpy as np

from orangecontrib.edm.core.logs.coded import Coded
from orangecontrib.edm.core.logs.groups import recoded

CORRECT, INCORRECT, HINT = "correct", "incorrect", "hint"
WITHHELD = "(withheld)"

_MEANINGS = {
    **dict.fromkeys(["1", "1.0", "1,0", "1.00", "true", "yes", "y", "right", "✓", "✔"], CORRECT),
    **dict.fromkeys(["0", "0.0", "0,0", "0.00", "false", "no", "n", "wrong", "✗", "✘"], INCORRECT),
    **dict.fromkeys(["pass", "passed", "success"], CORRECT),
    **dict.fromkeys(["fail", "failed", "failure"], INCORRECT),
}


def plain_word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def meaning(text: str) -> str:
    """`CORRECT`, `INCORRECT` or `HINT` where the text says so; otherwise the text in lower case."""
    return _MEANINGS.get(word := plain_word(text), word)


def meanings(outcomes: Coded) -> Coded:
    return recoded(outcomes.codes, map(meaning, outcomes.names))


def is_among(outcomes: Coded, *words: str) -> np.ndarray:
    return np.array([name in words for name in outcomes.names], dtype=bool)[outcomes.codes]
