"""ProgSnap2 (Price and others, 2020): a table of events, and the code that each refers to."""

import re
from base64 import b64decode
from collections import defaultdict
from contextlib import suppress
from posixpath import dirname, join, normpath
from urllib.parse import unquote

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import (
    HEADER_SUFFIXES,
    PROGRAM_SUFFIXES,
    language_of_file,
)
from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.programs.reading.columns import (
    PASSED_HEADINGS,
    read_column,
    texts_under,
)
from orangecontrib.edm.core.programs.reading.files import (
    is_test,
    joined,
)
from orangecontrib.edm.core.programs.reading.submissions import (
    ATTEMPT_HEADINGS,
    ORDER_HEADINGS,
    ExerciseChoice,
    ProgramOptions,
    Submissions,
    ranks_by_student,
    read_attempts,
)
from orangecontrib.edm.core.programs.recorded import RecordedTest
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.sheet import Sheet

FOLDERS = ("codestates", "linktables", "resources")
_COLUMNS = {
    "type": ("EventType",),
    "id": ("EventID",),
    "student": ("SubjectID",),
    "state": ("CodeStateID",),
    "exercise": ("ProblemID", "AssignmentID"),
    "assignment": ("AssignmentID",),
    "execution": ("ExecutionID",),
    "result": ("ExecutionResult",),
    "test": ("TestID",),
    "output": ("ProgramOutput",),
    "expected": ("X-ExpectedOutput", "X-Expected"),
    "message": ("ProgramErrorOutput",),
}
_INLINE_CODE = ("X-CodeState", "X-Code", "Code")
_VERDICTS = ("Score", *(x + name for name in PASSED_HEADINGS for x in ("", "X-")), "X-Score")
HEADINGS = ["Score", *(name for names in _COLUMNS.values() for name in names), *_INLINE_CODE]
_TEST_RESULTS = {"success": 1.0, "testfailed": 0.0, "error": 0.0, "timeout": 0.0}


def main_tables(archive: Archive) -> list[str]:
    return [x for x in archive.ending_in(".csv") if re.search(r"(?i)main[ _]?table[^/]*$", x)]


def is_main_table(sheet: Sheet) -> bool:
    return None not in (sheet.find("EventType"), sheet.find("CodeStateID", *_INLINE_CODE))


def read_progsnap(
    sheet: Sheet, archive: Archive, options: ProgramOptions, progress: Progress
) -> Submissions:
    sheet.require("EventType")
    options.refuse("grades", because=f"{sheet.name} is ProgSnap2, which has its own")
    inline = sheet.find(*([options.code] if options.code else _INLINE_CODE))
    source = sheet.require("CodeStateID") if inline is None else inline
    judged = [sheet.require(options.verdict)] if options.verdict else sheet.find_all(*_VERDICTS)
    wanted = sheet.find_all(*HEADINGS, *ATTEMPT_HEADINGS, *ORDER_HEADINGS)
    wanted += [c for c, heading in enumerate(sheet.headings) if is_full_mark_label(heading)]
    cells = sheet.read([source, *judged, *wanted], part_of(progress, 0, 0.6))
    events = pd.DataFrame(
        {key: texts_under(sheet, cells, *names) for key, names in _COLUMNS.items()}, dtype=object
    )
    events["row"] = cells.rows
    events["state"] = cells.text(source, verbatim=inline is not None).cells()
    events["verdict"], notes = np.nan, []
    judged = [column for column in judged if not cells.text(column).is_blank().all()]
    if judged:
        events["verdict"], _ = read_column(sheet, cells, judged[0], np.arange(len(cells)), options)
        notes.append(f"Verdicts are from the column '{sheet.headings[judged[0]]}'.")
    else:
        options.refuse("verdict", "correct", "pass_mark", because=f"{sheet.name} has no scores")
    events["exercise"] = _exercises(events["assignment"], events["exercise"])
    events["code"] = events["student"] + "\n" + events["exercise"] + "\n" + events["state"]
    events["run"] = events["execution"].where(events["execution"] != "", events["code"])
    events["type"] = events["type"].str.casefold()
    tests = _tests(events)
    programs, note = _programs(events, tests)
    if programs.empty:
        raise InputError(f"{sheet.name} has no event with code. Check that it is the whole table.")
    choice = ExerciseChoice.of(programs["exercise"].to_numpy(), options.exercise)
    programs = programs.iloc[choice.rows]

    codes = programs["state"].tolist()
    extras = {"Student": programs["student"].to_numpy(object)}
    if inline is None:
        states = [*zip(programs["student"], codes, strict=True)]
        read = _code_states(archive, states, options, part_of(progress, 0.6, 1))
        codes = [code for code, _ in read]
        extras["Files"] = np.array([starts for _, starts in read], object)
    names = [
        f"event {name}" if name else f"row {row}"
        for name, row in zip(programs["id"], programs["row"], strict=True)
    ]
    found = Submissions(
        choice, names, codes, programs["verdict"].to_numpy(float), extras, [note, *notes]
    )
    found.tests = _recorded(tests, programs["run"], archive, dirname(sheet.name))
    read_attempts(found, sheet, cells, programs.index.to_numpy(), options)
    if found.attempts is None or np.isnan(found.attempts).all():  # events are listed in order
        found.attempts = ranks_by_student(
            extras["Student"], choice, programs["row"].to_numpy(float)
        )
    if "" in codes:
        found.warnings.append(f"No code was found for {codes.count(''):,} of the events.")
    return found


def _exercises(assignments: pd.Series, problems: pd.Series) -> pd.Series:
    """Each assignment may have a problem 1 of its own."""
    known = assignments.where((assignments != "") & (problems != ""))
    reused = known.notna() & (known.groupby(problems).transform("nunique") > 1)
    return problems.mask(reused, assignments + "/" + problems)


def _tests(events: pd.DataFrame) -> pd.DataFrame:
    """The tests of each run. An event that names no execution has all the tests of its code."""
    tests = events[events["type"] == "run.test"]
    passed = tests["verdict"].fillna(tests["result"].str.casefold().map(_TEST_RESULTS))
    tests = tests.assign(verdict=passed.astype(float))
    by_code = tests.assign(run=tests["code"])[tests["execution"] != ""]
    return pd.concat([tests, by_code], ignore_index=True)


def _recorded(
    tests: pd.DataFrame, runs: pd.Series, archive: Archive, folder: str
) -> dict[int, list[RecordedTest]]:
    """The results of these runs, by their places. Of a test that was repeated, the last counts."""

    def text(url: str) -> str | None:
        """An output lies in a file of the data set, or in its own URL. Nothing is ever fetched."""
        scheme, _, rest = url.partition(":")
        name = normpath(join(folder, unquote(rest).lstrip("/")))
        if scheme == "file" and name in archive.files:
            return archive.code(name)
        form, _, content = rest.partition(",")
        if scheme == "data" and not form.endswith("base64"):
            return unquote(content)
        if scheme == "data":
            with suppress(ValueError):
                return b64decode(content).decode(errors="replace")
        return None

    by_run: dict[str, dict[str, RecordedTest]] = defaultdict(dict)
    for test in tests[tests["run"].isin(runs)].dropna(subset="verdict").itertuples():
        name = test.test or f"event {test.id}"
        output, expected = text(test.output), text(test.expected)
        message = text(test.message) or test.result
        by_run[test.run][name] = RecordedTest(name, test.verdict == 1, output, expected, message)
    return {place: [*by_run[run].values()] for place, run in enumerate(runs)}


def _programs(events: pd.DataFrame, tests: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The events that stand for one program each, and a note that says which they are."""
    # One failed test decides; otherwise a test with no result leaves the verdict unknown.
    worst = tests["verdict"].fillna(0.5).groupby(tests["run"]).min()
    tested, kinds = events["run"].map(worst.where(worst != 0.5)).astype(float), events["type"]
    events = events.assign(verdict=events["verdict"].mask(kinds == "run.test").fillna(tested))
    candidates = {
        "Submit events": events[kinds == "submit"],
        "Run.Program events": events[kinds == "run.program"],
        "runs of tests": events[kinds == "run.test"].drop_duplicates("run"),
        "distinct code states": events[events["state"] != ""].drop_duplicates("run"),
    }
    name = max(
        candidates,
        key=lambda name: (candidates[name]["verdict"].notna().any(), not candidates[name].empty),
    )
    note = f"ProgSnap2: the programs are the {name}, among {len(events):,} events."
    return candidates[name], note


def _code_states(
    archive: Archive, states: list[tuple[str, str]], options: ProgramOptions, progress: Progress
) -> list[tuple[str, str]]:
    """Each state as `joined` gives it: from a table or, failing that, from a folder for each."""
    for name in archive.files:
        if re.search(r"(?i)code[ _]?states?[^/]*\.csv$", name):
            sheet = archive.sheet(name, ["CodeStateID", "ID", "Code"])
            key, code = sheet.require("CodeStateID", "ID"), sheet.require(options.code or "Code")
            cells = sheet.read([key, code, *sheet.find_all("CodeStateSection")], progress)
            sections: dict[str, dict[str, str]] = defaultdict(dict)
            for state, section, text in zip(
                cells.text(key).cells(),
                texts_under(sheet, cells, "CodeStateSection"),
                cells.text(code, verbatim=True).cells(),
                strict=True,
            ):
                sections[state][section] = text
            return [_joined(sections[state]) for _, state in states]

    options.refuse("code", because="the main table has no such column, and the code is in files")
    files = _files_by_folder(archive)
    found = [files.get(f"{student}/{state}") or files.get(state, []) for student, state in states]
    if not any(found):
        raise InputError(
            f"{archive.name} has no CodeStates/CodeStates.csv, and no folders of programs in "
            "CodeStates. Code kept as Git or Keystroke cannot be read: export it as Table or "
            "Directory."
        )
    codes: list[tuple[str, str]] = []
    for names in found:
        progress(len(codes) / len(found))
        codes.append(_joined({name: archive.code(name) for name in names}))
    return codes


def _joined(sections: dict[str, str]) -> tuple[str, str]:
    """A state's code. Where it has programs, its tests and such files as README.md are left out."""
    own = [
        (name, text)
        for name, text in sections.items()
        if language_of_file(name) and not is_test(name, text)
    ]
    return joined(own or sections.items())


def _files_by_folder(archive: Archive) -> dict[str, list[str]]:
    """The programs under each folder in CodeStates, by its path there."""
    files = defaultdict(list)
    for name in archive.ending_in(*PROGRAM_SUFFIXES, *HEADER_SUFFIXES):
        *folders, file = re.split(r"(?i)(?:^|/)codestates/", name)[-1].split("/")
        folders = folders or [file.rpartition(".")[0]]  # a state may be a single file
        for end in range(1, len(folders) + 1):
            files["/".join(folders[:end])].append(name)
    # States may be grouped by something other than the student, if their names are distinct.
    inner = defaultdict(list)
    for folder in files:
        inner[folder.partition("/")[2]].append(folder)
    return {name: files[x[0]] for name, x in inner.items() if name and len(x) == 1} | files
