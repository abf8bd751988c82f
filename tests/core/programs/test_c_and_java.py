"""C and Java, and what every language must do."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import (
    JAVA,
    LANGUAGES,
    PYTHON,
    C,
    braces,
    detect_language,
    language_named,
    language_of_file,
)
from orangecontrib.edm.core.programs.languages.outline import TooLarge, Unreadable
from orangecontrib.edm.core.programs.patterns.forest import KINDS, Forest, Pattern, source_ranges
from orangecontrib.edm.core.programs.patterns.wording import as_code, in_words, on_one_line
from tests.rare_programs import RARE_C, RARE_JAVA

#: One program in each language.
SUMS = {
    PYTHON: """def main():
    total = 0  # é
    for i in range(9):
        if i > 2:
            total += i
    print(total)
""",
    C: r"""#include <stdio.h>
int main(void) {
    int total = 0; /* é */
    for (int i = 0; i < 9; i++)
        if (i > 2) total += i;
    printf("%d\n", total);
    return 0;
}""",
    JAVA: """public class Sum {
    public static void main(String[] args) {
        int total = 0; // é
        for (int i = 0; i < 9; i++) {
            if (i > 2) total += i;
        }
        System.out.println(total);
    }
}""",
}


def patterns(language, code):
    forest = Forest([language.outline(code)])
    return {forest.pattern(match, language.name) for match in forest.matches().tolist()}


def by_code(language, code):
    """Of patterns that read alike, the one that matches at any depth."""
    found = sorted(patterns(language, code), key=lambda pattern: -pattern.size())
    return {on_one_line(as_code(pattern)): pattern for pattern in found}


def variable_names(code, source):
    uses = zip(source.outline.variables, source.spans, strict=True)
    named = dict.fromkeys((number, code[span.start : span.end]) for number, span in uses if number)
    assert len(named) == max(source.outline.variables)
    return [name for _, name in named]


def in_function(language, body):
    return f"int f(int x) {{\n{body}\n}}" if language is not PYTHON else f"def f(x):\n{body}"


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_every_language_keeps_to_the_interface(language):
    code = SUMS[language]
    source = language.source(code)
    assert source.outline == language.outline(code)
    assert {"total", "i"} <= {*variable_names(code, source)}
    for span in filter(None, source.spans):
        assert span.line == code.count("\n", 0, span.start) + 1
    found = list(patterns(language, code))
    assert {pattern.kind for pattern in found} == {*KINDS}
    assert all(source_ranges(code, found))
    assert {"var > 2", "x > ?  ⋯  ? += x"} <= by_code(language, code).keys()
    other = re.sub(r"\b(total|Sum|i)\b", r"my_\1", code).replace("é", "mine").replace("\n", "\r\n")
    assert language.outline(other).fingerprint == source.outline.fingerprint
    assert detect_language([code]) is language
    assert language_of_file(f"a/B{language.suffixes[0].upper()}") is language
    assert language_named(language.title) is language


@pytest.mark.parametrize(
    "language, shown, words",
    [
        (C, r'printf("%d\n", …)', r'the value "%d\n" passed to printf'),
        (C, "for (int ? = 0; var < ?; ?) { … }", "“for (int ? = 0; var < ?; ?) { … }”"),
        (C, "main(…) { printf(…); return ?; }", "a return right after a call of printf directly"),
        (C, "#include <stdio.h>", "the name <stdio.h>"),
        (JAVA, "main(…) { for (…) { if (?) { ? += ?; } } }", "an update with += in an if in a for"),
        (JAVA, "int x  ⋯  System.out.println(x)", "one variable declared as int, and later passed"),
    ],
)
def test_patterns_read_as_code_and_in_words(language, shown, words):
    assert in_words(by_code(language, SUMS[language])[shown]).startswith(words)


@pytest.mark.parametrize("language", [C, JAVA], ids=["c", "java"])
@pytest.mark.parametrize(
    "body, shown",
    [
        ("if (x = 1) x++;", "if (? = 1) { … }"),
        ("if (x > 1); x++;", "if (?) { ; }"),
        ("if (x > 1) x++; else if (x < 0) x--;", "if (?) { … } else if (?) { … }"),
        ("return (x > 1 || x < 0) && y;", "(? > 1 || ?) && undeclared_name"),
        ("return (float) (x / -2);", "(float) (? / -2)"),
    ],
)
def test_the_usual_mistakes_are_patterns(language, body, shown):
    assert shown in by_code(language, in_function(language, body))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_marks_are_in_the_right_place_after_other_alphabets(newline):
    code = SUMS[C].replace("é", "ž😀").replace("\n", newline)
    found = by_code(C, code)
    (loop,) = source_ranges(code, [found["main(…) { for (…) { if (? > 2) { … } } }"]])
    marked = [(code[start:end], line) for start, end, line in loop]
    assert marked == [("main", 2), ("for", 4), ("if", 5), ("i > 2", 5)]


@pytest.mark.parametrize("language", [C, JAVA], ids=["c", "java"])
@pytest.mark.parametrize(
    "one, other, same",
    [
        ("int a, b; if (a) b++;", "int c; int d; if ((c)) { d /* up */ ++; }", True),
        ("int a, b; a = b;", "int a, b; b = a;", False),
        ("int a; { int b; a = b; }", "int a; { int a; a = a; }", False),
        ("int a = 1;", "long a = 1;", False),
        ("x++;", "++x;", False),
        ("if (x) { x++; x--; }", "if (x) x++; x--;", False),
        ('g("a b");', 'g("a  b");', False),
        (f'g("{"a" * 70}1{"a" * 70}");', f'g("{"a" * 70}2{"a" * 70}");', False),
        ("one++;", "two++;", False),
    ],
)
def test_duplicates(language, one, other, same):
    first, second = (language.outline(in_function(language, each)) for each in (one, other))
    assert (first.fingerprint == second.fingerprint) == same


def test_names_are_resolved_by_scope():
    def leaves(language, code, known=()):
        heads = language.outline(code, known).heads
        return [head for head in heads if head.startswith(("VAR", "UNBOUND", "Name["))]

    code = "int f() { for (int i = 0; ; ) g(i, EOF, f); return i; }"
    assert leaves(C, code)[1:] == ["VAR", "Name[g]", "VAR", "Name[EOF]", "Name[f]", "UNBOUND"]
    assert leaves(C, code, known=["i"])[-1] == leaves(C, f'#include "a.h"\n{code}')[-1] == "Name[i]"
    code = "class A { int f() { return Math.max(later, B.k); } int later; } class B {}"
    java = JAVA.source(code)
    assert "Call[Math.max]" in java.outline.heads and "UNBOUND" not in java.outline.heads
    assert variable_names(code, java) == ["A", "later", "B"]


@pytest.mark.parametrize("language", [C, JAVA], ids=["c", "java"])
@pytest.mark.parametrize(
    "body, reason",
    [
        ("int a = 1\nreturn a;", "Line 2: a ';' is missing"),
        ("x++;\n\ng(x) // (\nreturn x;", "Line 4: a ';' is missing"),
        ('g("}");\ng(x;', r"Line 3: a '\(' is never closed"),
        ("if (x) {", "Line 1: a '{' is never closed"),
        ("x++; }", "Line 3: a '}' closes nothing"),
        ('g("a);', "Line 2: a quotation or a comment is never closed"),
        ("x++;\n/* a", "Line 3: a quotation or a comment is never closed"),
        ("g(“a”);", "Line 2: “ is a word processor's quotation mark"),
        ("if (x) x++; x--;\nelse x = 1;", "Line 3: this 'else' follows no 'if'"),
        ("if (x); { x++; }\nelse { x--; }", "Line 3: this 'else' follows no 'if'"),
        (" if (x) {\n  x++;\n while (x) {\n  x--;\n }", "Line 2: a '{' is never closed"),
        (" if (x) {\n }\n if (x)\n  x++;\n }\n x--;", "Line 6: a '}' closes nothing"),
        ('x++;\ng("a\nb");', "Line 3: a quotation"),
        ("x++;\nx =\xa01 1;", r"Line 3: .*invisible character \(no-break space\)"),
        ("x++;\nx = 1 + ;", "Line 3: "),
        ("\0", "Line 2: .*null bytes"),
    ],
)
def test_a_program_that_does_not_parse_gets_its_line_and_a_reason(language, body, reason):
    with pytest.raises(Unreadable, match=reason) as caught:
        language.outline(in_function(language, body))
    assert not isinstance(caught.value, TooLarge)


def test_a_comment_in_pythons_style_is_not_taken_for_a_missing_semicolon():
    with pytest.raises(Unreadable, match=r"Line 2: '#.* was not expected"):
        JAVA.outline(in_function(JAVA, "# add one\nif (x)\nx++;"))


def test_a_function_with_no_type_returns_an_int_and_is_marked_where_it_stands():
    code = "#define A {\n/* é */ one(a) int a; { if (a) { a++; } }\nmain()\n{ return one(7); }"
    typed = code.replace("one(a)", "int one(a)").replace("main", "int\nmain")
    outline, spans = C.source(code)
    assert outline == C.outline(typed) and detect_language([code]) is C
    assert spans[outline.heads.index("Literal[7]")] == (code.index("7"), code.index("7") + 1, 4)
    with pytest.raises(Unreadable, match="Line 4: a ';' is missing"):
        C.outline(code.replace("(7);", "(7)"))


@pytest.mark.parametrize(
    "language, code, shown, words, marked",
    [
        (C, "#include <a.h>\n", "#include <a.h>", "the name <a.h> imported", None),
        (C, "enum e { A };", "enum ? { enum ?; }", "in a definition with enum", None),
        (JAVA, "class A { int f() { return 7; } }", "f(…) { return 7; }", "", ["f", "return 7;"]),
    ],
)
def test_a_pattern_says_and_marks_only_what_is_there(language, code, shown, words, marked):
    forest = Forest([language.outline(code)])
    patterns = [forest.pattern(match, language.name) for match in forest.matches().tolist()]
    pattern = max((p for p in patterns if on_one_line(as_code(p)) == shown), key=Pattern.size)
    assert words in in_words(pattern)
    assert marked in (
        None,
        [code[start:end] for start, end, _ in source_ranges(code, [pattern])[0]],
    )


def test_a_variable_beside_a_string_lacks_a_comma_but_a_macro_does_not():
    with pytest.raises(Unreadable, match="Line 2: a ',' is missing"):
        C.outline(in_function(C, 'printf("%d" x);'))
    assert "Joined" in C.outline('#define nl "\\n"\n' + in_function(C, 'puts("a" nl);')).heads


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_a_long_chain_of_branches_is_read_and_a_far_longer_one_is_too_large(language):
    def chain(length):
        if language is PYTHON:
            return in_function(language, " if x: return 0\n" + " elif x: return 1\n" * length)
        return in_function(language, "if (x) return 0;\n" + "else if (x) return 1;\n" * length)

    forest = Forest([language.outline(chain(190))])
    matches = forest.matches()
    deepest = forest.pattern(matches.item(matches["first_steps"].argmax()), language.name)
    assert as_code(deepest).count("if ") == 191 and deepest.s_expression() and in_words(deepest)
    for length in (210, 3000):
        with pytest.raises(TooLarge, match="nested too deeply"):
            language.outline(chain(length))


def test_a_text_that_is_slow_to_parse_is_given_up(monkeypatch):
    monkeypatch.setattr(braces, "MAX_SECONDS", -1)
    with pytest.raises(TooLarge, match="takes longer"):
        JAVA.outline("A<" * 2001)


@pytest.mark.parametrize(
    "codes, prefer, expected",
    [
        (["public int f(int a) { return a; }"], None, JAVA),
        (["int f(int a) { return a; }"], None, C),
        (["int f(int a) { return a; }"], JAVA, JAVA),
        (["#include <stdio.h>\nint main() { oops"], PYTHON, C),
        (["class A { void f() { g(); } }"], None, JAVA),
        (["print(1);"], None, PYTHON),
        (["if", "", "// nothing"], C, C),
        ([SUMS[PYTHON], "x = 1", SUMS[JAVA]], JAVA, PYTHON),
    ],
)
def test_the_language_is_that_of_most_programs(codes, prefer, expected):
    assert detect_language(codes, prefer) is expected


def test_an_unknown_language_is_refused():
    assert language_of_file("a.cpp") is None
    with pytest.raises(InputError, match="python, c, java"):
        language_named("Rust")


@pytest.mark.parametrize("language, code", [(C, RARE_C), (JAVA, RARE_JAVA)], ids=["c", "java"])
def test_every_pattern_of_rare_constructs_can_be_shown(language, code):
    assert all(as_code(pattern) and in_words(pattern) for pattern in patterns(language, code))


@settings(max_examples=150)
@given(st.sampled_from([(C, RARE_C), (JAVA, RARE_JAVA)]), st.randoms(use_true_random=False))
def test_any_slip_of_the_hand_gives_an_outline_or_a_reason(program, random):
    language, code = program
    tokens = re.findall(r"\w+|\s+|.", code)
    place = random.randrange(len(tokens))
    tokens[place : place + random.randrange(3)] = random.choice([" /**/ ", "", *tokens])
    try:
        source = language.source("".join(tokens))
    except Unreadable as error:
        assert 1 <= error.line <= code.count("\n") + 2 and error.reason
    else:
        assert len(source.spans) == len(source.outline.heads)
