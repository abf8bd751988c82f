from tests.workflows.driver import TUTORIALS, open_workflow


def test_the_edit_and_the_search_both_repair_adding_fractions():
    with open_workflow(TUTORIALS / "20-improving-a-kc-model.ows") as workflow:
        compared = workflow.output("Compare Student Models", "Comparison")
        assert list(compared.get_column("KC Model")[:3]) == ["Textbook", "Topics", "Features"]

        before, after, _ = workflow.output("KC Model Editor", "Scores").get_column("Item RMSE")
        assert after < min(before, *compared.get_column("Item CV")) - 0.01
        shown = workflow.widget("KC Model Editor").workbench.kcs
        assert shown == ["add fractions", "add like fractions"]

        moves = workflow.output("KC Model Search", "History").get_column("Description")
        assert moves[1].startswith("Split 'add fractions': questions with 'like denominators'")
        assert "Merge" not in " ".join(moves)
        (gain,) = workflow.output("KC Model Search", "Held-out Gain")
        assert gain["Verdict"] == "better"

        mastery = workflow.output("Mastery", "Mastery")
        assert len(mastery) == 120 * 10
        skills = workflow.output("Mastery", "Practice by KC")
        assert (
            skills.get_column("KC")[skills.get_column("Wheel-spinning").argmax()] == "word problems"
        )
