"""Each number in the workshop guide's answers is what its example workflow gives."""

import math
import re
from pathlib import Path

import pytest

from orangecontrib.edm import to_frame
from tests.workflows.driver import TUTORIALS, open_workflow

GUIDE = " ".join((Path(__file__).parents[2] / "doc/workshop.md").read_text("utf-8").split())
pytestmark = pytest.mark.filterwarnings("ignore")


def example(number):
    (path,) = TUTORIALS.glob(f"{number}-*.ows")
    return open_workflow(path)


def frame(workflow, title, channel):
    return to_frame(workflow.output(title, channel))


def check(*answers):
    assert [answer for answer in answers if answer not in GUIDE] == []


def test_who_needs_what():
    with example(35) as workflow:
        answers = frame(workflow, "Step Log", "Data")
        questions = frame(workflow, "Question Check", "Questions")
        (wrong,) = questions[questions["Flag"].str.contains("miskeyed")].itertuples()
        workflow.widget("Question Check").tick([0])
        workflow.settle()
        pairs = frame(workflow, "Mastery", "Mastery").set_index(["Student", "KC"])
        groups = frame(workflow, "Mastery", "Groups").query("KC == 'fractions'")
        traced = workflow.widget("Mastery").result.traced
    change = to_frame(traced.change_table(since="Quiz 7")).set_index("KC").loc["algebra"]
    falling, rising = pairs.loc["Pupil 15", "fractions"], pairs.loc["Pupil 10", "algebra"]
    assert (falling["Trend"], rising["Status"]) == ("falling", "mastered")
    assert (pairs.loc["Pupil 15"]["Status"] == "mastered").sum() == 4
    check(
        f"{len(pairs.index.levels[0])} pupils gave {len(answers):,} answers",
        f"{wrong.Item}, whose discrimination is {wrong.Discrimination:.2f}",
        "{Right} right of {Opportunities}, the latest {Latest}".format(**falling),
        "{Right} right of {Opportunities}, but the latest are {Latest}".format(**rising),
        "Marks went from {Before:.0%} to {After:.0%}".format(**change),
        f"which {len(groups)} pupils need most, in {groups['Group'].nunique()} groups",
    )


def test_are_they_learning():
    with example(10) as workflow:
        assert workflow.widget("Learning Curves").selected_kc == ""  # or the grid opens scrolled
        kcs = to_frame(workflow.output("AFM+S Learner", "Model").kc_table()).set_index("KC")
    with example(27) as workflow:
        model = workflow.output("Learning Rates", "Model")
    effect = to_frame(model.effect_table()).iloc[3]
    control, helped = to_frame(model.group_table())["Tries Needed"]
    assert math.isnan(control)
    check(
        "*{}* and *{}*.".format(*kcs.index[kcs["Slope"] == 0]),
        f"slip on {kcs.loc['simplify', 'Slip (prob)']:.0%} of their answers",
        f"by {effect['Estimate']:.3f} log odds a try",
        f"interval of {effect['95% Low']:.3f} to {effect['95% High']:.3f}",
        f"About {helped:.0f} tries with worked examples",
    )


def test_what_goes_wrong_in_their_programs():
    with example(45) as workflow:
        mistakes = frame(workflow, "Program Feedback", "Mistakes")
        steps = frame(workflow, "Program Feedback", "Steps")
        finding = workflow.widget("Program Feedback").finding.text()
    first = mistakes[mistakes["Exercise"].str.contains("Count Full Marks")].iloc[0]
    by = [steps[f"{column} (Kind of Mistake)"] for column in ("KC", "Opportunity")]
    rates = steps["First Attempt"].eq("incorrect").groupby(by).mean()
    check(
        re.search(r"\d+ of \d+ programs get advice", finding)[0],
        re.search(r"\d+ students still hear nothing", finding)[0],
        f"{first['Mistake']}, by {first['Students']} students",
        "falls from {:.0%} to {:.0%}".format(*rates["Reading input"].iloc[[0, -1]]),
        "goes from {:.0%} to {:.0%}".format(*rates["Off by one"].iloc[[0, -1]]),
    )


def test_what_do_they_believe():
    with example(55) as workflow:
        finding = workflow.widget("MDP Belief Inference").finding.text()
        feedback = frame(workflow, "MDP Belief Inference", "Feedback")
    holding, corrected = finding.partition(",")[0], finding.rpartition("; ")[2]
    check(f"{holding}, and {corrected}")
    first = " ".join(map(str, feedback[feedback["Student"] == "simulated 02"].iloc[0]))
    assert "button 5" in first and "right" in first and "at random" in first
