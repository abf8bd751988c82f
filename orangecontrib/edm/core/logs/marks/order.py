"""Putting someone's own table in the order of practice: by numbers, numbered labels or times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.labels import NUMBERED, share
from orangecontrib.edm.core.logs.marks.layout import DATE, Block
from orangecontrib.edm.core.logs.marks.worksheet import MARK, TIME
from orangecontrib.edm.core.logs.step_log import ranks
from orangecontrib.edm.core.tables.cells import LAST_EXACT_FLOAT, Cells, as_numbers, parse_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, lenders, starts_run
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import ATTEMPTS, ORDERS, QUIZZES
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import NO_ANSWER
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.tables.times import (
    are_times,
    both_readings,
    clear_reading,
    days_of,
    read_times,
)

_EMPTY = (".", *NO_ANSWER)
_CLOCK = re.compile(r"\d\d?:")
_PEEK = 20
_DURATION = re.compile(r"(?i)taken|spent|used|elapsed|dura|dauer|durée|late|length|response")
_STAMP = re.compile(r"(?i:time|date|stamp|epoch|\bts$|[ _]at$)|[a-z]At$")
_DAYS = ("day", "weekday", "week", "session", "lesson")
_MOMENT = re.compile(r"(?i)stamp|start|submi|answered|complet|finish|when|clock|of.day|uhrzeit")
_ANY_CLOCK = re.compile(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?\s*([ap]m)?", re.I)
# Under a heading such as Time, 2:30 may be how long the answer took, but 9:30 and 2:30 PM are not.
_DAYTIME = re.compile(rf"(?=0?[6-9]:|[12]\d:|.*m$){_ANY_CLOCK.pattern}", re.I)
_NOT_WHEN_ANSWERED = re.compile(
    r"(?i)birth|dob\b|born|geburt|naissance|nacimiento|due|deadline|close|download|last.?access"
    r"|enrol|regist|joined|login|export|release|(answer|key|solution|question|item|correct)s?$"
)
# In a title, only whole words are months: "Marks" and "Decimals" are none.
_MONTH = (
    r"jan(?:uary?|uari|vier)?|enero|feb(?:ruary?|ruari|rero)?|février|mar(?:ch|s|zo)?|märz|maart"
    r"|apr(?:il)?|a[vb]ril|mayo?|mai|mei|jun[ei]?|juin|junio|jul[yi]?|juillet|julio|aug(?:ust)?|août"
    r"|agosto|sep(?:t|tember|tembre|tiembre)?|o[ck]t(?:ober|obre|ubre)?|nov(?:ember|i?embre)?"
    r"|de[cz](?:ember)?|décembre|diciembre"
)
#: Dates as they stand in titles and headings, each with its way of being written out in full.
_DATES = {
    r"((?:19|20)\d\d)[-_./ ]?(0[1-9]|1[0-2])[-_./ ]?([0-3]\d)": "{}-{}-{}",
    r"(\d\d?)[-_./](\d\d?)[-_./](20\d\d|(?<=/)\d\d|(?<=\d\d.\d\d.)\d\d)(?!\d)": "{}/{}/{}",
    rf"(\d\d?)(?:st|nd|rd|th)?[-_. ]*({_MONTH})(?![^\W\d_])[-_., ]*(20\d\d)?": "{} {} {}",
    rf"(?<![^\W\d_])({_MONTH})(?![^\W\d_])[-_. ]*(\d\d?(?!\d))?\D{{0,4}}(20\d\d)?": "{1} {0} {2}",
    r"(?<![^\W_])(?<!\.)(\d\d?(?=/)|\d\d)[-/.](\d\d|(?<=/)\d)()\b(?![-/.]\d)": "{}/{}/{}",
}
_NO_YEAR = "1904"  # a leap year, whose days come before those of any real date
_DAY, _YEAR = 86_400, 366


@dataclass(frozen=True)
class Order:
    """For each row, its place in the order of practice, from 1.

    Attributes
    ----------
    moments : equal for rows that the order columns do not tell apart; None without such columns.
    is_exact : whether the moments look fine enough to tell every answer from the next.
    times : in seconds since 1970, if every row has one.
    """

    places: np.ndarray
    moments: np.ndarray | None = None
    is_exact: bool = False
    times: np.ndarray | None = None


def guess_order(block: Block) -> list[int]:
    """The column with a usual heading or, failing that, the fullest column of times."""
    if DATE in block.platform.beside:
        return []
    for column in block.find(*block.platform.order, *ORDERS):
        key, texts = heading_key(block.headings[column]), _peek(block, column)
        # A "time" of a few seconds is how long the answer took; 2:30 is that, or of an unknown day.
        is_duration = key == "time" and (as_numbers(texts) < 1e8).any()
        may_count = texts and (block.is_log or "order" in key)
        if (may_count or _holds_times(texts)) and not (
            is_duration or any(map(_CLOCK.match, texts))
        ):
            return _with_clock(block, column)
    headed = {
        column: heading
        for column, heading in enumerate(block.headings)
        if not (NUMBERED.match(heading) or _NOT_WHEN_ANSWERED.search(heading))
    }
    timed = [c for c in headed if block.kinds[c] == TIME or _STAMP.search(headed[c])]
    timed = [c for c in timed if c in block.span and _holds_times(_peek(block, c), headed[c])]

    def merit(column: int) -> tuple:
        # A day on which work was set says less about the order than the times of the answers do.
        return (block.cells.kinds[block.below, column] >= MARK).sum(), _has_clock(block, column)

    if timed:
        return _with_clock(block, max(timed, key=merit))
    if not block.is_log:
        return block.find(*ATTEMPTS)[:1]
    # Times without a date will do, unless a column such as Week shows several days.
    if all(len(block.text(column).names) < 2 for column in block.find(*_DAYS, *QUIZZES)):
        for column, heading in headed.items():
            clock = _ANY_CLOCK if _MOMENT.search(heading) else _DAYTIME
            texts = _peek(block, column)
            if (
                len(texts) > 1
                and all(map(clock.fullmatch, texts))
                and not _DURATION.search(heading)
            ):
                return [column]
    return []


def _peek(block: Block, column: int) -> list[str]:
    """A few of a column's filled texts."""
    return [text for text in block.text(column).names[:_PEEK] if text.lower() not in _EMPTY]


def _has_clock(block: Block, column: int) -> bool:
    return ":" in "".join(_peek(block, column))


def _with_clock(block: Block, column: int) -> list[int]:
    """The column and, if it has only days, the one with their times of day."""
    if block.kinds[column] == TIME and not _has_clock(block, column):
        for clock in [*block.find("time"), *range(column + 1, block.area.right)[:1]]:
            is_clock = share(_CLOCK.match, _peek(block, clock)) == 1
            if is_clock and not _DURATION.search(block.headings[clock]):
                return [column, clock]
    return [column]


def numbers_in(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]{1,18}", name)))


def seconds_of(dates: np.ndarray, day_first: bool | None) -> np.ndarray | None:
    """For each text from `date_in`; None unless they are all dates, in a clear order.

    Dates without a year are negative. Their year starts after the longest gap, as a school's does.
    """
    readings = []
    for way in (False, True) if day_first is None else (day_first,):
        days = np.array([days_of(text, way) for text in dates])
        if not np.isfinite(days).all():
            continue
        if days.min() < 0:
            days = np.array([days_of(text[:-4] + _NO_YEAR, way) for text in dates])
            ordered = np.sort(days)
            start = ordered[np.diff(ordered, prepend=ordered[-1] - _YEAR).argmax()]
            days += _YEAR * (days < start)
        readings.append(days * _DAY)
    # Of two readings that differ, the one in which the dates stand in order is meant.
    if len({tuple(days.argsort(kind="stable")) for days in readings}) > 1:
        readings = [days for days in readings if (np.diff(days) >= 0).all()]
    # Dates that are read wrongly are strewn over the year.
    return min(readings, key=np.ptp, default=None)


def date_in(text: str) -> str:
    """The date in a title or heading, with a day and a year even if it has none; else empty."""
    for pattern, form in _DATES.items():
        match = re.search(rf"(?i)(?<!\d){pattern}", text[:200])
        if match:
            first, second, year = match.groups()
            is_short = len(first) < 4 and len(year or "") == 2
            return form.format(first, second or 1, f"20{year}" if is_short else year or _NO_YEAR)
    return ""


def is_unordered(cells: Cells, column: int) -> np.ndarray:
    empty = pa.array(_EMPTY)
    return cells.convert(column, lambda texts: np.asarray(pc.is_in(pc.utf8_lower(texts), empty)))


def clock_of(cells: Cells, columns: list[int], row: np.ndarray) -> Cells:
    """The order columns of these rows, from 0. A row without a time takes its neighbour's."""
    clock = {}
    for column in columns:
        is_blank = is_unordered(cells, column)
        if not is_blank.all():
            clock[column] = cells.columns[column].take(lenders(is_blank)[row])
    headings = [cells.headings[column] for column in clock]
    return replace(
        cells, headings=headings, rows=cells.rows[row], columns=dict(enumerate(clock.values()))
    )


def read_order(
    clocks: list[Cells],
    students: Coded,
    is_needless: bool,
    choices: StepLogChoices,
    notes: ReadingNotes,
) -> Order:
    """By the tables' times if all have some, or else table by table."""
    first, day_first = clocks[0], choices.day_first
    if is_needless and first.columns and not choices.order:
        # Nobody has two rows to put in order, so the times need not even be readable.
        times = clear_reading(first.convert(0, both_readings), day_first)
        return Order(np.arange(1.0, len(first) + 1), times=times)
    if len(clocks) == 1:
        return _table_order(first, students.codes, day_first, notes)
    sizes = [*map(len, clocks)]
    tables = np.repeat(np.arange(len(clocks)), sizes)
    are_timed = [bool(each.columns) and _holds_times([each.cell(0, 0)]) for each in clocks]
    if all(are_timed):
        # Together, since one file's 13/04 shows how to read another's 03/04.
        order = _table_order(_in_one(clocks), students.codes, day_first, notes)
        return replace(order, places=ranks(tables, order.places)) if choices.quiz_order else order
    if any(are_timed):
        notes.caution("Only some of the quizzes have times, so those do not give their order.")
    pairs = zip(clocks, np.split(students.codes, np.cumsum(sizes)), strict=False)
    parts = [_table_order(clock, some, day_first, notes) for clock, some in pairs]
    places = ranks(tables, np.concatenate([part.places for part in parts]))
    if not all(clock.columns for clock in clocks):
        return Order(places)
    moments = Groups.by(tables, np.concatenate([part.moments for part in parts])).codes
    return Order(places, moments, all(part.is_exact for part in parts))


def further_tries(
    attempts: np.ndarray, students: np.ndarray, items: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Mark the answers that follow an earlier try at their item, unless a whole quiz was retaken.

    A retake shows as a run of answers that share their attempt number, at different items.
    """
    tried = Groups.by(np.tile(students, 2), np.tile(items, 2), np.append(attempts, attempts - 1))
    own, previous = np.split(tried.codes, 2)
    rows = np.lexsort((order, students))
    runs = Groups.by(np.cumsum(starts_run(students[rows], attempts[rows])))
    is_retake = np.empty(len(rows), dtype=bool)
    is_retake[rows] = runs.varies(items[rows])[runs.codes]
    return np.isin(previous, own) & ~is_retake & ~np.isnan(attempts)


def _table_order(
    clock: Cells, students: np.ndarray, day_first: bool | None, notes: ReadingNotes
) -> Order:
    if not clock.columns:
        return Order(np.arange(1.0, len(clock) + 1))
    keys, is_exact = [], False
    for column, heading in enumerate(clock.headings):
        key = _counter(clock, column)
        if key is None:
            (key,) = read_times(_with_date(clock, column), [column], students, day_first, notes)
            is_exact = bool((key % 60).any())
            is_undated = len(clock.columns) == 1 and _ANY_CLOCK.fullmatch(clock.cell(0, column))
            if is_undated and (np.lexsort((key, students)) != np.lexsort((students,))).any():
                notes.caution(f"'{heading}' has no dates, so its times count as those of one day.")
        else:
            is_exact = heading_key(heading).endswith(("id", "timestamp"))
        keys.append(key)
    notes.notes.append(f"Each student's answers are ordered by: {listed(clock.headings)}.")
    moments, times = Groups.by(*keys).codes, None
    if _holds_times([clock.cell(0, 0)], clock.headings[0]):
        # A counter may hold milliseconds, and a second column the time of day.
        times = keys[0] / np.where(keys[0] > 1e11, 1000, 1) + sum(
            k for k in keys[1:2] if k.max() < _DAY
        )
    # Where a log runs from the newest to the oldest, so do the few rows that share a time.
    steps = np.diff(keys[0])[students[1:] == students[:-1]]
    if len(keys) == 1 and (steps <= 0).all() and (steps < 0).sum() > len(steps) / 2:
        keys.append(-np.arange(len(clock)))
    return Order(ranks(*keys), moments, is_exact, times)


def _holds_times(texts: list[str], heading: str = "time") -> bool:
    """Large numbers are taken for seconds since 1970 only under a heading that suggests it."""
    are_stamps = _STAMP.search(heading) and (as_numbers(texts) > 5e8).all()
    return bool(texts and (are_stamps or are_times(texts).mean() > 0.6))


def _in_one(clocks: Sequence[Cells]) -> Cells:
    """Several tables' times in one column, each with its time of day."""
    columns = [clock.with_joined([*clock.columns], " ").columns[0] for clock in clocks]
    texts = pa.concat_arrays(
        [c.dictionary.cast(pa.large_string()).take(c.indices) for c in columns]
    )
    return replace(
        clocks[0],
        name=listed((clock.name for clock in clocks), 3),
        headings=clocks[0].headings[:1],
        rows=np.concatenate([clock.rows for clock in clocks]),
        columns={0: texts.dictionary_encode()},
    )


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
    if not _CLOCK.match(cells.cell(0, column)):
        return cells
    return cells.with_edited(
        column, lambda texts: pc.replace_substring_regex(texts, r"^\s*(\d\d?:)", r"1970-01-01 \1")
    )
