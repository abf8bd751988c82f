import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tools.build_reference import PAGE, reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "doc").rglob("*.md"))]
RELEASED = "4396b4c"  # 0.2.0
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def named(page):
    return page.relative_to(ROOT).as_posix()


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(text(page))], ids=named)
def test_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(EXAMPLE.findall(text(page))), named(page), "exec"), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", EXAMPLE.sub("", text(page)))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_that_of_todays_docstrings():
    assert text(PAGE) == reference(), "run python -m tools.build_reference"


RELEASED_SCRIPTING = """a-paper beliefs feedback kc-models learning-rates mastery programs
school-files student-models tutor-logs"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "page", ["README.md", *(f"doc/scripting/{name}.md" for name in RELEASED_SCRIPTING.split())]
)
def test_the_released_manuals_scripts_still_run(page, tmp_path, monkeypatch, capsys):
    command = ["git", "-C", ROOT, "show", f"{RELEASED}:{page}"]
    shown = shutil.which("git") and subprocess.run(command, capture_output=True)
    if not shown or shown.returncode:
        pytest.skip("the released manual is read from git's history, which is not here")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(EXAMPLE.findall(shown.stdout.decode())), page, "exec"), {})
    assert capsys.readouterr().out
