from ast import literal_eval
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import openpyxl
from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtGui import QFocusEvent
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QFileDialog, QPushButton
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import datashop_reading, sample_path
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from orangecontrib.edm.widgets.parts.logs.question_grid import HEADINGS
from tests.logs import column, typed

LOG = "user|<i>what</i>|item|result|round\nu|add|a|A|2\nu|add|b|C|1\nv|carry|a|B|1"
BOOK = "Student|Q1|Q2|Q3|Total\nOut of|1|4|10|15\nAnn|1|4|10|15\nBodil|0|3|3|6\n"


class TestStepLog(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWStepLog)
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def data(self, widget=None):
        self.wait_until_finished(widget)
        return self.get_output("Data", widget)

    def pick(self, name, text):
        self.data()
        simulate.combobox_activate_item(self.widget.form.fields[name], text)
        return self.data()

    def tick(self, name, text, state=Qt.Checked):
        self.data()
        self.widget.form.fields[name].findItems(text, Qt.MatchExactly)[0].setCheckState(state)
        return self.data()

    def cell(self, question, heading="Question"):
        self.data()
        model = self.widget.questions.model
        rows = [model.index(row, 0).data() for row in range(model.rowCount())]
        return model.index(rows.index(question), [*HEADINGS].index(heading))

    def untick(self, question):
        self.widget.questions.model.setData(self.cell(question), Qt.Unchecked, Qt.CheckStateRole)
        return self.data()

    def type_in(self, question, heading, keys):
        """Type into a cell as a user would, and press Enter."""
        table = self.widget.questions.table
        table.setCurrentIndex(self.cell(question, heading))
        table.edit(table.currentIndex())
        editor = table.indexWidget(table.currentIndex())
        QApplication.sendEvent(editor, QFocusEvent(QEvent.FocusIn))  # or nothing is completed
        QTest.keyClicks(editor, keys)
        QTest.keyClick(editor, Qt.Key_Return)
        assert table.state() != table.EditingState  # or the next key would go to the same cell
        return self.data()

    def press(self, text):
        self.data()
        buttons = self.widget.findChildren(QPushButton)
        next(button for button in buttons if button.text() == text).click()
        return self.data()

    def say(self, place, role):
        self.widget.sheet.table.selectColumn(place)
        return self.press(role)

    def settings(self):
        return literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))

    def test_the_headline_asks_for_skills_until_there_is_one(self):
        self.widget.picker.choose(typed(self.folder, BOOK))
        self.data()
        assert "type one beside each question" in self.widget.finding.text()
        self.type_in("Q1", "Skills", "add")
        assert "type one" not in self.widget.finding.text()

    def test_each_message_leads_to_the_next_choice(self):
        self.widget.picker.choose(typed(self.folder, LOG))
        assert self.data() is None
        assert self.say(1, "Skills") is None
        assert "which of these are correct" in str(self.widget.Error.failed)
        self.tick("correct", "A")
        assert self.tick("correct", "B").Y.tolist() == [1, 0, 1]
        assert column(self.say(4, "Date"), "Opportunity (<i>what</i>)") == ["2", "1", "1"]
        assert not self.widget.Error.active
        self.widget.send_report()
        assert "<i>what" not in self.widget.report_html and "what" in self.widget.report_html

        reopened = self.data(self.create_widget(OWStepLog, self.settings()))
        assert reopened.metas.tolist() == self.data().metas.tolist()

    def test_the_sample_gradebook(self):
        self.widget.controls.use_sample.click()
        steps = len(self.data())
        assert self.widget.reading.kcs == 5
        assert self.tick("keep_columns", "Class").domain["Class"].values == ("A", "B")
        fewer = self.untick("Quiz 1 a")
        assert len(fewer) < steps and "Quiz 1 a" not in column(fewer, "Item")

    def test_scores_and_a_q_matrix_as_inputs(self):
        self.send_signal(
            "Data", make_table("Marks", {"Name": ["a", "b"], "P": [3, 1], "Q": [2, 0]})
        )
        assert self.data() is None
        QTest.keyClicks(self.widget.form.fields["pass_mark"], "2\r")
        assert self.data().Y.tolist() == [1, 1, 0, 0]
        self.send_signal("Q-matrix", make_table("Q", {"Item": ["P"], "Skill": ["add"]}))
        assert column(self.data(), "KC (Q-matrix)") == ["add", "add"]
        assert column(self.get_output("Skipped Rows"), "Item") == ["Q", "Q"]

    def test_worksheets(self):
        book = openpyxl.Workbook()
        for name in ("Autumn", "Spring"):
            sheet = book.create_sheet(name)
            sheet.append(["student", "skill", "correct"])
            sheet.append(["u", name, True])
        book.save(self.folder / "book.xlsx")
        self.widget.picker.choose(self.folder / "book.xlsx")
        assert column(self.data(), "KC (skill)") == ["Autumn", "Spring"]
        simulate.combobox_activate_item(self.widget.controls.worksheet, "Spring")
        assert column(self.data(), "KC (skill)") == ["Spring"]
        assert not self.widget.Warning.active

    def test_recounting(self):
        steps = datashop_reading(sample_path(), "Topics").data
        later = steps[steps.X[:, 0] > 2]
        self.send_signal("Data", later)
        assert self.data().X.tolist() == (later.X - 3).tolist()
        assert self.widget.form.fields["layout"].currentText().startswith("Steps")

    def test_wrong_empty_changed_and_lost_inputs(self):
        steps = datashop_reading(sample_path(), "Topics").data
        self.widget.choose("student", "a column of another table")
        for wrong in (Table("iris"), Table("iris")[:0], steps[:0], Table("housing")):
            self.send_signal("Data", steps)
            self.send_signal("Data", wrong)
            assert self.data() is None
            assert self.widget.Error.active and "unexpected" not in str(self.widget.Error.failed)
        self.send_signal("Data", steps)
        assert len(self.data()) == len(steps)
        self.send_signal("Data", None)
        assert self.data() is None and not self.widget.Error.active
        self.widget.picker.choose(self.folder / "gone.csv")
        assert self.data() is None and "Cannot find" in str(self.widget.Error.failed)

    def test_choices_for_one_input_do_not_spoil_the_next(self):
        marks = {"Name": ["a", "b"], "P": [70, 10], "Q": [20, 90], "R": [55, 60]}
        self.send_signal("Data", make_table("Marks", marks))
        self.data()
        self.widget.choose("pass_mark", 50)
        assert len(self.untick("Q")) == 4
        self.send_signal("Data", make_table("Marks", marks | {"S": [0, 99]}))
        assert column(self.data(), "Item") == ["P", "R", "S"] * 2
        assert not self.widget.Warning.active
        assert self.widget.reading.reasons == {"The question is not used": 2}

        self.send_signal("Data", make_table("Quiz", {"Name": ["a"], "P": [1], "Q": [0]}))
        assert self.data().Y.tolist() == [1, 0]
        assert "pass mark of 50" in str(self.widget.Warning.caution)
        assert not self.widget.form.fields["pass_mark"].text()
        self.send_signal("Data", make_table("Marks", {"Name": ["a"], "P": [900], "Q": [40]}))
        self.data()
        caution = str(self.widget.Warning.caution)
        assert "chosen for other marks" in caution and "since you edited Q" in caution

    def test_a_pass_mark_that_cannot_fit_is_refused(self):
        self.widget.picker.choose(typed(self.folder, BOOK))
        self.data()
        self.widget.choose("pass_mark", 1)
        assert self.data() is None and "such as 75%" in str(self.widget.Error.failed)
        self.widget.choose("pass_mark", "75%")
        assert self.data().Y.tolist() == [1, 1, 1, 0, 1, 0]

    def test_the_grid_shows_what_is_read(self):
        self.widget.picker.choose(typed(self.folder, BOOK))
        assert [self.cell("Q2", heading).data() for heading in HEADINGS] == [
            "Q2", "", "4", "3.50", "50%", "2",
        ]  # fmt: skip
        assert self.widget.form.fields["correct"].isHidden()
        assert self.cell("Total").data(Qt.CheckStateRole) == Qt.Unchecked
        assert self.type_in("Q3", "Full Mark", "20").get_column("Score")[2] == 0.5

    def test_typing_skills(self):
        self.widget.picker.choose(typed(self.folder, BOOK))
        self.type_in("Q1", "Skills", "fractions")
        assert self.widget.questions.table.currentIndex().row() == 1
        steps = self.type_in("Q2", "Skills", "ratio; f")
        assert column(steps, "KC (Skills)")[:3] == [
            "fractions", "ratio~~fractions", "other questions",
        ]  # fmt: skip
        assert "Q3" in str(self.widget.Warning.caution)

        self.widget.questions.table.selectAll()
        self.widget.questions.model.setData(self.cell("Q1", "Skills"), "=ratio")
        assert {*column(self.data(), "KC (Skills)")} == {"=ratio"}
        chosen = (str(self.folder / "skills"), "")
        with patch.object(QFileDialog, "getSaveFileName", return_value=chosen):
            self.press("Save…")
        self.process_events(self.widget.Information.saved.is_shown)
        assert "Q1, =ratio" in (self.folder / "skills.csv").read_text(encoding="utf-8")
        self.press("Reset")
        assert {*column(self.data(), "KC (Skills)")} == {"all questions"}
        self.widget.q_picker.choose(self.folder / "skills.csv")
        assert {*column(self.data(), "KC (Q-matrix)")} == {"=ratio"}

    def test_the_grid_survives_a_new_quiz_and_names_nobody(self):
        first = typed(self.folder, BOOK, "week 1.txt")
        self.widget.picker.choose(first)
        self.type_in("Q1", "Skills", "add")
        self.untick("Q3")
        second = typed(self.folder, "Student|Q1|Q3\nAnn|1|0\nBodil|0|0", "week 2.txt")
        self.widget.picker.choose(first, second)
        assert column(self.data(), "Item")[::2] == ["week 1 Q1"] * 2 + ["week 2 Q1"] * 2
        assert column(self.data(), "KC (Skills)")[::4] == ["add", "other questions"]
        reopened = self.data(self.create_widget(OWStepLog, self.settings()))
        assert reopened.metas.tolist() == self.data().metas.tolist()
        assert "Bodil" not in repr(self.settings())

        self.widget.picker.choose(typed(self.folder, BOOK + "Cy|1|1|1|3", "downloaded again.txt"))
        assert column(self.data(), "KC (Skills)")[0] == "add" and len(self.data()) == 6
        self.widget.picker.choose(second)
        assert column(self.data(), "KC (Skills)") == ["all questions"] * 4

    def test_asking_for_full_marks_and_about_blanks(self):
        self.widget.picker.choose(typed(self.folder, "Name|Q1|Q2\nAnn|3|1\nBo|1|0"))
        assert self.data() is None and self.cell("Q1", "Full Mark").data() == "?"
        self.press("Highest Is Full")
        assert self.data().Y.tolist() == [1, 1, 0, 0]

        self.widget.picker.choose(typed(self.folder, "Name|Q1|Q2\nAnn|1|\nBo|hol|1", "b.txt"))
        self.data()
        QTest.keyClicks(self.widget.form.fields["absent"], "hol\r")
        assert self.data() is None and "Is a blank" in str(self.widget.Error.failed)
        assert self.pick("blank_is_wrong", "A wrong answer").Y.tolist() == [1, 0, 1]

    def test_questions_ticked_in_the_first_release(self):
        path = typed(self.folder, BOOK)
        stored = {"file": {"absolute": str(path)}, "chosen": {"questions": ["Q1", "Q3"]}}
        self.widget = self.create_widget(OWStepLog, stored | {"__version__": 1})
        assert column(self.data(), "Item") == ["Q1", "Q3"] * 2
        typed(self.folder, "Student|Q1|Q2|Q3|Q4\nOut of|1|4|10|1\nAnn|1|4|10|1\nBodil|0|3|3|0")
        self.widget.reload()
        assert column(self.data(), "Item") == ["Q1", "Q3", "Q4"] * 2
