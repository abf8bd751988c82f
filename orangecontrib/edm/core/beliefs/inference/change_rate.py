"""The share of a class whose beliefs change, by expectation maximisation.

A change mostly puts beliefs right. So a class that was right from the start more often than the
prior says would look as if it had changed at once. To tell the two apart, the class's first beliefs
are estimated along with the rate, by reweighting each topic's posterior.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from orangecontrib.edm.core.beliefs.planning.policies import log_of
from orangecontrib.edm.core.beliefs.tasks.task import Task

# So that a class of one has a rate too, the class is joined by two students who have the task's
# prior and change with this chance.
USUAL_RATE, ADDED_STUDENTS = 0.4, 2
SETTLED = 0.002
MOST_ROUNDS = 100


def estimate_rate(
    task: Task,
    prior: np.ndarray,
    first: np.ndarray,
    log_factors: np.ndarray,
    student_of: np.ndarray,
) -> float:
    """The chance that a student's beliefs change.

    Parameters
    ----------
    first : first beliefs, with a row for each student given no change, then for each gap given a
        change there.
    log_factors : for each gap, its share of the log Bayes factor of a change against none.
    student_of : for each gap, its student. They come in order.
    """
    students, firsts = len(first) - len(student_of), np.unique(student_of, return_index=True)[1]
    by_topic = np.eye(len(task.topics))[task.topic_of]
    estimate = prior
    for _ in range(MOST_ROUNDS):
        ratios = estimate / np.maximum(prior, np.finfo(float).tiny)
        totals = np.maximum(first @ (ratios[:, None] * by_topic), np.finfo(float).tiny)
        steady, changed = np.split(log_of(totals).sum(axis=1), [students])
        by_gap = log_factors + changed - steady[student_of]
        by_student = np.logaddexp.reduceat(by_gap, firsts)
        rate = brentq(_excess, 1e-12, 1 - 1e-12, args=(by_student,))
        has_changed = expit(logit(rate) + by_student)
        in_gap = has_changed[student_of] * np.exp(by_gap - by_student[student_of])
        weights = np.append(1 - has_changed, in_gap)[:, None] / totals
        held = ratios * (first.T @ weights * by_topic).sum(axis=1)
        estimate, before = (held + ADDED_STUDENTS * prior) / (students + ADDED_STUDENTS), estimate
        if np.abs(estimate - before).max() < SETTLED:
            break
    return rate


def _excess(rate: float, log_factors: np.ndarray) -> float:
    """How far the share of students who have changed, given this rate, is above the rate."""
    changed = expit(logit(rate) + log_factors).sum() + USUAL_RATE * ADDED_STUDENTS
    return changed / (len(log_factors) + ADDED_STUDENTS) - rate
