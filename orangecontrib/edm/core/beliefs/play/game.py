"""A person playing a task, and the record of what they did."""

from collections import Counter
from enum import Enum
from itertools import zip_longest
from secrets import token_hex
from typing import NotRequired, TypedDict
from zlib import crc32

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.play.simulation import Dice
from orangecontrib.edm.core.beliefs.tasks.log import PLAYER_KEY, STATED
from orangecontrib.edm.core.beliefs.tasks.task import UNAVAILABLE, Task
from orangecontrib.edm.core.errors import InputError

UNNAMED = "Me"


class Phase(Enum):
    """How an episode is played: move by move, as unlogged exploring, or as a plan typed ahead.

    Examples
    --------
    >>> play = Play(builtin_task("negative numbers"))
    >>> play.start(Phase.EXPLORE)
    >>> play.press("+1")
    >>> play.log() is None
    True
    """

    PLAY = "play"  # each action is logged with the state in which it was chosen
    EXPLORE = "explore"  # nothing is logged: an explorer is not making for the goal
    PLAN = "plan"  # actions are collected unseen, then carried out and logged together

    @property
    def following(self) -> "Phase":
        """Exploring and planning take turns."""
        return {Phase.EXPLORE: Phase.PLAN, Phase.PLAN: Phase.EXPLORE}.get(self, self)


class PlayedEpisode(TypedDict):
    """Plain values, so that a workflow can keep them. A plan has only its first state."""

    player: str
    states: list[str]
    actions: list[str]
    beliefs: dict[str, str]
    key: NotRequired[str]  # random; it tells namesakes apart from one player who saved twice


class Game:
    """Adds to `episodes`. `beliefs` holds what the player now says they believe, by topic."""

    def __init__(
        self, task: Task, episodes: list[PlayedEpisode], *, longest: int, seed: int | None = None
    ) -> None:
        self.task, self.episodes, self.longest = task, episodes, longest
        possible = np.argwhere(task.true_moves != UNAVAILABLE).tolist()
        self._choices = {(task.states[state], task.actions[action]) for action, state in possible}
        self.player = UNNAMED
        self.beliefs: dict[str, str] = {}
        self._random = np.random.default_rng(seed)
        self._dice = Dice(task, self._random)
        self.start(Phase.PLAY)

    def start(self, phase: Phase = Phase.PLAY) -> None:
        """Begin an episode in a random starting state."""
        self.phase = phase
        self.trail = [int(self._random.choice(self.task.starts))]
        self.rewards: list[float] = []
        self.plan: list[str] = []
        self._episode: PlayedEpisode | None = None

    def record(self, player: str | None = None) -> pd.DataFrame:
        """Everyone's or one player's log. What they said they believed is on each first step.

        Episodes that are impossible in this version of the task are left out.
        """
        played: Counter[str] = Counter()
        keys: dict[str, str] = {}
        rows = []
        for episode in filter(self.is_possible, self.episodes):
            name, states, actions = episode["player"], episode["states"], episode["actions"]
            if player not in (None, name):
                continue
            played[name] += 1
            # Play that came with a workflow has no key, and is alike for all who were given it.
            key = episode.get("key") or f"{crc32(repr([states, actions]).encode()):08x}"
            stated = {STATED + topic: belief for topic, belief in episode["beliefs"].items()}
            for step, (state, action) in enumerate(zip_longest(states, actions, fillvalue=""), 1):
                row = {"Student": name, "Episode": str(played[name]), "Step": step, "State": state}
                row |= {"Action": action, PLAYER_KEY: keys.setdefault(name, key)}
                rows.append(row | stated if step == 1 else row)
        return pd.DataFrame(rows).fillna("")

    @property
    def players(self) -> set[str]:
        """Everyone who has made a move in this version of the task."""
        return {episode["player"] for episode in filter(self.is_possible, self.episodes)}

    def is_possible(self, episode: PlayedEpisode) -> bool:
        choices = zip(episode["states"], episode["actions"], strict=False)
        return self._choices.issuperset(choices) and {*episode["actions"]} <= {*self.task.actions}

    def change_player(self, player: str) -> None:
        self.player = player
        own = [episode for episode in self.episodes if episode["player"] == player]
        self.beliefs = dict(own[-1]["beliefs"]) if own else {}
        self.start(self.phase)

    def give_name(self, name: str) -> None:
        """Name the player who had none, with what they have played, or else change player."""
        if self.player != UNNAMED or name in self.players:
            self.change_player(name)
        else:
            self.claim_unnamed_play(name)

    def claim_unnamed_play(self, name: str) -> None:
        """Go on under this name, and add to its episodes those that were played with none."""
        self.player = name
        for episode in self.episodes:
            if episode["player"] == UNNAMED:
                episode["player"] = name

    @property
    def state(self) -> str:
        return self.task.states[self.trail[-1]]

    @property
    def has_ended(self) -> bool:
        return self.trail[-1] >= self.task.live_states

    @property
    def is_over(self) -> bool:
        if self.phase is Phase.PLAN:
            return bool(self.rewards)
        return self.has_ended or (self.phase is Phase.PLAY and len(self.rewards) >= self.longest)

    def available(self) -> list[str]:
        if self.is_over or len(self.plan) >= self.longest:
            return []
        moves = self.task.true_moves[:, self.trail[-1]]
        return [a for a, move in zip(self.task.actions, moves, strict=True) if move != UNAVAILABLE]

    def press(self, action: str) -> None:
        """Take the action or, while planning, add it to the plan."""
        if action not in self.available():
            raise InputError(f"'{action}' is not available now. Choose from: {self.available()}.")
        if self.phase is Phase.PLAN:
            self.plan.append(action)
            return
        if self.phase is Phase.PLAY:
            self._log([self.state], [action])
        self._move(action)

    def undo(self) -> None:
        """Take the last action off a plan that has not been carried out."""
        if not self.is_over:
            del self.plan[-1:]

    def carry_out(self) -> None:
        """Log the plan, and run it in the true task as far as it goes."""
        if not self.plan or self.is_over:
            raise InputError("There is no plan to carry out. Start a plan, and add actions to it.")
        self._log([self.state], self.plan)
        for action in self.plan:
            if self.has_ended or self._move_of(action) == UNAVAILABLE:
                break
            self._move(action)

    def state_belief(self, topic: str, belief: str) -> None:
        """Say what the player believes; an empty belief withdraws the statement."""
        self.beliefs = {t: b for t, b in (self.beliefs | {topic: belief}).items() if b}
        # A plan was made with the beliefs of its time, not those that its flight brought.
        if self._episode and self.phase is Phase.PLAY:
            self._episode["beliefs"] = dict(self.beliefs)

    def _move_of(self, action: str) -> int:
        return self.task.true_moves[self.task.actions.index(action), self.trail[-1]]

    def _move(self, action: str) -> None:
        states, rewards = self._dice.roll(np.array([self._move_of(action)]))
        self.trail.append(int(states[0]))
        self.rewards.append(float(rewards[0]))

    def _log(self, states: list[str], actions: list[str]) -> None:
        if self._episode is None:
            self._episode = PlayedEpisode(
                player=self.player,
                states=[],
                actions=[],
                beliefs=dict(self.beliefs),
                key=token_hex(4),
            )
            self.episodes.append(self._episode)
        self._episode["states"] += states
        self._episode["actions"] += actions
