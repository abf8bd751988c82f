"""C's tokens and checks."""

import re

from orangecontrib.edm.core.programs.feedback.checks import Found
from orangecontrib.edm.core.programs.feedback.dialect import (
    QUOTED,
    SLASH_COMMENTS,
    Dialect,
    lexer,
    word_set,
)
from orangecontrib.edm.core.programs.feedback.kinds import Kind
from orangecontrib.edm.core.programs.feedback.languages.braces import (
    BRACE_CHECKS,
    FRACTION_TYPES,
    SIGNS,
    WHOLE_TYPES,
)
from orangecontrib.edm.core.programs.feedback.tree import Tree, check

_CONVERSION = re.compile(r"%%|%[-+ 0#]*[\d.]*[hlLz]*([a-zA-Z])")
_NUMBER_TYPES = {*WHOLE_TYPES, *FRACTION_TYPES, "char"}


@check(
    "scanf without address",
    Kind.INPUT,
    "`scanf` without `&`",
    "`scanf` needs the address of {0}, with `&` before it, to store what it reads there.",
)
def scanf_without_address(tree: Tree) -> Found:
    for call in tree.all("Call"):
        if tree.heads[call] == "Call[scanf]":
            for value in tree.children[call][2:]:
                indexed = tree.kinds[value] == "Subscript"
                declared = tree.declared_type(tree.child(value, "value") if indexed else value)
                if declared.removesuffix("[]" * indexed) in _NUMBER_TYPES:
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
            named = tree.children[value][0] if tree.heads[value] == "UnaryOp[AddressOf]" else value
            if tree.declared_type(named) in unsuited.get(conversion, ()):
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
        holder = tree.parents[declared]
        unset = tree.kinds[holder] == "Declare" and not tree.child(holder, "value")
        local = unset and later and tree.nearest(holder, "FunctionDef")
        is_number = tree.qualifier(holder) in _NUMBER_TYPES
        if local and is_number and not any(_is_given_a_value(tree, use) for use in later):
            yield (later[0],)


def _is_given_a_value(tree: Tree, use: int) -> bool:
    holder = tree.parents[use]
    if tree.fields[use] == "targets":
        return all(tree.variables[node] != tree.variables[use] for node in tree.inside(holder)[2:])
    return tree.heads[holder] in ("UnaryOp[AddressOf]", "Call[scanf]")


def _formatted(tree: Tree) -> list[tuple[int, list[str], list[int]]]:
    """The format, its conversions and the values of each call of printf or scanf."""
    found = []
    for call in tree.all("Call"):
        text = tree.child(call, "args0")
        if tree.heads[call] in ("Call[printf]", "Call[scanf]") and tree.kinds[text] == "Literal":
            written = tree.text(text)
            if "%*" not in written and "%[" not in written:
                conversions = [*filter(None, _CONVERSION.findall(written))]
                found.append((text, conversions, tree.children[call][2:]))
    return found


C = Dialect(
    lexer(
        dropped=rf"{SLASH_COMMENTS}|#[ \t]*(?:include|pragma)\b.*",
        layout=r"[{}]|\b(?:static|const)\b",
        string=QUOTED,
        signs=SIGNS,
    ),
    keywords=word_set("""
        auto bool break case char continue default define do double else enum extern false float
        for goto if int long register return short signed sizeof struct switch true typedef union
        unsigned void while EOF FILE INT_MAX INT_MIN NULL size_t stderr stdin stdout
    """),
    library=word_set("""
        abs atof atoi calloc ceil exit fabs fclose fgetc fgets floor fopen fprintf fputs free
        fscanf getchar gets isalpha isdigit islower isspace isupper main malloc memcpy memset pow
        printf putchar puts qsort rand realloc round scanf snprintf sprintf sqrt sscanf strcat
        strchr strcmp strcpy strlen strncmp strncpy strstr strtok tolower toupper
    """),
    printers=word_set("printf putchar puts fprintf fputs"),
    readers=word_set("scanf fscanf sscanf"),
    checks=(
        *BRACE_CHECKS,
        scanf_without_address,
        too_few_values,
        format_of_another_type,
        used_before_it_is_set,
    ),
    whole_types=WHOLE_TYPES,
    fraction_types=FRACTION_TYPES,
)
