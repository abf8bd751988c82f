import zipfile

import pytest

from orangecontrib.edm import read_programs
from orangecontrib.edm.widgets.owdatashopreader import OWDataShopReader
from orangecontrib.edm.widgets.owmdptask import OWMDPTask
from orangecontrib.edm.widgets.owprogramreader import OWProgramReader
from orangecontrib.edm.widgets.owsteplog import OWStepLog


@pytest.mark.parametrize(
    ("widget", "setting", "version"),
    [(OWStepLog, "file", 1), (OWDataShopReader, "file", 1), (OWProgramReader, "file", 2),
     (OWMDPTask, "log_file", 2)],
)  # fmt: skip
@pytest.mark.parametrize(("stored", "kept"), [(None, "cp1252"), ("cp1251", "cp1251")])
def test_stored_workflows_keep_their_code_page(widget, setting, version, stored, kept):
    settings = {setting: {"path": "marks.csv"}, "encoding": stored}
    widget.migrate_settings(settings, version)
    assert settings["encoding"] == kept


def test_programs_in_a_zip_that_polish_windows_made(tmp_path):
    path = tmp_path / "class.zip"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("correct/?ucja.py", "print(1)")
        file.writestr("wrong/Jan.py", "print(2)")
    path.write_bytes(path.read_bytes().replace(b"?ucja", "Łucja".encode("cp852")))
    assert "Łucja" in " ".join(read_programs(path, encoding="cp1250").get_column("Program"))
    with pytest.warns(UserWarning, match="ucja.py'.*Encoding"):
        read_programs(path)
