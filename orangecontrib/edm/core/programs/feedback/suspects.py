"""Set a program against the nearest correct ones, and rank its lines by how they differ."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from orangecontrib.edm.core.programs.feedback.peers import MAX_TOKENS, Peers
from orangecontrib.edm.core.programs.feedback.tokens import END, LONGEST_RUN, Tokens

NEIGHBOURS = 5

#: All signs of a fault count alike, but for this one. With no weight at all, the first line was
#: right up to 3 points less often on C-Pack, PROGpedia and ITAP; six fitted weights add nothing.
_WEIGHT_OF_DIFFERING = 4
#: The blame, in hundredths, that any run is taken to start with.
_PRIOR_BLAME = 10


class TokenEdit(NamedTuple):
    """Replace the tokens from `start` up to `end` with the other's from `first` up to `last`."""

    start: int
    end: int
    first: int
    last: int

    @property
    def touched(self) -> slice:
        """The tokens replaced or, for an insertion, those on either side of it."""
        if self.end > self.start:
            return slice(self.start, self.end)
        return slice(max(self.start - 1, 0), self.start + 1)


class Neighbour(NamedTuple):
    """A correct program, and the edits that would turn the student's into it."""

    #: Its place among `Peers.correct`, and its tokens.
    place: int
    correct: Tokens
    edits: list[TokenEdit]
    #: Edits that put one of the student's variables in place of another.
    renames: list[TokenEdit]
    #: For each of its variables, the student's variable that plays the same part.
    variables: dict[int, int]
    #: In how many tokens it differs, and its share of the vote.
    distance: int
    weight: float = 1

    def counterpart(self, token: int) -> int:
        """Its token that stands where this one of the student's does."""
        for edit in reversed(self.edits):
            if edit.start <= token:
                return edit.first if token < edit.end else token - edit.end + edit.last
        return token


class Suspects(NamedTuple):
    tokens: Tokens
    #: The nearest first.
    neighbours: list[Neighbour]
    #: The score of each line that has code, the highest first.
    scores: dict[int, float]
    #: For each token, the share of blame among the students who wrote it in this setting.
    blame: np.ndarray

    def shares(self) -> dict[int, float]:
        """Each line's share of the suspicion: a softmax of the scores."""
        odds = np.exp(np.subtract([*self.scores.values()], max(self.scores.values())))
        return dict(zip(self.scores, (odds / odds.sum()).tolist(), strict=True))


def find_suspects(tokens: Tokens, peers: Peers, *, graded: bool) -> Suspects:
    """Unless the peers are `graded`, one that is just like the program proves nothing."""
    lines, firsts = np.unique(tokens.lines, return_index=True)
    if not 0 < len(tokens.forms) <= MAX_TOKENS:
        return Suspects(tokens, [], dict.fromkeys(lines.tolist(), 0), np.zeros(0))
    passing, _, blame = peers.look_up(tokens.runs)
    share_of_blame = _over_tokens(blame / (blame + 100 * (passing + 1))).max(axis=0)

    # Each sign of a fault has a value for each token. Failing students wrote this, and the
    # correct programs nearest to theirs did not:
    blamed = _over_tokens(np.log((blame / _PRIOR_BLAME + 1) / (passing + 1))).max(axis=0)
    # No correct program has this:
    unseen = _over_tokens(passing <= (0 if graded else 1)).mean(axis=0)
    # The neighbours differ here; they do in few other places; they have something more here; what
    # they have here is more usual in correct programs than in incorrect ones:
    differs, stands_out, lacks, gains = np.zeros((4, len(tokens.forms)))
    neighbours = _neighbours(tokens, peers, graded)
    for neighbour in neighbours:
        merit, weight = _merit(neighbour.correct, peers), neighbour.weight
        all_edits = neighbour.edits + neighbour.renames
        for edit in all_edits:
            stands_out[edit.touched] += weight / len(all_edits) ** 0.5
        for edit in neighbour.edits:
            touched, (start, end, first, last) = edit.touched, edit
            differs[touched] += weight
            if end == start:
                lacks[touched] += weight
            theirs = merit[first:last] or merit[max(first - 1, 0) : first + 1]
            gains[touched] += weight * max([0, *theirs])

    stands_out *= _WEIGHT_OF_DIFFERING
    signs = [blamed, unseen, differs * share_of_blame, stands_out, lacks, gains]
    scores = np.maximum.reduceat(signs, firsts, axis=1).sum(axis=0)
    order = np.argsort(-scores, kind="stable")
    ranked = dict(zip(lines[order].tolist(), scores[order].tolist(), strict=True))
    return Suspects(tokens, neighbours, ranked, share_of_blame)


def align(tokens: Tokens, peers: Peers, place: int, distance: int = 0) -> Neighbour:
    """Set the program against one of the correct ones, which differs in `distance` tokens."""
    correct = peers.programs[place]
    mine, theirs = tokens.variables, correct.variables
    edits: list[TokenEdit] = []
    uses: list[tuple[int, int]] = []
    opcodes = Levenshtein.opcodes(peers.spell(tokens), peers.spellings[place])
    for tag, start, end, first, last in opcodes.as_list():
        if tag == "equal":
            uses += [(at, at - start + first) for at in range(start, end) if mine[at]]
        elif edits and start - edits[-1].end <= 1 and tokens.forms[start - 1] != END:
            # Edits with one token between them, in one statement, are read as one.
            edits[-1] = edits[-1]._replace(end=end, last=last)
        else:
            edits.append(TokenEdit(start, end, first, last))

    # Each variable is paired with the one that most often stands in the same place.
    forward: dict[int, int] = {}
    backward: dict[int, int] = {}
    for (own, other), _ in Counter((mine[a], theirs[b]) for a, b in uses).most_common():
        forward.setdefault(own, other)
        backward.setdefault(other, own)
    renames = [
        TokenEdit(a, a + 1, b, b + 1)
        for a, b in uses
        if forward[mine[a]] != theirs[b] and backward[theirs[b]] != mine[a]
    ]
    return Neighbour(place, correct, edits, renames, backward, distance + len(renames))


def _neighbours(tokens: Tokens, peers: Peers, graded: bool) -> list[Neighbour]:
    nearest = peers.nearest(tokens, NEIGHBOURS).items()
    found = [align(tokens, peers, place, apart) for place, apart in nearest if apart or graded]
    # One token in place of another is a distance of 2, which keeps a copy from taking all votes.
    weights = [1 / (each.distance + 2) ** 2 for each in found]
    found = [
        each._replace(weight=weight / sum(weights))
        for each, weight in zip(found, weights, strict=True)
    ]
    return sorted(found, key=lambda each: each.distance)


def _merit(correct: Tokens, peers: Peers) -> list[float]:
    """For each token, the log of how much more usual it is among passing students."""
    passed, failed, _ = peers.look_up(correct.runs)
    failed_of_as_many = failed * (peers.passing + 1) / (peers.failing + 1)
    return _over_tokens(np.log((passed + 1) / (failed_of_as_many + 1))).max(axis=0).tolist()


def _over_tokens(by_start: np.ndarray) -> np.ndarray:
    """For each length of run and each token, the highest value of a run that covers the token."""
    covered = by_start.copy()
    for shift in range(1, LONGEST_RUN):
        np.maximum(covered[shift:, shift:], by_start[shift:, :-shift], out=covered[shift:, shift:])
    return covered
