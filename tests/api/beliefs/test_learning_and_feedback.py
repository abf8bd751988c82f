import numpy as np
import pytest

from orangecontrib.edm import InputError, builtin_task, infer_beliefs, read_task
from orangecontrib.edm.api.tables import to_frame
from tests.belief_tasks import TASK, WORKED, log_of, write_sheets

pytestmark = pytest.mark.filterwarnings("ignore::orangecontrib.edm.BeliefWarning")

# Two puzzles that have nothing to do with each other, each with a tempting wrong move.
TWO_PUZZLES = "state,action,next,reward,ends,start\n" + "".join(
    f"{name},solve,done,2,yes,yes\n{name},guess,{name},-{cost},,\n"
    for name, cost in (("a", 1), ("b", 3))
)
GUESSING = (
    "topic,belief,state,action,next,reward,hint\n"
    "A,guesses,a,guess,done,4,Work it out.\nB,guesses,b,guess,done,4,\n"
)


@pytest.fixture(scope="module")
def numbers():
    return builtin_task("negative numbers")


@pytest.fixture
def puzzles(tmp_path):
    return read_task(*write_sheets(tmp_path, TWO_PUZZLES, GUESSING)[:2])


def guesses(state):
    return "Ada", [state] * 4, ["guess"] * 4


def solves(state):
    return "Ada", [state], ["solve"]


def test_learners_are_no_longer_flagged(numbers):
    simulated = numbers.simulate_class(600, 6, betas=2, learners=1)
    fixed, result = (infer_beliefs(numbers, simulated.log, change=rate) for rate in (0, None))
    assert fixed.inference.is_flagged.any(axis=1).mean() > 0.5
    assert result.inference.is_flagged.any(axis=1).mean() <= 0.15
    assert result.change > 0.9 and result.agreement(simulated.beliefs).notes == []
    corrected = to_frame(result.belief_table()).query("Note == 'corrected'")
    first = to_frame(simulated.beliefs).query("Episode == '1'")
    assert len(corrected.merge(first, on=["Student", "Topic", "Belief"])) > 0.95 * len(corrected)
    assert (corrected["Corrected From"] == "4").mean() > 0.5 and len(corrected) > 250


@pytest.mark.parametrize("correct", [None, 0.9], ids=["as the prior says", "mostly right"])
def test_steady_players_lose_little(numbers, correct):
    simulated = numbers.simulate_class(600, 6, betas=2, correct=correct)
    fixed, result = (infer_beliefs(numbers, simulated.log, change=rate) for rate in (0, None))
    before, after = (each.agreement(simulated.beliefs).agreement for each in (fixed, result))
    assert result.change < 0.1 and after > before - 0.01
    assert result.inference.is_flagged.sum() > 0.9 * fixed.inference.is_flagged.sum()


def test_what_later_episodes_do_not_touch_is_kept(puzzles):
    log = log_of([guesses("a"), guesses("a"), guesses("b"), *[solves("b")] * 6])
    (student,) = infer_beliefs(puzzles, log).student_table()
    assert student["Misconceptions"] == "A: guesses" and student["A: guesses"] > 0.95
    assert student["Corrected"] == "B: guesses (from episode 3)"
    assert student["MAP"] == "A: guesses; B: correct"


def test_a_student_is_told_only_what_their_moves_bear_out(puzzles):
    learner = infer_beliefs(puzzles, log_of([guesses("b"), *[solves("b")] * 6]))
    assert learner.feedback("Ada").split("\n\n") == [
        "Your play shows no misconception that you hold now.",
        "At first you played as if 'B: guesses'. From episode 1 on, you seem to have put that "
        "right.",
    ]
    unsure = infer_beliefs(puzzles, log_of([("Ada", ["a"], ["guess"])]), betas=0.25)
    assert 0.5 < unsure.student_table()[0]["A: guesses"] < 0.75
    assert unsure.feedback("Ada").endswith("so play some more: A.")


def test_what_was_only_avoided_at_first_is_not_called_corrected(numbers):
    cautious = "Ada", ["0", "1", "2", "3"], ["+1"] * 4
    log = log_of([cautious] * 4 + [("Ada", ["0"], ["-(-4)"])] * 4)
    assert infer_beliefs(numbers, log).student_table()[0]["Corrected Count"] == 0


def test_a_growing_log_gives_what_a_fresh_task_gives(numbers):
    log = numbers.simulate(2, 4, learners=1)
    for moves in range(len(log) - 8, len(log)):
        for options in {}, {"class_prior": True}:
            tasks = numbers, builtin_task("negative numbers")
            used, fresh = (infer_beliefs(task, log[:moves], **options) for task in tasks)
            assert used.probabilities == pytest.approx(fresh.probabilities)


def test_one_episode_or_many_can_be_weighed(numbers):
    log = numbers.simulate(3, 1)
    assert (
        infer_beliefs(numbers, log).probabilities.tolist()
        == infer_beliefs(numbers, log, change=0).probabilities.tolist()
    )
    result = infer_beliefs(numbers, numbers.simulate(1, 400, learners=1, correct=0, betas=2))
    assert len(result.inference.changes.rows) == 30 and not result.inference.is_flagged.any()
    assert result.detail(0).history[-1] == pytest.approx(result.probabilities[0])
    with pytest.raises(InputError, match="'change' must be a number from 0 to 1"):
        infer_beliefs(numbers, log, change=2)


def test_evidence_that_cancels_out_is_not_silence(tmp_path):
    # A jump multiplies the odds by 12/5 and a walk by 3/10, so 11 and 8 of them nearly cancel.
    log = log_of([("Ada", ["start"] * 19, ["jump"] * 11 + ["walk"] * 8)])
    result = infer_beliefs(read_task(*write_sheets(tmp_path, TASK)[:2]), log, **WORKED)
    assert result.probabilities[0, 1] == pytest.approx(0.25, abs=0.002)
    assert result.belief_table().get_column("Evidence").tolist() == ["weak", "weak"]
    assert result.misconception_table()[0]["No Evidence"] == 0


@pytest.mark.parametrize("change", [None, 0])
def test_cautious_players_are_not_flagged_for_cards_they_never_played(numbers, change):
    episodes = []
    for start in 0, -4, 8, -8, 7, 0, -4, -5:
        states, actions = [], []
        while start != 4:
            states.append(str(start))
            actions.append("+1" if start < 4 else "-2")
            start += int(actions[-1])
        episodes.append(("Ada", states, actions))
    result = infer_beliefs(numbers, log_of(episodes), change=change)
    (student,) = result.student_table()
    assert student["Misconception Count"] == 0 and len(result.feedback_table()) == 0
    assert "multiplying by a negative: always negative (start at -4)" in student["Avoided"].value
    assert student["subtracting a negative"] == "avoided"
    assert "subtracts (avoided)" in student["MAP"].value
    beliefs = to_frame(result.belief_table()).set_index("Belief").loc["always negative"]
    assert beliefs[["Evidence", "Note", "Settling Start"]].tolist() == ["avoided", "avoided", "-4"]
    assert result.misconception_table().get_column("Avoided").sum() >= 2
    assert "avoided" in result.summary(0) and "try it at -4" in result.feedback("Ada")


def test_feedback_gives_the_costliest_first_with_its_moment(puzzles):
    result = infer_beliefs(puzzles, log_of([guesses("a"), guesses("b")]))
    told = to_frame(result.feedback_table())
    assert told[["Rank", "Topic", "State", "Chose", "Expected", "Happens"]].to_numpy().tolist() == [
        [1, "B", "b", "guess", "done", "b"],
        [2, "A", "a", "guess", "done", "a"],
    ]
    assert told["Feedback"][1] == (
        "In episode 0, at a, you chose 'guess' as if it led to done. It leaves you there. "
        "Work it out."
    )
    assert result.feedback("Ada") == told["Feedback"][0] == result.student_table()[0]["Feedback"]


def test_a_cost_is_what_simulated_students_lose(numbers):
    def earned(correct):
        sheet = [
            row._replace(prior=float(not correct and row.belief == "subtracts"))
            for row in numbers.description.beliefs
        ]
        task = type(numbers)("One belief", numbers.description._replace(beliefs=sheet))
        log = to_frame(task.simulate(4000, 1, betas=2, longest=8))
        moves = task.core.true_moves[
            log["Action"].map(task.core.actions.index), log["State"].map(task.core.states.index)
        ]
        return task.core.rewards[moves].sum() / 4000

    assert numbers.preview().table[2]["Cost"].value == pytest.approx(
        earned(True) - earned(False), abs=0.2
    )


def test_a_plan_shows_a_misconception_where_the_student_imagined_being(numbers):
    plans = [("Ada", [start], ["+(-3)", "+(-3)"]) for start in ["-2"] * 3]
    told = infer_beliefs(numbers, log_of([*plans, ("Ada", ["-3"], ["+1", "+(-3)", "+(-3)"])]))
    (row,) = told.feedback_table()
    assert row["Chose"] == "+(-3)" and int(row["Expected"].value) == int(row["State"].value) + 3


@pytest.mark.parametrize("name", ["spaceship", "microbe", "negative numbers", "equations"])
def test_every_builtin_misconception_has_a_hint(name):
    core = builtin_task(name).core
    assert np.array_equal([*map(bool, core.hints)], core.is_misconception) and core.instruction


def sign_episodes(count, *, errs):
    """Ada solves two equations in turn. If she `errs`, she first tries the wrong sign."""
    puzzles = (
        ("2x + 3 = 11", "add 3", "subtract 3", "2x = 8"),
        ("2x - 3 = 7", "subtract 3", "add 3", "2x = 10"),
    )
    episodes = []
    for start, wrong, right, middle in (puzzles * count)[:count]:
        states, actions = [start, start, middle], [wrong, right, "divide by 2"]
        episodes.append(("Ada", states[not errs :], actions[not errs :]))
    return episodes


def test_a_player_who_errs_and_recovers_in_every_episode_holds_the_misconception():
    task, log = builtin_task("equations"), log_of(sign_episodes(10, errs=True))
    (student,) = infer_beliefs(task, log).student_table()
    assert student["constant: keeps its sign"] >= 0.9 and student["Corrected Count"] == 0
    assert student["Misconceptions"] == "constant: keeps its sign"
    assert infer_beliefs(task, log, change=0).student_table()[0]["constant: keeps its sign"] < 0.5


def test_a_lone_player_who_stops_erring_has_corrected_it():
    log = log_of(sign_episodes(5, errs=True) + sign_episodes(5, errs=False))
    (student,) = infer_beliefs(builtin_task("equations"), log).student_table()
    assert student["Misconception Count"] == 0
    assert student["Corrected"] == "constant: keeps its sign (from episode 5)"


@pytest.mark.parametrize("manner", ["recovering", "wavering"])
def test_a_room_of_unsteady_and_stubborn_players(manner):
    task = builtin_task("equations")
    simulated = task.simulate_class(200, 10, betas=2, **{manner: 0.5})
    students = to_frame(infer_beliefs(task, simulated.log).student_table())
    truth = to_frame(simulated.students)
    is_unsteady = truth["Recovers"] + truth["Wavers"] > 0
    is_found, holds = students["Misconception Count"] > 0, truth["True Misconceptions"] > 0
    assert is_unsteady.sum() == 100
    assert min(is_found[holds & each].mean() for each in (is_unsteady, ~is_unsteady)) >= 0.85
    assert is_found[~holds].mean() < 0.1 and (students["Corrected Count"] > 0).mean() < 0.05
