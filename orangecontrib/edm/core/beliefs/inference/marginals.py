"""Each belief's probability alone, for the many parts of logs that a change of beliefs makes.

With buttons, this is the sum of `weighing.py` in single precision and with no search for the most
probable hypothesis, which is several times quicker and good to about 2e-4.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import sparse

from orangecontrib.edm.core.beliefs.inference.choices import Choices
from orangecontrib.edm.core.beliefs.inference.posterior import PosteriorEngine
from orangecontrib.edm.core.beliefs.inference.weighing import Priors, split_counts
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO, log_of
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE
from orangecontrib.edm.core.progress import Progress, part_of

NEGLIGIBLE = np.log(1e-5)  # of a unit's evidence, for a bound that is seldom near
SAFE_LOG_RANGE = 60  # exp(-87) is the smallest single-precision number held in full
LOWEST_LOG = -1e30
BLOCK_CELLS = 6_000_000


class Marginals(NamedTuple):
    log_evidence: np.ndarray
    log_random: np.ndarray
    beliefs: np.ndarray  # by (unit, belief)
    betas: np.ndarray  # by (unit, beta)

    def take(self, units: np.ndarray) -> "Marginals":
        return Marginals(*(each[units] for each in self))


def marginals(
    engine: PosteriorEngine, priors: Priors, choices: Choices, progress: Progress
) -> Marginals:
    solution, size = engine.solution, len(choices)
    widths = len(solution.task.prior), len(solution.betas)
    found = Marginals(*np.empty((2, size)), *(np.empty((size, width)) for width in widths))
    buttons = len(solution.hypotheses.buttons)
    needs_engine = choices.has_plans | (not buttons or len(solution.betas) == 1)
    quick = np.flatnonzero(~needs_engine)
    share = len(quick) / max(size, 1)
    block = max(1, BLOCK_CELLS // (solution.hypotheses.worlds * widths[1] * (buttons + 1)))
    for start in range(0, len(quick), block):
        progress(share * start / len(quick))
        units = quick[start : start + block]
        some, ceilings = _by_button(priors[units], choices[units])
        needs_engine[units] = ceilings - some.log_evidence > SAFE_LOG_RANGE
        for whole, part in zip(found, some, strict=True):
            whole[units] = part
    rest, stage = np.flatnonzero(needs_engine), part_of(progress, share, 1)
    for places, posterior in engine.posteriors(priors[rest], choices[rest], stage):
        some = Marginals(
            posterior.log_evidence, posterior.log_random, posterior.probabilities, posterior.betas
        )
        for whole, part in zip(found, some, strict=True):
            whole[rest[places]] = part
    return found


def _by_button(priors: Priors, choices: Choices) -> tuple[Marginals, np.ndarray]:
    """Also gives each unit's ceiling on log weights, as `weigh_by_button` does."""
    solution, units = priors.solution, len(choices)
    task, (_, buttons, effects) = solution.task, priors.of_effects.shape
    pressed, others = split_counts(solution, choices)
    # The log priors of effects are added in the same product that adds the presses.
    log_effects = np.broadcast_to(log_of(priors.of_effects), (units, buttons, effects))
    log_effects = np.maximum(log_effects, LOWEST_LOG).swapaxes(0, 1).reshape(-1, effects)
    pressed = sparse.hstack([pressed, sparse.csr_array(log_effects)], "csr", np.float32)
    log_betas = log_of(priors.betas)

    # With beta 0 every hypothesis predicts the same, so the beliefs keep their priors.
    options = np.tile((task.true_moves != UNAVAILABLE).sum(axis=0), len(task.actions))
    at_random = priors.aimless_factor(choices) - choices.counts @ np.log(options)
    scale = highest = at_random + log_betas[:, 0]  # the sums below are in units of exp(scale)
    by_beta = np.zeros((units, len(solution.betas)))
    by_beta[:, 0] = 1
    by_belief, by_effect = np.zeros((units, len(task.prior))), np.zeros((units, buttons, effects))

    for family, of_worlds in zip(solution.families, priors.log_of_worlds, strict=True):
        button_tables, other_table = family.float32_log_policy
        base = (others @ other_table).reshape(units, -1, len(family))
        base += of_worlds[:, None] + log_betas[:, 1:, None]
        terms = [(pressed @ table).reshape(buttons, -1) for table in button_tables]
        best = reduce(np.maximum, terms)
        ceiling = base.reshape(units, -1) + best.sum(axis=0).reshape(units, -1)
        highest = np.maximum(highest, ceiling.max(axis=1))
        floor = scale + np.log(by_beta.sum(axis=1)) + NEGLIGIBLE - np.log(family.arrangements.count)
        cells = np.flatnonzero(ceiling >= floor[:, None])
        if not len(cells):
            continue
        scaled = np.empty((len(terms), buttons, len(cells)), dtype=np.float32)
        for slot, each in enumerate(terms):
            each.take(cells, axis=1, out=scaled[slot], mode="clip")
        scaled -= best.take(cells, axis=1)
        total, parts = family.arrangements.weigh(np.exp(scaled, out=scaled))

        log_mass = np.full(ceiling.shape, LOG_ZERO)
        log_mass.put(cells, ceiling.take(cells) + log_of(total.astype(float)))
        scale, earlier = np.maximum(scale, log_mass.max(axis=1)), scale
        for sums in by_beta, by_belief, by_effect:
            sums.T[:] *= np.exp(earlier - scale)
        mass = np.exp(log_mass - scale[:, None]).reshape(base.shape)
        by_beta[:, 1:] += mass.sum(axis=2)
        by_belief += mass.sum(axis=1) @ family.held
        unit, _, world = np.unravel_index(cells, mass.shape)
        factors = (mass.take(cells) / np.maximum(total, 1e-37)).astype(np.float32)
        for slot, part in enumerate(parts):
            places = unit * effects + family.effects[world, slot]
            layout = factors, places, np.arange(len(cells) + 1)
            summed = sparse.csc_array(layout, shape=(units * effects, len(cells))) @ part.T
            by_effect += summed.reshape(units, effects, buttons).swapaxes(1, 2)

    evidence = by_beta.sum(axis=1, keepdims=True)
    beliefs = by_belief + priors.shared_out(by_effect) + by_beta[:, :1] * priors.beliefs
    shares = np.clip(beliefs / evidence, 0, 1), by_beta / evidence
    return Marginals(scale + np.log(evidence[:, 0]), at_random, *shares), highest
