import csv
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm import (
    InputError,
    ProgramWarning,
    read_program_sample,
    read_programs,
    unparsed_programs,
)
from orangecontrib.edm.api.programs.table import texts, verdicts
from orangecontrib.edm.core.programs.reading import archive
from tools.make_program_samples import EXERCISES, generate

A, B = 'if a:\n\tprint("é, ;", 1)\n', "def f(x):\n    return x\n"


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def zipped(root, files):
    with zipfile.ZipFile(root / "class.zip", "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return root / "class.zip"


def sheet(path, rows, **format_):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **format_).writerows(rows)
    return path


def read(*arguments, **options):
    data = read_programs(*arguments, **options)
    return sorted(zip(data.get_column("Code"), verdicts(data), strict=True))


BOTH = [(B, "incorrect"), (A, "correct")]
either = pytest.mark.parametrize("store", [folder, zipped])


@either
@pytest.mark.parametrize(
    "good, bad",
    [("correct", "wrong"), ("PASS", "Fail"), ("x/right_answers", "x/incorrect"), ("1", "0")],
)
def test_verdicts_come_from_folders(tmp_path, store, good, bad):
    junk = {"__MACOSX/correct/._a.py": "\0", f"{good}/.ipynb_checkpoints/a.py": A, "task.txt": "?"}
    assert read(store(tmp_path, {f"{good}/a.py": A, f"{bad}/b.PY": B} | junk)) == BOTH


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_read_the_same(tmp_path, encoding):
    code = "# température en degrés, vérifiée par l'élève\nprint(1)\n"
    files = {"correct/a.py": code.replace("\n", "\r\n").encode(encoding)}
    assert read(folder(tmp_path, files)) == [(code, "correct")]


def test_programs_outside_verdict_folders_have_none(tmp_path):
    data = read_programs(folder(tmp_path, {"correct/a.py": A, "new/b.py": B}))
    assert data.domain.class_var.values == ("incorrect", "correct")
    assert verdicts(data).tolist() == ["correct", ""]
    assert read(tmp_path / "new" / "b.py") == [(B, "")]


@pytest.mark.parametrize(
    "layout", ["{ex}/correct/{who}.py", "wrong/{ex}/{who}.py", "{ex}/{who}.py", "{who}/{ex}.py"]
)
def test_one_of_several_exercises_must_be_chosen(tmp_path, layout):
    files = {
        layout.format(ex=ex, who=f"s{number}"): code
        for ex, code in {"sum": A, "sort": B}.items()
        for number in range(4)
    }
    folder(tmp_path, files)
    with pytest.raises(InputError, match="several exercises: sort, sum"):
        read_programs(tmp_path)
    with pytest.raises(InputError, match="no exercise 'max'"):
        read_programs(tmp_path, "max")
    assert read_programs(tmp_path, "Sort").get_column("Code").tolist() == [B] * 4
    assert len(read_programs(tmp_path, "*")) == 8


def test_students_and_duplicates_stay_in_one_fold(tmp_path):
    files = {f"correct/s{n}/try{k}.py": f"print({n}, {k})" for n in range(12) for k in range(2)}
    data = read_programs(folder(tmp_path, files | {"wrong/s0/try3.py": "print(5, 0) # copied"}))
    assert next(meta for meta in data.domain.metas if meta.is_discrete).name == "Student Fold"
    folds = {*zip(texts(data, "Student"), data.get_column("Student Fold"), strict=True)}
    assert len(folds) == 12 and dict(folds)["s0"] == dict(folds)["s5"]
    assert len({*dict(folds).values()}) == 5


@either
def test_a_grades_sheet_in_the_folder_is_used(tmp_path, store):
    grades = "Week 3\n\nfile name;RESULT\nA;Passed\nb.py;failed\n"
    assert read(store(tmp_path, {"a.py": A, "b.py": B, "marks.csv": grades})) == BOTH


def test_grades_may_name_students_and_give_scores(tmp_path):
    programs = folder(tmp_path / "work", {"007/main.py": A, "012/main.py": B})
    grades = sheet(tmp_path / "g.csv", [["Student", "Score"], [7, 9], [12, 4], [13, 9]])
    with pytest.raises(InputError, match="pass mark"):
        read_programs(programs, grades=grades)
    with pytest.warns(ProgramWarning, match="no program fits row 4"):
        assert read(programs, grades=grades, pass_mark=5) == BOTH


@pytest.mark.parametrize(
    "rows, message",
    [
        ([["x/a.py", "pass"], ["x/a.py", "fail"]], "row 3.*two verdicts"),
        ([["a.py", "pass"]], "row 2.*several files"),
        ([["other.py", "pass"]], "names any of the programs"),
    ],
)
def test_grades_that_are_unclear_are_refused(tmp_path, rows, message):
    programs = folder(tmp_path / "work", {"x/a.py": A, "y/a.py": B})
    with pytest.raises(InputError, match=message):
        read_programs(programs, grades=sheet(tmp_path / "g.csv", [["File", "Verdict"], *rows]))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [("CODE", "correct"), ("answer", "how it went")])
def test_a_spreadsheet_with_a_code_column(tmp_path, delimiter, header):
    rows = [header, [A, "TRUE"], [], [B, "false"]]
    assert read(sheet(tmp_path / "p.csv", rows, delimiter=delimiter)) == BOTH


def test_a_workbook_with_exercises_and_its_own_grades(tmp_path):
    book = openpyxl.Workbook()
    for row in ["Problem", "Code", "Grade"], [1, A, "A"], [1, B, "F"], [2, B, "A"]:
        book.active.append(row)
    book.save(tmp_path / "p.xlsx")
    assert read(tmp_path / "p.xlsx", "1", correct=["a"]) == BOTH


@pytest.mark.parametrize("suffix", ["tab", "csv", "xlsx"])
def test_a_table_saved_by_orange_reads_back(tmp_path, suffix):
    data = read_programs(zipped(tmp_path, {"correct/a.py": A, "wrong/b.py": B}))
    data.save(str(tmp_path / f"saved.{suffix}"))
    assert read(tmp_path / f"saved.{suffix}") == BOTH


EVENTS = "EventType,EventID,SubjectID,CodeStateID,ProblemID,ExecutionID,Score\n"
STATES = {
    "CodeStates/CodeStates.csv": 'CodeStateID,Code\nc1,"{}"\nc2,"{}"\n'.format(
        A.replace('"', '""'), B
    )
}
SCORED = "Submit,1,s1,c1,p,,1\nFile.Edit,2,s2,c1,p,,\nSubmit,3,s2,c2,p,,0.9\n"


@either
@pytest.mark.parametrize(
    "events",
    [
        SCORED,
        SCORED.replace("Submit", "Run.Program"),
        "Run.Test,1,s1,c1,p,x,1\nRun.Test,2,s2,c2,p,y,1\nRun.Test,3,s2,c2,p,y,0\n",
        "Submit,1,s1,c1,p,,\nRun.Test,2,s1,c1,p,x,1\nSubmit,3,s2,c2,p,,\nRun.Test,4,s2,c2,p,y,0\n",
    ],
)
def test_progsnap2(tmp_path, store, events):
    files = {
        "set/" + name: text for name, text in (STATES | {"MainTable.csv": EVENTS + events}).items()
    }
    assert read(store(tmp_path, files)) == BOTH


def test_progsnap2_with_a_folder_for_each_state_and_an_unknown_score(tmp_path):
    files = {"CodeStates/c1/m.py": A, "CodeStates/c2/m.py": B}
    folder(tmp_path, files | {"MainTable.csv": EVENTS + SCORED + "Submit,4,s3,c2,p,,\n"})
    assert read(tmp_path / "MainTable.csv") == [(B, ""), *BOTH]
    assert texts(read_programs(tmp_path), "Student").tolist() == ["s1", "s2", "s3"]


def test_progsnap2_with_code_in_the_main_table_or_nowhere(tmp_path):
    rows = [["EventType", "EventID", "X-CodeState"], ["Submit", 1, A], ["Submit", 1, B]]
    assert read(sheet(tmp_path / "log.csv", rows)) == [(B, ""), (A, "")]
    with pytest.raises(InputError, match="Git or Keystroke"):
        read_programs(folder(tmp_path, {"MainTable.csv": EVENTS + SCORED}))


@either
def test_bad_programs_are_listed_and_stop_nothing(tmp_path, store):
    bad = {"old": "\nprint 'hi'", "huge": "x = 1\n" * 10**5, "null": b"x\xff\0\x80", "empty": ""}
    files = {f"wrong/{name}.py": code for name, code in bad.items()} | {"correct/a.py": A}
    with pytest.warns(ProgramWarning, match="do not parse.*: 4"):
        data = read_programs(store(tmp_path, files))
    listed = unparsed_programs(data)
    reasons = dict(zip(listed.get_column("Program"), listed.get_column("Parse Error"), strict=True))
    assert len(data) == 5 and len(reasons) == 4
    assert reasons["wrong/old.py"].startswith("Line 2") and "limit" in reasons["wrong/huge.py"]


def test_programs_are_not_run(tmp_path):
    programs = folder(tmp_path / "work", {"a.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    assert len(read_programs(programs)) == 1
    assert not (tmp_path / "ran").exists()


def test_links_are_not_followed(tmp_path):
    programs = folder(tmp_path / "work", {"a.py": A})
    with suppress(OSError):
        (programs / "b.py").symlink_to(folder(tmp_path, {"own.py": B}) / "own.py")
    if not (programs / "b.py").is_symlink():
        pytest.skip("Wine makes no links, nor does Windows for an ordinary user")
    with pytest.warns(ProgramWarning, match="b.py"):
        assert len(read_programs(programs)) == 1


@pytest.mark.parametrize(
    "name", ["../a.py", "/a.py", "x/../../a.py", "C:\\a.py", "x\\..\\..\\a.py"]
)
def test_a_zip_whose_names_leave_it_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="leads outside"):
        read_programs(zipped(tmp_path, {name: A}))


def test_a_zip_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_programs(zipped(tmp_path, {"a.py": " " * (2 << 20)}))


def test_sources_without_programs_say_so(tmp_path):
    folder(tmp_path, {"empty/notes.md": "", "a.zip": "PK", "t.csv": "a,b\n1,2\n"})
    messages = {"empty": "no .py", "a.zip": "Cannot read", "t.csv": "'Code'", "x": "Cannot find"}
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            read_programs(tmp_path / name)


PARTS = ["correct", "wrong", "a", "b", "0", "1", "CodeStates"]
NAMES = ["a.py", "b.py", "grades.csv", "MainTable.csv", "CodeStates.csv"]
CELLS = ["Code", "File", "Score", "EventType", "CodeStateID", "Submit", "a", "1", "f(x)", "", '"']
paths = st.builds(
    lambda a, b: "/".join([*a, b]),
    st.lists(st.sampled_from(PARTS), max_size=3),
    st.sampled_from(NAMES),
)
contents = st.lists(
    st.lists(st.sampled_from(CELLS), min_size=2, max_size=3).map(",".join), max_size=4
).map("\n".join)


@pytest.mark.filterwarnings("ignore::orangecontrib.edm.ProgramWarning")
@given(st.dictionaries(paths, contents | st.binary(max_size=20), max_size=5), st.integers(0, 900))
def test_any_zip_gives_programs_or_an_error(tmp_path_factory, files, damaged):
    path = zipped(tmp_path_factory.mktemp("fuzz"), files)
    data = bytearray(path.read_bytes())
    data[damaged : damaged + 1] = b"\xff"
    path.write_bytes(data)
    try:
        assert len(read_programs(path, "*"))
    except InputError as error:
        assert str(error)


@pytest.mark.parametrize("exercise", EXERCISES)
def test_the_samples_are_what_their_generator_makes_and_tests(exercise):
    data = read_program_sample(exercise)
    read = sorted(zip(data.get_column("Code"), data.Y == 1, strict=True))
    assert read == sorted(generate(*EXERCISES[exercise], seed=0))
    assert 0.3 < np.mean(data.Y) < 0.7


@pytest.mark.parametrize("heading", ["Pupil", "Learner", "Schüler", "Roll No"])
def test_students_are_known_by_the_headings_of_every_reader(tmp_path, heading):
    rows = f"{heading},Code,Passed\nAnn,f(1),no\nAnn,f(2),yes\nBo,f(3),yes\n"
    data = read_programs(folder(tmp_path, {"p.csv": rows}))
    assert data.get_column("Student").tolist() == ["Ann", "Ann", "Bo"]
