"""The scripting API: every name that `orangecontrib.edm` offers."""

from orangecontrib.edm.api.anonymise import anonymise
from orangecontrib.edm.api.beliefs.logs import (
    BeliefWarning,
    action_log_reading,
    draft_task,
    read_action_log,
)
from orangecontrib.edm.api.beliefs.result import BeliefResult, infer_beliefs
from orangecontrib.edm.api.beliefs.task import MDPTask, Play, builtin_task, read_task
from orangecontrib.edm.api.logs.datashop import datashop_reading, kc_models, read_datashop
from orangecontrib.edm.api.logs.step_log import read_step_log, step_log_reading, write_q_matrix
from orangecontrib.edm.api.logs.step_table import (
    ReadingWarning,
    SkippedRowsWarning,
    recount_opportunities,
)
from orangecontrib.edm.api.programs.course import CourseFeedback, course_feedback
from orangecontrib.edm.api.programs.extractor import (
    ASTPatternExtractor,
    pattern_ranges,
    pattern_table,
)
from orangecontrib.edm.api.programs.kit import FeedbackKit, feedback_kit, read_feedback_kit
from orangecontrib.edm.api.programs.learner import ABCN2eLearner
from orangecontrib.edm.api.programs.reading import (
    ProgramWarning,
    read_program_sample,
    read_programs,
    unparsed_programs,
)
from orangecontrib.edm.api.programs.review import RuleReview
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.api.samples import sample_path
from orangecontrib.edm.api.steps import use_kc_model
from orangecontrib.edm.api.students.afm import AFMLearner, AFMModel, AFMSlipLearner
from orangecontrib.edm.api.students.comparison import (
    ProbabilityRMSE,
    calibration_figure,
    compare_student_models,
)
from orangecontrib.edm.api.students.curves import learning_curve_figure, learning_curves
from orangecontrib.edm.api.students.iafm import IAFMLearner, IAFMModel
from orangecontrib.edm.api.students.kc_models.editor import KCEditor, edit_kc_model, write_kc_model
from orangecontrib.edm.api.students.kc_models.ordered_table import factor_columns
from orangecontrib.edm.api.students.kc_models.search import search_kc_model
from orangecontrib.edm.api.students.mastery import mastery, trace_mastery
from orangecontrib.edm.api.students.mastery_report import (
    MissingFontWarning,
    mastery_figure,
    write_class_report,
    write_student_sheets,
)
from orangecontrib.edm.api.students.model import StudentLearner, StudentModel, UnseenWarning
from orangecontrib.edm.api.students.questions import check_questions, question_table
from orangecontrib.edm.api.students.tracing import (
    BKTLearner,
    LevelsLearner,
    PFALearner,
    TracerLearner,
)
from orangecontrib.edm.api.students.wrong_answers import WrongAnswers, wrong_answers
from orangecontrib.edm.api.tables import as_table, to_frame
from orangecontrib.edm.core.beliefs.play.game import Phase
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.datashop.export import DataShopOptions
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.students.kc_models.candidates import KCMove
from orangecontrib.edm.core.students.kc_models.edits import KCEdit
from orangecontrib.edm.core.students.models.estimators import (
    BoundedLogisticRegression,
    BoxLogisticRegression,
)

__all__ = [
    "ABCN2eLearner",
    "ABCN2eModel",
    "AFMLearner",
    "AFMModel",
    "AFMSlipLearner",
    "ASTPatternExtractor",
    "BKTLearner",
    "BeliefResult",
    "BeliefWarning",
    "BoundedLogisticRegression",
    "BoxLogisticRegression",
    "CourseFeedback",
    "DataShopOptions",
    "FeedbackKit",
    "IAFMLearner",
    "IAFMModel",
    "InputError",
    "KCEdit",
    "KCEditor",
    "KCMove",
    "LevelsLearner",
    "MDPTask",
    "MissingFontWarning",
    "PFALearner",
    "Phase",
    "Play",
    "ProbabilityRMSE",
    "ProgramWarning",
    "ReadingWarning",
    "RuleReview",
    "SkippedRowsWarning",
    "StepLogChoices",
    "StudentLearner",
    "StudentModel",
    "TracerLearner",
    "UnseenWarning",
    "WrongAnswers",
    "action_log_reading",
    "anonymise",
    "as_table",
    "builtin_task",
    "calibration_figure",
    "check_questions",
    "compare_student_models",
    "course_feedback",
    "datashop_reading",
    "draft_task",
    "edit_kc_model",
    "factor_columns",
    "feedback_kit",
    "infer_beliefs",
    "kc_models",
    "learning_curve_figure",
    "learning_curves",
    "mastery",
    "mastery_figure",
    "pattern_ranges",
    "pattern_table",
    "question_table",
    "read_action_log",
    "read_datashop",
    "read_feedback_kit",
    "read_program_sample",
    "read_programs",
    "read_step_log",
    "read_task",
    "recount_opportunities",
    "sample_path",
    "search_kc_model",
    "step_log_reading",
    "to_frame",
    "trace_mastery",
    "unparsed_programs",
    "use_kc_model",
    "write_class_report",
    "write_kc_model",
    "write_q_matrix",
    "write_student_sheets",
    "wrong_answers",
]
