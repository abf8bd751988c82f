"""Edits to a KC model. They name KCs and steps, so they also apply to a later export.

Every edit moves some steps from their KCs to another. A split moves some of a KC's steps to a new
KC, a merge moves all the steps of several KCs, and a renaming moves all the steps of one.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.kcs import SEPARATOR, StepKCs, split_kcs
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

NO_KC = ""  # as a source, it stands for the steps that have no KC


class KCEdit(NamedTuple):
    """The named `steps` of the `kcs`, or all their steps, go to the KC named `to`.

    That is a split, a merge, a renaming or a move, depending on whether `to` is new. The KC ""
    holds the steps that have none.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> edited = edit_kc_model(steps, [KCEdit(["simplify"], "cancel down")])
    >>> edited.applied[0].description
    "Rename 'simplify' to 'cancel down'"
    """

    kcs: Sequence[str]
    to: str
    steps: Sequence[str] | None = None


class Applied(NamedTuple):
    """What an edit did, in words, and how many of the KCs and steps that it names are absent."""

    description: str
    missing: int


def checked_name(name: str) -> str:
    """A KC's name as it will read back from a file."""
    name = name.strip()
    if not name or SEPARATOR in f"~{name}~" or any(mark in name for mark in "\t\r\n"):
        raise InputError(
            f"'{name}' cannot name a skill. Type a name of one line, with no {SEPARATOR} in it, "
            "that neither starts nor ends with ~."
        )
    return name


def apply_edits(cells: Coded, items: Coded, edits: Sequence[KCEdit]) -> tuple[Coded, list[Applied]]:
    """The KC cells after the edits. What an edit names but the data lacks is passed over."""
    alike = Groups.by(cells.codes, items.codes)
    cells, items = cells.take(alike.first), items.take(alike.first)
    applied = []
    for kcs, to, steps in edits:
        kcs, to = [kcs] if isinstance(kcs, str) else kcs, checked_name(to)
        parsed = StepKCs.parse(cells)
        is_source = np.isin(parsed.names, kcs)
        has_source = np.bincount(parsed.steps, is_source[parsed.codes], len(cells)) > 0
        found = [*parsed.names[is_source]]
        if NO_KC in kcs and not parsed.counts.all():
            has_source |= parsed.counts == 0
            found.append(NO_KC)
        chosen, missing = has_source, len({*kcs}) - len(found)
        if steps is not None:
            steps = [steps] if isinstance(steps, str) else [*dict.fromkeys(steps)]
            chosen = has_source & _named(items.names, steps)[items.codes]
            missing = max(len(steps) - len(np.unique(items.codes[chosen])), 0)
        applied.append(Applied(_describe(KCEdit(kcs, to, steps), to in parsed.names), missing))
        cells = move_steps(cells, kcs, to, chosen)
    return cells.take(alike.codes), applied


def _named(names: np.ndarray, steps: Sequence[str]) -> np.ndarray:
    """A mask of the names that are wanted. Exports differ in the letter case of the hierarchy."""
    places = positions(np.array(steps, dtype=object), names)
    unmatched = {step.casefold() for step, place in zip(steps, places, strict=True) if place < 0}
    named = np.zeros(len(names), dtype=bool)
    if unmatched:
        named[:] = [name.casefold() in unmatched for name in names]
    named[places[places >= 0]] = True
    return named


def _describe(edit: KCEdit, target_exists: bool) -> str:
    kcs = listed(f"'{kc}'" for kc in edit.kcs)
    count = "all questions" if edit.steps is None else counted(len(edit.steps), "question")
    if [*edit.kcs] == [NO_KC]:
        return f"Give '{edit.to}' to {count} with no skill"
    if edit.steps is not None:
        if target_exists:
            return f"Move {count} from {kcs} to '{edit.to}'"
        return f"Split {count} off {kcs}, as '{edit.to}'"
    if len(edit.kcs) > 1 or target_exists:
        return f"Merge {kcs} into '{edit.to}'"
    return f"Rename {kcs} to '{edit.to}'"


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
