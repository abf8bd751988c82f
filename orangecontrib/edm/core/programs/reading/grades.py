"""Verdicts for files from a sheet that names each file or its student, or from Gradescope."""

from collections.abc import Iterator
from posixpath import dirname

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import (
    PROGRAM_SUFFIXES,
)
from orangecontrib.edm.core.programs.reading.archive import TABLE_SUFFIXES, Archive
from orangecontrib.edm.core.programs.reading.columns import (
    HEADINGS,
    STUDENT_HEADINGS,
    read_column,
    read_verdicts,
    texts_under,
    verdict_column,
    with_whole_names,
)
from orangecontrib.edm.core.programs.reading.files import folders_above
from orangecontrib.edm.core.programs.reading.naming import Names, programs_in_rows
from orangecontrib.edm.core.programs.reading.paths import PLATFORMS
from orangecontrib.edm.core.programs.reading.results import METADATA, GradescopeRecord
from orangecontrib.edm.core.programs.reading.submissions import (
    ProgramOptions,
    Submissions,
)
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.marks import UnknownFullMarks, full_marks_row
from orangecontrib.edm.core.tables.outcomes import no_answers
from orangecontrib.edm.core.tables.sheet import Sheet, listed, open_sheet

_GRADE_WORDS = ("grade", "mark", "verdict", "score", "result")


def apply_grades(
    found: Submissions,
    archive: Archive,
    options: ProgramOptions,
    records: list[GradescopeRecord | None],
) -> str | None:
    """Use the sheet given or, where folders gave no verdicts, the archive's own, or the records.

    Returns the name of the archive's sheet that was used, if any.
    """
    if options.grades:
        sheet = open_sheet(options.grades, HEADINGS, encoding=options.encoding)
        _apply(found, sheet, options)
        return None
    tables, has_verdicts = _tables_for(found, archive), not np.isnan(found.verdicts).all()
    if has_verdicts and not options.verdict:
        unused = [*filter(_called_grades, tables)]
        if unused:
            found.warnings.append(
                f"Verdicts are from the folders' names, not from {listed(unused, most=4)}. To use "
                "that instead, choose it as the sheet of grades."
            )
        tables = []
    sheets = dict(_grade_sheets(found, archive, tables, options))
    if len(sheets) > 1:
        raise InputError(
            f"{archive.name} has several sheets of grades: {listed(sheets)}. Choose one of them."
        )
    for name, sheet in sheets.items():
        _apply(found, sheet, options)
        return name
    because = f"no sheet of grades is used with {archive.name}"
    options.refuse("verdict", because=because)
    if not has_verdicts and any(record and record.score for record in records):
        _apply_records(found, records, options)
    else:
        options.refuse("correct", "pass_mark", because=because)
    return None


def _apply_records(
    found: Submissions, records: list[GradescopeRecord | None], options: ProgramOptions
) -> None:
    scores = Coded.of(np.array([record.score if record else "" for record in records], object))
    full_marks = np.array([record.full_mark if record else np.nan for record in records])
    try:
        found.verdicts = read_verdicts(scores, METADATA, options, full_marks)
    except UnknownFullMarks:
        found.warnings.append(
            f"{METADATA} does not say what its scores are out of. Give a pass mark, or choose "
            "Gradescope's sheet of grades."
        )
    else:
        found.notes.append(f"Verdicts are from the scores in {METADATA}.")
        _warn_of_ungraded(found, METADATA)


def _tables_for(found: Submissions, archive: Archive) -> list[str]:
    """The topmost tables, but for those in another exercise's folder or in one student's."""
    with_programs = folders_above(archive.ending_in(*PROGRAM_SUFFIXES))
    tables = []
    for name in archive.ending_in(*TABLE_SUFFIXES):
        if any(platform.match(name) and platform.match(found.names[0]) for platform in PLATFORMS):
            continue
        home = dirname(name)
        while home not in with_programs:
            home = dirname(home)
        if not home or all(program.startswith(home + "/") for program in found.names):
            tables.append(name)
    top = min((name.count("/") for name in tables), default=0)
    return [name for name in tables if name.count("/") == top][:20]


def _called_grades(name: str) -> bool:
    return any(word in name.rpartition("/")[2].lower() for word in _GRADE_WORDS)


def _grade_sheets(
    found: Submissions, archive: Archive, names: list[str], options: ProgramOptions
) -> Iterator[tuple[str, Sheet]]:
    """Other tables, readable or not, may be data for the programs."""
    for name in names:
        try:
            sheet = archive.sheet(name, HEADINGS)
            if not _called_grades(name):
                sheet, cells = with_whole_names(sheet, sheet.read())
                verdict = _verdict_column(found, sheet, cells, options)
                Names(found.names, found.extras["Student"], found.aliases).column_in(
                    sheet, cells, [verdict]
                )
        except InputError:
            if _called_grades(name):
                raise
        else:
            yield name, sheet


def _verdict_column(found: Submissions, sheet: Sheet, cells: Cells, options: ProgramOptions) -> int:
    column = verdict_column(sheet, cells, options, found.choice.exercise)
    if column is None:
        raise InputError(
            f"It is not clear which column of {sheet.name} holds the verdicts. Give its heading "
            f"as the verdict column. The columns are: {listed(sheet.headings)}."
        )
    return column


def _apply(found: Submissions, sheet: Sheet, options: ProgramOptions) -> None:
    sheet, cells = with_whole_names(sheet, sheet.read())
    verdict = _verdict_column(found, sheet, cells, options)
    is_graded = ~no_answers(cells.text(verdict))
    # Canvas has rows such as "Points Possible" and "Manual Posting" above its students.
    last_label = full_marks_row(cells)
    if last_label is not None:
        is_graded[: last_label + 1] = False
    matched_by, programs = programs_in_rows(found, sheet, cells, is_graded, [verdict])
    if not programs:
        return
    verdicts, source = read_column(sheet, cells, verdict, np.array([*programs]), options)
    graded: dict[int, float] = {}
    for (row, program), value in zip(programs.items(), verdicts, strict=True):
        if not np.isnan(value):
            if graded.setdefault(program, value) != value:
                raise cells.error(row, verdict, f"{found.names[program]} has two verdicts.")
            found.verdicts[program] = value
    found.extras["Arguments"] = np.full(len(found.names), "", object)
    for name, headings in {"Student": STUDENT_HEADINGS, "Arguments": ["Arguments"]}.items():
        texts = texts_under(sheet, cells, *headings)
        given = {(program, texts[row]) for row, program in programs.items() if texts[row]}
        # Where several students share each program, it keeps the name of their team.
        if len(dict(given)) == len(given):
            for program, text in given:
                found.extras[name][program] = text
    found.notes.append(f"Verdicts are from {source}, {matched_by}.")
    _warn_of_ungraded(found, sheet.name)


def _warn_of_ungraded(found: Submissions, source: str) -> None:
    ungraded = np.flatnonzero(np.isnan(found.verdicts))
    if len(ungraded):
        which = listed((found.names[program] for program in ungraded), most=4)
        found.warnings.append(f"{source} gives no verdict for {which}.")
