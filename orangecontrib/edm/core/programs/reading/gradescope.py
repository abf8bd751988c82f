"""The students and scores that Gradescope puts beside the submissions that it exports."""

import re
from dataclasses import dataclass
from posixpath import dirname, join
from typing import Any

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.tables.cells import as_numbers

METADATA = "submission_metadata.yml"
# Gradescope may end the document after any submission, and go on without starting another.
_DOCUMENT_MARK = re.compile(rb"^(?:---|\.\.\.)[ \r]*$", re.MULTILINE)


@dataclass(frozen=True)
class GradescopeRecord:
    """`names` are all that a sheet of grades may call the students. `score` may be empty."""

    student: str
    names: list[str]
    score: str
    full_mark: float


def read_records(archive: Archive, submissions: set[str]) -> dict[str, GradescopeRecord]:
    """The record of each of these folders that has one."""
    records: dict[str, GradescopeRecord] = {}
    for folder in {*map(dirname, submissions)}:
        name = join(folder, METADATA)
        if name in archive.files:
            records |= {join(folder, key): each for key, each in _read(archive, name).items()}
    return records


def _read(archive: Archive, name: str) -> dict[str, GradescopeRecord]:
    import yaml

    try:
        # This loader gives text alone, and passes over the Ruby objects that the file names.
        entries = yaml.load(_DOCUMENT_MARK.sub(b"", archive.content(name)), yaml.CBaseLoader)
        entries = {key: entry for key, entry in (entries or {}).items() if entry}
        # A program that crashed the autograder has fewer tests, or none.
        full_mark = max(map(_full_mark, entries.values()), default=0) or np.nan
        return {key: _record(entry, full_mark) for key, entry in entries.items()}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name} is damaged. Export the submissions again.") from error


def _full_mark(entry: dict[str, Any]) -> float:
    tests = (entry.get(":results") or {}).get("tests") or []
    return float(np.nansum(as_numbers(np.array([x.get("max_score") for x in tests], object))))


def _record(entry: dict[str, Any], full_mark: float) -> GradescopeRecord:
    people = entry.get(":submitters") or []
    names = [str(person.get(key, "")) for person in people for key in (":name", ":sid", ":email")]
    # The autograder's own score comes first: the total may include marks given by hand.
    score = (entry.get(":results") or {}).get("score") or entry.get(":score", "")
    is_scored = entry.get(":status", "processed") == "processed"
    return GradescopeRecord(
        ", ".join(names[::3]), names, str(score) if is_scored else "", full_mark
    )
