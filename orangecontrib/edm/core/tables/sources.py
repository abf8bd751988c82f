"""The tables that a file holds: text, gzipped text, the files of a zip or a workbook's sheets."""

from __future__ import annotations

import csv
import gzip
import io
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from orangecontrib.edm.core.errors import InputError

_TEXT_SUFFIXES = {".txt", ".csv", ".tsv", ".tab"}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, csv.Error)
_SAVE_AS = "Save the table as .csv or .xlsx, and choose that file."


@dataclass(frozen=True)
class Source:
    """A file, or its bytes, and the name that messages give it."""

    content: Path | bytes
    name: str

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """The raw bytes. Whatever goes wrong with the file meanwhile becomes an `InputError`."""
        content = self.content
        try:
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as raw:
                yield raw
        except FileNotFoundError as error:
            raise InputError(f"Cannot find {content!s}. Choose the file again.") from error
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not text, or mixes several encodings. {_SAVE_AS}"
            ) from error
        except _DAMAGE as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot read {self.name}: {reason}. Check that it is a whole, undamaged file."
            ) from error

    def parts(self) -> list[TextPart | WorksheetPart]:
        with self.opened() as raw:
            start = raw.read(4)
            if start in (b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG"):
                raise InputError(f"{self.name} is not a kind of table that can be read. {_SAVE_AS}")
            if start not in (b"PK\x03\x04", b"PK\x05\x06"):
                return [TextPart(self, "")]
            members = zipfile.ZipFile(raw).namelist()
            if "xl/workbook.xml" in members:
                raw.seek(0)
                return self._worksheets(raw.read())
        tables = [
            member
            for member in members
            if (path := PurePosixPath(member)).suffix.lower() in _TEXT_SUFFIXES
            and not path.name.startswith(".")
        ]
        if not tables:
            raise InputError(f"{self.name} holds no .txt or .csv file. {_SAVE_AS}")
        return [TextPart(self, member) for member in tables]

    def _worksheets(self, content: bytes) -> list[TextPart | WorksheetPart]:
        import openpyxl

        with self.as_workbook(), warnings.catch_warnings(action="ignore"):  # about unread styles
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            parts: list[TextPart | WorksheetPart] = []
            for sheet in book.worksheets:
                parts.append(WorksheetPart(self, sheet.title, sheet, sheet.max_row or 1))
                sheet.reset_dimensions()  # some programs state a wrong size, which would lose rows
            return parts

    @contextmanager
    def as_workbook(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, SyntaxError, TypeError, ValueError, *_DAMAGE) as error:
            raise InputError(f"{self.name} is a damaged workbook. {_SAVE_AS}") from error


@dataclass(frozen=True)
class TextPart:
    source: Source
    title: str  # its name in a zip, if it is in one

    @contextmanager
    def opened(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """The unpacked bytes, and a function that gives the fraction read so far."""
        with self.source.opened() as raw, ExitStack() as stack:
            size = max(raw.seek(0, io.SEEK_END), 1)
            raw.seek(0)
            is_gzip = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            stream: Any = raw
            if self.title:
                try:
                    stream = stack.enter_context(zipfile.ZipFile(raw).open(self.title))
                except (RuntimeError, KeyError, ValueError) as error:  # such as a password
                    raise InputError(
                        f"Cannot unpack {self.source.name}. Unzip it, and choose the file inside."
                    ) from error
            elif is_gzip:
                stream = stack.enter_context(gzip.GzipFile(fileobj=raw))
            yield stream, lambda: raw.tell() / size


@dataclass(frozen=True)
class WorksheetPart:
    source: Source
    title: str
    sheet: Any
    height: int

    def rows(self) -> Iterator[tuple[list[str], float]]:
        """Each row's cells as text, and the fraction read so far."""
        with self.source.as_workbook():
            for number, row in enumerate(self.sheet.iter_rows(values_only=True)):
                yield [_cell_text(cell) for cell in row], min(number / self.height, 1)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else str(cell)
