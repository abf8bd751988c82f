"""RMSE for Test and Score, which lists every score that has been imported."""

import numpy as np
from Orange.data import Domain
from Orange.evaluation import Results
from Orange.evaluation.scoring import ClassificationScore

from orangecontrib.edm.api.steps import OUTCOME_VALUES


class ProbabilityRMSE(ClassificationScore):
    """The root mean squared difference between the outcome, 0 or 1, and its predicted chance."""

    name = "RMSE"
    long_name = "Root mean square error of the chance of being correct"
    priority = 15

    @staticmethod
    def is_compatible(domain: Domain) -> bool:
        return domain.has_discrete_class and {*domain.class_var.values} == {*OUTCOME_VALUES}

    def compute_score(self, results: Results) -> np.ndarray:
        return np.sqrt(((results.probabilities[:, :, 1] - results.actual) ** 2).mean(axis=1))
