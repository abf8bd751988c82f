"""Tasks: built in or read from sheets, and what can be done with one before there is a log."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.beliefs.logs import (
    Source,
    give_warnings,
    known_table,
    log_table,
    sheet_table,
)
from orangecontrib.edm.api.frames import as_table
from orangecontrib.edm.api.logs.sheets import as_sheet
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.beliefs.inference.notes import notes_on_solution
from orangecontrib.edm.core.beliefs.inference.posterior import PosteriorEngine
from orangecontrib.edm.core.beliefs.planning.betas import Betas, choose_betas
from orangecontrib.edm.core.beliefs.planning.hypotheses import Hypotheses
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.planning.preview import Preview
from orangecontrib.edm.core.beliefs.planning.single_beliefs import SingleBeliefs
from orangecontrib.edm.core.beliefs.planning.solution import Solution
from orangecontrib.edm.core.beliefs.play.room import game_stamp
from orangecontrib.edm.core.beliefs.play.simulation import simulate
from orangecontrib.edm.core.beliefs.tasks.belief_sheet import build_task
from orangecontrib.edm.core.beliefs.tasks.builtin.base import Builtin
from orangecontrib.edm.core.beliefs.tasks.builtin.choice import choose_builtin
from orangecontrib.edm.core.beliefs.tasks.headings import choose_sheets
from orangecontrib.edm.core.beliefs.tasks.labels import texts
from orangecontrib.edm.core.beliefs.tasks.mistakes import Mistakes
from orangecontrib.edm.core.beliefs.tasks.options import checked
from orangecontrib.edm.core.beliefs.tasks.rows import (
    BELIEF_COLUMNS,
    TASK_COLUMNS,
    SheetRows,
    as_columns,
    read_belief_rows,
    read_task_rows,
)
from orangecontrib.edm.core.beliefs.tasks.workbook import write_workbook
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, reading_as
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.sheet import Sheet, open_sheets
from orangecontrib.edm.core.words import counted

OWN_SHEETS = "own sheets"
USUAL_LONGEST_EPISODE = 50
USUAL_LONGEST_PLAN = 20


class Simulation(NamedTuple):
    log: Table
    beliefs: Table  # "Student", "Topic", "Belief"
    students: Table  # "Student", "True Beta", "True Misconceptions", "Simulated Test Score"


class TaskPreview(NamedTuple):
    table: Table  # a row for each misconception
    notes: list[str]  # on beliefs that no play could tell apart
    core: Preview


class MDPTask:
    """A task, and the beliefs that students may hold about it.

    It keeps its latest solution, so that inferring from a further log is quick.
    """

    def __init__(self, name: str, description: SheetRows, builtin: Builtin | None = None) -> None:
        self.name, self.description, self.builtin = name, description, builtin
        self.core = build_task(description)
        # One beta beside the baseline needs the least room; inference checks its own needs.
        Hypotheses(self.core).check_size(betas=2)
        self._latest: tuple[Any, PosteriorEngine, list[str]] | None = None
        self._preview: TaskPreview | None = None

    def __repr__(self) -> str:
        return f"<MDPTask {self.name}: {self.size}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None, "_preview": None}

    @property
    def size(self) -> str:
        core = self.core
        states, actions = (
            counted((~core.is_imagined).sum(), "state"),
            counted(len(core.actions), "action"),
        )
        beliefs = counted(core.is_misconception.sum(), "misconception")
        return f"{states}, {actions}, and {beliefs} in {counted(len(core.topics), 'topic')}"

    @property
    def title(self) -> str:
        return self.builtin.title if self.builtin else self.name

    @property
    def stamp(self) -> str:
        """What marks a saved log as one of this game."""
        return game_stamp(self.title, self.core.checksum)

    @property
    def fingerprint(self) -> str:
        """What a played log is filed under. It stays the same while a user edits their sheets."""
        if self.builtin is None:
            return OWN_SHEETS
        return " ".join(map(str, [self.builtin.name, *vars(self.builtin).values()])).strip()

    def longest(self, *, planned: bool = False) -> int:
        """The number of actions at which a simulated or played episode stops."""
        if self.builtin is None:
            return USUAL_LONGEST_PLAN if planned else USUAL_LONGEST_EPISODE
        return self.builtin.longest_plan if planned else self.builtin.longest_episode

    def task_sheet(self) -> Table:
        return sheet_table("Task", as_columns(self.description.task, TASK_COLUMNS))

    def beliefs_sheet(self) -> Table:
        return sheet_table("Beliefs", as_columns(self.description.beliefs, BELIEF_COLUMNS))

    def preview(self, progress: Progress = no_progress) -> TaskPreview:
        """What a student with each misconception would choose, and which no play could show."""
        if self._preview is None:
            betas, _ = choose_betas(self.core, Planner().discount, None)
            found = Preview(SingleBeliefs(self.core, Planner(), betas, progress))
            wrong, names = np.flatnonzero(self.core.is_misconception), self.belief_columns()
            states = found.clearest_states[wrong]
            columns = {
                "Topic": names["Topic"][wrong],
                "Belief": names["Belief"][wrong],
                "Clearest At": texts(self.core.states)[states],
                "Would Choose": texts(map(found.choice, wrong, states)),
                "Right Choice": texts(map(found.choice, 0 * wrong, states)),
                "Cost": found.singles.costs(self.longest())[wrong],
                "Prior": self.core.prior[wrong],
                "Hint": texts(self.core.hints)[wrong],
            }
            self._preview = TaskPreview(make_table("Preview", columns), found.warnings(), found)
        return self._preview

    def belief_columns(self) -> dict[Any, np.ndarray]:
        """The names of all beliefs, as the first columns of a table."""
        core = self.core
        return {
            "Topic": texts(topic.name for topic in core.topics)[core.topic_of],
            "Belief": core.belief_names,
            "Correct": texts(["yes", "no"])[core.is_misconception.astype(int)],
        }

    def save(self, path: PathLike, *, progress: Progress = no_progress) -> None:
        """Write both sheets to an .xlsx workbook, which `read_task` reads."""
        task, beliefs = self.description
        sheets = as_columns(task, TASK_COLUMNS), as_columns(beliefs, BELIEF_COLUMNS)
        write_workbook(path, dict(zip(("Task", "Beliefs"), sheets, strict=True)), progress, "task")

    def simulate(
        self, students: int = 100, episodes: int = 6, seed: int = 0, **options: Any
    ) -> Table:
        """The log of a simulated class. `simulate_class` lists the options."""
        return self.simulate_class(students, episodes, seed, **options).log

    def simulate_class(
        self,
        students: int = 100,
        episodes: int = 6,
        seed: int = 0,
        *,
        betas: Betas = None,
        planned: bool = False,
        correct: float | None = None,
        learners: float = 0,
        learn_after: int | None = None,
        longest: int | None = None,
        discount: float = 0.95,
        backup: str = "noisy",
        progress: Progress = no_progress,
    ) -> Simulation:
        """A simulated class: its log, its true beliefs, and test scores that depend on them.

        Parameters
        ----------
        betas : each student draws one of these; by default, the usual betas other than 0.
        planned : students type each episode in advance, seeing only its first state.
        correct : the chance of holding a topic's correct belief; by default, its prior.
        learners : the share of students who put all their beliefs right during play. With any,
            the true beliefs are given for each episode.
        learn_after : after how many episodes they do; by default, half of them.
        longest : the number of actions at which an episode stops.
        """
        core, planner = self.core, Planner(discount, backup)
        students = checked("students", students, 1, whole=True)
        episodes = checked("episodes", episodes, 1, whole=True)
        longest = self.longest(planned=planned) if longest is None else longest
        learn_after = episodes // 2 if learn_after is None else learn_after
        if learners := checked("learners", learners, 0, 1):
            if episodes < 2:
                raise InputError("Students learn between episodes. Simulate at least two.")
            learn_after = checked("learn_after", learn_after, 1, episodes - 1, whole=True)
        grid, _ = choose_betas(core, discount, betas)
        drawn = simulate(
            core,
            planner,
            students=students,
            episodes=episodes,
            longest=checked("longest", longest, 1, whole=True),
            betas=grid[1:] if betas is None else grid,
            planned=planned,
            correct=correct,
            learners=learners,
            learn_after=learn_after,
            seed=checked("seed", seed, 0, whole=True),
            progress=progress,
        )
        names = texts(f"simulated {i:0{len(str(students))}}" for i in range(1, students + 1))
        numbers = texts(map(str, range(1, episodes + 1)))
        student, episode, step, state, action = drawn.steps.T
        log = log_table(
            "Simulated log",
            names[student],
            numbers[episode],
            step + 1,
            texts([*core.states, ""])[state],
            texts(core.actions)[action],
        )
        held = drawn.last_beliefs[:, None]  # by (student, episode, topic)
        if learners:
            is_early = np.arange(episodes)[:, None] < learn_after
            held = np.where(is_early, drawn.first_beliefs[:, None], held)
        student, episode, _ = np.indices(held.shape).reshape(3, -1)
        held, columns = (held + core.firsts).ravel(), self.belief_columns()
        beliefs = known_table(
            "Simulated beliefs",
            names[student],
            columns["Topic"][held],
            columns["Belief"][held],
            numbers[episode] if learners else None,
        )
        facts: dict[Any, np.ndarray] = {
            "Student": names,
            "Simulated Test Score": drawn.scores,
            "True Beta": drawn.betas,
            "True Misconceptions": (drawn.last_beliefs > 0).sum(axis=1),
        }
        if learners:
            facts["True Corrections"] = (drawn.first_beliefs != drawn.last_beliefs).sum(axis=1)
        return Simulation(log, beliefs, make_table("Simulated students", facts))

    def solved(
        self, planner: Planner, betas: Betas, progress: Progress
    ) -> tuple[PosteriorEngine, list[str]]:
        """The solution for these settings, and notes on it."""
        key, latest = (planner, None if betas is None else np.ravel(betas).tolist()), self._latest
        if latest is None or latest[0] != key:
            grid, notes = choose_betas(self.core, planner.discount, betas)
            latest = self._latest = None  # frees its memory first
            solution = Solution(self.core, planner, grid, aimless=betas is None, progress=progress)
            latest = self._latest = (
                key,
                PosteriorEngine(solution),
                notes + notes_on_solution(solution),
            )
        return latest[1:]


def builtin_task(name: str = "spaceship", **settings: float | str) -> MDPTask:
    """One of the built-in tasks. These are their names and settings:

    - "spaceship": buttons=8, reach=5, reliability=0.85, code="" (any text shuffles the buttons)
    - "microbe": most=5, mitochondria=3, chloroplasts=2, price=0.5
    - "negative numbers": target=4, limit=10
    - "equations": none; its sheets are a template for your own
    """
    builtin = choose_builtin(name, settings)
    return MDPTask(builtin.name.title(), builtin.describe(), builtin)


def read_task(
    task_sheet: Source,
    beliefs_sheet: Source | None = None,
    *,
    encoding: str | None = None,
    warn: bool = True,
    progress: Progress = no_progress,
) -> MDPTask:
    """Read a task from two files or tables, or from one workbook that holds both sheets."""
    task, beliefs = choose_sheets(
        _sheets(task_sheet, encoding),
        None if beliefs_sheet is None else _sheets(beliefs_sheet, encoding),
    )
    mistakes, rows = Mistakes(), []
    for done, (read, sheet) in enumerate([(read_task_rows, task), (read_belief_rows, beliefs)]):
        try:
            rows.append(read(sheet, part_of(progress, done / 2, (done + 1) / 2)))
        except InputError as error:
            mistakes.add(error)
    mistakes.refuse_any()
    result = MDPTask(task.name, SheetRows(*rows))
    garbled = dict.fromkeys(task.encoding_warnings() + beliefs.encoding_warnings())
    result.core = replace(result.core, notes=(*result.core.notes, *garbled))
    if warn:
        give_warnings(result.core.notes)
    return result


@reading_as("task")
def _sheets(source: Source, encoding: str | None) -> list[Sheet]:
    if isinstance(table := as_table(source), Table):
        return [as_sheet(table)]
    return open_sheets(source, TASK_COLUMNS + BELIEF_COLUMNS, encoding=encoding)
