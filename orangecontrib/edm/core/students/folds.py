"""Dealing steps into folds, for every validation and for the step table's fold columns.

Students and items are dealt by their names, so the order of the rows does not change their folds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.students.history import student_runs
from orangecontrib.edm.core.students.kcs import StepKCs
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, stable_order

SCHEMES = UNSTRATIFIED, STRATIFIED, BY_STUDENT, BY_ITEM = (
    "Unstratified CV",
    "Stratified CV",
    "Student CV",
    "Item CV",
)
LATER_STEPS = "Later Steps"
FOLDS = 3


def deal_folds(
    scheme: str, versions: Sequence[Steps], folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """The fold of each step. `versions` are the same steps under one KC model or several."""
    steps = versions[0]
    if folds < 2:
        raise InputError(f"Cross-validation needs 2 folds or more, not {folds}.")
    if scheme in (BY_STUDENT, BY_ITEM):
        groups, kind = (
            (steps.students, "students") if scheme == BY_STUDENT else (steps.items, "items")
        )
        if groups is None or len(groups.names) < folds:
            raise InputError(
                f"There are fewer {kind} than folds: {len(groups.names) if groups else 0} cannot "
                f"fill {folds} folds. Choose fewer folds, or add {kind}."
            )
        models = sorted((each.kcs for each in versions), key=lambda kcs: len(kcs.names))
        spread = [last_kcs(kcs) for kcs in models] if scheme == BY_ITEM else []
        return deal_groups(groups, spread, folds, seed)[groups.codes]
    order = np.random.default_rng(seed % 2**64).permutation(len(steps))
    if scheme == STRATIFIED:
        order = order[stable_order((steps.correct == 1).view(np.uint8)[order])]
    return _deal(order, folds)


def hold_out_later_steps(steps: Steps) -> np.ndarray:
    """Fold 0 for the last third of each student's steps, and -1, never held out, for the rest."""
    runs = student_runs(steps)
    is_later = runs.place >= (runs.lengths - runs.lengths // 3).repeat(runs.lengths)
    if not is_later.any():
        raise InputError("No student has three answers.")
    return runs.unsorted(is_later) - 1


def deal_groups(
    groups: Coded, spread: Sequence[np.ndarray] = (), folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """The fold of each of `groups.names`, all of which must be in use.

    Each of `spread` has a KC for each step. One KC's items go to different folds, so that as few
    KCs as possible are missing from training.
    """
    by_name = np.argsort(pd.util.hash_array(groups.names, categorize=False))  # quicker than text
    order = np.random.default_rng(seed % 2**64).permutation(by_name)
    for kc_of_step in spread:
        kc_of_group = np.zeros(len(order), dtype=kc_of_step.dtype)
        np.maximum.at(kc_of_group, groups.codes, kc_of_step)
        order = order[stable_order(kc_of_group[order])]
    return _deal(order, folds)


def last_kcs(kcs: StepKCs) -> np.ndarray:
    """For each step, the code of whichever of its KCs sorts last."""
    last = np.zeros(len(kcs.counts), dtype=kcs.codes.dtype)
    np.maximum.at(last, kcs.steps, kcs.codes)
    return last


def _deal(order: np.ndarray, folds: int) -> np.ndarray:
    fold = np.empty(len(order), dtype=np.intp)
    fold[order] = np.arange(len(order)) % folds
    return fold
