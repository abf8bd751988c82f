"""A rule as a teacher reads it: code with holes, and a sentence."""

from dataclasses import dataclass

from Orange.data import Variable

from orangecontrib.edm.api.programs.examples import condition_text
from orangecontrib.edm.api.programs.pattern_columns import pattern_forms
from orangecontrib.edm.api.programs.rule_model import P_RULE, ABCN2eModel, Rule
from orangecontrib.edm.core.programs.patterns.holes import as_code, on_one_line
from orangecontrib.edm.core.programs.patterns.wording import in_words
from orangecontrib.edm.core.rules.condition import Condition

MISTAKES, MISSING_PIECES, APPROACHES = GROUPS = ("Mistakes", "Missing pieces", "Approaches")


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
    #: What a teacher's name and hint are stored under.
    key: str
    #: The rule as one line of code with holes.
    summary: str
    sentence: str
    evidence: str


def rule_cards(model: ABCN2eModel) -> list[RuleCard]:
    return [_card(rule, model) for rule in model.rule_list]


def _card(rule: Rule, model: ABCN2eModel) -> RuleCard:
    pieces = [_piece(condition, model) for condition in rule.selectors]
    has = [piece.words for piece in pieces if piece.present]
    lacks = [piece.words for piece in pieces if not piece.present]
    pause = ";" if any("," in piece.words for piece in pieces) else ""
    clauses = ["has " + f"{pause} and ".join(has)] if has else []
    if lacks:
        clauses.append(
            ("lacks " if len(lacks) == 1 else "has neither ") + f"{pause} nor ".join(lacks)
        )
    return RuleCard(
        rule,
        APPROACHES if rule.kind == P_RULE else MISSING_PIECES if lacks else MISTAKES,
        pieces,
        key=f"{rule.kind}: " + " ∧ ".join(sorted(piece.key for piece in pieces)),
        summary="  ∧  ".join(("" if piece.present else "no ") + piece.line for piece in pieces),
        sentence=f"The program {', but '.join(clauses)}.",
        evidence=_evidence(rule, model.order[0]),
    )


def _piece(condition: Condition, model: ABCN2eModel) -> Piece:
    variable = model.domain.attributes[condition.column]
    if not (forms := pattern_forms(variable)):  # a feature that the user added
        text = condition_text(condition, model.domain)
        return Piece(variable, condition.column, True, text, text, text)
    present = (variable.values[int(condition.value)] == "yes") == (condition.op == "==")
    key = ("" if present else "¬") + forms[0].s_expression()
    return Piece(variable, condition.column, present, as_code(forms[0]), in_words(forms[0]), key)


def _evidence(rule: Rule, incorrect: int) -> str:
    judged, submissions = rule.curr_class_dist, rule.submissions.sum()
    share = f"{judged[rule.prediction]:,} of {judged.sum():,} distinct programs"
    if rule.kind != P_RULE:
        return f"{share} like this are incorrect ({submissions:,} submissions)."
    mistaken = rule.distinct[incorrect] - judged[incorrect]
    others = f" Another {mistaken:,} take it with a known mistake." if mistaken else ""
    return f"{share} like this, with no known mistake, are correct.{others}"
