"""One learned rule, in the form that Orange's CN2 Rule Viewer reads."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from Orange.data.util import assure_array_dense

from orangecontrib.edm.core.rules.condition import Condition, evaluate

N_RULE, P_RULE = "n-rule", "p-rule"
_HEDGE = 2  # the m of the m-estimate that gives a rule's probabilities


@dataclass(eq=False)
class Rule:
    """Counts are by class value. Some names are those that Orange's CN2 Rule Viewer reads."""

    kind: str
    selectors: list[Condition]
    prediction: int
    #: The distinct examples it was judged on: for a p-rule, those that no n-rule covers.
    curr_class_dist: np.ndarray
    #: All the distinct examples it covers.
    distinct: np.ndarray
    #: The same with duplicates.
    submissions: np.ndarray
    prior: np.ndarray
    quality: float
    confirmed: bool
    argued: bool
    #: The place of a rule that covers all that this one does.
    stricter_than: int | None = None
    #: Whether it predicts the examples that it covers, or leaves them to the other rules.
    decides: bool = True
    #: The model writes it.
    text: str = ""
    #: The features of the training programs as they were given, and their patterns.
    training: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    @property
    def length(self) -> int:
        return len(self.selectors)

    @property
    def probabilities(self) -> np.ndarray:
        return (self.curr_class_dist + _HEDGE * self.prior) / (self.curr_class_dist.sum() + _HEDGE)

    def evaluate_data(self, values: np.ndarray) -> np.ndarray:
        """The covered rows. The CN2 Rule Viewer gives only a table's features, and never its code.

        So programs without their patterns can be judged only if they are the training programs.
        """
        values = assure_array_dense(values)
        if self.training and values.shape[1] != self.training[1].shape[1]:
            given, patterns = self.training
            if not (values is given or (values.size and np.array_equal(values, given))):
                return np.zeros(len(values), bool)
            values = assure_array_dense(patterns)
        return np.all(evaluate(self.selectors, values), axis=1)

    def __str__(self) -> str:
        return self.text


class ModelFeatures(tuple):
    """A model's features, which also count as equal to those of its programs without patterns.

    Orange's CN2 Rule Viewer selects rows only in a table whose features equal the model's.
    """

    raw: tuple

    def __new__(cls, features: tuple, raw: tuple = ()) -> Self:
        self = super().__new__(cls, features)
        self.raw = raw
        return self

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other or self.raw == other

    __hash__ = tuple.__hash__
