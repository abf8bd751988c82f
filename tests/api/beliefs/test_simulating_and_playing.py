import numpy as np
import pytest

from orangecontrib.edm import InputError, Phase, Play, builtin_task, read_task
from tests.belief_tasks import BELIEFS, TASK, WORKED, write_sheets


def test_simulated_choices_follow_the_policy_and_outcomes_the_true_task(tmp_path):
    sheet = TASK.replace("start,jump,start,1,0,", "start,jump,start,.75,0,\nstart,jump,hall,.25,0,")
    task = read_task(*write_sheets(tmp_path, task=sheet, beliefs=BELIEFS.replace("0.25", "1"))[:2])
    log = task.simulate(4000, 1, longest=2, **WORKED)
    step, state, action = map(log.get_column, ("Step", "State", "Action"))
    jumped = action[step == 1] == "jump"
    assert jumped.mean() == pytest.approx(4 / 5, abs=0.02)
    assert (state[step == 2][jumped] == "hall").mean() == pytest.approx(0.25, abs=0.025)

    # Planners imagine that the jump reaches the goal, so they add nothing to it.
    log = task.simulate(500, 1, planned=True, **WORKED)
    step, state, action = map(log.get_column, ("Step", "State", "Action"))
    assert ((state == "") == (step > 1)).all()
    assert not ((step[:-1] == 1) & (action[:-1] == "jump") & (step[1:] == 2)).any()


def test_the_seed_decides_the_class():
    task = builtin_task("negative numbers")
    first, again, other = (task.simulate(5, seed=seed).metas for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    with pytest.raises(InputError, match="at most"):
        task.simulate(10**8)


def test_play_logs_each_move_with_its_state():
    play = Play(builtin_task("spaceship", reliability=1), seed=0)
    x, y = (int(part[1:]) for part in play.state.split())
    route = ["button 1" if x > 0 else "button 2"] * abs(x) + [
        "button 4" if y > 0 else "button 3"
    ] * abs(y)
    for action in [*route, "land"]:
        play.press(action)
    assert (play.state, sum(play.rewards)) == ("landed", 10 - len(route))
    assert play.log().get_column("State")[-1] == "x0 y0"
    with pytest.raises(InputError):
        play.press("land")


def test_exploring_is_not_logged_and_a_plan_keeps_the_beliefs_of_its_time():
    play = Play(builtin_task("spaceship"), seed=0)
    play.start(Phase.EXPLORE)
    play.press("button 1")
    play.state_belief("button 1", "left")
    assert play.log() is None
    play.start(Phase.PLAN)
    start = play.state
    for action in "button 1", "button 2":
        play.press(action)
    play.undo()
    play.press("land")
    assert play.state == start
    play.carry_out()
    play.state_belief("button 1", "up")
    assert play.log().metas.tolist() == [["Me", "1", start, "button 1"], ["Me", "1", "", "land"]]
    assert play.stated_beliefs().metas.tolist() == [["Me", "1", "button 1", "left"]]
