from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from AnyQt.QtWidgets import QFileDialog
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.tests.utils import simulate

from orangecontrib.edm import InputError
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import (
    choice_option,
    number_option,
    switch_option,
    text_option,
)
from orangecontrib.edm.widgets.parts.style import plain_label


class Toy(BackgroundWidget):
    name = "Toy"
    folds = number_option(3, "Folds", "How many.", 0, 20, specialValueText="None")
    level = number_option(0.125, "Level", "How sure.", 0.001, 1, decimals=3)
    local = switch_option(True, "Short ones", "Whether.")
    title = text_option("", "Title", "What.")
    order = choice_option(None, "", "Which.", {"Automatic": None, "Day first": True})

    def __init__(self):
        super().__init__()
        self.restarts = 0
        self.box = self.option_box("Dates", "order", "local", "title")
        self.expert_options("folds", "level")
        self.set_main_area("Connect something.", plain_label())

    def restart(self):
        self.restarts += 1


class TestOptions(WidgetTest):
    def test_a_control_changes_its_setting_restarts_once_and_is_restored(self):
        toy = self.create_widget(Toy)
        toy.controls.folds.setValue(5)
        toy.controls.level.setValue(0.25)
        toy.controls.local.click()
        toy.controls.title.setText("mine")
        for _ in range(2):
            toy.controls.title.editingFinished.emit()
        simulate.combobox_activate_item(toy.controls.order, "Day first")
        assert toy.restarts == 5 and toy.controls.folds.toolTip() == "How many."
        again = self.create_widget(Toy, stored_settings=toy.settingsHandler.pack_data(toy))
        assert (again.folds, again.level, again.local) == (5, 0.25, False)
        assert again.controls.title.text() == "mine" and again.order is True
        assert again.controls.order.currentText() == "Day first"

    def test_a_setting_changed_in_code_shows_without_a_restart(self):
        toy = self.create_widget(Toy)
        toy.folds, toy.level = 7, 0.12345
        assert toy.controls.folds.value() == 7 and toy.level == 0.12345 and not toy.restarts

    def test_the_report_has_each_option_that_applies_as_text(self):
        toy = self.create_widget(Toy, stored_settings={"title": "<b>", "folds": 0})
        toy.box.show_row(toy.controls.local, False)
        toy.finding.setText("<i>found")
        toy.content.show_content(True)
        toy.send_report()
        for line in "Dates:</b> Automatic", "Folds:</b> None", "0.125", "&lt;b&gt;", "&lt;i&gt;":
            assert line in toy.report_html
        assert "Short ones" not in toy.report_html

    def test_saving_says_how_it_went(self):
        def fail(_path, _progress):
            raise InputError("It is locked.")

        toy = self.create_widget(Toy)
        with (
            TemporaryDirectory() as folder,
            patch.object(QFileDialog, "getSaveFileName", return_value=(f"{folder}/a", "")),
        ):
            toy.save_file("Save", "b.txt", lambda path, _progress: path.write_text("kept"))
            self.process_events(toy.Information.saved.is_shown)
            assert Path(folder, "a.txt").read_text() == "kept"
            Path(folder, "a.txt").unlink()
            toy.save_file("Save", "b.txt", fail)
            self.process_events(toy.Warning.not_saved.is_shown)
            assert not toy.Information.saved.is_shown()
