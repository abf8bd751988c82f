"""Java, as tree-sitter's grammar reads it. A method needs no class around it."""

import re
from collections.abc import Collection

from orangecontrib.edm.core.programs.languages.braces import (
    LONG_SIGNS,
    BraceLanguage,
    brace_notation,
)
from orangecontrib.edm.core.programs.languages.braces import visitors as visit
from orangecontrib.edm.core.programs.languages.braces.visitors import (
    COMMON_VISITORS,
    scoped,
    shape,
    through,
    through_to,
    word,
)
from orangecontrib.edm.core.programs.languages.checks import (
    BRACE_CHECKS,
    Found,
    Kind,
    Tree,
    check,
)
from orangecontrib.edm.core.programs.languages.language import (
    QUOTED,
    SLASH_COMMENTS,
    lexer,
    word_set,
)

_LITERALS = [
    *(f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")),
    "decimal_floating_point_literal", "hex_floating_point_literal",
    "character_literal", "null_literal",
]  # fmt: skip
_FOR = {"init": "init", "condition": "test", "update": "update", "body": "body"}

_VISITORS = COMMON_VISITORS | {
    "package_declaration": lambda _walk, _node: None,
    "program": visit.members,
    **dict.fromkeys(["class_body", "enum_body"], scoped(visit.members)),
    **dict.fromkeys(["block", "interface_body", "switch_block"], scoped(through)),
    **dict.fromkeys(["static_initializer", "enum_body_declarations"], through),
    "resource_specification": through,
    ";": shape("Pass"),
    **dict.fromkeys(_LITERALS, visit.literal),
    **dict.fromkeys(["method_invocation", "explicit_constructor_invocation"], visit.call),
    "field_access": visit.member,
    "array_access": shape("Subscript", array="value", index="slice"),
    "object_creation_expression": visit.new_object,
    "array_creation_expression": visit.new_array,
    "array_initializer": shape("List", others="elts"),
    **dict.fromkeys(["method_reference", "class_literal", "generic_type", "array_type"], word),
    **dict.fromkeys(["superclass", "super_interfaces"], word),
    "instanceof_expression": visit.type_test,
    "lambda_expression": scoped(visit.arrow),
    "for_statement": scoped(shape("For", repeated=("init", "update"), **_FOR)),
    "enhanced_for_statement": scoped(visit.for_each),
    "switch_expression": shape("Match", condition="subject", body="cases"),
    **dict.fromkeys(
        ["switch_block_statement_group", "switch_rule"], shape("match_case", others="body")
    ),
    "switch_label": through_to("pattern"),
    **dict.fromkeys(
        ["try_statement", "try_with_resources_statement"],
        scoped(shape("Try", resources="resources", body="body", others="handlers")),
    ),
    "catch_clause": scoped(shape("ExceptHandler", others="type", body="body")),
    "finally_clause": through_to("finalbody"),
    "throw_statement": shape("Raise", others="exc"),
    "assert_statement": shape("Assert", others="test"),
    **dict.fromkeys(["local_variable_declaration", "constant_declaration"], visit.variables),
    **dict.fromkeys(
        ["formal_parameter", "spread_parameter", "catch_formal_parameter"], visit.parameter
    ),
    "resource": visit.resource,
    **dict.fromkeys(["method_declaration", "constructor_declaration"], scoped(visit.function)),
    **dict.fromkeys(visit.CLASSES, visit.class_definition),
    "enum_constant": visit.enumerator,
    "import_declaration": visit.imported,
}


def _class(_: str, fields: Collection[str]) -> str:
    return "class {name} {bases} {{" if "bases" in fields else "class {name} {{"


_NEW_STRINGS = word_set(".concat .replace .strip .substring .toLowerCase .toUpperCase .trim")


@check(
    "strings compared by identity",
    Kind.CONDITIONS,
    "`==` on strings",
    "{0} asks whether two strings are the same object, not the same text: use `equals`.",
)
def strings_compared_by_identity(tree: Tree) -> Found:
    for node in tree.all("Compare[Eq]", "Compare[NotEq]"):
        sides = node.children
        has_string = any(x.declared_type == "String" or x.qualifier[:1] == '"' for x in sides)
        if has_string and all(side.head != "Literal[null]" for side in sides):
            yield (node,)


@check(
    "new string is dropped",
    Kind.CALLS,
    "A new string that is not kept",
    "{0} makes a new string and leaves {1} as it was, and nothing keeps the new one.",
)
def new_string_is_dropped(tree: Tree) -> Found:
    for call in tree.all("Call"):
        if call.qualifier in _NEW_STRINGS and call.parent.kind == "Expr":
            owner = call["func"]["value"]
            if owner.declared_type == "String":
                yield call, owner


class Java(BraceLanguage):
    name, title, suffixes = "java", "Java", (".java",)
    scaffolding = ("package-info.java", "module-info.java")
    test_signs = re.compile(r"(?m)^\s*import (?:static )?org\.junit")
    grammar, visitors = "tree_sitter_java", _VISITORS
    # Classes and constants begin with a capital, and a class's full name with its package.
    supplied_names = re.compile(r"[A-Z]\w*|javax?")
    imports_names = re.compile(r"\b(import\s+static|extends|implements)\b")
    telltale = re.compile(
        r"\bSystem\.(out|in)\b|\bimport java|\b(public|private|boolean) \w|\bclass \w+\s*\{"
    )
    lexer = lexer(
        dropped=rf"{SLASH_COMMENTS}|\b(?:import|package)\b[\w \t.*]*+;?",
        layout=r"[{}]|\b(?:public|private|protected|static|final)\b",
        string=rf'"""(?s:.*?)(?:"""|\Z)|{QUOTED}',
        signs=LONG_SIGNS,
    )
    keywords = word_set("""
        abstract boolean break byte case catch char class continue default do double else enum
        extends false finally float for if implements instanceof int interface long new null return
        short super switch this throw throws true try var void while ArrayList Arrays BigInteger
        Boolean BufferedReader Character Collections Double Exception HashMap HashSet IOException
        InputStreamReader Integer LinkedList List Long Map Math Object Override Queue Scanner Set
        String StringBuilder System TreeMap TreeSet
    """)
    library = word_set("""
        MAX_VALUE MIN_VALUE PI abs add append ceil charAt close compareTo contains containsKey
        equals equalsIgnoreCase err fill floor format get hasNext hasNextInt hasNextLine in indexOf
        isEmpty length main max min next nextDouble nextFloat nextInt nextLine nextLong out
        parseDouble parseInt poll pop pow print printf println push put readLine remove replace
        round set size sort split sqrt substring toCharArray toLowerCase toString toUpperCase trim
        valueOf
    """)
    other_words = word_set("""
        assert final import native package private protected public record static synchronized
        transient volatile yield java javax io lang math text util args ArrayDeque BigDecimal
        Comparable Comparator Deque File Float Iterator Locale Main PrintWriter PriorityQueue Random
        RuntimeException Stack StringTokenizer addAll addFirst addLast asList clear compare concat
        endsWith exit hashCode isDigit isLetter keySet offer peek random reverse startsWith strip
        values
    """)
    printers = word_set("print println printf format")
    checks = (*BRACE_CHECKS, strings_compared_by_identity, new_string_is_dropped)
    line_printers = {"print": "println"}
    notation = brace_notation(
        {"Import": "import {names}", "ClassDef": _class},
        {"FunctionDef": "a method {q}"},
        wrappers=("Module", "ClassDef"),
    )

    def names_used(self, code: str) -> set[str]:
        """Classes need no import to use one another."""
        declared = re.findall(r"\b(?:class|interface|enum|record)\s+(\w+)", code)
        return {*re.findall(r"\b[A-Z]\w*", code)} - {*declared}


JAVA = Java()
