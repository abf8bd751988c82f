from orangecontrib.edm import to_frame
from tests.workflows.driver import TUTORIALS, open_workflow


def test_one_name_finds_the_seven_and_reaches_mastery():
    with open_workflow(TUTORIALS / "37-which-wrong-answer.ows") as workflow:
        widget = workflow.widget("Wrong Answers")
        widget.suggestion_fields.name.setText("adds the denominators")
        widget.suggestion_fields.accept.click()
        workflow.settle()
        assert "'adds the denominators' is probably held by 7 students" in widget.finding.text()
        held = to_frame(workflow.output("Wrong Answers", "Misconceptions"))
        holders = set(held["Student"][held["Probability"] >= 0.5])
        assert set(workflow.widget("Mastery").result.traced.misconceptions) == holders
