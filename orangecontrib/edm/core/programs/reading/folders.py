"""Programs in .py files, whose folders may tell the verdict, the exercise and the student."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from posixpath import commonpath

import numpy as np

from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.programs.reading.columns import verdict_word
from orangecontrib.edm.core.programs.reading.grades import apply_grades
from orangecontrib.edm.core.programs.reading.submissions import Choice, Options, Submissions
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed

_ATTEMPT = re.compile(r"(attempt|try|version|v|submission|sub|draft)?[\W_\d]*", re.IGNORECASE)
_VERDICTS = {INCORRECT: 0.0, CORRECT: 1.0}
_PLAINLY_A_VERDICT = re.compile(r"correct|wrong|pass|fail|accepted|rejected|buggy", re.IGNORECASE)
_MAY_HOLD_CODE = re.compile(r"\.(zip|rar|7z|tar|t?gz|ipynb|pyw|py3|py\.\w+)$", re.IGNORECASE)


@dataclass(slots=True)
class _Place:
    verdict: float
    exercise: str
    #: The folders that have yet to be given a meaning.
    folder: str
    stem: str
    student: str = ""


def read_files(archive: Archive, options: Options, progress: Progress) -> Submissions:
    paths = archive.ending_in(".py")
    places = _places(paths)
    choice = Choice.of([place.exercise for place in places], options.exercise)
    names, places = [paths[row] for row in choice.rows], [places[row] for row in choice.rows]
    codes: list[str] = []
    for name in names:
        progress(len(codes) / len(names))
        codes.append(archive.code(name))
    verdicts = np.array([place.verdict for place in places])
    students = np.array([place.student for place in places], object)
    found = Submissions(choice, names, codes, verdicts, {"Student": students})
    if not np.isnan(verdicts).all():
        found.notes.append("Verdicts are from the names of the folders.")
    used = {*paths, apply_grades(found, archive, options)}
    unread = [name for name in archive.files if name not in used]
    if packed := [*filter(_MAY_HOLD_CODE.search, unread)]:
        found.warnings.append(
            f"These may hold programs, but only .py files are read: {listed(packed, most=4)}. "
            "Unpack them, or save them as .py files."
        )
    if others := [name for name in unread if not _MAY_HOLD_CODE.search(name)]:
        found.notes.append(f"Not .py files, so not read: {listed(others, most=4)}.")
    if archive.links:
        found.warnings.append(
            f"Links to other files are not read: {listed(archive.links, most=4)}."
        )
    return found


def _places(paths: list[str]) -> list[_Place]:
    """Folders above a verdict's folder name the exercise."""
    split = [path.split("/") for path in paths]
    common = len(PurePosixPath(commonpath(["/".join(parts[:-1]) for parts in split])).parts)
    verdicts = _verdict_folders({tuple(parts[:-1]) for parts in split})
    places = []
    for *folders, file in split:
        at = max((i for i, name in enumerate(folders) if name in verdicts), default=None)
        # A verdict folder that holds everything counts only if no other folder lies within it.
        if at is None or (at < common - 1 and len(folders) > common):
            places.append(_Place(np.nan, "", "/".join(folders[common:]), file[:-3]))
        else:
            exercise, below = "/".join(folders[common:at]), "/".join(folders[at + 1 :])
            places.append(_Place(verdicts[folders[at]], exercise, below, file[:-3]))

    judged = [place for place in places if not np.isnan(place.verdict)]
    exercises = {place.exercise for place in judged} - {""}
    tops = {exercise.partition("/")[0] for exercise in exercises}
    if len(tops) >= 8 and len(judged) < 8 * len(tops):  # too many and too small to be exercises
        for place in places:
            place.folder, place.exercise = place.exercise or place.folder, ""
        _name_folders(places)
    elif exercises:
        for place in places:
            if np.isnan(place.verdict):
                place.exercise = _enclosing(place.folder, exercises)
            else:
                place.student = place.folder
    else:
        _name_folders(judged or places)
    return places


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


def _name_folders(places: list[_Place]) -> None:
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
