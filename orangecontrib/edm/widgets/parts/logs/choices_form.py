"""Step Log's controls: what the columns are, and what the marks mean."""

from collections.abc import Callable
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QCheckBox

from orangecontrib.edm.api.logs import (
    GRADEBOOK,
    LOG,
    STEP_TABLE,
    UnclearDates,
    several,
)
from orangecontrib.edm.api.logs.step_log_form import ReadingAttempt
from orangecontrib.edm.widgets.parts.controls import CheckList, Choice, TextField
from orangecontrib.edm.widgets.parts.logs.reader import LogReader
from orangecontrib.edm.widgets.parts.options import OptionBox

LAYOUTS = {"A row for each answer": LOG, "A column for each question": GRADEBOOK}
SEPARATORS = {"Guess": None, "One skill a cell": "", **{s: s for s in ";,|+/_"}, "Space": " "}
BLANKS = {"Ask if unclear": None, "No answer": False, "A wrong answer": True}
COLUMNS = {
    "student": ("Student", "The column that says who answered."),
    "item": ("Question", "The column that names the question (item)."),
    "kc": ("Skill", "The column that names the skill (KC), or skills, that the answer needed."),
    "outcome": ("Outcome", "The column that says whether the answer was right, or its mark."),
    "order": ("Order", "A time or number that puts each student's rows in the order of practice."),
    "attempt": ("Try", "The column that numbers the tries at a question. Only the first counts."),
}
MOST_LISTED = 200


class ChoicesForm:
    """Fills a reader's control area. `choose` gets a field of `StepLogChoices` and its value."""

    def __init__(self, reader: LogReader, choose: Callable[[str, Any], None]) -> None:
        self.fields: dict[str, Any] = {}
        self._choose = choose

        box = self.columns = reader.option_box("Columns")
        self._add(box, Choice, "layout", "Layout", "How the table holds the answers.")
        for name, (label, tooltip) in COLUMNS.items():
            self._add(box, Choice, name, label, tooltip)
        box.add("day_first")
        self.fields["day_first"] = reader.controls.day_first

        box = self.marks = reader.option_box("Marks")
        self._add(box, CheckList, "correct", "Correct", "Tick the values that mean a right answer.")
        self._add(box, TextField, "pass_mark", "Pass mark", "The lowest mark that counts as right.")
        self.fields["pass_mark"].setPlaceholderText("full marks; or type 75% or 3")
        self._add(box, TextField, "absent", "Absent", "Further values that mean no answer.")
        self.fields["absent"].setPlaceholderText("abs, A, -, excused")
        self._add(box, Choice, "blank_is_wrong", "Blanks", "What an empty cell means.")

        box = reader.expert_options("encoding")
        self._add(
            box, Choice, "kc_separator", "Split skills at", "What parts the skills in a cell."
        )
        self._add(
            box, CheckList, "keep_columns", "Also keep", "Further columns, such as the class."
        )
        merge = self.fields["merge"] = QCheckBox("Merge an answer's rows for its skills")
        merge.setToolTip("Left apart, such rows give away each other's outcome.")
        merge.clicked.connect(partial(choose, "merge"))
        box.add_row(merge)

    def show(self, found: ReadingAttempt, *, has_q_matrix: bool) -> None:
        choices, fields = found.choices, self.fields
        layouts = LAYOUTS | ({"Steps: count tries again": STEP_TABLE} if found.is_steps else {})
        fields["layout"].offer(layouts, choices.layout)
        for name in COLUMNS:
            current = several(getattr(choices, name))
            none = "(as the rows stand)" if name == "order" else "(none)"
            options: dict[str, object] = {none: ""} | {text: text for text in found.headings}
            if len(current) > 1 or current == [""]:
                options[" + ".join(current) or "(the column with no heading)"] = current
            fields[name].offer(
                options, current if current in options.values() else "".join(current)
            )
        has_few = 0 < len(found.outcomes) <= MOST_LISTED and choices.pass_mark is None
        fields["correct"].offer(found.outcomes if has_few else (), found.correct)
        fields["pass_mark"].offer("" if choices.pass_mark is None else str(choices.pass_mark))
        fields["absent"].offer(", ".join(map(str, choices.absent)))
        fields["blank_is_wrong"].offer(BLANKS, choices.blank_is_wrong)
        fields["kc_separator"].offer(SEPARATORS, choices.kc_separator)
        spare = found.spare_headings()
        fields["keep_columns"].offer(spare, choices.keep_columns or ())
        fields["merge"].setChecked(choices.merge)

        is_log = choices.layout == LOG
        is_own = is_log or choices.layout == GRADEBOOK
        shown = dict.fromkeys(("outcome", "item", "attempt", "merge"), is_log) | {
            "layout": choices.layout is not None,
            "student": is_own,
            "kc": is_log and not has_q_matrix,
            "order": is_own,
            "day_first": bool(choices.order)
            or choices.day_first is not None
            or isinstance(found.error, UnclearDates),
            "correct": has_few,
            "blank_is_wrong": found.has_blanks,
            "keep_columns": is_own and bool(spare),
        }
        for name, is_shown in shown.items():
            fields[name].parent().show_row(fields[name], is_shown)
        self.columns.setVisible(shown["layout"])
        self.marks.setVisible(found.questions is not None)

    def _add(self, box: OptionBox, kind: type, name: str, label: str, tooltip: str) -> None:
        self.fields[name] = kind(tooltip, partial(self._chosen, name))
        box.add_row(self.fields[name], label)

    def _chosen(self, name: str, value: Any) -> None:
        if name == "absent":
            value = [*filter(None, map(str.strip, value.split(",")))]
        self._choose(name, value or None if name == "pass_mark" else value)
