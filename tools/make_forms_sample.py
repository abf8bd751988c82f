"""Write the bundled simulated Google Forms quiz and its key: ``python -m tools.make_forms_sample``.

Seven of its 28 pupils add or subtract the tops and the bottoms of fractions apart.
"""

import csv
from fractions import Fraction
from pathlib import Path

import numpy as np
from scipy.special import expit

DATASETS = Path(__file__).parents[1] / "orangecontrib/edm/datasets"
PUPILS, HOLDERS = 28, 7
SUMS = ["1/2+1/3", "1/4+2/3", "2/5+1/5", "3/4+1/6", "1/3+2/5", "3/8+1/4"]
OTHERS = {
    "What is 3/4 of 20?": ["15", "5", "12", "16"],
    "Simplify 6/8.": ["3/4", "2/3", "3/8", "1/2"],
    "Write 1/4 as a decimal.": ["0.25", "1.4", "0.4", "0.14"],
    "Which is largest: 2/3, 3/5 or 5/8?": ["2/3", "5/8", "3/5"],
    "What is 1/2 × 2/3?": ["1/3", "3/4", "7/6", "2/5"],
    "Write 7/2 as a mixed number.": ["3 1/2", "3 1/7", "2 1/2", "7 1/2"],
    "What is 2/5 as a percentage?": ["40%", "25%", "20%", "4%"],
    "How many quarters make 3?": ["12", "7", "4", "9"],
}
MISCONCEPTION = "adds the denominators"
HINT = "Make the denominators the same first, and then add only the numerators."


def questions():
    """Each question's text, right answer, other slips, and the misconception's answer if any."""
    sums = []
    for text in SUMS:
        a, b, c, d = map(int, text.replace("+", "/").split("/"))
        right = Fraction(a, b) + Fraction(c, d)
        top, bottom = right.as_integer_ratio()
        slips = [
            f"{top + 1}/{bottom}",
            f"{top - 1}/{bottom}",
            f"{a * c}/{b * d}",
            f"{a + c}/{b * d}",
        ]
        slips += [f"{top + 2}/{bottom}", f"{a * d}/{b * c}"]
        sums.append((f"What is {a}/{b} + {c}/{d}?", str(right), slips, f"{a + c}/{b + d}"))
    return sums + [(text, right, slips, None) for text, (right, *slips) in OTHERS.items()]


def write(name, rows):
    with open(DATASETS / name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)


def main():
    random, asked = np.random.default_rng(0), questions()
    holders = random.choice(PUPILS, HOLDERS, replace=False)
    texts = ["Name", *(text for text, *_ in asked)]
    parts = "", " [Score]", " [Feedback]"
    rows = [["Timestamp", "Total score", *(text + part for text in texts for part in parts)]]
    for pupil, ability in enumerate(random.normal(0.6, 1, PUPILS)):
        cells, total = [], 0
        for _, right, slips, mistaken in asked:
            answer = right if random.random() < expit(ability) else random.choice(slips)
            if mistaken and pupil in holders and random.random() < 0.85:
                answer = mistaken
            total += answer == right
            cells += [answer, f"{answer == right:.2f} / 1", ""]
        when = f"2026/10/12 9:{20 + pupil}:00 AM GMT+1"
        name = [f"Pupil {pupil + 1:02}", "-- / 0", ""]
        rows.append([when, f"{total:.2f} / {len(asked)}", *name, *cells])
    write("simulated_forms_quiz.csv", rows)

    key = [["Question", "Answer", "Right", "Misconception", "Hint"]]
    for text, right, _, mistaken in asked:
        key.append([text, right, 1, "", ""])
        if mistaken:
            key.append([text, mistaken, 0, MISCONCEPTION, HINT])
    write("simulated_forms_key.csv", key)


if __name__ == "__main__":
    main()
