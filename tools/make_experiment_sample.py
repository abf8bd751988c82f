"""Write the bundled simulated experiment: ``python tools/make_experiment_sample.py``.

Eighty simulated students are dealt to two conditions, and practise eight skills ten times each.
The conditions start alike, and worked examples add 0.10 log odds a try to the rate of learning.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

TARGET = Path(__file__).parents[1] / "orangecontrib/edm/datasets/simulated_experiment.csv.gz"
STUDENTS, TRIES = 80, 10
CONDITIONS = {"control": (-0.1, 0.15), "worked examples": (-0.1, 0.25)}  # intercept and slope
SKILLS = [
    "collect like terms",
    "expand brackets",
    "factorise",
    "one-step equations",
    "rearrange formulas",
    "substitute",
    "two-step equations",
    "unknowns on both sides",
]
STUDENT_SPREAD, SKILL_SPREAD = (0.7, 0.03), (0.6, 0.04)


def main():
    random = np.random.default_rng(1)
    skill_lines = random.normal(0, SKILL_SPREAD, (len(SKILLS), 2))
    rows = []
    for student, condition in enumerate(random.permutation([*CONDITIONS] * (STUDENTS // 2)), 1):
        lines = CONDITIONS[condition] + random.normal(0, STUDENT_SPREAD) + skill_lines
        for earlier in range(TRIES):
            for skill in random.permutation(len(SKILLS)):
                correct = int(random.random() < expit(lines[skill] @ (1, earlier)))
                question = f"Sheet {earlier + 1} Q{skill + 1}"
                rows.append(
                    (f"simulated-{student:02}", condition, question, SKILLS[skill], correct)
                )
    table = pd.DataFrame(rows, columns=["Student", "Condition", "Question", "Skill", "Correct"])
    # Without a time in its header, the file is the same on every run.
    table.to_csv(
        TARGET, index=False, lineterminator="\n", compression={"method": "gzip", "mtime": 0}
    )


if __name__ == "__main__":
    main()
