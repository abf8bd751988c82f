"""Cheap steps towards an optimum of AFM+S, for logs on which a Newton step is dear.

With slips, Newton takes dozens of steps to find its valley. Where steps have many KCs, or the log
has thousands, each costs as much as dozens of gradients, so L-BFGS-B does the walking and Newton
only the last few steps.
"""

import numpy as np
from scipy import optimize, sparse

from orangecontrib.edm.core.blas import one_blas_thread
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.models.afm.matrix_design import MatrixDesign
from orangecontrib.edm.core.students.models.afm.solver import Parameters
from orangecontrib.edm.core.students.steps import Steps

MOST_ITERATIONS = 1000
TOLERANCE = 1e-8  # stop once a step lowers the objective by less than this share of it
LEAST_CURVATURE = 0.01  # keeps the scale of a parameter that no step informs finite


class Approach:
    def __init__(self, steps: Steps, parameters: Parameters, progress: Progress) -> None:
        self.parameters, self.progress = parameters, progress
        rows, kcs = np.arange(len(steps)), steps.kcs
        students = sparse.csr_array((np.ones(len(rows)), (rows, steps.students.codes)))
        needs = sparse.csr_array((np.ones(len(kcs.codes)), (kcs.steps, kcs.codes)))
        practice = sparse.csr_array((steps.opportunities - 1.0, (kcs.steps, kcs.codes)))
        self.design = MatrixDesign(
            sparse.hstack([students, needs, practice], format="csr"),
            sparse.hstack([needs, np.ones((len(rows), 1))], format="csr"),
            steps.correct,
        )

    @one_blas_thread()
    def __call__(self, starts: list[np.ndarray]) -> np.ndarray:
        """The weights at the end of the walk that gets lowest."""
        return min(map(self._walk, starts), key=lambda end: end[0])[1]

    def _walk(self, start: np.ndarray) -> tuple[float, np.ndarray]:
        design, (penalty, lower, upper, _) = self.design, self.parameters
        # L-BFGS-B is several times quicker where every parameter has the same curvature.
        terms, _ = design.gradient(start, expected=True)
        own = np.concatenate([terms.zz @ design.features**2, terms.uu @ design.slip_features])
        scale = np.sqrt(own + penalty + LEAST_CURVATURE)

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            self.progress(0)
            weights = scaled / scale
            terms, gradient = design.gradient(weights, expected=True)
            return terms.loss + penalty @ weights**2 / 2, (gradient + penalty * weights) / scale

        found = optimize.minimize(
            objective,
            start * scale,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(lower * scale, upper * scale),
            options={"ftol": TOLERANCE, "maxiter": MOST_ITERATIONS},
        )
        return found.fun, found.x / scale
