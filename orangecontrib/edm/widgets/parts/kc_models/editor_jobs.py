"""What the KC Model Editor runs off the window's thread, once it has a result."""

from pathlib import Path
from typing import NamedTuple

from orangecontrib.edm import KCEditor, write_kc_model
from orangecontrib.edm.api.students.kc_models.editor import EditResult, Suggestion
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress


class State(NamedTuple):
    """A job's result. Looking for suggestions is a job of its own, so that edits show sooner."""

    editor: KCEditor
    result: EditResult
    suggestions: list[Suggestion] | None = None
    selected: list[str] | None = None  # the KCs of a selection that has just come in
    saved: str = ""
    not_saved: str = ""


def suggest(state: State, progress: Progress) -> State:
    return state._replace(suggestions=state.editor.suggest(state.result, progress))


def save(state: State, path: str, template: str, _progress: Progress) -> State:
    """A file that cannot be written leaves the result as it is."""
    try:
        notes = write_kc_model(state.result.data, path, template or None)
    except InputError as error:
        return state._replace(saved="", not_saved=str(error))
    return state._replace(saved=" ".join([f"Wrote {Path(path).name}.", *notes]), not_saved="")
