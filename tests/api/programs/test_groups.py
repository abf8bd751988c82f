"""Groups of wrong programs, from the records of their tests, and what a teacher says to them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm import InputError, course_feedback, read_feedback_kit, to_frame
from orangecontrib.edm.core.programs.feedback.program import INCORRECT, Program
from orangecontrib.edm.core.programs.feedback.symptoms import (
    LAYOUT_FAULTS,
    failure_in_words,
    symptoms,
)
from orangecontrib.edm.core.programs.recorded import RecordedTest
from orangecontrib.edm.core.programs.recorded import tests_to_text as as_cell
from tests.program_tables import program_table

TIES = "Prints `4` where `5` is expected, on the test `ties`"


def year(outputs, hidden=False):
    """A program for each student, which printed this on the test `ties`."""
    tests = [
        [
            RecordedTest("plain", True, "1\n", "1\n"),
            RecordedTest("ties", output == "5\n", output, "5\n", hidden=hidden),
        ]
        for output in outputs.values()
    ]
    codes = [f"print(max(input(){', input()' * n}))" for n in range(len(outputs))]
    passed = [own[1].passed for own in tests]
    names = [*outputs]
    return program_table(codes, passed, Program=names, Student=names, Tests=[*map(as_cell, tests)])


@pytest.fixture
def course():
    return course_feedback(year({"Ann": "4\n", "Bo": "4\n", "Cy": "4\n", "Di": "7\n", "Ed": "5\n"}))


def pages(course, folder):
    written = course.write_pages(folder / "pages", replace=True)
    return {page.stem: page.read_text("utf-8") for page in written}


def readers(course, folder, text):
    return [student for student, page in pages(course, folder).items() if text in page]


def test_programs_with_one_wrong_output_share_a_sentence(course, tmp_path):
    groups = to_frame(course.group_table())
    assert list(groups.Program) == ["Ann", "Bo", "Cy", "Di"]
    assert list(groups.Sentence[:3]) == [TIES] * 3 and groups.Group.nunique() == 2
    assert readers(course, tmp_path, "prints <code>7</code> where <code>5</code>") == ["Di"]
    course.write_lecture(tmp_path / "lecture.html")
    lecture = (tmp_path / "lecture.html").read_text("utf-8")
    assert "3 of 5 students" in lecture and "<code>7</code>" not in lecture


def test_a_comment_reaches_the_ticked_and_comes_back_next_year(course, tmp_path):
    assert "4 students still hear nothing" in course.summary()
    course.comment(course.group_table()[0]["Group"].value, "Mind the ties.", untick=["Bo"])
    course.comment_on("Di", "Dear Di")
    assert readers(course, tmp_path, "Mind the ties.") == ["Ann", "Cy"]
    assert readers(course, tmp_path, "Dear Di") == ["Di"]
    assert "1 student still hears nothing" in course.summary()
    course.write_comments(tmp_path / "comments.csv")
    assert (tmp_path / "comments.csv").read_text("utf-8").count("Mind the ties.") == 2

    (path,) = course.save_kits(tmp_path)
    assert "Dear Di" not in path.read_text() and "unticked" not in path.read_text()
    later = course_feedback(year({"Fay": "7\n", "Gus": "4\n"}), [read_feedback_kit(path)])
    assert readers(later, tmp_path, "Mind the ties.") == ["Gus"]


def test_a_teacher_makes_her_own_group(course, tmp_path):
    course.comment_on(["Bo", "Di"], "Read it again.", name="Misread")
    assert readers(course, tmp_path, "Read it again.") == ["Bo", "Di"]
    groups = to_frame(course.group_table())
    assert list(groups.Program[groups.Sentence == "Misread"]) == ["Bo", "Di"]
    with pytest.raises(InputError, match="no program 'Zed'"):
        course.comment_on("Zed", "?")
    with pytest.raises(InputError, match="no group 'none'"):
        course.comment("none", "?")


def test_nothing_of_a_hidden_test_is_shown(tmp_path):
    course = course_feedback(year({"Ann": "4\n", "Bo": "4\n", "Cy": "5"}, hidden=True))
    course.write_lecture(tmp_path / "lecture.html")
    texts = [*pages(course, tmp_path).values(), (tmp_path / "lecture.html").read_text("utf-8")]
    assert "2 of 3 students" in texts[-1] and not any("ties" in text for text in texts)


def test_groups_that_start_alike_are_named_by_the_test_on_which_they_differ():
    cells = [
        as_cell([RecordedTest("ties", False, "4", "5"), RecordedTest("none", False, last, "0")])
        for last in "1122"
    ]
    groups = course_feedback(program_table(["print(4)"] * 4, [0] * 4, Tests=cells)).group_table()
    starts = {sentence.partition(",")[0] for sentence in groups.get_column("Sentence")}
    assert starts == {"Prints `1` where `0` is expected", "Prints `2` where `0` is expected"}


def keys(output, expected, code=""):
    program = Program(code, INCORRECT, tests=(RecordedTest("t", False, output, expected),))
    return [each.key for each in symptoms(program, ())]


@pytest.mark.parametrize(
    "output, expected, faults",
    [
        ("3", "3\n", ["prints nothing for line break"]),
        ("3\n\n", "3\n", ["prints line break for nothing"]),
        ("Type a number: 3\n", "3\n", ["extra words"]),
        ("YES\n", "yes\n", ["other words"]),
        ("3.000000\n", "3.00\n", ["number format"]),
        (" 0: 1\n", "00:01\n", ["number format"]),
        ("1, 2\n", "1 2\n", ["spacing"]),
        ("101\n", "101\n0", []),  # It stops early.
        ("", "3\n", []),
        ("3\n", "3.50\n", []),
        ("123\n", "12 3\n", ["spacing"]),
    ],
)
def test_faults_of_layout_are_told_from_wrong_values(output, expected, faults):
    found = keys(output, expected, 'printf("Type a number: ");')
    assert [key for key in found if key in LAYOUT_FAULTS] == faults


def test_other_values_are_not_the_same_for_having_like_digits():
    assert set(keys("1 23\n", "12 3\n")).isdisjoint(LAYOUT_FAULTS) and keys("1 23\n", "12 3\n")
    assert set(keys("0.001\n", "5\n")).isdisjoint(keys("0.004\n", "5\n"))


def test_a_prompt_does_not_part_programs_with_one_wrong_value():
    assert {*keys("4\n", "5\n")} < {*keys("Sum is 4", "5\n", 'printf("Sum is %d");')}


@given(*[st.text("0123456789.-e \n`\0aß٣²…", max_size=40)] * 2)
def test_any_record_can_be_put_in_words(output, expected):
    keys(output, expected, f'"{output}"')
    words = failure_in_words(RecordedTest("t", False, output, expected))
    assert words.isprintable() and words.count("`") % 2 == 0
