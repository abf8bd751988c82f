"""Simulated step tables whose KC models differ from the truth in known ways."""

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain
from scipy.special import expit

from orangecontrib.edm.api.steps import ORDER, add_kc_model
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.logs.kc_model import KCModel
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from tests.step_tables import step_table


def course_table(
    seed,
    *,
    students=60,
    skills=4,
    items_each=8,
    start=None,
    noise=3,
    item_spread=0,
    pace=1,
    in_one_order=False,
):
    """Every student does every item once, in an order of their own, and follows AFM.

    Item i needs skill i % skills, and the skills' intercepts are evenly spread. The active model,
    "Start", names each item's KC by `start(item, skill)`, or else is the truth. "Parity" tells odd
    skills from even ones, and "Noise" deals the items at random into that many KCs. Items'
    own difficulties have the standard deviation `item_spread`. Over all its items, a skill's
    practice adds 0.8 to 2 log odds, times `pace`. With `in_one_order`, all have the same order.
    """
    random, count = np.random.default_rng(seed), skills * items_each
    item = random.permuted(np.tile(np.arange(count), (students, 1)), axis=1).ravel()
    if in_one_order:
        item = np.tile(item[:count], students)
    student, skill = np.arange(students).repeat(count), item % skills
    practice = pd.Series(skill).groupby([student, skill]).cumcount().to_numpy()
    slopes = pace * random.uniform(0.8, 2, skills) / items_each
    z = random.normal(0, 0.8, students)[student] + np.linspace(-2.2, 1.4, skills)[skill]
    z += np.random.default_rng([seed, 1]).normal(0, item_spread, count)[item]
    correct = random.random(len(item)) < expit(z + slopes[skill] * practice)

    def by_item(name):
        return Coded.of([name(i, i % skills) for i in range(count)]).take(item)

    who = Coded.of([f"simulated{number}" for number in range(students)]).take(student)
    cells = by_item(start or (lambda _, skill: f"skill{skill}"))
    kcs, order = StepKCs.parse(cells), np.arange(len(item), dtype=float)
    counts = pd.Series(kcs.codes).groupby([student[kcs.steps], kcs.codes]).cumcount().to_numpy()
    steps = Steps(who, kcs, counts + 1, correct.astype(float))
    table = step_table(steps, cells, by_item(lambda i, _: f"item{i}"), "Start")
    others = {
        "Parity": lambda _, skill: ("even", "odd")[skill % 2],
        "Noise": lambda *_: f"noise{random.integers(noise)}",
    }
    for model, name in others.items():
        counted = KCModel.counted(by_item(name), who, order)
        table = add_kc_model(table, model, counted.kcs, counted.opportunities)
    return with_metas(table, {ContinuousVariable(ORDER): order})


def without_columns(table, *parts):
    """The table without the metas whose names contain any of these."""
    metas = [meta for meta in table.domain.metas if not any(part in meta.name for part in parts)]
    return table.transform(Domain(table.domain.attributes, table.domain.class_vars, metas))


def partition(table, model):
    """The sets of items that the model's KCs stand for, whatever the KCs are called."""
    cells = pd.Series(table.get_column(f"KC ({model})"), table.get_column("Item"))
    kcs = cells.str.split("~~").explode()
    return {frozenset(items) for items in kcs.groupby(kcs.to_numpy()).groups.values()}
