"""A verdict for the examples that no rule covers."""

from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from orangecontrib.edm.core.rules.condition import Condition, evaluate
from orangecontrib.edm.core.rules.recipe import Recipe

#: Only examples that no n-rule covers are classified, so the first class's log odds are lowered:
#: by this, if n-rules cover all of that class.
NO_N_RULE = 0.5


@dataclass
class UncoveredClassifier:
    """Logistic regression on conditions. With no conditions, it gives the majority."""

    conditions: list[Condition]
    weights: np.ndarray  # conditions by classes
    intercepts: np.ndarray

    @classmethod
    def majority(cls, recipe: Recipe, covered: np.ndarray, size: int) -> Self:
        """`size` is the number of classes, of which some may have no examples."""
        left = recipe.classes if covered.all() else recipe.classes[~covered]
        return cls([], np.zeros((0, size)), np.log(np.bincount(left, minlength=size) + 0.5))

    @classmethod
    def fit(
        cls, conditions: list[Condition], recipe: Recipe, flagged: np.ndarray, size: int
    ) -> Self:
        """On the recipe's conditions of presence. `flagged` marks what n-rules cover."""
        conditions = list(compress(conditions, ~recipe.absence))
        holds, classes = recipe.holds[:, ~recipe.absence], recipe.classes
        scales = _scales(holds, classes)
        scaled = sparse.csr_array(holds) @ sparse.diags_array(scales)
        fitted = LogisticRegression(max_iter=1000, tol=1e-3).fit(scaled, classes)
        weights, intercepts = np.zeros((len(conditions), size)), np.full(size, -np.inf)
        intercepts[fitted.classes_] = 0
        # Of two classes, only the second has weights.
        weighted = fitted.classes_[-len(fitted.coef_) :]
        weights[:, weighted], intercepts[weighted] = (fitted.coef_ * scales).T, fitted.intercept_
        intercepts[0] -= NO_N_RULE * flagged[classes == 0].sum() / max((classes == 0).sum(), 1)
        return cls(conditions, weights, intercepts)

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        holds = evaluate(self.conditions, values, rows)
        return softmax(sparse.csr_array(holds) @ self.weights + self.intercepts, axis=1)


def _scales(holds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The log of how many times likelier each condition is in one class than in another.

    Scaling by it penalises a weight less where the condition tells classes apart on its own.
    """
    members = classes == np.unique(classes)[:, None]
    counts = np.array([holds.sum(axis=0, where=rows[:, None]) for rows in members])
    return np.ptp(np.log((counts + 1) / (members.sum(axis=1)[:, None] + 2)), axis=0)
