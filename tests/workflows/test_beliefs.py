from tests.workflows.driver import TUTORIALS, open_workflow


def test_a_player_joins_the_simulated_ones():
    with open_workflow(TUTORIALS / "50-play-the-spaceship.ows") as workflow:
        assert workflow.output("MDP Belief Inference", "Agreement")[0]["Agreement"] > 0.8
        workflow.widget("MDP Task").panel.buttons["button 1"].click()
        workflow.settle()
        students = workflow.output("MDP Belief Inference", "Students").get_column("Student")
        assert students.tolist() == [*(f"simulated {n}" for n in range(1, 6)), "Me"]
        assert workflow.widget("MDP Belief Inference").panel.summary.text().startswith("Me:")


def test_a_rooms_logs_are_pooled_into_feedback():
    with open_workflow(TUTORIALS / "55-a-room-of-players.ows") as workflow:
        students = workflow.output("MDP Belief Inference", "Students")
        assert students.get_column("Student")[-2:].tolist() == [
            "simulated 11 (1)",
            "simulated 11 (2)",
        ]
        assert len(students) == 12 and students.get_column("Corrected Count").any()
        feedback = workflow.output("MDP Belief Inference", "Feedback")
        assert len(feedback) == students.get_column("Misconception Count").sum() > 0
        played, pooled = (workflow.output(title, "Task") for title in ("Play", "Pool the Logs"))
        assert played.stamp == pooled.stamp


def test_scores_fall_with_the_misconceptions_flagged():
    with open_workflow(TUTORIALS / "60-beliefs-against-test-scores.ows") as workflow:
        plot = workflow.widget("Box Plot")
        assert plot.attribute.name == "Simulated Test Score"
        assert plot.group_var.name == "Misconceptions Flagged"
        assert plot.stat_test.startswith("ANOVA") and "p=0.000" in plot.stat_test
        merged = workflow.output("Merge Data", "Data")
        means = [merged.get_column(plot.attribute)[group == merged.Y].mean() for group in range(3)]
        assert len(merged) == 120 and means == sorted(means, reverse=True)
