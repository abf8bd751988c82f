"""Java's tokens and checks."""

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

_NEW_STRINGS = word_set(".concat .replace .strip .substring .toLowerCase .toUpperCase .trim")


@check(
    "strings compared by identity",
    Kind.CONDITIONS,
    "`==` on strings",
    "{0} asks whether two strings are the same object, not the same text: use `equals`.",
)
def strings_compared_by_identity(tree: Tree) -> Found:
    for node in tree.all("Compare"):
        equality = tree.qualifier(node) in ("Eq", "NotEq")
        heads = [tree.heads[side] for side in tree.children[node]]
        if equality and "Literal[null]" not in heads:
            types = map(tree.declared_type, tree.children[node])
            if "String" in types or any(head.startswith('Literal["') for head in heads):
                yield (node,)


@check(
    "new string is dropped",
    Kind.CALLS,
    "A new string that is not kept",
    "{0} makes a new string and leaves {1} as it was, and nothing keeps the new one.",
)
def new_string_is_dropped(tree: Tree) -> Found:
    for call in tree.all("Call"):
        if tree.qualifier(call) in _NEW_STRINGS and tree.kinds[tree.parents[call]] == "Expr":
            owner = tree.child(tree.child(call, "func"), "value")
            if tree.declared_type(owner) == "String":
                yield call, owner


JAVA = Dialect(
    lexer(
        dropped=rf"{SLASH_COMMENTS}|\b(?:import|package)\b[\w \t.*]*+;?",
        layout=r"[{}]|\b(?:public|private|protected|static|final)\b",
        string=rf'"""(?s:.*?)(?:"""|\Z)|{QUOTED}',
        signs=SIGNS,
    ),
    keywords=word_set("""
        abstract boolean break byte case catch char class continue default do double else enum
        extends false finally float for if implements instanceof int interface long new null return
        short super switch this throw throws true try var void while ArrayList Arrays BigInteger
        Boolean BufferedReader Character Collections Double Exception HashMap HashSet IOException
        InputStreamReader Integer LinkedList List Long Map Math Object Override Queue Scanner Set
        String StringBuilder System TreeMap TreeSet
    """),
    library=word_set("""
        MAX_VALUE MIN_VALUE PI abs add append ceil charAt close compareTo contains containsKey
        equals equalsIgnoreCase err fill floor format get hasNext hasNextInt hasNextLine in indexOf
        isEmpty length main max min next nextDouble nextFloat nextInt nextLine nextLong out
        parseDouble parseInt poll pop pow print printf println push put readLine remove replace
        round set size sort split sqrt substring toCharArray toLowerCase toString toUpperCase trim
        valueOf
    """),
    printers=word_set("print println printf format"),
    checks=(*BRACE_CHECKS, strings_compared_by_identity, new_string_is_dropped),
    whole_types=WHOLE_TYPES,
    fraction_types=FRACTION_TYPES,
)
