"""The chance that each student knows each KC, made to follow their own answers under any model."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.history import Runs, student_runs
from orangecontrib.edm.core.students.mastery.evidence import Evidence
from orangecontrib.edm.core.students.models.interface import StudentFit
from orangecontrib.edm.core.students.steps import Steps

FADE = 0.8  # of an answer's weight, at each later answer on the same KC
# A chance of 0 or 1, as for a KC that the model only ever saw right, could never be corrected.
NEAREST_TO_CERTAIN = 0.02
# A sudden change multiplies the odds of a right answer by one of these factors. Before the answers
# are seen, it has these odds of having happened: on all of a student's KCs, and on one of them.
CHANGES = np.exp([[-2.5], [2.0]])
ODDS_ON_ALL, ODDS_ON_ONE = 0.0005, 0.005


class Chances(NamedTuple):
    now: np.ndarray  # students by KCs
    before: np.ndarray  # for each answer, as the chance stood just before it


def chances_known(fit: StudentFit, steps: Steps, evidence: Evidence) -> Chances:
    """The model's forecasts, corrected where the student has attempted the KC."""
    every = fit.forecast(steps, evidence.kcs)
    pairs, runs = (evidence.student, evidence.kc), evidence.runs
    now, before = every[pairs], fit.trace(steps)[runs.order]
    if not fit.forecasts_answers:
        return Chances(every, before)

    if not fit.uses_own_answers:
        if steps.marks is not None:
            now, before = _with_part_marks(now, before, evidence)
        now, before = _with_level(now, before, evidence)

    rows, students = evidence.rows, student_runs(steps)
    by_row = np.bincount(rows, before, len(steps)) / steps.kcs.counts
    odds = ODDS_ON_ALL * _signs_of_change(
        students, *(x[students.order] for x in (by_row, steps.score))
    )
    now = _allowing_for(now, odds.take(students.lasts, 1).take(evidence.student, 1))
    before = _allowing_for(before, students.unsorted(students.previous(odds)).take(rows, 1))

    odds = ODDS_ON_ONE * _signs_of_change(runs, before, evidence.score)
    every[pairs] = _allowing_for(now, odds.take(runs.lasts, 1))
    return Chances(every, _allowing_for(before, runs.previous(odds)))


def _with_part_marks(
    now: np.ndarray, before: np.ndarray, evidence: Evidence
) -> tuple[np.ndarray, np.ndarray]:
    """From chances of full marks, which are all that AFM knows, to shares of the marks.

    An answer short of full marks is expected to score as the student's earlier ones on the KC did.
    The class's mean counts as one more of those.
    """
    runs, is_short = evidence.runs, evidence.score < 1
    terms = np.stack([evidence.score * is_short, is_short])
    marks, count = (evidence.by_kc(evidence.total(each)) for each in terms)
    usual = (marks / np.maximum(count, 1))[evidence.kc].repeat(runs.lengths)
    marks, count = runs.after(terms)
    now = now + (1 - now) * ((marks + usual) / (count + 1))[runs.lasts]
    return now, before + (1 - before) * (runs.previous(marks) + usual) / (runs.previous(count) + 1)


def _with_level(
    now: np.ndarray, before: np.ndarray, evidence: Evidence
) -> tuple[np.ndarray, np.ndarray]:
    """Add to the log odds how much better than expected the student has lately done on the KC.

    That level is one Newton step from 0, with fading weights and a ridge of 1.
    """
    now, before = (x.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN) for x in (now, before))
    runs, terms = evidence.runs, np.stack([evidence.score - before, before * (1 - before)])
    surprise, weight = runs.after(terms, FADE)
    level = surprise / (weight + 1)
    now = _with_odds_times(now, np.exp(level[runs.lasts]))
    return now, _with_odds_times(before, np.exp(runs.previous(level)))


def _signs_of_change(runs: Runs, expected: np.ndarray, score: np.ndarray) -> np.ndarray:
    """For each of `CHANGES` and each answer: how much likelier it makes the answers so far.

    This is Page's CUSUM, for the change having come at its likeliest moment. A model that is fitted
    to a whole class expects students to change slowly, and lags far behind one who does not.
    """
    totals = runs.after(score * np.log(CHANGES) - np.log1p(expected * (CHANGES - 1)))
    # Each run is lowered beneath all those before it, so that its running minimum is its own.
    depth = np.cumsum(runs.is_first) * (1 + np.abs(totals).max())
    lowest = np.minimum.accumulate(np.minimum(totals, 0) - depth, axis=1) + depth
    return np.expm1(np.minimum(totals - lowest, 50))


def _allowing_for(chances: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The mean of the chances with no change and with each of `CHANGES`, weighted by its odds."""
    total = chances.copy()
    for factor, own_odds in zip(CHANGES[:, 0], odds, strict=True):
        total += own_odds * _with_odds_times(chances, factor)
    return total / (1 + odds.sum(axis=0))


def _with_odds_times(chances: np.ndarray, factor: np.ndarray) -> np.ndarray:
    raised = chances * factor
    return raised / (raised + 1 - chances)
