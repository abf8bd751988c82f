"""What every fitted student model offers. Curves, comparison and mastery know only this."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import positions

NEAREST_TO_CERTAIN = 1e-6  # keeps the log loss of a KC that was always right finite


@dataclass(frozen=True, kw_only=True)
class StudentFit(ABC):
    """It finds students and KCs by name, and holds none of the `steps` steps that it fitted."""

    #: Whether a prediction depends on which of the student's earlier answers were right.
    uses_own_answers: ClassVar[bool] = False
    #: The forecast from which a KC counts as mastered, unless the user chooses another.
    mastery_threshold: ClassVar[float] = 0.8

    kcs: np.ndarray
    steps: int
    log_likelihood: float
    iterations: int
    converged: bool

    @abstractmethod
    def predict(self, steps: Steps) -> np.ndarray:
        """Each step's chance of being correct, from earlier answers only. NaN if it has no KC."""

    @abstractmethod
    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        """The chance of knowing after all the steps, for their students by the named KCs."""

    @abstractmethod
    def trace(self, steps: Steps) -> np.ndarray:
        """For each entry of `steps.kcs`, the forecast as it stood just before that step."""

    @abstractmethod
    def kc_parameters(self) -> dict[str, np.ndarray]:
        """Parameters by name, each with a value for each of `kcs`."""

    @property
    def parameter_count(self) -> float:
        """NaN for a model whose parameters are shrunk so much that counting them misleads."""
        return np.nan

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return float(self.parameter_count * np.log(self.steps) - 2 * self.log_likelihood)

    def unseen(self, steps: Steps) -> tuple[int, int]:
        """How many of the steps' students, and of their KCs, have to be taken for average."""
        return 0, int((positions(steps.kcs.names, self.kcs) < 0).sum())


@dataclass(frozen=True, kw_only=True)
class TracingFit(StudentFit):
    """A model that follows a student's own answers. It is fitted to scores, which may be shares.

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


#: Fits a model to the steps in a mask, or to all. The other steps still count as history.
Fitter = Callable[[Steps, np.ndarray | None, Progress], StudentFit]


def as_prediction(chances: np.ndarray, steps: Steps) -> np.ndarray:
    """Chances kept short of certainty, and blank for steps with no KC."""
    chances[steps.kcs.counts == 0] = np.nan
    return chances.clip(NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN)


def by_name(values: np.ndarray, known: np.ndarray, names: np.ndarray, unseen: object) -> np.ndarray:
    """The rows of `values`, which go by `known`, for the given names."""
    extra = np.broadcast_to(np.asarray(unseen, dtype=float), (1, *values.shape[1:]))
    rows = pd.Index(known, known.dtype).get_indexer(pd.Index(names, names.dtype))
    return np.concatenate([values, extra])[rows]


def by_pair(
    steps: Steps,
    kcs: np.ndarray,
    untried: np.ndarray | float,
    entries: np.ndarray,
    tried: np.ndarray,
) -> np.ndarray:
    """Students by the named KCs: `tried` for the pairs of `entries`, and else `untried`."""
    values = np.full((len(steps.students.names), len(kcs)), untried)
    column = positions(steps.kcs.names, kcs)[steps.kcs.codes[entries]]
    row, wanted = steps.students.codes[steps.kcs.steps[entries]], column >= 0
    values[row[wanted], column[wanted]] = tried[wanted]
    return values
