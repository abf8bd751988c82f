"""Students who press at random and never take the action that finishes, such as 'land'.

Beta 0 expects them to finish now and then, so it explains them worse than a hypothesis under
which finishing never pays, and they would be given that hypothesis's beliefs with confidence.
"""

import numpy as np

from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task


def aimless_advantage(task: Task) -> np.ndarray | None:
    """By (action, state): the log of how much likelier a choice is for them than under beta 0.

    An action finishes if it can end the episode wherever it is available. None if none does, or
    if that leaves nothing to choose among: repeating the one other action is not aimless.
    """
    available = task.true_moves != UNAVAILABLE
    can_end = task.transitions[:, task.live_states :].sum(axis=1) > 0
    finishes = (can_end[task.true_moves] == available).all(axis=1)
    if not finishes.any() or available[~finishes].sum(axis=0).max() < 2:
        return None
    ratio = available.sum(axis=0) / np.maximum(available[~finishes].sum(axis=0), 1)
    return np.where(finishes[:, None], LOG_ZERO, np.log(ratio))
