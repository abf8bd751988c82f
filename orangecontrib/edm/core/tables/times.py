"""Dates and times as people and programs write them, in seconds since 1970."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.cells import Cells, normalised, parse_numbers
from orangecontrib.edm.core.tables.notes import ReadingNotes

_FIRST = {False: "month", True: "day"}
_DAY = 86_400
_SPREADSHEET_1970 = 25_569  # spreadsheets count days from 1900
# How months start in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTH = re.compile(
    r"(?i)(?<![^\W\d])(?:(j[aä]n|ene|gen)|(f[eé][bv])|(m[aä]r|maar|mrt)|(a[pbv]r)|(ma[yig]|mei)"
    r"|(jun|juin|giu)|(jul|juil|lug)|(aug|ago|ao[uû])|(se[pt])|(o[ckut]t)|(nov)|(d[eéi][cz]))"
)
_TIME = (
    r"(?i)^(?P<date>[^:]*?\d)\.?"
    r"(?:(?:[T_]|,? +(?:at |um |à |om )?)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,:]\d+)?))? ?(?:(?P<half>[AP])\.? ?M\.?)? ?(?:Z|[A-Z]{3,4})?"
    r"(?:(?P<zone>[+-]\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)
_NOT_A_TIME = (
    "is not a date and time such as 2024-01-31 14:05:09. If a spreadsheet has cut the times "
    "short, use the file as it was first exported."
)


class UnclearDates(InputError):
    """The order of some rows depends on whether their dates have the day or the month first."""


def read_times(
    cells: Cells,
    columns: Sequence[int],
    students: np.ndarray,
    day_first: bool | None,
    account: ReadingNotes,
) -> list[np.ndarray]:
    """The times in each column, NaN where there is none.

    Dates such as 01/02/2024 read both ways. They are refused if the two readings of the first
    column put any student's rows in different orders.
    """
    both = [cells.convert(column, both_readings) for column in columns]
    for column, times in zip(columns, both, strict=True):
        cells.refuse(column, np.isinf(times[:, 0]) & np.isinf(times[:, 1]), _NOT_A_TIME)
    readings = {way: [times[:, int(way)] for times in both] for way in (False, True)}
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
    if all(np.array_equal(times[:, 0], times[:, 1], equal_nan=True) for times in both):
        return readings[False]

    way = possible[0]
    if len(possible) == 2:
        way, why = _settle(cells, columns[0], students, both[0])
        account.caution(f"Dates are read with the {_FIRST[way]} first, {why}.")
    elif day_first is None:
        account.notes.append(f"Dates are read with the {_FIRST[way]} first, as some can only be.")
    return readings[way]


def clear_reading(both: np.ndarray, day_first: bool | None) -> np.ndarray | None:
    """The times among `both_readings`; None if some text is no time, or could be either."""
    ways = [False, True] if day_first is None else [day_first]
    possible = [both[:, int(way)] for way in ways if not np.isinf(both[:, int(way)]).any()]
    if possible and np.array_equal(possible[0], possible[-1], equal_nan=True):
        return possible[0]
    return None


def as_dates(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1000).astype("datetime64[ms]")


def are_times(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Which texts are written dates, with or without a time of day. Bare numbers are not."""
    return np.isfinite(_written_times(pa.array(texts, pa.string()))).any(axis=1)


def _settle(cells: Cells, column: int, students: np.ndarray, both: np.ndarray) -> tuple[bool, str]:
    index = int((np.abs(both[:, 0] - both[:, 1]) > 0).argmax())
    date = cells.cell(index, column)
    if re.match(r"\d+\.\d+\.", date):
        return True, "as is usual where they have dots"
    if np.array_equal(*(np.lexsort((times, students)) for times in both.T)):
        return False, "though day first would give the answers the same order"
    problem = (
        f"'{date}' could have the day or the month first, and the order of the answers depends on "
        "it. Choose which under Dates (in a script, with day_first)."
    )
    raise UnclearDates(str(cells.error(index, column, problem)))


def both_readings(texts: pa.Array) -> np.ndarray:
    """Each text's time with the month first and with the day first; infinite if that is no date."""
    texts = pc.if_else(pc.is_in(texts, pa.array(["", "."])), None, texts)
    with suppress(pa.ArrowInvalid):
        stamps = texts.cast(pa.timestamp("ms")).cast(pa.int64()).to_numpy(zero_copy_only=False)
        return np.column_stack([stamps / 1000] * 2)
    counted = _counted_times(parse_numbers(texts))[:, None]
    both = np.where(np.isnan(counted), _written_times(texts), counted)
    both[texts.is_null().to_numpy(zero_copy_only=False)] = np.nan
    return both


def _counted_times(numbers: np.ndarray) -> np.ndarray:
    """Milliseconds or seconds since 1970, or a spreadsheet's days, told apart by their size."""
    return np.select(
        [(numbers > 1e11) & (numbers < 1e13), (numbers > 1e8) & (numbers < 1e10),
         (numbers > 2e4) & (numbers < 1e5)],
        [numbers / 1000, numbers, np.round((np.minimum(numbers, 1e5) - _SPREADSHEET_1970) * _DAY)],
        np.nan,
    )  # fmt: skip


def _written_times(texts: pa.Array) -> np.ndarray:
    # pandas parses mixed spellings one at a time, which takes a minute for a million, and it swaps
    # day and month in silence where the order that was asked for is impossible.
    found = pc.extract_regex(normalised(texts, "NFKC"), _TIME)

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
    days = [[days_of(text, way) for way in (False, True)] for text in dates.dictionary.to_pylist()]
    return np.reshape(days, (-1, 2))[dates.indices.to_numpy()] * _DAY + clock[:, None]


def days_of(text: str, day_first: bool) -> float:
    """Days since 1970, or infinity if the text is no date."""
    digits = re.findall(r"[0-9]+", text)
    # A day of the week comes first, and the French for Tuesday starts as March does.
    named = [*_MONTH.finditer(text)][-1:]
    if named and len(digits) == 2:
        month = str(named[0].lastindex)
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
