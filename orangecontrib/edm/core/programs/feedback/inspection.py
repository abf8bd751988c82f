"""What can be seen in a program's syntax tree: faults that checks find, and rules that apply."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.feedback.program import digest, quoted
from orangecontrib.edm.core.programs.languages import Language
from orangecontrib.edm.core.programs.languages.checks import (
    Explanation,
    Kind,
    Node,
    Tree,
    undefined_name,
)
from orangecontrib.edm.core.programs.languages.outline import Outline, TooLarge, Unreadable
from orangecontrib.edm.core.programs.patterns.forest import Forest
from orangecontrib.edm.core.progress import Progress, no_progress

#: The start of a rule's key.
RULE = "rule "

_FAULTS_OF_A_CHECK = 20
#: Patterns are matched in this many programs at once, which hides NumPy's cost for each call.
_BATCH = 50


class KitRule(NamedTuple):
    """A rule, whose patterns are known by their keys, which quote no code."""

    has: tuple[int, ...]
    lacks: tuple[int, ...]
    #: The distinct programs that it covered.
    incorrect: int
    correct: int
    title: str
    #: For an approach, the digests of the kit's correct programs that take it.
    takers: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        """What a teacher's name and hint are kept under."""
        return RULE + digest(f"{sorted(self.has)} {sorted(self.lacks)}")


class Fault(NamedTuple):
    line: int
    explanation: Explanation
    certain: bool
    #: What a class is asked about: the check or, for an undefined name, that very name.
    subject: str


class TopFunction(NamedTuple):
    name: str
    lines: range
    is_called: bool


class Inspection(NamedTuple):
    faults: Sequence[Fault] = ()
    functions: Sequence[TopFunction] = ()
    #: The rules that cover the program.
    rules: Sequence[KitRule] = ()
    too_large: bool = False


class _Quote(str):
    """Code in a check's sentence, which can also be asked for its line, as in ``{1.line}``."""

    line: int


def inspect(
    codes: Collection[str],
    language: Language,
    known_names: Collection[str] = (),
    rules: Sequence[KitRule] = (),
    progress: Progress = no_progress,
) -> dict[str, Inspection]:
    found = dict.fromkeys(codes, Inspection())
    batch: dict[str, Outline] = {}
    for done, code in enumerate(found, 1):
        progress(done / len(found))
        try:
            tree = Tree(code, language.source(code, known_names))
        except TooLarge:
            found[code] = Inspection(too_large=True)
        except Unreadable as error:
            found[code] = Inspection([_does_not_parse(error, language)])
        else:
            found[code] = Inspection([*_faults(tree, language)], [*_functions(tree)])
            batch[code] = tree.outline
        if len(batch) == _BATCH or done == len(found):
            for each, covering in _covering(batch, rules):
                found[each] = found[each]._replace(rules=covering)
            batch = {}
    return found


def _does_not_parse(error: Unreadable, language: Language) -> Fault:
    sentence = f"The program is not valid {language.title}: {error.reason.rstrip('.?')}."
    explanation = Explanation("does not parse", Kind.SYNTAX, "Code that does not parse", sentence)
    return Fault(error.line, explanation, True, explanation.key)


def _faults(tree: Tree, language: Language) -> Iterator[Fault]:
    def quote(node: Node) -> _Quote:
        text = _Quote(quoted(node.text))
        text.line = node.line
        return text

    for check in language.checks:
        for nodes in islice(check.find(tree), _FAULTS_OF_A_CHECK):
            sentence = check.sentence.format(*map(quote, nodes))
            explanation = Explanation(check.key, check.kind, check.title, sentence)
            subject = check.key
            if check is undefined_name:
                subject += " " + digest(nodes[0].text)
            yield Fault(nodes[0].line, explanation, check.certain, subject)


def _functions(tree: Tree) -> Iterator[TopFunction]:
    uses = defaultdict(list)
    for node in tree.all("Name", "Call"):
        uses[node.qualifier].append(node)
    for node in filter(lambda node: node.qualifier, tree.all("FunctionDef")):
        name = node.qualifier
        # The language itself calls `main`, and methods such as `__init__`.
        is_called = name == "main" or name.startswith("__") or not all(map(node.holds, uses[name]))
        yield TopFunction(name, range(node.line, node.last.line + 1), is_called)


def _covering(
    outlines: dict[str, Outline], rules: Sequence[KitRule]
) -> Iterator[tuple[str, list[KitRule]]]:
    """Each program's code, with the rules that cover it."""
    if not (outlines and rules):
        return
    forest = Forest([*outlines.values()])
    matches = forest.matches()
    wanted = np.array([key for rule in rules for key in rule.has + rule.lacks], np.uint64)
    patterns = defaultdict(set)
    for key, node in matches[np.isin(matches["key"], wanted)][["key", "first"]].tolist():
        patterns[forest.programs[node]].add(key)
    for place, code in enumerate(outlines):
        own = patterns[place]
        yield code, [r for r in rules if own.issuperset(r.has) and own.isdisjoint(r.lacks)]
