"""Teachers' own gradebooks, alone and as a term of quizzes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm import InputError, StepLogChoices, read_step_log, step_log_reading
from orangecontrib.edm.api.logs.step_log import write_q_matrix
from tests.logs import answers, column, typed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


@pytest.mark.parametrize(
    ("book", "expected"),
    [
        ("Max marks|2|4\nName|A|B\nAnn|1|4", "Ann:A=0.5, Ann:B=1"),
        ("No|Name|A|B\n|Out of|/2|/4\n1|Ann|1|4\n2|Bo|0|0", "Ann:A=0.5, Ann:B=1, Bo:A=0, Bo:B=0"),
        ("Name|A|B\nMax|2|4\nAnn|1|4", "Ann:A=0.5, Ann:B=1"),
        ("Name|A|B\nAnn|1|0\nMax|1|1", "Ann:A=1, Ann:B=0, Max:A=1, Max:B=1"),
        ("Name|A|B\nAnn|1|0\nMin|1|0\nMax|1|0\nMean|1|0", "Ann:A=1, Ann:B=0"),
        ("Name|A|B\nAnn|1|0\nMax|0|1\nMean|0.5|0.5", "Ann:A=1, Ann:B=0, Max:A=0, Max:B=1"),
        ("Name|A (2 marks)|B /4|Total (6)\nAnn|1|4|5", "Ann:A (2 marks)=0.5, Ann:B /4=1"),
        ("Name|Q1 (2)|Q2 (4)\nAnn|1|4", "Ann:Q1 (2)=0.5, Ann:Q2 (4)=1"),
        ("Name|Quiz 3/14|Quiz 3/21\nAnn|1|0", "Ann:Quiz 3/14=1, Ann:Quiz 3/21=0"),
        ("Name|Q1|Q1 max|Q2|Q2 max\nAnn|1|2|4|4", "Ann:Q1=0.5, Ann:Q2=1"),
        ("Name|Q1|Q2\nAnn|1/2|75%", "Ann:Q1=0.5, Ann:Q2=0.75"),
        ("Name|Q1|Q2|Total /2\nAnn|1|0|1", "Ann:Q1=1, Ann:Q2=0"),
        ("Name|SEN|Glasses|Q1|Q2|Q3\nAnn|1|Yes|1|0|-1", "Ann:Q1=1, Ann:Q2=0"),
        ("Name|Telling time|Find the mean\nAnn|1|0", "Ann:Telling time=1, Ann:Find the mean=0"),
        ("|Mon||Tue\nName|Q1|Q2|Q1\nAnn|1|0|0", "Ann:Mon Q1=1, Ann:Mon Q2=0, Ann:Tue Q1=0"),
        ("Name|Time|Mean|Class\nAnn|1|0|1\nBo|0|1|0",
         "Ann:Time=1, Ann:Mean=0, Bo:Time=0, Bo:Mean=1"),
        ("Name|Final Exam|Quiz 2 Score\nOut of|4|2\nAnn|1|2",
         "Ann:Final Exam=0.25, Ann:Quiz 2 Score=1"),
        ("Name|Q1\nAnswer key|1\nDate|2024-01-31\nAnn|WAHR\nStd dev|0.7", "Ann:Q1=1"),
        ("Username|Name|Q1\nteacher|Ann|1\nteacher|Bo|0", "Ann:Q1=1, Bo:Q1=0"),
        ("user|name|item|correct\nu|Sum|a|1\nu|Half|b|0", "u:a=1, u:b=0"),
        ("user|quiz|question|correct\nu|A|1|1\nu|B|1|0", "u:A | 1=1, u:B | 1=0"),
        ("user|item|correct|score|max score\nu|a|0|3|4\nu|b|1|4|4", "u:a=0.75, u:b=1"),
        ("user|item|try|correct\nu|a|1st|0\nu|a|2nd|1", "u:a=0"),
        ("|1|2\nAnn|1|0\nBo|0|A", "Ann:1=1, Ann:2=0, Bo:1=0"),
        ("Nr.|Kind|1a|1b\n1|Ann|1|0\n2|Bo|0|1", "Ann:1a=1, Ann:1b=0, Bo:1a=0, Bo:1b=1"),
        ("Name|Vorname|A|B\nLee|Ann|1|0", "Ann Lee:A=1, Ann Lee:B=0"),
        ("Name|Born|Sat|A|B\nAnn|2012-01-01|2024-02-01|1|1\nAnn|2012-01-01|2024-01-01|0|1",
         "Ann:A=0, Ann:B=1, Ann:A=1, Ann:B=1"),
        # Students in columns.
        ("|Ann|Bo\nQ1|1|0\nQ2|0|1", "Ann:Q1=1, Ann:Q2=0, Bo:Q1=0, Bo:Q2=1"),
        ("Question|Out of|Ann|Mark|Mean\nadd|2|1|2|1.5\nhalve|4|4|0|2\nTotal|6|5|2|3.5",
         "Ann:add=0.5, Ann:halve=1, Mark:add=1, Mark:halve=0"),
        # Full marks.
        ("Name|A|B\nTotal marks|2|4\nAnn|1|4", "Ann:A=0.5, Ann:B=1"),
        ("Name|A|B\nMax.|1|1\nAnn|1|0", "Ann:A=1, Ann:B=0"),
        ("Name|Q1|Q2\n|/2|/4\nAnn|1|4", "Ann:Q1=0.5, Ann:Q2=1"),
        ("|Max|2|4\nNo|Name|A|B\n1|Ann|1|4", "Ann:A=0.5, Ann:B=1"),
        ("Name|A max 2|B - 4 marks|C (sur 4)\nAnn|1|4|1",
         "Ann:A max 2=0.5, Ann:B - 4 marks=1, Ann:C (sur 4)=0.25"),
        ("Name|Q|Score|Total points\nAnn|a|1|4\nAnn|b|1|1", "Ann:a=0.25, Ann:b=1"),
        ("Name|Q|Score|Total points\nAnn|a|1|1\nBo|a|1|2", "Ann:a=1, Bo:a=1"),
        ("Name|Q|Correct (1/0)\nAnn|a|0", "Ann:a=0"),
        ("Name|Q|Correct|Score\nAnn|a|0|0.5\nAnn|b|1|1", "Ann:a=0.5, Ann:b=1"),
        ("Name|Q1|Q2|Q3\nAnn|✓|x|Absent (ill)", "Ann:Q1=1, Ann:Q2=0"),
        # What only looks like a summary, and what only looks like a question or student.
        ("Name|A|B|C\nOut of|1|1|2\nDev|1|1|2\nBo|1|1|2\nCy|1|1|2",
         ", ".join(f"{name}:{item}=1" for name in ("Dev", "Bo", "Cy") for item in "ABC")),
        ("Name|A|B|Anteil\nAnn|1|1|100%\nBo|1|0|50%\nCy|0|0|0%",
         "Ann:A=1, Ann:B=1, Bo:A=1, Bo:B=0, Cy:A=0, Cy:B=0"),
        ("Name|A|B\nAlle|0.67|0.33\nAnn|1|1\nBo|1|0\nCy|0|0",
         "Ann:A=1, Ann:B=1, Bo:A=1, Bo:B=0, Cy:A=0, Cy:B=0"),
        ("Name|Topic|Q1|Q2|Result\nAnn|add|1|0|pass", "Ann:Q1=1, Ann:Q2=0"),
        ("Name|Q1 answer|Q1 mark|Q2 time\nAnn|False|1|0", "Ann:Q1 mark=1, Ann:Q2 time=0"),
        ("Name|Level 1|Find the total\nAnn|1|0", "Ann:Level 1=1, Ann:Find the total=0"),
        ("Zeit|Wer|Q1\n2024-01-01 09:00|Ann|1\n2024-01-01 09:01|Bo|0", "Ann:Q1=1, Bo:Q1=0"),
        # Namesakes and retakes.
        ("Last|First|Q1\nLee|Ann|1\nFox|Ann|0", "Ann Lee:Q1=1, Ann Fox:Q1=0"),
        ("ID|Name|Q1\n11|Ann|1\n12|Ann|0", "Ann (11):Q1=1, Ann (12):Q1=0"),
        ("Class|Name|Q1\n7|Ann|1\n8|Ann|0", "Ann (7):Q1=1, Ann (8):Q1=0"),
        ("SID|Name|Q|Correct\n11|Ann|a|1\n12|Ann|a|0", "Ann (11):a=1, Ann (12):a=0"),
        ("ID|Name|Q|Correct\n1|Ann|a|1\n2|Ann|b|0", "Ann:a=1, Ann:b=0"),
        ("ID|Name|Date|Q1|Q2|Result\n1|Ann|2024-02-01|1|1|pass\n2|Ann|2024-01-01|0|0|fail",
         "Ann:Q1=0, Ann:Q2=0, Ann:Q1=1, Ann:Q2=1"),
        # Order.
        ("Name|Q|Tag|Uhr|Correct\nu|b|2024-01-01|09:05|1\nu|a|2024-01-01|09:00|0", "u:a=0, u:b=1"),
        ("Name|Q|Set|Graded|Correct\nu|b|2024-01-01|2024-01-02 09:05|1\n"
         "u|a|2024-01-01|2024-01-02 09:00|0", "u:a=0, u:b=1"),
    ],
)  # fmt: skip
def test_tables_as_people_keep_them(tmp_path, book, expected):
    assert answers(read_step_log(typed(tmp_path, book))) == expected


@pytest.mark.parametrize(
    ("book", "message"),
    [
        ("Ann|1|0|1\nBo|0|1|1", "no header"),
        ("Question|Correct|Hints|Tries\nQ1|1|0|1\nQ2|0|1|1", "Choose the student"),
        ("event|who|Question|Correct\na1|Ann|Q1|1\nb2|Ann|Q2|0", "Choose the student"),
        ("user|item|answer|correct|score\nu|a|False|False|1\nu|b|False|True|0", "or 'score'"),
        ("Name|Q1|Q2\nAnn|2|1\nBo|0|3\nMaximum|2|3\nMinimum|0|1", "what they are out of"),
        ("Name|Q1|Q2\nAnn|1|1\nAnn|0|1\nBo|1|0", "has an earlier row too"),
        ("Name|Q1|Q2\nAnn|A|C\nBo|B|A", "answers, and not their marks"),
        ("Name|Q1|Q2\nAnn|3/4|1/2\nBo|2/3|1/4", "answers, and not their marks"),
        ("Name|A|B\nOut of|4|2\nAnn|1|2\nQuote|25%|100%", "'Quote'. Is that a student"),
        ("Name|Q1|Q2\nAnn|1|2\nBo|0|1", "what they are out of"),
        ("Timestamp|Name|Two is prime|Pi is 3\n3/14/2024|Ann|TRUE|FALSE", "answers, and not"),
        ("user|item|first_attempt|correct\nu|a|1|0", "Choose 'first_attempt' or 'correct'"),
        ("Name|Q1|Q2\nAnn|1|-1\nBo|-1|1", "correct: -1"),
        ("Name|Q1|Q2\nAnn|✓|\nBo||✓", "Is a blank"),
    ],
)
def test_tables_that_need_a_question(tmp_path, book, message):
    with pytest.raises(InputError, match=message):
        read_step_log(typed(tmp_path, book))


def test_the_answers_to_those_questions(tmp_path):
    path = typed(tmp_path, "Name|Q1|Q2\nAnn|1|2\nBo|trip|")
    options = {"absent": "Trip", "blank_is_wrong": True}
    assert answers(read_step_log(path, full_marks=4, **options)) == "Ann:Q1=0.25, Ann:Q2=0.5"
    steps = read_step_log(path, full_marks={"Q2": 2}, leave_out="Q1", **options)
    assert answers(steps) == "Ann:Q2=1, Bo:Q2=0"
    with pytest.raises(InputError, match="no question 'Q3'"):
        read_step_log(path, full_marks={"Q3": 2})
    grades = read_step_log(typed(tmp_path, "Name|Q1|Q2\nAnn|A|C\nBo|B|A"), correct=["A", "B"])
    assert grades.Y.tolist() == [1, 0, 1, 1]


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_totals_and_means_are_known_by_their_values(seed):
    random = np.random.default_rng(seed)
    marks = pd.DataFrame(random.integers(0, 2, (25, 8)), columns=[*"abcdefgh"])
    book = marks.copy()
    book.insert(4, "osa 1", marks.iloc[:, :4].sum(axis=1))
    book["osa 2"], book["yhteensä"] = marks.iloc[:, 4:].sum(axis=1), marks.sum(axis=1)
    book.index = [f"oppilas {number}" for number in book.index]
    book = pd.concat([book, book.agg(["mean", "sum"]).round(2).set_axis(["ka", "kaikki"])])
    steps = read_step_log(book.rename_axis("nimi"))
    assert steps.Y.tolist() == marks.to_numpy().ravel().tolist()


def test_a_folder_is_read_by_name_and_lists_who_is_not_in_all(tmp_path):
    typed(tmp_path, "Name|Q1\nOut of|2\nAnn Lee|2\nBo Fox|1", "quiz 10.txt")
    typed(tmp_path, "Name|Q1\nann lee|0\nBo Fx|absent", "quiz 2.txt")
    skills = typed(tmp_path, "Quiz|Question|Skill\nquiz 2|Q1|add\nquiz 10|Q1|carry", "skills.txt")
    typed(tmp_path, "locked", "~$quiz 2.xlsx")
    reading = step_log_reading(tmp_path, None, skills)
    assert (
        answers(reading.data) == "ann lee:quiz 2 Q1=0, ann lee:quiz 10 Q1=1, Bo Fox:quiz 10 Q1=0.5"
    )
    assert column(reading.data, "KC (Q-matrix)") == ["add", "carry", "carry"]
    assert "skills.txt" in reading.cautions[0] and "Bo Fx and Bo Fox" in reading.cautions[1]
    assert (column(reading.skipped, "Quiz"), column(reading.skipped, "File Row")) == (
        ["quiz 2"],
        [3],
    )
    with pytest.raises(InputError, match="none of the items"):  # Q1 could be either quiz's
        read_step_log(tmp_path, q_matrix=pd.DataFrame({"Item": ["Q1"], "Skill": ["add"]}))


def test_several_quizzes_in_the_same_columns_have_their_own_questions(tmp_path):
    path = typed(tmp_path, "Name|Quiz|Date|Q1\nAnn|A|2024-01-15|1\nAnn|B|2024-01-22|0")
    assert answers(read_step_log(path)) == "Ann:A Q1=1, Ann:B Q1=0"


def test_ticked_skills_beside_a_quiz_are_not_students_in_columns(tmp_path):
    typed(tmp_path, "Name|Q1|Q2\nAnn|1|0", "quiz.txt")
    typed(tmp_path, "Question|add|carry\nQ1|1|0\nQ2|0|1", "needs.txt")
    assert answers(read_step_log(tmp_path)) == "Ann:Q1=1, Ann:Q2=0"


def test_files_are_ordered_by_their_dates_read_alike(tmp_path):
    def files(*dates):
        return [
            typed(tmp_path, f"Name|Date|Q1\nAnn|{d}|1", f"{n}.txt") for n, d in enumerate(dates)
        ]

    steps = read_step_log(files("01/05/2024", "13/04/2024", "03/04/2024"))
    assert answers(steps) == "Ann:2 Q1=1, Ann:1 Q1=1, Ann:0 Q1=1"
    with pytest.raises(InputError, match="day or the month first"):
        read_step_log(files("01/05/2024", "03/04/2024"))


def test_a_workbook_with_sheets_that_are_no_quiz(tmp_path):
    sheets = {
        "Overview": {"Name": ["Ann"], "Autumn": [1], "Spring": [2]},
        "Class list": {"Name": ["Ann"], "Age": [11]},
        "Autumn": {"Name": ["Ann"], "Q1": [1], "Q2": [0]},
        "Spring": {"Name": ["Ann"], "Q1": [1], "Q2": [1]},
        "Summer": {"Name": ["Ann"], "Q1": [None], "Q2": [None]},
    }
    with pd.ExcelWriter(tmp_path / "term.xlsx") as book:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=name, index=False)
    choices = StepLogChoices(skills={"Autumn Q1": "add; Carry", "Spring Q1": "carry"})
    reading = step_log_reading(tmp_path / "term.xlsx", choices)
    assert column(reading.data, "Opportunity (Skills)") == ["1~~1", "1", "2", "2"]
    assert all(name in reading.cautions[0] for name in ("Overview", "Class list", "Summer"))
    write_q_matrix(reading.data, tmp_path / "skills.csv")
    spring = read_step_log(
        tmp_path / "term.xlsx", worksheet="Spring", q_matrix=tmp_path / "skills.csv"
    )
    assert (column(spring, "Item"), column(spring, "KC (Q-matrix)")) == (["Q1"], ["Carry"])


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("a1 a2 a3 b1 b2", "a1 b1"),
        ("a0 a1 b0", "a0 b0"),
        ("a1 b1 c1 a2", "a1 b1 c1"),
        ("a1 b1 b2 a2", "a1 b1 b2 a2"),  # the whole quiz again
        ("a1 b2 a3", "a1 b2 a3"),  # the column only counts the answers
        ("a1 a1", "a1 a1"),
    ],
)
def test_further_tries(rows, kept):
    log = pd.DataFrame([("u", row[0], row[1], 1, row) for row in rows.split()])
    log.columns = ["student", "question", "attempt", "correct", "row"]
    assert column(read_step_log(log, keep_columns="row"), "row") == kept.split()
    assert len(read_step_log(log, attempt="")) == len(log)


def test_times_order_the_rows_whatever_their_heading(tmp_path):
    rows = [
        "u|d|1|1710400300|2024-01-01",
        "u|c|1|1710400200|2024-01-02",
        "u|b|1|1710400200|2024-01-03",
    ]
    text = "\n".join(
        ["user|item|correct|finishedAt|Due", *rows, "u|a|0|1710400100|2024-01-04", "Total||3||"]
    )
    assert answers(read_step_log(typed(tmp_path, text))) == "u:a=0, u:b=1, u:c=1, u:d=1"


def test_either_of_two_outcome_columns_can_be_chosen(tmp_path):
    path = typed(tmp_path, "user|item|correct|correct\nu|a|1|0")
    assert read_step_log(path, outcome="correct").Y.tolist() == [1]
    assert read_step_log(path, outcome="correct (2)").Y.tolist() == [0]
