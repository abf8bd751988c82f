"""Finding the separator and the header among the first rows of a table."""

import unicodedata
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from orangecontrib.edm.core.tables.sources import Part
from orangecontrib.edm.core.tables.text import take_rows

TOP_ROWS = 60
TOP_BYTES = 1 << 19
_LONGEST_KNOWN = 100
_ORANGE_TYPES = {"continuous", "discrete", "string", "time"}
_ORANGE_ROLES = {"class", "meta", "weight"}

Rows = Sequence[Sequence[str]]


def heading_key(heading: str) -> str:
    """What two spellings of a heading share: letter case, spaces and underscores do not count."""
    return "".join(unicodedata.normalize("NFKC", heading).split()).replace("_", "").casefold()


@dataclass(frozen=True)
class TableTop:
    """The first rows as one separator splits them, and the header's index and known headings."""

    separator: str
    rows: Rows
    header: int
    matches: int

    def merit(self) -> tuple[int, float, bool, int]:
        width = len(self.rows[self.header])
        widths = [len(row) for row in self.rows if any(row)]
        alike = widths.count(width) / len(widths) if width > 1 else 0
        # Commas also turn up within names and numbers, so they lose a tie.
        return self.matches, alike, (self.separator != ",") == (alike > 0), width


def find_top(part: Part, known: Collection[str]) -> TableTop | None:
    """The splitting that best answers to the `known` keys; None if the table is empty.

    `csv.Sniffer` will not do: a title above the header, or a decimal comma, misleads it.
    """
    start = next(part.blocks(), [b""])[0][:TOP_BYTES].decode(errors="ignore").encode()
    lines, tops = start.splitlines(keepends=True), []
    separators = [x for x in part.separators if x == "," or x.encode() in start]
    for separator in sorted(separators, key=lambda x: x.encode() not in b"".join(lines[:1])):
        top = _top(take_rows(deque(lines), separator, quoting=separator != "\t"))
        if not top:
            return None
        tops.append(TableTop(separator, top, *_find_header(top, known)))
        if tops[-1].matches > 3:  # no other separator can do better
            break
    return max(tops, key=TableTop.merit)


def _top(rows: Iterable[list[str]]) -> Rows:
    """The first rows, as far as the last of them that holds anything."""
    top: list[list[str]] = []
    filled = end = 0
    for row in islice(rows, 20 * TOP_ROWS):
        top.append(row)
        if "".join(row).strip():
            filled, end = filled + 1, len(top)
            if filled == TOP_ROWS:
                break
    return top[:end]


def _find_header(rows: Rows, known: Collection[str]) -> tuple[int, int]:
    """The index of the header row, and how many of the `known` keys it has."""
    filled = [[bool(cell.strip()) for cell in row] for row in rows]
    counts = sorted(sum(row) for row in filled if any(row))
    usual = counts[len(counts) * 3 // 4]

    def is_full(row: list[bool]) -> bool:
        # A header has no gaps, though the first column and the last few may go without a name.
        count, first = sum(row), row.index(True)
        unbroken = first <= 1 and all(row[first : first + count])
        return count >= usual or (unbroken and count > 1 and count + first > usual * 2 / 3)

    first_full = next(index for index, row in enumerate(filled) if any(row) and is_full(row))
    cells = {cell for row in rows for cell in row if len(cell) <= _LONGEST_KNOWN} if known else ()
    keys = {cell: heading_key(cell) for cell in cells if heading_key(cell) in known}
    matches = [len({keys[cell] for cell in row if cell in keys}) for row in rows]
    best = matches.index(max(matches))
    # One known word can turn up in a title, or among the data.
    # So can a few in a gradebook's row of skills, which unlike its header repeats them.
    is_data = matches[best] <= 3 and _repeats(rows[best]) and not _repeats(rows[first_full])
    header = best if matches[best] > 1 and not (is_data and matches[first_full]) else first_full
    return header, matches[header]


def _repeats(row: Sequence[str]) -> bool:
    cells = [*filter(None, row)]
    return len({*cells}) < len(cells)


def last_header_row(rows: Rows, header: int) -> int:
    """Orange's Save Data puts a row of types and a row of roles below the headings."""
    if len(rows) < header + 3:
        return header
    types, flags = ({*filter(None, row)} for row in rows[header + 1 : header + 3])
    roles = {flag.split(" ")[0] for flag in flags}
    names_a_type = bool(types & _ORANGE_TYPES)
    # A categorical column lists its values in place of a type.
    all_are_types = all(kind in _ORANGE_TYPES or " " in kind for kind in types)
    if roles & _ORANGE_ROLES:
        is_annotated = all(role in _ORANGE_ROLES or "=" in role for role in roles)
        return header + 2 * (is_annotated and (names_a_type or all_are_types))
    return header + 2 * (not roles and names_a_type and all_are_types)
