"""Writing files without losing any: every writer in the package goes through this module.

Readers say which files they have read, and no writer replaces one of those. A new file is written
as a draft first, so a failure never damages the file that is already there. A folder of pages,
reports or pictures has a hidden list of what we wrote in it, by which the whole set is replaced.
"""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from unicodedata import normalize

from orangecontrib.edm.core.errors import InputError

PathLike = str | os.PathLike[str]

WRITTEN_LIST = ".orange-edm-files.json"
SAY_REPLACE = "Choose another place, or ask to replace (--replace, or replace=True in a script)."
LONGEST_STEM = 50  # At four bytes to a letter, a name stays under the usual limit of 255 bytes.
_WINDOWS_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)[\d¹²³]")

# A widget cannot see where its input table came from, so the whole process shares this record of
# the files that were read, and of what each was read as.
_inputs: dict[str, set[str]] = defaultdict(set)
_reading_as = ContextVar("reading_as", default="data")


def note_input(path: PathLike) -> None:
    """Record that a file or folder is being read, so that no output will replace it."""
    _inputs[os.path.realpath(path).casefold()].add(_reading_as.get())


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Files read in this block, or in a function so decorated, may be saved over as that `kind`.

    This is for what users open, edit and save again: a key, a kit or a sheet of settings.
    """
    token = _reading_as.set(kind)
    try:
        yield
    finally:
        _reading_as.reset(token)


def file_names(names: Iterable[str], suffix: str) -> list[str]:
    """A file name for each name, which every system accepts and keeps apart from the others."""
    files: list[str] = []
    taken = set()
    for name in names:
        words = re.sub(r'[<>:"/\\|?*.~\x00-\x1f\ud800-\udfff]', " ", name).split()
        stem = " ".join(words)[:LONGEST_STEM].strip() or "unnamed"
        if _WINDOWS_DEVICE.fullmatch(stem):
            stem += "_"
        # Windows and macOS ignore letter case, and macOS also how an accent is encoded.
        while normalize("NFKD", stem).casefold() in taken:
            stem += f" ({len(files) + 1})"
        taken.add(normalize("NFKD", stem).casefold())
        files.append(stem + suffix)
    return files


@contextmanager
def replacing(path: PathLike, kind: str = "") -> Iterator[Path]:
    """Give a draft path to write to, and move the draft to `path` once the block succeeds.

    An input is refused, unless it was read only as this `kind`; see `reading_as`.
    """
    target = Path(path).expanduser().resolve()
    # The draft keeps the suffix, since some libraries choose the format by it.
    draft = target.parent / f".draft-{token_hex(4)}{target.suffix}"
    with _explained(target):
        _refuse_input(target, kind)
        draft.touch(0o600 if target.exists() else 0o666)
        try:
            yield draft
            _copy_permissions(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing_report(path: PathLike, *, replace: bool) -> Iterator[Path]:
    """As `replacing`, for a report in one file. An earlier one goes only with `replace`."""
    target = Path(path).expanduser().resolve()
    with replacing(target) as draft:
        if target.exists() and not replace:
            raise InputError(f"{target.name} is already there. {SAY_REPLACE}")
        yield draft
    # Inside a folder that is being read, it must not pass for marks or grades next time.
    if any(str(folder).casefold() in _inputs for folder in target.parents):
        sets = _written(target.parent)
        sets.setdefault("single reports", {})[target.name] = _digest(target)
        with replacing(target.parent / WRITTEN_LIST) as draft:
            draft.write_text(json.dumps(sets, indent=1), encoding="utf-8")


@contextmanager
def replacing_set(folder: PathLike, kind: str, *, replace: bool) -> Iterator[Path]:
    """Give an empty draft folder, and move all its files into `folder` once the block succeeds.

    With `replace`, they take the place of the whole earlier set of that `kind`, such as "pages".
    Any failure leaves the folder as it was.
    """
    folder = Path(folder).expanduser()
    if not replace and holds_set(folder, kind):
        raise InputError(f"The folder {folder} already holds {kind}. {SAY_REPLACE}")
    make_folder(folder)
    draft = folder / f".draft-{token_hex(4)}"
    with _explained(folder):
        draft.mkdir()
        try:
            draft.chmod(draft.stat().st_mode & ~0o077)
            yield draft
            _move_set(draft, folder, kind)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def holds_set(folder: PathLike, kind: str) -> bool:
    """Whether the folder holds files of that kind that we wrote, so that a widget should ask."""
    return any(Path(folder, name).exists() for name in _written(folder).get(kind, ()))


def written_files(folder: PathLike) -> set[Path]:
    """The files of all our sets in the folder, which a reader of that folder passes over."""
    return {Path(folder, name) for files in _written(folder).values() for name in files}


def make_folder(path: PathLike) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {path}: {error.strerror}. Choose another place."
        ) from error


def _move_set(draft: Path, folder: Path, kind: str) -> None:
    sets = _written(folder)
    # A file that was changed since we wrote it holds someone's work, and is no longer ours.
    old = {name for name, digest in sets.get(kind, {}).items() if _digest(folder / name) == digest}
    drafts = sorted(file for file in draft.rglob("*") if file.is_file())
    drafts = [file for file in drafts if file.name != WRITTEN_LIST]
    sets[kind] = {file.relative_to(draft).as_posix(): _digest(file) for file in drafts}
    old_names = {name.casefold() for name in old}
    for name in old | sets[kind].keys():
        _refuse_input(folder / name)
        if os.path.lexists(folder / name) and name.casefold() not in old_names:
            raise InputError(
                f"{folder / name} is in the way, and is not one of the {kind} as they were last "
                "written there. Move or rename it, or choose another folder."
            )
    (draft / WRITTEN_LIST).write_text(json.dumps(sets, indent=1), encoding="utf-8")
    if (folder / WRITTEN_LIST).exists():
        old.add(WRITTEN_LIST)
    new = [*sets[kind], WRITTEN_LIST]
    for name in new:
        _copy_permissions(folder / name, draft / name)

    # The old files are set aside outside the draft, so that they outlive even a failed undoing.
    aside = folder / f".replaced-{token_hex(4)}"
    moves = [(folder / name, aside / name) for name in sorted(old)]
    moves += [(draft / name, folder / name) for name in new]
    aside.mkdir(0o700)
    done = []
    try:
        for source, target in moves:
            with _explained(source):
                target.parent.mkdir(parents=True, exist_ok=True)
                source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        shutil.rmtree(aside, ignore_errors=True)
        raise
    shutil.rmtree(aside, ignore_errors=True)
    for emptied in {(folder / name).parent for name in old} - {folder}:
        with suppress(OSError):  # A folder that still holds anything stays.
            emptied.rmdir()


def _written(folder: PathLike) -> dict[str, dict[str, str]]:
    """For each kind of set, the name and digest of its files. A damaged list names none."""
    try:
        sets = json.loads(Path(folder, WRITTEN_LIST).read_bytes())
        return {
            kind: {name: digest for name, digest in files.items() if _stays_inside(name)}
            for kind, files in sets.items()
        }
    except (OSError, ValueError, AttributeError):
        return {}


def _stays_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _digest(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


def _refuse_input(target: Path, kind: str = "") -> None:
    key = os.path.realpath(target).casefold()
    if not target.exists():
        _inputs.pop(key, None)
    elif _inputs.get(key, set()) - {kind}:
        raise InputError(
            f"{target.name} is one of the files that were read, and writing over it would lose "
            "it. Choose another name or folder."
        )


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    # Memory sticks and some network drives have no permissions to set, and Windows has no groups.
    with suppress(OSError, AttributeError):
        shutil.chown(new, group=old.stat().st_gid)
    with suppress(OSError):
        shutil.copymode(old, new)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {target.name}: {error.strerror or error}. "
            "Close it in other programs, or choose another folder."
        ) from error
