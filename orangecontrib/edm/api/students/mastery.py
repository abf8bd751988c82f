"""What each student knows and should practise, as tables."""

import warnings
from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api.steps import as_step_table
from orangecontrib.edm.api.students.afm import AFMModel
from orangecontrib.edm.api.students.kc_models.ordered_table import step_names
from orangecontrib.edm.api.students.model import UnseenWarning
from orangecontrib.edm.api.tables import make_table, whole_number
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.mastery import Knowledge, Status, knowledge, next_items
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import same_text


def mastery(model: AFMModel, steps: Table, threshold: float = 0.95) -> Table:
    """A row for each student and KC: the chance of knowing it now, and the practice still needed.

    "Opportunities Needed" is missing where "Status" is "never", for a flat KC, or "unknown", for
    one whose slope is not estimable. `trace_mastery` gives the other tables.
    """
    traced = trace_mastery(model, steps, threshold)
    if note := model.describe_unseen(traced.steps):
        warnings.warn(note, UnseenWarning, stacklevel=2)
    return traced.table()


@dataclass(frozen=True)
class Mastery:
    """`status` is students by KCs, and holds values of `Status`."""

    state: Knowledge
    status: np.ndarray
    kc_notes: np.ndarray
    notes: list[str]
    steps: Steps
    items: Coded | None

    def table(self, student: int | None = None) -> Table:
        """A row for each KC of each student, or of the student at one place."""
        rows = slice(None) if student is None else slice(student, student + 1)
        state, status = self.state.of(rows), self.status[rows]
        students, kcs = status.shape
        columns = {
            "Student": state.students.repeat(kcs),
            "KC": np.tile(state.kcs, students),
            "Opportunities": state.practised.ravel(),
            "Chance Known": state.known.ravel(),
            "Status": np.array([each.name.lower() for each in Status], object)[status.ravel()],
            whole_number("Opportunities Needed"): _needed(state, status).ravel(),
            whole_number("Over-practice"): state.surplus.ravel(),
            "Note": np.tile(self.kc_notes, students),
        }
        return make_table("Mastery", columns)

    def kc_table(self) -> Table:
        """Over- and under-practice of each KC."""
        state, learning = self.state, self._tally(Status.LEARNING, axis=0)
        practised, surplus = state.practised.sum(axis=0), state.surplus.sum(axis=0)
        needed = np.nansum(_needed(self.state, self.status), axis=0)
        columns = {
            "KC": state.kcs,
            "Mastered": self._tally(Status.MASTERED, axis=0),
            "Learning": learning,
            "Never": self._tally(Status.NEVER, axis=0),
            "Opportunities": practised,
            whole_number("Over-practice"): surplus,
            whole_number("Over-practice (%)"): 100 * surplus / np.maximum(practised, 1),
            whole_number("Under-practice"): np.where(
                self.status.max(axis=0) > Status.LEARNING, np.nan, needed
            ),
            ContinuousVariable("Needed Each", 1): needed / np.where(learning, learning, np.nan),
            "Note": self.kc_notes,
        }
        return make_table("Practice by KC", columns)

    def student_table(self) -> Table:
        needed = _needed(self.state, self.status)
        columns = {
            "Student": self.state.students,
            "KCs Mastered": self._tally(Status.MASTERED, axis=1),
            "KCs Learning": self._tally(Status.LEARNING, axis=1),
            "KCs Never": self._tally(Status.NEVER, axis=1),
            "Mean Chance Known": self.state.known.mean(axis=1),
            whole_number("Opportunities Needed"): np.nansum(needed, axis=1),
            whole_number("Over-practice"): self.state.surplus.sum(axis=1),
        }
        return make_table("Practice by Student", columns)

    def next_table(self, count: int = 3, progress: Progress = no_progress) -> Table:
        """Up to `count` items for each student, best first. Without items, KCs are advised."""
        if count < 1:
            raise InputError(f"Cannot advise {count} items for each student. Ask for 1 or more.")
        kcs = self.steps.kcs
        items = self.items or same_text("", len(self.steps))
        advice = next_items(self.state, self.steps, items, count, progress)
        rows, example = np.unique(advice.row, return_inverse=True)
        chosen, _ = kcs.take(rows)
        lists = np.split(chosen.names[chosen.codes], np.cumsum(chosen.counts)[:-1])
        columns = {
            "Student": self.state.students[advice.student],
            "Rank": advice.rank,
            "KCs": np.array([", ".join(names) for names in lists], dtype=object)[example],
            "Gain": advice.gain,
            "Times Done": advice.times_done,
            "Item": items.names[items.codes[advice.row]],
        }
        return make_table("Practise Next", columns)

    def summary(self) -> str:
        state = self.state
        mastered = np.count_nonzero(self.status == Status.MASTERED) / self.status.size
        surplus = state.surplus.sum() / state.practised.sum()
        return (
            f"{len(state.students):,} students have mastered {mastered:.0%} of the "
            f"{len(state.kcs):,} KCs on average. "
            f"{surplus:.0%} of their practice came after mastery."
        )

    def describe(self, student: int, kc: int) -> str:
        """One cell, in words."""
        state = self.state
        done = state.practised[student, kc]
        outlook = {
            Status.MASTERED: "Mastered",
            Status.LEARNING: f"Needs {state.required[student, kc] - done:,.0f} more",
            Status.NEVER: "Never reaches the threshold: the KC's curve is flat",
            Status.UNKNOWN: "How much more it needs is unknown",
        }[self.status[student, kc]]
        now = f"{state.known[student, kc]:.1%} after {done:,} opportunities"
        return f"{now}\n{outlook}\n{self.kc_notes[kc]}".strip()

    def _tally(self, status: int, axis: int) -> np.ndarray:
        return np.count_nonzero(self.status == status, axis=axis)


def trace_mastery(model: AFMModel, steps: Table, threshold: float = 0.95) -> Mastery:
    """As `mastery`, with tables by KC, by student, and of the items to practise next."""
    if not isinstance(model, AFMModel):
        raise InputError("Mastery needs a fitted model from the AFM Learner or the AFM+S Learner.")
    coded, fit = model.steps_of(as_step_table(steps)), model.fit
    unused = coded.students.is_blank() | (coded.kcs.counts == 0)
    if unused.all():
        raise InputError("The data has no step with a student and a KC. Check the filter.")
    state = knowledge(fit, coded, threshold)

    place = positions(state.kcs, fit.kcs)
    kc_notes = [*model.assessment.kc_notes, "new to the model, and taken to be average"]
    is_open = np.append(np.isnan(fit.blocks(model.assessment.estimates).slope), False)[place]
    doubtful = np.append(np.isnan(fit.blocks(model.assessment.errors).slope), False)[place]
    notes = {
        model.describe_unseen(coded): True,
        f"{unused.sum():,} row(s) with no student or KC are left out.": unused.any(),
        f"{doubtful.sum():,} KC(s) are not estimable or cannot be told from others, so their "
        "chances say little; the notes say why.": doubtful.any(),
        "Some steps need several KCs. Each chance is that of a step which needs its KC alone.": (
            coded.kcs.counts.max() > 1
        ),
    }
    return Mastery(
        state=state,
        status=state.status(is_open),
        kc_notes=np.array(kc_notes, dtype=object)[place],
        notes=[note for note, applies in notes.items() if note and applies],
        steps=coded,
        items=step_names(steps),
    )


def _needed(state: Knowledge, status: np.ndarray) -> np.ndarray:
    return np.where(status <= Status.LEARNING, state.needed, np.nan)
