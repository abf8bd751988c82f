"""What a teacher has said about mistakes: names, hints, merges and what to hide."""

from collections.abc import Mapping
from typing import Any

#: By a mistake's key, any of `FIELDS`.
Notes = Mapping[str, Mapping[str, Any]]

FIELDS = {"name": str, "hint": str, "hidden": bool, "merged_into": str}


def with_note(notes: Notes, key: str, **fields: Any) -> dict[str, dict[str, Any]]:
    """A copy with some fields changed. An empty value stays, so that it can overrule a kit's."""
    return {each: dict(note) for each, note in notes.items()} | {
        key: {**notes.get(key, {}), **fields}
    }


def overlaid(notes: Notes, newer: Notes) -> dict[str, dict[str, Any]]:
    both = {key: {**notes.get(key, {}), **newer.get(key, {})} for key in {**notes, **newer}}
    filled = {
        key: {name: value for name, value in note.items() if value} for key, note in both.items()
    }
    return {key: note for key, note in filled.items() if note}


def leader(notes: Notes, key: str) -> str:
    """The mistake into which this one is merged, or itself."""
    seen = {key}
    while (following := notes.get(key, {}).get("merged_into")) and following not in seen:
        seen.add(key := following)
    return key


def hint(notes: Notes, key: str) -> str:
    """Merging loses no hint: a mistake keeps its own until its leader has one."""
    return notes.get(leader(notes, key), {}).get("hint") or notes.get(key, {}).get("hint", "")


def is_hidden(notes: Notes, key: str) -> bool:
    return bool(notes.get(leader(notes, key), {}).get("hidden"))
