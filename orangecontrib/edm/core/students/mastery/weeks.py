"""The term quiz by quiz: the classes' marks, a student's course, and whether teaching worked."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from orangecontrib.edm.core.students.mastery.evidence import Evidence
from orangecontrib.edm.core.students.mastery.knowledge import Knowledge

SKILL = ["class", "kc"]
FEWEST_ON_A_QUESTION = 3  # students of one class
# Questions of one skill differ by about 0.5 log odds, which near half marks is this share of them.
USUAL_SCATTER = 0.12
# What is usual counts as this many questions, so that a few alike by luck give no narrow interval.
USUAL_QUESTIONS = 2
# With no lesson at all, a student's marks on a skill move by about this share over half a term,
# and those of a whole class by this. No number of questions averages that away. Both were chosen on
# simulated terms, so that under a tenth of untouched skills seem to have changed.
STUDENT_DRIFT, CLASS_DRIFT = 0.1, 0.04
LEAST_CERTAIN_ASKED = 2
LEAST_CERTAIN, LONGEST_UNASKED = "least certain", "longest unasked"


class Course(NamedTuple):
    """A student's estimates after each quiz or, without two quizzes, after each answer."""

    places: np.ndarray  # among the quizzes' names, or the number of answers so far
    chances: np.ndarray


def course(state: Knowledge, student: int, kc: int | None = None) -> Course:
    """For one KC, or the mean over all that the student had tried by then."""
    evidence = state.evidence
    first, end = evidence.student.searchsorted([student, student + 1])
    answers = np.arange(evidence.runs.starts[first], evidence.runs.lasts[end - 1] + 1)
    answers = evidence.in_practice_order(answers)
    places = np.arange(1, len(answers) + 1)
    if len(evidence.quizzes.names) > 1:
        # A quiz that was made up later counts from the time when it was taken.
        places = np.maximum.accumulate(evidence.quizzes.codes[evidence.rows[answers]])
    if kc is not None:
        is_own = evidence.kc[evidence.pair_of[answers]] == kc
        answers, places = answers[is_own], places[is_own]
    # Each answer replaces its KC's last estimate in a running total.
    is_first = evidence.runs.is_first[answers]
    replaced = np.where(is_first, 0, state.after[answers - 1])
    means = np.cumsum(state.after[answers] - replaced) / np.cumsum(is_first)
    is_last = np.diff(places, append=np.inf) > 0
    return Course(places[is_last], means[is_last])


def quiz_means(evidence: Evidence) -> pd.DataFrame:
    """For each class, KC and quiz, by their places: the mean score, and how many gave it."""
    quizzes = _answers(evidence).groupby([*SKILL, "quiz"], as_index=False)
    return quizzes.agg(
        score=("score", "mean"), students=("student", "nunique"), questions=("item", "nunique")
    )


def changes(evidence: Evidence, since: str) -> pd.DataFrame:
    """For each class and KC, how its marks changed from the quiz `since` on, as a share of them.

    Marks also differ because the questions do, so each question is one observation in a t test.
    Where other classes answered the same questions, their marks on each are subtracted. That takes
    away the questions' own scatter, and whatever all classes gain with time.

    The columns are "before", "after", "change", "low", "high" (95%) and "is_compared".
    """
    answers = _answers(evidence)
    answers["is_late"] = answers["quiz"] >= list(evidence.quizzes.names).index(since)
    # Without each student's own level, a question's mean does not depend on who was away.
    question = ["kc", "quiz", "item"]
    surprise = answers["score"] - answers.groupby(question)["score"].transform("mean")
    answers["value"] = answers["score"] - surprise.groupby(answers["student"]).transform("mean")
    cells = answers.groupby(["class", *question, "is_late"], as_index=False)["value"].agg(
        value="mean", variance="var", students="size"
    )
    cells["noise"] = cells["variance"] / cells["students"]
    cells["drift"] = STUDENT_DRIFT**2 / cells["students"]
    cells = cells[cells["students"] >= FEWEST_ON_A_QUESTION]

    others = cells.groupby(question)["value"].transform("size") - 1
    theirs = cells.groupby(question)[["value", "noise", "drift"]].transform("sum") - cells
    gaps = cells.assign(
        value=cells["value"] - theirs["value"] / others,
        noise=cells["noise"] + theirs["noise"] / others**2,
        drift=cells["drift"] + theirs["drift"] / others**2,
    )
    compared = _t_test(gaps[others > 0]).assign(is_compared=True)
    cells = cells.assign(
        noise=cells["noise"] + USUAL_SCATTER**2, drift=cells["drift"] + CLASS_DRIFT**2
    )
    alone = _t_test(cells).assign(is_compared=False)
    found = pd.concat([compared, alone.drop(compared.index)])
    means = _sides(answers.groupby([*SKILL, "is_late"])["score"].mean())
    return means.set_axis(["before", "after"], axis=1).join(found).reset_index()


def _t_test(cells: pd.DataFrame) -> pd.DataFrame:
    """The late questions' mean "value" less the earlier ones', where a skill has both.

    The variance between questions is pooled over a class's skills. "noise" is what is expected of
    it, and "drift" is the variance of a change that all the questions share.
    """
    sides = cells.groupby([*SKILL, "is_late"])["value"]
    squares = (cells["value"] - sides.transform("mean")) ** 2
    free = 1 - 1 / sides.transform("size")
    totals = cells.assign(squares=squares, free=free).groupby("class")
    freedom = totals["free"].sum() + USUAL_QUESTIONS
    variance = (totals["squares"].sum() + USUAL_QUESTIONS * totals["noise"].mean()) / freedom
    means, questions = _sides(sides.mean()), _sides(sides.size())
    change = means[True] - means[False]
    drift = cells.groupby(SKILL)["drift"].mean()
    error = np.sqrt(variance * (1 / questions[True] + 1 / questions[False]) + drift)
    margin = stdtrit(freedom, 0.975) * error
    return pd.DataFrame(
        {"change": change, "low": change - margin, "high": change + margin}
    ).dropna()


def _sides(values: pd.Series) -> pd.DataFrame:
    """A column for the earlier quizzes and one for the late, also if either has no answers."""
    return values.unstack("is_late").reindex(columns=[False, True])


def next_quiz(state: Knowledge) -> pd.DataFrame:
    """For each class and KC: its "doubt", its "last" quiz, and any "reason" to ask it next.

    The doubt is the mean width of the students' intervals. Under a model that has none, the KCs
    with the fewest answers are the least certain. The last quiz is -1 if none asked it.
    """
    evidence = state.evidence
    at = evidence.student, evidence.kc
    # An answer that belongs to no quiz does not show when its skill was last asked.
    quizzes = np.where(evidence.quizzes.is_blank(), -1, evidence.quizzes.codes)[evidence.rows]
    pairs = pd.DataFrame(
        {
            "class": evidence.class_of[evidence.student],
            "kc": evidence.kc,
            "doubt": state.high[at] - state.low[at],
            "answers": evidence.answers,
            "last": np.maximum.reduceat(quizzes, evidence.runs.starts),
        }
    )
    skills = pairs.groupby(SKILL, as_index=False).agg(
        {"doubt": "mean", "answers": "sum", "last": "max"}
    )
    skills = skills.sort_values(["class", "doubt", "answers"], ascending=[True, False, True])
    in_class = skills.groupby("class")
    last = in_class["last"]
    is_stale = (skills["last"] == last.transform("min")) & (skills["last"] < last.transform("max"))
    is_uncertain = in_class.cumcount() < LEAST_CERTAIN_ASKED
    skills["reason"] = np.select([is_stale, is_uncertain], [LONGEST_UNASKED, LEAST_CERTAIN], "")
    return skills


def _answers(evidence: Evidence) -> pd.DataFrame:
    """A row for each answer that belongs to a quiz, with places in the place of names."""
    student = evidence.student[evidence.pair_of]
    answers = pd.DataFrame(
        {
            "class": evidence.class_of[student],
            "student": student,
            "kc": evidence.kc[evidence.pair_of],
            "quiz": evidence.quizzes.codes[evidence.rows],
            "item": evidence.steps.items_or_blanks.codes[evidence.rows],
            "score": evidence.score,
        }
    )
    return answers[~evidence.quizzes.is_blank()[evidence.rows]].copy()
