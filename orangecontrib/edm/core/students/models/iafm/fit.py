"""Fitting iAFM (Liu and Koedinger, 2017; Koedinger et al., 2023).

    log odds = a[group] + a[student] + sum over the step's KCs of
               (a[KC] + (b[group] + b[student] + b[KC]) * earlier opportunities)

Groups' values are fixed effects. Each student's pair (a, b) is drawn from one normal distribution,
and each KC's from another. For steps of one KC, lme4 would write this as
``correct ~ t * group + (t | student) + (t | KC)``. Unlike in AFM, a slope may be negative.

That is the straight shape. The others put log2(tries) in place of the earlier opportunities, or let
each group jump after the first try. A trait, such as a pretest, has fixed effects as a group has.

The marginal likelihood is found by Laplace's approximation, with its exact gradient:

    loss = -log P(outcomes | effects) + u'u / 2 + log det(H) / 2

at the standardised effects u that minimise the first two terms. This is what lme4's `glmer`
minimises by default (Bates et al., 2015), there without derivatives.

The parameters stand in one vector: the lower triangle of the root of the students' covariance,
that of the KCs', and then the fixed effects. Roots may take any sign, so a variance of zero is an
ordinary minimum and needs no bound.
"""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc, expit, logit

from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.students.curves import Points, curve_points
from orangecontrib.edm.core.students.models.iafm.design import (
    EffectCurvature,
    EffectDesign,
    EffectPosterior,
)
from orangecontrib.edm.core.students.models.iafm.model import (
    JUMP,
    LOG,
    MOST_TRIES,
    STRAIGHT,
    IAFMFit,
    fixed_inputs,
    groups_of,
    line_terms,
    memberships,
    standard_traits,
    traits_of,
)
from orangecontrib.edm.core.students.models.newton import (
    Evaluation,
    Inverse,
    Parameters,
    logistic_terms,
    minimize,
)
from orangecontrib.edm.core.students.steps import Steps

ROOTS, FIXED = slice(6), slice(6, None)
LOWER = [0, 1, 1], [0, 0, 1]  # the rows and columns of a root's parameters
# These two are in log likelihood. The mode must be exact enough for finite differences.
MODE_TOLERANCE, NEAR_THE_MODE = 1e-8, 10
RIDGE = 1e-6  # keeps a fixed effect finite where practice separates right answers from wrong


class LaplacePoint(NamedTuple):
    """The loss at some parameters, and all that was found on the way.

    `by_covariance` is the gradient in the students' covariance matrix, and in the KCs'.
    """

    parameters: np.ndarray
    loss: float
    gradient: np.ndarray
    by_covariance: np.ndarray
    effects: np.ndarray
    log_odds: np.ndarray
    residuals: np.ndarray
    curvature: EffectCurvature
    posterior: EffectPosterior


def roots_of(parameters: np.ndarray) -> np.ndarray:
    roots = np.zeros((2, 2, 2))
    roots[:, *LOWER] = parameters[ROOTS].reshape(2, 3)
    return roots


class Laplace:
    """`inputs` has a row for each fixed effect, and a column for each step."""

    def __init__(
        self, design: EffectDesign, inputs: np.ndarray, correct: np.ndarray, progress: Progress
    ) -> None:
        self.design, self.inputs, self.progress = design, inputs, progress
        self.correct = correct

    def at(self, parameters: np.ndarray, near: LaplacePoint | None = None) -> LaplacePoint:
        """The search for the effects starts from a point that is `near`."""
        design, roots, fixed = self.design, roots_of(parameters), parameters[FIXED]
        standardised, log_odds = self._mode(roots, fixed @ self.inputs, near)
        terms = logistic_terms(self.correct, log_odds)
        residuals, weights = -terms.z, terms.zz
        curvature = EffectCurvature(design, weights, roots)
        posterior = curvature.posterior()
        squares = standardised @ standardised + RIDGE * fixed @ fixed
        loss = terms.loss + (squares + curvature.log_determinant) / 2

        # The determinant depends on the log odds through the weights, and the effects move too.
        by_log_odds = weights * (residuals - self.correct + 0.5) * posterior.leverages
        by_log_odds -= weights * curvature.absorbed(by_log_odds)
        scores = (design.z_transposed @ residuals).reshape(-1, 2)
        shifts = (design.z_transposed @ by_log_odds).reshape(-1, 2)
        each = posterior.precisions / 2 + (shifts - scores / 2)[:, :, None] * scores[:, None]
        by_covariance = np.add.reduceat(each, [0, design.students])
        by_covariance = (by_covariance + by_covariance.swapaxes(1, 2)) / 2
        by_roots = (2 * by_covariance @ roots)[:, *LOWER]
        by_fixed = self.inputs @ (by_log_odds - residuals) + RIDGE * fixed
        return LaplacePoint(
            parameters,
            loss,
            np.append(by_roots, by_fixed),
            by_covariance,
            curvature.times_root(standardised).reshape(-1, 2),
            log_odds,
            residuals,
            curvature,
            posterior,
        )

    def adjusted_inputs(self, point: LaplacePoint) -> np.ndarray:
        """The part of each fixed effect's input that the random effects cannot stand in for."""
        curvature = point.curvature
        return self.inputs - [curvature.absorbed(curvature.weights * each) for each in self.inputs]

    def expected_hessian(self, point: LaplacePoint) -> np.ndarray:
        """A positive definite stand-in for the Hessian, from Fisher's information."""
        units = np.zeros((3, 2, 2))
        units[range(3), *LOWER] = 1
        precisions = np.split(point.posterior.precisions, [self.design.students])
        blocks = []
        for root, gradient, precision in zip(
            point.curvature.roots, point.by_covariance, precisions, strict=True
        ):
            changes = units @ root.T + root @ units.swapaxes(1, 2)
            values, vectors = np.linalg.eigh(gradient)
            bend = np.einsum("aij,ik,bkj->ab", units, vectors * abs(values) @ vectors.T, units)
            blocks.append(information(precision, changes) + 2 * bend)
        blocks.append(self.adjusted_inputs(point) * point.curvature.weights @ self.inputs.T)
        return block_diag(*blocks) + RIDGE * np.eye(len(point.parameters))

    def _mode(
        self, roots: np.ndarray, offsets: np.ndarray, near: LaplacePoint | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest standardised effects, and their log odds, by Newton's method."""
        design = self.design
        log_odds = offsets if near is None else near.log_odds
        terms = logistic_terms(self.correct, log_odds)
        first = EffectCurvature(design, terms.zz, roots)
        # The first step is taken from the log odds, since other roots give other effects.
        pull = design.z_transposed @ (terms.zz * (log_odds - offsets) - terms.z)
        start = first.solve(first.times_root(pull, transposed=True))

        def evaluate(standardised: np.ndarray) -> Evaluation:
            self.progress(0)
            terms = logistic_terms(
                self.correct, offsets + design.z @ first.times_root(standardised)
            )
            gradient = first.times_root(design.z_transposed @ terms.z, transposed=True)

            def curvature() -> Inverse:
                is_first = standardised is start and near is not None
                return Inverse(
                    (first if is_first else EffectCurvature(design, terms.zz, roots)).solve
                )

            return Evaluation(terms.loss, gradient, curvature)

        standard = Parameters(penalty=1)
        mode = minimize(evaluate, start, standard, tolerance=MODE_TOLERANCE, near=NEAR_THE_MODE)
        return mode.weights, offsets + design.z @ first.times_root(mode.weights)


def information(precisions: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Fisher's information about the amounts of some changes to a 2 x 2 covariance matrix."""
    flat = precisions.reshape(-1, 4)
    squares = (flat.T @ flat).reshape(2, 2, 2, 2)
    return np.einsum("ijkl,ajk,bli->ab", squares, changes, changes) / 2


FIRST_ROOTS = 0.7, 0, 0.2, 0.8, 0, 0.3  # of the size that tutor logs have
# These are in log likelihood: what a step promises, and what setting a root to zero costs.
NEAR, NEGLIGIBLE = 1.0, 2e-4
USUAL_SHARE = 0.95  # of the answers. The tries after these are a few students', and are not drawn.
RARELY = 0.05  # how often a true straight line is doubted
ENOUGH_FOR_A_SHAPE = 20_000  # steps; they show a curve to about a point
STRONG_EVIDENCE = 6  # in AIC: the other shape is then twenty times as likely


def best_fitting(steps: Steps, shape: str | None, progress: Progress = no_progress) -> "Fitting":
    """With no shape given, a straight line unless it misses the answers and another does better."""
    progress, share = rising(progress), ENOUGH_FOR_A_SHAPE / len(steps)
    if shape is None and share < 0.5:
        # Three fits of a large log would take thrice the time and memory, so a sample decides.
        students = len(steps.students.names)
        is_drawn = np.random.default_rng(0).permutation(students) <= share * students
        sample = steps.where(is_drawn[steps.students.codes])
        shape = _likeliest(sample, part_of(progress, 0, 0.2)).fit.shape
    return Fitting(steps, shape, progress) if shape else _likeliest(steps, progress)


def _likeliest(steps: Steps, progress: Progress) -> "Fitting":
    fitting = Fitting(steps, STRAIGHT, part_of(progress, 0, 0.5))
    if fitting.agrees_with_answers():
        return fitting
    bent = (Fitting(steps, each, part_of(progress, 0.5, 1)) for each in (LOG, JUMP))
    best = min(bent, key=lambda each: each.fit.aic)
    return best if best.fit.aic < fitting.fit.aic - STRONG_EVIDENCE else fitting


class Fitting:
    """The fit to some usable steps, with the working from which its uncertainty follows."""

    @one_blas_thread()
    def __init__(
        self, steps: Steps, shape: str = STRAIGHT, progress: Progress = no_progress
    ) -> None:
        by_entry, lines = line_terms(shape, steps.opportunities - 1).T, fixed_inputs(steps)
        design = EffectDesign(steps, by_entry[1])
        terms = [lines[0], design.practice, *map(steps.kcs.sum_by_step, by_entry[2:])]
        inputs = (lines[:, None] * terms).reshape(-1, len(steps))
        self.steps, self.laplace = steps, Laplace(design, inputs, steps.correct, progress)
        share = (steps.correct.sum() + 0.5) / (len(steps) + 1)
        start = np.concatenate([FIRST_ROOTS, [logit(share)], np.zeros(len(inputs) - 1)])
        self._latest: LaplacePoint | None = None
        # Fisher's information gives long, sure steps from afar, and is then corrected by BFGS.
        solution = minimize(self._evaluate, start, progress=progress, near=NEAR)
        self.point = self._with_exact_zeros(solution.last.details)

        groups, (self.traits, deviations) = groups_of(steps).names, standard_traits(steps)
        #: These turn the design's units into single tries, and into the traits' own units.
        self.per_try = np.array([1, 1 / design.unit, 1])[: len(terms)]
        self.per_unit = self.per_try / np.append(np.ones(len(groups)), deviations)[:, None]
        fixed = self.point.parameters[FIXED].reshape(-1, len(terms))
        effects = self.point.effects @ np.eye(2, len(terms)) * self.per_try
        self.fit = IAFMFit(
            students=steps.students.names,
            kcs=steps.kcs.names,
            groups=groups,
            memberships=memberships(steps),
            shape=shape,
            traits=[*traits_of(steps)],
            fixed=fixed * self.per_unit,
            by_traits=self.traits @ fixed[len(groups) :] * self.per_try,
            student_effects=effects[: design.students],
            kc_effects=effects[design.students :],
            roots=roots_of(self.point.parameters) * self.per_try[:2, None],
            steps=len(steps),
            log_likelihood=-float(self.point.loss),
            iterations=solution.iterations,
            converged=solution.converged,
        )

    @cached_property
    def points(self) -> Points:
        """Each group's observed and fitted errors, at the tries that enough students made."""
        steps = self.steps
        last = np.quantile(steps.opportunities, USUAL_SHARE, method="higher").clip(2, MOST_TRIES)
        chances, groups = [expit(self.point.log_odds)], groups_of(steps).codes
        points = curve_points(steps, chances, groups, last_opportunity=last, pooled=True)
        return points.take(points.is_firm())

    def agrees_with_answers(self) -> bool:
        """By Pearson's test on the points, less the two degrees of freedom of each group's line."""
        points, (fitted,) = self.points, self.points.predicted
        misfit = points.steps @ ((points.error - fitted) ** 2 / (fitted * (1 - fitted) + RIDGE))
        return chdtrc(max(len(fitted) - 2 * len(self.fit.groups), 1), misfit) > RARELY

    def _evaluate(self, parameters: np.ndarray) -> Evaluation:
        point = self.laplace.at(parameters, self._latest)
        if self._latest is None or point.loss < self._latest.loss:
            self._latest = point

        def curvature() -> Inverse:
            return Inverse(partial(np.linalg.solve, self.laplace.expected_hessian(point)))

        return Evaluation(point.loss, point.gradient, curvature, point)

    def _with_exact_zeros(self, point: LaplacePoint) -> LaplacePoint:
        """A variance only tends to zero, and users should be told when that is its estimate."""
        cost = point.parameters**2 * self.laplace.expected_hessian(point).diagonal() / 2
        cost[FIXED] = np.inf
        if (cost > NEGLIGIBLE).all():
            return point
        return self.laplace.at(np.where(cost > NEGLIGIBLE, point.parameters, 0), point)
