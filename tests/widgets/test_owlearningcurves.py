from pathlib import Path
from tempfile import TemporaryDirectory

from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from Orange.widgets.tests.base import WidgetTest
from orangewidget.io import PdfFormat, PngFormat, SvgFormat
from orangewidget.tests.utils import simulate

from orangecontrib.edm import AFMLearner, sample_path
from orangecontrib.edm.api.logs.datashop import datashop_reading
from orangecontrib.edm.widgets.owlearningcurves import OWLearningCurves
from orangecontrib.edm.widgets.parts.plot import on_two_lines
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
        grid.ensureVisible(grid.thumbnails[kc].sceneBoundingRect())
        QTest.mouseClick(
            grid.viewport(),
            Qt.LeftButton,
            pos=grid.mapFromScene(grid.thumbnails[kc].sceneBoundingRect().center()),
        )
        self.wait_until_finished()

    def click_point(self, point, modifier=Qt.NoModifier):
        plot = self.widget.plot
        plot.grab()  # lays the plot out
        curve = self.widget.result.curves.of(self.widget.result.kc)
        place = QPointF(curve.opportunity[point], curve.error[point])
        position = plot.mapFromScene(plot.plots[0].vb.mapViewToScene(place))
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
        simulate.combobox_activate_item(self.widget.controls.split_by, "Condition")
        self.wait_until_finished()
        curves = self.get_output("Curves")
        assert curves.get_column("Opportunity").max() == 5
        assert set(curves.get_column("Group")) == {"Problems only", "Worked examples"}
        assert "AFM" in curves.domain

    def test_plot_and_grid_save_as_pictures(self):
        with TemporaryDirectory() as folder:
            for picture, text in (
                (self.widget.plot, "All skills"),
                (self.widget.grid.scene(), "simplify"),
            ):
                for writer in PngFormat, PdfFormat, SvgFormat:
                    writer.write(
                        str(path := Path(folder, f"curves{writer.EXTENSIONS[0]}")), picture
                    )
                    assert path.stat().st_size > 5000
                assert text in path.read_text()

    def test_tries_that_few_students_reached_are_drawn_only_on_request(self):
        rows = [(f"s{each}", "a", each % 2) for each in range(12) for _ in range(4 if each else 50)]
        self.send_signal(self.widget.Inputs.models, None, 1)
        self.send_signal("Data", typed_table(rows))
        self.wait_until_finished()
        assert round(self.widget.plot.plots[0].viewRange()[0][1] - 0.5) == 4
        assert self.get_output("Curves").get_column("Opportunity").max() == 50
        self.widget.controls.shows_tail.click()
        assert round(self.widget.plot.plots[0].viewRange()[0][1] - 0.5) == 50

    def test_titles_break_between_words(self):
        metrics, name = self.widget.fontMetrics(), "Geometry*Subtract*textbookDecompose-by-addition"
        lines = on_two_lines(name, metrics, metrics.horizontalAdvance("Geometry*Subtract*tex"))
        assert lines == ["Geometry*Subtract*", "…by-addition"]

    def test_a_selection_among_single_students_is_not_saved(self):
        self.send_signal(self.widget.Inputs.models, None, 1)
        self.send_signal(
            "Data", typed_table([(name, "a", y) for name in ("Ann", "Bo") for y in (0, 1)])
        )
        simulate.combobox_activate_item(self.widget.controls.split_by, "Anon Student Id")
        self.wait_until_finished()
        self.widget.plot.keys_selected.emit([0])
        assert self.selected("Anon Student Id") == {("Ann",)}
        assert "Ann" not in repr(self.widget.settingsHandler.pack_data(self.widget))

    def test_points_of_a_skill_that_new_data_lacks_select_nothing(self):
        self.click_thumbnail("simplify")
        self.click_point(1)
        self.send_signal("Data", typed_table([(name, "a", y) for name in "pq" for y in (0, 1)]))
        assert self.selected("Anon Student Id") is None

    def test_markup_in_kc_names_is_text(self):
        self.send_signal(self.widget.Inputs.models, None, 1)
        self.send_signal("Data", typed_table([("p", "<i>x", 0), ("p", "<i>x", 1)]))
        self.wait_until_finished()
        self.click_thumbnail("<i>x")
        assert self.widget.plot.plots[0].titleLabel.item.toPlainText() == "<i>x (too little data)"
        self.widget.create_report_html()
        assert "&lt;i&gt;x" in self.widget.report_html
