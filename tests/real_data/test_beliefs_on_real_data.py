import pandas as pd
import pytest

from orangecontrib.edm import infer_beliefs, read_action_log, read_task


def test_the_maze_log_matches_a_separate_calculation(shared_data):
    folder = shared_data / "maze"
    task = read_task(folder / "task.csv", folder / "beliefs.csv")
    log = read_action_log(folder / "log.csv")
    table = infer_beliefs(
        task, log, backup="max", betas=[0.5, 1, 2, 4, 8], warn=False
    ).belief_table()
    names = "Student", "Topic", "Belief", "Probability"
    found = pd.DataFrame({name.lower(): table.get_column(name) for name in names})
    both = pd.read_csv(folder / "expected.csv").merge(found, on=["student", "topic", "belief"])
    assert len(both) == 1120
    assert (both["probability_x"] - both["probability_y"]).abs().max() < 1e-6


def children(shared_data, suffix=""):
    folder = shared_data / "answers" / "as_a_task"
    task = read_task(folder / f"task{suffix}.csv", folder / "beliefs.csv", warn=False)
    return task, pd.read_csv(folder / f"log{suffix}.csv", dtype=str)


@pytest.mark.parametrize("seed", range(3))
def test_children_in_a_shuffled_order_correct_nothing(shared_data, seed):
    task, log = children(shared_data)
    log = log.sample(frac=1, random_state=seed).sort_values("student", kind="stable")
    log["episode"] = log.groupby("student").cumcount() + 1
    assert int(infer_beliefs(task, log, warn=False).figures()["Corrected"]) <= 3


def test_an_action_other_does_not_make_children_random(shared_data):
    typed, joined = (infer_beliefs(*children(shared_data, s), warn=False) for s in ("", "_other"))
    assert int(joined.figures()["Flagged"]) >= 0.85 * int(typed.figures()["Flagged"]) > 40
    assert (joined.student_table().get_column("Fit") < 0).sum() <= 5
