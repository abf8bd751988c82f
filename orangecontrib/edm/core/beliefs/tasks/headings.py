"""Finding the columns of a sheet or log. A missing one has a meaning, so none may be overlooked."""

import difflib
from collections.abc import Collection, Iterable

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.header import heading_key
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
    "hint": ("hints",),
    "instruction": ("instructions",),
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


def has_columns(sheet: Sheet, names: Iterable[str]) -> bool:
    return all(sheet.find(name, *OTHER_HEADINGS.get(name, ())) is not None for name in names)


def choose_sheets(first: list[Sheet], second: list[Sheet] | None) -> tuple[Sheet, Sheet]:
    """The Task sheet among the first file's tables, and the Beliefs sheet among either's."""
    task, beliefs = _choose(first, "Task"), _choose(second or first, "Beliefs")
    if _kind(task) == "Beliefs":
        raise InputError(
            f"{task.name} has a 'topic' column, like a Beliefs sheet. Give the Task sheet first."
        )
    if second is None and _kind(beliefs) != "Beliefs":
        raise InputError(
            f"{task.name} comes with no Beliefs sheet (one with a 'topic' column). Choose that too."
        )
    return task, beliefs


def _kind(sheet: Sheet) -> str:
    if sheet.find("topic") is not None:
        return "Beliefs"
    return "Task" if has_columns(sheet, ["next"]) else ""


def _choose(sheets: list[Sheet], kind: str) -> Sheet:
    fitting = [sheet for sheet in sheets if _kind(sheet) == kind]
    named = [sheet for sheet in fitting if heading_key(sheet.title) == heading_key(kind)]
    if len(fitting) > 1 and not named:
        titles = ", ".join(sheet.title for sheet in fitting)
        raise InputError(f"Several sheets could be the {kind} sheet: {titles}. Name one '{kind}'.")
    return [*named, *fitting, *sheets][0]
