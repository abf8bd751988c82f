"""Feedback on a class's programs, for one exercise or for a whole course."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from Orange.data import Table

from orangecontrib.edm.api.programs import feedback_tables as tables
from orangecontrib.edm.api.programs.kit import FeedbackKit, exercises_of, feedback_kit
from orangecontrib.edm.api.programs.reading import ProgramWarning
from orangecontrib.edm.api.tables import TableLike, as_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import (
    PathLike,
    file_names,
    make_folder,
    note_input,
    replacing_report,
)
from orangecontrib.edm.core.programs.feedback import comment_sheet
from orangecontrib.edm.core.programs.feedback.advice import ProgramAdvice
from orangecontrib.edm.core.programs.feedback.notes import own_group, personal, unticking
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.reports.programs import pages, teacher

MAX_EXERCISES = 200


class CourseFeedback:
    """Made by `course_feedback`. Changes to the names and hints of its `kits` show at once.

    Attributes
    ----------
    kits : dict
        Each exercise's `FeedbackKit`, by the exercise's name.
    notes : list of str
        What the user should know.

    Examples
    --------
    >>> course = course_feedback(read_program_sample("Average of the Marks (Java)")[:30])
    >>> course.write_pages("pages")[0].name
    'Student 001.html'
    """

    def __init__(self, advice: Sequence[ProgramAdvice], notes: Sequence[str] = ()) -> None:
        self.advice = advice
        self.notes = list(notes)
        self.kits = {each.kit.exercise: FeedbackKit(each.kit) for each in advice}

    def summary(self) -> str:
        """What was found, in one sentence."""
        return teacher.summary(self.advice)

    def feedback(self, *, show_fix: bool = False) -> Table:
        """A row for each thing that a student is told."""
        return tables.feedback_table(self.advice, show_fix)

    def program_table(self) -> Table:
        """A row for each program, whose "Status" says whether the teacher is "to look at" it."""
        return tables.program_table(self.advice)

    def mistake_table(self) -> Table:
        """Each exercise's mistakes, ranked by students affected, each with an example."""
        return tables.mistake_table(self.advice)

    def group_table(self) -> Table:
        """A row for each member of each "Group" of wrong programs, the largest group first.

        Its "Sentence" says what the members share. A program may be in several groups.
        """
        return tables.group_table(self.advice)

    def comment(self, group: str, text: str, *, untick: Iterable[str] = ()) -> None:
        """Write to a "Group" of `group_table`, but for the programs named in `untick`."""
        for advice in self.advice:
            for each in advice.groups():
                if tables.group_label(advice, each.key) == group:
                    left_out = unticking(each.members, _keys(advice, untick))
                    return advice.kit.add_notes(left_out, {each.key: {"hint": text}})
        raise InputError(f"There is no group '{group}'. Give a 'Group' of group_table().")

    def comment_on(self, programs: str | Sequence[str], text: str, *, name: str = "") -> None:
        """Write to the author of one "Program", or make your own group of a list of them."""
        names = [programs] if isinstance(programs, str) else programs
        wanted = set(names)
        advice = max(self.advice, key=lambda own: sum(p.name in wanted for p in own.programs))
        keys = _keys(advice, names)
        if isinstance(programs, str):
            advice.kit.add_notes(personal(keys[0], text))
        else:
            advice.kit.add_notes(own_group(keys, name=name, hint=text))

    def student_table(self) -> Table:
        """Students by kinds of mistake: in how many exercises each student made each kind."""
        return tables.student_table(self.advice)

    def step_table(self) -> Table:
        """A step for each student, exercise and kind of mistake, which is the step's KC.

        A step is incorrect if any of the student's programs for the exercise has such a mistake.
        There is none where their code gave no chance to make it, as with no input to read.
        """
        return tables.step_table(self.advice)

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
        return pages.write_pages(self.advice, path, show_fix, replace, progress)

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
        the comments added. The students who could not be given a row of it are returned. Canvas
        imports no comments, so its gradebook gives a separate sheet, and a `ProgramWarning`.
        """
        if grade_sheet is None:
            with replacing_report(path, replace=replace) as draft:
                comment_sheet.write_plain(pages.comments(self.advice, show_fix), draft)
            return []
        unplaced, caution = self.fill_sheet(path, grade_sheet, show_fix, replace)
        if caution:
            warnings.warn(caution, ProgramWarning, stacklevel=2)
        return unplaced

    def fill_sheet(
        self, path: PathLike, grade_sheet: PathLike, show_fix: bool, replace: bool
    ) -> comment_sheet.FilledSheet:
        """As `write_comments`, but a caution is returned with the students who have no row."""
        note_input(grade_sheet)
        comments = pages.comments(self.advice, show_fix)
        files = {each.author: each.name for advice in self.advice for each in advice.programs}
        with replacing_report(path, replace=replace) as draft:
            return comment_sheet.write_into(comments, files, grade_sheet, draft)

    def write_lecture(self, path: PathLike, *, replace: bool = False) -> None:
        """A page with each exercise's five most common mistakes, and nothing that tells whose."""
        teacher.write_lecture(self.advice, path, replace)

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
    programs : Table or DataFrame
        One exercise's programs, or a course's.
    kits : list of FeedbackKit
        Earlier kits, matched to exercises by name. One kit and one exercise need no name, and a
        kit with no name goes to the exercises that it suits. Further kits of an exercise, such as
        `RuleReview.kit`, add their rules and hints to the first.
    learn : bool
        Whether these kits also learn from the programs. They are not changed themselves.
    known_names : str or list of str
        Names that the course supplies, which are not to count as undefined.

    Returns
    -------
    CourseFeedback

    Examples
    --------
    >>> course = course_feedback(read_program_sample("A Course of Three Exercises (C)")[::8])
    >>> list(course.kits)
    ['1 Count Full Marks', '2 Average of the Marks', '3 Smallest and Largest']
    """
    data, kits = as_table(programs), list(kits)
    exercises = exercises_of(data)
    if not exercises:
        raise InputError("There are no programs.")
    if len(exercises) > MAX_EXERCISES:
        raise InputError(f"There are over {MAX_EXERCISES} exercises. Select some of them.")
    named = [each.kit.exercise for each in kits if each.kit.exercise]
    needs_no_name = len(named) <= 1 and len(exercises) == 1
    unused = [] if needs_no_name else [name for name in named if name not in exercises]
    notes = [f"No exercise here has the name of these kits: {listed(unused)}."] if unused else []

    advice: list[ProgramAdvice] = []
    for exercise, rows in exercises.items():
        own = data if len(exercises) == 1 else data[rows]
        done = len(advice) / len(exercises)
        step = rising(part_of(progress, done, done + 1 / len(exercises)))
        offered = [each for each in kits if needs_no_name or each.kit.exercise in (exercise, "")]
        suitable = [each for each in offered if each.suits(own)]
        if suitable:
            kit = suitable[0].copy(known_names)
            for other in suitable[1:]:
                kit.kit = kit.kit.with_rules(
                    other.kit.rules, other.kit.hinted_rules, other.kit.notes
                )
            kit = kit.with_programs(own, step) if learn else kit
            kit.kit.exercise = exercise or kit.kit.exercise
        else:
            kit = feedback_kit(own, known_names=known_names, progress=step)
        if len(suitable) < len(offered):
            which = f"of {exercise} " if exercise else ""
            notes.append(f"The kit is not used, as the programs {which}are unlike those it knows.")
        advice.append(kit.advice(own, step))

    ungraded = [each.kit.exercise for each in advice if not each.kit.graded]
    if ungraded:
        where = f" for {listed(ungraded)}" if len(advice) > 1 else ""
        notes.append(
            f"No program{where} is known to be correct, so only faults that show in the code "
            "itself are told. Add grades in the Program Reader, or open an earlier kit."
        )
    return CourseFeedback(advice, notes)


def _keys(advice: ProgramAdvice, names: Iterable[str]) -> list[str]:
    keys = {program.name: program.key for program in advice.programs}
    try:
        return [keys[name] for name in names]
    except KeyError as missing:
        raise InputError(f"There is no program {missing} in this exercise.") from None
