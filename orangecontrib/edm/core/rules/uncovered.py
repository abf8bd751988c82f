"""A verdict for the examples that no rule covers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from orangecontrib.edm.core.rules.condition import Condition, evaluate


@dataclass
class UncoveredClassifier:
    """Logistic regression on conditions. With no conditions, it gives the majority."""

    conditions: list[Condition]
    weights: np.ndarray  # conditions by classes
    intercepts: np.ndarray

    @classmethod
    def majority(cls, counts: np.ndarray) -> "UncoveredClassifier":
        return cls([], np.zeros((0, len(counts))), np.log(counts + 0.5))

    @classmethod
    def fit(
        cls, conditions: list[Condition], holds: np.ndarray, classes: np.ndarray, size: int
    ) -> "UncoveredClassifier":
        """`size` is the number of classes, of which some may have no examples."""
        fitted = LogisticRegression(max_iter=1000, tol=1e-3).fit(_sparse(holds), classes)
        weights, intercepts = np.zeros((len(conditions), size)), np.full(size, -np.inf)
        intercepts[fitted.classes_] = 0
        # Of two classes, only the second has weights.
        weighted = fitted.classes_[-len(fitted.coef_) :]
        weights[:, weighted], intercepts[weighted] = fitted.coef_.T, fitted.intercept_
        return cls(conditions, weights, intercepts)

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        holds = evaluate(self.conditions, values, rows)
        return softmax(_sparse(holds) @ self.weights + self.intercepts, axis=1)


def _sparse(holds: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(holds).astype(float)
