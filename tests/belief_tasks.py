"""Tasks for tests and benchmarks, and a slow, plain calculation to check inference against."""

import itertools
import math
from collections import defaultdict
from unittest.mock import patch

import numpy as np

from orangecontrib.edm import MDPTask, Play
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.beliefs.planning import hypotheses
from orangecontrib.edm.core.beliefs.tasks.log import LOG_COLUMNS
from orangecontrib.edm.core.beliefs.tasks.rows import Row, SheetRows

TASK = """state,action,next,probability,reward,ends
start,walk,hall,1,0,
start,jump,start,1,0,
hall,walk,goal,1,4,yes
hall,jump,start,1,0,
"""
BELIEFS = """topic,belief,prior,state,action,next,probability,reward,acts like
jumping,shortcut,0.25,start,jump,goal,1,4,
"""
LOG = """student,episode,step,state,action
007,1,1,start,jump
007,1,2,start,jump
007,1,3,start,walk
007,1,4,hall,walk
"""
WORKED = {"discount": 0.5, "backup": "max", "betas": [np.log(2)]}
FIXED = WORKED | {"change": 0}


def without_shortcut():
    """In this block, every hypothesis of a task is solved."""
    return patch.object(hypotheses, "_shared_effects", return_value={})


def write_sheets(folder, task=TASK, beliefs=BELIEFS, log=LOG):
    paths = [folder / f"{name}.csv" for name in ("task", "beliefs", "log")]
    for path, text in zip(paths, (task, beliefs, log), strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


def log_of(episodes):
    """From (student, states, actions). A plan has just one state."""
    rows = [
        (student, str(number), step, state, action)
        for number, (student, states, actions) in enumerate(episodes)
        for step, (state, action) in enumerate(itertools.zip_longest(states, actions, fillvalue=""))
    ]
    return make_table("Log", dict(zip(LOG_COLUMNS, zip(*rows, strict=True), strict=True)))


def random_presses(task, students, episodes, actions, seed):
    """A log of students who choose among these actions blindly."""
    random, played = np.random.default_rng(seed), []
    for student in range(students):
        play = Play(task, played, seed=int(random.integers(2**31)))
        play.player = str(student)
        for _ in range(episodes):
            play.start()
            while not play.is_over:
                play.press(actions[random.integers(len(actions))])
    return Play(task, played).log()


def maze(seed, side=11, topics=12, slip=0.0):
    """A grid with walls, each of which may be overlooked. A move fails with the chance `slip`."""
    random = np.random.default_rng(seed)
    ways = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
    goal, inner = (side - 1, side - 1), list(itertools.product(range(1, side - 1), repeat=2))
    walls = [inner[place] for place in random.choice(len(inner), topics, replace=False)]
    task, beliefs = [], []

    def outcomes(row):
        stays = row._replace(next=row.state, probability=slip, ends=False)
        return [row._replace(probability=1 - slip), stays]

    for here, (way, (across, up)) in itertools.product(np.ndindex(side, side), ways.items()):
        there = tuple(np.clip((here[0] + across, here[1] + up), 0, side - 1).tolist())
        row = Row(state=str(here), action=way, next=str(there), reward=-1.0, ends=there == goal)
        if there in walls:
            wrong = row._replace(topic=f"wall {there}", belief="overlooked")
            beliefs += outcomes(wrong)
            row = row._replace(next=row.state)
        if here != goal:
            task += outcomes(row._replace(start=here == (0, 0)))
    return MDPTask("Maze", SheetRows(task, beliefs))


class RandomTask:
    """Some buttons that share effects, and another action with a topic of its own.

    `tables[topic][belief]` maps (state, action) to a list of (next, probability, reward).
    """

    def __init__(self, seed, buttons, effects, states=4):
        random = np.random.default_rng(seed)
        self.states = [f"s{index}" for index in range(states)]
        self.actions = [*(f"b{index}" for index in range(buttons)), "other"]

        def move():
            targets = random.choice([*self.states, "end"], 2, replace=False).tolist()
            chances, rewards = random.dirichlet([1, 1]).tolist(), random.uniform(-1, 1, 2).tolist()
            return list(zip(targets, chances, rewards, strict=True))

        pool = [{state: move() for state in self.states[:-1]} for _ in range(effects)]
        self.tables = [
            [
                {(state, button): outcomes for state, outcomes in pool[effect].items()}
                for effect in random.permutation(effects)[: random.integers(2, effects + 1)]
            ]
            for button in self.actions[:-1]
        ]
        true_other = {(state, "other"): move() for state in self.states}
        true_other[self.states[-1], "other"] = [("end", 0.3, 1.0), ("s0", 0.7, 0.0)]
        self.tables.append([true_other, true_other | {("s1", "other"): move()}])
        self.priors = [random.dirichlet(np.full(len(topic), 3)) for topic in self.tables]

    def task(self):
        def rows(table):
            for (state, action), outcomes in table.items():
                for to, chance, reward in outcomes:
                    row = Row(state=state, action=action, next=to, ends=to == "end", start=True)
                    yield row._replace(probability=chance, reward=reward)

        task = [row for topic in self.tables for row in rows(topic[0])]
        beliefs = [
            row._replace(topic=f"t{topic}", belief=f"w{belief}", prior=self.priors[topic][belief])
            for topic, tables in enumerate(self.tables)
            for belief in range(1, len(tables))
            for row in rows(tables[belief])
        ]
        return MDPTask("Random", SheetRows(task, beliefs))

    def hypotheses(self):
        return list(itertools.product(*(range(len(topic)) for topic in self.tables)))

    def table(self, hypothesis):
        chosen = (topic[belief] for topic, belief in zip(self.tables, hypothesis, strict=True))
        return {cell: outcomes for table in chosen for cell, outcomes in table.items()}

    def prior(self, hypothesis):
        return np.prod([prior[b] for prior, b in zip(self.priors, hypothesis, strict=True)])

    def marginals(self, weights):
        beliefs = np.array(self.hypotheses()).T
        return np.concatenate([np.bincount(held, weights) for held in beliefs]) / weights.sum()


def plain_policy(table, discount, beta, backup):
    """P(action | state), by iterating on dictionaries."""
    values, change = defaultdict(float), 1
    while change > 1e-12:
        worth = defaultdict(dict)
        for (state, action), outcomes in table.items():
            worth[state][action] = sum(p * (r + discount * values[to]) for to, p, r in outcomes)
        policy, change = {}, 0
        for state, options in worth.items():
            best = max(options.values())
            weights = {action: math.exp(beta * (q - best)) for action, q in options.items()}
            policy |= {(state, a): weight / sum(weights.values()) for a, weight in weights.items()}
            mean = sum(policy[state, action] * q for action, q in options.items())
            value = best if backup == "max" else mean
            values[state], change = value, max(change, abs(value - values[state]))
    return policy


def plain_likelihood(table, policy, states, actions):
    """For a plan, the sum over every path that it might take."""
    if len(states) == len(actions):
        return math.prod(policy.get(cell, 0) for cell in zip(states, actions, strict=True))
    cell = states[0], actions[0]
    return policy.get(cell, 0) * sum(
        chance * plain_likelihood(table, policy, [to], actions[1:])
        for to, chance, _ in table.get(cell, ())
    )
