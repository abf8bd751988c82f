"""How hard it is to tell from a pattern what a program does."""

from orangecontrib.edm.core.programs.languages.outline import split_head
from orangecontrib.edm.core.programs.patterns.pattern import SAME_VARIABLE, Pattern

_PLAIN_SIZE = 5  # nodes
_BARE = {"Literal": 1.5, "VAR": 1.5, "Name": 1.0}


def obscurity(pattern: Pattern) -> float:
    """0.5 for ``int(input(?))`` and 1.5 for the bare literal ``0``, where a plain feature has 0."""
    ends = [chain[-1] for chain in (pattern.first, pattern.second) if chain]
    size = pattern.size()
    if size == 1:
        return _BARE.get(split_head(ends[0])[0], 0.5)
    two_places = pattern.kind == SAME_VARIABLE
    # Such an end is shown as "? ‹on its own line›".
    blank = "Expr" in ends
    return 0.5 + 0.4 * two_places + 0.6 * blank + min(0.1 * max(size - _PLAIN_SIZE, 0), 0.5)
