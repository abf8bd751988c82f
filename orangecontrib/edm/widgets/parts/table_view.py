"""A sortable view of a table of results."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    Qt,
    Signal,
)
from AnyQt.QtGui import QShowEvent
from AnyQt.QtWidgets import QStyledItemDelegate, QTableView
from Orange.data import Table, Variable
from orangewidget.utils.itemmodels import AbstractSortTableModel

from orangecontrib.edm.api.tables import columns_in_order
from orangecontrib.edm.widgets.parts.style import plain_tooltip

REPORTED_ROWS = 200


class TableModel(AbstractSortTableModel):
    """Orange's own TableModel has neither our order of columns nor tooltips that stay text."""

    ticks_changed = Signal(list)

    def __init__(
        self, tooltips: Mapping[str, str], headings: Mapping[str, str], percents: Collection[str]
    ) -> None:
        super().__init__()
        self.tooltips, self.headings, self.percents = tooltips, headings, percents
        self.ticked: set[int] | None = None
        self.table: Any = None
        self.variables: list[Variable] = []

    @property
    def order(self) -> np.ndarray:
        """The table's rows, as they are shown."""
        return self.mapToSourceRows(np.arange(self.rowCount()))

    def set_table(self, table: Table | None, columns: Sequence[str] | None) -> None:
        self.beginResetModel()
        self.table, self.variables = table, []
        if table is not None:
            chosen = [table.domain[name] for name in columns or ()]
            self.variables = chosen or columns_in_order(table)
        self.resetSorting()
        self.endResetModel()

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return 0 if self.table is None else len(self.table)

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return len(self.variables)

    def heading(self, column: int) -> str:
        name = self.variables[column].name
        return self.headings.get(name, name)

    def text(self, row: int, column: int) -> str:
        variable = self.variables[column]
        value = self.table[int(row), variable]
        if variable.is_string:
            return str(value.value)
        value = float(value)
        if np.isnan(value):
            return ""
        if variable.is_discrete or variable.is_time:
            return variable.str_val(value)
        if variable.name in self.percents:
            return f"{value:z.0%}"
        return f"{value:z,.{variable.number_of_decimals}f}"

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        if role == Qt.DisplayRole:
            return self.text(self.mapToSourceRows(index.row()), index.column())
        if role == Qt.CheckStateRole and self.ticked is not None and index.column() == 0:
            return Qt.Checked if self.mapToSourceRows(index.row()) in self.ticked else Qt.Unchecked
        if role == Qt.ToolTipRole and self.data(index):
            return plain_tooltip(self.data(index))
        return self._alignment(index.column()) if role == Qt.TextAlignmentRole else None

    def flags(self, index: QModelIndex) -> Any:
        return super().flags(index) | Qt.ItemIsUserCheckable

    def setData(self, index: QModelIndex, _value: Any, role: int = Qt.EditRole) -> bool:
        if role != Qt.CheckStateRole or self.ticked is None:
            return False
        self.ticked ^= {int(self.mapToSourceRows(index.row()))}
        self.dataChanged.emit(index, index)
        self.ticks_changed.emit(sorted(self.ticked))
        return True

    def _alignment(self, column: int) -> Any:
        side = Qt.AlignRight if self.variables[column].is_continuous else Qt.AlignLeft
        return side | Qt.AlignVCenter

    def headerData(self, section: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        if side != Qt.Horizontal or section >= len(self.variables):
            return None
        name = self.variables[section].name
        if role == Qt.TextAlignmentRole:
            return self._alignment(section)
        if role == Qt.ToolTipRole:
            return plain_tooltip(self.tooltips.get(name, name))
        return _on_two_lines(self.heading(section)) if role == Qt.DisplayRole else None

    def sortColumnData(self, column: int) -> np.ndarray:
        keys = self.table.get_column(self.variables[column])
        if self.variables[column].is_string:
            return pd.Series(keys, dtype=str).str.casefold().factorize(sort=True)[0]
        return keys

    def _argsortData(self, keys: np.ndarray, direction: Qt.SortOrder) -> np.ndarray:
        # Negating, unlike reversing, leaves missing values at the end.
        return np.argsort(-keys if direction == Qt.DescendingOrder else keys, kind="stable")


class TableView(QTableView):
    """Rows are numbered as in the table, however the view is sorted."""

    widest_column = 320  # pixels
    model_class = TableModel
    rows_selected = Signal(list)
    ticks_changed = Signal(list)  # by the user

    def __init__(
        self,
        tooltips: Mapping[str, str] | None = None,
        *,
        headings: Mapping[str, str] | None = None,
        percents: Collection[str] = (),
    ) -> None:
        """By a column's name: its explanation, a plainer heading, and whether 0.5 reads 50%."""
        super().__init__(alternatingRowColors=True, showGrid=False, wordWrap=False)
        self._model = self.model_class(tooltips or {}, headings or {}, percents)
        self._model.ticks_changed.connect(self.ticks_changed)
        self._is_measured = True
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setResizeContentsPrecision(50)
        header.setHighlightSections(False)
        self.setItemDelegate(_Padded(self))
        header.setSortIndicator(-1, Qt.AscendingOrder)
        self.setSortingEnabled(True)
        self.selectionModel().selectionChanged.connect(
            lambda: self.rows_selected.emit(self.selected_rows())
        )

    def set_table(self, table: Table | None, columns: Sequence[str] | None = None) -> None:
        """Show the named columns, or all of them."""
        self._model.set_table(table, columns)
        header = self.horizontalHeader()
        if 0 <= header.sortIndicatorSection() < self._model.columnCount():
            self._model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        # Measuring the columns takes longer than all else, so a hidden tab waits until it is shown.
        self._is_measured = False
        if self.isVisible():
            self._measure()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._is_measured:
            self._measure()

    def _measure(self) -> None:
        self._is_measured, header = True, self.horizontalHeader()
        header.setStretchLastSection(False)
        self.resizeColumnsToContents()
        for column in range(self._model.columnCount()):
            self.setColumnWidth(column, min(self.columnWidth(column), self.widest_column))
        header.setStretchLastSection(any(last.is_string for last in self._model.variables[-1:]))

    def set_ticks(self, rows: Iterable[int] | None) -> None:
        """Give each row a box in the first column, and tick these. None takes the boxes away."""
        self._model.ticked = None if rows is None else set(rows)
        self.viewport().update()

    def selected_rows(self) -> list[int]:
        # Qt's own `selectedRows` takes seconds for a large selection.
        spans = self.selectionModel().selection()
        shown = {row for span in spans for row in range(span.top(), span.bottom() + 1)}
        return sorted(self._model.order[[*shown]].tolist())

    def select_rows(self, rows: Iterable[int]) -> None:
        selection = QItemSelection()
        for shown in np.flatnonzero(np.isin(self._model.order, list(rows))).tolist():
            selection.select(self._model.index(shown, 0), self._model.index(shown, 0))
        flags = QItemSelectionModel.ClearAndSelect | QItemSelectionModel.Rows
        self.selectionModel().select(selection, flags)

    def as_html(self) -> str:
        """The first rows as shown, for `report_raw`. Orange's own table report keeps markup."""
        model = self._model
        columns = range(model.columnCount())
        lines = ["".join(f"<th>{escape(model.heading(column))}</th>" for column in columns)]
        for row in model.order[:REPORTED_ROWS]:
            lines.append(
                "".join(f"<td>{escape(model.text(row, column))}</td>" for column in columns)
            )
        more = model.rowCount() - REPORTED_ROWS
        rest = f"<p>and {more:,} more rows</p>" if more > 0 else ""
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{rest}"


class _Padded(QStyledItemDelegate):
    """Keeps a number apart from the text that starts in the next column."""

    def displayText(self, value: str, _locale: Any) -> str:
        return f" {value} ".replace("\n", " ")


def _on_two_lines(heading: str) -> str:
    """Break a long heading at the space nearest its middle, to keep the column narrow."""
    spaces = [place for place, letter in enumerate(heading) if letter == " "]
    if len(heading) < 10 or not spaces:
        return f" {heading} "
    middle = min(spaces, key=lambda place: abs(2 * place - len(heading)))
    return f" {heading[:middle]} \n {heading[middle + 1 :]} "
