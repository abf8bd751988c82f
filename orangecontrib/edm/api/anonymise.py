"""A table of answers, programs or actions, made safe to share.

Each column is given a fate, and only what is known to be safe goes out. The result is built afresh
from those cells. So nothing else that a table carries comes with it: its name, its notes, its
columns' attributes, or how they were computed.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

import numpy as np
import pandas as pd
from Orange.data import (
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
    Variable,
)

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.step_log import step_log_reading
from orangecontrib.edm.api.programs import table as programs
from orangecontrib.edm.api.programs.sharing import shareable_columns
from orangecontrib.edm.api.tables import (
    TableLike,
    as_sheet,
    as_table,
    columns_in_order,
    make_table,
    side_by_side,
    text_column,
)
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, reading_as
from orangecontrib.edm.core.logs.datashop.export import COUNTS, DURATIONS, TIMES
from orangecontrib.edm.core.logs.step_log import ranks
from orangecontrib.edm.core.programs.languages import PROGRAM_SUFFIXES
from orangecontrib.edm.core.programs.reading.columns import CODE_HEADINGS
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.validation import deal_groups
from orangecontrib.edm.core.tables import headings, pseudonyms
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import (
    distinct,
    name_parts,
    several,
)
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.times import read_times
from orangecontrib.edm.core.tables.writing import write_csv
from orangecontrib.edm.core.words import counted


class Fate(Enum):
    """What becomes of a column."""

    STUDENT = auto()  # each cell becomes the student's code
    UNCHANGED = auto()  # its values come from us or from the task, never from a person
    CONTENT = auto()  # questions, skills and the like, from which students' names are removed
    KEPT = auto()  # the user wants it; names within it become codes
    GROUP = auto()  # each value becomes a code of its own
    TIME = auto()  # moved to a made-up date, so that only the intervals remain
    ANSWER = auto()  # words that one student alone typed are left out
    PROGRAM = auto()  # code, or a column that quotes it
    DROPPED = auto()


ROW_NUMBERS = ("Row", "File Row", steps.ORDER)
_NAMING = (
    *headings.STUDENTS, *headings.FIRST_NAMES, *headings.LAST_NAMES, "Your Name", "Author", "Login",
    *headings.STUDENT_NUMBERS,
)  # fmt: skip
_HEADINGS = {
    Fate.TIME: (*headings.ORDERS, *TIMES, "Problem Start Time"),
    Fate.CONTENT: (
        *headings.SKILLS, *headings.QUESTIONS, *headings.VERDICTS, *headings.SCORES,
        *headings.ATTEMPTS, steps.HIERARCHY, "Quiz", "Episode", "Belief",
    ),
    Fate.UNCHANGED: (
        *ROW_NUMBERS, *COUNTS, *DURATIONS, steps.OUTCOME, steps.PRACTICE, steps.STUDENT_FOLD,
        steps.ITEM_FOLD, "Problem View", "Transactions", "Duration (sec)", programs.LINES,
        programs.PROGRAM_FOLD, "State", "Action", "Played Game",
    ),
    Fate.GROUP: (*headings.GROUPS, "Condition", programs.DUPLICATE_GROUP),
    Fate.ANSWER: headings.ANSWERS,
    Fate.DROPPED: ("Arguments",),  # A teacher's reasons quote programs.
}  # fmt: skip
_BY_HEADING = {heading_key(name): fate for fate, names in _HEADINGS.items() for name in names}
_BY_PREFIX = {
    "KC (": Fate.CONTENT,
    "Level (": Fate.CONTENT,
    "Opportunity (": Fate.UNCHANGED,
    "Believes: ": Fate.UNCHANGED,
    "Condition (": Fate.GROUP,
}
_BY_ROLE = {
    "item": Fate.CONTENT,
    "kc": Fate.CONTENT,
    "skill": Fate.CONTENT,
    "quiz": Fate.CONTENT,
    "text": Fate.CONTENT,
    "class": Fate.GROUP,
    "time": Fate.TIME,
    "answer": Fate.ANSWER,
    "opportunity": Fate.UNCHANGED,
    "order": Fate.UNCHANGED,
    "score": Fate.UNCHANGED,
}
_MARK_HEADING = re.compile(r"(?i)\b((pre|post)?test|quiz|exam|score|mark|points)s?\b|^q\W?\d")
_EARLIEST_DATE = 20_000  # 1954 in a spreadsheet's days. Smaller numbers give an order or a length.
_HIGHEST_MARK = 100  # A larger number may be a year, a postcode or an ID.


def naming_columns(data: TableLike) -> list[str]:
    """The columns whose role or heading says that they name students. The student's is first."""
    table = as_table(data)
    variables = [each for each in columns_in_order(table) if _role(each) not in _BY_ROLE]
    usual = [*_NAMING, programs.PROGRAM] if _has_code(table) else _NAMING
    by_key = {heading_key(each.name): each for each in reversed(variables)}
    found = [each for each in variables if _role(each) == "student"]
    found += [by_key[key] for key in map(heading_key, usual) if key in by_key]

    def is_empty(variable: Variable) -> bool:
        return not headings.count_named(text_column(table, variable))

    if found and is_empty(found[0]):  # A form that asks for no address says "anonymous".
        found.sort(key=lambda each: (is_empty(each), each.is_continuous))
    return [*dict.fromkeys(variable.name for variable in found)]


def is_usual_heading(heading: str) -> bool:
    """Whether it is one that readers know, and so cannot be a student's name."""
    return heading_key(heading) in (*_BY_HEADING, *map(heading_key, (*_NAMING, *CODE_HEADINGS)))


def plan_columns(
    table: Table,
    students: Coded,
    replaced: Sequence[str],
    kept: Collection[str],
    of_programs: Collection[str],
) -> dict[Variable, Fate]:
    """The fate of every column, in the order in which a reader meets them."""
    naming = naming_columns(table)
    questions = _questions(table)
    fates = {}
    for variable in columns_in_order(table):
        if variable.name in replaced:
            fates[variable] = Fate.STUDENT
        elif variable.name in kept:
            fates[variable] = Fate.KEPT
        elif variable.name in of_programs:
            fates[variable] = Fate.PROGRAM
        elif variable.name in naming or programs.is_pattern(variable):
            fates[variable] = Fate.DROPPED  # A pattern can quote the text of one program.
        else:
            fates[variable] = _known_fate(table, variable) or _other_fate(
                variable, text_column(table, variable), students, questions
            )
    return fates


def _known_fate(table: Table, variable: Variable) -> Fate | None:
    fate = _BY_ROLE.get(_role(variable)) or _BY_HEADING.get(heading_key(variable.name))
    by_prefix = (each for prefix, each in _BY_PREFIX.items() if variable.name.startswith(prefix))
    fate = fate or next(by_prefix, None)
    if fate and variable.is_time:
        return Fate.TIME
    if fate is Fate.TIME and variable.is_continuous:
        is_count = not (table.get_column(variable) > _EARLIEST_DATE).any()
        return Fate.UNCHANGED if is_count else fate
    return fate


def _other_fate(
    variable: Variable, texts: Coded, students: Coded, questions: Collection[str]
) -> Fate:
    """A column that is none of ours goes out only if it holds marks or forms groups."""
    numbers = pd.to_numeric(texts.names[texts.names != ""], errors="coerce")
    is_small = np.abs(numbers) <= _HIGHEST_MARK
    is_question = variable.name.startswith(tuple(questions))  # Exports add full marks to a heading.
    if is_question and (is_small | np.isnan(numbers)).all():
        return Fate.ANSWER
    if _MARK_HEADING.search(variable.name.replace("_", " ")) and is_small.all():
        return Fate.UNCHANGED
    return Fate.GROUP if pseudonyms.forms_groups(texts, students) else Fate.DROPPED


def _questions(table: Table) -> set[str]:
    """In a gradebook that has not been through Step Log, the questions that it finds."""
    if steps.OUTCOME in table.domain or "Action" in table.domain or _has_code(table):
        return set()
    try:
        answers = step_log_reading(table).data
        return {*text_column(answers, steps.require_column(answers.domain, "item")).names} - {""}
    except InputError:
        return set()


def _has_code(table: Table) -> bool:
    return programs.find_column(table, *CODE_HEADINGS) is not None


def _role(variable: Variable) -> str:
    return str(variable.attributes.get(steps.ROLE))


Key: TypeAlias = PathLike | TableLike
Cells: TypeAlias = Coded | np.ndarray  # texts, or the values that Orange holds

_FIRST_MOMENT = 946_684_800  # 1 January 2000, in seconds since 1970
_SOMEONE = "someone"
_SAFE_ATTRIBUTES = (steps.ROLE, programs.LANGUAGE)


@dataclass(frozen=True)
class Anonymised:
    """What `anonymise` gives.

    Attributes
    ----------
    data : the table to share.
    key : "Student" and "Code", for everyone in the data or in the key that was given.
    groups : for each column of groups, the code of each of its values.
    coded : the columns that now hold students' codes.
    grouped, shifted, dropped, kept : the columns whose values have codes of their own, those whose
        times were moved, those left out, and those kept on request.
    cleaned : the columns from which names or other text were removed.
    students, new_students : how many the data has, and how many of them no key had.
    """

    data: Table
    key: Table
    groups: dict[str, dict[str, str]]
    coded: list[str]
    grouped: list[str]
    shifted: list[str]
    dropped: list[str]
    kept: list[str]
    cleaned: list[str]
    students: int
    new_students: int

    def summary(self) -> str:
        """What became of the columns, in a few sentences."""
        columns = {
            f"Codes stand for {counted(self.students, 'student')} in": self.coded,
            "Groups have codes in": self.grouped,
            "Times now start on 1 January 2000 in": self.shifted,
            "Names or personal text were removed from": self.cleaned,
            "Dropped": self.dropped,
            "Kept as you asked, so read before sharing": self.kept,
        }
        return " ".join(f"{what}: {listed(names)}." for what, names in columns.items() if names)

    def changed(self) -> list[str]:
        """The columns that would go out differently if they were kept."""
        return [*self.dropped, *self.grouped, *self.shifted, *self.cleaned]

    def codes(self) -> dict[str, str]:
        """Each student's code, by name."""
        return dict(zip(*map(self.key.get_column, pseudonyms.KEY_HEADINGS), strict=True))

    def whole_key(self) -> Table:
        """The key with a further row for each group, as `save_key` writes it."""
        if not self.groups:
            return self.key
        by_column = {"": self.codes(), **self.groups}
        rows = [(*pair, column) for column, codes in by_column.items() for pair in codes.items()]
        columns = map(StringVariable, (*pseudonyms.KEY_HEADINGS, pseudonyms.GROUP_HEADING))
        return make_table("Key", dict(zip(columns, zip(*rows, strict=True), strict=True)))

    def save_key(self, path: PathLike) -> None:
        """Write the key as a CSV file."""
        key = self.whole_key()
        write_csv(path, [[each.name for each in key.domain.metas], *key.metas], kind="key")


def anonymise(
    data: TableLike,
    key: Key | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    shuffle: bool = False,
    earlier: Mapping[str, str] | None = None,
    progress: Progress = no_progress,
) -> Anonymised:
    """Put a random code in place of each student, and pass on only what analyses need.

    Other columns are dropped or, where they form groups, coded. The result's `summary` says which.

    Parameters
    ----------
    key : an earlier result's key, or its file. Its students keep their codes.
    columns : those to replace by the student's code, with the student's own first. By default
        they are found by their headings.
    keep : columns to pass on as they are, but for the names of students within them.
    shuffle : whether to sort the students by their codes, and number the rows again. Otherwise
        the rows keep their places, which may be those of the class list.
    earlier : further codes by name, which join the key only for students who are in the data.

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_gradebook.csv"))
    >>> shared = anonymise(steps)
    >>> shared.coded, shared.dropped
    (['Anon Student Id'], [])
    >>> shared.save_key("key.csv")
    """
    table = as_table(data)
    if not isinstance(table, Table):
        raise InputError(f"A table is needed, not a {type(table).__name__}. Read the file first.")
    kept, coded = several(keep), several(columns)
    if columns is None:
        coded = [name for name in naming_columns(table) if name not in kept]
    _check_columns(table, coded, kept)
    groups = {} if key is None else _read_key(key)
    given = groups.pop("", {})
    students = _students(table, coded)
    by_name = pseudonyms.assign_codes(students.names, given, earlier or {})
    codes = recoded(students.codes, (by_name.get(name, "") for name in students.names))
    everyone = dict(sorted((given | by_name).items()))

    naming = (name for name in coded if name != programs.PROGRAM)
    names = [name for column in naming for name in text_column(table, column).names if name]
    safe_code = shareable_columns(table, students.cells(), names, part_of(progress, 0, 0.5))
    fates = plan_columns(table, codes, coded, kept, safe_code)
    rewriter = _Rewriter(table, fates, codes, everyone, groups, safe_code)
    cells = {}
    for index, variable in enumerate(fates):
        progress(0.5 + 0.5 * index / len(fates))
        cells[variable] = rewriter.cells(variable)
    passed = {variable: column for variable, column in cells.items() if column is not None}
    result = _new_table(table, passed, fates, rewriter.safe_headings([*passed]))

    def columns_that_are(fate: Fate) -> list[str]:
        return [variable.name for variable in passed if fates[variable] is fate]

    student, code = map(StringVariable, pseudonyms.KEY_HEADINGS)
    return Anonymised(
        data=_shuffled(result, codes) if shuffle else result,
        key=make_table("Key", {student: [*everyone], code: [*everyone.values()]}),
        groups=rewriter.groups,
        coded=coded,
        grouped=columns_that_are(Fate.GROUP),
        shifted=columns_that_are(Fate.TIME),
        dropped=[variable.name for variable in fates if variable not in passed],
        kept=columns_that_are(Fate.KEPT),
        cleaned=rewriter.cleaned,
        students=len(by_name),
        new_students=len({*by_name.values()} - {*given.values()}),
    )


def _check_columns(table: Table, coded: Sequence[str], kept: Sequence[str]) -> None:
    for name in (*coded, *kept):
        if name not in table.domain:
            raise InputError(f"The data has no column '{name}'.")
    if not coded:
        raise InputError(
            "No column of the data seems to name students. Choose those that do or, if each "
            "student has a column, read the table with Step Log first."
        )


@reading_as("key")
def _read_key(key: Key) -> dict[str, dict[str, str]]:
    return pseudonyms.read_key(as_sheet(as_table(key), pseudonyms.KEY_HEADINGS))


def _students(table: Table, coded: Sequence[str]) -> Coded:
    """Each row's student: by the first column, with the other part of a name if that is one."""
    parts = name_parts(Sheet("", [*coded], lambda _columns: iter(())))
    texts = [text_column(table, coded[part]) for part in (parts if 0 in parts else [0])]
    students = joined(texts, lambda names: " ".join(filter(None, map(str.strip, names))))
    if programs.PROGRAM in coded[1:] and "" in students.names:
        # A file's name may be all that says whose it is.
        files = text_column(table, programs.PROGRAM)
        students = joined([students, files], lambda both: both[0] or both[1])
    return students


class _Rewriter:
    """Gives each column's cells as they may go out, and notes which columns it has cleaned."""

    def __init__(
        self,
        table: Table,
        fates: Mapping[Variable, Fate],
        codes: Coded,
        everyone: Mapping[str, str],
        groups: dict[str, dict[str, str]],
        safe_code: Mapping[str, np.ndarray],
    ) -> None:
        self.table, self.fates, self.codes = table, fates, codes
        self.everyone, self.groups, self.safe_code = everyone, groups, safe_code
        self.cleaned: list[str] = []
        self.times = self._shifted_times()
        names = [*self._other_names(Fate.STUDENT), *everyone.items()]
        # A code in a question about Ann would give Ann's code away. And a question's number
        # stays, though a student has the same one.
        worded = [(name, _SOMEONE) for name, _ in names if not name.isdigit()]
        self.in_content = pseudonyms.NameFinder(worded)
        if Fate.KEPT in fates.values():
            names = [*self._other_names(Fate.DROPPED), *names]
        self.in_kept = pseudonyms.NameFinder(names)

    def cells(self, variable: Variable) -> Cells | None:
        """None for a column that is dropped."""
        fate = self.fates[variable]
        if fate is Fate.TIME and variable.is_continuous and variable not in self.times:
            numbers = self.table.get_column(variable).astype(float)
            return numbers - np.nanmin(numbers) + _FIRST_MOMENT  # It still gives the order.
        if fate in (Fate.DROPPED, Fate.TIME):
            return self.times.get(variable)
        has_no_text = variable.is_continuous and fate not in (Fate.STUDENT, Fate.GROUP)
        if fate is Fate.UNCHANGED or has_no_text:
            return self.table.get_column(variable)
        texts = text_column(self.table, variable)
        if fate is Fate.STUDENT:
            return self._student_codes(variable, texts)
        if fate is Fate.GROUP:
            return self._group_codes(variable, texts)
        safe = self._safe_texts(variable, texts)
        if {*safe.names} != {*texts.names}:
            self.cleaned.append(variable.name)
        return safe

    def safe_headings(self, variables: Sequence[Variable]) -> list[str]:
        """A column may be named after a student, as when they rate one another."""
        safe = []
        for variable in variables:
            finder = self.in_kept if self.fates[variable] is Fate.KEPT else self.in_content
            name = variable.name
            safe.append(name if is_usual_heading(name) else finder.replace(name))
        return distinct(safe)

    def _safe_texts(self, variable: Variable, texts: Coded) -> Coded:
        match self.fates[variable]:
            case Fate.KEPT:
                return self.in_kept.replace_in(texts, self.codes)
            case Fate.PROGRAM:
                return Coded.of(self.safe_code[variable.name])
            case Fate.ANSWER:
                texts = pseudonyms.without_own_words(texts, self.codes)
        return recoded(texts.codes, distinct(map(self.in_content.replace, texts.names)))

    def _student_codes(self, variable: Variable, texts: Coded) -> Coded:
        """The row's student, unless the cell names another, as a column of partners does."""
        if variable.name == programs.PROGRAM:  # Programs' names must still differ.
            numbers = Groups.by(self.codes.codes).places() + 1
            suffixes = map(_language_suffix, texts.cells())
            names = map("{} {}{}".format, self.codes.cells(), numbers, suffixes)
            return recoded(np.arange(len(texts)), names)
        filled = {*texts.names} - {""}
        names_others = len(filled & self.everyone.keys()) > len(filled) / 2
        if names_others and not is_usual_heading(variable.name):
            others = (name and self.everyone.get(name, _SOMEONE) for name in texts.names)
            return recoded(texts.codes, others)
        blank = len(self.codes.names)
        return recoded(np.where(texts.is_blank(), blank, self.codes.codes), [*self.codes.names, ""])

    def _group_codes(self, variable: Variable, texts: Coded) -> Coded:
        codes = pseudonyms.group_codes(texts.names, self.groups.get(variable.name, {}))
        if codes and variable.name != programs.DUPLICATE_GROUP:  # Nobody looks those up.
            self.groups[variable.name] = codes
        return recoded(texts.codes, (codes.get(name, "") for name in texts.names))

    def _other_names(self, fate: Fate) -> list[tuple[str, str]]:
        """What students are called in the columns that have one text for each, with their codes."""
        pairs: list[tuple[str, str]] = []
        for variable, its_fate in self.fates.items():
            if its_fate is not fate or variable.name == programs.PROGRAM:
                continue
            texts = text_column(self.table, variable)
            first = Groups.by(texts.codes, self.codes.codes).first
            if len(first) == len(self.codes.names):
                is_own = pseudonyms.students_with(texts, self.codes)[texts.codes[first]] == 1
                rows = first[is_own | (fate is Fate.STUDENT)]
                pairs += zip(texts.cells()[rows], self.codes.cells()[rows], strict=True)
        # A column of partners has other students' names, and no further name for the row's own.
        return [(name, code) for name, code in pairs if code and name not in self.everyone]

    def _shifted_times(self) -> dict[Variable, np.ndarray]:
        """The columns that can be read as times, all moved together."""
        times = {}
        for variable, fate in self.fates.items():
            if fate is Fate.TIME:
                with suppress(InputError):
                    times[variable] = self._seconds(variable)
        earliest = np.fmin.reduce(np.concatenate([[np.nan], *times.values()]))
        return {variable: column - earliest + _FIRST_MOMENT for variable, column in times.items()}

    def _seconds(self, variable: Variable) -> np.ndarray:
        if variable.is_time:
            return self.table.get_column(variable).astype(float)
        sheet = as_sheet(self.table)
        column = sheet.require(variable.name)
        return read_times(sheet.read([column]), [column], self.codes.codes, None, ReadingNotes())[0]


def _language_suffix(file_name: str) -> str:
    return next(filter(file_name.endswith, PROGRAM_SUFFIXES), "")


def _new_table(
    old: Table,
    columns: Mapping[Variable, Cells],
    fates: Mapping[Variable, Fate],
    names: Sequence[str],
) -> Table:
    """Each column stays a feature, the target or a meta, but text can only be a meta."""
    new = {
        variable: _new_column(old, variable, heading, cells, fates[variable])
        for (variable, cells), heading in zip(columns.items(), names, strict=True)
    }
    features, targets = (
        [each for each in part if each in new and new[each][0].is_primitive()]
        for part in (old.domain.attributes, old.domain.class_vars)
    )
    primitive = {*features, *targets}
    parts = features, targets, [each for each in new if each not in primitive]
    blocks = (
        side_by_side([new[each][1] for each in part], len(old), kind)
        for part, kind in zip(parts, (float, float, object), strict=True)
    )
    domain = Domain(*([new[each][0] for each in part] for part in parts))
    table = Table.from_numpy(domain, *blocks, old.W, {"columns": [*names]})
    table.name = "Anonymised"
    return table


def _new_column(
    table: Table, old: Variable, heading: str, cells: Cells, fate: Fate
) -> tuple[Variable, Cells]:
    if fate is Fate.TIME:
        new, values = TimeVariable(heading, have_date=1, have_time=1), cells
    elif isinstance(cells, np.ndarray):
        new, values = old.copy(compute_value=None, name=heading), cells
    elif old.is_discrete:
        new = DiscreteVariable(heading, _categories(table, old, cells, fate))
        places = {value: place for place, value in enumerate(new.values)}
        values = np.array([places.get(name, np.nan) for name in cells.names], float)[cells.codes]
    else:
        new, values = StringVariable(heading), cells.cells()
    new.attributes = {key: old.attributes[key] for key in _SAFE_ATTRIBUTES if key in old.attributes}
    return new, values


def _categories(table: Table, old: Variable, cells: Coded, fate: Fate) -> list[str]:
    """Only those that some row has, since the others may be students who have left."""
    used = {*cells.names} - {""}
    if fate in (Fate.STUDENT, Fate.GROUP):
        return sorted(used)
    if fate is Fate.CONTENT and old in table.domain.class_vars and used <= {*old.values}:
        return [*old.values]  # A verdict needs all of its values.
    # Quizzes keep the order in which they were taken.
    in_order = cells.codes[np.argsort(table.get_column(old).astype(float))]
    return [name for name in cells.names[pd.unique(in_order)] if name]


def _shuffled(table: Table, codes: Coded) -> Table:
    """Students in the order of their codes, with nothing left that followed from their names."""
    by_code = np.argsort(np.argsort(codes.names))[codes.codes]
    rows = np.argsort(by_code, kind="stable")
    result = table[rows].copy()
    result.ids = np.sort(result.ids)
    with result.unlocked():
        for variable in result.domain.variables + result.domain.metas:
            is_order = variable.attributes.get(steps.ROLE) == "order"
            if variable.is_continuous and (is_order or variable.name in ROW_NUMBERS):
                result.set_column(variable, ranks(by_code[rows], result.get_column(variable)))
            elif variable.is_discrete and variable.name == steps.STUDENT_FOLD:
                folds = deal_groups(codes) % len(variable.values)
                result.set_column(variable, folds[codes.codes[rows]].astype(float))
    return result
