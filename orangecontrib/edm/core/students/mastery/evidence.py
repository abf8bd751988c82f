"""Each student's own answers on each KC, which stand beside every verdict.

A *pair* is a student and a KC that they have answered. Most arrays in this package have a value for
each pair, since a large course has many more students times KCs than it has pairs.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from orangecontrib.edm.core.students.history import Runs, kc_runs
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions, stable_order

# Shares of a question's marks. They are a hair low, since 2.4 / 3 is just under 0.8 in a float.
RIGHT_FROM, WRONG_UNDER = 0.8 - 1e-9, 0.5 - 1e-9
WRONG, PARTLY_RIGHT, RIGHT = range(3)
SIGNS = "✗", "◐", "✓"
LATEST_SHOWN = 5


@dataclass(frozen=True)
class Evidence:
    """Pairs stand by student and then by KC, and each pair's answers in the order of practice.

    Attributes
    ----------
    students, kcs : their names, sorted.
    student, kc : for each pair, its places among those names.
    rows, score : for each answer, its row in the steps and its share of the marks.
    """

    students: np.ndarray
    kcs: np.ndarray
    student: np.ndarray
    kc: np.ndarray
    runs: Runs
    rows: np.ndarray
    score: np.ndarray

    @classmethod
    def of(cls, steps: Steps, kcs: np.ndarray) -> "Evidence":
        """From usable steps, whose students' names are sorted. `kcs` may hold more than theirs."""
        runs = kc_runs(steps)
        by_student = stable_order(steps.students.codes[steps.kcs.steps[runs.order]])
        runs = Runs(runs.order[by_student], runs.is_first[by_student])
        rows = steps.kcs.steps[runs.order]
        student = steps.students.codes[rows[runs.starts]].astype(np.intp, copy=False)
        kc = positions(steps.kcs.names, kcs)[steps.kcs.codes[runs.order[runs.starts]]]
        return cls(steps.students.names, kcs, student, kc, runs, rows, steps.score[rows])

    @property
    def answers(self) -> np.ndarray:
        """How many each pair has."""
        return self.runs.lengths

    @cached_property
    def cells(self) -> np.ndarray:
        """For each pair, its place in a flattened array of students by KCs."""
        return self.student * len(self.kcs) + self.kc

    @cached_property
    def pair_of(self) -> np.ndarray:
        """For each answer, the number of its pair."""
        return np.cumsum(self.runs.is_first) - 1

    @cached_property
    def verdict(self) -> np.ndarray:
        """For each answer: `WRONG`, `PARTLY_RIGHT` or `RIGHT`."""
        return (self.score >= WRONG_UNDER).astype(np.int8) + (self.score >= RIGHT_FROM)

    @cached_property
    def right(self) -> np.ndarray:
        return self.count(self.verdict == RIGHT)

    @cached_property
    def pair_at(self) -> np.ndarray:
        """Students by KCs: the number of the pair, or -1 where there is no answer."""
        pairs = np.full((len(self.students), len(self.kcs)), -1, dtype=np.int32)
        pairs.put(self.cells, np.arange(len(self.student)))
        return pairs

    @cached_property
    def latest(self) -> np.ndarray:
        """For each pair, its latest answers as signs, the newest last."""
        code, lasts = np.zeros(len(self.student), dtype=np.intp), self.runs.lasts
        for back in range(LATEST_SHOWN):
            pairs = np.flatnonzero(self.answers > back)
            code[pairs] += (self.verdict[lasts[pairs] - back].astype(np.intp) + 1) * 4**back
        texts = ["".join(signs) for signs in product(("", *SIGNS), repeat=LATEST_SHOWN)]
        return np.array(texts, dtype=object)[code]

    def answers_of(self, pair: int) -> slice:
        start = self.runs.starts[pair]
        return slice(start, start + self.answers[pair])

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each pair, the sum of a value for each of its answers."""
        return np.bincount(self.pair_of, values)

    def count(self, mask: np.ndarray) -> np.ndarray:
        """For each pair, how many of its answers are in the mask."""
        return np.bincount(self.pair_of[mask], minlength=len(self.student))

    def by_student(self, values: np.ndarray) -> np.ndarray:
        """For each student, the sum of a value for each of their pairs."""
        return np.bincount(self.student, values, minlength=len(self.students))

    def by_kc(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.kc, values, minlength=len(self.kcs))

    def since(self) -> np.ndarray:
        """For each answer, how many answers of its pair come after it."""
        return self.answers.repeat(self.answers) - 1 - self.runs.place

    def ends_three(self, verdict: int) -> np.ndarray:
        """For each answer, whether it and the two before it all have this verdict."""
        has = self.verdict == verdict
        return has & np.roll(has, 1) & np.roll(has, 2) & (self.runs.place >= 2)
