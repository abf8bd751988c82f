"""A task as a Markov decision process, with the beliefs that students may hold about it."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

Outcome = tuple[int, float, float]  # next state, probability, reward
UNAVAILABLE = 0  # the move that has no outcomes
CORRECT = "correct"  # what a topic's right belief is called, unless the sheet names it
_PART = re.compile(r"\s*([^=,;]+?)\s*=\s*([^=,;]+?)\s*(?:[,;]|$)")
_LONGEST_WITH_PARTS = 200


def texts(names: Iterable[str]) -> np.ndarray:
    """An array whose cells, when it is indexed, share their strings."""
    return np.array(list(names), dtype=object)


@dataclass(frozen=True, eq=False)
class Topic:
    """Beliefs that exclude each other. The first is the correct one.

    Belief b replaces the move of `actions[i]` in `states[i]` by `moves[b, i]`.
    """

    name: str
    beliefs: tuple[str, ...]
    prior: np.ndarray
    actions: np.ndarray
    states: np.ndarray
    moves: np.ndarray
    hints: tuple[str, ...]

    def parts(self) -> dict[str, tuple[str, ...]]:
        """For beliefs that are all named like 'width=2, height=3', each part's values."""
        parsed = [dict(_PART.findall(belief[:_LONGEST_WITH_PARTS])) for belief in self.beliefs]
        shared = [part for part in parsed[0] if all(part in parts for parts in parsed)]
        return {part: tuple(parts[part] for parts in parsed) for part in shared}


@dataclass(frozen=True, eq=False)
class Task:
    """`true_moves[action, state]` indexes `outcomes`. End states come last, and have no moves.

    Arrays over "all beliefs" list each topic's beliefs in turn.
    """

    states: tuple[str, ...]
    actions: tuple[str, ...]
    outcomes: list[tuple[Outcome, ...]]
    true_moves: np.ndarray
    starts: np.ndarray
    topics: tuple[Topic, ...]
    notes: tuple[str, ...]
    is_imagined: np.ndarray  # by state: whether it exists only in some student's head
    instruction: str

    @property
    def live_states(self) -> int:
        """How many states are not end states."""
        return self.true_moves.shape[1]

    @property
    def cell_shape(self) -> tuple[int, ...]:
        """Choices are counted by (whether their episode has had a mistake yet, action, state)."""
        return 2, *self.true_moves.shape

    @property
    def hypotheses(self) -> int:
        return math.prod(len(topic.beliefs) for topic in self.topics)

    @property
    def possible_starts(self) -> np.ndarray:
        """Where a student could be put next. A single start says nothing about that."""
        return self.starts if len(self.starts) > 1 else self.real_states

    @property
    def real_states(self) -> np.ndarray:
        """The states in which a student can really have to choose."""
        return np.flatnonzero(~self.is_imagined[: self.live_states])

    @cached_property
    def checksum(self) -> str:
        """The same for tasks in which every action really does the same, whatever it earns."""
        lines = (
            f"{self.states[state]}|{name}|{self.states[to]}|{chance:.6f}"
            for name, moves in zip(self.actions, self.true_moves, strict=True)
            for state in self.real_states
            for to, chance, _ in self.outcomes[moves[state]]
        )
        return f"{zlib.crc32(' '.join(sorted(lines)).encode()):08x}"

    @cached_property
    def spans(self) -> list[slice]:
        """Where each topic stands among all beliefs."""
        return list(map(slice, self.firsts, [*self.firsts[1:], len(self.prior)]))

    @cached_property
    def firsts(self) -> np.ndarray:
        """Where each topic's correct belief stands."""
        return np.flatnonzero(~self.is_misconception)

    @cached_property
    def topic_of(self) -> np.ndarray:
        return np.repeat(range(len(self.topics)), [len(topic.beliefs) for topic in self.topics])

    @cached_property
    def belief_names(self) -> np.ndarray:
        return texts(name for topic in self.topics for name in topic.beliefs)

    @cached_property
    def belief_labels(self) -> np.ndarray:
        return self.topic_names + ": " + self.belief_names

    @cached_property
    def topic_names(self) -> np.ndarray:
        """The topic of each belief."""
        return texts(topic.name for topic in self.topics)[self.topic_of]

    @cached_property
    def hints(self) -> list[str]:
        return [hint for topic in self.topics for hint in topic.hints]

    @cached_property
    def is_misconception(self) -> np.ndarray:
        return np.diff(self.topic_of, prepend=-1) == 0

    @cached_property
    def prior(self) -> np.ndarray:
        return np.concatenate([topic.prior for topic in self.topics])

    @cached_property
    def transitions(self) -> sparse.csr_array:
        """The probability of each next state (column) after each move (row)."""
        moves = np.repeat(range(len(self.outcomes)), [*map(len, self.outcomes)])
        following, probability, _ = np.array([each for move in self.outcomes for each in move]).T
        shape = len(self.outcomes), len(self.states)
        return sparse.csr_array((probability, (moves, following.astype(int))), shape=shape)

    @cached_property
    def rewards(self) -> np.ndarray:
        """The expected reward of each move."""
        return np.array([sum(p * reward for _, p, reward in move) for move in self.outcomes], float)

    @cached_property
    def likeliest_next(self) -> np.ndarray:
        """The state that each move most probably leads to."""
        return self.transitions.argmax(axis=1).ravel()

    def by_topic(self, combine: np.ufunc, by_belief: np.ndarray) -> np.ndarray:
        """Combine the beliefs of each topic, which lie along the last axis."""
        return combine.reduceat(by_belief, self.firsts, axis=-1)

    @cached_property
    def single_moves(self) -> np.ndarray:
        """By (belief, action, state): the moves of a student who is right about all else."""
        held = np.eye(len(self.topics), dtype=int)[self.topic_of]
        places = np.arange(len(held)) - self.firsts[self.topic_of]
        return self.believed_moves(held * places[:, None])

    @cached_property
    def is_wrong_about(self) -> np.ndarray:
        """By (action, state, belief): whether the belief gets that move wrong."""
        return np.moveaxis(self.single_moves != self.true_moves, 0, -1)

    def possible_moves(self, action: int, states: list[int]) -> set[int]:
        """The moves that the action makes in any of these states, under any belief."""
        return set(self.single_moves[:, action, states].ravel().tolist())

    def live_after(self, moves: Iterable[int]) -> list[int]:
        """The states in which play can go on after any of these moves."""
        following = {state for move in moves for state, _, _ in self.outcomes[move]}
        return sorted(state for state in following if state < self.live_states)

    def believed_moves(self, beliefs: np.ndarray) -> np.ndarray:
        """Moves by (hypothesis, action, state), for beliefs by (hypothesis, topic)."""
        moves = np.repeat(self.true_moves[None], len(beliefs), axis=0)
        for topic, held in zip(self.topics, beliefs.T, strict=True):
            moves[:, topic.actions, topic.states] = topic.moves[held]
        return moves
