import pandas as pd
import pytest

from orangecontrib.edm import InputError, builtin_task, infer_beliefs, read_task
from tests.belief_tasks import log_of, write_sheets

EQUATION = """state,action,next,reward,ends,instruction
,,,,,Solve for x.
2x+3=11,subtract 3,2x=8,-1,,
2x+3=11,add 3,2x+6=14,-1,,
2x+6=14,subtract 3,2x+3=11,-1,,
2x=8,divide by 2,x=4,10,yes,
2x=8,subtract 2,2x-2=6,-1,,
2x-2=6,add 2,2x=8,-1,,
"""
HEADER = "topic,belief,state,action,next,reward,ends,hint\n"


def task_with(folder, beliefs, task=EQUATION):
    return read_task(*write_sheets(folder, task, HEADER + beliefs)[:2], warn=False)


def believed(task):
    core = task.core
    return [(core.states[to], r) for m in core.topics[0].moves[1] for to, _, r in core.outcomes[m]]


def test_a_blank_reward_follows_where_the_believed_move_leads(tmp_path):
    task = task_with(tmp_path, "coefficient,subtracts,2x=8,subtract 2,x=4,,,Divide.")
    assert believed(task) == [("x=4", 10)]
    assert (task.core.instruction, task.core.hints) == ("Solve for x.", ["", "Divide."])
    wrong = (
        "wrong",
        ["2x+3=11", "2x=8", "2x-2=6", "2x=8"],
        ["subtract 3", "subtract 2", "add 2", "divide by 2"],
    )
    right = "right", ["2x+3=11", "2x=8"], ["subtract 3", "divide by 2"]
    chances = infer_beliefs(task, log_of([wrong] * 6 + [right] * 6), warn=False).probabilities
    assert chances[0, 1] > 0.75 and chances[1, 1] < 0.25


def test_an_action_with_a_price_keeps_it_where_arrivals_differ(tmp_path):
    sheet = (
        "state,action,next,reward,ends\n"
        "a,walk,b,-1,\na,run,b,-3,\nb,walk,a,-1,\nb,run,a,-3,\nb,stop,end,9,yes"
    )
    assert believed(task_with(tmp_path, "t,b,a,run,a", sheet)) == [("a", -3)]
    with pytest.raises(InputError, match=r"row 2: the reward is blank.*-2 or -1"):
        task_with(tmp_path, "t,b,a,run,a", sheet.replace("a,-3", "a,-2"))


def test_a_belief_may_lead_to_states_in_the_students_head(tmp_path):
    task = task_with(
        tmp_path, "sign,kept,2x+3=11,add 3,2x=14\nsign,kept,2x=14,divide by 2,x=7,,yes"
    )
    # It is the same as a task that really has those states, where no real move leads.
    real = EQUATION + "2x=14,divide by 2,x=7,10,yes,"
    plain = task_with(tmp_path, "sign,kept,2x+3=11,add 3,2x=14,-1", real)
    log = task.simulate(20)
    ours, theirs = (infer_beliefs(each, log, warn=False) for each in (task, plain))
    assert (
        ours.probabilities == pytest.approx(theirs.probabilities)
        and ours.inference.is_flagged.any()
    )
    assert "2x=14" not in {*log.get_column("State"), *ours.student_table().get_column("Next Start")}
    with pytest.raises(InputError, match="'2x=14' is only in the Beliefs sheet"):
        infer_beliefs(task, log_of([("Ada", ["2x=14"], ["divide by 2"])]))
    with pytest.raises(InputError, match=r"no state '2x=9'. Did you mean '2x=8'.*student's head"):
        task_with(tmp_path, "sign,kept,2x+3=11,add 3,2x=9")


def test_all_mistakes_come_at_once_in_order(tmp_path):
    task = EQUATION.replace("2x+6=14,-1", "2x+6=14,minus").replace("add 2,2x=8", "add 2,2x=88")
    beliefs = "a,b,2x=8,times 2,x=4\n,c,2x=8,subtract 2,x=4\nd,e,2x=8,subtract 2,x=5,,maybe\nf,g"
    with pytest.raises(InputError) as raised:
        task_with(tmp_path, beliefs, task)
    heading, *lines = str(raised.value).splitlines()
    assert heading == "The sheets have 6 mistakes:"
    assert [line.partition(":")[0] for line in lines] == [
        *(f"task.csv, row {row}" for row in (4, 8)),
        *(f"beliefs.csv, row {row}" for row in (2, 3, 4, 5)),
    ]
    with pytest.raises(InputError, match="many mistakes"):
        task_with(tmp_path, "a,b,2x=8,times 2,x=4\n" * 100)


def test_the_preview_shows_choices_and_what_no_play_could_tell(tmp_path):
    beliefs = (
        "coefficient,subtracts,2x=8,subtract 2,x=4,12\n"
        "coefficient,drops it,2x=8,subtract 2,x=6,12,yes\n"
        "far,away,island,add 2,x=4"
    )
    preview = task_with(
        tmp_path, beliefs, EQUATION + "island,add 2,island,-1\nisland,add 3,2x=8,-1"
    ).preview()
    first = preview.table[0]
    assert first["Clearest At"] == "2x=8" and first["Would Choose"].value.startswith("subtract 2 (")
    assert first["Right Choice"].value.startswith("divide by 2 (")
    assert "'far: away' from having no misconception" in preview.notes[0]
    assert "'coefficient: subtracts', 'coefficient: drops it' apart" in preview.notes[1]
    assert builtin_task("equations").preview().notes == []


def test_data_frames_serve_as_sheets_logs_and_known_beliefs(tmp_path):
    task, beliefs, log = map(pd.read_csv, write_sheets(tmp_path))
    result = infer_beliefs(read_task(task, beliefs), log, warn=False)
    known = pd.DataFrame({"student": ["7"], "topic": ["jumping"], "belief": ["correct"]})
    assert result.agreement(known).compared == 1
