"""What a teacher has said about mistakes and rules: names, hints, merges and what to hide."""

from collections.abc import Mapping
from typing import Any

#: By the key of a mistake or a rule, any of `FIELDS`.
Notes = Mapping[str, Mapping[str, Any]]

FIELDS = {"name": str, "hint": str, "hidden": bool, "merged_into": str}


def overlaid(notes: Notes, newer: Notes) -> dict[str, dict[str, Any]]:
    """The notes with some fields changed. An empty field stays, as it may overrule a kit's."""
    return {key: {**notes.get(key, {}), **newer.get(key, {})} for key in {**notes, **newer}}


def leader(notes: Notes, key: str) -> str:
    """The mistake into which this one is merged, or itself."""
    seen = set()
    while key not in seen:
        seen.add(key)
        key = notes.get(key, {}).get("merged_into") or key
    return key


def shared_note(notes: Notes, key: str) -> Mapping[str, Any]:
    """The note on a mistake's leader. A merged mistake keeps its hint until that has one."""
    note = notes.get(leader(notes, key), {})
    return {**note, "hint": note.get("hint") or notes.get(key, {}).get("hint", "")}
