"""The program in a Jupyter notebook."""

import json
import re
from textwrap import dedent
from typing import Any

# A cell such as %%bash is in another language; these three hold Python.
_FOREIGN_CELL = re.compile(r"\s*%%(?!time|capture|writefile)")
_COMMAND = re.compile(
    r"(?P<text>\"{3}|'{3})[\s\S]*?(?P=text)|^(?P<indent>[ \t]*)(?P<target>\w+ *= *)?"
    r"(?P<command>(?:%%?|% (?=matplotlib))[a-z]\w+(?: .*)?|(?:! ?|\?\??)[A-Za-z./].*"
    r"|pip install .*|[\w.]+\?\??)$",
    re.MULTILINE,
)
_DEFINED = re.compile(
    r"^(?:import|from \S+ import) (\([^)]*|.*)|^(?:def|class) (\w+)|^(\w[\w ,]*)[:=]", re.MULTILINE
)


def notebook_code(content: bytes) -> str:
    """All code but nbgrader's tests or, if it marks solutions, those and what they need.

    A damaged notebook has no code, and is listed as such among the programs that do not parse.
    """
    texts: list[str] = []
    needed: set[str] = set()
    try:
        cells = [cell for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
        has_solutions = any(_is_marked(cell, "solution") for cell in cells)
        for cell in reversed(cells):
            text = "".join(cell["source"]).rstrip()
            if _is_marked(cell, "solution") or (
                not _is_marked(cell, "grade") and (not has_solutions or _defines(text, needed))
            ):
                texts.append(text)
                needed.update(re.findall(r"\w+", text), "*")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    code = "\n\n".join(_python(x) for x in reversed(texts) if x and not _FOREIGN_CELL.match(x))
    return code.encode(errors="replace").decode() + "\n"


def _defines(text: str, names: set[str]) -> bool:
    defined = " ".join(map("".join, _DEFINED.findall(text)))
    return not names.isdisjoint(re.findall(r"\w+|\*", defined))


def _python(cell: str) -> str:
    """The cell with its commands for Jupyter as comments. Lines within a string are not such."""

    def commented(line: re.Match[str]) -> str:
        stand_in = f"{line['target']}None  " if line["target"] else line["indent"] and "pass  "
        return line[0] if line["text"] else f"{line['indent']}{stand_in}# {line['command']}"

    return _COMMAND.sub(commented, dedent(cell) if cell[0] in " \t" else cell)


def _is_marked(cell: dict[str, Any], role: str) -> bool:
    return bool(cell.get("metadata", {}).get("nbgrader", {}).get(role))
