"""Every change to a KC model is a move: some steps leave their KCs for another.

A split moves some of a KC's steps to a new KC, a merge moves all the steps of several KCs, and a
renaming moves all the steps of one.
"""

from collections.abc import Collection

import numpy as np

from orangecontrib.edm.core.students.kcs import SEPARATOR, split_kcs
from orangecontrib.edm.core.tables.coded import Coded

NO_KC = ""  # as a source, it stands for the steps that have no KC


def move_steps(
    cells: Coded, sources: Collection[str], target: str, chosen: np.ndarray | None = None
) -> Coded:
    """The KC cells with `target` in place of `sources`, in the rows of the mask or in all."""

    def moved(cell: str) -> str:
        if not any(source in cell for source in sources):
            return cell
        kcs = split_kcs(cell) or [NO_KC]
        return SEPARATOR.join(dict.fromkeys(target if kc in sources else kc for kc in kcs))

    both = Coded.of(np.array([*cells.names, *map(moved, cells.names)], dtype=object))
    shift = len(cells.names) * (1 if chosen is None else chosen)
    return both.take(cells.codes.astype(np.intp) + shift)


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """A name for a KC, as near to `wanted` as is allowed."""
    wanted = " ".join(wanted.replace("~", "-").split())
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted} ({number})"
    return name
