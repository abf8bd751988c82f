"""From a log that has been read to the step table and the rows left out of it."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    TimeVariable,
    Variable,
)
from Orange.data.util import get_unique_names

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.tables import ROWS_AT_A_TIME, object_array, whole_number
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.step_log import QUIZ, StepLog
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.folds import FOLDS, deal_groups, last_kcs
from orangecontrib.edm.core.students.kcs import StepKCs, parse_opportunities
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.outcomes import CORRECT, HINT, INCORRECT, WITHHELD, is_among
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

FILE_ROW = "File Row"
REASON = "Reason"
NO_KC = "No skill in this model"
_ROWS_WORTH_RELEASING = 2_000_000
_ROWS_A_REPORT = 32 * ROWS_AT_A_TIME

Metas = dict[Variable, Coded | np.ndarray]


class ReadingWarning(UserWarning):
    """A reader had to decide something that the file leaves open."""


class SkippedRowsWarning(ReadingWarning):
    """A reader left rows out."""


@dataclass(frozen=True)
class Reading:
    """All that a reader has to say.

    Attributes
    ----------
    data : the step table.
    skipped : what was left out, with its ``File Row`` and ``Reason``. Steps have the columns of
        `data` as well; rows that made no step have no ``Practice Order``.
    reasons : how many were left out for each reason.
    notes : what the reader found or decided, in sentences.
    cautions : the notes that no one should miss.
    platform : the export that was recognised, such as "Moodle quiz grades".
    """

    data: Table
    skipped: Table
    reasons: dict[str, int]
    notes: list[str]
    kc_model: str
    students: int
    kcs: int
    cautions: Sequence[str] = ()
    platform: str = ""

    def summary(self) -> str:
        return (f"{self.platform}: " if self.platform else "") + (
            f"{counted(self.students, 'student')} gave {counted(len(self.data), 'answer')} on "
            f"{counted(self.kcs, 'skill')}."
        )

    def left_out(self) -> str:
        """A sentence on the skipped rows; empty if there are none."""
        reasons = listed((f"{reason}: {count:,}" for reason, count in self.reasons.items()), 5)
        count = counted(len(self.skipped), "row or answer", "rows or answers")
        return f"{count} left out ({reasons})." if self.reasons else ""

    def data_with_warning(self) -> Table:
        """The step table for a script, which is warned of cautions and of rows left out."""
        for caution in self.cautions:
            warnings.warn(caution, ReadingWarning, stacklevel=3)
        if self.reasons:
            warnings.warn(f"{self.data.name}: {self.left_out()}", SkippedRowsWarning, stacklevel=3)
        return self.data


def make_reading(
    log: StepLog,
    kc_model: str,
    other_kc_models: Collection[str] | None = None,
    progress: Progress = no_progress,
) -> Reading:
    """The steps that have a known or withheld outcome and a KC in `kc_model`, and the rest."""
    model = log.models[kc_model]
    if model.fault:
        raise InputError(model.fault)
    is_attempt = is_among(log.outcomes, CORRECT, INCORRECT, HINT, WITHHELD)
    is_kept = is_attempt & ~model.kcs.is_blank()
    if not is_attempt.any():
        raise InputError(
            f"No answer in {log.name} has the outcome correct, incorrect or hint. The outcomes "
            f"are: {listed(log.outcomes.names)}. Read other outcomes with Step Log."
        )
    if not is_kept.any():
        raise InputError(
            f"No answer in {log.name} has a skill in '{kc_model}'. Choose another model."
        )
    kept = np.flatnonzero(is_kept)

    cells = StepKCs.parse(Coded(np.arange(len(model.kcs.names)), model.kcs.names))
    practice, kc_count = _practice(log, kc_model, cells, kept)
    shown = [m for m in log.models if other_kc_models is None or m in {kc_model, *other_kc_models}]
    metas = _metas(log, kc_model, shown)
    folds, student_count = _folds(steps.STUDENT_FOLD, log.students, kept)
    if log.items:
        kcs = last_kcs(cells)[model.kcs.codes[kept]]
        folds |= _folds(steps.ITEM_FOLD, log.items, kept, [kcs])[0]
    outcome = DiscreteVariable(steps.OUTCOME, steps.OUTCOME_VALUES)
    values = {CORRECT: 1, INCORRECT: 0, HINT: 0}
    classes = np.array([values.get(word, np.nan) for word in log.outcomes.names], dtype=float)
    score = steps.with_role(ContinuousVariable(steps.SCORE, number_of_decimals=2), "score")
    metas[score] = log.scores or Coded(log.outcomes.codes, classes)
    metas = _with_details(metas | folds, log)
    data = Table.from_numpy(
        Domain([ContinuousVariable(steps.PRACTICE, number_of_decimals=2)], outcome, [*metas]),
        practice,
        classes[log.outcomes.codes[kept]],
        _objects(metas, kept, part_of(progress, 0.2, 1)),
    )
    notes = list(log.account.notes)
    if withheld := int(np.isnan(data.Y).sum()):
        notes.append(
            f"The outcome is withheld for {counted(withheld, 'answer')}, which cannot be fitted."
        )
    data.name = log.name
    data.attributes["notes"] = notes

    described = {variable: cells for variable, cells in metas.items() if variable not in folds}
    skipped, reasons = _skipped(log, np.flatnonzero(~is_kept), is_attempt, described, classes)
    return Reading(
        data, skipped, reasons, notes, kc_model, student_count, kc_count, log.account.cautions
    )


def _practice(log: StepLog, name: str, cells: StepKCs, kept: np.ndarray) -> tuple[np.ndarray, int]:
    """The table's one feature, and how many KCs the kept steps have."""
    model = log.models[name]
    # The feature follows from the opportunities alone, so one step with each text is enough.
    counts = model.opportunities.take(kept)
    examples = np.empty(len(counts.names), dtype=np.intp)
    examples[counts.codes] = kept
    kcs = cells.take(model.kcs.codes[examples])[0]
    opportunities = parse_opportunities(model.opportunities.take(examples), kcs, name)
    practice = steps.earlier_opportunities(kcs, opportunities)[counts.codes, None]
    return practice, len(cells.take(np.flatnonzero(np.bincount(model.kcs.codes[kept])))[0].names)


def _metas(log: StepLog, active: str, models: list[str]) -> Metas:
    def text(name: str, role: str | None = None) -> Variable:
        return steps.with_role(StringVariable(name), role)

    metas: Metas = {whole_number("Row"): log.numbers, text(steps.STUDENT, "student"): log.students}
    headings = (steps.HIERARCHY, steps.PROBLEM, steps.STEP)
    metas |= {
        text(name): part for name, part in zip(headings, log.places.parts(), strict=True) if part
    }
    if log.items:
        metas[text(steps.ITEM, "item")] = log.items
    for name in sorted(models, key=lambda name: name != active):
        roles = ("kc", "opportunity") if name == active else (None, None)
        metas[text(steps.kc_heading(name), roles[0])] = log.models[name].kcs
        metas[text(steps.opportunity_heading(name), roles[1])] = log.models[name].opportunities
    metas[steps.with_role(whole_number(steps.ORDER), "order")] = log.order
    return metas


def _with_details(metas: Metas, log: StepLog) -> Metas:
    """The metas and then the log's further columns, renamed where their names are taken."""
    taken = [steps.OUTCOME, steps.PRACTICE, FILE_ROW, REASON, *(meta.name for meta in metas)]
    for heading, cells in log.details.items():
        taken.append(name := get_unique_names(taken, heading))
        values = cells.names
        if values.dtype.kind == "M":
            seconds = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            metas[TimeVariable(name, have_date=1, have_time=1)] = Coded(cells.codes, seconds)
        elif values.dtype == object:
            metas[StringVariable(name)] = cells
        else:
            variable = ContinuousVariable(name) if (values % 1 > 0).any() else whole_number(name)
            metas[variable] = Coded(cells.codes, values.astype(float))
    return metas


def _folds(
    name: str, groups: Coded, kept: np.ndarray, spread: Sequence[np.ndarray] = ()
) -> tuple[Metas, int]:
    """The folds that Compare Student Models deals by default, and the number of kept groups."""
    dealt = deal_groups(groups.take(kept), spread)
    folds = np.zeros(len(groups.names))
    folds[np.bincount(groups.codes[kept], minlength=len(folds)) > 0] = dealt
    variable = DiscreteVariable(name, [f"Fold {i + 1}" for i in range(min(FOLDS, len(dealt)))])
    return {variable: Coded(groups.codes, folds)}, len(dealt)


def _objects(metas: Metas, rows: np.ndarray, progress: Progress) -> np.ndarray:
    """Orange's array of metas. Equal values share one object, which saves most of its memory.

    Rows are filled whole from one pool of objects, which is quicker than column by column.
    """
    columns = [*metas.values()]
    shared = {i: x for i, x in enumerate(columns) if isinstance(x, Coded) and _repeats(x)}
    pool = np.concatenate([np.array([None]), *(cells.names for cells in shared.values())])
    firsts = np.cumsum([1, *(len(cells.names) for cells in shared.values())])
    if len(rows) > _ROWS_WORTH_RELEASING:
        # Arrow keeps the memory that reading has freed, just when the most is needed.
        pa.default_memory_pool().release_unused()
    array = object_array(len(rows), len(columns))
    for start in range(0, len(rows), ROWS_AT_A_TIME):
        if start % _ROWS_A_REPORT == 0:
            progress(start / len(rows))
        some, block = rows[start : start + ROWS_AT_A_TIME], array[start : start + ROWS_AT_A_TIME]
        places = np.zeros((len(columns), len(some)), dtype=np.intp)
        for (index, coded), first in zip(shared.items(), firsts, strict=False):
            np.add(coded.codes.take(some), first, out=places[index], dtype=np.intp)
        pool.take(places.T, out=block, mode="clip")
        made: dict[int, np.ndarray] = {}  # Row and Practice Order are often the same numbers
        for index, cells in enumerate(columns):
            if index not in shared:
                if id(cells) not in made:
                    values = (
                        cells.names[cells.codes[some]] if isinstance(cells, Coded) else cells[some]
                    )
                    made[id(cells)] = values.astype(object, copy=False)
                block[:, index] = made[id(cells)]
    return array


def _repeats(cells: Coded) -> bool:
    return len(cells.names) < len(cells) / 4


def _skipped(
    log: StepLog, rows: np.ndarray, is_attempt: np.ndarray, metas: Metas, classes: np.ndarray
) -> tuple[Table, dict[str, int]]:
    """The steps left out, and then the rows that made no step."""
    outcomes = log.outcomes.take(rows)
    texts = [f"The outcome is '{word[:30]}'" if word else "No outcome" for word in outcomes.names]
    codes = [np.where(is_attempt[rows], len(texts), outcomes.codes)]
    texts.append(NO_KC)
    for reason, file_rows in log.account.skipped:
        codes.append(np.full(len(file_rows), len(texts)))
        texts.append(reason)
    reasons = recoded(np.concatenate(codes), texts)

    array = np.empty((len(reasons), 2 + len(metas)), dtype=object)
    array[:, 0] = np.concatenate(
        [log.file_rows[rows], *(file_rows for _, file_rows in log.account.skipped)], dtype=float
    )
    array[:, 1] = reasons.cells()
    array[: len(rows), 2:] = _objects(metas, rows, no_progress)
    array[len(rows) :, 2:] = np.array([meta.Unknown for meta in metas], dtype=object)
    if log.quiz_of_skipped:
        quizzes = [log.quiz_of_skipped.get(lot, "") for lot in range(len(codes) - 1)]
        place = 2 + [meta.name for meta in metas].index(QUIZ)
        array[len(rows) :, place] = np.array(quizzes, object).repeat([*map(len, codes[1:])])
    outcome = np.full(len(reasons), np.nan)
    outcome[: len(rows)] = classes[log.outcomes.codes[rows]]
    variables = [whole_number(FILE_ROW), StringVariable(REASON), *metas]
    domain = Domain([], DiscreteVariable(steps.OUTCOME, steps.OUTCOME_VALUES), variables)
    table = Table.from_numpy(domain, np.empty((len(reasons), 0)), outcome, array)
    table.name = "Skipped Rows"
    counts = np.bincount(reasons.codes, minlength=len(reasons.names))
    return table, {reasons.names[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")}
