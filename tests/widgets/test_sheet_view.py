"""Step Log's sheet, worked with the mouse."""

import csv
import json
from ast import literal_eval
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import openpyxl
import pytest
from AnyQt.QtCore import QModelIndex, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QFileDialog, QPushButton
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import read_step_log
from orangecontrib.edm.api.logs import Range
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.cli import main
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from tests.benchmarks.harness import SHARED_DATA
from tests.logs import column, typed

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.edm.ReadingWarning")

HOMEWORK = """
    Name|Q1|Q2|Q3|Q4|Homework done
    Annika|1|0|1|1|1
    Bodil|0|0|1|0|1
    Cyrus|1|1|1|0|0
    Dagny|1|1|0|1|1
    Edvin|0|1|1|1|0
"""
GRADES = "Name|Essay 1|Essay 2\nAnnika|A|C\nBodil|B|A\nCyrus|C|F"
#: The button that puts each markbook right, if it asks.
REPLIES = {
    "fr_moyenne_min_max.xlsx": "Leave out",
    "homework_done.xlsx": "Leave out",
    "total_unknown_heading.xlsx": "Leave out",
    "unlabelled_max_row.xlsx": "Full marks",
    "sheet_for_each_student.xlsx": "Yes",
    "letter_grades.xlsx": "Grades",
    "rag_words.xlsx": "Grades",
}


class TestSheet(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWStepLog)
        self.widget.show()
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def data(self):
        self.wait_until_finished(self.widget, timeout=30_000)
        return self.get_output("Data", self.widget)

    def open(self, text, name="marks.txt"):
        self.widget.picker.choose(typed(self.folder, text, name))
        return self.data()

    def settings(self):
        return literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))

    def press(self, text, inside=None):
        buttons = (inside or self.widget).findChildren(QPushButton)
        button = next(each for each in buttons if each.text() == text and each.isVisible())
        QTest.mouseClick(button, Qt.LeftButton)
        return self.data()

    def reply(self, text):
        return self.press(text, self.widget.sheet.table.card)

    def say(self, address, button):
        """Click one corner, shift-click the other, and press the button."""
        table, (top, left, bottom, right) = self.widget.sheet.table, Range.at(address)
        for corner, key in (
            ((top, left), Qt.NoModifier),
            ((bottom - 1, right - 1), Qt.ShiftModifier),
        ):
            middle = table.visualRect(table.model().index(*corner)).center()
            QTest.mouseClick(table.viewport(), Qt.LeftButton, key, middle)
        return self.press(button)

    def labels(self, side):
        model = self.widget.sheet.table.model()
        count = model.columnCount() if side == Qt.Horizontal else model.rowCount()
        return [" ".join(model.headerData(place, side).split()[1:]) for place in range(count)]

    def test_it_opens_on_the_sheet_with_its_roles(self):
        self.open("Name|Q1|Q2|Total\nOut of|1|4|5\nAnnika|1|4|5\nBodil|0|3|3\nCyrus|1|1|2")
        assert self.widget.tabs.currentWidget() is self.widget.sheet
        assert self.labels(Qt.Horizontal) == ["students", "marks", "marks", "left out"]
        assert self.labels(Qt.Vertical) == ["questions", "full marks", "", "", ""]
        cell = self.widget.sheet.table.model().index
        assert cell(2, 0).data() == "Annika"
        tints = [
            cell(*at).data(Qt.BackgroundRole).name() for at in [(2, 0), (2, 1), (1, 1), (0, 1)]
        ]
        assert len({*tints}) == 4 and not self.widget.sheet.table.card.isVisible()

    def test_nothing_flows_until_the_question_is_answered_and_it_is_asked_once(self):
        assert self.open(HOMEWORK) is None
        table = self.widget.sheet.table
        assert table.card.isVisible() and "Homework done" in table.question.text()
        assert self.labels(Qt.Horizontal)[-1] == "?"
        assert table.viewport().rect().contains(table.card.geometry())
        assert len(self.reply("Leave out")) == 20
        assert self.press("Undo") is None
        assert len(self.reply("A question")) == 25
        assert self.press("Start Over") is None
        self.reply("Leave out")

        # Next week's download has another name, a new student and a new question.
        rows = [line.strip().split("|") for line in (HOMEWORK + "Frida|1|1|1|1|1").splitlines()[1:]]
        added = ["Q5", *"101101"]
        later = "\n".join("|".join([*a[:5], b, a[5]]) for a, b in zip(rows, added, strict=True))
        assert len(self.open(later, "later.txt")) == 30
        self.widget = self.create_widget(OWStepLog, self.settings())
        assert len(self.data()) == 30

    def test_a_correction_that_stops_the_reading_can_be_undone(self):
        self.open("Name|Q1|Q2\nAnnika|1|0\nBodil|0|1")
        assert self.say("A1:C3", "Key") is None
        assert len(self.press("Undo")) == 4

    def test_a_workflow_keeps_corrections_without_names(self):
        self.open(HOMEWORK)
        self.reply("Leave out")
        assert "Bodil" not in column(self.say("A3", "Left out"), "Anon Student Id")
        assert self.labels(Qt.Vertical)[2] == "left out"
        assert "bodil" not in repr(self.settings()).casefold()

    def test_saved_corrections_serve_scripts_and_the_command(self):
        self.open(HOMEWORK)
        shown, saved, marks = (
            self.reply("Leave out"),
            self.folder / "c.json",
            self.widget.picker.path,
        )
        with patch.object(QFileDialog, "getSaveFileName", return_value=(str(saved), "")):
            self.press("Save Corrections…")
        self.process_events(self.widget.Information.saved.is_shown)
        assert json.loads(saved.read_text())["corrections"]
        assert read_step_log(marks, corrections=saved).metas.tolist() == shown.metas.tolist()
        assert main(["trace", marks]) == 1
        assert main(["trace", marks, "--corrections", str(saved)]) == 0

    def test_the_columns_of_a_log(self):
        self.open("user|topic area|item|correct|round\nu|add|a|1|2\nu|add|b|0|1\nv|carry|a|1|1")
        self.say("B1", "Skills")
        assert column(self.say("E2:E4", "Date"), "Opportunity (topic area)") == ["2", "1", "1"]

    def test_unclear_dates_show_their_control(self):
        self.open(GRADES)
        dates = self.widget.controls.day_first
        assert not dates.isVisible()
        assert self.open("user|item|correct|date\nu|a|1|01/02/2024\nu|b|0|02/01/2024") is None
        assert dates.isVisible()
        simulate.combobox_activate_item(dates, "Day first (31/1)")
        assert column(self.data(), "Opportunity (Skills)") == ["2", "1"]

    def test_grades_get_a_share_each(self):
        assert self.open(GRADES) is None
        self.widget.sheet.table.shares.boxes["C"].setValue(40)
        assert column(self.reply("Grades"), "Score") == [1, 0.4, 0.75, 1, 0.4, 0]
        boxes = self.widget.form.fields["shares"].boxes
        boxes["F"].stepDown()
        assert len(self.data()) == 5 and boxes["F"].text() == "no answer"
        assert not self.widget.Warning.active

        # The same letters may be answers in another file, and mean nothing in a third.
        self.open("Name|Q1|Q2\nDagny|C|B\nEdvin|B|A", "other.txt")
        assert "grades are worth was chosen for other marks" in str(self.widget.Warning.caution)
        self.open("Name|Q1|Q2\nDagny|1|0\nEdvin|0|1", "third.txt")
        assert not self.widget.Warning.active and not self.widget.form.fields["shares"].boxes

    def test_unusual_grades_must_be_filled_in(self):
        self.open("Name|Q1|Q2\nAnnika|secure|emerging\nBodil|emerging|secure")
        table = self.widget.sheet.table
        assert not table.replies[0].isEnabled()
        table.shares.boxes["secure"].setValue(100)
        table.shares.boxes["emerging"].setValue(0)
        assert self.reply("Grades").Y.tolist() == [1, 0, 0, 1]

    def test_a_key_as_a_row_a_file_or_an_input(self):
        answers = "Name|Q1|Q2\nAnnika|B|C\nBodil|B|D\nCyrus|D|C"
        self.open(answers + "\nMs Berg|B|C")
        marked = self.say("B5:C5", "Key")
        assert marked.Y.tolist() == [1, 1, 1, 0, 0, 1] and column(marked, "Answer") == [*"BCBDDC"]
        self.press("Start Over")
        self.open(answers)
        self.widget.key_picker.choose(typed(self.folder, "Question|Answer\nQ1|B\nQ2|D", "key.txt"))
        assert self.data().Y.tolist() == [1, 0, 1, 1, 0, 0]
        self.send_signal("Key", make_table("Key", {"Question": ["Q1", "Q2"], "Answer": ["D", "D"]}))
        assert self.data().Y.tolist() == [0, 0, 0, 1, 1, 0]

    def test_the_sheet_and_the_ticks_agree(self):
        self.open("Name|Q1|Q2|Q3\nAnnika|1|0|1\nBodil|0|1|1")
        self.widget.questions.edited.emit([1], "used", [False])
        assert len(self.data()) == 4
        assert self.labels(Qt.Horizontal) == ["students", "marks", "left out", "marks"]
        assert len(self.say("C2:C3", "Marks")) == 6

    def test_quizzes_can_be_dragged(self):
        marks = {"Quiz 1": "0|0\nBodil|1|0", "Quiz 2": "1|1\nBodil|0|1"}
        for name, text in marks.items():
            typed(self.folder, f"Name|Q1|Q2\nAnnika|{text}", f"{name}.txt")
        self.widget.picker.choose(self.folder)
        assert self.data().domain["Quiz"].values == ("Quiz 1", "Quiz 2")
        quizzes = self.widget.form.fields["quiz_order"]
        assert quizzes.isVisible()
        quizzes.model().moveRow(QModelIndex(), 1, QModelIndex(), 0)
        steps = self.data()
        assert column(steps, "Item")[steps.get_column("Practice Order").argmin()] == "Quiz 2 Q1"
        assert quizzes.item(0).text() == "Quiz 2"

    def test_sheets_named_after_students_cannot_be_dragged_into_the_workflow(self):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, mark in ("Annika", 1), ("Bodil", 0):
            sheet = book.create_sheet(name)
            for row in ["Question", "Skill", "Correct"], ["Q1", "add", mark], ["Q2", "add", 1]:
                sheet.append(row)
        book.save(self.folder / "book.xlsx")
        self.widget.picker.choose(self.folder / "book.xlsx")
        assert self.data() is None and not self.widget.form.quizzes.isVisible()
        assert len(self.reply("Yes")) == 4 and not self.widget.form.quizzes.isVisible()

    def test_an_older_workflow_flows_with_a_warning_and_a_new_widget_asks(self):
        file = {"absolute": str(typed(self.folder, HOMEWORK))}
        self.widget = self.create_widget(OWStepLog, {"file": file, "chosen": {}, "__version__": 1})
        assert len(self.data()) == 25 and "Homework done" in str(self.widget.Warning.caution)
        assert self.open(HOMEWORK, "another.txt") is None
        defaults = {"controlAreaVisible": True}
        OWStepLog.migrate_settings(defaults, 1)
        assert "chosen" not in defaults

    @pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="../shared/data is absent")
    def test_each_markbook_is_right_after_one_click_at_most(self):
        folder = SHARED_DATA / "markbooks"
        for wanted in csv.DictReader((folder / "expected.csv").read_text("utf-8").splitlines()):
            name = wanted["file"]
            with self.subTest(name):
                self.widget.picker.choose(folder / name)
                self.data()
                steps = self.press("Start Over")
                if self.widget.found.doubt:
                    steps = self.reply(REPLIES[name])
                if wanted["answers"]:
                    counts = int(wanted["answers"]), int(wanted["correct"])
                    assert (len(steps), steps.Y.sum()) == counts
                elif name in REPLIES:
                    assert len(steps) == 144
                    assert len({*column(steps, "Score")}) > 2
                else:
                    assert steps is None and name in self.widget.finding.text()
