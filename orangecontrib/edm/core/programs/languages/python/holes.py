"""A pattern as code with holes, such as ``print((? - 32) * ?)``.

``?`` is any expression, ``…`` any statements or items, ``var`` any variable, and ``x`` one
variable in both places.
"""

import re
from collections import defaultdict
from string import Formatter

from orangecontrib.edm.core.programs.patterns.pattern import (
    SAME_VARIABLE,
    SEQUENCE,
    Branch,
    Pattern,
    split_head,
)

_SIGNS = {
    **{"Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**"},
    **{"LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&", "MatMult": "@"},
    **{"Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=", "Is": "is"},
    **{"IsNot": "is not", "In": "in", "NotIn": "not in", "And": "and", "Or": "or"},
    **{"Not": "not ", "USub": "-", "UAdd": "+", "Invert": "~"},
}
# {q} is the qualifier, {sign} its operator, and other names are fields.
_TEMPLATES = {
    **{"Literal": "{q}", "Name": "{q}", "UNBOUND": "undefined_name", "Module": ""},
    **{"BinOp": "{left} {sign} {right}", "UnaryOp": "{sign}{operand}", "Starred": "*{value}"},
    **{"Attribute": "{value}.{q}", "Subscript": "{value}[{slice}]", "keyword": "{q}={value}"},
    **{"List": "[{elts}, …]", "Tuple": "({elts}, …)", "Set": "{{{elts}, …}}"},
    **{"Dict": "{{{keys}: {values}, …}}", "IfExp": "{body} if {test} else {orelse}"},
    **{"ListComp": "[{elt} {generators}]", "GeneratorExp": "({elt} {generators})"},
    **{"SetComp": "{{{elt} {generators}}}", "DictComp": "{{{key}: {value} {generators}}}"},
    **{"comprehension": "for {target} in {iter}", "Lambda": "lambda {args}: {body}"},
    **{"JoinedStr": 'f"…{values}…"', "FormattedValue": "{{{value}}}", "Await": "await {value}"},
    **{"NamedExpr": "({target} := {value})", "Yield": "yield {value}", "Expr": "{value}"},
    **{"YieldFrom": "yield from {value}", "withitem": "{context_expr} as {optional_vars}"},
    **{"Assign": "{targets} = {value}", "AugAssign": "{target} {sign}= {value}"},
    **{"AnnAssign": "{target}: {annotation} = {value}", "Return": "return {value}"},
    **{"Delete": "del {targets}", "Raise": "raise {exc}", "Assert": "assert {test}"},
    **{"Global": "global {names}", "Nonlocal": "nonlocal {names}", "Import": "import {names}"},
    **{"ImportFrom": "from {q} import {names}", "Pass": "pass", "Break": "break"},
    **{"Continue": "continue", "If": "if {test}:", "While": "while {test}:", "Try": "try:"},
    **{"For": "for {target} in {iter}:", "With": "with {items}:", "Match": "match {subject}:"},
    **{"FunctionDef": "def {q}({args}):", "ClassDef": "class {name}({bases}):"},
    **{"ExceptHandler": "except {type}:", "match_case": "case {pattern}:", "MatchValue": "{value}"},
}
_SLOTS = {
    kind: [name for _, name, _, _ in Formatter().parse(template) if name]
    for kind, template in _TEMPLATES.items()
}
_BLOCK_HEADS = {"body": "", "cases": "", "handlers": "", "orelse": "else:", "finalbody": "finally:"}
_LOOSE = {"BinOp", "BoolOp", "Compare", "IfExp", "Lambda", "UnaryOp"}
_TIGHT = {"BinOp", "UnaryOp", "Attribute"}
_INDENT = "    "


def sign(operator: str) -> str:
    return _SIGNS.get(operator, operator)


def as_code(pattern: Pattern) -> str:
    """On as many lines as Python would need."""
    writer = _Writer(
        variable="x" if pattern.kind == SAME_VARIABLE else "var",
        gap="\n" if pattern.kind == SEQUENCE else "\n…\n",
    )
    first, *rest = [
        f"?[{writer.write(tree)}]" if tree.head == "Slice" else writer.write(tree)
        for tree in pattern.trees()
    ]
    return f"{on_one_line(first)}  ⋯  {on_one_line(rest[0])}" if rest else first


def on_one_line(code: str) -> str:
    return re.sub(r"\n *", "; ", re.sub(r":\n *", ": ", code))


class _Writer:
    def __init__(self, variable: str, gap: str) -> None:
        self.variable, self.gap = variable, gap

    def write(self, branch: Branch) -> str:
        kind, qualifier = split_head(branch.head)
        kind = kind.removeprefix("Async")
        if kind == "VAR":
            return self.variable
        parts: dict[str, list[str]] = defaultdict(list)
        for field, child in branch.children:
            text = self.write(child)
            tight = kind in _TIGHT or (kind, field) == ("Subscript", "value")
            parts[field].append(f"({text})" if tight and _kind(child) in _LOOSE else text)
        if kind == "Call":
            callee = f"?{qualifier}" if qualifier[:1] in ("", ".") else qualifier
            return f"{parts.pop('func', [callee])[0]}({_arguments(parts)})"
        if kind in ("Compare", "BoolOp", "Slice"):
            return _joined(kind, qualifier, parts)
        if kind not in _TEMPLATES:
            return f"{kind}({_arguments(parts)})"
        header = _filled(kind, qualifier, parts)
        if kind == "Expr" and _is_idle(branch):
            return f"{header} ‹on its own line›"
        if kind == "Module":
            return self.gap.join(parts["body"])
        return self._with_blocks(header, parts) if header.endswith(":") else header

    def _with_blocks(self, header: str, parts: dict[str, list[str]]) -> str:
        lines = [header if "body" in parts or "cases" in parts else f"{header} …"]
        for field, head in _BLOCK_HEADS.items():
            block = self.gap.join(parts.get(field, ()))
            if field == "orelse" and header.startswith("if ") and _is_lone_if(parts.get(field)):
                lines.append(f"el{block}")
            elif block and field == "handlers":
                lines.append(block)
            elif block:
                lines += [head] if head else []
                lines.append(_INDENT + block.replace("\n", f"\n{_INDENT}"))
        return "\n".join(lines)


def _kind(branch: Branch) -> str:
    return split_head(branch.head)[0]


def _is_lone_if(statements: list[str] | None) -> bool:
    return statements is not None and len(statements) == 1 and statements[0].startswith("if ")


def _is_idle(statement: Branch) -> bool:
    """Whether an expression on a line of its own is one that people write for its value."""
    heads = [child.head for _, child in statement.children]
    return not any(head.startswith(("Call[print]", "Call[.", "Yield", "Await")) for head in heads)


def _filled(kind: str, qualifier: str, parts: dict[str, list[str]]) -> str:
    """The template, with any field that it has no place for noted at the end."""
    slots = {"q": qualifier or ", ".join(parts.get("name", "?")), "sign": sign(qualifier)}
    shown = {"name", *_SLOTS[kind], *_BLOCK_HEADS}
    for name in _SLOTS[kind]:
        if name == "args":
            listed = {field: texts for field, texts in parts.items() if field not in shown}
            slots[name] = _arguments(listed) if listed else "…"
            shown.update(listed)
        elif name not in slots:
            slots[name] = ", ".join(parts.get(name, ["for …" if name == "generators" else "?"]))
    text = _TEMPLATES[kind].format_map(slots)
    for field in [field for field in parts if field not in shown]:
        extra = ", ".join(parts[field])
        extra = f" if {extra}" if field == "ifs" else f" ‹{field}: {extra}›"
        text = text[:-1] + extra + ":" if text.endswith(":") else text + extra
    return text


def _arguments(parts: dict[str, list[str]]) -> str:
    placed = {int(name[4:]): texts[0] for name, texts in parts.items() if name.startswith("args")}
    others = [text for name, texts in parts.items() if name[:4] != "args" for text in texts]
    if others and not placed:
        return ", ".join(["…", *others])
    return ", ".join([placed.get(i, "?") for i in range(max(placed, default=0) + 1)] + others)


def _joined(kind: str, qualifier: str, parts: dict[str, list[str]]) -> str:
    """Nodes whose number of operands varies."""
    if kind == "Slice":
        fields = ("lower", "upper", "step") if "step" in parts else ("lower", "upper")
        return ":".join(parts.get(field, "?")[0] for field in fields)
    signs = [sign(operator) for operator in qualifier.split(",")]
    known = parts["values"] if kind == "BoolOp" else (parts["left"] or ["?"]) + parts["comparators"]
    first, *rest = known + ["?"] * (len(signs) + 1 - len(known))
    return first + "".join(f" {each} {text}" for each, text in zip(signs, rest, strict=False))
