"""Comparing learners and KC models on the same steps and folds."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from Orange.base import Learner, Model
from Orange.data import ContinuousVariable, Table
from Orange.data.util import get_unique_names_duplicates

from orangecontrib.edm.api.steps import active_kc_model, as_step_table, use_kc_model
from orangecontrib.edm.api.students.coding import coded_items, coded_steps
from orangecontrib.edm.api.students.learners import AFMLearner
from orangecontrib.edm.api.tables import Column, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.parallel import run_all
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students import validation
from orangecontrib.edm.core.students.models.afm.fit import fit_afm, fittable
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.validation import BY_ITEM, BY_STUDENT, SCHEMES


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
    predicted: list[dict[str, np.ndarray]]
    criteria: np.ndarray  # (contenders, 2): AIC and BIC
    seed: int
    notes: list[str]

    def table(self, judge_by: str = BY_ITEM) -> Table:
        if judge_by not in SCHEMES:
            raise InputError(f"Cannot judge by '{judge_by}'. Choose one of: {', '.join(SCHEMES)}.")
        judge_by = judge_by if judge_by in self.folds else BY_STUDENT
        correct, fold = self.steps.correct, self.folds[judge_by]
        judged = [predicted[judge_by] for predicted in self.predicted]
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
            return [np.nan] * len(self.predicted)
        correct, fold = self.steps.correct, self.folds[scheme]
        return [validation.rmse(correct, each[scheme], fold) for each in self.predicted]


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
    coded = {name: coded_steps(data, name) for name in kc_models or [active_kc_model(data.domain)]}
    rows = _shared_rows(coded)
    coded = {name: steps.take(rows) for name, steps in coded.items()}
    steps, items = fittable(next(iter(coded.values()))), coded_items(data)
    items = items and items.take(rows)
    fold_of = validation.assign_folds(list(coded.values()), items, folds, seed)

    contenders = [
        _Ours(learner, coded[model])
        if isinstance(learner, AFMLearner)
        else _Other(learner, use_kc_model(data[rows], model))
        for model in coded
        for learner in learners
    ]
    splits = [(scheme, fold == index) for scheme, fold in fold_of.items() for index in range(folds)]
    jobs = [contender.criteria for contender in contenders]
    jobs += [partial(_predict, contender, *split) for contender in contenders for split in splits]
    results = iter(run_all(jobs, rows=len(rows), progress=progress))
    criteria = np.array([next(results) for _ in contenders])
    predicted = [{scheme: np.empty(len(rows)) for scheme in fold_of} for _ in contenders]
    for by_scheme in predicted:
        for scheme, held_out in splits:
            by_scheme[scheme][held_out] = next(results)

    names = get_unique_names_duplicates([learner.name for learner in learners])
    return Comparison(
        learners=names * len(coded),
        kc_models=[model for model in coded for _ in learners],
        steps=steps,
        folds=fold_of,
        predicted=predicted,
        criteria=criteria,
        seed=seed,
        notes=_notes(len(data), len(rows), BY_ITEM in fold_of),
    )


@dataclass(frozen=True)
class _Ours:
    """AFM and AFM+S skip the table, so that its text is coded once for all folds."""

    learner: AFMLearner
    steps: Steps

    def criteria(self, progress: Progress) -> np.ndarray:
        fit = fit_afm(self.steps, self.learner.options, progress)
        return np.array([fit.aic, fit.bic])

    def predict(self, held_out: np.ndarray, progress: Progress) -> np.ndarray:
        return validation.predict_held_out(self.steps, held_out, self.learner.options, progress)


@dataclass(frozen=True)
class _Other:
    learner: Learner
    data: Table

    def criteria(self, _progress: Progress) -> np.ndarray:
        return np.full(2, np.nan)

    def predict(self, held_out: np.ndarray, progress: Progress) -> np.ndarray:
        progress(0)
        model = deepcopy(self.learner)(self.data[~held_out])
        return chance_of_success(model, self.data[held_out])


def chance_of_success(model: Model, data: Table) -> np.ndarray:
    return model(data, Model.Probs)[:, data.domain.class_var.values.index("correct")]


def _predict(
    contender: _Ours | _Other, scheme: str, held_out: np.ndarray, progress: Progress
) -> np.ndarray:
    try:
        return contender.predict(held_out, progress)
    except ValueError as error:
        name = contender.learner.name
        raise InputError(f"{name} could not be fitted in a fold of {scheme}. {error}") from error


def _shared_rows(coded: dict[str, Steps]) -> np.ndarray:
    rows = np.flatnonzero(np.logical_and.reduce([steps.usable() for steps in coded.values()]))
    if not len(rows):
        fittable(next(iter(coded.values())))
        raise InputError(f"No step has a KC in all of {', '.join(coded)}. Choose fewer KC models.")
    return rows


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
