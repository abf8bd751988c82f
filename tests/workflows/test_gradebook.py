from orangecontrib.edm import to_frame
from tests.workflows.driver import TUTORIALS, open_workflow


def test_it_finds_what_was_known_learned_and_not_learned():
    with open_workflow(TUTORIALS / "30-my-own-gradebook.ows") as workflow:
        assert workflow.output("Step Log", "Data").domain["Class"].values == ("A", "B")
        curves = workflow.output("Learning Curves", "Curves")
        categories = dict(zip(*map(curves.get_column, ("KC", "Category")), strict=True))
        assert categories["ratios"] == "No learning"
        assert categories["place value"] == "Low and flat"
        assert categories["rounding"] == "Good"
        assert len(workflow.output("Mastery", "Practice by Student")) == 56


def test_a_teachers_term_shows_the_wrong_key_and_who_fell():
    with open_workflow(TUTORIALS / "35-a-teachers-term.ows") as workflow:
        flags = to_frame(workflow.output("Question Check", "Questions")).set_index("Item")["Flag"]
        assert list(flags.index[flags == "may be miskeyed"]) == ["Quiz 5 Q3"]
        workflow.widget("Question Check").tick([0])
        workflow.settle()
        students = to_frame(workflow.output("Mastery", "Practice by Student")).set_index("Student")
        assert (
            students["Falling In"]["Pupil 15"] == students["Most Needs"]["Pupil 15"] == "fractions"
        )
        assert students["Change"].idxmax() == "Pupil 10"
        assert not workflow.widget("Mastery").Information.active
