"""Step tables made without a file."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.edm.api import steps as names
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.students.kcs import StepKCs, count_opportunities, opportunity_cells
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded
from tests.simulated_steps import simulate_steps


def typed_steps(rows):
    """Coded steps from (student, KC cell, outcome) rows in practice order."""
    students, cells, correct = zip(*rows, strict=True)
    students, kcs = Coded.of(students), StepKCs.parse(Coded.of(cells))
    return Steps(students, kcs, count_opportunities(students.codes, kcs), np.array(correct, float))


def step_table(steps, kc_cells, items, model="Simulated"):
    metas = {
        names.with_role(StringVariable(names.STUDENT), "student"): steps.students,
        names.with_role(StringVariable(names.ITEM), "item"): items,
        names.with_role(StringVariable(names.kc_heading(model)), "kc"): kc_cells,
        names.with_role(StringVariable(names.opportunity_heading(model)), "opportunity"): (
            opportunity_cells(steps.kcs, steps.opportunities)
        ),
    }
    outcome = DiscreteVariable(names.OUTCOME, names.OUTCOME_VALUES)
    return Table.from_numpy(
        Domain([ContinuousVariable(names.PRACTICE)], outcome, list(metas)),
        steps.kcs.mean_by_step(steps.opportunities - 1)[:, None],
        steps.correct,
        np.column_stack([column.cells() for column in metas.values()]),
    )


def typed_table(rows):
    items = Coded.of([f"item{index % 7}" for index in range(len(rows))])
    return step_table(typed_steps(rows), Coded.of([row[1] for row in rows]), items, "Typed")


def simulated_table(**options):
    simulation = simulate_steps(**{"students": 40, "kcs": 5, "steps_each": 40} | options)
    return step_table(simulation.steps, simulation.kc_cells, simulation.items)


def ordered(table, scores=None):
    """The table with the order and score columns that the readers give."""
    order = names.with_role(ContinuousVariable(names.ORDER), "order")
    columns = {
        order: np.arange(len(table)) + 1.0,
        names.SCORE: table.Y if scores is None else scores,
    }
    return with_metas(table, columns)
