"""Inferring beliefs, and the tables that tell what was found."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names

from orangecontrib.edm.api.beliefs.logs import (
    Source,
    Sources,
    frame_table,
    give_warnings,
    open_logs,
)
from orangecontrib.edm.api.beliefs.task import MDPTask
from orangecontrib.edm.api.tables import as_sheet, as_table, make_table, whole_number
from orangecontrib.edm.core.beliefs.inference.agreement import (
    KNOWN_COLUMNS,
    calibration,
    compare,
    summary,
)
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.inference.results import (
    INFORMATIVE_BITS,
    Inference,
    refuse_too_many_results,
)
from orangecontrib.edm.core.beliefs.planning.policies import Betas, Planner
from orangecontrib.edm.core.beliefs.tasks.names import checked
from orangecontrib.edm.core.beliefs.tasks.task import texts
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.reports import beliefs as wording
from orangecontrib.edm.reports.beliefs import TopicBar as TopicBar
from orangecontrib.edm.reports.charts import Chart


def infer_beliefs(
    task: MDPTask,
    log: Sources,
    discount: float = 0.95,
    backup: str = "noisy",
    betas: Betas = None,
    class_prior: bool = False,
    *,
    change: float | None = None,
    per_episode: bool = False,
    warn: bool = True,
    progress: Progress = no_progress,
) -> BeliefResult:
    """The exact posterior over each student's beliefs, given the actions that they chose.

    Parameters
    ----------
    log : a table, or the path of a file, with the columns of `read_action_log`.
    discount : what a reward one step later is worth to a student.
    backup : "noisy" if students allow for their own later slips, or "max" if they do not.
    betas : how sharply a student may prefer better actions; each has one of these, equally likely.
        By default 0, 0.25, 0.5, 1, 2, 4 and 8, scaled if the rewards call for it.
    class_prior : learn the prior from the class, instead of using the Beliefs sheet's.
    change : the chance that a student's beliefs change between two of their episodes. None
        estimates it from the class. With 0 this is the paper's model: beliefs are fixed, everyone
        acts on theirs in every choice, and an action such as "other" counts as any does.
    per_episode : infer for each episode alone.
    warn : give the result's `notes` as warnings too.

    Examples
    --------
    >>> task = builtin_task("equations")
    >>> log = task.simulate(students=5, betas=4, correct=1)
    >>> infer_beliefs(task, log).finding()
    'No misconception is flagged for 5 students.'
    """
    if not isinstance(task, MDPTask):
        raise InputError("Give the task first, from builtin_task or read_task, and then the log.")
    planner = Planner(discount, backup)
    change = None if change is None else checked("change", change, 0, 1)
    actions, reading_notes = open_logs(log, task)
    evidence = CheckedLog(task.core, actions, per_episode=per_episode)
    refuse_too_many_results(evidence, change)
    solved, notes = task.solved(planner, betas, part_of(progress, 0, 0.3))
    inference = Inference(
        solved,
        evidence,
        class_prior=class_prior,
        change=change,
        aimless=betas is None,
        progress=part_of(progress, 0.3, 1),
    )
    notes = reading_notes + notes + wording.notes_on_students(inference)
    if warn:
        give_warnings(notes)
    return BeliefResult(task, inference, notes)


class StudentDetail(NamedTuple):
    """One student's result in full."""

    beliefs: Table  # as in `belief_table`
    hypotheses: Table  # the most probable sets of beliefs
    actions: Table  # each action or whole plan, those that told most first
    order: np.ndarray  # how many actions or plans had been seen at each moment after the prior
    history: np.ndarray  # probabilities by (moment, belief): the prior, then after each action


class Agreement(NamedTuple):
    """The figures cover topics whose actions the student pressed or, if there are none, all."""

    compared: int
    agreement: float
    confidence: float
    calibration_error: float
    table: Table  # the same figures for all topics, for those pressed, and for each topic
    calibration: Table
    chart: Chart
    notes: list[str]


class BeliefResult:
    """What `infer_beliefs` found.

    Attributes
    ----------
    probabilities : has a row for each of `names`, and a column for each of `labels`.
    notes : what to know before trusting the result.
    betas : those that were tried.
    change : the chance that a student's beliefs change, as given or estimated; 0 if none could.

    Examples
    --------
    >>> task = builtin_task("equations")
    >>> result = infer_beliefs(task, task.simulate(students=5, betas=4, correct=1))
    >>> result.feedback("simulated 1")
    'Your play shows no misconception that you hold now.'
    >>> len(result.student_table()), len(result.belief_table())
    (5, 30)
    """

    def __init__(self, task: MDPTask, inference: Inference, notes: list[str]) -> None:
        self.task, self.inference, self.notes = task, inference, notes
        self.probabilities = inference.probabilities
        self.labels = task.core.belief_labels.tolist()
        self.betas = inference.solution.betas[inference.solution.beta_weights > 0]
        self.change = inference.changes.rate if inference.changes else 0.0
        evidence = inference.evidence
        self._who = {"Student": evidence.students}
        self.names = evidence.students
        if evidence.per_episode:
            self._who["Episode"] = evidence.episodes
            self.names = evidence.students + ", episode " + evidence.episodes
        self._costs = inference.singles.costs(task.longest())
        # Each unit's flagged beliefs follow one another, the costliest first.
        by_cost = np.argsort(-self._costs.round(9), kind="stable")
        self._flagged_units, places = np.nonzero(inference.is_flagged[:, by_cost])
        self._flagged = by_cost[places]

    def belief_table(self, units: Any = slice(None)) -> Table:
        """A row for each student and belief, the correct ones included.

        `units` chooses students by their rows in `names`.
        """
        core, probabilities = self.task.core, self.probabilities[units]
        columns = {
            **{name: cells[units, None] for name, cells in self._who.items()},
            "Topic": core.topic_names,
            "Belief": core.belief_names,
            "Correct": texts(["yes", "no"])[core.is_misconception.astype(int)],
            "Probability": probabilities,
            "Prior": self.inference.prior,
            **wording.belief_remarks(self.inference, units),
        }
        shape = probabilities.shape
        rows = {name: np.broadcast_to(cells, shape).ravel() for name, cells in columns.items()}
        return make_table("Beliefs", rows)

    def student_table(self) -> Table:
        """A row for each student or, if inferred per episode, for each episode.

        Its target is how many misconceptions are flagged, which Orange's plots then group by.
        """
        inference, core = self.inference, self.task.core
        flagged = inference.is_flagged.sum(axis=1)
        remarks = wording.belief_remarks(inference, slice(None))
        worst = np.full(len(flagged), "", dtype=object)
        units, firsts = np.unique(self._flagged_units, return_index=True)
        worst[units] = self._told["Feedback"][firsts]
        is_useful = inference.next_bits >= INFORMATIVE_BITS
        target = DiscreteVariable("Misconceptions Flagged", ("none", "one", "several"))
        columns: dict[Any, np.ndarray] = {
            **self._who,
            "Misconceptions": wording.in_words(core, inference.is_flagged),
            "Misconception Count": flagged,
            target: np.minimum(flagged, 2),
            "Corrected": wording.listed_with(core, "from episode", remarks["Corrected From"]),
            "Corrected Count": inference.is_corrected.sum(axis=1),
            "Avoided": wording.listed_with(core, "start at", remarks["Settling Start"]),
            "Feedback": worst,
            "MAP": wording.in_words(core, inference.in_map, inference.is_avoided),
            "MAP Probability": inference.map_probability,
            "MAP Ties": inference.map_ties - 1,
            "Beta": inference.mean_beta,
            "Fit": inference.fit,
            "Actions": inference.evidence.times_chosen().sum(axis=1),
            "Next Start": np.where(is_useful, texts(core.states)[inference.next_start], ""),
            "Next Start Bits": inference.next_bits,
        }
        taken = list(map(str, columns))

        def free(name: str) -> str:
            """Our columns keep their names, and a topic that is named like one gets a number."""
            taken.append(get_unique_names(taken, name) if name in taken else name)
            return taken[-1]

        for index, topic in enumerate(core.topics):
            columns |= self._category(index, free(topic.name), topic.beliefs, list(topic.beliefs))
            for part, values in topic.parts().items():
                order = sorted(set(values), key=lambda value: (len(value), value))
                columns |= self._category(index, free(f"Believed {part}"), values, order)
        for label, probabilities in zip(self.labels, self.probabilities.T, strict=True):
            columns[ContinuousVariable(free(label))] = probabilities
        table = make_table("Students", columns)
        features = [each for each in table.domain.attributes if each is not target]
        return table.transform(Domain(features, target, table.domain.metas))

    def _category(
        self, topic: int, name: str, value_of_belief: tuple[str, ...], values: list[str]
    ) -> dict[DiscreteVariable, np.ndarray]:
        """The value of each student's leading belief. "avoided" is a value only where it occurs."""
        codes = pd.Index(values).get_indexer(value_of_belief)
        found = self.inference.leading_codes(topic, codes, avoided=len(values))
        more = [get_unique_names(values, "avoided")] if len(values) in found else []
        return {DiscreteVariable(name, values + more): found}

    def misconception_table(self) -> Table:
        """How common each misconception is, the commonest first."""
        core, inference = self.task.core, self.inference
        columns = {
            "Topic": core.topic_names,
            "Belief": core.belief_names,
            "Flagged": inference.is_flagged.sum(axis=0),
            "Corrected": inference.is_corrected.sum(axis=0),
            "Avoided": inference.is_avoided.sum(axis=0),
            "Mean Probability": self.probabilities.mean(axis=0),
            "Prior": inference.prior,
            "No Evidence": inference.is_untold.sum(axis=0),
            "Cost": self._costs,
            "Settling Start": texts(core.states)[inference.singles.settling_starts],
            "Hint": texts(core.hints),
        }
        order = np.lexsort((-columns["Mean Probability"], -columns["Flagged"]))
        order = order[core.is_misconception[order]]
        return make_table("Misconceptions", {key: cells[order] for key, cells in columns.items()})

    def feedback_table(self) -> Table:
        """A row for each flagged misconception of each student, the costliest first."""
        core, told, units, beliefs = self.task.core, self._told, self._flagged_units, self._flagged
        columns = {
            "Student": self.inference.evidence.students[units],
            "Rank": np.arange(len(units)) - np.searchsorted(units, units) + 1,
            "Topic": core.topic_names[beliefs],
            "Belief": core.belief_names[beliefs],
            "Feedback": told["Feedback"],
            "Probability": self.probabilities[units, beliefs],
            "Cost": self._costs[beliefs],
            "Episode": told["Episode"],
            whole_number("Step"): told["Step"],
            **{name: told[name] for name in ("State", "Chose", "Expected", "Happens")},
            "Hint": texts(core.hints)[beliefs],
        }
        return make_table("Feedback", columns)

    def feedback(self, student: str | int, most: int = 1) -> str:
        """What to say to a student, given by name or row, about their costliest misconceptions."""
        unit = self._unit(student)
        messages = self._told["Feedback"][self._flagged_units == unit]
        return wording.student_feedback(self.inference, unit, messages[:most].tolist())

    def finding(self) -> str:
        """The class's result in a sentence."""
        return wording.class_finding(self.inference)

    def summary(self, unit: int) -> str:
        """A student's result in a few sentences, for their teacher."""
        flagged = self._flagged[self._flagged_units == unit]
        return f"{self.names[unit]}: {wording.student_summary(self.inference, unit, flagged)}"

    def figures(self) -> dict[str, str]:
        """How many students have each verdict."""
        return wording.class_figures(self.inference)

    def topic_bars(self, unit: int, *, marks_truth: bool = True) -> list[TopicBar]:
        """A student's probabilities and verdicts, topic by topic."""
        return wording.topic_bars(self.inference, unit, marks_truth=marks_truth)

    def history_chart(self, detail: StudentDetail, topic: int) -> Chart:
        """How one topic's beliefs moved. Its `figure` method draws it."""
        return wording.history_chart(self.task.core, topic, detail.order, detail.history)

    def agreement(self, known: Source) -> Agreement:
        """Compare with a table of student, topic, belief and, optionally, episode."""
        everything, notes = compare(self.inference, as_sheet(as_table(known), KNOWN_COLUMNS))
        pressed = everything[everything["Pressed"]]
        main = pressed if len(pressed) else everything
        parts = [("All that were pressed", pressed), ("All, pressed or not", everything)]
        parts += [(self.task.core.topics[topic].name, own) for topic, own in main.groupby("Topic")]
        rows = pd.DataFrame({"Topic": name} | summary(part) for name, part in parts if len(part))
        bins = calibration(main)
        return Agreement._make(
            [
                *summary(main).values(),
                frame_table("Agreement", rows),
                frame_table("Calibration", bins),
                wording.agreement_chart(bins),
                notes,
            ]
        )

    def detail(
        self, student: str | int, *, hypotheses: int = 20, progress: Progress = no_progress
    ) -> StudentDetail:
        """How the probabilities moved, for a student given by name or by row in `names`."""
        inference, unit = self.inference, self._unit(student)
        rows, order, history = inference.history(unit, part_of(progress, 0, 0.9))
        top = inference.top_hypotheses(unit, hypotheses, part_of(progress, 0.9, 1))
        chances, beliefs = map(np.array, zip(*top, strict=True))
        named = wording.in_words(self.task.core, beliefs, inference.is_avoided[unit])
        return StudentDetail(
            self.belief_table([unit]),
            make_table("Hypotheses", {"Probability": chances, "Beliefs": named}),
            make_table("Actions", wording.telling_actions(inference, rows, order, history)),
            order,
            history,
        )

    @cached_property
    def _told(self) -> dict[str, np.ndarray]:
        return wording.feedback_columns(self.inference, self._flagged_units, self._flagged)

    def _unit(self, student: str | int) -> int:
        if isinstance(student, str):
            if student not in self.names:
                raise InputError(f"The log has no '{student}'. The first is '{self.names[0]}'.")
            student = self.names.tolist().index(student)
        return checked("student", student, 0, len(self.names) - 1, whole=True)
