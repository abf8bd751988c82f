"""The files in a folder or a zip. A zip is read in memory and never unpacked."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages.outline import MAX_CHARACTERS
from orangecontrib.edm.core.tables.sheet import Sheet, open_sheet
from orangecontrib.edm.core.tables.sources import explained
from orangecontrib.edm.core.tables.text import utf8_blocks

MAX_FILES = 500_000
MAX_UNPACKED_BYTES = 500 << 20

_ESCAPING = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
# An editor's project folder often holds a whole Python installation, which no student wrote.
_HIDDEN = re.compile(r"(^|/)(\.(?!/)|~\$|(__MACOSX|__pycache__|venv|site-packages)(/|$))")


@dataclass
class Archive:
    name: str
    #: By path, with forward slashes, in order.
    files: dict[str, Path | zipfile.ZipInfo]
    zipped: zipfile.ZipFile | None = None
    #: Symbolic links, which are not followed: a student's could lead to any file of the teacher's.
    links: tuple[str, ...] = ()

    def ending_in(self, *suffixes: str) -> list[str]:
        return [name for name in self.files if name.lower().endswith(suffixes)]

    def code(self, name: str) -> str:
        """A program's text. Of one that is too long, only enough to show that it is."""
        data = self._bytes(name, 4 * (MAX_CHARACTERS + 2))
        # What is not text is listed among the programs that do not parse.
        blocks = utf8_blocks(io.BytesIO(data), errors="replace")
        return b"".join(blocks).decode()[: MAX_CHARACTERS + 1]

    def sheet(self, name: str, known: Iterable[str]) -> Sheet:
        file = self.files[name]
        return open_sheet(file if isinstance(file, Path) else self._bytes(name), known, name=name)

    def _bytes(self, name: str, most: int = MAX_UNPACKED_BYTES) -> bytes:
        file = self.files[name]
        with (
            explained(f"{name} in {self.name}"),
            file.open("rb") if isinstance(file, Path) else self.zipped.open(file) as stream,  # type: ignore[union-attr]
        ):
            return stream.read(most)


def folder_archive(folder: Path, subfolders: Iterable[str] | None = None) -> Archive:
    """Everything in the folder or, of its subfolders, only in those named (in lower case)."""
    files: dict[str, Path] = {}
    links: list[str] = []
    waiting = [(str(folder), "")]
    while waiting:
        place, prefix = waiting.pop()
        with explained(prefix or folder.name), os.scandir(place) as entries:
            for entry in entries:
                wanted = prefix or subfolders is None or entry.name.lower() in subfolders
                if _HIDDEN.match(entry.name):
                    continue
                if entry.is_symlink():
                    links.append(prefix + entry.name)
                elif entry.is_file():
                    files[prefix + entry.name] = Path(entry.path)
                elif entry.is_dir() and wanted:
                    waiting.append((entry.path, f"{prefix}{entry.name}/"))
        _check_count(folder, len(files) + len(waiting))
    return Archive(folder.resolve().name, dict(sorted(files.items())), links=tuple(links))


@contextmanager
def zip_archive(path: Path) -> Iterator[Archive]:
    with explained(path.name):
        zipped = zipfile.ZipFile(path)
    with zipped:
        members = [(each.filename.replace("\\", "/"), each) for each in zipped.infolist()]
        _check_count(path, len(members))
        for name, _ in members:
            if _ESCAPING.search(name):
                raise InputError(
                    f"{path.name} holds '{name[:80]}', a name that leads outside the zip's own "
                    "folder. Such a zip is not safe to unpack; ask for a new one."
                )
        if sum(each.file_size for _, each in members) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} expands to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB. "
                "Zip only the programs and their grades."
            )
        files: dict[str, Path | zipfile.ZipInfo] = {}
        for name, member in sorted(members, key=lambda pair: pair[0]):
            if name in files:
                raise InputError(f"{path.name} holds '{name[:80]}' twice. Zip the folder again.")
            if name[-1:] not in "/" and not _HIDDEN.search(name):
                files[name] = member
        yield Archive(path.name, files, zipped)


def _check_count(path: Path, count: int) -> None:
    if count > MAX_FILES:
        raise InputError(
            f"{path.name} holds over {MAX_FILES:,} files. Choose the folder of one exercise."
        )
