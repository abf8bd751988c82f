"""Comparing learners and KC models on the same steps and folds."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.util import get_unique_names_duplicates
from Orange.evaluation import Results
from Orange.evaluation.scoring import ClassificationScore

from orangecontrib.edm.api.steps import (
    OUTCOME_VALUES,
    active_kc_model,
    as_step_table,
    practice_order,
    use_kc_model,
)
from orangecontrib.edm.api.students.coding import coded_items, coded_steps
from orangecontrib.edm.api.students.model import StudentLearner, chances_of_success
from orangecontrib.edm.api.tables import Column, TableLike, as_table, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import one_blas_thread, run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students import validation
from orangecontrib.edm.core.students.steps import Steps, training_mask
from orangecontrib.edm.core.students.validation import (
    BY_ITEM,
    BY_STUDENT,
    LATER_STEPS,
    SCHEMES,
    Calibration,
    deal_folds,
    hold_out_later_steps,
)
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.students import curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BASELINE = "Constant baseline"
JUDGES = (*SCHEMES, LATER_STEPS)
CALIBRATION_TIP = (
    "Calibration: a model whose chances come true lies on the diagonal. Larger dots stand for more "
    f"answers; those with under {curves.FEWEST_ANSWERS} are left out."
)


class ProbabilityRMSE(ClassificationScore):
    """The root mean squared difference between the outcome, 0 or 1, and its predicted chance.

    Test and Score lists it, as it does every score that has been imported.

    Examples
    --------
    >>> from Orange.evaluation import TestOnTrainingData
    >>> results = TestOnTrainingData()(read_datashop(sample_path(), "Textbook"), [AFMLearner()])
    >>> bool(ProbabilityRMSE(results)[0] < 0.5)
    True
    """

    name = "RMSE"
    long_name = "Root mean square error of the chance of being correct"
    priority = 15

    @staticmethod
    def is_compatible(domain: Domain) -> bool:
        return domain.has_discrete_class and {*domain.class_var.values} == {*OUTCOME_VALUES}

    def compute_score(self, results: Results) -> np.ndarray:
        return np.sqrt(((results.probabilities[:, :, 1] - results.actual) ** 2).mean(axis=1))


def compare_student_models(
    steps: TableLike,
    learners: Sequence[Learner],
    kc_models: Sequence[str] | None = None,
    folds: int = 3,
    seed: int = 0,
    *,
    judge_by: str = BY_STUDENT,
    baseline: bool = False,
    later_steps: bool = False,
    progress: Progress = no_progress,
) -> Table:
    """A row for each learner under each KC model (by default, under the active one).

    The four cross-validation columns hold RMSE. The other scores and the gap to the best row are
    those of the validation named by `judge_by`: by default, of held-out students.
    Only steps that all the KC models cover are used;
    "Steps" says how many, and `attributes["notes"]` says what was left out.

    Parameters
    ----------
    baseline : add a last row that always predicts the share correct in training.
    later_steps : add the validation "Later Steps", on the last third of each student's steps.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> scores = compare_student_models(steps, [AFMLearner()], baseline=True)
    >>> list(scores.get_column("Verdict"))
    ['best', 'clearly worse']
    """
    later_steps |= judge_by == LATER_STEPS
    options = {"baseline": baseline, "later_steps": later_steps}
    comparison = cross_validate(steps, learners, kc_models, folds, seed, progress, **options)
    return comparison.table(judge_by)


@dataclass(frozen=True)
class Comparison:
    """Held-out predictions of each contender, by scheme. Fold -1 is never held out."""

    learners: list[str]
    kc_models: list[str]  # empty for the baseline
    see_answers: list[bool]
    steps: Steps
    schemes: tuple[str, ...]  # those asked for; `folds` lacks any that the data does not allow
    folds: dict[str, np.ndarray]
    predicted: dict[str, np.ndarray]  # each (contenders, steps)
    criteria: np.ndarray  # (contenders, 2): AIC and BIC
    seed: int
    notes: list[str]

    def table(self, judge_by: str = BY_STUDENT) -> Table:
        if judge_by not in JUDGES:
            raise InputError(f"Cannot judge by '{judge_by}'. Choose one of: {', '.join(JUDGES)}.")
        judge_by = judge_by if judge_by in self.folds else BY_STUDENT
        held_out = self.folds[judge_by] >= 0
        steps, fold = self.steps.where(held_out), self.folds[judge_by][held_out]
        correct, judged = steps.correct, list(self.predicted[judge_by].compress(held_out, 1))
        gaps = validation.gaps_to_best(steps, judged, fold, self.seed)
        bins = [validation.calibration(correct, chances) for chances in judged]
        is_best = np.arange(len(judged)) == gaps.best
        verdicts = np.select(
            [is_best, gaps.low > 0], ["best", "clearly worse"], "too close to call"
        )
        columns: dict[Any, Column] = {
            "Learner": self.learners,
            "KC Model": self.kc_models,
            "Verdict": verdicts.astype(object),
            "Sees Earlier Answers": ["yes" if sees else "no" for sees in self.see_answers],
            "Judged By": [judge_by] * len(judged),
        }
        columns |= {_four_places(scheme): self._rmse(scheme) for scheme in self.schemes}
        columns |= {
            "AUC": [validation.auc(correct, chances, fold) for chances in judged],
            "Log Loss": [validation.log_loss(correct, chances) for chances in judged],
            ContinuousVariable("AIC", 1): self.criteria[:, 0],
            ContinuousVariable("BIC", 1): self.criteria[:, 1],
            _four_places("Behind Best"): gaps.gap,
            _four_places("Behind 95% Low"): gaps.low,
            _four_places("Behind 95% High"): gaps.high,
            "Share Behind": np.where(is_best, np.nan, gaps.share_behind),
            "Steps": [len(self.steps)] * len(judged),
            "Calibration Error": [each.error for each in bins],
        }
        table = make_table("Comparison", columns)
        table.attributes |= {
            "headline": self._headline(judge_by, len(steps), gaps),
            "who sees answers": self._who_sees_answers(),
            "judged by": judge_by,
            "notes": self.notes,
            "calibration": {
                self._label(row): [values.tolist() for values in each]
                for row, each in enumerate(bins)
            },
        }
        return table

    def _rmse(self, scheme: str) -> list[float]:
        if scheme not in self.folds:
            return [np.nan] * len(self.learners)
        held_out = self.folds[scheme] >= 0 if scheme == LATER_STEPS else slice(None)
        correct, fold = self.steps.correct[held_out], self.folds[scheme][held_out]
        return [validation.rmse(correct, each[held_out], fold) for each in self.predicted[scheme]]

    def _label(self, row: int) -> str:
        learner, kc_model = self.learners[row], self.kc_models[row]
        is_ambiguous = self.learners.count(learner) > 1
        return f"{learner} with {kc_model}" if is_ambiguous else learner

    def _headline(self, judge_by: str, size: int, gaps: validation.GapsToBest) -> str:
        opening, others = f"By {judge_by} on {counted(size, 'answer')}", len(self.learners) - 1
        if not others:
            return f"{opening}."
        if not self.kc_models[gaps.best]:
            return f"{opening}, no model predicts better than a constant."
        best = f"{self.learners[gaps.best]} with {self.kc_models[gaps.best]} predicts best"
        if not self.kc_models[-1] and gaps.low[-1] <= 0:
            return f"{opening}, {best}, but not clearly better than a constant."
        return f"{opening}, {best}. Clearly worse: {(gaps.low > 0).sum()} of the other {others}."

    def _who_sees_answers(self) -> str:
        see = dict(zip(self.learners, self.see_answers, strict=True))
        can, cannot = (", ".join(name for name in see if see[name] == side) for side in (1, 0))
        if not can:
            return "None of these models sees the earlier answers of a held-out student."
        rest = f" These know only what they were fitted to: {cannot}." if cannot else ""
        return f"These see a student's earlier answers, even held-out ones: {can}.{rest}"


@one_blas_thread()  # once, and not anew for each fit
def cross_validate(
    data: TableLike,
    learners: Sequence[Learner],
    kc_models: Sequence[str] | None = None,
    folds: int = 3,
    seed: int = 0,
    progress: Progress = no_progress,
    *,
    baseline: bool = False,
    later_steps: bool = False,
) -> Comparison:
    data = as_step_table(data)
    learners = list(learners) if isinstance(learners, Iterable) else [learners]
    if not learners:
        raise InputError("There is no learner to compare. Give at least one, such as AFM.")
    if not all(isinstance(learner, Learner) for learner in learners):
        raise InputError("Give learners to compare, such as AFMLearner(), and not fitted models.")
    kc_models = [kc_models] if isinstance(kc_models, str) else kc_models
    kc_models = list(dict.fromkeys(kc_models or [active_kc_model(data.domain)]))
    versions = [coded_steps(data, name) for name in kc_models]
    shared = np.logical_and.reduce([training_mask(steps) for steps in versions])
    if not shared.any():
        names = ", ".join(kc_models)
        raise InputError(f"No answer has a skill in all of {names}. Choose fewer skill models.")
    fold_of, notes = _deal(data, versions, shared, folds, seed, later_steps)

    contenders = [
        _Contender(learner, data, name, steps, shared)
        for name, steps in zip(kc_models, versions, strict=True)
        for learner in learners
    ]
    constant = [partial(validation.predict_constant, versions[0].correct, shared)] * baseline
    held_out = {
        scheme: validation.HeldOut(
            [partial(each.predict, scheme) for each in contenders] + constant, fold
        )
        for scheme, fold in fold_of.items()
    }
    # All the fits share one queue, so that no thread waits for the last fold of a scheme.
    jobs: list = [each.criteria for each in contenders]
    jobs += [job for each in held_out.values() for job in each.jobs]
    results = iter(run_all(jobs, rows=len(data), progress=progress))
    criteria = [next(results) for _ in contenders]
    predicted = {name: each.chances(results).compress(shared, 1) for name, each in held_out.items()}

    names = get_unique_names_duplicates([each.name for each in learners] + [BASELINE] * baseline)
    return Comparison(
        learners=names[: len(learners)] * len(kc_models) + names[len(learners) :],
        kc_models=[model for model in kc_models for _ in learners] + [""] * baseline,
        see_answers=[_sees_own_answers(each.learner) for each in contenders] + [False] * baseline,
        steps=versions[0].where(shared),
        schemes=JUDGES if later_steps else SCHEMES,
        folds={scheme: fold[shared] for scheme, fold in fold_of.items()},
        predicted=predicted,
        criteria=np.array(criteria + [(np.nan, np.nan)] * baseline),
        seed=seed,
        notes=notes,
    )


def _deal(
    data: Table, versions: list[Steps], shared: np.ndarray, folds: int, seed: int, later_steps: bool
) -> tuple[dict[str, np.ndarray], list[str]]:
    """For each scheme that the data allows, the fold of each shared step; and what is left out."""
    fold_of, notes = {}, []
    if not shared.all():
        notes.append(
            f"Compared on {shared.sum():,} of {len(shared):,} answers: those with a known outcome "
            "and a skill in every chosen model."
        )
    # Steps whose outcome is withheld are dealt too, as they are in the table's fold columns.
    dealt = np.logical_and.reduce([steps.kcs.counts > 0 for steps in versions])
    dealt &= ~versions[0].students.is_blank()
    items = coded_items(data)
    taken = [replace(steps, items=items).where(dealt) for steps in versions]
    for scheme in SCHEMES:
        if scheme == BY_ITEM and len(taken[0].items_or_blanks.names) < folds:
            notes.append("There is no Item CV, as the data has fewer questions than folds.")
            continue
        fold_of[scheme] = fold = np.full(len(shared), -1)
        fold[dealt] = deal_folds(scheme, taken, folds, seed)
        fold[~shared] = -1
    if later_steps:
        try:
            fold = np.full(len(shared), -1)
            ordered = replace(versions[0], order=practice_order(data)).where(shared)
            fold[shared] = hold_out_later_steps(ordered)
            fold_of[LATER_STEPS] = fold
        except InputError as error:
            notes.append(f"There is no validation on later steps. {error}")
    return fold_of, notes


class _Contender:
    """A learner under one KC model, on the steps that all the KC models share.

    `plain` is the data as `coded_steps` gives it under the KC model, with no history.
    """

    def __init__(
        self, learner: Learner, data: Table, kc_model: str, plain: Steps, shared: np.ndarray
    ) -> None:
        self.learner, self.shared = learner, shared
        # Text is coded once for all folds, unless the learner has its own way with a table.
        self.steps: Steps | None = plain
        if not _fits_coded_steps(learner):
            self.steps, self.data = None, use_kc_model(data[shared], kc_model)
        elif learner.uses_own_answers or type(learner).read_steps is not StudentLearner.read_steps:
            self.steps = learner.read_steps(data, kc_model)

    def criteria(self, progress: Progress) -> tuple[float, float]:
        """AIC and BIC on all the shared steps, where the model has them."""
        if not isinstance(self.learner, StudentLearner):
            return np.nan, np.nan
        if self.steps is None:
            fit: object = deepcopy(self.learner)(self.data)
        else:
            fit = self.learner.fit_steps(self.steps, self.shared, progress)
        return getattr(fit, "aic", np.nan), getattr(fit, "bic", np.nan)

    def predict(self, scheme: str, held_out: np.ndarray, progress: Progress) -> np.ndarray:
        progress(0)
        try:
            if self.steps is not None:
                fitter = self.learner.fit_steps
                return validation.predict_held_out(
                    fitter, self.steps, held_out, progress, among=self.shared
                )
            held_out = held_out[self.shared]
            model = deepcopy(self.learner)(self.data[~held_out])
            return chances_of_success(model, self.data[held_out])[0]
        except ValueError as error:
            raise InputError(
                f"{self.learner.name} could not be fitted in a fold of {scheme}. {error}"
            ) from error


def _sees_own_answers(learner: Learner) -> bool:
    """Whether its predictions for a held-out student follow that student's earlier answers."""
    # Orange's Calibrated Learner and the like hold the learner that they wrap.
    inner = getattr(learner, "base_learner", None)
    return _sees_own_answers(inner) if inner else getattr(learner, "uses_own_answers", False)


def _fits_coded_steps(learner: Learner) -> bool:
    """False for Orange's learners, and for a subclass of ours that changes how it fits a table."""
    for kind in type(learner).__mro__:
        if "fit_steps" in vars(kind):
            return True
        if vars(kind).keys() & {"__call__", "fit_storage"}:
            break
    return False


def _four_places(name: str) -> ContinuousVariable:
    return ContinuousVariable(name, number_of_decimals=4)


def calibration_figure(comparison: TableLike) -> "Figure":
    """A matplotlib figure of the table that `compare_student_models` returns.

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_gradebook.csv"))
    >>> comparison = compare_student_models(steps, [AFMLearner()])
    >>> calibration_figure(comparison).savefig("calibration.pdf")
    """
    return calibration_chart(as_table(comparison)).figure()


def calibration_chart(comparison: Table) -> Chart:
    if "calibration" not in getattr(comparison, "attributes", {}):
        raise InputError("Give the table that compare_student_models returns.")
    stored = comparison.attributes["calibration"]
    bins = {name: Calibration._make(map(np.array, columns)) for name, columns in stored.items()}
    return curves.calibration_chart(bins, comparison.attributes["judged by"])
