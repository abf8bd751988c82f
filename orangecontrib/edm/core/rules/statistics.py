"""How good a rule is that covers p of P target examples and n of N others."""

from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

Counts = Any  # a number, or an array of them

GUMBEL_SCALE = 2


def m_estimate(p: Counts, n: Counts, prior: float, m: float) -> Counts:
    return (p + m * prior) / (p + n + m)


def likelihood_ratio(p: Counts, n: Counts, all_p: Counts, all_n: Counts) -> Counts:
    """G = 2 Σ observed ln(observed / expected), over the whole 2×2 table."""
    covered, total = p + n, all_p + all_n
    cells = _xlogx(p) + _xlogx(n) + _xlogx(all_p - p) + _xlogx(all_n - n)
    margins = _xlogx(covered) + _xlogx(total - covered) + _xlogx(all_p) + _xlogx(all_n)
    return 2 * (cells - margins + _xlogx(total))


def critical_value(significance: float) -> float:
    """The G that chance exceeds with this probability: 3.841 for 0.05."""
    return float(ndtri(significance / 2) ** 2)


def corrected_count(p: Counts, n: Counts, all_p: int, all_n: int, median: Counts) -> Counts:
    """The extreme value correction (Možina, Demšar, Žabkar and Bratko, 2006).

    The best G that a search finds in shuffled data follows a Gumbel curve with this `median`.
    The result is the p at which a single rule of the same coverage, chosen beforehand, would be
    as surprising as this one is among the winners of searches.
    """
    location = median + GUMBEL_SCALE * np.log(np.log(2))
    z = (likelihood_ratio(p, n, all_p, all_n) - location) / GUMBEL_SCALE
    # Far out, the tail is exp(-z) to the last digit, and the exact form underflows.
    log_tail = np.where(z > 30, -z, np.log(-np.expm1(-np.exp(-np.clip(z, -30, 30)))))
    wanted = ndtri_exp(np.minimum(log_tail, log_ndtr(0))) ** 2
    covered = p + n
    low, high = covered * all_p / (all_p + all_n), p
    for _ in range(30):
        middle = (low + high) / 2
        enough = likelihood_ratio(middle, covered - middle, all_p, all_n) >= wanted
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high


def _xlogx(x: Counts) -> Counts:
    return x * np.log(np.maximum(x, 1e-300, dtype=float))
