import pandas as pd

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
