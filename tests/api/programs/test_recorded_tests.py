"""The recorded results of tests, and whose they are. All the content is made up."""

import csv
import io
import warnings
from contextlib import suppress

import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.edm import InputError, ProgramWarning, read_program_sample, read_programs
from orangecontrib.edm.api.programs.table import recorded_tests, texts, verdicts
from orangecontrib.edm.core.programs.reading.naming import Names
from orangecontrib.edm.core.programs.recorded import MAX_TEXT, RecordedTest
from orangecontrib.edm.core.programs.recorded import tests_from_text as from_text
from orangecontrib.edm.core.programs.recorded import tests_to_text as to_text
from orangecontrib.edm.core.tables.sheet import open_sheet
from tests.api.programs.test_reading import folder, zipped

PROGRAMS = {"ann/Main.py": "x = 1", "bob/Main.py": "x = 2"}
PASSED = '<testcase classname="MainTest" name="one"/>'
FAILED = """<testcase classname="MainTest" name="one">
<failure message="sum ==&gt; expected: &lt;5&gt; but was: &lt;4&gt;">at Main.java:3</failure>
</testcase><testcase name="later"><skipped/></testcase>"""
WRONG_SUM = RecordedTest("one", False, "4", "5", "sum ==> expected: <5> but was: <4>")


def suite(cases, name="MainTest"):
    return f'<testsuite name="{name}">{cases}</testsuite>'


def read(tmp_path, results, name="", programs=PROGRAMS, **options):
    tests = folder(tmp_path / "results", results) / name
    return read_programs(folder(tmp_path / "class", programs), tests=tests, **options)


def read_sheet(tmp_path, text, **options):
    return read(tmp_path, {"results.csv": text}, "results.csv", **options)


@pytest.mark.parametrize(
    ("heading", "hides", "shows"),
    [("Hidden", "yes", "no"), ("Visible", "0", "1"), ("Visibility", "after_published", "visible")],
)
def test_a_sheet_says_which_tests_are_hidden(tmp_path, heading, hides, shows):
    data = read_sheet(tmp_path, f"Pupil,Test,Passed,{heading}\nann,a,no,{hides}\nbob,b,no,{shows}")
    assert [test.hidden for (test,) in recorded_tests(data)] == [True, False]


def test_a_sheet_keeps_outputs_exactly_and_gives_verdicts(tmp_path):
    data = read_sheet(
        tmp_path,
        "Pupil,Test,Passed,Output,Expected,Hidden\n"
        'ann,ties,yes," 5\n"," 5\n",\n'
        "bob,ties,no,,5,no\n"
        "bob,big,no,,,yes\n"
        "bob,slow,skipped,,,\n",
    )
    assert recorded_tests(data) == [
        (RecordedTest("ties", True, " 5\n", " 5\n"),),
        (RecordedTest("ties", False, "", "5"), RecordedTest("big", False, hidden=True)),
    ]
    assert verdicts(data).tolist() == ["correct", "incorrect"]
    data.save(str(tmp_path / "saved.tab"))
    assert recorded_tests(Table(str(tmp_path / "saved.tab"))[::-1]) == recorded_tests(data)[::-1]


def test_results_never_replace_a_verdict_and_outputs_name_no_program(tmp_path):
    programs = {"correct/1.py": "x = 1", "wrong/2.py": "x = 2"}
    sheet = "Test,Output,Who,Score,Max Score\n2,2,1,3,4\n1,1,2,4,4\n"
    data = read_sheet(tmp_path, sheet, programs=programs)
    assert data.Y.tolist() == [1, 0]
    assert [tests[0].passed for tests in recorded_tests(data)] == [False, True]


def test_each_exercise_gets_its_own_results(tmp_path):
    programs = {f"{who}/{what}.py": "x = 1" for who in ("ann", "bob") for what in ("sum", "sort")}
    rows = ["ann,sum,t,1", "ann,sort,t,0", "bob,sum,t,0", "bob,sort,t,1"]
    sheet = "\n".join(["Student,Exercise,Test,Passed", *rows])
    assert read_sheet(tmp_path, sheet, programs=programs, exercise="sum").Y.tolist() == [1, 0]
    assert read_sheet(tmp_path, sheet, programs=programs, exercise="*").Y.tolist() == [0, 1, 1, 0]
    reports = {"ann/sum.xml": PASSED, "ann/sort.xml": FAILED, "bob/sum.xml": FAILED}
    reports = {name: suite(cases) for name, cases in reports.items()}
    assert read(tmp_path, reports, programs=programs, exercise="sum").Y.tolist() == [1, 0]


def test_what_fits_no_program_and_who_has_no_results_are_told(tmp_path):
    for results, name in [
        ({"r.csv": "Student,Test,Passed\nann,t,1\nzed,t,0\n"}, "r.csv"),
        ({"ann.xml": suite(PASSED), "zed.xml": suite(PASSED)}, ""),
    ]:
        with pytest.warns(ProgramWarning) as caught:
            assert verdicts(read(tmp_path, results, name)).tolist() == ["correct", ""]
        first, second = (str(each.message) for each in caught)
        assert ("row 3" if name else "zed.xml") in first and "no tests of bob/Main.py" in second


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.csv", "Student,Passed\nann,1\n", "no column 'Test'"),
        ("r.csv", "Student,Test,Passed\n", "no rows"),
        ("r.csv", "Student,Test\nann,t\n", "no column 'Passed'"),
        ("r.csv", "Student,Test,Passed\nzed,t,1\n", "names any of the programs"),
        ("ann.xml", "<testsuite><testcase>", "ann.xml is damaged"),
        ("ann.xml", '<?xml version="1.0" encoding="x"?><a/>', "ann.xml is damaged"),
    ],
)
def test_unusable_results_are_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {name: content}, name)


@pytest.mark.parametrize(
    "reports",
    [
        {"ann.xml": suite(PASSED), "TEST-bob.xml": suite(FAILED)},
        {"ann/build/TEST-Main.xml": suite(PASSED), "bob/build/TEST-Main.xml": suite(FAILED)},
        {"all.xml": f"<testsuites>{suite(PASSED, 'ann')}{suite(FAILED, 'bob.T')}</testsuites>"},
    ],
)
def test_junit_reports_find_their_programs(tmp_path, reports):
    reports = reports | {"pom.xml": "<project/>"}
    expected = [(RecordedTest("one", True),), (WRONG_SUM,)]
    assert recorded_tests(read(tmp_path, reports)) == expected
    data = read_programs(tmp_path / "class", tests=zipped(tmp_path, reports))
    assert recorded_tests(data) == expected


def test_a_hidden_suite_hides_its_tests_and_printed_text_is_kept(tmp_path):
    case = "<testcase name='a'><error>boom</error><system-out>7\n</system-out></testcase>"
    data = read(tmp_path, {"ann.xml": suite(case, "HiddenTest"), "bob.xml": suite(PASSED)})
    assert recorded_tests(data)[0] == (RecordedTest("a", False, "7\n", None, "boom", True),)


def gradescope(tmp_path, *entries):
    files = {f"submission_{n}/a.py": f"x = {n}" for n in range(len(entries))}
    metadata = {f"submission_{n}": entry for n, entry in enumerate(entries)}
    return read_programs(zipped(tmp_path, files | {"submission_metadata.yml": yaml.dump(metadata)}))


def test_gradescopes_status_decides_and_only_visible_tests_are_visible(tmp_path):
    tests = [
        {"name": "a", "score": 2, "max_score": 2, "status": "failed", "visibility": "visible"},
        {"name": "b", "score": 1, "max_score": 2, "output": "Expected: 5\nGot: 4\n"},
        {"name": "c", "score": 2, "max_score": 2, "visibility": "after_due_date"},
        {"name": "Only a note", "output": "Compiled."},
    ]
    results = {"score": 5, "tests": tests}
    shown, hidden = recorded_tests(
        gradescope(
            tmp_path, {":results": results}, {":results": results | {"visibility": "hidden"}}
        )
    )
    assert shown == (
        RecordedTest("a", False),
        RecordedTest("b", False, "4", "5", "Expected: 5\nGot: 4\n"),
        RecordedTest("c", True, hidden=True),
    )
    assert [test.hidden for test in hidden] == [False, True, True]


def test_gradescope_with_no_autograder_has_only_the_marks_given_by_hand(tmp_path):
    unmarked = {":score": 0.0, ":results": {"score": 0.0, "tests": []}}
    data = gradescope(tmp_path, unmarked, unmarked)
    assert verdicts(data).tolist() == ["", ""] and "Tests" not in data.domain
    assert gradescope(tmp_path, unmarked | {":score": 1.0}, unmarked).Y.tolist() == [1, 0]


def test_progsnap_outputs_come_from_the_data_set_alone(tmp_path):
    table = """EventType,EventID,SubjectID,X-Code,ExecutionID,TestID,ExecutionResult,ProgramOutput
Submit,1,ann,x = 1,,,,
Run.Test,2,ann,x = 1,e1,a,Success,file:Resources/one.txt
Run.Test,3,ann,x = 1,e1,b,TestFailed,"data:text/plain,4%0A"
Submit,4,bob,x = 2,e2,,,
Run.Test,5,bob,x = 2,e2,a,Success,"data:;base64,Nw=="
Run.Test,6,bob,x = 2,e2,b,Success,file:../elsewhere.txt
"""
    files = {"set/MainTable.csv": table, "set/Resources/one.txt": "1\n", "elsewhere.txt": "no"}
    data = read_programs(folder(tmp_path, files) / "set" / "MainTable.csv")
    assert data.Y.tolist() == [0, 1]
    assert recorded_tests(data) == [
        (RecordedTest("a", True, "1\n"), RecordedTest("b", False, "4\n", message="TestFailed")),
        (RecordedTest("a", True, "7"), RecordedTest("b", True)),
    ]
    assert recorded_tests(read_programs(zipped(tmp_path, files)))[0] == recorded_tests(data)[0]


@pytest.mark.parametrize(
    ("message", "output", "expected"),
    [
        ("expected:<[1, 2]> but was:<[2, 1]>", "[2, 1]", "[1, 2]"),
        ("expected [true] but found [false]", "false", "true"),
        ("expected:<ab[c]d> but was:<ab[x]d>", None, None),
        ("AssertionError: 4 != 5", None, None),
    ],
)
def test_a_message_gives_the_two_values_only_where_it_says_which_is_which(
    message, output, expected
):
    (test,) = from_text(to_text([RecordedTest("t", False, message=message)]))
    assert (test.output, test.expected, test.message) == (output, expected, message)


def test_long_output_is_cut_and_a_changed_cell_is_refused():
    cell = to_text([RecordedTest("t", False, "1" * 10**6)])
    assert from_text(cell)[0].output == "1" * (MAX_TEXT - 1) + "…"
    with pytest.raises(InputError, match="cut short"):
        from_text(cell[:-9])


PIECES = [*"<>/=\"' \n,1&;", "testsuite", "testcase", "failure", "ann", "Test", "Passed", PASSED]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["ann.xml", "r.csv"]))
def test_any_results_give_a_table_or_a_message(tmp_path_factory, text, name):
    text = suite(text) if name == "ann.xml" else f"Student,Test,Passed\n{text}"
    with suppress(InputError), warnings.catch_warnings(action="ignore", category=ProgramWarning):
        assert len(recorded_tests(read(tmp_path_factory.mktemp("fuzz"), {name: text}, name))) == 2


def test_a_teams_number_is_not_taken_for_a_participants(tmp_path):
    teams = {f"Team {x}_{n}_assignsubmission_file/a.py": f"x = {n}" for n, x in enumerate("AB", 1)}
    sheet = (
        "Identifier,Full name,Group,Grade,Maximum Grade\nParticipant 1,Ann,Team B,0,5\n"
        "Participant 2,Bob,Team A,5,5\nParticipant 3,Cy,Team A,5,5\n"
    )
    data = read_programs(zipped(tmp_path, teams | {"grades.csv": sheet}))
    assert texts(data, "Student").tolist() == ["Team A", "Team B"] and data.Y.tolist() == [1, 0]


def rows_of(data, source):
    sheet = open_sheet(source)
    return Names(texts(data, "Program"), texts(data, "Student")).column_in(sheet, sheet.read())[1]


def test_one_who_handed_in_nothing_is_not_taken_for_her_namesake(tmp_path):
    files = {f"{x}_{n}_assignsubmission_file/a.py": "x = 1" for n, x in enumerate(["Al", "Bo"], 1)}
    sheet = b"Identifier,Full name\nParticipant 1,Al\nParticipant 2,Bo\nParticipant 3,Al\n"
    assert rows_of(read_programs(zipped(tmp_path, files)), sheet) == [[0], [1], []]


@pytest.mark.parametrize("name", ["moodle_blind", "moodle_de", "moodle_groups"])
def test_each_row_of_moodles_sheets_finds_its_own_program(shared_data, name):
    programs, sheet = (shared_data / "submissions" / f"{name}.{end}" for end in ("zip", "csv"))
    rows = [*csv.reader(io.StringIO(sheet.read_text("utf-8")))][1:]
    for data in (read_programs(programs), read_programs(programs, grades=sheet)):
        for row, (program,) in zip(rows, rows_of(data, sheet), strict=True):
            theirs = row[3] if name == "moodle_groups" else row[0][-4:]
            assert theirs in texts(data, "Program")[program]


def test_real_results_are_read_as_pandas_reads_them(shared_data):
    results = shared_data / "programs" / "c_cpack_results.csv.gz"
    with warnings.catch_warnings(action="ignore", category=ProgramWarning):
        data = read_programs(
            results.with_name("c_cpack_tested.csv.gz"), "lab02_ex02", tests=results
        )
    frame = pd.read_csv(results, dtype=str, keep_default_na=False).set_index("Program")
    assert [
        [test.name, str(int(test.passed)), test.output, test.expected]
        for tests in recorded_tests(data)
        for test in tests
    ] == frame.loc[texts(data, "Program")].to_numpy().tolist()


def test_the_sample_with_tests_agrees_with_its_verdicts():
    data = read_program_sample("Greatest Absolutist, with Tests")
    assert [all(test.passed for test in tests) for tests in recorded_tests(data)] == [*data.Y]
    assert len(data) == 44 and 10 < data.Y.sum() < 34
