"""Codes for students and their groups, and putting them in place of names within any text."""

import re
import secrets
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import count

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, recoded
from orangecontrib.edm.core.tables.sheet import Sheet
from orangecontrib.edm.core.words import natural_key

KEY_HEADINGS = ("Student", "Code")
GROUP_HEADING = "Group Of"  # In a key, it names the column on a row that is a group's.
# No vowels, so that a code spells no word; and none of the signs that are mistaken for others.
_SIGNS = "23456789BCDFGHJKMNPQRSTVWXZ"
_WORD = re.compile(r"[^\W_]+")
_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[A-Za-z]{2,12}\b"
)
# Numbers, signs and single letters, with too few digits together or in all for an ID or a date.
_SHORT_ANSWER = re.compile(r"(?!.*[^\W\d]{2}|.*\d{5}|.*\d+[-./]\d+[-./]\d).{0,9}")
_SHORTEST_WORD, _SHORTEST_NUMBER = 3, 5  # Shorter ones turn up in text by chance.
_SMALLEST_GROUP = 3  # A value that fewer students share, such as a birthday, points to them.
_MOST_GROUPS = 30  # A column with more values than this measures something.


def students_with(texts: Coded, students: Coded) -> np.ndarray:
    """For each distinct text, how many students have it."""
    pairs = Groups.by(texts.codes, students.codes)
    return np.bincount(texts.codes[pairs.first], minlength=len(texts.names))


def forms_groups(texts: Coded, students: Coded) -> bool:
    """Whether a column has a few values, each of them shared by several students."""
    sizes = students_with(texts, students)[texts.names != ""]
    return 1 < len(sizes) <= _MOST_GROUPS and bool(sizes.min() >= _SMALLEST_GROUP)


def without_own_words(answers: Coded, students: Coded) -> Coded:
    """A numbered stand-in for each answer that one student alone gave, unless it is a short sum."""
    alike = recoded(answers.codes, map(_alike, answers.names))
    is_own = np.zeros(len(answers.names), dtype=bool)
    is_own[answers.codes] = students_with(alike, students)[alike.codes] == 1
    texts = (
        f"(own answer {number})" if own and not _SHORT_ANSWER.fullmatch(text) else text
        for number, (text, own) in enumerate(zip(answers.names, is_own, strict=True), 1)
    )
    return recoded(answers.codes, texts)


def read_key(sheet: Sheet) -> dict[str, dict[str, str]]:
    """Codes by name: the students' under "", and each column's groups under its heading."""
    name_at, code_at = map(sheet.find, KEY_HEADINGS)
    if name_at is None or code_at is None:
        raise InputError(
            f"{sheet.name} is not a key: it needs the columns Student and Code. Use the Key that "
            "Anonymise gave last time."
        )
    cells = sheet.read()
    group_at = sheet.find(GROUP_HEADING)
    columns = [""] * len(cells) if group_at is None else cells.text(group_at).cells()
    rows = zip(cells.text(name_at).cells(), cells.text(code_at).cells(), columns, strict=True)
    key: dict[str, dict[str, str]] = {}
    for index, (name, code, column) in enumerate(rows):
        if not name:
            continue
        gives_name_away = not column and _alike(code) == _alike(name)
        if gives_name_away or not re.fullmatch(r"[\w -]{1,40}", code):
            raise cells.error(index, code_at, "a code is a short word, unlike the name.")
        if key.setdefault(column, {}).setdefault(name, code) != code:
            raise cells.error(index, name_at, f"'{name}' has two codes. Keep one.")
    return key


def group_codes(values: Iterable[str], known: Mapping[str, str]) -> dict[str, str]:
    """The known codes, and G1, G2 and so on for new values.

    Codes sort as the values do, so that analyses list and compare the groups in the same order.
    """
    new = sorted({*values} - {"", *known}, key=natural_key)
    width = len(str(len(new) + len(known)))
    numbered = (f"G{number:0{width}}" for number in count(1))
    free = (code for code in numbered if code not in known.values())
    return {**known, **dict(zip(new, free, strict=False))}


def assign_codes(
    names: Iterable[str], known: Mapping[str, str], spare: Mapping[str, str]
) -> dict[str, str]:
    """Each name's code: the one that is `known`, or else a `spare` one, or else a new one.

    Codes are drawn at random, never computed from a name, so that no class list gives them away.
    """
    names = [name for name in names if name]
    taken = {*known.values()}
    spare = {name: code for name, code in spare.items() if code not in taken}
    # A key that has been through a spreadsheet has 7 for 007.
    alike = {_alike(name): known[name] for name in known.keys() - {*names}}
    taken.update(spare.values())
    codes = {}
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
            phrases = self._phrases.get(word[0].casefold())
            if phrases:
                following = tuple(each[0].casefold() for each in found[index : index + 8])
                for size in range(2, len(following) + 1):
                    if following[:size] in phrases:
                        code, end = phrases[following[:size]], found[index + size - 1].end()
            if code and "\n" not in text[word.start() : end]:  # programs keep their line numbers
                pieces += [text[done : word.start()], code]
                done = end
        text = "".join(pieces) + text[done:]
        return _EMAIL.sub("address", text) if "@" in text else text

    def replace_in(self, texts: Coded, codes: Coded) -> Coded:
        """As `replace`, and also a first or last name alone where it is that row's student's."""
        texts = recoded(texts.codes, map(self.replace, texts.names))
        pairs = Groups.by(texts.codes, codes.codes)
        own = map(self._replace_own, texts.cells()[pairs.first], codes.cells()[pairs.first])
        return recoded(pairs.codes, own)

    def _replace_own(self, text: str, code: str) -> str:
        return _WORD.sub(lambda w: code if code in self._parts.get(w[0], ()) else w[0], text)


def _is_telling(word: str) -> bool:
    return len(word) >= (_SHORTEST_NUMBER if word.isdigit() else _SHORTEST_WORD)


def _alike(name: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return plain.lstrip("0") if plain.isdigit() else plain
