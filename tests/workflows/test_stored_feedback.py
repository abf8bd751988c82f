"""What a teacher said to groups and rules in 0.3.0 must still reach the same students."""

from collections import Counter
from pathlib import Path

from orangecontrib.edm import read_feedback_kit
from tests.api.programs.test_groups import year
from tests.program_tables import program_table
from tests.workflows.driver import open_workflow

STORED = Path(__file__).parent / "stored" / "0.3.0" / "feedback"


def test_a_workflow_keeps_ticks_own_groups_and_words_to_one_student():
    with open_workflow(STORED / "groups.ows") as workflow:
        told = workflow.widget("Program Feedback").overview.feedback
    hints = Counter(told.get_column("Hint"))
    assert hints["Where does it go?"] == 14 - 3  # Three of the group's programs were unticked.
    assert (hints["See the notes."], hints["Come and see me."]) == (2, 1)


def test_a_kit_keeps_a_comment_on_a_wrong_output():
    told = read_feedback_kit(STORED / "kit-of-groups.json").feedback(year({"a": "7\n", "b": "4\n"}))
    assert list(told.get_column("Program")[told.get_column("Hint") == "Mind the ties."]) == ["b"]


def test_a_kit_keeps_a_hint_on_a_rule():
    silent = program_table(["f = float(input())\nc = (f - 32) / 1.8"], [0])
    told = read_feedback_kit(STORED / "kit-of-rules.json").feedback(silent)
    assert "Can anyone see it?" in told.get_column("Hint")
