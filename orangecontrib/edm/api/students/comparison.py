"""Comparing learners and KC models on the same steps and folds."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, Table
from Orange.data.util import get_unique_names_duplicates

from orangecontrib.edm.api.steps import active_kc_model, as_step_table, use_kc_model
from orangecontrib.edm.api.students.coding import coded_items, coded_steps
from orangecontrib.edm.api.students.learner import StudentLearner
from orangecontrib.edm.api.students.model import chances_of_success
from orangecontrib.edm.api.tables import Column, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students import validation
from orangecontrib.edm.core.students.folds import BY_ITEM, BY_STUDENT, SCHEMES, deal_folds
from orangecontrib.edm.core.students.steps import Steps, training_mask
from orangecontrib.edm.core.tables.coded import Coded


def compare_student_models(
    steps: Table,
    learners: Sequence[Learner],
    kc_models: Sequence[str] | None = None,
    folds: int = 3,
    seed: int = 0,
    *,
    judge_by: str = BY_ITEM,
    progress: Progress = no_progress,
) -> Table:
    """A row for each learner under each KC model (by default, under the active one).

    The four cross-validation columns hold RMSE. AUC, log loss and the gap to the best row are
    those of the validation named by `judge_by`. Only steps that all the KC models cover are used;
    "Steps" says how many, and `attributes["notes"]` says what was left out.
    """
    return cross_validate(steps, learners, kc_models, folds, seed, progress).table(judge_by)


@dataclass(frozen=True)
class Comparison:
    """Held-out predictions of each contender, by scheme."""

    learners: list[str]
    kc_models: list[str]
    steps: Steps
    folds: dict[str, np.ndarray]
    predicted: dict[str, np.ndarray]  # each (contenders, steps)
    criteria: np.ndarray  # (contenders, 2): AIC and BIC
    seed: int
    notes: list[str]

    def table(self, judge_by: str = BY_ITEM) -> Table:
        if judge_by not in SCHEMES:
            raise InputError(f"Cannot judge by '{judge_by}'. Choose one of: {', '.join(SCHEMES)}.")
        judge_by = judge_by if judge_by in self.folds else BY_STUDENT
        correct, fold = self.steps.correct, self.folds[judge_by]
        judged = list(self.predicted[judge_by])
        gaps = validation.gaps_to_best(self.steps, judged, fold, self.seed)
        is_best = np.arange(len(judged)) == gaps.best
        verdicts = np.select(
            [is_best, gaps.low > 0], ["best", "clearly worse"], "too close to call"
        )
        columns: dict[Any, Column] = {
            "Learner": self.learners,
            "KC Model": self.kc_models,
            "Verdict": verdicts.astype(object),
        }
        columns |= {_four_places(scheme): self._rmse(scheme) for scheme in SCHEMES}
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
        }
        table = make_table("Comparison", columns)
        headline = f"By {judge_by} on {len(correct):,} steps"
        if len(judged) > 1:
            headline += (
                f", {self.learners[gaps.best]} with {self.kc_models[gaps.best]} predicts best. "
                f"Clearly worse: {(gaps.low > 0).sum()} of the other {len(judged) - 1}"
            )
        table.attributes |= {"headline": f"{headline}.", "notes": self.notes}
        return table

    def _rmse(self, scheme: str) -> list[float]:
        if scheme not in self.folds:
            return [np.nan] * len(self.learners)
        correct, fold = self.steps.correct, self.folds[scheme]
        return [validation.rmse(correct, each, fold) for each in self.predicted[scheme]]


def cross_validate(
    data: Table,
    learners: Sequence[Learner],
    kc_models: Sequence[str] | None = None,
    folds: int = 3,
    seed: int = 0,
    progress: Progress = no_progress,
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
    training_mask(versions[0])
    shared = np.logical_and.reduce([steps.usable() for steps in versions])
    if not shared.any():
        raise InputError(
            f"No step has a KC in all of {', '.join(kc_models)}. Choose fewer KC models."
        )
    fold_of = _deal(versions, coded_items(data), shared, folds, seed)

    contenders = [_Contender(each, data, model, shared) for model in kc_models for each in learners]
    parts = len(fold_of) + 1
    jobs = [contender.criteria for contender in contenders]
    criteria = run_all(jobs, rows=len(data), progress=part_of(progress, 0, 1 / parts))
    predicted = {}
    for done, (scheme, fold) in enumerate(fold_of.items(), 1):
        predictors = [partial(contender.predict, scheme) for contender in contenders]
        stage = part_of(progress, done / parts, (done + 1) / parts)
        predicted[scheme] = validation.held_out_chances(predictors, fold, stage)[:, shared]

    names = get_unique_names_duplicates([learner.name for learner in learners])
    return Comparison(
        learners=names * len(kc_models),
        kc_models=[model for model in kc_models for _ in learners],
        steps=versions[0].where(shared),
        folds={scheme: fold[shared] for scheme, fold in fold_of.items()},
        predicted=predicted,
        criteria=np.array(criteria),
        seed=seed,
        notes=_notes(len(data), shared.sum(), BY_ITEM in fold_of),
    )


def _deal(
    versions: list[Steps], items: Coded | None, shared: np.ndarray, folds: int, seed: int
) -> dict[str, np.ndarray]:
    """By scheme, the fold of each shared step, and -1 for the others."""
    # Steps whose outcome is withheld are dealt too, as they are in the table's fold columns.
    dealt = np.logical_and.reduce([steps.kcs.counts > 0 for steps in versions])
    dealt &= ~versions[0].students.is_blank()
    versions = [replace(steps, items=items).where(dealt) for steps in versions]
    has_items = versions[0].items is not None and len(versions[0].items.names) >= folds
    fold_of = {}
    for scheme in SCHEMES if has_items else SCHEMES[:-1]:
        fold_of[scheme] = fold = np.full(len(shared), -1)
        fold[dealt] = deal_folds(scheme, versions, folds, seed)
        fold[~shared] = -1
    return fold_of


class _Contender:
    """A learner under a KC model, fitted to steps among the `shared` ones."""

    def __init__(self, learner: Learner, data: Table, kc_model: str, shared: np.ndarray) -> None:
        self.learner, self.shared = learner, shared
        # Text is coded once for all folds, unless the learner has its own way with a table.
        self.steps = learner.read_steps(data, kc_model) if _fits_coded_steps(learner) else None
        if self.steps is None:
            self.data = use_kc_model(data[shared], kc_model)

    def criteria(self, progress: Progress) -> tuple[float, float]:
        if not isinstance(self.learner, StudentLearner):
            return np.nan, np.nan
        if self.steps is None:
            fit = deepcopy(self.learner)(self.data)
        else:
            fit = self.learner.fit_steps(self.steps, self.shared, progress)
        return getattr(fit, "aic", np.nan), getattr(fit, "bic", np.nan)

    def predict(self, scheme: str, held_out: np.ndarray, progress: Progress) -> np.ndarray:
        progress(0)
        try:
            if self.steps is not None:
                return validation.predict_held_out(
                    self.learner.fit_steps, self.steps, held_out, progress, among=self.shared
                )
            held_out = held_out[self.shared]
            model = deepcopy(self.learner)(self.data[~held_out])
            return chances_of_success(model, self.data[held_out])[0]
        except ValueError as error:
            name = self.learner.name
            raise InputError(
                f"{name} could not be fitted in a fold of {scheme}. {error}"
            ) from error


def _fits_coded_steps(learner: Learner) -> bool:
    """False for Orange's learners, and for a subclass of ours that changes how it fits a table."""
    for kind in type(learner).__mro__:
        if "fit_steps" in vars(kind):
            return True
        if vars(kind).keys() & {"__call__", "fit_storage"}:
            break
    return False


def _notes(given: int, used: int, has_items: bool) -> list[str]:
    notes = []
    if used < given:
        notes.append(
            f"Compared on {used:,} of {given:,} steps: those with a known outcome and a KC in "
            "every chosen model."
        )
    if not has_items:
        notes.append("There is no Item CV, as the data has fewer items than folds.")
    return notes


def _four_places(name: str) -> ContinuousVariable:
    return ContinuousVariable(name, number_of_decimals=4)
