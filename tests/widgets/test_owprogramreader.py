import shutil
import tempfile
from pathlib import Path

from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm.widgets.owprogramreader import OWProgramReader
from tests.api.programs.test_downloads import LAYOUTS, handed_in
from tests.api.programs.test_reading import folder, zipped


class TestProgramReader(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWProgramReader)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {
            "a/correct/1.py": "x = 1",
            "a/wrong/&lt;b&gt;.py": "print 1",
            "b/wrong/1.py": "y = 2",
        }
        for name, code in files.items():
            (self.folder / name).parent.mkdir(parents=True)
            (self.folder / name).write_text(code)

    def output(self, name):
        self.wait_until_finished(self.widget)
        return self.get_output(name, widget=self.widget)

    def type(self, setting, text):
        field = getattr(self.widget.controls, setting)
        field.setText(text)
        field.editingFinished.emit()

    def test_results_of_tests_go_with_their_programs(self):
        results = folder(self.folder, {"b/r.csv": "File,Test,Passed\n1.py,t,0\n1.py,u,1\n"})
        self.widget.picker.choose(self.folder / "b" / "wrong")
        self.widget.tests_picker.choose(results / "b" / "r.csv")
        assert "Tests" in self.output("Data").domain
        assert self.widget.reading.tests_summary(0) == "passed 1 of 2 tests"
        self.widget.picker.choose(self.folder / "a")
        assert "Tests" not in self.output("Data").domain

    def test_it_offers_exercises_and_lists_what_does_not_parse(self):
        self.widget.picker.choose(self.folder)
        assert len(self.output("Data")) == 2 and len(self.output("Unparsed Programs")) == 1
        assert self.widget.Warning.problems.is_shown()
        self.widget.create_report_html()
        assert "&amp;lt;b&amp;gt;.py" in self.widget.report_html
        self.widget.controls.exercise.activated.emit(1)
        assert self.output("Data").get_column("Code").tolist() == ["y = 2"]
        assert self.output("Unparsed Programs") is None and not self.widget.Warning.active
        assert self.widget.code.text.toPlainText() == "y = 2"

        stored = self.widget.settingsHandler.pack_data(self.widget)
        self.widget = self.create_widget(OWProgramReader, stored_settings=stored)
        assert len(self.output("Data")) == 1

    def test_the_list_names_exercises_only_when_mixed_and_has_no_empty_attempts(self):
        sheet = self.folder / "class.csv"
        sheet.write_text("Student,Exercise,Code,Verdict\nA,a,x = 1,correct\nA,b,y = 2,correct\n")
        self.widget.picker.choose(sheet)
        self.output("Data")
        model = self.widget.view.model()
        assert [each.name for each in model.variables] == ["Student", "Verdict", "Lines"]
        self.widget.controls.exercise.activated.emit(
            self.widget.controls.exercise.findText("All as one")
        )
        self.output("Data")
        assert [each.name for each in model.variables][:2] == ["Student", "Exercise"]

    def test_grades_chosen_before_the_programs_or_before_a_move_are_kept(self):
        grades = self.folder / "elsewhere.csv"
        grades.write_text("File,Score\n1.py,9\n")
        self.widget.grades_picker.choose(grades)
        self.type("pass_mark", "5")
        self.widget.picker.choose(self.folder / "b")
        assert self.output("Data").Y.tolist() == [1]
        (self.folder / "moved").mkdir()
        self.widget.picker.choose((self.folder / "b").rename(self.folder / "moved" / "b"))
        assert self.output("Data").Y.tolist() == [1]
        self.widget.picker.choose(self.folder / "a")
        assert self.output("Data").Y.tolist() == [1, 0] and not self.widget.grades_picker.path

    def test_a_lost_folder_leaves_a_message_and_no_data(self):
        self.widget.controls.sample.activated.emit(2)
        assert "max_abs" in self.output("Data").get_column("Code")[0]
        self.widget.picker.choose(self.folder / "gone")
        assert self.output("Data") is None
        assert "Cannot find" in str(self.widget.Error.failed)

    def test_a_downloads_files_are_offered_and_no_student_is_stored(self):
        files = handed_in(LAYOUTS["Moodle"], sum_dot_c="int a = {};", sort_dot_c="int b = {};")
        self.widget.picker.choose(zipped(self.folder, files))
        assert self.output("Data").get_column("Code")[0] == "int b = 0;\nint a = 0;"
        assert self.widget.finding.text().startswith("3 C programs by 3 students")
        simulate.combobox_activate_item(self.widget.controls.exercise, "sum (3)")
        assert self.output("Data").get_column("Code")[0] == "int a = 0;"
        assert "Doe" not in str(self.widget.settingsHandler.pack_data(self.widget))
        simulate.combobox_activate_item(self.widget.controls.language, "Python")
        assert len(self.output("Unparsed Programs")) == 3

    def test_folders_taken_for_exercises_are_not_stored_unasked(self):
        files = {f"{who}/{who}{n}x.py": "x = 1" for who in ("Annabel", "Bob") for n in range(3)}
        self.widget.picker.choose(zipped(self.folder, files))
        assert len(self.output("Data")) == 3
        assert "Annabel" not in str(self.widget.settingsHandler.pack_data(self.widget))

    def test_an_old_pass_mark_opens_and_does_not_pass_to_another_file(self):
        folder(self.folder, {"old/a.csv": "Code,Score\nf(1),6\nf(2),4\n"})
        file = {"absolute": str(self.folder / "old" / "a.csv")}
        stored = {"__version__": 1, "file": file, "pass_mark": 5.0}
        self.widget = self.create_widget(OWProgramReader, stored_settings=stored)
        assert self.output("Data").Y.tolist() == [1, 0] and self.widget.pass_mark == "5"
        shutil.rmtree(self.folder / "old")
        folder(self.folder, {"b.csv": "Code,Score,Max Score\nf(1),100,100\nf(2),6,100\n"})
        self.widget.picker.choose(self.folder / "b.csv")
        assert self.output("Data").Y.tolist() == [1, 0]
