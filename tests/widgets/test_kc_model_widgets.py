"""KC Model Editor and KC Model Search."""

import ast
import tempfile
from pathlib import Path
from threading import Event
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFileDialog, QInputDialog
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import (
    KCEdit,
    datashop_reading,
    sample_path,
    search_kc_model,
)
from orangecontrib.edm.widgets import owkcmodelsearch
from orangecontrib.edm.widgets.owkcmodeleditor import OWKCModelEditor
from orangecontrib.edm.widgets.owkcmodelsearch import OWKCModelSearch
from tests.kc_tables import course_table

READING = datashop_reading(sample_path(), "Textbook")
STEPS = READING.data[READING.data.get_column("Anon Student Id") < "simulated-041"]


class Mishaps:
    """What beginners do to either widget."""

    output = "Data"

    def result(self, widget=None):
        self.wait_until_finished(widget or self.widget, timeout=30_000)
        return self.get_output(self.output, widget=widget or self.widget)

    def test_a_wrong_or_empty_table_leaves_a_message_and_no_output(self):
        for table in Table("iris"), STEPS[:0]:
            self.send_signal("Data", STEPS)
            assert self.result() is not None and not self.widget.Error.active
            self.send_signal("Data", table)
            assert self.result() is None
            assert "unexpected" not in str(self.widget.Error.failed)
            assert self.widget.Error.failed.is_shown()
            self.widget.send_report()

    def test_inputs_changed_and_removed_mid_run(self):
        for table in STEPS, READING.data, None:
            self.send_signal("Data", table)
        self.process_events()
        assert self.result() is None and self.widget.content.currentIndex() == 0

    def test_deleted_while_busy(self):
        self.send_signal("Data", READING.data)
        self.widget.onDeleteWidget()
        self.process_events()
        assert self.widget.task is None


class TestEditor(Mishaps, WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWKCModelEditor)
        self.bench, inputs = self.widget.workbench, self.widget.Inputs
        self.send_signals([(inputs.data, STEPS), (inputs.skipped, READING.skipped)])
        self.result()

    def kcs(self):
        return {*self.result().get_column("KC (Edited)")}

    def apply_suggestion(self):
        self.process_events(self.bench.apply.isEnabled, timeout=30_000)
        self.bench.apply.click()

    def choose(self, *kcs):
        self.bench.kc_view.select_rows(map(self.bench.result.kcs.index, kcs))

    def answer(self, button, *texts, dialog="getText"):
        with patch.object(QInputDialog, dialog, side_effect=[(text, True) for text in texts]):
            button.click()
        return self.kcs()

    def test_it_opens_on_the_worst_kc_and_a_suggestion_can_be_undone_and_redone(self):
        before = self.kcs()
        assert self.bench.kcs == ["add fractions"]
        self.apply_suggestion()
        assert not self.bench.apply.isEnabled()
        assert self.kcs() - before == {"add fractions * like denominators"}
        assert "(-" in self.widget.figures.values["BIC"]
        assert len(self.bench.plot.plots[0].legend.items) == 3  # two skills, and AFM
        self.widget.undo_button.click()
        assert self.kcs() == before and not self.widget.undo_button.isEnabled()
        self.widget.redo_button.click()
        assert len(self.kcs()) == len(before) + 1

    def test_each_button_makes_its_edit(self):
        self.bench.step_view.select_rows([0, 1])
        assert "hard" in self.answer(self.bench.split, "simplify", "hard")
        assert len(self.bench.result.step_table("hard")) == 2
        self.choose("")
        self.bench.step_view.selectAll()
        self.answer(self.bench.move_to, "hard", dialog="getItem")
        assert len(self.result()) == len(STEPS) + 80
        self.choose("multiply fractions", "multiply by a whole number")
        assert "multiply fractions" not in self.answer(self.bench.merge, "multiply")
        self.answer(self.bench.rename, "a~~b")
        assert self.widget.Error.refused.is_shown() and len(self.widget.edits) == 3
        assert "<b>times" in self.answer(self.bench.rename, "<b>times")
        self.widget.report_html = ""
        self.widget.send_report()
        assert "&lt;b&gt;times" in self.widget.report_html
        assert "<b>times" not in self.widget.report_html

    def test_edits_are_saved_as_literals_and_apply_to_more_students(self):
        self.apply_suggestion()
        expected = self.kcs()
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        reopened = self.create_widget(OWKCModelEditor, stored_settings=stored)
        self.send_signal("Data", READING.data, widget=reopened)
        assert {*self.result(reopened).get_column("KC (Edited)")} == expected

    def test_edits_of_one_course_leave_another_alone_and_name_no_student(self):
        self.apply_suggestion()
        self.result()
        self.choose("")
        self.answer(self.bench.rename, "explain")
        assert "simulated-0" not in repr(self.widget.settingsHandler.pack_data(self.widget))
        other = course_table(0, start=lambda _, skill: f"skill{skill}" if skill else "")
        self.send_signals([(self.widget.Inputs.data, other), (self.widget.Inputs.skipped, None)])
        assert self.kcs() == {"skill1", "skill2", "skill3"}
        assert "not found" in self.widget.edit_list.item(1).text()
        assert self.widget.Warning.other_data.is_shown()
        self.widget.clear_button.click()
        self.result()
        assert not self.widget.Warning.other_data.is_shown()

    def test_a_selection_picks_its_kc_even_after_a_renaming(self):
        selection, sent = STEPS[STEPS.get_column("KC (Textbook)") == "simplify"], self.result()
        selection.attributes = {"selected KCs": ["simplify"]}
        self.send_signal("Selected Steps", selection)
        assert self.result() is sent and self.bench.kcs == ["simplify"]
        self.widget.add_edit(KCEdit(["simplify"], "reduce"))
        self.result()
        self.choose("word problems")
        self.send_signal("Selected Steps", selection)
        self.result()
        assert self.bench.kcs == ["reduce"]

    def test_cancelling_an_edit_leaves_no_output_and_keeps_the_edit(self):
        self.apply_suggestion()
        self.widget.cancel_button.click()
        assert self.result() is None
        self.widget.cancel_button.click()
        assert "add fractions * like denominators" in self.kcs()

    def test_saving_and_a_lost_export(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.txt")
            with patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")):
                self.widget.save_button.click()
                self.process_events(until=self.widget.Information.saved.is_shown)
                written = path.read_text()
                assert "KC (Edited)" in written
                self.widget.picker.choose(Path(folder, "lost.txt"))
                self.widget.save_button.click()
                self.process_events(until=self.widget.Warning.not_saved.is_shown)
            assert self.result() is not None and path.read_text() == written
        assert "lost.txt" in str(self.widget.Warning.not_saved)


class TestSearch(Mishaps, WidgetTest):
    def setUp(self):
        settings = {"held_out": False, "start_model": "", "__version__": 2}
        self.widget = self.create_widget(OWKCModelSearch, stored_settings=settings)

    def test_a_new_widget_starts_from_the_active_model_and_keeps_its_skills_apart(self):
        self.widget = self.create_widget(OWKCModelSearch)
        self.send_signal("Data", STEPS)
        found = self.result()
        assert self.widget.controls.start_model.currentText() == "Textbook"
        assert not self.widget.Warning.active
        pairs = {*zip(*map(found.get_column, ("KC (Search BIC)", "KC (Textbook)")), strict=True)}
        assert len(pairs) == len(dict(pairs))

    def test_choices_give_the_scripts_result(self):
        self.send_signal("Data", STEPS)
        simulate.combobox_activate_item(self.widget.controls.start_model, "Textbook")
        self.widget.controls.held_out.click()
        self.result()
        (item,) = self.widget.factor_list.findItems("KC (Features)", Qt.MatchExactly)
        item.setCheckState(Qt.Unchecked)
        expected = search_kc_model(STEPS, start="Textbook", leave_out=["Features"])
        np.testing.assert_array_equal(self.result().metas, expected.data.metas)
        np.testing.assert_array_equal(self.get_output("Held-out Gain").X, expected.held_out.X)
        assert self.widget.verdict.text() == expected.verdict
        self.widget.send_report()
        assert "sum, like" in self.widget.report_html

    def test_the_path_shows_as_it_grows_and_stop_keeps_it(self):
        clicked = Event()

        def pausing(*arguments, on_move, **options):
            def show_and_pause(history):
                on_move(history)
                clicked.wait(30)

            return search_kc_model(*arguments, on_move=show_and_pause, **options)

        with patch.object(owkcmodelsearch, "search_kc_model", pausing):
            self.send_signal("Data", STEPS)
        self.process_events(lambda: self.widget.view.model().rowCount() == 2, timeout=30_000)
        self.widget.cancel_button.click()
        clicked.set()
        assert len({*self.result().get_column("KC (Search BIC)")}) == 2
        assert self.widget.verdict.text().startswith("Stopped early")
        self.widget.cancel_button.click()
        assert len({*self.result().get_column("KC (Search BIC)")}) > 2

    def test_a_move_is_struck_out_saved_and_restored(self):
        self.send_signal("Data", STEPS)
        self.result()
        moves = self.widget.result.moves
        self.widget.view.select_rows([0])
        assert not self.widget.strike_button.isEnabled()
        self.widget.view.select_rows([2])
        self.widget.strike_button.click()
        self.result()
        assert moves[1] not in self.widget.result.moves
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        assert "simulated-0" not in repr(stored)
        self.widget = self.create_widget(OWKCModelSearch, stored_settings=stored)
        self.send_signal("Data", course_table(0))
        self.result()
        assert self.widget.result.moves == search_kc_model(course_table(0), held_out=False).moves
        assert self.widget.struck_label.text() == "1 move struck out"
        self.widget.restore_button.click()
        self.send_signal("Data", STEPS)
        self.result()
        assert self.widget.result.moves == moves

    def test_only_a_workflow_from_before_the_option_merges_any_skills(self):
        assert not self.widget.merge_any
        assert self.create_widget(OWKCModelSearch, stored_settings={"__version__": 1}).merge_any

    def test_a_starting_model_that_is_gone_is_reported(self):
        self.widget.start_model = "Gone"
        self.send_signal("Data", STEPS)
        assert self.result() is not None and "from 'Textbook'" in str(self.widget.Warning.no_start)
