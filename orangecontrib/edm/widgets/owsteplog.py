from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs import (
    Doubt,
    Range,
    Reply,
    SheetLayout,
    StepLogChoices,
    UnclearDates,
    UnknownFullMarks,
    corrected,
    replied,
    save_corrections,
    write_skills_sheet,
)
from orangecontrib.edm.api.logs.step_log_form import (
    ABOUT_MARKS,
    ReadingAttempt,
    SavedForm,
    attempt_reading,
)
from orangecontrib.edm.widgets.parts.logs.choices_form import ChoicesForm
from orangecontrib.edm.widgets.parts.logs.question_grid import QuestionEditor
from orangecontrib.edm.widgets.parts.logs.reader import LogReader
from orangecontrib.edm.widgets.parts.logs.sheet_view import SheetView
from orangecontrib.edm.widgets.parts.options import choice_option, saved
from orangecontrib.edm.widgets.parts.style import push_button, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

HINT = (
    "Choose or drop your gradebook, a quiz exported from Moodle, Canvas, Forms or the like, or any "
    "table of answers. A workbook, a folder or several files are read as one term.\n\n"
    "Connect filtered answers from a reader to count their tries again."
)
SKILLS_ADVICE = " To tell skills apart, type one beside each question on the tab Questions."
FULL_MARK_ADVICE = " Type them under Full Mark below, or press Highest Is Full."
ASKING = "Please answer the question on the sheet. No data is sent until then."
ASKING_FOR_ORDER = "Please answer the question, or drag the quizzes on the left into their order."
#: The choices that are about a kind of sheet, and so stay when another file is chosen.
LASTING = ("corrections", "shares")


class OWStepLog(LogReader):
    name = "Step Log"
    description = "Read a gradebook, a school platform's quiz, or your own table of answers."
    icon = "icons/step-log.svg"
    priority = 20
    keywords = (
        "gradebook, quiz, marks, grades, test, spreadsheet, excel, csv, file, moodle, canvas, "
        "google forms, microsoft forms, gradescope, blackboard, brightspace, d2l, kahoot, webwork, "
        "assistments, skills, q-matrix, recount, opportunities"
    )
    takes_several_files = True
    window_size = (1240, 660)

    class Inputs:
        data = Input("Data", Table, default=True)
        q_matrix = Input("Q-matrix", Table)
        key = Input("Key", Table)

    sample_name = saved("simulated_gradebook.csv")
    q_matrix_file = saved({})
    key_file = saved({})
    worksheet = choice_option(None, "Sheet", "All the quizzes, or one sheet.")
    chosen = saved({})  # the fields of `StepLogChoices` that the user has set
    question_edits = saved({})  # see core/logs/marks/grid.py
    judged_prints = saved([])

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.q_matrix: Table | None = None
        self.key: Table | None = None
        self.found = ReadingAttempt()
        self._undone_to: list[dict[str, Any]] = []
        self.q_picker = self.extra_picker("q_matrix_file", "Skills sheet (optional)")
        self.key_picker = self.extra_picker("key_file", "Answer key (optional)")
        for picker in self.q_picker, self.key_picker:
            picker.changed.connect(self.restart)
            self.source_box.add_row(picker)
        self.source_box.add("worksheet", "day_first")
        self.form = ChoicesForm(self, self.choose)

        self.undo_button = push_button("Undo", "Take back the last correction.", self._undo)
        start_over = push_button(
            "Start Over", "Forget all corrections and choices.", lambda: self._change({})
        )
        # These two stay in reach when a correction leaves no sheet to show.
        self.buttonsArea.layout().insertWidget(0, self.undo_button)
        self.buttonsArea.layout().insertWidget(1, start_over)
        self.sheet = SheetView(
            push_button(
                "Save Corrections…", "For a script, or for orange-edm.", self._save_corrections
            )
        )
        self.sheet.said.connect(self._correct)
        self.sheet.replied.connect(self._reply)
        self.questions = QuestionEditor()
        self.questions.edited.connect(self._edit_questions)
        self.questions.reset.connect(self._reset_questions)
        self.questions.save.connect(self._save_skills)
        self.view = TableView({steps.SCORE: "The mark as a share of the full mark."})
        self.tabs = tabs_of(
            {"Sheet": self.sheet, "Questions": self.questions, "Answers": self.view}
        )
        self.set_main_area(HINT, self.tabs, self.notes)
        self.restart()

    @classmethod
    def migrate_settings(cls, settings: dict, version: int | None) -> None:
        super().migrate_settings(settings, version)
        # Orange also migrates the defaults for new widgets, which have no "chosen".
        if (version or 0) < 2 and "chosen" in settings:
            # What 0.1.0 and 0.2.0 read without asking still flows, now with a warning.
            settings["chosen"] = settings["chosen"] | {"trusts_guess": True}

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.q_matrix
    def set_q_matrix(self, q_matrix: Table | None) -> None:
        self.q_matrix = q_matrix

    @Inputs.key
    def set_key(self, key: Table | None) -> None:
        self.key = key

    def choose(self, name: str, value: object) -> None:
        """Set one of the `StepLogChoices`. What was said of the old outcomes goes with them."""
        judging = ("correct", "pass_mark")
        is_replaced = name in ("layout", "outcome", *judging)
        void = judging if is_replaced or self.found.has_unfit_choice else ()
        if name in ABOUT_MARKS:
            self.judged_prints = self.found.prints
        kept = {key: old for key, old in self.chosen.items() if key not in void}
        self._change(kept | {name: value})

    def forget_file(self) -> None:
        """The questions' edits stay, as they are kept for each quiz apart."""
        self.chosen = {name: self.chosen[name] for name in LASTING if name in self.chosen}
        self.worksheet, self._undone_to = None, []

    def restart(self) -> None:
        for control in (self.picker, self.controls.use_sample):
            control.setEnabled(self.data is None)
        self.q_picker.setEnabled(self.q_matrix is None)
        self.key_picker.setEnabled(self.key is None)
        self.undo_button.setEnabled(bool(self._undone_to))
        if self.data is None and not self.paths():
            self.clear()
            return
        # A set, because files that were selected together are in no order of the user's.
        source = {*self.paths()} if self.data is None else self.data
        q_matrix = self.q_picker.path or None if self.q_matrix is None else self.q_matrix
        key = self.key_picker.path or None if self.key is None else self.key
        choices = StepLogChoices(**self.chosen, day_first=self.day_first, encoding=self.encoding)
        form = SavedForm(choices, self.worksheet, self.question_edits, self.judged_prints)
        self.run(partial(attempt_reading, source, form, q_matrix, key=key))

    def show_result(self, result: ReadingAttempt | None) -> None:
        found = self.found = result or ReadingAttempt()
        reading = found.reading
        self._keep_edits()
        self._show_form()
        self.sheet.show_sheets(found)
        self.questions.set_grid(found.questions)
        self.view.set_table(
            reading and reading.data, _main_columns(reading.data) if reading else ()
        )
        error = found.doubt.question if found.doubt else str(found.error or "")
        self.show_reading(reading, error)

        contents = found.sheets, found.questions, reading
        self.content.show_content(any(contents))
        if any(contents):
            for place, content in enumerate(contents):
                self.tabs.setTabEnabled(place, bool(content))
        elif error:
            self.content.show_error(error)
        if found.doubt:
            is_about_order = "quiz_order" in found.doubt.replies[0].options
            self.finding.setText(ASKING_FOR_ORDER if is_about_order else ASKING)
            self.tabs.setCurrentWidget(self.sheet)
        elif isinstance(found.error, UnknownFullMarks) and found.questions:
            self.finding.setText(error + FULL_MARK_ADVICE)
            self.tabs.setCurrentWidget(self.questions)
        elif reading and found.questions and not any(found.questions.skills):
            self.finding.setText(reading.summary() + SKILLS_ADVICE)

    def _show_form(self) -> None:
        sheets = self.found.worksheets
        options = {"All quizzes": None} | {name: name for name in sheets}
        self.controls.worksheet.offer(options, self.worksheet if self.worksheet in sheets else None)
        self.source_box.show_row(self.controls.worksheet, len(sheets) > 1)
        has_dates = bool(self.found.choices.order) or isinstance(self.found.error, UnclearDates)
        self.source_box.show_row(self.controls.day_first, has_dates or self.day_first is not None)
        self.form.show(self.found)

    def _change(self, chosen: dict[str, Any]) -> None:
        self._undone_to.append(self.chosen)
        self.chosen = chosen
        self.restart()

    def _undo(self) -> None:
        self.chosen = self._undone_to.pop()
        self.restart()

    def _correct(self, sheet: SheetLayout, ranges: list[Range], role: str) -> None:
        choices = StepLogChoices(**self.chosen)
        for cells in ranges:
            choices = corrected(choices, sheet, cells, role)
            # What is said on the sheet takes the place of an earlier tick in the grid.
            for place in self.found.ticked_in(sheet, cells):
                grid = self.questions.model.grid
                self.question_edits = grid.edited(self.question_edits, [place], "used", [None])
        self._change(self.chosen | {"corrections": choices.corrections})

    def _reply(self, doubt: Doubt, reply: Reply) -> None:
        old = StepLogChoices(**self.chosen)
        if ABOUT_MARKS.keys() & reply.options.keys():
            self.judged_prints = self.found.prints
        new = replied(old, self.found.sheets, doubt, reply)
        self._change(self.chosen | {k: v for k, v in vars(new).items() if v != getattr(old, k)})

    def _save_corrections(self) -> None:
        choices = StepLogChoices(**self.chosen, day_first=self.day_first)
        self.save_file(
            "Save Corrections",
            "corrections.json",
            lambda path, _progress: save_corrections(choices, path),
            beside=self.picker.path,
        )

    def _keep_edits(self) -> None:
        if self.found.edits is not None:
            self.question_edits = self.found.edits
        # Version 0.1.0 stored the ticked columns. Which were unticked shows only once the file is
        # read, so this part of the migration cannot be in `migrate_settings`.
        grid = self.found.questions
        if "questions" in self.chosen and grid is not None:
            rows = np.flatnonzero(grid.used != (grid.doubts == ""))
            used = grid.used[rows].tolist()
            self.question_edits = grid.edited(self.question_edits, rows, "used", used)
            self.chosen = {key: old for key, old in self.chosen.items() if key != "questions"}

    def _edit_questions(self, places: list[int], field: str, values: list[Any]) -> None:
        grid = self.questions.model.grid
        self.question_edits = grid.edited(self.question_edits, places, field, values)
        self.restart()

    def _reset_questions(self) -> None:
        self.question_edits = self.questions.model.grid.forgotten(self.question_edits)
        self.restart()

    def _save_skills(self) -> None:
        grid = self.questions.model.grid
        items, skills = grid.items[grid.used], grid.skills[grid.used]
        in_use = self.q_picker.path
        self.save_file(
            "Save Skills Sheet",
            Path(in_use or "skills").stem + ".csv",
            lambda path, _progress: write_skills_sheet(path, items, skills),
            beside=in_use or self.picker.path,
        )


def _main_columns(data: Table) -> list[str]:
    roles = ("student", "class", "quiz", "item", "answer", "score", "kc", "opportunity")
    columns = [*(steps.find_column(data.domain, role) for role in roles), data.domain.class_var]
    return [column.name for column in columns if column]


if __name__ == "__main__":
    WidgetPreview(OWStepLog).run()
