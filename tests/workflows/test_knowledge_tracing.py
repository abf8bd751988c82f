from tests.workflows.driver import TUTORIALS, open_workflow


def test_tracer_predicts_new_students_best_and_every_model_beats_a_constant():
    with open_workflow(TUTORIALS / "25-knowledge-tracing.ows") as workflow:
        table = workflow.output("Compare Student Models", "Comparison")
        ranked = table.get_column("Learner")[table.get_column("Student CV").argsort()]
        assert list(ranked) == ["Tracer", "BKT", "AFM", "Constant baseline"]
        assert table.get_column("Calibration Error")[0] < 0.015
