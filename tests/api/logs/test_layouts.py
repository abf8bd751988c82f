"""Markbooks of many shapes: what is read, what is asked, and what corrections do."""

import ast
import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from orangecontrib.edm import InputError, StepLogChoices, read_step_log, step_log_reading
from orangecontrib.edm.api.logs.step_log_form import SavedForm, attempt_reading
from orangecontrib.edm.core.logs.marks.corrections import corrected, save_corrections
from orangecontrib.edm.core.logs.marks.worksheet import Range
from tests.logs import answers, column, typed, workbook
from tests.markbooks import try_one

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

ODD_COLUMN = "Name|Q1|Q2|Book checked\nAnn Lee|1|0|1\nBo Fox|0|1|1"
TWO = "Ann Lee:Q1=1, Ann Lee:Q2=0, Bo Fox:Q1=0, Bo Fox:Q2=1"


def said(path, *corrections, choices=None):
    """The choices after selecting cells of the first sheet, and saying what they are."""
    choices = choices or StepLogChoices()
    for address, role in corrections:
        sheet = attempt_reading(path, SavedForm(choices), None).sheets[0]
        choices = corrected(choices, sheet, Range.at(address), role)
    return choices


def test_simulated_markbooks_are_read_rightly_or_ask(tmp_path):
    results = Counter(try_one(seed, tmp_path)[1] for seed in range(120))
    assert {*results} == {"right", "asked"}


@pytest.mark.parametrize(
    "seed",
    [
        *(4054254, 4054270, 7000238, 7001277),  # a student's marks rise as headings do
        *(4054678, 4055660, 7000387, 7000826),  # answers or dates are as varied as the headings
        *(4054336, 7000139),  # a later table has topics or Max above its header
        *(7000763, 7001383, 31002356),  # the last pupils are called Min and Max
        4054409,  # a column of means hides a row of means
        4055283,  # names along the top, after a column of topics
        9422246,  # a quarter of the rows down the side are no questions
        9422802,  # the last row holds varied grades
        *(52001327, 52002618, 52003341),  # first names or codes along the top, after a key
        7000481,  # a small class has its sums below
    ],
)
def test_simulated_markbooks_that_mislead(seed, tmp_path):
    assert try_one(seed, tmp_path)[1] in ("right", "asked")


@pytest.mark.parametrize(
    ("book", "expected"),
    [
        ("7A|Q1|Q2||7B|Q1|Q2\nAnn|1|0||Cy|0|0\nBo|0|1||||",
         "Ann:Q1=1, Ann:Q2=0, Bo:Q1=0, Bo:Q2=1, Cy:Q1=0, Cy:Q2=0"),
        ("Red|Add|Halve|Blue|Area|Ratio\nAnn|1|0|Cy|0|0\nBo|0|1|Di|1|",
         "Ann:Add=1, Ann:Halve=0, Bo:Add=0, Bo:Halve=1, Cy:Area=0, Cy:Ratio=0, Di:Area=1"),
        ("Week 1\n|Add|Halve\nAnn|1|0\nBo|0|1\n\nWeek 2\n|Area|Ratio\nAnn|1|\nBo|0|",
         "Ann:Week 1 Add=1, Ann:Week 1 Halve=0, Ann:Week 2 Area=1, "
         "Bo:Week 1 Add=0, Bo:Week 1 Halve=1, Bo:Week 2 Area=0"),
        ("Name|Q1|Q2\nAnn Lee|1|0\nName|Q1|Q2\nBo Fox|0|1", TWO),
        ("Question|11|12|13\nQ1|1|0|\nQ2|0||1", "11:Q1=1, 11:Q2=0, 12:Q1=0, 13:Q2=1"),
        ("Q1|Q2|Name\n1|0|Ann Lee\n0|1|Bo Fox", TWO),
        ("Name|Q1|Q2\nAnn|0.5|1\nBo|0.25|0", "Ann:Q1=0.5, Ann:Q2=1, Bo:Q1=0.25, Bo:Q2=0"),
        ("Name|Item|Correct\nAnn Lee|Q1|1\n|Q2|0\nBo Fox|Q1|0\n|Q2|1", TWO),
        ("Name|Halve|Find 10%|Convert to %|Score %\nAnn|1|0|1|67\nBo|0|1|0|33",
         "Ann:Halve=1, Ann:Find 10%=0, Ann:Convert to %=1, "
         "Bo:Halve=0, Bo:Find 10%=1, Bo:Convert to %=0"),
        ("Name|Q1|Q2\nOut of|2|2\nAnn|½|2\nBo|1½|0",
         "Ann:Q1=0.25, Ann:Q2=1, Bo:Q1=0.75, Bo:Q2=0"),
        ("Name|Quiz 1 (%)|Quiz 2 %\nAnn|50|100\nBo|75|0",
         "Ann:Quiz 1 (%)=0.5, Ann:Quiz 2 %=1, Bo:Quiz 1 (%)=0.75, Bo:Quiz 2 %=0"),
        ("Name|Quiz 1 (%)|Quiz 2 %\nAnn|0.5|1\nBo|0.75|0",
         "Ann:Quiz 1 (%)=0.5, Ann:Quiz 2 %=1, Bo:Quiz 1 (%)=0.75, Bo:Quiz 2 %=0"),
        ("Name|Area (%)|Ratio (%)|Overall (%)\nAnn|50|100|80\nBo|75|0|30",
         "Ann:Area (%)=0.5, Ann:Ratio (%)=1, Bo:Area (%)=0.75, Bo:Ratio (%)=0"),
        ("Name|Test 1|Test 1 %|Test 2|Test 2 %\nOut of|4||2|\nAnn|2|50|2|100\nBo|3|75|0|0",
         "Ann:Test 1=0.5, Ann:Test 2=1, Bo:Test 1=0.75, Bo:Test 2=0"),
        ("Name|Area|Effort|Ratio|Effort\nAnn|1|1|0|1\nBo|0|0|1|1",
         "Ann:Area=1, Ann:Ratio=0, Bo:Area=0, Bo:Ratio=1"),
        # Answers, and their keys.
        ("Name|Q1|Q2\nAnn Lee|b |C\nBo Fox|A|d\nKey|B|D", TWO),
        ("Name|Q1|Q2\nKey|B|D\nAnn Lee|1|0\nBo Fox|0|1", TWO),
        ("Name|Q1|Q2\nKey|none|3/4\nAnn Lee|None|1/2\nBo Fox|all|3/4\nCy Ng|absent|", TWO),
        ("Question|Key|Ann Lee|Bo Fox\nQ1|B|B|A\nQ2|D|C|D", TWO),
        ("Name|Item|Answer|Key\nAnn Lee|Q1|B|B\nAnn Lee|Q2|C|D\nBo Fox|Q1|A|B\nBo Fox|Q2|D|D", TWO),
    ],
)  # fmt: skip
def test_these_ask_nothing(tmp_path, book, expected):
    assert answers(read_step_log(typed(tmp_path, book))) == expected


@pytest.mark.parametrize(
    ("book", "address", "reply", "count"),
    [
        (ODD_COLUMN, "D1:D3", 0, 6),
        (ODD_COLUMN, "D1:D3", 1, 4),
        ("Name|Q1|Q2|\nAnn|1|0|1\nBo|0|1|0", "D1:D3", 1, 4),
        ("Name|Scales|Notes|Rests\nAnn|1|0|1\nBo|0|1|0", "C1:C3", 0, 6),
        ("Name|Scales|Late|Rests\nAnn|1|0|1\nBo|0|1|0", "C1:C3", 1, 4),
        ("Name|Q1|Q2\n|2|4\nAnn|1|4\nBo|2|0", "A2:C2", 0, 4),
        ("Name|Q1|Q2\nAnn|1|0\nBo|0|1\nCy|1|1\nDi|0|0\n\nGoal|1|1", "A7:C7", 1, 8),
        ("Name|Q1|Q2\nAnn|1|0\nBo|0|trip", "C3", 0, 3),
        ("Name|Q1|Q2\nAnn|1|0\nBo|0|1\nAnn|1|1", "A4:C4", 1, 6),
        ("Name|Q1|Q2\n|B|D\nAnn|B|C\nBo|A|D", "A2:C2", 0, 4),
        ("Name|Q1|Q2\nKey A|B|D\nKey B|A|C\nAnn|B|C\nBo|A|D", "A3:C3", 1, 4),
        ("Name|Q1|Q2|Q3|AO1|AO2\nAnn|1|0|1|1|1\nBo|0|1|0|0|1", "E1:F3", 1, 6),
        ("|Ann|Bo\nPlace value|1|0\nArea|0|1\nRatio|1|1", "A1:C1", 0, 6),
        ("Ann|1|0|1\nBo|0|1|1", "A1:D1", 0, 6),
        ("|Ann|Bo|Cy\nAdd|1|0|1\nHalve|0|1|1", "A1:D1", 0, 6),
        ("Name|Ann Lee|Bo Fox\nAdd|1|0\nHalve|0|1\nArea|1|1", "A1:C1", 0, 6),
        ("Name|Q1|Q2\nAnn|Red|Green\nBo|Amber|Red", "B2:C3", 0, 4),
    ],
)
def test_a_script_is_told_the_cells_and_the_option_that_answers(
    tmp_path, book, address, reply, count
):
    path = typed(tmp_path, book)
    with pytest.raises(InputError, match=f"log.txt, {address}: ") as raised:
        read_step_log(path)
    option, value = re.findall(r"(\w+)=(.+?) for '", str(raised.value))[reply]
    assert len(read_step_log(path, **{option: ast.literal_eval(value)})) == count


@pytest.mark.parametrize(
    "options",
    [{"leave_out": "Book checked"}, {"questions": ["Q1", "Q2"]}, {"cells": {"D:D": "left out"}}],
)
def test_an_option_that_settles_a_column_spares_the_question(tmp_path, options):
    assert answers(read_step_log(typed(tmp_path, ODD_COLUMN), **options)) == TWO


def test_a_narrow_table_above_a_wider_one_is_read_too(tmp_path):
    names = [f"Pupil {letter}" for letter in "ABCDEFGH"]
    rows = ["Name|Q1|Q2", *(f"{name}|1|0" for name in names)]
    rows += ["", "Name|Q1|Q2|Q3|Q4|Q5", *(f"{name}|0|1|1|0|1" for name in names)]
    assert len(read_step_log(typed(tmp_path, "\n".join(rows)))) == 8 * 7


def test_an_earlier_workflow_is_warned_and_not_asked(tmp_path):
    reading = step_log_reading(typed(tmp_path, ODD_COLUMN), StepLogChoices(trusts_guess=True))
    assert len(reading.data) == 6 and "'Book checked'" in reading.cautions[0]


def test_grades_are_shares_in_every_column_that_has_them(tmp_path):
    path = typed(tmp_path, "Name|Area|Time|Ratio\nAnn|Red|Green|Red\nBo|amber|Red|Green")
    steps = read_step_log(path, shares={"Red": 0, "Amber": 0.5, "Green": 1})
    assert column(steps, "Score") == [0, 1, 0, 0.5, 0, 1]


def test_corrections_fit_next_weeks_sheet_and_name_nobody(tmp_path):
    book = "Name|Q1|Q2|Book checked\n|2|4|\nAnn Lee|2|0|1\nBo Fox|0|4|1\nMs Quill|2|4|0"
    choices = said(
        typed(tmp_path, book), ("D:D", "left out"), ("2:2", "full marks"), ("A5", "left out")
    )
    save_corrections(choices, tmp_path / "said.json")
    assert not re.search("(?i)quill|book", (tmp_path / "said.json").read_text())
    later = "Name|Q1|Q2|Q3|Book checked\n|2|4|5|\nAnn Lee|2|0|5|1\nMs Quill|2|4|5|0\nCy Ng|1|1||0"
    steps = read_step_log(typed(tmp_path, later, "later.txt"), corrections=tmp_path / "said.json")
    assert answers(steps) == "Ann Lee:Q1=1, Ann Lee:Q2=0, Ann Lee:Q3=1, Cy Ng:Q1=0.5, Cy Ng:Q2=0.25"


def test_a_correction_is_for_like_sheets_unless_it_drops_a_numbered_question(tmp_path):
    path = workbook(tmp_path, {"Quiz 1": ODD_COLUMN, "Quiz 2": ODD_COLUMN.replace("|0|", "|1|")})
    steps = step_log_reading(path, said(path, ("D2:D3", "left out"), ("B:B", "left out"))).data
    assert {*column(steps, "Item")} == {"Quiz 1 Q2", "Quiz 2 Q1", "Quiz 2 Q2"}


@pytest.mark.parametrize(
    ("book", "corrections", "expected"),
    [
        # A heading that is a number stands among the marks too.
        ("Name|1|2|Total\nAnn|1|0|1\nBo|0|1|1", [("B:B", "marks")],
         "Ann:1=1, Ann:2=0, Bo:1=0, Bo:2=1"),
        ("Name|Item|Mark\nMark|a|1\nBo|a|0", [("A2", "left out")], "Bo:a=0"),
        ("Seat|Wer|Q1|Q2\nFront|Ann Lee|1|0\nBack|Bo Fox|0|1", [("B:B", "students")], TWO),
        ("Name|Q1|Q2\nRichtig|B|D\nAnn Lee|B|C\nBo Fox|A|D", [("2:2", "key")], TWO),
        ("Name|Q1|Q2\nRichtig|B|D\nAnn Lee|B|C\nBo Fox|A|D",
         [("B3:C4", "answers"), ("B2:C2", "key")], TWO),
        ("Kid|Thing|Got it\nAnn Lee|Q1|1\nAnn Lee|Q2|0\nBo Fox|Q1|0\nBo Fox|Q2|1",
         [("B:B", "questions"), ("C:C", "marks")], TWO),
        ("x|y|z\n|Q1|Q2\nAnn Lee|1|0\nBo Fox|0|1", [("1:1", "left out")], TWO),
        ("Name|Q1|Q2\nWhen|2026-03-09|2026-03-02\nAnn|1|0", [("2:2", "date")],
         "Ann:Q2=0, Ann:Q1=1"),
        ("Name|Set|Q1\nAnn|a|1\nAnn|b|0", [("B:B", "class")], "Ann (a):Q1=1, Ann (b):Q1=0"),
        ("Name|Q1|of|Q2\nAnn|1|4|1/2", [("C:C", "full marks")], "Ann:Q1=0.25, Ann:Q2=0.5"),
    ],
)  # fmt: skip
def test_saying_what_cells_are(tmp_path, book, corrections, expected):
    path = typed(tmp_path, book)
    assert answers(step_log_reading(path, said(path, *corrections)).data) == expected


@pytest.mark.parametrize(
    ("book", "role"), [("1|0|1\n0|0|1", "marks"), ("Name|Ann|Bo\nAdd|1|0\nHalve|0|1", "students")]
)
def test_a_correction_does_not_spoil_an_unlike_sheet(tmp_path, book, role):
    choices = said(typed(tmp_path, book), ("1:1", role))
    other = typed(tmp_path, "Name|Q1|Q2\nAnn Lee|1|0\nBo Fox|0|1", "other.txt")
    assert answers(step_log_reading(other, choices).data) == TWO


def test_a_correction_outranks_an_option(tmp_path):
    path = typed(tmp_path, "Name|Item|Correct|Date\nu|a|1|2026-03-09\nu|b|0|2026-03-02")
    choices = replace(said(path, ("D:D", "left out")), order="Date")
    assert answers(step_log_reading(path, choices).data) == "u:a=1, u:b=0"


@pytest.mark.parametrize(
    "saved", ["[", [], {"format": 2}, {"format": 1, "corrections": [{"role": "x", "line": "row"}]}]
)
def test_a_file_that_holds_no_corrections(tmp_path, saved):
    (tmp_path / "said.json").write_text(saved if saved == "[" else json.dumps(saved))
    with pytest.raises(InputError, match=r"said\.json"):
        read_step_log(typed(tmp_path, ODD_COLUMN), corrections=tmp_path / "said.json")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"D:D": "nonsense"}, "They may be: students"),
        ({"4D": "marks"}, "no address"),
        ({"Z9": "marks"}, "ends before Z9"),
        ({"Quiz 9!A1": "marks"}, "no sheet 'Quiz 9'"),
    ],
)
def test_bad_cells(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read_step_log(typed(tmp_path, ODD_COLUMN), cells=cells)


def test_a_key_on_a_sheet_of_its_own(tmp_path):
    given, key = "Name|Q1|Q2\nAnn Lee|b|C\nBo Fox|A|E", "Question|Answer\nQ1|B\nQ2|D\nQ2|E"
    steps = read_step_log(typed(tmp_path, given), key=typed(tmp_path, key, "right.txt"))
    assert (answers(steps), column(steps, "Answer")) == (TWO, ["b", "C", "A", "E"])
    assert answers(read_step_log(workbook(tmp_path, {"Quiz": given, "Key": key}))) == TWO
    with pytest.raises(InputError, match="none of the questions"):
        read_step_log(typed(tmp_path, given), key=typed(tmp_path, "Question|Answer\nx|B", "k.txt"))


def test_a_key_marks_a_platforms_answers_again(tmp_path):
    form = "Name|Sum|Sum [Score]|Half|Half [Score]\nAnn|4|1 / 1|2|1 / 1\nBo|5|0 / 1|3|0 / 1"
    steps = read_step_log(
        typed(tmp_path, form), key=typed(tmp_path, "Question|Answer\nHalf|3", "k.txt")
    )
    assert answers(steps) == "Ann:Sum=1, Ann:Half=0, Bo:Sum=0, Bo:Half=1"
    assert column(steps, "Answer") == ["4", "2", "5", "3"]
