"""Writing files so that a failure never damages the one that is already there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

from orangecontrib.edm.core.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a draft path to write to, and move the draft to `path` once the block succeeds."""
    target = Path(path).resolve()
    # A file from `tempfile` is readable by its owner alone, and would stay so after the move. The
    # draft keeps the suffix, since some libraries choose the format by it.
    draft = target.parent / f".draft-{token_hex(4)}{target.suffix}"
    try:
        draft.touch()
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {target.name}: {error.strerror or error}. "
            "Close it in other programs, or choose another folder."
        ) from error


def make_folder(path: PathLike) -> None:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {path}: {error.strerror}. Choose another place."
        ) from error
