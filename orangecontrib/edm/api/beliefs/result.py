"""Inferring beliefs, and the tables that tell what was found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.beliefs.agreement import Agreement, measure_agreement
from orangecontrib.edm.api.beliefs.logs import Source, open_log
from orangecontrib.edm.api.beliefs.students import student_table
from orangecontrib.edm.api.beliefs.task import MDPTask, give_warnings
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog
from orangecontrib.edm.core.beliefs.inference.notes import notes_on_students
from orangecontrib.edm.core.beliefs.inference.results import (
    INFORMATIVE_BITS,
    Inference,
)
from orangecontrib.edm.core.beliefs.inference.verdicts import remarks, telling_actions
from orangecontrib.edm.core.beliefs.planning.betas import Betas
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.labels import in_words
from orangecontrib.edm.core.beliefs.tasks.options import checked
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

MOST_RESULTS = 20_000_000  # students or episodes, times beliefs


def infer_beliefs(
    task: MDPTask,
    log: Source,
    discount: float = 0.95,
    backup: str = "noisy",
    betas: Betas = None,
    class_prior: bool = False,
    *,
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
    per_episode : infer for each episode alone, for students who learn as they play.
    warn : give the result's `notes` as warnings too.
    """
    if not isinstance(task, MDPTask):
        raise InputError("Give the task first, from builtin_task or read_task, and then the log.")
    planner = Planner(discount, backup)
    evidence = CheckedLog(task.core, open_log(log), per_episode=per_episode)
    if len(evidence.students) * len(task.core.prior) > MOST_RESULTS:
        raise InputError(
            f"{len(evidence.students):,} students or episodes, times {len(task.core.prior):,} "
            f"beliefs, is over the limit of {MOST_RESULTS:,} results. Split the log."
        )
    engine, notes = task.solved(planner, betas, part_of(progress, 0, 0.3))
    stage = part_of(progress, 0.3, 1)
    inference = Inference(engine, evidence, class_prior=class_prior, progress=stage)
    result = BeliefResult(task, inference, notes + notes_on_students(inference))
    if warn:
        give_warnings(result.notes)
    return result


@dataclass(frozen=True)
class StudentDetail:
    """One student's result in full."""

    beliefs: Table  # as in `belief_table`
    hypotheses: Table  # the most probable sets of beliefs
    actions: Table  # each action or whole plan, those that told most first
    order: np.ndarray  # how many actions or plans had been seen at each moment after the prior
    history: np.ndarray  # probabilities by (moment, belief): the prior, then after each action


class BeliefResult:
    """`probabilities` has a row for each of `names`, and a column for each of `labels`."""

    def __init__(self, task: MDPTask, inference: Inference, notes: list[str]) -> None:
        self.task, self.inference, self.notes = task, inference, notes
        self.probabilities, self.labels = inference.probabilities, task.core.belief_labels
        evidence = inference.evidence
        self._who = {"Student": evidence.students}
        self.names = evidence.students
        if evidence.per_episode:
            self._who["Episode"] = evidence.episodes
            self.names = evidence.students + ", episode " + evidence.episodes

    @property
    def betas(self) -> np.ndarray:
        solution = self.inference.engine.solution
        return solution.betas[solution.beta_weights > 0]

    def belief_table(self) -> Table:
        """A row for each student and belief, the correct ones included."""
        return self._beliefs_of(np.arange(len(self.names)))

    def student_table(self) -> Table:
        """A row for each student or, if inferred per episode, for each episode."""
        return student_table(self.inference, self._who)

    def misconception_table(self) -> Table:
        """How common each misconception is, the commonest first."""
        names, inference = self.task.belief_columns(), self.inference
        columns = {
            "Topic": names["Topic"],
            "Belief": names["Belief"],
            "Flagged": inference.is_flagged.sum(axis=0),
            "Mean Probability": self.probabilities.mean(axis=0),
            "Prior": inference.prior,
            "No Evidence": inference.is_untold.sum(axis=0),
        }
        order = np.lexsort((-columns["Mean Probability"], -columns["Flagged"]))
        order = order[self.task.core.is_misconception[order]]
        return make_table("Misconceptions", {key: cells[order] for key, cells in columns.items()})

    def agreement(self, known: Source) -> Agreement:
        """Compare with a table of student, topic, belief and, optionally, episode."""
        return measure_agreement(self.inference, known)

    def detail(
        self, student: str | int, *, hypotheses: int = 20, progress: Progress = no_progress
    ) -> StudentDetail:
        """For a student given by name, or by row in `names`."""
        if isinstance(student, str):
            if student not in self.names:
                raise InputError(f"The log has no '{student}'. The first is '{self.names[0]}'.")
            student = self.names.tolist().index(student)
        student = checked("student", student, 0, len(self.names) - 1, whole=True)
        history = self.inference.history(student, part_of(progress, 0, 0.9))
        top = self.inference.top_hypotheses(student, hypotheses, part_of(progress, 0.9, 1))
        chances, beliefs = map(np.array, zip(*top, strict=True))
        sets = {"Probability": chances, "Beliefs": in_words(self.task.core, beliefs)}
        return StudentDetail(
            self._beliefs_of(np.array([student])),
            make_table("Hypotheses", {**sets}),
            make_table("Actions", telling_actions(self.inference, history)),
            history.order,
            history.probabilities,
        )

    def summary(self, unit: int) -> str:
        """A student's result in a sentence or two."""
        inference = self.inference
        if inference.fit[unit] < 0:
            finding = "choosing at random explains this log best"
        else:
            finding = f"{inference.is_flagged[unit].sum()} misconception(s) flagged"
        figures = f"beta {inference.mean_beta[unit]:.2g}, fit {inference.fit[unit]:z.2f}"
        start = self.task.core.states[inference.next_start[unit]]
        is_useful = inference.next_bits[unit] >= INFORMATIVE_BITS
        advice = f" To learn more, start them at {start}." if is_useful else ""
        return f"{self.names[unit]}: {finding} ({figures}).{advice}"

    def _beliefs_of(self, units: np.ndarray) -> Table:
        names, size = self.task.belief_columns(), len(self.labels)
        evidence, notes = remarks(self.inference, units)
        columns: dict[Any, np.ndarray] = {
            **{name: cells[units].repeat(size) for name, cells in self._who.items()},
            **{name: np.tile(cells, len(units)) for name, cells in names.items()},
            "Probability": self.probabilities[units].ravel(),
            "Prior": np.tile(self.inference.prior, len(units)),
            "Evidence": evidence.ravel(),
            "Note": notes.ravel(),
        }
        return make_table("Beliefs", columns)
