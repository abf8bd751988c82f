"""Writing a small table of text for a spreadsheet program to open."""

import csv
from collections.abc import Iterable

from orangecontrib.edm.core.files import PathLike, replacing


def write_csv(path: PathLike, rows: Iterable[Iterable[str]], kind: str = "") -> None:
    with replacing(path, kind) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
        # After a space, which our readers remove, a spreadsheet does not see a formula.
        csv.writer(file).writerows(
            (" " + text if text.startswith(("=", "+", "-", "@")) else text for text in row)
            for row in rows
        )
