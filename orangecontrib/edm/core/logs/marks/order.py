"""Putting someone's own table in the order of practice: by numbers, numbered labels or times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.logs.marks.headings import USUAL_HEADINGS, may_say_when_answered
from orangecontrib.edm.core.logs.marks.platforms import Platform
from orangecontrib.edm.core.logs.step_log import ranks
from orangecontrib.edm.core.tables.cells import LAST_EXACT_FLOAT, Cells, as_numbers, parse_numbers
from orangecontrib.edm.core.tables.groups import Groups, starts_run
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import QUIZZES
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import NO_ANSWER
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.times import are_times, read_times

_EMPTY = pa.array([".", *NO_ANSWER])
_PEEK = 20
_DURATION = re.compile(r"(?i)taken|spent|used|elapsed|dura|dauer|durée|late|length|response")
_DAYS = ("day", "weekday", "week", "session", "lesson")
_ANSWERS = re.compile(r"(?i)(answer|key|solution|question|item|correct)s?$")
_MOMENT = re.compile(r"(?i)stamp|start|submi|answered|complet|finish|when|clock|of.day|uhrzeit")
_ANY_CLOCK = re.compile(r"([01]?\d|2[0-3])(:[0-5]\d){1,2}(\.\d+)?\s*([ap]m)?", re.I)
# Under a heading such as Time, 2:30 may be how long the answer took, but 9:30 and 2:30 PM are not.
_DAYTIME = re.compile(rf"(?=0?[6-9]:|[12]\d:|.*m$){_ANY_CLOCK.pattern}", re.I)
_DATE_LIKE = re.compile(r"\d{4}|\d[-/.]\d\d?[-/.]\d|\d\W+[^\W\d]{3,}\W+\d|\d:\d\d")


@dataclass(frozen=True)
class Order:
    """For each row, its place in the order of practice, from 1.

    Attributes
    ----------
    moments : equal for rows that the order columns do not tell apart; None without such columns.
    is_exact : whether the moments look fine enough to tell every answer from the next.
    """

    places: np.ndarray
    moments: np.ndarray | None = None
    is_exact: bool = False


def guess_order(
    sheet: Sheet, sample: Cells, platform: Platform, *, is_gradebook: bool
) -> list[int]:
    """The column with a usual heading or, failing that, the fullest column of times."""
    if platform.time:
        return []
    for column in sheet.find_all(*platform.order, *USUAL_HEADINGS["order"]):
        key, texts = heading_key(sheet.headings[column]), _peek(sample, column)
        if not texts or (is_gradebook and not (_holds_times(texts) or "order" in key)):
            continue
        # A "time" of a few seconds is how long the answer took; 2:30 is that, or of an unknown day.
        is_duration = key == "time" and (as_numbers(texts) < 1e8).any()
        if not is_duration and not any(re.match(r"\d\d?:", text) for text in texts):
            return _with_clock(sheet, sample, column)
    timed = [
        column
        for column, heading in enumerate(sheet.headings)
        if may_say_when_answered(heading) and _holds_times(_peek(sample, column), heading)
    ]
    if not timed and is_gradebook:
        return sheet.find_all(*USUAL_HEADINGS["attempt"])[:1]
    if not timed:
        return _times_of_day(sheet, sample)
    # A day on which work was set says less about the order than the times of the answers do.
    best = min(timed, key=lambda c: (is_unordered(sample, c).sum(), not _has_clock(sample, c)))
    return _with_clock(sheet, sample, best)


def _times_of_day(sheet: Sheet, sample: Cells) -> list[int]:
    """The first column of times without a date, unless a column such as Week shows several days."""
    if any(len(_peek(sample, column)) > 1 for column in sheet.find_all(*_DAYS, *QUIZZES)):
        return []
    for column, heading in enumerate(sheet.headings):
        clock = _ANY_CLOCK if _MOMENT.search(heading) else _DAYTIME
        texts = _peek(sample, column)
        is_other = _DURATION.search(heading) or _ANSWERS.search(heading)
        is_when = may_say_when_answered(heading) and not is_other
        if is_when and len(texts) > 1 and all(map(clock.fullmatch, texts)):
            return [column]
    return []


def _has_clock(cells: Cells, column: int) -> bool:
    return any(":" in text for text in _peek(cells, column))


def _with_clock(sheet: Sheet, sample: Cells, column: int) -> list[int]:
    """The column and, if it has only days, the one with their times of day."""
    if _holds_times(_peek(sample, column), "") and not _has_clock(sample, column):
        for clock in [*sheet.find_all("time"), *range(len(sheet.headings))[column + 1 :][:1]]:
            texts = _peek(sample, clock)
            is_clock = texts and all(re.match(r"\d\d?:\d\d", text) for text in texts)
            if is_clock and not _DURATION.search(sheet.headings[clock]):
                return [column, clock]
    return [column]


def is_unordered(cells: Cells, column: int) -> np.ndarray:
    return cells.convert(column, lambda texts: np.asarray(pc.is_in(pc.utf8_lower(texts), _EMPTY)))


def without_unordered(cells: Cells, columns: Sequence[int], notes: ReadingNotes) -> Cells:
    for column in columns:
        reason = f"No '{cells.headings[column]}' to order it by"
        cells = notes.without(cells, is_unordered(cells, column), reason)
    return cells


def read_order(
    clocks: Sequence[Cells], students: np.ndarray, day_first: bool | None, notes: ReadingNotes
) -> Order:
    """Order the rows of several tables: by their times if all have some, or else table by table.

    Each of the `clocks` holds a table's order columns, numbered from 0.
    """
    if len(clocks) > 1:
        are_timed = [
            bool(clock.columns) and _holds_times(_peek(clock, 0), "time") for clock in clocks
        ]
        if all(are_timed):
            # Together, since one file's 13/04 shows how to read another's 03/04.
            clocks = [_in_one(clocks)]
        elif any(are_timed):
            notes.caution("Only some of the quizzes have times, so they count as they stand.")
    ends = np.cumsum([len(clock) for clock in clocks])
    parts = [
        _table_order(clock, some, day_first, notes)
        for clock, some in zip(clocks, np.split(students, ends[:-1]), strict=True)
    ]
    if len(parts) == 1:
        return parts[0]
    starts = [0, *ends[:-1]]
    places = np.concatenate(
        [part.places + start for part, start in zip(parts, starts, strict=True)]
    )
    moments = [p.moments + s for p, s in zip(parts, starts, strict=True) if p.moments is not None]
    if len(moments) < len(parts):
        return Order(places)
    return Order(places, np.concatenate(moments), all(part.is_exact for part in parts))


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
    moments = Groups.by(*keys).codes
    # Where a log runs from the newest to the oldest, so do the few rows that share a time.
    steps = np.diff(keys[0])[students[1:] == students[:-1]]
    if len(keys) == 1 and (steps <= 0).all() and (steps < 0).sum() > len(steps) / 2:
        keys.append(-np.arange(len(clock)))
    return Order(ranks(*keys), moments, is_exact)


def _peek(cells: Cells, column: int) -> list[str]:
    """A few of the column's filled texts."""
    texts = map(str.strip, cells.columns[column].dictionary[:_PEEK].to_pylist())
    return [text for text in texts if text.lower() not in NO_ANSWER and text != "."]


def _holds_times(texts: list[str], heading: str = "time") -> bool:
    """Large numbers are taken for seconds since 1970 only under a heading that suggests it."""
    if sum(bool(_DATE_LIKE.search(text[:60])) for text in texts) <= len(texts) / 2:
        return False  # parsing each of a thousand columns of marks would take a second
    numbers = as_numbers(texts)
    if (
        re.search(r"(?i:time|date|stamp|epoch|\bts$|[ _]at$)|[a-z]At$", heading)
        and (numbers > 5e8).all()
    ):
        return True
    return bool(are_times(texts).mean() > 0.6)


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
    if not re.match(r"\d\d?:", cells.cell(0, column)):
        return cells
    return cells.with_edited(
        column, lambda texts: pc.replace_substring_regex(texts, r"^\s*(\d\d?:)", r"1970-01-01 \1")
    )
