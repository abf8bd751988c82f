"""Each student's own answers on each KC, which stand beside every verdict.

A *pair* is a student and a KC that they have answered. Most arrays in this package have a value for
each pair, since a large course has many more students times KCs than it has pairs.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from orangecontrib.edm.core.students.history import Runs, kc_runs
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions, stable_order
from orangecontrib.edm.core.tables.groups import Groups, same_text
from orangecontrib.edm.core.words import natural_key

# Shares of a question's marks. They are a hair low, since 2.4 / 3 is just under 0.8 in a float.
RIGHT_FROM, WRONG_UNDER = 0.8 - 1e-9, 0.5 - 1e-9
WRONG, PARTLY_RIGHT, RIGHT = range(3)
SIGNS = "✗", "◐", "✓"
LATEST_SHOWN = 5
MOSTLY_LUCK = 0.75  # as a share of the variance
# Beck and Gong (2013) call it wheel-spinning when ten answers hold no three right in a row.
SPINNING_AFTER, RIGHT_IN_A_ROW = 10, 3


@dataclass(frozen=True)
class Evidence:
    """Pairs stand by student and then by KC, and each pair's answers in the order of practice.

    Attributes
    ----------
    students, kcs : their names, sorted.
    classes : for each student, the name of their class, or no text.
    student, kc : for each pair, its places among those names.
    rows : for each answer, its row in `steps`.
    """

    steps: Steps
    students: np.ndarray
    classes: np.ndarray
    kcs: np.ndarray
    student: np.ndarray
    kc: np.ndarray
    runs: Runs
    rows: np.ndarray

    @classmethod
    def of(cls, steps: Steps, kcs: np.ndarray, classes: Coded | None) -> "Evidence":
        """From usable steps, whose students' names are sorted. `kcs` may hold more than theirs."""
        runs = kc_runs(steps)
        by_student = stable_order(steps.students.codes[steps.kcs.steps[runs.order]])
        runs = Runs(runs.order[by_student], runs.is_first[by_student])
        rows = steps.kcs.steps[runs.order]
        student = steps.students.codes[rows[runs.starts]].astype(np.intp, copy=False)
        kc = positions(steps.kcs.names, kcs)[steps.kcs.codes[runs.order[runs.starts]]]
        own_class = np.full(len(steps.students.names), "", dtype=object)
        if classes is not None:
            # A student who changed class is in the last one that is named.
            named = steps.sequence[~classes.is_blank()[steps.sequence]]
            own_class[steps.students.codes[named]] = classes.cells()[named]
        return cls(steps, steps.students.names, own_class, kcs, student, kc, runs, rows)

    def of_students(self, chosen: np.ndarray) -> "Evidence":
        """Only the students in this mask."""
        pairs = chosen[self.student]
        answers = pairs[self.pair_of]
        return replace(
            self,
            students=self.students[chosen],
            classes=self.classes[chosen],
            student=(np.cumsum(chosen) - 1)[self.student[pairs]],
            kc=self.kc[pairs],
            runs=Runs(self.runs.order[answers], self.runs.is_first[answers]),
            rows=self.rows[answers],
        )

    def as_one_class(self) -> "Evidence":
        return replace(self, classes=np.full(len(self.students), ""))

    @cached_property
    def class_names(self) -> list[str]:
        return sorted(set(self.classes), key=natural_key)

    @cached_property
    def class_of(self) -> np.ndarray:
        """For each student, the place of their class among `class_names`."""
        return positions(self.classes, np.array(self.class_names, dtype=object))

    @cached_property
    def quizzes(self) -> Coded:
        """For each step, its quiz or else its week. The names stand in the order of time."""
        steps = self.steps
        if steps.quizzes is not None:
            return steps.quizzes
        if steps.times is None:
            return same_text("", len(steps))
        weeks = pd.to_datetime(steps.times, unit="s", errors="coerce").to_period("W")
        codes, distinct = pd.factorize(weeks, sort=True, use_na_sentinel=False)
        names = distinct.start_time.strftime("Week of %Y-%m-%d").fillna("")
        return Coded(codes, names.to_numpy(dtype=object))

    @cached_property
    def score(self) -> np.ndarray:
        """For each answer, its share of the marks."""
        return self.steps.score[self.rows]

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
    def outcome(self) -> np.ndarray:
        """For each answer: `WRONG`, `PARTLY_RIGHT` or `RIGHT`."""
        return (self.score >= WRONG_UNDER).astype(np.int8) + (self.score >= RIGHT_FROM)

    @cached_property
    def right(self) -> np.ndarray:
        return self.count(self.outcome == RIGHT)

    @cached_property
    def is_spinning(self) -> np.ndarray:
        """For each pair, whether it is wheel-spinning."""
        latest_right = np.convolve(self.outcome == RIGHT, np.ones(RIGHT_IN_A_ROW))[: len(self.rows)]
        ends_run = (latest_right == RIGHT_IN_A_ROW) & (self.runs.place + 1 >= RIGHT_IN_A_ROW)
        return (self.answers >= SPINNING_AFTER) & (self.count(ends_run) == 0)

    @cached_property
    def skills_are_alike(self) -> bool:
        """Whether the differences between one student's KCs are mostly luck.

        This is an analysis of variance of the scores, less what question and student explain.
        """
        pair_of, students, kcs = self.pair_of, len(self.students), len(np.unique(self.kc))
        questions = Groups.by(self.kc[pair_of], self.steps.items_or_blanks.codes[self.rows])
        surprise = self.score - (questions.sum(self.score) / questions.sizes())[questions.codes]
        by_pair = self.total(surprise)
        of_pairs = np.sum(by_pair**2 / self.answers)
        of_students = np.sum(self.by_student(by_pair) ** 2 / self.by_student(self.answers))
        free_between = len(by_pair) - students - kcs + 1
        free_within = len(surprise) - len(by_pair) - len(questions.first) + kcs
        if min(free_between, free_within) < 1:
            return False
        between = (of_pairs - of_students) / free_between
        luck = (surprise @ surprise - of_pairs) / free_within
        return bool(luck > MOSTLY_LUCK * between)

    @cached_property
    def pair_at(self) -> np.ndarray:
        """Students by KCs: the number of the pair, or -1 where there is no answer."""
        pairs = np.full((len(self.students), len(self.kcs)), -1, dtype=np.int32)
        pairs.put(self.cells, np.arange(len(self.student)))
        return pairs

    @cached_property
    def latest(self) -> np.ndarray:
        """For each pair, its latest answers as signs, the newest last."""
        # Each pair's answers are the digits of a number in base 4, which picks one of the texts.
        code = np.zeros(len(self.student), dtype=np.intp)
        for back in range(LATEST_SHOWN):
            pairs = np.flatnonzero(self.answers > back)
            digit = self.outcome[self.runs.lasts[pairs] - back].astype(np.intp) + 1
            code[pairs] += digit * 4**back
        texts = ["".join(signs) for signs in product(("", *SIGNS), repeat=LATEST_SHOWN)]
        return np.array(texts, dtype=object)[code]

    def in_practice_order(self, answers: np.ndarray) -> np.ndarray:
        """These answers by student, and then as they were given."""
        rows = self.rows[answers]
        when = rows if self.steps.order is None else self.steps.order[rows]
        return answers[np.lexsort((rows, when, self.student[self.pair_of[answers]]))]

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
