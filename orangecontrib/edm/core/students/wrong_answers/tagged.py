"""Who holds a misconception, from the wrong answers that a teacher has tagged with it.

On the questions that can show it, a student *knows*, *holds* the misconception, or is *lost*. The
three differ in how often they are wrong, and a holder's wrong answers are mostly the tagged ones.
Only the class's share of each kind is fitted. Counting tagged answers would instead accuse weak
students, who give every wrong answer more often.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax, xlogy

from orangecontrib.edm.core.students.wrong_answers.given import GivenAnswers

# These rates are fixed, since fitting them to one class made most flags false.
HOLDS = 1  # its place among the three kinds
WRONG = np.array([0.1, 0.9, 0.7])  # how often each kind is wrong: knows, holds, lost
FOLLOWS_IT = np.array([0, 0.6, 0])  # the share of wrong answers that come from the misconception

HELD_FROM = 0.5
#: One answer may be a slip or a guess. To pass this chance, a student must have given two tagged
#: answers, or one and `FURTHER_WRONG` other wrong answers to the misconception's questions.
MOST_FROM_ONE_ANSWER = 0.4
FURTHER_WRONG = 2
EM_ROUNDS = 50


@dataclass(frozen=True)
class Holders:
    """Each array but the last has a value for each student who was asked one of its questions."""

    students: np.ndarray  # their codes
    asked: np.ndarray
    wrong: np.ndarray
    shown: np.ndarray  # how many of their answers are tagged
    probability: np.ndarray
    showing_rows: np.ndarray  # the rows that gave a tagged answer

    def held(self) -> np.ndarray:
        """The codes of the students who probably hold it."""
        return self.students[self.probability >= HELD_FROM]


def holders(given: GivenAnswers, rows: np.ndarray, tagged: np.ndarray) -> Holders:
    """From the rows of a misconception's questions, and the options that are tagged with it."""
    students, student = np.unique(given.students.codes[rows], return_inverse=True)
    options, is_wrong = given.options.codes[rows], ~given.is_right[rows]
    is_tagged = np.isin(options, tagged)

    def count(which: np.ndarray) -> np.ndarray:
        return np.bincount(student[which], minlength=len(students))

    # A question whose tagged answers nobody gave says nothing of how well the tags fit.
    is_telling = np.isin(given.questions.codes[rows], given.option_question[tagged])
    is_other = is_telling & is_wrong & ~is_tagged
    # How often a wrong answer that is picked blindly happens to be a tagged one.
    by_chance = len(tagged) / (len(tagged) + len(np.unique(options[is_other])))
    tagged_if_wrong = by_chance + FOLLOWS_IT * (1 - by_chance)
    shown, wrong = count(is_tagged), count(is_wrong)
    log_likelihood = (
        xlogy(count(is_telling & ~is_wrong)[:, None], 1 - WRONG)
        + xlogy(shown[:, None], WRONG * tagged_if_wrong)
        + xlogy(count(is_other)[:, None], WRONG * (1 - tagged_if_wrong))
    )
    probability = _kinds(log_likelihood)[:, HOLDS]
    is_borne_out = (shown > 1) | ((shown == 1) & (wrong - shown >= FURTHER_WRONG))
    probability = np.where(is_borne_out, probability, probability.clip(max=MOST_FROM_ONE_ANSWER))
    return Holders(students, np.bincount(student), wrong, shown, probability, rows[is_tagged])


def _kinds(log_likelihood: np.ndarray) -> np.ndarray:
    """Students by kinds: each one's chance of being that kind, with the shares fitted by EM."""
    likelihood = softmax(log_likelihood, axis=1)
    shares = np.ones(len(WRONG))
    for _ in range(EM_ROUNDS):
        joint = likelihood * shares
        posterior = joint / joint.sum(axis=1, keepdims=True)
        # One made-up student of each kind keeps a small class from ruling a kind out.
        shares = posterior.sum(axis=0) + 1
    return posterior
