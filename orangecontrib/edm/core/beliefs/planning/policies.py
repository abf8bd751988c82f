"""What a student who holds a hypothesis, and plans with some noise, would choose.

    Q(s, a) = sum over s' of T(s' | s, a) [r(s, a, s') + discount V(s')]
    P(a | s) is proportional to exp(beta Q(s, a))

V is the mean of Q under P (the noisy backup) or its maximum (the max backup), and 0 in end
states. The noisy equations can have several solutions; ours is the one reached from V = 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import cpu_count
from scipy import sparse

from orangecontrib.edm.core.beliefs.tasks.names import checked
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import MOST_THREADS, one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising

LOG_ZERO = -1e100  # Unlike infinity, it can be subtracted from itself and multiplied by 0.
TOLERANCE = 1e-8

# These were chosen by timing the built-in tasks and mazes. They do not change the solution.
NEAR = 0.01  # how close beta V must be to its limit before sweeps are skipped
FEWEST_SKIPPED_SWEEPS = 2
ROUNDS = 10
SWEEPS_PER_CHECK = 4
STILL_MOVING = 0.6  # Settled columns are set aside once no more than this share is left.
BATCH_CELLS = 100_000  # A batch of this size stays in the processor's cache.
BATCHES_FOR_THREADS = 8

USUAL_BETAS = (0, 0.25, 0.5, 1, 2, 4, 8)
USUAL_COSTS = (0.1, 10)  # The usual betas suit mistakes that cost this much.
USEFUL_LOG_ODDS = (0.05, 20)  # against a typical mistake: from nearly random to nearly certain
MOST_BETAS = 100

Betas = Sequence[float] | float | str | None


def map_parts(work: Callable[..., Any], parts: Sequence[Any], *, heavy: bool) -> list[Any]:
    """Share array work among the cores, if it is `heavy`. Light work would only queue."""
    if not heavy or len(parts) < 2:
        return list(map(work, parts))
    with one_blas_thread(), ThreadPoolExecutor(min(cpu_count(), MOST_THREADS)) as pool:
        return list(pool.map(work, parts))


def log_of(values: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(values), LOG_ZERO)


@dataclass(frozen=True)
class Planner:
    """How students are taken to plan."""

    discount: float = 0.95
    backup: str = "noisy"

    def __post_init__(self) -> None:
        checked("discount", self.discount, 0, 1)
        if self.backup not in ("noisy", "max"):
            raise InputError(f"The backup must be 'noisy' or 'max', not '{self.backup}'.")

    def log_policies(
        self,
        task: Task,
        moves: np.ndarray,
        betas: np.ndarray,
        *,
        copies: np.ndarray | None = None,
        progress: Progress = no_progress,
    ) -> tuple[np.ndarray, int]:
        """Log P by (action, state, beta, hypothesis), and how many solutions did not settle.

        `moves` is indexed by (hypothesis, action, state). An action with several `copies` stands
        for that many equal actions, and its P is that of one of them.
        """
        count, actions, states = moves.shape
        copies = np.ones(actions) if copies is None else copies
        result = np.empty((actions, states, len(betas), count))
        is_noisy = self.backup == "noisy"
        positive = betas[betas > 0]
        # The max backup's values do not depend on beta, so one solution serves them all.
        solved = positive if is_noisy else np.ones(1)
        size = max(16, BATCH_CELLS // (actions * states * max(1, len(solved))))
        lookahead = _lookahead(task, self.discount)
        progress = rising(progress)

        def solve_batch(start: int) -> int:
            batch = np.ascontiguousarray(moves[start : start + size].transpose(1, 2, 0))
            width = batch.shape[2]
            stage = part_of(progress, start / count, (start + width) / count)
            backup = _Backup(lookahead, np.tile(batch, len(solved)), copies if is_noisy else None)
            scores, unsettled = self._solve(task, backup, solved.repeat(width), stage)
            scores -= scores.max(axis=0)
            by_beta = iter(np.split(scores, max(1, len(solved)), axis=-1))
            for place, beta in enumerate(betas):
                if beta == 0:
                    own = np.where(batch == UNAVAILABLE, LOG_ZERO, 0.0)
                else:
                    own = next(by_beta) if is_noisy else beta * scores
                log_total = np.log(np.tensordot(copies, np.exp(own), 1))
                result[:, :, place, start : start + width] = own - log_total
            return unsettled

        starts = range(0, count, size)
        return result, sum(map_parts(solve_batch, starts, heavy=len(starts) >= BATCHES_FOR_THREADS))

    def _solve(
        self, task: Task, backup: _Backup, betas: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, int]:
        """Beta Q by (action, state, column). Columns that have settled are set aside."""
        result = np.empty((*backup.shape, len(betas)))
        if not len(betas):
            return result, 0
        largest = np.abs(task.rewards).max() or 1.0
        # Rounding would keep huge rewards from settling, and tiny ones would settle at once.
        tolerance = TOLERANCE * np.clip(1, largest / 1000, largest) * betas
        going = np.arange(len(betas))
        values = np.vstack([np.zeros(result.shape[1:]), betas])
        stride = np.ones(len(betas))
        earlier = np.full(len(betas), np.inf)  # the size of the change a round ago
        patience = self._patience()
        change = np.empty(0)
        for check in range(1, ROUNDS * patience + 1):
            progress(1 - len(going) / len(betas))
            for _ in range(SWEEPS_PER_CHECK):
                before, change = change, backup.sweep(values)
                change -= values[:-1]
                values[:-1] += change if check <= patience else change * stride[going]
            size = np.abs(change).max(axis=0)
            if check <= patience:
                values[:-1] += change * _steps_left(before, change, size)
            if check % patience == 0:
                # Values that swing about instead of settling are calmed by shorter steps.
                reverses = (change * before).sum(axis=0) < 0
                stalls = size > 0.9 * earlier[going]
                stride[going[reverses | stalls]] /= 4
                earlier[going] = size
            moving = size >= tolerance[going]
            if moving.mean() <= STILL_MOVING or check == ROUNDS * patience:
                result[..., going] = backup.scores(values)
                going, values = going[moving], values.compress(moving, axis=1)
                if not len(going):
                    break
                backup.keep(moving)
        return result, len(going)

    def _patience(self) -> int:
        """Checks in a round: twice what the discount alone would need to reach the tolerance."""
        discount = 0.95 if self.discount == 1 else np.clip(self.discount, 0.95, 0.998)
        return math.ceil(2 * math.log(TOLERANCE) / math.log(discount) / SWEEPS_PER_CHECK)


def _steps_left(before: np.ndarray, change: np.ndarray, size: np.ndarray) -> np.ndarray:
    """For each column, how many times its last change is still to come, or 0 if that is unclear.

    Close to a solution, each change is a steady fraction of the one before, so the rest add up
    as a geometric series. Skipping ahead any earlier could lead to another solution.
    """
    with np.errstate(all="ignore"):
        ratio = np.einsum("sc,sc->c", change, before) / np.einsum("sc,sc->c", before, before)
        misfit = np.abs(change - ratio * before).max(axis=0)
        steps = ratio / (1 - ratio)
        is_steady = (misfit < (1 - ratio) * size) & (steps > FEWEST_SKIPPED_SWEEPS)
        return np.where(is_steady & (size * steps < NEAR), steps, 0)


def _lookahead(task: Task, discount: float) -> sparse.csr_array:
    """The matrix that turns the column (beta V of each state, beta) into beta Q of each move."""
    rewards = task.rewards.copy()
    rewards[UNAVAILABLE] = LOG_ZERO
    ahead = discount * task.transitions[:, : task.live_states]
    return sparse.hstack([ahead, sparse.csr_array(rewards[:, None])], format="csr")


class _Backup:
    """One Bellman backup for moves by (action, state, column); the max backup if no `copies`."""

    def __init__(
        self, lookahead: sparse.csr_array, moves: np.ndarray, copies: np.ndarray | None
    ) -> None:
        is_used = np.zeros(lookahead.shape[0], dtype=bool)
        is_used[moves] = True
        self.shape, self._copies = moves.shape[:2], copies
        self._matrix = lookahead[np.flatnonzero(is_used)]
        self._rows = (np.cumsum(is_used) - 1).take(moves)
        self.keep(np.ones(moves.shape[-1], dtype=bool))

    def keep(self, columns: np.ndarray) -> None:
        self._rows = self._rows.compress(columns, axis=-1)
        count = self._rows.shape[-1]
        self._places = self._rows * count + np.arange(count)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return (self._matrix @ values).take(self._places)

    def sweep(self, values: np.ndarray) -> np.ndarray:
        scores = self.scores(values)
        best = scores.max(axis=0)
        if self._copies is not None:
            scores -= best
            regrets = scores.reshape(len(scores), -1)
            weights = np.exp(regrets)
            regrets *= weights
            best += ((self._copies @ regrets) / (self._copies @ weights)).reshape(best.shape)
        return best


def choose_betas(task: Task, discount: float, betas: Betas) -> tuple[np.ndarray, list[str]]:
    """The betas given, or ones that suit the rewards, and what the user should know of them.

    Beta is per unit of reward, so the usual ones are scaled by a power of ten if need be.
    """
    cost = _cost_of_a_mistake(task, discount)
    unit = 1 if USUAL_COSTS[0] <= cost <= USUAL_COSTS[1] else 10.0 ** round(np.log10(cost))
    suited = np.array(USUAL_BETAS) / unit
    situation = f"A typical mistake in this task costs {cost:.3g}"
    listed = ", ".join(f"{beta:g}" for beta in suited)
    if betas is None:
        note = f"{situation}, so the betas used are {listed} (Sureness)."
        return suited, [] if unit == 1 else [note]
    given = _read_betas(betas)
    log_odds = given[given > 0] * cost
    lowest, highest = USEFUL_LOG_ODDS
    is_unsuited = len(log_odds) and (log_odds.max() < lowest or log_odds.min() > highest)
    note = f"{situation}, which the betas given under Sureness do not suit. Try {listed}."
    return given, [note] if is_unsuited else []


def _cost_of_a_mistake(task: Task, discount: float) -> float:
    """The median value lost by choosing a worse action than the best, in the true task."""
    # With no discount, values may grow without end, and would then say nothing of the scale.
    for planner in Planner(discount, "max"), Planner(backup="max"):
        log_policy, unsettled = planner.log_policies(task, task.true_moves[None], np.ones(1))
        if not unsettled:
            break
    lost = (log_policy.max(axis=0) - log_policy)[..., 0, 0][task.true_moves != UNAVAILABLE]
    lost = lost[lost > 1e-6 * np.abs(task.rewards).max()]
    return float(np.median(lost)) if len(lost) else 1.0


def _read_betas(betas: Betas) -> np.ndarray:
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
