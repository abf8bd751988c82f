from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QFileDialog, QMessageBox
from Orange.classification import MajorityLearner
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from pypdf import PdfReader

from orangecontrib.edm import AFMLearner, mastery
from orangecontrib.edm.widgets.owmastery import OWMastery
from tests.simulated_term import FALLING, RISING, answer_table, term_table

TERM = term_table(1)


class TestMastery(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWMastery)

    def result(self, data=None):
        if data is not None:
            self.send_signal("Data", data)
        self.wait_until_finished(timeout=30_000)
        return self.get_output("Mastery")

    def test_it_sends_the_scripts_table_with_or_without_a_model(self):
        np.testing.assert_array_equal(self.result(TERM).X, mastery(None, TERM).X)
        self.widget.controls.threshold.setValue(0.6)
        self.widget.controls.own_threshold.click()
        np.testing.assert_array_equal(self.result().metas, mastery(None, TERM, 0.6).metas)
        assert "60%" in self.widget.finding.text()
        self.send_signal("Model", model := AFMLearner()(TERM))
        np.testing.assert_array_equal(self.result().X, mastery(model, TERM, 0.6).X)
        assert len(self.get_output("Groups")) == 28

    def test_a_clicked_cell_shows_that_student_over_time_and_is_not_saved(self):
        self.result(TERM)
        heat_map, panel = self.widget.heat_map, self.widget.panel
        cell = heat_map.model().index(14, 2)
        heat_map.scrollTo(cell)
        QTest.mouseClick(heat_map.viewport(), Qt.LeftButton, pos=heat_map.visualRect(cell).center())
        assert panel.title.text() == FALLING and "↓" in cell.data()
        assert panel.verdict.text().startswith("fractions") and "fell" in panel.verdict.text()
        assert len(panel.plot.line.getData()[0]) == 9
        assert sum(len(dots.data) for dots in panel.plot.markers.values()) == 8
        self.widget.controls.group_size.setValue(3)
        self.result()
        assert panel.title.text() == FALLING
        assert "Pupil" not in repr(self.widget.settingsHandler.pack_data(self.widget))

    def test_sorting_by_a_skill_does_not_outlive_the_skill(self):
        self.result(TERM)
        model = self.widget.heat_map.model()
        self.widget.class_map.sort_by("Rising")
        assert model.headerData(0, Qt.Vertical) == f"{RISING} ↑"
        self.widget.heat_map.horizontalHeader().sectionClicked.emit(4)
        shown = [int(model.index(row, 4).data().split("%")[0]) for row in range(28)]
        assert shown == sorted(shown)
        self.result(answer_table([("<b>p</b>", "a", 1), ("q", "b", 0)]))
        assert self.widget.class_map.choice.currentText() == "Name"
        self.widget.heat_map.choose_cell(0, 1)
        assert "Not attempted" in self.widget.panel.verdict.text()
        self.widget.send_report()
        assert "<b>p</b>" not in self.widget.report_html and "<img" in self.widget.report_html

    def test_pages_are_written_in_the_background_and_a_failure_keeps_the_results(self):
        pages = self.widget.pages
        assert not pages.writers[0].isEnabled()
        self.result(TERM[TERM.get_column("Anon Student Id") < "Pupil 04"])
        with TemporaryDirectory() as folder:
            for name in "none/pages", "pages":
                with patch.object(
                    QFileDialog, "getSaveFileName", lambda *_, n=name: (f"{folder}/{n}", "")
                ):
                    pages.writers[0].click()
                assert not pages.writers[0].isEnabled()
                self.process_events(lambda: pages.job.task is None, timeout=30_000)
                assert self.widget.Warning.pages.is_shown() == (name != "pages")
                assert self.result() is not None
            assert len(PdfReader(Path(folder, "pages.pdf")).pages) == 3
            assert pages.open_button.text() == "Open the 3 Pages"
            pages.write(Path(folder, "late.pdf"))
            self.send_signal("Data", None)
            assert "save them again" in str(self.widget.Warning.pages)
            pages.job.shutdown()

    def test_earlier_pages_are_replaced_only_after_a_yes(self):
        pages = self.widget.pages
        with TemporaryDirectory() as folder:
            for student, answer, kept in (
                ("p", None, "p"),
                ("q", QMessageBox.No, "p"),
                ("q", QMessageBox.Yes, "q"),
            ):
                self.result(answer_table([(student, "a", 1), (student, "a", 0)]))
                with (
                    patch.object(QFileDialog, "getExistingDirectory", return_value=folder),
                    patch.object(QMessageBox, "exec", return_value=answer) as question,
                ):
                    pages.writers[1].click()
                self.process_events(lambda: pages.job.task is None, timeout=30_000)
                assert question.called == (answer is not None)
                assert [file.name[0] for file in Path(folder).glob("*.pdf")] == [kept]

    def test_wrong_inputs_leave_a_message_and_no_output(self):
        for table in Table("iris"), TERM[:0]:
            assert self.result(table) is None and "unexpected" not in str(self.widget.Error.failed)
            assert self.widget.Error.failed.is_shown()
        assert self.result(TERM) is not None and not self.widget.Error.active
        self.send_signal("Model", MajorityLearner()(TERM))
        assert self.result() is None and "AFM Learner" in str(self.widget.Error.failed)
        self.send_signal("Data", None)
        assert self.result() is None and not self.widget.Error.active

    def test_the_old_default_threshold_follows_the_model_and_a_chosen_one_stays(self):
        for threshold, is_own in (0.95, False), (0.7, True):
            stored = {"__version__": 1, "threshold": threshold, "student": "Ann", "item_count": 2}
            widget = self.create_widget(OWMastery, stored_settings=stored)
            assert (widget.own_threshold, widget.threshold) == (is_own, threshold)
            assert widget.item_count == 2 and not hasattr(widget, "student")
