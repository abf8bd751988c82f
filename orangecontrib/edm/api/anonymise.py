"""Codes in place of students, in a table of answers, programs or actions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, Variable

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.frames import TableLike, as_table
from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.programs.table import CODE, PROGRAM
from orangecontrib.edm.api.tables import columns_in_order, make_table, object_array, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.marks.choices import several
from orangecontrib.edm.core.logs.marks.headings import NAME_PARTS, NAMING_HEADINGS, distinct
from orangecontrib.edm.core.logs.marks.students import count_named
from orangecontrib.edm.core.logs.step_log import ranks
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.folds import deal_groups
from orangecontrib.edm.core.tables import pseudonyms
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.writing import write_csv
from orangecontrib.edm.core.words import counted

Key: TypeAlias = PathLike | TableLike

_ROW_NUMBERS = ("Row", "File Row", steps.ORDER)
_USUAL = {*_ROW_NUMBERS, steps.ITEM, steps.SCORE, PROGRAM, CODE}
_FEWEST_TO_TELL = 5  # among fewer students, a column such as Condition can differ for each


@dataclass(frozen=True)
class Anonymised:
    """What `anonymise` gives.

    Attributes
    ----------
    data : the table with codes.
    key : "Student" and "Code", for everyone in the data or in the key that was given.
    coded, cleaned : the columns that now hold codes, and those with names replaced within text.
    students, new_students : how many the data has, and how many of them no key had.
    """

    data: Table
    key: Table
    coded: list[str]
    cleaned: list[str]
    students: int
    new_students: int

    def summary(self) -> str:
        within = f" Names were also replaced within: {listed(self.cleaned)}." * bool(self.cleaned)
        return (
            f"Codes stand for {counted(self.students, 'student')} in: {listed(self.coded)}.{within}"
        )

    def codes(self) -> dict[str, str]:
        return dict(zip(*map(self.key.get_column, pseudonyms.KEY_HEADINGS), strict=True))

    def save_key(self, path: PathLike) -> None:
        """Write the key as a CSV file."""
        write_csv(path, [pseudonyms.KEY_HEADINGS, *self.codes().items()])


def anonymise(
    data: TableLike,
    key: Key | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    shuffle: bool = False,
    earlier: Mapping[str, str] | None = None,
    progress: Progress = no_progress,
) -> Anonymised:
    """Put a random code in place of each student, in every column that names them.

    Parameters
    ----------
    key : an earlier result's key, or its file. Its students keep their codes.
    columns : those that name students, with the student's own first; by default `naming_columns`.
    shuffle : whether to sort the students by their codes, and number the rows again. Otherwise
        the rows keep their places, which may be those of the class list.
    earlier : further codes by name, which join the key only for students who are in the data.
    """
    table = as_table(data)
    if not isinstance(table, Table):
        raise InputError(f"A table is needed, not a {type(table).__name__}. Read the file first.")
    coded = naming_columns(table) if columns is None else several(columns)
    for name in coded:
        if name not in table.domain:
            raise InputError(f"The data has no column '{name}'.")
    if not coded:
        raise InputError(
            "No column of the data seems to name students. Choose those that do or, if each "
            "student has a column, read the table with Step Log first."
        )
    given = (
        {} if key is None else pseudonyms.read_key(as_sheet(as_table(key), pseudonyms.KEY_HEADINGS))
    )
    students = _students(table, coded)
    taken = {*given.values()}
    spare = {name: code for name, code in (earlier or {}).items() if code not in taken}
    by_name = pseudonyms.assign_codes(students.names, given, spare)
    codes = recoded(students.codes, (by_name.get(name, "") for name in students.names))

    # A column of partners has other students' names, and no further name for the row's own.
    others = [pair for pair in _other_names(table, coded, codes) if pair[0] not in by_name]
    finder = pseudonyms.NameFinder([*others, *(given | by_name).items()])
    changed: dict[Variable, Coded] = {}
    variables = columns_in_order(table)
    for index, variable in enumerate(variables):
        progress(index / len(variables))
        if variable.name in coded:
            changed[variable] = _codes_for(table, variable, codes, by_name)
        elif (cleaned := _cleaned(table, variable, finder, codes)) is not None:
            changed[variable] = cleaned
    headings = _cleaned_headings(variables, finder)
    result = _with_columns(table, changed, headings)
    result.name = finder.replace(table.name)
    whole = dict(sorted((given | by_name).items()))
    student, code = map(StringVariable, pseudonyms.KEY_HEADINGS)
    return Anonymised(
        _shuffled(result, codes) if shuffle else result,
        make_table("Key", {student: [*whole], code: [*whole.values()]}),
        coded,
        [headings[variable] for variable in changed if variable.name not in coded]
        + [heading for variable, heading in headings.items() if heading != variable.name],
        len(by_name),
        len({*by_name.values()} - {*given.values()}),
    )


def naming_columns(data: TableLike) -> list[str]:
    """The columns that name students, by their headings or their values. The student's is first."""
    table = as_table(data)
    variables = columns_in_order(table)
    sheet = Sheet("", [variable.name for variable in variables], lambda _columns: iter(()))
    usual = sheet.find_all(*NAMING_HEADINGS)
    usual += sheet.find_all(PROGRAM) if CODE in table.domain else []
    found = [*filter(None, [steps.find_column(table.domain, "student")])]
    found += [variables[column] for column in usual]
    found += [variable for variable in variables if pseudonyms.is_naming_heading(variable.name)]
    found = [
        variable for variable in found if variable.attributes.get(steps.ROLE) in (None, "student")
    ]
    if found and not count_named(text_column(table, found[0])):  # a form's "anonymous"
        found.sort(key=lambda each: (not count_named(text_column(table, each)), each.is_continuous))
    students = text_column(table, found[0]) if found else None
    for variable in variables:
        is_varied = variable.is_string or (variable.is_discrete and len(variable.values) > 2)
        if is_varied and variable not in found and not _is_about_items(variable):
            texts = text_column(table, variable)
            if pseudonyms.holds_addresses(texts.names) or (students and _names(texts, students)):
                found.append(variable)
    return [*dict.fromkeys(variable.name for variable in found)]


def _names(texts: Coded, students: Coded) -> bool:
    """Whether the texts are the students' names, or else another for each student."""
    filled = {*texts.names} - {""}
    shared = [name for name in filled & {*students.names} if not name.isdigit()]
    if len(shared) > len(filled) / 2:
        return True
    count = len(students.names)
    if count < _FEWEST_TO_TELL or len(texts) < 2 * count or len(filled) < 0.9 * count:
        return False
    is_short = max(map(len, filled)) < 80 and not any("\n" in name for name in filled)
    return is_short and not Groups.by(students.codes).varies(texts.codes).any()


def _is_about_items(variable: Variable) -> bool:
    is_usual = variable.name.startswith(("KC (", "Opportunity (", "Problem ", "Step ", steps.ITEM))
    return (
        is_usual
        or variable.name in ("State", "Action", "Exercise", "Quiz")
        or (variable.attributes.get(steps.ROLE) in ("item", "kc", "opportunity"))
    )


def _students(table: Table, coded: Sequence[str]) -> Coded:
    """Each row's student: by the first column, with the other part of a name if that is one."""
    sheet = Sheet("", [*coded], lambda _columns: iter(()))
    firsts, lasts = (sheet.find_all(*headings) for headings in NAME_PARTS)
    parts = next(([a, b] for a in firsts for b in lasts if a != b and 0 in (a, b)), [0])
    texts = [text_column(table, coded[part]) for part in parts]
    students = joined(texts, lambda names: " ".join(filter(None, map(str.strip, names))))
    if (
        PROGRAM in coded[1:] and "" in students.names
    ):  # a file's name may be all that says whose it is
        students = joined([students, text_column(table, PROGRAM)], lambda both: both[0] or both[1])
    return students


def _other_names(table: Table, coded: Sequence[str], codes: Coded) -> list[tuple[str, str]]:
    """What each student is called in the columns that name them."""
    pairs: list[tuple[str, str]] = []
    for name in coded:
        texts = text_column(table, name)
        first = Groups.by(texts.codes, codes.codes).first
        if name != PROGRAM and not Groups.by(codes.codes[first]).varies(texts.codes[first]).any():
            pairs += zip(
                texts.names[texts.codes[first]], codes.names[codes.codes[first]], strict=True
            )
    return [(name, code) for name, code in pairs if code]


def _codes_for(table: Table, variable: Variable, codes: Coded, by_name: Mapping[str, str]) -> Coded:
    """The row's student, unless the cell names another, as a column of partners does."""
    texts = text_column(table, variable)
    if variable.name == PROGRAM:  # they must still differ, and their suffix shows their language
        places = Groups.by(codes.codes).places()
        suffixes = [
            match[0] if (match := re.search(r"\.(py|ipynb|c|java)$", t)) else ""
            for t in texts.cells()
        ]
        rows = zip(codes.cells(), places, suffixes, strict=True)
        return recoded(
            np.arange(len(texts)), (f"{code} {n + 1}{suffix}" for code, n, suffix in rows)
        )
    names_others = sum(name in by_name for name in texts.names) > len({*texts.names} - {""}) / 2
    if names_others and not pseudonyms.is_naming_heading(variable.name):
        return recoded(texts.codes, (name and by_name.get(name, "someone") for name in texts.names))
    return recoded(np.where(texts.is_blank(), len(codes.names), codes.codes), [*codes.names, ""])


def _cleaned(
    table: Table, variable: Variable, finder: pseudonyms.NameFinder, codes: Coded
) -> Coded | None:
    """The column with the names within it replaced; None if it has none."""
    if variable.is_continuous:
        return None
    if variable.is_discrete:  # its list of values goes with it, whether rows have them or not
        if all(finder.replace(value) == value for value in variable.values):
            return None
        return finder.replace_in(text_column(table, variable))
    texts = text_column(table, variable)
    # A question must keep one name for everyone, though it may mention one student's namesake.
    cleaned = finder.replace_in(texts, None if _is_about_items(variable) else codes)
    return None if {*cleaned.names} == {*texts.names} else cleaned


def _cleaned_headings(
    variables: Sequence[Variable], finder: pseudonyms.NameFinder
) -> dict[Variable, str]:
    """A column may be named after a student, as when they rate one another."""
    names = (
        name if pseudonyms.is_naming_heading(name) or name in _USUAL else finder.replace(name)
        for name in (variable.name for variable in variables)
    )
    return dict(zip(variables, distinct(names), strict=True))


def _with_columns(
    table: Table, changed: Mapping[Variable, Coded], headings: Mapping[Variable, str]
) -> Table:
    """New variables are made, since the old ones keep their values and what they came from."""
    old = table.domain
    moved = [each for each in old.variables if each in changed]
    kept = [
        [each for each in part if each not in changed] for part in (old.attributes, old.class_vars)
    ]
    metas = object_array(len(table), len(old.metas) + len(moved))
    variables = []
    for index, variable in enumerate([*old.metas, *moved]):
        if variable not in changed:
            variables.append(variable)
            metas[:, index] = table.metas[:, index]
            continue
        texts = changed[variable]
        if variable.is_discrete:
            values = sorted({*texts.names} - {""})
            places = {value: float(place) for place, value in enumerate(values)}
            new: Variable = DiscreteVariable(variable.name, values)
            metas[:, index] = np.array([places.get(n, np.nan) for n in texts.names])[texts.codes]
        else:
            new = StringVariable(variable.name)
            metas[:, index] = texts.cells()
        new.attributes.update(variable.attributes)
        variables.append(new)
    rest = table.transform(Domain(*kept)) if moved else table
    # The reader's notes can name students, so of the table's attributes only the order is kept.
    order = {"columns": [*headings.values()]}
    renamed = {each.name: name for each, name in headings.items() if name != each.name}
    parts = (
        [each.copy(name=renamed[each.name]) if each.name in renamed else each for each in part]
        for part in (*kept, variables)
    )
    return Table.from_numpy(Domain(*parts), rest.X, rest.Y, metas, table.W, order)


def _shuffled(table: Table, codes: Coded) -> Table:
    """Students in the order of their codes, with nothing left that followed from their names."""
    by_code = np.argsort(np.argsort(codes.names))[codes.codes]
    rows = np.argsort(by_code, kind="stable")
    result = table[rows].copy()
    result.ids = np.sort(result.ids)
    with result.unlocked():
        for variable in result.domain.variables + result.domain.metas:
            is_order = variable.attributes.get(steps.ROLE) == "order"
            if variable.is_continuous and (is_order or variable.name in _ROW_NUMBERS):
                result.set_column(variable, ranks(by_code[rows], result.get_column(variable)))
            elif variable.is_discrete and variable.name == steps.STUDENT_FOLD:
                folds = deal_groups(codes) % len(variable.values)
                result.set_column(variable, folds[codes.codes[rows]].astype(float))
    return result
