"""The two likelihoods, step by step, with their derivatives in the log odds.

`z` is the log odds of knowing a step, and `u` the log odds of not slipping on it.
"""

from typing import NamedTuple

import numpy as np

# Beyond this, products of probabilities would leave the range of fast floating-point numbers.
LARGEST_LOG_ODDS = 150.0


class Terms(NamedTuple):
    """The negative log likelihood, and each step's first and second derivatives of it."""

    loss: float
    z: np.ndarray
    zz: np.ndarray
    u: np.ndarray | None = None
    zu: np.ndarray | None = None
    uu: np.ndarray | None = None


def sigmoids(log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A probability and its complement, each accurate where the other is near 1."""
    against = np.negative(log_odds)
    np.exp(against.clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS, out=against), out=against)
    chance = 1 / (1 + against)
    against *= chance
    return chance, against


def logistic_terms(correct: np.ndarray, z: np.ndarray) -> Terms:
    """For P(correct) = sigmoid(z)."""
    sign = 1 - 2 * correct
    odds = np.exp((sign * z).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))  # against the outcome
    total = 1 + odds
    other = odds / total
    return Terms(np.log(total).sum(), sign * other, other / total)


def slip_terms(correct: np.ndarray, z: np.ndarray, u: np.ndarray, *, expected: bool) -> Terms:
    """For P(correct) = sigmoid(z) sigmoid(u).

    The loss is not convex. With `expected`, second derivatives are averaged over both outcomes
    (Fisher's information), which is never negative.
    """
    knows, lacks = sigmoids(z)
    careful, slips = sigmoids(u)
    right = knows * careful
    wrong = lacks + knows * slips  # 1 - right, without cancellation
    odds = right / wrong
    missed = 1 - correct
    loss = -np.log(correct * right + missed * wrong).sum()
    missed_odds = missed * odds
    by_log_right = missed_odds - correct
    by_z, by_u = by_log_right * lacks, by_log_right * slips
    weight = odds if expected else missed_odds / wrong
    weight_z = weight * lacks
    zz, zu, uu = weight_z * lacks, weight_z * slips, weight * slips * slips
    if not expected:
        zz -= by_z * knows
        uu -= by_u * careful
    return Terms(loss, by_z, zz, by_u, zu, uu)
