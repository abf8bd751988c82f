import numpy as np
from AnyQt.QtCore import Qt
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import IAFMLearner
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.widgets.owlearningrates import OWLearningRates
from tests.experiments import experiment
from tests.kc_tables import without_columns

DATA = experiment(0, students=40, effect=(0, 0.25)).data


class TestLearningRates(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWLearningRates)

    def terms(self):
        self.wait_until_finished(timeout=30_000)
        effects = self.get_output("Effects")
        return effects and list(effects.get_column("Term"))

    def test_a_condition_is_compared_with_no_setting_touched(self):
        self.send_signal("Data", DATA)
        assert self.terms()[-1] == "Slope: b"
        expected = IAFMLearner("Condition")(DATA)
        assert self.widget.finding.text() == expected.finding()
        np.testing.assert_array_equal(
            self.get_output("Student Parameters").X, expected.student_table().X
        )
        assert len(self.widget.plot.plots[0].legend.items) == 2
        simulate.combobox_activate_item(self.widget.controls.reference, "b")
        assert self.terms()[-1] == "Slope: a"
        assert "simulated0" not in repr(self.widget.settingsHandler.pack_data(self.widget))
        simulate.combobox_activate_item(self.widget.controls.by, "(no groups)")
        assert self.terms() == ["Intercept", "Slope"]
        self.send_signal("Data", None)
        assert self.terms() is None and not self.widget.plot.plots[0].legend.items

    def test_datashops_conditions_a_pretest_and_a_shape_can_be_chosen(self):
        student = np.arange(len(DATA)) // 48
        columns = {"Condition (Hints)": DATA.get_column("Condition"), "Pretest": student % 11}
        columns["Condition (Order)"] = np.array(["x", "y"], dtype=object)[student // 2 % 2]
        self.send_signal("Data", with_metas(without_columns(DATA, "Condition"), columns))
        assert self.terms()[-1] == "Slope: b"
        simulate.combobox_activate_item(self.widget.controls.by, "Condition (Order)")
        self.widget.trait_list.findItems("Pretest", Qt.MatchExactly)[0].setCheckState(Qt.Checked)
        simulate.combobox_activate_item(self.widget.controls.shape, "Jump after the first try")
        assert self.terms()[2::3] == ["Jump", "Jump: y", "Jump: Pretest"]
        self.send_signal("Data", DATA)
        assert len(self.terms()) == 3 and self.widget.Warning.not_adjusted.is_shown()

    def test_choices_made_for_other_data_do_not_spoil_this(self):
        settings = {"by": "Condition", "reference": "gone"}
        self.widget = self.create_widget(OWLearningRates, stored_settings=settings)
        self.send_signal("Data", without_columns(DATA, "Condition"))
        assert len(self.terms()) == 2 and self.widget.Warning.no_groups.is_shown()
        self.send_signal("Data", DATA)
        assert self.terms()[-1] == "Slope: b" and not self.widget.Warning.no_groups.is_shown()

    def test_a_refused_column_can_be_unchosen(self):
        mixed = np.array(["a", "b"], dtype=object)[np.arange(len(DATA)) % 2]
        self.send_signal("Data", with_metas(DATA, {"Condition": mixed}, replace=True))
        assert self.terms() is None and "changes while" in str(self.widget.Error.failed)
        simulate.combobox_activate_item(self.widget.controls.by, "(no groups)")
        assert len(self.terms()) == 2

    def test_names_stay_text_in_the_report(self):
        marked = ["<b>" + name for name in DATA.get_column("Condition")]
        self.send_signal("Data", with_metas(DATA, {"Condition": marked}, replace=True))
        self.terms()
        self.widget.create_report_html()
        assert "&lt;b&gt;b" in self.widget.report_html and "<b>b" not in self.widget.report_html
