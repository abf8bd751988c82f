"""AFM and AFM+S as Orange learners."""

from Orange.base import Learner
from Orange.data import Domain, Table

from orangecontrib.edm.api.steps import (
    active_kc_model,
    as_step_table,
    kc_columns,
    outcome_variable,
    require_column,
)
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.models import AFMModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.afm.assessment import assess
from orangecontrib.edm.core.students.models.afm.fit import Options, Problem


class AFMLearner(Learner):
    """The Additive Factors Model, on a step table's active KC model.

    The log odds of a correct first attempt are the student's intercept plus, for each KC of the
    step, its intercept and its slope times the student's earlier opportunities on it.

    Parameters
    ----------
    student_penalty : how strongly student intercepts are drawn towards zero.
    """

    __returns__ = AFMModel

    def __init__(self, student_penalty: float = 1.0) -> None:
        super().__init__()
        self.name = "AFM"
        self.student_penalty = student_penalty

    @property
    def options(self) -> Options:
        return Options(student_penalty=self.student_penalty)

    def incompatibility_reason(self, domain: Domain) -> str | None:
        try:
            require_column(domain, "student")
            outcome_variable(domain)
            kc_columns(domain)
        except InputError as error:
            return str(error)
        return None

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> AFMModel:
        data = as_step_table(data)
        # Orange's own call would not pass the callback on, and would keep the rows in the model.
        problem = Problem(coded_steps(data), self.options, progress_callback or no_progress)
        solution = problem.solve()
        return AFMModel(
            data.domain,
            name=self.name,
            kc_model=active_kc_model(data.domain),
            fit=problem.fit(solution),
            assessment=assess(problem, solution),
            left_out=len(data) - len(problem.steps),
        )

    def fit_storage(self, data: Table) -> AFMModel:
        return self(data)


class AFMSlipLearner(AFMLearner):
    """AFM with slips: a student who knows a step may still get it wrong.

    Parameters
    ----------
    student_penalty : how strongly student intercepts are drawn towards zero.
    slip_penalty : how strongly each KC's slip is drawn towards the overall one.
    all_starts : try all four starting points. That takes up to four times as long, and may find a
        better fit, above all on logs of over 50,000 steps.
    """

    def __init__(
        self, student_penalty: float = 1.0, slip_penalty: float = 1.0, all_starts: bool = False
    ) -> None:
        super().__init__(student_penalty)
        self.name = "AFM+S"
        self.slip_penalty, self.all_starts = slip_penalty, all_starts

    @property
    def options(self) -> Options:
        return Options(
            slips=True,
            student_penalty=self.student_penalty,
            slip_penalty=self.slip_penalty,
            all_starts=self.all_starts,
        )
