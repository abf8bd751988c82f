import gc
import shutil
import weakref
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from AnyQt.QtCore import QEvent, Qt
from AnyQt.QtWidgets import QApplication
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm.api.steps import active_kc_model
from orangecontrib.edm.widgets import owdatashopreader
from orangecontrib.edm.widgets.owdatashopreader import OWDataShopReader
from tests.logs import STEPS, column, typed

TWO_MODELS = """
    Sample|Anon Student Id|Step Name|First Attempt|KC (<b>)|Opportunity (<b>)|KC (N)|Input
    One|a|s|correct|x~~y|1|n|my words
    One|a|t|hint|x|2|n|more words
    Two|b|t|hint|x|1|n|other words
"""


class TestDataShopReader(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWDataShopReader)
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def data(self, widget=None):
        self.wait_until_finished(widget)
        return self.get_output("Data", widget)

    def open(self, text):
        self.widget.picker.choose(typed(self.folder, text))
        return self.data()

    def tick(self, name, state=Qt.Checked):
        self.widget.extras.findItems(name, Qt.MatchExactly)[0].setCheckState(state)
        return self.data()

    def test_the_sample_and_its_models(self):
        assert self.data() is None and self.widget.content.currentIndex() == 0
        self.widget.controls.use_sample.click()
        assert active_kc_model(self.data().domain) == "Textbook"
        assert len(self.get_output("Skipped Rows")) == 240
        assert self.widget.Information.left_out.is_shown()
        with patch.object(owdatashopreader.DataShopFiles, "load", side_effect=AssertionError):
            self.widget.view.selectRow(1)
            assert active_kc_model(self.data().domain) == "Topics"
        self.widget.controls.use_sample.click()
        assert self.data() is None and not self.widget.Information.active

    def test_the_chosen_model_outlives_a_newer_export_and_a_lost_file(self):
        export = """
            Anon Student Id|Step Name|First Attempt|KC (One)|KC (M)|KC (N)|Input
            a|s|correct|x|x|m|words
            a|t|hint|x|y|n|words
        """
        assert active_kc_model(self.open(export).domain) == "M"
        self.widget.view.selectRow(2)
        self.data()
        newer = typed(self.folder, export, "newer.txt")
        self.widget.picker.choose(newer)
        assert active_kc_model(self.data().domain) == "N"
        self.tick("Input")
        (self.folder / "moved").mkdir()
        self.widget.picker.choose(newer.rename(self.folder / "moved" / newer.name))
        assert "Input" in self.data().domain
        assert active_kc_model(self.open(STEPS).domain) == "M"
        assert not self.widget.Warning.other_model.is_shown()

    def test_a_refusal_is_shown_in_full(self):
        assert self.open("a|b\n1|2") is None
        assert "is not a DataShop export" in self.widget.content.currentWidget().text()

    def test_a_faulty_model_leaves_ways_out(self):
        assert self.open(TWO_MODELS) is None
        assert "row 2: KCs and opportunities" in str(self.widget.Error.failed)
        self.widget.controls.recount.click()
        assert column(self.data(), "Opportunity (<b>)") == ["1~~1", "2"]
        self.widget.send_report()
        assert "&lt;b&gt;" in self.widget.report_html
        self.widget.controls.recount.click()
        self.widget.view.selectRow(1)
        assert len(self.data()) == 2 and not self.widget.Error.active

    def test_samples_and_further_columns(self):
        self.open(TWO_MODELS)
        self.widget.view.selectRow(1)
        assert "Input" not in self.data().domain
        assert column(self.tick("Input"), "Input") == ["my words", "more words"]
        assert "KC (<b>)" not in self.tick("KC (<b>)", Qt.Unchecked).domain
        simulate.combobox_activate_item(self.widget.controls.sample, "Two")
        assert column(self.data(), "Input") == ["other words"]
        self.widget.picker.choose(typed(self.folder, STEPS, "other.txt"))
        assert len(self.data()) == 4

    def test_a_kc_model_file(self):
        self.open(STEPS)
        model = typed(self.folder, "Problem Name|Step Name|KC (New)\np|c|z", "model.txt")
        self.widget.kc_pickers[0].choose(model)
        assert column(self.data(), "KC (New)") == ["z"]
        self.widget.kc_pickers[0].choose("")
        assert active_kc_model(self.data().domain) == "M"

    def test_unclear_dates_are_asked_about(self):
        rows = [f"a|{day}|p|s{day}|HINT|x" for day in ("3/3/24", "1/2/24", "2/1/24")]
        header = "Anon Student Id|Time|Problem Name|Step Name|Outcome|KC (M)"
        assert self.open("\n".join([header, *rows])) is None
        simulate.combobox_activate_item(self.widget.controls.day_first, "Day first (31/1)")
        assert column(self.data(), "Step Name") == ["s2/1/24", "s1/2/24", "s3/3/24"]

    def test_an_encoding_is_asked_for_and_does_not_outlive_its_file(self):
        export = "Anon Student Id\tStep Name\tFirst Attempt\tKC (M)\n{}\ts\tcorrect\tx\n"
        (self.folder / "ru.txt").write_bytes(export.format("Лариса").encode("cp1251"))
        (self.folder / "fr.txt").write_bytes(export.format("Chloé").encode("cp1252"))
        self.widget.picker.choose(self.folder / "ru.txt")
        self.data()
        assert "encoding" in str(self.widget.Warning.caution)
        simulate.combobox_activate_item(self.widget.controls.encoding, "Cyrillic")
        assert column(self.data(), "Anon Student Id") == ["Лариса"]
        assert not self.widget.Warning.active
        assert "Лариса" not in str(self.widget.settingsHandler.pack_data(self.widget))
        self.widget.picker.choose(self.folder / "fr.txt")
        assert column(self.data(), "Anon Student Id") == ["Chloé"]

    def test_a_bad_file_leaves_no_stale_output(self):
        self.open(STEPS)
        assert self.open("a|b\n1|2") is None and self.get_output("Skipped Rows") is None
        assert "not a DataShop export" in str(self.widget.Error.failed)
        assert len(self.open(STEPS.replace("(M)", "(Renamed)"))) == 4
        assert self.widget.Warning.other_model.is_shown() and not self.widget.Error.active

    def test_a_moved_workflow_and_a_lost_file(self):
        first, second = self.folder / "first", self.folder / "second"
        first.mkdir()
        with patch.object(OWDataShopReader, "workflowEnv", lambda _: {"basedir": str(first)}):
            self.widget.picker.choose(typed(first, STEPS))
        self.data()
        settings = self.widget.settingsHandler.pack_data(self.widget)
        first.rename(second)
        with patch.object(OWDataShopReader, "workflowEnv", lambda _: {"basedir": str(second)}):
            assert len(self.data(self.create_widget(OWDataShopReader, settings))) == 4
            shutil.rmtree(second)
            lost = self.create_widget(OWDataShopReader, settings)
        assert self.data(lost) is None and "Cannot find" in str(lost.Error.failed)

    def test_old_tables_are_let_go(self):
        first = weakref.ref(self.open(STEPS))
        self.open(STEPS)
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        gc.collect()
        assert first() is None

    def test_cancelling_and_deleting_while_busy(self):
        def endless(*arguments):
            while True:
                arguments[-1](0.5)

        self.open(STEPS)
        with patch.object(owdatashopreader.DataShopFiles, "load", endless):
            self.widget.reload()
            self.widget.cancel_button.click()
            assert self.data() is None and self.widget.Warning.cancelled.is_shown()
            busy = self.create_widget(OWDataShopReader, {"use_sample": True})
            busy.onDeleteWidget()
            assert busy.task is None
        self.widget.cancel_button.click()
        assert len(self.data()) == 4
