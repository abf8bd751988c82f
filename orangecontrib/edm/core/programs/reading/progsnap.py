"""ProgSnap2 (Price and others, 2020): a table of events, and the code that each refers to."""

import re
from collections import defaultdict

import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.programs.reading.columns import read_verdicts, texts_under
from orangecontrib.edm.core.programs.reading.submissions import Choice, Options, Submissions
from orangecontrib.edm.core.progress import Progress, part_of
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.sheet import Sheet

FOLDERS = ("codestates", "linktables")
_COLUMNS = {
    "type": ("EventType",),
    "id": ("EventID",),
    "student": ("SubjectID",),
    "state": ("CodeStateID",),
    "exercise": ("ProblemID", "AssignmentID"),
    "assignment": ("AssignmentID",),
    "score": ("Score",),
    "execution": ("ExecutionID",),
    "result": ("ExecutionResult",),
}
_INLINE_CODE = ("X-CodeState", "X-Code", "Code")
HEADINGS = [*(name for names in _COLUMNS.values() for name in names), *_INLINE_CODE]
_TEST_RESULTS = {"success": 1.0, "testfailed": 0.0, "error": 0.0, "timeout": 0.0}


def main_tables(archive: Archive) -> list[str]:
    return [name for name in archive.files if re.search(r"(?i)main[ _]?table[^/]*\.csv$", name)]


def is_main_table(sheet: Sheet) -> bool:
    return None not in (sheet.find("EventType"), sheet.find("CodeStateID", *_INLINE_CODE))


def read_progsnap(
    sheet: Sheet, archive: Archive, options: Options, progress: Progress
) -> Submissions:
    sheet.require("EventType")
    inline = sheet.find(*_INLINE_CODE)
    source = sheet.require("CodeStateID") if inline is None else inline
    wanted = [column for names in _COLUMNS.values() if (column := sheet.find(*names)) is not None]
    cells = sheet.read([source, *wanted], part_of(progress, 0, 0.6))
    events = pd.DataFrame(
        {key: texts_under(sheet, cells, *names) for key, names in _COLUMNS.items()}, dtype=object
    )
    events["row"] = cells.rows
    events["state"] = cells.text(source, verbatim=inline is not None).cells()
    scores = Coded.of(events["score"].to_numpy())
    events["verdict"] = read_verdicts(scores, f"{sheet.name}, column 'Score'", options)
    events["exercise"] = _exercises(events["assignment"], events["exercise"])
    programs, note = _programs(events)
    if programs.empty:
        raise InputError(f"{sheet.name} has no event with code. Check that it is the whole table.")
    choice = Choice.of(programs["exercise"].to_numpy(), options.exercise)
    programs = programs.iloc[choice.rows]

    states = programs["state"].tolist()
    if inline is None:
        code_of = _code_states(archive, set(states), part_of(progress, 0.6, 1))
        codes = [code_of.get(state, "") for state in states]
    else:
        codes = states
    names = [
        f"event {name}" if name else f"row {row}"
        for name, row in zip(programs["id"], programs["row"], strict=True)
    ]
    extras = {"Student": programs["student"].to_numpy(object)}
    found = Submissions(choice, names, codes, programs["verdict"].to_numpy(float), extras, [note])
    if lost := codes.count(""):
        found.warnings.append(f"No code was found for {lost:,} of the events.")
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


def _code_states(archive: Archive, wanted: set[str], progress: Progress) -> dict[str, str]:
    """From the table of code states or, failing that, from a folder for each."""
    for name in archive.files:
        if re.search(r"(?i)code[ _]?states?[^/]*\.csv$", name):
            sheet = archive.sheet(name, ["CodeStateID", "ID", "Code"])
            key, code = sheet.require("CodeStateID", "ID"), sheet.require("Code")
            cells = sheet.read([key, code], progress)
            texts = cells.text(key).cells(), cells.text(code, verbatim=True).cells()
            return dict(zip(*texts, strict=True))
    files = defaultdict(list)
    for name in archive.ending_in(".py"):
        parts = re.split(r"(?i)(?:^|/)codestates/", name)[-1].split("/")
        for state in wanted.intersection("/".join(parts[:end]) for end in range(1, len(parts))):
            files[state].append(name)
    if not files:
        raise InputError(
            f"{archive.name} has no CodeStates/CodeStates.csv, and no folders of .py files in "
            "CodeStates. Code kept as Git or Keystroke cannot be read: export it as Table or "
            "Directory."
        )
    codes = {}
    for done, (state, names) in enumerate(files.items()):
        progress(done / len(files))
        codes[state] = "\n".join(map(archive.code, names))
    return codes
