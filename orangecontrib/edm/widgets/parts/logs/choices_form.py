"""Step Log's controls: the order of the quizzes, and what the marks mean."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import isnan
from typing import Any

from AnyQt.QtWidgets import QCheckBox, QGridLayout, QListWidget, QSpinBox, QWidget

from orangecontrib.edm.api.logs import GRADEBOOK, LOG, STEP_TABLE
from orangecontrib.edm.api.logs.step_log_form import ReadingAttempt
from orangecontrib.edm.widgets.parts.controls import CheckList, Choice, TextField, fit_to_rows
from orangecontrib.edm.widgets.parts.logs.reader import LogReader
from orangecontrib.edm.widgets.parts.options import OptionBox
from orangecontrib.edm.widgets.parts.style import plain_label

LAYOUTS = {"Guess": None, "A row for each answer": LOG, "A column for each question": GRADEBOOK}
SEPARATORS = {"Guess": None, "One skill a cell": "", **{s: s for s in ";,|+/_"}, "Space": " "}
BLANKS = {"Ask if unclear": None, "No answer": False, "A wrong answer": True}
MOST_LISTED = 200

Shares = Mapping[str, float | None]


class ChoicesForm:
    """Fills a reader's control area. `choose` gets a field of `StepLogChoices` and its value."""

    def __init__(self, reader: LogReader, choose: Callable[[str, Any], None]) -> None:
        self.fields: dict[str, Any] = {}
        self._choose = choose

        box = self.quizzes = reader.option_box("Quizzes, earliest first")
        self._add(box, _DragList, "quiz_order", "", "Drag a quiz to its place.")

        box = self.marks = reader.option_box("Marks")
        self._add(box, ShareBoxes, "shares", "", "What each grade is worth.")
        self._add(box, CheckList, "correct", "Correct", "Tick the values that mean a right answer.")
        self._add(box, TextField, "pass_mark", "Pass mark", "The lowest mark that counts as right.")
        self.fields["pass_mark"].setPlaceholderText("full marks; or type 75% or 3")
        self._add(box, TextField, "absent", "Absent", "Further values that mean no answer.")
        self.fields["absent"].setPlaceholderText("abs, A, -, excused")
        self._add(box, Choice, "blank_is_wrong", "Blanks", "What an empty cell means.")

        box = reader.expert_options("encoding")
        self._add(box, Choice, "layout", "Layout", "How the table holds the answers.")
        self._add(box, Choice, "kc_separator", "Split skills at", "What parts a cell's skills.")
        self._add(
            box, CheckList, "keep_columns", "Also keep", "Further columns, such as a pretest."
        )
        merge = self.fields["merge"] = QCheckBox("Merge an answer's rows for its skills")
        merge.setToolTip("Left apart, such rows give away each other's outcome.")
        merge.clicked.connect(partial(choose, "merge"))
        box.add_row(merge)

    def show(self, found: ReadingAttempt) -> None:
        choices, fields = found.choices, self.fields
        has_few = 0 < len(found.outcomes) <= MOST_LISTED and choices.pass_mark is None
        fields["quiz_order"].offer(found.quizzes)
        fields["shares"].offer(choices.shares)
        fields["correct"].offer(found.outcomes if has_few else (), found.correct)
        fields["pass_mark"].offer("" if choices.pass_mark is None else str(choices.pass_mark))
        fields["absent"].offer(", ".join(map(str, choices.absent)))
        fields["blank_is_wrong"].offer(BLANKS, choices.blank_is_wrong)
        recounting = {"Steps: count tries again": STEP_TABLE} if found.is_steps else {}
        fields["layout"].offer(LAYOUTS | recounting, choices.layout)
        fields["kc_separator"].offer(SEPARATORS, choices.kc_separator)
        fields["keep_columns"].offer(found.spare_headings(), choices.keep_columns or ())
        fields["merge"].setChecked(choices.merge)

        self.quizzes.setVisible(len(found.quizzes) > 1)
        self.marks.setVisible(bool(found.sheets))
        self.marks.show_row(fields["correct"], has_few)
        self.marks.show_row(fields["blank_is_wrong"], found.has_blanks)

    def _add(self, box: OptionBox, kind: type, name: str, label: str, tooltip: str) -> None:
        self.fields[name] = kind(tooltip, partial(self._chosen, name))
        box.add_row(self.fields[name], label)

    def _chosen(self, name: str, value: Any) -> None:
        if name == "absent":
            value = [*filter(None, map(str.strip, value.split(",")))]
        elif name == "pass_mark":
            value = value or None
        self._choose(name, value)


class _DragList(QListWidget):
    def __init__(self, tooltip: str, on_change: Callable[[list[str]], None]) -> None:
        super().__init__(toolTip=tooltip, dragDropMode=QListWidget.InternalMove)
        self.model().rowsMoved.connect(
            lambda: on_change([self.item(row).text() for row in range(self.count())])
        )

    def offer(self, names: Sequence[str]) -> None:
        self.clear()
        self.addItems(names)
        fit_to_rows(self, most=8)


class ShareBoxes(QWidget):
    """A box for each grade's share of the full mark. Below 0%, the grade is no answer."""

    def __init__(self, tooltip: str, on_change: Callable[[Shares], None]) -> None:
        super().__init__(toolTip=tooltip)
        self.boxes: dict[str, QSpinBox] = {}
        self._on_change = on_change
        QGridLayout(self).setContentsMargins(0, 0, 0, 0)

    def shares(self) -> Shares:
        percents = {grade: box.value() for grade, box in self.boxes.items()}
        return {grade: None if value < 0 else value / 100 for grade, value in percents.items()}

    def offer(self, shares: Shares) -> None:
        if shares == self.shares():
            return  # the user may be clicking one of these boxes
        for old in self.findChildren(QWidget):
            old.deleteLater()
        self.boxes = {}
        for place, (grade, share) in enumerate(shares.items()):
            box = QSpinBox(minimum=-5, maximum=100, singleStep=5, suffix="%")
            box.setSpecialValueText("no answer")
            box.setKeyboardTracking(False)
            box.setValue(box.minimum() if share is None or isnan(share) else round(100 * share))
            box.valueChanged.connect(lambda: self._on_change(self.shares()))
            self.boxes[grade] = box
            row, column = divmod(place, 2 if len(shares) <= 12 else 3)
            self.layout().addWidget(plain_label(grade), row, 2 * column)
            self.layout().addWidget(box, row, 2 * column + 1)
