"""A fitted iAFM's results as tables."""

import numpy as np
from Orange.data import ContinuousVariable, Table
from scipy.special import expit

from orangecontrib.edm.api.tables import Columns, make_table
from orangecontrib.edm.core.students.models.iafm.rates import LearningRates, Lines

SHARE, RATE, TRIES = 2, 3, 1  # decimals


def effect_table(rates: LearningRates) -> Table:
    fit, uncertainty = rates.fit, rates.uncertainty
    first, *others = fit.groups
    terms = ["Intercept", "Slope"]
    meanings = [f"{what} of {first}, on a new skill like these" for what in ("start", "rate")]
    for group in others:
        terms += [f"Intercept: {group}", f"Slope: {group}"]
        meanings += [f"{what} of {group} minus that of {first}" for what in ("start", "rate")]
    estimates, margins = fit.fixed.ravel(), uncertainty.margins.ravel()
    figures = {
        "Estimate": estimates,
        "SE": uncertainty.errors.ravel(),
        "95% Low": estimates - margins,
        "95% High": estimates + margins,
        "p": uncertainty.p_values.ravel(),
    }
    return make_table("Effects", {"Term": terms, **_numbers(figures, 4), "Meaning": meanings})


def group_table(rates: LearningRates) -> Table:
    lines, fewest, most = rates.groups(), *rates.tries_intervals()
    columns: Columns = {
        "Group": rates.fit.groups,
        "Students": rates.fit.group_sizes,
        **_line_columns(lines, rates.target),
        **_numbers({"Tries Low": fewest, "Tries High": most}, TRIES),
    }
    return make_table("Groups", columns)


def spread_table(rates: LearningRates) -> Table:
    low, high = rates.uncertainty.deviation_limits.reshape(2, -1)
    figures = {"SD": rates.fit.deviations.ravel(), "95% Low": low, "95% High": high}
    columns: Columns = {
        "Among": ["students", "students", "skills", "skills"],
        "Term": ["Intercept", "Slope"] * 2,
        **_numbers(figures, 4),
        ContinuousVariable("Correlation", 2): rates.correlations().repeat(2),
    }
    return make_table("Spread", columns)


def student_table(rates: LearningRates) -> Table:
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
        **_line_columns(rates.students(), rates.target),
    }
    return make_table("Student Parameters", columns)


def kc_table(rates: LearningRates) -> Table:
    lines = rates.kcs()
    columns: Columns = {
        "KC": rates.fit.kcs,
        "Answers": rates.practice.kc_steps,
        **_line_columns(lines, rates.target),
    }
    return make_table("KC Parameters", columns)


def _line_columns(lines: Lines, target: float) -> dict[ContinuousVariable, np.ndarray]:
    starts, slopes = np.stack([lines.values, lines.low, lines.high]).transpose(2, 0, 1)
    return {
        **_numbers(
            dict(zip(("Start", "Start Low", "Start High"), expit(starts), strict=True)), SHARE
        ),
        **_numbers(dict(zip(("Rate", "Rate Low", "Rate High"), slopes, strict=True)), RATE),
        **_numbers({"Tries Needed": lines.tries_needed(target)}, TRIES),
    }


def _numbers(columns: dict[str, np.ndarray], decimals: int) -> dict[ContinuousVariable, np.ndarray]:
    return {ContinuousVariable(name, decimals): values for name, values in columns.items()}
