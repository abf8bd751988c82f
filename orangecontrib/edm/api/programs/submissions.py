"""A table of programs as the plain data that feedback works on."""

import re
from collections import Counter

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.programs.feedback.program import Program, tidied_code
from orangecontrib.edm.core.programs.reading.columns import STUDENT_HEADINGS, verdict_word
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT


def programs_of(data: Table, code: str | None = None) -> list[Program]:
    cells = text_column(data, names.require_code(data, code)).cells()
    codes = map(tidied_code, cells)
    verdicts = names.verdicts(data)
    if data.domain.class_var is None:  # as in a data frame, or a file with no roles
        words = map(verdict_word, names.texts(data, names.VERDICT))
        verdicts = np.array([word * (word in (CORRECT, INCORRECT)) for word in words], object)
    order = names.find_column(data, names.ATTEMPT)
    numbered = order is not None and order.is_continuous
    attempts = np.nan_to_num(data.get_column(order)) if numbered else np.zeros(len(data))
    titles = names.program_names(data)
    # A program with no student is told apart by its name, so no two may share one.
    students, times = names.texts(data, *STUDENT_HEADINGS), Counter(titles)
    unique = [
        title if student or times[title] == 1 else f"{title} (row {row})"
        for row, (title, student) in enumerate(zip(titles, students, strict=True), 1)
    ]
    files = map(_files, names.texts(data, names.FILES))
    tests = names.recorded_tests(data)
    return list(map(Program, codes, verdicts, students, unique, attempts.tolist(), files, tests))


def _files(cell: str) -> tuple[tuple[int, str], ...]:
    found = re.findall(r"^(.+):(\d{1,9})$", cell, re.MULTILINE)
    return tuple((int(first), name) for name, first in found)
