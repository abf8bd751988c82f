"""From a file's bytes to UTF-8.

Text that is not Unicode is read in one code page: the one that the user chose, or else the
computer's own on Windows and Windows-1252 elsewhere. Nothing is detected, since on a list of names
detectors guess wrongly: the chardet that Orange comes with takes Šárka Žižek for Turkish.
"""

import codecs
import json
import locale
import re
import sys
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO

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
