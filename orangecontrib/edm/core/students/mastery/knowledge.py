"""The verdict on each student and KC: its status, and the practice that it needs."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.mastery.chances import Chances, chances_known
from orangecontrib.edm.core.students.mastery.evidence import RIGHT, WRONG, Evidence
from orangecontrib.edm.core.students.mastery.trend import Trend, trends
from orangecontrib.edm.core.students.models.interface import NEAREST_TO_CERTAIN, StudentFit
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions

MOST_CELLS = 50_000_000  # students x KCs
FEWEST_ANSWERS = 3
STUCK_AFTER = 10  # answers without three right in a row: wheel-spinning (Beck and Gong, 2013)
# One who averages less than this on their latest ten, with no three right in a row among them, is
# stuck whatever came before and whatever the model says.
LOW_SCORE = 0.6 - 1e-9
MOST_TRIES_ADVISED = 20


class Status(IntEnum):
    MASTERED = 0
    LEARNING = 1
    STUCK = 2
    TOO_FEW_ANSWERS = 3
    NOT_ATTEMPTED = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """Unless said otherwise, an array has a value for each pair of `evidence`.

    Attributes
    ----------
    chance : the chance of knowing the KC now. `chances` has it for untried KCs too.
    status_without : the status were the questions that may be miskeyed left out.
    rise : what one more try typically adds to its log odds.
    needed : further tries to mastery; NaN where no number of them can be advised.
    was_mastered : for each answer, whether its KC was already mastered.
    student_trend : as `trend`, for each student.
    """

    evidence: Evidence
    threshold: float
    chances: Chances
    chance: np.ndarray
    status: np.ndarray
    status_without: np.ndarray
    rise: np.ndarray
    needed: np.ndarray
    was_mastered: np.ndarray
    trend: Trend
    student_trend: Trend

    @property
    def mean_chance(self) -> np.ndarray:
        """For each student, over the KCs that they have tried."""
        return self.evidence.by_student(self.chance) / np.bincount(self.evidence.student)

    @cached_property
    def surplus(self) -> np.ndarray:
        """Tries that came after mastery."""
        return self.evidence.count(self.was_mastered)

    @cached_property
    def is_unsettled(self) -> np.ndarray:
        """Whether the status rests on a question that may be miskeyed."""
        return (self.status != self.status_without) & (self.status != Status.TOO_FEW_ANSWERS)

    def surely(self, status: Status, pairs: np.ndarray | slice | int = slice(None)) -> np.ndarray:
        """Which pairs have this status, be the doubtful keys right or wrong."""
        return (self.status[pairs] == status) & (self.status_without[pairs] == status)

    @cached_property
    def needs_work(self) -> np.ndarray:
        """Whether the KC is being learned or is stuck, be the doubtful keys right or wrong."""
        both = np.stack([self.status, self.status_without])
        return ((both == Status.LEARNING) | (both == Status.STUCK)).all(axis=0)

    @cached_property
    def pairs_by_need(self) -> np.ndarray:
        """Student by student, the pairs that need work from the weakest up.

        After each student's come those that only look weak, on too few answers.
        """
        is_doubt = (self.status == Status.TOO_FEW_ANSWERS) & (self.chance < self.threshold)
        pairs = np.flatnonzero(self.needs_work | is_doubt)
        key = 4 * self.evidence.student + 2 * is_doubt + self.chance.round(6)
        return pairs[np.argsort(key[pairs], kind="stable")]

    def gain(self, pairs: np.ndarray) -> np.ndarray:
        """What one more try typically adds to the chance."""
        chance = self.chance[pairs]
        return (expit(_log_odds(chance) + self.rise[pairs]) - chance).clip(0)

    def course_of(self, pair: int) -> np.ndarray:
        """The pair's chance before its first answer, and after each."""
        return np.append(self.chances.before[self.evidence.answers_of(pair)], self.chance[pair])

    def kcs_by_need(self, student: int) -> np.ndarray:
        """The KCs that the student has tried: those that need work, the mastered, then the rest."""
        kcs = np.flatnonzero(self.evidence.pair_at[student] >= 0)
        pairs = self.evidence.pair_at[student, kcs]
        is_doubt = self.status[pairs] == Status.TOO_FEW_ANSWERS
        return kcs[np.lexsort((self.chance[pairs], ~self.needs_work[pairs], is_doubt))]

    def judged_chances(self, kcs: int | slice = slice(None)) -> np.ndarray:
        """Students by KCs, with NaN where there are too few answers to show a chance."""
        shown = np.where(self.status == Status.TOO_FEW_ANSWERS, np.nan, self.chance)
        return np.append(shown, np.nan)[self.evidence.pair_at[:, kcs]]


def check_size(students: int, kcs: int) -> None:
    if students * kcs > MOST_CELLS:
        raise InputError(
            f"{students:,} students by {kcs:,} skills is over the limit of {MOST_CELLS:,} pairs. "
            "Keep some of the students with Select Rows."
        )


def knowledge(fit: StudentFit, steps: Steps, threshold: float | None = None) -> Knowledge:
    """From usable steps, for their students and for the KCs of both the fit and the steps."""
    threshold = fit.mastery_threshold if threshold is None else threshold
    if not 0 < threshold < 1:
        raise InputError(
            f"The threshold is {threshold}. Give a chance between 0 and 1, such as 0.8."
        )
    kcs = np.union1d(fit.kcs, steps.kcs.names)
    check_size(len(steps.students.names), len(kcs))
    by_name = np.argsort(steps.students.names)
    students = Coded(np.argsort(by_name)[steps.students.codes], steps.students.names[by_name])
    steps = replace(steps, students=students)
    evidence = Evidence.of(steps, kcs)
    chances = chances_known(fit, steps, evidence)
    chance, runs = chances.tried, evidence.runs
    lasts = runs.lasts

    after = np.roll(chances.before, -1)
    after[lasts] = chance
    may_be_judged, is_failing = runs.place + 1 >= FEWEST_ANSWERS, evidence.ends_three(WRONG)
    is_sure, has_ten = evidence.ends_three(RIGHT), runs.place + 1 >= STUCK_AFTER
    was_never_sure = has_ten[lasts] & (evidence.count(is_sure) == 0)
    is_floundering = has_ten & (_latest_total(is_sure, STUCK_AFTER - 2) == 0)
    is_floundering &= _latest_total(evidence.score, STUCK_AFTER) < STUCK_AFTER * LOW_SCORE
    is_mastered = (after >= threshold) & may_be_judged & ~is_failing & ~is_floundering
    cases = {
        Status.TOO_FEW_ANSWERS: evidence.answers < FEWEST_ANSWERS,
        Status.MASTERED: is_mastered[lasts],
        Status.STUCK: was_never_sure | is_floundering[lasts],
    }
    status = np.select(list(cases.values()), list(cases), Status.LEARNING).astype(np.int8)

    rise = _usual_rise(evidence, chances.before, after, threshold)[evidence.kc]
    with np.errstate(divide="ignore", invalid="ignore"):
        tries = np.ceil((logit(threshold) - _log_odds(chance)) / rise).clip(1)
    trend, student_trend = trends(steps, evidence)
    # The class's pace says nothing of a student who is going the other way.
    keeps_pace = (trend.direction >= 0) & ~is_failing[lasts] & (rise > 0)
    is_near = (status == Status.LEARNING) & keeps_pace & (tries <= MOST_TRIES_ADVISED)
    return Knowledge(
        evidence=evidence,
        threshold=threshold,
        chances=chances,
        chance=chance,
        status=status,
        status_without=status,
        rise=rise,
        needed=np.select([status == Status.MASTERED, is_near], [0, tries], np.nan),
        was_mastered=runs.previous(is_mastered),
        trend=trend,
        student_trend=student_trend,
    )


def allowing_for_wrong_keys(
    state: Knowledge, fit: StudentFit, steps: Steps, is_doubtful: np.ndarray
) -> Knowledge:
    """Judge again without the steps in the mask, and keep only the trends that hold both ways.

    A flag is no proof of a wrong key, so neither counting such marks nor dropping them is safe.
    """
    evidence = state.evidence
    touched = np.flatnonzero(evidence.count(is_doubtful[evidence.rows]))
    status = state.status.copy()
    status[touched] = Status.NOT_ATTEMPTED
    rest = np.isin(steps.students.codes, steps.students.codes[is_doubtful]) & ~is_doubtful
    if not rest.any():
        return replace(state, status_without=status)

    other = knowledge(fit, steps.where(rest), state.threshold)
    students = positions(other.evidence.students, evidence.students)
    kcs = positions(other.evidence.kcs, evidence.kcs)
    pairs = evidence.pair_at[students[other.evidence.student], kcs[other.evidence.kc]]
    own = np.isin(pairs, touched)
    status[pairs[own]] = other.status[own]
    direction, overall = state.trend.direction.copy(), state.student_trend.direction.copy()
    direction[pairs[own]] *= direction[pairs[own]] == other.trend.direction[own]
    overall[students] *= overall[students] == other.student_trend.direction
    return replace(
        state,
        status_without=status,
        trend=state.trend._replace(direction=direction),
        student_trend=state.student_trend._replace(direction=overall),
    )


def _latest_total(values: np.ndarray, count: int) -> np.ndarray:
    """The sum of each value and those before it, `count` in all."""
    return np.convolve(values, np.ones(count))[: len(values)]


def _usual_rise(
    evidence: Evidence, before: np.ndarray, after: np.ndarray, threshold: float
) -> np.ndarray:
    """For each KC, what a try short of the threshold has added to the log odds, on average."""
    is_short = before < threshold
    rises = evidence.by_kc(evidence.total((_log_odds(after) - _log_odds(before)) * is_short))
    return (rises / np.maximum(evidence.by_kc(evidence.count(is_short)), 1)).clip(0)


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)
    return np.log(chances / (1 - chances))
