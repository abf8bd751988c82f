"""Random codes for students, and putting them in place of names within any text."""

import re
import secrets
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded
from orangecontrib.edm.core.tables.sheet import Sheet

KEY_HEADINGS = ("Student", "Code")
# No vowels, so that a code spells no word; and none of the signs that are mistaken for others.
_SIGNS = "23456789BCDFGHJKMNPQRSTVWXZ"
_WORD = re.compile(r"[^\W_]+")
_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[A-Za-z]{2,12}\b"
)
_SIGNATURE = re.compile(
    r"(?im)^([ \t#/*\"']{0,40}@author\b[ \t:]*"
    r"|[ \t]{0,40}(?:#|//|/?\*)[ \t#*]{0,40}(?:(?:author|name|student(?: name| id| number)?) ?:"
    r"|(?:written|created|made) by\b)[ \t]*)(?:(?!\*/|\"\"\"|\'\'\')[^\r\n])+"
)
_NAMING_HEADING = re.compile(
    r"((anon|sis|org|defined|github|student|pupil|learner|user|participant|subject|player|roster"
    r"|candidate|parent|guardian|full|first|last|given|family|middle|nick|preferred|your) ?)*"
    r"(name|surname|forename|e ?-?mail( address)?|login( id)?|username|id|sid|identifier|number"
    r"|phone|date of birth|dob|student|pupil|learner|user|participant|player|author"
    r"|vorname|nachname|prénom|nom|nombre|apellidos?)"
)
_SHORTEST_WORD, _SHORTEST_NUMBER = 3, 5


def is_naming_heading(heading: str) -> bool:
    words = " ".join(heading[:80].casefold().replace("_", " ").split())
    return words != "number" and _NAMING_HEADING.fullmatch(words) is not None


def holds_addresses(texts: np.ndarray) -> bool:
    some = [text for text in texts[:50] if text]
    return sum(bool(_EMAIL.fullmatch(text[:300])) for text in some) > len(some) / 2


def read_key(sheet: Sheet) -> dict[str, str]:
    """Codes by name."""
    columns = [sheet.find(heading) for heading in KEY_HEADINGS]
    if None in columns:
        raise InputError(
            f"{sheet.name} is not a key: it needs the columns Student and Code. Use the Key that "
            "Anonymise gave last time."
        )
    cells = sheet.read()
    key: dict[str, str] = {}
    names, codes = (cells.text(column).cells() for column in columns if column is not None)
    for index, (name, code) in enumerate(zip(names, codes, strict=True)):
        if name and (not re.fullmatch(r"[\w -]{1,40}", code) or _alike(code) == _alike(name)):
            raise cells.error(index, columns[1] or 0, "a code is a short word, unlike the name.")
        if name and key.setdefault(name, code) != code:
            raise cells.error(index, columns[0] or 0, f"'{name}' has two codes. Keep one.")
    return key


def assign_codes(
    names: Iterable[str], known: Mapping[str, str], spare: Mapping[str, str]
) -> dict[str, str]:
    """Each name's code: the one that is `known`, or else a `spare` one, or else a new one.

    Codes are drawn at random, never computed from a name, so that no class list gives them away.
    """
    names = [name for name in names if name]
    # A key that has been through a spreadsheet has 7 for 007.
    alike = {_alike(name): known[name] for name in known.keys() - {*names}}
    taken, codes = {*known.values(), *spare.values()}, {}
    length = max(4, len(str(len(names) + len(taken))) + 1)
    for name in names:
        code = known.get(name) or alike.pop(_alike(name), "") or spare.get(name, "")
        while not code:
            drawn = "S" + "".join(secrets.choice(_SIGNS) for _ in range(length))
            code = "" if drawn in taken else drawn
        taken.add(code)
        codes[name] = code
    return codes


class NameFinder:
    """Replaces whole names and IDs in any text, and parts of a name in that student's own rows.

    A name of one word must be written as it is in the table, so that Max leaves `max` alone.
    """

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """`names` are pairs of a name, address or ID, and the code of its student."""
        self._phrases: dict[str, dict[tuple[str, ...], str]] = {}
        self._words: dict[str, str] = {}
        self._parts: dict[str, set[str]] = {}
        for name, code in names:
            words = _WORD.findall(name)
            if len(words) == 1 and _is_telling(words[0]):
                self._words[words[0]] = code
            elif len(words) > 1 and _is_telling("".join(words)):
                lower = [word.casefold() for word in words]
                for turn in {0, 1, len(lower) - 1}:  # as Lee, Ann for Ann Lee
                    phrase = (*lower[turn:], *lower[:turn])
                    self._phrases.setdefault(phrase[0], {})[phrase] = code
                self._words |= dict.fromkeys(("".join(words), "".join(lower)), code)
            for word in _WORD.findall(name.partition("@")[0]):
                if word.isalpha() and len(word) >= _SHORTEST_WORD:
                    self._parts.setdefault(word.capitalize(), set()).add(code)

    def replace(self, text: str) -> str:
        found = [*_WORD.finditer(text)]
        pieces, done = [], 0
        for index, word in enumerate(found):
            if word.start() < done:
                continue
            code, end = self._words.get(word[0]), word.end()
            if phrases := self._phrases.get(word[0].casefold()):
                following = tuple(each[0].casefold() for each in found[index : index + 8])
                for size in range(2, len(following) + 1):
                    if following[:size] in phrases:
                        code, end = phrases[following[:size]], found[index + size - 1].end()
            if code and "\n" not in text[word.start() : end]:  # programs keep their line numbers
                pieces += [text[done : word.start()], code]
                done = end
        text = "".join(pieces) + text[done:]
        return _EMAIL.sub("address", text) if "@" in text else text

    def replace_in(self, texts: Coded, codes: Coded | None = None) -> Coded:
        """With each row's `codes`, also parts of that student's name, and a program's signature."""
        texts = recoded(texts.codes, map(self.replace, texts.names))
        if codes is None:
            return texts
        is_open = np.array([*map(self._may_name_its_author, texts.names)], dtype=bool)
        if not is_open.any():
            return texts
        pairs = Groups.by(texts.codes, np.where(is_open[texts.codes], codes.codes, 0))
        own = (
            self._replace_own(texts.names[text], codes.names[code])
            for text, code in zip(texts.codes[pairs.first], codes.codes[pairs.first], strict=True)
        )
        return recoded(pairs.codes, own)

    def _may_name_its_author(self, text: str) -> bool:
        return not self._parts.keys().isdisjoint(_WORD.findall(text)) or bool(
            _SIGNATURE.search(text)
        )

    def _replace_own(self, text: str, code: str) -> str:
        text = _SIGNATURE.sub(lambda match: match[1] + code, text)
        return _WORD.sub(lambda w: code if code in self._parts.get(w[0], ()) else w[0], text)


def _is_telling(word: str) -> bool:
    """A short word or number turns up in text by chance."""
    return len(word) >= (_SHORTEST_NUMBER if word.isdigit() else _SHORTEST_WORD)


def _alike(name: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return plain.lstrip("0") if plain.isdigit() else plain
