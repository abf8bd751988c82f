"""A gradebook's columns that could be questions, what they are called, and their full marks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from orangecontrib.edm.core.logs.marks.exports import mark_columns, short_name
from orangecontrib.edm.core.logs.marks.headings import NAMING_HEADINGS
from orangecontrib.edm.core.logs.marks.plan import Plan
from orangecontrib.edm.core.logs.marks.quiz import row_columns
from orangecontrib.edm.core.tables import marks as written
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import distinct
from orangecontrib.edm.core.tables.sheet import Sheet

_BARE_FULL_MARK = re.compile(rf"(.*\S)\s*(?:[(\[]({written.NUMBER})[)\]]|/({written.NUMBER}))")


@dataclass(frozen=True)
class MarkColumn:
    """`groups` are what a platform's pattern found in the heading."""

    place: int
    heading: str
    item: str
    groups: dict[str, str] = field(default_factory=dict)
    full_column: int | None = None


def candidate_columns(plan: Plan, cells: Cells) -> list[MarkColumn]:
    """A platform's columns of marks or, in someone's own table, all that have no other part."""
    sheet, platform, labels = plan.sheet, plan.platform, distinct(plan.sheet.headings)
    columns = [
        MarkColumn(place, labels[place], _platform_item(plan, place, groups), groups)
        for place, groups in mark_columns(platform, cells)
    ]
    if platform.name:
        columns = [
            replace(column, full_column=column_beside(sheet, column, platform.full_heading))
            for column in columns
        ]
        others = [*{*plan.columns("questions")} - {column.place for column in columns}]
    else:
        naming = sheet.find_all(*NAMING_HEADINGS)
        taken = {*row_columns(plan), *naming} - {*plan.columns("questions")}
        others = [place for place in range(len(labels)) if place not in taken]
    fulls = {place - 1: place for place in others if _is_full_mark_column(sheet.headings, place)}
    items = _grouped_headings(sheet)
    columns += [
        MarkColumn(place, labels[place], items[place], full_column=fulls.get(place))
        for place in others
        if place - 1 not in fulls
    ]
    columns.sort(key=lambda column: column.place)
    names = distinct(column.item or f"Column {column.place + 1}" for column in columns)
    return [replace(column, item=name) for column, name in zip(columns, names, strict=True)]


def column_beside(sheet: Sheet, column: MarkColumn, heading: str) -> int | None:
    """The first column from this one on with the heading, filled in with this one's groups."""
    found = sheet.find_all(heading.format(item=column.groups.get("item", ""))) if heading else []
    return min((place for place in found if place >= column.place), default=next(iter(found), None))


def stated_full_marks(
    plan: Plan,
    cells: Cells,
    columns: list[MarkColumn],
    full_rows: Sequence[Sequence[str]],
    points: np.ndarray,
) -> np.ndarray:
    """For each column, or each cell of `cells`, the full mark that is stated for it, or NaN."""
    full = as_numbers([column.groups.get("full", "") for column in columns])
    sources = [np.full(len(columns), plan.platform.full_mark)]
    sources += [written.read_marks(text.lstrip("/ ") for text in row)[0] for row in full_rows]
    if not plan.platform.name:
        sources.append(np.array([written.full_mark_in_heading(c.heading) for c in columns]))
        sources.append(_bare_full_marks(columns, points))
    for source in sources:
        full = np.where(np.isnan(full), source, full)
    if any(column.full_column is not None for column in columns):
        full = np.tile(full, (len(cells), 1))
        for index, column in enumerate(columns):
            if column.full_column is not None:
                full[:, index] = cells.numbers(column.full_column, strict=False)
    return full


def _platform_item(plan: Plan, place: int, groups: dict[str, str]) -> str:
    names = {*map(heading_key, plan.platform.name_rows)}
    above = plan.sheet.top[: plan.sheet.header_row - 1]
    parts = [row[place] for row in above if place < len(row) and heading_key(row[0]) in names]
    return short_name(groups.get("item") or " ".join(parts) or plan.sheet.headings[place])


def _is_full_mark_column(headings: list[str], place: int) -> bool:
    """Whether a column such as "Q1 max" or "Out of" gives the full marks of the one before it."""
    before, heading = headings[place - 1], headings[place]
    if place < 2 or not before:
        return False
    rest = heading.removeprefix(before).strip(" -_:()")
    return written.is_full_mark_label(rest) or (rest != heading and rest.casefold() == "max")


def _grouped_headings(sheet: Sheet) -> list[str]:
    """Headings that repeat get the title of their group from the row above, such as "Quiz 2"."""
    headings = sheet.headings
    filled = [*filter(None, headings)]
    if len({*filled}) == len(filled) or sheet.header_row < 2 or not sheet.top:
        return headings
    above, title, grouped = sheet.top[sheet.header_row - 2], "", []
    for place, heading in enumerate(headings):
        title = (above[place].strip() if 0 < place < len(above) else "") or title
        grouped.append(f"{title} {heading}".strip() if heading else "")
    return grouped if len({*filter(None, grouped)}) == len(filled) else headings


def _bare_full_marks(columns: list[MarkColumn], points: np.ndarray) -> np.ndarray:
    """The 4 of "Q1 (4)" or "Q1/4" could be an ID or a date, so the marks must bear it out."""
    matches = [_BARE_FULL_MARK.fullmatch(column.heading[-200:]) for column in columns]
    full = as_numbers([m[2] or m[3] if m else "" for m in matches])
    stems, highest = [m[1] for m in matches if m], np.fmax.reduce(points, axis=0)
    is_stated = ~np.isnan(full + highest)
    fits = (highest <= full)[is_stated].all() and (highest[is_stated] > 1).any()
    is_reached = fits and (2 * highest >= full)[is_stated].mean() > 0.75
    return full if is_reached and len({*stems}) == len(stems) else np.full(len(columns), np.nan)
