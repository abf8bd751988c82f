"""Writing a step table's KC model to a file."""

from pathlib import Path

from Orange.data import Table

from orangecontrib.edm.api.steps import active_kc_model, as_step_table, kc_columns
from orangecontrib.edm.api.students.kc_models.ordered_table import places_of
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.datashop.kc_file import read_kc_file
from orangecontrib.edm.core.logs.datashop.kc_file_writer import write_kc_file


def write_kc_model(
    steps: Table,
    path: PathLike,
    template: PathLike | None = None,
    *,
    kc_model: str | None = None,
    name: str | None = None,
) -> list[str]:
    """Write the active or named KC model as a KC model file, and return any notes on it.

    Parameters
    ----------
    template : a KC model export of the same data set, from DataShop. Only it has the Step IDs that
        DataShop needs for an import. Without it, the file is for `read_datashop` alone.
    name : what the file calls the model, if not by its name in the table.
    """
    steps = as_step_table(steps)
    model = active_kc_model(steps.domain) if kc_model is None else kc_model
    cells = text_column(steps, kc_columns(steps.domain, model)[0])
    if not len(steps):
        raise InputError("The data has no rows, so there is no KC model to write.")
    export = None if template is None else read_kc_file(template)
    if template is not None and Path(template).resolve() == Path(path).resolve():
        raise InputError(
            f"{Path(path).name} is your DataShop export, and its KC models would be lost. "
            "Write to another file."
        )
    return write_kc_file(path, name or model, places_of(steps), cells, export)
