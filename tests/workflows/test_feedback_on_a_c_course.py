import re

from tests.workflows.driver import TUTORIALS, open_workflow


def test_hints_reach_the_programs_that_need_them_and_the_steps_make_curves():
    with open_workflow(TUTORIALS / "45-feedback-on-a-c-course.ows") as workflow:
        feedback = workflow.output("Program Feedback", "Feedback")
        hinted = ["still the mark" in hint for hint in feedback.get_column("Hint")]
        assigns = [re.match(r"if \([^=]+ = ", line) for line in feedback.get_column("Code")]
        assert hinted == [*map(bool, assigns)]
        assert any(hinted) and len(workflow.output("Program Feedback", "Students")) == 60
        assert any(title == "Learning Curves" for title, _ in workflow.table_sizes())
