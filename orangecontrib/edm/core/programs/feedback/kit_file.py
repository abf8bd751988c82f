"""A kit as plain data, and as a JSON file. Nothing in a file is trusted to have its form."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input, reading_as, replacing
from orangecontrib.edm.core.programs.feedback.inspection import KitRule
from orangecontrib.edm.core.programs.feedback.kit import MAX_RULES, Kit, Mistake
from orangecontrib.edm.core.programs.feedback.notes import FIELDS, lasting
from orangecontrib.edm.core.programs.feedback.peers import MAX_CORRECT, MAX_KEPT_CHARACTERS, Peers
from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.checks import Kind

FORMAT = "Orange3-EDM feedback kit"
#: Raise this when released kits would be read wrongly, and migrate them in `from_plain`.
VERSION = 1
MAX_BYTES = 20_000_000

#: JSON's readers keep no larger number whole. A pattern's key has 64 bits, so it is kept as text.
_LARGEST_NUMBER = 2**53
_KEYS = [re.compile("[0-9a-f]{16}")]
_RULE = {"has": _KEYS, "lacks": _KEYS, "covers": [int], "title": str, "takers": [str]}
#: The form of each part, as `_fits` takes it.
_PARTS = {
    "version": int,
    "exercise": str,
    "language": re.compile("|".join(map(re.escape, LANGUAGES))),
    "notes": {str: FIELDS},
    "mistakes": {str: {"kind": str, "title": str, "students": [int], "programs": int}},
    "students": int,
    "passing": int,
    "failing": int,
    "graded": bool,
    "known names": [str],
    "shared words": [str],
    "correct programs": [str],
    "functions": [str],
    "function names": [str],
    "faults": {str: [int]},
    "rules": [_RULE],
    "hinted rules": [_RULE],
    "runs": [int],
    "run counts": [int],
    "learned": [str],
}


def write_kit(kit: Kit, path: PathLike) -> None:
    # There is a line for each part, so that a teacher can see what the file holds.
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
    peers = kit.peers
    return {
        "format": FORMAT,
        "version": VERSION,
        "exercise": kit.exercise,
        "language": peers.language.name,
        "notes": lasting(kit.notes),
        "mistakes": {
            key: vars(each) | {"kind": each.kind.value, "students": sorted(each.students)}
            for key, each in kit.mistakes.items()
        },
        "students": kit.students,
        "passing": peers.passing,
        "failing": peers.failing,
        "graded": kit.graded,
        "known names": [*kit.known_names],
        "shared words": sorted(peers.shared_words),
        "correct programs": peers.correct,
        "functions": kit.functions,
        "function names": kit.function_names,
        "faults": {subject: [*counts] for subject, counts in kit.faults.items()},
        "rules": [*map(_plain_rule, kit.rules)],
        "hinted rules": [*map(_plain_rule, kit.hinted_rules)],
        "runs": peers.runs.tolist(),
        "run counts": peers.counts.ravel().tolist(),
        "learned": sorted(kit.learned),
    }


def from_plain(plain: Any, name: str) -> Kit:
    if not isinstance(plain, dict) or plain.get("format") != FORMAT:
        raise InputError(f"{name} is not a feedback kit. Choose a kit that Program Feedback saved.")
    if _fits(plain.get("version"), int) and plain["version"] > VERSION:
        raise InputError(
            f"The kit {name} was saved by a newer version of Orange3-EDM. Update the add-on."
        )
    plain = {"hinted rules": [], "function names": []} | plain  # Kits of 0.2.0 have neither.
    for part, form in _PARTS.items():
        if not _fits(plain.get(part), form):
            raise InputError(
                f"The kit {name} is damaged: its part '{part}' is missing or wrong. Save it again."
            )
    try:
        return _kit(plain)
    except (KeyError, ValueError):
        raise InputError(f"The kit {name} is damaged: its parts disagree. Save it again.") from None


def _kit(plain: dict[str, Any]) -> Kit:
    correct, runs = plain["correct programs"], np.array(plain["runs"], np.int64)
    too_many = (
        len(correct) > MAX_CORRECT or len(plain["rules"] + plain["hinted rules"]) > 2 * MAX_RULES
    )
    if too_many or sum(map(len, correct)) > MAX_KEPT_CHARACTERS or any(np.diff(runs) <= 0):
        raise ValueError
    peers = Peers(
        LANGUAGES[plain["language"]],
        correct,
        frozenset(plain["shared words"]),
        plain["passing"],
        plain["failing"],
        runs,
        np.array(plain["run counts"], np.int64).reshape(len(runs), 3),
    )
    mistakes = {
        key: Mistake(Kind(each["kind"]), each["title"], {*each["students"]}, each["programs"])
        for key, each in plain["mistakes"].items()
    }
    return Kit(
        peers,
        plain["exercise"],
        tuple(plain["known names"]),
        [*map(_rule, plain["rules"])],
        [*map(_rule, plain["hinted rules"])],
        plain["graded"],
        {subject: (passed, failed) for subject, (passed, failed) in plain["faults"].items()},
        plain["functions"],
        mistakes,
        lasting(plain["notes"]),
        plain["students"],
        frozenset(plain["learned"]),
        plain["function names"],
    )


def _plain_rule(rule: KitRule) -> dict[str, Any]:
    return {
        "has": [f"{key:016x}" for key in rule.has],
        "lacks": [f"{key:016x}" for key in rule.lacks],
        "covers": [rule.incorrect, rule.correct],
        "title": rule.title,
        "takers": sorted(rule.takers),
    }


def _rule(plain: dict[str, Any]) -> KitRule:
    has, lacks = (tuple(int(key, 16) for key in plain[side]) for side in ("has", "lacks"))
    incorrect, correct = plain["covers"]
    # The rules in kits of 0.2.0 have no title and no takers.
    title = plain.get("title", "The program has code that nearly only failing programs have.")
    return KitRule(has, lacks, incorrect, correct, title, frozenset(plain.get("takers", ())))


def _fits(value: Any, form: Any) -> bool:
    """Whether a value has a form: a type, a pattern of text, a list of one form, or a dictionary.

    A dictionary gives the form for each key, or under `str` that for any key. Others are ignored.
    """
    if isinstance(form, list):
        return type(value) is list and all(_fits(each, form[0]) for each in value)
    if isinstance(form, dict):
        return type(value) is dict and all(
            _fits(key, str) and _fits(each, form.get(key, form.get(str)))
            for key, each in value.items()
        )
    if form is int:
        return type(value) is int and 0 <= value <= _LARGEST_NUMBER
    if form is str:  # It must be text that can be written out again.
        return type(value) is str and value == value.encode(errors="replace").decode()
    if form is bool:
        return type(value) is bool
    return form is None or (type(value) is str and bool(form.fullmatch(value)))
