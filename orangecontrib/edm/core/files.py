"""Writing files so that a failure never damages the one that is already there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from orangecontrib.edm.core.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a draft path to write to, and move the draft to `path` once the block succeeds."""
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target.name}: {error.strerror or error}. "
            "Close it in other programs, or choose another folder."
        ) from error
