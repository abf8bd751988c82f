from pathlib import Path
from tempfile import TemporaryDirectory

from AnyQt.QtCore import Qt
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.widgets.owanonymise import OWAnonymise
from tests.logs import column


def pupils(*names):
    return make_table("Marks", {"Student": names, "Email": [f"{n}@x.example" for n in names]})


class TestAnonymise(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWAnonymise)

    def codes(self, *names, widget=None):
        self.send_signal("Data", pupils(*names), widget=widget)
        self.wait_until_finished(widget)
        return column(self.get_output("Data", widget), "Student")

    def test_codes_stay_while_open_and_no_workflow_or_report_holds_them(self):
        annika, _ = self.codes("Annika", "Bodil")
        assert self.codes("Annika", "Cyril")[0] == annika
        assert column(self.get_output("Key"), "Student") == ["Annika", "Cyril"]
        self.widget.send_report()
        kept = repr(self.widget.settingsHandler.pack_data(self.widget)) + self.widget.report_html
        assert "Annika" not in kept and annika not in kept
        self.send_signal("Data", None)
        assert self.get_output("Data") is None and self.get_output("Key") is None

    def test_a_saved_or_connected_key_keeps_the_codes(self):
        (annika,) = self.codes("Annika")
        key = self.get_output("Key")
        self.widget.save_key(Path(self.enterContext(TemporaryDirectory()), "key.csv"))
        reopened = self.create_widget(
            OWAnonymise, self.widget.settingsHandler.pack_data(self.widget)
        )
        assert self.codes("Annika", "Bodil", widget=reopened)[0] == annika
        assert "1 student" in str(reopened.Warning.new_students)
        other = self.create_widget(OWAnonymise)
        self.send_signal("Key", key, widget=other)
        assert self.codes("Annika", widget=other) == [annika] and not other.Warning.active

    def test_an_unticked_column_is_never_passed_on_in_silence(self):
        self.codes("Annika")
        self.widget.column_list.findItems("Email", Qt.MatchExactly)[0].setCheckState(Qt.Unchecked)
        self.codes("Bodil")
        assert "Email" not in self.get_output("Data").domain
        self.widget.keep_list.findItems("Email", Qt.MatchExactly)[0].setCheckState(Qt.Checked)
        self.codes("Bodil")
        assert "Email" in self.get_output("Data").domain
        assert "Email" in str(self.widget.Warning.kept_names)
