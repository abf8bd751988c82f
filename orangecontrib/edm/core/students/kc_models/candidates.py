"""The splits and merges of a search: which may be made, what they must gain, and their names."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from orangecontrib.edm.core.students.kc_models.edits import move_steps, unused_name
from orangecontrib.edm.core.students.kc_models.log import Factors
from orangecontrib.edm.core.students.models.afm import AFMFit
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups

CRITERIA = "BIC", "AIC"
GENERAL = "general"  # the one KC of a search that starts from nothing
CLEAR_LOSS = 9.21  # chi-squared with 2 degrees of freedom exceeds this once in a hundred times
SMALLEST_GAIN = 0.01  # well above the solver's tolerance
MOST_NAME_PARTS = 4  # names that join every KC and factor of their past would double without end


class KCMove(NamedTuple):
    """A merge of two KCs, or a split of one by the `value` of a `column`. It holds only names.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> never = KCMove(["simplify", "compare fractions"])
    >>> found = search_kc_model(steps, start="Textbook", struck_out=[never], held_out=False)
    >>> never in found.moves
    False
    """

    kcs: Sequence[str]
    column: str | None = None
    value: str | None = None


class SearchOptions(NamedTuple):
    """With `merge_any`, KCs that the starting model keeps apart may be merged too.

    With `learned_apart`, a split must also pay when each item has a difficulty of its own.
    """

    criterion: str = "BIC"
    max_moves: int | None = None
    merge_any: bool = False
    struck_out: Sequence[KCMove] = ()
    learned_apart: bool = False


class Candidate(NamedTuple):
    """A split of one KC by a factor, or a merge of two."""

    kcs: tuple[str, ...]
    factor: int | None = None

    def named(self, factors: Factors) -> KCMove:
        if self.factor is None:
            return KCMove(self.kcs)
        return KCMove(self.kcs, factors.sources[self.factor], factors.values[self.factor])

    def apply(self, cells: Coded, factors: Factors, target: str) -> Coded:
        chosen = None if self.factor is None else factors.rows_with(self.factor)
        return move_steps(cells, self.kcs, target, chosen)


class Criteria(NamedTuple):
    kcs: int
    aic: float
    bic: float

    @classmethod
    def of(cls, fit: AFMFit) -> Self:
        return cls(len(fit.kcs), fit.aic, fit.bic)


class Move(NamedTuple):
    """A candidate that was taken, the KC that it made, and how the model scored after it."""

    candidate: Candidate
    target: str
    after: Criteria


def replay(cells: Coded, factors: Factors, moves: Iterable[Move]) -> Coded:
    """The cells after the moves, which are made once for all the rows that are alike."""
    alike = Groups.by(cells.codes, factors.kinds)
    cells, factors = cells.take(alike.first), factors.take(alike.first)
    for move in moves:
        cells = move.candidate.apply(cells, factors, move.target)
    return cells.take(alike.codes)


class Penalties(NamedTuple):
    """In twice the log likelihood: what a split must gain, and what a merge may lose."""

    split: float
    merge: float

    @classmethod
    def of(cls, criterion: str, start: AFMFit) -> Self:
        """BIC alone would merge skills that are merely of like difficulty. So in a search from
        a model that tells skills apart, no merge is made that the data clearly speak against.
        """
        per_kc = 2 * (np.log(start.steps) if criterion == "BIC" else 2)  # for its two parameters
        return cls(per_kc, per_kc if len(start.kcs) == 1 else min(per_kc, CLEAR_LOSS))


class Lineage:
    """Which KCs each KC was made from. That decides the moves it may make, and its heirs' names."""

    def __init__(self, start: Iterable[str], factors: Factors, options: SearchOptions) -> None:
        self.start, self.factors, self.options = {*start}, factors, options
        self.ancestors = {kc: {kc} for kc in self.start}
        self.name_parts = {kc: int(kc != GENERAL) for kc in self.start}

    def families(self, kcs: Iterable[str]) -> np.ndarray:
        """For each KC, a number that is equal for those that may be merged."""
        origins = ["" if self.options.merge_any else min(self._origins([kc])) for kc in kcs]
        return Coded.of(np.array(origins, dtype=object)).codes

    def is_struck_out(self, candidate: Candidate) -> bool:
        """Whether it is a move that the user refused, or the same move on those KCs' heirs."""
        if not self.options.struck_out:
            return False
        named, pasts = candidate.named(self.factors), [self.ancestors[kc] for kc in candidate.kcs]
        if candidate.factor is None:
            shared = pasts[0] & pasts[1]
            pasts = [past - shared | {kc} for kc, past in zip(candidate.kcs, pasts, strict=True)]
        return any(
            (move.column, move.value) == (named.column, named.value)
            and all(not past.isdisjoint(move.kcs) for past in pasts)
            and {*move.kcs} <= set().union(*pasts)
            for move in self.options.struck_out
        )

    def target(self, candidate: Candidate, taken: Collection[str]) -> str:
        """A name for the KC that a candidate makes. No name within it is cut short."""
        kcs, factor = candidate
        if factor is None:
            for kc, other in kcs, kcs[::-1]:
                if kc in self.ancestors[other]:
                    return kc  # a piece goes back where it came from
        last = "group" if factor is None else self.factors.values[factor]
        if self._parts(candidate) > MOST_NAME_PARTS:
            origins = self._origins(kcs)
            kcs = (*origins,) if len(origins) == 1 else ()
        elif factor is None:
            return unused_name(" + ".join(kcs), taken)
        return unused_name(" * ".join([*(kc for kc in kcs if kc != GENERAL), last]), taken)

    def record(self, move: Move) -> None:
        kcs, target = move.candidate.kcs, move.target
        if target not in kcs:
            self.name_parts[target] = self._parts(move.candidate)
        self.ancestors[target] = {target}.union(*(self.ancestors[kc] for kc in kcs))

    def _origins(self, kcs: Iterable[str]) -> set[str]:
        return set().union(*(self.start & self.ancestors[kc] for kc in kcs))

    def _parts(self, candidate: Candidate) -> int:
        return sum(self.name_parts[kc] for kc in candidate.kcs) + (candidate.factor is not None)
