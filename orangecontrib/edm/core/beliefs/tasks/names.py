"""Checking what people type: names, which a spreadsheet may have changed, headings and numbers."""

import difflib
import math
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from numbers import Real
from typing import Any

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.headings import STUDENTS
from orangecontrib.edm.core.tables.sheet import Sheet, listed

_NUMBERED = ("s", " id", " number", " no", " no.", " #")
_OTHER_HEADINGS = {
    "student": STUDENTS,
    "episode": [f"episode{ending}" for ending in _NUMBERED],
    "step": [f"step{ending}" for ending in _NUMBERED],
    "next": ["next state"],
    "probability": ["prob", "probabilities"],
    "prior": ["priors", "prior probability"],
    "reward": ["rewards"],
    "ends": ["end"],
    "start": ["starts"],
    "hint": ["hints"],
    "instruction": ["instructions"],
}
_NEARLY = 0.82  # By difflib's measure, this takes in a swap of two letters in 'reward'.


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


def find_columns(sheet: Sheet, names: Iterable[str], required: Collection[str]) -> dict[str, int]:
    """The place of each column that the sheet has.

    A missing column has a meaning, so a heading that is nearly a missing one's is refused.
    """
    places, absent = {}, []
    for name in names:
        find = sheet.require if name in required else sheet.find
        place = find(name, *_OTHER_HEADINGS.get(name, ()))
        if place is None:
            absent.append(name)
        else:
            places[name] = place
    for place, heading in enumerate(sheet.headings):
        # People add remarks to headings, as in 'reward (points)'.
        bare = heading.partition("(")[0].strip().casefold()
        close = difflib.get_close_matches(bare, absent, n=1, cutoff=_NEARLY)
        if close and place not in places.values():
            raise InputError(
                f"{sheet.name} has a column '{heading}'. Name it '{close[0]}' if that is meant, "
                "or else something less like it."
            )
    return places


def has_columns(sheet: Sheet, *names: str) -> bool:
    return all(sheet.find_all(name, *_OTHER_HEADINGS.get(name, ())) for name in names)


def checked(name: str, value: Any, low: float, high: float = math.inf, whole: bool = False) -> Any:
    """The value, if it is in the range: an int if it must be `whole`, and otherwise a float."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number"
        span = f"from {low} to {high}" if high < math.inf else f"of {low} or more"
        raise InputError(f"'{name}' must be {kind} {span}, not {value!r}.")
    return int(value) if whole else number
