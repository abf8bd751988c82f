"""Finding states, actions and beliefs by name, however a spreadsheet or a typist changed it."""

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from orangecontrib.edm.core.tables.sheet import listed


def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("−", "-").casefold().split())


def _as_number(name: str) -> str:
    with suppress(ValueError):
        return repr(float(loosely(name).replace(",", ".")))
    return loosely(name)


class Names:
    """Matches a name as written or, if only one fits, in any letter case or as a number (+1, 1)."""

    def __init__(self, kind: str, names: Iterable[str]) -> None:
        self.kind, self.names = kind, tuple(names)
        self._exact = {name: index for index, name in enumerate(self.names)}
        self._similar = defaultdict(list)
        for index, name in enumerate(self.names):
            for key in {loosely(name), _as_number(name)}:
                self._similar[key].append(index)

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        similar = self._similar.get(loosely(name)) or self._similar.get(_as_number(name), [])
        return similar[0] if len(similar) == 1 else None

    def unknown(self, name: str) -> str:
        """What to tell a user who wrote a name that is not found."""
        if not name:
            return f"the {self.kind} is blank. Fill it in."
        close = difflib.get_close_matches(name[:100], self.names, n=1)
        advice = f"Did you mean '{close[0]}'?" if close else f"It has: {listed(self.names)}."
        return f"the task has no {self.kind} '{name[:60]}'. {advice}"


def one_spelling(
    names: Sequence[str], partners: Sequence[str], chances: Sequence[float]
) -> dict[str, str]:
    """The first spelling of each state or action of a Task sheet, ignoring letter case.

    Spellings stay apart, like the genotypes Aa and AA, if each has a whole move of its own with
    the same partner (the action of a state, or the state of an action).
    """
    first: dict[str, str] = {}
    spelling = {name: first.setdefault(loosely(name), name) for name in dict.fromkeys(names)}
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for name, partner, chance in zip(names, partners, chances, strict=True):
        totals[spelling[name], partner] += chance
    apart = {name for (name, _), total in totals.items() if total > 1.5}
    return {name: name if usual in apart else usual for name, usual in spelling.items()}
