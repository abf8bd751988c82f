"""The program in a Jupyter notebook."""

import json
import re
from typing import Any

# A cell such as %%bash is in another language; these three hold Python.
_FOREIGN_CELL = re.compile(r"\s*%%(?!time|capture|writefile)")
_COMMAND = re.compile(r"^([ \t]*)((?:%%?|!)[A-Za-z./].*|[\w.]+\?\??)$", re.MULTILINE)


def notebook_code(content: bytes) -> str:
    """The cells that nbgrader marks as solutions, or else all code but its tests.

    A damaged notebook has no code, and is listed as such among the programs that do not parse.
    """
    try:
        cells = [cell for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
        solutions = [cell for cell in cells if _is_marked(cell, "solution")]
        own = solutions or [cell for cell in cells if not _is_marked(cell, "grade")]
        texts = ["".join(cell["source"]).rstrip() for cell in own]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
    code = "\n\n".join(text for text in texts if text and not _FOREIGN_CELL.match(text))
    code = _COMMAND.sub(lambda line: f"{line[1]}{'pass  ' if line[1] else ''}# {line[2]}", code)
    return code.encode(errors="replace").decode() + "\n"


def _is_marked(cell: dict[str, Any], role: str) -> bool:
    return bool(cell.get("metadata", {}).get("nbgrader", {}).get(role))
