"""A verdict for the examples that no rule covers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from orangecontrib.edm.core.rules.condition import Condition, evaluate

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
    def majority(cls, counts: np.ndarray) -> "UncoveredClassifier":
        return cls([], np.zeros((0, len(counts))), np.log(counts + 0.5))

    @classmethod
    def fit(
        cls,
        conditions: list[Condition],
        holds: np.ndarray,
        classes: np.ndarray,
        size: int,
        flagged: float,
    ) -> "UncoveredClassifier":
        """`size` is the number of classes, of which some may have no examples.

        `flagged` is the share of the first class that n-rules cover.
        """
        scales = _scales(holds, classes)
        scaled = _sparse(holds) @ sparse.diags_array(scales)
        fitted = LogisticRegression(max_iter=1000, tol=1e-3).fit(scaled, classes)
        weights, intercepts = np.zeros((len(conditions), size)), np.full(size, -np.inf)
        intercepts[fitted.classes_] = 0
        # Of two classes, only the second has weights.
        weighted = fitted.classes_[-len(fitted.coef_) :]
        weights[:, weighted], intercepts[weighted] = (fitted.coef_ * scales).T, fitted.intercept_
        intercepts[0] -= NO_N_RULE * flagged
        return cls(conditions, weights, intercepts)

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        holds = evaluate(self.conditions, values, rows)
        return softmax(_sparse(holds) @ self.weights + self.intercepts, axis=1)


def _scales(holds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The log of how many times likelier each condition is in one class than in another.

    Scaling by it penalises a weight less where the condition tells classes apart on its own.
    """
    members = classes == np.unique(classes)[:, None]
    counts = np.array([holds.sum(axis=0, where=rows[:, None]) for rows in members])
    return np.ptp(np.log((counts + 1) / (members.sum(axis=1)[:, None] + 2)), axis=0)


def _sparse(holds: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(holds).astype(float)
