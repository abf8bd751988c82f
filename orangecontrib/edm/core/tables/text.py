"""From a file's bytes to UTF-8, and from delimited text to columns.

Text that is not Unicode is read in one code page: the one that the user chose, or else the
computer's own on Windows and Windows-1252 elsewhere. Nothing is detected, since on a list of names
detectors guess wrongly: the chardet that Orange comes with takes Šárka Žižek for Turkish.

Arrow does all the splitting, a block of lines at a time. It needs rows of one length with proper
quotes, so any other block is first mended, row by row, with the `csv` module.

Neither library reads quotes as DataShop means them. It wraps no cell, so one may start with a
quote that never closes, and the rows after it would vanish into that cell. Such a quote is text.
"""

import codecs
import csv
import io
import json
import locale
import re
import sys
import unicodedata
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from orangecontrib.edm.core.errors import InputError

BLOCK_BYTES = 4 << 20
MAX_LINE_BYTES = 16 << 20
WESTERN = "cp1252"

# Windows writes a zip's names in the DOS (OEM) code page that goes with the one for contents.
_DOS_CODE_PAGES = {
    "cp1250": "cp852", "cp1251": "cp866", "cp1252": "cp850", "cp1253": "cp737",
    "cp1254": "cp857", "cp1255": "cp862", "cp1256": "cp720", "cp1257": "cp775",
}  # fmt: skip
_UTF8_NAME = 0x800  # the flag by which a zip says that a name is in UTF-8
_CELL = re.compile(r'[^,;\t"/\r\n]+')
_EXAMPLES = 4
_CACHED_BYTES = 1 << 19  # Arrow is quickest on as much as fits in the processor's cache
_TEXTS_TRIED = 500
_WRAPPED = r'^"(?:[^"]|"")*"$'

csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))


def own_code_pages() -> tuple[str, str]:
    """This computer's code pages for the contents of files, and for the names in a zip."""
    # Where Windows itself is set to UTF-8, it has no other code page to offer.
    if sys.platform == "win32" and locale.getencoding() != "cp65001":
        return locale.getencoding(), "oem"
    return WESTERN, "cp437"


@dataclass
class Decoder:
    """Reads text, and remembers the words that depend on a code page which nobody chose."""

    encoding: str | None = None
    assumed: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or WESTERN)
        except LookupError as error:
            problem = f"There is no encoding '{self.encoding}'. Name one such as cp1251."
            raise InputError(problem) from error
        self._code_page = codecs.lookup(self.encoding or own_code_pages()[0]).name

    def utf8_blocks(self, stream: IO[bytes], errors: str = "strict") -> Iterator[bytes]:
        """The stream as UTF-8 in blocks of whole lines, since an export may not fit in memory."""
        start = stream.read(BLOCK_BYTES)
        marked = json.detect_encoding(start)
        rest = iter(partial(stream.read, BLOCK_BYTES), b"")
        blocks = chain([start.removeprefix(codecs.BOM_UTF8)], rest)
        encoding = self._code_page if marked == "utf-8" else marked
        if encoding.startswith(("utf-16", "utf-32")):
            return _whole_lines(map(str.encode, codecs.iterdecode(blocks, encoding, errors)))
        return (self._as_utf8(block, errors) for block in _whole_lines(blocks))

    def member_name(self, member: zipfile.ZipInfo) -> str:
        """The path of a file in a zip, with forward slashes."""
        name = member.filename
        if not (name.isascii() or member.flag_bits & _UTF8_NAME):
            # zipfile has read the name as cp437. Its own `metadata_encoding` will not do, since
            # macOS writes UTF-8 without the flag that says so.
            written = member.orig_filename.encode("cp437", "replace")
            if _is_utf8(written):
                name = written.decode()
            else:
                chosen = _DOS_CODE_PAGES.get(self._code_page, self._code_page)
                name = written.decode(chosen if self.encoding else own_code_pages()[1], "replace")
                self._remember(name)
        return unicodedata.normalize("NFC", name).replace("\\", "/")

    def warnings(self, source: str) -> list[str]:
        """What to tell the user if anything read so far depends on an assumed code page."""
        if not self.assumed:
            return []
        shown = ", ".join(f"'{text}'" for text in self.assumed)
        return [
            f"{source} does not say how its letters are stored, and was read as: {shown}. If that "
            "is wrong, choose its Encoding (in a script, with encoding)."
        ]

    def _as_utf8(self, block: bytes, errors: str) -> bytes:
        if _is_utf8(block):
            return block
        # Rows that Excel adds to a UTF-8 export are in the code page, so each line is tried. That
        # is not safe in Chinese, Japanese or Korean, where a short line may pass for UTF-8.
        is_by_line = self._code_page in _DOS_CODE_PAGES
        decoded = []
        for line in block.splitlines(keepends=True) if is_by_line else [block]:
            if _is_utf8(line):
                decoded.append(line)
            else:
                text = line.decode(self._code_page, errors if self.encoding else "replace")
                self._remember(text)
                decoded.append(text.encode())
        return b"".join(decoded)

    def _remember(self, text: str) -> None:
        if self.encoding is None and len(self.assumed) < _EXAMPLES:
            cells = (match[0].strip() for match in _CELL.finditer(text))
            new = (cell[:40] for cell in cells if not cell.isascii())
            # One example from each line, so that a row of headings does not crowd out the names.
            self.assumed += islice((cell for cell in new if cell not in self.assumed), 1)


def _is_utf8(content: bytes) -> bool:
    if content.isascii():
        return True
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + memoryview(block)[:end]
            rest = b""
        rest += block[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise ValueError(f"it has a line of over {MAX_LINE_BYTES >> 20} MB")
    if rest:
        yield rest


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
