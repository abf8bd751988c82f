"""Simulated students, whose beliefs and noise are known."""

import numpy as np

from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.names import checked
from orangecontrib.edm.core.beliefs.tasks.task import Task
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, in_turn, part_of, rising

MOST_ACTIONS = 20_000_000
CELLS_AT_A_TIME = 1_000_000
# The simulated test is made up: a student's chance on each item falls with their misconceptions.
TEST_ITEMS = 20
BEST_CHANCE, LOSS_IF_ALL_WRONG = 0.9, 0.5
WAVERING_RATE = 0.5  # the chance that a wavering student acts on a misconception in an episode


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


class Simulator:
    """Those who see states act in the true task, and those who plan follow a path they imagine."""

    def __init__(
        self, task: Task, planner: Planner, seed: int, longest: int, *, planned: bool
    ) -> None:
        self._task, self._planner, self._planned = task, planner, planned
        self._longest = checked("longest", longest, 1, whole=True)
        self._random = np.random.default_rng(checked("seed", seed, 0, whole=True))
        self._dice = Dice(task, self._random)

    def draw_class(
        self, students: int, episodes: int, betas: np.ndarray, correct: float | None
    ) -> None:
        """Give each student one of the `betas`, and for each topic a belief from the prior.

        With `correct`, that is the chance of the correct belief, and the others share the rest.
        """
        students = checked("students", students, 1, whole=True)
        self.episodes = checked("episodes", episodes, 1, whole=True)
        if students * episodes * self._longest > MOST_ACTIONS:
            raise InputError(
                f"Simulate at most {MOST_ACTIONS:,} actions in all (students times episodes times "
                f"{self._longest:,} steps)."
            )
        drawn = []
        for topic in self._task.topics:
            prior = topic.prior
            if correct is not None:
                wrong = prior[1:] if prior[1:].any() else np.ones(len(prior) - 1)
                correct = checked("correct", correct, 0, 1)
                prior = np.append(correct, (1 - correct) * wrong / wrong.sum())
            drawn.append(self._random.choice(len(prior), students, p=prior))
        self.first_beliefs = np.column_stack(drawn)  # by (student, topic)
        self.betas = self._random.choice(betas, students)

    def play(
        self,
        learners: float,
        learn_after: int,
        recovering: float,
        wavering: float,
        progress: Progress,
    ) -> np.ndarray:
        """Rows of student, episode, step, state (-1 if not seen) and action, in order.

        The share `learners` hold every correct belief after `learn_after` episodes. The other
        two shares are drawn independently of it, and of each other.
        """
        learns = self._choose("learners", learners)
        self.recovers = self._choose("recovering", recovering)
        self.wavers = self._choose("wavering", wavering)
        if learners:
            if self.episodes < 2:
                raise InputError("Students learn between episodes. Simulate at least two.")
            learn_after = checked("learn_after", learn_after, 1, self.episodes - 1, whole=True)
        self.last_beliefs = self.first_beliefs * ~learns[:, None]
        everyone, middle = np.arange(len(learns)), 1 - learners / 2
        steps = self._steps(everyone, self.first_beliefs, 0, part_of(progress, 0, middle))
        if learns.any():
            stage = part_of(progress, middle, 1)
            later = self._steps(everyone[learns], self.last_beliefs, learn_after, stage)
            is_replaced = learns[steps[:, 0]] & (steps[:, 1] >= learn_after)
            steps = np.vstack([steps[~is_replaced], later])
        return steps[np.lexsort(steps.T[2::-1])]

    def test_scores(self) -> np.ndarray:
        """In percent, after play."""
        chances = BEST_CHANCE - LOSS_IF_ALL_WRONG * (self.last_beliefs > 0).mean(axis=1)
        return 100 * self._random.binomial(TEST_ITEMS, chances) // TEST_ITEMS

    def _choose(self, name: str, share: float) -> np.ndarray:
        """Marks this share of the students."""
        chosen = np.zeros(len(self.betas), dtype=bool)
        if checked(name, share, 0, 1):
            chosen[self._random.permutation(len(chosen))[: round(share * len(chosen))]] = True
        return chosen

    def _steps(
        self, students: np.ndarray, beliefs: np.ndarray, first_episode: int, progress: Progress
    ) -> np.ndarray:
        """The steps of these students from that episode on, in no order."""
        size = max(1, CELLS_AT_A_TIME // self._task.true_moves.size)
        groups = []
        for beta in np.unique(self.betas[students]):
            alike = students[self.betas[students] == beta]
            groups += np.split(alike, range(size, len(alike), size))
        parts = []
        for group, stage in in_turn(groups, progress):
            who, when = np.meshgrid(group, range(first_episode, self.episodes), indexing="ij")
            parts += self._run(who.ravel(), when.ravel(), beliefs, stage)
        return np.concatenate(parts)

    def _run(
        self, students: np.ndarray, episodes: np.ndarray, beliefs: np.ndarray, progress: Progress
    ) -> list[np.ndarray]:
        """Play these episodes, of students who have the same beta, side by side."""
        progress = rising(progress)
        task = self._task
        held, beta = beliefs[students], self.betas[students[:1]]  # by (episode, topic)
        wavers = self.wavers[students]
        held[wavers] *= self._random.random(held[wavers].shape) < WAVERING_RATE
        states = self._random.choice(task.starts, len(held))
        going = np.arange(len(held))  # the episodes that have not ended
        solved = np.empty(0)
        taken = []
        for step in range(self._longest):
            if not np.array_equal(held, solved):
                solved = held.copy()
                distinct, hypotheses = np.unique(held, axis=0, return_inverse=True)
                believed = task.believed_moves(distinct)
                log_policy, _ = self._planner.log_policies(task, believed, beta, progress=progress)
            own = hypotheses.ravel()[going]
            chances = log_policy[:, states, 0, own]
            actions = (chances + self._random.gumbel(size=chances.shape)).argmax(axis=0)
            seen = -1 if self._planned and step else states
            columns = np.broadcast_arrays(students[going], episodes[going], step, seen, actions)
            taken.append(np.column_stack(columns))
            expected = believed[own, actions, states]
            moves = expected if self._planned else task.true_moves[actions, states]
            # A student who recovers drops a belief for the episode, once they have seen it fail.
            failed = np.flatnonzero((moves != expected) & self.recovers[students[going]])
            disproved = task.is_wrong_about[actions[failed], states[failed]].argmax(axis=1)
            held[going[failed], task.topic_of[disproved]] = 0
            states, _ = self._dice.roll(moves)
            is_live = states < task.live_states
            going, states = going[is_live], states[is_live]
        return taken
