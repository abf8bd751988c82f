"""The settings of a built-in task and of a simulated class. Each fills in its missing defaults."""

from collections.abc import Callable
from typing import Any

from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin
from orangecontrib.edm.widgets.parts.beliefs.controls import Form

SIMULATION = {
    "students": 30,
    "episodes": 6,
    "planned": False,
    "correct": None,
    "betas": None,
    "seed": 0,
}


def task_form(kind: type[Builtin], values: dict[str, Any], changed: Callable[[], None]) -> Form:
    form = Form(values, changed)
    for each in kind.numbers():
        values.setdefault(each.name, each.default)
        about = each.metadata
        form.number(each.name, about["label"], about["help"], *about["range"])
    return form


def simulation_form(values: dict[str, Any], changed: Callable[[], None]) -> Form:
    values |= SIMULATION | values
    form = Form(values, changed)
    form.number("students", "Students", "How many students to simulate.", 1, 100_000)
    form.number("episodes", "Episodes", "How many times each student plays.", 1, 100)
    form.choice(
        "planned",
        "They",
        "Whether students see where each action took them before they choose the next.",
        {"see every move": False, "plan in advance": True},
    )
    form.choice(
        "correct",
        "Beliefs",
        "How often a student holds the correct belief about a topic.",
        {"drawn from the prior": None} | {f"{p:.0%} correct": p for p in (0.5, 0.7, 0.9, 1.0)},
    )
    form.choice(
        "learners",
        "Learners",
        "The share of students who put all their beliefs right halfway through their episodes.",
        {"none": 0} | {f"{share:.0%}": share for share in (0.25, 0.5, 0.75, 1.0)},
    )
    form.choice(
        "betas",
        "Sureness",
        "How surely students choose what they think is best (beta).",
        {"mixed": None, "0, at random": 0.0}
        | {f"{b:g}": b for b in (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)},
    )
    form.number("seed", "Seed", "Another number gives another class.", 0, 999_999)
    return form
