"""A pattern as code with holes, such as ``print((? - 32) * ?)``.

``?`` is any expression, ``…`` any statements or items, ``var`` any variable, and ``x`` one
variable in both places.
"""

import re
from collections import defaultdict
from functools import lru_cache
from string import Formatter

from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.language import Notation
from orangecontrib.edm.core.programs.languages.outline import split_head
from orangecontrib.edm.core.programs.patterns.pattern import (
    SAME_VARIABLE,
    SEQUENCE,
    Branch,
    Pattern,
)

_BLOCK_WORDS = {"body": "", "cases": "", "handlers": "", "orelse": "else", "finalbody": "finally"}
# A loose expression needs brackets where it is an operand of a tight one.
_LOOSE = {"BinOp", "BoolOp", "Compare", "IfExp", "Lambda", "UnaryOp", "Assign", "AugAssign"}
_TIGHT = {"BinOp", "UnaryOp", "Attribute", "Pointee", "Cast", "Step"}
_INDENT = "    "
# A literal or a name with nothing around it. A few single words are whole statements or mistakes.
_BARE = re.compile(r"""(?!break|continue|pass|unde\w+_name)[-\w.]+|["'].*["']|\[]|\(\)|{}""")
_PLAIN_LENGTH = 30  # characters

#: The code of a node's children, by their fields.
Parts = dict[str, list[str]]


def as_code(pattern: Pattern) -> str:
    """In the pattern's language, on as many lines as a program would have."""
    writer = _Writer(
        LANGUAGES[pattern.language].notation,
        variable="x" if pattern.kind == SAME_VARIABLE else "var",
        gap="\n" if pattern.kind == SEQUENCE else "\n…\n",
    )
    first, *rest = [
        f"?[{writer.write(tree)}]" if tree.head == "Slice" else writer.write(tree)
        for tree in pattern.trees()
    ]
    return f"{on_one_line(first)}  ⋯  {on_one_line(rest[0])}" if rest else first


def on_one_line(code: str) -> str:
    if "\n" not in code:
        return code
    *lines, last = [line.lstrip(" ") for line in code.split("\n")]
    ended = (
        line if line == "}" or line.endswith((":", "{", ";", "… }")) else f"{line};"
        for line in lines
    )
    return " ".join([*ended, last])


def obscurity(line: str) -> float:
    """How hard it is to tell what a program does from a pattern, shown as this line of code.

    It is 0.5 for ``int(input(?))`` and 1.5 for the bare literal ``0``, where a plain feature has 0.
    """
    if _BARE.fullmatch(line):
        return 1.5
    length = min(max(len(line) - _PLAIN_LENGTH, 0) / 80, 0.5)
    return 0.5 + 0.4 * ("⋯" in line) + 0.6 * ("? ‹" in line) + length


class _Writer:
    def __init__(self, notation: Notation, variable: str, gap: str) -> None:
        self.notation, self.variable, self.gap = notation, variable, gap

    def write(self, branch: Branch) -> str:
        notation = self.notation
        kind, qualifier = split_head(branch.head.removeprefix("Async"))
        if kind in ("VAR", "Literal", "Name"):
            return qualifier or self.variable
        parts: Parts = defaultdict(list)
        for field, child in branch.children:
            text = self.write(child)
            parts[field].append(f"({text})" if _needs_brackets(branch, field, child) else text)
        if kind == "Call":
            return self._call(qualifier, parts)
        if kind in ("Compare", "BoolOp", "Slice"):
            return self._joined(kind, qualifier, parts)
        if kind == "Module" or (kind in notation.wrappers and list(parts) == ["body"]):
            return self._block(parts["body"])
        if kind not in notation.templates:
            return f"{kind}({_arguments(parts)})"
        header = self._filled(kind, qualifier, parts)
        if branch.head == "Expr" and not any(
            child.head.startswith(notation.effects) for _, child in branch.children
        ):
            return f"{header} ‹on its own line›"
        return self._with_blocks(header, parts) if header.endswith(notation.opens) else header

    def _call(self, qualifier: str, parts: Parts) -> str:
        callee = f"?{qualifier}" if qualifier[:1] in ("", ".") else qualifier
        callee, arguments = parts.pop("func", [callee])[0], _arguments(parts)
        takes_more = qualifier.endswith(self.notation.formatters) and "%" in arguments
        return f"{callee}({arguments}{', …' if takes_more and len(parts) == 1 else ''})"

    def _joined(self, kind: str, qualifier: str, parts: Parts) -> str:
        """Nodes whose number of operands varies."""
        if kind == "Slice":
            fields = ("lower", "upper", "step") if "step" in parts else ("lower", "upper")
            return ":".join(parts.get(field, "?")[0] for field in fields)
        signs = [self.notation.sign(operator) for operator in qualifier.split(",")]
        known = parts["values"] or (parts["left"] or ["?"]) + parts["comparators"]
        first, *rest = known + ["?"] * (len(signs) + 1 - len(known))
        return first + "".join(f" {each} {text}" for each, text in zip(signs, rest, strict=False))

    def _filled(self, kind: str, qualifier: str, parts: Parts) -> str:
        """The template, with any field that it has no place for noted at the end."""
        template, opens = self.notation.templates[kind], self.notation.opens
        if callable(template):
            template = template(qualifier, parts)
        slots, placed = _slots(template)
        unplaced = {field: texts for field, texts in parts.items() if field not in placed}
        filling = {}
        for slot in slots:
            if slot == "q":
                filling[slot] = qualifier or ", ".join(parts.get("name", "?"))
            elif slot == "sign":
                filling[slot] = self.notation.sign(qualifier)
            elif slot == "args":
                filling[slot], unplaced = _arguments(unplaced) if unplaced else "…", {}
            elif slot in parts:
                filling[slot] = ", ".join(parts[slot])
            else:
                filling[slot] = "for …" if slot == "generators" else "?"
        text = template.format_map(filling)
        for field, texts in unplaced.items():
            extra = (
                f" if {', '.join(texts)}" if field == "ifs" else f" ‹{field}: {', '.join(texts)}›"
            )
            text = (
                text.removesuffix(opens) + extra + opens if text.endswith(opens) else text + extra
            )
        return text

    def _with_blocks(self, header: str, parts: Parts) -> str:
        notation = self.notation
        lines = (
            [] if "body" in parts or "cases" in parts else [f"{header} … {notation.closes}".strip()]
        )
        for field, word in _BLOCK_WORDS.items():
            if not (statements := parts.get(field)):
                continue
            block = self._block(statements)
            if field == "orelse" and _is_if([header]) and _is_if(statements):
                lines.append(notation.else_if + block.removeprefix("if"))
            elif field == "handlers":
                lines.append(block)
            else:
                lines.append(word + notation.opens if word else header)
                lines.append(_INDENT + block.replace("\n", f"\n{_INDENT}"))
                lines += filter(None, [notation.closes])
        return "\n".join(lines)

    def _block(self, statements: list[str]) -> str:
        ends = self.notation.ends
        return self.gap.join(
            text if text.endswith((ends, "\n}", "… }")) or text[0] == "#" else text + ends
            for text in statements
        )


@lru_cache(maxsize=1000)
def _slots(template: str) -> tuple[list[str], set[str]]:
    """A template's slots, and all the fields that have a place: in those, or as a block."""
    slots = [name for _, name, _, _ in Formatter().parse(template) if name]
    return slots, {*slots, "name", *_BLOCK_WORDS}


def _needs_brackets(parent: Branch, field: str, child: Branch) -> bool:
    (kind, qualifier), inner = split_head(parent.head), split_head(child.head)[0]
    if kind == "Compare":
        return inner in ("Assign", "BoolOp", "Compare", "IfExp")
    if kind == "BoolOp":
        return inner in ("Assign", "IfExp") or (qualifier, child.head) == ("And", "BoolOp[Or]")
    return inner in _LOOSE and (kind in _TIGHT or (kind, field) == ("Subscript", "value"))


def _is_if(statements: list[str]) -> bool:
    return len(statements) == 1 and statements[0].startswith("if ")


def _arguments(parts: Parts) -> str:
    placed = {int(name[4:]): texts[0] for name, texts in parts.items() if name.startswith("args")}
    others = [text for name, texts in parts.items() if name[:4] != "args" for text in texts]
    if others and not placed:
        return ", ".join(["…", *others])
    return ", ".join([placed.get(i, "?") for i in range(max(placed, default=0) + 1)] + others)
