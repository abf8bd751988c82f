"""Student-step exports, and the KDD Cup 2010 files that were made from them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from orangecontrib.edm.core.logs import export as ds
from orangecontrib.edm.core.logs.cells import Cells
from orangecontrib.edm.core.logs.coded import Coded
from orangecontrib.edm.core.logs.groups import Groups, coded_numbers, joined, recoded, same_text
from orangecontrib.edm.core.logs.header import heading_key
from orangecontrib.edm.core.logs.kc_model import KCModel, list_rows, unite_columns
from orangecontrib.edm.core.logs.kcs import SEPARATOR, split_kcs
from orangecontrib.edm.core.logs.merging import find_answers, neighbours, repeats
from orangecontrib.edm.core.logs.outcomes import WITHHELD, meanings
from orangecontrib.edm.core.logs.sheet import Sheet, listed
from orangecontrib.edm.core.logs.step_log import Account, Places, StepLog, ranks
from orangecontrib.edm.core.logs.times import read_times
from orangecontrib.edm.core.progress import Progress, part_of

_MEASURES = (ds.VIEW, *ds.COUNTS, *ds.DURATIONS)
_COUNT = r"\s*[1-9]\d{0,8}(\.0*)?\s*"


def read_steps(
    export: ds.Export, options: ds.Options, progress: Progress
) -> tuple[StepLog, list[str]]:
    """The export's steps, in its order and with its opportunities, and its samples."""
    sheet = export.sheet
    counted = {} if options.recount else _opportunity_columns(sheet, export.models)
    wanted = [
        *map(sheet.find, ("Row", *ds.PLACE_HEADINGS, *_MEASURES)),
        sheet.find(*ds.FIRST_ATTEMPT),
        *ds.condition_columns(sheet),
        *_time_columns(sheet),
        *(column for columns in (*export.models.values(), *counted.values()) for column in columns),
    ]
    cells, account, samples = export.read(wanted, options, part_of(progress, 0, 0.7))

    def text(column: int) -> Coded:
        progress(0.7)
        return cells.text(column)

    def side_by_side(columns: Sequence[int]) -> Coded:
        texts = [*map(text, columns)]
        return texts[0] if len(texts) == 1 else joined(texts, SEPARATOR.join)

    students = text(sheet.require(ds.STUDENT))
    found = [*map(sheet.find, ds.PLACE_HEADINGS)]
    places = Places(*(None if column is None else text(column) for column in found))
    if places.step is None:
        account.notes.append("There is no column 'Step Name', so steps cannot be told apart.")
    items = places.items()
    outcomes = _outcomes(sheet, cells)
    numbers, order = _numbers_and_order(sheet, cells, students, options, account)
    details = ds.read_conditions(cells, ds.condition_columns(sheet))
    for heading in _MEASURES:
        progress(0.8)
        if (column := sheet.find(heading)) is not None:
            details[heading] = coded_numbers(ds.read_numbers(cells, column, account))
    details |= {heading: text(sheet.require(heading)) for heading in options.keep_columns}
    kcs = {model: side_by_side(columns) for model, columns in export.models.items()}
    given = {model: side_by_side(columns) for model, columns in counted.items()}
    file_rows = cells.rows
    cells.columns.clear()

    if places.step is not None and items is not None:
        view = details.get(ds.VIEW)
        visits = neighbours(order, students, items) if view is None else view.codes
        occasions = Groups.by(students.codes, items.codes, visits)
        if occasions.count < len(file_rows):
            progress(0.85)
            rows = np.arange(len(file_rows))
            if given:
                is_repeat = repeats(occasions, [outcomes, *kcs.values(), *given.values()])
                account.skip("Repeats an earlier row", file_rows[is_repeat])
                rows = rows[~is_repeat]
            kcs, given = _taken(kcs, rows), _taken(given, rows)
            occasions = Groups.by(occasions.codes[rows])
            answers = find_answers(occasions, [*kcs.values()], outcomes.take(rows), account)
            kcs, given = (
                {name: list_rows(answers, cells, answers.sizes() > 1) for name, cells in d.items()}
                for d in (kcs, given)
            )
            rows = rows[answers.first]
            file_rows, numbers, order = file_rows[rows], numbers[rows], order[rows]
            students, items, outcomes = students.take(rows), items.take(rows), outcomes.take(rows)
            places, details = places.take(rows), _taken(details, rows)

    models, recounted = {}, []
    for index, (name, cells_of_model) in enumerate(kcs.items()):
        progress(0.9 + 0.1 * index / len(kcs))
        opportunities = given.get(name) or same_text("", len(file_rows))
        model = _as_given(cells_of_model, opportunities, f"{sheet.name}, row", file_rows, name)
        if model is None:
            model = KCModel.counted(unite_columns([cells_of_model]), students, order)
            recounted.append(name)
        models[name] = model
    if recounted and not options.recount:
        account.notes.append(f"Opportunities were missing, and are counted: {listed(recounted)}.")
    log = StepLog(
        sheet.name, file_rows, numbers, order, students, places, items, outcomes, details, models,
        account,
    )  # fmt: skip
    return log, samples


def _taken(columns: dict[str, Coded], rows: np.ndarray) -> dict[str, Coded]:
    return {name: column.take(rows) for name, column in columns.items()}


def _opportunity_columns(sheet: Sheet, models: dict[str, list[int]]) -> dict[str, list[int]]:
    found = ds.bracketed(sheet, "Opportunity")
    by_key = {heading_key(name): columns for name, columns in found.items() if name not in models}
    pairs = {model: found.get(model) or by_key.get(heading_key(model)) for model in models}
    return {model: columns for model, columns in pairs.items() if columns}


def _time_columns(sheet: Sheet) -> list[int]:
    """The times that order the steps, if the export has lost its own numbering."""
    columns = [column for column in map(sheet.find, ds.TIMES[2:]) if column is not None]
    return columns[::-1] if len(columns) == 2 and sheet.find("Row") is None else []


def _outcomes(sheet: Sheet, cells: Cells) -> Coded:
    outcomes = meanings(cells.text(sheet.require(*ds.FIRST_ATTEMPT)))
    if sheet.find(ds.FIRST_ATTEMPT[0]) is not None:
        return outcomes
    return recoded(outcomes.codes, (word or WITHHELD for word in outcomes.names))


def _numbers_and_order(
    sheet: Sheet, cells: Cells, students: Coded, options: ds.Options, account: Account
) -> tuple[np.ndarray, np.ndarray]:
    """DataShop numbers its rows in the order of practice, which survives sorting the file."""
    places = np.arange(1.0, len(cells) + 1)
    if columns := _time_columns(sheet):
        (end, correct), notes = read_times(cells, columns, students.codes, options.day_first)
        account.notes += notes
        times = np.where(np.isnan(correct), end, correct)
        return places, places if np.isnan(times).any() else ranks(students.codes, times)
    if (column := sheet.find("Row")) is None:
        return places, places
    numbers = ds.read_numbers(cells, column, account)
    in_order = (numbers[1:] > numbers[:-1]).all() and not np.isnan(numbers[0])
    # Exports pasted one below another number their rows twice over.
    if in_order or (
        not np.isnan(numbers).any() and Groups.by(students.codes, numbers).count == len(numbers)
    ):
        return numbers, numbers
    return numbers, places


def _as_given(
    kcs: Coded, opportunities: Coded, place: str, file_rows: np.ndarray, name: str
) -> KCModel | None:
    """The model with the export's own opportunities; None if a KC lacks one."""
    tidy_kcs = unite_columns([kcs])
    is_untidy = np.array([_is_untidy(cell) for cell in kcs.names])
    if is_untidy.any():
        rows = np.flatnonzero(is_untidy[kcs.codes])
        paired = joined([kcs.take(rows), opportunities.take(rows)], _first_of_each)
        codes = opportunities.codes.astype(np.int32)
        codes[rows] = len(opportunities.names) + paired.codes
        opportunities = recoded(codes, [*opportunities.names, *paired.names])

    texts = pa.array(opportunities.names, pa.large_string())
    has_kc = ~tidy_kcs.is_blank()
    is_missing = pc.match_substring_regex(texts, r"^[.~\s]*$").to_numpy(zero_copy_only=False)
    if (is_missing[opportunities.codes] & has_kc).any():
        return None
    is_valid = pc.match_substring_regex(texts, f"^{_COUNT}({SEPARATOR}{_COUNT})*$")
    counts = pc.if_else(is_valid, pc.count_substring(texts, SEPARATOR), -1).to_numpy()
    needed = np.array([cell.count(SEPARATOR) for cell in tidy_kcs.names], dtype=np.int32)
    wrong = has_kc & (counts.astype(np.int32)[opportunities.codes] != needed[tidy_kcs.codes])
    if not wrong.any():
        return KCModel(tidy_kcs, opportunities)
    row = wrong.argmax()
    fault = (
        f"{place} {file_rows[row]}: KCs and opportunities do not pair up. 'KC ({name})' holds "
        f"'{tidy_kcs.names[tidy_kcs.codes[row]]}', and 'Opportunity ({name})' holds "
        f"'{opportunities.names[opportunities.codes[row]]}'. Each KC needs one whole number, from "
        "1 up. Mend the row, or tick Recount opportunities (in a script, recount=True)."
    )
    return KCModel(tidy_kcs, opportunities, fault)


def _is_untidy(cell: str) -> bool:
    return SEPARATOR in cell and len(split_kcs(cell)) != cell.count(SEPARATOR) + 1


def _first_of_each(cells: Sequence[str]) -> str:
    """Of a cell that names a KC twice or leaves a gap: the opportunity of each distinct KC."""
    kcs, opportunities = ([*map(str.strip, cell.split(SEPARATOR))] for cell in cells)
    if len(kcs) != len(opportunities):
        return cells[1]
    return SEPARATOR.join(opportunities[kcs.index(kc)] for kc in split_kcs(cells[0]))
