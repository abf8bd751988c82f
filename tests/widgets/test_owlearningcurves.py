from pathlib import Path
from tempfile import TemporaryDirectory

from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from Orange.widgets.tests.base import WidgetTest
from orangewidget.io import PngFormat, SvgFormat
from orangewidget.tests.utils import simulate

from orangecontrib.edm import AFMLearner, sample_path
from orangecontrib.edm.api.logs.datashop import datashop_reading
from orangecontrib.edm.widgets.owlearningcurves import OWLearningCurves
from tests.step_tables import typed_table


class TestLearningCurves(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWLearningCurves)
        self.steps = datashop_reading(sample_path(), "Textbook").data
        self.send_signal("Data", self.steps)
        self.send_signal(self.widget.Inputs.models, AFMLearner()(self.steps), 1)
        self.wait_until_finished()
        self.widget.show()

    def selected(self, *columns, widget=None):
        self.wait_until_finished(widget)
        steps = self.get_output("Selected Steps", widget)
        return steps and set(zip(*map(steps.get_column, columns), strict=True))

    def click_thumbnail(self, name):
        grid, kc = self.widget.grid, self.widget.result.curves.number(name)
        grid.ensureVisible(grid.area_of(kc))
        QTest.mouseClick(
            grid.viewport(), Qt.LeftButton, pos=grid.mapFromScene(grid.area_of(kc).center())
        )
        self.wait_until_finished()

    def click_point(self, point, modifier=Qt.NoModifier):
        plot = self.widget.plot
        plot.grab()  # lays the plot out
        place = QPointF(plot.curve.opportunity[point], plot.curve.error[point])
        position = plot.mapFromScene(plot.errors.vb.mapViewToScene(place))
        QTest.mouseClick(plot.viewport(), Qt.LeftButton, modifier, position)
        self.wait_until_finished()

    def test_clicks_send_a_curves_or_points_steps_and_are_saved(self):
        columns = "KC (Textbook)", "Opportunity (Textbook)"
        assert self.selected(*columns) is None
        self.click_thumbnail("simplify")
        assert self.selected("KC (Textbook)") == {("simplify",)}
        self.click_point(1)
        self.click_point(4, Qt.ControlModifier)
        assert self.selected(*columns) == {("simplify", "2"), ("simplify", "5")}

        settings = self.widget.settingsHandler.pack_data(self.widget)
        reopened = self.create_widget(OWLearningCurves, stored_settings=settings)
        self.send_signal(reopened.Inputs.data, self.steps[::-1], widget=reopened)
        assert self.selected(*columns, widget=reopened) == self.selected(*columns)

    def test_cut_off_and_split(self):
        self.widget.controls.last_opportunity.setValue(5)
        simulate.combobox_activate_item(self.widget.split_box, "Condition")
        self.wait_until_finished()
        curves = self.get_output("Curves")
        assert curves.get_column("Opportunity").max() == 5
        assert set(curves.get_column("Group")) == {"Problems only", "Worked examples"}
        assert "AFM" in curves.domain

    def test_plot_and_grid_save_as_pictures(self):
        with TemporaryDirectory() as folder:
            for picture, text in (
                (self.widget.plot.scene(), "All KCs"),
                (self.widget.grid.scene(), "simplify"),
            ):
                PngFormat.write(f"{folder}/curves.png", picture)
                SvgFormat.write(f"{folder}/curves.svg", picture)
                assert Path(folder, "curves.png").stat().st_size > 10_000
                assert text in Path(folder, "curves.svg").read_text()

    def test_markup_in_kc_names_is_text(self):
        self.send_signal(self.widget.Inputs.models, None, 1)
        self.send_signal("Data", typed_table([("p", "<i>x", 0), ("p", "<i>x", 1)]))
        self.wait_until_finished()
        self.click_thumbnail("<i>x")
        assert self.widget.plot.errors.titleLabel.item.toPlainText() == "<i>x (too little data)"
        self.widget.create_report_html()
        assert "&lt;i&gt;x" in self.widget.report_html
