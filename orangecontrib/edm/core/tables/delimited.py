"""Delimited text, a block of rows at a time, so that no file is ever held whole."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

import pyarrow as pa
import pyarrow.csv

SEPARATORS = ",\t;|"
BLOCK_BYTES = 4 << 20
MAX_CELL_BYTES = 16 << 20
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())

csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_CELL_BYTES))
_OPENED = re.compile(rb'"(?:[^"]++|"")*+')  # as far as the closing quote
_LINE = re.compile(rb"([^\r\n]*)[\r\n]*([^\r\n]*)")


def utf8_lines(stream: IO[bytes]) -> Iterator[bytes]:
    """The stream as UTF-8, in blocks of whole lines."""
    decoder, rest = None, b""
    while block := stream.read(BLOCK_BYTES):
        # Plain ASCII says nothing of the encoding, however much of it comes first.
        if decoder is None and not block.isascii():
            import chardet

            block += stream.readline(BLOCK_BYTES)
            in_use = chardet.EncodingEra.MODERN_WEB
            found = chardet.detect(
                block, encoding_era=in_use, max_bytes=len(block), prefer_superset=True
            )
            decoder = codecs.getincrementaldecoder(found["encoding"] or "utf-8-sig")()
        if decoder is not None:
            block = decoder.decode(block).encode()
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + memoryview(block)[:end]
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_CELL_BYTES:
            raise csv.Error(f"it has a line of over {MAX_CELL_BYTES >> 20} MB")
    if rest:
        yield rest


def whole_rows(blocks: Iterator[bytes], separator: str, width: int) -> Iterator[bytes]:
    """Blocks of whole rows, in which every cell that starts with a quote is well formed.

    DataShop writes quotes as they are, while spreadsheets wrap cells in them. A cell counts as
    wrapped only if it is well formed as a whole; any other is wrapped here, to keep its quotes.
    """
    edge = separator.encode() + b"\r\n"
    simply_wrapped = rb'(?<![^%b])"(?:[^"%b]++|"")*+"(?![^%b])' % (
        edge,
        edge if separator == "\t" else b"",
        edge,
    )
    wrapped = rb'(?<![^%b])"(?:[^"]++|"")*+"' % edge
    within_cell = rb'(?<=[^%b])"' % edge
    harmless = re.compile(rb'(?:[^"]++|%b|%b)*+' % (simply_wrapped, within_cell))
    rows = re.compile(rb'(?:(?:[^"\r\n]++|%b|%b)*+[\r\n])*+' % (wrapped, within_cell))
    bare_cell = re.compile(rb"[^%b]*" % edge)

    def mend(block: bytes, is_last: bool) -> tuple[bytes, bytes]:
        """The whole rows, and the start of one whose quote may close in the next block."""
        pieces: list[bytes] = []
        done, at = 0, block.find(b'"')
        while at >= 0 and (at := _end(harmless, block, at)) < len(block):
            end = _end(_OPENED, block, at) + 1
            if end > len(block) and not is_last and end - at < MAX_CELL_BYTES:
                before = b"".join([*pieces, block[done:at]])
                cut = _end(rows, before, 0)
                return before[:cut], before[cut:] + block[at:]
            is_wrapped = end <= len(block) and block[end : end + 1] in edge
            if not is_wrapped or _fits_unwrapped(block, at, end, width):
                end = _end(bare_cell, block, at)
                pieces += [block[done:at], b'"%b"' % block[at:end].replace(b'"', b'""')]
                done = end
            at = end
        return b"".join([*pieces, block[done:]]), b""

    rest = b""
    for block in chain(blocks, [b""]):
        mended, rest = mend(rest + block, is_last=not block)
        if mended:
            yield mended


def _end(pattern: re.Pattern[bytes], block: bytes, start: int) -> int:
    match = pattern.match(block, start)
    return match.end() if match else start


def _fits_unwrapped(block: bytes, start: int, end: int, width: int) -> bool:
    """Whether two quotes are strays in full tab-separated rows, and not one cell's wrapping."""
    line_start = block.rfind(b"\n", 0, start) + 1
    line_start = block.rfind(b"\r", line_start, start) + 1 or line_start
    lines = _LINE.match(block, line_start)
    assert lines
    spanned = [lines[1]] if end <= lines.end(1) else [lines[1], lines[2]]
    return width > 1 and all(line.count(b"\t") == width - 1 for line in spanned)


def split_rows(block: bytes, separator: str) -> Iterator[list[str]]:
    """The cells of each row of a block from `whole_rows`, however many the row has."""
    return csv.reader(io.StringIO(block.decode(errors="ignore"), newline=""), delimiter=separator)


def split_columns(
    block: bytes, separator: str, width: int, columns: Sequence[int]
) -> list[pa.DictionaryArray] | None:
    """The chosen columns of a block, many times faster; None unless every row has `width` cells."""
    names = [str(column) for column in columns]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=[*map(str, range(width))], block_size=len(block) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=names,
                column_types=dict.fromkeys(names, CODED_TEXT),
                check_utf8=False,
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    return [column.combine_chunks() for column in table.columns]


def skip_rows(block: bytes, separator: str, count: int) -> tuple[bytes, int]:
    """A block from `whole_rows` without up to `count` of its first rows, and how many went."""
    text = io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")
    sizes: list[int] = []

    def lines() -> Iterator[str]:
        for line in text:
            sizes.append(len(line.encode()))
            yield line

    skipped = sum(1 for _ in islice(csv.reader(lines(), delimiter=separator), count))
    return block[sum(sizes) :], skipped
