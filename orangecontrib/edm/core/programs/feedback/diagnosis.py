"""Set a program's patterns against those of correct programs. Arrays have a row per program."""

import numpy as np
from scipy import sparse


def similarity(present: sparse.csr_array, others: np.ndarray) -> np.ndarray:
    """The Jaccard index of each program's patterns with each column of `others`."""
    shared = present @ others
    sizes = np.diff(present.indptr)[:, None] + others.sum(axis=0)
    return shared / np.maximum(sizes - shared, 1)


def nearest_approaches(
    present: sparse.csr_array, correct: sparse.csr_array, takes: np.ndarray, needs: list[list[int]]
) -> np.ndarray:
    """For each program, an approach whose `needs` it meets, or else that of those most like it."""
    typical = correct.T @ takes.astype(np.float32) / np.maximum(takes.sum(axis=0), 1)
    lacking = np.column_stack([len(each) - present[:, each].sum(axis=1) for each in needs])
    # Of approaches that are about as near, the usual one is the better advice.
    merit = similarity(present, typical) + np.log1p(takes.sum(axis=0)) / 10
    return (merit - np.where(lacking > 0, 10 + lacking / 10, 0)).argmax(axis=1)
