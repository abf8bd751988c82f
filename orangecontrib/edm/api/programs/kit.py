"""Feedback kits: learned from one exercise's programs, they advise on any others."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.edm.api.programs import feedback_tables as tables
from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.extractor import ASTPatternExtractor
from orangecontrib.edm.api.programs.learner import ABCN2eLearner
from orangecontrib.edm.api.programs.reading import ProgramWarning
from orangecontrib.edm.api.programs.reference import RULE_SAMPLE, mistake_rules
from orangecontrib.edm.api.programs.submissions import programs_of, submissions_of
from orangecontrib.edm.api.tables import TableLike, as_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike
from orangecontrib.edm.core.programs.feedback import kit_file
from orangecontrib.edm.core.programs.feedback.advice import Advice, Program, advise, kit_groups
from orangecontrib.edm.core.programs.feedback.inspection import MistakeRule
from orangecontrib.edm.core.programs.feedback.kit import Kit
from orangecontrib.edm.core.programs.feedback.knowledge import Knowledge, Submission
from orangecontrib.edm.core.programs.feedback.likeness import resemblance, signature
from orangecontrib.edm.core.programs.feedback.notes import leader, overlaid
from orangecontrib.edm.core.programs.reading.submissions import MAX_PROGRAMS
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.stored import PlainData, Stored

_LEAST_RESEMBLANCE = 0.75


class FeedbackKit(Stored):
    """Made by `feedback_kit` or `read_feedback_kit`.

    Each method that takes `programs` takes one exercise's, in the kit's language. A program
    whose verdict is "correct" is told nothing, and one with no verdict only what is surest.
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

    def suspect_lines(self, programs: TableLike) -> list[list[int]]:
        """For every row, parsed or not, its lines of code (from 1), the likeliest fault first."""
        codes = [program.code for program in programs_of(self._checked(programs))]
        return [[*examination.lines] for examination in self.kit.examine(codes)]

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

    def advice(self, programs: TableLike, progress: Progress = no_progress) -> Advice:
        return advise(self.kit, self._of_one_exercise(programs), progress)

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
        kinds: dict[str, Any] = {"name": str, "hint": str, "hidden": bool}
        fields = {each: kinds[each](value) for each, value in given.items() if value is not None}
        self._note(self._key(mistake), **fields)

    def merge(self, mistake: str, *others: str) -> None:
        """From now on, count the `others` as this mistake."""
        first = self._key(mistake)
        for key in {*map(self._key, others)} - {first}:
            self._note(key, merged_into=first)

    def with_programs(self, programs: TableLike, progress: Progress = no_progress) -> "FeedbackKit":
        """A kit that has also learned from these programs, and that keeps all names and hints."""
        fresh = self.kit.unlearned(submissions_of(self._of_one_exercise(programs)))
        rules = _learn_rules(fresh, self.kit.knowledge, part_of(progress, 0, 0.4))
        return FeedbackKit(self.kit.with_programs(fresh, rules, part_of(progress, 0.4, 1)))

    def suits(self, programs: TableLike) -> bool:
        """False if the programs are plainly those of another exercise."""
        return self._suits(programs_of(self._checked(programs)))

    def copy(self, known_names: Iterable[str] | str = ()) -> "FeedbackKit":
        """A kit whose hints can be changed apart from this one's, and that knows further names."""
        known = self.kit.knowledge
        supplied = {*known.known_names, *ASTPatternExtractor(known_names=known_names).known_names}
        knowledge = replace(known, known_names=tuple(sorted(supplied)), inspected={})
        return FeedbackKit(replace(self.kit, knowledge=knowledge, recent={}))

    def _checked(self, programs: TableLike) -> Table:
        data, mine = as_table(programs), self.kit.knowledge.language
        if len(data) > MAX_PROGRAMS:
            raise InputError(f"There are over {MAX_PROGRAMS:,} programs. Use a sample of them.")
        if (theirs := names.table_language(data, prefer=mine)) is not mine:
            raise InputError(
                f"These programs are in {theirs.title}, but the kit is for {mine.title}. Use this "
                "exercise's kit, or choose the language in the Program Reader."
            )
        return data

    def _of_one_exercise(self, programs: TableLike) -> list[Program]:
        data = self._checked(programs)
        if len(exercises := exercises_of(data)) > 1:
            raise InputError(
                f"These programs are of several exercises: {listed(exercises)}. A kit is for one. "
                "Read one exercise, or use course_feedback, which makes a kit for each."
            )
        if not self._suits(own := programs_of(data)):
            message = "These programs are unlike those that the kit knows. Is it their exercise's?"
            warnings.warn(message, ProgramWarning, stacklevel=3)
        return own

    def _suits(self, programs: Sequence[Program]) -> bool:
        peers = self.kit.knowledge.peers
        return resemblance(signature(peers), programs, peers) >= _LEAST_RESEMBLANCE

    def _key(self, mistake: str) -> str:
        groups = kit_groups(self.kit)
        named = [each.key for each in groups if mistake in (each.name, *each.members)]
        if not named and mistake not in self.kit.notes:
            known = listed(each.key for each in groups) or "none"
            raise InputError(f"The kit has no mistake '{mistake}'. Its keys are: {known}.")
        return named[0] if named else leader(self.kit.notes, mistake)

    def _note(self, key: str, **fields: Any) -> None:
        self.kit.notes = overlaid(self.kit.notes, {key: fields})


def feedback_kit(
    programs: TableLike, *, known_names: Iterable[str] | str = (), progress: Progress = no_progress
) -> FeedbackKit:
    """Learn what to tell students from one exercise's programs, graded or not.

    Without verdicts, students are told only of the faults that show in their own code.
    `known_names` are those that the course supplies, which are not to count as undefined.
    """
    data = as_table(programs)
    if not len(data):
        raise InputError("There are no programs to learn from.")
    empty = Kit(Knowledge.empty(names.table_language(data)), next(iter(exercises_of(data))))
    return FeedbackKit(empty).copy(known_names).with_programs(data, progress)


def read_feedback_kit(path: PathLike) -> FeedbackKit:
    return FeedbackKit(kit_file.read_kit(path))


def exercises_of(data: Table) -> dict[str, np.ndarray]:
    """Each exercise's rows, in the order in which the exercises first appear."""
    labels = names.texts(data, names.EXERCISE)
    return {name: np.flatnonzero(labels == name) for name in dict.fromkeys(labels)}


def _learn_rules(
    programs: Sequence[Submission], knowledge: Knowledge, progress: Progress
) -> list[MistakeRule]:
    graded = list(dict.fromkeys((code, verdict) for code, verdict, _ in programs if verdict))
    graded = graded[:: len(graded) // RULE_SAMPLE + 1]
    code = StringVariable(names.CODE)
    names.mark_language(code, knowledge.language)
    data = Table.from_numpy(
        Domain([], DiscreteVariable(names.VERDICT, (INCORRECT, CORRECT)), [code]),
        np.empty((len(graded), 0)),
        np.array([verdict == CORRECT for _, verdict in graded], float),
        np.array([text for text, _ in graded], object).reshape(-1, 1),
    )
    extract = ASTPatternExtractor(known_names=knowledge.known_names)
    try:
        patterns = extract(data, part_of(progress, 0, 0.3))
        model = ABCN2eLearner(weigh_uncovered=False)(patterns, part_of(progress, 0.3, 1))
    except InputError:  # too few programs, or all of one verdict: the other sources remain
        return []
    return mistake_rules(model)
