"""How patterns are written as Python."""

from orangecontrib.edm.core.programs.languages.language import SIGNS, Notation

_SIGNS = {
    **{"FloorDiv": "//", "Pow": "**", "MatMult": "@", "And": "and", "Or": "or", "Not": "not "},
    **{"Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in"},
}
_TEMPLATES = {
    **{"UNBOUND": "undefined_name"},
    **{"BinOp": "{left} {sign} {right}", "UnaryOp": "{sign}{operand}", "Starred": "*{value}"},
    **{"Attribute": "{value}.{q}", "Subscript": "{value}[{slice}]", "keyword": "{q}={value}"},
    **{"List": "[{elts}, …]", "Tuple": "({elts}, …)", "Set": "{{{elts}, …}}"},
    **{"Dict": "{{{keys}: {values}, …}}", "IfExp": "{body} if {test} else {orelse}"},
    **{"ListComp": "[{elt} {generators}]", "GeneratorExp": "({elt} {generators})"},
    **{"SetComp": "{{{elt} {generators}}}", "DictComp": "{{{key}: {value} {generators}}}"},
    **{"comprehension": "for {target} in {iter}", "Lambda": "lambda {args}: {body}"},
    **{"JoinedStr": 'f"…{values}…"', "FormattedValue": "{{{value}}}", "Await": "await {value}"},
    **{"TemplateStr": 't"…{values}…"', "Interpolation": "{{{value}}}"},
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

NOTATION = Notation(
    templates=_TEMPLATES,
    signs=SIGNS | _SIGNS,
    opens=":",
    closes="",
    ends="",
    else_if="elif",
    effects=("Call[print]", "Call[.", "Yield", "Await"),
)
