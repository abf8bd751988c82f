"""The chance that each student knows each KC, made to follow their own answers under any model."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.history import Runs, student_runs
from orangecontrib.edm.core.students.mastery.evidence import RIGHT_FROM, Evidence
from orangecontrib.edm.core.students.models.interface import StudentFit
from orangecontrib.edm.core.students.steps import Steps

FADE = 0.8  # of an answer's weight, at each later answer on the same KC
# A chance of 0 or 1, as for a KC that the model only ever saw right, could never be corrected.
NEAREST_TO_CERTAIN = 0.02
# A sudden change multiplies the odds of a right answer by one of these factors. Before the answers
# are seen, it has these odds of having happened: on all of a student's KCs, and on one of them.
CHANGES = np.exp([[-2.5], [2.0]])
ODDS_ON_ALL, ODDS_ON_ONE = 0.0005, 0.005
MODEL_WEIGHT = 2  # in answers: the most that any model can set against a student's own


class Chances(NamedTuple):
    now: np.ndarray  # students by KCs
    tried: np.ndarray  # the same, for each pair
    before: np.ndarray  # for each answer, as the chance stood just before it


def chances_known(fit: StudentFit, steps: Steps, evidence: Evidence) -> Chances:
    """The model's forecasts, corrected where the student has attempted the KC."""
    every = fit.forecast(steps, evidence.kcs)
    cells, runs = evidence.cells, evidence.runs
    now, before = every.take(cells), fit.trace(steps)[runs.order]
    if not fit.uses_own_answers:
        if steps.marks is not None:
            now, before = _with_part_marks(now, before, evidence)
        now, before = _with_level(now, before, evidence)

    won, lost = _recent_shares(evidence)
    if fit.forecasts_answers:
        now = now.clip(won[runs.lasts], 1 - lost[runs.lasts])
        before = before.clip(runs.previous(won), 1 - runs.previous(lost))
        now, before = _with_sudden_changes(now, before, steps, evidence)
    else:
        # One who knows a skill may slip, but still scores at least what counts as right.
        now = np.minimum(now, (1 - lost[runs.lasts]) / RIGHT_FROM)
        before = np.minimum(before, (1 - runs.previous(lost)) / RIGHT_FROM)
    every.put(cells, now)
    return Chances(every, now, before)


def _recent_shares(evidence: Evidence) -> np.ndarray:
    """After each answer, the shares of recent marks that were won and lost. The rest is open.

    A model fitted to a small class can say anything of one student, such as 10% after four right
    answers. So it gets the weight of a few answers, and no more.
    """
    marks = evidence.runs.after(np.stack([evidence.score, 1 - evidence.score]), FADE)
    return marks / (marks.sum(axis=0) + MODEL_WEIGHT)


def _with_sudden_changes(
    now: np.ndarray, before: np.ndarray, steps: Steps, evidence: Evidence
) -> tuple[np.ndarray, np.ndarray]:
    """Allow for a change on all of a student's KCs, and then for one on this KC."""
    rows, runs, students = evidence.rows, evidence.runs, student_runs(steps)
    by_row = np.bincount(rows, before, len(steps)) / steps.kcs.counts
    odds = ODDS_ON_ALL * _signs_of_change(
        students, *(x[students.order] for x in (by_row, steps.score))
    )
    now = _allowing_for(now, odds.take(students.lasts, 1).take(evidence.student, 1))
    before = _allowing_for(before, students.unsorted(students.previous(odds)).take(rows, 1))

    odds = ODDS_ON_ONE * _signs_of_change(runs, before, evidence.score)
    return _allowing_for(now, odds.take(runs.lasts, 1)), _allowing_for(before, runs.previous(odds))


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
    # These are the largest arrays for each answer, so they are worked on in place.
    signs = expected * (CHANGES - 1)
    np.subtract(score * np.log(CHANGES), np.log1p(signs, out=signs), out=signs)
    totals = runs.after(signs)
    # Each run is lowered beneath all those before it, so that its running minimum is its own.
    depth = np.cumsum(runs.is_first) * (1 + max(totals.max(), -totals.min()))
    lowest = np.minimum(totals, 0, out=signs)
    lowest -= depth
    np.fmin.accumulate(lowest, axis=1, out=lowest)
    lowest += depth
    totals -= lowest
    return np.expm1(np.minimum(totals, 50, out=totals), out=totals)


def _allowing_for(chances: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The mean of the chances with no change and with each of `CHANGES`, weighted by its odds."""
    total = chances.copy()
    for factor, own_odds in zip(CHANGES[:, 0], odds, strict=True):
        total += own_odds * _with_odds_times(chances, factor)
    return total / (1 + odds.sum(axis=0))


def _with_odds_times(chances: np.ndarray, factor: np.ndarray) -> np.ndarray:
    raised = chances * factor
    return np.divide(raised, raised + 1 - chances, out=raised)
