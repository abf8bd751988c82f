"""Rows and columns that look like something else, by their words or by chance."""

import pytest

from orangecontrib.edm import step_log_reading
from tests.logs import answers, column, typed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Name|A|B\nQuestion number|1|2\nAnn|1|0", "Ann:A=1, Ann:B=0"),
        ("Name|Midterm|Final\nOut of|2|4\nAnn|1|4", "Ann:Midterm=0.5, Ann:Final=1"),
        ("Name|Q1|Q2|Final\nAnn|1|1|2", "Ann:Q1=1, Ann:Q2=1"),
        ("Student ID|Name|Q1\n11|Ann|1\n|Bo|0\n|Average|0.5", "11:Q1=1, Bo:Q1=0"),
        ("Student ID|Name|Item|Correct\n11|Ann|a|1\n|Ann|b|0\n|Bo|a|0\n||a|1\n|Total||2",
         "11:a=1, 11:b=0, Bo:a=0"),
        ("Name|x in [0, 1]|x in [0, 1] [Score]\nAnn|1 / 2|1.00 / 1", "Ann:x in [0, 1]=1"),
        ("Name|x|x [a]|x [a] [Punkte]\nAnn||1 / 2|1.00 / 1", "Ann:x [a]=1"),
        ("ID|Name|x [a]|Points - x [a]\n1|Ann|1 / 2|1", "Ann:x [a]=1"),
        ("Name|SID|1: a (2.0 pts)\nAnn|1|1\nMax Marks|2|2", "Ann:1: a=0.5, Max Marks:1: a=1"),
        # Times of day order a log, but durations do not, nor the times of several days.
        ("User|Item|Time|Correct\nu|b|10:05|1\nu|a|9:30|0", "u:a=0, u:b=1"),
        ("User|Item|At|Correct\nu|b|1:05 PM|1\nu|a|11:30 AM|0", "u:a=0, u:b=1"),
        ("User|Item|Submitted|Correct\nu|b|03:05:10|1\nu|a|03:05:02|0", "u:a=0, u:b=1"),
        ("User|Item|Time|Correct\nu|a|2:30|0\nu|b|0:45|1", "u:a=0, u:b=1"),
        ("User|Item|Answer|Correct\nu|a|10:30|0\nu|b|9:45|1", "u:a=0, u:b=1"),
        ("User|Item|Day|Time|Correct\nu|a|Mon|10:05|0\nu|b|Tue|9:30|1", "u:a=0, u:b=1"),
    ],
)  # fmt: skip
def test_each_is_read_for_what_it_is(tmp_path, table, expected):
    assert answers(step_log_reading(typed(tmp_path, table)).data) == expected


@pytest.mark.parametrize(
    ("book", "students", "questions"),
    [
        ("Name|Add|Halve|Ratio\nOut of|2|2|2\nAnn|1|1|2\nBo|0|1|1\nCy|0|0|0", 3, 3),
        ("Name|Add|Halve|Ergebnis\nOut of|2|2|4\nAnn|1|1|2\nBo|0|1|1\nCy|0|0|0", 3, 2),
        ("Name|Add|Halve|Ergebnis\nOut of|2|2|4\nAnn|0|2|2\nBo|0|1|1\nCy|0|0|0", 3, 2),
        ("Name|Lab 1|Lab 2|Lab 3\nOut of|1|1|2\nAnn|1|1|2\nBo|0|1|1\nCy|0|0|0", 3, 3),
        ("Name|Add|Halve|Ergebnis\nOut of|2|2|4\nAnn|1|1|2\nBo|0|2|2\nCy|2|0|2", 3, 2),
        ("Name|Q1|Q2\nOut of|1|1\nAnn|0|1\nBo|0|0\nMax|1|1\nMean|0.33|0.67", 3, 2),
        ("Name|Q1|Q2\nOut of|5|5\nAnn|1|0\nBo|2|1\nCy|0|1\nDi|3|2", 4, 2),
        ("Name|Q1|Q2|Q3\nOut of|5|5|5\nAnn|5|5|0\nBo|0|5|0\nCy|5|5|0\nDi|0|5|0\nEd|2.5|5|0", 5, 3),
    ],
)
def test_stated_full_marks_outrank_a_coincidence(tmp_path, book, students, questions):
    reading = step_log_reading(typed(tmp_path, book))
    assert (reading.students, len({*column(reading.data, "Item")})) == (students, questions)


@pytest.mark.parametrize(("size", "questions"), [(6, 2), (30, 1)])
def test_only_a_large_class_shows_a_question_without_points_to_be_a_poll(tmp_path, size, questions):
    rows = [f"{number}|s{number}|{number % 2}|0" for number in range(size)]
    form = "\n".join(["ID|Name|Points - Add|Points - Name the river", *rows])
    reading = step_log_reading(typed(tmp_path, form))
    assert len(reading.data) == size * questions
    assert any("poll: Name the river" in caution for caution in reading.cautions)


def test_a_gradebook_in_another_encoding_is_not_garbled_in_silence(tmp_path):
    path = tmp_path / "marks.csv"
    path.write_text("Name,Q1,Q2\nИванов Пётр,1,0\nСмирнова Анна,0,1\n", encoding="cp1251")
    assert any("encoding" in caution.lower() for caution in step_log_reading(path).cautions)
