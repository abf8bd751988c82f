import numpy as np
from AnyQt.QtCore import Qt
from Orange.classification import MajorityLearner
from Orange.widgets.tests.base import WidgetTest
from orangewidget.tests.utils import simulate

from orangecontrib.edm import AFMLearner, TracerLearner, compare_student_models, sample_path
from orangecontrib.edm.api.logs.datashop import datashop_reading
from orangecontrib.edm.widgets.owcomparemodels import OWCompareModels
from tests.step_tables import simulated_table


class TestCompareModels(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWCompareModels)
        self.widget.setStyleSheet("* { font-size: 12px }")  # as on a desktop
        self.steps = datashop_reading(sample_path(), "Textbook").data[:2000]
        self.learners = [MajorityLearner(), AFMLearner()]
        self.send_signal("Data", self.steps)
        for key, learner in enumerate(self.learners):
            self.send_signal(self.widget.Inputs.learners, learner, key)

    def result(self):
        self.wait_until_finished(timeout=30_000)
        return self.get_output("Comparison")

    def test_ticked_kc_models_give_the_scripts_table(self):
        self.widget.model_list.item(1).setCheckState(Qt.Checked)
        self.result()
        simulate.combobox_activate_item(self.widget.controls.judge_by, "Item CV")
        expected = compare_student_models(
            self.steps,
            self.learners,
            ["Textbook", "Topics"],
            judge_by="Item CV",
            baseline=True,
            later_steps=True,
        )
        np.testing.assert_array_equal(self.result().X, expected.X)
        assert "AFM with Textbook predicts best" in self.widget.finding.text()

    def test_sorting_puts_blanks_last(self):
        self.result()
        view = self.widget.view
        column = [each.name for each in view.model().variables].index("AIC")
        for order in Qt.AscendingOrder, Qt.DescendingOrder:
            view.sortByColumn(column, order)
            assert view.model().index(0, 0).data() == "AFM"

    def test_the_baseline_and_the_calibration_of_each_row_are_shown(self):
        self.send_signal(self.widget.Inputs.learners, TracerLearner(), 2)
        simulate.combobox_activate_item(self.widget.controls.judge_by, "Later Steps")
        names = ["majority", "AFM", "Tracer", "Constant baseline"]
        assert list(self.result().get_column("Learner")) == names
        assert [label.text for _, label in self.widget.plot.plots[0].legend.items] == names
        assert self.widget.finding.text().startswith("By Later Steps on 6")
        assert "held-out ones: Tracer. " in self.widget.who_sees.text()
        self.widget.resize(self.widget.sizeHint())
        self.widget.show()
        for view in self.widget.verdict_view, self.widget.view:
            self.widget.tabs.setCurrentWidget(view)
            self.widget.grab()
            assert view.horizontalHeader().length() <= view.viewport().width()

    def test_ticks_made_for_other_data_do_not_empty_the_comparison(self):
        self.widget.kc_models = ["Topics"]
        self.send_signal("Data", simulated_table())
        assert set(self.result().get_column("KC Model")) == {"Simulated", ""}

    def test_fewer_students_than_folds(self):
        self.send_signal("Data", self.steps[:100])
        assert self.result() is None
        assert "fewer students than folds" in str(self.widget.Error.failed)
