"""Splitting delimited text into columns.

Arrow does all the splitting, a block of lines at a time. It needs rows of one length with proper
quotes, so any other block is first mended, row by row, with the `csv` module.

Neither library reads quotes as DataShop means them. It wraps no cell, so one may start with a
quote that never closes, and the rows after it would vanish into that cell. Such a quote is text.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from orangecontrib.edm.core.tables.text import MAX_LINE_BYTES

_CACHED_BYTES = 1 << 19  # Arrow is quickest on as much as fits in the processor's cache
_TEXTS_TRIED = 500
_WRAPPED = r'^"(?:[^"]|"")*"$'

csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))


def take_rows(
    lines: deque[bytes], separator: str, *, quoting: bool = True, is_end: bool = True
) -> Iterator[list[str]]:
    """Take rows off `lines`. Unless they end the file, a row with a quote still open stays.

    Unless the file is known for `quoting`, full rows between two quotes are rows, and not a cell.
    """
    spanned: deque[bytes] = deque()

    def texts() -> Iterator[str]:
        while lines:
            spanned.append(lines.popleft())
            yield spanned[-1].decode()

    while lines:
        try:
            for row in csv.reader(texts(), delimiter=separator, strict=True):
                if len(spanned) > 1 and not quoting and _are_rows(spanned, len(row)):
                    break
                spanned.clear()
                yield row
        except csv.Error:
            if not is_end and not lines:
                lines.extend(spanned)
                return
        if len(spanned) > 1:  # the last line may start a row of its own
            lines.appendleft(spanned.pop())
        while spanned:
            yield [*map(_unwrapped, spanned.popleft().decode().rstrip("\r\n").split(separator))]


def _are_rows(lines: deque[bytes], width: int) -> bool:
    """A line that starts with a tab is rather indented text."""
    return width > 1 and all(x.count(b"\t") == width - 1 and x[:1] != b"\t" for x in lines)


def _unwrapped(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.match(_WRAPPED, cell) else cell


def split_columns(
    block: bytes, separator: str, width: int, columns: Sequence[int], *, quoting: bool
) -> tuple[list[pa.DictionaryArray], bytes]:
    """The chosen columns and what is left of the block; none unless rows have `width` cells.

    Without `quoting`, every separator parts two cells, and cells are unwrapped afterwards.
    """
    read = partial(_arrow_columns, separator, width, columns, quoting)
    texts = read(block, are_lines=True)
    if b'"' not in block:
        return [*map(_coded, texts)], b""
    if texts and _has_a_row_a_line(block, len(texts[0]), quoting):
        return [_coded(each) if quoting else _unwrapped_column(_coded(each)) for each in texts], b""
    # Cells hold line breaks. Arrow passes over stray quotes, so it gets only rows that have none.
    cell = rf'(?:"(?:[^"]++|"")*+"|(?!")[^{separator}\r\n]*+)'
    rows = quoting and re.match(rf"(?:{cell}(?:[{separator}]{cell})*+[\r\n])++".encode(), block)
    if rows and len(block) - rows.end() < _CACHED_BYTES:
        return [*map(_coded, read(rows[0], are_lines=False))], block[rows.end() :]
    return [], b""


def split_mended(
    rows: Iterable[list[str]], width: int, columns: Sequence[int]
) -> list[pa.DictionaryArray]:
    """As `split_columns`, for rows from `take_rows`, which are filled up or cut to `width`."""
    mended = io.StringIO()
    writer = csv.writer(mended, quoting=csv.QUOTE_ALL)
    writer.writerows((row + [""] * width)[:width] for row in rows)
    texts = _arrow_columns(",", width, columns, True, mended.getvalue().encode(), are_lines=False)
    return [*map(_coded, texts)] if columns else []


def _arrow_columns(
    separator: str, width: int, columns: Sequence[int], quoting: bool, block: bytes, are_lines: bool
) -> list[pa.Array]:
    names = [*map(str, columns)]
    size = _CACHED_BYTES if are_lines else len(block) + 1  # no cell may straddle two of its blocks
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=[*map(str, range(width))], block_size=size, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char=quoting and '"',
                newlines_in_values=not are_lines,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return []
    return [column.combine_chunks() for column in table.columns]


def _coded(texts: pa.Array) -> pa.DictionaryArray:
    """Each text once, unless the column starts with no repeats, as row numbers and times do."""
    if len(texts) > _TEXTS_TRIED and len(texts[:_TEXTS_TRIED].unique()) == _TEXTS_TRIED:
        return pa.DictionaryArray.from_arrays(
            np.arange(len(texts), dtype=np.int32), texts, safe=False
        )
    return texts.dictionary_encode()


def _has_a_row_a_line(block: bytes, rows: int, quoting: bool) -> bool:
    end = b"\n" if b"\n" in block else b"\r"
    last_line = block[block.rfind(end, 0, -1) + 1 :]  # its last cell may go on in the next block
    if not quoting:
        return end + b"\t" not in block and not re.search(rb'\t"(?:[^"\t]|"")*$', last_line)
    if last_line.count(b'"') % 2:
        return False
    return rows == np.count_nonzero(np.frombuffer(block, np.uint8)[:-1] == ord(end)) + 1


def _unwrapped_column(column: pa.DictionaryArray) -> pa.DictionaryArray:
    texts = column.dictionary
    if not pc.any(pc.starts_with(texts, '"')).as_py():
        return column
    inner = pc.replace_substring(pc.utf8_slice_codeunits(texts, 1, -1), '""', '"')
    texts = pc.if_else(pc.match_substring_regex(texts, _WRAPPED), inner, texts)
    return pa.DictionaryArray.from_arrays(column.indices, texts)
