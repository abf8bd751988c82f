"""Simulated experiments whose true learning rates are known."""

from typing import NamedTuple

import numpy as np
from Orange.data import Table
from scipy.special import expit

from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from tests.step_tables import step_table

LINE = np.array([0.0, 0.15])


class Experiment(NamedTuple):
    """The true lines are means over the KCs: that of condition "a", and each student's."""

    data: Table
    typical_line: np.ndarray
    student_lines: np.ndarray


def experiment(
    seed,
    *,
    students=28,
    kcs=6,
    tries=8,
    effect=(0, 0),
    student_spread=(0.7, 0.05),
    kc_spread=(0.7, 0.05),
    crossover_spread=None,
    practice=lambda earlier: earlier,
    jumps=(0, 0),
):
    """Students alternate between the conditions "a" and "b", and "b" adds `effect` to the line.

    With `crossover_spread` they change condition after half the KCs, and the effect differs from
    student to student by that much. Slopes multiply the `practice`, and each condition has one of
    the `jumps` after the first try.
    """
    random = np.random.default_rng(seed)
    student, kc, earlier = np.indices((students, kcs, tries)).reshape(3, -1)
    in_b = (student + (crossover_spread is not None and kc >= kcs / 2)) % 2
    own = LINE + random.normal(0, student_spread, (students, 2))
    effects = random.normal(effect, crossover_spread or 0, (students, 2))
    of_kcs = random.normal(0, kc_spread, (kcs, 2))
    lines = own[student] + of_kcs[kc]
    lines += (in_b[:, None] - 0.5) * (effects - effect)[student] + np.outer(in_b, effect)
    log_odds = lines[:, 0] + lines[:, 1] * practice(earlier) + np.take(jumps, in_b) * (earlier > 0)
    correct = random.random(len(kc)) < expit(log_odds)

    def named(prefix, codes):
        return Coded.of([f"{prefix}{code:04}" for code in range(codes.max() + 1)]).take(codes)

    cells = named("kc", kc)
    steps = Steps(named("simulated", student), StepKCs.parse(cells), earlier + 1, correct * 1.0)
    table = step_table(steps, cells, named("item", kc * tries + earlier), "Simulated")
    data = with_metas(table, {"Condition": np.array(["a", "b"], dtype=object)[in_b]})
    mean = of_kcs.mean(axis=0)
    return Experiment(data, LINE + mean, own + mean + np.outer(np.arange(students) % 2, effect))
