"""Making the step table: from a log that has been read, or by counting opportunities again."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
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
from orangecontrib.edm.api.tables import (
    as_categories,
    side_by_side,
    text_column,
    whole_number,
    with_metas,
)
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.kc_model import KCModel, count_kcs, unite_columns
from orangecontrib.edm.core.logs.step_log import QUIZ, StepLog, ranks
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kcs import StepKCs, parse_opportunities
from orangecontrib.edm.core.students.validation import FOLDS, deal_groups, last_kcs
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded, same_text
from orangecontrib.edm.core.tables.outcomes import CORRECT, HINT, INCORRECT, WITHHELD, is_among
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted, natural_key

FILE_ROW = "File Row"
REASON = "Reason"
NO_KC = "No skill in this model"
_CLASS_VALUES = {CORRECT: 1, INCORRECT: 0, HINT: 0}
_OUTCOME = DiscreteVariable(steps.OUTCOME, steps.OUTCOME_VALUES)
_ROLES = {name.casefold(): role for role, name in steps.DETAIL_NAMES.items()}
_ROLES["first transaction time"] = "time"

Metas = dict[Variable, Coded | np.ndarray]


class ReadingWarning(UserWarning):
    """A reader had to decide something that the file leaves open.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", ReadingWarning)
    ...     steps = read_datashop(sample_path(), "Textbook")
    """


class SkippedRowsWarning(ReadingWarning):
    """A reader left rows out.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", SkippedRowsWarning)
    ...     steps = read_datashop(sample_path(), "Textbook")
    """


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

    Examples
    --------
    >>> reading = datashop_reading(sample_path(), "Textbook")
    >>> reading.kc_model, len(reading.skipped)
    ('Textbook', 240)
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

    kcs = model.kcs.take(kept)
    distinct_kcs = StepKCs.parse(Coded(np.arange(len(kcs.names)), kcs.names))
    practice = _practice(distinct_kcs, kcs.codes, model.opportunities.take(kept), kc_model)
    progress(0.2)

    students = log.students.take(kept)
    folds = _folds(steps.STUDENT_FOLD, students)
    if log.items:
        folds |= _folds(steps.ITEM_FOLD, log.items.take(kept), [last_kcs(distinct_kcs)[kcs.codes]])
    classes = np.array([_CLASS_VALUES.get(word, np.nan) for word in log.outcomes.names], float)
    outcomes = Coded(log.outcomes.codes, classes)
    shown = [m for m in log.models if other_kc_models is None or m in {kc_model, *other_kc_models}]
    described = _metas(log, kc_model, shown, log.scores or outcomes)
    details = _details(log, [*described, *folds])
    metas = _take(described, kept) | folds | _take(details, kept)
    metas |= steps.skill_column(kcs)
    progress(0.5)
    data = Table.from_numpy(
        Domain([ContinuousVariable(steps.PRACTICE, number_of_decimals=2)], _OUTCOME, [*metas]),
        practice,
        outcomes.cells()[kept],
        side_by_side([*metas.values()], len(kept), object),
    )
    notes = list(log.account.notes)
    withheld = int(np.isnan(data.Y).sum())
    if withheld:
        notes.append(
            f"The outcome is withheld for {counted(withheld, 'answer')}, which cannot be fitted."
        )
    data.name = log.name
    data.attributes["notes"] = notes

    left_out = np.flatnonzero(~is_kept)
    skipped, reasons = _skipped(log, left_out, is_attempt, described | details, outcomes)
    counts = len(students.names), len(distinct_kcs.names)
    return Reading(data, skipped, reasons, notes, kc_model, *counts, log.account.cautions)


def _practice(
    distinct_kcs: StepKCs, kc_codes: np.ndarray, opportunities: Coded, model: str
) -> np.ndarray:
    """The table's one feature."""
    # The feature follows from the opportunities alone, so one step with each text is enough.
    examples = np.empty(len(opportunities.names), dtype=np.intp)
    examples[opportunities.codes] = np.arange(len(opportunities))
    kcs, _ = distinct_kcs.take(kc_codes[examples])
    counts = parse_opportunities(opportunities.take(examples), kcs, model)
    return kcs.mean_by_step(counts - 1)[opportunities.codes, None]


def _metas(log: StepLog, active: str, models: list[str], scores: Coded) -> Metas:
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
    metas[steps.with_role(ContinuousVariable(steps.SCORE, number_of_decimals=2), "score")] = scores
    return metas


def _details(log: StepLog, others: list[Variable]) -> Metas:
    """The log's further columns, renamed where their names are taken."""
    taken = [
        steps.OUTCOME,
        steps.PRACTICE,
        steps.SKILL,
        FILE_ROW,
        REASON,
        *(other.name for other in others),
    ]
    metas: Metas = {}
    for heading, cells in log.details.items():
        name = get_unique_names(taken, heading)
        taken.append(name)
        role, values = _ROLES.get(heading.casefold()), cells.names
        if role in ("quiz", "class") and values.dtype == object:
            names = values if role == "quiz" else sorted(values, key=natural_key)
            variable, cells = as_categories(name, cells, names)
        elif values.dtype.kind == "M":
            variable = TimeVariable(name, have_date=1, have_time=1)
            cells = Coded(cells.codes, (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        elif values.dtype == object:
            variable = StringVariable(name)
        else:
            variable = ContinuousVariable(name) if (values % 1 > 0).any() else whole_number(name)
            cells = Coded(cells.codes, values.astype(float))
        metas[steps.with_role(variable, role)] = cells
    return metas


def _folds(name: str, groups: Coded, spread: Sequence[np.ndarray] = ()) -> Metas:
    """The folds that Compare Student Models deals by default."""
    dealt = deal_groups(groups, spread)
    variable = DiscreteVariable(name, [f"Fold {i + 1}" for i in range(min(FOLDS, len(dealt)))])
    return {variable: Coded(groups.codes, dealt.astype(float))}


def _take(metas: Metas, rows: np.ndarray) -> Metas:
    return {
        meta: cells if len(rows) == len(cells) else cells.take(rows)
        for meta, cells in metas.items()
    }


def _skipped(
    log: StepLog, rows: np.ndarray, is_attempt: np.ndarray, metas: Metas, classes: Coded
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

    if log.quiz_of_skipped:
        # Rows may come from a table that gave no step, and so is not among the quizzes.
        metas = {meta: cells for meta, cells in metas.items() if meta.name != QUIZ}
        metas[StringVariable(QUIZ)] = log.details.get(QUIZ) or same_text("", len(log))
    array = np.empty((len(reasons), 2 + len(metas)), dtype=object)
    array[:, 0] = np.concatenate(
        [log.file_rows[rows], *(file_rows for _, file_rows in log.account.skipped)], dtype=float
    )
    array[:, 1] = reasons.cells()
    array[: len(rows), 2:] = side_by_side([*_take(metas, rows).values()], len(rows), object)
    array[len(rows) :, 2:] = np.array([meta.Unknown for meta in metas], dtype=object)
    if log.quiz_of_skipped:
        quizzes = [log.quiz_of_skipped.get(lot, "") for lot in range(len(codes) - 1)]
        array[len(rows) :, -1] = np.array(quizzes, object).repeat([*map(len, codes[1:])])
    outcome = np.full(len(reasons), np.nan)
    outcome[: len(rows)] = classes.take(rows).cells()
    variables = [whole_number(FILE_ROW), StringVariable(REASON), *metas]
    domain = Domain([], _OUTCOME, variables)
    table = Table.from_numpy(domain, np.empty((len(reasons), 0)), outcome, array)
    table.name = "Skipped Rows"
    counts = np.bincount(reasons.codes, minlength=len(reasons.names))
    return table, {reasons.names[i]: int(counts[i]) for i in np.argsort(-counts, kind="stable")}


def is_step_table(source: object) -> bool:
    if not isinstance(source, Table):
        return False
    try:
        # One of our own may have lost its target in a plain file.
        domain = (steps.with_target(source) if steps.ORDER in source.domain else source).domain
        steps.outcome_variable(domain)
        steps.require_column(domain, "student")
        steps.active_kc_model(domain)
    except InputError:
        return False
    return True


def recount_opportunities(data: Table) -> Table:
    """The same steps, with every KC model's opportunities counted over these rows alone.

    Use it after leaving rows out, if the practice in those rows should not count, and after
    joining tables. Those are put in order by their times, or else as they were joined.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> later = recount_opportunities(steps[10:])
    >>> later.get_column("Opportunity (Textbook)")[0]
    '1'
    """
    return recounted_reading(data).data


def recounted_reading(data: Table, progress: Progress = no_progress) -> Reading:
    data = steps.with_target(data)
    cautions: list[str] = []
    if steps.is_joined(data):
        data, cautions = _in_one_order(data)
    domain = data.domain
    students = text_column(data, steps.require_column(domain, "student"))
    active = steps.active_kc_model(domain)
    if not len(data):
        raise InputError("The data has no rows.")
    notes = ["Opportunities are counted over these rows alone.", *cautions]
    order = steps.practice_order(data)
    if steps.find_column(domain, "order") is None:
        notes.append(f"There is no column '{steps.ORDER}', so the rows count as they stand.")

    names = list(dict.fromkeys([active, *steps.kc_model_names(domain)]))
    renamed = steps.find_column(domain, "kc"), steps.find_column(domain, "opportunity")
    recounted = {}
    for index, name in enumerate(names):
        progress(index / len(names))
        kc, opportunity = renamed if name == active else (None, None)
        kcs = text_column(data, kc or steps.kc_heading(name))
        model = KCModel.counted(unite_columns([kcs]), students, order)
        heading = opportunity.name if opportunity else steps.opportunity_heading(name)
        role = "opportunity" if name == active else None
        recounted[steps.with_role(StringVariable(heading), role)] = model.opportunities
    # This also brings the practice feature up to date.
    result = steps.use_kc_model(with_metas(data, recounted, replace=True), active)
    active_kcs = unite_columns([text_column(data, renamed[0] or steps.kc_heading(active))])
    skipped = data[active_kcs.is_blank()]
    skipped = with_metas(skipped, {StringVariable(REASON): [NO_KC] * len(skipped)})
    reasons = {NO_KC: len(skipped)} if len(skipped) else {}
    counts = len(students.names), count_kcs(active_kcs)
    return Reading(result, skipped, reasons, notes, active, *counts, cautions)


def _in_one_order(data: Table) -> tuple[Table, list[str]]:
    """Joined tables with one order of practice and one deal of folds, and what to say of them."""
    order, times = steps.practice_order(data), steps.read_times(data)
    parts = steps.stacked_parts(order)
    if times is not None and not np.isnan(times).any():
        order, rule = ranks(times, order), "by their times"
    elif parts is not None:
        order, rule = ranks(parts, order), "as they were joined"
    else:
        raise InputError(
            "These rows come from several tables and were sorted or shuffled, and they have no "
            "times, so their order is lost. Choose all the files together in Step Log instead."
        )
    columns: Metas = {steps.require_column(data.domain, "order"): order}
    for name, role in (steps.STUDENT_FOLD, "student"), (steps.ITEM_FOLD, "item"):
        groups = steps.read_labels(data, role)
        if groups is not None and name in data.domain:
            columns |= _folds(name, groups)
    caution = (
        f"Joined tables are put in order {rule}. Questions with the same name count as one: if "
        "they differ, choose all the files together in Step Log instead."
    )
    return with_metas(data, columns, replace=True), [caution]
