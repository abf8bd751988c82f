"""Show what students know, from what they did."""

from orangecontrib.edm.api.afm.comparison import compare_student_models
from orangecontrib.edm.api.afm.curves import learning_curves
from orangecontrib.edm.api.afm.learners import AFMLearner, AFMSlipLearner
from orangecontrib.edm.api.afm.models import AFMModel, UnseenWarning
from orangecontrib.edm.api.afm.scoring import ProbabilityRMSE
from orangecontrib.edm.api.logs.datashop import datashop_reading, kc_models, read_datashop
from orangecontrib.edm.api.logs.recount import recount_opportunities
from orangecontrib.edm.api.logs.step_log import read_step_log, step_log_reading
from orangecontrib.edm.api.logs.step_table import SkippedRowsWarning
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
    "SkippedRowsWarning",
    "UnseenWarning",
    "compare_student_models",
    "datashop_reading",
    "kc_models",
    "learning_curves",
    "read_datashop",
    "read_step_log",
    "recount_opportunities",
    "sample_path",
    "step_log_reading",
    "use_kc_model",
]
