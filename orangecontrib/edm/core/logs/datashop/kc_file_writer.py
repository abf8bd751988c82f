"""Writing a KC model as a file that DataShop imports and that our reader reads back."""

import re

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, replacing
from orangecontrib.edm.core.logs.datashop.export import PLACE_HEADINGS
from orangecontrib.edm.core.logs.datashop.kc_file import STEP_ID, KCFile, look_up, step_keys
from orangecontrib.edm.core.logs.step_log import Places
from orangecontrib.edm.core.students.kcs import split_kcs
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups
from orangecontrib.edm.core.words import counted

_BREAKS = re.compile(r"[\t\r\n]")
_MODEL_NAME = re.compile(r"[A-Za-z0-9_ -]{1,50}")


def write_kc_file(
    path: PathLike, model: str, places: Places, cells: Coded, template: KCFile | None
) -> list[str]:
    """Write a row for each of the template's steps or, without one, for each of ours.

    Returns what the user should know, in sentences.
    """
    if not _MODEL_NAME.fullmatch(model) or model != model.strip():
        raise InputError(
            f"DataShop will not take a skill model named '{model}'. Name it with up to 50 letters "
            "(A to Z), digits, spaces, _ and -."
        )
    if template is not None and (template.step_ids is None or template.places.step is None):
        raise InputError(
            f"{template.name} cannot give the Step IDs: it needs the columns '{STEP_ID}', "
            "'Problem Name' and 'Step Name'. Export a KC model of this data set from DataShop."
        )
    ours, theirs = step_keys(places, places if template is None else template.places)
    distinct = Groups.by(ours.codes, cells.codes).first
    ours, cells = ours.take(distinct), cells.take(distinct)
    notes = _notes(ours, theirs, cells, template)

    if template is None:
        rows = Groups.by(theirs.codes).first
        columns = dict(zip(PLACE_HEADINGS, places.take(rows).parts(), strict=True))
        theirs = theirs.take(rows)
    else:
        parts = template.step_ids, *template.places.parts()
        columns = dict(zip((STEP_ID, *PLACE_HEADINGS), parts, strict=True))
    named = {heading: part.cells() for heading, part in columns.items() if part is not None}
    lists = [split_kcs(cell) for cell in look_up(theirs, ours, cells).cells()]
    width = max(1, *map(len, lists))
    lines = [[*named, *[f"KC ({model})"] * width]]
    for *place, kcs in zip(*named.values(), lists, strict=True):
        lines.append([*place, *map(_checked, kcs), *[""] * (width - len(kcs))])
    if template is not None and (quoted := [kc for kcs in lists for kc in kcs if _is_wrapped(kc)]):
        notes.append(
            f"DataShop keeps the quotes around {quoted[0]}, but the DataShop Reader drops them, as "
            "spreadsheets do. For the reader, save without the export."
        )
    cell = _for_our_reader if template is None else _for_datashop
    text = "".join("\t".join(map(cell, line)) + "\n" for line in lines)
    with replacing(path, "skills") as draft:
        draft.write_text(text, encoding="utf-8", newline="")
    return notes


def _notes(ours: Coded, theirs: Coded, cells: Coded, template: KCFile | None) -> list[str]:
    notes = []
    if template is None:
        notes.append("DataShop cannot import it: give your KC model export for the Step IDs.")
    else:
        lost, extra = len({*ours.names} - {*theirs.names}), len({*theirs.names} - {*ours.names})
        if lost:
            raise InputError(
                f"{template.name} lacks {lost:,} of the {len(ours.names):,} steps, so their skills "
                "would be lost. Export a KC model of this data set from DataShop again."
            )
        if extra:
            notes.append(
                f"No skill is given to {counted(extra, 'step')} that only {template.name} has."
            )
    return notes + varied_note(Groups.by(ours.codes), cells)


def varied_note(questions: Groups, cells: Coded) -> list[str]:
    """A file has one row for a question, so it is given the KCs of all its rows."""
    sets = Coded.of(np.array([str(sorted(split_kcs(cell))) for cell in cells.names], dtype=object))
    varied = int(questions.varies(sets.codes[cells.codes]).sum())
    note = f"The skills of {counted(varied, 'question')} differ between rows, and all are written."
    return [note] if varied else []


def _checked(kc: str) -> str:
    if kc.startswith("="):
        raise InputError(f"A spreadsheet would run the skill '{kc}' as a formula. Rename it.")
    return kc


def _is_wrapped(text: str) -> bool:
    return text.startswith('"') and text.endswith('"')


def _for_datashop(text: str) -> str:
    """Its importer splits on tabs and never unquotes. It goes by the Step ID, not by the names."""
    return _BREAKS.sub(" ", text)


def _for_our_reader(text: str) -> str:
    """Quotes stay bare here too, unless the cell would be read as one that they only wrap."""
    if _BREAKS.search(text) or _is_wrapped(text) or (text.startswith('"') and text.count('"') % 2):
        return '"' + text.replace('"', '""') + '"'
    return text
