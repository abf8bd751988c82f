"""Why a program does not parse. Tree-sitter only says where it lost its way, and often not that."""

import math
import re
import unicodedata

from tree_sitter import Node, Parser

from orangecontrib.edm.core.programs.languages.outline import Unreadable

#: Matches strings and comments, the comments in its group "comment". Closing marks are optional,
#: or else each unclosed one would be a fresh search to the end.
COMMENTS = re.compile(
    r'''(?s)""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+(?P<double>")?|'(?:\\.|[^'\\\n])*+(?P<single>')?|'''
    r"(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))"
)
#: Matches a line for C's preprocessor, with any lines that continue it.
DIRECTIVE = re.compile(r"(?m)^[^\S\n]*#(?:.*\\[ \t\r]*\n)*.*")
STRAY_ELSE = "this 'else' follows no 'if'"

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_BRACKET_OR_QUOTE = re.compile(r"""[][(){}"'“”‘’]""")
_INVISIBLE = re.compile(r"[\x01-\x08\x0e-\x1f\xa0\u2000-\u200f\u202f\u3000]")
_TRIED_LINES = 6
_MOST_BRACES = 300  # for finding the odd one by trying each
_LONGEST_TRIED = 10_000  # bytes; each try is a whole parse


def first_error(parser: Parser, text: bytes, root: Node) -> Unreadable:
    code = COMMENTS.sub(_blanked, text.decode())
    code = DIRECTIVE.sub(lambda found: "\n" * found[0].count("\n"), code)
    error = _unmatched(code)
    if error:
        return error
    node = _first_bad_node(root)
    line = text.count(b"\n", 0, node.start_byte) + 1
    hidden = _INVISIBLE.search(code)
    if hidden and _line_of(hidden) == line:
        name = unicodedata.name(hidden[0], "control character").lower()
        return Unreadable(f"it has an invisible character ({name})", line)
    if node.is_missing and text[: node.start_byte].split()[-1:] == [b"else"]:
        return Unreadable(STRAY_ELSE, line)
    if node.is_missing and node.type == ";":
        return Unreadable("a ';' is missing", line)
    lacking = _line_without_semicolon(parser, code, line) if len(text) <= _LONGEST_TRIED else None
    if lacking:
        return Unreadable("a ';' is missing", lacking)
    if node.is_missing:  # which sign it would put there is a guess, and often a wild one
        return Unreadable(f"{'a name or value' if node.is_named else 'something'} is missing", line)
    found = text[node.start_byte : node.end_byte].decode(errors="ignore").partition("\n")[0].strip()
    return Unreadable(f"'{found[:40]}' was not expected here", line)


def _blanked(found: re.Match) -> str:
    """A string becomes a plain value, and the lines keep their numbers.

    Of a string or comment that is never closed, a quotation mark is left. Other comments are gone.
    """
    text = found[0]
    is_closed = found["double"] or found["single"] or text[3:].endswith('"""')
    return " 0 " + "\n" * text.count("\n") if is_closed and not found["comment"] else '"'


def _line_of(found: re.Match) -> int:
    return found.string.count("\n", 0, found.start()) + 1


def _unmatched(code: str) -> Unreadable | None:
    """The first bracket or quotation mark that has no partner."""

    def error(reason: str, found: re.Match) -> Unreadable:
        return Unreadable(reason, _line_of(_odd_brace(found) if found[0] in "{}" else found))

    opened: list[re.Match] = []
    for found in _BRACKET_OR_QUOTE.finditer(code):
        sign = found[0]
        if sign in _CLOSERS:
            opened.append(found)
        elif sign in "\"'":
            return error("a quotation or a comment is never closed", found)
        elif sign not in _CLOSERS.values():
            return error(f"{sign} is a word processor's quotation mark, not a plain one", found)
        elif opened and _CLOSERS[opened[-1][0]] == sign:
            opened.pop()
        elif opened and opened[-1][0] != "{":
            break
        else:
            return error(f"a '{sign}' closes nothing", found)
    return error(f"a '{opened[-1][0]}' is never closed", opened[-1]) if opened else None


def _odd_brace(unpaired: re.Match) -> re.Match:
    """Of the braces like this one, the one without which most pairs are indented alike.

    Counting alone blames the outermost block, however far inside it a brace was forgotten.
    """
    code = unpaired.string
    braces = list(re.finditer("[{}]", code))
    if len(braces) > _MOST_BRACES:
        return unpaired
    lines = (code[code.rfind("\n", 0, each.start()) + 1 : each.end()] for each in braces)
    indents = [len(line) - len(line.lstrip()) for line in (each.expandtabs(4) for each in lines)]

    def misfits(left_out: int) -> tuple[float, bool, int]:
        opened, count = [], 0
        for place, brace in enumerate(braces):
            if place == left_out:
                continue
            if brace[0] == "{":
                opened.append(place)
            elif not opened:
                return math.inf, True, 0
            else:
                count += indents[opened.pop()] != indents[place]
        is_other = braces[left_out].start() != unpaired.start()
        # Of blocks in a row, the next one lends its '}', and the one before lends its '{'.
        order = left_out if unpaired[0] == "{" else -left_out
        return math.inf if opened else count, is_other, order

    best = min((place for place, each in enumerate(braces) if each[0] == unpaired[0]), key=misfits)
    return braces[best] if misfits(best)[0] < math.inf else unpaired


def _first_bad_node(node: Node) -> Node:
    while not node.is_error and any(child.has_error for child in node.children):
        node = next(child for child in node.children if child.has_error)
    return node


def _line_without_semicolon(parser: Parser, code: str, near: int) -> int | None:
    """A line, at or around `near`, after which a semicolon would mend the first error."""
    if not parser.parse(code.encode()).root_node.has_error:
        return None  # the error is in what was blanked, such as a comment that begins with '#'
    lines = code.split("\n")
    unended = [i for i, line in enumerate(lines) if line.strip()[-1:] not in ("", ";", "{", "}")]
    for i in sorted(unended, key=lambda i: abs(i + 1 - near))[:_TRIED_LINES]:
        text = "\n".join([*lines[:i], lines[i] + ";", *lines[i + 1 :]]).encode()
        if not parser.parse(text).root_node.has_error:
            return i + 1
    return None
