"""Classical item analysis, for students who need not have answered the same questions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit, ndtri

from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.wrong_answers.given import GivenAnswers
from orangecontrib.edm.core.students.wrong_answers.wrong_keys import (
    FEWEST_TO_JUDGE,
    ODDS_TO_DOUBT,
    likelier_keys,
)
from orangecontrib.edm.core.tables.coded import Coded, stable_order
from orangecontrib.edm.core.tables.groups import Groups, are_distinct, first_rows

FLAGS = ("may be miskeyed", "too hard", "too easy", "does not tell pupils apart")
FEWEST_TO_CORRELATE = 5  # students
# The usual rules of thumb of item analysis.
EASY_SCORE, HARD_SCORE, LOW_DISCRIMINATION = 0.9, 0.2, 0.2
MISKEYED_BELOW = -0.05  # however many students there are, a discrimination above this is only low
PRIOR_ANSWERS = 2  # a student's level counts this many average answers beside their own


@dataclass(frozen=True, kw_only=True)
class QuestionStatistics:
    """Each array has a value for each question, in the order of `names`. NaN means unknown.

    Attributes
    ----------
    students : how many answered it.
    mean_score : their mean share of its marks.
    difficulty : the share of its marks that the whole class would lose, had all answered it.
    discrimination : the correlation of its marks with the same students' other marks.
    low, high : the ends of that correlation's 95% interval.
    suggested_key : the answer that is likelier to be right than its key, or the empty text.
    reliability : Cronbach's alpha of all the questions, as Hoyt's ratio of variances.
    """

    names: np.ndarray
    students: np.ndarray
    mean_score: np.ndarray
    difficulty: np.ndarray
    discrimination: np.ndarray
    low: np.ndarray
    high: np.ndarray
    miskeyed: np.ndarray
    suggested_key: np.ndarray
    reliability: float

    def flags(self) -> np.ndarray:
        """Each question's first fault among `FLAGS`, or the empty text.

        In one class a sound question often looks faulty by chance, so its interval must agree.
        """
        judged = self.students >= FEWEST_TO_JUDGE
        ease, students = 1 - self.difficulty, self.students.clip(1)

        def is_surely_over(share: np.ndarray, bound: float) -> np.ndarray:
            return share - bound > ndtri(0.95) * np.sqrt(bound * (1 - bound) / students)

        easy, hard = is_surely_over(ease, EASY_SCORE), is_surely_over(1 - ease, 1 - HARD_SCORE)
        # A question that nearly all get right, or wrong, cannot correlate with much.
        weak = (self.high < LOW_DISCRIMINATION) & (ease < EASY_SCORE) & (ease > HARD_SCORE)
        faults = [self.miskeyed, judged & hard, judged & easy, judged & weak]
        return np.select(faults, FLAGS, "").astype(object)


def first_answers(steps: Steps) -> np.ndarray:
    """The rows that hold a named student's first marked answer to a named question."""
    assert steps.items is not None
    marked = ~(np.isnan(steps.score) | steps.students.is_blank() | steps.items.is_blank())
    if are_distinct(steps.students.codes, steps.items.codes):
        return np.flatnonzero(marked)
    rows = steps.sequence[marked[steps.sequence]]
    return rows[first_rows(steps.students.codes[rows], steps.items.codes[rows])]


@np.errstate(divide="ignore", invalid="ignore")
def question_statistics(steps: Steps, rows: np.ndarray) -> QuestionStatistics:
    """Check every question of `steps.items`, from the rows that `first_answers` gives."""
    assert steps.items is not None
    student = Groups(steps.students.codes[rows].astype(np.intp), len(steps.students.names))
    question = Groups(steps.items.codes[rows].astype(np.intp), len(steps.items.names))
    score, answers, students = steps.score[rows], student.sizes(), question.sizes()

    mean_score = question.sum(score) / students
    ease = _ease(student, question, score, mean_score)
    residual = score - ease[question.codes]
    totals = student.sum(residual)
    rest = (totals[student.codes] - residual) / (answers - 1 + PRIOR_ANSWERS)[student.codes]

    compared = (answers > 1)[student.codes]
    question = Groups(question.codes[compared], question.count)
    counts = question.sizes()
    score_spread, rest_spread, correlation = _correlate(question, score[compared], rest[compared])
    correlation[counts < FEWEST_TO_CORRELATE] = np.nan
    z, z_error = _fisher_z(correlation), 1 / np.sqrt(counts - 3)
    # On a logistic curve, this is what a question's discrimination is proportional to.
    potential = mean_score * (1 - mean_score) * rest_spread / score_spread
    is_reversed = _looks_reversed(correlation, z_error, potential, ease)
    suggested_key, is_keyed = _check_keys(steps, rows)
    return QuestionStatistics(
        names=steps.items.names,
        students=students,
        mean_score=mean_score,
        difficulty=1 - ease.clip(0, 1),
        discrimination=correlation,
        low=np.tanh(z - ndtri(0.975) * z_error),
        high=np.tanh(z + ndtri(0.975) * z_error),
        miskeyed=np.where(is_keyed, suggested_key != "", is_reversed & (counts >= FEWEST_TO_JUDGE)),
        suggested_key=suggested_key,
        reliability=_reliability(residual, totals, answers, (students > 0).sum()),
    )


def reliability_by_quiz(steps: Steps, rows: np.ndarray, quizzes: Coded) -> dict[str, float]:
    """Of each quiz that has one, from those of the rows that are its own."""
    codes, steps = quizzes.codes[rows], replace(steps, answers=None)
    parts = np.split(rows[stable_order(codes)], np.cumsum(np.bincount(codes))[:-1])
    found = {
        name: question_statistics(steps, own).reliability
        for name, own in zip(quizzes.names, parts, strict=False)
        if len(own)
    }
    return {name: value for name, value in found.items() if not np.isnan(value)}


def _check_keys(steps: Steps, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each question's likelier key if any, and whether its answers could tell.

    They can where enough of them are known, and each is either right or wrong.
    """
    assert steps.items is not None
    count = len(steps.items.names)
    if steps.answers is None:
        return np.full(count, "", object), np.zeros(count, bool)
    given = GivenAnswers.of(steps, rows)
    has_part_marks = np.bincount(steps.items.codes[rows], steps.score[rows] % 1, count) > 0
    is_keyed = ~has_part_marks & (
        np.bincount(given.questions.codes, None, count) >= FEWEST_TO_JUDGE
    )
    return given.texts_of(np.where(is_keyed, likelier_keys(given), -1)), is_keyed


def _ease(student: Groups, question: Groups, score: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Each question's mean score, allowing for how able the students who answered it are."""
    answers, students, ease = student.sizes(), question.sizes(), mean
    for _ in range(30):
        level = student.sum(score - ease[question.codes]) / (answers + PRIOR_ANSWERS)
        before, ease = ease, mean - question.sum(level[student.codes]) / students
        if not (np.abs(ease - before) > 1e-3).any():
            break
    # Where everyone got the same extreme mark, the answers say nothing of who is able.
    return np.where((mean == 0) | (mean == 1), mean, ease)


def _correlate(groups: Groups, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Within each group, the standard deviations of x and y, and their correlation."""
    sizes = groups.sizes()
    x_mean, y_mean = groups.sum(x) / sizes, groups.sum(y) / sizes
    x_variance = groups.sum(x * x) / sizes - x_mean**2
    y_variance = groups.sum(y * y) / sizes - y_mean**2
    varies = np.minimum(x_variance, y_variance) > 1e-12
    covariance = np.where(varies, groups.sum(x * y) / sizes - x_mean * y_mean, np.nan)
    x_spread, y_spread = np.sqrt(x_variance), np.sqrt(y_variance)
    return x_spread, y_spread, (covariance / (x_spread * y_spread)).clip(-1, 1)


def _fisher_z(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(correlation.clip(-0.999, 0.999))


def _looks_reversed(
    correlation: np.ndarray, z_error: np.ndarray, potential: np.ndarray, ease: np.ndarray
) -> np.ndarray:
    """Which questions look far more like this quiz's others once their marks are reversed.

    One class is too small for the usual test against zero, which misses about half of the wrong
    keys. So weigh two normal laws against each other, one about what a sound question shows here
    and one about minus that, both for Fisher's z and for the log odds of a mark.
    """
    known = ~np.isnan(correlation)
    if not known.any():
        return known
    z = _fisher_z(correlation)
    sound_z = _fisher_z((np.median((correlation / potential)[known]) * potential).clip(0, 0.8))
    z_variance = z_error**2 + 0.1**2  # sound questions differ a little among themselves
    by_discrimination = -2 * sound_z * z / z_variance

    log_odds = logit(ease.clip(0.02, 0.98))
    usual, variance = np.median(log_odds[known]), max(np.var(log_odds[known]), 0.5**2)
    # Many quizzes have one hard question on purpose, so being hard is never enough.
    by_difficulty = (-2 * usual * log_odds / variance).clip(0, np.log(ODDS_TO_DOUBT))

    is_likelier = by_discrimination + by_difficulty >= np.log(ODDS_TO_DOUBT)
    # Among very few questions, one wrong key leaves no picture of a sound question.
    is_plainly_negative = z / z_error < ndtri(0.002)
    return (correlation < MISKEYED_BELOW) & (is_likelier | is_plainly_negative)


def _reliability(
    residual: np.ndarray, totals: np.ndarray, answers: np.ndarray, questions: int
) -> float:
    """The share of the variance between students' mean marks that is not chance."""
    totals, answers = totals[answers > 0], answers[answers > 0]
    freedom = len(residual) - len(answers) - questions + 1
    if freedom < 1 or len(answers) < FEWEST_TO_CORRELATE:
        return np.nan
    error_variance = (residual @ residual - (totals**2 / answers).sum()) / freedom
    between = np.var(totals / answers, ddof=1)
    return float(1 - error_variance * np.mean(1 / answers) / between) if between > 1e-12 else np.nan
