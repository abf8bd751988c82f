"""ProgSnap2 (Price and others, 2020): a table of events, and the code that each refers to."""

import re
from collections import defaultdict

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
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.marks import is_full_mark_label
from orangecontrib.edm.core.tables.sheet import Sheet

FOLDERS = ("codestates", "linktables")
_COLUMNS = {
    "type": ("EventType",),
    "id": ("EventID",),
    "student": ("SubjectID",),
    "state": ("CodeStateID",),
    "exercise": ("ProblemID", "AssignmentID"),
    "assignment": ("AssignmentID",),
    "execution": ("ExecutionID",),
    "result": ("ExecutionResult",),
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
    programs, note = _programs(events)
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


def _programs(events: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The events that stand for one program each, and a note that says which they are."""
    kinds = events["type"].str.casefold()
    same_code = events["student"] + "\n" + events["exercise"] + "\n" + events["state"]
    events = events.assign(run=events["execution"].where(events["execution"] != "", same_code))
    tests = events[kinds == "run.test"]
    passed = tests["verdict"].fillna(tests["result"].str.casefold().map(_TEST_RESULTS))

    def combined(runs: pd.Series) -> pd.Series:
        # One failed test decides; otherwise a test with no result leaves the verdict unknown.
        worst = passed.fillna(0.5).groupby(runs[tests.index]).min()
        return runs.map(worst.where(worst != 0.5)).astype(float)

    verdicts = events["verdict"].fillna(combined(events["run"]))
    verdicts = verdicts.where(events["execution"] != "", verdicts.fillna(combined(same_code)))
    events = events.assign(verdict=verdicts.where(kinds != "run.test", combined(events["run"])))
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
