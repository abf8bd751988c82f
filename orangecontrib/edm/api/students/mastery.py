"""Tracing mastery, and its tables."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from orangecontrib.edm.api.logs.step_table import SkippedRowsWarning
from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.model import StudentModel, UnseenWarning
from orangecontrib.edm.api.students.questions import kc_lists
from orangecontrib.edm.api.students.tracing import TracerLearner
from orangecontrib.edm.api.tables import TableLike, make_table, whole_number
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.mastery.advice import (
    ORDERS,
    Advice,
    next_items,
    small_groups,
    student_order,
)
from orangecontrib.edm.core.students.mastery.evidence import PARTLY_RIGHT, RIGHT, WRONG
from orangecontrib.edm.core.students.mastery.knowledge import (
    Knowledge,
    Status,
    allowing_for_wrong_keys,
    check_size,
    knowledge,
)
from orangecontrib.edm.core.students.questions import first_answers, question_statistics
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.mastery import wording
from orangecontrib.edm.reports.mastery.wording import (
    ARROWS,
    HEADINGS,
    KEY,
    STATUSES,
    TRENDS,
    UNSETTLED,
    cell_label,
    describe,
    describe_advice,
)
from orangecontrib.edm.reports.questions import describe_miskeyed

# The widget takes these from here.
__all__ = [
    "ARROWS",
    "HEADINGS",
    "KEY",
    "ORDERS",
    "PARTLY_RIGHT",
    "RIGHT",
    "WRONG",
    "Knowledge",
    "cell_label",
    "describe",
    "describe_advice",
    "student_order",
]

GROUP_SIZE = 6
CELLS_AT_A_TIME = 100_000  # of one column: few enough to stay in the processor's cache

_COUNTS = "Right", "Opportunities", "Opportunities Needed", "Over-practice"
_DOMAIN = Domain(
    [ContinuousVariable("Chance Known"), *map(whole_number, _COUNTS)],
    metas=[*map(StringVariable, ("Student", "KC", "Status", "Latest", "Trend", "Note"))],
)


def mastery(model: StudentModel | None, steps: TableLike, threshold: float | None = None) -> Table:
    """A row for each student and KC: the chance of knowing it now, its status, and the evidence.

    With no model, a Tracer is fitted to the steps. With no threshold, the model's own is used.
    `trace_mastery` gives the other tables.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> len(mastery(None, steps))
    140
    """
    traced = trace_mastery(model, steps, threshold)
    traced.warn()
    return traced.table()


def trace_mastery(
    model: StudentModel | None,
    steps: TableLike,
    threshold: float | None = None,
    progress: Progress = no_progress,
) -> "Mastery":
    """As `mastery`, with tables by KC and by student, the items to practise next, and groups.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> len(trace_mastery(None, steps).student_table())
    28
    """
    if model is not None and not isinstance(model, StudentModel):
        raise InputError(
            "Mastery needs a student model, such as that of Knowledge Tracing or the AFM Learner, "
            "or else no model at all."
        )
    data = as_step_table(steps)
    every = model.steps_of(data, history=True) if model else coded_steps(data, history=True)
    usable = every.only_usable()
    if not len(usable):
        raise InputError(
            "The data has no step with a student, a skill and a mark. Check the filter."
        )
    if model is None:
        check_size(len(usable.students.names), len(usable.kcs.names))
        # Given as marks, the answers are fitted even if all are right, which a learner refuses.
        marked = replace(every, marks=every.score) if np.ptp(usable.correct) == 0 else every
        learner = TracerLearner()
        model = learner.make_model(data, learner.fit_steps(marked, None, part_of(progress, 0, 0.7)))
    progress(0.7)
    state, is_miskeyed = knowledge(model.fit, usable, threshold), np.zeros(0, dtype=bool)
    if usable.items is not None:
        is_miskeyed = question_statistics(usable, first_answers(usable)).miskeyed
        if is_miskeyed.any():
            is_doubtful = is_miskeyed[usable.items.codes]
            state = allowing_for_wrong_keys(state, model.fit, usable, is_doubtful)
    return Mastery(model, usable, state, len(data) - len(usable), is_miskeyed)


@dataclass(frozen=True)
class Mastery:
    """`steps` are those that were used, and `left_out` counts the other rows."""

    model: StudentModel
    steps: Steps
    state: Knowledge
    left_out: int
    is_miskeyed: np.ndarray  # for each item of the steps

    def summary(self) -> str:
        return wording.summary(self.state)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of the results should know, in sentences."""
        doubtful = self.model.doubtful_kcs.sum()
        miskeyed = self.steps.items.names[self.is_miskeyed] if self.steps.items else np.array([])
        score = self.steps.score
        notes = {
            f"{describe_miskeyed(miskeyed)} Until you leave such a question out with Question "
            "Check, its marks are shown, but no advice or printed verdict rests on it.": (
                len(miskeyed)
            ),
            f"Every answer is {'right' if score[0] else 'wrong'}. If that is not so, check which "
            "values mean correct.": score.max() == 0 or score.min() == 1,
            self.model.describe_unseen(self.steps): True,
            self._left_out_note: self.left_out,
            f"{self.model.name} says little about {counted(doubtful, 'skill')}, so go by the "
            "answers there. The skills' notes say why.": doubtful,
        }
        return [note for note, applies in notes.items() if note and applies]

    def warn(self) -> None:
        """Tell a script, which does not see the notes, of what was unknown or left out."""
        if note := self.model.describe_unseen(self.steps):
            warnings.warn(note, UnseenWarning, stacklevel=3)
        if self.left_out:
            warnings.warn(self._left_out_note, SkippedRowsWarning, stacklevel=3)

    def table(self, student: int | None = None) -> Table:
        """A row for each KC of each student, or of the student at one place."""
        evidence, width = self.state.evidence, len(self.state.evidence.kcs)
        students = range(len(evidence.students))
        if student is not None:
            students = range(students[student], students[student] + 1)
        numbers = np.empty((len(_DOMAIN.attributes), len(students), width))
        texts = np.empty((len(_DOMAIN.metas), len(students), width), object)
        names = [variable.name for variable in (*_DOMAIN.attributes, *_DOMAIN.metas)]
        grids = dict(zip(names, [*numbers, *texts], strict=True))
        # In a large course most rows are of untried KCs. Filling in all rows as such, and then
        # correcting the others, is several times quicker than looking each row up.
        step = CELLS_AT_A_TIME // width + 1
        for start in range(0, len(students), step):
            some = students[start : start + step]
            pairs = slice(*evidence.student.searchsorted([some.start, some.stop]))
            cells = evidence.cells[pairs] - some.start * width
            columns = self._columns(slice(some.start, some.stop), pairs)
            for name, (untried, tried) in columns.items():
                grid = grids[name][start : start + step]
                grid[:] = untried
                if tried is not None:
                    grid.reshape(-1)[cells] = tried
        features, metas = (block.reshape(len(block), -1).T for block in (numbers, texts))
        table = Table.from_numpy(_DOMAIN, features, metas=metas, attributes={"columns": [*columns]})
        table.name = "Mastery"
        return table

    def _columns(self, students: slice, pairs: slice) -> dict[str, tuple[Any, np.ndarray | None]]:
        """Each column's values for these students on untried KCs and, if other, for their pairs."""
        state, evidence = self.state, self.state.evidence
        notes, is_unsettled = self._kc_notes[evidence.kc[pairs]], state.is_unsettled[pairs]
        notes[is_unsettled] = wording.OTHERWISE[state.status_without[pairs][is_unsettled]]
        return {
            "Student": (evidence.students[students, None], None),
            "KC": (evidence.kcs, None),
            "Chance Known": (state.chances.now[students], None),
            "Status": (STATUSES[Status.NOT_ATTEMPTED], STATUSES.take(state.status[pairs])),
            "Right": (0, evidence.right[pairs]),
            "Opportunities": (0, evidence.answers[pairs]),
            "Latest": ("", evidence.latest[pairs]),
            "Trend": (TRENDS[0], TRENDS.take(state.trend.direction[pairs])),
            "Opportunities Needed": (np.nan, state.needed[pairs]),
            "Over-practice": (0, state.surplus[pairs]),
            "Note": (self._kc_notes, notes if is_unsettled.any() else None),
        }

    def kc_table(self) -> Table:
        """How the class stands on each KC, and its over- and under-practice."""
        state, evidence = self.state, self.state.evidence
        total = evidence.by_kc
        tried, practised = total(np.ones(len(state.status))), total(evidence.answers)
        needed, surplus = total(np.nan_to_num(state.needed)), total(state.surplus)
        columns = {
            "KC": evidence.kcs,
            "Mean Chance Known": _ratio(total(state.chance), tried),
            **{
                whole_number(status.label.title()): total(state.status == status)
                for status in list(Status)[:-1]
            },
            whole_number("Not Attempted"): len(evidence.students) - tried,
            whole_number("Opportunities"): practised,
            whole_number("Over-practice"): surplus,
            whole_number("Over-practice (%)"): _ratio(100 * surplus, practised),
            whole_number("Under-practice"): needed,
            ContinuousVariable("Needed Each", 1): _ratio(needed, total(state.needed > 0)),
            "Note": self._kc_notes,
        }
        return make_table("Practice by KC", columns)

    def student_table(self) -> Table:
        state, evidence, trend = self.state, self.state.evidence, self.state.student_trend
        total, advice = evidence.by_student, np.full(len(evidence.students), "", dtype=object)
        for group in small_groups(state, len(advice)):
            advice[evidence.student[group]] = evidence.kcs[evidence.kc[group]]
        columns = {
            "Student": evidence.students,
            "Mean Chance Known": state.mean_chance,
            **{
                whole_number(f"KCs {status.label.title()}"): total(state.status == status)
                for status in (Status.MASTERED, Status.LEARNING, Status.STUCK)
            },
            "Most Needs": advice,
            "Trend": TRENDS[trend.direction],
            "Change": trend.lately - trend.earlier,
            "Falling In": wording.kcs_of_students(state, state.trend.direction < 0),
            whole_number("Opportunities Needed"): total(np.nan_to_num(state.needed)),
            whole_number("Over-practice"): total(state.surplus),
        }
        return make_table("Practice by Student", columns)

    def advice(self, count: int = 3) -> tuple[Advice, np.ndarray]:
        """Up to `count` KCs for each student, and the name of the item for each, or no text."""
        if count < 1:
            raise InputError(f"Cannot advise {count} items for each student. Ask for 1 or more.")
        advice = next_items(self.state, self.steps, self.is_miskeyed, count)
        items = self.steps.items
        names = items.names[items.codes[advice.row]] if items else ""
        return advice, np.where(advice.row >= 0, names, np.array("", dtype=object))

    def next_table(self, count: int = 3) -> Table:
        """Up to `count` KCs for each student, the weakest first, each with an item to practise."""
        state, evidence, (advice, items) = self.state, self.state.evidence, self.advice(count)
        kcs = evidence.kcs[evidence.kc[advice.pair]]
        columns = {
            "Student": evidence.students[evidence.student[advice.pair]],
            "Rank": advice.rank,
            "KC": kcs,
            "Chance Known": state.chance[advice.pair],
            "Status": STATUSES[state.status[advice.pair]],
            "Item": items,
            "Times Done": advice.times_done,
            "KCs": np.where(advice.row >= 0, kc_lists(self.steps, advice.row.clip(0)), kcs),
            "Gain": state.gain(advice.pair),
        }
        return make_table("Practise Next", columns)

    def group_table(self, size: int = GROUP_SIZE) -> Table:
        """A row for each student, in groups of at most `size` who most need the same KC.

        Those who are not known to need any KC come last, with no group, and with the reason.
        """
        if size < 1:
            raise InputError(f"Cannot make groups of {size}. Ask for 1 or more.")
        state, evidence, groups = self.state, self.state.evidence, small_groups(self.state, size)
        pairs = np.concatenate([*groups, np.arange(0)])
        rest = np.setdiff1d(np.arange(len(evidence.students)), evidence.student[pairs])
        reasons = {
            UNSETTLED: state.is_unsettled,
            Status.TOO_FEW_ANSWERS.label: state.status == Status.TOO_FEW_ANSWERS,
        }
        applies = [evidence.by_student(pairs_with)[rest] > 0 for pairs_with in reasons.values()]
        reason = np.select(applies, list(reasons), Status.MASTERED.label)
        rest, reason = rest[np.argsort(reason, kind="stable")], np.sort(reason)
        numbers = np.arange(1, len(groups) + 1).repeat([len(group) for group in groups])
        blank = np.full(len(rest), np.nan)
        columns = {
            whole_number("Group"): np.append(numbers, blank),
            "KC": np.append(evidence.kcs[evidence.kc[pairs]], np.full(len(rest), "", object)),
            "Student": evidence.students[np.append(evidence.student[pairs], rest)],
            "Chance Known": np.append(state.chance[pairs], blank),
            "Status": np.append(STATUSES[state.status[pairs]], reason.astype(object)),
        }
        return make_table("Groups", columns)

    @property
    def _left_out_note(self) -> str:
        return f"Left out: {counted(self.left_out, 'row')} with no student, skill or mark."

    @cached_property
    def _kc_notes(self) -> np.ndarray:
        notes = np.array([*self.model.kc_notes, "new to the model"], dtype=object)
        return notes[positions(self.state.evidence.kcs, self.model.fit.kcs)]


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def group_list(groups: Table) -> Table:
    """A row for each group of a `group_table`, with its students' names side by side."""
    without_group = {
        Status.MASTERED.label: "(mastered all that they tried)",
        UNSETTLED: "(check the answer key first)",
        Status.TOO_FEW_ANSWERS.label: "(too few answers to say)",
    }
    numbers, kcs, students, statuses = map(groups.get_column, ("Group", "KC", "Student", "Status"))
    work = [kc or without_group[status] for kc, status in zip(kcs, statuses, strict=True)]
    names = np.where(statuses == Status.STUCK.label, students + " (stuck)", students)
    runs = groupby(range(len(groups)), lambda row: (str(numbers[row]), work[row]))
    lists = [list(rows) for _, rows in runs]
    lines = [rows[start : start + 6] for rows in lists for start in range(0, len(rows), 6)]
    columns = {
        whole_number("Group"): [numbers[rows[0]] for rows in lines],
        "KC": [work[rows[0]] for rows in lines],
        "Students": [", ".join(names[rows]) for rows in lines],
    }
    return make_table("Groups", columns)
