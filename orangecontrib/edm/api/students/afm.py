"""AFM and AFM+S as Orange learners and models."""

from typing import Any, Self

import numpy as np
from Orange.data import Domain, Table
from scipy.special import expit

from orangecontrib.edm.api.students.model import StudentLearner, StudentModel
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.curves import Z_95
from orangecontrib.edm.core.students.models.afm import (
    SMALLEST_PENALTY,
    AFMFit,
    AFMOptions,
    AFMProblem,
    fit_afm,
)
from orangecontrib.edm.core.students.models.afm_assessment import Assessment, assess
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.stored import PlainData

PENALTY_RANGE = SMALLEST_PENALTY, 1000  # what the widgets offer


class AFMModel(StudentModel):
    """A fitted AFM or AFM+S, with standard errors. `objective` includes the penalties.

    Examples
    --------
    >>> model = AFMLearner()(read_datashop(sample_path(), "Textbook"))
    >>> "Slope SE" in model.kc_table().domain, "Intercept SE" in model.student_table().domain
    (True, True)
    """

    stored_kind, fit_type = "afm", AFMFit

    def __init__(self, domain: Domain, *, assessment: Assessment, **common: Any) -> None:
        super().__init__(domain, **common)
        self.assessment, self.objective = assessment, self.fit.objective
        self.kc_notes = assessment.kc_notes
        # A value that is not estimable, or that cannot be told from another, has no error.
        errors = self.fit.blocks(assessment.errors)
        self.doubtful_kcs = np.isnan(errors.intercept) | np.isnan(errors.slope)

    def to_stored(self) -> PlainData:
        data = super().to_stored() | {"assessment": dict(vars(self.assessment))}
        del data["fit"]["average_ability"]  # worked out on loading, for models that had none
        for part, name in _BY_BLOCK:
            data[part][name] = self.fit.blocks(data[part][name])._asdict()
        return data

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        parts = {part: dict(data[part]) for part, _ in _BY_BLOCK}
        for part, name in _BY_BLOCK:
            parts[part][name] = np.concatenate(list(parts[part][name].values()))
        assessment = Assessment(**parts["assessment"])
        abilities = data["fit"]["weights"]["ability"].repeat(assessment.student_steps)
        parts["fit"]["average_ability"] = float(abilities.mean())
        return super().from_stored(data | {"fit": parts["fit"], "assessment": assessment})

    def kc_table(self) -> Table:
        fit, assessment = self.fit, self.assessment
        values, errors = fit.blocks(assessment.estimates), fit.blocks(assessment.errors)
        columns = {
            "KC": fit.kcs,
            "Intercept (logit)": values.intercept,
            "Intercept (prob)": expit(values.intercept),
            "Slope": values.slope,
        }
        spreads = _spread("Intercept", values.intercept, errors.intercept)
        spreads |= _spread("Slope", values.slope, errors.slope, lowest=0)
        if fit.has_slips:
            columns["Slip"] = values.slip
            columns["Slip (prob)"] = expit(-fit.blocks().overall_slip - values.slip)
            spreads |= _spread("Slip", values.slip, errors.slip)
        columns |= {
            "Note": np.array(assessment.kc_notes, dtype=object),
            "Steps": assessment.kc_steps,
            "Correct": assessment.kc_correct,
            "Students": assessment.kc_students,
        }
        return make_table("KC Parameters", columns | spreads)

    def student_table(self) -> Table:
        fit, assessment = self.fit, self.assessment
        ability, errors = fit.blocks().ability, fit.blocks(assessment.errors).ability
        columns = {
            "Student": fit.students,
            "Intercept (logit)": ability,
            "Intercept (prob)": expit(ability),
            "Steps": assessment.student_steps,
            "Correct": assessment.student_correct,
        } | _spread("Intercept", ability, errors)
        order = np.argsort(fit.students)
        return make_table("Student Parameters", {key: each[order] for key, each in columns.items()})

    def summary(self) -> dict[str, str]:
        kc_model, steps, *rest = super().summary().items()
        return dict([kc_model, steps, ("Students", f"{len(self.fit.students):,}"), *rest])

    def finding(self) -> str:
        values, errors = map(self.fit.blocks, (self.assessment.estimates, self.assessment.errors))
        rising = np.count_nonzero(values.slope > Z_95 * errors.slope)
        skills = counted(len(self.fit.kcs), "skill")
        return f"Students clearly improve with practice on {rising:,} of {skills}."

    def notes(self) -> list[str]:
        estimates = self.fit.blocks(self.assessment.estimates)
        open_kcs = (np.isnan(estimates.intercept) | np.isnan(estimates.slope)).sum()
        notes = {
            f"A value is not estimable for {counted(open_kcs, 'skill')}; see the notes.": open_kcs,
            "The data show no slips, so this is in effect AFM.": (
                np.isnan(estimates.overall_slip).any()
            ),
            "With this many skills, standard errors are approximate and on the small side.": (
                not self.assessment.errors_are_exact
            ),
        }
        return super().notes() + [note for note, applies in notes.items() if applies]


# The vectors that are saved as named blocks.
_BY_BLOCK = ("fit", "weights"), ("assessment", "estimates"), ("assessment", "errors")


def _spread(
    name: str, values: np.ndarray, errors: np.ndarray, lowest: float = -np.inf
) -> dict[str, np.ndarray]:
    return {
        f"{name} SE": errors,
        f"{name} 95% Low": np.maximum(values - Z_95 * errors, lowest),
        f"{name} 95% High": values + Z_95 * errors,
    }


class AFMLearner(StudentLearner):
    """The Additive Factors Model, on a step table's active KC model.

    The log odds of a correct first attempt are the student's intercept plus, for each KC of the
    step, its intercept and its slope times the student's earlier opportunities on it.

    Parameters
    ----------
    student_penalty : how strongly student intercepts are drawn towards zero.

    Examples
    --------
    >>> AFMLearner()(read_datashop(sample_path(), "Textbook"))
    <AFM on Textbook>
    """

    name, __returns__ = "AFM", AFMModel

    def __init__(self, student_penalty: float = 1.0) -> None:
        super().__init__()
        self.student_penalty = student_penalty

    @property
    def options(self) -> AFMOptions:
        return AFMOptions(self.student_penalty)

    def fit_steps(
        self, steps: Steps, train: np.ndarray | None = None, progress: Progress = no_progress
    ) -> AFMFit:
        return fit_afm(steps, train, progress, self.options)

    @one_blas_thread()  # once, for the fit and its errors
    def fit_storage(self, data: Table, progress: Progress = no_progress) -> StudentModel:
        # As `fit_steps`, with the standard errors that folds can do without.
        problem = AFMProblem(self.read_steps(data), self.options, progress)
        solution = problem.solve()
        return self.make_model(data, problem.fit(solution), assessment=assess(problem, solution))


class AFMSlipLearner(AFMLearner):
    """AFM with slips: a student who knows a step may still get it wrong.

    Parameters
    ----------
    student_penalty : how strongly student intercepts are drawn towards zero.
    slip_penalty : how strongly each KC's slip is drawn towards the overall one.
    all_starts : try all four starting points. That takes up to four times as long, and may find a
        better fit, above all on logs of over 50,000 steps.

    Examples
    --------
    >>> model = AFMSlipLearner()(read_datashop(sample_path(), "Textbook"))
    >>> "Slip (prob)" in model.kc_table().domain
    True
    """

    name = "AFM+S"

    def __init__(
        self, student_penalty: float = 1.0, slip_penalty: float = 1.0, all_starts: bool = False
    ) -> None:
        super().__init__(student_penalty)
        self.slip_penalty, self.all_starts = slip_penalty, all_starts

    @property
    def options(self) -> AFMOptions:
        return AFMOptions(self.student_penalty, True, self.slip_penalty, self.all_starts)
