"""The kinds of player that a student may be: a beta and a manner, which are summed out.

The players of Rafferty, LaMar and Griffiths' paper (2015) are steady: they act on their beliefs in
every choice. Real players depart from that in three ways.

Some act on their beliefs only at a rate, and otherwise choose as if they had no misconception:

    P(a | s) = rate P(a | s, their beliefs) + (1 - rate) P(a | s, the correct beliefs)

The rate changes once an episode has had a mistake. A recovering player mostly tries the faulty rule
first, sees it fail, and does the right thing. A wavering player often does without the rule, but
keeps to it for the episode once they have taken it up. Mistakes can be read off the log, whatever
the player believes, so the likelihood is still a product over counted choices. A plan shows its
maker nothing until it is whole, so it follows their beliefs throughout.

Some give answers that nobody foresaw, which the task joins in a catch-all action such as "other".
That action is as likely for one player as for another, so it is left out of the likelihood.

Some are aimless: they press at random, and never take an action that finishes, such as "land".
"""

import numpy as np

from orangecontrib.edm.core.beliefs.inference.choices import UnitChoices
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO, log_of
from orangecontrib.edm.core.beliefs.planning.solution import TELLING, Solution
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task

# Players whose beta allows no other manner, such as 0, count apart. Otherwise a class with few of
# them would seem to have few steady players.
ONLY_STEADY, STEADY, RECOVERING, WAVERING = range(4)
LOWEST_LOG = -1e30  # Single precision can hold it, which it cannot `LOG_ZERO`.
UNLIKELIEST = 1e-100  # A probability that is divided by counts as at least this.
# These were chosen on simulated players, and on children's answers to questions on fractions.
RATES = np.array([[0.85, 0.25], [0.45, 0.9]])  # recovering, wavering: before a mistake, and after
GIVEN_BETA = np.array([1, 0.6, 0.2, 0.2])  # each manner's prior


class Players:
    """The first kinds are the steady ones, in the order of the solution's betas.

    Attributes
    ----------
    manner_of, beta_of, prior : by kind. A beta is given by its place.
    by_manner, by_beta : matrices that add up the kinds of each manner, and of each beta.
    shares : the prior of each manner.
    is_mistake : by (action, state), whether a misconception about that move makes it likelier.
    """

    def __init__(
        self, solution: Solution, *, unsteady: bool, catch_all: bool, aimless: bool
    ) -> None:
        """With none of the three, these are the paper's players."""
        self.solution = solution
        task, singles = solution.task, solution.singles
        places = np.arange(len(solution.betas))
        # The first beta is 0. Those who choose at random have no manner.
        varied = wavering = places[(places > 0) & unsteady]
        if solution.hypotheses.buttons:
            # Every kind is slow to weigh here, so just one is added: recovering, at one beta.
            varied, wavering = varied[solution.betas[varied] == singles.beta], varied[:0]
        self.beta_of = np.concatenate([places, varied, wavering])
        sizes = len(places), len(varied), len(wavering)
        self.manner_of = np.repeat([ONLY_STEADY, RECOVERING, WAVERING], sizes)
        self.manner_of[varied] = STEADY
        self.by_manner = np.eye(self.manner_of.max() + 1)[:, self.manner_of]
        self.by_beta = np.eye(len(places), dtype=np.float32)[:, self.beta_of]
        given_beta = GIVEN_BETA[self.manner_of]
        given_beta /= (self.by_beta @ given_beta)[self.beta_of]
        self.prior = solution.beta_weights[self.beta_of] * given_beta
        self.shares = np.maximum(self.by_manner @ self.prior, UNLIKELIEST)

        is_likelier = singles.log_policy > singles.log_policy[..., :1] + TELLING
        self.is_mistake = (is_likelier & task.is_wrong_about).any(axis=2) & unsteady
        available = task.true_moves != UNAVAILABLE
        log_even = np.tile(-log_of(available.sum(axis=0)), (len(task.actions), 1))
        is_foreseen = singles.log_policy.max(axis=2) > log_even + TELLING
        # The wrong options of one question are not foreseen either, but someone who guesses picks
        # them as often as the foreseen ones, so they are evidence.
        is_everywhere = available[:, task.real_states].mean(axis=1) > 0.5
        self.is_catch_all = is_everywhere & ~is_foreseen.any(axis=1) & catch_all
        self._log_even = log_even * ~self.is_catch_all[:, None]
        self._aimless = _aimless_advantage(task) if aimless else None

    def log_chances(self, log_policy: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """From log P by (..., cell, beta, world) to log P by (..., cell, kind, world)."""
        follows_mistake, actions, states = np.unravel_index(cells, self.solution.task.cell_shape)
        by_kind = log_policy.take(self.beta_of, axis=-2)
        for kind in np.flatnonzero(self.manner_of >= RECOVERING):
            rates = RATES[self.manner_of[kind] - RECOVERING, follows_mistake, None]
            as_correct = self.solution.log_correct[actions, states, self.beta_of[kind]]
            as_correct = (as_correct + np.log(1 - rates)).clip(LOWEST_LOG).astype(by_kind.dtype)
            as_believed = by_kind[..., kind, :] + np.log(rates, dtype=by_kind.dtype)
            # NumPy's logaddexp takes several times as long.
            smaller = np.exp(-np.abs(as_believed - as_correct))
            by_kind[..., kind, :] = np.maximum(as_believed, as_correct) + np.log1p(smaller)
        by_kind[..., self.is_catch_all[actions], :, :] = 0
        return by_kind

    def log_random(self, choices: UnitChoices) -> np.ndarray:
        """By unit: the log likelihood of the choices in seen states, if made at random."""
        return choices.total(self._log_even) + self.aimless_factor(choices)

    def aimless_factor(self, choices: UnitChoices) -> np.ndarray:
        """By unit: the log factor that adds aimless players to those with beta 0."""
        if self._aimless is None:
            return np.zeros(len(choices))
        advantage = self._aimless * ~self.is_catch_all[:, None]
        in_plans = [
            sum(advantage[plan.actions, plan.start].sum() for plan in plans)
            for plans in choices.plans
        ]
        return np.logaddexp(0, choices.total(advantage) + in_plans)


def _aimless_advantage(task: Task) -> np.ndarray | None:
    """By (action, state): the log of how much likelier a choice is if aimless than under beta 0.

    Beta 0 expects a player to finish now and then. So it explains an aimless one worse than a
    hypothesis under which finishing never pays, whose beliefs they would be given with confidence.

    An action finishes if it can end the episode wherever it is available. The result is None if
    none does, or if that leaves nothing to choose among.
    """
    available = task.true_moves != UNAVAILABLE
    can_end = task.transitions[:, task.live_states :].sum(axis=1) > 0
    finishes = (can_end[task.true_moves] == available).all(axis=1)
    left = available[~finishes].sum(axis=0)
    if not finishes.any() or left.max() < 2:
        return None
    return np.where(
        finishes[:, None], LOG_ZERO, log_of(available.sum(axis=0) / np.maximum(left, 1))
    )
