from ast import literal_eval
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
from AnyQt.QtCore import Qt
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import datashop_reading, sample_path
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from tests.logs import column, typed

LOG = "user|<i>what</i>|item|result|round\nu|add|a|A|2\nu|add|b|C|1\nv|carry|a|B|1"


class TestStepLog(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWStepLog)
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def data(self, widget=None):
        self.wait_until_finished(widget)
        return self.get_output("Data", widget)

    def pick(self, name, text):
        self.data()
        simulate.combobox_activate_item(self.widget.fields[name], text)
        return self.data()

    def tick(self, name, text, state=Qt.Checked):
        self.data()
        self.widget.fields[name].findItems(text, Qt.MatchExactly)[0].setCheckState(state)
        return self.data()

    def test_each_message_leads_to_the_next_choice(self):
        self.widget.picker.choose(typed(self.folder, LOG))
        assert self.data() is None and "Choose the skill column" in str(self.widget.Error.failed)
        assert self.widget.fields["student"].currentText() == "user"
        assert self.pick("kc", "<i>what</i>") is None
        assert "which values mean correct" in str(self.widget.Error.failed)
        self.tick("correct", "A")
        assert self.tick("correct", "B").Y.tolist() == [1, 0, 1]
        assert column(self.pick("order", "round"), "Opportunity (<i>what</i>)") == ["2", "1", "1"]
        assert not self.widget.Error.active
        self.widget.send_report()
        assert "<i>what" not in self.widget.report_html and "what" in self.widget.report_html

        settings = literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        reopened = self.data(self.create_widget(OWStepLog, settings))
        assert reopened.metas.tolist() == self.data().metas.tolist()

    def test_the_sample_gradebook(self):
        self.widget.controls.use_sample.click()
        steps = len(self.data())
        assert self.widget.reading.kcs == 5
        assert {*column(self.tick("keep_columns", "Class"), "Class")} == {"A", "B"}
        fewer = self.tick("questions", "Quiz 1 a", Qt.Unchecked)
        assert len(fewer) < steps and "Quiz 1 a" not in column(fewer, "Item")

    def test_scores_and_a_q_matrix_as_inputs(self):
        self.send_signal(
            "Data", make_table("Marks", {"Name": ["a", "b"], "P": [3, 1], "Q": [2, 0]})
        )
        assert self.data() is None
        self.widget.has_pass_mark.click()
        self.widget.pass_mark.setValue(2)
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
        assert column(self.data(), "KC (skill)") == ["Autumn"]
        assert "Spring" in str(self.widget.Warning.caution)
        simulate.combobox_activate_item(self.widget.worksheets, "Spring")
        assert column(self.data(), "KC (skill)") == ["Spring"]
        assert not self.widget.Warning.active

    def test_recounting(self):
        steps = datashop_reading(sample_path(), "Topics").data
        later = steps[steps.X[:, 0] > 2]
        self.send_signal("Data", later)
        assert self.data().X.tolist() == (later.X - 3).tolist()
        assert self.widget.fields["layout"].currentText().startswith("Steps")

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
        self.widget.choose("pass_mark", 50)
        assert len(self.tick("questions", "Q", Qt.Unchecked)) == 4
        self.send_signal("Data", make_table("Marks", marks | {"S": [0, 99]}))
        assert column(self.data(), "Item") == ["P", "R", "S"] * 2
        self.send_signal("Data", make_table("Marks", {"Name": ["a"], "P": [1], "R": [0]}))
        assert self.data() is None and "pass mark of 50" in str(self.widget.Error.failed)
