"""iAFM as an Orange learner and model."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from Orange.data import Domain, Table

from orangecontrib.edm.api.steps import find_column, practice_order
from orangecontrib.edm.api.students.coding import coded_items, coded_steps
from orangecontrib.edm.api.students.learning_rates import tables, wording
from orangecontrib.edm.api.students.learning_rates.groups import groups_to_compare, read_groups
from orangecontrib.edm.api.students.model import StudentLearner, StudentModel
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.models.iafm.fit import Fitting
from orangecontrib.edm.core.students.models.iafm.groups import (
    EVERYONE,
    GroupedSteps,
    check_comparable,
    check_rates_can_be_told,
    groups_of,
)
from orangecontrib.edm.core.students.models.iafm.model import IAFMFit
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates, Practice
from orangecontrib.edm.core.students.models.iafm.uncertainty import Uncertainty, uncertainty_of
from orangecontrib.edm.core.students.steps import Steps, fittable
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students.rates import rate_chart
from orangecontrib.edm.stored import PlainData

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class IAFMModel(StudentModel):
    """A fitted iAFM. Its `log_likelihood` is marginal, by Laplace's approximation.

    A *start* is the chance of a right answer at the first try of a typical skill. A *rate* is what
    each try adds to the log odds. All intervals are of 95%.
    """

    stored_kind = "iafm"
    fit_type = IAFMFit

    def __init__(
        self,
        domain: Domain,
        *,
        by: str | None,
        target: float,
        uncertainty: Uncertainty,
        practice: Practice,
        **common: Any,
    ) -> None:
        super().__init__(domain, **common)
        self.by, self.rates = by, LearningRates(self.fit, uncertainty, practice, target)

    def to_stored(self) -> PlainData:
        rates = self.rates
        parts = {"uncertainty": dict(vars(rates.uncertainty)), "practice": rates.practice._asdict()}
        return super().to_stored() | parts | {"by": self.by, "target": rates.target}

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        uncertainty, practice = Uncertainty(**data["uncertainty"]), Practice(**data["practice"])
        return super().from_stored(data | {"uncertainty": uncertainty, "practice": practice})

    def effect_table(self) -> Table:
        """The intercept and the slope; then each further group's difference in each."""
        return tables.effect_table(self.rates)

    def group_table(self) -> Table:
        """Each group's typical start and rate, and the tries that it needs to reach the target."""
        return tables.group_table(self.rates)

    def spread_table(self) -> Table:
        """How much students, and skills, really differ: standard deviations and correlations."""
        return tables.spread_table(self.rates)

    def student_table(self) -> Table:
        return tables.student_table(self.rates)

    def kc_table(self) -> Table:
        return tables.kc_table(self.rates)

    def figure(self) -> "Figure":
        """Each group's typical curve, and each student's start and rate, for matplotlib."""
        return self.chart().figure()

    def chart(self) -> Chart:
        return rate_chart(self.rates)

    def finding(self) -> str:
        return wording.finding(self.rates)

    def explanation(self) -> list[str]:
        """The sentences that follow the `finding`: how much students differ, and any caution."""
        return wording.explanation(self.rates)

    def summary(self) -> dict[str, str]:
        return {"Students": f"{len(self.fit.students):,}"} | super().summary()

    def notes(self) -> list[str]:
        if self.by is None or not self.left_out:
            return super().notes()
        rows = counted(self.left_out, "row")
        return [f"Not fitted: {rows} with no student, skill, outcome or '{self.by}'."]

    def steps_of(self, data: Table, *, history: bool = False) -> Steps:
        """Where a row has no group, its student stays in the group that was fitted, if any."""
        steps = super().steps_of(data, history=history)
        if self.by is None or self.by not in data.domain:
            return steps
        groups = read_groups(data, self.by, self.fit.groups)
        named = recoded(groups.codes, [name or EVERYONE for name in groups.names])
        return GroupedSteps.of(steps, named)

    def describe_unseen(self, steps: Steps) -> str:
        sentences = [super().describe_unseen(steps)]
        if new := sorted({*groups_of(steps).names} - {*self.fit.groups, EVERYONE}):
            sentences.append(
                f"{self.name} has no effect for {listed(map(repr, new))} in '{self.by}'."
            )
        return " ".join(filter(None, sentences))


class IAFMLearner(StudentLearner):
    """The individualised Additive Factors Model: a start and a rate for each student and each KC.

    Parameters
    ----------
    by : a column of groups, such as "Condition", whose differences in both are estimated.
    reference : the group with which the others are compared. By default the column's first
        category or, of text, the first in the alphabet.
    target : the chance of a right answer for which the tries needed are given.
    """

    __returns__ = IAFMModel

    def __init__(
        self, by: str | None = None, reference: str | None = None, target: float = 0.8
    ) -> None:
        super().__init__()
        if not 0 < target < 1:
            raise InputError(f"The target is {target}, and must be a chance between 0 and 1.")
        self.name, self.by, self.reference, self.target = "iAFM", by, reference, target

    def read_steps(self, data: Table, kc_model: str | None = None) -> Steps:
        steps = coded_steps(data, kc_model)
        if self.by is None:
            return steps
        return GroupedSteps.of(steps, groups_to_compare(data, self.by, self.reference))

    def fit_steps(
        self, steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
    ) -> IAFMFit:
        return Fitting(fittable(steps, train), progress).fit

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> StudentModel:
        every = self.read_steps(data)
        steps = fittable(every)
        if isinstance(steps, GroupedSteps):
            check_comparable(steps, str(self.by), lambda: practice_order(data)[every.usable()])
        check_rates_can_be_told(steps)
        fitting = Fitting(steps, part_of(progress, 0, 0.65))
        uncertainty = uncertainty_of(fitting, part_of(progress, 0.65, 1))
        items, rows = coded_items(data), every.usable()
        codes = None if items is None else items.codes[rows]
        practice = Practice.of(steps, codes, _scores(data)[rows])
        more = {"by": self.by, "target": self.target, "practice": practice}
        return self.make_model(data, fitting.fit, uncertainty=uncertainty, **more)


def _scores(data: Table) -> np.ndarray:
    """Each row's share of full marks; zeros if the table does not have them."""
    column = find_column(data.domain, "score")
    if column is None or not column.is_continuous:
        return np.zeros(len(data))
    return data.get_column(column).astype(float)
