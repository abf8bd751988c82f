"""Folds for cross-validation that never part programs which belong together."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

FOLDS = 5


def grouped_folds(classes: np.ndarray, *labels: np.ndarray) -> np.ndarray:
    """A fold for each row, such that rows which share any label ("" is none) share their fold.

    Folds are as even in size and class as the groups allow. There are fewer than `FOLDS` only if
    there are fewer groups.
    """
    groups = _linked(labels)
    kinds = np.unique(np.nan_to_num(classes, nan=-1), return_inverse=True)[1]
    sizes = np.zeros((groups.max() + 1, kinds.max() + 1))
    np.add.at(sizes, (groups, kinds), 1)
    filled, folds = np.zeros((FOLDS, sizes.shape[1])), np.zeros(len(sizes), int)
    for turn, group in enumerate(np.argsort(-sizes.sum(axis=1), kind="stable").tolist()):
        folds[group] = fold = turn if turn < FOLDS else (filled @ sizes[group]).argmin()
        filled[fold] += sizes[group]
    return folds[groups]


def _linked(labels: tuple[np.ndarray, ...]) -> np.ndarray:
    """Groups, numbered in the order of the first labels, so that row order does not matter."""
    rows = np.arange(len(labels[0]))
    leaders = []
    for names in labels:
        _, first, codes = np.unique(names.astype(str), return_index=True, return_inverse=True)
        leaders.append(np.where(names == "", rows, first[codes]))
    links = np.tile(rows, len(labels)), np.concatenate(leaders)
    graph = sparse.csr_array((np.ones(len(links[0])), links), shape=(len(rows), len(rows)))
    order = np.argsort(labels[0].astype(str), kind="stable")
    return connected_components(graph[order][:, order], directed=False)[1][np.argsort(order)]
