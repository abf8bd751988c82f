"""Writing a step table's KC model to a file."""

from orangecontrib.edm.api.frames import TableLike
from orangecontrib.edm.api.steps import active_kc_model, as_step_table, kc_columns
from orangecontrib.edm.api.students.kc_models.ordered_table import places_of, step_names
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input
from orangecontrib.edm.core.logs.datashop.kc_file import read_kc_file, varied_note, write_kc_file
from orangecontrib.edm.core.logs.kc_model import unite_rows
from orangecontrib.edm.core.logs.marks.skills import write_skills_sheet
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups


def write_kc_model(
    steps: TableLike,
    path: PathLike,
    template: PathLike | None = None,
    *,
    kc_model: str | None = None,
    name: str | None = None,
) -> list[str]:
    """Write the active or named KC model as a KC model file, and return any notes on it.

    Steps without DataShop's problem and step names, as from `read_step_log`, are written as a
    skills sheet, which that function reads as its `q_matrix`.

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
        raise InputError("The data has no rows, so there is no skill model to write.")
    places = places_of(steps)
    if template is None and (places.problem is None or places.step is None):
        return _write_sheet(path, step_names(steps), cells)
    export = None if template is None else read_kc_file(template)
    if template is not None:
        # Unlike a model that we wrote, DataShop's export holds others, which saving would lose.
        note_input(template)
    return write_kc_file(path, name or model, places, cells, export)


def _write_sheet(path: PathLike, items: Coded | None, cells: Coded) -> list[str]:
    if items is None or items.is_blank().all():
        raise InputError(
            "The data does not name its questions, so their skills cannot be written. Choose a "
            "column of questions in the Step Log widget."
        )
    questions = Groups.by(items.codes)
    write_skills_sheet(
        path, items.take(questions.first).cells(), unite_rows(questions, cells).cells()
    )
    return ["It is a skills sheet, for the Step Log widget.", *varied_note(questions, cells)]
