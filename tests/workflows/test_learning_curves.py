from tests.workflows.driver import TUTORIALS, open_workflow


def test_it_finds_the_skill_with_slips_and_draws_both_models():
    with open_workflow(TUTORIALS / "10-learning-curves.ows") as workflow:
        kcs = workflow.output("AFM+S Learner", "KC Parameters")
        assert kcs.get_column("KC")[kcs.get_column("Slip (prob)").argmax()] == "simplify"
        curves = workflow.output("Learning Curves", "Curves")
        assert "AFM" in curves.domain and "AFM+S" in curves.domain
        assert len(set(curves.get_column("Category")) - {""}) == 5
        names = sorted(set(curves.get_column("KC")) - {"(all KCs)"})
        workflow.widget("Learning Curves").grid.kc_chosen.emit(names.index("simplify"))
        workflow.settle()
        selected = workflow.output("Learning Curves", "Selected Steps")
        assert set(selected.get_column("KC (Textbook)")) == {"simplify"}
