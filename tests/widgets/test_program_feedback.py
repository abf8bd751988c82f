import tempfile
from pathlib import Path
from unittest.mock import patch

from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QMessageBox
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import feedback_kit, read_program_sample, to_frame
from orangecontrib.edm.widgets.owprogramfeedback import BUTTONS, KIT, OWProgramFeedback
from tests.program_tables import program_table
from tests.widgets.test_program_widgets import marks


class TestProgramFeedback(WidgetTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        course = read_program_sample("A Course of Three Exercises (C)")
        names = course.get_column("Exercise")
        cls.first, cls.second = (course[names == name][:30] for name in sorted(set(names))[:2])
        cls.both = Table.concatenate([cls.first, cls.second])

    def setUp(self):
        self.widget = self.create_widget(OWProgramFeedback)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def send(self, data):
        self.send_signal("Data", data, widget=self.widget)
        self.wait_until_finished(self.widget, timeout=60_000)

    def output(self, name):
        self.wait_until_finished(self.widget, timeout=60_000)
        return self.get_output(name, widget=self.widget)

    def hint(self, key, text):
        panel = self.widget.panel
        panel.view.select_rows([[group.key for group in panel.groups].index(key)])
        QTest.keyClicks(panel.fields.edits["hint"], text)
        QTest.keyClick(panel.fields.edits["hint"], Qt.Key_Return)
        self.wait_until_finished(self.widget)

    def reopen(self):
        stored = self.widget.settingsHandler.pack_data(self.widget)
        self.widget = self.create_widget(OWProgramFeedback, stored_settings=stored)
        return repr(stored)

    def save(self, what, path, grade_sheet=""):
        self.widget.handouts.save(what, path, grade_sheet)
        self.process_events(lambda: self.widget.handouts.isEnabled(), timeout=20_000)

    def test_it_tells_what_the_script_does_and_marks_the_line(self):
        self.send(self.first)
        script = feedback_kit(self.first).feedback(self.first)
        assert (self.output("Feedback").metas == script.metas).all()
        (marked, *_), example = (
            marks(self.widget.panel.code.program),
            self.output("Mistakes")[0],
        )
        assert marked[0] == example["Example"].value
        assert self.widget.panel.code.similar.text.toPlainText()
        self.widget.controls.show_fix.click()
        assert self.output("Feedback").get_column("Fix").any()
        for data in Table("iris"), None:
            self.send(data)
            assert self.output("Feedback") is None and self.output("Steps") is None
            assert self.widget.Error.failed.is_shown() == (data is not None)
            assert not self.widget.panel.message.toPlainText()

    def test_hints_are_kept_for_their_exercise_alone_and_with_no_student(self):
        nameless = [
            each.transform(_without_exercise(each.domain)) for each in (self.first, self.second)
        ]
        self.send(nameless[0])
        self.hint("prints nothing for line break", "<b>End it")
        stored = self.reopen()
        assert "Student" not in stored and "printf" not in stored
        self.send(nameless[1])
        assert "A missing line break in the output" in self.output("Mistakes").get_column("Mistake")
        assert not self.output("Feedback").get_column("Hint").any()
        self.send(nameless[0])
        assert "<b>End it" in self.output("Feedback").get_column("Hint")
        self.widget.create_report_html()
        assert "&lt;b&gt;End it" in self.widget.report_html

    def test_mistakes_are_merged_separated_hidden_and_shown(self):
        self.send(self.first)
        panel, told = self.widget.panel, len(self.output("Feedback"))
        count = len(self.output("Mistakes"))
        panel.view.select_rows([0, 1])
        panel.merge.click()
        assert len(self.output("Mistakes")) == count - 1
        panel.conceal.click()
        assert len(self.output("Feedback")) < told and panel.chosen()[0].hidden
        panel.conceal.click()
        assert len(self.output("Feedback")) == told
        panel.separate.click()
        assert len(self.output("Mistakes")) == count

    def type_into(self, fields, text):
        QTest.keyClicks(fields.edits["hint"], text)
        QTest.keyClick(fields.edits["hint"], Qt.Key_Return)
        self.wait_until_finished(self.widget)

    def hearing(self, text):
        told = to_frame(self.output("Feedback"))
        return set(told.Program[told.Hint == text])

    def test_a_comment_reaches_those_who_stay_ticked_also_after_reopening(self):
        self.send(self.first)
        panel = self.widget.panel
        self.type_into(panel.fields, "Once for all")
        everyone, model = self.hearing("Once for all"), panel.members.model()
        assert len(everyone) == model.rowCount() > 1
        model.setData(model.index(0, 0), Qt.Unchecked, Qt.CheckStateRole)
        ticked = self.hearing("Once for all")
        assert len(everyone - ticked) == 1
        assert "Student" not in self.reopen()
        self.send(self.first)
        assert self.hearing("Once for all") == ticked

    def test_the_teacher_makes_a_group_and_writes_to_one_student(self):
        codes = ["print(1)", "print([])", "print([3])", "print((4, 5))"]
        self.send(program_table(codes, [1, 0, 0, 0], Student=[*"abcd"], Program=[*"ABCD"]))
        panel = self.widget.panel
        assert "3 students still hear nothing" in self.widget.finding.text()
        panel.members.select_rows([2])
        self.type_into(panel.to_one, "See me")
        assert self.hearing("See me") == {"D"}
        assert "2 students still hear nothing" in self.widget.finding.text()
        panel.members.select_rows([0, 1])
        panel.make.click()
        self.wait_until_finished(self.widget)
        self.type_into(panel.fields, "Print it")
        assert self.hearing("Print it") == {"B", "C"}

        self.save(KIT, self.folder / "kit.json")
        self.widget = self.create_widget(OWProgramFeedback)
        self.widget.picker.choose(self.folder / "kit.json")
        self.send(program_table(["print(oops)", "print(ups)"], [0, 0], Program=[*"EF"]))
        self.widget.panel.view.select_rows([0, 1])
        self.widget.panel.merge.click()
        assert self.hearing("Print it") == {"E", "F"}

    def test_a_course_is_saved_and_its_kits_bring_the_hints_back(self):
        self.send(self.both)
        assert "KC (Kind of Mistake)" in self.output("Steps").domain
        self.widget.exercise_choice.activated.emit(1)
        self.hint("whole division", "Try 7 and 2")
        for number, (what, (_, name)) in enumerate(BUTTONS.items()):
            path = self.folder / ("kits" if what == KIT else name or str(number))
            self.save(what, path, str(self.folder / "comments.csv"))
            assert path.exists() and not self.widget.Error.active
        assert "Try 7 and 2" in (self.folder / "mistakes.html").read_text("utf-8")
        page = next((self.folder / "0").glob("*.html"))
        with patch.object(QMessageBox, "exec", return_value=QMessageBox.No) as question:
            written = page.stat().st_ino
            self.save(next(iter(BUTTONS)), page.parent)
        assert question.called and page.stat().st_ino == written
        self.save(KIT, self.folder / "comments.csv")
        assert self.widget.Error.not_saved.is_shown()

        self.widget = self.create_widget(OWProgramFeedback)
        self.widget.picker.choose(*(self.folder / "kits").iterdir())
        self.send(self.second)
        assert "Try 7 and 2" in self.output("Feedback").get_column("Hint")
        self.widget.picker.choose(self.folder / "comments.csv")
        assert self.output("Feedback") is None
        assert "not a feedback kit" in str(self.widget.Error.failed)


def _without_exercise(domain):
    metas = [meta for meta in domain.metas if meta.name != "Exercise"]
    return type(domain)(domain.attributes, domain.class_var, metas)
