"""Programs that are safe to share, because only what is known to be safe is left of them.

A student's name can be anywhere: in a comment, a string, a class's or package's name, or a line
that does not parse. So nothing is searched for. A word stays only if it belongs to the language,
or if several students wrote it. Any other gets a stand-in, the same one in every program, so that
programs which were alike stay alike and those which differed still differ.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from hashlib import blake2b
from itertools import count
from typing import Any

from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.programs.recorded import RecordedTest
from orangecontrib.edm.core.progress import Progress, no_progress

#: Two are too few, since partners put both of their names on their work.
FEWEST_WRITERS = 3

# Accents and the vowel signs of many scripts are no letters to \w, so anything beyond ASCII counts
# as a letter here, but for the blocks of punctuation and spaces.
_LETTER = r"[^\x00-/:-@\[-^`{-\xbf\u2000-\u206f\u3000\ufeff]"
_NUMBER = (
    r"(?:0[xXbBoO][\da-fA-F_]+|\d[\d_]*(?:\.\d*)*(?:[eE][-+]?\d+)?)(?:[uUlL]{1,3}\b|[fFdDjJ]\b)?"
)
_WORD = re.compile(rf"{_NUMBER}|{_LETTER}+")
# In a string, a run of words is judged whole: Ann and Lee may both be common, but not Ann Lee.
_SPELT = rf"(?:{_LETTER}|\\[xuU][\da-fA-F]|\\N\{{[^{{}}\n]*\}})++"
_STRING_PIECE = re.compile(
    rf"(?P<phrase>{_SPELT}(?:[ '@./+-]{_SPELT})*+)|(?P<field>\{{[^{{}}]*)"
    r"|%[-+0#]{0,2}\d{0,2}(?:\.\d{1,2})?[hl]{0,2}[a-zA-Z]|\\."
)
_OPENING = re.compile(r"""[a-zA-Z]*(\"\"\"|'''|["'])""")
_END_OF_LINE = re.compile(r"[ \t]*(?:#|\r|\n|\Z)")
# These are too short, or too round, to tell anyone apart: x, n2, \x1b, 1024, 3.14159, 1e9, 0xFF.
_PLAIN = re.compile(
    r"[a-zA-Z_]\d{0,2}|\\x\w\w|0[xXbBoO](?:\w{1,4}|7?[fF]+)"
    r"|(?:\d{1,4}|\d{1,2}[0_]*)(?:\.\d*)?(?:[eE][-+]?\d+)?[uUlLfFdDjJ]{0,3}"
)
_PART_OF_NAME = re.compile(r"\d{3,}|[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]+")
_BACKTICKS = re.compile(r"`([^`]*)`")

Rewrite = Callable[[str], str]


class CodeCleaner:
    """Learns from a class's programs which texts are nobody's own, and takes out the rest.

    Parameters
    ----------
    codes, authors : the programs, and who wrote each; "" where that is not known.
    names : whatever else the students are called, such as their logins and numbers.
    """

    def __init__(
        self,
        language: Language,
        codes: Sequence[str],
        authors: Sequence[str],
        names: Iterable[str] = (),
        progress: Progress = no_progress,
    ) -> None:
        self.language = language
        self._vocabulary = language.keywords | language.library | language.other_words
        self._stand_ins: dict[str, str] = {}
        self._numbers = count(1)
        self._name_parts = {part for name in {*authors, *names} for part in _parts(name)}

        # Programs of unknown authors could all be one student's attempts. They therefore count as
        # one writer, but each counts by itself towards what most of the class wrote.
        by_author: dict[str, set[str]] = defaultdict(set)
        in_unsigned = Counter[str]()
        work = dict.fromkeys(zip(codes, authors, strict=True))
        for done, (code, author) in enumerate(work):
            progress(done / len(work))
            texts = self._texts_in(code)
            by_author[author] |= texts
            if not author:
                in_unsigned.update(texts)
        self._writers = Counter(text for texts in by_author.values() for text in texts)
        by_author.pop("", None)
        class_size = len(by_author) + sum(not author for _, author in work)
        most = max(FEWEST_WRITERS, class_size / 2)
        self._exercises_own = {
            text
            for text, writers in self._writers.items()
            if writers + max(in_unsigned[text] - 1, 0) >= most
        }

    def code(self, code: str) -> str:
        """The program without comments, docstrings and private texts, each line in its place."""
        return self._rewritten(code, self._safe_form)

    def codes(self, codes: Sequence[str], progress: Progress = no_progress) -> list[str]:
        """Many programs. They get stand-ins in an order that hides that of the class list."""
        cleaned = {}
        distinct = sorted({*codes}, key=lambda x: blake2b(x.encode(errors="replace")).digest())
        for done, code in enumerate(distinct):
            progress(done / len(distinct))
            cleaned[code] = self.code(code)
        return [cleaned[code] for code in codes]

    def quoted(self, sentence: str) -> str:
        """A sentence of which only the code between backticks is a student's."""
        return _BACKTICKS.sub(lambda found: f"`{self.code(found[1])}`", sentence)

    def tests(self, results: Sequence[Sequence[RecordedTest]]) -> list[list[RecordedTest]]:
        """Each program's recorded tests. What it printed is as much a student's as its code is."""
        own_texts = {f"{test.name} {test.expected}" for tests in results for test in tests}
        teachers_words = {word for text in own_texts for word in _WORD.findall(text)}

        def word(found: re.Match[str]) -> str:
            is_teachers = found[0] in teachers_words and self._name_parts.isdisjoint(
                _parts(found[0])
            )
            return found[0] if is_teachers else self._safe_form(found[0])

        @cache
        def safe(test: RecordedTest) -> RecordedTest:
            fields: list[Any] = [
                _WORD.sub(word, field) if isinstance(field, str) else field for field in test
            ]
            return RecordedTest(*fields)

        return [[safe(test) for test in tests] for tests in results]

    def _texts_in(self, code: str) -> set[str]:
        texts = set()

        def note(text: str) -> str:
            texts.add(text)
            return text

        self._rewritten(code, note)
        return texts

    def _rewritten(self, code: str, rewrite: Rewrite) -> str:
        """The code with no comments, and with each word, number and phrase rewritten."""
        parts: list[str] = []
        done = open_brackets = 0
        for found in self.language.comments_and_strings.finditer(code):
            before, text, done = code[done : found.start()], found[0], found.end()
            open_brackets += sum(map(before.count, "([{")) - sum(map(before.count, ")]}"))
            before = _WORD.sub(lambda word: rewrite(word[0]), before)
            line_breaks = "".join(re.findall(r"\r\n?|\n", text))
            if found["comment"]:
                # A comment between two words must still keep them apart.
                gap = "" if line_breaks or _END_OF_LINE.match(code, done) else " "
                parts += [before.rstrip(" \t") if not gap else before, line_breaks, gap]
            elif self.language.has_docstrings and not open_brackets and _stands_alone(found):
                # An empty one is left, as it may be all that a function holds.
                parts += [before, '""" """', line_breaks]
            else:
                parts += [before, _rewritten_string(text, rewrite)]
        parts.append(_WORD.sub(lambda word: rewrite(word[0]), code[done:]))
        return "".join(parts)

    def _safe_form(self, text: str) -> str:
        if text not in self._stand_ins:
            self._stand_ins[text] = text if self._is_safe(text) else self._new_stand_in(text)
        return self._stand_ins[text]

    def _is_safe(self, text: str) -> bool:
        if "@" in text:
            return False
        if text in self._vocabulary or text in self._exercises_own:
            return True
        # Three students may be called Ann, or copy from the same one.
        if not self._name_parts.isdisjoint(_parts(text)):
            return False
        return self._writers[text] >= FEWEST_WRITERS or bool(_PLAIN.fullmatch(text))

    def _new_stand_in(self, text: str) -> str:
        """One of the same kind, since a capital or a leading zero can matter to the parser."""
        if re.fullmatch(_NUMBER, text):
            form = "07{:04o}" if re.match(r"0\d", text) else "7{:04}"
            form += ".0" * text.count(".")
        elif not _WORD.fullmatch(text):
            form = "text{}"
        else:
            form = "Name{}" if text[0].isupper() else "_name{}" if text[0] == "_" else "name{}"
        return next(x for x in map(form.format, self._numbers) if x not in self._writers)


def _parts(text: str) -> set[str]:
    """The names and numbers within a text: ann, lee and 2041 for ``AnnLee_2041``."""
    return {part.casefold() for part in _PART_OF_NAME.findall(text.partition("@")[0])}


def _stands_alone(string: re.Match[str]) -> bool:
    """Whether a closed string has its lines to itself, which makes it a docstring."""
    code, start, text = string.string, string.start(), string[0]
    while start and code[start - 1] in " \t":
        start -= 1
    starts_line = start == 0 or code[start - 1] in "\r\n"
    continues_line = code.endswith(("\\\n", "\\\r\n"), 0, start)
    opening = _OPENING.match(text)
    is_closed = opening and text[opening.end() :].endswith(opening[1])
    is_plain = text.lstrip("rRuU")[0] in "\"'"  # an f-string holds code
    ends_line = _END_OF_LINE.match(code, string.end())
    return bool(starts_line and not continues_line and is_closed and is_plain and ends_line)


def _rewritten_string(string: str, rewrite: Rewrite) -> str:
    def piece(found: re.Match[str]) -> str:
        if found["field"]:  # as in f"{total:.2f}", where the words are the program's own names
            return re.sub(rf"\\[^xuUN]|({_WORD.pattern})", word, found[0])
        return rewrite(found[0]) if found["phrase"] else found[0]

    def word(found: re.Match[str]) -> str:
        return rewrite(found[0]) if found[1] else found[0]

    start = len(string) - len(string.lstrip("rbfutRBFUT"))
    return string[:start] + _STRING_PIECE.sub(piece, string[start:])
