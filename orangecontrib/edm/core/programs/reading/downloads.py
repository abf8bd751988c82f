"""How course platforms name the files that students hand in. A new platform is one entry."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Platform:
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
    Platform("Gradescope", r"(?P<submission>submission_(?P<id>\d+))/(?P<file>.+)"),
    Platform(
        "Moodle",
        r"(?P<submission>(?P<student>[^/]+)_(?P<id>\d+)_assignsubmission_file)_?/?(?P<file>.+)",
    ),
    Platform(
        "Blackboard",
        r"(?P<submission>(?P<exercise>[^/]+)_(?P<student>[^/_]+)_attempt_(?P<time>[\d-]{19}))_"
        r"(?P<file>.+)",
    ),
    Platform(
        "Canvas",  # the files for a question in a quiz
        r"(?P<submission>(?P<student>[^/]*?[^/\d])(?P<id>\d+)_(?P<exercise>question_\d+))_\d+_"
        r"(?P<file>.+)",
    ),
    Platform(
        "Canvas",
        r"(?P<submission>(?P<student>[^/]+?)(?:_LATE|_late)?_(?P<id>\d+))"
        r"(?<!_20\d\d[01]\d[0-3]\d)_\d{3,}_(?P<file>.+)",  # that would be a date and a time
    ),
    Platform(
        "GitHub Classroom",
        r"(?P<exercise>[^/]+)-submissions/(?P<submission>(?P=exercise)-(?P<student>[^/]+))/"
        r"(?P<file>.+)",
    ),
    Platform(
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


def recognise(top: str, paths: Sequence[str]) -> tuple[Platform | None, dict[str, HandIn]]:
    """The platform that named most of these paths, in a folder named `top`, and what it says."""
    top = top.removesuffix(".zip")
    tried = [f"{top}/{path}" for path in paths[:: len(paths) // _PATHS_TRIED + 1]]
    for platform in PLATFORMS:
        if sum(platform.match(path) is not None for path in tried) > platform.share * len(tried):
            matches = {path: platform.match(f"{top}/{path}") for path in paths}
            found = {
                path: HandIn(**match.groupdict() | {"submission": path[:end]})
                for path, match in matches.items()
                if match and (end := match.end("submission") - len(top) - 1) > 0
            }
            if _are_a_class(found.values()):
                return platform, found
    return None, {}


def _are_a_class(handed_in: Collection[HandIn]) -> bool:
    """Names such as lab_1_2024_ann.py, or ann/submission_1, only look like a platform's."""
    people = {(each.student, each.id) for each in handed_in}
    unnamed = {each.submission for each in handed_in if not each.student}
    return (len(people) > 1 or len(handed_in) == 1) and len(unnamed) <= len(people)
