"""Simulated students, whose beliefs and noise are known."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.options import checked
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

MOST_ACTIONS = 20_000_000
CELLS_AT_A_TIME = 1_000_000
TEST_ITEMS = 20


@dataclass(frozen=True, eq=False)
class SimulatedClass:
    first_beliefs: np.ndarray  # by (student, topic)
    last_beliefs: np.ndarray
    betas: np.ndarray
    scores: np.ndarray  # percent
    steps: np.ndarray  # rows of student, episode, step, state (-1 if not seen), action


class Dice:
    """Draws the outcomes of moves."""

    def __init__(self, task: Task, random: np.random.Generator) -> None:
        self._random = random
        outcomes = np.array([outcome for move in task.outcomes for outcome in move])
        self._next, self._rewards = outcomes[:, 0].astype(int), outcomes[:, 2]
        self._running = np.cumsum(outcomes[:, 1])
        self._bounds = np.cumsum([0, *map(len, task.outcomes)])

    def roll(self, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Next states and rewards."""
        # Each move's probabilities add up to 1, and move 0 has none.
        drawn = np.searchsorted(self._running, moves - self._random.random(len(moves)))
        drawn = np.clip(drawn, self._bounds[moves], self._bounds[moves + 1] - 1)
        return self._next[drawn], self._rewards[drawn]


def simulate(
    task: Task,
    planner: Planner,
    *,
    students: int,
    episodes: int,
    longest: int,
    betas: np.ndarray,
    planned: bool,
    correct: float | None,
    learners: float,
    learn_after: int,
    seed: int,
    progress: Progress = no_progress,
) -> SimulatedClass:
    """Each student draws a beta, and for each topic a belief from the prior.

    With `correct`, that is the chance of the correct belief, and the others share the rest.
    The share `learners` hold every correct belief after `learn_after` episodes.
    Those who see states act in the true task; those who plan follow a path that they imagine.
    """
    if students * episodes * longest > MOST_ACTIONS:
        raise InputError(
            f"Simulate at most {MOST_ACTIONS:,} actions in all (students times episodes times "
            f"{longest:,} steps)."
        )
    if correct is not None:
        checked("correct", correct, 0, 1)
    random = np.random.default_rng(seed)
    beliefs = np.column_stack([_draw(t.prior, correct, students, random) for t in task.topics])
    drawn_betas = random.choice(betas, students)
    play = partial(_play, task, planner, longest, planned, random)
    learns = np.zeros(students, dtype=bool)
    if learners:
        learns[random.permutation(students)[: round(learners * students)]] = True
    steps = play(beliefs, drawn_betas, episodes, part_of(progress, 0, 1 - learners / 2))
    if learns.any():
        some, left = np.flatnonzero(learns), episodes - learn_after
        later = play(
            0 * beliefs[some], drawn_betas[some], left, part_of(progress, 1 - learners / 2, 1)
        )
        later[:, 0], later[:, 1] = some[later[:, 0]], later[:, 1] + learn_after
        steps = np.vstack([steps[~learns[steps[:, 0]] | (steps[:, 1] < learn_after)], later])
    last_beliefs = beliefs * ~learns[:, None]
    ability = 0.9 - 0.5 * (last_beliefs > 0).mean(axis=1)
    scores = 100 * random.binomial(TEST_ITEMS, ability) // TEST_ITEMS
    steps = steps[np.lexsort(steps.T[2::-1])]
    return SimulatedClass(beliefs, last_beliefs, drawn_betas, scores, steps)


def _play(
    task: Task,
    planner: Planner,
    longest: int,
    planned: bool,
    random: np.random.Generator,
    beliefs: np.ndarray,
    betas: np.ndarray,
    episodes: int,
    progress: Progress,
) -> np.ndarray:
    """The steps of students who keep these beliefs and betas, in no order."""
    dice, parts, students = Dice(task, random), [], len(betas)
    size = max(1, CELLS_AT_A_TIME // task.true_moves.size)
    for beta in np.unique(betas):
        alike = np.flatnonzero(betas == beta)
        for some in np.split(alike, range(size, len(alike), size)):
            done = (np.sum(betas < beta) + np.searchsorted(alike, some[0])) / students
            distinct, held = np.unique(beliefs[some], axis=0, return_inverse=True)
            moves = task.believed_moves(distinct)
            stage = part_of(progress, done, done + len(some) / students)
            log_policy, _ = planner.log_policies(task, moves, np.array([beta]), progress=stage)
            held = np.repeat(held.ravel(), episodes)
            run, step, state, action = _run(
                task, log_policy[:, :, 0], held, moves if planned else None, longest, dice, random
            )
            state[planned & (step > 0)] = -1
            parts.append(
                np.column_stack([some[run // episodes], run % episodes, step, state, action])
            )
    return np.concatenate(parts)


def _draw(
    prior: np.ndarray, correct: float | None, students: int, random: np.random.Generator
) -> np.ndarray:
    if correct is not None:
        wrong = prior[1:] if prior[1:].any() else np.ones(len(prior) - 1)
        prior = np.array([correct, *(1 - correct) * wrong / wrong.sum()])
    return random.choice(len(prior), students, p=prior)


def _run(
    task: Task,
    log_policy: np.ndarray,
    held: np.ndarray,
    imagined: np.ndarray | None,
    longest: int,
    dice: Dice,
    random: np.random.Generator,
) -> np.ndarray:
    """Play an episode for each hypothesis in `held`. Returns rows for run, step, state, action."""
    runs, states = np.arange(len(held)), random.choice(task.starts, len(held))
    taken = []
    for step in range(longest):
        chances = log_policy[:, states, held[runs]]
        actions = (chances + random.gumbel(size=chances.shape)).argmax(axis=0)
        taken.append([runs, np.full(len(runs), step), states, actions])
        if imagined is None:
            states, _ = dice.roll(task.true_moves[actions, states])
        else:
            states, _ = dice.roll(imagined[held[runs], actions, states])
        going = states < task.live_states
        runs, states = runs[going], states[going]
        if not len(runs):
            break
    return np.hstack(taken)
