from tests.workflows.driver import TUTORIALS, open_workflow


def test_hints_reach_the_programs_that_need_them_and_the_rules_hold_on_new_ones():
    with open_workflow(TUTORIALS / "40-mistakes-in-programs.ows") as workflow:
        codes = workflow.output("Program Reader", "Data").get_column("Code")
        hints = workflow.output("Code Rule Viewer", "Feedback").get_column("Hints")
        assert ["98.6" in hint for hint in hints] == ["int(input(" in code for code in codes]
        assert ["anyone see" in hint for hint in hints] == ["print" not in code for code in codes]
        assert workflow.widget("Test and Score").fold_feature.name == "Program Fold"
        results = workflow.output("Test and Score", "Evaluation Results")
        assert len(results.folds) == 5
        assert (results.predicted[0] == results.actual).mean() > 0.95
