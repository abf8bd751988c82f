"""Write the bundled simulated gradebook: ``python tools/make_gradebook_sample.py``.

Two classes of simulated pupils take eight quizzes of five questions. They learn to round and to
find percentages, know place value from the start, and make no headway with ratios.
"""

import csv
from pathlib import Path

import numpy as np
from scipy.special import expit

TARGET = Path(__file__).parents[1] / "orangecontrib/edm/datasets/simulated_gradebook.csv"
PUPILS, QUIZZES = 56, 8
SKILLS = {  # intercept and slope
    "place value": (2.3, 0.05),
    "rounding": (-0.6, 0.45),
    "percentages": (-1.4, 0.4),
    "ratios": (-0.3, 0.0),
    "reading graphs": (0.1, 0.25),
}
ABSENCE = 0.04


def main():
    random = np.random.default_rng(1)
    intercepts, slopes = np.array(list(SKILLS.values())).T
    questions = [f"Quiz {quiz + 1} {part}" for quiz in range(QUIZZES) for part in "abcde"]
    rows = [
        ["Simulated gradebook: no real pupils"],
        [],
        ["Student", "Class", *questions, "Total"],
        ["Skill", "", *list(SKILLS) * QUIZZES, ""],
    ]
    for pupil in range(PUPILS):
        ability, practice, marks = random.normal(0, 0.8), 0, []
        for _ in range(QUIZZES):
            if random.random() < ABSENCE:
                marks += ["absent"] * len(SKILLS)
                continue
            chances = expit(ability + intercepts + slopes * practice)
            marks += random.binomial(1, chances).tolist()
            practice += 1
        rows.append([f"Pupil {pupil + 1:02}", "AB"[pupil % 2], *marks, marks.count(1)])
    with TARGET.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
