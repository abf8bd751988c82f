"""Solving equations: a task that is small enough to be the template for one's own."""

from collections.abc import Iterator
from dataclasses import dataclass

from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin
from orangecontrib.edm.core.beliefs.tasks.rows import Row

STEPS = ("add 3", "subtract 3", "divide by 2", "subtract 2")
# By equation: the step that helps, and what it gives.
SOLUTIONS = {
    "2x + 3 = 11": ("subtract 3", "2x = 8"),
    "2x - 3 = 7": ("add 3", "2x = 10"),
    "2x = 8": ("divide by 2", "x = 4"),
    "2x = 10": ("divide by 2", "x = 5"),
}
# By topic, belief and hint: equations, steps and what the steps are believed to give.
MISTAKES = {
    ("constant", "keeps its sign", "Undo adding by subtracting, and subtracting by adding."): [
        ("2x + 3 = 11", "add 3", "2x = 14"),
        ("2x + 3 = 11", "subtract 3", "2x + 3 = 11"),
        ("2x = 14", "divide by 2", "x = 7"),
        ("2x - 3 = 7", "subtract 3", "2x = 4"),
        ("2x - 3 = 7", "add 3", "2x - 3 = 7"),
        ("2x = 4", "divide by 2", "x = 2"),
    ],
    ("coefficient", "is subtracted", "2x means 2 times x, so undo it by dividing."): [
        ("2x = 8", "subtract 2", "x = 6"),
        ("2x = 8", "divide by 2", "2x = 8"),
        ("2x = 10", "subtract 2", "x = 8"),
        ("2x = 10", "divide by 2", "2x = 10"),
    ],
    ("dividing", "skips the constant", "Dividing a side divides every term in it, the 3 too."): [
        ("2x + 3 = 11", "divide by 2", "x + 3 = 5.5"),
        ("x + 3 = 5.5", "subtract 3", "x = 2.5"),
        ("2x - 3 = 7", "divide by 2", "x - 3 = 3.5"),
        ("x - 3 = 3.5", "add 3", "x = 6.5"),
    ],
}


@dataclass(frozen=True)
class Equations(Builtin):
    name = "equations"
    instructions = (
        "Get x on its own in as few steps as you can. Each step is done to both sides. A step "
        "that does not make the equation simpler is undone."
    )
    longest_episode = longest_plan = 8

    def _task_rows(self) -> Iterator[Row]:
        for equation, (helpful, result) in SOLUTIONS.items():
            row = Row(state=equation, next=equation, reward=-1, start=not _is_solved(result))
            for step in STEPS:
                if step != helpful:
                    yield row._replace(action=step)
                elif _is_solved(result):
                    yield row._replace(action=step, next=result, reward=10, ends=True)
                else:
                    yield row._replace(action=step, next=result)

    def _belief_rows(self) -> Iterator[Row]:
        for (topic, belief, hint), moves in MISTAKES.items():
            for place, (equation, step, result) in enumerate(moves):
                row = Row(topic, belief, state=equation, action=step, next=result)
                yield row._replace(ends=_is_solved(result), hint="" if place else hint)


def _is_solved(equation: str) -> bool:
    return equation.startswith("x =")
