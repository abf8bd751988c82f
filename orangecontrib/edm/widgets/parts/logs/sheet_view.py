"""The user's own sheet, tinted as it is read, with buttons that say what selected cells are."""

from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, QPoint, QRect, QSignalBlocker, Qt, Signal
from AnyQt.QtGui import QColor, QIcon, QPixmap
from AnyQt.QtWidgets import QFrame, QGridLayout, QTabBar, QTableView, QWidget

from orangecontrib.edm.api.logs import ROLES, Doubt, Range, SheetLayout, column_letters
from orangecontrib.edm.api.logs.step_log_form import Parts, ReadingAttempt
from orangecontrib.edm.widgets.parts.logs.choices_form import ShareBoxes, Shares
from orangecontrib.edm.widgets.parts.style import (
    column_of,
    plain_label,
    plain_tooltip,
    push_button,
    row_of,
    text_color,
)

#: Each role's hue, and what its button explains. Roles that stand side by side differ most.
LOOKS = {
    "students": (215, "Students' names, which may take several columns."),
    "marks": (125, "Marks, grades, or right and wrong."),
    "questions": (50, "The questions' names or numbers."),
    "full marks": (20, "What each question is out of."),
    "skills": (280, "What each question tests, with ; between several skills."),
    "answers": (165, "What the students wrote or chose, to be marked against a key."),
    "key": (325, "The right answers."),
    "quiz": (250, "The names of quizzes."),
    "date": (80, "Dates, times or numbers that put the work in order."),
    "class": (350, "The class or group of each student."),
    "IDs": (195, "Numbers or addresses that tell students apart."),
    "attempt": (300, "Which try at the question it is. Only the first counts."),
    "left out": (-1, "Totals, averages, comments and all else that should not be read."),
    "kept": (180, ""),
    "?": (35, ""),  # the cells that a question is about
}
_NAMES = ["", *LOOKS]  # an empty cell has no role
_LEFT_OUT = _NAMES.index("left out")
_NO_CELLS = Range(0, 0, 0, 0)
_BUTTONS_IN_A_ROW = 7
_COLUMNS_MEASURED = 30  # measuring a thousand would freeze the window
_ROWS_SURVEYED = 500  # enough to tell a column's role
_WIDEST_COLUMN, _NARROWEST_BUTTON = 150, 45  # pixels


def _tint(role: str, alpha: int = 60) -> QColor:
    return QColor.fromHsv(LOOKS[role][0], 230, 240, 200 if role == "?" else alpha)


class SheetView(QWidget):
    """It shows and asks. Its owner reads again, and calls `show_sheets` with the result."""

    said = Signal(object, list, str)  # the sheet, its selected ranges, and their role
    replied = Signal(object, object)  # the doubt, and the reply to it

    def __init__(self, save_button: QWidget) -> None:
        super().__init__()
        self.found = ReadingAttempt()
        self.table = _Table(self)
        self.titles = QTabBar(shape=QTabBar.RoundedSouth, expanding=False, drawBase=False)
        self.titles.currentChanged.connect(self._show_current)
        self.note = plain_label()

        palette = QGridLayout(spacing=2)
        for place, role in enumerate(role for role in LOOKS if role in ROLES):
            button = push_button(
                role[0].upper() + role[1:], LOOKS[role][1], partial(self._say, role)
            )
            swatch = QPixmap(12, 12)
            swatch.fill(_tint(role, 130))
            button.setIcon(QIcon(swatch))
            button.setMinimumWidth(_NARROWEST_BUTTON)
            palette.addWidget(button, *divmod(place, _BUTTONS_IN_A_ROW))
        advice = plain_label("To correct the reading, select cells and click what they are.")
        column_of(row_of(advice, save_button), self.table, self.note, self.titles, inside=self)
        self.layout().insertLayout(1, palette)

    def show_sheets(self, found: ReadingAttempt) -> None:
        """Stay on the sheet that is shown, unless the question is about another."""
        self.found = found
        current = found.doubt.sheet if found.doubt else self.titles.currentIndex()
        with QSignalBlocker(self.titles):
            while self.titles.count():
                self.titles.removeTab(0)
            for sheet in found.sheets:
                self.titles.addTab(sheet.title.replace("&", "&&"))
            self.titles.setCurrentIndex(current)
        self.titles.setVisible(len(found.sheets) > 1)
        if found.sheets:
            self._show_current()

    def _show_current(self) -> None:
        current, doubt = self.titles.currentIndex(), self.found.doubt
        sheet = self.found.sheets[current]
        cut_short = "" if sheet.cells.is_whole else "Only the first rows are shown. All are read."
        self.note.setText(sheet.note or cut_short)
        self.note.setVisible(bool(self.note.text()))
        own_doubt = doubt if doubt and doubt.sheet == current else None
        self.table.show_sheet(sheet, self.found.roles(sheet), own_doubt)

    def _say(self, role: str) -> None:
        spans = self.table.selectionModel().selection()
        ranges = [Range(s.top(), s.left(), s.bottom() + 1, s.right() + 1) for s in spans]
        if ranges:
            self.table.clearSelection()  # it would hide the new tint
            self.said.emit(self.found.sheets[self.titles.currentIndex()], ranges, role)


class _Table(QTableView):
    """The cells, with the open question on a card beside those that it is about."""

    def __init__(self, view: SheetView) -> None:
        super().__init__(wordWrap=False)
        self.card = QFrame(self.viewport(), frameShape=QFrame.Box, autoFillBackground=True)
        self.card.setBackgroundRole(view.backgroundRole())
        self.question = plain_label()
        self.shares = ShareBoxes("What each grade is worth.", self._check_shares)
        self.replies = [push_button("", "", partial(self._reply, place)) for place in (0, 1)]
        column_of(self.question, self.shares, row_of(QWidget(), *self.replies), inside=self.card)
        self.card.layout().setContentsMargins(10, 10, 10, 10)
        self.cells = _Model(self)
        self.setModel(self.cells)
        self.horizontalHeader().setDefaultSectionSize(64)
        self.horizontalHeader().setResizeContentsPrecision(20)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)

    def show_sheet(self, sheet: SheetLayout, parts: Parts, doubt: Doubt | None) -> None:
        self.cells.set_sheet(sheet, parts, doubt.cells if doubt else None)
        self.clearSpans()
        for top, left, bottom, right in sheet.cells.merged:
            self.setSpan(top, left, bottom - top, right - left)
        for column in range(_COLUMNS_MEASURED):
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, min(self.columnWidth(column), _WIDEST_COLUMN))
        self.card.setVisible(doubt is not None)
        if doubt:
            self.question.setText(doubt.question)
            for button, reply in zip(self.replies, doubt.replies, strict=True):
                button.setText(reply.button.replace("&", "&&"))
            self.shares.offer(doubt.shares)
            self._check_shares(self.shares.shares())
            self.scrollTo(self.cells.index(*self.cells.doubted[:2]), QTableView.PositionAtCenter)
        self.updateGeometries()

    def _reply(self, place: int) -> None:
        self.card.hide()  # a second click would answer the next question unread
        view = self.parent()
        reply = view.found.doubt.replies[place]
        if self.shares.boxes and "shares" in reply.options:
            reply = reply._replace(options={"shares": self.shares.shares()})
        view.replied.emit(view.found.doubt, reply)

    def _check_shares(self, given: Shares) -> None:
        """Grades that are all worth nothing have not been filled in."""
        self.replies[0].setEnabled(not given or any(given.values()))

    def scrollContentsBy(self, right: int, down: int) -> None:
        super().scrollContentsBy(right, down)
        self._place_card()

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self._place_card()

    def _place_card(self) -> None:
        """On the first side of the doubted cells that has room, and always in sight."""
        top, left, bottom, right = self.cells.doubted
        first, last = self.cells.index(top, left), self.cells.index(bottom - 1, right - 1)
        room = self.viewport().rect()
        cells = self.visualRect(first).united(self.visualRect(last)) & room
        self.card.setMaximumWidth(room.width())
        self.card.adjustSize()
        width, height = self.card.width(), self.card.height()
        corners = (
            cells.topRight(),
            cells.bottomLeft(),
            cells.topLeft() - QPoint(width, 0),
            cells.topLeft() - QPoint(0, height),
        )
        fitting = (corner for corner in corners if room.contains(QRect(corner, self.card.size())))
        bottom_right = QPoint(room.width() - width, room.height() - height)
        self.card.move(next(fitting, bottom_right))


class _Model(QAbstractTableModel):
    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self.roles = np.zeros((0, 0), np.int8)  # by their places in `_NAMES`
        self.doubted = _NO_CELLS

    def set_sheet(self, sheet: SheetLayout, parts: Parts, doubted: Range | None) -> None:
        self.beginResetModel()
        self.cells, self.doubted = sheet.cells, doubted or _NO_CELLS
        self.roles = np.full(sheet.cells.shape, _LEFT_OUT, np.int8)
        for (top, left, bottom, right), role in parts:
            self.roles[top:bottom, left:right] = _NAMES.index(role)
        self.roles[sheet.cells.codes == 0] = 0
        top, left, bottom, right = self.doubted
        self.roles[top:bottom, left:right] = _NAMES.index("?")
        self.column_roles = np.array([*map(_commonest, self.roles[:_ROWS_SURVEYED].T)])
        self.endResetModel()

    def rowCount(self, _parent: QModelIndex | None = None) -> int:
        return self.roles.shape[0]

    def columnCount(self, _parent: QModelIndex | None = None) -> int:
        return self.roles.shape[1]

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        name = _NAMES[self.roles[row, column]]
        if role == Qt.DisplayRole:
            return self.cells.text(row, column)
        if role == Qt.BackgroundRole and name:
            return _tint(name)
        if role == Qt.ForegroundRole and name == "left out":
            return text_color(self.parent(), 140)
        if role == Qt.ToolTipRole and name:
            return plain_tooltip(f"{self.data(index)}\n({name})")
        return None

    def headerData(self, place: int, side: Qt.Orientation, role: int = Qt.DisplayRole) -> Any:
        """A column is labelled with its role, and a row only where it is unlike the others."""
        if role != Qt.DisplayRole or place >= self.roles.shape[side == Qt.Horizontal]:
            return None
        if side == Qt.Horizontal:
            return f"{column_letters(place)}\n{_NAMES[self.column_roles[place]]}"
        row = self.roles[place]
        own = row * (row != self.column_roles)
        is_unlike = 2 * np.count_nonzero(own) >= np.count_nonzero(row)
        return f"{place + 1}  {_NAMES[_commonest(own) * is_unlike]}"


def _commonest(roles: np.ndarray) -> int:
    """The role of most of the filled cells."""
    return int(np.bincount(roles[roles > 0], minlength=1).argmax())
