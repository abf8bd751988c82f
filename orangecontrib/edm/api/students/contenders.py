"""Learners as the held-out loop sees them: each under one KC model, on the steps that all share."""

from copy import deepcopy

import numpy as np
from Orange.base import Learner
from Orange.data import Table

from orangecontrib.edm.api.steps import use_kc_model
from orangecontrib.edm.api.students.learner import StudentLearner
from orangecontrib.edm.api.students.model import chances_of_success
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.validation import predict_held_out


class Contender:
    """`plain` is the data as `coded_steps` gives it under the KC model, with no history."""

    def __init__(
        self, learner: Learner, data: Table, kc_model: str, plain: Steps, shared: np.ndarray
    ) -> None:
        self.learner, self.shared = learner, shared
        # Text is coded once for all folds, unless the learner has its own way with a table.
        self.steps: Steps | None = plain
        if not _fits_coded_steps(learner):
            self.steps, self.data = None, use_kc_model(data[shared], kc_model)
        elif learner.uses_own_answers or type(learner).read_steps is not StudentLearner.read_steps:
            self.steps = learner.read_steps(data, kc_model)

    def criteria(self, progress: Progress) -> tuple[float, float]:
        """AIC and BIC on all the shared steps, where the model has them."""
        if not isinstance(self.learner, StudentLearner):
            return np.nan, np.nan
        if self.steps is None:
            fit: object = deepcopy(self.learner)(self.data)
        else:
            fit = self.learner.fit_steps(self.steps, self.shared, progress)
        return getattr(fit, "aic", np.nan), getattr(fit, "bic", np.nan)

    def predict(self, scheme: str, held_out: np.ndarray, progress: Progress) -> np.ndarray:
        progress(0)
        try:
            if self.steps is not None:
                fitter = self.learner.fit_steps
                return predict_held_out(fitter, self.steps, held_out, progress, among=self.shared)
            held_out = held_out[self.shared]
            model = deepcopy(self.learner)(self.data[~held_out])
            return chances_of_success(model, self.data[held_out])[0]
        except ValueError as error:
            raise InputError(
                f"{self.learner.name} could not be fitted in a fold of {scheme}. {error}"
            ) from error


def sees_own_answers(learner: Learner) -> bool:
    """Whether its predictions for a held-out student follow that student's earlier answers."""
    # Orange's Calibrated Learner and the like hold the learner that they wrap.
    inner = getattr(learner, "base_learner", None)
    return sees_own_answers(inner) if inner else getattr(learner, "uses_own_answers", False)


def _fits_coded_steps(learner: Learner) -> bool:
    """False for Orange's learners, and for a subclass of ours that changes how it fits a table."""
    for kind in type(learner).__mro__:
        if "fit_steps" in vars(kind):
            return True
        if vars(kind).keys() & {"__call__", "fit_storage"}:
            break
    return False
