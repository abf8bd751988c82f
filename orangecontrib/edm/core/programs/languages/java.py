"""Java, as tree-sitter's grammar reads it. A method needs no class around it."""

import re
from collections.abc import Collection

from orangecontrib.edm.core.programs.languages.braces import (
    BraceLanguage,
    declarations,
    expressions,
)
from orangecontrib.edm.core.programs.languages.braces.common import COMMON_VISITORS
from orangecontrib.edm.core.programs.languages.braces.notation import brace_notation
from orangecontrib.edm.core.programs.languages.braces.walk import (
    ignored,
    scoped,
    shape,
    through,
    under,
    word,
)

_LITERALS = [
    *(f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")),
    *("decimal_floating_point_literal", "hex_floating_point_literal"),
    *("character_literal", "null_literal"),
]
_CLASSES = [f"{kind}_declaration" for kind in ("class", "interface", "enum", "record")]
_FOR = {"init": "init", "condition": "test", "update": "update", "body": "body"}

_VISITORS = COMMON_VISITORS | {
    **dict.fromkeys(["line_comment", "block_comment", "package_declaration"], ignored),
    "program": declarations.members,
    **dict.fromkeys(["class_body", "enum_body"], scoped(declarations.members)),
    **dict.fromkeys(["block", "interface_body", "switch_block"], scoped(through)),
    **dict.fromkeys(["static_initializer", "enum_body_declarations"], through),
    "resource_specification": through,
    ";": shape("Pass"),
    **dict.fromkeys(_LITERALS, expressions.literal),
    **dict.fromkeys(["method_invocation", "explicit_constructor_invocation"], expressions.call),
    "field_access": expressions.member,
    "array_access": shape("Subscript", array="value", index="slice"),
    "ternary_expression": shape(
        "IfExp", condition="test", consequence="body", alternative="orelse"
    ),
    "object_creation_expression": expressions.new_object,
    "array_creation_expression": expressions.new_array,
    "array_initializer": shape("List", others="elts"),
    **dict.fromkeys(["method_reference", "class_literal", "generic_type", "array_type"], word),
    "instanceof_expression": declarations.type_test,
    "lambda_expression": scoped(declarations.arrow),
    "for_statement": scoped(shape("For", repeated=("init", "update"), **_FOR)),
    "enhanced_for_statement": scoped(declarations.for_each),
    "switch_expression": shape("Match", condition="subject", body="cases"),
    **dict.fromkeys(
        ["switch_block_statement_group", "switch_rule"], shape("match_case", others="body")
    ),
    "switch_label": under("pattern", through),
    **dict.fromkeys(
        ["try_statement", "try_with_resources_statement"],
        scoped(shape("Try", resources="resources", body="body", others="handlers")),
    ),
    "catch_clause": scoped(shape("ExceptHandler", others="type", body="body")),
    "finally_clause": under("finalbody", through),
    "throw_statement": shape("Raise", others="exc"),
    "assert_statement": shape("Assert", others="test"),
    **dict.fromkeys(["local_variable_declaration", "constant_declaration"], declarations.variables),
    **dict.fromkeys(
        ["formal_parameter", "spread_parameter", "catch_formal_parameter"], declarations.parameter
    ),
    "resource": declarations.resource,
    **dict.fromkeys(
        ["method_declaration", "constructor_declaration"], scoped(declarations.function)
    ),
    **dict.fromkeys(_CLASSES, declarations.class_definition),
    "enum_constant": declarations.enumerator,
    "import_declaration": declarations.imported,
}
_VOCABULARY = """
    abstract assert boolean break byte case catch char class continue default do double else enum
    extends false final finally float for if implements import instanceof int interface long native
    new null package private protected public record return short static super switch synchronized
    this throw throws transient true try var void volatile while yield java javax io lang math text
    util args ArrayDeque ArrayList Arrays BigDecimal BigInteger Boolean BufferedReader Character
    Collections Comparable Comparator Deque Double Exception File Float HashMap HashSet IOException
    InputStreamReader Integer Iterator LinkedList List Locale Long Main Map Math Object Override
    PrintWriter PriorityQueue Queue Random RuntimeException Scanner Set Stack String StringBuilder
    StringTokenizer System TreeMap TreeSet MAX_VALUE MIN_VALUE PI abs add addAll addFirst addLast
    append asList ceil charAt clear close compare compareTo concat contains containsKey endsWith
    equals equalsIgnoreCase err exit fill floor format get hasNext hasNextInt hasNextLine hashCode
    in indexOf isDigit isEmpty isLetter keySet length main max min next nextDouble nextFloat nextInt
    nextLine nextLong offer out parseDouble parseInt peek poll pop pow print printf println push put
    random readLine remove replace reverse round set size sort split sqrt startsWith strip substring
    toCharArray toLowerCase toString toUpperCase trim valueOf values
"""


def _class(_: str, fields: Collection[str]) -> str:
    return "class {name} {bases} {{" if "bases" in fields else "class {name} {{"


class Java(BraceLanguage):
    name, title, suffixes = "java", "Java", (".java",)
    grammar, visitors = "tree_sitter_java", _VISITORS
    # Classes and constants begin with a capital, and a class's full name with its package.
    library = re.compile(r"[A-Z]\w*|javax?")
    imports_names = re.compile(r"\b(import\s+static|extends|implements)\b")
    telltale = re.compile(
        r"\bSystem\.(out|in)\b|\bimport java|\b(public|private|boolean) \w|\bclass \w+\s*\{"
    )
    vocabulary = frozenset(_VOCABULARY.split())
    notation = brace_notation(
        {"Import": "import {names}", "ClassDef": _class},
        {"FunctionDef": "a method {q}"},
        wrappers=("Module", "ClassDef"),
    )


JAVA = Java()
