"""C, as tree-sitter's grammar reads it. The preprocessor is not run, and no header is read."""

import re

from orangecontrib.edm.core.programs.languages.braces import (
    BraceLanguage,
    declarations,
    expressions,
)
from orangecontrib.edm.core.programs.languages.braces.common import COMMON_VISITORS
from orangecontrib.edm.core.programs.languages.braces.errors import COMMENTS, DIRECTIVE
from orangecontrib.edm.core.programs.languages.braces.notation import brace_notation
from orangecontrib.edm.core.programs.languages.braces.walk import (
    ignored,
    noted,
    scoped,
    shape,
    through,
    word,
)

_VISITORS = COMMON_VISITORS | {
    "comment": ignored,
    **dict.fromkeys(["translation_unit", "else_clause", "comma_expression"], through),
    "compound_statement": scoped(through),
    "field_declaration_list": scoped(through),
    **dict.fromkeys(["number_literal", "char_literal", "null"], expressions.literal),
    "concatenated_string": expressions.joined,
    "call_expression": expressions.call,
    "field_expression": expressions.member,
    "pointer_expression": expressions.unary,
    "subscript_expression": shape("Subscript", argument="value", index="slice"),
    "conditional_expression": shape(
        "IfExp", condition="test", consequence="body", alternative="orelse"
    ),
    "sizeof_expression": shape("SizeOf", others="operand"),
    "initializer_list": shape("List", others="elts"),
    "type_descriptor": word,
    "for_statement": scoped(
        shape("For", initializer="init", condition="test", update="update", body="body")
    ),
    "switch_statement": shape("Match", condition="subject", body="cases"),
    "case_statement": shape("match_case", value="pattern", others="body"),
    "goto_statement": shape("Goto"),
    **dict.fromkeys(["declaration", "type_definition"], declarations.variables),
    "function_definition": scoped(declarations.function),
    "parameter_declaration": declarations.parameter,
    **{
        f"{kind}_specifier": shape(f"ClassDef[{kind}]", body="body")
        for kind in ("struct", "union", "enum")
    },
    "enumerator_list": through,
    "enumerator": declarations.enumerator,
    "preproc_include": declarations.imported,
    **dict.fromkeys(["preproc_def", "preproc_function_def"], declarations.constant),
    **dict.fromkeys(
        ["preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef"], declarations.labelled
    ),
    "preproc_else": through,
    "preproc_call": noted,
}
# A brace, or a name and its parameters with nothing before them since the last statement.
_BRACE_OR_HEADER = re.compile(r"[{}]|(?<![^;}])\s*+(?P<name>\w++)\s*+\([^(){};]*+\)\s*+(?=[{\w])")

_VOCABULARY = """
    auto bool break case char const continue default do double else enum extern false float for
    goto if inline int long register restrict return short signed sizeof static struct switch true
    typedef union unsigned void volatile while define defined elif endif error ifdef ifndef include
    once pragma undef assert ctype errno limits math stdarg stdbool stddef stdint stdio stdlib
    string strings time unistd EOF FILE NULL EXIT_FAILURE EXIT_SUCCESS INT_MAX INT_MIN LONG_MAX
    FLT_MAX FLT_MIN DBL_MAX DBL_MIN RAND_MAX M_PI size_t ssize_t int32_t int64_t uint8_t uint32_t
    uint64_t stderr stdin stdout argc argv optarg optind abs atof atoi atol calloc ceil cos exit exp
    fabs fclose feof fflush fgetc fgets floor fmax fmin fmod fopen fprintf fputc fputs fread free
    fscanf fwrite getc getchar getline gets isalnum isalpha isdigit islower ispunct isspace isupper
    log main malloc memcmp memcpy memmove memset perror pow printf putc putchar puts qsort rand
    realloc round scanf sin snprintf sprintf sqrt srand sscanf strcasecmp strcat strchr strcmp
    strcpy strdup strlen strncat strncmp strncpy strstr strtok strtol system tolower toupper
"""


class CLanguage(BraceLanguage):
    name, title, suffixes = "c", "C", (".c",)
    grammar, visitors = "tree_sitter_c", _VISITORS
    # Constants and macros are in capitals. A function's name is a value when it is passed on.
    library = re.compile(r"[A-Z_]\w*|std(in|out|err)|errno|opt(arg|ind)|str\w*cmp|free")
    imports_names = re.compile(r'#[ \t]*include[ \t]*"')
    telltale = re.compile(r"#include|\b(scanf|malloc) ?\(|\b(int|void) main ?\((?!String|final)")
    vocabulary = frozenset(_VOCABULARY.split())
    notation = brace_notation(
        {"Import": "#include {names}", "ClassDef": "{q} ? {{"},
        {"Import": "an #include", "ClassDef": "a definition with {q}"},
    )

    def untyped_functions(self, code: str) -> list[int]:
        """Older C, as in Kernighan and Ritchie's book, has ``main()`` for ``int main()``."""
        for blanked in (COMMENTS, DIRECTIVE):
            code = blanked.sub(lambda found: " " * len(found[0]), code)
        places, depth = [], 0
        for found in _BRACE_OR_HEADER.finditer(code):
            if not found["name"]:
                depth += 1 if found[0] == "{" else -1
            elif depth == 0:
                places.append(found.start("name"))
        return places


C = CLanguage()
