"""Learning the prior from the class itself, by expectation maximisation."""

import numpy as np
from scipy.special import logsumexp

from orangecontrib.edm.core.beliefs.inference.choices import Choices
from orangecontrib.edm.core.beliefs.inference.posterior import Posterior, PosteriorEngine
from orangecontrib.edm.core.beliefs.inference.weighing import Priors, weigh_listed
from orangecontrib.edm.core.beliefs.planning.policies import log_of
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, part_of

SETTLED = 0.002
MOST_ROUNDS = 200
MOST_KEPT = 250_000_000  # units with plans, times hypotheses


def learn_prior(engine: PosteriorEngine, choices: Choices, progress: Progress) -> np.ndarray:
    """Repeat prior = (sum of posteriors + 1 / beliefs of the topic) / (units + 1)."""
    solution, task = engine.solution, engine.solution.task
    planned = choices.has_plans
    setup = 0.8 * planned.mean()
    kept = _plan_likelihoods(engine, choices[np.flatnonzero(planned)], part_of(progress, 0, setup))
    seen = choices[np.flatnonzero(~planned)]
    even = 1 / np.bincount(task.topic_of)[task.topic_of]
    prior = task.prior
    for done in range(MOST_ROUNDS):
        # The number of rounds is not known, so each takes a share of what is left.
        stage = part_of(progress, *(1 - (1 - setup) * 0.85 ** np.array([done, done + 1])))
        priors = Priors(solution, prior)
        posteriors = np.empty((len(seen), len(prior)))
        for units, posterior in engine.posteriors(priors, seen, stage):
            posteriors[units] = posterior.probabilities
        total = posteriors.sum(axis=0)
        if kept:
            terms = priors.terms(Choices(0 * choices.counts[:1], [()]))
            log_priors = [each.listed(0)[:, :1] for each in terms]
        for likelihoods in kept:
            stage(1)
            listed = map(np.add, log_priors, likelihoods)
            weights = [*map(weigh_listed, solution.families, listed)]
            total += Posterior(Priors(solution, prior, np.ones(1)), terms, weights).probabilities[0]
        prior, before = (total + even) / (len(choices) + 1), prior
        if np.abs(prior - before).max() < SETTLED:
            break
    return prior


def _plan_likelihoods(
    engine: PosteriorEngine, choices: Choices, progress: Progress
) -> list[list[np.ndarray]]:
    """Each hypothesis's log likelihood with beta summed out: too slow to redo every round."""
    solution = engine.solution
    fitting = MOST_KEPT * len(solution.betas) // engine.listed_cells
    if len(choices) > max(fitting, 1):
        raise InputError(
            f"With plans typed in advance, this task's prior can be learned from {fitting:,} "
            f"students or episodes at most, and there are {len(choices):,}. Use the sheet's prior."
        )
    flat = Priors.flat(solution)
    log_weights = log_of(solution.beta_weights)[:, None]
    kept = []
    for unit in range(len(choices)):
        stage = part_of(progress, unit / len(choices), (unit + 1) / len(choices))
        _, listed = engine.listed(flat, choices[np.array([unit])], stage)
        summed = [logsumexp(each + log_weights, axis=1, keepdims=True) for each in listed]
        highest = max(each.max() for each in summed)
        kept.append([np.maximum(each - highest, -1e30).astype(np.float32) for each in summed])
    return kept
