"""Rules set against programs: what each rule means, whom it covers, and each one's diagnosis."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import assure_array_dense
from scipy import sparse

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.cards import APPROACHES, Piece, RuleCard, rule_cards
from orangecontrib.edm.api.programs.extractor import pattern_ranges
from orangecontrib.edm.api.programs.pattern_columns import matcher_of
from orangecontrib.edm.api.programs.reference import reference_of, rule_shape
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.api.programs.rule_notes import heirs
from orangecontrib.edm.api.programs.submissions import programs_of
from orangecontrib.edm.api.tables import TableLike, as_table, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.feedback.advice import Told, advise
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.words import counted

SAMPLED_PROGRAMS = 10  # for a typical line; they are parsed while the user waits
LONGEST_SAMPLED = 5000  # characters

#: A teacher's ``{"name": ..., "hint": ...}`` for some rules, by `RuleCard.key`.
Notes = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Diagnosis:
    """Rules are known by their places in the model's `rule_table`.

    A piece is listed only where the correct programs nearest to this one agree on it.
    """

    #: Every n-rule that applies.
    mistakes: tuple[int, ...] = ()
    #: The approach that the program takes, or that the correct programs nearest to it take.
    approach: int | None = None
    remove: tuple[Piece, ...] = ()
    #: What the n-rules miss in it.
    lacks: tuple[Piece, ...] = ()
    #: What the approach has, and it has not.
    missing: tuple[Piece, ...] = ()
    error: str = ""
    #: What Program Feedback would tell the student.
    told: tuple[Told, ...] = ()


class RuleReview:
    """A model's rules and some programs: by default, those that it was learned from."""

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
        if names.incorrect_value(target := model.domain.class_var) is None:
            raise InputError(
                f"It is not clear which value of '{target.name}' means incorrect. Rename its "
                "values to correct and incorrect in Edit Domain, or use the Program Reader."
            )
        self.model: ABCN2eModel = model
        self.data = data = model.instances if programs is None else as_table(programs)
        if data is None:  # a saved model holds no programs
            self.data = data = make_table("Programs", {names.CODE: np.array([], object)})
        own = programs_of(data, matcher.code)
        self.names, self.verdicts, self.codes = (
            np.array([getattr(each, part) for each in own], object)
            for part in ("name", "verdict", "code")
        )
        self.errors = names.texts(data, names.PARSE_ERROR)
        if data.domain.attributes != features or names.PARSE_ERROR not in data.domain:
            self.errors = matcher(data, part_of(progress, 0, 0.2)).errors
        values = assure_array_dense(model.data_to_model_domain(data).X)
        self.present = sparse.csr_array(values == 1, dtype=np.float32)
        self.coverage = model.covers(values)
        self.predicted_incorrect = model.predict(values)[0] == model.order[0]
        #: What the user should know.
        self.notes = [*model.notes, *filter(None, [model.foreign_note(data)])]

        known = reference_of(model, data, part_of(progress, 0.2, 0.5))
        self._reference, self.usual = known, known.usual
        self._advice = advise(known.kit, own, part_of(progress, 0.5, 1))
        if model.instances is not None and model.instances is not data:
            self._advice.earlier = programs_of(model.instances, matcher.code)
        self._advice.correct_programs()

        self.cards: list[RuleCard] = rule_cards(
            model, known.usual if known.kit.knowledge.graded else {}
        )
        self._is_mistake = np.array([card.group != APPROACHES for card in self.cards], bool)
        self._lengths = np.array([len(code) for code in self.codes], int)
        self._pieces = {(p.column, p.present): p for card in self.cards for p in card.pieces}
        self._shapes = {rule: rule_shape(model, self.cards[rule].rule) for rule in self.ranked()}
        self._cases: dict[tuple, tuple[Diagnosis, list[str]]] = {}
        self._heirs: dict[str, int | None] = {card.key: at for at, card in enumerate(self.cards)}

    def ranked(self) -> list[int]:
        """Mistakes and missing pieces together, then approaches; each by the programs explained."""
        rules = self.model.rule_list

        def rank(at: int) -> tuple:
            covered = rules[at].curr_class_dist[rules[at].prediction]
            return not self._is_mistake[at], not rules[at].confirmed, -covered

        return sorted(range(len(rules)), key=rank)

    def summary(self) -> str:
        """What was found, in one sentence."""
        wrong = np.array([*map(self.needs_help, range(len(self.codes)))], bool)
        mistakes, programs = self._is_mistake.sum(), counted(wrong.sum(), "incorrect program")
        if not len(self.codes):
            return self.model.summary()
        if not mistakes:
            told = sum(bool(self._advice.told(row)) for row in np.flatnonzero(wrong))
            return (
                f"No rule for a mistake was found, but there is advice on {told:,} of {programs}."
            )
        covered = (self.coverage[:, self._is_mistake].any(axis=1) & wrong).sum()
        rules = counted(mistakes, "rule for a mistake covers", "rules for mistakes cover")
        return f"{rules} {covered:,} of {programs}."

    def covered(self, rule: int) -> np.ndarray:
        """The rows that a rule covers, the clearest first: short, with no other mistake."""
        rows = np.flatnonzero(self.coverage[:, rule])
        against = self.verdicts[rows] == (CORRECT if self._is_mistake[rule] else INCORRECT)
        mistakes = self.coverage[rows][:, self._is_mistake].sum(axis=1)
        return rows[np.lexsort((self._lengths[rows], mistakes, against))]

    def typical_line(self, rule: int, piece: Piece) -> str:
        """A line with the pattern, from covered programs or, if they lack it, correct ones."""
        if piece.present:
            codes = self.codes[self.covered(rule)].tolist()
        else:
            places = sorted(self._reference.holders[piece.column])
            codes = [self._advice.correct_program(place).code for place in places]
        lines: Counter[str] = Counter()
        for code in codes[:: len(codes) // SAMPLED_PROGRAMS + 1]:
            short = len(code) < LONGEST_SAMPLED
            if short and (ranges := pattern_ranges([piece.variable], code)[0]):
                lines[code.split("\n")[ranges[-1].line - 1].strip()] += 1
        return max(lines, key=lambda line: (lines[line], -len(line)), default="")

    def program_table(self, rows: np.ndarray | slice = slice(None)) -> Table:
        """Some programs, each with the number of n-rules that cover it."""
        mistakes = self.coverage[rows][:, self._is_mistake].sum(axis=1)
        columns = {names.PROGRAM: self.names[rows], names.VERDICT: self.verdicts[rows]}
        return make_table("Programs", columns | {"Mistakes": mistakes})

    def similar_correct(self, row: int, rule: int | None = None) -> tuple[str, str] | None:
        """The name and code of the nearest correct program; if possible, one that avoids `rule`."""
        near = self._advice.nearest(row)
        if rule is not None and self._is_mistake[rule]:
            near = sorted(near, key=lambda place: self._reference.meets(place, self._shapes[rule]))
        return self._advice.correct_program(near[0])[:2] if near else None

    def diagnosis(self, row: int) -> Diagnosis:
        """The rules that apply to a program, what to remove from it, and what it lacks."""
        told = tuple(self._advice.told(row))
        if self.errors[row]:
            return Diagnosis(error=self.errors[row], told=told)
        own = self.present.indices[self.present.indptr[row] : self.present.indptr[row + 1]]
        near = [] if self.verdicts[row] == CORRECT else self._advice.nearest(row)
        found = self._reference.diagnose(self._shapes, self.coverage[row], set(own.tolist()), near)
        return Diagnosis(
            tuple(found.mistakes),
            found.approach,
            tuple(self._pieces[column, True] for column in found.remove),
            tuple(self._pieces[column, False] for column in found.lacks),
            tuple(self._pieces[column, True] for column in found.missing),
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
        if verdict := self.verdicts[row]:
            return verdict == INCORRECT
        return bool(self.predicted_incorrect[row] or self._advice.told(row))

    def notes_by_rule(self, notes: Notes) -> dict[int, Mapping[str, str]]:
        """A note on a rule that was not found again goes to one that covers the same programs."""
        if unknown := [key for key in notes if key not in self._heirs]:
            features = self.model.domain.attributes
            found = heirs(unknown, self.cards, features, self.present, self.coverage)
            self._heirs |= {key: found.get(key) for key in unknown}
        inherited = {at: notes[key] for key in notes if (at := self._heirs[key]) is not None}
        own = {at: notes[card.key] for at, card in enumerate(self.cards) if card.key in notes}
        return inherited | own

    def title(self, rule: int, notes: Notes) -> str:
        return self.notes_by_rule(notes).get(rule, {}).get("name") or self.cards[rule].title

    def feedback_table(self, notes: Notes | None = None) -> Table:
        """A row for each program, with the names and hints of the rules that apply to it."""
        by_rule = self.notes_by_rule(notes or {})
        made = [self._feedback(row, by_rule) for row in range(len(self.codes))]
        headings = ("Message", "Mistakes", "Hints", "Remove", "Missing", "Approach")
        cells = np.array(made, object).reshape(len(made), len(headings))
        students = np.array([each.student for each in self._advice.programs], object)
        return make_table(
            "Feedback",
            {
                names.PROGRAM: self.names,
                **({names.STUDENT: students} if students.any() else {}),
                names.VERDICT: self.verdicts,
                "Predicted": np.array([CORRECT, INCORRECT], object)[self.predicted_incorrect * 1],
                **dict(zip(headings, cells.T, strict=True)),
            },
        )

    def _diagnosed(self, row: int) -> tuple[Diagnosis, list[str]]:
        """The diagnosis and the lines to change. They are kept, as no note changes them."""
        program = self._advice.programs[row]
        case = program.code, program.files, program.verdict, self.coverage[row].tobytes()
        if case not in self._cases:
            found = self.diagnosis(row)
            ranges = pattern_ranges([piece.variable for piece in found.remove], program.code)
            lines = sorted({each[-1].line for each in ranges if each})
            self._cases[case] = found, [f"{program.place(at)}: {program.line(at)}" for at in lines]
        return self._cases[case]

    def _feedback(self, row: int, notes: dict[int, Mapping[str, str]]) -> tuple[str, ...]:
        def title(rule: int) -> str:
            return notes.get(rule, {}).get("name") or self.cards[rule].title

        found, lines_to_change = self._diagnosed(row)
        told = [f"{each.place}: {each.sentence}" for each in found.told]
        if found.error:
            return "\n".join(told), f"Does not parse. {found.error}", "", "", "", ""
        approach = "" if found.approach is None else title(found.approach)
        if not self.needs_help(row):
            return "", "", "", "", "", "" if found.missing else approach
        mistakes = self.worth_telling(found.mistakes)
        advising = [*found.mistakes, *([found.approach] if found.missing else [])]
        hints = [notes.get(rule, {}).get("hint", "") for rule in advising if rule is not None]
        cells = (
            told,
            map(title, mistakes),
            filter(None, hints),
            lines_to_change,
            (piece.words for piece in (*found.lacks, *found.missing)),
        )
        return *("\n".join(dict.fromkeys(lines)) for lines in cells), approach
