"""What a teacher's own folders tell: the verdict, the exercise, the student and the attempt."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from math import isnan
from posixpath import commonprefix, splitext

import numpy as np

from orangecontrib.edm.core.programs.reading.columns import verdict_word
from orangecontrib.edm.core.programs.reading.files import SOURCE_FOLDER
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT

_ATTEMPT = re.compile(r"(attempt|try|version|v|submission|sub|draft)?[\W_\d]*", re.IGNORECASE)
_NUMBERED_ATTEMPT = re.compile(r"(?i)(?:attempt|try|version|v|submission|sub|draft)?[\W_]*(\d+)")
_VERDICTS = {INCORRECT: 0.0, CORRECT: 1.0}
_PLAINLY_A_VERDICT = re.compile(r"correct|wrong|pass|fail|accepted|rejected|buggy", re.IGNORECASE)


@dataclass(slots=True)
class Place:
    verdict: float
    exercise: str
    #: The folders that have yet to be given a meaning.
    folder: str
    stem: str
    student: str = ""
    #: Rises from one of a student's attempts to the next.
    order: float = np.nan


def places_of(paths: list[str]) -> list[Place]:
    """Folders above a verdict's folder name the exercise."""
    split = [SOURCE_FOLDER.sub("", path).rpartition("/") for path in paths]
    parts = {x: tuple(x.split("/")) if x else () for x in {folder for folder, _, _ in split}}
    common = len(commonprefix([*parts.values()]))
    verdicts = _verdict_folders({*parts.values()})

    def meaning(folders: tuple[str, ...]) -> tuple[float, str, str]:
        at = max((i for i, name in enumerate(folders) if name in verdicts), default=None)
        # A verdict folder that holds everything counts only if no other folder lies within it.
        if at is None or (at < common - 1 and len(folders) > common):
            return np.nan, "", "/".join(folders[common:])
        return verdicts[folders[at]], "/".join(folders[common:at]), "/".join(folders[at + 1 :])

    meanings = {folder: meaning(folders) for folder, folders in parts.items()}
    stems = {file: splitext(file)[0] for file in {file for _, _, file in split}}
    places = [Place(*meanings[folder], stems[file]) for folder, _, file in split]

    judged = [place for place in places if not isnan(place.verdict)]
    exercises = {place.exercise for place in judged} - {""}
    tops = {exercise.partition("/")[0] for exercise in exercises}
    if len(tops) >= 8 and len(judged) < 8 * len(tops):  # too many and too small to be exercises
        for place in places:
            place.folder, place.exercise = place.exercise or place.folder, ""
        _name_folders(places)
    elif exercises:
        for place in places:
            if isnan(place.verdict):
                place.exercise = _enclosing(place.folder, exercises)
            else:
                place.student = place.folder
    else:
        _name_folders(judged or places)
    order = cache(_attempt_number)
    for place in places:
        place.order = order(place.stem, place.folder.partition("/")[2])
    return places


def _attempt_number(stem: str, folder: str) -> float:
    """From the file's name, or else from the nearest folder that has one."""
    for name in (stem, *folder.split("/")[::-1]):
        if numbered := _NUMBERED_ATTEMPT.fullmatch(name):
            return float(numbered[1])
    return np.nan


def _verdict_folders(folders: set[tuple[str, ...]]) -> dict[str, float]:
    """The names that give a verdict.

    Good may be a surname and Working a work folder, so such words count only beside an opposite.
    """
    children = defaultdict(set)
    for parts in folders:
        for depth, name in enumerate(parts):
            children[parts[:depth]].add(name)
    verdicts: dict[str, float] = {}
    # Folders 0 and 1 are verdicts only if there is no folder 2, and y or n may be initials.
    numbered = {name for parts in folders for name in parts if name.isdigit()} != {"0", "1"}
    for names in children.values():
        worded = {
            name: _VERDICTS[word]
            for name in names
            if (word := verdict_word(name)) in _VERDICTS
            and (not numbered if name.isdigit() else len(name) > 1)
        }
        opposed = len({*worded.values()}) == 2
        verdicts |= {
            name: verdict
            for name, verdict in worded.items()
            if opposed or _PLAINLY_A_VERDICT.search(name)
        }
    return verdicts


def _enclosing(folder: str, exercises: set[str]) -> str:
    while folder and folder not in exercises:
        folder = folder.rpartition("/")[0]
    return folder


def _name_folders(places: list[Place]) -> None:
    """Few folders of many files are exercises; many folders of few files are students."""
    tops = {place.folder.partition("/")[0] for place in places}
    if len(tops) < 2:
        return
    if len(places) > len(tops) ** 2:
        for place in places:
            place.exercise, _, place.student = place.folder.partition("/")
        return
    for place in places:
        place.student, _, place.exercise = place.folder.partition("/")
        place.exercise = place.exercise or place.stem
    # What students' folders hold are exercises if the names recur, and are not numbered attempts.
    names = {place.exercise for place in places}
    recur = len(places) > len(tops) and len(places) >= len(names) * len(tops) / 2
    if not recur or all(map(_ATTEMPT.fullmatch, names)):
        for place in places:
            place.exercise = ""
