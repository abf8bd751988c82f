"""What the models that follow a student's own answers share: Tracer, PFA and BKT."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from orangecontrib.edm.core.students.models.interface import StudentFit, as_prediction
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions


@dataclass(frozen=True, kw_only=True)
class TracingFit(StudentFit):
    """These models are fitted to scores, which may be part marks.

    Attributes
    ----------
    to_correct : with part marks, the intercept and slope that turn the log odds of the expected
        score into those of the outcome "correct".
    """

    uses_own_answers: ClassVar[bool] = True

    to_correct: tuple[float, float] | None = None

    @abstractmethod
    def expected_scores(self, steps: Steps) -> np.ndarray:
        """For each step, the share of the marks expected from the student's earlier answers."""

    def predict(self, steps: Steps) -> np.ndarray:
        chances = as_prediction(self.expected_scores(steps), steps)
        if self.to_correct is None:
            return chances
        intercept, slope = self.to_correct
        return as_prediction(expit(intercept + slope * logit(chances)), steps)

    def linked_to_outcomes(self, steps: Steps, train: np.ndarray) -> Self:
        """With `to_correct` fitted, if there are part marks."""
        if steps.marks is None:
            return self
        # One made-up answer of each kind allows for a class in which nobody has full marks.
        log_odds = np.append(logit(self.predict(steps)[train]), [2, -2])[:, None]
        link = LogisticRegression(C=10).fit(log_odds, np.append(steps.correct[train], [1, 0]))
        return replace(self, to_correct=(float(link.intercept_[0]), float(link.coef_[0, 0])))


def by_name(values: np.ndarray, known: np.ndarray, names: np.ndarray, unseen: object) -> np.ndarray:
    """The rows of `values`, which go by `known`, for the given names."""
    extra = np.broadcast_to(np.asarray(unseen, dtype=float), (1, *values.shape[1:]))
    return np.concatenate([values, extra])[
        pd.Index(known, known.dtype).get_indexer(pd.Index(names, names.dtype))
    ]


def by_pair(
    steps: Steps, kcs: np.ndarray, untried: np.ndarray, entries: np.ndarray, tried: np.ndarray
) -> np.ndarray:
    """Students by the named KCs: `tried` for the pairs of `entries`, else the KC's `untried`."""
    values = np.tile(untried, (len(steps.students.names), 1))
    column = positions(steps.kcs.names, kcs)[steps.kcs.codes[entries]]
    row, wanted = steps.students.codes[steps.kcs.steps[entries]], column >= 0
    values[row[wanted], column[wanted]] = tried[wanted]
    return values
