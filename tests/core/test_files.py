import pytest

from orangecontrib.edm import InputError
from orangecontrib.edm.core.files import replacing


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "model.txt"
    target.write_text("old")
    with pytest.raises(InputError, match=r"model\.txt.*disk full"), replacing(target) as draft:
        draft.write_text("half")
        raise OSError(28, "disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

    with replacing(target) as draft:
        draft.write_text("new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_the_draft_is_an_ordinary_file_beside_the_target(tmp_path):
    (plain := tmp_path / "plain.txt").write_text("")
    with replacing(tmp_path / "model.txt") as draft:
        assert (draft.parent, draft.suffix) == (tmp_path, ".txt")
    assert (tmp_path / "model.txt").stat().st_mode == plain.stat().st_mode
