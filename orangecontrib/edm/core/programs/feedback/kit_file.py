"""A kit as plain data, and as a JSON file. Nothing in a file is trusted to have its form."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input, reading_as, replacing
from orangecontrib.edm.core.programs.feedback.inspection import MistakeRule
from orangecontrib.edm.core.programs.feedback.kit import Kit, Mistake
from orangecontrib.edm.core.programs.feedback.knowledge import MAX_RULES, Knowledge
from orangecontrib.edm.core.programs.feedback.notes import FIELDS
from orangecontrib.edm.core.programs.feedback.peers import MAX_CORRECT, MAX_KEPT_CHARACTERS, Peers
from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.checks import Kind

FORMAT = "Orange3-EDM feedback kit"
#: Raise this when released kits would be read wrongly, and migrate them in `from_plain`.
VERSION = 1
MAX_BYTES = 20_000_000

_LARGEST_NUMBER = 2**53


class _Damaged(Exception):
    """Its text names the part of the kit that is wrong."""


def write_kit(kit: Kit, path: PathLike) -> None:
    # A line for each part, so that a teacher can see what the file holds.
    lines = (f"{json.dumps(name)}: {json.dumps(part)}" for name, part in to_plain(kit).items())
    with replacing(path, "kit") as draft:
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


@reading_as("kit")
def read_kit(path: PathLike) -> Kit:
    note_input(path)
    name = Path(path).name
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 10**6} MB, which no feedback kit is.")
    try:
        plain = json.loads(content)
    except (ValueError, RecursionError):
        if FORMAT.encode() in content[:100]:
            raise InputError(f"The kit {name} is cut short or damaged. Save it again.") from None
        plain = None
    return from_plain(plain, name)


def to_plain(kit: Kit) -> dict[str, Any]:
    known, peers = kit.knowledge, kit.knowledge.peers
    return {
        "format": FORMAT,
        "version": VERSION,
        "exercise": kit.exercise,
        "language": known.language.name,
        "notes": {key: dict(note) for key, note in kit.notes.items()},
        "mistakes": {
            key: vars(each) | {"kind": each.kind.value} for key, each in kit.mistakes.items()
        },
        "students": kit.students,
        "passing": peers.passing,
        "failing": peers.failing,
        "graded": known.graded,
        "known names": [*known.known_names],
        "shared words": sorted(peers.shared_words),
        "correct programs": peers.correct,
        "functions": known.functions,
        "faults": {subject: [*counts] for subject, counts in known.faults.items()},
        "rules": [
            {"has": _as_hex(has), "lacks": _as_hex(lacks), "covers": covers}
            for has, lacks, *covers in known.rules
        ],
        "runs": peers.runs.tolist(),
        "run counts": peers.counts.ravel().tolist(),
        "learned": sorted(kit.learned),
    }


def from_plain(plain: Any, name: str) -> Kit:
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise InputError(f"{name} is not a feedback kit. Choose a kit that Program Feedback saved.")
    try:
        if _part(plain, "version", int) > VERSION:
            raise InputError(
                f"The kit {name} was saved by a newer version of Orange3-EDM. Update the add-on."
            )
        return Kit(
            _knowledge(plain),
            _part(plain, "exercise", str),
            {key: _mistake(each) for key, each in _part(plain, "mistakes", dict, dict).items()},
            {key: _note(each) for key, each in _part(plain, "notes", dict, dict).items()},
            _part(plain, "students", int),
            frozenset(_part(plain, "learned", list, str)),
        )
    except _Damaged as part:
        raise InputError(
            f"The kit {name} is damaged: its part '{part}' is missing or wrong. Save it again."
        ) from None


def _knowledge(plain: dict) -> Knowledge:
    language = _part(plain, "language", str)
    _require(language in LANGUAGES, "language")
    correct = _part(plain, "correct programs", list, str)
    fits = len(correct) <= MAX_CORRECT and sum(map(len, correct)) <= MAX_KEPT_CHARACTERS
    _require(fits and all(map(str.strip, correct)), "correct programs")
    runs, counts = (
        np.array(_part(plain, part, list, int), np.int64) for part in ("runs", "run counts")
    )
    _require(bool((np.diff(runs) > 0).all()), "runs")
    _require(len(counts) == 3 * len(runs), "run counts")
    peers = Peers(
        LANGUAGES[language],
        correct,
        frozenset(_part(plain, "shared words", list, str)),
        _part(plain, "passing", int),
        _part(plain, "failing", int),
        runs,
        counts.reshape(-1, 3),
    )
    rules, faults = _part(plain, "rules", list, dict), _part(plain, "faults", dict, list)
    _require(len(rules) <= MAX_RULES, "rules")
    return Knowledge(
        LANGUAGES[language],
        peers,
        tuple(_part(plain, "known names", list, str)),
        [MistakeRule(_keys(r, "has"), _keys(r, "lacks"), *_pair(r, "covers")) for r in rules],
        _part(plain, "graded", bool),
        {subject: _pair(faults, subject) for subject in faults},
        _part(plain, "functions", list, str),
    )


def _mistake(plain: dict) -> Mistake:
    _require((kind := _part(plain, "kind", str)) in [*Kind], "kind")
    students = _part(plain, "students", list, int)
    return Mistake(Kind(kind), _part(plain, "title", str), students, _part(plain, "programs", int))


def _note(plain: dict) -> dict[str, Any]:
    return {name: _part(plain, name, kind) for name, kind in FIELDS.items() if name in plain}


def _pair(plain: dict, name: str) -> tuple[int, int]:
    _require(len(numbers := _part(plain, name, list, int)) == 2, name)
    return numbers[0], numbers[1]


def _as_hex(keys: tuple[int, ...]) -> list[str]:
    """A pattern's key has 64 bits, which not every reader of JSON keeps in a number."""
    return [f"{key:016x}" for key in keys]


def _keys(plain: dict, name: str) -> tuple[int, ...]:
    keys = _part(plain, name, list, str)
    _require(all(len(key) == 16 and not key.strip("0123456789abcdef") for key in keys), name)
    return tuple(int(key, 16) for key in keys)


def _part(plain: dict, name: str, kind: type, item_kind: type | None = None) -> Any:
    """A value of just this type. Numbers are counts, and text is text that can be written out."""
    _require(type(value := plain.get(name)) is kind, name)
    items: Any = [value] if item_kind is None else [*value.values()] if kind is dict else value  # type: ignore[union-attr]
    _require({*map(type, items)} <= {item_kind or kind}, name)
    if items and (item_kind or kind) is int:
        _require(min(items) >= 0 and max(items) <= _LARGEST_NUMBER, name)
    texts: Any = value if kind is dict else items if (item_kind or kind) is str else ()
    _require((text := "".join(texts)) == text.encode(errors="replace").decode(), name)
    return value


def _require(condition: bool, part: str) -> None:
    if not condition:
        raise _Damaged(ascii(part[:40])[1:-1])
