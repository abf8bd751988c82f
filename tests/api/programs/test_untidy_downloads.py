"""What else lies in downloads, and the other ways in which sheets name students. All made up."""

import io
import zipfile

import pytest

from orangecontrib.edm import ProgramWarning, read_programs
from orangecontrib.edm.api.programs.table import texts
from orangecontrib.edm.core.programs.reading.texts import notebook_code
from tests.api.programs.test_downloads import LAYOUTS, WHO, handed_in, notebook
from tests.api.programs.test_reading import folder, zipped

pytestmark = pytest.mark.filterwarnings("error::orangecontrib.edm.ProgramWarning")
OWN = ["x = 0", "x = 1", "x = 2"]


def codes(tmp_path, files, **options):
    return texts(read_programs(zipped(tmp_path, files), **options), "Code").tolist()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("tests/check.py", "print({})"),
        ("test_all.py", "assert {}"),
        ("lab_test.py", "print({})"),
        ("env/bin/activate_this.py", "y = {}"),
        ("lab-checkpoint.ipynb", "{}"),
        ("copy/lab.py", "x = {}"),
    ],
)
def test_what_is_no_part_of_a_students_program(tmp_path, name, code):
    assert codes(tmp_path, handed_in(LAYOUTS["GitHub"], **{"lab.py": "x = {}", name: code})) == OWN


def test_a_teachers_plain_test_beside_the_class(tmp_path):
    files = handed_in("lab/correct/{who}.py", any="x = {}")
    assert codes(tmp_path, files | {"lab/test_lab.py": "assert f(1)"}) == OWN


def test_a_students_only_file_is_read_whatever_its_name(tmp_path):
    files = handed_in(LAYOUTS["Moodle"], a_dot_py="x = {}")
    files[LAYOUTS["Moodle"].format(who="dee", n=3, file="test.py")] = "assert 3"
    assert codes(tmp_path, files) == [*OWN, "assert 3"]


def test_starter_code_with_either_line_end_beside_a_common_answer(tmp_path):
    files = {}
    for n in range(5):
        files[f"submission_{n}/lab.py"] = f"x = {n // 4}"
        files[f"submission_{n}/run.py"] = "import lab" + ("\r\n" if n % 2 else "\n")
    assert codes(tmp_path, files) == ["x = 0"] * 4 + ["x = 1"]


def test_an_easy_exercise_is_not_starter_code(tmp_path):
    files = {f"s{n}/hello.py": f"x = {n // 4}" for n in range(5)}
    files |= {f"s{n}/sum.py": f"y = {n}" for n in range(5)}
    assert len(codes(tmp_path, files, exercise="hello")) == 5


def test_a_zip_from_each_student(tmp_path):
    files = {}
    for who, code in zip(WHO, OWN, strict=True):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as inner:
            inner.writestr("lab.py", code)
        files[f"{who}.zip"] = content.getvalue()
    assert texts(read_programs(zipped(tmp_path, files)), "Student").tolist() == WHO


@pytest.mark.parametrize(
    "parts",
    [
        {"b.c": "int main() {{ return g({}); }}", "a.c": "int g(int n) {{ return {}; }}"},
        {"B.java": "class B {{ void main() {{ new A({}); }} }}", "A.java": "class A {{ B b{}; }}"},
    ],
)
def test_files_that_call_one_another_are_joined(tmp_path, parts):
    joined = "\n".join(part.format(0) for part in parts.values())
    assert codes(tmp_path, handed_in("{who}/{file}", **parts))[0] == joined


def test_students_who_share_a_name_stay_apart(tmp_path):
    files = handed_in("Participant_40{n}_assignsubmission_file/{file}", a_dot_py="x = {}")
    students = texts(read_programs(zipped(tmp_path, files)), "Student").tolist()
    assert students == [f"Participant (40{n})" for n in range(3)]


@pytest.mark.parametrize(
    ("layout", "header", "row"),
    [
        (LAYOUTS["Moodle"], "First name,Last name,Assignment: Lab (Real)", "{who},Doe,{mark}"),
        (LAYOUTS["Moodle"], "Name,Mark (10)", '"Doe, {who}",{mark}'),
        ("{who}doe40{n}_question_55_600{n}_{file}", "ID,Score", "40{n},{mark}"),
        (
            "submitted/{who}/ps1/p.ipynb",
            "assignment,student_id,score",
            "ps1,{who},{mark}\nps2,{who},0",
        ),
    ],
)
def test_other_sheets_of_grades(tmp_path, layout, header, row):
    files = handed_in(layout, a_dot_py="x = {}")
    files |= {name: notebook((code, {})) for name, code in files.items() if name.endswith("nb")}
    rows = [row.format(who=who, n=n, mark=10 - n % 2) for n, who in enumerate(WHO)]
    path = zipped(tmp_path, files | {"grades.csv": "\n".join([header, *rows])})
    assert read_programs(path, pass_mark=10).Y.tolist() == [1, 0, 1]


def test_totals_full_marks_and_headings_are_not_programs(tmp_path):
    header = "First name,Last name,Response,Score\n"
    rows = "Points Possible,,,5\nAnn,Lee,f(1),5\n" + header + "Max,Roe,f(2),1\nTotal,,,6\n"
    data = read_programs(folder(tmp_path, {"p.csv": header + rows}))
    assert texts(data, "Student").tolist() == ["Ann Lee", "Max Roe"]
    assert data.Y.tolist() == [1, 0]


def test_a_solution_keeps_the_cells_that_it_needs():
    given = ["from math import (\n    sqrt)", "ROOT = sqrt(2)", "import os", "print(ROOT)"]
    cells = [(code, {}) for code in given] + [("x = ROOT", {"solution": True})]
    code = notebook_code(notebook(*cells, ("assert x", {"grade": True})).encode())
    assert code == "\n\n".join([*given[:2], "x = ROOT\n"])


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("names = !ls", "names = None  # !ls"),
        ("! pip install x\n?print", "# ! pip install x\n# ?print"),
        ("  x = 1\n  y = 2", "x = 1\ny = 2"),
        ("s = '''\n!hello\n'''\ny = (5\n  %size)", "s = '''\n!hello\n'''\ny = (5\n  %size)"),
    ],
)
def test_cells_that_only_jupyter_would_run(cell, code):
    assert notebook_code(notebook((cell, {})).encode()) == code + "\n"


def test_a_code_state_is_read_without_its_tests_and_documents(tmp_path):
    states = "ID,CodeStateSection,Code\n1,a.py,x = 1\n1,README.md,Do it\n1,test_a.py,import pytest"
    files = {"MainTable.csv": "EventType,CodeStateID\nSubmit,1\n", "CodeStates.csv": states}
    assert codes(tmp_path, files) == ["x = 1"]


def test_programs_in_another_code_page_bring_a_warning(tmp_path):
    assert codes(tmp_path, {"a.py": "vowels = 'áéíóú'"})
    with pytest.warns(ProgramWarning, match="encoding"):
        codes(tmp_path, {"a.py": "print('привет')".encode("cp1251")})


def test_a_zip_of_the_contents_of_a_platforms_folder(tmp_path):
    files = handed_in("lab-{who}/{file}", a_dot_py="x = {}", b_dot_py="y = {}")
    path = zipped(tmp_path, files).rename(tmp_path / "lab-submissions.zip")
    assert texts(read_programs(path), "Student").tolist() == WHO
