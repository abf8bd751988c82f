"""What can be seen in a program's syntax tree: faults that checks find, and rules that apply."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.change import quoted
from orangecontrib.edm.core.programs.feedback.digests import digest
from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.programs.languages.checks import (
    Check,
    Explanation,
    Kind,
    Tree,
    undefined_name,
)
from orangecontrib.edm.core.programs.languages.outline import Outline, TooLarge, Unreadable
from orangecontrib.edm.core.programs.patterns.forest import Forest
from orangecontrib.edm.core.progress import Progress, no_progress

DOES_NOT_PARSE = "does not parse"

_FAULTS_OF_A_CHECK = 20
_BATCH_NODES = 20_000


class MistakeRule(NamedTuple):
    """A rule that predicts "incorrect". Patterns are known by their keys, which quote no code."""

    has: tuple[int, ...]
    lacks: tuple[int, ...]
    #: The distinct programs that it covered.
    incorrect: int
    correct: int


class Fault(NamedTuple):
    line: int
    explanation: Explanation
    certain: bool
    #: What a class is asked about: the check or, for an undefined name, that very name.
    subject: str


class Inspection(NamedTuple):
    faults: tuple[Fault, ...] = ()
    #: The line of each top-level function, and whether the program calls it.
    functions: tuple[tuple[str, int, bool], ...] = ()
    #: Each rule that applies, with the lines on which the program has its patterns.
    rules: tuple[tuple[MistakeRule, frozenset[int]], ...] = ()
    too_large: bool = False


class _Quote(str):
    """Code in a sentence, which can also be asked for its line."""

    line: int


def inspect(
    codes: Sequence[str],
    language: Language,
    known_names: Collection[str] = (),
    rules: Sequence[MistakeRule] = (),
    progress: Progress = no_progress,
) -> dict[str, Inspection]:
    found = dict.fromkeys(codes, Inspection())
    # Rules are matched in batches, which is quicker. The trees themselves do not wait for that:
    # so many small objects would set off full garbage collections, which freeze a window.
    batch: dict[str, tuple[Outline, list[int]]] = {}
    nodes = 0
    for done, code in enumerate(found, 1):
        progress(done / len(found))
        try:
            tree = Tree(code, language.source(code, known_names))
        except TooLarge:
            found[code] = Inspection(too_large=True)
        except Unreadable as error:
            found[code] = Inspection((_does_not_parse(error, language),))
        else:
            faults = _faults(tree, language.checks)
            found[code] = Inspection(tuple(faults), _functions(tree))
            if rules:
                batch[code], nodes = (tree.outline, tree.lines), nodes + len(tree.heads)
        if batch and (nodes >= _BATCH_NODES or done == len(found)):
            for each, applying in zip(batch, _applying([*batch.values()], rules), strict=True):
                found[each] = found[each]._replace(rules=applying)
            batch, nodes = {}, 0
    return found


def _does_not_parse(error: Unreadable, language: Language) -> Fault:
    sentence = f"The program is not valid {language.title}: {error.reason.rstrip('.?')}."
    explanation = Explanation(DOES_NOT_PARSE, Kind.SYNTAX, "Code that does not parse", sentence)
    return Fault(error.line, explanation, True, DOES_NOT_PARSE)


def _faults(tree: Tree, checks: Sequence[Check]) -> Iterator[Fault]:
    for check in checks:
        for nodes in islice(check.find(tree), _FAULTS_OF_A_CHECK):
            quotes = [_Quote(quoted(tree.text(node))) for node in nodes]
            for quote, node in zip(quotes, nodes, strict=True):
                quote.line = tree.lines[node]
            sentence = check.sentence.format(*quotes)
            explanation = Explanation(check.key, check.kind, check.title, sentence)
            subject = name_subject(tree.text(nodes[0])) if check is undefined_name else check.key
            yield Fault(quotes[0].line, explanation, check.certain, subject)


def name_subject(name: str) -> str:
    return f"{undefined_name.key} {digest(name)}"


def _functions(tree: Tree) -> tuple[tuple[str, int, bool], ...]:
    used = {tree.qualifier(node) for node in tree.all("Name", "Call")}
    named = ((tree.qualifier(node), tree.lines[node]) for node in tree.all("FunctionDef"))
    return tuple((name, line, name in used) for name, line in named if name)


def _applying(
    programs: list[tuple[Outline, list[int]]], rules: Sequence[MistakeRule]
) -> list[tuple]:
    """`Inspection.rules` for each program, given as its outline and its nodes' lines."""
    forest = Forest([outline for outline, _ in programs])
    matches = forest.matches()
    wanted = np.array([key for rule in rules for key in rule.has + rule.lacks], np.uint64)
    matches = matches[np.isin(matches["key"], wanted)]
    starts = np.searchsorted(forest.programs, range(len(programs))).tolist()
    lines: list[dict[int, set[int]]] = [{} for _ in programs]
    for key, first, second in matches[["key", "first", "second"]].tolist():
        place = forest.programs[first]
        ends = (programs[place][1][node - starts[place]] for node in (first, second or first))
        lines[place].setdefault(key, set()).update(ends)
    return [
        tuple(
            (rule, frozenset().union(*(own[key] for key in rule.has)))
            for rule in rules
            if own.keys() >= {*rule.has} and own.keys().isdisjoint(rule.lacks)
        )
        for own in lines
    ]
