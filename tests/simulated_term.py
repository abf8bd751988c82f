"""A simulated class of 28 that takes eight quizzes, with part marks and some absences.

Three things are there to be found: Pupil 15 is strong but fails fractions from quiz 5 on, Pupil 10
is weak until then and strong after, and the key of Quiz 5 Q3 is wrong.
"""

from datetime import datetime

import numpy as np
import pandas as pd
import xlsxwriter
from scipy.special import expit

from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.tables.coded import Coded
from tests.step_tables import ordered, step_table, typed_steps

SKILLS = ["fractions", "percentages", "ratio", "angles", "algebra"]
QUESTIONS = 6, 7, 8, 6, 8, 8, 8, 8  # in each quiz
FALLING, RISING, MISKEYED, TURNING_QUIZ = "Pupil 15", "Pupil 10", "Quiz 5 Q3", 5
ABSENCE = 0.05


def answer_table(rows, items=None):
    """A step table from (student, skill, score) rows. By default, no two rows share an item."""
    students, skills, scores = zip(*rows, strict=True)
    steps = typed_steps(list(zip(students, skills, np.floor(scores), strict=True)))
    items = Coded.of([f"q{row}" for row in range(len(rows))] if items is None else items)
    return ordered(step_table(steps, Coded.of(skills), items), np.array(scores, float))


def simulate_term(seed, pupils=28, ability_spread=1.0):
    """A row for each pupil and question. An absent pupil's mark is missing."""
    random = np.random.default_rng(seed)
    names = np.array([f"Pupil {number + 1:02}" for number in range(pupils)])
    levels = random.normal(0, ability_spread, (pupils, 1)) + random.normal(0, 0.6, (pupils, 5))
    levels[names == FALLING] = 2.5
    starts, slopes = random.normal(0.1, 0.3, 5), random.uniform(0.08, 0.2, 5)
    practice, answers = np.zeros((pupils, 5)), []
    for quiz, questions in enumerate(QUESTIONS, 1):
        present = (random.random(pupils) > ABSENCE) | np.isin(names, [FALLING, RISING])
        levels[names == RISING] = 3 if quiz >= TURNING_QUIZ else -3
        levels[names == FALLING, 0] = -5 if quiz >= TURNING_QUIZ else 2.5
        for number in range(questions):
            skill = 1 + (quiz + number - 2) % 4 if number else 0
            item = f"Quiz {quiz} Q{number + 1}"
            ease = starts[skill] + random.normal(0, 0.4)
            chance = expit(levels[:, skill] + ease + slopes[skill] * practice[:, skill])
            full = 1 if item == MISKEYED else random.choice([1, 1, 1, 2, 2, 3, 4, 5])
            marks = random.binomial(full, 1 - chance if item == MISKEYED else chance)
            practice[present, skill] += 1
            columns = {"Name": names, "Quiz": f"Quiz {quiz}", "Question": item}
            columns |= {"Skill": SKILLS[skill], "Full": full}
            answers.append(pd.DataFrame(columns | {"Mark": np.where(present, marks, np.nan)}))
    return pd.concat(answers, ignore_index=True)


def term_table(seed, **options):
    """A simulated term as a step table, made without a file."""
    answers = simulate_term(seed, **options).dropna()
    return quiz_table(answers.assign(Student=answers["Name"], Score=answers.Mark / answers.Full))


def quiz_table(answers):
    """A step table from a frame with Student, Skill, Score, Question, Quiz and perhaps Class."""
    rows = list(zip(answers["Student"], answers["Skill"], answers["Score"], strict=True))
    labels = {name: answers[name].to_numpy(object) for name in ("Quiz", "Class") if name in answers}
    return with_metas(answer_table(rows, answers["Question"]), labels)


def write_term(answers, workbook_path, skills_path):
    """A sheet for each quiz, as a teacher might keep them, and the skill of each question."""
    answers[["Question", "Skill"]].drop_duplicates().to_csv(
        skills_path, index=False, lineterminator="\n"
    )
    with xlsxwriter.Workbook(workbook_path) as workbook:
        workbook.set_properties({"created": datetime(2026, 1, 1)})  # the same bytes every time
        for quiz, rows in answers.groupby("Quiz", sort=False):
            marks = rows.pivot(index="Name", columns="Question", values="Mark")
            full = rows.groupby("Question")["Full"].first()
            sheet = workbook.add_worksheet(quiz)
            sheet.set_column(0, 0, 14)
            sheet.write(0, 0, f"Simulated class, {quiz}: no real pupils")
            sheet.write_row(2, 0, ["Name", *(item.split()[-1] for item in marks), "Total"])
            sheet.write_row(3, 0, ["Max marks", *full, full.sum()])
            for row, (name, own) in enumerate(marks.iterrows(), 4):
                cells = ["absent"] if own.isna().all() else [*own, own.sum()]
                sheet.write_row(row, 0, [name, *cells])
