"""A bar for each answer to a question, and the fields in which an answer gets its tag."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from AnyQt.QtCore import QModelIndex, QRect, QSize, QStringListModel, Qt, Signal
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import (
    QCompleter,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from orangecontrib.edm.widgets.parts.style import color, plain_tooltip, push_button, text_color

BLUE, ORANGE = 0, 1  # places in the palette, for right and wrong answers
PALE = 90  # the opacity of the weaker students' part, out of 255


class AnswerBar(NamedTuple):
    option: int
    text: str
    is_right: bool
    students: int
    stronger: int
    misconception: str


class AnswerBars(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[AnswerBar] = []
        self.setItemDelegate(_BarPainter(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)

    def show_bars(self, bars: Sequence[AnswerBar], chosen: int) -> None:
        """Show the bars, and select that of the chosen option."""
        self.setCurrentRow(-1)
        self.clear()
        self.bars = bars
        for bar in bars:
            item = QListWidgetItem(bar.text, self)
            split = f"{bar.stronger} stronger and {bar.students - bar.stronger} weaker students"
            item.setToolTip(plain_tooltip(f"{bar.text}\n{split}"))
            if bar.option == chosen:
                self.setCurrentItem(item)

    def chosen(self) -> AnswerBar | None:
        return self.bars[self.currentRow()] if self.currentRow() >= 0 else None


class _BarPainter(QStyledItemDelegate):
    """A row has three equal parts: the answer, its bar, and then its count and tag."""

    def sizeHint(self, option: QStyleOptionViewItem, _index: QModelIndex) -> QSize:
        return QSize(1, 2 * option.fontMetrics.height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        view, row = self.parent(), option.rect
        bar, third, gap = view.bars[index.row()], row.width() // 3, row.height() // 5
        if option.state & QStyle.State_Selected:
            painter.fillRect(row, text_color(view, 30))

        def write(text: str, left: int, right: int) -> None:
            place = QRect(left + gap, row.top(), right - left - 2 * gap, row.height())
            shown = option.fontMetrics.elidedText(
                " ".join(text.split()), Qt.ElideRight, place.width()
            )
            painter.setPen(text_color(view))
            painter.drawText(place, Qt.AlignVCenter, shown)

        each = third / max(other.students for other in view.bars)
        whole = QRect(third, row.top() + gap, round(each * bar.students), row.height() - 2 * gap)
        ink = BLUE if bar.is_right else ORANGE
        painter.fillRect(whole, color(ink, PALE))
        painter.fillRect(third, whole.top(), round(each * bar.stronger), whole.height(), color(ink))
        write(f"{'✓' if bar.is_right else '✗'} {bar.text}", 0, third)
        tag = f" · {bar.misconception}" if bar.misconception else ""
        write(f"{bar.students:,}{tag}", whole.right(), row.right())


class TagFields(QWidget):
    """A misconception and its hint. A name that is already in use is completed, with its hint."""

    tagged = Signal(str, str)
    declined = Signal()

    def __init__(self, accept: str, decline: str, decline_tooltip: str) -> None:
        super().__init__()
        self._hints: dict[str, str] = {}
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseInsensitive)
        completer.setFilterMode(Qt.MatchContains)
        self.name = QLineEdit(placeholderText="Name the misconception")
        self.name.setCompleter(completer)
        self.hint = QLineEdit(placeholderText="A hint (optional)")
        self.name.textChanged.connect(self._complete_hint)
        self.accept = push_button(accept, "Keep this name and hint.", self._emit)
        self.decline = push_button(decline, decline_tooltip, self.declined.emit)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for field in self.name, self.hint:
            field.returnPressed.connect(self._emit)
            layout.addWidget(field)
        layout.addWidget(self.accept)
        layout.addWidget(self.decline)

    def offer(self, hints: Mapping[str, str], current: str = "") -> None:
        """Offer these misconceptions, which come with their hints, and show one."""
        self._hints = {name.casefold(): hint for name, hint in hints.items()}
        self._names.setStringList(sorted(hints))
        self.hint.clear()
        self.name.setText(current)
        self._complete_hint(current)

    def _complete_hint(self, name: str) -> None:
        hint = self._hints.get(name.strip().casefold())
        if hint:
            self.hint.setText(hint)

    def _emit(self) -> None:
        name = self.name.text().strip()
        if name:
            self.tagged.emit(name, self.hint.text().strip())
        else:
            self.name.setFocus()
