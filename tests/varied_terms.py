"""Simulated terms whose truth is known, and that differ from one another in many ways.

The seed draws how much pupils, skills and questions differ, how pupils drift and grow, how quizzes
are put together and how they are marked. Much of that is not what Levels assumes.
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm

from orangecontrib import edm
from orangecontrib.edm.core.tables.coded import Coded
from tests.step_tables import typed_steps

SKILLS = "algebra", "angles", "decimals", "fractions", "percentages", "ratio"
PUPILS, QUIZZES = 28, 9
COLLAPSE, COLLAPSED_QUIZZES, RETAUGHT_QUIZZES = 3.0, 3, 2  # in log odds; the last few quizzes
FULL_MARKS = [1], [1, 1, 1, 2, 2, 3, 4, 5], [1, 1, 2, 3], [2, 3, 4]


class Term(NamedTuple):
    """`truth` is students by skills: the share of the marks expected at the last quiz."""

    answers: pd.DataFrame
    truth: pd.DataFrame
    collapsed: str | None
    retaught: tuple[str, str, str] | None  # the class, the skill, and the first quiz after it

    def steps(self):
        answers = self.answers
        rows = zip(answers.Student, answers.Skill, np.floor(answers.Score), strict=True)
        return replace(
            typed_steps(list(rows)),
            items=Coded.of(answers.Question),
            marks=answers.Score.to_numpy(),
            quizzes=Coded.of(answers.Quiz),
        )

    def table(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "term.csv")
            self.answers.drop(columns=["Mark", "Full"]).to_csv(path, index=False)
            return edm.read_step_log(path)


def varied_term(seed, collapse=False, reteach=0.0, classes=2):
    """`collapse` makes a strong pupil fall. `reteach` is one class's gain on one skill."""
    random = np.random.default_rng(seed)
    draw, count, skills = random.uniform, PUPILS * classes, len(SKILLS)
    names = np.array([f"Pupil {number + 1:02}" for number in range(count)])
    groups = np.array([f"7{letter}" for letter in "ABCDEFGHIJ"[:classes]]).repeat(PUPILS)

    general = random.normal(0, draw(0.5, 1.2), count)
    general += random.normal(0, draw(0, 0.3), classes).repeat(PUPILS)
    own = random.standard_t(random.choice([5, 50]), (count, skills)) * draw(0.2, 0.8)
    eases = random.normal(draw(-0.4, 0.6), draw(0.2, 0.6), skills)
    growth = draw(0, 0.16) * draw(0.4, 1.6, skills)
    grows_only_when_asked = random.random() < 0.5
    general_drift, own_drift, scatter = draw(0, 0.18), draw(0, 0.18), draw(0.3, 0.8)
    absence, off_day, uneven = draw(0, 0.1), draw(0, 0.2), draw(0, 0.2)
    full_marks = FULL_MARKS[random.choice(len(FULL_MARKS), p=[0.15, 0.45, 0.3, 0.1])]
    questions, topics = random.integers(7, 13), random.choice([3, 4, 6])
    strong = np.argsort(general)[-3]

    parts = []
    for quiz in range(QUIZZES):
        asked = (np.arange(topics) + topics * quiz) % skills
        if quiz:
            general += random.normal(0, general_drift, count)
            own += random.normal(0, own_drift, own.shape)
            eases += growth * (np.isin(range(skills), asked) | (not grows_only_when_asked))
        if collapse and quiz == QUIZZES - COLLAPSED_QUIZZES:
            general[strong] -= COLLAPSE
        if reteach and quiz >= QUIZZES - RETAUGHT_QUIZZES:
            own[:PUPILS, 0] += reteach * (quiz == QUIZZES - RETAUGHT_QUIZZES)
            asked = np.append(0, asked[asked != 0])
        present = (random.random(count) > absence) | (np.arange(count) == strong)
        form = general + random.normal(0, off_day, count)
        for number, skill in enumerate(np.resize(asked, questions)):
            sharpness, full = random.lognormal(0, uneven), random.choice(full_marks)
            log_odds = sharpness * (form + own[:, skill]) + random.normal(eases[skill], scatter)
            marks = random.binomial(full, expit(log_odds))
            columns = {"Student": names, "Class": groups, "Quiz": f"Quiz {quiz + 1}"}
            columns |= {"Question": f"Quiz {quiz + 1} Q{number + 1}", "Skill": SKILLS[skill]}
            columns |= {"Mark": marks, "Full": full, "Score": marks / full}
            parts.append(pd.DataFrame(columns)[present])

    any_question = scatter * norm.ppf(np.arange(0.025, 1, 0.05))
    truth = expit((general[:, None] + own + eases)[..., None] + any_question).mean(axis=2)
    first_after = f"Quiz {QUIZZES - RETAUGHT_QUIZZES + 1}"
    return Term(
        pd.concat(parts, ignore_index=True),
        pd.DataFrame(truth, names, SKILLS),
        str(names[strong]) if collapse else None,
        (str(groups[0]), SKILLS[0], first_after) if reteach else None,
    )
