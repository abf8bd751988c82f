"""Skills as people write them: several in a cell, in a Q-matrix, or typed beside questions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.datashop.export import kc_columns
from orangecontrib.edm.core.logs.datashop.kc_file import look_up
from orangecontrib.edm.core.logs.kc_model import kc_cell, unite_columns, unite_rows
from orangecontrib.edm.core.logs.marks.answers import Answers
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.judging import item_places
from orangecontrib.edm.core.logs.marks.labels import SKILL_HEADING
from orangecontrib.edm.core.logs.marks.layout import SKILL, Block
from orangecontrib.edm.core.students.kcs import SEPARATOR, split_kcs
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, first_filled, recoded, same_text
from orangecontrib.edm.core.tables.headings import QUESTIONS, QUIZZES, SKILLS, names_summary_row
from orangecontrib.edm.core.tables.notes import ReadingNotes, usual_spellings
from orangecontrib.edm.core.tables.outcomes import (
    CORRECT,
    INCORRECT,
    is_among,
    meanings,
    no_answers,
)
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.writing import write_csv

Q_MATRIX_MODEL = "Q-matrix"
ALL_QUESTIONS, OTHER_QUESTIONS = "all questions", "other questions"
_NO_SKILL = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "-", "?")
_LISTED = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]+))""")
_NO_SKILL_HEADINGS = ("total", "sum", "points", "marks", "weight", "difficulty")


def read_skills(columns: Sequence[Coded], separator: str | None, account: ReadingNotes) -> Coded:
    """The skills in these columns, as cells of KCs. Without a `separator`, one is guessed."""
    kcs = unite_columns(columns)
    kcs = recoded(kcs.codes, ("" if cell in _NO_SKILL else cell for cell in kcs.names))
    if not separator and all(cell[0] + cell[-1] == "[]" for cell in kcs.names if cell):
        kcs = unite_columns([recoded(kcs.codes, map(_unlisted, kcs.names))])
    if separator is None and (separator := _guess_separator(kcs.names)):
        account.notes.append(f"Skills that share a cell are split at '{separator}'.")
    if separator:
        cells = (cell.replace(separator, SEPARATOR) for cell in kcs.names)
        kcs = unite_columns([recoded(kcs.codes, cells)])

    spellings = usual_spellings(
        [kc for cell in kcs.names for kc in split_kcs(cell)], "Skills", account
    )
    if not spellings:
        return kcs
    cells = (SEPARATOR.join(spellings.get(kc, kc) for kc in split_kcs(cell)) for cell in kcs.names)
    return unite_columns([recoded(kcs.codes, cells)])


def _unlisted(cell: str) -> str:
    """The KCs of a list as Python and JSON write it: ['add', 'carry'] or [3, 7]."""
    return SEPARATOR.join(map("".join, _LISTED.findall(cell[1:-1])))


def _guess_separator(cells: np.ndarray) -> str:
    """Commas and the like turn up within names too, so their parts must also stand alone."""
    alone = {cell.casefold() for cell in cells}
    if any(SEPARATOR in cell for cell in cells):
        return ""
    for separator in ";|\n,+/_&":
        lists = [cell for cell in cells if separator in cell]
        parts = {part.strip().casefold() for cell in lists for part in cell.split(separator)}
        are_numbers = all(map(str.isdigit, parts)) and any(map(str.isdigit, alone))
        if lists and (separator in ";|\n" or are_numbers or len(parts & alone) > len(parts) / 2):
            return separator
    return ""


@dataclass(frozen=True)
class QMatrix:
    """A row of `kcs` for each row of `items`, in which an item may come several times."""

    name: str
    items: Coded
    kcs: Coded
    notes: list[str]


def read_q_matrix(sheet: Sheet, separator: str | None) -> QMatrix:
    """Items beside the names of their skills, or a grid of ticks with the items on either side."""
    account, cells = ReadingNotes(), sheet.read()
    item, skill = sheet.find(*QUESTIONS), sheet.find(*SKILLS)
    side = next(column for column in (item, skill, 0) if column is not None)
    labels = cells.text(side)
    cells = cells.where(~np.array([*map(names_summary_row, labels.names)], bool)[labels.codes])
    account.require_rows(cells)
    others = [column for column, name in enumerate(sheet.headings) if name and column != side]
    ticks = _tick_columns(cells, [column for column in others if column != skill])

    if side == skill and len(ticks) > 1:
        rows, columns = np.nonzero(np.column_stack([*ticks.values()]))
        items = recoded(columns, (sheet.headings[column] for column in ticks))
        return QMatrix(sheet.name, items, cells.text(side).take(rows), [])
    if side == skill and others:
        side, others = others[0], [side, *others[1:]]
    named = [
        c
        for c in others
        if c == skill or (SKILL_HEADING.match(sheet.headings[c]) and c not in ticks)
    ]
    if not named and not ticks and len(others) == 1:
        named = others
    if named:
        kcs = read_skills([*map(cells.text, named)], separator, account)
    elif ticks:
        kcs = unite_columns(
            [recoded(t.astype(int), ["", sheet.headings[c]]) for c, t in ticks.items()]
        )
        if ignored := [sheet.headings[column] for column in others if column not in ticks]:
            account.notes.append(f"Not taken for skills in {sheet.name}: {listed(ignored)}.")
    else:
        raise InputError(
            f"{sheet.name} is not a Q-matrix. It needs a column of items, and either a column "
            "'Skill', or a column for each skill with 1 or x where an item needs it."
        )
    if named and (quiz := sheet.find(*QUIZZES)) is not None and quiz not in (side, *named):
        cells, side = cells.with_joined([quiz, side], " "), quiz
    return QMatrix(sheet.name, cells.text(side), kcs, account.notes)


def write_skills_sheet(path: PathLike, items: Iterable[str], skills: Iterable[str]) -> None:
    """Write a Q-matrix as CSV: each question beside its skills, which semicolons part."""
    write_csv(path, [("Question", "Skill"), *zip(items, skills, strict=True)], "skills")


def _tick_columns(cells: Cells, columns: Sequence[int]) -> dict[int, np.ndarray]:
    """The rows that are ticked, in each column that holds ticks."""
    ticks = {}
    for column in columns:
        if cells.headings[column].casefold() in _NO_SKILL_HEADINGS:
            continue
        words = meanings(cells.text(column))
        is_ticked = is_among(words, CORRECT, "x")
        is_odd = ~(is_ticked | is_among(words, INCORRECT) | no_answers(words))
        if not is_odd.any():
            ticks[column] = is_ticked
        elif is_odd.mean() < 0.3 and is_among(words, INCORRECT, "x").any():
            index = int(is_odd.argmax())
            problem = f"'{cells.cell(index, column)[:60]}' is neither 1 nor 0, x or empty."
            raise cells.error(index, column, problem)
    return ticks


def skills_of(
    answers: Answers, is_used: np.ndarray, choices: StepLogChoices, q_matrix: QMatrix | None
) -> tuple[str, Coded]:
    """The skill model's name, and the skills of every answer. `is_used` marks items."""
    items, notes = answers.items, answers.notes
    typed = {item: skills for item, skills in choices.skills.items() if skills}
    model = _model_name(answers.quizzes[0].block)
    if q_matrix is not None:
        model, kcs = Q_MATRIX_MODEL, recoded(items.codes, _looked_up(answers, q_matrix))
        notes.notes += q_matrix.notes
    elif SKILL in answers.texts:
        kcs = read_skills([answers.texts[SKILL]], choices.kc_separator, notes)
        others = ("" if SKILL in quiz.texts else OTHER_QUESTIONS for quiz in answers.quizzes)
        kcs = first_filled(kcs, recoded(answers.quiz, others))
    else:
        model, kcs = "Skills", same_text(OTHER_QUESTIONS if typed else ALL_QUESTIONS, len(items))
        if not typed:
            notes.notes.append(
                "All questions count as one skill. To tell skills apart, type them beside the "
                "questions, or add a skills sheet (Q-matrix)."
            )
    if typed:
        cells = np.full(len(items.names), "", dtype=object)
        lists = (re.split(r"[;\n]", s) if isinstance(s, str) else s for s in typed.values())
        cells[item_places(answers, typed)] = [*map(kc_cell, lists)]
        kcs = read_skills([first_filled(recoded(items.codes, cells), kcs)], "", notes)
    if answers.questions or q_matrix is not None or typed:
        is_named = ((kcs.names != "") & (kcs.names != OTHER_QUESTIONS))[kcs.codes]
        is_lacking = is_used & (np.bincount(items.codes[is_named], minlength=len(is_used)) == 0)
        if is_lacking.any():
            fate = "left out" if "" in kcs.names else f"counted as '{OTHER_QUESTIONS}'"
            notes.caution(f"Without a skill yet, and so {fate}: {listed(items.names[is_lacking])}.")
    return model, kcs


def skills_by_item(items: Coded, kcs: Coded) -> np.ndarray:
    """For each item, the skills of any of its answers, parted by semicolons."""
    groups = Groups.by(items.codes)
    united = unite_rows(groups, kcs)
    unnamed = (ALL_QUESTIONS, OTHER_QUESTIONS)
    texts = ["" if cell in unnamed else cell.replace(SEPARATOR, "; ") for cell in united.names]
    skills = np.full(len(items.names), "", dtype=object)
    skills[items.codes[groups.first]] = np.array(texts, dtype=object)[united.codes]
    return skills


def _model_name(block: Block) -> str:
    """A table's skills are called after their column."""
    for column in block.columns[SKILL]:
        named = (name for name, columns in kc_columns(block.heads).items() if column in columns)
        return next(named, block.headings[column] or "Skills")
    return "Skills"


def _looked_up(answers: Answers, q_matrix: QMatrix) -> np.ndarray:
    """Each item's skills, by its name with its quiz or, where that is no guess, without."""
    if answers.log.items is None:
        sheet = answers.quizzes[0].block.heads
        raise InputError(
            f"Choose the item column of {sheet.name}. Its columns are: {listed(sheet.headings)}."
        )
    names = Coded.of(answers.listed_as(q_matrix.items.names))
    kcs = look_up(names, q_matrix.items, q_matrix.kcs).cells()
    if (kcs == "").all():
        raise InputError(
            f"{q_matrix.name} gives a skill to none of the items. It lists "
            f"{listed(q_matrix.items.names, 3)}, while the answers are to "
            f"{listed(answers.items.names, 3)}. Name the items alike or, if the first column holds "
            "skills, head it 'Skill'."
        )
    return kcs
