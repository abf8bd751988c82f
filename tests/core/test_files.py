import json
import os
import sys
from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import (
    WRITTEN_LIST,
    file_names,
    note_input,
    reading_as,
    replacing,
    replacing_set,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != WRITTEN_LIST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def write_set(folder, files, kind="pages", replace=True):
    with replacing_set(folder, kind, replace=replace) as drafts:
        for name, text in files.items():
            (drafts / name).parent.mkdir(exist_ok=True)
            (drafts / name).write_text(text)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "model.txt"
    target.write_text("old")
    with pytest.raises(InputError, match=r"model\.txt.*disk full"), replacing(target) as draft:
        draft.write_text("half")
        raise OSError(28, "disk full")
    assert contents(tmp_path) == {"model.txt": "old"}

    with replacing(target) as draft:
        draft.write_text("new")
    assert contents(tmp_path) == {"model.txt": "new"}


def test_the_draft_is_an_ordinary_file_beside_the_target(tmp_path):
    (plain := tmp_path / "plain.txt").write_text("")
    with replacing(tmp_path / "model.txt") as draft:
        assert (draft.parent, draft.suffix) == (tmp_path, ".txt")
    assert (tmp_path / "model.txt").stat().st_mode == plain.stat().st_mode


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_permissions_stay_and_no_draft_is_wider(tmp_path, mode):
    write_set(tmp_path, {"a": "old"})
    (tmp_path / "a").chmod(mode)
    with replacing_set(tmp_path, "pages", replace=True) as drafts:
        assert not drafts.stat().st_mode & 0o077
        (drafts / "a").write_text("new")
    with replacing(tmp_path / "a") as draft:
        assert not draft.stat().st_mode & 0o077
    assert (tmp_path / "a").stat().st_mode & 0o777 == mode


def test_an_input_is_saved_over_only_as_what_it_was_read_as(tmp_path):
    (key := tmp_path / "key.csv").write_text("old")
    with reading_as("key"):
        note_input(key)
    with replacing(key, "key") as draft:
        draft.write_text("new")
    with pytest.raises(InputError, match="were read"), replacing(key, "skills"):
        pass
    note_input(tmp_path / "other" / ".." / "key.csv")
    with pytest.raises(InputError, match="were read"), replacing(key, "key"):
        pass
    assert key.read_text() == "new"


def test_a_set_is_replaced_whole_and_only_on_request(tmp_path):
    write_set(tmp_path, {"ann": "1", "each/bo": "1", "cy": "1"}, replace=False)
    write_set(tmp_path, {"curve": "1"}, "pictures", replace=False)
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "cy").write_text("with my notes")
    with pytest.raises(InputError, match=r"already holds pages.*--replace"):
        write_set(tmp_path, {"di": "2"}, replace=False)
    for name in "mine", "cy", "curve":
        with pytest.raises(InputError, match="in the way"):
            write_set(tmp_path, {"ann": "2", name: "2"})
    write_set(tmp_path, {"Ann": "2"})
    assert contents(tmp_path) == {"Ann": "2", "cy": "with my notes", "curve": "1", "mine": "mine"}
    assert not any(path.is_dir() for path in tmp_path.iterdir())


@pytest.mark.parametrize("failing_move", range(6))
def test_a_locked_file_at_any_point_leaves_the_earlier_set(tmp_path, monkeypatch, failing_move):
    write_set(tmp_path, {"ann": "1", "bo": "1"})
    moves, move = iter(range(100)), Path.replace

    def locked(source, target):
        if next(moves) == failing_move:
            raise PermissionError(13, "in use")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="in use"):
        write_set(tmp_path, {"ann": "2", "cy": "2"})
    assert contents(tmp_path) == {"ann": "1", "bo": "1"} and len(os.listdir(tmp_path)) == 3
    write_set(tmp_path, {"cy": "2"})
    assert contents(tmp_path) == {"cy": "2"}


def test_a_full_disk_leaves_the_earlier_set(tmp_path):
    write_set(tmp_path, {"ann": "1"})
    with (
        pytest.raises(InputError, match="full"),
        replacing_set(tmp_path, "pages", replace=True) as drafts,
    ):
        (drafts / "ann").write_text("2")
        raise OSError(28, "disk full")
    assert contents(tmp_path) == {"ann": "1"}


def test_a_damaged_list_deletes_nothing(tmp_path):
    write_set(tmp_path, {"outside": "1"})
    digest = json.loads((tmp_path / WRITTEN_LIST).read_text())["pages"]["outside"]
    (inner := tmp_path / "inner").mkdir()
    for text in "{", "[1]", json.dumps({"pages": {"../outside": digest}}):
        (inner / WRITTEN_LIST).write_text(text)
        write_set(inner, {})
    assert contents(tmp_path) == {"outside": "1"}


def test_file_names_suit_windows():
    names = ["Ann", "ANN", "ann (2)", "con", "NUL.txt", "a:b\n", "..", "COM¹", "O'Neil"]
    expected = [
        "Ann",
        "ANN (2)",
        "ann (2) (3)",
        "con_",
        "NUL txt",
        "a b",
        "unnamed",
        "COM¹_",
        "O'Neil",
    ]
    assert file_names(names, "") == expected


@given(st.lists(st.text("aAée\u0301 ./\\(2)", max_size=6)))
def test_file_names_stay_apart_and_inside_the_folder(names):
    files = file_names(names, ".pdf")
    assert len({normalize("NFC", file).casefold() for file in files}) == len(names)
    assert all(Path(file).name == file and file[0] not in ". " for file in files)
