"""What the Orange learners of all student models share."""

from typing import ClassVar

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Table

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.model import StudentModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.interface import StudentFit
from orangecontrib.edm.core.students.steps import Steps


class StudentLearner(Learner):
    """Fits a step table's active KC model. A subclass gives `fit_steps` and `__returns__`."""

    __returns__: ClassVar[type[StudentModel]]

    @property
    def uses_own_answers(self) -> bool:
        return self.__returns__.fit_type.uses_own_answers

    def fit_steps(
        self, steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
    ) -> StudentFit:
        """Fit the steps in the mask, or all. The others still count as a student's history."""
        raise NotImplementedError

    def read_steps(self, data: Table, kc_model: str | None = None) -> Steps:
        return coded_steps(data, kc_model, history=self.uses_own_answers)

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> StudentModel:
        return self.make_model(data, self.fit_steps(self.read_steps(data), None, progress))

    def make_model(self, data: Table, fit: StudentFit, **more: object) -> StudentModel:
        kc_model, left_out = columns.active_kc_model(data.domain), len(data) - fit.steps
        return self.__returns__(
            data.domain, name=self.name, kc_model=kc_model, fit=fit, left_out=left_out, **more
        )

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> StudentModel:
        # Orange's own call would not pass the callback on, and would keep the rows in the model.
        data = columns.as_step_table(data)
        columns.require_column(data.domain, "student")
        columns.outcome_variable(data.domain)
        if progress_callback is None:
            return self.fit_storage(data)
        return self.fit_storage(data, progress_callback)

    def incompatibility_reason(self, domain: Domain) -> str | None:
        try:
            columns.require_column(domain, "student")
            columns.outcome_variable(domain)
            columns.kc_columns(domain)
        except InputError as error:
            return str(error)
        return None
