"""Editing a step table's active KC model, and seeing what each edit does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api.frames import TableLike, as_table
from orangecontrib.edm.api.steps import active_kc_model, as_step_table, use_kc_model
from orangecontrib.edm.api.students.kc_models.factors import factor_columns, read_factors
from orangecontrib.edm.api.students.kc_models.history import describe_factor
from orangecontrib.edm.api.students.kc_models.ordered_table import OrderedTable, step_names
from orangecontrib.edm.api.students.kc_models.without_kc import with_skipped_steps
from orangecontrib.edm.api.tables import Columns, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.students.curves import Points, categorize, curve_points
from orangecontrib.edm.core.students.kc_models.candidates import Move
from orangecontrib.edm.core.students.kc_models.edits import Applied, KCEdit, apply_edits
from orangecontrib.edm.core.students.kc_models.log import FittedKCModel
from orangecontrib.edm.core.students.kc_models.moves import NO_KC
from orangecontrib.edm.core.students.kc_models.review import (
    Misfits,
    Scorer,
    Scores,
    misfits,
    promising_splits,
)
from orangecontrib.edm.core.tables.coded import positions
from orangecontrib.edm.core.tables.groups import Groups, same_text
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students.curves import curve_chart

EDITED = "Edited"
NO_KC_LABEL = "(no skill)"
CLEAR_MISFIT = 3  # standard deviations
SMALLEST_CHANGE = 0.001  # in RMSE
SCORE_DECIMALS = {"KCs": 0, "AIC": 1, "BIC": 1, "Item RMSE": 4}  # in the order of `Scores`


def edit_kc_model(
    steps: TableLike,
    edits: Sequence[KCEdit] = (),
    *,
    skipped: TableLike | None = None,
    name: str = EDITED,
) -> "EditResult":
    """Apply edits to the active KC model, recount opportunities and refit AFM.

    `skipped` takes a reader's skipped rows, so that steps with no KC can be given one.
    """
    return KCEditor(steps, skipped).apply(edits, name)


class Suggestion(NamedTuple):
    """A split, and by how much it would change the criteria."""

    edit: KCEdit
    factor: str
    aic: float
    bic: float


def suggestion_table(found: Sequence[Suggestion]) -> Table:
    columns: Columns = {
        ContinuousVariable("BIC Change", 1): [each.bic for each in found],
        "Split": np.array([each.edit.kcs[0] for each in found], dtype=object),
        "By": np.array([each.factor for each in found], dtype=object),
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
    before: Scores
    after: Scores
    applied: list[Applied]
    notes: list[str]
    kcs: list[str]
    new_kcs: set[str]
    kc_table: Table
    points: Points
    misfits: Misfits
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
        if not self.applied:
            if len(self.step_names) == 1:
                return "The data does not tell questions apart, so skills cannot be split."
            if (worst := np.nan_to_num(self.kc_table.get_column("Misfit")).max()) < CLEAR_MISFIT:
                return f"No question of '{self.base_model}' clearly misfits its skill."
            return (
                f"'{self.worst_kc()}' fits worst: one of its questions is {worst:.1f} standard "
                "deviations from what the skill predicts."
            )
        edits = f"After {counted(len(self.applied), 'edit')}"
        before, after = self.before.item_rmse, self.after.item_rmse
        if np.isnan(after):
            return f"{edits}, there are too few questions to test the model on new ones."
        change = "better than" if after < before else "worse than"
        change = "about as well as" if abs(after - before) < SMALLEST_CHANGE else change
        return (
            f"{edits}, the model predicts new questions {change} '{self.base_model}' "
            f"(error {after:.4f} against {before:.4f})."
        )

    def worst_kc(self) -> str:
        """The KC of the step that fits worst."""
        return self.kcs[np.nan_to_num(self.kc_table.get_column("Misfit")).argmax()]

    def step_table(self, *kcs: str) -> Table:
        """The distinct steps of some KCs, worst misfit first."""
        own = np.flatnonzero(np.isin(self.misfits.kc, self._numbers(kcs)))
        own = own[np.argsort(-np.abs(self.misfits.misfit[own]), kind="stable")]
        kc, item, attempts, observed, predicted, misfit = (values[own] for values in self.misfits)
        columns = {
            ContinuousVariable("Misfit", 1): misfit,
            ContinuousVariable("Error", 2): observed,
            ContinuousVariable("Predicted", 2): predicted,
            "Attempts": attempts,
            "KC": np.array(self.kcs, dtype=object)[kc],
            "Step": self.step_names[item],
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
        if (steps := step_names(selection)) is None:
            return named
        chosen = positions(self.step_names, steps.names)[self.misfits.item] >= 0
        counts = np.bincount(self.misfits.kc[chosen] % len(self.kcs))
        found = [self.kcs[kc] for kc in np.argsort(-counts, kind="stable") if counts[kc]]
        if not named:
            return found
        return [*dict.fromkeys([*named, *(kc for kc in found if kc in self.new_kcs)])]

    def _numbers(self, kcs: Sequence[str]) -> list[int]:
        if absent := [kc for kc in kcs if kc not in self.kcs]:
            raise InputError(f"There is no KC '{absent[0]}'. The KCs are: {listed(self.kcs)}.")
        return [-1 if kc == NO_KC else self.kcs.index(kc) for kc in kcs]


class KCEditor:
    """Holds what one set of edits shares with the next, so that trying another is quick."""

    def __init__(
        self, steps: TableLike, skipped: TableLike | None = None, progress: Progress = no_progress
    ) -> None:
        steps, skipped = as_step_table(steps), as_table(skipped)
        self.model = active_kc_model(steps.domain)
        self.ordered = ordered = OrderedTable.of(
            with_skipped_steps(steps, skipped) if skipped else steps
        )
        self.first = ordered.log.fit(ordered.kc_cells(self.model), None, part_of(progress, 0, 0.3))
        names = step_names(ordered.data) or same_text("(all steps)", len(ordered.log))
        self.items = names.take(ordered.rows)
        self.scorer = Scorer(self.first.steps, self.items)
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

    def suggest(self, result: EditResult, progress: Progress = no_progress) -> list[Suggestion]:
        """The most promising splits of a result's KCs, best first. Each one lowers AIC."""
        splits = promising_splits(self.ordered.log, self.factors, result.fitted, rising(progress))
        return [self._suggestion(split, result.fitted) for split in splits]

    def _suggestion(self, split: Move, here: FittedKCModel) -> Suggestion:
        (kc,), factor = split.candidate
        assert factor is not None
        kcs = here.steps.kcs
        rows = kcs.steps[kcs.codes == np.searchsorted(kcs.names, kc)]
        steps = self.items.take(rows[self.factors.rows_with(factor)[rows]]).names
        changes = split.after.aic - here.fit.aic, split.after.bic - here.fit.bic
        edit = KCEdit([kc], split.target, sorted(steps))
        return Suggestion(edit, describe_factor(split.candidate.named(self.factors)), *changes)

    def _notes(self, here: FittedKCModel, applied: list[Applied]) -> list[str]:
        notes = [self.recount_note] if self.recount_note else []
        if partly := sum(edit.missing > 0 for edit in applied):
            notes.append(f"This data lacks skills or questions named in {counted(partly, 'edit')}.")
        if added := here.fit.steps - self.first.fit.steps:
            notes.append(
                f"The scores leave out {counted(added, 'answer')} that had no skill, so that both "
                "models are judged on the same answers."
            )
        return notes


def _kc_table(kcs: list[str], here: FittedKCModel, points: Points, found: Misfits) -> Table:
    slopes = here.fit.kc_values(here.steps.kcs.names)[1]
    place, worst = found.kc % len(kcs), np.zeros(len(kcs))
    np.fmax.at(worst, place, np.abs(found.misfit))
    is_kc = np.array(kcs, dtype=object) != NO_KC
    columns = {
        "KC": np.array([kc or NO_KC_LABEL for kc in kcs], dtype=object),
        "Steps": np.bincount(place),
        ContinuousVariable("Misfit", 1): np.where(is_kc, worst, np.nan),
        "Curve": np.append(categorize(points, slopes), "")[: len(kcs)],
    }
    return make_table("KCs", columns)
