"""How patterns are written in languages with C's braces."""

from collections.abc import Collection

from orangecontrib.edm.core.programs.languages.braces.visitors import BRACE_SIGNS
from orangecontrib.edm.core.programs.languages.language import Notation, Template


def _sized(kind: str, fields: Collection[str]) -> tuple[str, str]:
    """An array type's element, and its brackets with the sizes that the pattern names."""
    element = kind.partition("[")[0] if kind.endswith("]") else kind
    sizes = [f"size{i}" for i in range(kind[len(element) :].count("["))]
    return element, "".join(f"[{{{size}}}]" if size in fields else "[]" for size in sizes)


def _declaration(kind: str, fields: Collection[str]) -> str:
    if kind == "#define":
        return "#define {targets} {value}"
    element, brackets = _sized(kind.removesuffix("()"), fields)
    after = "(…)" if kind.endswith("()") else " = {value}" if "value" in fields else ""
    return f"{_escaped(element)} {{targets}}{brackets}{after}"


def _new_array(kind: str, fields: Collection[str]) -> str:
    element, brackets = _sized(kind, fields)
    after = " {value}" if "value" in fields else ""
    return f"new {_escaped(element)}{brackets if after else brackets.replace('[]', '[?]')}{after}"


def _statement(effect: str, fields: Collection[str]) -> str:
    if "value" in fields or not effect:
        return "{value}"
    return "?{q}" if effect in ("++", "--") else "?{q}(…)" if effect[0] == "." else "{q}(…)"


def _function(_name: str, fields: Collection[str]) -> str:
    return ("{returns} " if "returns" in fields else "") + "{q}({args}) {{"


def _for(_: str, fields: Collection[str]) -> str:
    has_header = any(field != "body" for field in fields)
    return "for ({init}; {test}; {update}) {{" if has_header else "for (…) {{"


def _do_while(_: str, fields: Collection[str]) -> str:
    return "do {{ {body}; }} while ({test})" if "body" in fields else "do {{ … }} while ({test})"


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


_TEMPLATES: dict[str, Template] = {
    "UNBOUND": "undeclared_name",
    "BinOp": "{left} {sign} {right}", "UnaryOp": "{sign}{operand}", "Cast": "({q}) {operand}",
    "Step": "{operand}{q}", "Prefix": "{q}{operand}", "SizeOf": "sizeof({operand})",
    "Attribute": "{value}.{q}", "Pointee": "{value}->{q}", "Subscript": "{value}[{slice}]",
    "List": "{{{elts}, …}}", "Joined": "{values} …", "IfExp": "({test}) ? {body} : {orelse}",
    "New": "new {q}({args})", "NewArray": _new_array, "Lambda": "({args}) -> {body}",
    "Assign": "{targets} = {value}", "AugAssign": "{target} {sign}= {value}",
    "Declare": _declaration, "Parameter": _declaration, "Expr": _statement, "Pass": ";",
    "Return": "return {value}", "Break": "break", "Continue": "continue", "Goto": "goto ?",
    "Raise": "throw {exc}", "Assert": "assert {test}", "Try": "try {{",
    "If": "if ({test}) {{", "While": "while ({test}) {{", "For": _for,
    "DoWhile": _do_while, "ForEach": "for ({q} {target} : {iter}) {{",
    "Match": "switch ({subject}) {{", "match_case": "case {pattern}: {{",
    "ExceptHandler": "catch ({type}) {{", "FunctionDef": _function,
}  # fmt: skip
_THINGS = {
    "UNBOUND": "an undeclared name",
    "Declare": "a declaration with {q}", "Parameter": "a parameter of type {q}",
    "ForEach": "a for-each loop", "DoWhile": "a do-while loop", "Pass": "a lone semicolon",
    "Match": "a switch", "match_case": "a case", "ExceptHandler": "a catch", "Raise": "a throw",
}  # fmt: skip


def brace_notation(
    templates: dict[str, Template], things: dict[str, str], wrappers: tuple[str, ...] = ("Module",)
) -> Notation:
    """The notation that these languages share, with one language's own additions."""
    return Notation(
        templates=_TEMPLATES | templates,
        signs=BRACE_SIGNS,
        opens=" {",
        closes="}",
        ends=";",
        else_if="else if",
        effects=("Call", "Step", "Prefix", "New"),
        things=_THINGS | things,
        wrappers=wrappers,
        formatters=("printf", "scanf", "format"),
    )
