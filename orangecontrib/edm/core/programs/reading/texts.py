"""The program in one file or Jupyter notebook. The command uses this, so it imports little."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent
from typing import Any

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import note_input
from orangecontrib.edm.core.programs.languages import (
    Language,
    language_of_file,
)
from orangecontrib.edm.core.programs.languages.language import word_set
from orangecontrib.edm.core.programs.languages.outline import MAX_CHARACTERS
from orangecontrib.edm.core.tables.text import Decoder

#: These are of programs in languages that are not read. C++ would otherwise pass for faulty C.
UNREAD_SUFFIXES = tuple(
    word_set(".cpp .cc .cxx .c++ .hpp .ino .cs .js .ts .go .rs .kt .rb .swift .php .scala .dart")
)
NOTEBOOK_SUFFIX = ".ipynb"
MAX_NOTEBOOK_BYTES = 50 << 20

_LONGEST_CHARACTER = 4  # bytes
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


def read_program_file(path: Path, language: Language) -> str:
    """The code in one file, which must be in the language if its name tells."""
    theirs = language_of_file(path.name) or language
    if path.suffix.lower() in UNREAD_SUFFIXES:
        raise InputError(
            f"{path.name} is not in {language.title}, which the kit is for. Give a file whose name "
            f"ends in {language.suffixes[0]}."
        )
    if theirs is not language:
        raise InputError(f"{path.name} is in {theirs.title}, but the kit is for {language.title}.")
    note_input(path)
    try:
        with path.open("rb") as stream:
            return program_text(path.name, stream.read, Decoder())
    except OSError:
        raise InputError(f"There is no file {path}. Give each program's own file.") from None


def program_text(name: str, read: Callable[[int], bytes], decoder: Decoder) -> str:
    """A program's text. Of one that is too long, only enough to show that it is.

    `read` gives the file's first so many bytes.
    """
    if name.lower().endswith(NOTEBOOK_SUFFIX):
        text = notebook_code(read(MAX_NOTEBOOK_BYTES))
    else:
        content = read(_LONGEST_CHARACTER * (MAX_CHARACTERS + 2))
        # What is not text is listed among the programs that do not parse.
        text = b"".join(decoder.utf8_blocks(io.BytesIO(content), "replace")).decode()
    return text[: MAX_CHARACTERS + 1]


def plain_lines(code: str) -> str:
    """The code with one kind of line end, and with no byte order mark."""
    return code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
