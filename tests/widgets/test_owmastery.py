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

from orangecontrib.edm import AFMLearner, mastery, trace_mastery
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.widgets.owmastery import OWMastery
from tests.simulated_term import FALLING, RISING, answer_table, quiz_table, term_table
from tests.varied_terms import varied_term

TERM = term_table(1)
CLASSES = quiz_table(varied_term(0, reteach=1.5).answers)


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

    def choose(self, control, text):
        control.setCurrentText(text)
        assert control.currentText() == text
        control.activated.emit(control.currentIndex())
        self.result()

    def test_a_clicked_cell_shows_the_answers_behind_it_and_is_not_saved(self):
        self.result(TERM)
        tab = self.widget.class_tab
        self.choose(tab.sorter, "Name")
        grid, panel = tab.grids[0], tab.panel
        for row, name in (0, "Pupil 01"), (14, FALLING):
            cell = grid.model().index(row, 2)
            grid.scrollTo(cell)
            QTest.mouseClick(grid.viewport(), Qt.LeftButton, pos=grid.visualRect(cell).center())
            assert panel.title.text() == f"{name}: fractions"
        assert cell.data().endswith("↓") and "Falling" in panel.grounds.text()
        assert panel.verdict.text() == f"{cell.data().partition('%')[0]}%, needs help"
        assert panel.answers.model().rowCount() == 8
        assert panel.answers.model().text(0, 1) == "Quiz 8 Q1"
        self.widget.controls.group_size.setValue(3)
        self.result()
        assert panel.title.text().startswith(FALLING)
        assert "Pupil" not in repr(self.widget.settingsHandler.pack_data(self.widget))

    def test_each_cell_has_the_colour_of_its_status(self):
        statuses = self.result(TERM).get_column("Status")
        self.choose(self.widget.class_tab.sorter, "Name")
        model = self.widget.class_tab.grids[0].model()
        fills = [model.index(*at).data(Qt.BackgroundRole).name() for at in np.ndindex(28, 5)]
        assert len({*zip(statuses, fills, strict=True)}) == len({*fills}) == len({*statuses}) == 3

    def test_ten_skills_by_28_students_fit_a_small_laptop(self):
        rows = [(f"Pupil {n % 28}", f"Skill number {n // 28 % 10}", n % 3 / 2) for n in range(840)]
        font = self.widget.font()
        font.setPixelSize(12)  # as on Windows at 100%
        self.widget.setFont(font)
        self.widget.resize(self.widget.sizeHint())
        self.widget.show()
        self.result(answer_table(rows))
        QTest.qWait(50)
        grid = self.widget.class_tab.grids[0]
        assert self.widget.width() <= 1366 and self.widget.height() <= 700
        assert grid.viewport().rect().contains(grid.visualRect(grid.model().index(27, 9)))
        self.widget.hide()

    def test_sorting_by_a_skill_does_not_outlive_the_skill(self):
        self.result(TERM)
        tab = self.widget.class_tab
        model = tab.grids[0].model()
        self.choose(tab.sorter, "Rising")
        assert model.headerData(0, Qt.Vertical) == f"{RISING} ↑"
        tab.grids[0].horizontalHeader().sectionClicked.emit(4)
        shown = [int(model.index(row, 4).data().split("%")[0]) for row in range(28)]
        assert shown == sorted(shown)
        self.result(answer_table([("<b>p</b>", "a", 1), ("q", "b", 0)]))
        assert tab.sorter.currentText() == "Weakest first"
        assert tab.choose("<b>p</b>", "b") and tab.panel.verdict.text() == "not attempted"
        self.widget.send_report()
        assert "<b>p</b>" not in self.widget.report_html and "<img" in self.widget.report_html

    def test_classes_stand_side_by_side_until_one_is_chosen(self):
        assert len(self.result(CLASSES)) == 56 * 6 and len(self.widget.class_tab.grids) == 2
        self.choose(self.widget.controls.class_name, "7B")
        assert (
            {*self.result().get_column("Class")} == {"7B"} == {*self.widget.pages.mastery.classes}
        )
        self.choose(self.widget.controls.group_by, "ratio")
        assert {*self.get_output("Groups").get_column("Group")} == {1, 2, 3, 4}
        assert self.widget.group_view.model().rowCount() == 4
        # Choices that other data does not have are passed over, and come back with their data.
        assert len(self.result(TERM)) == 28 * 5 and len(self.result(CLASSES)) == 28 * 6

    def test_did_it_work_is_asked_of_one_class_or_of_all(self):
        self.result(CLASSES)
        weeks = self.widget.weeks_tab
        assert self.get_output("Changes") is None and not weeks.answer.text()
        assert len(self.get_output("History")) == len(CLASSES)
        self.choose(weeks.skill_choice, "algebra")
        self.choose(self.widget.controls.taught_after, "Quiz 7")
        assert "easier or harder questions" in weeks.answer.text()
        self.choose(weeks.class_choice, "7A")
        assert weeks.answer.text().startswith("Yes") and "other classes" in weeks.answer.text()
        expected = trace_mastery(None, CLASSES).change_table("Quiz 8")
        np.testing.assert_allclose(self.get_output("Changes").X, expected.X)
        self.widget.send_report()
        assert "algebra again to 7A after Quiz 7" in self.widget.report_html

    def test_misconceptions_reach_the_panel_and_the_groups(self):
        held = {"Student": [FALLING], "Misconception": ["adds"], "Probability": [0.9]}
        self.send_signal("Misconceptions", make_table("Held", held))
        self.result(TERM)
        self.widget.class_tab.choose(FALLING, "ratio")
        assert "Watch for: adds" in self.widget.class_tab.panel.advice.text()
        self.choose(self.widget.controls.group_by, "Each one's misconception")
        assert self.get_output("Groups")[0]["Student"] == FALLING
        self.send_signal("Misconceptions", None)
        assert self.result() is not None and "KC" in self.get_output("Groups").domain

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
