import shutil

import pytest

from orangecontrib.edm import (
    BeliefWarning,
    InputError,
    Play,
    builtin_task,
    infer_beliefs,
    read_action_log,
    read_task,
)
from orangecontrib.edm.api.beliefs.logs import action_log_reading

WIRING = ["up", "right", "down", "left", "random"]


def ship(code):
    return builtin_task("spaceship", buttons=5, reach=2, code=code)


@pytest.fixture(scope="module")
def otter():
    return ship("otter")


def played(task, name, path, presses=2):
    play = Play(task, seed=0)
    play.give_name(name)
    for _ in range(presses):
        play.press("button 1")
    play.save(path)
    return play


def test_a_game_code_shuffles_the_buttons_alike_on_every_computer(otter):
    def wiring(task):
        return [topic.beliefs[0] for topic in task.core.topics]

    assert wiring(ship("")) == ["left", "right", "up", "down", "random"]
    assert wiring(otter) == wiring(ship(" Otter ")) == WIRING
    assert wiring(ship(17)) == wiring(ship("17")) != WIRING


def test_a_folder_keeps_namesakes_apart_and_counts_a_second_save_once(tmp_path, otter):
    first = played(otter, "Sam", tmp_path / "a.xlsx")
    first.state_belief("button 1", "up")
    first.press("button 2")
    first.save(tmp_path / "a again.xlsx")
    played(otter, "sam", tmp_path / "b.xlsx")
    played(otter, "=007", tmp_path / "c.xlsx", presses=1)
    (tmp_path / "d.csv").write_text("student,state,action\nSam (1),x0 y0,land")
    (tmp_path / "register.csv").write_text("name,group\nSam,1")
    (tmp_path / "~$a.xlsx").write_text("Excel's lock")
    log, stated, notes = action_log_reading(tmp_path, otter)
    assert log.get_column("Student").tolist() == ["Sam (2)"] * 3 + ["sam (3)"] * 2 + [
        "=007",
        "Sam (1)",
    ]
    assert stated.metas.tolist() == [["Sam (2)", "1", "button 1", "up"]]
    assert "register.csv" in notes[0] and "sam (3) in b.xlsx" in notes[1] and "a.xlsx" in notes[2]
    assert infer_beliefs(otter, tmp_path, warn=False).notes[:3] == notes
    with pytest.warns(BeliefWarning, match="kept apart"):
        assert len(read_action_log([tmp_path / "a.xlsx", tmp_path / "b.xlsx"])) == 4


def test_logs_of_another_game_are_refused_by_name(tmp_path, otter):
    played(otter, "Ada", tmp_path / "a.xlsx")
    shutil.copy(tmp_path / "a.xlsx", tmp_path / "b.xlsx")
    played(ship("oter"), "Cy", tmp_path / "c.xlsx")
    with pytest.raises(InputError, match=r"another game.*code oter': c.xlsx"):
        read_action_log(tmp_path)
    with pytest.raises(InputError, match="another game"):
        infer_beliefs(otter, read_action_log(tmp_path / "c.xlsx"))
    (tmp_path / "c.xlsx").unlink()
    (tmp_path / "d.csv").write_text("student,state,action\nDi,3,+1")
    with pytest.raises(InputError, match=r"d.csv, row 2: the task has no state '3'"):
        read_action_log(tmp_path, otter)
    with pytest.raises(InputError, match=r"d.csv, row 2: the task has no state '3'"):
        infer_beliefs(otter, tmp_path)


def test_a_game_is_the_same_as_sheets_but_not_at_another_price(tmp_path):
    task = builtin_task("microbe")
    play = Play(task)
    with pytest.raises(InputError, match="Nothing has been played"):
        play.save(tmp_path / "log.xlsx")
    play.press("play")
    play.save(tmp_path / "log.xlsx")
    task.save(tmp_path / "task.xlsx")
    assert len(read_action_log(tmp_path / "log.xlsx", read_task(tmp_path / "task.xlsx"))) == 1
    with pytest.raises(InputError, match="another game than 'Microbe, price 2"):
        read_action_log(tmp_path / "log.xlsx", builtin_task("microbe", price=2))


def test_an_empty_folder_is_said(tmp_path):
    with pytest.raises(InputError, match="There is no log in"):
        read_action_log(tmp_path)


def test_a_zip_of_workbooks_and_text_reads_as_its_folder_does(tmp_path, otter):
    room = tmp_path / "room"
    for folder in "first", "second":
        (room / folder).mkdir(parents=True)
        played(otter, "Sam", room / folder / "log.xlsx")
    (room / "third.csv").write_text("student,state,action\nDi,x0 y0,land")
    (room / "._log.xlsx").write_text("what macOS adds")
    for source in room, shutil.make_archive(room, "zip", room):
        log, _, (note,) = action_log_reading(source, otter)
        assert sorted(log.get_column("Student")) == ["Di", *["Sam (1)"] * 2, *["Sam (2)"] * 2]
        assert "first/log.xlsx" in note and "second/log.xlsx" in note
    (tmp_path / "room.zip").write_text("cut short")
    with pytest.raises(InputError, match=r"Cannot read room.zip"):
        read_action_log(tmp_path / "room.zip")


def test_play_that_came_with_the_workflow_is_counted_once_and_hides_nobody(tmp_path, otter):
    given = {"states": ["x0 y0"], "actions": ["land"], "beliefs": {}}
    for button in "button 1", "button 2":
        play = Play(otter, [given | {"player": "Demo"}, given | {"player": "Me", "key": "k"}])
        play.give_name("Sam")
        play.press(button)
        play.save(tmp_path / f"{button}.xlsx", everyone=True)
    students = action_log_reading(tmp_path, otter).log.get_column("Student")
    assert sorted(students) == ["Demo", *["Sam (1)"] * 2, *["Sam (2)"] * 2]
