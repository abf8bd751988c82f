"""The files in a folder or a zip. A zip is read in memory and never unpacked."""

import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import WRITTEN_LIST, note_input, written_files
from orangecontrib.edm.core.programs.reading.texts import program_text
from orangecontrib.edm.core.tables.sheet import Sheet, open_sheet
from orangecontrib.edm.core.tables.sources import WORKBOOK_SUFFIXES, explained
from orangecontrib.edm.core.tables.text import Decoder

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", *WORKBOOK_SUFFIXES)
MAX_FILES = 500_000
MAX_UNPACKED_BYTES = 500 << 20

_ROOTED = re.compile(r"/|[A-Za-z]:")
# An editor's project folder often holds a whole Python installation, which no student wrote.
_HIDDEN = re.compile(
    r"/(\.(?!/)|~\$|(__MACOSX|__pycache__|venv|site-packages|CMakeFiles)(/|$)"
    r"|(?<=./)((node_modules|generated-sources)/|activate_this\.py$))",
    re.DOTALL,
)

File = Path | Callable[[], IO[bytes]]


@dataclass
class Archive:
    name: str
    #: By path, with forward slashes, in order.
    files: dict[str, File]
    encoding: str | None = None
    #: Symbolic links, which are not followed: a student's could lead to any file of the teacher's.
    links: tuple[str, ...] = ()
    unpacked_bytes: int = 0

    def __post_init__(self) -> None:
        self._decoder = Decoder(self.encoding)

    @property
    def warnings(self) -> list[str]:
        """About the names and code read so far that depend on a code page which nobody chose."""
        return self._decoder.warnings(self.name)

    def ending_in(self, *suffixes: str) -> list[str]:
        return [name for name in self.files if name.lower().endswith(suffixes)]

    def code(self, name: str) -> str:
        return program_text(name, partial(self.content, name), self._decoder)

    def sheet(self, name: str, known: Iterable[str]) -> Sheet:
        file = self.files[name]
        source = file if isinstance(file, Path) else self.content(name)
        return open_sheet(source, known, name=name, encoding=self.encoding, holds_code=True)

    def content(self, name: str, most: int = MAX_UNPACKED_BYTES) -> bytes:
        file = self.files[name]
        if isinstance(file, Path):
            note_input(file)
        with (
            explained(f"{name} in {self.name}"),
            file.open("rb") if isinstance(file, Path) else file() as stream,
        ):
            return stream.read(most)

    def open_inner_zips(self, names: Iterable[str]) -> None:
        """Show these zips as folders. One that cannot be opened stays a file."""
        for name in names:
            with suppress(InputError), explained(name):
                self.add_zip(zipfile.ZipFile(io.BytesIO(self.content(name))), f"{name[:-4]}/")
                del self.files[name]
        self.files = dict(sorted(self.files.items()))

    def add_zip(self, zipped: zipfile.ZipFile, folder: str = "") -> None:
        members = zipped.infolist()
        _check_count(self.name, len(self.files) + len(members))
        size = self.unpacked_bytes + sum(member.file_size for member in members)
        if size > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{self.name} expands to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB. "
                "Zip only the programs and their grades."
            )
        files: dict[str, File] = {}
        for member in members:
            name = self._decoder.member_name(member)
            if _ROOTED.match(name) or "/../" in f"/{name}/":
                raise InputError(
                    f"{self.name} holds '{name[:80]}', a name that leads outside the zip's own "
                    "folder. Such a zip is not safe to unpack; ask for a new one."
                )
            if folder + name in files:
                raise InputError(f"{self.name} holds '{name[:80]}' twice. Zip the folder again.")
            if name[-1:] not in "/" and not _is_hidden(name):
                files[folder + name] = partial(zipped.open, member)
        self.files.update(sorted(files.items()))
        self.unpacked_bytes = size


def folder_archive(
    folder: Path, encoding: str | None, subfolders: Iterable[str] | None = None
) -> Archive:
    """Everything in the folder or, of its subfolders, only in those named (in lower case)."""
    files: dict[str, File] = {}
    links: list[str] = []
    reports: set[Path] = set()
    note_input(folder)
    waiting = [(str(folder), "")]
    while waiting:
        place, prefix = waiting.pop()
        with explained(prefix or folder.name), os.scandir(place) as entries:
            for entry in entries:
                wanted = prefix or subfolders is None or entry.name.lower() in subfolders
                name = prefix + unicodedata.normalize("NFC", entry.name)
                if entry.name == WRITTEN_LIST:
                    reports |= written_files(place)
                if _is_hidden(name):
                    continue
                if entry.is_symlink():
                    links.append(name)
                elif entry.is_file():
                    files[name] = Path(entry.path)
                elif entry.is_dir() and wanted:
                    waiting.append((entry.path, f"{name}/"))
        _check_count(folder.name, len(files) + len(waiting))
    files = {name: file for name, file in files.items() if file not in reports}
    return Archive(folder.resolve().name, dict(sorted(files.items())), encoding, tuple(links))


@contextmanager
def opened(path: Path, encoding: str | None) -> Iterator[Archive]:
    """A folder, a zip, or any other file by itself."""
    if not os.path.exists(path):
        raise InputError(f"Cannot find {path}. Choose the file or folder again.")
    note_input(path)
    suffix = path.suffix.lower()
    if path.is_dir():
        yield folder_archive(path, encoding)
    elif suffix == ".zip" or (suffix not in TABLE_SUFFIXES and zipfile.is_zipfile(path)):
        with explained(path.name):
            zipped = zipfile.ZipFile(path)
        with zipped:
            archive = Archive(path.name, {}, encoding)
            archive.add_zip(zipped)
            yield archive
    else:
        yield Archive(path.name, {path.name: path}, encoding)


def _is_hidden(name: str) -> bool:
    # A pattern that starts with a plain slash is searched several times quicker.
    return bool(_HIDDEN.search(f"/{name}")) or name.endswith("-checkpoint.ipynb")


def _check_count(name: str, count: int) -> None:
    if count > MAX_FILES:
        raise InputError(
            f"{name} holds over {MAX_FILES:,} files. Choose the folder of one exercise."
        )
