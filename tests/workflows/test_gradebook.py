from tests.workflows.driver import TUTORIALS, open_workflow


def test_it_finds_what_was_known_learned_and_not_learned():
    with open_workflow(TUTORIALS / "30-my-own-gradebook.ows") as workflow:
        assert set(workflow.output("Step Log", "Data").get_column("Class")) == {"A", "B"}
        curves = workflow.output("Learning Curves", "Curves")
        categories = dict(zip(*map(curves.get_column, ("KC", "Category")), strict=True))
        assert categories["ratios"] == "No learning"
        assert categories["place value"] == "Low and flat"
        assert categories["rounding"] == "Good"
        assert len(workflow.output("Mastery", "Practice by Student")) == 56
