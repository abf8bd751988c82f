"""Putting someone's own table in the order of practice: by numbers, numbered labels or times."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.logs.marks.choices import StepLogChoices, several
from orangecontrib.edm.core.logs.step_log import ranks
from orangecontrib.edm.core.tables.cells import LAST_EXACT_FLOAT, Cells, parse_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import NO_ANSWER
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.times import read_times


def with_order(sheet: Sheet, cells: Cells, choices: StepLogChoices, account: ReadingNotes) -> Cells:
    """The rows that can be put in order."""
    for heading in several(choices.order):
        is_empty = cells.convert(sheet.require(heading), _is_empty)
        cells = account.without(cells, is_empty, f"No '{heading}' to order it by")
    return cells


def read_order(
    sheet: Sheet, cells: Cells, choices: StepLogChoices, students: Coded, account: ReadingNotes
) -> tuple[np.ndarray, np.ndarray | None, bool]:
    """Each row's place in the order of practice, and `moments` and `is_exact` as in `Answers`."""
    headings = several(choices.order)
    if not headings:
        return np.arange(1.0, len(cells) + 1), None, False
    keys, is_exact = [], False
    for heading in headings:
        column = sheet.require(heading)
        key = _counter(cells, column)
        if key is None:
            dated = _with_date(cells, column)
            (times,) = read_times(dated, [column], students.codes, choices.day_first, account)
            keys.append(times)
            is_exact = bool((times % 60).any())
        else:
            keys.append(key)
            is_exact = heading_key(heading).endswith(("id", "timestamp"))
    account.notes.append(f"Each student's answers are ordered by: {listed(headings)}.")
    return ranks(*keys), Groups.by(*keys).codes, is_exact


def _is_empty(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array([".", *NO_ANSWER])))


def _counter(cells: Cells, column: int) -> np.ndarray | None:
    """The numbers in a column of 17 and 18, or of "Week 2" and "Week 10"; None for other texts."""
    first = re.fullmatch(r"([^\W\d]+[ #.]*)?[-+]?[\d.,]+(e[-+]?\d+)?", cells.cell(0, column), re.I)
    if first is None:
        return None
    label = (first[1] or "").lower()

    def parse(texts: pa.Array) -> np.ndarray:
        unlabelled = pc.replace_substring(pc.utf8_lower(texts), label, "") if label else texts
        return parse_numbers(unlabelled)

    numbers = cells.convert(column, parse)
    if np.isnan(numbers).any():
        return None
    if numbers.max() < LAST_EXACT_FLOAT:
        return numbers
    texts = cells.text(column)  # floats would round such long numbers; Python's integers do not
    if not all(map(str.isdecimal, texts.names)):
        return numbers
    exact = np.array([int(text[:100]) for text in texts.names], dtype=object)
    return np.unique(exact, return_inverse=True)[1][texts.codes].astype(float)


def _with_date(cells: Cells, column: int) -> Cells:
    """The cells with any date put before the times of day in a column."""
    if not re.match(r"\d\d?:", cells.cell(0, column)):
        return cells
    return cells.with_edited(
        column, lambda texts: pc.replace_substring_regex(texts, r"^\s*(\d\d?:)", r"1970-01-01 \1")
    )
