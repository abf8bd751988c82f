"""A rule as a teacher reads it: code with holes, and a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass

from Orange.data import Variable

from orangecontrib.edm.api.programs.examples import condition_text
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.api.programs.reference import requires_presence
from orangecontrib.edm.api.programs.rule import P_RULE, Rule
from orangecontrib.edm.api.programs.rule_model import ABCN2eModel
from orangecontrib.edm.core.programs.patterns.wording import as_code, in_words, on_one_line
from orangecontrib.edm.core.rules.condition import Condition

MISTAKES, MISSING_PIECES, APPROACHES = GROUPS = ("Mistakes", "Missing pieces", "Approaches")
#: What joins the pieces in a key, and what marks an absent one.
AND, NOT = " ∧ ", "¬"
#: A pattern is rare if a smaller share of the correct programs have it.
RARE = 0.25


@dataclass(frozen=True)
class Piece:
    """One condition of a rule: a pattern that is present or absent."""

    variable: Variable
    column: int
    present: bool
    code: str
    words: str
    #: The same in any data set, unlike the pattern's number.
    key: str

    @property
    def line(self) -> str:
        return on_one_line(self.code)


@dataclass(frozen=True)
class RuleCard:
    rule: Rule
    group: str
    pieces: list[Piece]
    #: Those of the absent pieces that are stated as exceptions.
    exceptions: list[Piece]
    #: What a teacher's name and hint are stored under.
    key: str
    #: The rule as one line of code with holes.
    summary: str
    sentence: str
    evidence: str

    @property
    def title(self) -> str:
        """An approach is also named to programs that do not take it, so it gets no sentence."""
        is_approach = self.group == APPROACHES
        return "; ".join(piece.words for piece in self.pieces) if is_approach else self.sentence


def rule_cards(model: ABCN2eModel, usual: Mapping[int, float]) -> list[RuleCard]:
    """`usual` is the share of correct programs that have a pattern, where that is known."""
    return [_card(rule, model, usual) for rule in model.rule_list]


def _card(rule: Rule, model: ABCN2eModel, usual: Mapping[int, float]) -> RuleCard:
    pieces = [_piece(condition, model) for condition in rule.selectors]
    has = [piece for piece in pieces if piece.present]
    absent = [piece for piece in pieces if not piece.present]
    absent.sort(key=lambda piece: -usual.get(piece.column, 1))
    # Few programs have a rare pattern, so to lack it is no fault: to have it is an exception.
    lacks = [piece for piece in absent if usual.get(piece.column, 1) >= RARE]
    lacks = lacks or absent[: not has]
    exceptions = absent[len(lacks) :]

    def joined(some: list[Piece], word: str) -> str:
        pause = ";" if any("," in piece.words for piece in some) else ""
        return f"{pause} {word} ".join(piece.words for piece in some)

    clauses = [f"has {joined(has, 'and')}"] if has else []
    if lacks:
        clauses.append(("lacks " if len(lacks) == 1 else "has neither ") + joined(lacks, "nor"))
    sentence = f"The program {', but '.join(clauses)}."
    if exceptions:
        sentence += f" A program with {joined(exceptions, 'or')} is an exception."
    return RuleCard(
        rule,
        APPROACHES if rule.kind == P_RULE else MISSING_PIECES if lacks else MISTAKES,
        has + absent,
        exceptions,
        key=f"{rule.kind}: " + AND.join(sorted(piece.key for piece in pieces)),
        summary="  ∧  ".join([*(each.line for each in has), *(f"no {each.line}" for each in lacks)])
        + "".join(f"  unless {each.line}" for each in exceptions),
        sentence=sentence,
        evidence=_evidence(rule, model.order[0]),
    )


def _piece(condition: Condition, model: ABCN2eModel) -> Piece:
    variable = model.domain.attributes[condition.column]
    if not (forms := pattern_forms(variable)):  # a feature that the user added
        text = condition_text(condition, model.domain)
        return Piece(variable, condition.column, True, text, text, text)
    present = requires_presence(variable, condition)
    key = ("" if present else NOT) + forms[0].s_expression()
    return Piece(variable, condition.column, present, as_code(forms[0]), in_words(forms[0]), key)


def _evidence(rule: Rule, incorrect: int) -> str:
    judged, submissions = rule.curr_class_dist, rule.submissions.sum()
    share = f"{judged[rule.prediction]:,} of {judged.sum():,} distinct programs"
    if rule.kind != P_RULE:
        return f"{share} like this are incorrect ({submissions:,} submissions)."
    mistaken = rule.distinct[incorrect] - judged[incorrect]
    others = f" Another {mistaken:,} take it with a known mistake." if mistaken else ""
    return f"{share} like this, with no known mistake, are correct.{others}"
