"""The calibration plot of a comparison: do the chances that each model gives come true?"""

from typing import TYPE_CHECKING

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.tables import TableLike, as_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.validation import Calibration
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students import curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CALIBRATION_TIP = (
    "Calibration: a model whose chances come true lies on the diagonal. Larger dots stand for more "
    f"answers; those with under {curves.FEWEST_ANSWERS} are left out."
)


def calibration_figure(comparison: TableLike) -> "Figure":
    """A matplotlib figure of the table that `compare_student_models` returns.

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_gradebook.csv"))
    >>> comparison = compare_student_models(steps, [AFMLearner()])
    >>> calibration_figure(comparison).savefig("calibration.pdf")
    """
    return calibration_chart(as_table(comparison)).figure()


def calibration_chart(comparison: Table) -> Chart:
    if "calibration" not in getattr(comparison, "attributes", {}):
        raise InputError("Give the table that compare_student_models returns.")
    stored = comparison.attributes["calibration"]
    bins = {name: Calibration._make(map(np.array, columns)) for name, columns in stored.items()}
    return curves.calibration_chart(bins, comparison.attributes["judged by"])
