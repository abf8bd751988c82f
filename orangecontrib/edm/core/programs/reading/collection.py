"""Programs that are files, in a teacher's own folders or as a platform exports them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from posixpath import basename, dirname

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import (
    HEADER_SUFFIXES,
    PROGRAM_SUFFIXES,
    Language,
    language_of_file,
)
from orangecontrib.edm.core.programs.reading import files, results
from orangecontrib.edm.core.programs.reading.archive import Archive
from orangecontrib.edm.core.programs.reading.grades import apply_grades
from orangecontrib.edm.core.programs.reading.paths import (
    CoursePlatform,
    HandIn,
    Place,
    places_of,
    recognise,
)
from orangecontrib.edm.core.programs.reading.submissions import (
    ExerciseChoice,
    ProgramOptions,
    Submissions,
    ranks_by_student,
    same_exercise,
)
from orangecontrib.edm.core.programs.reading.texts import UNREAD_SUFFIXES
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.tables.sheet import listed

# These are archives, programs in languages that are not read, and programs saved as documents.
_MAY_HOLD_CODE = re.compile(
    r"(?i)\.(zip|rar|7z|tar|t?gz|jar|pyw|py3)$"
    rf"|({'|'.join(map(re.escape, UNREAD_SUFFIXES))})$"
    rf"|({'|'.join(map(re.escape, PROGRAM_SUFFIXES))})\.\w+$"
)


def open_students_zips(archive: Archive) -> None:
    """Where there is a zip from each student, look inside."""
    zips = archive.ending_in(".zip")
    if zips:
        has_programs = archive.ending_in(*PROGRAM_SUFFIXES)
        archive.open_inner_zips(recognise(archive.name, zips)[1] if has_programs else zips)


def read_files(archive: Archive, options: ProgramOptions, progress: Progress) -> Submissions:
    options.refuse("code", because=f"the programs in {archive.name} are files")

    @cache
    def code(path: str) -> str:
        progress(min(code.cache_info().currsize / len(archive.files), 1))
        return archive.code(path)

    every = archive.ending_in(*PROGRAM_SUFFIXES, *HEADER_SUFFIXES)
    platform, handed_in = recognise(archive.name, every)
    supplied = files.supplied_files([*handed_in] or every, handed_in, code)
    language, paths = _one_language([p for p in handed_in or every if p not in supplied], options)
    if platform is None:
        programs, parts = files.linked_files(paths, code), dict[str, int]()
        places = places_of([main for main, *_ in programs]) if programs else []
    else:
        programs, parts = _submitted(paths, handed_in, platform, options, code)
        places = _platform_places([handed_in[main] for main, *_ in programs], platform)
    if not programs:
        raise InputError(f"{archive.name} holds no program, only {listed(every, most=4)}.")

    part = next((name for name in parts if same_exercise(name, options.exercise)), None)
    choice = ExerciseChoice.of([part or place.exercise for place in places], options.exercise)
    chosen, places = [programs[row] for row in choice.rows], [places[row] for row in choice.rows]
    students = np.array([place.student for place in places], object)
    own_names = {path: each.file for path, each in handed_in.items()}
    joined = [files.joined((own_names.get(p, p), code(p)) for p in each) for each in chosen]
    found = Submissions(
        choice,
        [main for main, *_ in chosen],
        [text for text, _ in joined],
        np.array([place.verdict for place in places]),
        {"Student": students, "Files": np.array([starts for _, starts in joined], object)},
        language=language,
        parts=parts,
        attempts=ranks_by_student(students, choice, np.array([p.order for p in places])),
    )
    if platform is not None:
        found.notes.append(f"This is a download from {platform.name}.")
    if any(len(program) > 1 for program in chosen):
        found.notes.append("Where a student has several files, they are joined into one program.")
    if not np.isnan(found.verdicts).all():
        found.notes.append("Verdicts are from the names of the folders.")
    records = _identify(found, archive, [handed_in[name] for name in found.names if handed_in])
    used = {apply_grades(found, archive, options, records), *(p for each in programs for p in each)}
    _tell_namesakes_apart(found, [handed_in[name].id for name in found.names if handed_in])
    _tell_unread(found, archive, used, supplied)
    return found


def _one_language(paths: list[str], options: ProgramOptions) -> tuple[Language | None, list[str]]:
    """The language chosen, or that of most files, and the files to read in it."""
    languages = [*map(language_of_file, paths)]
    counts = Counter(languages)
    language = options.language or max(counts, key=counts.__getitem__, default=None)
    kept = [path for path, its in zip(paths, languages, strict=True) if its is language]
    return language, kept or paths


def _submitted(
    paths: list[str],
    handed_in: dict[str, HandIn],
    platform: CoursePlatform,
    options: ProgramOptions,
    code: files.Code,
) -> tuple[list[list[str]], dict[str, int]]:
    """Each submission's files, and how many students have each file that can be read alone."""
    if platform.grades_each_file:
        return [[path] for path in paths], {}
    submissions: dict[str, dict[str, str]] = defaultdict(dict)
    named = defaultdict(list)
    for path in paths:
        submissions[handed_in[path].submission][path] = name = files.stem(handed_in[path].file)
        if not files.is_header(path):
            named[name].append([path])
    named_alike = {name: each for name, each in named.items() if 2 * len(each) > len(submissions)}
    parts = {name: len(each) for name, each in named_alike.items() if len(named_alike) > 1}
    for name in parts:
        if same_exercise(name, options.exercise):
            return named[name], parts
    programs = []
    for some in submissions.values():
        main = files.main_files(some, code) if len(some) > 1 else []
        programs.append([*main, *(path for path in some if path not in main)])
    return programs, parts


def _platform_places(handed_in: list[HandIn], platform: CoursePlatform) -> list[Place]:
    """Folders above the submissions may still name verdicts, or several exercises."""
    places = places_of([f"{dirname(each.submission)}/file".lstrip("/") for each in handed_in])
    for place, each in zip(places, handed_in, strict=True):
        place.exercise = each.exercise or place.exercise or place.student
        if platform.grades_each_file:
            place.exercise += f"/{files.stem(each.file)}"
        place.student = each.student or basename(each.submission)
        place.order = float(each.time.replace("-", "") or "nan")
    return places


def _identify(
    found: Submissions, archive: Archive, handed_in: list[HandIn]
) -> list[results.GradescopeRecord | None]:
    """Note what a sheet of grades may call each program, and return Gradescope's records."""
    known = results.gradescope_records(archive, {each.submission for each in handed_in})
    records = [known.get(each.submission) for each in handed_in]
    for index, (each, record) in enumerate(zip(handed_in, records, strict=True)):
        names = [basename(each.submission), *(record.names if record else ())]
        found.aliases.append(names)
        if record:
            found.extras["Student"][index] = record.student or found.extras["Student"][index]
            found.tests[index] = record.tests
    return records


def _tell_namesakes_apart(found: Submissions, ids: list[str]) -> None:
    """Add the platform's number to a name that students share, as all do in blind marking."""
    students = found.extras["Student"]
    rows = [*zip(students, found.choice.labels, ids, strict=False)]
    counts = Counter((student, exercise) for student, exercise, _ in {*rows})
    for index, (student, exercise, number) in enumerate(rows):
        if counts[student, exercise] > 1:
            students[index] = f"{student} ({number})"


def _tell_unread(
    found: Submissions, archive: Archive, used: set[str | None], supplied: set[str]
) -> None:
    if supplied:
        found.notes.append(f"Tests, copies and starter files are not read: {_kinds(supplied)}.")
    unread = [name for name in archive.files if name not in used and name not in supplied]
    programs = {*archive.ending_in(*PROGRAM_SUFFIXES)}
    left = [name for name in unread if name in programs]
    others = {name for name in unread if not name.endswith(results.METADATA)} - programs
    packed = sorted(filter(_MAY_HOLD_CODE.search, others))
    others.difference_update(packed)
    if left and not found.parts:
        found.warnings.append(
            f"These are in another language, or in no student's submission, and are not read: "
            f"{listed(left, most=4)}. Choose the language, or the folder that holds them."
        )
    if packed:
        found.warnings.append(
            f"These may hold programs, but are not read: {listed(packed, most=4)}. Unpack them, "
            f"or save them as one of: {listed(PROGRAM_SUFFIXES)}."
        )
    if others:
        found.notes.append(f"Not programs, so not read: {_kinds(others)}.")
    found.warnings += archive.warnings
    if archive.links:
        found.warnings.append(f"Links to other files are not read: {listed(archive.links, 4)}.")


def _kinds(paths: Iterable[str]) -> str:
    return listed(sorted({*map(basename, paths)}), most=4)
