"""iAFM as an Orange learner and model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.edm.api.steps import find_column, practice_order
from orangecontrib.edm.api.students.coding import coded_items, coded_steps
from orangecontrib.edm.api.students.groups import checked_groups, read_groups, read_traits
from orangecontrib.edm.api.students.model import StudentLearner, StudentModel
from orangecontrib.edm.api.tables import Columns, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.models.iafm.fit import best_fitting
from orangecontrib.edm.core.students.models.iafm.model import (
    EVERYONE,
    SHAPES,
    GroupedSteps,
    IAFMFit,
    check_comparable,
    check_rates_can_be_told,
    groups_of,
)
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates, Lines, Practice
from orangecontrib.edm.core.students.models.iafm.uncertainty import Uncertainty, uncertainty_of
from orangecontrib.edm.core.students.steps import Steps, fittable
from orangecontrib.edm.core.tables.groups import recoded, same_text
from orangecontrib.edm.core.tables.headings import several
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students.rates import explanation, finding, rate_chart
from orangecontrib.edm.stored import PlainData

if TYPE_CHECKING:
    from matplotlib.figure import Figure
SHARE, RATE, TRIES = 2, 3, 1  # decimals
TERMS = {"Intercept": "start", "Slope": "rate", "Jump": "gain from the first try"}


class IAFMModel(StudentModel):
    """A fitted iAFM. Its `log_likelihood` is marginal, by Laplace's approximation.

    A *start* is the mean fitted chance of a right answer at the first tries. A *rate* is what each
    try adds to the log odds or, with the log shape, each doubling of tries. Intervals are of 95%.

    Attributes
    ----------
    shape : "straight", "log" or "jump".

    Examples
    --------
    >>> model = IAFMLearner("Condition")(read_step_log(sample_path("simulated_experiment.csv.gz")))
    >>> len(model.group_table()), len(model.effect_table())
    (2, 4)
    >>> model.figure().savefig("rates.pdf")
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
        self.by, self.shape = by, self.fit.shape
        self.rates = LearningRates(self.fit, uncertainty, practice, target)

    def to_stored(self) -> PlainData:
        rates = self.rates
        parts = {"uncertainty": dict(vars(rates.uncertainty)), "practice": rates.practice._asdict()}
        return super().to_stored() | parts | {"by": self.by, "target": rates.target}

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        uncertainty, practice = Uncertainty(**data["uncertainty"]), Practice(**data["practice"])
        return super().from_stored(data | {"uncertainty": uncertainty, "practice": practice})

    def effect_table(self) -> Table:
        """The intercept, the slope and any jump; then what each further group or trait adds."""
        rates = self.rates
        fit, uncertainty = rates.fit, rates.uncertainty
        first, *others = fit.groups
        kinds = [*TERMS.items()][: fit.fixed.shape[1]]
        whose = {"": f"of {first}, on a new skill like these"}
        whose |= {f": {group}": f"of {group} minus that of {first}" for group in others}
        whose |= {f": {trait}": f"for each unit of {trait}" for trait in fit.traits}
        terms = [term + suffix for suffix in whose for term, _ in kinds]
        meanings = [f"{what} {owner}" for owner in whose.values() for _, what in kinds]
        estimates, margins = fit.fixed.ravel(), uncertainty.margins.ravel()
        figures = {
            "Estimate": estimates,
            "SE": uncertainty.errors.ravel(),
            "95% Low": estimates - margins,
            "95% High": estimates + margins,
            "p": uncertainty.p_values.ravel(),
        }
        return make_table("Effects", {"Term": terms, **_numbers(figures, 4), "Meaning": meanings})

    def group_table(self) -> Table:
        """Each group's typical start and rate, and the tries that it needs to reach the target."""
        rates = self.rates
        _, fewest, most = rates.group_tries()
        columns: Columns = {
            "Group": rates.fit.groups,
            "Students": rates.fit.group_sizes,
            ContinuousVariable("Observed Start", SHARE): rates.practice.observed[:, 0],
            **_line_columns(rates.groups()),
            **_numbers({"Tries Low": fewest, "Tries High": most}, TRIES),
        }
        return make_table("Groups", columns)

    def spread_table(self) -> Table:
        """How much students, and skills, really differ: standard deviations and correlations."""
        rates = self.rates
        low, high = rates.uncertainty.deviation_limits.reshape(2, -1)
        figures = {"SD": rates.fit.deviations.ravel(), "95% Low": low, "95% High": high}
        columns: Columns = {
            "Among": ["students", "students", "skills", "skills"],
            "Term": ["Intercept", "Slope"] * 2,
            **_numbers(figures, 4),
            ContinuousVariable("Correlation", 2): rates.correlations().repeat(2),
        }
        return make_table("Spread", columns)

    def student_table(self) -> Table:
        rates = self.rates
        fit = rates.fit
        groups = [", ".join(fit.groups[is_member]) for is_member in fit.memberships]
        starts, speeds = rates.standing_out().T
        standings = zip(
            np.array(["", "starts higher", "starts lower"], dtype=object)[starts],
            np.array(["", "learns faster", "learns slower"], dtype=object)[speeds],
            strict=True,
        )
        columns: Columns = {
            "Student": fit.students,
            **({"Group": groups} if len(fit.groups) > 1 else {}),
            "Stands Out": [", ".join(filter(None, both)) for both in standings],
            "Answers": rates.practice.student_steps,
            **_line_columns(rates.students()),
        }
        return make_table("Student Parameters", columns)

    def kc_table(self) -> Table:
        rates = self.rates
        columns: Columns = {
            "KC": rates.fit.kcs,
            "Answers": rates.practice.kc_steps,
            **_line_columns(rates.kcs()),
        }
        return make_table("KC Parameters", columns)

    def figure(self) -> "Figure":
        """Each group's answers and curve, and each student's start and rate, for matplotlib."""
        return self.chart().figure()

    def chart(self) -> Chart:
        return rate_chart(self.rates)

    def finding(self) -> str:
        return finding(self.rates)

    def explanation(self) -> list[str]:
        """The sentences that follow the `finding`: how much students differ, and any caution."""
        return explanation(self.rates)

    def summary(self) -> dict[str, str]:
        return {"Students": f"{len(self.fit.students):,}", "Shape": self.shape} | super().summary()

    def notes(self) -> list[str]:
        needs = [f"'{self.by}'"] * bool(self.by) + ["value to adjust for"] * bool(self.fit.traits)
        *others, last = "student", "skill", "outcome", *needs
        note = f"Not fitted: {counted(self.left_out, 'row')} with no {', '.join(others)} or {last}."
        return [note] if self.left_out else []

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
        new = sorted({*groups_of(steps).names} - {*self.fit.groups, EVERYONE})
        if new:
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
    adjust_for : columns that say something of each student, such as a pretest or a class. The
        groups are then compared among students who are alike in those.
    shape : "straight" is the published model, and lme4's. "log" flattens with the log of the tries,
        and "jump" has a step after the first try. By default the answers choose.

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_experiment.csv.gz"))
    >>> "faster" in IAFMLearner(by="Condition")(steps).finding()
    True
    """

    __returns__ = IAFMModel

    def __init__(
        self,
        by: str | None = None,
        reference: str | None = None,
        target: float = 0.8,
        *,
        adjust_for: str | Sequence[str] | None = None,
        shape: str | None = None,
    ) -> None:
        super().__init__()
        if not 0 < target < 1:
            raise InputError(f"The target is {target}, and must be a chance between 0 and 1.")
        if shape not in (None, *SHAPES):
            raise InputError(f"There is no shape '{shape}'. The shapes are {listed(SHAPES)}.")
        self.name, self.by, self.reference, self.target = "iAFM", by, reference, target
        self.adjust_for, self.shape = several(adjust_for), shape

    def read_steps(self, data: Table, kc_model: str | None = None) -> Steps:
        steps = coded_steps(data, kc_model)
        groups = same_text(EVERYONE, len(data))
        if self.by is not None:
            groups = checked_groups(data, self.by, self.reference)
        return GroupedSteps.of(steps, groups, read_traits(data, self.adjust_for, steps.students))

    def fit_steps(
        self, steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
    ) -> IAFMFit:
        return best_fitting(fittable(steps, train), self.shape, progress).fit

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> StudentModel:
        every = replace(self.read_steps(data), items=coded_items(data))
        steps = fittable(every)
        if self.by is not None:
            check_comparable(steps, self.by, lambda: practice_order(data)[every.usable()])
        check_rates_can_be_told(steps, self.shape)
        fitting = best_fitting(steps, self.shape, part_of(progress, 0, 0.75))
        uncertainty = uncertainty_of(fitting, part_of(progress, 0.75, 1))
        practice = Practice.of(fitting, _scores(data)[every.usable()])
        more = {"by": self.by, "target": self.target, "practice": practice}
        return self.make_model(data, fitting.fit, uncertainty=uncertainty, **more)


def _scores(data: Table) -> np.ndarray:
    """Each row's share of full marks; zeros if the table does not have them."""
    column = find_column(data.domain, "score")
    if column is None or not column.is_continuous:
        return np.zeros(len(data))
    return data.get_column(column).astype(float)


def _line_columns(lines: Lines) -> dict[ContinuousVariable, np.ndarray]:
    columns: dict[ContinuousVariable, np.ndarray] = {}
    for term, (name, decimals) in enumerate([("Start", SHARE), ("Rate", RATE)]):
        names = name, f"{name} Low", f"{name} High"
        columns |= _numbers(dict(zip(names, lines.limits(term), strict=True)), decimals)
    columns[ContinuousVariable("Intercept (logit)", RATE)] = lines.values[:, 0]
    return columns | {ContinuousVariable("Tries Needed", TRIES): lines.tries}


def _numbers(columns: dict[str, np.ndarray], decimals: int) -> dict[ContinuousVariable, np.ndarray]:
    return {ContinuousVariable(name, decimals): values for name, values in columns.items()}
