"""Rolling a transaction export up to steps, by DataShop's rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from orangecontrib.edm.core.logs.datashop import export as ds
from orangecontrib.edm.core.logs.kc_model import KCModel, unite_columns, unite_rows
from orangecontrib.edm.core.logs.step_log import ANSWER, Places, StepLog
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.students.kcs import list_entries
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, coded_numbers, joined, starts_run
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import CORRECT, HINT, INCORRECT, is_among, meanings
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.tables.times import as_dates, read_times
from orangecontrib.edm.core.words import counted

LONGEST_WAIT = 600  # seconds; DataShop leaves a step's start unknown after a longer silence
_USED = (
    "Time", "Problem Start Time", "Outcome", *ds.PLACE_HEADINGS, ds.VIEW, "Attempt At Step",
    "Duration (sec)",
)  # fmt: skip


@dataclass(frozen=True)
class _Steps:
    """Which transactions make each step. All indices are rows of the cells read."""

    rows: np.ndarray  # the transactions, step by step, each step's in the order of its attempts
    starts: np.ndarray  # where in `rows` each step starts
    first: np.ndarray
    last: np.ndarray
    correct: np.ndarray  # the first correct transaction, or -1

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[self.rows], self.starts, dtype=float)


def roll_up(
    export: ds.Export, options: ds.DataShopOptions, progress: Progress
) -> tuple[StepLog, list[str]]:
    """The steps that the transactions make, in the order of practice, and the export's samples."""
    sheet = export.sheet
    levels = ds.bracketed(sheet, "Level")
    wanted = [*map(sheet.find, _USED), *chain(*levels.values())]
    cells, account, samples = export.read(wanted, options, part_of(progress, 0, 0.6))

    def numbers(heading: str) -> np.ndarray:
        progress(0.7)
        column = sheet.find(heading)
        if column is None:
            return np.full(len(cells), np.nan)
        return ds.read_numbers(cells, column, account)

    students = cells.text(sheet.require(ds.STUDENT))
    time, problem_start = _times(sheet, cells, students, options, account)
    places = ds.read_places(sheet, cells)
    if levels:
        places = replace(places, hierarchy=_hierarchy(cells, levels))
    items = places.items()
    assert items is not None and places.step is not None
    has_step, has_time = ~places.step.is_blank(), ~np.isnan(time)
    account.skip("No step name", cells.rows[~has_step])
    account.skip("No time", cells.rows[has_step & ~has_time])
    by_time = np.lexsort((time, students.codes))
    by_time = by_time[has_time[by_time]]
    used = by_time[has_step[by_time]]
    if not len(used):
        account.require_rows(cells.where(has_step & has_time))

    given_views = numbers(ds.VIEW)
    views = _views(given_views, problem_start, by_time, students, places, account)
    outcomes = meanings(cells.text(sheet.require("Outcome")))
    is_correct = is_among(outcomes, CORRECT)
    keys = Groups.by(students.codes[used], items.codes[used], views[used])
    merged = np.count_nonzero(keys.varies(np.isnan(given_views[used])))
    if merged:
        account.notes.append(
            f"Transactions in view 1 and with no Problem View are merged for "
            f"{counted(int(merged), 'answer')}, where DataShop would lose some."
        )
    attempts = numbers("Attempt At Step")
    steps = _group(keys, used, time, attempts, is_correct, students, account)
    first = steps.first

    progress(0.8)
    start = _start_times(time, problem_start, by_time, students, has_step)[first]
    durations = numbers("Duration (sec)")
    duration = steps.total(np.nan_to_num(durations)).round(6)
    duration[np.isnan(start) | (steps.total(~np.isnan(durations)) == 0)] = np.nan
    correct_time = np.where(steps.correct >= 0, time[steps.correct], np.nan)
    times = (start, time[first], correct_time, time[steps.last])
    counts = (steps.total(is_among(outcomes, word)) for word in (INCORRECT, HINT, CORRECT))
    by_outcome = (np.where(is_correct[first] == way, duration, np.nan) for way in (True, False))
    measures = {
        ds.VIEW: views[first],
        **dict(zip(ds.COUNTS, counts, strict=True)),
        "Transactions": np.diff(steps.starts, append=len(used)),
        **dict(zip(ds.DURATIONS, (duration, *by_outcome), strict=True)),
        **dict(zip(ds.TIMES, map(as_dates, times), strict=True)),
    }
    details = {name: text.take(first) for name, text in export.details(cells, options).items()}
    details |= {heading: coded_numbers(values) for heading, values in measures.items()}
    if ANSWER in details:
        # The Input of a request for a hint says which button was pressed.
        details[ANSWER] = ds.blanked(details[ANSWER], is_among(outcomes, HINT)[first])

    order, step_students = np.arange(1.0, len(first) + 1), students.take(first)
    telling, pools, step_pools = _kc_pools(steps, students, items, is_correct)
    models = {}
    for index, (name, columns) in enumerate(export.models.items()):
        progress(0.85 + 0.15 * index / len(export.models))
        kcs = unite_columns([*map(cells.text, columns)]).take(telling)
        models[name] = KCModel.counted(
            unite_rows(pools, kcs).take(step_pools), step_students, order
        )
    log = StepLog(
        name=sheet.name,
        file_rows=cells.rows[first],
        numbers=order,
        order=order,
        students=step_students,
        places=places.take(first),
        items=items.take(first),
        outcomes=outcomes.take(first),
        details=details,
        models=models,
        account=account,
    )
    return log, samples


def _times(
    sheet: Sheet, cells: Cells, students: Coded, options: ds.DataShopOptions, account: ReadingNotes
) -> tuple[np.ndarray, np.ndarray]:
    """When each transaction was made, and when its problem was started."""
    columns = [column for column in map(sheet.find, _USED[:2]) if column is not None]
    times = read_times(cells, columns, students.codes, options.day_first, account)
    if len(cells) > 5 and not (times[0] % 60 > 0).any():
        account.caution(
            "The times have no seconds, as after saving in a spreadsheet. Steps within one minute "
            "keep the file's order, and their start times are rough."
        )
    return times[0], times[1] if len(times) > 1 else np.full(len(cells), np.nan)


def _hierarchy(cells: Cells, levels: dict[str, list[int]]) -> Coded:
    titled = sorted((column, title) for title, columns in levels.items() for column in columns)

    def join(names: Sequence[str]) -> str:
        pairs = zip(titled, names, strict=True)
        return ", ".join(f"{title} {name}" for (_, title), name in pairs if name)

    return joined([cells.text(column) for column, _ in titled], join)


def _views(
    given: np.ndarray,
    problem_start: np.ndarray,
    by_time: np.ndarray,
    students: Coded,
    places: Places,
    account: ReadingNotes,
) -> np.ndarray:
    """Which time this is that the student meets the problem."""
    if not np.isnan(given).all():
        return np.nan_to_num(given, nan=1)
    keys = (key.codes[by_time] for key in (students, places.hierarchy, places.problem) if key)
    problems = Groups.by(*keys).codes
    if np.isnan(problem_start).all():
        visits, sign = Groups.by(np.cumsum(starts_run(problems))), "changes problem"
    else:
        visits, sign = Groups.by(problems, problem_start[by_time]), "has a new Problem Start Time"
    account.notes.append(f"No Problem View is given, so one begins whenever a student {sign}.")
    views = np.ones(len(given))
    views[by_time] += Groups.by(problems[visits.first]).places()[visits.codes]
    return views


def _group(
    keys: Groups,
    used: np.ndarray,
    time: np.ndarray,
    attempts: np.ndarray,
    is_correct: np.ndarray,
    students: Coded,
    account: ReadingNotes,
) -> _Steps:
    """Steps in the order of practice: by when they were first right, or else last tried."""
    within = np.lexsort((attempts[used], time[used], keys.codes))
    rows, step = used[within], keys.codes[within]
    sizes = keys.sizes()
    ends = np.cumsum(sizes)
    first, last = rows[ends - sizes], rows[ends - 1]
    right = np.flatnonzero(is_correct[rows])
    right = right[starts_run(step[right])]
    correct = np.full(keys.count, -1)
    correct[step[right]] = rows[right]

    decisive = np.where(correct >= 0, correct, last)
    order = np.lexsort((first, time[decisive], students.codes[decisive]))
    moments = starts_run(students.codes[decisive[order]], time[decisive[order]])
    tied = np.count_nonzero(~moments | ~np.append(moments[1:], True))
    if tied:
        account.notes.append(
            f"{tied:,} steps end at the same time as another of the student's. They keep the "
            "file's order, which DataShop's own count of opportunities may not."
        )
    starts = np.cumsum(sizes[order]) - sizes[order]
    by_step = rows[list_entries(sizes, order)]
    return _Steps(by_step, starts, first[order], last[order], correct[order])


def _start_times(
    time: np.ndarray,
    problem_start: np.ndarray,
    by_time: np.ndarray,
    students: Coded,
    has_step: np.ndarray,
) -> np.ndarray:
    """For each transaction, when a step that began with it would have started."""
    student = students.codes[by_time]
    # Transactions of one moment share a predecessor: the row before the first of them.
    moment = np.maximum.accumulate(np.arange(len(by_time)) * starts_run(student, time[by_time]))
    before = by_time[moment - 1]
    is_known = ~starts_run(student)[moment] & has_step[before]
    preceding = np.full(len(time), np.nan)
    preceding[by_time] = np.where(is_known, time[before], np.nan)
    start = np.minimum(np.fmax(preceding, problem_start), time)
    # With no predecessor, transactions of one moment, as in a quiz handed in, precede each other.
    follows_another = np.zeros(len(time), dtype=bool)
    follows_another[by_time] = ~is_known & (np.bincount(moment)[moment] > 1)
    return np.where(time - start <= LONGEST_WAIT, start, np.where(follows_another, time, np.nan))


def _kc_pools(
    steps: _Steps, students: Coded, items: Coded, is_correct: np.ndarray
) -> tuple[np.ndarray, Groups, np.ndarray]:
    """The transactions whose KCs count, their pools, and each step's pool.

    All views of a student's step share a pool: its correct transactions, or failing those, all.
    """
    pools = Groups.by(students.codes[steps.rows], items.codes[steps.rows])
    right = is_correct[steps.rows]
    tells = right | (pools.sum(right) == 0)[pools.codes]
    telling = Groups.by(pools.codes[tells])
    renumbered = np.empty(pools.count, dtype=np.intp)
    renumbered[pools.codes[tells]] = telling.codes
    return steps.rows[tells], telling, renumbered[pools.codes[steps.starts]]
