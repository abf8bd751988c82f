"""Where in its source text a program has a pattern."""

from collections.abc import Collection, Sequence

from orangecontrib.edm.core.programs.languages import LANGUAGES, Language
from orangecontrib.edm.core.programs.languages.outline import Source, Span, Unreadable, split_head
from orangecontrib.edm.core.programs.patterns.forest import Forest
from orangecontrib.edm.core.programs.patterns.pattern import Pattern

_COMPOUND = {
    *("If", "For", "ForEach", "While", "DoWhile", "Try", "TryStar", "ExceptHandler", "With"),
    *("Match", "match_case", "FunctionDef", "ClassDef"),
}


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
