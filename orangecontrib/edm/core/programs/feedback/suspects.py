"""Rank a program's lines by how they set it apart from the class's correct programs."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.edits import Alignment, align
from orangecontrib.edm.core.programs.feedback.peers import MAX_TOKENS, Peers
from orangecontrib.edm.core.programs.feedback.tokens import LONGEST_RUN, Tokens

NEIGHBOURS = 5

#: What makes a token suspect, and its weight in the score of the token's line.
SIGNS = {
    # Failing students wrote this, and the correct programs nearest to theirs did not.
    "blamed": 0.6,
    # No correct program has this.
    "unseen": 0.9,
    # Near correct programs differ here and in few other places.
    "differs": 3.8,
    # They differ here, and other failing students share this too.
    "differs and blamed": 2.7,
    # They have something more here.
    "lacks": 1.3,
    # What they have here is more usual in correct programs than in incorrect ones.
    "gains": 1.2,
}


class Neighbour(NamedTuple):
    #: Its place among `Peers.correct`.
    place: int
    alignment: Alignment
    #: In how many tokens it differs, and its share of the vote.
    distance: float
    weight: float


class Comparison(NamedTuple):
    #: The lines that have code, and a row of `SIGNS` for each.
    lines: np.ndarray
    signs: np.ndarray
    neighbours: list[Neighbour]
    #: For each token, the share of blame among the students who wrote it in this setting.
    blame: np.ndarray
    #: For each token, the fewest passing students who wrote any run that covers it.
    precedents: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        return self.signs @ np.array([*SIGNS.values()])


def compare(tokens: Tokens, peers: Peers, *, itself: bool = True) -> Comparison:
    """Without `itself`, a peer that is just like the program is not taken as proof of anything."""
    lines, firsts = np.unique(tokens.lines, return_index=True)
    signs = np.zeros((len(SIGNS), len(tokens.forms)))
    if not 0 < len(tokens.forms) <= MAX_TOKENS:
        return Comparison(lines, np.zeros((len(lines), len(SIGNS))), [], signs[0], signs[0])
    blamed, unseen, differs, both, lacks, gains = signs
    passing, _, blame = peers.look_up(tokens.runs)
    blamed += _over_tokens(np.log((blame + 0.1) / (passing + 1) / 0.1)).max(axis=0)
    unseen += _over_tokens(passing <= (not itself)).mean(axis=0)
    neighbours = _neighbours(tokens, peers, itself)
    for _, alignment, _, weight in neighbours:
        passed, failed, _ = peers.look_up(alignment.correct.runs)
        odds = (peers.failing + 1) / (peers.passing + 1)
        merit = _over_tokens(np.log((passed + 1) / (failed / odds + 1))).max(axis=0).tolist()
        share = weight / np.sqrt(len(alignment.edits) + len(alignment.renames) or 1)
        for edit in alignment.edits:
            touched, (start, end, first, last) = edit.touched, edit
            differs[touched] += share
            both[touched] += weight
            if end == start:
                lacks[touched] += weight
            new = merit[first:last] or merit[max(first - 1, 0) : first + 1]
            gains[touched] += weight * max([0, *new])
        for edit in alignment.renames:
            differs[edit.start] += share
    shares = _over_tokens(blame / (blame + passing + 1)).max(axis=0)
    both *= shares
    by_line = np.maximum.reduceat(signs, firsts, axis=1).T
    return Comparison(lines, by_line, neighbours, shares, -_over_tokens(-passing).max(axis=0))


def _neighbours(tokens: Tokens, peers: Peers, itself: bool) -> list[Neighbour]:
    if not peers.correct:
        return []
    letters = peers.spell(tokens)
    places, distances = peers.nearest(letters, NEIGHBOURS)
    if not itself:
        places, distances = places[distances > 0], distances[distances > 0]
    aligned = [align(tokens, peers.programs[at], letters, peers.spellings[at]) for at in places]
    distances += [len(each.renames) for each in aligned]
    weights = 1 / (distances + 2) ** 2
    columns = places.tolist(), aligned, distances.tolist(), (weights / weights.sum()).tolist()
    return sorted(map(Neighbour, *columns), key=lambda each: each.distance)


def _over_tokens(by_start: np.ndarray) -> np.ndarray:
    """For each length of run and each token, the highest value of a run that covers the token."""
    covered = by_start.copy()
    for shift in range(1, LONGEST_RUN):
        np.maximum(covered[shift:, shift:], by_start[shift:, :-shift], out=covered[shift:, shift:])
    return covered
