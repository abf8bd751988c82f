"""Folders, downloads and gradebooks as teachers have them."""

import pytest

from orangecontrib.edm import InputError, ProgramWarning, read_programs
from orangecontrib.edm.api.programs.table import texts, verdicts
from tests.api.programs.test_reading import A, either, folder

RIGHT, WRONG = "correct", "incorrect"
TWO_EXERCISES = [f"{exercise}/{who}.py" for exercise in ("sum", "sort") for who in "abc"]


def programs(*names, **sheets):
    return dict.fromkeys(names, A) | {f"{name}.csv": text for name, text in sheets.items()}


def judged(path, *exercise, **options):
    return verdicts(read_programs(path, *exercise, **options)).tolist()


@either
@pytest.mark.parametrize(
    "layout", ["{}/sum.py", "Working/{}.py", "{}/working/sum.py", "{}/ok/sum.py"]
)
def test_surnames_and_work_folders_are_not_verdicts(tmp_path, store, layout):
    names = [layout.format(who) for who in ("Adams", "Good", "Lee")]
    grades = "Student,Result\nAdams,pass\nGood,fail\nLee,fail\n"
    assert judged(store(tmp_path, programs(*names, grades=grades))) == [RIGHT, WRONG, WRONG]


def test_loose_words_are_verdicts_beside_their_opposites(tmp_path):
    assert judged(folder(tmp_path, programs("bad/a.py", "good/b.py"))) == [WRONG, RIGHT]


def test_many_small_folders_above_verdicts_are_students(tmp_path):
    names = [f"s{n}/{verdict}/try.py" for n in range(9) for verdict in ("correct", "wrong")]
    data = read_programs(folder(tmp_path, programs(*names)))
    assert verdicts(data).tolist() == [RIGHT, WRONG] * 9
    assert texts(data, "Student").tolist() == [name[:2] for name in names]


@pytest.mark.parametrize(
    "layout, heading, cell",
    [
        ("{name}_{number}_9{number}_sum.py", "ID", "{number}"),
        ("{name} Doe_{number}_assignsubmission_file_/sum.py", "Full name", "{name} Doe"),
        ("HW 1_{name}_attempt_2026-01-01-10-00-00_sum.py", "Username", "{name}"),
        ("{name}_doe_sum.py", "Student", "{name}_doe"),
    ],
)
def test_downloads_are_matched_with_their_gradebooks(tmp_path, layout, heading, cell):
    ann, anna = {"name": "Ann", "number": 12}, {"name": "Anna", "number": 123}
    grades = f"{heading},Grade\n{cell.format(**anna)},0\n{cell.format(**ann)},1\n"
    files = programs(layout.format(**ann), layout.format(**anna), grades=grades)
    assert judged(folder(tmp_path, files)) == [RIGHT, WRONG]


@pytest.mark.parametrize("header", ["No,File", "Rank,Student", "Id,Student", "No,Who", "Id,Who"])
def test_row_numbers_are_not_taken_for_numbered_files(tmp_path, header):
    grades = f"{header},Result\n1,3,pass\n2,1,fail\n3,2,fail\n"
    folder(tmp_path, programs("1.py", "2.py", "3.py", grades=grades))
    if header.endswith("Who"):
        with pytest.raises(InputError, match="several columns"):
            read_programs(tmp_path)
    else:
        assert judged(tmp_path) == [WRONG, WRONG, RIGHT]


@pytest.mark.parametrize(
    "sheets",
    [
        {"grades": "Student,sum,sort,Score\na,1,0,1\nb,0,1,1\nc,1,0,1\n"},
        {"sum/marks": "File,Pass\na,1\nb,0\nc,1\n", "sort/marks": "File,Pass\na,0\nb,1\nc,0\n"},
    ],
)
def test_each_exercise_gets_its_own_grades(tmp_path, sheets):
    folder(tmp_path, programs(*TWO_EXERCISES, **sheets))
    assert judged(tmp_path, "sum") == [RIGHT, WRONG, RIGHT]
    assert judged(tmp_path, "sort") == [WRONG, RIGHT, WRONG]


@pytest.mark.filterwarnings("ignore:.*no grades for 'sort'")
@pytest.mark.parametrize(
    "sheets", [{"grades": "File,Task,Pass\na,sum,1\n"}, {"sum/grades": "File,Pass\na,1\n"}]
)
def test_no_exercise_borrows_the_grades_of_another(tmp_path, sheets):
    assert judged(folder(tmp_path, programs(*TWO_EXERCISES, **sheets)), "sort") == [""] * 3


def test_the_programs_own_data_and_libraries_are_passed_over(tmp_path):
    sheets = dict.fromkeys(["data", "ann/scores", "bob/scores"], "name,score\nx,5\ny,7\n")
    files = programs("ann/a.py", "bob/a.py", "bob/venv/lib/six.py", **sheets)
    assert judged(folder(tmp_path, files)) == ["", ""]


@pytest.mark.parametrize(
    "files, message",
    [
        (programs("a.py", "b.zip", "c.cpp", "d.py.txt"), "b.zip, c.cpp, d.py.txt"),
        (programs("a.py", "b.py", grades="File,Pass\na,1\n"), "no verdict for b.py"),
        (programs("correct/a.py", grades="File,Pass\na,0\n"), "not from grades.csv"),
    ],
)
def test_what_is_left_out_brings_a_warning(tmp_path, files, message):
    with pytest.warns(ProgramWarning, match=message):
        read_programs(folder(tmp_path, files))


@pytest.mark.parametrize(
    "good, bad, options",
    [
        ("100%", "99 %", {}),
        ("5/5", "4 of 5", {}),
        ("60%", "40%", {"pass_mark": 50}),
        ("60%", "40%", {"pass_mark": 0.5}),
        ("3/5", "2/5", {"pass_mark": 3}),
        ("AB", "A", {"correct": "AB"}),
    ],
)
def test_grades_as_they_are_typed(tmp_path, good, bad, options):
    folder(tmp_path, programs(p=f"Code,Score\nf(1),{good}\nf(2),{bad}\n"))
    assert judged(tmp_path, **options) == [RIGHT, WRONG]


def test_a_pass_mark_on_another_scale_does_not_fail_everyone(tmp_path):
    folder(tmp_path, programs(p="Code,Score\nf(1),0.9\nf(2),0.2\n"))
    with pytest.raises(InputError, match="go up to 1"):
        read_programs(tmp_path, pass_mark=50)


def test_progsnap2_with_points_and_a_problem_1_in_each_assignment(tmp_path):
    events = "EventType,X-CodeState,AssignmentID,ProblemID,Score\n"
    events += "Submit,f(1),A,1,100\nSubmit,f(2),A,1,40\nSubmit,f(3),B,1,100\nSubmit,f(4),B,2,0\n"
    folder(tmp_path, programs(MainTable=events))
    with pytest.raises(InputError, match="pass mark"):
        read_programs(tmp_path, "*")
    with pytest.raises(InputError, match="exercises: 2, A/1, B/1"):
        read_programs(tmp_path, pass_mark=100)
    assert judged(tmp_path, "A/1", pass_mark=100) == [RIGHT, WRONG]


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(folder(tmp_path, programs("class/correct/a.py"))))
    assert judged("~/class") == [RIGHT]
