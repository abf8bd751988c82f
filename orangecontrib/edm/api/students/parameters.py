"""A model's parameters as tables."""

import numpy as np
from Orange.data import Table
from scipy.special import expit

from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.students.curves import Z_95
from orangecontrib.edm.core.students.models.afm.assessment import Assessment
from orangecontrib.edm.core.students.models.afm.model import Fit


def kc_table(fit: Fit, assessment: Assessment) -> Table:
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


def student_table(fit: Fit, assessment: Assessment) -> Table:
    ability, errors = fit.blocks().ability, fit.blocks(assessment.errors).ability
    columns = {
        "Student": fit.students,
        "Intercept (logit)": ability,
        "Intercept (prob)": expit(ability),
        "Steps": assessment.student_steps,
        "Correct": assessment.student_correct,
    } | _spread("Intercept", ability, errors)
    by_name = np.argsort(fit.students)
    return make_table("Student Parameters", {key: each[by_name] for key, each in columns.items()})


def _spread(
    name: str, values: np.ndarray, errors: np.ndarray, lowest: float = -np.inf
) -> dict[str, np.ndarray]:
    return {
        f"{name} SE": errors,
        f"{name} 95% Low": np.maximum(values - Z_95 * errors, lowest),
        f"{name} 95% High": values + Z_95 * errors,
    }
