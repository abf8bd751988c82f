"""Rank a program's suspect lines, and decide what is sure enough to tell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import log1p
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.change import Change
from orangecontrib.edm.core.programs.feedback.edits import NOTHING_PRINTED, explain
from orangecontrib.edm.core.programs.feedback.inspection import Fault, Inspection, KitRule
from orangecontrib.edm.core.programs.feedback.kit import FEWEST_NAMING, Kit
from orangecontrib.edm.core.programs.feedback.program import CORRECT, INCORRECT, digest, quoted
from orangecontrib.edm.core.programs.feedback.suspects import Suspects, find_suspects
from orangecontrib.edm.core.programs.languages.checks import Explanation, Kind, undefined_name
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.words import counted

MOST_TOLD = 3
#: The share of the nearest correct programs that must agree before a pattern is advised.
AGREEMENT = 0.8

_LINES_TRIED = 5
#: Mistakes of these kinds are wrong whatever stands around them. Others may be made up for nearby,
#: as a loop that starts one later and also ends one later.
_ABSOLUTE = (Kind.FORMAT, Kind.OUTPUT, Kind.INPUT, Kind.TYPES)
#: This many other tokens that differ close to an edit cancel one whole reason to believe in it.
_CLUTTER = 5
#: The least sureness at which an edit is told.
_SURE = 0.5
#: The least score of its line at which an edit is told of a program that has no verdict.
_SURELY_WRONG = 10
#: The first lines are sure if they hold this share of the suspicion. One with less than the second
#: share would only distract. Both were set on C-Pack, ITAP and PROGpedia.
_SURE_SHARE, _LEAST_SHARE = 0.5, 0.02


class Remark(NamedTuple):
    """Something that was found in a program."""

    #: From 1, or 0 for what concerns the whole program.
    line: int
    explanation: Explanation
    evidence: str = ""
    #: Whether it is sure enough to tell of a program that has no verdict.
    unaided: bool = True
    #: The line as a correct program has it, if that is known.
    fix: str = ""
    #: That program's place among the peers, and its token at the place of the mistake.
    source: tuple[int, int] | None = None
    #: Further lines with the same mistake.
    also: tuple[int, ...] = ()

    @property
    def lines(self) -> list[int]:
        return [self.line, *self.also] if self.line else []


class Examination(NamedTuple):
    #: Every line that has code, the most suspect first.
    lines: Sequence[int] = ()
    #: What to tell if the program is known to be wrong, the surest first.
    remarks: Sequence[Remark] = ()
    #: The rules for mistakes that cover it, and the approaches that it misses.
    rules: Sequence[Remark] = ()
    #: The places of the nearest correct programs among the peers.
    nearest: Sequence[int] = ()
    #: Whether a teacher should look at it even if nothing is told: a rule says that it is wrong,
    #: or it is empty or too large to examine.
    doubtful: bool = True
    #: The first few of `lines`, if they probably hold the fault.
    sure_lines: Sequence[int] = ()
    #: False if it is so unlike the kit's programs that it got only the checks that need no class.
    belongs: bool = True

    def found(self, verdict: str) -> list[Remark]:
        """A program that passed its tests is never told that it is wrong."""
        if verdict == CORRECT:
            return []
        told = [each for each in self.remarks if each.unaided or verdict == INCORRECT]
        rules = [each for each in self.rules if each.unaided or verdict == INCORRECT]
        return told[:MOST_TOLD] + rules


class _Repair(NamedTuple):
    """An edit of one line that some of the nearest correct programs make."""

    explanation: Explanation
    change: Change
    voters: int
    #: The reasons to believe in it, each from 0 to 1, less what else differs close by.
    support: float


def examine(
    kit: Kit, inspections: Mapping[str, Inspection], progress: Progress = no_progress
) -> dict[str, Examination]:
    """Examine the programs that `Kit.inspect` has inspected. Both are by code."""
    found = {}
    for done, (code, inspection) in enumerate(inspections.items()):
        progress(done / len(inspections))
        suspects = find_suspects(kit.peers.tokenise(code), kit.peers, graded=kit.graded)
        found[code] = _examine(kit, inspection, suspects) if suspects.scores else Examination()
    return found


def _examine(kit: Kit, inspection: Inspection, suspects: Suspects) -> Examination:
    nearest = [each.place for each in suspects.neighbours if kit.graded]
    belongs = kit.belongs(suspects.tokens, inspection)
    unused = _unused_lines(kit, inspection, belongs)
    faults = [
        fault
        for fault in inspection.faults
        if fault.line not in unused
        or (kit.peers.language.is_compiled and fault.explanation.key == undefined_name.key)
    ]
    all_lines = [*suspects.scores]
    used = {line: score for line, score in suspects.scores.items() if line not in unused}
    suspects = suspects._replace(scores=used or suspects.scores)
    if belongs:
        faults += _misnamed(kit, inspection)
        rules = [*_rules(kit, inspection, nearest)]
    else:  # What the class shows says nothing of another exercise's program.
        faults, rules = [fault for fault in faults if fault.certain], []
    neighbours = suspects.neighbours if kit.graded and belongs else []
    is_flagged = belongs and any(rule in kit.rules for rule in inspection.rules)

    sure, guesses = [], []
    for fault in sorted(faults):
        passing, failing = kit.faults.get(fault.subject, (0, 0))
        remark = Remark(fault.line, fault.explanation, _evidence_of_fault(passing, failing))
        if neighbours:
            token = neighbours[0].counterpart(
                int(np.searchsorted(suspects.tokens.lines, fault.line))
            )
            remark = remark._replace(source=(nearest[0], token))
        if _is_believed(fault, passing, failing):
            sure.append(remark)
        elif not fault.certain and (failing >= 3 * passing + 2 or not kit.graded):
            guesses.append(remark._replace(unaided=is_flagged))

    # At distance 0 the very same program has passed, apart from what tokens do not show.
    is_compared = neighbours and neighbours[0].distance and not inspection.too_large
    if is_compared:
        # A fault is reason enough for a program to fail, so anything more needs one more reason.
        sure += _edits(kit, suspects, least=_SURE + bool(sure), is_flagged=is_flagged)
    remarks = _one_of_each(sure)
    sure_lines = [each.line for each in remarks] + (_sure_lines(suspects) if is_compared else [])
    lines = [*dict.fromkeys([*sure_lines, *suspects.scores, *all_lines])]
    sure_lines = lines[: min(len(set(sure_lines)), MOST_TOLD)]
    remarks = remarks or _one_of_each(guesses)[:1]
    doubtful = is_flagged or inspection.too_large
    return Examination(lines, remarks, rules, nearest, doubtful, sure_lines, belongs)


def _sure_lines(suspects: Suspects) -> list[int]:
    first = dict(islice(suspects.shares().items(), MOST_TOLD))
    is_sure = sum(first.values()) >= _SURE_SHARE
    return [line for line, share in first.items() if is_sure and share >= _LEAST_SHARE]


def _unused_lines(kit: Kit, inspection: Inspection, belongs: bool) -> set[int]:
    """The lines of the functions that neither the program nor its tests call."""
    uncalled = [each for each in inspection.functions if not each.is_called]
    own = {digest(each.name) for each in inspection.functions}
    if uncalled and belongs and kit.peers.passing >= FEWEST_NAMING and kit.tests_call_functions:
        # A function that the tests should call may be there under another name.
        is_complete = kit.functions and own.issuperset(kit.functions)
        uncalled = [f for f in uncalled if is_complete and digest(f.name) not in kit.functions]
    elif digest("main") not in own and not (belongs and kit.peers.passing >= FEWEST_NAMING):
        return set()  # Nothing shows that the tests run the program as a whole.
    return {line for each in uncalled for line in each.lines}


def _is_believed(fault: Fault, passing: int, failing: int) -> bool:
    """Whether a fault is told, given how many students passed with it and how many failed.

    A certain fault is, unless about one in five passed, as with a name that the course supplies.
    Code that may be harmless is a fault only if two students failed with it, and nine in ten.
    """
    return failing + 3 >= 4 * passing if fault.certain else failing >= 9 * passing + 2


def _evidence_of_fault(passing: int, failing: int) -> str:
    evidence = "Seen in the code itself."
    if passing + failing:
        students = counted(failing, "student")
        evidence += f" {students} had it in a program that failed, {passing:,} in one that passed."
    return evidence


def _misnamed(kit: Kit, inspection: Inspection) -> Iterator[Fault]:
    """A function that nothing calls, in a program that lacks one which the tests must call."""
    own = {digest(function.name) for function in inspection.functions}
    lacks_one = kit.peers.passing >= FEWEST_NAMING and not own.issuperset(kit.functions)
    if lacks_one and kit.tests_call_functions:
        for name, lines, is_called in inspection.functions:
            if not is_called and digest(name) not in kit.functions:
                sentence = (
                    "All correct programs have a function that this one lacks, and they need no "
                    f"function named {quoted(name)}: check its name."
                )
                title = "A function with another name than was asked for"
                explanation = Explanation("misnamed function", Kind.NAMES, title, sentence)
                yield Fault(lines.start, explanation, True, explanation.key)


def _rules(kit: Kit, inspection: Inspection, nearest: list[int]) -> Iterator[Remark]:
    """The rules for mistakes that cover a program, and the approaches that it misses."""

    def remark(rule: KitRule) -> Remark:
        covered = rule.incorrect + rule.correct
        evidence = f"{rule.incorrect:,} of {covered:,} programs like this failed."
        return Remark(0, Explanation(rule.key, Kind.OTHER, rule.title, ""), evidence)

    yield from {rule.key: remark(rule) for rule in inspection.rules if not rule.takers}.values()
    for rule in kit.hinted_rules:
        takers = sum(digest(kit.peers.correct[place]) in rule.takers for place in nearest)
        if takers and takers >= AGREEMENT * len(nearest) and rule not in inspection.rules:
            yield remark(rule)._replace(evidence="", unaided=False)


def _edits(kit: Kit, suspects: Suspects, least: float, is_flagged: bool) -> Iterator[Remark]:
    """The edits that are sure enough, from the most suspect line on."""
    repairs = _repairs(kit, suspects)
    shares, scores = suspects.shares(), suspects.scores
    # A class with few programs, or unlike ones, makes for little sureness.
    doubt = log1p(suspects.neighbours[0].distance) / 2
    for line in scores:
        if line not in shares:
            continue
        # Lines are told in order, so one that cannot be told is the end, even if the next could.
        if line not in repairs:
            return
        explanation, change, voters, support = repairs[line]
        same = [at for at in repairs if repairs[at].explanation.key == explanation.key]
        suspicion_left = sum(shares.values())
        share = sum(map(shares.pop, same)) / (suspicion_left or 1)
        if share + support - doubt < least:
            return
        programs = counted(len(suspects.neighbours), "passing program")
        differ = "differs" if voters == 1 else "differ"
        # Correct programs differ from one another too, so one with no verdict must stand out.
        is_backed = is_flagged or explanation.kind in _ABSOLUTE
        # A sentence about what is printed must stand on a line that prints.
        is_about_text = explanation.kind in (Kind.FORMAT, Kind.OUTPUT)
        shown = change.printing_line if is_about_text else line
        if not shown and explanation.key != NOTHING_PRINTED:
            return
        if is_about_text and not kit.output_matters:
            return
        yield Remark(
            shown or max(scores),
            explanation,
            f"{voters} of the {programs} most like this one {differ} in just this way.",
            scores[line] >= (_SURELY_WRONG / 2 if is_backed else _SURELY_WRONG),
            change.fixed_line() if shown == line else "",
            (change.neighbour.place, change.edit.first),
            tuple(sorted(at for at in same if at != line and scores[at] > scores[line] - 1)),
        )


def _repairs(kit: Kit, suspects: Suspects) -> dict[int, _Repair]:
    """For each of the most suspect lines, the best supported edit that can be put in words."""
    tokens, tried = suspects.tokens, {*list(suspects.scores)[:_LINES_TRIED]}
    votes: dict[tuple[int, str], dict[int, tuple[Explanation, Change]]] = defaultdict(dict)
    for neighbour in suspects.neighbours:
        # Where two programs differ in anything else, their variables cannot be paired for certain.
        for edit in neighbour.edits or neighbour.renames:
            if tried.isdisjoint(tokens.lines[edit.touched].tolist()):
                continue
            change = Change(tokens, edit, neighbour, kit.peers)
            explanation = explain(change) if change.line in tried else None
            if explanation:
                same = votes[change.line, explanation.key]
                same.setdefault(neighbour.place, (explanation, change))

    repairs = []
    for same in votes.values():
        explanation, change = min(same.values(), key=lambda vote: vote[1].clutter)
        agreement = sum(each.neighbour.weight for _, each in same.values())
        blame = suspects.blame[change.edit.touched].max()
        setting = 1 if explanation.kind in _ABSOLUTE else -change.clutter / _CLUTTER
        repairs.append(_Repair(explanation, change, len(same), agreement + blame + setting))
    return {each.change.line: each for each in sorted(repairs, key=lambda each: each.support)}


def _one_of_each(remarks: list[Remark]) -> list[Remark]:
    """Each mistake once and each line once."""
    kept: dict[str, Remark] = {}
    for remark in remarks:
        key = remark.explanation.key
        if key not in kept:
            if all(remark.line != other.line for other in kept.values()):
                kept[key] = remark
        elif remark.explanation == kept[key].explanation and remark.line not in kept[key].lines:
            kept[key] = kept[key]._replace(also=(*kept[key].also, remark.line))
    return list(kept.values())
