from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from AnyQt.QtWidgets import QFileDialog, QMessageBox
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import widgets
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from orangecontrib.edm.widgets.parts.dialogs import ask_where_to_save


def test_only_the_shared_dialogs_ask_where_to_save():
    for path in Path(widgets.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        asks = any(name in source for name in ("getSave", "getExistingDirectory", "QFileDialog("))
        assert asks == (path.name == "dialogs.py"), path


class TestAskWhereToSave(WidgetTest):
    def ask(self, typed, answer=None):
        with (
            patch.object(QFileDialog, "getSaveFileName", return_value=(str(typed), "")),
            patch.object(QMessageBox, "exec", return_value=answer),
        ):
            return ask_where_to_save(self.create_widget(OWStepLog), "Save", "skills.csv")

    def test_the_suffix_is_added_and_never_replaces_a_file_unasked(self):
        with TemporaryDirectory() as name:
            folder = Path(name)
            assert self.ask("") is None
            assert self.ask(folder / "a.CSV") == folder / "a.CSV"
            assert self.ask(folder / "year 7.2") == folder / "year 7.2.csv"
            (folder / "old.csv").touch()
            assert self.ask(folder / "old", QMessageBox.No) is None
            assert self.ask(folder / "old", QMessageBox.Yes) == folder / "old.csv"
