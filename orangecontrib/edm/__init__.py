"""Show what students know, from what they did."""

from orangecontrib.edm.api.afm.comparison import compare_student_models
from orangecontrib.edm.api.afm.curves import learning_curves
from orangecontrib.edm.api.afm.learners import AFMLearner, AFMSlipLearner
from orangecontrib.edm.api.afm.models import AFMModel, UnseenWarning
from orangecontrib.edm.api.afm.scoring import ProbabilityRMSE
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.steps import use_kc_model
from orangecontrib.edm.core.afm.estimators import BoundedLogisticRegression, BoxLogisticRegression
from orangecontrib.edm.core.errors import InputError

__all__ = [
    "AFMLearner",
    "AFMModel",
    "AFMSlipLearner",
    "BoundedLogisticRegression",
    "BoxLogisticRegression",
    "InputError",
    "ProbabilityRMSE",
    "UnseenWarning",
    "compare_student_models",
    "learning_curves",
    "sample_path",
    "use_kc_model",
]
