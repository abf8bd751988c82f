"""Choose, for a suspect line, the edit that near correct programs agree on."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.change import Change
from orangecontrib.edm.core.programs.feedback.code_edits import explain
from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.programs.feedback.suspects import Comparison
from orangecontrib.edm.core.programs.feedback.tokens import Tokens
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind

#: Mistakes of these kinds are wrong whatever stands around them. Others may be made up for nearby,
#: as a loop that starts one later and also ends one later.
ABSOLUTE = (Kind.FORMAT, Kind.OUTPUT, Kind.INPUT, Kind.TYPES)


class Repair(NamedTuple):
    explanation: Explanation
    change: Change
    #: The correct program that is otherwise most alike at this place.
    correct: int
    #: How much else differs that could make up for the edit, or be the real cause.
    clutter: int
    #: The highest `Comparison.blame` of the tokens that the edit touches.
    blame: float
    #: The correct programs that make this edit: their share of the vote, and their number.
    agreement: float
    voters: int = 1


def best_repair(tokens: Tokens, comparison: Comparison, peers: Peers, line: int) -> Repair | None:
    """None if the line has no edit that can be put in words."""
    votes: dict[str, dict[int, Repair]] = defaultdict(dict)
    first, last = np.searchsorted(tokens.lines, (line, line + 1)).tolist()
    for place, alignment, _, weight in comparison.neighbours:
        # Where two programs differ in anything else, their variables cannot be paired for certain.
        for edit in alignment.edits or alignment.renames:
            if not first <= edit.start <= last:
                continue
            change = Change(tokens, edit, alignment, peers)
            if change.line == line and (explanation := explain(change)):
                clutter = _clutter(change, explanation, comparison, peers.passing)
                blame = float(comparison.blame[edit.touched].max())
                repair = Repair(explanation, change, place, clutter, blame, weight)
                votes[explanation.key].setdefault(place, repair)
    agreed = (
        min(same.values(), key=lambda repair: repair.clutter)._replace(
            agreement=sum(repair.agreement for repair in same.values()), voters=len(same)
        )
        for same in votes.values()
    )
    return max(agreed, key=lambda r: r.agreement * (0.1 + r.blame) / (5 + r.clutter), default=None)


def _clutter(change: Change, explanation: Explanation, comparison: Comparison, passing: int) -> int:
    if explanation.kind in ABSOLUTE:
        return 0
    # What many passing students also wrote is the cause only if nothing else could be.
    usual = comparison.precedents[change.edit.touched].min() >= max(3, passing / 10)
    others = len(change.alignment.edits + change.alignment.renames) - 1
    return change.clutter + 2 * others * usual
