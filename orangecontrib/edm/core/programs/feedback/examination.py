"""Rank a program's suspect lines, and decide what is sure enough to tell."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.change import quoted
from orangecontrib.edm.core.programs.feedback.digests import digest
from orangecontrib.edm.core.programs.feedback.inspection import Fault, Inspection, MistakeRule
from orangecontrib.edm.core.programs.feedback.knowledge import Knowledge
from orangecontrib.edm.core.programs.feedback.repairs import ABSOLUTE, Repair, best_repair
from orangecontrib.edm.core.programs.feedback.suspects import Comparison, compare
from orangecontrib.edm.core.programs.feedback.tokens import Tokens
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT
from orangecontrib.edm.core.words import counted

MOST_TOLD = 3

_LINES_TRIED = 5
#: What a line gains by holding a pattern of a rule that applies.
_RULE_BONUS = 1.0
#: The least `_sureness` at which an edit is told of a program that is known to be wrong, and the
#: least `_wrongness` at which it is also told of a program without a verdict.
_SURE, _SURELY_WRONG = 1.4, 5.0
#: What a program prints is the same whatever its approach, so such edits are seldom chance.
_KIND_BONUS = {Kind.FORMAT: 0.8, Kind.OUTPUT: 0.8, Kind.INPUT: 0.4, Kind.TYPES: 0.4}
#: The sureness of faults, on the same scale, which decides the order in which things are told.
_CERTAIN, _CONFIRMED, _PLAUSIBLE = 9.0, 2.5, 0.0


class Finding(NamedTuple):
    line: int
    explanation: Explanation
    evidence: str
    sureness: float
    #: Whether it is sure enough to tell of a program that has no verdict.
    unaided: bool
    #: The line as a correct program has it, if that is known. That program's place among the
    #: peers, and its token at the place of the mistake.
    fix: str = ""
    source: tuple[int, int] | None = None
    #: Further lines with the same mistake.
    also: tuple[int, ...] = ()


class Examination(NamedTuple):
    #: Every line that has code, the most suspect first.
    lines: list[int]
    #: What to tell if the program is known to be wrong, the surest first.
    findings: list[Finding]
    #: The places of the nearest correct programs among the peers.
    nearest: list[int]
    #: Whether a teacher should look at it even if nothing is told: a rule says that it is wrong,
    #: or it is empty or too large to examine.
    doubtful: bool

    def told(self, verdict: str) -> list[Finding]:
        """A program that passed its tests is never told that it is wrong."""
        if verdict == CORRECT:
            return []
        return [each for each in self.findings if each.unaided or verdict == INCORRECT][:MOST_TOLD]


def examine(code: str, inspection: Inspection, knowledge: Knowledge) -> Examination:
    tokens = knowledge.peers.tokenise(code)
    comparison = compare(tokens, knowledge.peers, itself=knowledge.graded)
    marked = set().union(*(lines for _, lines in inspection.rules))
    scores = comparison.scores + [_RULE_BONUS * (line in marked) for line in comparison.lines]
    order = np.argsort(-scores, kind="stable")
    ranked = dict(zip(comparison.lines[order].tolist(), scores[order].tolist(), strict=True))
    if not ranked:
        return Examination([], [], [], True)

    faults = sorted([*inspection.faults, *_misnamed(inspection, knowledge)], key=lambda f: f.line)
    found = [*filter(None, (_believed(fault, inspection, knowledge) for fault in faults))]
    if knowledge.graded and comparison.neighbours:
        place, alignment, *_ = comparison.neighbours[0]
        firsts = np.searchsorted(tokens.lines, [each.line for each in found]).tolist()
        found = [
            each._replace(source=(place, alignment.counterpart(first)))
            for each, first in zip(found, firsts, strict=True)
        ]
    if knowledge.graded and not inspection.too_large:
        # A certain fault is reason enough for a program to fail, so anything more must be surer.
        least = _SURE + 1.5 * any(each.sureness == _CERTAIN for each in found)
        edits = _from_class(tokens, comparison, ranked, inspection, knowledge)
        found += [each for each in edits if each.sureness >= least]
    findings = _one_of_each(sorted(found, key=lambda each: -each.sureness))
    first = [each.line for each in findings if each.sureness > _PLAUSIBLE]
    nearest = [each.place for each in comparison.neighbours] if knowledge.graded else []
    doubtful = bool(inspection.rules) or inspection.too_large
    return Examination([*dict.fromkeys([*first, *ranked])], findings, nearest, doubtful)


def _believed(fault: Fault, inspection: Inspection, knowledge: Knowledge) -> Finding | None:
    """A fault is told unless the class shows that it does no harm on this exercise."""
    passing, failing = knowledge.faults.get(fault.subject, (0, 0))
    evidence = "Seen in the code itself."
    if passing + failing:
        students = counted(failing, "student")
        evidence += f" {students} had it in a program that failed, {passing:,} in one that passed."
    if fault.certain:
        sureness = _CERTAIN if failing + 3 >= 4 * passing else None
    elif failing >= 9 * passing + 2:
        sureness = _CONFIRMED
    else:
        sureness = _PLAUSIBLE if failing >= 3 * passing + 2 or not knowledge.graded else None
    if sureness is None:
        return None
    unaided = sureness > _PLAUSIBLE or bool(inspection.rules)
    return Finding(fault.line, fault.explanation, evidence, sureness, unaided)


def _misnamed(inspection: Inspection, knowledge: Knowledge) -> Iterator[Fault]:
    """A function that nothing calls, in a program that lacks one which the tests must call."""
    own = {digest(name) for name, _, _ in inspection.functions}
    if knowledge.peers.passing >= 5 and not own.issuperset(knowledge.functions):
        for name, line, called in inspection.functions:
            if not called and digest(name) not in knowledge.functions and name != "main":
                sentence = f"The tests call no function named {quoted(name)}: check its name."
                title = "A function with another name than the tests call"
                explanation = Explanation("misnamed function", Kind.NAMES, title, sentence)
                yield Fault(line, explanation, True, explanation.key)


def _from_class(
    tokens: Tokens,
    comparison: Comparison,
    ranked: dict[int, float],
    inspection: Inspection,
    knowledge: Knowledge,
) -> Iterator[Finding]:
    if not comparison.neighbours or not comparison.neighbours[0].distance:
        return  # the very same program has passed, apart from what tokens do not show
    tried, distance = list(ranked)[:_LINES_TRIED], comparison.neighbours[0].distance
    repair_of = cache(partial(best_repair, tokens, comparison, knowledge.peers))
    odds = {line: np.exp(score - ranked[tried[0]]) for line, score in ranked.items()}
    for line in filter(odds.__contains__, tried):
        rules = [rule for rule, lines in inspection.rules if line in lines]
        repair, score = repair_of(line), ranked[line]
        # Lines are told in order, so one that cannot be told is the end, even if the next could.
        if repair is None or _sureness(repair, score, 1, distance) + bool(rules) < _SURE:
            return
        key = repair.explanation.key
        same = [at for at in tried if (other := repair_of(at)) and other.explanation.key == key]
        total = sum(odds.values())
        share = sum(odds.pop(each) for each in same) / total
        if (sureness := _sureness(repair, score, share, distance) + bool(rules)) < _SURE:
            return
        yield Finding(
            line,
            repair.explanation,
            _evidence(repair, len(comparison.neighbours), rules),
            sureness,
            _wrongness(repair, score, bool(inspection.rules)) >= _SURELY_WRONG,
            repair.change.fixed_line(),
            (repair.correct, repair.change.edit.first),
            tuple(sorted(at for at in same if at != line and ranked[at] > score - 1)),
        )


def _evidence(repair: Repair, neighbours: int, rules: list[MistakeRule]) -> str:
    programs, verb = counted(neighbours, "passing program"), "differ" + "s" * (repair.voters == 1)
    evidence = f"{repair.voters} of the {programs} most like this one {verb} in just this way."
    for _, _, incorrect, correct in rules[:1]:
        evidence += (
            f" {incorrect:,} of {incorrect + correct:,} programs with code like this failed."
        )
    return evidence


def _sureness(repair: Repair, score: float, share: float, distance: float) -> float:
    """Roughly the log odds that the edit is one that the student will make.

    `share` is the line's part of the suspicion that is left, and `distance` that of the nearest
    correct program, so that a class with few programs, or unlike ones, makes for little sureness.
    """
    support = 0.5 * repair.agreement + 0.25 * repair.voters + 0.5 * repair.blame
    support += _KIND_BONUS.get(repair.explanation.kind, 0)
    doubt = 0.4 * np.log1p(distance) + 0.2 * min(repair.clutter, 20)
    return float(0.15 * score + 1.4 * share + support - doubt - 0.5)


def _wrongness(repair: Repair, score: float, flagged: bool) -> float:
    """Correct programs differ from one another too; this is how far one goes beyond that."""
    absolute = repair.explanation.kind in ABSOLUTE
    return 0.5 * score + repair.agreement + 0.5 * repair.blame + 2 * flagged + absolute


def _one_of_each(findings: list[Finding]) -> list[Finding]:
    """Each mistake once and each line once. A mere guess is told only if nothing else is."""
    kept: dict[str, Finding] = {}
    for finding in findings:
        if first := kept.get(finding.explanation.key):
            if finding.explanation == first.explanation and finding.line != first.line:
                kept[finding.explanation.key] = first._replace(also=(*first.also, finding.line))
        elif all(finding.line != other.line for other in kept.values()) and (
            finding.sureness > _PLAUSIBLE or not kept
        ):
            kept[finding.explanation.key] = finding
    return list(kept.values())
