import csv

import pytest
from bs4 import BeautifulSoup

from orangecontrib.edm import (
    InputError,
    ProgramWarning,
    course_feedback,
    read_feedback_kit,
    read_program_sample,
    read_programs,
    to_frame,
)
from tests.program_tables import program_table


@pytest.fixture(scope="module")
def exercises():
    return read_program_sample("A Course of Three Exercises (C)")


@pytest.fixture(scope="module")
def course(exercises):
    return course_feedback(exercises)


def test_steps_show_which_mistakes_students_grow_out_of(course, exercises):
    steps = to_frame(course.step_table())
    wrong = steps["First Attempt"] == "incorrect"
    rates = wrong.groupby([steps["KC (Kind of Mistake)"], steps.Item.str[0]]).mean()
    assert rates["Reading input", "1"] > 3 * rates["Reading input", "3"]
    assert rates["Off by one", "3"] > rates["Off by one", "1"] / 2

    frame = to_frame(exercises)
    forgot = frame[frame.Code.str.contains(r'scanf\("%d", [^&]')].groupby("Student").Exercise
    students = to_frame(course.student_table()).set_index("Student")["Reading input"]
    assert students[students > 0].to_dict() == forgot.nunique().to_dict()


def test_kits_go_to_their_own_exercises_and_to_no_other(course, exercises, tmp_path):
    kits = [*map(read_feedback_kit, course.save_kits(tmp_path))]
    kits[0].annotate("scanf without address", hint="Where should it go?")
    told = to_frame(course_feedback(exercises[::3], kits[::-1], learn=False).feedback())
    assert set(told.Exercise[told.Hint != ""]) == {"1 Count Full Marks"}

    shapes = [f'int main() {{ puts("{"*" * n}"); return 0; }}' for n in range(1, 10)]
    other = course_feedback(program_table(shapes, [1] * 9), kits[:1])
    assert "kit is not used" in other.notes[0]
    with pytest.warns(ProgramWarning, match="unlike those that the kit knows"):
        kits[0].feedback(program_table(shapes, [1] * 9))
    with pytest.raises(InputError, match="several exercises"):
        kits[0].feedback(exercises)


def test_students_text_stays_text_in_pages_and_comments(tmp_path):
    names = ["=cmd|<b>", "../up", "CON", "../UP"]
    wrong = "# Zelda's\nprint('<q>', oops)"
    table = program_table([wrong, wrong, "print(1)", ""], [0, 0, 1, 0], Student=names)
    course = course_feedback(table)
    course.kits[""].annotate("undefined name", hint="<i>Spelling</i>")

    files = course.write_pages(tmp_path / "pages")
    assert sorted(files) == sorted((tmp_path / "pages").glob("*.html")) and len(files) == 4
    course.write_lecture(tmp_path / "lecture.html")
    (printout,) = course.write_pages(tmp_path / "all.html")
    for path in printout, tmp_path / "lecture.html":
        page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        assert not page.find_all(["q", "i"])
        assert "'<q>'" in page.text and "<i>Spelling</i>" in page.text
    assert "Zelda" not in page.text and "cmd" not in page.text

    course.write_comments(tmp_path / "comments.csv")
    with open(tmp_path / "comments.csv", encoding="utf-8-sig", newline="") as file:
        comments = {row["Student"]: row["Comment"] for row in csv.DictReader(file)}
    assert comments[" =cmd|<b>"].startswith("Line 2: print('<q>', oops)\n`oops` is used")
    assert "passed" in comments["CON"] and "Ask your teacher" in comments["../UP"]


def test_a_student_hears_of_their_last_program_only(tmp_path):
    frame = to_frame(program_table(["print(1)", "print(oops)"], [1, 0], Student=["Ann", "Ann"]))
    for attempts, said in {(2, 1): "passed", (1, 2): "oops"}.items():
        (page,) = course_feedback(frame.assign(Attempt=attempts)).write_pages(
            tmp_path, replace=True
        )
        assert said in page.read_text("utf-8")


def test_comments_go_into_moodles_own_worksheet(tmp_path):
    names = ["Ann Lee", "Bo Wu", "Cy Oh"]
    course = course_feedback(program_table(["print(1 < oops)"] * 3, [0] * 3, Student=names))
    (sheet := tmp_path / "grades.csv").write_text(
        "Identifier,Full name,Grade,Feedback comments\n"
        "Participant 1,Bo Wu,0.00,\nParticipant 2,Ann Lee,0.00,Close!\nParticipant 3,Bo Wu,1.00,\n"
    )
    assert course.write_comments(tmp_path / "upload.csv", sheet) == ["Bo Wu", "Cy Oh"]
    with open(tmp_path / "upload.csv", encoding="utf-8-sig", newline="") as file:
        _, first, ann, _ = csv.reader(file)
    assert first == ["Participant 1", "Bo Wu", "0.00", ""]
    assert ann[3].startswith("Close!<br><br>Line 1: print(1 &lt; oops)<br>`oops` is used")
    sheet.write_text("Identifier,Full name\nParticipant 1,Di Ng\n")
    with pytest.raises(InputError, match="names none of these students"):
        course.write_comments(tmp_path / "upload.csv", sheet, replace=True)


def saved_rows(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return [*csv.reader(file)]


@pytest.mark.parametrize("name", ["moodle_de", "moodle_blind", "moodle_groups"])
def test_each_row_of_moodles_sheet_gets_its_own_comment(shared_data, tmp_path, name):
    sheet = shared_data / "submissions" / f"{name}.csv"
    course = course_feedback(read_programs(sheet.with_suffix(".zip"), grades=sheet))
    assert course.write_comments(tmp_path / "upload.csv", sheet) == []
    headings, *rows = saved_rows(tmp_path / "upload.csv")
    assert headings == saved_rows(sheet)[0]
    for *_, grade, full_marks, _, comment in rows:
        assert comment and ("passed" in comment) == (grade == full_marks)


def test_a_worksheet_in_any_language_needs_its_column_of_comments(tmp_path):
    files = [f"{name}_assignsubmission_file/a.py" for name in ("Ana Paz_7", "Ana Paz_8")]
    table = program_table(["print(a)", "print(b)"], [0, 0], Program=files, Student=["A 7", "A 8"])
    lines = [
        "Identificador,Nombre,Calificación,Última modificación",
        'Participante8,Ana Paz,0,"lunes, 4 de marzo de 2024, 10:00"',
        "Participante7,Ana Paz,0,-",
    ]
    (sheet := tmp_path / "notas.csv").write_text("\n".join(lines), "utf-8")
    with pytest.raises(InputError, match="turn on Feedback comments"):
        course_feedback(table).write_comments(tmp_path / "upload.csv", sheet)
    sheet.write_text(f"{lines[0]},Comentarios\n{lines[1]},\n{lines[2]},\n", "utf-8")
    course_feedback(table).write_comments(tmp_path / "upload.csv", sheet)
    comments = [row[4][:16] for row in saved_rows(tmp_path / "upload.csv")]
    assert comments == ["Comentarios", "Line 1: print(b)", "Line 1: print(a)"]


def test_canvas_gets_a_separate_sheet(shared_data, tmp_path):
    sheet = shared_data / "submissions" / "canvas_grades.csv"
    course = course_feedback(read_programs(sheet.with_name("canvas.zip")))
    with pytest.warns(ProgramWarning, match="Canvas imports no comments"):
        assert course.write_comments(tmp_path / "comments.csv", sheet) == []
    headings, *rows = saved_rows(tmp_path / "comments.csv")
    assert (headings, len(rows), rows[0][0]) == (["Student", "Comment"], 8, "student01, Madeup")


def test_the_nearest_correct_program_is_marked_where_the_mistake_is(course):
    advice = course.advice[0]
    group = next(each for each in advice.groups() if each.key == "assignment as condition")
    for example in group.examples:
        program, (line,) = advice.nearest_correct(*example)
        assert program.line(line).startswith("if (")


def test_no_step_where_the_code_gives_no_chance_of_the_mistake():
    reads = 'int main() {{ int n; scanf("%d", {}n); return n; }}'
    silent = 'int main() { /* scanf */ puts("scanf"); }'
    codes = [reads.format(""), reads.format("&"), silent, reads.format("&")]
    table = program_table(codes, [0, 1, 1, 1], Student=[*"abab"], Exercise=[*"1122"])
    steps = to_frame(course_feedback(table).step_table())
    rows = steps[["Anon Student Id", "Item", "First Attempt"]].itertuples(index=False, name=None)
    assert sorted(rows) == [
        ("a", "1: Reading input", "incorrect"),
        ("b", "1: Reading input", "correct"),
        ("b", "2: Reading input", "correct"),
    ]


def test_lines_are_counted_within_the_students_own_file(tmp_path):
    (folder := tmp_path / "wrong" / "ann").mkdir(parents=True)
    (folder / "main.py").write_bytes(b"import finder\r\n\r\nprint(finder.first([1]))\r\n")
    (folder / "finder.py").write_text("def first(xs):\n    for x in xs:\n        return x\n")
    course = course_feedback(read_programs(tmp_path))
    (told,) = to_frame(course.feedback()).itertuples()
    assert (told.Line, told.Place) == (7, "Line 3 of finder.py")
    assert "the loop on line 2 " in told.Message
    (path,) = course.write_pages(tmp_path / "pages")
    page = BeautifulSoup(path.read_text("utf-8"), "html.parser")
    assert page.mark.text.split() == ["3", "return", "x"] and "Line 3 of finder.py:" in page.text


@pytest.mark.parametrize("mistake", ["print(zelda_q)", "global zelda\nprint('Zelda' 1)"])
def test_the_lecture_shows_nothing_that_only_a_few_students_wrote(tmp_path, mistake):
    signed = 'class MaxLee: pass\n__author__ = "zq17@school.example"\nprint("No. 20231234", max)\n'
    codes = [signed + mistake, signed + mistake, 'print("Bo Wu", "Wuzzy", 1)']
    course = course_feedback(program_table(codes, [0, 0, 1], Student=["Max Lee", "s2", "Wu, Bo"]))
    course.write_lecture(tmp_path / "lecture.html")
    text = BeautifulSoup((tmp_path / "lecture.html").read_text("utf-8"), "html.parser").body.text
    assert ", max)" in text and ", 1)" in text
    assert "is used here" in text or "not valid Python" in text
    private = ("lee", "zq17", "school", "20231234", "zelda", "wu")
    assert [word for word in private if word in text.lower()] == []
