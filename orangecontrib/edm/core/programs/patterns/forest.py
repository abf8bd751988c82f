"""The pattern language: every pattern of many programs at once, found with array operations.

A chain of nodes is known by a 64-bit hash of its heads and fields, and a pattern by a hash of its
one or two chains. Saved models hold these keys, so the hashing must never change.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.programs.languages import LANGUAGES, Language
from orangecontrib.edm.core.programs.languages.outline import (
    LITERAL,
    NAME,
    STATEMENT,
    Outline,
    Source,
    Span,
    Unreadable,
    role,
    split_head,
)

KINDS = ("path", "value pair", "same variable", "sequence")
PATH, VALUE_PAIR, SAME_VARIABLE, SEQUENCE = KINDS

#: Heads and fields by turns, from the top down: ``("BinOp[Sub]", "right", "Literal[32]")``.
Chain = tuple[str, ...]


@dataclass
class Branch:
    """A pattern's node, with the children that the pattern names and the fields that hold them."""

    head: str
    children: list[tuple[str, "Branch"]] = field(default_factory=list)

    def s_expression(self) -> str:
        inside = ""
        for name, child in self.children:  # a comprehension would double the depth of the stack
            inside += f" ({name} {child.s_expression()})"
        return f"({self.head}{inside})" if inside else self.head


class Pattern(NamedTuple):
    """One chain of nodes, or two. Saved models hold the fields as a tuple, in this order."""

    #: The hash under which `Forest` finds it.
    key: int
    kind: str
    first: Chain
    second: Chain = ()
    #: How many nodes the two chains share at the top.
    shared: int = 0
    language: str = "python"

    def trees(self) -> list[Branch]:
        """One tree, or two for chains that share no node."""
        first, second = _branches(self.first), _branches(self.second)
        if not self.shared:
            return first[:1] + second[:1]
        first[self.shared - 1].children += second[self.shared - 1].children
        return first[:1]

    def s_expression(self) -> str:
        trees = " ".join(tree.s_expression() for tree in self.trees())
        return f"(same {trees})" if self.kind == SAME_VARIABLE else trees

    def size(self) -> int:
        return (len(self.first) + 1) // 2 + (len(self.second) + 1) // 2 - self.shared


def _branches(chain: Chain) -> list[Branch]:
    branches = [Branch(head) for head in chain[::2]]
    for parent, name, child in zip(branches, chain[1::2], branches[1:], strict=False):
        parent.children.append((name, child))
    return branches


VALUE_REACH = 12  # leaves
VARIABLE_REACH = 50  # occurrences; without a limit, pairs grow quadratically

#: A place where a pattern occurs. Each chain ends at a node and starts some steps above it.
MATCH = np.dtype(
    [
        ("key", np.uint64),
        ("first", np.int32),
        ("second", np.int32),
        ("first_steps", np.uint8),
        ("second_steps", np.uint8),
        ("shared", np.uint8),
        ("kind", np.int8),
    ]
)


class Forest:
    """The nodes of several programs, numbered one after another."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        sizes = [len(each.heads) for each in outlines]
        self.programs = np.repeat(np.arange(len(sizes)), sizes)
        starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.heads = list(chain.from_iterable(each.heads for each in outlines))
        self.fields = list(chain.from_iterable(each.fields for each in outlines))
        parents = np.fromiter(chain.from_iterable(each.parents for each in outlines), int)
        variables = np.fromiter(chain.from_iterable(each.variables for each in outlines), int)
        self.parents = np.where(parents < 0, -1, parents + starts)
        self.variables = np.where(variables > 0, variables + starts, 0)

    def matches(self, *, local: bool = True) -> np.ndarray:
        """Every occurrence of every pattern, as `MATCH` records."""
        chains, depths = self._chains()
        roles = np.fromiter(map(role, self.heads, self.fields), np.int8)
        leaves, statements = np.flatnonzero(roles >= NAME), np.flatnonzero(roles == STATEMENT)
        found = []

        def add(kind: str, **columns: np.ndarray | int) -> None:
            part = np.zeros(np.size(columns["first"]), MATCH)
            for name, values in {**columns, "kind": KINDS.index(kind)}.items():
                part[name] = values
            part["key"] = _keys(part, chains, paired=kind != PATH)
            found.append(part)

        for ends, longest in ((leaves, 3), (statements, 2)):
            add(PATH, first=ends, first_steps=depths[ends])
            for steps in range(longest if local else 0):
                add(PATH, first=ends[depths[ends] > steps], first_steps=steps)

        owners = np.searchsorted(statements, leaves)
        first, second, fork = _pairs(leaves, owners, depths, VALUE_REACH)
        valued = (roles[first] == LITERAL) | (roles[second] == LITERAL)
        first, second, fork = first[valued], second[valued], fork[valued]
        for top in (0, fork) if local else (0,):
            reach = {"first_steps": depths[first] - top, "second_steps": depths[second] - top}
            add(VALUE_PAIR, first=first, second=second, shared=fork - top + 1, **reach)

        uses = np.flatnonzero(self.variables)
        uses = uses[np.argsort(self.variables[uses], kind="stable")]
        first, second, fork = _pairs(uses, self.variables[uses], depths, VARIABLE_REACH)
        reach = {"first_steps": depths[first], "second_steps": depths[second]}
        add(SAME_VARIABLE, first=first, second=second, shared=fork + 1, **reach)
        if local:
            add(SAME_VARIABLE, first=first, second=second, first_steps=1, second_steps=1)
            first, second = self._neighbours(statements)
            add(SEQUENCE, first=first, second=second, first_steps=1, second_steps=1, shared=1)
        return np.concatenate(found, dtype=MATCH)

    def pattern(self, match: tuple, language: str) -> Pattern:
        """The pattern of a `MATCH` record, given as a tuple."""
        key, first, second, first_steps, second_steps, shared, kind = match
        other = self._chain(second, second_steps) if KINDS[kind] != PATH else ()
        return Pattern(key, KINDS[kind], self._chain(first, first_steps), other, shared, language)

    def upwards(self, node: int, steps: int) -> Iterator[int]:
        """The node and that many of its ancestors."""
        for _ in range(steps + 1):
            yield node
            node = self.parents.item(node)

    def _neighbours(self, statements: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of statements that follow one another under the same parent."""
        ordered = statements[np.argsort(self.parents[statements], kind="stable")]
        together = self.parents[ordered[:-1]] == self.parents[ordered[1:]]
        return ordered[:-1][together], ordered[1:][together]

    def _chain(self, end: int, steps: int) -> Chain:
        labels: list[str] = []
        for node in self.upwards(end, steps):
            labels += self.heads[node], self.fields[node]
        return tuple(labels[-2::-1])  # the field above the top node is no part of it

    def _chains(self) -> tuple[np.ndarray, np.ndarray]:
        """The hash of the chain that takes k steps down to node n, at [k, n]; and nodes' depths."""
        heads = np.fromiter(map(_label_hash, self.heads), np.uint64)
        last_steps = _mix(np.fromiter(map(_label_hash, self.fields), np.uint64), heads)
        chains, depths = [heads], np.zeros(len(heads), int)
        nodes = np.flatnonzero(self.parents >= 0)
        while len(nodes):
            longer = np.zeros_like(heads)
            longer[nodes] = _mix(chains[-1][self.parents[nodes]], last_steps[nodes])
            depths[nodes] = len(chains)
            nodes = nodes[depths[self.parents[nodes]] == len(chains)]
            chains.append(longer)
        return np.array(chains), depths


def _pairs(
    nodes: np.ndarray, groups: np.ndarray, depths: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of leaves of one group, at most `reach` apart, and the depths at which they fork.

    In tree order, two leaves fork just above the shallowest node that follows the first, up to
    the second.
    """
    next_fork = np.minimum.reduceat(np.append(depths, 0), nodes + 1) - 1
    groups = np.append(groups, -1)
    start, fork = np.arange(len(nodes)), next_fork
    found = []
    for distance in range(1, reach + 1):
        together = groups[start] == groups[start + distance]
        start = start[together]
        fork = np.minimum(fork[together], next_fork[start + distance - 1])
        found.append((nodes[start], nodes[start + distance], fork))
        if not len(start):
            break
    first, second, fork = map(np.concatenate, zip(*found, strict=True))
    return first, second, fork


def _keys(matches: np.ndarray, chains: np.ndarray, *, paired: bool) -> np.ndarray:
    keys = chains[matches["first_steps"], matches["first"]]
    if not paired:
        return keys
    keys = _mix(keys, chains[matches["second_steps"], matches["second"]])
    return _mix(keys, matches["shared"].astype(np.uint64) << 8 | matches["kind"].astype(np.uint64))


def _mix(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    mixed = (left * np.uint64(0x9E3779B97F4A7C15) + right) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(32))


@lru_cache(maxsize=10_000)
def _label_hash(label: str) -> int:
    return int.from_bytes(blake2b(label.encode(), digest_size=8).digest(), "little")


_COMPOUND = {
    "If", "For", "ForEach", "While", "DoWhile", "Try", "TryStar", "ExceptHandler", "With",
    "Match", "match_case", "FunctionDef", "ClassDef",
}  # fmt: skip


def source_ranges(
    code: str, patterns: Sequence[Pattern], known_names: Collection[str] = ()
) -> list[list[Span]]:
    """For each pattern, the parts of the code that it names, at every place where it matches.

    An expression or simple statement is taken whole; of a compound statement, only its keyword.
    """
    if not patterns:
        return []
    language = LANGUAGES[patterns[0].language]
    try:
        source = language.source(code, known_names)
    except Unreadable:
        return [[] for _ in patterns]
    forest, marks = Forest([source.outline]), _marks(code, source, language)
    matches = forest.matches()
    result = []
    for pattern in patterns:
        mine = matches[matches["key"] == pattern.key]
        ends = {
            end
            for side in (("first", "second") if pattern.second else ("first",))
            for end in mine[[side, f"{side}_steps"]].tolist()
        }
        named = {node for end, steps in ends for node in forest.upwards(end, steps)}
        # What goes unsaid in the pattern, such as the class around a method, goes unmarked too.
        said = {n for n in named if source.outline.heads[n] not in language.notation.wrappers}
        result.append(_outermost({marks[node] for node in said or named if node in marks}))
    return result


def _marks(code: str, source: Source, language: Language) -> dict[int, Span]:
    """What to mark for each node that has a place."""
    marks = {node: span for node, span in enumerate(source.spans) if span}
    for node, (start, end, line) in marks.items():
        if split_head(source.outline.heads[node].removeprefix("Async"))[0] in _COMPOUND:
            word = language.block_word.search(code, start, end)
            first, last = word.span() if word else (start, end)
            marks[node] = Span(first, last, line + code.count("\n", start, first))
    return marks


def _outermost(spans: set[Span]) -> list[Span]:
    kept: list[Span] = []
    for each in sorted(spans, key=lambda each: (each.start, -each.end)):
        if not kept or each.end > kept[-1].end:
            kept.append(each)
    return kept
