"""Feedback kits: learned from one exercise's programs, they advise on any others."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from Orange.data import Table

from orangecontrib.edm.api.programs import feedback_tables as tables
from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.extractor import ASTPatternExtractor
from orangecontrib.edm.api.programs.learner import ABCN2eLearner
from orangecontrib.edm.api.programs.reading import ProgramWarning
from orangecontrib.edm.api.programs.reference import RULE_SAMPLE, sure_rules
from orangecontrib.edm.api.programs.submissions import programs_of
from orangecontrib.edm.api.tables import TableLike, as_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.feedback import kit_file
from orangecontrib.edm.core.programs.feedback.advice import ProgramAdvice, learn, ranked_groups
from orangecontrib.edm.core.programs.feedback.inspection import KitRule
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.notes import FIELDS, leader
from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.programs.feedback.program import CORRECT, Program
from orangecontrib.edm.core.programs.reading.submissions import MAX_PROGRAMS
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.stored import PlainData, Stored


class FeedbackKit(Stored):
    """What is known of one exercise, made by `feedback_kit` or `read_feedback_kit`.

    Each method that takes `programs` takes one exercise's, in the kit's language. A program
    whose verdict is "correct" is told nothing, and one with no verdict only what is surest.

    Examples
    --------
    >>> programs = read_program_sample("Average of the Marks (Java)")
    >>> kit = feedback_kit(programs[:40])
    >>> kit.annotate("whole division", hint="Try the marks 1 and 2.")
    >>> "Try the marks 1 and 2." in kit.feedback(programs[40:80]).get_column("Hint")
    True
    """

    stored_kind = "feedback kit"

    def __init__(self, kit: Kit) -> None:
        self.kit = kit

    def __repr__(self) -> str:
        return f"<FeedbackKit for {self.kit.exercise or 'an exercise'}>"

    def to_stored(self) -> PlainData:
        return kit_file.to_plain(self.kit)

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        return cls(kit_file.from_plain(data, "in this file"))

    def save(self, path: PathLike) -> None:
        """Write the kit as one JSON file."""
        kit_file.write_kit(self.kit, path)

    def suspect_lines(self, programs: TableLike, sure: bool = False) -> list[list[int]]:
        """For every row, parsed or not, its lines of code (from 1), the likeliest fault first.

        With `sure`, a row has at most three lines, and none unless they probably hold the fault.
        """
        advice = ProgramAdvice(self.kit, programs_of(self._checked(programs)))
        advice.examine(each.code for each in advice.programs)
        found = map(advice.examination, range(len(advice.programs)))
        if not sure:
            return [[*each.lines] for each in found]
        pairs = zip(advice.programs, found, strict=True)
        return [[] if program.verdict == CORRECT else [*each.sure_lines] for program, each in pairs]

    def feedback(self, programs: TableLike, *, show_fix: bool = False) -> Table:
        """A row for each thing that a student is told. `show_fix` adds the corrected line."""
        return tables.feedback_table([self.advice(programs)], show_fix)

    def program_table(self, programs: TableLike) -> Table:
        """A row for each program, whose "Status" says whether the teacher is "to look at" it."""
        return tables.program_table([self.advice(programs)])

    def mistake_table(self, programs: TableLike | None = None) -> Table:
        """Mistakes, ranked by students affected: those learned, or else those of `programs`.

        A kit keeps no wrong program, so only with `programs` does each mistake have an example.
        """
        if programs is None:
            return tables.kit_mistake_table(self.kit)
        return tables.mistake_table([self.advice(programs)])

    def advice(self, programs: TableLike, progress: Progress = no_progress) -> ProgramAdvice:
        return ProgramAdvice(self.kit, self._of_one_exercise(programs)).examine_all(progress)

    def annotate(
        self,
        mistake: str,
        *,
        name: str | None = None,
        hint: str | None = None,
        hidden: bool | None = None,
    ) -> None:
        """Name a mistake, give it a hint, or hide it. It is known by its "Key" or its name."""
        given = {"name": name, "hint": hint, "hidden": hidden}
        note = {field: FIELDS[field](value) for field, value in given.items() if value is not None}
        self.kit.add_notes({self._key(mistake): note})

    def merge(self, mistake: str, *others: str) -> None:
        """From now on, count the `others` as this mistake."""
        first = self._key(mistake)
        merged = {key: {"merged_into": first} for key in {*map(self._key, others)} - {first}}
        self.kit.add_notes(merged)

    def with_programs(self, programs: TableLike, progress: Progress = no_progress) -> "FeedbackKit":
        """A kit that has also learned from these programs, and that keeps all names and hints."""
        own = self._of_one_exercise(programs)
        rules = _learn_rules(self.kit, self.kit.unlearned(own), part_of(progress, 0, 0.4))
        return FeedbackKit(learn(self.kit.with_rules(rules), own, part_of(progress, 0.4, 1)))

    def suits(self, programs: TableLike) -> bool:
        """False if the programs are plainly those of another exercise."""
        return self.kit.suits(programs_of(self._checked(programs)))

    def copy(self, known_names: Iterable[str] | str = ()) -> "FeedbackKit":
        """A kit whose hints can be changed apart from this one's, and that knows further names."""
        supplied = {
            *self.kit.known_names,
            *ASTPatternExtractor(known_names=known_names).known_names,
        }
        return FeedbackKit(replace(self.kit, known_names=tuple(sorted(supplied))))

    def _checked(self, programs: TableLike) -> Table:
        data, mine = as_table(programs), self.kit.peers.language
        if len(data) > MAX_PROGRAMS:
            raise InputError(f"There are over {MAX_PROGRAMS:,} programs. Use a sample of them.")
        theirs = names.table_language(data, prefer=mine)
        if theirs is not mine:
            raise InputError(
                f"These programs are in {theirs.title}, but the kit is for {mine.title}. Use this "
                "exercise's kit, or choose the language in the Program Reader."
            )
        return data

    def _of_one_exercise(self, programs: TableLike) -> list[Program]:
        data = self._checked(programs)
        exercises, own = exercises_of(data), programs_of(data)
        if len(exercises) > 1:
            raise InputError(
                f"These programs are of several exercises: {listed(exercises)}. A kit is for one. "
                "Read one exercise, or use course_feedback, which makes a kit for each."
            )
        if not self.kit.suits(own):
            message = "These programs are unlike those that the kit knows. Is it their exercise's?"
            warnings.warn(message, ProgramWarning, stacklevel=3)
        return own

    def _key(self, mistake: str) -> str:
        groups = ranked_groups(self.kit, self.kit.mistakes, {})
        named = [each.key for each in groups if mistake in (each.name, *each.members)]
        if not named and mistake not in self.kit.notes:
            known = listed(each.key for each in groups) or "none"
            raise InputError(f"The kit has no mistake '{mistake}'. Its keys are: {known}.")
        return named[0] if named else leader(self.kit.notes, mistake)


def feedback_kit(
    programs: TableLike, *, known_names: Iterable[str] | str = (), progress: Progress = no_progress
) -> FeedbackKit:
    """Learn what to tell students from one exercise's programs, graded or not.

    Parameters
    ----------
    programs : Table or DataFrame
        Without verdicts, students are told only of the faults that show in their own code.
    known_names : str or list of str
        Names that the course supplies, which are not to count as undefined.

    Returns
    -------
    FeedbackKit

    Examples
    --------
    >>> kit = feedback_kit(read_program_sample("Average of the Marks (Java)")[:40])
    >>> "whole division" in kit.mistake_table().get_column("Key")
    True
    """
    data = as_table(programs)
    if not len(data):
        raise InputError("There are no programs to learn from.")
    empty = Kit(Peers(names.table_language(data)), next(iter(exercises_of(data))))
    return FeedbackKit(empty).copy(known_names).with_programs(data, progress)


def read_feedback_kit(path: PathLike) -> FeedbackKit:
    """Open a kit that `FeedbackKit.save` or Program Feedback wrote.

    Examples
    --------
    >>> feedback_kit(read_program_sample("Average of the Marks (Java)")[:20]).save("kit.json")
    >>> read_feedback_kit("kit.json")
    <FeedbackKit for Average of the Marks>
    """
    return FeedbackKit(kit_file.read_kit(path))


def exercises_of(data: Table) -> dict[str, np.ndarray]:
    """Each exercise's rows, in the order in which the exercises first appear."""
    labels = names.texts(data, names.EXERCISE)
    return {name: np.flatnonzero(labels == name) for name in dict.fromkeys(labels)}


def _learn_rules(kit: Kit, programs: Sequence[Program], progress: Progress) -> list[KitRule]:
    graded = list({(each.code, each.verdict): each for each in programs if each.verdict}.values())
    if len({each.verdict for each in graded}) < 2:
        return []
    graded = graded[:: len(graded) // RULE_SAMPLE + 1]
    rows = [(each.code, each.student, each.verdict) for each in graded]
    data = names.as_programs(pd.DataFrame(rows, columns=[names.CODE, names.STUDENT, names.VERDICT]))
    names.mark_language(data.domain[names.CODE], kit.peers.language)
    extract = ASTPatternExtractor(known_names=kit.known_names)
    try:
        patterns = extract(data, part_of(progress, 0, 0.3))
        model = ABCN2eLearner(weigh_uncovered=False)(patterns, part_of(progress, 0.3, 1))
    except InputError:  # There are too few programs. Other evidence remains.
        return []
    return sure_rules(model)
