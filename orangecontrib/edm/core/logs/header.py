"""Finding the header among the first rows of a table."""

import unicodedata
from collections.abc import Collection, Sequence

TOP_ROWS = 60
_LONGEST_KNOWN = 100

Rows = Sequence[Sequence[str]]


def heading_key(heading: str) -> str:
    """What two spellings of a heading share: letter case, spaces and underscores do not count."""
    return "".join(unicodedata.normalize("NFKC", heading).split()).replace("_", "").casefold()


def find_header(rows: Rows, known: Collection[str]) -> tuple[int, int]:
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
    keys = {cell: key for cell in cells if (key := heading_key(cell)) in known}
    matches = [len({keys[cell] for cell in row if cell in keys}) for row in rows]
    best = matches.index(max(matches))
    # One known word can turn up in a title, or among the data.
    header = best if matches[best] > 1 else first_full
    return header, matches[header]


def regularity(rows: Rows, header: int) -> float:
    """The share of rows that a separator splits as it does the header; 0 if it splits nothing."""
    width = len(rows[header])
    widths = [len(row) for row in rows if any(row)]
    return widths.count(width) / len(widths) if width > 1 else 0
