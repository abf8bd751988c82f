"""DataShop's KC model files: a row for each distinct step, with its KCs in one or more models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, reading_as, replacing
from orangecontrib.edm.core.logs.datashop.export import PLACE_HEADINGS, kc_columns, read_places
from orangecontrib.edm.core.logs.kc_model import KCModel, unite_columns, unite_rows
from orangecontrib.edm.core.logs.step_log import Places, StepLog
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.kcs import split_kcs
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import open_sheet
from orangecontrib.edm.core.words import counted

STEP_ID = "Step ID"
_PLACEHOLDER = "new kc model name"
_BREAKS = re.compile(r"[\t\r\n]")
_MODEL_NAME = re.compile(r"[A-Za-z0-9_ -]{1,50}")


@dataclass(frozen=True)
class KCFile:
    """`step_ids` is None in a file made by hand; `places` is empty in one with only Step IDs."""

    name: str
    step_ids: Coded | None
    places: Places
    models: dict[str, Coded]


@reading_as("skills")
def read_kc_file(path: PathLike, encoding: str | None = None) -> KCFile:
    """Read a KC model file. It need have no model, as when it serves as a template."""
    sheet = open_sheet(path, (STEP_ID, *PLACE_HEADINGS), encoding=encoding)
    step_id, *place = (sheet.find(heading) for heading in (STEP_ID, *PLACE_HEADINGS))
    if step_id is None and None in place[1:]:
        raise InputError(
            f"{sheet.name} is not a KC model file: it needs the column '{STEP_ID}', or both "
            "'Problem Name' and 'Step Name'. Export one from DataShop's KC Models page."
        )
    columns = kc_columns(sheet)
    found = [column for column in (step_id, *place) if column is not None]
    cells = sheet.read([*found, *chain(*columns.values())])
    ReadingNotes().require_rows(cells)
    models = {name: unite_columns([*map(cells.text, some)]) for name, some in columns.items()}
    return KCFile(
        sheet.name,
        None if step_id is None else cells.text(step_id),
        read_places(sheet, cells),
        {
            name: kcs
            for name, kcs in models.items()
            if name.casefold() != _PLACEHOLDER or not kcs.is_blank().all()
        },
    )


def step_keys(ours: Places, theirs: Places) -> tuple[Coded, Coded]:
    """For the rows of two tables, texts that are equal where the rows are about the same step."""
    with_hierarchy = ours.hierarchy is not None and theirs.hierarchy is not None

    def keys(places: Places) -> Coded:
        if places.problem is None or places.step is None:
            raise InputError(
                "A KC model file is matched to steps by the columns 'Problem Name' and "
                "'Step Name', and one of them is missing."
            )
        parts, hierarchy = [places.problem, places.step], places.hierarchy
        if with_hierarchy and hierarchy:
            # Model files write "(Unit) Area" for "Unit Area", and letter case varies.
            plain = (re.sub(r"[\s(),]+", " ", name).strip().casefold() for name in hierarchy.names)
            parts.append(recoded(hierarchy.codes, plain))
        return joined(parts, "\t".join)

    return keys(ours), keys(theirs)


def look_up(wanted: Coded, keys: Coded, kcs: Coded) -> Coded:
    """For each wanted key, the KCs of all rows with that key; none if there is no such row."""
    groups = Groups.by(keys.codes)
    united = unite_rows(groups, kcs)
    found = positions(wanted.names, keys.names[keys.codes[groups.first]])
    return recoded(wanted.codes, np.append(united.cells(), "")[found])


def apply_kc_files(
    log: StepLog, files: Sequence[KCFile], progress: Progress = no_progress
) -> StepLog:
    """The log with the files' models added, and their opportunities counted."""
    models, notes = dict(log.models), list(log.account.notes)
    for file in files:
        places, file_models = _located(file, files)
        ours, theirs = step_keys(log.places, places)
        missing = np.count_nonzero(positions(ours.names, theirs.names) < 0)
        if missing == len(ours.names):
            raise InputError(
                f"No step of {file.name} is in {log.name}: they differ in hierarchy, problem or "
                "step names. Choose a KC model file of the same data set."
            )
        if missing:
            notes.append(
                f"{file.name} lacks {missing:,} of the {len(ours.names):,} distinct steps."
            )
        repeated = len(theirs) - len(theirs.names)
        if repeated:
            notes.append(
                f"A step gets further skills from {counted(repeated, 'more row')} of {file.name}."
            )
        for index, (name, kcs) in enumerate(file_models.items()):
            progress(index / len(file_models))
            if name in models:
                notes.append(f"The KC model '{name}' is replaced by the one in {file.name}.")
            models[name] = KCModel.counted(look_up(ours, theirs, kcs), log.students, log.order)
    return replace(log, models=models, account=replace(log.account, notes=notes))


def _located(file: KCFile, files: Sequence[KCFile]) -> tuple[Places, dict[str, Coded]]:
    """A file's steps and models. One with only Step IDs borrows the steps of another file."""

    def names_steps(other: KCFile) -> bool:
        return other.places.problem is not None and other.places.step is not None

    if file.step_ids is None or names_steps(file):
        return file.places, file.models
    for other in filter(names_steps, files):
        ids = other.step_ids
        if ids is not None:
            models = {name: look_up(ids, file.step_ids, kcs) for name, kcs in file.models.items()}
            return other.places, models
    raise InputError(
        f"{file.name} names steps only by '{STEP_ID}', which exports of students' work do not "
        "have. Add a KC model file as DataShop exports it, with 'Problem Name' and 'Step Name'."
    )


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
    quoted = [kc for kcs in lists for kc in kcs if _is_wrapped(kc)]
    if template is not None and quoted:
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
