"""Whatever takes a table gives the same result for a data frame of it."""

import inspect
import io
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from Orange.classification import MajorityLearner
from Orange.data import Table

from orangecontrib import edm

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def first_students(steps, count):
    students = steps.get_column("Anon Student Id")
    return steps[np.isin(students, pd.unique(students)[:count])]


@cache
def tutor():
    steps = edm.read_datashop(edm.sample_path(), "Textbook", other_kc_models=())
    return first_students(steps, 8)


@cache
def answers():
    """Two quizzes with part marks, from students whose names are numbers."""
    rng = np.random.default_rng(0)
    student, question = np.divmod(np.arange(120), 10)
    columns = {
        "Student": student + 100,
        "Question": [f"Q{number}" for number in question],
        "Skill": np.array(["add", "carry"])[question % 2],
        "Score": rng.choice([0, 1, 2], 120, p=[0.3, 0.1, 0.6]),
        "Max Score": 2,
        "Condition": np.array(["control", "examples"])[student % 2],
    }
    return edm.as_table(pd.DataFrame(columns))


@cache
def quizzes():
    return edm.read_step_log(answers())


@cache
def typed_answers():
    return first_students(edm.read_step_log(edm.sample_path("simulated_forms_quiz.csv")), 6)


@cache
def skills():
    return edm.as_table(pd.DataFrame({"Question": ["Q1", "Q2"], "Skill": ["one", "two"]}))


@cache
def key():
    return edm.anonymise(quizzes()).key


@cache
def programs():
    return edm.read_programs(edm.sample_path("fahrenheit_model_written.zip"))[::8]


@cache
def patterns():
    return edm.ASTPatternExtractor()(programs())


@cache
def game():
    task = edm.builtin_task("negative numbers")
    return task, task.simulate_class(5, 2)


def actions():
    return game()[1].log


def task_sheet():
    return game()[0].task_sheet()


def known_beliefs():
    return game()[1].beliefs


@cache
def afm():
    return edm.AFMLearner()(tutor())


@cache
def iafm():
    return edm.IAFMLearner("Condition")(quizzes())


@cache
def tracer():
    return edm.TracerLearner()(quizzes())


@cache
def rules():
    return edm.ABCN2eLearner(permutations=0)(programs())


@cache
def kit():
    return edm.feedback_kit(programs())


@cache
def comparison():
    return edm.compare_student_models(quizzes(), [edm.AFMLearner()])


def written(write):
    write("written.csv")
    return Path("written.csv").read_text(encoding="utf-8-sig")


def pages(write):
    write("pages.pdf")
    return len(re.findall(rb"/Type\s*/Page\b", Path("pages.pdf").read_bytes()))


def two_students(steps):
    return steps[:20]


MERGE = [edm.KCEdit(["add", "carry"], "both")]

#: For each public name, the table to give it and how.
CALLS = {
    "AFMLearner": (tutor, lambda t: edm.AFMLearner()(t).kc_table()),
    "AFMSlipLearner": (quizzes, lambda t: edm.AFMSlipLearner()(t).kc_table()),
    "BKTLearner": (quizzes, lambda t: edm.BKTLearner()(t).kc_table()),
    "PFALearner": (quizzes, lambda t: edm.PFALearner()(t).kc_table()),
    "TracerLearner": (quizzes, lambda t: edm.TracerLearner()(t).kc_table()),
    "IAFMLearner": (quizzes, lambda t: edm.IAFMLearner("Condition")(t).student_table()),
    "AFMModel": (tutor, lambda t: afm()(t, afm().Probs)),
    "IAFMModel": (quizzes, lambda t: iafm()(t, iafm().Probs)),
    "StudentModel": (quizzes, lambda t: tracer()(t, tracer().Probs)),
    "StudentModel.prediction_table": (quizzes, lambda t: tracer().prediction_table(t)),
    "compare_student_models": (
        quizzes,
        lambda t: edm.compare_student_models(t, [MajorityLearner(), edm.AFMLearner()]),
    ),
    "calibration_figure": (comparison, edm.calibration_figure),
    "learning_curves": (tutor, lambda t: edm.learning_curves(t, afm(), split_by="Condition")),
    "learning_curve_figure": (tutor, lambda t: edm.learning_curve_figure(t, afm())),
    "use_kc_model": (tutor, lambda t: edm.use_kc_model(t, "Textbook")),
    "recount_opportunities": (tutor, edm.recount_opportunities),
    "factor_columns": (tutor, edm.factor_columns),
    "search_kc_model": (tutor, lambda t: edm.search_kc_model(t, held_out=False).history),
    "edit_kc_model": (quizzes, lambda t: edm.edit_kc_model(t, MERGE).data),
    "KCEditor": (quizzes, lambda t: edm.KCEditor(t).apply(MERGE).step_table("both")),
    "write_kc_model": (tutor, lambda t: written(lambda path: edm.write_kc_model(t, path))),
    "mastery": (quizzes, lambda t: edm.mastery(tracer(), t)),
    "trace_mastery": (quizzes, lambda t: edm.trace_mastery(tracer(), t).next_table()),
    "mastery_figure": (quizzes, lambda t: edm.mastery_figure(tracer(), t)),
    "question_table": (quizzes, edm.question_table),
    "check_questions": (quizzes, lambda t: edm.check_questions(t).without(["Q1"])),
    "wrong_answers": (typed_answers, lambda t: edm.wrong_answers(t).answer_table()),
    "write_student_sheets": (
        quizzes,
        lambda t: pages(
            lambda path: edm.write_student_sheets(tracer(), two_students(t), path, replace=True)
        ),
    ),
    "write_class_report": (
        quizzes,
        lambda t: edm.write_class_report(two_students(t), "class", tracer(), replace=True).findings,
    ),
    "read_step_log": (answers, edm.read_step_log),
    "read_step_log of steps": (quizzes, edm.read_step_log),
    "read_step_log with skills": (skills, lambda t: edm.read_step_log(answers(), q_matrix=t)),
    "step_log_reading": (answers, lambda t: edm.step_log_reading(t).summary()),
    "write_q_matrix": (quizzes, lambda t: written(lambda path: edm.write_q_matrix(t, path))),
    "anonymise": (quizzes, lambda t: edm.anonymise(t, key()).data),
    "anonymise with a key": (key, lambda t: edm.anonymise(quizzes(), t).data),
    "unparsed_programs": (programs, edm.unparsed_programs),
    "ASTPatternExtractor": (programs, lambda t: edm.ASTPatternExtractor()(t)),
    "pattern_table": (patterns, edm.pattern_table),
    "ABCN2eLearner": (programs, lambda t: edm.ABCN2eLearner(permutations=0)(t).rule_table()),
    "ABCN2eModel": (programs, lambda t: rules()(t, rules().Probs)),
    "ABCN2eModel.coverage": (programs, lambda t: rules().coverage(t).tolist()),
    "ABCN2eModel.foreign_note": (programs, lambda t: rules().foreign_note(t)),
    "RuleReview": (programs, lambda t: edm.RuleReview(rules(), t).feedback_table({})),
    "feedback_kit": (programs, lambda t: edm.feedback_kit(t).mistake_table()),
    "course_feedback": (programs, lambda t: edm.course_feedback(t, [kit()]).feedback()),
    "FeedbackKit.feedback": (programs, lambda t: kit().feedback(t)),
    "FeedbackKit.suspect_lines": (programs, lambda t: kit().suspect_lines(t)),
    "FeedbackKit.program_table": (programs, lambda t: kit().program_table(t)),
    "FeedbackKit.mistake_table": (programs, lambda t: kit().mistake_table(t)),
    "FeedbackKit.suits": (programs, lambda t: kit().suits(t)),
    "FeedbackKit.with_programs": (programs, lambda t: kit().with_programs(t).mistake_table()),
    "read_action_log": (actions, edm.read_action_log),
    "action_log_reading": (actions, lambda t: edm.action_log_reading(t).log),
    "draft_task": (actions, edm.draft_task),
    "read_task": (task_sheet, lambda t: edm.read_task(t, game()[0].beliefs_sheet()).task_sheet()),
    "infer_beliefs": (actions, lambda t: edm.infer_beliefs(game()[0], t).belief_table()),
    "BeliefResult.agreement": (
        known_beliefs,
        lambda t: edm.infer_beliefs(game()[0], actions()).agreement(t).agreement,
    ),
}

#: A text file cannot hold what these read: the patterns' definitions, and the calibration bins.
NEED_MORE_THAN_CELLS = "pattern_table", "calibration_figure"


def as_pandas_reads(table):
    return pd.read_csv(io.StringIO(edm.to_frame(table).to_csv(index=False)))


def comparable(result):
    """Plain values. Columns go by name, and numbers and their texts count as the same."""
    if isinstance(result, Table):
        return as_pandas_reads(result).round(6).fillna("").to_dict("list")
    if isinstance(result, Figure):
        return [
            [np.ma.filled(image.get_array(), -1).round(6).tolist() for image in axes.images]
            + [np.nan_to_num(line.get_xydata()).round(6).tolist() for line in axes.lines]
            + [len(axes.get_children())]
            for axes in result.axes
        ]
    if isinstance(result, np.ndarray):
        return result.round(6).tolist()
    if isinstance(result, list | tuple):
        return [*map(comparable, result)]
    return result


@pytest.mark.parametrize("name", CALLS)
def test_a_frame_gives_what_the_table_gives(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, call = CALLS[name]
    expected = comparable(call(table()))
    assert comparable(call(edm.to_frame(table()))) == expected, "from to_frame"
    if name not in NEED_MORE_THAN_CELLS:
        assert comparable(call(as_pandas_reads(table()))) == expected, "as pandas reads it"


def test_no_public_function_that_takes_a_table_is_left_out():
    def takes_a_table(function):
        parameters = inspect.signature(function).parameters.values()
        return any(re.search(r"Table|Source", str(each.annotation)) for each in parameters)

    functions = [name for name in edm.__all__ if inspect.isfunction(getattr(edm, name))]
    wanted = {name for name in functions if takes_a_table(getattr(edm, name))}
    assert wanted - {*CALLS} == {"as_table", "to_frame"}
