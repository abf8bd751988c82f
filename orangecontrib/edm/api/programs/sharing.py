"""The columns of a table of programs, made safe to share."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.programs import table as columns
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.programs.patterns.mining import Corpus
from orangecontrib.edm.core.programs.reading.columns import CODE_HEADINGS
from orangecontrib.edm.core.programs.recorded import tests_to_text
from orangecontrib.edm.core.programs.sharing import CodeCleaner
from orangecontrib.edm.core.progress import Progress, no_progress, part_of


def shareable_columns(
    table: Table,
    students: Sequence[str] | np.ndarray,
    names: Iterable[str] = (),
    progress: Progress = no_progress,
) -> dict[str, np.ndarray]:
    """New cells, by column, for the code and for what quotes it. Empty if there are no programs.

    `students` says who wrote each row, and `names` are whatever else the students are called.
    """
    code = columns.find_column(table, *CODE_HEADINGS)
    if code is None or code.is_continuous or not columns.holds_code(table, code):
        return {}
    language, codes = (
        columns.table_language(table, code.name),
        text_column(table, code).cells().tolist(),
    )
    cleaner = CodeCleaner(language, codes, [*students], names, part_of(progress, 0, 0.4))
    cleaned = np.array(cleaner.codes(codes, part_of(progress, 0.4, 0.9)), object)
    shareable = {code.name: cleaned}

    errors = columns.find_column(table, columns.PARSE_ERROR)
    if errors is not None:  # the parser's reasons quote the code, so they are found again
        cells = text_column(table, errors).cells().copy()
        unparsed = cells != ""
        again = Corpus.of(cleaned[unparsed].tolist(), language=language).errors
        cells[unparsed] = [error or "Line 1: it could not be read" for error in again]
        shareable[errors.name] = cells
    files = columns.find_column(table, columns.FILES)
    if files is not None:
        cells = text_column(table, files).cells()
        shareable[files.name] = np.array([*map(_numbered_files, cells)], object)
    if columns.TESTS in table.domain:
        results = cleaner.tests(columns.recorded_tests(table))
        shareable[columns.TESTS] = np.array([*map(tests_to_text, results)], object)
    return shareable


def _numbered_files(starts: str) -> str:
    """Lines such as "ann.c:23", which say where each file begins, with numbers for the names."""
    lines = re.findall(r"(?m):(\d{1,6})$", starts)
    return "\n".join(f"file {number}:{line}" for number, line in enumerate(lines, 1))
