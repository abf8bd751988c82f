"""Answers as they were given: simulated classes, and classes drawn from the real tests."""

import numpy as np
import pandas as pd
from scipy.special import expit

from orangecontrib.edm import as_table

CLASS_SIZE = 28
REAL_TESTS = ("sat12", "hci", "fractions", "balance")


def steps_of(answers):
    """A step table from the columns Student, Question, Answer and Right, and perhaps Quiz."""
    frame = answers.rename(columns={"Student": "Anon Student Id", "Question": "Item"})
    frame = frame.assign(**{"KC (One)": "skill"}).reset_index(drop=True)
    frame["First Attempt"] = np.where(frame["Right"], "correct", "incorrect")
    frame["Score"] = frame.pop("Right").astype(float)
    frame["Opportunity (One)"] = (frame.groupby("Anon Student Id").cumcount() + 1).astype(str)
    frame["Practice Order"] = np.arange(len(frame))
    return as_table(frame)


def simulated_choices(seed, students=CLASS_SIZE, questions=20, options=4):
    """Students by questions: the option chosen, where 0 is right. Nobody has a misconception,
    though weak students favour other wrong answers than strong ones do."""
    random = np.random.default_rng(seed)
    ability = random.normal(size=(students, 1))
    shape = questions, options - 1
    appeal = random.normal(0, 0.7, shape) + random.normal(0, 0.5, shape) * ability[:, :, None]
    wrong = 1 + (appeal + random.gumbel(size=appeal.shape)).argmax(axis=2)
    chance = expit(1.1 * ability + random.normal(0.5, 1, questions))
    return np.where(random.random(chance.shape) < chance, 0, wrong)


def answers_of(choices):
    students, questions = np.indices(choices.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "Student": np.array([f"s{n}" for n in range(len(choices))], object)[students],
            "Question": np.array([f"Q{n}" for n in range(choices.shape[1])], object)[questions],
            "Answer": np.array([*"ABCDEFGHIJKL"], object)[choices.ravel()],
            "Right": choices.ravel() == 0,
        }
    )


def keyed_as(answers, question, key):
    is_asked = answers["Question"] == question
    return answers.assign(Right=answers["Right"].where(~is_asked, answers["Answer"] == key))


def tags_of(questions, answers, name="m"):
    return pd.DataFrame(
        {"Question": questions, "Answer": answers, "Right": 0, "Misconception": name}
    )


def real_test(shared_data, name):
    """Its answers, marked here without the add-on, and its key."""
    answers, key = (
        pd.read_csv(shared_data / "answers" / file, dtype=str, keep_default_na=False)
        for file in (f"{name}.csv", f"{name}_key.csv")
    )
    right = key[key["Right"] == "1"] if "Right" in key else key
    pairs = ["Question", "Answer"]
    answers["Right"] = answers.set_index(pairs).index.isin(right.set_index(pairs).index)
    return answers[answers["Answer"] != ""], key


def drawn_class(answers, random, questions=20):
    students = random.choice(answers["Student"].unique(), CLASS_SIZE, replace=False)
    asked = random.permutation(answers["Question"].unique())[:questions]
    return answers[answers["Student"].isin(students) & answers["Question"].isin(asked)]
