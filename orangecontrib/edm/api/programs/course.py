"""Feedback on a class's programs, for one exercise or for a whole course."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from Orange.data import Table

from orangecontrib.edm.api.logs.step_log import read_step_log
from orangecontrib.edm.api.programs import feedback_tables as tables
from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.kit import FeedbackKit, exercises_of, feedback_kit
from orangecontrib.edm.api.tables import TableLike, as_table, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import (
    PathLike,
    file_names,
    make_folder,
    note_input,
    replacing_report,
)
from orangecontrib.edm.core.programs.feedback import comment_sheet, handouts
from orangecontrib.edm.core.programs.feedback.advice import Advice
from orangecontrib.edm.core.programs.feedback.habits import kinds_by_student, summary, tries
from orangecontrib.edm.core.programs.languages.checks import Kind
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed

MAX_EXERCISES = 200


class CourseFeedback:
    """Made by `course_feedback`. Changes to the names and hints of its `kits` show at once."""

    def __init__(self, advice: Sequence[Advice], notes: Sequence[str] = ()) -> None:
        self.advice = advice
        #: What the user should know.
        self.notes = list(notes)
        #: By exercise.
        self.kits = {each.kit.exercise: FeedbackKit(each.kit) for each in advice}

    def summary(self) -> str:
        """What was found, in one sentence."""
        return summary(self.advice)

    def feedback(self, *, show_fix: bool = False) -> Table:
        """A row for each thing that a student is told."""
        return tables.feedback_table(self.advice, show_fix)

    def program_table(self) -> Table:
        """A row for each program, whose "Status" says whether the teacher is "to look at" it."""
        return tables.program_table(self.advice)

    def mistake_table(self) -> Table:
        """Each exercise's mistakes, ranked by students affected, each with an example."""
        return tables.mistake_table(self.advice)

    def student_table(self) -> Table:
        """Students by kinds of mistake: in how many exercises each student made each kind."""
        made: dict[str, list[Kind]] = defaultdict(list)
        for advice in self.advice:
            for student, found in kinds_by_student(advice).items():
                made[student] += found or ()
        students = sorted(made, key=str.casefold)
        kinds = [kind for kind in Kind if any(kind in own for own in made.values())]
        counts = {k.value: np.array([made[each].count(k) for each in students]) for k in kinds}
        return make_table("Students", {names.STUDENT: students} | counts)

    def step_table(self) -> Table:
        """A step for each student, exercise and kind of mistake, which is the step's KC.

        A step is incorrect if any of the student's programs for the exercise has such a mistake.
        There is none where their code gave no chance to make it, as with no input to read.
        """
        steps = [
            (student, kind, advice.kit.exercise, made)
            for advice in self.advice
            for student, own in tries(advice).items()
            for kind, made in own.items()
        ]
        seen = {kind for _, kind, _, made in steps if made}
        rows = [
            (student, kind.value, f"{exercise}: {kind}", INCORRECT if made else CORRECT)
            for student, kind, exercise, made in steps
            if kind in seen
        ]
        if not rows:
            raise InputError("No mistake was found, so there are no steps.")
        headings = names.STUDENT, "Kind of Mistake", "Item", "Outcome"
        log = make_table(
            "Steps", dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True))
        )
        return read_step_log(log, *headings[:2], "Outcome", "Item", "", kc_separator="~~")

    def write_pages(
        self,
        path: PathLike,
        *,
        show_fix: bool = False,
        replace: bool = False,
        progress: Progress = no_progress,
    ) -> list[Path]:
        """A page for each student, on their last program: in a folder, or all in one .html file.

        Earlier pages are replaced only with `replace`, as are earlier comments and lectures.
        """
        return handouts.write_pages(self.advice, path, show_fix, replace, progress)

    def write_comments(
        self,
        path: PathLike,
        grade_sheet: PathLike | None = None,
        *,
        show_fix: bool = False,
        replace: bool = False,
    ) -> list[str]:
        """A CSV file with one comment for each student, on their last program.

        With a `grade_sheet`, such as Moodle's grading worksheet, it is a copy of that sheet with
        the comments added. The students who could not be given a row of it are returned.
        """
        comments = handouts.comments(self.advice, show_fix)
        if grade_sheet is not None:
            note_input(grade_sheet)
        with replacing_report(path, replace=replace) as draft:
            if grade_sheet is not None:
                return comment_sheet.write_into(comments, grade_sheet, draft)
            comment_sheet.write_plain(comments, draft)
        return []

    def write_lecture(self, path: PathLike, *, replace: bool = False) -> None:
        """A page with each exercise's five most common mistakes, and no names."""
        handouts.write_lecture(self.advice, path, replace)

    def save_kits(self, folder: PathLike) -> list[Path]:
        """A file for each exercise's kit, named after the exercise."""
        make_folder(folder)
        files = [Path(folder, name) for name in file_names(self.kits, ".json")]
        for kit, file in zip(self.kits.values(), files, strict=True):
            kit.save(file)
        return files


def course_feedback(
    programs: TableLike,
    kits: Iterable[FeedbackKit] = (),
    *,
    learn: bool = True,
    known_names: Iterable[str] | str = (),
    progress: Progress = no_progress,
) -> CourseFeedback:
    """Feedback on all the programs, with a kit for each value of the column "Exercise".

    Parameters
    ----------
    kits : earlier kits, matched to exercises by name. One kit and one exercise need no name.
    learn : whether these kits also learn from the programs. They are not changed themselves.
    known_names : names that the course supplies, which are not to count as undefined.
    """
    data, kits = as_table(programs), list(kits)
    exercises = exercises_of(data)
    if not exercises:
        raise InputError("There are no programs.")
    if len(exercises) > MAX_EXERCISES:
        raise InputError(f"There are over {MAX_EXERCISES} exercises. Select some of them.")
    earlier = {kit.kit.exercise: kit for kit in kits}
    if len(kits) == len(exercises) == 1:
        earlier = dict.fromkeys(exercises, kits[0])
    advice, notes, done = [], [], 0
    if unused := [name or "(unnamed)" for name in earlier if name not in exercises]:
        notes.append(f"No exercise here has the name of these kits: {listed(unused)}.")
    for exercise, rows in exercises.items():
        own = data if len(exercises) == 1 else data[rows]
        step = part_of(progress, done / len(data), (done := done + len(rows)) / len(data))
        kit = earlier.get(exercise)
        if kit is not None and not kit.suits(own):
            which = f"of {exercise} " if exercise else ""
            notes.append(f"The kit is not used, as the programs {which}are unlike those it knows.")
            kit = None
        if kit is None:
            kit = feedback_kit(own, known_names=known_names, progress=part_of(step, 0, 0.9))
        else:
            kit = kit.copy(known_names)
            kit = kit.with_programs(own, part_of(step, 0, 0.9)) if learn else kit
            kit.kit.exercise = exercise or kit.kit.exercise
        advice.append(kit.advice(own, part_of(step, 0.9 * bool(kit.kit.recent), 1)))
    if ungraded := [each.kit.exercise for each in advice if not each.kit.knowledge.graded]:
        where = f" for {listed(ungraded)}" if len(advice) > 1 else ""
        notes.append(
            f"No program{where} is known to be correct, so only faults that show in the code "
            "itself are told. Add grades in the Program Reader, or open an earlier kit."
        )
    return CourseFeedback(advice, notes)
