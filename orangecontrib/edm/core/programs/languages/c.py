"""C, as tree-sitter's grammar reads it. The preprocessor is not run, and no header is read."""

import re
from collections.abc import Iterator

from orangecontrib.edm.core.programs.languages.braces import (
    LONG_SIGNS,
    BraceLanguage,
    Parsed,
    brace_notation,
)
from orangecontrib.edm.core.programs.languages.braces import visitors as visit
from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS, DIRECTIVE
from orangecontrib.edm.core.programs.languages.braces.visitors import (
    COMMON_VISITORS,
    noted,
    scoped,
    shape,
    through,
    word,
)
from orangecontrib.edm.core.programs.languages.checks import (
    BRACE_CHECKS,
    FRACTION_TYPES,
    WHOLE_TYPES,
    Found,
    Kind,
    Node,
    Tree,
    check,
)
from orangecontrib.edm.core.programs.languages.language import (
    QUOTED,
    SLASH_COMMENTS,
    lexer,
    word_set,
)
from orangecontrib.edm.core.programs.languages.outline import Unreadable

_VISITORS = COMMON_VISITORS | {
    **dict.fromkeys(["translation_unit", "else_clause", "comma_expression"], through),
    "compound_statement": scoped(through),
    "field_declaration_list": scoped(through),
    **dict.fromkeys(["number_literal", "char_literal", "null"], visit.literal),
    "concatenated_string": visit.joined,
    "call_expression": visit.call,
    "field_expression": visit.member,
    "pointer_expression": visit.unary,
    "subscript_expression": shape("Subscript", argument="value", index="slice"),
    "sizeof_expression": shape("SizeOf", others="operand"),
    "initializer_list": shape("List", others="elts"),
    "type_descriptor": word,
    "for_statement": scoped(
        shape("For", initializer="init", condition="test", update="update", body="body")
    ),
    "switch_statement": shape("Match", condition="subject", body="cases"),
    "case_statement": shape("match_case", value="pattern", others="body"),
    "goto_statement": shape("Goto"),
    **dict.fromkeys(["declaration", "type_definition"], visit.variables),
    "function_definition": scoped(visit.function),
    "parameter_declaration": visit.parameter,
    **{
        f"{kind}_specifier": shape(f"ClassDef[{kind}]", body="body")
        for kind in ("struct", "union", "enum")
    },
    "enumerator_list": through,
    "enumerator": visit.enumerator,
    "preproc_include": visit.imported,
    **dict.fromkeys(["preproc_def", "preproc_function_def"], visit.constant),
    **dict.fromkeys(
        ["preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef"], visit.labelled
    ),
    "field_identifier": visit.type_name,
    "preproc_arg": visit.plain_literal,
    "preproc_else": through,
    "preproc_call": noted,
}
_WHOLE_DIRECTIVE = re.compile(DIRECTIVE.pattern + r"\n")
# Compilers pass over these.
_IGNORED = re.compile(
    r"""(?mx)
    # Whatever follows a complete directive, as a semicolon after an include does.
      ^(?P<kept>[ \t]*\#[ \t]*(?:include[ \t]*[<"][^>"\n]*[>"]|endif\b|else\b)).*
    # Text that is switched off, and has no other condition within it.
    | ^[ \t]*\#[ \t]*if[ \t]+0[ \t\r]*\n (?:(?![ \t]*\#[ \t]*(?:if|el|endif)).*\n)*+
      [ \t]*\#[ \t]*endif.*
    # An empty directive.
    | ^[^\S\n]*\#[^\S\n]*$
    """
)
_C_PLUS_PLUS = re.compile(r"<iostream>|<bits/stdc|\busing\s+namespace\b|\bstd::")
_OWN_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*"([\w ,./-]+)')
_FUNCTION = re.compile(r"\b(?!(?:if|for|while|switch)\b)(\w++)\s*+\([^;{}()]*+\)\s*+\{")
# A brace, or a name and its parameters with nothing before them since the last statement.
_BRACE_OR_HEADER = re.compile(r"[{}]|(?<![^;}])\s*+(?P<name>\w++)\s*+\([^(){};]*+\)\s*+(?=[{\w])")


_CONVERSION = re.compile(r"%%|%[-+ 0#]*[\d.]*[hlLz]*([a-zA-Z])")
_STATIC = re.compile(r"\b(static|extern)\b[^{]*\Z")
_NUMBER_TYPES = {*WHOLE_TYPES, *FRACTION_TYPES, "char"}


@check(
    "scanf without address",
    Kind.INPUT,
    "`scanf` without `&`",
    "`scanf` needs the address of {0}, with `&` before it, to store what it reads there.",
)
def scanf_without_address(tree: Tree) -> Found:
    for call in tree.all("Call[scanf]"):
        for value in call.children[2:]:
            declared = value.declared_type
            if value.kind == "Subscript":
                declared = value["value"].declared_type.removesuffix("[]")
            if declared in _NUMBER_TYPES:
                yield (value,)


@check(
    "too few values",
    Kind.FORMAT,
    "A format with more places than values",
    "The format {0} has more `%` places than there are values after it.",
)
def too_few_values(tree: Tree) -> Found:
    for text, conversions, values in _formatted(tree):
        if len(conversions) > len(values):
            yield (text,)


@check(
    "format of another type",
    Kind.TYPES,
    "A format that does not suit its value",
    "The format {1} does not suit the type of {0}: `%d` is for whole numbers, `%f` for fractions.",
)
def format_of_another_type(tree: Tree) -> Found:
    unsuited = {"d": FRACTION_TYPES, "i": FRACTION_TYPES, "f": WHOLE_TYPES}
    for text, conversions, values in _formatted(tree):
        for conversion, value in zip(conversions, values, strict=False):
            named = value["operand"] if value.head == "UnaryOp[AddressOf]" else value
            if named.declared_type in unsuited.get(conversion, ()):
                yield named, text


@check(
    "used before it is set",
    Kind.NAMES,
    "A variable that is never given a starting value",
    "{0} is used here before it has been given a value, so it starts as whatever was in memory.",
    certain=False,
)
def used_before_it_is_set(tree: Tree) -> Found:
    for declared, *later in tree.uses.values():
        holder = declared.parent
        is_number = holder.kind == "Declare" and holder.qualifier in _NUMBER_TYPES
        if is_number and later and not holder["value"] and not any(map(_gets_value, later)):
            # A global variable starts at 0, and so does a static one.
            before = tree.code[: declared.span.start] if declared.span else ""
            if holder.nearest("FunctionDef") and not _STATIC.search(before.rpartition(";")[2]):
                yield (later[0],)


def _gets_value(use: Node) -> bool:
    if use.field == "targets":
        return all(node.variable != use.variable for node in use.parent["value"].inside)
    return use.parent.head in ("UnaryOp[AddressOf]", "Call[scanf]", "SizeOf")


def _formatted(tree: Tree) -> Iterator[tuple[Node, list[str], list[Node]]]:
    """The format, its conversions and the values of each call of printf or scanf."""
    for call in tree.all("Call[scanf]", "Call[printf]"):
        form = call["args0"]
        if form.kind == "Literal" and not re.search(r"%[*[]", form.text):
            yield form, [*filter(None, _CONVERSION.findall(form.text))], call.children[2:]


class CLanguage(BraceLanguage):
    name, title, suffixes = "c", "C", (".c",)
    # In C, a backslash at the end of a line continues even a comment.
    comments_and_strings = re.compile(COMMENTS.pattern.replace("//", r"//(?:[^\r\n]*\\\r?\n)*"))
    header_suffixes = (".h",)
    test_signs = re.compile(r'(?m)^\s*#include [<"](?:unity|check|criterion|CUnit|cmocka)')
    grammar, visitors = "tree_sitter_c", _VISITORS
    # Constants and macros are in capitals. A function's name is a value when it is passed on, and
    # the grammar takes a type's name for one after sizeof.
    supplied_names = re.compile(
        r"[A-Z_]\w*|std(in|out|err)|errno|opt(arg|ind)|str\w*cmp|free|\w+_t"
    )
    imports_names = re.compile(r'#[ \t]*include[ \t]*"')
    telltale = re.compile(r"#include|\b(scanf|malloc) ?\(|\b(int|void) main ?\((?!String|final)")
    lexer = lexer(
        dropped=rf"{SLASH_COMMENTS}|#[ \t]*(?:include|pragma)\b.*",
        layout=r"[{}]|\b(?:static|const)\b",
        string=QUOTED,
        signs=LONG_SIGNS,
    )
    keywords = word_set("""
        auto bool break case char continue default define do double else enum extern false float
        for goto if int long register return short signed sizeof struct switch true typedef union
        unsigned void while EOF FILE INT_MAX INT_MIN NULL size_t stderr stdin stdout
    """)
    library = word_set("""
        abs atof atoi calloc ceil exit fabs fclose fgetc fgets floor fopen fprintf fputs free
        fscanf getchar gets isalpha isdigit islower isspace isupper main malloc memcpy memset pow
        printf putchar puts qsort rand realloc round scanf snprintf sprintf sqrt sscanf strcat
        strchr strcmp strcpy strlen strncmp strncpy strstr strtok tolower toupper
    """)
    other_words = word_set("""
        const inline restrict static volatile defined elif endif error ifdef ifndef include once
        pragma undef assert ctype errno limits math stdarg stdbool stddef stdint stdio stdlib string
        strings time unistd EXIT_FAILURE EXIT_SUCCESS LONG_MAX FLT_MAX FLT_MIN DBL_MAX DBL_MIN
        RAND_MAX M_PI ssize_t int32_t int64_t uint8_t uint32_t uint64_t argc argv optarg optind atol
        cos exp feof fflush fmax fmin fmod fputc fread fwrite getc getline isalnum ispunct log
        memcmp memmove perror putc sin srand strcasecmp strdup strncat strtol system
    """)
    printers = word_set("printf putchar puts fprintf fputs")
    readers = word_set("scanf fscanf sscanf")
    checks = (
        *BRACE_CHECKS,
        scanf_without_address,
        too_few_values,
        format_of_another_type,
        used_before_it_is_set,
    )
    notation = brace_notation(
        {"Import": "#include {names}", "ClassDef": "{q} ? {{"},
        {"Import": "an #include", "ClassDef": "a definition with {q}"},
    )

    def in_plain_layout(self, code: str) -> str:
        """The grammar wants a directive's line to end at once, so spaces move to the next line."""

        def blanked(ignored: re.Match[str]) -> str:
            kept = ignored["kept"] or ""
            return kept + re.sub(".", " ", ignored[0].removeprefix(kept))

        def tidied(directive: re.Match[str]) -> str:
            lines = directive[0].split("\n")[:-1]
            return "".join(f"{line.rstrip()}\n".ljust(len(line) + 1) for line in lines)

        code = _IGNORED.sub(blanked, super().in_plain_layout(code))
        return _WHOLE_DIRECTIVE.sub(tidied, code)

    def _parse(self, code: str) -> Parsed:
        try:
            return super()._parse(code)
        except Unreadable as error:
            if _C_PLUS_PLUS.search(code):
                raise Unreadable("this looks like C++, which is not read", error.line) from None
            raise

    def names_used(self, code: str) -> set[str]:
        """C needs no include to call a function of another file."""
        included = re.findall(r"[\w-]+", " ".join(_OWN_INCLUDE.findall(code)))
        called = {*re.findall(r"\b(\w+)\s*\(", code)} - {*_FUNCTION.findall(code)}
        return {*included, *(f"{name}()" for name in called)}

    def names_defined(self, code: str) -> set[str]:
        functions = _FUNCTION.findall(code)
        return set() if "main" in functions else {f"{name}()" for name in functions}

    def untyped_functions(self, code: str) -> list[int]:
        """Older C, as in Kernighan and Ritchie's book, has ``main()`` for ``int main()``."""
        for blanked in (COMMENTS, DIRECTIVE):  # the first finds strings too
            code = blanked.sub(lambda found: " " * len(found[0]), code)
        places, depth = [], 0
        for found in _BRACE_OR_HEADER.finditer(code):
            if not found["name"]:
                depth += 1 if found[0] == "{" else -1
            elif depth == 0:
                places.append(found.start("name"))
        return places


C = CLanguage()
