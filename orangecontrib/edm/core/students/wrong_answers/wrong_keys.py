"""Finding a question whose key is wrong, and the answer that is likelier to be right.

Each answer that was given is tried as the key. If it is the key, stronger students choose it more,

    P(it is chosen) = guessed + (1 - guessed) * logistic(slope * strength + ease),

with a slope and an ease like those of the quiz's other questions. The other answers then share the
remaining students in any proportions, all equally likely (a flat Dirichlet law).
"""

import numpy as np
from scipy.special import expit, gammaln, logit, logsumexp

from orangecontrib.edm.core.students.wrong_answers.given import GivenAnswers

#: Another answer must explain what was given this many times better than the key does. It is
#: Jeffreys' "strong evidence".
ODDS_TO_DOUBT = 10
FEWEST_TO_JUDGE = 8  # students
#: No real question is exactly logistic, so more students than this count as this many.
MOST_STUDENTS = 600
# The next five were chosen on the real tests that the manual's methods page names.
GUESSED = 0.1  # even the weakest students give a right answer this often
SLOPE_SPREAD = 0.4  # how far sound questions differ in their slopes
LEAST_EASE_SPREAD = 1.0
LEAST_USUAL_SLOPE = 0.6
#: Where stronger students favour no answer, the question is a poor one, and has no better key.
LEAST_RIVAL_SLOPE = 0.5

STRENGTHS = np.linspace(-3, 3, 13)
SLOPES, EASES = (
    each.ravel() for each in np.meshgrid(np.linspace(0, 3, 13), np.linspace(-5, 5, 51))
)
_CHANCES = GUESSED + (1 - GUESSED) * expit(STRENGTHS[:, None] * SLOPES + EASES)
TRIED_AT_A_TIME = 4096  # each takes a number for every point of the grid


def likelier_keys(given: GivenAnswers) -> np.ndarray:
    """For each question, the option that is far likelier to be right than its key, or -1."""
    questions = len(given.questions.names)
    question = given.questions.codes
    answered = _by_strength(given, question, questions)
    right = _by_strength(given, question, questions, given.is_right)
    students = answered.sum(axis=1)
    judged = students >= FEWEST_TO_JUDGE
    likelier = np.full(questions, -1)
    if not judged.any():
        return likelier

    sizes = given.option_size
    is_rival = ~given.option_is_right & judged[given.option_question] & (sizes > 1)
    rivals = np.flatnonzero(is_rival)
    own = given.option_question[rivals]
    chosen = _by_strength(given, given.options.codes, given.options.count)[rivals]

    weight = MOST_STUDENTS / students.clip(MOST_STUDENTS)[:, None]
    prior = _usual_questions(right[judged], answered[judged])
    as_keyed = _evidence(right * weight, answered * weight, prior)
    rival_prior = np.where(SLOPES >= LEAST_RIVAL_SLOPE, prior, -np.inf)
    as_rival = _evidence(chosen * weight[own], (answered * weight)[own], rival_prior)

    # The right answers count as one option, even where nobody gave one.
    other_options = np.bincount(given.option_question, ~given.option_is_right, questions)[own]
    total, scale = students[own] * weight[own, 0], weight[own, 0]
    rest_keyed = _sharing(right.sum(axis=1)[own] * scale, total, other_options)
    rest_rival = _sharing(sizes[rivals] * scale, total, other_options)
    log_odds = (as_rival + rest_rival) - (as_keyed[own] + rest_keyed)

    # Where a question has several rivals, the best is written last and so stays.
    best_last = np.argsort(log_odds)
    found = best_last[log_odds[best_last] > np.log(ODDS_TO_DOUBT)]
    likelier[own[found]] = rivals[found]
    return likelier


def _by_strength(
    given: GivenAnswers, group: np.ndarray, groups: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Groups by `STRENGTHS`: how many of each group's rows are nearest to that strength."""
    level = np.digitize(given.strength, (STRENGTHS[1:] + STRENGTHS[:-1]) / 2)
    cell = group.astype(np.intp) * len(STRENGTHS) + level
    return np.bincount(cell, weights, groups * len(STRENGTHS)).reshape(groups, -1)


def _usual_questions(right: np.ndarray, answered: np.ndarray) -> np.ndarray:
    """The log prior of each point of the grid: normal laws about the questions' medians."""
    students = answered.sum(axis=1)
    share = (right.sum(axis=1) + 0.5) / (students + 1)
    covariance = (right - share[:, None] * answered) @ STRENGTHS / students
    # A logistic curve rises by slope * p * (1 - p) for each unit of strength.
    usual_slope = max(np.median(covariance / (share * (1 - share))), LEAST_USUAL_SLOPE)
    ease = logit(share)
    ease_spread = max(ease.std(), LEAST_EASE_SPREAD)
    slope_off = (SLOPES - usual_slope) / SLOPE_SPREAD
    ease_off = (EASES - np.median(ease)) / ease_spread
    return -(slope_off**2 + ease_off**2) / 2


def _evidence(chosen: np.ndarray, answered: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """For each row, the log probability of who chose an answer and who did not, were it the key."""
    counts = np.hstack([chosen, answered - chosen])
    log_chances = np.log(np.vstack([_CHANCES, 1 - _CHANCES]))
    parts = np.array_split(counts, len(counts) // TRIED_AT_A_TIME + 1)
    return np.concatenate([logsumexp(part @ log_chances + prior, axis=1) for part in parts])


def _sharing(chose_key: np.ndarray, students: np.ndarray, options: np.ndarray) -> np.ndarray:
    """The log probability of how the other students spread over the other options.

    Terms that are the same whichever answer is the key are left out.
    """
    return -gammaln(chose_key + 1) - gammaln(students - chose_key + options)
