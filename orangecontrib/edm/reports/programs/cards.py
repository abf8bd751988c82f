"""A rule as a teacher reads it: code with holes, and a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from orangecontrib.edm.core.programs.patterns.wording import on_one_line

MISTAKES, MISSING_PIECES, APPROACHES = "Mistakes", "Missing pieces", "Approaches"
#: What joins the pieces in a key, and what marks an absent one.
AND, NOT = " ∧ ", "¬"
#: A pattern is rare if a smaller share of the correct programs have it.
RARE = 0.25


class RulePiece(NamedTuple):
    """One condition of a rule: a pattern that is present or absent."""

    #: Orange's variable for the pattern, and its column.
    variable: Any
    column: int
    present: bool
    code: str
    words: str
    #: The same in any data set, unlike the pattern's number.
    key: str

    @property
    def line(self) -> str:
        return on_one_line(self.code)


class RuleCard(NamedTuple):
    #: The model's rule.
    rule: Any
    group: str
    pieces: list[RulePiece]
    #: Those of the absent pieces that are stated as exceptions.
    exceptions: list[RulePiece]
    #: What a teacher's name and hint are stored under.
    key: str
    #: The rule as one line of code with holes.
    summary: str
    sentence: str
    evidence: str
    #: An approach is also named to programs that do not take it, so its title is no sentence.
    title: str


def rule_card(
    rule: Any, pieces: Sequence[RulePiece], usual: Mapping[int, float], incorrect: int
) -> RuleCard:
    """`usual` is the share of correct programs that have a pattern, where that is known.

    `incorrect` is the number of the class value that means incorrect.
    """
    has = [piece for piece in pieces if piece.present]
    absent = [piece for piece in pieces if not piece.present]
    absent.sort(key=lambda piece: -usual.get(piece.column, 1))
    # Few programs have a rare pattern, so to lack it is no fault: to have it is an exception.
    lacks = [piece for piece in absent if usual.get(piece.column, 1) >= RARE]
    if not has and not lacks:
        lacks = absent[:1]
    exceptions = absent[len(lacks) :]

    clauses = [f"has {_joined(has, 'and')}"] if has else []
    if lacks:
        clauses.append(("lacks " if len(lacks) == 1 else "has neither ") + _joined(lacks, "nor"))
    sentence = f"The program {', but '.join(clauses)}."
    if exceptions:
        sentence += f" A program with {_joined(exceptions, 'or')} is an exception."
    summary = "  ∧  ".join([each.line for each in has] + [f"no {each.line}" for each in lacks])
    summary += "".join(f"  unless {each.line}" for each in exceptions)

    judged = rule.curr_class_dist
    evidence = f"{judged[rule.prediction]:,} of {judged.sum():,} distinct programs like this"
    if rule.prediction == incorrect:
        group, title = MISSING_PIECES if lacks else MISTAKES, sentence
        evidence += f" are incorrect ({rule.submissions.sum():,} submissions)."
    else:
        group, title = APPROACHES, "; ".join(piece.words for piece in has + absent)
        mistaken = rule.distinct[incorrect] - judged[incorrect]
        evidence += ", with no known mistake, are correct."
        evidence += f" Another {mistaken:,} take it with a known mistake." if mistaken else ""
    key = f"{rule.kind}: " + AND.join(sorted(piece.key for piece in pieces))
    return RuleCard(rule, group, has + absent, exceptions, key, summary, sentence, evidence, title)


def _joined(pieces: list[RulePiece], word: str) -> str:
    pause = ";" if any("," in piece.words for piece in pieces) else ""
    return f"{pause} {word} ".join(piece.words for piece in pieces)
