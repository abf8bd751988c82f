"""The verdict on each student and KC. It is read from one number, the model's estimate."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.mastery.evidence import Evidence
from orangecontrib.edm.core.students.models.interface import NEAREST_TO_CERTAIN, StudentFit
from orangecontrib.edm.core.students.models.levels import estimate
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions

MOST_CELLS = 50_000_000  # students x KCs
FEWEST_ANSWERS = 3
HELP_UNDER = 0.5
MOST_TRIES_ADVISED = 20
# A term of weekly quizzes leaves an interval of about this much either side of half marks. One that
# reaches further than this into another verdict rests on thin or conflicting evidence.
USUAL_MARGIN = 0.15


class Status(IntEnum):
    NEEDS_HELP = 0
    LEARNING = 1
    MASTERED = 2
    TOO_FEW_ANSWERS = 3
    NOT_ATTEMPTED = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


def status_of(chance: np.ndarray, answers: np.ndarray, threshold: float) -> np.ndarray:
    """The one rule behind every verdict, on screen and on paper."""
    cases = {
        Status.NOT_ATTEMPTED: answers == 0,
        Status.TOO_FEW_ANSWERS: answers < FEWEST_ANSWERS,
        Status.MASTERED: chance >= threshold,
        Status.NEEDS_HELP: chance < HELP_UNDER,
    }
    return np.select(list(cases.values()), list(cases), Status.LEARNING).astype(np.int8)


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """Unless said otherwise, an array has a value for each pair of `evidence`.

    Attributes
    ----------
    chances, low, high : students by KCs: the estimate now, and its 80% interval or NaN.
    before, after : for each answer, the estimate just before and just after it.
    trend : 1 for a recent rise in this KC alone, -1 for a fall, and otherwise 0.
    student_trend : the same for each student, in all their KCs together.
    status_without : the status were the questions that may be miskeyed left out.
    """

    evidence: Evidence
    threshold: float
    chances: np.ndarray
    low: np.ndarray
    high: np.ndarray
    before: np.ndarray
    after: np.ndarray
    trend: np.ndarray
    student_trend: np.ndarray
    status: np.ndarray
    status_without: np.ndarray

    def of_class(self, name: str) -> "Knowledge":
        """The same estimates, for the students of one class."""
        students = self.evidence.classes == name
        if students.all():
            return self
        pairs = students[self.evidence.student]
        answers = pairs[self.evidence.pair_of]
        return replace(
            self,
            evidence=self.evidence.of_students(students),
            chances=self.chances[students],
            low=self.low[students],
            high=self.high[students],
            before=self.before[answers],
            after=self.after[answers],
            trend=self.trend[pairs],
            student_trend=self.student_trend[students],
            status=self.status[pairs],
            status_without=self.status_without[pairs],
        )

    @cached_property
    def chance(self) -> np.ndarray:
        return self.chances[self.evidence.student, self.evidence.kc]

    @cached_property
    def mean_chance(self) -> np.ndarray:
        """For each student, over the KCs that they have tried."""
        return self.evidence.by_student(self.chance) / np.bincount(self.evidence.student)

    @cached_property
    def student_change(self) -> np.ndarray:
        """For each student, their mean chance now, less that halfway through their answers."""
        evidence = self.evidence
        halfway = self.before[evidence.runs.starts + evidence.answers // 2]
        return self.mean_chance - evidence.by_student(halfway) / np.bincount(evidence.student)

    @cached_property
    def direction(self) -> np.ndarray:
        """The pair's own trend or, if it has none, the student's."""
        return np.where(self.trend, self.trend, self.student_trend[self.evidence.student])

    @cached_property
    def is_unsettled(self) -> np.ndarray:
        """Whether the status rests on a question that may be miskeyed."""
        return (self.status != self.status_without) & (self.status != Status.TOO_FEW_ANSWERS)

    @cached_property
    def is_doubtful(self) -> np.ndarray:
        """Whether the verdict is one to check before acting on it."""
        at = self.evidence.student, self.evidence.kc
        doubts = self.is_unsettled.copy()
        for boundary in HELP_UNDER, self.threshold:
            is_under = self.chance < boundary
            beyond = np.where(is_under, self.high[at] - boundary, boundary - self.low[at])
            doubts |= beyond > USUAL_MARGIN
        return doubts

    @cached_property
    def pairs_by_need(self) -> np.ndarray:
        """Student by student, the pairs that are not mastered, from the weakest up.

        After each student's come those that only look weak, on too few answers.
        """
        is_guess = self.status == Status.TOO_FEW_ANSWERS
        pairs = np.flatnonzero(self.chance < self.threshold)
        key = 4 * self.evidence.student + 2 * is_guess + self.chance.round(6)
        return pairs[np.argsort(key[pairs], kind="stable")]

    def kcs_by_need(self, student: int) -> np.ndarray:
        """The KCs that the student has tried, the weakest first, and those not yet judged last."""
        kcs = np.flatnonzero(self.evidence.pair_at[student] >= 0)
        pairs = self.evidence.pair_at[student, kcs]
        return kcs[np.lexsort((self.chance[pairs], self.status[pairs]))]

    def statuses(self) -> np.ndarray:
        """Students by KCs."""
        return np.append(self.status, np.int8(Status.NOT_ATTEMPTED))[self.evidence.pair_at]

    @cached_property
    def was_mastered(self) -> np.ndarray:
        """For each answer, whether its KC was already mastered."""
        return status_of(self.before, self.evidence.runs.place, self.threshold) == Status.MASTERED

    @cached_property
    def surplus(self) -> np.ndarray:
        """Tries that came after mastery."""
        return self.evidence.count(self.was_mastered)

    @cached_property
    def rise(self) -> np.ndarray:
        """What a try at the pair's KC, short of the threshold, has added to the log odds."""
        evidence = self.evidence
        is_short = self.before < self.threshold
        rises = (_log_odds(self.after) - _log_odds(self.before)) * is_short
        tries = np.maximum(evidence.by_kc(evidence.count(is_short)), 1)
        return (evidence.by_kc(evidence.total(rises)) / tries).clip(0)[evidence.kc]

    @cached_property
    def needed(self) -> np.ndarray:
        """Further tries to mastery; NaN where no number of them can be advised."""
        with np.errstate(divide="ignore", invalid="ignore"):
            tries = np.ceil((logit(self.threshold) - _log_odds(self.chance)) / self.rise).clip(1)
        # The class's pace says nothing of a student who is lost, or going the other way.
        keeps_pace = (self.status == Status.LEARNING) & (self.direction >= 0)
        is_near = keeps_pace & (tries <= MOST_TRIES_ADVISED)
        return np.select([self.status == Status.MASTERED, is_near], [0, tries], np.nan)

    def gain(self, pairs: np.ndarray) -> np.ndarray:
        """What one more try typically adds to the chance."""
        chance = self.chance[pairs]
        return (expit(_log_odds(chance) + self.rise[pairs]) - chance).clip(0)


def check_size(students: int, kcs: int) -> None:
    if students * kcs > MOST_CELLS:
        raise InputError(
            f"{students:,} students by {kcs:,} skills is over the limit of {MOST_CELLS:,} pairs. "
            "Keep some of the students with Select Rows."
        )


def knowledge(
    fit: StudentFit,
    steps: Steps,
    classes: Coded | None,
    is_miskeyed: np.ndarray,
    threshold: float | None = None,
    progress: Progress = no_progress,
) -> Knowledge:
    """From usable steps, for their students and for the KCs of both the fit and the steps.

    `classes` and `is_miskeyed` have a value for each step.
    """
    threshold = fit.mastery_threshold if threshold is None else threshold
    if not 0 < threshold < 1:
        raise InputError(
            f"The threshold is {threshold}. Give a chance between 0 and 1, such as 0.8."
        )
    kcs = np.union1d(fit.kcs, steps.kcs.names)
    check_size(len(steps.students.names), len(kcs))
    by_name = np.argsort(steps.students.names)
    students = Coded(np.argsort(by_name)[steps.students.codes], steps.students.names[by_name])
    evidence = Evidence.of(replace(steps, students=students), kcs, classes)
    found = estimate(fit, evidence.steps, kcs, part_of(progress, 0, 0.7))
    at = evidence.student, evidence.kc
    status = status_of(found.chance[at], evidence.answers, threshold)
    state = Knowledge(
        evidence=evidence,
        threshold=threshold,
        chances=found.chance,
        low=found.low,
        high=found.high,
        before=found.before[evidence.runs.order],
        after=found.after[evidence.runs.order],
        trend=found.trend[evidence.runs.order[evidence.runs.lasts]],
        student_trend=found.student_trend,
        status=status,
        status_without=status,
    )
    if not is_miskeyed.any():
        return state
    without = _status_without(state, fit, is_miskeyed, part_of(progress, 0.7, 1))
    return replace(state, status_without=without)


def _status_without(
    state: Knowledge, fit: StudentFit, is_left_out: np.ndarray, progress: Progress
) -> np.ndarray:
    """The statuses once the steps in the mask are left out, where a pair has any of them.

    A flag is no proof of a wrong key, so such marks still count, and this shows what rests on them.
    """
    evidence, steps = state.evidence, state.evidence.steps
    lost = evidence.count(is_left_out[evidence.rows])
    has_lost = evidence.by_student(lost) > 0
    rest = steps.where(has_lost[steps.students.codes] & ~is_left_out)
    chance = state.chance.copy()
    if len(rest):
        students = positions(evidence.students, rest.students.names)
        chances = estimate(fit, rest, evidence.kcs, progress).chance
        pairs = np.flatnonzero(lost)
        chance[pairs] = chances[students[evidence.student[pairs]], evidence.kc[pairs]]
    return status_of(chance, evidence.answers - lost, state.threshold)


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return logit(chances.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN))
