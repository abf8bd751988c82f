"""Rules set against programs: what each rule means, whom it covers, and each one's diagnosis."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from Orange.base import Model
from Orange.data import Table
from Orange.data.util import assure_array_dense
from scipy import sparse

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.cards import APPROACHES, MISTAKES, Piece, RuleCard, rule_cards
from orangecontrib.edm.api.programs.extractor import pattern_ranges
from orangecontrib.edm.api.programs.pattern_columns import matcher_of
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.api.tables import make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.feedback.diagnosis import nearest_approaches, similarity
from orangecontrib.edm.core.programs.reading.columns import STUDENT_HEADINGS
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT

SAMPLED_PROGRAMS = 10  # for a typical line; they are parsed while the user waits
LONGEST_SAMPLED = 5000  # characters

#: A teacher's ``{"name": ..., "hint": ...}`` for some rules, by `RuleCard.key`.
Notes = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Diagnosis:
    """Rules are known by their places in the model's `rule_table`."""

    mistakes: tuple[int, ...] = ()
    #: The approach that the program takes or is nearest to.
    approach: int | None = None
    remove: tuple[Piece, ...] = ()
    #: What the n-rules miss in it.
    lacks: tuple[Piece, ...] = ()
    #: What the approach has, and it has not.
    missing: tuple[Piece, ...] = ()
    error: str = ""


class RuleReview:
    """A model's rules and some programs: by default, those that it was learned from."""

    def __init__(
        self, model: Model, programs: Table | None = None, progress: Progress = no_progress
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
        self.cards: list[RuleCard] = rule_cards(model)
        self.data = data = model.instances if programs is None else programs
        if data is None:  # a saved model holds no programs
            self.data = data = make_table("Programs", {names.CODE: np.array([], object)})
        self.codes = text_column(data, names.require_code(data, matcher.code)).cells()
        self.names, self.verdicts = names.program_names(data), names.verdicts(data)
        self.errors = names.texts(data, names.PARSE_ERROR)
        if data.domain.attributes != features or names.PARSE_ERROR not in data.domain:
            self.errors = matcher(data, progress).errors
        values = assure_array_dense(model.data_to_model_domain(data).X)
        progress(1)
        self.present = sparse.csr_array(values == 1, dtype=np.float32)
        self.coverage = model.covers(values)
        self.predicted_incorrect = model.predict(values)[0] == model.order[0]
        self._is_mistake = np.array([card.group != APPROACHES for card in self.cards], bool)
        self._lengths = np.array([len(code) for code in self.codes], int)
        self._reference = self._with_correct_programs()
        correct = self._reference.present[self._reference.verdicts == CORRECT]
        #: For each pattern, the share of correct programs that have it; 0 if there are none.
        self.usual = correct.sum(axis=0) / max(correct.shape[0], 1)
        self._approaches = self._nearest_approaches()

    def covered(self, rule: int) -> np.ndarray:
        """The rows that a rule covers, the clearest first: short, with no other mistake."""
        rows = np.flatnonzero(self.coverage[:, rule])
        against = self.verdicts[rows] == (CORRECT if self._is_mistake[rule] else INCORRECT)
        mistakes = self.coverage[rows][:, self._is_mistake].sum(axis=1)
        return rows[np.lexsort((self._lengths[rows], mistakes, against))]

    def typical_line(self, rule: int, piece: Piece) -> str:
        """A line with the pattern, from covered programs or, if they lack it, correct ones."""
        if piece.present:
            codes = self.codes[self.covered(rule)]
        else:
            known = self._reference
            having = known.present[:, [piece.column]].toarray()[:, 0] > 0
            codes = known.codes[having & (known.verdicts == CORRECT)]
        lines: Counter[str] = Counter()
        for code in codes[:: len(codes) // SAMPLED_PROGRAMS + 1]:
            short = len(code) < LONGEST_SAMPLED
            if short and (ranges := pattern_ranges([piece.variable], code)[0]):
                lines[code.splitlines()[ranges[-1].line - 1].strip()] += 1
        return max(lines, key=lambda line: (lines[line], -len(line)), default="")

    def program_table(self, rows: np.ndarray | slice = slice(None)) -> Table:
        """Some programs, each with the number of n-rules that cover it."""
        mistakes = self.coverage[rows][:, self._is_mistake].sum(axis=1)
        columns = {names.PROGRAM: self.names[rows], names.VERDICT: self.verdicts[rows]}
        return make_table("Programs", columns | {"Mistakes": mistakes})

    def similar_correct(self, row: int, rule: int | None = None) -> tuple[str, str] | None:
        """The name and code of the correct program that shares most patterns with this one.

        Where there is a choice, it is one that the n-rule given, or any n-rule, does not cover.
        Programs that take the nearest approach have a head start, as they show what is missing.
        """
        known = self._reference
        correct = (known.verdicts == CORRECT) & (known.errors == "")
        if self.errors[row] or not correct.any():
            return None
        alike = similarity(known.present, self.present[[row]].toarray().T)[:, 0]
        unwanted = known.coverage[:, self._is_mistake].any(axis=1) + (alike == 1) * 2
        if rule is not None and self._is_mistake[rule]:
            unwanted += known.coverage[:, rule] * 4
        if (approach := self._approaches[row]) >= 0:
            alike += known.coverage[:, approach] / 5
        best = np.where(correct, alike - unwanted, -np.inf).argmax()
        return known.names[best], known.codes[best]

    def diagnosis(self, row: int) -> Diagnosis:
        """What to remove from a program, and what it lacks of the nearest approach."""
        if self.errors[row]:
            return Diagnosis(error=self.errors[row])
        applying = np.flatnonzero(self.coverage[row] & self._is_mistake).tolist()
        rules = self.model.rule_list
        # A stricter form that luck could explain adds nothing to the wider rule.
        kept = [i for i in applying if rules[i].confirmed or rules[i].stricter_than not in applying]
        mistakes = tuple(sorted(kept, key=lambda rule: self.cards[rule].group != MISTAKES))
        pieces = dict.fromkeys(piece for rule in mistakes for piece in self.cards[rule].pieces)
        # Of a mistake's patterns, the one that correct programs have least is the one to change.
        culprits = [
            min(self.cards[rule].pieces, key=lambda piece: self.usual[piece.column])
            for rule in mistakes
            if self.cards[rule].group == MISTAKES
        ]
        approach = int(self._approaches[row]) if self._approaches[row] >= 0 else None
        needed = [] if approach is None else self.cards[approach].pieces
        missing = tuple(each for each in needed if not self.present[row, each.column])
        lacks = tuple(piece for piece in pieces if not piece.present)
        return Diagnosis(mistakes, approach, tuple(dict.fromkeys(culprits)), lacks, missing)

    def needs_help(self, row: int) -> bool:
        """A program that passed its tests is never told that it is wrong."""
        verdict = self.verdicts[row]
        return verdict == INCORRECT if verdict else bool(self.predicted_incorrect[row])

    def title(self, rule: int, notes: Notes) -> str:
        card = self.cards[rule]
        return notes.get(card.key, {}).get("name") or card.summary

    def feedback_table(self, notes: Notes | None = None) -> Table:
        """A row for each program, with the names and hints of the rules that apply to it."""
        # Programs that agree in all that the rules look at get the same feedback, made once.
        columns = sorted({piece.column for card in self.cards for piece in card.pieces})
        marks = map(bytes, np.packbits(self.present[:, columns].toarray() > 0, axis=1))
        helped = map(self.needs_help, range(len(self.codes)))
        cases = zip(marks, self._approaches, helped, self.errors, strict=True)
        _, firsts, places = np.unique(pd.factorize(pd.Series(cases))[0], True, True)
        rows = [self._feedback(row, notes or {}) for row in firsts]
        headings = ("Mistakes", "Hints", "Remove", "Missing", "Approach")
        cells = np.array(rows, object).reshape(len(rows), len(headings))[places]
        students = names.texts(self.data, *STUDENT_HEADINGS)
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

    def _feedback(self, row: int, notes: Notes) -> tuple[str, ...]:
        found = self.diagnosis(row)
        if found.error:
            return f"Does not parse. {found.error}", "", "", "", ""
        approach = "" if found.approach is None else self.title(found.approach, notes)
        if not self.needs_help(row):
            return "", "", "", "", "" if found.missing else approach
        advising = [*found.mistakes, *([found.approach] if found.missing else [])]
        hints = [notes.get(self.cards[rule].key, {}).get("hint") for rule in advising]  # type: ignore[index]
        return (
            "\n".join(dict.fromkeys(self.title(rule, notes) for rule in found.mistakes)),
            "\n".join(dict.fromkeys(filter(None, hints))),
            "\n".join(piece.line for piece in found.remove),
            "\n".join(dict.fromkeys(piece.line for piece in found.missing or found.lacks)),
            approach,
        )

    def _with_correct_programs(self) -> "RuleReview":
        """Where correct programs come from: these programs or else the training data."""
        training = self.model.instances
        if (self.verdicts == CORRECT).any() or training is None or training is self.data:
            return self
        return RuleReview(self.model) if names.code_column(training) is not None else self

    def _nearest_approaches(self) -> np.ndarray:
        """For each program, a p-rule that it meets, or else that of the programs most like it."""
        rules = np.flatnonzero(~self._is_mistake)
        if not len(rules):
            return np.full(len(self.codes), -1)
        known = self._reference
        takes = known.coverage[:, rules] & (known.verdicts != INCORRECT)[:, None]
        needs = [[piece.column for piece in self.cards[rule].pieces] for rule in rules]
        return rules[nearest_approaches(self.present, known.present, takes, needs)]
