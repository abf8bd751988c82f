"""No writer replaces an input, or an earlier report unless it is told to."""

import pandas as pd
import pytest

import orangecontrib.edm as edm
from orangecontrib.edm.cli import main
from tests.program_tables import program_table

LOG = "Student,Question,Skill,Correct\nAnn,Q1,a,1\nAnn,Q2,a,0\nBo,Q1,a,0\nBo,Q2,a,1\n"


def course():
    return edm.course_feedback(
        program_table(["print(oops)", "print(1)"], [0, 1], Student=["A", "B"])
    )


def wrong():
    return edm.wrong_answers(edm.read_step_log(edm.sample_path("simulated_forms_quiz.csv")))


REPORTS = {
    "pages.pdf": lambda steps, path, **how: edm.write_student_sheets(None, steps, path, **how),
    "pages": lambda steps, path, **how: edm.write_student_sheets(None, steps, path, **how),
    "top five.pdf": lambda _, path, **how: wrong().write_lesson(path, **how),
    "feedback.html": lambda _, path, **how: course().write_pages(path, **how),
    "feedback": lambda _, path, **how: course().write_pages(path, **how),
    "comments.csv": lambda _, path, **how: course().write_comments(path, **how),
    "lecture.html": lambda _, path, **how: course().write_lecture(path, **how),
}
WRITERS = {
    "skills": edm.write_q_matrix,
    "KC model": edm.write_kc_model,
    "key": lambda steps, path: edm.anonymise(steps).save_key(path),
    "answer key": lambda _, path: wrong().save_key(path),
    "kit": lambda _, path: next(iter(course().kits.values())).save(path),
    "task": lambda _, path: edm.builtin_task("Equations").save(path),
    "comments": lambda _, path: course().write_comments(path, replace=True),
    "lecture": lambda _, path: course().write_lecture(path, replace=True),
}


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(LOG)
    return tmp_path / "log.csv"


@pytest.fixture
def gradebook(tmp_path):
    pd.DataFrame([line.split(",") for line in LOG.split()]).to_excel(
        tmp_path / "class.xlsx", header=False, index=False
    )
    return tmp_path / "class.xlsx"


@pytest.mark.parametrize("writer", WRITERS)
def test_no_output_replaces_an_input(gradebook, writer):
    before = gradebook.read_bytes()
    with pytest.raises(edm.InputError, match="were read"):
        WRITERS[writer](edm.read_step_log(gradebook), gradebook)
    assert gradebook.read_bytes() == before


@pytest.mark.parametrize("name", REPORTS)
def test_an_earlier_report_goes_only_on_request(log, name):
    steps, path = edm.read_step_log(log), log.parent / name
    REPORTS[name](steps, path)
    with pytest.raises(edm.InputError, match="replace=True"):
        REPORTS[name](steps, path)
    REPORTS[name](steps, path, replace=True)


def test_settings_are_saved_over_themselves(log):
    steps = edm.read_step_log(log)
    readers = {
        "skills": ("skills.csv", lambda path: edm.read_step_log(log, q_matrix=path)),
        "key": ("key.csv", lambda path: edm.anonymise(steps, path)),
        "kit": ("kit.json", edm.read_feedback_kit),
        "task": ("task.xlsx", edm.read_task),
    }
    for kind, (name, read) in readers.items():
        for _ in range(2):
            WRITERS[kind](steps, log.parent / name)
            assert read(log.parent / name) is not None


def test_the_command_spares_a_gradebook_called_like_the_report(gradebook, capsys):
    before = gradebook.read_bytes()
    assert main(["class", str(gradebook), "--out", str(gradebook.parent), "--replace"]) == 1
    assert "class.xlsx is one of the files that were read" in capsys.readouterr().err
    assert [*gradebook.parent.iterdir()] == [gradebook] and gradebook.read_bytes() == before


def test_a_report_in_the_quiz_folder_is_not_read_and_is_replaced_whole(log):
    command = ["class", str(log.parent), "--out", str(log.parent)]
    assert main([*command, "--file-each"]) == 0
    assert len(edm.read_step_log(log.parent)) == 4
    assert main(command) == 1
    assert main([*command, "--replace"]) == 0
    assert not (log.parent / "student_pages").exists()


def test_comments_in_the_programs_folder_are_not_taken_for_grades(tmp_path):
    (tmp_path / "ann.py").write_text("print(oops)")
    (tmp_path / "bo.py").write_text("print(1)")
    (tmp_path / "grades.csv").write_text("Student,Verdict\nann,incorrect\nbo,correct\n")
    found = edm.course_feedback(edm.read_programs(tmp_path))
    found.write_comments(tmp_path / "grades with comments.csv", tmp_path / "grades.csv")
    assert len(edm.read_programs(tmp_path)) == 2
    for name in "grades.csv", "ann.py":
        with pytest.raises(edm.InputError, match="were read"):
            found.write_comments(tmp_path / name, replace=True)
