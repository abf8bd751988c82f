"""Platforms' downloads, notebooks and other languages. All the content is made up."""

import csv
import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm import InputError, ProgramWarning, read_program_sample, read_programs
from orangecontrib.edm.api.programs.table import table_language, texts, verdicts
from orangecontrib.edm.core.programs.reading.texts import notebook_code
from tests.api.programs.test_reading import either, folder, zipped

RIGHT, WRONG = "correct", "incorrect"
TEST = "from main import f\n\ndef test_f():\n    assert f(1)\n"
C = '#include <stdio.h>\nint main() {{ printf("{}"); }}\n'
WHO = ["ann", "bob", "cy"]
LAYOUTS = {
    "Moodle": "{who} Doe_40{n}_assignsubmission_file/{file}",
    "Moodle, flat": "{who} Doe_40{n}_assignsubmission_file_{file}",
    "Canvas": "{who}doe_LATE_40{n}_7777{n}_{file}",
    "Blackboard": "Lab 1_{who}_attempt_2026-01-01-10-00-0{n}_{file}",
    "GitHub": "lab-submissions/lab-{who}/{file}",
    "Gradescope": "export/submission_40{n}/{file}",
}


def handed_in(layout, **files):
    return {
        layout.format(who=who, n=n, file=name.replace("_dot_", ".")): code.format(n)
        for n, who in enumerate(WHO)
        for name, code in files.items()
    }


def notebook(*cells):
    written = [
        {"cell_type": "code", "source": code.splitlines(True), "metadata": {"nbgrader": marks}}
        for code, marks in cells
    ]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "Do it."}, *written]})


def test_every_shared_download(shared_data):
    home = shared_data / "submissions"
    with (home / "expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            grades = home / row["grades"] if row["grades"] else None
            data = read_programs(home / row["file"], grades=grades)
            found = len(data), (data.Y == 1).sum(), (data.Y == 0).sum()
            assert found == tuple(int(row[key]) for key in ("programs", RIGHT, WRONG)), row["file"]


@either
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_students_files_are_one_program_without_the_teachers(tmp_path, store, layout):
    files = handed_in(
        layout,
        main_dot_py="import aid\nx = {}",
        aid_dot_py="y = {}",
        grader_dot_py="print('given')",
        test_main_dot_py=TEST,
    )
    data = read_programs(store(tmp_path, files))
    assert texts(data, "Code").tolist() == [f"import aid\nx = {n}\ny = {n}" for n in range(3)]
    assert len({*texts(data, "Student")}) == 3
    alone = read_programs(store(tmp_path, files), "aid")
    assert texts(alone, "Code").tolist() == ["y = 0", "y = 1", "y = 2"]


def test_a_class_that_all_wrote_the_same_still_has_programs(tmp_path):
    files = handed_in(LAYOUTS["GitHub"], main_dot_py="x = 1", test_main_dot_py=TEST)
    assert texts(read_programs(zipped(tmp_path, files)), "Code").tolist() == ["x = 1"] * 3


@pytest.mark.parametrize(
    "layout", ["{who}/test.py", "test1/{who}.py", "lab_1_2024_{who}.py", "{who}/submission_1/a.py"]
)
def test_names_that_only_look_like_tests_or_a_platforms(tmp_path, layout):
    assert len(read_programs(zipped(tmp_path, handed_in(layout, any="x = {}")))) == 3


def test_students_own_zips_are_opened(tmp_path):
    files = {}
    for n, who in enumerate(WHO):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as inner:
            inner.writestr("work/src/lab/Main.java", f"class Main {{ Bank b{n}; }}")
            inner.writestr("work/src/lab/Bank.java", f"class Bank {{ int n = {n}; }}")
            inner.writestr("work/test/BankTest.java", f"import org.junit.Test; // {n}")
        files[LAYOUTS["Moodle"].format(who=who, n=n, file="work.zip")] = content.getvalue()
    data = read_programs(zipped(tmp_path, files))
    assert texts(data, "Code")[1] == "class Main { Bank b1; }\nclass Bank { int n = 1; }"
    assert table_language(data).name == "java"


def test_files_that_use_one_another_are_one_program_in_any_folders(tmp_path):
    parts = {
        "main_dot_c": '#include "f.h"\nint main() {{ return {}; }}',
        "f_dot_h": "int f(); // {}",
    }
    data = read_programs(
        folder(tmp_path, handed_in("{who}/{file}", **parts, f_dot_c="int n = {};"))
    )
    assert texts(data, "Student").tolist() == WHO and table_language(data).name == "c"
    assert all(part in texts(data, "Code")[2] for part in ("main", "f();", "n = 2"))


def test_the_language_of_most_files_is_read_unless_another_is_chosen(tmp_path):
    folder(tmp_path, {"a.c": C.format(1), "b.c": C.format(2), "c.py": "x = 1"})
    with pytest.warns(ProgramWarning, match=r"another language.*c\.py"):
        assert len(read_programs(tmp_path)) == 2
    with pytest.warns(ProgramWarning, match=r"a\.c, b\.c"):
        assert texts(read_programs(tmp_path, language="Python"), "Code").tolist() == ["x = 1"]
    with pytest.raises(InputError, match="no language 'rust'"):
        read_programs(tmp_path, language="rust")


@pytest.mark.filterwarnings("ignore::orangecontrib.edm.ProgramWarning")
@pytest.mark.parametrize(
    ("sample", "language"),
    [("Average of the Marks (Java)", "java"), ("A Course of Three Exercises (C)", "c")],
)
def test_a_sheet_keeps_its_language_exercises_and_attempts(sample, language):
    data = read_program_sample(sample)
    assert table_language(data).name == language
    keys = {*zip(*map(data.get_column, ["Exercise", "Student", "Attempt"]), strict=True)}
    assert len(keys) == len(data) and data.get_column("Attempt").max() > 1


@pytest.mark.parametrize(
    ("layout", "grades"),
    [
        (
            "Moodle",
            "Identifier;Full name;Grade;Maximum Grade\nParticipant 400;A;7,5;7,5\n"
            "Participant 401;A;1;7,5\nParticipant 409;Away;;7,5\nParticipant 402;B;7,5;7,5\n",
        ),
        (
            "Canvas",
            "Student,ID,Lab (81),Final Score\n,,Manual Posting,\n Points Possible,,4,(read only)\n"
            "A,400,4,9\nB,401,1,9\nC,402,5,9\n",
        ),
        (
            "Blackboard",
            "Username,Lab 1 [Total Pts: 5 Score] |1,Lab 2 [Total Pts: 1 Score] |2\n"
            "ann,5,0\nbob,1,1\ncy,5,0\n",
        ),
    ],
)
@pytest.mark.filterwarnings("error::orangecontrib.edm.ProgramWarning")
def test_marks_are_judged_against_their_full_marks(tmp_path, layout, grades):
    path = zipped(tmp_path, handed_in(LAYOUTS[layout], a_dot_py="x = {}"))
    sheet = folder(tmp_path, {"g.csv": grades}) / "g.csv"
    assert verdicts(read_programs(path, grades=sheet)).tolist() == [RIGHT, WRONG, RIGHT]
    assert read_programs(path, grades=sheet, pass_mark="10%").Y.all()


def test_a_gradebook_of_several_assignments_is_asked_about(tmp_path):
    grades = "Student,ID,Lab (1),Exam (2)\nPoints Possible,,4,9\nA,400,4,1\nB,401,1,9\nC,402,4,9\n"
    folder(tmp_path, handed_in(LAYOUTS["Canvas"], a_dot_py="x = {}") | {"grades.csv": grades})
    with pytest.raises(InputError, match=r"several assignments.*Lab \(1\), Exam"):
        read_programs(tmp_path)
    assert verdicts(read_programs(tmp_path, verdict="Exam")).tolist() == [WRONG, RIGHT, RIGHT]


def test_a_verdict_is_not_a_mark_out_of_the_scores_maximum(tmp_path):
    folder(tmp_path, {"p.csv": "Code,Passed,Score,Max Score\nf(1),1,4,5\nf(2),0,1,5\n"})
    assert verdicts(read_programs(tmp_path)).tolist() == [RIGHT, WRONG]
    assert verdicts(read_programs(tmp_path, verdict="score")).tolist() == [WRONG, WRONG]


def test_gradescopes_metadata_as_it_is_written(tmp_path):
    entry = "submission_40{}:\n  :submitters:\n  - :name: {}\n  :score: {}\n  :results:\n{}...\n"
    tests = "    at: !ruby/object:Time {}\n    tests:\n" + "    - max_score: 2.0\n" * 2
    entries = [(0, "Ann", 4.0, tests), (1, "Bob", 0.0, "    output: x\n"), (2, "Cy", 3.5, tests)]
    metadata = "---\n" + "".join(entry.format(*each) for each in entries)
    files = handed_in(LAYOUTS["Gradescope"], a_dot_py="x = {}")
    data = read_programs(zipped(tmp_path, files | {"export/submission_metadata.yml": metadata}))
    assert verdicts(data).tolist() == [RIGHT, WRONG, WRONG]
    assert texts(data, "Student").tolist() == ["Ann", "Bob", "Cy"]
    path = zipped(
        tmp_path, files | {"export/submission_metadata.yml": metadata.replace("max_", "")}
    )
    with pytest.warns(ProgramWarning, match="out of"):
        assert np.isnan(read_programs(path).Y).all()
    assert verdicts(read_programs(path, pass_mark=3)).tolist() == [RIGHT, WRONG, RIGHT]


YAML_LINES = [
    *("submission_400:", " :results:", "  tests:", "  - x", " :score: 1", " :submitters: a"),
    *("  - max_score: [1]", "- 1", "...", "{", "*a", "  score: {}"),
]


@pytest.mark.filterwarnings("ignore::orangecontrib.edm.ProgramWarning")
@given(st.lists(st.sampled_from(YAML_LINES), max_size=6))
def test_any_metadata_gives_programs_or_a_message(tmp_path_factory, lines):
    files = {"submission_400/a.py": "x = 1", "submission_metadata.yml": "\n".join(lines)}
    with suppress(InputError):
        assert len(read_programs(zipped(tmp_path_factory.mktemp("fuzz"), files))) == 1


def test_a_notebook_gives_its_solutions_or_else_its_code(tmp_path):
    plain = notebook(
        ("%matplotlib inline\nif x:\n    !ls\ny = 7 \\\n% 2", {}), ("%%bash\nls -l", {})
    )
    graded = notebook(("import os", {}), ("x = 1", {"solution": True}), ("f(x)", {"grade": True}))
    data = read_programs(folder(tmp_path, {"a.ipynb": plain, "b.ipynb": graded}))
    expected = "# %matplotlib inline\nif x:\n    pass  # !ls\ny = 7 \\\n% 2\n"
    assert texts(data, "Code").tolist() == [expected, "x = 1\n"]


JSON = st.recursive(
    st.none() | st.sampled_from(["code", "x", "\ud800", 1]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["cell_type", "source", "metadata", "nbgrader"]), inner)
    ),
    max_leaves=6,
)


@given(JSON)
def test_any_notebook_gives_text(cells):
    text = notebook_code(json.dumps({"cells": cells}).encode())
    assert text.encode().decode() == text


def test_attempts_are_numbered_by_name_or_by_time(tmp_path):
    files = {f"{who}/try{n}.py": f"x = {n}" for who in WHO for n in (2, 10)}
    assert read_programs(zipped(tmp_path, files)).get_column("Attempt").tolist() == [2, 1] * 3
    rows = "Student,When,Code\nann,1/3/24,f(1)\nann,2/1/24,f(2)\nbob,5/5/24,f(3)\n"
    sheet = folder(tmp_path, {"p.csv": rows}) / "p.csv"
    with pytest.raises(InputError, match="day or the month first"):
        read_programs(sheet)
    assert read_programs(sheet, day_first=True).get_column("Attempt").tolist() == [2, 1, 1]


def test_progsnap2_with_a_chosen_verdict_and_states_numbered_for_each_student(tmp_path):
    events = "EventType,SubjectID,CodeStateID,Order,Score,Style\n"
    events += "Submit,1,2,9,1,bad\nSubmit,1,1,5,1,good\nSubmit,2,1,7,0,good\n"
    files = {f"CodeStates/{who}/{n}/m.py": f"x = {who}{n}" for who in "12" for n in "12"}
    data = read_programs(folder(tmp_path, files | {"MainTable.csv": events}), verdict="Style")
    assert texts(data, "Code").tolist() == ["x = 12", "x = 11", "x = 21"]
    assert verdicts(data).tolist() == [WRONG, RIGHT, RIGHT]
    assert data.get_column("Attempt").tolist() == [2, 1, 1]


FOLDERS = {"correct/a.py": "x = 1"}
SHEET = {"p.csv": "Code\nf(1)\n"}
PROGSNAP = {"MainTable.csv": "EventType,X-CodeState\nSubmit,f(1)\n"}
OPTIONS = {"verdict": "Mark", "correct": ["A"], "pass_mark": 1, "code": "Text", "grades": "g.csv"}


@pytest.mark.parametrize("files", [FOLDERS, SHEET, PROGSNAP])
@pytest.mark.parametrize("option", OPTIONS)
def test_an_option_that_cannot_apply_is_an_error(tmp_path, files, option):
    with pytest.raises(InputError, match=r"cannot apply|no column|Cannot find g\.csv"):
        read_programs(folder(tmp_path, files), **{option: OPTIONS[option]})


def test_programs_in_another_code_page(tmp_path):
    folder(tmp_path, {"a.py": "print('привет')".encode("cp1251")})
    assert texts(read_programs(tmp_path, encoding="cp1251"), "Code")[0] == "print('привет')"


def test_a_file_that_all_were_given_is_no_exercise_in_plain_folders(tmp_path):
    files = handed_in("lab-{who}/{file}", lab_dot_py="x = {}", check_dot_py="print(1)")
    assert texts(read_programs(zipped(tmp_path, files)), "Code")[2] == "x = 2"


def test_a_students_own_table_is_no_sheet_of_grades(tmp_path):
    files = handed_in(LAYOUTS["Canvas"], a_dot_py="x = {}", scores_dot_csv="a,b\n1,2")
    assert np.isnan(read_programs(zipped(tmp_path, files)).Y).all()


@pytest.mark.parametrize(
    ("heading", "marks", "expected"),
    [
        ("Grade,Maximum Grade", [",10"] * 3, ["", "", ""]),
        ("points_awarded,points_available", ["0,0"] * 3, ["", "", ""]),
        ("Note,Note maximale", ["9,10", "10,10", ",10"], [WRONG, RIGHT, ""]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*gives no verdict")
def test_work_that_is_not_marked_has_no_verdict(tmp_path, heading, marks, expected):
    rows = "".join(f"40{n},Submitted,{mark}\n" for n, mark in enumerate(marks))
    files = handed_in(LAYOUTS["Moodle"], a_dot_py="x = {}")
    path = zipped(tmp_path, files | {"grades.csv": f"Identifier,Status,{heading}\n{rows}"})
    assert verdicts(read_programs(path)).tolist() == expected


def test_of_an_nbgrader_course_only_what_was_submitted_is_read(tmp_path):
    files = {
        f"{stage}/{who}/ps1/p.ipynb": notebook((f"{stage} = 1", {}))
        for stage in ("submitted", "autograded", "feedback")
        for who in WHO
    }
    with pytest.warns(ProgramWarning, match="no student's submission"):
        data = read_programs(zipped(tmp_path, files))
    assert texts(data, "Code").tolist() == ["submitted = 1\n"] * 3
