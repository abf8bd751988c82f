"""Skills as people write them: several in a cell, or in a Q-matrix of items by skills."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.choices import USUAL_HEADINGS
from orangecontrib.edm.core.logs.coded import Coded
from orangecontrib.edm.core.logs.groups import recoded
from orangecontrib.edm.core.logs.header import heading_key
from orangecontrib.edm.core.logs.kc_file import look_up
from orangecontrib.edm.core.logs.kc_model import unite_columns
from orangecontrib.edm.core.logs.kcs import SEPARATOR, split_kcs
from orangecontrib.edm.core.logs.outcomes import CORRECT, INCORRECT, is_no_answer, meaning
from orangecontrib.edm.core.logs.sheet import Sheet, listed
from orangecontrib.edm.core.logs.step_log import Account

_NO_SKILL = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "-", "?")


def read_skills(columns: Sequence[Coded], separator: str | None, account: Account) -> Coded:
    """The skills in these columns, as cells of KCs. Without a `separator`, one is guessed."""
    kcs = unite_columns(columns)
    kcs = recoded(kcs.codes, ("" if cell in _NO_SKILL else cell for cell in kcs.names))
    if separator is None and (separator := _guess_separator(kcs.names)):
        account.notes.append(f"Skills that share a cell are split at '{separator}'.")
    if separator:
        cells = (cell.replace(separator, SEPARATOR) for cell in kcs.names)
        kcs = unite_columns([recoded(kcs.codes, cells)])

    spellings: dict[str, str] = {}
    cells = (
        SEPARATOR.join(spellings.setdefault(kc.casefold(), kc) for kc in split_kcs(cell))
        for cell in kcs.names
    )
    alike = unite_columns([recoded(kcs.codes, cells)])
    if respelled := {kc for cell in kcs.names for kc in split_kcs(cell)} - {*spellings.values()}:
        account.notes.append(
            f"Skills that differ only in letter case count as one: {listed(sorted(respelled))}."
        )
    return alike


def _guess_separator(cells: np.ndarray) -> str:
    """Commas and the like turn up within names too, so their parts must also stand alone."""
    alone = {cell.casefold() for cell in cells}
    if any(SEPARATOR in cell for cell in cells):
        return ""
    for separator in ";|\n,+/_&":
        lists = [cell for cell in cells if separator in cell]
        parts = {part.strip().casefold() for cell in lists for part in cell.split(separator)}
        are_numbers = separator in ",_" and all(map(str.isdigit, parts))
        if lists and (separator in ";|\n" or are_numbers or len(parts & alone) > len(parts) / 2):
            return separator
    return ""


@dataclass(frozen=True)
class QMatrix:
    """A row of `kcs` for each row of `items`, in which an item may come several times."""

    name: str
    items: Coded
    kcs: Coded
    notes: list[str]

    def kcs_of(self, items: Coded, account: Account) -> Coded:
        """The KCs of each answer's item."""
        # Items that differ only in letter case or spacing are one, unless both are listed.
        key = heading_key if _stay_distinct(self.items) and _stay_distinct(items) else str
        wanted, known = (recoded(c.codes, map(key, c.names)) for c in (items, self.items))
        kcs = look_up(wanted, known, self.kcs)
        if kcs.is_blank().all():
            raise InputError(
                f"{self.name} gives a skill to none of the items. It lists "
                f"{listed(self.items.names, 3)}, while the answers are to {listed(items.names, 3)}."
            )
        account.notes += self.notes
        if len(lacking := items.take(np.flatnonzero(kcs.is_blank())).names):
            account.notes.append(f"{self.name} gives no skill to: {listed(lacking)}.")
        return kcs


def _stay_distinct(items: Coded) -> bool:
    return len({*map(heading_key, items.names)}) == len(items.names)


def read_q_matrix(sheet: Sheet, separator: str | None) -> QMatrix:
    """Items with a column that names their skills, or with a column of marks for each skill."""
    account, cells = Account(), sheet.read()
    account.require_rows(cells)
    texts = {column: cells.text(column) for column in cells.columns}
    item, skill = (sheet.find(*USUAL_HEADINGS[role]) for role in ("item", "kc"))
    marked = [column for column, text in texts.items() if all(map(_is_mark, text.names))]
    marked = [column for column in marked if column not in (item, skill) and sheet.headings[column]]

    def labels(column: int, names: Sequence[str]) -> Coded:
        return recoded(texts[column].codes, names)

    if item is None and skill is not None and len(marked) > 1:  # a row for each skill
        rows = {c: np.flatnonzero(_ticks(texts[c])[texts[c].codes]) for c in marked}
        items = np.repeat(np.arange(len(marked)), [*map(len, rows.values())])
        kcs = texts[skill].take(np.concatenate([*rows.values()]))
        return QMatrix(sheet.name, recoded(items, (sheet.headings[c] for c in marked)), kcs, [])

    item = next(column for column in (item, 0, 1) if column is not None and column != skill)
    numbered = [
        c for c, h in enumerate(sheet.headings) if re.fullmatch(r"(skill|kc)\d+", heading_key(h))
    ]
    marked = [column for column in marked if column != item]
    named = [column for column in (skill, *numbered) if column is not None and column not in marked]
    if item in texts and not named and not marked and len(texts) == 2:
        named = [1 - item]
    if item in texts and named:
        kcs = read_skills([texts[column] for column in named], separator, account)
    elif marked:
        kcs = unite_columns(
            [labels(c, np.where(_ticks(texts[c]), sheet.headings[c], "").tolist()) for c in marked]
        )
        if ignored := [h for c, h in enumerate(sheet.headings) if h and c not in (item, *marked)]:
            account.notes.append(
                f"These columns of {sheet.name} hold more than 1, 0 or x, and are not taken for "
                f"skills: {listed(ignored)}."
            )
    else:
        raise InputError(
            f"{sheet.name} is not a Q-matrix. It needs a column of items, and either a column "
            "'Skill', or a column for each skill with 1 or x where an item needs it."
        )
    return QMatrix(sheet.name, texts[item], kcs, account.notes)


def _is_mark(text: str) -> bool:
    return is_no_answer(text) or meaning(text) in (CORRECT, INCORRECT, "x")


def _ticks(marks: Coded) -> np.ndarray:
    return np.array([meaning(text) in (CORRECT, "x") for text in marks.names])
