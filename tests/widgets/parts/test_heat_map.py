from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QImage
from orangewidget.io import PdfFormat, PngFormat, SvgFormat
from orangewidget.tests.base import GuiTest

from orangecontrib.edm.widgets.parts.heat_map import LARGEST_PICTURE, HeatMap


def filled(rows, columns):
    heat_map, values = HeatMap(), np.linspace(0, 1, rows * columns).reshape(rows, columns)
    values[0, 1] = np.nan
    heat_map.set_values(values, [f"r{n}" for n in range(rows)], [f"c{n}" for n in range(columns)])
    return heat_map


class TestHeatMap(GuiTest):
    def test_rows_keep_their_numbers_when_reordered(self):
        heat_map, chosen = filled(3, 2), []
        heat_map.cell_chosen.connect(lambda *cell: chosen.append(cell))
        heat_map.order_rows(np.array([2, 0, 1]))
        model = heat_map.model()
        assert (model.headerData(0, Qt.Vertical), model.index(0, 1).data()) == ("r2", "100%")
        heat_map.choose_cell(1, 1)
        assert chosen == [(1, 1)] and heat_map.selected_rows() == [1]
        assert heat_map.currentIndex().row() == 2

    def test_names_stay_apart_in_any_font(self):
        long = [f"{'Student of the class ' * 2}{n} {'in the autumn term' * 2}" for n in (1, 2)]
        names = ["Pupil 01", "Pupil 11", *long, "x" * 100]
        heat_map = HeatMap()
        heat_map.setStyleSheet("* { font-size: 60px }")
        heat_map.set_values(np.zeros((5, 1)), names, ["a"])
        header = heat_map.verticalHeader()
        shown = [heat_map.model().headerData(row, Qt.Vertical) for row in range(5)]
        assert shown[:4] == names[:4] and len(shown[4]) < 40
        assert header.textElideMode() == Qt.ElideNone
        assert header.width() > max(map(header.fontMetrics().horizontalAdvance, shown))

    def test_the_picture_holds_rows_that_are_out_of_view(self):
        heat_map = filled(100, 3)
        with TemporaryDirectory() as folder:
            for writer in PngFormat, SvgFormat, PdfFormat:
                path = Path(folder, f"map{writer.EXTENSIONS[0]}")
                writer.write(str(path), heat_map.picture)
                assert path.stat().st_size > 1000
            assert ">r99<" in Path(folder, "map.svg").read_text()

    def test_a_huge_map_is_drawn_small_and_in_its_colours(self):
        heat_map = filled(5000, 150)
        with TemporaryDirectory() as folder:
            PngFormat.write(f"{folder}/map.png", heat_map.picture)
            image = QImage(f"{folder}/map.png")
        assert max(image.width(), image.height()) < LARGEST_PICTURE + 200
        top, bottom = (image.pixelColor(1000, y) for y in (100, image.height() - 60))
        assert top.blue() > top.red() and bottom.red() > bottom.blue()
