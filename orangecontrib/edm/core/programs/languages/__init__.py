"""The programming languages that are understood. A new one is a file and an entry in the list."""

from collections.abc import Iterable

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages.c import C
from orangecontrib.edm.core.programs.languages.java import JAVA
from orangecontrib.edm.core.programs.languages.language import Language
from orangecontrib.edm.core.programs.languages.outline import MAX_CHARACTERS
from orangecontrib.edm.core.programs.languages.python import PYTHON

LANGUAGES: dict[str, Language] = {each.name: each for each in (PYTHON, C, JAVA)}
PROGRAM_SUFFIXES = tuple(suffix for each in LANGUAGES.values() for suffix in each.suffixes)
HEADER_SUFFIXES = tuple(suffix for each in LANGUAGES.values() for suffix in each.header_suffixes)

_BY_SUFFIX = {
    suffix: each for each in LANGUAGES.values() for suffix in each.suffixes + each.header_suffixes
}
_SAMPLED_PROGRAMS = 20


def language_named(name: str) -> Language:
    language = LANGUAGES.get(str(name).strip().lower())
    if language is None:
        raise InputError(f"There is no language '{name}'. Choose from: {', '.join(LANGUAGES)}.")
    return language


def language_of_file(name: str) -> Language | None:
    return _BY_SUFFIX.get(name[name.rfind(".") :].lower())


def detect_language(codes: Iterable[str], prefer: Language | None = None) -> Language:
    """The language whose parser accepts most of a sample of the programs.

    A telltale sign, such as ``#include``, counts for as much as being accepted. Of languages that
    do equally well, the result is `prefer` or else the first in the list.
    """
    usable = [code for code in dict.fromkeys(codes) if 0 < len(code) <= MAX_CHARACTERS]
    sample = usable[:: len(usable) // _SAMPLED_PROGRAMS + 1]

    def votes(language: Language) -> tuple[int, bool]:
        signs = sum(bool(language.telltale.search(code[:2000])) for code in sample)
        return signs + sum(map(language.accepts, sample)), language is prefer

    return max(LANGUAGES.values(), key=votes)
