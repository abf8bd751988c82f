"""Write the bundled simulated DataShop export: ``python tools/make_tutor_sample.py``.

Simulated students work through a fractions course. Their true skills differ from the course's
"Textbook" KC model on purpose, so that there is something to find:

- "add fractions" is really two skills, for like and for unlike denominators;
- "multiply fractions" and "multiply by a whole number" are really one;
- "simplify" is learned fast but slipped on often;
- "word problems" is never learned, and "divide fractions" too slowly.
"""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

TARGET = Path(__file__).parents[1] / "orangecontrib/edm/datasets/simulated_tutor.txt.gz"
STUDENTS = 120
CONDITIONS = {"Worked examples": 1.3, "Problems only": 0.7}  # how each scales the slopes


class Skill(NamedTuple):
    intercept: float
    slope: float
    slip: float = 0.02


SKILLS = {
    "read": Skill(2.8, 0.02, 0.01),
    "compare": Skill(-0.3, 0.25),
    "add like": Skill(0.6, 0.35),
    "add unlike": Skill(-1.6, 0.3),
    "simplify": Skill(-1.5, 1.2, 0.2),
    "multiply": Skill(-0.8, 0.25),
    "divide": Skill(-1.4, 0.1),
    "words": Skill(0.1, -0.03),
    "mixed": Skill(-0.5, 0.3),
}


class Kind(NamedTuple):
    """A kind of step: its true skill, and its KC in each of the export's models."""

    step: str
    skill: str
    textbook: str
    topic: str
    feature: str
    count: int
    first_lesson: int = 0


LESSONS = 14
KINDS = [
    Kind("name the shaded part", "read", "read a fraction", "meaning", "picture", 8),
    Kind("which is larger", "compare", "compare fractions", "meaning", "unlike denominators", 12),
    Kind("sum, like", "add like", "add fractions", "addition", "like denominators", 9),
    Kind("sum, unlike", "add unlike", "add fractions", "addition", "unlike denominators", 8, 6),
    Kind("lowest terms", "simplify", "simplify", "meaning", "one fraction", 14),
    Kind("product", "multiply", "multiply fractions", "multiplication", "unlike denominators", 7),
    Kind("multiple", "multiply", "multiply by a whole number", "multiplication", "whole", 7, 7),
    Kind("quotient", "divide", "divide fractions", "multiplication", "unlike denominators", 8, 5),
    Kind("story answer", "words", "word problems", "stories", "story", 10, 2),
    Kind("as a mixed number", "mixed", "mixed numbers", "meaning", "whole", 2, 12),
    Kind("explain your answer", "words", "", "", "", 2, 4),
]


def student_rows(student, random):
    condition = list(CONDITIONS)[student % 2]
    ability, practised = random.normal(0, 0.7), dict.fromkeys(SKILLS, 0)
    course = [(kind.first_lesson + n, kind) for kind in KINDS for n in range(kind.count)]
    for lesson in range(LESSONS - random.binomial(3, 0.2)):
        kinds = [kind for when, kind in course if when == lesson]
        for index in random.permutation(len(kinds)):
            kind = kinds[index]
            skill = SKILLS[kind.skill]
            learned = skill.slope * CONDITIONS[condition] * practised[kind.skill]
            chance = (1 - skill.slip) * expit(ability + skill.intercept + learned)
            practised[kind.skill] += 1
            outcome = random.choice(
                ["correct", "incorrect", "hint"], p=[chance, 0.8 * (1 - chance), 0.2 * (1 - chance)]
            )
            yield {
                "Sample": "Simulated students",
                "Anon Student Id": f"simulated-{student + 1:03}",
                "Problem Hierarchy": f"Unit Fractions, Section Week {lesson // 5 + 1}",
                "Problem Name": f"Lesson {lesson + 1:02}",
                "Problem View": 1,
                "Step Name": kind.step,
                "First Attempt": outcome,
                "Incorrects": (outcome == "incorrect") * random.integers(1, 4),
                "Hints": (outcome == "hint") * random.integers(1, 4),
                "Corrects": 1,
                "Condition": condition,
                "KC (Textbook)": kind.textbook,
                "KC (Topics)": kind.topic,
                "KC (Features)": kind.feature,
            }


def main():
    random = np.random.default_rng(1)
    steps = pd.DataFrame(row for number in range(STUDENTS) for row in student_rows(number, random))
    steps.insert(0, "Row", steps.index + 1)
    for model in ("Textbook", "Topics", "Features"):
        kc = f"KC ({model})"
        counts = (steps.groupby(["Anon Student Id", kc]).cumcount() + 1).astype(str)
        place = steps.columns.get_loc(kc) + 1
        steps.insert(place, f"Opportunity ({model})", counts.where(steps[kc] != "", ""))
    text = steps.to_csv(sep="\t", index=False, lineterminator="\n")
    TARGET.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
