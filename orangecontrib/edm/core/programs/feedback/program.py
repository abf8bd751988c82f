"""A student's program, as feedback takes it."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from orangecontrib.edm.core.programs.languages.outline import MAX_CHARACTERS
from orangecontrib.edm.core.programs.recorded import RecordedTest

#: The verdicts. The module that reads them needs pandas, for which an autograder should not wait.
CORRECT, INCORRECT = "correct", "incorrect"

_LONGEST_LINE, _LONGEST_QUOTE = 200, 60
#: Quoted code, or a line's number in a sentence. Parsers' own messages have such numbers too.
_CODE_OR_LINE = re.compile(r"`[^`]*`|(?<=\bline )(\d{1,9})\b")


class Program(NamedTuple):
    #: As `tidied_code` gives it.
    code: str
    #: `CORRECT`, `INCORRECT`, or "" where it is not known.
    verdict: str = ""
    student: str = ""
    name: str = ""
    #: Orders a student's programs.
    attempt: float = 0
    #: Where several files were joined: the line of `code` at which each begins, and its name.
    files: tuple[tuple[int, str], ...] = ()
    tests: tuple[RecordedTest, ...] = ()

    @property
    def key(self) -> str:
        """What a teacher's notes know this student's program by. It gives away no name."""
        return digest(f"{self.author} {self.code}")

    @property
    def author(self) -> str:
        """Who gets its page. Where students are not named, each program is another student's."""
        return self.student or self.name

    @property
    def writer(self) -> str:
        """Whose evidence it is. Where students are not named, copies count as one student's."""
        return self.student or self.code

    def line(self, number: int) -> str:
        text = "".join(self.code.split("\n")[number - 1 : number])
        return shortened(text.strip(), _LONGEST_LINE)

    def in_file(self, number: int) -> tuple[str, int]:
        """The file that a line is in, or "" if there is just one, and the line's number there."""
        first, file = max((each for each in self.files if each[0] <= number), default=(1, ""))
        return file, number - first + 1

    def place(self, number: int, also: Sequence[int] = ()) -> str:
        """Where the student finds a line, and any others, in their own files."""
        first, *others = (
            f"{line} of {file}" if file else str(line)
            for file, line in map(self.in_file, [number, *also])
        )
        return f"Line {first} (also {', '.join(others)})" if others else f"Line {first}"

    def renumbered(self, sentence: str) -> str:
        """The sentence with each line that it mentions counted within its own file."""
        return _CODE_OR_LINE.sub(
            lambda match: str(self.in_file(int(match[1]))[1]) if match[1] else match[0], sentence
        )


def tidied_code(code: str) -> str:
    """With one kind of line end, and only characters that a file can hold."""
    code = code[: 2 * MAX_CHARACTERS]  # This is enough to show that it is past the limit.
    code = code.encode(errors="replace").decode()
    return code.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def quoted(code: str) -> str:
    """Code as it stands in a sentence."""
    code = " ".join(part.strip() for part in code.strip().split("\n"))
    return f"`{shortened(code, _LONGEST_QUOTE)}`"


def digest(text: str) -> str:
    """A short stand-in for text that must be recognised later, but must not be stored."""
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()
