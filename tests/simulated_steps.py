"""Simulated students who follow AFM or AFM+S exactly, for tests and benchmarks."""

from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.students.kcs import SEPARATOR, StepKCs, count_opportunities
from orangecontrib.edm.core.students.models.afm import AFMFit
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded


class Simulation(NamedTuple):
    steps: Steps
    items: Coded
    kc_cells: Coded
    truth: AFMFit


def simulate_steps(
    *,
    students: int,
    kcs: int,
    steps_each: int,
    most_kcs_a_step: int = 1,
    items_per_kc: int = 5,
    slips: bool = False,
    seed: int = 0,
) -> Simulation:
    """Each student answers items drawn at random, each item needing its own few KCs."""
    random = np.random.default_rng(seed)
    names = np.array([f"kc{index:0{len(str(kcs))}}" for index in range(kcs)], dtype=object)
    item_cells = []
    for item in range(kcs * items_per_kc):
        others = random.integers(kcs, size=random.integers(most_kcs_a_step))
        item_cells.append(SEPARATOR.join(names[np.unique([item % kcs, *others])]))
    items = random.integers(len(item_cells), size=students * steps_each)
    kc_cells = Coded.of(np.array(item_cells, dtype=object)).take(items)
    step_kcs = StepKCs.parse(kc_cells)
    who = Coded(np.arange(students).repeat(steps_each), _numbered("simulated", students))

    width = (1 + most_kcs_a_step) / 2
    typical_practice = max(steps_each * width / kcs, 4)
    weights = [
        random.normal(0, 1, students),
        random.normal(0, 0.8 / width**0.5, kcs),
        random.uniform(0.5, 5 if slips else 2.5, kcs) / typical_practice / width,
    ]
    if slips:
        weights += [random.normal(0, 0.5, kcs), np.array([2.5])]
    truth = AFMFit(
        students=who.names,
        kcs=names,
        weights=np.concatenate(weights),
        steps=len(who),
        objective=np.nan,
        log_likelihood=np.nan,
        iterations=0,
        converged=True,
    )
    steps = Steps(who, step_kcs, count_opportunities(who.codes, step_kcs), np.empty(len(who)))
    steps.correct[:] = random.random(len(who)) < truth.predict(steps)
    item_names = Coded(np.arange(len(item_cells)), _numbered("item", len(item_cells)))
    return Simulation(steps, item_names.take(items), kc_cells, truth)


def _numbered(word: str, count: int) -> np.ndarray:
    return np.array([f"{word}{index + 1}" for index in range(count)], dtype=object)
