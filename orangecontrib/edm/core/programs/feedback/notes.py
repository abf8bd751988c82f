"""What a teacher has said about mistakes and rules: names, hints, merges and whom to tell."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from orangecontrib.edm.core.programs.feedback.program import digest

#: By the key of a mistake or a rule, any of `FIELDS`.
Notes = Mapping[str, Mapping[str, Any]]

FIELDS = {"name": str, "hint": str, "hidden": bool, "merged_into": str}
#: A note may also list programs, by their keys: the members of a group that the teacher has made,
#: and those that do not fit a group. These concern one class, so no kit keeps them.
MEMBERS, UNTICKED = "members", "unticked"
#: The starts of the keys of a teacher's own group, and of what she writes to one student.
OWN_GROUP, PERSONAL = "own ", "to "


def overlaid(notes: Notes, newer: Notes) -> dict[str, dict[str, Any]]:
    """The notes with some fields changed. An empty field stays, as it may overrule a kit's."""
    return {key: {**notes.get(key, {}), **newer.get(key, {})} for key in {**notes, **newer}}


def own_group(programs: Sequence[str], **fields: str) -> Notes:
    """The note that makes a group of the programs with these keys."""
    return {OWN_GROUP + digest(" ".join(sorted(programs))): {MEMBERS: [*programs], **fields}}


def unticking(mistakes: Iterable[str], programs: Sequence[str]) -> Notes:
    """The notes that leave just these programs out of a group that holds these mistakes."""
    return {key: {UNTICKED: [*programs]} for key in mistakes}


def personal(program: str, comment: str) -> Notes:
    """The note that gives a comment to the program with this key alone."""
    return {PERSONAL + program: {"hint": comment}}


def lasting(notes: Notes) -> dict[str, dict[str, Any]]:
    """The notes without what concerns particular students."""
    return {
        key: {field: value for field, value in note.items() if field in FIELDS}
        for key, note in notes.items()
        if not key.startswith(PERSONAL)
    }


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
