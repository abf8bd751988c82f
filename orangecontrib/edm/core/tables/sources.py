"""The tables that a file holds: text, gzipped text, the files of a zip or a workbook's sheets."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from python_calamine import CalamineError

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import note_input
from orangecontrib.edm.core.tables.text import Decoder
from orangecontrib.edm.core.tables.workbooks import Merged, Tab, worksheets

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".tab")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_TABLES = (".pdf", ".png", ".jpg", ".doc", ".docx", ".numbers", ".json", ".html", ".xml")
# A zip with a password raises RuntimeError, and broken XML a SyntaxError.
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, SyntaxError, zlib.error, lzma.LZMAError)
_SAVE_AS = "Save the table as .csv or .xlsx, and choose that file."
_LINES_AT_A_TIME = 5000

Blocks = Iterator[tuple[bytes, float]]  # whole lines in UTF-8, and the fraction read so far


@dataclass(frozen=True)
class Part:
    """One table as delimited text. `title` is its name in a workbook or zip."""

    title: str
    blocks: Callable[[], Blocks]
    separators: str = ",\t;|"
    is_hidden: bool = False
    merged: Callable[[], Merged] = list


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Whatever goes wrong with a file meanwhile becomes an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"Cannot find {error.filename}. Choose the file again.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not text in that encoding. Choose another.") from error
    except (*_DAMAGE, zipfile.BadZipFile, CalamineError) as error:
        raise InputError(
            f"Cannot read {name}: {getattr(error, 'strerror', None) or error}. Check that it is "
            "undamaged, has no password, and that you may open it."
        ) from error


def parts(
    content: Path | bytes, name: str, decoder: Decoder, *, keeps_margin: bool = False
) -> list[Part]:
    """The tables in a file, or in its bytes."""
    suffix = PurePath(content.name if isinstance(content, Path) else name).suffix.lower()
    if suffix in _NOT_TABLES:
        raise InputError(f"{name} is a {suffix[1:].upper()} file, not a table. {_SAVE_AS}")
    if isinstance(content, Path):
        note_input(content)

    def opened() -> IO[bytes]:
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def unpacked(raw: IO[bytes], member: str) -> Any:
        if member:
            return zipfile.ZipFile(raw).open(member)
        return gzip.open(raw) if suffix == ".gz" else raw

    def text(member: str) -> Blocks:
        with explained(name), opened() as raw, unpacked(raw, member) as stream:
            for block in decoder.utf8_blocks(stream):
                yield block, raw.tell() / size

    with explained(name), opened() as raw:
        size = max(raw.seek(0, io.SEEK_END), 1)
        is_zip = zipfile.is_zipfile(raw) or suffix in (".zip", ".xlsx", ".ods")
        members = zipfile.ZipFile(raw).infolist() if is_zip else []
        tables = [each for each in members if _is_text_file(PurePath(each.filename))]
        if not tables and (is_zip or suffix == ".xls"):
            raw.seek(0)
            with suppress(CalamineError):  # Blackboard, for one, calls its text files .xls
                return [
                    _worksheet(tab, name)
                    for tab in worksheets(raw.read(), name, keeps_margin=keeps_margin)
                ]
    if is_zip and not tables:
        raise InputError(f"{name} is no workbook, and holds no .txt or .csv file. {_SAVE_AS}")
    zipped = [Part(decoder.member_name(each), partial(text, each.filename)) for each in tables]
    return zipped or [Part("", partial(text, ""))]


def _is_text_file(path: PurePath) -> bool:
    return path.suffix.lower() in TEXT_SUFFIXES and not path.name.startswith(".")


def _worksheet(tab: Tab, name: str) -> Part:
    def blocks() -> Blocks:
        with explained(name):
            lines, _ = tab.read()
        for start in range(0, len(lines), _LINES_AT_A_TIME):
            end = min(start + _LINES_AT_A_TIME, len(lines))
            yield "".join(lines[start:end]).encode(), end / len(lines)

    return Part(tab.title, blocks, ",", tab.is_hidden, lambda: tab.read()[1])
