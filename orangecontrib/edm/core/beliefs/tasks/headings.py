"""Finding the columns of a sheet or log. A missing one has a meaning, so none may be overlooked."""

import difflib
from collections.abc import Collection, Iterable

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.sheet import Sheet

_NUMBERED = ("{}s", "{} id", "{} number", "{} no", "{} no.", "{} #")
OTHER_HEADINGS = {
    "student": ("student id", "anon student id", "player"),
    "episode": tuple(form.format("episode") for form in _NUMBERED),
    "step": tuple(form.format("step") for form in _NUMBERED),
    "next": ("next state",),
    "probability": ("prob", "probabilities"),
    "prior": ("priors", "prior probability"),
    "reward": ("rewards",),
    "ends": ("end",),
    "start": ("starts",),
}


def find_columns(sheet: Sheet, names: Iterable[str], required: Collection[str]) -> dict[str, int]:
    """The place of each column that the sheet has."""
    places, absent = {}, []
    for name in names:
        find = sheet.require if name in required else sheet.find
        if (place := find(name, *OTHER_HEADINGS.get(name, ()))) is None:
            absent.append(name)
        else:
            places[name] = place
    for place, heading in enumerate(sheet.headings):
        # People add remarks to headings, as in 'reward (points)'.
        bare = heading.partition("(")[0].strip().casefold()
        close = difflib.get_close_matches(bare, absent, n=1, cutoff=0.82)
        if close and place not in places.values():
            raise InputError(
                f"{sheet.name} has a column '{heading}'. Name it '{close[0]}' if that is meant, "
                "or else something less like it."
            )
    return places
