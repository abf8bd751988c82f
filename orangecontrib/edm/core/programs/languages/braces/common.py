"""The nodes that the grammars of C and Java have in common."""

from collections import defaultdict

from orangecontrib.edm.core.programs.languages.braces import declarations, expressions
from orangecontrib.edm.core.programs.languages.braces.walk import (
    Visitor,
    shape,
    through,
    unlisted,
    word,
)

_COMMON: dict[str, Visitor] = {
    "identifier": expressions.name,
    "type_identifier": word,
    **dict.fromkeys(["string_literal", "true", "false"], expressions.literal),
    **dict.fromkeys(["binary_expression", "assignment_expression"], expressions.binary),
    "unary_expression": expressions.unary,
    "update_expression": expressions.step,
    "cast_expression": expressions.cast,
    "parenthesized_expression": through,
    "expression_statement": expressions.statement,
    "field_declaration": declarations.variables,
    "if_statement": shape("If", condition="test", consequence="body", alternative="orelse"),
    "while_statement": shape("While", condition="test", body="body"),
    "do_statement": shape("DoWhile", condition="test", body="body"),
    "return_statement": shape("Return", others="value"),
    "break_statement": shape("Break"),
    "continue_statement": shape("Continue"),
    "labeled_statement": declarations.labelled,
}

#: Joining a language's own table to this with ``|`` keeps the default.
COMMON_VISITORS: dict[str, Visitor] = defaultdict(lambda: unlisted, _COMMON)
