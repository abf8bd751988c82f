"""The values of beta that are tried. Beta is per unit of reward, so they follow the task."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.errors import InputError

USUAL_BETAS = (0, 0.25, 0.5, 1, 2, 4, 8)
USUAL_COSTS = (0.1, 10)  # the usual betas suit mistakes that cost this much
MOST_BETAS = 100

Betas = Sequence[float] | float | str | None


def cost_of_a_mistake(task: Task, discount: float) -> float:
    """The median value lost by choosing a worse action than the best, in the true task."""
    # With no discount, values may grow without end, and would then say nothing of the scale.
    for planner in Planner(discount, "max"), Planner(backup="max"):
        log_policy, unsettled = planner.log_policies(task, task.true_moves[None], np.ones(1))
        if not unsettled:
            break
    lost = (log_policy.max(axis=0) - log_policy)[..., 0, 0][task.true_moves != UNAVAILABLE]
    lost = lost[lost > 1e-6 * np.abs(task.rewards).max()]
    return float(np.median(lost)) if len(lost) else 1.0


def choose_betas(task: Task, discount: float, betas: Betas) -> tuple[np.ndarray, list[str]]:
    """The betas given, or ones that suit the rewards, and what the user should know of them."""
    cost = cost_of_a_mistake(task, discount)
    unit = 1 if USUAL_COSTS[0] <= cost <= USUAL_COSTS[1] else 10.0 ** round(np.log10(cost))
    suited = np.array(USUAL_BETAS) / unit
    situation = f"A typical mistake in this task costs {cost:.3g}"
    listed = ", ".join(f"{beta:g}" for beta in suited)
    if betas is None:
        return suited, [] if unit == 1 else [
            f"{situation}, so the betas used are {listed} (Sureness)."
        ]
    given = _checked(betas)
    positive = given[given > 0] * cost
    if len(positive) and (positive.max() < 0.05 or positive.min() > 20):
        return given, [
            f"{situation}, which the betas given under Sureness do not suit. Try {listed}."
        ]
    return given, []


def _checked(betas: Betas) -> np.ndarray:
    try:
        given = np.array(_split(betas) if isinstance(betas, str) else betas, dtype=float).ravel()
    except (ValueError, TypeError):
        given = np.empty(0)
    if not 0 < len(given) <= MOST_BETAS or not ((given >= 0) & (given < 1e12)).all():
        raise InputError(
            f"Give 1 to {MOST_BETAS} betas, each 0 or more, with spaces between them: 0.5 1 2."
        )
    return given


def _split(typed: str) -> list[str]:
    """A comma between digits is a decimal comma, unless the text has decimal points."""
    if "." in typed:
        return typed.replace(",", " ").replace(";", " ").split()
    parts = [part.strip(",") for part in typed.replace(";", " ").split()]
    if len(parts) == 1 and "," in parts[0] and not parts[0].startswith("0,"):
        return []  # 1,5 could be one number or two
    return [part.replace(",", ".") for part in parts]
