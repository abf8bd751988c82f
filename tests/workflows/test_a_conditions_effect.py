from tests.workflows.driver import TUTORIALS, open_workflow


def test_the_simulations_effects_lie_in_their_intervals():
    with open_workflow(TUTORIALS / "27-a-conditions-effect.ows") as workflow:
        *_, start, rate = workflow.output("Learning Rates", "Effects")
        assert start["95% Low"] < 0 < start["95% High"]
        assert 0 < rate["95% Low"] < 0.1 < rate["95% High"]
