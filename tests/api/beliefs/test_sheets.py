from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from Orange.data import Table

from orangecontrib.edm import (
    BeliefWarning,
    InputError,
    builtin_task,
    draft_task,
    infer_beliefs,
    read_action_log,
    read_task,
)
from tests.belief_tasks import BELIEFS, FIXED, LOG, TASK, WORKED, write_sheets

SHEETS = {"task": TASK, "beliefs": BELIEFS, "log": LOG}


def posterior(folder, **sheets):
    task, beliefs, log = write_sheets(folder, **sheets)
    result = infer_beliefs(read_task(task, beliefs), read_action_log(log), **FIXED, warn=False)
    return result.probabilities[0]


def changed(sheet, old, new):
    assert old in SHEETS[sheet]
    return {sheet: SHEETS[sheet].replace(old, new)}


@pytest.mark.parametrize(
    "sheets",
    [
        changed("task", ",1,0,", ",,,"),
        changed("task", "hall,jump,start", "Hall,JUMP,Start"),
        changed("task", "yes", "TRUE"),
        changed("task", "start,walk,hall,1,0,", "start,walk,hall,1/3,0,\n" * 3),
        changed("task", "start,walk,hall,1,0,", "start,walk,hall,0.333,0,\n" * 3),
        changed("beliefs", "0.25", "25%"),
        changed("beliefs", "goal", "ｇｏａｌ"),
        changed(
            "beliefs", "jumping,shortcut,0.25", "jumping,correct,0.75,,,,,,\njumping,shortcut,"
        ),
        {"beliefs": "My beliefs\n\n" + BELIEFS.replace(",", ";").replace("0.25", "0,25").upper()},
        {"log": "\n".join([LOG.splitlines()[0], *LOG.splitlines()[:0:-1]])},
        changed("log", "hall,walk\n", "hall,walk\n007,1,5,goal,\n"),
        {"log": "student,state,action\n" + "".join(f"a{r[7:]}\n" for r in LOG.splitlines()[1:])},
        {
            "log": "student,state,action\na,start,walk\na,hall,walk\na,goal,\n"
            + "a,start,jump\n" * 2
        },
        changed("beliefs", "prior", "Prior probability"),
    ],
)
def test_other_ways_of_writing_the_same(tmp_path, sheets):
    assert posterior(tmp_path, **sheets) == pytest.approx([625 / 949, 324 / 949])


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        (changed("task", "walk,hall,1", "walk,hall,0.9"), r"task.csv, row 2.*add up to 0.9"),
        (changed("task", "walk,hall,1", "walk,hall,90"), r"row 2.*not a probability"),
        (changed("task", "walk,hall", "walk,hal"), r"row 2.*no state 'hal'.*mean 'hall'"),
        (changed("task", "yes", ""), r"row 4.*'goal'.*'ends'"),
        (changed("task", "yes", "maybe"), r"row 4.*unclear"),
        (changed("task", "1,4", "1,four"), r"row 4.*not a number"),
        (changed("task", "1,4", '1,"1,200"'), r"row 4.*not a number"),
        (
            {"task": TASK.replace("1,4", "1,1.200").replace("1,0", '1,"0,5"')},
            r"row 4.*not a number",
        ),
        (changed("task", "hall,jump", ",jump"), r"row 5: the state is blank"),
        (changed("task", "reward", "rewrad"), r"'rewrad'. Name it 'reward'"),
        (changed("task", "next", "then"), r"no column 'next'"),
        ({"task": BELIEFS, "beliefs": TASK}, r"Give the Task sheet first"),
        ({"beliefs": BELIEFS.splitlines()[0]}, r"no rows.*one mistaken belief"),
        (changed("task", "reward", "Reward (points)"), r"Name it 'reward'"),
        (changed("beliefs", "prior", "prior (%)"), r"Name it 'prior'"),
        (changed("log", "episode", "epsiode"), r"'epsiode'. Name it 'episode'"),
        ({"task": TASK + "goal,,,,,yes"}, r"row 6: an end state needs no row"),
        (changed("beliefs", "start,jump", ",jump"), r"row 2: the state is blank.*\* for all"),
        (changed("beliefs", "start,jump", "start,hop"), r"beliefs.csv, row 2.*no action 'hop'"),
        (changed("task", "start,jump,start,1,0,\n", ""), r"beliefs.csv, row 2.*unavailable"),
        (changed("beliefs", "start,jump", "goal,jump"), r"row 2.*end state"),
        (changed("beliefs", "goal,1,4,", "goal,1,4,walk"), r"row 2.*'acts like'"),
        (changed("beliefs", "goal,1,4,", ",,,"), r"row 2: say what"),
        (changed("beliefs", "shortcut", "correct"), r"row 2.*differs from the Task"),
        ({"beliefs": BELIEFS + "other,b,,*,jump,,,,walk"}, r"row 3.*'other' and 'jumping' \(row 2"),
        ({"beliefs": BELIEFS + "jumping,b,0.8,*,jump,,,,walk"}, r"row 3.*add up to 1.05"),
        ({"beliefs": BELIEFS + "jumping,shortcut,0.3,hall,jump,hall,,,"}, r"row 3.*another prior"),
        (
            {"task": TASK + "hall,run,goal,1,2,"} | changed("beliefs", "1,4", "1,"),
            r"row 2: the reward is blank.*could be 2 or 4",
        ),
        (changed("log", "3,start,walk", "3,start,run"), r"log.csv, row 4.*no action 'run'"),
        (changed("log", "4,hall", "4,goal"), r"row 5.*end state"),
        (
            changed("task", "hall,jump,start,1,0,", "") | changed("log", "hall,walk", "hall,jump"),
            r"row 5.*unavailable",
        ),
        (changed("log", "1,3,", "1,2,"), r"row 4: row 3 has the same"),
        (changed("log", "2,start", "2,"), r"row 3: the state is blank"),
        (changed("log", "1,1,start", "1,1,"), r"row 2.*first step needs a state"),
        (changed("log", "2,start,jump", "2,start,"), r"row 3: the action is blank"),
        (changed("log", "007,1,2", ",1,2"), r"row 3, column 'student'"),
        ({"log": "student,state,action\na,hall,walk\na,,jump\n"}, r"row 3: under no belief"),
        ({"log": "student,state,action\na,hall,jump\n" + "a,,jump\n" * 100}, r"limit is 100"),
    ],
)
def test_each_mistake_is_named_with_its_row(tmp_path, sheets, message):
    with pytest.raises(InputError, match=message):
        posterior(tmp_path, **sheets)


@pytest.mark.parametrize(
    ("row", "outcomes"),
    [
        ("hall,walk,start,,,", [("start", 0)]),
        ("start,jump,goal,,,", [("goal", 4)]),
        ("hall,walk,,,-3,", [("goal", -3)]),
        ("hall,jump,,,,walk", [("goal", 4)]),
        ("hall,jump,,,1,walk", [("goal", 1)]),
        ("*,jump,,,,walk", [("hall", 0), ("goal", 4)]),
    ],
)
def test_what_a_beliefs_row_changes(tmp_path, row, outcomes):
    beliefs = f"{BELIEFS.splitlines()[0]}\nt,b,,{row}\n"
    task = read_task(*write_sheets(tmp_path, beliefs=beliefs)[:2]).core
    believed = [task.outcomes[move][0] for move in task.topics[0].moves[1]]
    assert [(task.states[to], reward) for to, _, reward in believed] == outcomes
    assert task.prior.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("headings", ["episode,step", "Episodes,Steps", "episode_id,Step No."])
@pytest.mark.parametrize("closing", ["", "a,1,4,goal,\n"])
def test_a_plan_follows_its_step_numbers_and_may_close_with_a_state(tmp_path, headings, closing):
    rows = "a,1,1,hall,jump\na,1,3,,walk\na,1,2,,jump\n"
    # The shortcut would have ended the episode at the second jump.
    log = f"student,{headings},state,action\n{rows}{closing}"
    assert posterior(tmp_path, log=log) == pytest.approx([1, 0])
    result = infer_beliefs(
        read_task(*write_sheets(tmp_path, log=log)[:2]), tmp_path / "log.csv", warn=False
    )
    assert list(result.detail("a").actions.get_column("Action")) == ["jump, jump, walk"]


def test_a_task_without_rewards_says_so(tmp_path):
    sheets = changed("task", "1,4", "1,") | changed("beliefs", "1,4", "1,")
    task, beliefs, log = write_sheets(tmp_path, **sheets)
    with pytest.warns(BeliefWarning, match="Every reward in this task is 0"):
        result = infer_beliefs(read_task(task, beliefs), log)
    assert result.probabilities[0] == pytest.approx([0.75, 0.25])


def test_values_that_grow_without_end_do_not_set_the_betas(tmp_path):
    task, beliefs, log = write_sheets(tmp_path, **changed("task", "start,1,0", "start,1,1"))
    result = infer_beliefs(read_task(task, beliefs), log, discount=1, warn=False)
    assert result.betas.max() == 8
    assert "did not converge" in result.notes[0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda task, log: infer_beliefs(log, task), "task first"),
        (lambda task, log: infer_beliefs(task, log, discount="0.9"), "'discount' must be a number"),
        (lambda task, log: infer_beliefs(task, log, betas={"a": 1}), "Give 1 to 100 betas"),
        (lambda task, log: infer_beliefs(task, log, warn=False).detail(2), "from 0 to 1"),
        (lambda task, log: task.simulate(2.5), "'students' must be a whole number"),
        (lambda task, log: task.simulate(seed=-1), "'seed'"),
        (lambda task, log: builtin_task(buttons="4"), "'buttons' must be a whole number"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    task = builtin_task("negative numbers")
    with pytest.raises(InputError, match=message):
        call(task, task.simulate(2.0))


def test_states_that_differ_only_in_case_can_stay_apart(tmp_path):
    sheets = {
        name: text.replace("start", "Aa").replace("hall", "AA") for name, text in SHEETS.items()
    }
    assert posterior(tmp_path, **sheets)[1] == pytest.approx(324 / 949)


def test_rows_for_an_end_state_are_reported(tmp_path):
    with pytest.warns(BeliefWarning, match="row 6, for 'goal'"):
        assert posterior(tmp_path, task=TASK + "goal,walk,goal,1,9,\n")[1] == pytest.approx(
            324 / 949
        )


def test_names_that_look_like_numbers_survive_oranges_reader(tmp_path):
    def renamed(text):
        return (
            text.replace("start", "0")
            .replace("hall", "1")
            .replace("walk", "+1")
            .replace(",jump", ",-2")
        )

    task, beliefs, log = write_sheets(tmp_path, **{k: renamed(text) for k, text in SHEETS.items()})
    for read in (str, lambda path: Table(str(path))):
        result = infer_beliefs(read_task(read(task), read(beliefs)), Table(str(log)), **WORKED)
        assert result.probabilities[0, 1] == pytest.approx(324 / 949)


@pytest.mark.parametrize(
    ("name", "options"),
    [("spaceship", {"buttons": 3}), ("microbe", {}), ("Negative Numbers", {}), ("equations", {})],
)
def test_builtin_tasks_come_back_from_their_sheets(tmp_path, name, options):
    task, path = builtin_task(name, **options), tmp_path / "task.xlsx"
    task.save(path)
    log = task.simulate(5)
    expected = infer_beliefs(task, log, warn=False)
    for copy in read_task(path), read_task(task.task_sheet(), task.beliefs_sheet()):
        result = infer_beliefs(copy, log, warn=False)
        assert result.labels == expected.labels and copy.core.hints == task.core.hints
        assert (copy.core.checksum, copy.core.instruction) == (
            task.core.checksum,
            task.core.instruction,
        )
        assert result.probabilities == pytest.approx(expected.probabilities, abs=1e-9)
        assert np.array_equal(copy.core.starts, task.core.starts)


@pytest.mark.parametrize(
    "call", [("chess", {}), ("microbe", {"size": 1}), ("spaceship", {"buttons": 40})]
)
def test_unknown_builtin_tasks_and_settings(call):
    with pytest.raises(InputError):
        builtin_task(call[0], **call[1])


def test_a_draft_counts_what_followed_and_holds_no_formulas(tmp_path):
    log = write_sheets(
        tmp_path, log=LOG.replace("walk", "=1+1") + "b,1,1,start,jump\nb,1,2,hall,\n"
    )[2]
    assert len(draft_task(log, tmp_path / "draft.xlsx")) == 4
    book = openpyxl.load_workbook(tmp_path / "draft.xlsx")
    assert {(*row[:4], row[-1]) for row in book["Task"].iter_rows(2, values_only=True)} == {
        ("start", "jump", "start", 2 / 3, 2),
        ("start", "jump", "hall", 1 / 3, 1),
        ("start", "=1+1", "hall", 1, 1),
        ("hall", "=1+1", None, 1, 1),
    }
    assert {cell.data_type for cell in book["Task"]["B"]} == {"s"}
    with pytest.raises(InputError, match="Cannot write"):
        draft_task(log, tmp_path / "no folder" / "draft.xlsx")


WORDS = [
    "",
    "*",
    "start",
    "hall",
    "goal",
    "walk",
    "JUMP",
    "correct",
    "yes",
    "0",
    "1",
    "0.5",
    "-1",
    "1/0",
    "nan",
    "1e300",
    "é<b>",
    "effect",
    "acts like",
    "ends",
    "hint",
    "nowhere",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(SHEETS)),
            st.integers(0, 5),
            st.integers(0, 8),
            st.sampled_from(WORDS),
        ),
        max_size=4,
    )
)
def test_any_edit_gives_a_result_or_a_message(tmp_path, edits):
    cells = {name: [line.split(",") for line in text.splitlines()] for name, text in SHEETS.items()}
    for name, row, column, word in edits:
        if row >= len(cells[name]):
            cells[name].append(list(cells[name][-1]))
        line = cells[name][min(row, len(cells[name]) - 1)]
        line[column % len(line)] = word
    sheets = {name: "\n".join(map(",".join, lines)) for name, lines in cells.items()}
    task, beliefs, log = write_sheets(tmp_path, **sheets)
    with suppress(InputError):
        result = infer_beliefs(read_task(task, beliefs, warn=False), log, 0.5, warn=False)
        topics = len(result.task.core.topics)
        assert result.probabilities.sum(axis=1) == pytest.approx(topics)
        assert len(result.student_table()) and len(result.detail(0).actions)
        assert len(result.task.preview().table) == result.task.core.is_misconception.sum()
