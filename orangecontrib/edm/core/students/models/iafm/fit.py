"""Fitting iAFM (Liu and Koedinger, 2017; Koedinger et al., 2023).

    log odds = a[group] + a[student] + sum over the step's KCs of
               (a[KC] + (b[group] + b[student] + b[KC]) * earlier opportunities)

Groups' values are fixed effects. Each student's pair (a, b) is drawn from one normal distribution,
and each KC's from another. For steps of one KC, lme4 would write this as
``correct ~ t * group + (t | student) + (t | KC)``. Unlike in AFM, a slope may be negative.
"""

from functools import partial

import numpy as np
from scipy.special import logit

from orangecontrib.edm.core.blas import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress, rising
from orangecontrib.edm.core.students.models.iafm.design import EffectDesign
from orangecontrib.edm.core.students.models.iafm.groups import groups_of, memberships
from orangecontrib.edm.core.students.models.iafm.laplace import (
    FIXED,
    Laplace,
    LaplacePoint,
    roots_of,
)
from orangecontrib.edm.core.students.models.iafm.model import IAFMFit
from orangecontrib.edm.core.students.models.newton import Evaluation, Inverse, minimize
from orangecontrib.edm.core.students.steps import Steps

FIRST_ROOTS = 0.7, 0, 0.2, 0.8, 0, 0.3  # of the size that tutor logs have
# These are in log likelihood: what a step promises, and what setting a root to zero costs.
NEAR, NEGLIGIBLE = 1.0, 2e-4


class Fitting:
    """The fit to some usable steps, with the working from which its uncertainty follows."""

    @one_blas_thread()
    def __init__(self, steps: Steps, progress: Progress = no_progress) -> None:
        design, groups, progress = EffectDesign(steps), groups_of(steps), rising(progress)
        is_in = groups.codes == np.arange(len(groups.names))[:, None]
        is_in[0] = True
        inputs = np.stack([is_in, is_in * design.practice], axis=1).reshape(-1, len(steps))
        self.steps, self.laplace = steps, Laplace(design, inputs, steps.correct, progress)
        share = (steps.correct.sum() + 0.5) / (len(steps) + 1)
        start = np.concatenate([FIRST_ROOTS, [logit(share)], np.zeros(len(inputs) - 1)])
        self._latest: LaplacePoint | None = None
        # Fisher's information gives long, sure steps from afar, and is then corrected by BFGS.
        solution = minimize(self._evaluate, start, progress=progress, near=NEAR)
        self.point = self._with_exact_zeros(solution.last.details)

        #: Turns a line from the design's unit of practice to single tries.
        self.per_try = np.array([1, 1 / design.unit])
        effects = self.point.effects * self.per_try
        self.fit = IAFMFit(
            students=steps.students.names,
            kcs=steps.kcs.names,
            groups=groups.names,
            memberships=memberships(steps),
            fixed=self.point.parameters[FIXED].reshape(-1, 2) * self.per_try,
            student_effects=effects[: design.students],
            kc_effects=effects[design.students :],
            roots=roots_of(self.point.parameters) * self.per_try[:, None],
            steps=len(steps),
            log_likelihood=-float(self.point.loss),
            iterations=solution.iterations,
            converged=solution.converged,
        )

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
