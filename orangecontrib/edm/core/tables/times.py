"""Dates and times as people and programs write them, in seconds since 1970."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.tables.cells import Cells, parse_numbers
from orangecontrib.edm.core.tables.coded import stable_order
from orangecontrib.edm.core.tables.notes import ReadingNotes

_FIRST = {False: "month", True: "day"}
_DAY = 86_400
_SPREADSHEET_1970 = 25_569  # spreadsheets count days from 1900
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = (
    r"(?i)^(?P<date>[^:]*?\d)\.?"
    r"(?:(?:[T_]|,? +(?:at )?)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,:]\d+)?))? ?(?:(?P<half>[AP])\.? ?M\.?)? ?(?:Z|[A-Z]{3,4})?"
    r"(?:(?P<zone>[+-]\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)
_NOT_A_TIME = (
    "is not a date and time such as 2024-01-31 14:05:09. If a spreadsheet has cut the times "
    "short, use the file as it was first exported."
)


def read_times(
    cells: Cells,
    columns: Sequence[int],
    students: np.ndarray,
    day_first: bool | None,
    account: ReadingNotes,
) -> list[np.ndarray]:
    """The times in each column, NaN where there is none.

    Where dates such as 01/02/2024 read both ways, the first column decides: by the reading that
    keeps each student's rows in order.
    """
    both = [cells.convert(column, partial(_parse, cells, column)) for column in columns]
    readings = {False: [times.real for times in both], True: [times.imag for times in both]}
    allowed = [False, True] if day_first is None else [day_first]
    possible = [way for way in allowed if not any(np.isinf(t).any() for t in readings[way])]
    if not possible:
        impossible = np.isinf(readings[allowed[0]])
        place, index = np.unravel_index(impossible.argmax(), impossible.shape)
        problem = (
            f"this date cannot have its {_FIRST[allowed[0]]} first, as others do or as was asked. "
            "Write all dates in one way, such as 2024-01-31."
        )
        raise cells.error(int(index), columns[int(place)], problem)
    if all(np.array_equal(times.real, times.imag, equal_nan=True) for times in both):
        return readings[False]

    way = possible[0]
    if len(possible) == 2:
        way, why = _settle(cells, columns[0], students, both[0])
        account.caution(f"Dates are read with the {_FIRST[way]} first, {why}.")
    elif day_first is None:
        account.notes.append(f"Dates are read with the {_FIRST[way]} first, as some can only be.")
    return readings[way]


def _settle(cells: Cells, column: int, students: np.ndarray, both: np.ndarray) -> tuple[bool, str]:
    rows = stable_order(students)
    rows = rows[~np.isnan(both.real[rows])]
    month_first, day_first = (
        rows[np.lexsort((times[rows], students[rows]))] for times in (both.real, both.imag)
    )
    index = int((np.abs(both.real - both.imag) > 0).argmax())
    is_moot = np.array_equal(month_first, day_first)
    for way, order in () if is_moot else ((False, month_first), (True, day_first)):
        if np.array_equal(order, rows):
            return way, "which keeps each student's rows in order"
    if re.match(r"\d+\.\d+\.", cells.cell(index, column)):
        return True, "as is usual where they have dots"
    if is_moot:
        return False, "though day first would give the steps the same order"
    raise cells.error(
        index,
        column,
        f"'{cells.cell(index, column)}' could have the day or the month first, and the order "
        "of the steps depends on it. Choose which under Dates (in a script, with day_first).",
    )


def _parse(cells: Cells, column: int, texts: pa.Array) -> np.ndarray:
    """Both readings as one number: month first is its real part, and day first its imaginary.

    A reading that gives no date is infinite.
    """
    texts = pc.if_else(pc.is_in(texts, pa.array(["", "."])), None, texts)
    try:
        stamps = texts.cast(pa.timestamp("ms")).cast(pa.int64())
        month_first = day_first = stamps.to_numpy(zero_copy_only=False) / 1000
    except pa.ArrowInvalid:
        month_first, day_first = _written_times(texts)
        counted = _counted_times(parse_numbers(texts))
        for times in (month_first, day_first):
            np.copyto(times, counted, where=~np.isnan(counted))
            times[texts.is_null().to_numpy(zero_copy_only=False)] = np.nan
        cells.refuse(column, np.isinf(month_first) & np.isinf(day_first), _NOT_A_TIME)
    both = month_first.astype(complex)
    both.imag = day_first
    return both


def _counted_times(numbers: np.ndarray) -> np.ndarray:
    """Milliseconds or seconds since 1970, or a spreadsheet's days, told apart by their size."""
    return np.select(
        [(numbers > 1e11) & (numbers < 1e13), (numbers > 1e8) & (numbers < 1e10),
         (numbers > 2e4) & (numbers < 1e5)],
        [numbers / 1000, numbers, np.round((np.minimum(numbers, 1e5) - _SPREADSHEET_1970) * _DAY)],
        np.nan,
    )  # fmt: skip


def _written_times(texts: pa.Array) -> list[np.ndarray]:
    found = pc.extract_regex(pc.utf8_normalize(texts, "NFKC"), _TIME)

    def field(name: str) -> pa.DictionaryArray:
        return pc.struct_field(found, name).fill_null("").dictionary_encode()

    def number(name: str) -> np.ndarray:
        coded = field(name)
        digits = pc.replace_substring(coded.dictionary, ":", ".")  # as in 14:05:09:250
        return np.nan_to_num(parse_numbers(digits))[coded.indices.to_numpy()]

    half, hour, zone = pc.utf8_lower(pc.struct_field(found, "half")), number("hour"), number("zone")
    am, pm = (pc.is_in(half, pa.array([x])).to_numpy(zero_copy_only=False) for x in "ap")
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour) - zone
    minute = number("minute") - np.copysign(number("zone_minute"), zone)
    clock = 3600 * hour + 60 * minute + number("second")
    dates = field("date")
    days = [[_days(text, way) for text in dates.dictionary.to_pylist()] for way in (False, True)]
    return [np.array(some)[dates.indices.to_numpy()] * _DAY + clock for some in days]


def _days(text: str, day_first: bool) -> float:
    """Days since 1970, or infinity if the text is no date."""
    digits = re.findall(r"[0-9]+", text)
    named = [word[:3] for word in re.findall("[a-z]+", text.lower()) if word[:3] in _MONTHS]
    if named and len(digits) == 2:
        month = str(_MONTHS.index(named[0]) + 1)
        day, year = digits[::-1] if len(digits[0]) == 4 else digits
    elif len(digits) != 3:
        return np.inf
    elif len(digits[0]) == 4:
        year, month, day = digits
    else:
        day, month, year = digits if day_first else (digits[1], digits[0], digits[2])
    with suppress(ValueError, OverflowError):
        century = 0 if len(year) > 2 else 1900 if int(year) >= 70 else 2000
        return (date(century + int(year), int(month), int(day)) - date(1970, 1, 1)).days
    return np.inf
