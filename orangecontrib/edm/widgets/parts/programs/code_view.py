"""Programs side by side, with patterns or lines marked in them, and the fields for notes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QFont, QFontDatabase, QTextCharFormat, QTextCursor
from AnyQt.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QSplitter,
    QVBoxLayout,
    QWidget,
)

from orangecontrib.edm.widgets.parts.style import color, plain_label

SHOWN_CHARACTERS = 8000
_UNDERLINES = (
    QTextCharFormat.SingleUnderline,
    QTextCharFormat.WaveUnderline,
    QTextCharFormat.DashUnderline,
    QTextCharFormat.DotLine,
    QTextCharFormat.DashDotLine,
)


def code_font() -> QFont:
    return QFontDatabase.systemFont(QFontDatabase.FixedFont)


def marked(index: int | None) -> QTextCharFormat:
    """Code in the colour and underline of a pattern, so that colour is never the only sign."""
    style = QTextCharFormat()
    style.setFont(code_font())
    if index is not None:
        style.setBackground(color(index, 55))
        style.setUnderlineColor(color(index))
        style.setUnderlineStyle(_UNDERLINES[index % len(_UNDERLINES)])
    return style


class CodeView(QWidget):
    def __init__(self, tooltip: str) -> None:
        super().__init__(toolTip=tooltip)
        self.title = plain_label()
        self.title.setWordWrap(False)
        self.title.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.text = QPlainTextEdit(readOnly=True, acceptDrops=False, undoRedoEnabled=False)
        self.text.setFont(code_font())
        self.text.setLineWrapMode(QPlainTextEdit.NoWrap)
        self.text.setTabStopDistance(self.text.fontMetrics().horizontalAdvance("    "))
        self.setLayout(QVBoxLayout())
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.layout().addWidget(self.title)
        self.layout().addWidget(self.text)

    def show_lines(self, title: str, code: str, marked_lines: Collection[int]) -> None:
        """The code with its lines numbered, and some of them marked."""
        text, ranges = "", []
        lines = code[: SHOWN_CHARACTERS + 1].expandtabs(4).split("\n")
        for number, line in enumerate(lines if code else [], 1):
            text += f"{number:3} {line}\n"
            end = len(text) - 1
            if number in marked_lines:
                ranges.append((end - len(line.lstrip()), end, number))
        self.text.setLineWrapMode(QPlainTextEdit.WidgetWidth)
        self.show_code(title, text, [ranges])
        self.text.centerCursor()

    def show_code(
        self, title: str = "", code: str = "", marks: Sequence[Sequence[tuple[int, int, int]]] = ()
    ) -> None:
        """`marks` has each pattern's starts, ends and lines. Of overlaps, the narrowest shows."""
        self.title.setText(title)
        self.text.clear()
        spans = [
            (end - start, start, end, index)
            for index, ranges in enumerate(marks)
            for start, end, _ in ranges
            if end <= SHOWN_CHARACTERS
        ]
        styles: list[int | None] = [None] * min(len(code), SHOWN_CHARACTERS)
        for size, start, end, index in sorted(spans, reverse=True):
            styles[start:end] = [index] * size
        edges = sorted({0, len(styles), *(edge for span in spans for edge in span[1:3])})
        cursor = QTextCursor(self.text.document())
        cursor.beginEditBlock()
        for start, end in pairwise(edges):
            cursor.insertText(code[start:end], marked(styles[start]))
        if len(code) > SHOWN_CHARACTERS:
            cursor.insertText("\n… (the rest is not shown)", marked(None))
        cursor.endEditBlock()
        self.text.moveCursor(QTextCursor.Start)
        if spans:
            cursor.setPosition(min(span[1] for span in spans))
            self.text.setTextCursor(cursor)


class SideBySide(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Horizontal, childrenCollapsible=False)
        self.program = CodeView("The selected program, with what is said above marked in it.")
        self.similar = CodeView("The correct program that is most like it.")
        self.addWidget(self.program)
        self.addWidget(self.similar)

    def show_nothing(self, why: str = "") -> None:
        self.program.show_code(why)
        self.similar.show_code()


def split(direction: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(direction, childrenCollapsible=False)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter


class NoteFields(QWidget):
    """A labelled line for each field of a teacher's note.

    `typed` is called at each key, so that saving the workflow in mid-sentence loses nothing.
    """

    def __init__(
        self,
        fields: Mapping[str, tuple[str, str]],
        typed: Callable[[str, str], None],
        finished: Callable[[], None],
    ) -> None:
        super().__init__()
        self._finished = finished
        form = QFormLayout(self, fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        form.setContentsMargins(0, 0, 0, 0)
        self.edits = {}
        for field, (label, tooltip) in fields.items():
            edit = self.edits[field] = QLineEdit(toolTip=tooltip, placeholderText=tooltip)
            edit.textEdited.connect(lambda text, field=field: typed(field, text.strip()))
            edit.editingFinished.connect(self._finish)
            form.addRow(label, edit)

    def show_note(self, note: Mapping[str, Any] | None) -> None:
        """With None, there is nothing to write a note on."""
        self.setEnabled(note is not None)
        for field, edit in self.edits.items():
            if not edit.isModified():  # It is while the user is typing.
                edit.setText((note or {}).get(field, ""))
                edit.setCursorPosition(0)

    def _finish(self) -> None:
        if self.sender().isModified():
            self.sender().setModified(False)
            self._finished()
