"""What each student knows now, and what to practise next.

The chance of knowing a KC is sigmoid(ability + intercept + slope * opportunities so far). AFM+S's
slips are left out of it: a student who slips still knows.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.curves import FLAT_SLOPE
from orangecontrib.edm.core.students.models.afm.model import Fit
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups

MOST_CELLS = 50_000_000  # students x KCs
CELLS_AT_ONCE = 1_000_000
Status = IntEnum("Status", ["MASTERED", "LEARNING", "NEVER", "UNKNOWN"], start=0)


@dataclass(frozen=True)
class Knowledge:
    """Arrays of students by KCs, both sorted by name.

    Attributes
    ----------
    practised : opportunities so far.
    known : the chance of knowing the KC now.
    gain : how much one more opportunity would add to that, short of mastery.
    required : opportunities from the start to the threshold; infinite where a flat KC is below it.
    """

    students: np.ndarray
    kcs: np.ndarray
    practised: np.ndarray
    known: np.ndarray
    gain: np.ndarray
    required: np.ndarray

    def of(self, students: slice) -> "Knowledge":
        arrays = self.practised, self.known, self.gain, self.required
        return Knowledge(self.students[students], self.kcs, *(each[students] for each in arrays))

    def status(self, slope_unknown: np.ndarray) -> np.ndarray:
        cases = [self.needed == 0, slope_unknown, np.isinf(self.needed)]
        return np.select(cases, [Status.MASTERED, Status.UNKNOWN, Status.NEVER], Status.LEARNING)

    @property
    def needed(self) -> np.ndarray:
        return np.maximum(self.required - self.practised, 0)

    @property
    def surplus(self) -> np.ndarray:
        """Opportunities that came after mastery."""
        return np.maximum(self.practised - self.required, 0)


def knowledge(fit: Fit, steps: Steps, threshold: float) -> Knowledge:
    """For the steps' students, and for the KCs of both the fit and the steps."""
    if not 0 < threshold < 1:
        raise InputError(
            f"The threshold is {threshold}. Give a chance between 0 and 1, such as 0.95."
        )
    students = np.sort(steps.students.names[steps.students.names != ""])
    kcs = np.union1d(fit.kcs, steps.kcs.names)
    if len(students) * len(kcs) > MOST_CELLS:
        raise InputError(
            f"{len(students):,} students by {len(kcs):,} KCs is over the limit of {MOST_CELLS:,} "
            "pairs. Keep some of the students with Select Rows."
        )
    student = positions(steps.students.names, students)[steps.students.codes][steps.kcs.steps]
    kc = positions(steps.kcs.names, kcs)[steps.kcs.codes]
    # The highest opportunity, not a count of rows: earlier rows may have been filtered away.
    practised = np.zeros((len(students), len(kcs)), dtype=steps.opportunities.dtype)
    named = student >= 0
    np.maximum.at(practised.ravel(), (student * len(kcs) + kc)[named], steps.opportunities[named])

    intercept, slope, _ = fit.kc_values(kcs)
    at_first = fit.abilities(students)[:, None] + intercept
    now, goal = at_first + slope * practised, logit(threshold)
    with np.errstate(divide="ignore", invalid="ignore"):
        required = np.where(at_first >= goal, 0, np.ceil((goal - at_first) / slope))
    required[(required > practised) & (slope <= FLAT_SLOPE)] = np.inf
    known = expit(now)
    gain = (expit(now + slope) - known) * ((required > practised) & np.isfinite(required))
    return Knowledge(students, kcs, practised, known, gain, required)


class Advice(NamedTuple):
    """A value for each item advised, by student and rank."""

    student: np.ndarray
    rank: np.ndarray
    row: np.ndarray  # a step that is an example of the item
    gain: np.ndarray
    times_done: np.ndarray


def next_items(
    state: Knowledge, steps: Steps, items: Coded, count: int, progress: Progress = no_progress
) -> Advice:
    """Up to `count` items for each student: those that add most to KCs not yet mastered.

    Each item is chosen for KCs that the ones before it leave out. Among items with the same KCs,
    the student gets the one that they have done least, and then the one most used.
    """
    mixes = Groups.by(steps.kcs.cell)
    kcs, _ = steps.kcs.take(mixes.first)
    marks = np.ones(len(kcs.codes)), (kcs.steps, positions(kcs.names, state.kcs)[kcs.codes])
    needs = sparse.csr_array(marks, shape=(mixes.count, len(state.kcs)))
    # Ties go by name, so that the order of the rows does not matter.
    by_name = np.argsort(np.argsort(items.names))[items.codes]
    offers = Groups.by(mixes.codes, items.codes)
    order = np.lexsort((by_name[offers.first], -offers.sizes(), mixes.codes[offers.first]))
    bounds = np.searchsorted(mixes.codes[offers.first][order], np.arange(mixes.count + 1))
    mix_order = np.argsort(by_name[offers.first][order][bounds[:-1]], kind="stable")
    place = np.argsort(order)[offers.codes] - bounds[mixes.codes]
    student = positions(steps.students.names, state.students)[steps.students.codes]

    mix, gain = _best_mixes(state.gain, needs[mix_order], count, progress)
    mix, parts = mix_order[mix], []
    for rank in range(count):
        rows = np.flatnonzero((mix[student, rank] == mixes.codes) & (student >= 0))
        offered = np.diff(bounds)[mix[:, rank]]
        choice, times = _least_done(student[rows], place[rows], offered)
        example = offers.first[order][bounds[mix[:, rank]] + choice]
        who = np.arange(len(example))
        parts.append(Advice(who, np.full(len(who), rank + 1), example, gain[:, rank], times))
    useful = gain > 0
    return Advice._make(np.column_stack(each)[useful] for each in zip(*parts, strict=True))


def _best_mixes(
    gains: np.ndarray, needs: sparse.csr_array, count: int, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For each student and rank, the best mix of KCs (a row of `needs`) and what it adds."""
    best, added = np.zeros((len(gains), count), dtype=np.intp), np.zeros((len(gains), count))
    size = CELLS_AT_ONCE // max(needs.shape) + 1
    for start in range(0, len(gains), size):
        progress(start / len(gains))
        some = slice(start, start + size)
        left = gains[some].copy()
        for rank in range(count):
            totals = left @ needs.T
            best[some, rank], added[some, rank] = totals.argmax(axis=1), totals.max(axis=1)
            left[needs[best[some, rank]].nonzero()] = 0
    return best, added


def _least_done(
    students: np.ndarray, places: np.ndarray, offered: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each student, the first of `offered` places that occurs least, and how often it does."""
    # The first place not done cannot lie beyond the number of those done.
    sizes = np.minimum(offered, np.bincount(students, minlength=len(offered)) + 1)
    starts, near = np.cumsum(sizes) - sizes, places < sizes[students]
    times = np.bincount((starts[students] + places)[near], minlength=sizes.sum())
    least = np.lexsort((times, np.arange(len(sizes)).repeat(sizes)))[starts]
    return least - starts, times[least]
