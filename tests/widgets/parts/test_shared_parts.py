from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QWidget

from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.reports.charts import Axis, Chart, Dots, Panel
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.dialogs import start_folder
from orangecontrib.edm.widgets.parts.file_picker import FilePicker
from orangecontrib.edm.widgets.parts.plot import ChartView
from orangecontrib.edm.widgets.parts.table_view import TableView
from tests.workflows.driver import TUTORIALS, application


@pytest.fixture(autouse=True)
def _application():
    application()


def test_plots_are_saved_with_their_labels_and_without_bitmaps(tmp_path):
    view = ChartView()
    dots = Dots([1, 2], [0.2, 0.9])
    view.show_chart(Chart([Panel([dots], Axis("Tries"), Axis("Right", percent=True))]))
    view.grab()
    for writer in BackgroundWidget.graph_writers:
        writer.write(str(path := tmp_path / f"plot{writer.EXTENSIONS[0]}"), view)
        assert path.stat().st_size > 1000
    drawing = (tmp_path / "plot.svg").read_text()
    assert "Tries" in drawing and "<image" not in drawing


def test_sorting_keeps_the_selection_and_leaves_missing_values_last():
    view = TableView()
    view.set_table(make_table("T", {"Name": ["b", "A", "c"], "Mark": [1.0, np.nan, 2.0]}))
    view.select_rows([0])
    for column, order, names in [
        (1, Qt.DescendingOrder, "cbA"),
        (1, Qt.AscendingOrder, "bcA"),
        (0, Qt.AscendingOrder, "Abc"),
    ]:
        view.sortByColumn(column, order)
        assert "".join(view.model().index(row, 0).data() for row in range(3)) == names
        assert view.selected_rows() == [0]
    view.set_table(make_table("T", {"Name": ["z", "y"]}))
    assert view.model().index(0, 0).data() == "y"


def test_several_files_move_with_their_workflow(tmp_path):
    class Owner(QWidget):
        file, folder = {}, tmp_path / "first"

        def workflowEnv(self):
            return {"basedir": str(self.folder)}

    owner = Owner()
    picker = FilePicker(owner, "file", file_types="", several=True)
    picker.choose(owner.folder / "1.csv", owner.folder / "2.csv")
    owner.folder = tmp_path / "moved"
    restored = FilePicker(owner, "file", file_types="", several=True)
    assert restored.paths == [str(owner.folder / "1.csv"), str(owner.folder / "2.csv")]


def test_dialogs_never_open_inside_the_add_on(tmp_path):
    example, own, unsaved = (
        SimpleNamespace(workflowEnv=lambda folder=folder: {"basedir": folder})
        for folder in (str(TUTORIALS), str(tmp_path), None)
    )
    sample = str(TUTORIALS.parent / "datasets" / "simulated_room.zip")
    assert start_folder(example, sample) == start_folder(unsaved) == Path.home()
    assert start_folder(own, sample) == tmp_path
    assert start_folder(own, str(tmp_path / "data" / "quiz.csv")) == tmp_path / "data"
