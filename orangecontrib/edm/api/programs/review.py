"""Rules set against programs: what each rule means, whom it covers, and each one's diagnosis."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import assure_array_dense

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.extractor import pattern_ranges
from orangecontrib.edm.api.programs.kit import FeedbackKit
from orangecontrib.edm.api.programs.pattern_columns import matcher_of, pattern_forms
from orangecontrib.edm.api.programs.reference import kit_rule, reference_of, rule_cards
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.api.programs.submissions import programs_of
from orangecontrib.edm.api.tables import TableLike, as_table, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.feedback.advice import ProgramAdvice, Told
from orangecontrib.edm.core.programs.feedback.diagnosis import RuleShape, diagnose
from orangecontrib.edm.core.programs.feedback.notes import Notes
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT, digest
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.programs.cards import AND, APPROACHES, NOT, RuleCard, RulePiece
from orangecontrib.edm.reports.programs.pages import with_quotes
from orangecontrib.edm.reports.programs.teacher import NO_CORRECT_PROGRAM, program_title

__all__ = [
    "APPROACHES",
    "NO_CORRECT_PROGRAM",
    "Notes",
    "RulePiece",
    "RuleReview",
    "digest",
    "program_title",
    "with_quotes",
]

#: A typical line is taken from so many programs, of at most so many characters, as they are parsed
#: while the user waits.
_SAMPLED_PROGRAMS, _LONGEST_SAMPLED = 10, 5000
#: Two rules are one if this share of the programs that either covers, and so many, have both.
_OVERLAP, _FEWEST_SHARED = 0.8, 5


class Diagnosis(NamedTuple):
    """Rules are known by their places in the model's `rule_table`.

    A piece is listed only where the correct programs nearest to this one agree on it.
    """

    #: Every n-rule that applies.
    mistakes: tuple[int, ...] = ()
    #: The approach that the program takes, or that the correct programs nearest to it take.
    approach: int | None = None
    remove: tuple[RulePiece, ...] = ()
    #: What the n-rules miss in it.
    lacks: tuple[RulePiece, ...] = ()
    #: What the approach has, and it has not.
    missing: tuple[RulePiece, ...] = ()
    error: str = ""
    #: What Program Feedback would tell the student.
    told: tuple[Told, ...] = ()


class RuleReview:
    """A model's rules, set against some programs. A program is diagnosed when it is asked about.

    Methods that take `notes` take a teacher's ``{"name": ..., "hint": ...}`` for some rules, by
    the `key` of each rule's card.

    Parameters
    ----------
    model : ABCN2eModel
        Rules that were learned from programs.
    programs : Table or DataFrame, optional
        The programs to diagnose; by default, those that the model was learned from.

    Examples
    --------
    >>> review = RuleReview(ABCN2eLearner()(read_program_sample()[::3]))
    >>> card = next(card for card in review.cards if card.summary == "no print(?)")
    >>> card.sentence
    'The program lacks a call of print.'
    >>> notes = {card.key: {"hint": "Can anyone see the result?"}}
    >>> "Can anyone see the result?" in review.feedback_table(notes).get_column("Hints")
    True
    """

    def __init__(
        self, model: Model, programs: TableLike | None = None, progress: Progress = no_progress
    ) -> None:
        features = model.domain.attributes if isinstance(model, ABCN2eModel) else ()
        matcher = next(filter(None, map(matcher_of, features)), None)
        if matcher is None:
            raise InputError(
                "These are not rules about code. Give the ABCN2e Rule Learner programs from the "
                "Program Reader, or their patterns. For other rules, use the CN2 Rule Viewer."
            )
        target = model.domain.class_var
        if names.incorrect_value(target) is None:
            raise InputError(
                f"It is not clear which value of '{target.name}' means incorrect. Rename its "
                "values to correct and incorrect in Edit Domain, or use the Program Reader."
            )
        data = model.instances if programs is None else as_table(programs)
        if data is None:  # A saved model holds no programs.
            data = make_table("Programs", {names.CODE: np.array([], object)})
        self.model: ABCN2eModel = model
        self.data, self.programs = data, programs_of(data, matcher.code)
        self.verdicts = np.array([each.verdict for each in self.programs], object)
        self.errors = names.texts(data, names.PARSE_ERROR)
        if data.domain.attributes != features or names.PARSE_ERROR not in data.domain:
            self.errors = matcher(data, part_of(progress, 0, 0.5)).corpus.errors
        self._values = assure_array_dense(model.data_to_model_domain(data).X)
        self.coverage = model.covers(self._values)
        #: What the user should know.
        self.notes = [*model.notes, *filter(None, [model.foreign_note(data)])]

        kit, self.usual, self._holders = reference_of(model, data, part_of(progress, 0.5, 1))
        self._advice = ProgramAdvice(kit, self.programs)
        if model.instances is not None and model.instances is not data:
            self._advice.earlier = programs_of(model.instances, matcher.code)

        self.cards: list[RuleCard] = rule_cards(model, self.usual if kit.graded else {})
        self._is_mistake = np.array([card.group != APPROACHES for card in self.cards], bool)
        self._mistakes = self.coverage[:, self._is_mistake].sum(axis=1)
        self._shapes = {rule: self._shape(rule) for rule in self.ranked()}
        self._heirs: dict[str, int | None] = {card.key: at for at, card in enumerate(self.cards)}

    def ranked(self) -> list[int]:
        """Mistakes and missing pieces together, then approaches; each by the programs explained."""

        def rank(at: int) -> tuple:
            rule = self.cards[at].rule
            explained = rule.curr_class_dist[rule.prediction]
            return not self._is_mistake[at], not rule.confirmed, -explained

        return sorted(range(len(self.cards)), key=rank)

    def summary(self) -> str:
        """What was found, in one sentence."""
        if not self.programs:
            return self.model.summary()
        if not self._is_mistake.any():
            return "No rule for a mistake was found, but each program has a diagnosis."
        wrong = self.wrong
        covered = np.count_nonzero(self._mistakes[wrong])
        rules = counted(
            sum(self._is_mistake), "rule for a mistake covers", "rules for mistakes cover"
        )
        return f"{rules} {covered:,} of {counted(wrong.sum(), 'incorrect program')}."

    @cached_property
    def wrong(self) -> np.ndarray:
        """Which programs failed or, where that is not known, are predicted to."""
        wrong = self.verdicts == INCORRECT
        if not self.verdicts.all():
            wrong |= (self.verdicts == "") & self.predicted_incorrect
        return wrong

    @cached_property
    def predicted_incorrect(self) -> np.ndarray:
        return self.model.predict(self._values)[0] == self.model.order[0]

    def covered(self, rule: int) -> np.ndarray:
        """The rows that a rule covers, the clearest first: short, with no other mistake."""
        rows = np.flatnonzero(self.coverage[:, rule])
        against = self.verdicts[rows] == (CORRECT if self._is_mistake[rule] else INCORRECT)
        lengths = [len(self.programs[row].code) for row in rows]
        return rows[np.lexsort((lengths, self._mistakes[rows], against))]

    def typical_line(self, rule: int, piece: RulePiece) -> str:
        """A line with the pattern, from covered programs or, if they lack it, correct ones."""
        if piece.present:
            programs = [self.programs[row] for row in self.covered(rule)]
        else:
            programs = [*map(self._advice.correct_program, sorted(self._holders[piece.column]))]
        lines = Counter[str]()
        for program in programs[:: len(programs) // _SAMPLED_PROGRAMS + 1]:
            if len(program.code) < _LONGEST_SAMPLED:
                (ranges,) = pattern_ranges([piece.variable], program.code)
                lines.update(program.line(span.line) for span in ranges[-1:])
        return max(lines, key=lambda line: (lines[line], -len(line)), default="")

    def program_table(self, rows: np.ndarray | slice = slice(None)) -> Table:
        """Some programs, each with the number of n-rules that cover it."""
        titles = np.array([each.name for each in self.programs], object)
        columns = {names.PROGRAM: titles, names.VERDICT: self.verdicts, "Mistakes": self._mistakes}
        return make_table("Programs", {name: cells[rows] for name, cells in columns.items()})

    def similar_correct(self, row: int, rule: int | None = None) -> tuple[str, str] | None:
        """The name and code of the nearest correct program; if possible, one that avoids `rule`."""
        near = self._advice.examination(row).nearest
        if rule is not None and self._is_mistake[rule]:
            near = sorted(near, key=lambda place: self._shapes[rule].covers(place, self._holders))
        programs = map(self._advice.correct_program, near)
        others = (each for each in programs if each.code != self.programs[row].code)
        return next(((each.name, each.code) for each in others), None)

    def diagnosis(self, row: int) -> Diagnosis:
        """The rules that apply to a program, what to remove from it, and what it lacks."""
        told = tuple(self._advice.told(row))
        if self.errors[row]:
            return Diagnosis(error=self.errors[row], told=told)
        near = [] if self.verdicts[row] == CORRECT else self._advice.examination(row).nearest
        found = diagnose(self._shapes, self.coverage[row], self._values[row], near, self._holders)
        pieces = {(p.column, p.present): p for card in self.cards for p in card.pieces}
        return Diagnosis(
            tuple(found.mistakes),
            found.approach,
            tuple(pieces[column, True] for column in found.remove),
            tuple(pieces[column, False] for column in found.lacks),
            tuple(pieces[column, True] for column in found.missing),
            told=told,
        )

    def worth_telling(self, mistakes: tuple[int, ...]) -> list[int]:
        """A stricter form that luck could explain adds nothing to the wider rule."""
        rules = self.model.rule_list
        return [
            at for at in mistakes if rules[at].confirmed or rules[at].stricter_than not in mistakes
        ]

    def needs_help(self, row: int) -> bool:
        """A program that passed its tests is never told that it is wrong."""
        return bool(self.wrong[row] or self._advice.told(row))

    def notes_by_rule(self, notes: Notes) -> dict[int, Mapping[str, str]]:
        """A note on a rule that was not found again goes to one that covers the same programs."""
        self._heirs |= {key: self._heir(key) for key in notes if key not in self._heirs}
        heirs = {self._heirs[key]: note for key, note in notes.items()}
        heirs |= {at: notes[card.key] for at, card in enumerate(self.cards) if card.key in notes}
        return {rule: note for rule, note in heirs.items() if rule is not None}

    def title(self, rule: int, notes: Notes) -> str:
        return self.notes_by_rule(notes).get(rule, {}).get("name") or self.cards[rule].title

    def kit(self, notes: Notes | None = None) -> FeedbackKit:
        """A feedback kit with these rules, through which their hints reach students' pages."""
        kit, hinted, kit_notes = self._advice.kit, [], {}
        for at, note in self.notes_by_rule(notes or {}).items():
            rule = kit_rule(self.cards[at], self.model.order[0])
            takers = frozenset(
                digest(code)
                for place, code in enumerate(kit.peers.correct)
                if not self._is_mistake[at] and self._shapes[at].covers(place, self._holders)
            )
            if rule and note and (takers or self._is_mistake[at]):
                hinted.append(rule._replace(takers=takers))
                kit_notes[rule.key] = note
        return FeedbackKit(kit.with_rules([], hinted, kit_notes))

    def feedback_table(self, notes: Notes | None = None) -> Table:
        """A row for each program, with the names and hints of the rules that apply to it."""
        self._advice.examine_all()
        made = [self._feedback(row, notes or {}) for row in range(len(self.programs))]
        columns = {
            names.PROGRAM: [each.name for each in self.programs],
            names.STUDENT: [each.student for each in self.programs],
            names.VERDICT: self.verdicts,
            "Predicted": np.where(self.predicted_incorrect, INCORRECT, CORRECT).tolist(),
        }
        if not any(columns[names.STUDENT]):
            del columns[names.STUDENT]
        for heading in "Message", "Mistakes", "Hints", "Remove", "Missing", "Approach":
            columns[heading] = ["\n".join(dict.fromkeys(each.get(heading, ()))) for each in made]
        return make_table("Feedback", {name: np.array(c, object) for name, c in columns.items()})

    def _feedback(self, row: int, notes: Notes) -> dict[str, list[str]]:
        """The lines of one row of the table of feedback, by column."""
        found, program = self.diagnosis(row), self.programs[row]
        message = [f"{each.place}: {each.sentence}" for each in found.told]
        if found.error:
            return {"Message": message, "Mistakes": [f"Does not parse. {found.error}"]}
        approach = [] if found.approach is None else [found.approach]
        titles = [self.title(rule, notes) for rule in approach]
        if not self.needs_help(row):
            return {"Approach": [] if found.missing else titles}
        by_rule = self.notes_by_rule(notes)
        advising = [*found.mistakes, *(approach if found.missing else [])]
        hints = [by_rule.get(rule, {}).get("hint", "") for rule in advising]
        ranges = pattern_ranges([piece.variable for piece in found.remove], program.code)
        lines = sorted({spans[-1].line for spans in ranges if spans})
        return {
            "Message": message,
            "Mistakes": [self.title(rule, notes) for rule in self.worth_telling(found.mistakes)],
            "Hints": [*filter(None, hints)],
            "Remove": [f"{program.place(line)}: {program.line(line)}" for line in lines],
            "Missing": [piece.words for piece in found.lacks + found.missing],
            "Approach": titles,
        }

    def _shape(self, rule: int) -> RuleShape:
        """The rule's conditions on patterns. Those on any other features are left out."""
        pieces = [piece for piece in self.cards[rule].pieces if matcher_of(piece.variable)]
        has = [piece.column for piece in pieces if piece.present]
        lacks = [piece.column for piece in pieces if not piece.present]
        return RuleShape(self._is_mistake[rule], has, lacks)

    def _heir(self, key: str) -> int | None:
        """For a key that no card has, the rule with its patterns or with nearly its programs."""
        kind, _, text = key.partition(": ")
        parts = {
            (self._columns.get(each.removeprefix(NOT), -1), not each.startswith(NOT))
            for each in text.split(AND)
        }
        if min(parts)[0] < 0:
            return None
        old = np.all([(self._values[:, column] == 1) == has for column, has in parts], axis=0)
        overlaps = {}
        for rule, card in enumerate(self.cards):
            shared, either = (
                (self.coverage[:, rule] & old).sum(),
                (self.coverage[:, rule] | old).sum(),
            )
            if card.rule.kind != kind:
                continue
            if parts == {(piece.column, piece.present) for piece in card.pieces}:
                return rule
            if shared >= max(_FEWEST_SHARED, _OVERLAP * either):
                overlaps[rule] = shared / either
        return max(overlaps, key=overlaps.__getitem__, default=None)

    @cached_property
    def _columns(self) -> dict[str, int]:
        """The column of each form of each pattern."""
        forms = enumerate(map(pattern_forms, self.model.domain.attributes))
        return {form.s_expression(): column for column, own in forms for form in own}
