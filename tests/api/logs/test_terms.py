"""Several quizzes: their order in time, their copies, and the classes that sat them."""

import os
from random import Random

import pytest

from orangecontrib.edm import InputError, StepLogChoices, read_step_log, step_log_reading
from tests.logs import column, typed, workbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

PUPILS = ["Ann Lee", "Bo Fox", "Cy Ng", "Di Ray", "Ed Poe", "Flo Day", "Gus Orr", "Hal Wu"]
OTHERS = ["Ann Lee", "Ivy Roe", "Jo Kim", "Kit Low", "Lu Han", "Mo Ali", "Ned Fry", "Oz Bell"]


def quiz(seed, pupils=PUPILS, headings="Q1|Q2|Q3|Q4"):
    random = Random(seed)
    rows = ("|".join([name, *random.choices("01", k=4)]) for name in pupils)
    return "\n".join([f"Name|{headings}", *rows])


def in_order(steps, name="Quiz"):
    variable = steps.domain[name]
    rows = sorted(steps, key=lambda row: row["Practice Order"])
    return [*dict.fromkeys(str(row[variable]) for row in rows)]


@pytest.mark.parametrize(
    "names",
    [
        ["September", "October", "November", "December"],
        ["Nov test", "Dec test", "Jan test", "Feb test"],
        ["quiz 28 Sep 2026", "quiz 5 Oct 2026", "quiz 4 Jan 2027"],
        ["ratio 2026-09-14", "area 2026-10-05"],
        ["ratio 28.09.2026", "area 05.10.2026"],
        ["Week 2 ratio", "Week 10 area"],
    ],
)
def test_dates_and_numbers_in_names_give_the_order(tmp_path, names):
    for seed, name in enumerate(names):
        typed(tmp_path, quiz(seed), f"{name}.txt")
    steps = read_step_log(tmp_path)
    assert in_order(steps) == [*steps.domain["Quiz"].values] == names


def test_the_alphabet_is_no_order_but_a_list_is(tmp_path):
    paths = [typed(tmp_path, quiz(name), f"{name}.txt") for name in ("ratio", "area")]
    with pytest.raises(InputError, match=r"in which order.*quiz_order=\['area', 'ratio'\]"):
        read_step_log(tmp_path)
    assert in_order(read_step_log(paths)) == ["ratio", "area"]
    assert in_order(read_step_log(tmp_path, quiz_order=["ratio", "area"])) == ["ratio", "area"]


def test_tabs_stand_in_order_unless_they_are_dated_or_count_down(tmp_path):
    def tabs(*titles):
        return workbook(tmp_path, {title: quiz(title) for title in titles})

    assert in_order(read_step_log(tabs("Ratio", "Area"))) == ["Ratio", "Area"]
    assert in_order(read_step_log(tabs("12 Oct", "5 Oct"))) == ["5 Oct", "12 Oct"]
    with pytest.raises(InputError, match="in which order"):
        read_step_log(tabs("Quiz 3", "Quiz 2", "Quiz 1"))


def test_dates_in_headings_give_the_order_and_the_time(tmp_path):
    headings = "Area 2026-10-05|Ratio 2026-09-14|Sums 2026-09-21|Angles 2026-11-02"
    steps = read_step_log(typed(tmp_path, quiz(0, headings=headings)))
    assert [item[:4] for item in in_order(steps, "Item")] == ["Rati", "Sums", "Area", "Angl"]
    assert in_order(steps, "Time")[0].startswith("2026-09-14")


@pytest.mark.parametrize("copy", ["Quiz 1 (1)", "Copy of Quiz 1"])
def test_a_quiz_that_was_downloaded_twice_counts_once(tmp_path, copy):
    typed(tmp_path, quiz(1, [*PUPILS, "Late Comer"]), f"{copy}.txt")
    typed(tmp_path, quiz(1), "Quiz 1.txt")
    typed(tmp_path, quiz(2), "Quiz 2.txt")
    reading = step_log_reading(tmp_path)
    assert (len(reading.data), in_order(reading.data)) == (68, ["Quiz 1", "Quiz 2"])
    assert reading.cautions == [f"{copy} is a later copy of Quiz 1, so only it counts."]


def test_a_copy_from_an_earlier_day_is_the_older_whatever_its_number(tmp_path):
    os.utime(typed(tmp_path, quiz(1), "Quiz 1 (1).txt"), (1e9, 1e9))
    typed(tmp_path, quiz(1, [*PUPILS, "Late Comer"]), "Quiz 1.txt")
    assert len(read_step_log(tmp_path)) == 36


def test_nearly_the_same_marks_under_another_name_are_asked_about(tmp_path):
    regraded = quiz(1)[:-1] + str(1 - int(quiz(1)[-1]))
    path = workbook(tmp_path, {"Ratio": quiz(1), "Checked": regraded})
    with pytest.raises(InputError, match="Is it an earlier copy"):
        read_step_log(path)
    assert len(read_step_log(path, cells={"Ratio!": "left out"})) == 32
    assert len(read_step_log(path, cells={"Ratio!": "marks"})) == 64


def test_tables_with_different_pupils_are_classes(tmp_path):
    for name, pupils in (("7A", PUPILS), ("7B", OTHERS)):
        for title in ("Quiz 1", "Quiz 2"):
            typed(tmp_path, quiz(name + title, pupils), f"{name} {title}.txt")
    reading = step_log_reading(tmp_path)
    assert (reading.students, reading.cautions) == (16, [])
    assert in_order(reading.data, "Class") == ["7A", "7B"]
    assert in_order(reading.data) == ["Quiz 1", "Quiz 2"]
    assert len({*column(reading.data, "Item")}) == 8
    assert {"Ann Lee (7A)", "Ann Lee (7B)"} < {*column(reading.data, "Anon Student Id")}


def test_only_a_very_like_name_in_the_gap_is_called_misspelt(tmp_path):
    second = ["Lee, Ann", "Bo Fx", *PUPILS[3:], "New Pupil"]
    reading = step_log_reading(workbook(tmp_path, {"One": quiz(1), "Two": quiz(2, second)}))
    assert reading.students == 10
    assert reading.cautions == [
        "Never in the same quiz, and so perhaps misspelt: Bo Fox and Bo Fx."
    ]


def test_each_sheet_may_be_one_student(tmp_path):
    path = workbook(tmp_path, dict.fromkeys(("Ann", "Bo"), "Question|Correct\nQ1|1\nQ2|1"))
    with pytest.raises(InputError, match="Is each sheet one student"):
        read_step_log(path)
    reading = step_log_reading(path, StepLogChoices(sheet_is_student=True))
    assert (column(reading.data, "Item"), reading.cautions) == (["Q1", "Q2"] * 2, [])
