"""Verdicts for .py files from a sheet that names each file, or its student."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.cells import Cells
from orangecontrib.edm.core.logs.outcomes import plain_word
from orangecontrib.edm.core.logs.sheet import Sheet, listed, open_sheet
from orangecontrib.edm.core.patterns.reading import columns
from orangecontrib.edm.core.patterns.reading.archive import Archive
from orangecontrib.edm.core.patterns.reading.submissions import Options, Submissions, same_exercise

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def apply_grades(found: Submissions, archive: Archive, options: Options) -> str | None:
    """Use the sheet given or, where folders gave no verdicts, the archive's own.

    Returns the name of the archive's file that was used, if any.
    """
    if options.grades:
        _apply(found, open_sheet(options.grades, columns.HEADINGS), options)
        return None
    if not np.isnan(found.verdicts).all():
        return None
    tables = archive.ending_in(*TABLE_SUFFIXES)
    top = min((name.count("/") for name in tables), default=0)
    sheets = dict(_grade_sheets(archive, [name for name in tables if name.count("/") == top][:20]))
    if len(sheets) > 1:
        raise InputError(
            f"{archive.name} has several sheets of grades: {listed(sheets)}. Choose one of them."
        )
    for sheet in sheets.values():
        _apply(found, sheet, options)
    return min(sheets, default=None)


def _grade_sheets(archive: Archive, names: list[str]) -> Iterator[tuple[str, Sheet]]:
    """Other tables, readable or not, may be data for the programs."""
    for name in names:
        called_so = any(word in name.lower() for word in ("grade", "mark", "verdict", "score"))
        try:
            sheet = archive.sheet(name, columns.HEADINGS)
        except InputError:
            if called_so:
                raise
            continue
        if called_so or sheet.find(*columns.VERDICT_HEADINGS) is not None:
            yield name, sheet


def _apply(found: Submissions, sheet: Sheet, options: Options) -> None:
    cells = sheet.read()
    verdict = columns.verdict_column(sheet, cells, options)
    if verdict is None:
        verdict = sheet.require("Verdict")
    rows = _rows_of_exercise(sheet, cells, found.choice.exercise)
    source = f"{sheet.name}, column '{sheet.headings[verdict]}'"
    verdicts = columns.read_verdicts(cells.text(verdict).take(rows), source, options)

    files = _files_by_key(found)
    keys = {column: [*map(_key, cells.text(column).cells()[rows])] for column in cells.columns}
    hits = {column: len(files.keys() & keys[column]) for column in keys if column != verdict}
    if not any(hits.values()):
        raise InputError(
            f"No column of {sheet.name} names any of the programs, such as {found.names[0]}. "
            "Add a column 'File' with their file names."
        )
    naming = max(hits, key=lambda column: hits[column])
    extras = {
        "Student": columns.texts_under(sheet, cells, *columns.STUDENT_HEADINGS),
        "Arguments": columns.texts_under(sheet, cells, "Arguments"),
    }
    found.extras["Arguments"] = np.full(len(found.names), "", object)
    graded: dict[int, float] = {}
    unmatched = []
    for row, key, value in zip(rows.tolist(), keys[naming], verdicts, strict=True):
        if key not in files:
            unmatched.append(f"row {cells.rows[row]}")
            continue
        program, *more = files[key]
        if more:
            both = listed([found.names[program], found.names[more[0]]])
            raise cells.error(row, naming, f"it fits several files ({both}). Give the file's path.")
        if not np.isnan(value):
            if graded.setdefault(program, value) != value:
                raise cells.error(row, verdict, f"{found.names[program]} has two verdicts.")
            found.verdicts[program] = value
        for name, texts in extras.items():
            found.extras[name][program] = texts[row] or found.extras[name][program]
    found.notes.append(f"Verdicts are from {source}.")
    if unmatched:
        found.warnings.append(f"In {sheet.name}, no program fits {listed(unmatched, most=4)}.")


def _rows_of_exercise(sheet: Sheet, cells: Cells, exercise: str) -> np.ndarray:
    texts = columns.texts_under(sheet, cells, *columns.EXERCISE_HEADINGS)
    mine = np.flatnonzero([bool(text) and same_exercise(text, exercise) for text in texts])
    return mine if len(mine) else np.arange(len(cells))


def _files_by_key(found: Submissions) -> dict[str, list[int]]:
    """A file answers to its student's folder, and to any ending of its path."""
    files = defaultdict(list)
    for index, (name, student) in enumerate(zip(found.names, found.extras["Student"], strict=True)):
        parts = _key(name).split("/")
        for key in {"/".join(parts[start:]) for start in range(len(parts))} | {_key(student)}:
            files[key].append(index)
    return {key: indices for key, indices in files.items() if key}


def _key(name: str) -> str:
    # Spreadsheets drop the zeros that lead a number.
    key = plain_word(name).replace("\\", "/").removeprefix("./").removesuffix(".py")
    folder, slash, stem = key.rpartition("/")
    return folder + slash + ((stem.lstrip("0") or "0") if stem.isdigit() else stem)
