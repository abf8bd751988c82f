"""Editing a step table's active KC model, seeing what each edit does, and writing it to a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api import steps as columns
from orangecontrib.edm.api.logs.step_table import NO_KC as LACKS_A_KC
from orangecontrib.edm.api.logs.step_table import REASON
from orangecontrib.edm.api.steps import active_kc_model, as_step_table, kc_columns, use_kc_model
from orangecontrib.edm.api.students.kc_models.ordered_table import (
    OrderedTable,
    factor_columns,
    places_of,
    read_factors,
    step_names,
)
from orangecontrib.edm.api.tables import Columns, TableLike, as_table, make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, note_input
from orangecontrib.edm.core.logs.datashop.kc_file import read_kc_file, varied_note, write_kc_file
from orangecontrib.edm.core.logs.kc_model import unite_rows
from orangecontrib.edm.core.logs.marks.skills import write_skills_sheet
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.students.curves import Points, categorize, curve_points
from orangecontrib.edm.core.students.kc_models.candidates import Move
from orangecontrib.edm.core.students.kc_models.edits import NO_KC, Applied, KCEdit, apply_edits
from orangecontrib.edm.core.students.kc_models.log import FittedKCModel
from orangecontrib.edm.core.students.kc_models.review import (
    KCScores,
    Scorer,
    misfits,
    promising_splits,
)
from orangecontrib.edm.core.students.validation import deal_groups
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students.curves import curve_chart
from orangecontrib.edm.reports.students.kc_models import (
    describe_edits,
    describe_factor,
    describe_misfit,
)

EDITED = "Edited"
NO_KC_LABEL = "(no skill)"
SCORE_DECIMALS = {"KCs": 0, "AIC": 1, "BIC": 1, "Item RMSE": 4}  # in the order of `KCScores`


def edit_kc_model(
    steps: TableLike,
    edits: Sequence[KCEdit] = (),
    *,
    skipped: TableLike | None = None,
    name: str = EDITED,
) -> "EditResult":
    """Apply edits to the active KC model, recount opportunities and refit AFM.

    `skipped` takes a reader's skipped rows, so that steps with no KC can be given one.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> edited = edit_kc_model(steps, [KCEdit(["simplify", "compare fractions"], "equivalence")])
    >>> edited.before.kcs, edited.after.kcs
    (9, 8)
    """
    return KCEditor(steps, skipped).apply(edits, name)


class SuggestedSplit(NamedTuple):
    """A split, and by how much it would change the criteria."""

    edit: KCEdit
    factor: str
    aic: float
    bic: float


def suggestion_table(found: Sequence[SuggestedSplit]) -> Table:
    columns: Columns = {
        ContinuousVariable("BIC Change", 1): [each.bic for each in found],
        "Split": [each.edit.kcs[0] for each in found],
        "By": [each.factor for each in found],
        ContinuousVariable("AIC Change", 1): [each.aic for each in found],
    }
    return make_table("Suggested Splits", columns)


@dataclass(frozen=True)
class EditResult:
    """An edited KC model.

    Attributes
    ----------
    data : the steps that have a KC in it, with it active.
    before, after : scores on the steps that had a KC before the edits.
    applied : for each edit, what it did.
    kcs : its KCs, and last "" if some steps have none.
    """

    data: Table
    kc_model: str
    base_model: str
    before: KCScores
    after: KCScores
    applied: list[Applied]
    notes: list[str]
    kcs: list[str]
    new_kcs: set[str]
    kc_table: Table
    points: Points
    misfits: pd.DataFrame
    step_names: np.ndarray
    fitted: FittedKCModel

    def score_table(self) -> Table:
        before, after = np.array(self.before), np.array(self.after)
        values = np.array([before, after, after - before]).T
        variables = (ContinuousVariable(*heading) for heading in SCORE_DECIMALS.items())
        labels = {"KC Model": [self.base_model, self.kc_model, "Change"]}
        return make_table("Scores", labels | dict(zip(variables, values, strict=True)))

    def finding(self) -> str:
        """What the edits did or, with none, where to begin."""
        if self.applied:
            errors = self.before.item_rmse, self.after.item_rmse
            return describe_edits(len(self.applied), self.base_model, *errors)
        if len(self.step_names) == 1:
            return "The data does not tell questions apart, so skills cannot be split."
        return describe_misfit(self.base_model, self.worst_kc(), abs(self.misfits.Misfit.iloc[0]))

    def worst_kc(self) -> str:
        """The KC of the step that fits worst."""
        return self.kcs[self.misfits.kc.iloc[0]]

    def step_table(self, *kcs: str) -> Table:
        """The distinct steps of some KCs, worst misfit first."""
        own = self.misfits[self.misfits.kc.isin(self._numbers(kcs))]
        columns = {
            ContinuousVariable("Misfit", 1): own.Misfit,
            ContinuousVariable("Error", 2): own.Error,
            ContinuousVariable("Predicted", 2): own.Predicted,
            "Attempts": own.Attempts.to_numpy(),
            "KC": np.array(self.kcs, dtype=object)[own.kc],
            "Step": self.step_names[own["item"]],
        }
        return make_table("Steps", columns)

    def curves(self, *kcs: str) -> Points:
        """The learning curves of some KCs, each being the group of its place among them."""
        group = np.full(len(self.kcs), -1)
        group[self._numbers(kcs)] = np.arange(len(kcs))
        points = self.points._replace(group=group[self.points.kc])
        return points.take(points.group >= 0)

    def chart(self, *kcs: str) -> Chart:
        """Their curves with AFM's, in a colour each if they are several."""
        title, groups = (kcs[0], ()) if len(kcs) == 1 else ("", kcs)
        return curve_chart(self.curves(*kcs), title, ["AFM"], groups)

    def kcs_of(self, selection: Table) -> list[str]:
        """The KCs meant by some steps, such as those selected in Learning Curves.

        Where the selection names its KCs, those and the KCs that edits have made of them.
        """
        named = [kc for kc in selection.attributes.get("selected KCs", ()) if kc in self.kcs]
        steps = step_names(selection)
        if steps is None:
            return named
        chosen = positions(self.step_names, steps.names)[self.misfits["item"]] >= 0
        found = [self.kcs[kc] for kc in self.misfits.kc[chosen].value_counts().index]
        if not named:
            return found
        return [*dict.fromkeys([*named, *(kc for kc in found if kc in self.new_kcs)])]

    def _numbers(self, kcs: Sequence[str]) -> list[int]:
        absent = [kc for kc in kcs if kc not in self.kcs]
        if absent:
            raise InputError(f"There is no KC '{absent[0]}'. The KCs are: {listed(self.kcs)}.")
        return [*map(self.kcs.index, kcs)]


class KCEditor:
    """Holds what one set of edits shares with the next, so that trying another is quick.

    Examples
    --------
    >>> editor = KCEditor(read_datashop(sample_path(), "Textbook"))
    >>> best = editor.suggest(editor.apply([]))[0]
    >>> edited = editor.apply([best.edit])
    >>> edited.after.aic < edited.before.aic
    True
    """

    def __init__(
        self, steps: TableLike, skipped: TableLike | None = None, progress: Progress = no_progress
    ) -> None:
        steps, skipped = as_step_table(steps), as_table(skipped)
        self.model = active_kc_model(steps.domain)
        self.ordered = ordered = OrderedTable.of(
            with_skipped_steps(steps, skipped) if skipped else steps
        )
        self.first = ordered.log.fit(ordered.kc_cells(self.model), None, part_of(progress, 0, 0.3))
        self.items, self.scorer = ordered.log.items, Scorer(self.first.steps)
        self.before = self.scorer.scores(self.first, part_of(progress, 0.3, 0.9))
        self.recount_note = ordered.recount_note(self.model, self.first.steps)
        # Edits name whole steps, so a factor must not part the rows of one.
        factors = read_factors(ordered, factor_columns(steps))
        by_step = Groups.by(self.items.codes)
        self.factors = replace(factors, kinds=factors.kinds[by_step.first][by_step.codes])

    def apply(
        self, edits: Sequence[KCEdit], name: str = EDITED, progress: Progress = no_progress
    ) -> EditResult:
        """The result of all the edits, in turn, on the model that the table came with."""
        progress, log, name = rising(progress), self.ordered.log, self.ordered.new_model_name(name)
        cells, applied = apply_edits(self.first.cells, self.items, edits)
        here, after = self.first, self.before
        if edits:
            here = log.fit(cells, self.first.fit, part_of(progress, 0, 0.25))
            after = self.scorer.scores(here, part_of(progress, 0.25, 0.75))

        steps, chances = here.steps, here.fit.predict(here.steps)
        fitted = steps.only_usable()
        points = curve_points(fitted, [chances[steps.usable()]])
        points = points._replace(kc=np.searchsorted(steps.kcs.names, fitted.kcs.names)[points.kc])
        found = misfits(steps, chances, self.items)
        kcs = [*steps.kcs.names, *([] if steps.kcs.counts.all() else [NO_KC])]
        progress(0.9)
        return EditResult(
            data=use_kc_model(self.ordered.with_model(name, cells, steps), name),
            kc_model=name,
            base_model=self.model,
            before=self.before,
            after=after,
            applied=applied,
            notes=self._notes(here, applied),
            kcs=kcs,
            new_kcs={*steps.kcs.names} - {*self.first.steps.kcs.names},
            kc_table=_kc_table(kcs, here, points, found),
            points=points,
            misfits=found,
            step_names=self.items.names,
            fitted=here,
        )

    def suggest(self, result: EditResult, progress: Progress = no_progress) -> list[SuggestedSplit]:
        """The most promising splits of a result's KCs, best first. Each one lowers AIC."""
        splits = promising_splits(self.ordered.log, self.factors, result.fitted, rising(progress))
        return [self._suggestion(split, result.fitted) for split in splits]

    def _suggestion(self, split: Move, here: FittedKCModel) -> SuggestedSplit:
        (kc,), factor = split.candidate
        assert factor is not None
        kcs = here.steps.kcs
        rows = kcs.steps[kcs.codes == np.searchsorted(kcs.names, kc)]
        steps = self.items.take(rows[self.factors.rows_with(factor)[rows]]).names
        changes = split.after.aic - here.fit.aic, split.after.bic - here.fit.bic
        edit = KCEdit([kc], split.target, sorted(steps))
        return SuggestedSplit(edit, describe_factor(split.candidate.named(self.factors)), *changes)

    def _notes(self, here: FittedKCModel, applied: list[Applied]) -> list[str]:
        notes = [self.recount_note] if self.recount_note else []
        partly = sum(edit.missing > 0 for edit in applied)
        if partly:
            notes.append(f"This data lacks skills or questions named in {counted(partly, 'edit')}.")
        added = here.fit.steps - self.first.fit.steps
        if added:
            notes.append(
                f"The scores leave out {counted(added, 'answer')} that had no skill, so that both "
                "models are judged on the same answers."
            )
        return notes


def _kc_table(kcs: list[str], here: FittedKCModel, points: Points, found: pd.DataFrame) -> Table:
    slopes = here.fit.kc_values(here.steps.kcs.names)[1]
    columns = {
        "KC": [kc or NO_KC_LABEL for kc in kcs],
        "Steps": np.bincount(found.kc),
        ContinuousVariable("Misfit", 1): found.Misfit.abs().groupby(found.kc).max(),
        "Curve": np.append(categorize(points, slopes), "")[: len(kcs)],
    }
    return make_table("KCs", columns)


def with_skipped_steps(steps: Table, skipped: Table) -> Table:
    """The steps, and then those of the skipped rows that lack a KC and are of the same students."""
    student, order = (columns.require_column(steps.domain, role) for role in ("student", "order"))
    kc = columns.kc_columns(steps.domain)[0]
    if not all(name in skipped.domain for name in (REASON, student.name, order.name, kc.name)):
        raise InputError(
            "The answers without a skill must be the Skipped Rows of the reader that read the data."
        )
    ours, theirs = text_column(steps, student), text_column(skipped, student)
    wanted = text_column(skipped, REASON).cells() == LACKS_A_KC
    wanted &= text_column(skipped, kc).is_blank()
    wanted &= (positions(theirs.names, ours.names) >= 0)[theirs.codes]
    # An editor before this one may have brought some of them back already.
    wanted &= ~pd.Index(skipped.get_column(order)).isin(steps.get_column(order))
    if not wanted.any():
        return steps
    joined = Table.concatenate([steps, skipped[wanted].transform(steps.domain)])
    joined.name, joined.attributes = steps.name, dict(steps.attributes)
    _fill_folds(joined, columns.STUDENT_FOLD, "student", len(steps))
    _fill_folds(joined, columns.ITEM_FOLD, "item", len(steps))
    return joined


def _fill_folds(table: Table, name: str, role: str, first_new: int) -> None:
    """Test and Score drops a row with no fold, so new rows get that of their student or item."""
    column = columns.find_column(table.domain, role)
    if column is None or name not in table.domain or table.domain[name] not in table.domain.metas:
        return
    variable, groups = table.domain[name], text_column(table, column)
    folds = deal_groups(groups, folds=len(variable.values)).astype(float)
    folds[groups.codes[:first_new]] = table.get_column(variable)[:first_new]
    with table.unlocked(table.metas):
        place = table.domain.metas.index(variable)
        table.metas[first_new:, place] = folds[groups.codes[first_new:]]


def write_kc_model(
    steps: TableLike,
    path: PathLike,
    template: PathLike | None = None,
    *,
    kc_model: str | None = None,
    name: str | None = None,
) -> list[str]:
    """Write the active or named KC model as a KC model file, and return any notes on it.

    Steps without DataShop's problem and step names, as from `read_step_log`, are written as a
    skills sheet, which that function reads as its `q_matrix`.

    Parameters
    ----------
    template : a KC model export of the same data set, from DataShop. Only it has the Step IDs that
        DataShop needs for an import. Without it, the file is for `read_datashop` alone.
    name : what the file calls the model, if not by its name in the table.

    Examples
    --------
    >>> write_kc_model(read_datashop(sample_path(), "Textbook"), "textbook.txt")
    ['DataShop cannot import it: give your KC model export for the Step IDs.']
    """
    steps = as_step_table(steps)
    model = active_kc_model(steps.domain) if kc_model is None else kc_model
    cells = text_column(steps, kc_columns(steps.domain, model)[0])
    if not len(steps):
        raise InputError("The data has no rows, so there is no skill model to write.")
    places = places_of(steps)
    if template is None and (places.problem is None or places.step is None):
        return _write_sheet(path, step_names(steps), cells)
    export = None if template is None else read_kc_file(template)
    if template is not None:
        # Unlike a model that we wrote, DataShop's export holds others, which saving would lose.
        note_input(template)
    return write_kc_file(path, name or model, places, cells, export)


def _write_sheet(path: PathLike, items: Coded | None, cells: Coded) -> list[str]:
    if items is None or items.is_blank().all():
        raise InputError(
            "The data does not name its questions, so their skills cannot be written. Choose a "
            "column of questions in the Step Log widget."
        )
    questions = Groups.by(items.codes)
    write_skills_sheet(
        path, items.take(questions.first).cells(), unite_rows(questions, cells).cells()
    )
    return ["It is a skills sheet, for the Step Log widget.", *varied_note(questions, cells)]
