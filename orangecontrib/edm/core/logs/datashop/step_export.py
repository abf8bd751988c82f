"""Student-step exports, and the KDD Cup 2010 files that were made from them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop import export as ds
from orangecontrib.edm.core.logs.kc_model import KCModel, unite_columns
from orangecontrib.edm.core.logs.merging import merge_answers
from orangecontrib.edm.core.logs.step_log import TIME, StepLog, ranks
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.students.kcs import (
    SEPARATOR,
    StepKCs,
    is_out_of_order,
    parse_opportunities,
    split_kcs,
)
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import (
    are_distinct,
    joined,
    recoded,
    same_text,
)
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import WITHHELD, meanings
from orangecontrib.edm.core.tables.sheet import Sheet, listed
from orangecontrib.edm.core.tables.times import as_dates, both_readings, clear_reading, read_times

_MEASURES = (ds.VIEW, *ds.COUNTS, *ds.DURATIONS)
_ROWS_TO_CHECK = 5_000
_COUNT = r"\s*[1-9]\d{0,8}(\.0*)?\s*"


def read_steps(
    export: ds.Export, options: ds.DataShopOptions, progress: Progress
) -> tuple[StepLog, list[str]]:
    """The export's steps, in its order and with its opportunities, and its samples."""
    sheet = export.sheet
    counted = _opportunity_columns(sheet, export.models)
    wanted = [
        *map(sheet.find, ("Row", *ds.PLACE_HEADINGS, *_MEASURES)),
        sheet.find(*ds.FIRST_ATTEMPT),
        *_time_columns(sheet),
        _time_of_answers(sheet),
        *chain(*counted.values()),
    ]
    cells, account, samples = export.read(wanted, options, part_of(progress, 0, 0.7))

    def side_by_side(columns: Sequence[int]) -> Coded:
        texts = [*map(cells.text, columns)] or [same_text("", len(cells))]
        return texts[0] if len(texts) == 1 else joined(texts, SEPARATOR.join)

    students = cells.text(sheet.require(ds.STUDENT))
    places = ds.read_places(sheet, cells)
    numbers, order = _numbers_and_order(sheet, cells, students, options, account)
    progress(0.7)
    details = export.details(cells, options)
    for heading in _MEASURES:
        column = sheet.find(heading)
        if column is not None:
            details[heading] = cells.coded(column, ds.read_numbers(cells, column, account))
    details |= _times(sheet, cells, options, account)
    log = StepLog(
        name=sheet.name,
        file_rows=cells.rows,
        numbers=numbers,
        order=order,
        students=students,
        places=places,
        items=places.items(),
        outcomes=_outcomes(sheet, cells),
        details=details,
        models={
            model: KCModel(side_by_side(columns), side_by_side(counted.get(model, [])))
            for model, columns in export.models.items()
        },
        account=account,
    )
    cells.columns.clear()  # the largest exports need the memory

    progress(0.8)
    if places.step is None:
        account.caution("There is no column 'Step Name', so steps cannot be told apart.")
    else:
        view = details.get(ds.VIEW)
        log = merge_answers(log, None if view is None else view.codes, drop_repeats=bool(counted))
    log = _in_order_of_practice(log)
    return _with_opportunities(log, options.recount, part_of(progress, 0.85, 1)), samples


def _in_order_of_practice(log: StepLog) -> StepLog:
    """The log, ordered by its own opportunities if they show that its rows were re-sorted."""
    # The whole work of a few students tells, however the file was sorted.
    enough = np.searchsorted(np.cumsum(np.bincount(log.students.codes)), _ROWS_TO_CHECK)
    rows = np.flatnonzero(log.students.codes <= enough)
    rows = rows[np.argsort(log.order[rows], kind="stable")]
    students, first_models = log.students.codes[rows], [*log.models.values()][:3]
    if not any(_contradicts(model.take(rows), students) for model in first_models):
        return log
    for name, model in log.models.items():
        counts = as_numbers(model.opportunities.names)
        # A model of one KC, such as Single-KC, counts every step.
        if len(model.kcs.names) == 1 and not np.isnan(counts).any():
            log.account.notes.append(f"Steps are put in order by 'Opportunity ({name})'.")
            return replace(log, order=ranks(log.students.codes, counts[model.opportunities.codes]))
    log.account.caution(
        "The rows are not in the order of practice, so opportunities will be wrong wherever they "
        "are counted afresh, as for a new KC model. Use the export as DataShop ordered it."
    )
    return log


def _contradicts(model: KCModel, students: np.ndarray) -> bool:
    kcs = StepKCs.parse(model.kcs)
    try:
        return is_out_of_order(students, kcs, parse_opportunities(model.opportunities, kcs, ""))
    except InputError:  # missing or faulty opportunities say nothing of the order
        return False


def _with_opportunities(log: StepLog, recount: bool, progress: Progress) -> StepLog:
    """The log with each model's opportunities checked or, where some are missing, counted."""
    models, lacking = {}, []
    for index, (name, given) in enumerate(log.models.items()):
        progress(index / len(log.models))
        kcs = unite_columns([given.kcs])
        model = None if recount else _checked(log, name, KCModel(kcs, _one_for_each_kc(given, kcs)))
        if model is None:
            model = KCModel.counted(kcs, log.students, log.order)
            lacking.append(name)
        models[name] = model
    if lacking and not recount:
        log.account.notes.append(f"Missing opportunities are counted for: {listed(lacking)}.")
    return replace(log, models=models)


def _opportunity_columns(sheet: Sheet, models: dict[str, list[int]]) -> dict[str, list[int]]:
    found = ds.bracketed(sheet, "Opportunity")
    by_key = {heading_key(name): columns for name, columns in found.items() if name not in models}
    pairs = {model: found.get(model) or by_key.get(heading_key(model)) for model in models}
    return {model: columns for model, columns in pairs.items() if columns}


def _time_columns(sheet: Sheet) -> list[int]:
    """The times that order the steps, if the export has lost its own numbering."""
    start, first, correct, end = map(sheet.find, ds.TIMES)
    fallback = next((column for column in (end, first, start) if column is not None), None)
    if fallback is None or sheet.find("Row") is not None:
        return []
    return [fallback] if correct is None else [fallback, correct]


def _time_of_answers(sheet: Sheet) -> int | None:
    start, first, _, end = ds.TIMES
    return sheet.find(first, start, end, TIME)


def _times(
    sheet: Sheet, cells: Cells, options: ds.DataShopOptions, account: ReadingNotes
) -> dict[str, Coded]:
    """When each step was first tried. Times that cannot be read do not stop the reading."""
    column = _time_of_answers(sheet)
    if column is None:
        return {}
    heading = sheet.headings[column]
    times = clear_reading(cells.convert(column, both_readings), options.day_first)
    if times is None:
        account.notes.append(
            f"'{heading}' is not kept, as its dates cannot be read in one way. If they could have "
            "the day or the month first, choose which under Dates (day_first)."
        )
        return {}
    return {ds.TIMES[1]: cells.coded(column, as_dates(times))}


def _outcomes(sheet: Sheet, cells: Cells) -> Coded:
    outcomes = meanings(cells.text(sheet.require(*ds.FIRST_ATTEMPT)))
    if sheet.find(ds.FIRST_ATTEMPT[0]) is not None:
        return outcomes
    return recoded(outcomes.codes, (word or WITHHELD for word in outcomes.names))


def _numbers_and_order(
    sheet: Sheet, cells: Cells, students: Coded, options: ds.DataShopOptions, account: ReadingNotes
) -> tuple[np.ndarray, np.ndarray]:
    """DataShop numbers its rows in the order of practice, which survives sorting the file."""
    places = np.arange(1.0, len(cells) + 1)
    columns = _time_columns(sheet)
    if columns:
        read = read_times(cells, columns, students.codes, options.day_first, account)
        times = np.where(np.isnan(read[-1]), read[0], read[-1])
        return places, places if np.isnan(times).any() else ranks(students.codes, times)
    column = sheet.find("Row")
    if column is None:
        return places, places
    numbers = ds.read_numbers(cells, column, account)
    in_order = (numbers[1:] > numbers[:-1]).all() and not np.isnan(numbers[0])
    # Exports pasted one below another number their rows twice over.
    if in_order or (not np.isnan(numbers).any() and are_distinct(students.codes, numbers)):
        return numbers, numbers
    return numbers, places


def _checked(log: StepLog, name: str, model: KCModel) -> KCModel | None:
    """The model, with a fault if its opportunities do not fit its KCs; None if one is missing."""
    kcs, opportunities = model.kcs, model.opportunities
    texts = pa.array(opportunities.names, pa.large_string())
    is_valid = pc.match_substring_regex(texts, f"^{_COUNT}({SEPARATOR}{_COUNT})*$")
    counts = pc.if_else(is_valid, pc.count_substring(texts, SEPARATOR), -1).to_numpy()
    needed = pc.count_substring(pa.array(kcs.names, pa.string()), SEPARATOR).to_numpy()
    differs = counts.astype(np.int32)[opportunities.codes] != needed[kcs.codes]
    wrong = np.flatnonzero(differs & ~kcs.is_blank())
    if not len(wrong):
        if not pc.any(pc.match_substring(texts, ".")).as_py():
            return model
        whole = pc.replace_substring_regex(texts, r"\.0*", "").to_pylist()
        return KCModel(kcs, recoded(opportunities.codes, whole))
    has_gap = pc.match_substring_regex(texts, rf"(^|{SEPARATOR})[.\s]*($|{SEPARATOR})")
    if has_gap.to_numpy(zero_copy_only=False)[opportunities.codes[wrong]].any():
        return None
    row = wrong[0]
    fault = (
        f"{log.name}, row {log.file_rows[row]}: KCs and opportunities do not pair up. "
        f"'KC ({name})' holds '{kcs.names[kcs.codes[row]]}', and 'Opportunity ({name})' holds "
        f"'{opportunities.names[opportunities.codes[row]]}'. Each KC needs one whole number, from "
        "1 up. Mend the row, or tick Recount tries under Expert settings (recount=True)."
    )
    return replace(model, fault=fault)


def _one_for_each_kc(model: KCModel, tidy_kcs: Coded) -> Coded:
    """The opportunities, without those of a KC that a cell names again, or of a gap in it."""
    kcs, opportunities = model.kcs, model.opportunities
    rows = np.flatnonzero((positions(kcs.names, tidy_kcs.names) < 0)[kcs.codes])
    if not len(rows):
        return opportunities
    paired = joined([kcs.take(rows), opportunities.take(rows)], _first_of_each)
    codes = opportunities.codes.astype(np.int32)
    codes[rows] = len(opportunities.names) + paired.codes
    return recoded(codes, [*opportunities.names, *paired.names])


def _first_of_each(cells: Sequence[str]) -> str:
    kcs, opportunities = ([*map(str.strip, cell.split(SEPARATOR))] for cell in cells)
    if len(kcs) != len(opportunities):
        return cells[1]
    return SEPARATOR.join(opportunities[kcs.index(kc)] for kc in split_kcs(cells[0]))
