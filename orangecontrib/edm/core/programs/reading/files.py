"""Which files are students' programs, and which of them make one program together."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from posixpath import basename, dirname, splitext

from orangecontrib.edm.core.programs.languages import LANGUAGES, PYTHON, Language
from orangecontrib.edm.core.programs.reading.downloads import HandIn

LANGUAGE_OF = {x: each for each in LANGUAGES.values() for x in each.suffixes} | {".ipynb": PYTHON}
PROGRAM_SUFFIXES = tuple(LANGUAGE_OF)
HEADER_SUFFIX = ".h"
SOURCE_FOLDER = re.compile(r"/src(?=/).*(?=/)|/src(?=/)")

_MOST_PARTS = 30
_SCAFFOLDING = re.compile(r"(?:^|/)(conftest\.py|setup\.py|(package|module)-info\.java)$")
_NAMED_AS_TEST = re.compile(r"(?i:(?:^|[/_-])tests?(?:[/_.-]|\d))|Test(?:s|er)?\.|(?:^|/)Test[A-Z]")
_WRITTEN_AS_TEST = re.compile(
    r"^\s*(?:def test|(?:import|from) (?:unittest|pytest)|import (?:static )?org\.junit"
    r"|#include [<\"](?:unity|check|criterion|CUnit|cmocka))",
    re.MULTILINE,
)
_IMPORTS = re.compile(r'^[ \t]*(?:from|import|#[ \t]*include[ \t]*")([\w ,./-]+)', re.MULTILINE)
_DECLARED = re.compile(r"\b(?:class|interface|enum|record)\s+(\w+)")

Code = Callable[[str], str]


def stem(path: str) -> str:
    """A file's name without its suffix, or the -1 that Canvas adds when it is handed in again."""
    return re.sub(r"-\d$", "", splitext(basename(path))[0])


def language_of(path: str) -> Language:
    return LANGUAGE_OF.get(splitext(path)[1].lower(), LANGUAGES["c"])  # only headers are unlisted


def supplied_files(paths: list[str], handed_in: Mapping[str, HandIn], code: Code) -> set[str]:
    """The tests and the scaffolding, and what students all handed in unchanged."""
    supplied, namesakes = set(), defaultdict(list)
    for path in paths:
        name = handed_in[path].file if handed_in else path
        if (
            _SCAFFOLDING.search(name)
            or (name.endswith("__init__.py") and not code(path).strip())
            or (_NAMED_AS_TEST.search(name) and _WRITTEN_AS_TEST.search(code(path)))
        ):
            supplied.add(path)
        else:
            namesakes[basename(name)].append(path)
    if len(supplied) == len(paths):  # then writing tests was the exercise
        return set()

    unchanged = set()
    for group in (group for group in namesakes.values() if len(group) >= 3):
        usual, count = Counter(map(code, group)).most_common(1)[0]
        if usual.strip() and count >= max(3, 0.8 * len(group)):
            unchanged |= {path for path in group if code(path) == usual}

    # Whoever handed in nothing else handed in a program, even if it is the same as everyone's.
    owner = {
        path: handed_in[path].submission if handed_in else _project_folder(path) for path in paths
    }
    with_own = {owner[path] for path in paths if path not in supplied and path not in unchanged}
    return supplied | {path for path in unchanged if owner[path] in with_own}


def _project_folder(path: str) -> str:
    return re.sub(r"/tests?$", "", dirname(SOURCE_FOLDER.sub("", path)))


def linked_files(paths: list[str], code: Code) -> list[list[str]]:
    """Each program's files, its main file first. A folder is one program if that uses the rest."""
    folders = defaultdict(list)
    for path in paths:
        folders[_project_folder(path)].append(path)
    programs = []
    for files in folders.values():
        is_small = 1 < len(files) <= _MOST_PARTS
        if is_small and len(main := main_files({x: stem(x) for x in files}, code)) == 1:
            programs.append([*main, *(path for path in files if path not in main)])
        else:
            programs += [[path] for path in files if not path.lower().endswith(HEADER_SUFFIX)]
    return sorted(programs)


def main_files(stems: Mapping[str, str], code: Code) -> list[str]:
    """The files that none of the others uses. `stems` has the name that each goes by in code."""
    used: set[str] = set()
    for path in stems:
        text = code(path)
        if path.lower().endswith(".java"):  # its classes need no import to use one another
            names = {*re.findall(r"\b[A-Z]\w*", text)} - {*_DECLARED.findall(text)}
        else:
            names = {*re.findall(r"[\w-]+", " ".join(_IMPORTS.findall(text)))}
        used |= names - {stems[path]}
    return [p for p in stems if stems[p] not in used and not p.lower().endswith(HEADER_SUFFIX)]
