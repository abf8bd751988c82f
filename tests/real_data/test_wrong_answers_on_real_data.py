import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from orangecontrib import edm

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(shared_data, name):
    answers, key = (shared_data / "answers" / f"{name}{end}.csv" for end in ("", "_key"))
    return edm.read_step_log(answers, key=key), key


@pytest.mark.parametrize(
    ("name", "doubted"), [("sat12", {"Q32": "3"}), ("hci", {}), ("fractions", {}), ("balance", {})]
)
def test_only_the_key_that_its_own_manual_suspects_is_doubted(shared_data, name, doubted):
    table = edm.to_frame(edm.question_table(read(shared_data, name)[0])).set_index("Item")
    assert table["Suggested Key"][table["Flag"] == "may be miskeyed"].to_dict() == doubted


def test_tags_find_the_strategies_that_were_coded(shared_data):
    found = edm.to_frame(edm.wrong_answers(*read(shared_data, "fractions")).student_table())
    coded = pd.read_csv(shared_data / "answers/fractions_coded.csv", dtype={"Student": str})
    holds = coded.groupby(["Student", "Misconception"])["Coded"].mean() >= 0.5
    chance = (
        found.set_index(["Student", "Misconception"])["Probability"].reindex(holds.index).fillna(0)
    )
    assert roc_auc_score(holds, chance) >= 0.93 and holds[chance >= 0.5].mean() >= 0.78


@pytest.mark.parametrize(
    ("name", "has_sets"), [("fractions", True), ("hci", False), ("sat12", False)]
)
def test_sets_are_suggested_for_fractions_but_not_for_multiple_choice(shared_data, name, has_sets):
    assert bool(len(edm.wrong_answers(read(shared_data, name)[0]).suggestion_table())) == has_sets
