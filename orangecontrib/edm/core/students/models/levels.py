"""Levels: a dynamic Rasch model, with a general level for each student and one for each skill.

    expected score = sigmoid(general level + the skill's own level + the question's ease)

`levels_filter` follows the levels. Their spreads are those under which each answer is best
predicted from the student's earlier ones. A step with several KCs counts for each of them, and
is predicted by the mean of their log odds. An *entry* is one KC of one step.

The *ease* is that for the average student:

    ease = the skill's weights · (1, terms in earlier tries, terms in the time since it was met)
           + the question's offset

Each skill's weights scatter about shared ones, and each question's offset about zero. Both scatters
are estimated. So a skill with three easy questions is not yet known to be easy, and the doubt that
remains goes into every interval.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.history import kc_runs, student_runs, students_in_turn
from orangecontrib.edm.core.students.models.interface import (
    StudentFit,
    TracingFit,
    by_name,
)
from orangecontrib.edm.core.students.models.levels_filter import (
    GENERAL,
    OWN,
    VARIANCE,
    Spreads,
    flattening,
    follow,
)
from orangecontrib.edm.core.students.models.newton import (
    Curvature,
    Evaluation,
    Parameters,
    Solution,
    logistic_terms,
    minimize,
)
from orangecontrib.edm.core.students.steps import Steps, training_mask
from orangecontrib.edm.core.tables.coded import Coded, positions, stable_order
from orangecontrib.edm.core.tables.groups import starts_run

# Practice may pay early, over a few tries or over a term: each term is half spent at these tries.
HALF_WAY_TRIES = np.array([[1], [6], [30]])
PAUSE_UNITS = np.array([[60], [86_400]])  # a minute and a day, in seconds
# SDs in log odds, of the shared weights and of a skill's own about them, in the order of `inputs`.
SHARED_SPREADS = np.array([2, 0.3, 0.7, 2, 0.1, 0.2])
OWN_SPREADS = np.array([0.5, 0.1, 0.3, 1, 0.02, 0.02])
QUESTION_SPREAD = 0.6
USUAL_COUNT = 4  # those usual spreads count as this many skills or questions
MOST_WORTH = 6  # right-or-wrong answers that one finely marked answer can be worth
SCATTER_ROUNDS = 3

# The spreads' priors are log-normal, about values that are usual in a term of quizzes.
USUAL_SPREADS = np.array(Spreads(0.8, 0.5, 0.12, 0.12, 0.01))
LOG_SPREADS = np.array([0.5, 0.5, 0.5, 0.5, 1.5])
NUDGE = 0.01  # of a spread's log, for its derivative
TOLERANCE = 0.5  # in log likelihood, which is well within what chance does to the spreads
SAMPLE_STEPS = 8000  # enough to fit the five spreads
# The filter loops once for each step of the longest history, so a fit cuts longer ones into pieces.
LONGEST_STRETCH = 150
Z_80 = 1.2816
# The chance of a marked change from which it is told. A fall that is missed costs a student more
# than a needless second look costs the teacher. This one was chosen on simulated terms.
TREND_FROM = 0.25
STUDENTS_AT_ONCE = 64  # few enough for their estimates on all KCs to stay in the processor's cache
SUREST_EASE = 0.95  # another model's chance for the average student is taken no further


def inputs(tries: ArrayLike, pauses: ArrayLike) -> np.ndarray:
    """A column for each count of earlier tries, with its pause in seconds."""
    tries, pauses = np.broadcast_arrays(np.atleast_1d(tries), pauses)
    practice = tries / (tries + HALF_WAY_TRIES)
    return np.vstack([np.ones(len(tries)), practice, np.log1p(pauses / PAUSE_UNITS)])


def pauses(steps: Steps) -> np.ndarray:
    """For each entry, the seconds since its student last met its KC; 0 if that is not known."""
    if steps.times is None:
        return np.zeros(len(steps.kcs.codes))
    runs = kc_runs(steps)
    return np.fmax(runs.unsorted(runs.since(steps.times[steps.kcs.steps[runs.order]])), 0)


def question_keys(steps: Steps) -> np.ndarray:
    """For each entry, a number made from the names of its item and KC."""
    items, kcs = steps.items_or_blanks, steps.kcs
    by_item = pd.util.hash_array(items.names)[items.codes[kcs.steps]]
    return by_item * np.uint64(31) + pd.util.hash_array(kcs.names)[kcs.codes]


class Ease(NamedTuple):
    """`weights`, `highest` and `doubts` have a row for each KC, and a last one for an unseen KC.

    Attributes
    ----------
    highest : the largest inputs that were fitted. Nothing is assumed of larger ones.
    doubts : the variance of the ease of a typical question, at those inputs.
    keys, questions : for each question: its offset, the variance of that, and what a mark is worth.
    scatter : the variance of the questions' offsets.
    """

    weights: np.ndarray
    highest: np.ndarray
    doubts: np.ndarray
    keys: np.ndarray
    questions: np.ndarray
    scatter: float

    def typical(self, kcs: np.ndarray, tries: ArrayLike, pauses: ArrayLike) -> np.ndarray:
        """The ease of a typical question of the KCs at these rows."""
        within = np.minimum(inputs(tries, pauses), self.highest.T.take(kcs, 1))
        return np.einsum("ij,ij->j", within, self.weights.T.take(kcs, 1))

    def of_questions(self, steps: Steps) -> np.ndarray:
        """The columns of `questions` as rows, for each entry."""
        return by_name(self.questions, self.keys, question_keys(steps), [0, self.scatter, 1]).T


class EaseProblem:
    """Training steps, sorted by KC and question, and the estimates so far.

    `for_filter` is what `follow` needs. There, each answer is left out of its own question's
    offset, or a rare question would give that answer away.
    """

    def __init__(self, steps: Steps, pauses: np.ndarray) -> None:
        codes, keys = pd.factorize(question_keys(steps))
        order = stable_order(codes)
        self.order = order[stable_order(steps.kcs.codes[order])]
        kcs, rows = steps.kcs.codes[self.order], steps.kcs.steps[self.order]
        self.score, self.is_first = steps.score[rows], starts_run(codes[self.order])
        self.keys, self.question_kcs = keys[codes[self.order[self.is_first]]], kcs[self.is_first]
        self.is_named = ~steps.items_or_blanks.is_blank()[rows[self.is_first]]
        self.skills, self.skill_questions = _slices(kcs), _slices(self.question_kcs)
        tries = steps.opportunities - 1
        self.inputs = [inputs(tries[self.order[at]], pauses[self.order[at]]) for at in self.skills]
        self.scatter, self.own_variances = QUESTION_SPREAD**2, OWN_SPREADS**2
        self.ease = np.zeros(len(order))
        self.for_filter = np.empty((3, len(order)))

    def improve(self, mean: np.ndarray, variance: np.ndarray) -> Ease:
        """One Newton step, given each entry's level just before it was answered."""
        variance, question = variance[self.order], np.cumsum(self.is_first) - 1
        flat = flattening(variance)
        chance = 1 / (1 + np.exp(-flat * (mean[self.order] + self.ease)))
        error = self.score - chance
        # For a share of n right-or-wrong marks, this ratio of sums is n - 1.
        partly = np.bincount(question, self.score * (1 - self.score))
        worth = np.minimum(1 + partly / (np.bincount(question, error**2) + 0.25), MOST_WORTH)
        unit = flat**2 * chance * (1 - chance) + 1e-9
        information = unit * worth[question] / (1 + (worth[question] - 1) * variance * unit)
        # The step is a weighted least squares fit to these targets.
        target = self.ease + flat * error / unit
        products, sums = [], []
        for at, own_inputs in zip(self.skills, self.inputs, strict=True):
            columns = np.vstack([own_inputs, target[at]])
            weighted = columns * information[at]
            products.append(weighted @ columns.T)
            sums.append(np.add.reduceat(weighted, np.flatnonzero(self.is_first[at]), axis=1).T)
        weights, covariances, offsets, doubts = self._solve(np.array(products), np.vstack(sums))

        typical = np.concatenate(list(map(np.dot, weights, self.inputs)))
        self.ease = typical + offsets[question]
        own_share = doubts[question] * information
        without_own = self.ease - own_share / (1 - own_share) * (target - self.ease)
        self.for_filter[:, self.order] = (
            without_own,
            doubts[question] / (1 - own_share),
            worth[question],
        )

        by_kc = [each.max(axis=1) for each in self.inputs]
        highest = np.array([*by_kc, np.max(by_kc, axis=0)])
        return Ease(
            weights=weights,
            highest=highest,
            doubts=np.einsum("ki,kij,kj->k", highest, covariances, highest),
            keys=self.keys,
            questions=np.column_stack([offsets, doubts, worth]),
            scatter=float(self.scatter * self.is_named.mean()),
        )

    def _solve(self, products: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, ...]:
        """The KCs' weights and their covariances; and the questions' offsets and their variances.

        `products` has each KC's weighted products of the inputs and the target, and `sums` each
        question's weighted sums of them. Offsets are eliminated first, and own weights next.
        """
        for _ in range(SCATTER_ROUNDS):
            doubts = self.is_named / (sums[:, 0] + 1 / self.scatter)
            explained = [sums[at].T * doubts[at] @ sums[at] for at in self.skill_questions]
            # An unseen KC is one more KC, with no answers.
            reduced = np.pad(products - explained, [(0, 1), (0, 0), (0, 0)])
            matrix, right = reduced[:, :-1, :-1], reduced[:, :-1, -1:]
            own_covariances = np.linalg.inv(matrix + np.diag(1 / self.own_variances))
            left_open = own_covariances / self.own_variances[:, None]
            precision = (left_open @ matrix).sum(axis=0) + np.diag(SHARED_SPREADS**-2)
            shared = np.linalg.solve(precision, (left_open @ right).sum(axis=0))
            own = (own_covariances @ (right - matrix @ shared))[..., 0]
            weights = shared.T + own
            fitted = np.einsum("ij,ij->i", sums[:, :-1], weights[self.question_kcs])
            offsets = doubts * (sums[:, -1] - fitted)
            self.scatter = float(_variance(offsets, doubts * sums[:, 0], QUESTION_SPREAD))
            self.own_variances = _variance(own, 1 - np.einsum("kii->ki", left_open), OWN_SPREADS)
        covariances = (
            own_covariances + left_open.swapaxes(1, 2) @ np.linalg.inv(precision) @ left_open
        )
        return weights, covariances, offsets, doubts


def _variance(values: np.ndarray, known: np.ndarray, usual: np.ndarray | float) -> np.ndarray:
    """MacKay's estimate, from shrunk values and the share of each that the data determine."""
    return ((values**2).sum(axis=0) + USUAL_COUNT * usual**2) / (known.sum(axis=0) + USUAL_COUNT)


def _slices(kcs: np.ndarray) -> list[slice]:
    return [slice(*ends) for ends in pairwise([*np.flatnonzero(starts_run(kcs)), len(kcs)])]


class Estimates(NamedTuple):
    """What is known of each student now. Unless said otherwise, arrays are students by KCs.

    Attributes
    ----------
    chance, low, high : the score expected on a new question, and its 80% interval or NaN.
    before, after : for each entry of the steps, the estimate just before and just after it.
    trend : for each entry that is the student's last on its KC, 1 for a marked recent rise in that
        KC alone, and -1 for such a fall. Otherwise 0.
    student_trend : for each student, the same for the general level.
    """

    chance: np.ndarray
    low: np.ndarray
    high: np.ndarray
    before: np.ndarray
    after: np.ndarray
    trend: np.ndarray
    student_trend: np.ndarray


class _Eases(NamedTuple):
    """The ease of a typical question.

    Attributes
    ----------
    before, after, now : for each entry: around its answer, and after the student's last one.
    untried, doubt : for each of the KCs asked for: the ease at a first try, and its variance.
    scatter : the variance of single questions about the typical one.
    """

    before: np.ndarray
    after: np.ndarray
    now: np.ndarray
    untried: np.ndarray
    doubt: np.ndarray
    scatter: float = 0.0


@dataclass(frozen=True, kw_only=True)
class LevelsFit(TracingFit):
    """`ease` has the fields of an `Ease`, and `spreads` those of `Spreads`.

    A forecast is for a new question, asked after the student's last answer on any KC. A KC counts
    as unmet for at least `usual_pause` seconds by then, or what was just seen would flatter.
    """

    ease: dict
    spreads: np.ndarray
    usual_pause: float

    def expected_scores(self, steps: Steps) -> np.ndarray:
        questions = self._questions(steps)[1]
        before = follow(steps, questions, self.spreads[None]).before[:, 0]
        return expit(_log_odds(steps, before, questions))

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        return self.estimate(steps, kcs).chance

    def trace(self, steps: Steps) -> np.ndarray:
        return self.estimate(steps, self.kcs[:0]).before

    def kc_parameters(self) -> dict[str, np.ndarray]:
        """The average student's expected score on a typical question."""
        ease, kcs = Ease(**self.ease), np.arange(len(self.kcs))
        first = ease.typical(kcs, 0, 0)
        # These are more tries than anyone made, so they count as the most that were fitted.
        last = ease.typical(kcs, self.steps, self.usual_pause)
        flat = flattening(ease.scatter)
        return {"First Try": expit(flat * first), "After Practice": expit(flat * last)}

    def estimate(
        self, steps: Steps, kcs: np.ndarray, progress: Progress = no_progress
    ) -> Estimates:
        ease, (before, questions) = Ease(**self.ease), self._questions(steps)
        own, named = positions(steps.kcs.names, self.kcs)[steps.kcs.codes], positions(kcs, self.kcs)
        after = now = ease.typical(own, steps.opportunities, self.usual_pause)
        if steps.times is not None:
            latest = pd.Series(steps.times).groupby(steps.students.codes).transform("max")
            pause = np.fmax((latest.to_numpy() - steps.times)[steps.kcs.steps], self.usual_pause)
            now = ease.typical(own, steps.opportunities, pause)
        untried = ease.typical(named, 0, 0)
        eases = _Eases(before, after, now, untried, ease.doubts[named], ease.scatter)
        return _estimates(steps, kcs, questions, self.spreads, eases, progress)

    def _questions(self, steps: Steps) -> tuple[np.ndarray, np.ndarray]:
        """For each entry: the ease of a typical question, and what `follow` needs of its own."""
        ease, kcs = Ease(**self.ease), positions(steps.kcs.names, self.kcs)[steps.kcs.codes]
        typical = ease.typical(kcs, steps.opportunities - 1, pauses(steps))
        questions = ease.of_questions(steps)
        questions[0] += typical
        return typical, questions


@one_blas_thread()
def fit_levels(
    steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
) -> LevelsFit:
    train = training_mask(steps, train)
    pause = pauses(steps)[train[steps.kcs.steps]]
    fitted = _in_stretches(steps.where(train))
    problem = EaseProblem(fitted, pause)
    # At first nothing is known of anyone's level. Then ease and levels improve one another.
    problem.improve(np.zeros(len(pause)), np.full(len(pause), (USUAL_SPREADS[:2] ** 2).sum()))
    before = follow(
        fitted, problem.for_filter, USUAL_SPREADS[None], part_of(progress, 0.1, 0.4)
    ).before
    problem.improve(*before[:, 0])
    found = _fit_spreads(fitted, problem.for_filter, part_of(progress, 0.5, 0.6))
    spreads = USUAL_SPREADS * np.exp(found.weights)
    before = follow(fitted, problem.for_filter, spreads[None], part_of(progress, 0.6, 0.9)).before
    loss = logistic_terms(fitted.score, _log_odds(fitted, before[:, 0], problem.for_filter)).loss
    fit = LevelsFit(
        kcs=fitted.kcs.names,
        steps=len(fitted),
        log_likelihood=-float(loss),
        iterations=found.iterations,
        converged=found.converged,
        ease=problem.improve(*before[:, 0])._asdict(),
        spreads=spreads,
        usual_pause=float(np.expm1(np.log1p(pause).mean())),
    )
    return fit.linked_to_outcomes(steps, train)


def estimate(
    fit: StudentFit, steps: Steps, kcs: np.ndarray, progress: Progress = no_progress
) -> Estimates:
    """For the students of usable steps, and the named KCs, under any model.

    A model that cannot follow a student's own answers gives Levels the ease of each step. Another
    one that can is shown as it is, with no interval and no trend.
    """
    if isinstance(fit, LevelsFit):
        return fit.estimate(steps, kcs, progress)
    if fit.uses_own_answers:
        return _as_it_is(fit, steps, kcs)
    # With their names blanked, the students are all taken to be average.
    names = np.full(len(steps.students.names), "", dtype=object)
    average = replace(steps, students=Coded(steps.students.codes, names))
    practised = replace(average, opportunities=steps.opportunities + 1)
    novice = replace(average, opportunities=0 * steps.opportunities).take(np.arange(1))
    chances = fit.trace(average), fit.trace(practised), fit.forecast(novice, kcs)[0]
    before, after, untried = (logit(each.clip(1 - SUREST_EASE, SUREST_EASE)) for each in chances)
    eases = _Eases(before, after, after, untried, doubt=np.zeros(len(kcs)))
    questions = np.array(np.broadcast_arrays(before, 0, 1))
    found = _fit_spreads(_in_stretches(steps), questions, part_of(progress, 0, 0.3))
    spreads = USUAL_SPREADS * np.exp(found.weights)
    return _estimates(steps, kcs, questions, spreads, eases, part_of(progress, 0.3, 1))


def _as_it_is(fit: StudentFit, steps: Steps, kcs: np.ndarray) -> Estimates:
    chance, before, runs = fit.forecast(steps, kcs), fit.trace(steps), kc_runs(steps)
    # What follows an answer is what precedes the next one on its KC or, at last, the forecast.
    students = steps.students.codes[steps.kcs.steps]
    after = chance[students, positions(steps.kcs.names, kcs)[steps.kcs.codes]]
    has_next = ~runs.is_first[1:]
    after[runs.order[:-1][has_next]] = before[runs.order[1:][has_next]]
    blank = np.broadcast_to(np.nan, chance.shape)
    no_trends = np.zeros(len(before), np.int8), np.zeros(len(chance), np.int8)
    return Estimates(chance, blank, blank, before, after, *no_trends)


def _estimates(
    steps: Steps,
    kcs: np.ndarray,
    questions: np.ndarray,
    spreads: np.ndarray,
    eases: _Eases,
    progress: Progress,
) -> Estimates:
    followed = follow(steps, questions, spreads[None], progress, to_now=True)
    lasts, level, general, (falling, rising) = followed.now

    def expected(level: np.ndarray | tuple, ease: np.ndarray) -> np.ndarray:
        mean, variance = level
        return 1 / (1 + np.exp(-flattening(variance + eases.scatter) * (mean + ease)))

    def with_interval(level: np.ndarray, ease: np.ndarray, doubt: np.ndarray) -> tuple:
        mean, variance = level
        margin = Z_80 * np.sqrt(variance + doubt)
        low, high = expected((mean - margin, 0), ease), expected((mean + margin, 0), ease)
        return expected(level, ease), low, high

    # On a KC that they have not tried, a student has the general part, and an own part unknown.
    students = steps.students.codes[steps.kcs.steps[lasts]]
    untried_level = np.zeros((2, len(steps.students.names), 1))
    untried_level[:, students, 0] = general
    untried_level[VARIANCE] += Spreads(*spreads).own ** 2
    grids = np.empty((3, len(steps.students.names), len(kcs)))
    for start in range(0, grids.shape[1], STUDENTS_AT_ONCE):
        some = slice(start, start + STUDENTS_AT_ONCE)
        grids[:, some] = with_interval(untried_level[:, some], eases.untried, eases.doubt)

    columns = positions(steps.kcs.names, kcs)[steps.kcs.codes[lasts]]
    tried = np.array(with_interval(level, eases.now[lasts], np.append(eases.doubt, 0)[columns]))
    is_named = columns >= 0
    grids[:, students[is_named], columns[is_named]] = tried[:, is_named]
    chance, low, high = grids

    directions = (rising > TREND_FROM).astype(np.int8) - (falling > TREND_FROM)
    trend, student_trend = np.zeros(len(steps.kcs.codes), np.int8), np.zeros(len(chance), np.int8)
    student_trend[students], trend[lasts] = directions[GENERAL], directions[OWN]
    before = expected(followed.before[:, 0], eases.before)
    after = expected(followed.after[:, 0], eases.after)
    return Estimates(chance, low, high, before, after, trend, student_trend)


def _fit_spreads(steps: Steps, questions: np.ndarray, progress: Progress) -> Solution:
    """The solution's weights are the logs of the spreads over the usual ones."""
    chosen = students_in_turn(steps, steps.usable())[:: len(steps) // SAMPLE_STEPS + 1]
    rows = np.flatnonzero(np.isin(steps.students.codes, chosen))
    sample, questions = steps.take(rows), questions.take(steps.kcs.entries_of(rows), 1)
    nudges = NUDGE * np.eye(len(USUAL_SPREADS) + 1)[:, 1:]

    def evaluate(logs: np.ndarray) -> Evaluation:
        by_entry = follow(sample, questions, USUAL_SPREADS * np.exp(logs + nudges)).log_likelihood
        by_entry /= sample.kcs.counts[sample.kcs.steps]
        slopes = (by_entry[0] - by_entry[1:]) / NUDGE
        # The products of the answers' slopes stand in for the curvature (Berndt et al., 1974).
        curvature = Curvature.dense(slopes @ slopes.T)
        return Evaluation(-by_entry[0].sum(), slopes.sum(axis=1), lambda: curvature)

    limits = Parameters(penalty=LOG_SPREADS**-2, lower=-5, upper=5, scale=0.5 / LOG_SPREADS)
    return minimize(evaluate, 0 * USUAL_SPREADS, limits, progress, tolerance=TOLERANCE)


def _in_stretches(steps: Steps) -> Steps:
    """The steps, with each long history cut into equal stretches that pass for students."""
    runs = student_runs(steps)
    lengths = runs.lengths.repeat(runs.lengths)
    stretch = runs.place * (lengths // LONGEST_STRETCH + 1) // lengths
    codes = np.cumsum(runs.is_first | starts_run(stretch)) - 1
    return replace(
        steps, students=Coded(runs.unsorted(codes), np.arange(codes[-1] + 1).astype(object))
    )


def _log_odds(steps: Steps, levels: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """Of each step's expected score."""
    (mean, variance), (ease, doubt, _) = levels, questions
    return steps.kcs.mean_by_step(flattening(variance + doubt) * (mean + ease))
