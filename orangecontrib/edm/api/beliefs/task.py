"""Tasks, built in or read from sheets: previewing, simulating and playing them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.beliefs.logs import (
    Source,
    give_warnings,
    log_table,
    sheet_table,
    stated_table,
)
from orangecontrib.edm.api.tables import as_sheet, as_table, make_table
from orangecontrib.edm.core.beliefs.inference.plans import PlanLikelihoods
from orangecontrib.edm.core.beliefs.planning.hypotheses import Hypotheses
from orangecontrib.edm.core.beliefs.planning.policies import Betas, Planner, choose_betas
from orangecontrib.edm.core.beliefs.planning.solution import SingleBeliefs, Solution
from orangecontrib.edm.core.beliefs.play.game import UNNAMED as UNNAMED
from orangecontrib.edm.core.beliefs.play.game import Game, PlayedEpisode
from orangecontrib.edm.core.beliefs.play.game import Phase as Phase
from orangecontrib.edm.core.beliefs.play.simulation import Simulator
from orangecontrib.edm.core.beliefs.tasks.builtin import BUILTINS as BUILTINS
from orangecontrib.edm.core.beliefs.tasks.builtin import Builtin, choose_builtin
from orangecontrib.edm.core.beliefs.tasks.builtin import Spaceship as Spaceship
from orangecontrib.edm.core.beliefs.tasks.log import GAME
from orangecontrib.edm.core.beliefs.tasks.rows import (
    BELIEF_COLUMNS,
    NUMBER_COLUMNS,
    TASK_COLUMNS,
    SheetRows,
    read_sheets,
)
from orangecontrib.edm.core.beliefs.tasks.sheets import build_task
from orangecontrib.edm.core.beliefs.tasks.task import texts
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, reading_as
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.sheet import Sheet, open_sheets
from orangecontrib.edm.core.tables.writing import write_workbook
from orangecontrib.edm.reports import beliefs as wording
from orangecontrib.edm.reports.beliefs import StateCard as StateCard

OWN_SHEETS = "own sheets"
USUAL_LONGEST_EPISODE = 50
USUAL_LONGEST_PLAN = 20
# Among a played log's attributes: who moved last, and whether they have yet to finish playing.
LATEST_PLAYER, STILL_PLAYING = "latest player", "still playing"
MID_GAME = "mid-game"  # whether they are at it now, and must not be shown the answers


class SimulatedClass(NamedTuple):
    log: Table
    beliefs: Table  # "Student", "Topic", "Belief"
    students: Table  # "Student", "True Beta", "True Misconceptions", "Simulated Test Score"


class TaskPreview(NamedTuple):
    table: Table  # a row for each misconception
    notes: list[str]  # on beliefs that no play could tell apart
    singles: SingleBeliefs

    def cards(self, row: int | None = None) -> dict[int, StateCard]:
        """The task as it is, or as a student sees it who holds the misconception in that row."""
        wrong = np.flatnonzero(self.singles.task.is_misconception)
        return wording.state_cards(self.singles, 0 if row is None else wrong[row])


class MDPTask:
    """A task, and the beliefs that students may hold about it.

    `builtin_task` and `read_task` make one. It keeps its latest solution, so that inferring from
    a further log is quick.

    Examples
    --------
    >>> task = builtin_task("equations")
    >>> task.preview().table.get_column("Topic").tolist()
    ['constant', 'coefficient', 'dividing']
    >>> len(task.simulate_class(students=10).students)
    10
    """

    def __init__(
        self,
        name: str,
        description: SheetRows,
        builtin: Builtin | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.name, self.description, self.builtin = name, description, builtin
        self.core = build_task(description, notes)
        self.size = wording.task_size(self.core)
        # One beta beside the baseline needs the least room; inference checks its own needs.
        Hypotheses(self.core).check_size(betas=2)
        self._latest: tuple[Any, PlanLikelihoods, list[str]] | None = None

    def __repr__(self) -> str:
        return f"<MDPTask {self.name}: {self.size}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None}

    @property
    def title(self) -> str:
        return self.builtin.title if self.builtin else self.name

    @property
    def stamp(self) -> str:
        """What marks a saved log as one of this game."""
        return f"{self.title} #{self.core.checksum}"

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

    def short_names(self) -> np.ndarray:
        """Beliefs' names where room is scarce."""
        return wording.short_names(self.core)

    def task_sheet(self) -> Table:
        """What really happens, in the form that `read_task` reads."""
        return sheet_table("Task", self.description.columns()["Task"])

    def beliefs_sheet(self) -> Table:
        """What students may believe, in the form that `read_task` reads."""
        return sheet_table("Beliefs", self.description.columns()["Beliefs"])

    def save(self, path: PathLike, *, progress: Progress = no_progress) -> None:
        """Write both sheets to an .xlsx workbook, which `read_task` reads."""
        write_workbook(path, self.description.columns(), NUMBER_COLUMNS, progress, kind="task")

    def preview(self, progress: Progress = no_progress) -> TaskPreview:
        """What a student with each misconception would choose, and which no play could show."""
        core = self.core
        betas, _ = choose_betas(core, Planner().discount, None)
        singles = SingleBeliefs(core, Planner(), betas, progress)
        wrong = np.flatnonzero(core.is_misconception)
        states = singles.clearest_among(singles.reachable)[wrong]
        choice = partial(wording.likely_choice, singles)
        columns = {
            "Topic": core.topic_names[wrong],
            "Belief": core.belief_names[wrong],
            "Clearest At": texts(core.states)[states],
            "Would Choose": texts(map(choice, wrong, states)),
            "Right Choice": texts(map(choice, 0 * wrong, states)),
            "Cost": singles.costs(self.longest())[wrong],
            "Prior": core.prior[wrong],
            "Hint": texts(core.hints)[wrong],
        }
        return TaskPreview(make_table("Preview", columns), wording.notes_on_task(singles), singles)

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
        recovering: float = 0,
        wavering: float = 0,
        longest: int | None = None,
        discount: float = 0.95,
        backup: str = "noisy",
        progress: Progress = no_progress,
    ) -> SimulatedClass:
        """A simulated class: its log, its true beliefs, and test scores that depend on them.

        Parameters
        ----------
        betas : each student draws one of these; by default, the usual betas other than 0.
        planned : students type each episode in advance, seeing only its first state.
        correct : the chance of holding a topic's correct belief; by default, its prior.
        learners : the share of students who put all their beliefs right during play. With any,
            the true beliefs are given for each episode.
        learn_after : after how many episodes they do; by default, half of them.
        recovering : the share of students who, on seeing a move fail, drop that misconception for
            the rest of the episode. They begin the next one with it again.
        wavering : the share of students who act on each misconception in about half the episodes.
        longest : the number of actions at which an episode stops.
        """
        core = self.core
        longest = self.longest(planned=planned) if longest is None else longest
        drawn = Simulator(core, Planner(discount, backup), seed, longest, planned=planned)
        grid, _ = choose_betas(core, discount, betas)
        drawn.draw_class(students, episodes, grid[1:] if betas is None else grid, correct)
        students, episodes = len(drawn.betas), drawn.episodes
        learn_after = episodes // 2 if learn_after is None else learn_after
        steps = drawn.play(learners, learn_after, recovering, wavering, progress)
        student, episode, step, state, action = steps.T
        names = texts(f"simulated {i:0{len(str(students))}}" for i in range(1, students + 1))
        numbers = texts(map(str, range(1, episodes + 1)))
        log = {
            "Student": names[student],
            "Episode": numbers[episode],
            "Step": step + 1,
            "State": texts([*core.states, ""])[state],
            "Action": texts(core.actions)[action],
        }
        facts = {
            "Student": names,
            "Simulated Test Score": drawn.test_scores(),
            "True Beta": drawn.betas,
            "True Misconceptions": (drawn.last_beliefs > 0).sum(axis=1),
        }
        if recovering or wavering:
            facts |= {"Recovers": drawn.recovers, "Wavers": drawn.wavers}
        held = drawn.last_beliefs[:, None]  # by (student, episode, topic)
        if learners:
            is_early = np.arange(episodes)[:, None] < learn_after
            held = np.where(is_early, drawn.first_beliefs[:, None], held)
            facts["True Corrections"] = (drawn.first_beliefs != drawn.last_beliefs).sum(axis=1)
        student, episode, _ = np.indices(held.shape).reshape(3, -1)
        held = (held + core.firsts).ravel()
        beliefs = {"Student": names[student]} | ({"Episode": numbers[episode]} if learners else {})
        beliefs |= {"Topic": core.topic_names[held], "Belief": core.belief_names[held]}
        return SimulatedClass(
            make_table("Simulated log", log),
            make_table("Simulated beliefs", beliefs),
            make_table("Simulated students", facts),
        )

    def solved(
        self, planner: Planner, betas: Betas, progress: Progress
    ) -> tuple[PlanLikelihoods, list[str]]:
        """The solution for these settings, with the plans that it remembers, and notes on it."""
        key = planner, np.ravel(np.array(betas)).tolist()
        latest = self._latest
        if latest is None or latest[0] != key:
            grid, notes = choose_betas(self.core, planner.discount, betas)
            latest = self._latest = None  # This frees its memory first.
            solution = Solution(self.core, planner, grid, progress=progress)
            notes += wording.notes_on_solution(solution)
            latest = self._latest = key, PlanLikelihoods(solution), notes
        return latest[1:]


def builtin_task(name: str = "spaceship", **settings: float | str) -> MDPTask:
    """One of the built-in tasks. These are their names and settings:

    - "spaceship": buttons=8, reach=5, reliability=0.85, code="" (any text shuffles the buttons)
    - "microbe": most=5, mitochondria=3, chloroplasts=2, price=0.5
    - "negative numbers": target=4, limit=10
    - "equations": none; its sheets are a template for your own

    Examples
    --------
    >>> builtin_task("microbe", most=3)
    <MDPTask Microbe: 17 states, 3 actions, and 15 misconceptions in 1 topic>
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
    """Read a task from two files or tables, or from one workbook that holds both sheets.

    Parameters
    ----------
    task_sheet : what really happens, with a row for each outcome of each action in each state.
    beliefs_sheet : what students may think happens instead.
    encoding : the code page of text that is not Unicode, such as "cp1251".
    warn : give what there is to know about the sheets as warnings.

    Examples
    --------
    >>> builtin_task("equations").save("mine.xlsx")
    >>> read_task("mine.xlsx").size
    '6 states, 4 actions, and 3 misconceptions in 3 topics'
    """
    first = _sheets(task_sheet, encoding)
    second = None if beliefs_sheet is None else _sheets(beliefs_sheet, encoding)
    description = read_sheets(first, second, progress)
    # The sheets of one file know of the same garbled names.
    garbled = first[0].encoding_warnings() + (second[0].encoding_warnings() if second else [])
    result = MDPTask(description.task[0].sheet, description, notes=garbled)
    if warn:
        give_warnings(result.core.notes)
    return result


@reading_as("task")
def _sheets(source: Source, encoding: str | None) -> list[Sheet]:
    table = as_table(source)
    if isinstance(table, Table):
        return [as_sheet(table)]
    return open_sheets(source, TASK_COLUMNS + BELIEF_COLUMNS, encoding=encoding)


class Play(Game):
    """Play a task with `start`, `press` and, for plans, `carry_out`.

    Parameters
    ----------
    task : from `builtin_task` or `read_task`.
    episodes : the `episodes` of earlier play, which this adds to.
    seed : decides the starts, and the outcomes of chance.

    Examples
    --------
    >>> play = Play(builtin_task("negative numbers"), seed=0)
    >>> play.give_name("Ada")
    >>> play.press("+1")
    >>> play.log().get_column("Student").tolist()
    ['Ada']
    """

    def __init__(
        self, task: MDPTask, episodes: list[PlayedEpisode] | None = None, *, seed: int | None = None
    ) -> None:
        self.mdp_task = task
        record = [] if episodes is None else episodes
        super().__init__(task.core, record, longest=task.longest(), seed=seed)

    def log(self, player: str | None = None) -> Table | None:
        """What everyone or one player has played, or None if nothing has been."""
        record = self.record(player)
        if record.empty:
            return None
        table = log_table("Played log", record)
        table.attributes[LATEST_PLAYER] = record["Student"].iloc[-1]
        return table

    def stated_beliefs(self) -> Table | None:
        """What players said they believed in each episode, or None if they said nothing."""
        return stated_table(self.record())

    def save(
        self, path: PathLike, *, everyone: bool = False, progress: Progress = no_progress
    ) -> None:
        """Write the present player's log, or `everyone`'s, as an .xlsx workbook.

        `read_action_log` pools such files, and counts play that is in two of them once.
        """
        record = self.record(None if everyone else self.player)
        if record.empty:
            raise InputError("Nothing has been played yet, so there is no log to save.")
        record[GAME] = self.mdp_task.stamp
        write_workbook(path, {"Log": record.to_dict("list")}, ["Step"], progress)
