import pickle
from unittest.mock import patch

import numpy as np
import pytest

from orangecontrib.edm import (
    BeliefWarning,
    InputError,
    MDPTask,
    builtin_task,
    infer_beliefs,
    read_action_log,
    read_task,
)
from orangecontrib.edm.api.tables import make_table
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.tasks.rows import SheetRows
from orangecontrib.edm.reports.beliefs import topic_remarks
from tests.belief_tasks import (
    BELIEFS,
    LOG,
    TASK,
    WORKED,
    log_of,
    maze,
    random_presses,
    write_sheets,
)

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.edm.BeliefWarning")


@pytest.fixture(scope="module")
def spaceship():
    return builtin_task("spaceship")


def worked(folder, options=WORKED, **sheets):
    task, beliefs, log = write_sheets(folder, **sheets)
    return infer_beliefs(read_task(task, beliefs), read_action_log(log), **options)


def known_table(name, students, topics, beliefs):
    return make_table(name, {"Student": students, "Topic": topics, "Belief": beliefs})


def rows(table, *columns):
    return list(zip(*map(table.get_column, columns), strict=True))


@pytest.mark.parametrize(("backup", "expected"), [("max", 324 / 949), ("noisy", 0.3454940112)])
def test_worked_example(tmp_path, backup, expected):
    table = worked(tmp_path, WORKED | {"backup": backup}).belief_table()
    assert rows(table, "Student", "Topic", "Belief", "Probability") == [
        ("007", "jumping", "correct", pytest.approx(1 - expected, abs=1e-10)),
        ("007", "jumping", "shortcut", pytest.approx(expected, abs=1e-10)),
    ]
    assert table.domain["Student"].is_string


def test_history_follows_each_action(tmp_path):
    detail = worked(tmp_path).detail("007")
    odds = np.cumprod([1 / 3, 12 / 5, 12 / 5, 3 / 10, 9 / 10])
    assert detail.history[:, 1] == pytest.approx(odds / (1 + odds))
    assert rows(detail.actions, "Order", "Action", "Raised Most")[0] == (
        3,
        "walk",
        "jumping: correct",
    )
    assert rows(detail.hypotheses, "Beliefs") == [("jumping: correct",), ("jumping: shortcut",)]


def test_per_episode(tmp_path):
    log = LOG + "007,2,1,start,jump\n"
    result = worked(tmp_path, WORKED | {"per_episode": True}, log=log)
    assert result.probabilities[:, 1] == pytest.approx([324 / 949, 4 / 9])
    assert rows(result.student_table(), "Student", "Episode") == [("007", "1"), ("007", "2")]


def test_a_high_prior_alone_flags_nobody_and_silence_is_said(tmp_path):
    beliefs = BELIEFS.replace("0.25", "0.9")
    log = "student,state,action\nAda,hall,walk\n"
    result = worked(tmp_path, WORKED | {"discount": 0}, beliefs=beliefs, log=log)
    assert rows(result.belief_table(), "Probability", "Evidence", "Note")[1] == (
        pytest.approx(0.9),
        "none",
        "not pressed",
    )
    (student,) = result.student_table()
    assert student["Misconception Count"] == 0 and np.isnan(student["jumping"])
    assert topic_remarks(result.inference, 0) == ["no evidence"]


def test_the_symmetric_plan_is_a_tie(spaceship):
    log = log_of([("Ada", ["x-2 y-2"], ["button 1"] * 2 + ["button 2"] * 2 + ["land"])])
    result = infer_beliefs(spaceship, log)
    chance = dict(zip(result.labels, result.probabilities[0], strict=True))
    assert chance["button 1: right"] == pytest.approx(chance["button 1: up"], abs=1e-9)
    assert chance["button 2: right"] == pytest.approx(chance["button 2: up"], abs=1e-9)
    assert chance["button 1: up"] > 0.4
    (student,) = result.student_table()
    assert student["MAP"].value.startswith("button 1: right or up; button 2: right or up")
    assert student["MAP Ties"] > 0 and np.isnan(student["button 1"])
    assert topic_remarks(result.inference, 0)[:2] == ["tie", "tie"]


def test_a_blind_plan_has_the_chance_of_its_presses(spaceship):
    log = log_of([("Ada", ["x4 y0"], ["button 1", "button 2", "button 1", "land"])])
    result = infer_beliefs(spaceship, log)
    assert result.inference.log_random == pytest.approx([4 * np.log(1 / 9)])


def test_simulated_beliefs_are_recovered_with_honest_confidence(spaceship):
    simulated = spaceship.simulate_class(400, seed=1)
    agreement = infer_beliefs(spaceship, simulated.log, change=0).agreement(simulated.beliefs)
    assert agreement.agreement == pytest.approx(0.8, abs=0.04)
    assert agreement.calibration_error < 0.03


@pytest.mark.parametrize("choices", [8, 9], ids=["never landing", "landing too"])
def test_random_presses_bring_no_confident_belief(spaceship, choices):
    log = random_presses(spaceship, 60, 6, spaceship.core.actions[:choices], seed=0)
    with pytest.warns(BeliefWarning, match="choosing at random"):
        result = infer_beliefs(spaceship, log)
    assert (result.probabilities.max(axis=1) >= 0.9).mean() <= 0.05


def test_a_further_log_does_not_solve_the_task_again(spaceship):
    log = spaceship.simulate(1)
    infer_beliefs(spaceship, log[:3])
    with patch.object(Planner, "log_policies", side_effect=AssertionError):
        assert infer_beliefs(spaceship, log[:4]).student_table()[0]["Actions"] == 4
    assert len(pickle.dumps(spaceship)) < 2_000_000


def test_the_class_prior_finds_what_is_common():
    task = builtin_task("negative numbers")
    simulated = task.simulate_class(1000, 3, correct=0.9)
    plain, learned = (infer_beliefs(task, simulated.log, class_prior=on) for on in (False, True))
    assert learned.misconception_table().get_column("Prior") == pytest.approx(0.1, abs=0.05)
    gain = (
        learned.agreement(simulated.beliefs).agreement
        - plain.agreement(simulated.beliefs).agreement
    )
    assert gain > 0.05


def test_microbe_has_a_column_for_each_part():
    task = builtin_task("microbe")
    actions = ["buy mitochondrion"] + ["buy chloroplast"] * 4 + ["play"] * 3
    states = ["m0 c0", "m1 c0", "m1 c1", "m1 c2", "m1 c3"] + ["m1 c4"] * 3
    result = infer_beliefs(task, log_of([("Ada", states, actions)] * 3))
    (student,) = result.student_table()
    assert (student["Believed mitochondria"], student["Believed chloroplasts"]) == ("1", "4")
    assert student["Misconceptions"] == "ideal microbe: mitochondria=1, chloroplasts=4"
    assert student.get_class() == "one"
    assert result.notes == []


@pytest.mark.parametrize("scale", [1e-4, 1e3])
def test_the_betas_follow_the_reward_scale(scale):
    task = builtin_task("negative numbers")
    sheets = (
        [row._replace(reward=row.reward * scale) for row in each] for each in task.description
    )
    scaled, log = MDPTask("Scaled", SheetRows(*sheets)), task.simulate(20)
    result = infer_beliefs(scaled, log)
    assert result.probabilities == pytest.approx(infer_beliefs(task, log).probabilities, abs=1e-5)
    assert "the betas used are" in result.notes[0]
    assert "do not suit" in infer_beliefs(scaled, log, betas=[1, 2]).notes[0]


def test_values_that_never_settle_are_reported(tmp_path):
    task = TASK.replace("start,jump,start,1,0", "start,jump,start,1,1")
    with pytest.warns(BeliefWarning, match="did not converge"):
        result = worked(tmp_path, WORKED | {"discount": 1}, task=task)
    assert result.probabilities.sum() == pytest.approx(1)


def test_beliefs_that_predict_the_same_are_named_and_keep_their_priors(tmp_path, spaceship):
    beliefs = BELIEFS + "jumping,teleport,0.5,start,jump,goal,1,4,\n"
    result = worked(tmp_path, beliefs=beliefs)
    assert "'shortcut' and 'teleport' (jumping)" in result.notes[0]
    assert result.probabilities[0, 2] == pytest.approx(2 * result.probabilities[0, 1])

    small = builtin_task("spaceship", buttons=3, reach=2)
    task, beliefs = small.description
    doubled = MDPTask("Twins", SheetRows(task, [*beliefs, beliefs[1]._replace(belief="east")]))
    result = infer_beliefs(doubled, small.simulate(3))
    assert result.inference.solution.hypotheses.worlds == 35
    assert "'right' and 'east' (button 1)" in result.notes[0]
    assert result.probabilities[:, 1] == pytest.approx(result.probabilities[:, 5])


def test_too_large_a_task_is_refused_with_its_size():
    with pytest.raises(InputError, match=r"1,073,741,824 hypotheses.*Remove topics"):
        maze(0, topics=30)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("0.5, 1,2", [0.5, 1, 2]),
        ("0,5; 1,5", [0.5, 1.5]),
        ("1, 2", [1, 2]),
        ("0,5", [0.5]),
        (2, [2]),
    ],
)
def test_betas_as_people_type_them(tmp_path, typed, expected):
    assert worked(tmp_path, {"betas": typed}).betas.tolist() == expected


@pytest.mark.parametrize(
    "options",
    [
        {"discount": 1.5},
        {"backup": "soft"},
        *({"betas": b} for b in ([], [-1], [np.nan], "x", "1,5")),
    ],
)
def test_bad_settings(tmp_path, options):
    with pytest.raises(InputError):
        worked(tmp_path, options)


def test_agreement_with_known_beliefs(tmp_path):
    log = LOG + "Bo,1,1,start,jump\nBo,1,2,start,jump\nBo,1,3,start,jump\n"
    result = worked(tmp_path, log=log)
    known = known_table("Stated", ["7", "Bo", "Cy"], ["Jumping"] * 3, ["Correct"] * 3)
    agreement = result.agreement(known)
    sure = 625 / 949, 2.4**3 / (3 + 2.4**3)
    assert (agreement.compared, agreement.agreement) == (2, 0.5)
    assert agreement.confidence == pytest.approx(np.mean(sure))
    assert agreement.calibration_error == pytest.approx((1 - sure[0] + sure[1]) / 2)
    assert "row 3" in agreement.notes[0]
    with pytest.raises(InputError, match=r"row 1.*Did you mean 'shortcut'"):
        result.agreement(known_table("Stated", ["Bo"], ["jumping"], ["shortcat"]))
