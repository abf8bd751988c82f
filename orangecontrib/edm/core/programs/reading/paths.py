"""What a file's path tells: the student, the exercise, the attempt and the verdict.

Course platforms name files in fixed ways, and a new one is an entry in `PLATFORMS`. A teacher's
own folders are understood from their shape, by `places_of`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import isnan
from posixpath import commonprefix, splitext

import numpy as np

from orangecontrib.edm.core.programs.reading.columns import verdict_word
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT


@dataclass(frozen=True)
class CoursePlatform:
    """`pattern` matches the end of a path, from the start of a file's or folder's name.

    Its group "submission" is shared by the files that were handed in together, and "file" is the
    name that the student gave. "student", "id", "exercise" and "time" are optional.
    """

    name: str
    pattern: str
    #: Whether each file is an exercise of its own, and not a part of one program.
    grades_each_file: bool = False
    #: More than this share of the programs must match. The rest are no student's.
    share: float = 0.5

    def match(self, path: str) -> re.Match[str] | None:
        return re.search(f"(?:^|(?<=/)){self.pattern}$", path)


PLATFORMS = (
    CoursePlatform("Gradescope", r"(?P<submission>submission_(?P<id>\d+))/(?P<file>.+)"),
    CoursePlatform(
        "Moodle",
        r"(?P<submission>(?P<student>[^/]+)_(?P<id>\d+)_assignsubmission_file)_?/?(?P<file>.+)",
    ),
    CoursePlatform(
        "Blackboard",
        r"(?P<submission>(?P<exercise>[^/]+)_(?P<student>[^/_]+)_attempt_(?P<time>[\d-]{19}))_"
        r"(?P<file>.+)",
    ),
    CoursePlatform(
        "Canvas",  # the files for a question in a quiz
        r"(?P<submission>(?P<student>[^/]*?[^/\d])(?P<id>\d+)_(?P<exercise>question_\d+))_\d+_"
        r"(?P<file>.+)",
    ),
    CoursePlatform(
        "Canvas",
        r"(?P<submission>(?P<student>[^/]+?)(?:_LATE|_late)?_(?P<id>\d+))"
        r"(?<!_20\d\d[01]\d[0-3]\d)_\d{3,}_(?P<file>.+)",  # that would be a date and a time
    ),
    CoursePlatform(
        "GitHub Classroom",
        r"(?P<exercise>[^/]+)-submissions/(?P<submission>(?P=exercise)-(?P<student>[^/]+))/"
        r"(?P<file>.+)",
    ),
    CoursePlatform(
        "nbgrader",
        r"submitted/(?P<submission>(?P<student>[^/]+)/(?P<exercise>[^/]+))/(?P<file>.+\.ipynb)",
        grades_each_file=True,
        share=0.1,  # a course's folder also has copies under source, release and autograded
    ),
)
_PATHS_TRIED = 200


@dataclass(frozen=True)
class HandIn:
    """What a platform says of a file. `submission` is the path as far as that goes."""

    submission: str
    file: str
    student: str = ""
    id: str = ""
    exercise: str = ""
    time: str = ""


def recognise(top: str, paths: Sequence[str]) -> tuple[CoursePlatform | None, dict[str, HandIn]]:
    """The platform that named most of these paths, in a folder named `top`, and what it says."""
    top = top.removesuffix(".zip")
    tried = [f"{top}/{path}" for path in paths[:: len(paths) // _PATHS_TRIED + 1]]
    for platform in PLATFORMS:
        if sum(platform.match(path) is not None for path in tried) > platform.share * len(tried):
            found = {}
            for path in paths:
                match = platform.match(f"{top}/{path}")
                end = match.end("submission") - len(top) - 1 if match else 0
                if match and end > 0:
                    found[path] = HandIn(**match.groupdict() | {"submission": path[:end]})
            if _are_a_class(found.values()):
                return platform, found
    return None, {}


def _are_a_class(handed_in: Collection[HandIn]) -> bool:
    """Names such as lab_1_2024_ann.py, or ann/submission_1, only look like a platform's."""
    people = {(each.student, each.id) for each in handed_in}
    unnamed = {each.submission for each in handed_in if not each.student}
    return (len(people) > 1 or len(handed_in) == 1) and len(unnamed) <= len(people)


SOURCE_FOLDER = re.compile(r"/src(?=/).*(?=/)|/src(?=/)")
#: More folders than this, each with fewer files than this, are students and not exercises.
_SMALL_CLASS = 8
_ATTEMPT = re.compile(r"(attempt|try|version|v|submission|sub|draft)?[\W_\d]*", re.IGNORECASE)
_NUMBERED_ATTEMPT = re.compile(r"(?i)(?:attempt|try|version|v|submission|sub|draft)?[\W_]*(\d+)")
_VERDICTS = {INCORRECT: 0.0, CORRECT: 1.0}
_PLAINLY_A_VERDICT = re.compile(r"correct|wrong|pass|fail|accepted|rejected|buggy", re.IGNORECASE)


@dataclass(slots=True)
class Place:
    """What a program's path says of it."""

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
    places = [Place(*meanings[folder], splitext(file)[0]) for folder, _, file in split]

    judged = [place for place in places if not isnan(place.verdict)]
    exercises = {place.exercise for place in judged} - {""}
    tops = {exercise.partition("/")[0] for exercise in exercises}
    if len(tops) >= _SMALL_CLASS and len(judged) < _SMALL_CLASS * len(tops):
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
    for place in places:
        place.order = _attempt_number(place.stem, place.folder.partition("/")[2])
    return places


def _attempt_number(stem: str, folder: str) -> float:
    """From the file's name, or else from the nearest folder that has one."""
    for name in (stem, *folder.split("/")[::-1]):
        numbered = _NUMBERED_ATTEMPT.fullmatch(name)
        if numbered:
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
        words = {x: verdict_word(x) for x in names if (not numbered if x.isdigit() else len(x) > 1)}
        worded = {name: _VERDICTS[word] for name, word in words.items() if word in _VERDICTS}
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
