"""A DataShop export's header: which kind of export it is, and what it has."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.logs.step_log import ANSWER, Places, with_types
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.cells import Cells
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import joined, recoded, same_text
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.outcomes import is_among
from orangecontrib.edm.core.tables.sheet import Sheet, listed, open_sheet

STEPS, TRANSACTIONS = "student_step", "transaction"
STUDENT = "Anon Student Id"
PLACE_HEADINGS = ("Problem Hierarchy", "Problem Name", "Step Name")
FIRST_ATTEMPT = ("First Attempt", "Correct First Attempt")
COUNTS = ("Incorrects", "Hints", "Corrects")
DURATIONS = ("Step Duration (sec)", "Correct Step Duration (sec)", "Error Step Duration (sec)")
TIMES = ("Step Start Time", "First Transaction Time", "Correct Transaction Time", "Step End Time")
VIEW = "Problem View"
CONDITION = "Condition"
INPUT = "Input"
MOST_CONDITION_TYPES = 100
# pandas tells repeated headings apart by adding .1, .2 and so on.
_CONDITION = re.compile(r"condition[\s_]*(name|type|\(.+\))?(\.\d+)?", re.IGNORECASE)
_SAMPLE = ("Sample", "Sample Name")
_KNOWN = (STUDENT, *PLACE_HEADINGS, *FIRST_ATTEMPT, "Time", "Outcome", "Step ID")
_ALWAYS_USED = (
    *_KNOWN, *_SAMPLE, *COUNTS, *DURATIONS, VIEW, "Row", "Duration (sec)",
    "Attempt At Step",
)  # fmt: skip
_KC = "KC|KC Model|Knowledge Component"
_AUTOMATIC_MODELS = re.compile(r"single.?kc|unique.?step", re.IGNORECASE)
_WHOLE_DATA_SET = "All Data"


@dataclass(frozen=True)
class DataShopOptions:
    """How to read an export; see `read_datashop`.

    Examples
    --------
    >>> options = DataShopOptions(recount=True)
    >>> reading = datashop_reading(sample_path(), "Textbook", options=options)
    """

    sample: str | None = None
    keep_columns: Sequence[str] = ()
    day_first: bool | None = None
    recount: bool = False
    encoding: str | None = None


@dataclass(frozen=True)
class Export:
    sheet: Sheet
    kind: str
    models: dict[str, list[int]]  # the KC columns of each

    def optional_columns(self) -> list[str]:
        """Headings of the columns that are read only when asked for."""
        used = {*map(heading_key, _ALWAYS_USED)}
        families = f"{_KC}|KC Category|Opportunity|Level"
        taken = {*chain(condition_columns(self.sheet), *bracketed(self.sheet, families).values())}
        spare = (name for column, name in enumerate(self.sheet.headings) if column not in taken)
        return [name for name in dict.fromkeys(spare) if name and heading_key(name) not in used]

    def read(
        self, columns: Iterable[int | None], options: DataShopOptions, progress: Progress
    ) -> tuple[Cells, ReadingNotes, list[str]]:
        """One sample's rows that name a student, an account of the rest, and the samples.

        The sample that was read comes first.
        """
        sheet, account = self.sheet, ReadingNotes.of(self.sheet)
        student, sample = sheet.require(STUDENT), sheet.find(*_SAMPLE)
        wanted = [*columns, student, sample, *map(sheet.require, options.keep_columns)]
        wanted += chain(condition_columns(sheet), sheet.find_all(INPUT), *self.models.values())
        cells = sheet.read((column for column in wanted if column is not None), progress)
        account.caution_about_encoding(sheet)
        cells = account.with_students(cells, student)
        account.require_rows(cells)
        if sample is None:
            if options.sample is not None:
                raise InputError(f"{sheet.name} has no column 'Sample', so none can be chosen.")
            return cells, account, []

        samples = cells.text(sample)
        names = [name for name in samples.names[np.argsort(-np.bincount(samples.codes))] if name]
        if options.sample is not None and options.sample not in names:
            raise InputError(
                f"{sheet.name} has no sample '{options.sample}'. Choose one of: {listed(names)}."
            )
        if len(names) > 1:
            chosen = options.sample or (_WHOLE_DATA_SET if _WHOLE_DATA_SET in names else names[0])
            account.notes.append(
                f"The export has {len(names)} samples, which may share rows; '{chosen}' is read."
            )
            is_other = (samples.names != chosen)[samples.codes]
            cells = account.without(cells, is_other, "In another sample")
            names.sort(key=lambda name: name != chosen)
        return cells, account, names

    def details(self, cells: Cells, options: DataShopOptions) -> dict[str, Coded]:
        """Each row's conditions, what the student entered, and the columns that the user keeps."""
        kept = {name: cells.text(self.sheet.require(name)) for name in options.keep_columns}
        details = read_conditions(cells, condition_columns(self.sheet))
        entered = [*map(cells.text, self.sheet.find_all(INPUT))]  # one for each field of a step
        if entered:
            details[ANSWER] = joined(entered, _in_one_cell)
        return details | with_types(kept, options.day_first)


def open_export(path: PathLike, encoding: str | None = None) -> Export:
    """Read an export's header, and refuse what is no export."""
    sheet = open_sheet(path, _KNOWN, encoding=encoding)

    def has(*names: str) -> bool:
        return sheet.find(*names) is not None

    if has(*FIRST_ATTEMPT):
        kind = STEPS
    elif has("Step ID") and not has(STUDENT):
        raise InputError(
            f"{sheet.name} is a KC model file, and has no students' work. Choose a student-step "
            "or transaction export as the data, and this as its KC model file."
        )
    elif has(STUDENT) or has("Step Name"):
        kind = TRANSACTIONS if has("Time", "Outcome") else STEPS
    else:
        raise InputError(
            f"{sheet.name} is not a DataShop export: it has no column '{STUDENT}' or "
            f"'{FIRST_ATTEMPT[0]}'. Read a table of your own with Step Log (read_step_log)."
        )
    sheet.require(STUDENT)
    if kind == STEPS:
        sheet.require(*FIRST_ATTEMPT)
    else:
        for heading in ("Outcome", "Time", *PLACE_HEADINGS[1:]):
            sheet.require(heading)
    return Export(sheet, kind, kc_columns(sheet))


def bracketed(sheet: Sheet, family: str) -> dict[str, list[int]]:
    """The columns headed ``family (name)``, by name. `family` may list several, parted by ``|``."""
    # pandas tells repeated headings apart by adding .1, .2 and so on.
    words = family.replace(" ", r"[\s_]*")
    pattern = re.compile(rf"(?:{words})[\s_]*[(（](.+)[)）](?:\.\d+)?", re.IGNORECASE | re.DOTALL)
    columns: dict[str, list[int]] = {}
    for column, heading in enumerate(sheet.headings):
        match = pattern.fullmatch(heading)
        if match and match[1].strip():
            columns.setdefault(match[1].strip(), []).append(column)
    return columns


def kc_columns(sheet: Sheet) -> dict[str, list[int]]:
    return bracketed(sheet, _KC)


def own_models(models: Sequence[str]) -> list[str]:
    """The models besides the two that DataShop makes for every data set, if there are any."""
    return [model for model in models if not _AUTOMATIC_MODELS.fullmatch(model)] or list(models)


def condition_columns(sheet: Sheet) -> list[int]:
    """The columns that name conditions, and those that give their types."""
    return [c for c, heading in enumerate(sheet.headings) if _CONDITION.fullmatch(heading)]


def read_conditions(cells: Cells, columns: Sequence[int]) -> dict[str, Coded]:
    """A column for each type of condition, or one called Condition if there are not several.

    DataShop lists a row's conditions in pairs of a name and a type, and a type need not keep to
    one pair.
    """
    kinds = [c for c in columns if "type" in cells.headings[c].casefold().partition("(")[0]]
    named = [column for column in columns if column not in kinds]
    by_kind: dict[str, list[Coded]] = defaultdict(list)
    for place, column in enumerate(named):
        names = cells.text(column)
        is_given = ~is_among(names, "", ".")
        has_kinds = len(named) > 1 and place < len(kinds)
        stated = cells.text(kinds[place]) if has_kinds else same_text("", len(cells))
        if len(stated.names) > MOST_CONDITION_TYPES:
            raise InputError(
                f"{cells.name} has over {MOST_CONDITION_TYPES} types of condition in one column. "
                "Check that its cells stand under the right headings."
            )
        in_heading = cells.headings[column].partition("(")[2].rpartition(")")[0]
        for code in np.unique(stated.codes[is_given]):
            kind = stated.names[code] or in_heading or str(place + 1)
            by_kind[kind].append(blanked(names, ~is_given | (stated.codes != code)))
    if named and not by_kind:
        return {CONDITION: same_text("", len(cells))}
    return {
        f"{CONDITION} ({kind})" if len(by_kind) > 1 else CONDITION: joined(parts, _in_one_cell)
        for kind, parts in by_kind.items()
    }


def blanked(cells: Coded, rows: np.ndarray) -> Coded:
    """The cells, with the marked rows emptied."""
    return recoded(np.where(rows, -1, cells.codes), [*cells.names, ""])


def _in_one_cell(texts: Sequence[str]) -> str:
    return ", ".join(filter(None, texts))


def read_places(sheet: Sheet, cells: Cells) -> Places:
    columns = map(sheet.find, PLACE_HEADINGS)
    return Places(*(None if column is None else cells.text(column) for column in columns))


def read_numbers(cells: Cells, column: int, account: ReadingNotes) -> np.ndarray:
    """A column that no model depends on, so that a bad cell need not stop the reading."""
    try:
        return cells.numbers(column, missing=("", ".", "NA"))
    except InputError as error:
        account.caution(f"{error} Such cells are read as missing.")
        return cells.numbers(column, strict=False)
