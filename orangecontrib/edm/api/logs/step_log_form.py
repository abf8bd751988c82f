"""Reading as far as possible, for a form that shows what was found and asks for the rest."""

from dataclasses import dataclass, field, replace

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.step_log import (
    SkillsSheet,
    Source,
    finish_reading,
    is_for_recounting,
    lay_out_source,
    open_q_matrix,
    open_source,
)
from orangecontrib.edm.api.logs.step_table import Reading, is_step_table, recounted_reading
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.marks import grid
from orangecontrib.edm.core.logs.marks.answers import Answers, read_answers
from orangecontrib.edm.core.logs.marks.choices import (
    GRADEBOOK,
    LOG,
    STEP_TABLE,
    StepLogChoices,
    fitted,
)
from orangecontrib.edm.core.logs.marks.guessing import OPTIONS
from orangecontrib.edm.core.logs.marks.judging import Selection, judge, make_log, select
from orangecontrib.edm.core.logs.marks.layout import (
    LEFT_OUT,
    MARKS,
    Block,
    Doubt,
    OpenQuestion,
    SheetLayout,
)
from orangecontrib.edm.core.logs.marks.skills import skills_by_item, skills_of
from orangecontrib.edm.core.logs.marks.worksheet import Range
from orangecontrib.edm.core.logs.step_log import QUIZ
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.headings import distinct, several
from orangecontrib.edm.core.tables.marks import Grades, UnfitChoice, read_marks
from orangecontrib.edm.core.tables.outcomes import CORRECT, meaning, plain_word

#: The choices that say what marks mean, and so may not suit other marks.
ABOUT_MARKS = {
    "pass_mark": "The pass mark",
    "correct": "What means correct",
    "blank_is_wrong": "What a blank means",
    "shares": "What the grades are worth",
}

Parts = list[tuple[Range, str]]


@dataclass(frozen=True)
class SavedForm:
    """What a workflow keeps. `judged_prints` are those of the marks that `ABOUT_MARKS` were for."""

    choices: StepLogChoices
    worksheet: str | None = None
    edits: grid.Edits = field(default_factory=dict)
    judged_prints: list[int] = field(default_factory=list)


@dataclass
class ReadingAttempt:
    """What reading has found so far.

    Attributes
    ----------
    choices : with the guesses for the first quiz filled in.
    outcomes, correct : the marks as written, and those that count as right; only where a mark
        means the same for every question.
    has_unfit_choice : whether a saved pass mark or list of correct values was set aside.
    edits : the grid's edits, to keep in place of those given.
    error, doubt : why there is no reading, and the question whose answer would bring one nearer.
    quizzes : their titles, in the order in which they are read.
    ticked : where the questions are that the grid has ticked or unticked, by their places in it.
    """

    choices: StepLogChoices = field(default_factory=StepLogChoices)
    is_steps: bool = False
    platform: str = ""
    worksheets: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    correct: list[str] = field(default_factory=list)
    has_blanks: bool = False
    has_unfit_choice: bool = False
    questions: grid.QuestionGrid | None = None
    prints: list[int] = field(default_factory=list)
    edits: grid.Edits | None = None
    reading: Reading | None = None
    error: InputError | None = None
    sheets: list[SheetLayout] = field(default_factory=list)
    doubt: Doubt | None = None
    quizzes: list[str] = field(default_factory=list)
    ticked: dict[int, tuple[SheetLayout, Range]] = field(default_factory=dict)

    def roles(self, sheet: SheetLayout) -> Parts:
        """As the sheet's own `roles`, with the ticks of the grid."""
        parts = sheet.roles()
        for place, (own_sheet, cells) in self.ticked.items():
            if own_sheet is sheet and self.questions and self.questions.used[place]:
                parts.insert(0, (cells, MARKS))  # below the rows of labels that cross it
            elif own_sheet is sheet:
                parts.append((cells, LEFT_OUT))
        return parts

    def ticked_in(self, sheet: SheetLayout, cells: Range) -> list[int]:
        """The places of the ticked or unticked questions that meet these cells."""
        places = []
        for place, (own_sheet, own) in self.ticked.items():
            corner = max(own.top, cells.top), max(own.left, cells.left)
            if own_sheet is sheet and own.holds(*corner) and cells.holds(*corner):
                places.append(place)
        return places

    def spare_headings(self) -> list[str]:
        """The columns that have no part to play."""
        roles = ["student", "order", *(("kc", "outcome", "item") * (self.choices.layout == LOG))]
        used = {"", *(name for role in roles for name in several(getattr(self.choices, role)))}
        if self.questions is not None and self.choices.layout != LOG:
            used |= {*self.questions.own_names[self.questions.used]}
        return [heading for heading in self.headings if heading not in used]


def attempt_reading(
    source: Source,
    form: SavedForm,
    q_matrix: SkillsSheet | None,
    progress: Progress = no_progress,
    key: SkillsSheet | None = None,
) -> ReadingAttempt:
    """As `step_log_reading`, but setting aside the saved choices that cannot be for this table."""
    found = ReadingAttempt(choices=replace(form.choices, layout=None))
    try:
        _read(found, source, form, q_matrix, key, progress)
    except InputError as error:
        if isinstance(error, OpenQuestion):
            found.doubt = error.doubt
            # If the question is about their order, the quizzes can be dragged instead.
            found.quizzes = error.doubt.replies[0].options.get("quiz_order", found.quizzes)
        found.error = error.with_traceback(None)
    return found


def _read(
    found: ReadingAttempt,
    source: Source,
    form: SavedForm,
    q_matrix: SkillsSheet | None,
    key: SkillsSheet | None,
    progress: Progress,
) -> None:
    found.is_steps, choices = is_step_table(source), form.choices
    files = open_source(source, choices, None)
    if isinstance(source, Table):
        choices = fitted(choices, files[0].sheets[0])
    if key is None and is_for_recounting(source, choices, q_matrix):
        found.choices = StepLogChoices(layout=STEP_TABLE)
        found.reading = recounted_reading(source, progress)
        return
    if len(files) == 1:
        found.worksheets = [sheet.title for sheet in files[0].sheets]
        chosen = [sheet for sheet in files[0].sheets if sheet.title == form.worksheet]
        files = [files[0]._replace(sheets=chosen)] if chosen else files
    matrix = open_q_matrix(q_matrix, choices)
    found.sheets, used_key = lay_out_source(source, files, choices, matrix, key, progress)
    blocks = [block for sheet in found.sheets for block in sheet.blocks]
    block = max(
        blocks, key=lambda each: (not each.problem, bool(each.problem) * each.heads.matches)
    )
    found.choices, found.platform = (
        _with_guesses(fitted(choices, block.heads), block),
        block.platform.name,
    )
    found.headings = [*filter(None, distinct(block.heads.headings))]
    if len(blocks) == 1:
        choices = fitted(choices, block.heads)

    answers = read_answers(found.sheets, choices, used_key, part_of(progress, 0.2, 0.6))
    # Sheets may be named after students, and a dragged order would put the names in the workflow.
    if QUIZ in answers.log.details and not choices.sheet_is_student:
        found.quizzes = answers.titles()
    choices = replace(choices, shares=_shares_met(choices, answers))
    found.choices = replace(found.choices, shares=choices.shares)
    prints = grid.fingerprints(answers)
    all_prints = np.concatenate([*prints.values()])
    found.prints = grid.kept_prints(all_prints)
    found.edits, choices = grid.recall(form.edits, answers, prints, choices)
    selection = select(answers, choices)
    found.has_blanks = bool(selection.is_open_blank.any())
    found.questions = grid.describe(answers, selection, prints)
    found.ticked = _ticked(answers, selection)
    skills = skills_of(answers, selection.is_used, choices, matrix)
    found.questions = replace(found.questions, skills=skills_by_item(answers.items, skills[1]))
    _list_outcomes(found, selection, choices)

    are_new = not grid.are_same_marks(form.judged_prints, all_prints)
    try:
        grades = judge(answers, selection, choices)
        if are_new and form.judged_prints:
            _warn_of_old_choices(answers, choices)
    except UnfitChoice as unfit:
        if not are_new:
            raise
        answers.log.account.caution(f"A choice made for other marks is not used. {unfit}")
        choices = replace(choices, pass_mark=None, correct=None)
        found.choices = replace(found.choices, pass_mark=None, correct=None)
        found.has_unfit_choice = True
        grades = judge(answers, selection, choices)
    found.questions = grid.with_grades(found.questions, answers, selection, grades)
    _list_correct(found, selection, grades)
    log = make_log(answers, selection, grades, skills, choices)
    found.reading = finish_reading(log, answers, progress)


def _with_guesses(choices: StepLogChoices, block: Block) -> StepLogChoices:
    names = distinct(block.heads.headings)
    guesses = {
        option: [names[column] for column in block.columns[role]]
        for role, option in OPTIONS.items()
        if getattr(choices, option) is None
    }
    layout = "" if block.platform.refusal else LOG if block.is_log else GRADEBOOK
    return replace(choices, layout=layout, **guesses)  # type: ignore[arg-type]


def _shares_met(choices: StepLogChoices, answers: Answers) -> dict[str, float | None]:
    written = {*map(plain_word, answers.log.outcomes.names)} if choices.shares else ()
    return {word: share for word, share in choices.shares.items() if plain_word(word) in written}


def _ticked(answers: Answers, selection: Selection) -> dict[int, tuple[SheetLayout, Range]]:
    ticked = {}
    for place, question in answers.questions.items():
        if selection.is_used[place] != selection.is_guessed[place]:
            block = answers.quizzes[answers.quiz_of_item[place]].block
            ticked[place] = block.sheet, block.on_sheet(columns=[question.column])
    return ticked


def _warn_of_old_choices(answers: Answers, choices: StepLogChoices) -> None:
    for name, words in ABOUT_MARKS.items():
        value = getattr(choices, name)
        if value not in (None, {}) and not str(value).endswith("%"):  # a share suits any marks
            answers.log.account.caution(
                f"{words} was chosen for other marks. Check that it suits these, and set it again."
            )


def _list_outcomes(found: ReadingAttempt, selection: Selection, choices: StepLogChoices) -> None:
    marks = selection.marks
    is_met = np.bincount(marks.codes[selection.is_counted], minlength=len(marks.names)) > 0
    written = marks.names[is_met]
    are_unstated = np.isnan(selection.full_marks[selection.is_counted]).all()
    are_out_of_something = any(choices.shares.values()) or not are_unstated
    are_numbers = ~np.isnan(read_marks(written)[0])
    if choices.correct is not None or not (are_out_of_something and are_numbers.any()):
        found.outcomes = sorted({*written}, key=lambda text: (len(text), text))
        # While it is still being asked what the others mean, these are ticked already.
        said = [text for text in written if meaning(text) == CORRECT]
        found.correct = said if choices.correct is None else [*map(str, choices.correct)]


def _list_correct(found: ReadingAttempt, selection: Selection, grades: Grades) -> None:
    if found.outcomes:
        marks = selection.marks
        codes = marks.codes[selection.is_counted][grades.is_correct]
        found.correct = marks.names[np.flatnonzero(np.bincount(codes))].tolist()
