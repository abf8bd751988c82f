from AnyQt.QtCore import QPoint, Qt
from AnyQt.QtTest import QTest
from orangewidget.tests.base import GuiTest

from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.widgets.parts.table_view import TableView

TABLE = make_table("Skills", {"KC": ["a", "b", "c"], "Chance": [0.5, 0.25, 0.721]})


class TestTableView(GuiTest):
    def test_plain_headings_and_percentages_reach_the_report(self):
        view = TableView(headings={"KC": "Skill"}, percents=["Chance"])
        view.set_table(TABLE)
        assert "<th>Skill</th>" in view.as_html() and "<td>72%</td>" in view.as_html()

    def test_a_click_ticks_the_tables_row_however_the_view_is_sorted(self):
        view, told = TableView(), []
        view.ticks_changed.connect(told.append)
        view.set_ticks([0])
        view.set_table(TABLE)
        view.sortByColumn(1, Qt.DescendingOrder)
        area = view.visualRect(view.model().index(0, 0))
        QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=QPoint(9, area.center().y()))
        assert told == [[0, 2]]
