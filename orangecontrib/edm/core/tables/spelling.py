"""Names that were typed by hand, now with capitals and now without."""

from collections.abc import Iterable

from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import recoded
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import listed


def usual_spellings(names: Iterable[str], what: str, account: ReadingNotes) -> dict[str, str]:
    """For each name that an earlier one matches but for letter case, that earlier one."""
    first: dict[str, str] = {}
    spellings = {}
    for name in names:
        usual = first.setdefault(name.casefold(), name)
        if usual != name and _looks_typed(name) and _looks_typed(usual):
            spellings[name] = usual
    if spellings:
        account.notes.append(
            f"{what} that differ only in letter case count as one: {listed(spellings)}."
        )
    return spellings


def one_spelling(names: Coded, what: str, account: ReadingNotes) -> Coded:
    spellings = usual_spellings(names.names, what, account)
    return recoded(names.codes, (spellings.get(name) or name for name in names.names))


def _looks_typed(name: str) -> bool:
    """Identifiers that a program made, such as aXb7 and AxB7, do differ by letter case."""
    return all(word[1:] in (word[1:].lower(), word[1:].upper()) for word in name.split())
