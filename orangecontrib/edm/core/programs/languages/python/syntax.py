"""Parsing students' programs. Nothing here, or anywhere else, runs them."""

import ast
import re
import threading
import warnings

MAX_CHARACTERS = 100_000
TOO_DEEP = "it is nested too deeply"

_FILE_NAME = "<student program>"
_PYTHON_2 = re.compile(r"^\s*(print|exec)\s+[^\s(=]|<>|`.+`|^\s*except\s+\w+\s*,\s*\w+\s*:")
# Some releases of Python 3.11 fail when two threads build syntax trees at once.
_PARSER = threading.Lock()

warnings.filterwarnings("ignore", module=_FILE_NAME)


class Unreadable(Exception):
    """A program that has no patterns because it cannot be parsed."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(f"Line {line}: {reason}")


def parse(code: str) -> ast.Module:
    if len(code) > MAX_CHARACTERS:
        raise Unreadable(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
    if "\0" in code:
        line = code.count("\n", 0, code.index("\0")) + 1
        raise Unreadable("it holds null bytes, so it is not Python text", line)
    try:
        with _PARSER:
            return ast.parse(code, _FILE_NAME)
    except SyntaxError as error:
        hint = " (this looks like Python 2)" if _PYTHON_2.search((error.text or "")[:200]) else ""
        raise Unreadable(error.msg + hint, error.lineno or 1) from None
    except (RecursionError, MemoryError):  # how the parser reports that its stack is full
        raise Unreadable(TOO_DEEP) from None
    except ValueError:
        raise Unreadable("it holds characters that are not text") from None
