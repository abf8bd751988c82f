"""The pattern language, on small programs."""

import ast
import textwrap
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm.core.programs.languages import PYTHON
from orangecontrib.edm.core.programs.languages.outline import Unreadable
from orangecontrib.edm.core.programs.patterns.forest import SAME_VARIABLE, Forest, source_ranges
from orangecontrib.edm.core.programs.patterns.wording import as_code, in_words, on_one_line

outline = PYTHON.outline


def patterns(code, local=True, known=()):
    forest = Forest([outline(code, known)])
    return {forest.pattern(match, "python") for match in forest.matches(local=local).tolist()}


def by_code(code, **options):
    return {on_one_line(as_code(pattern)): pattern for pattern in patterns(code, **options)}


def fingerprint(code):
    return outline(code).fingerprint


def leaves(code, known=()):
    heads = outline(code, known).heads
    return [head for head in heads if head.startswith(("VAR", "UNBOUND", "Name["))]


LOOP = """
def max_abs(items):
    top = 0
    for item in items:
        if abs(item) > top:
            top = abs(item)
    return top
"""
RIGHT = """
def max_abs(items):
    top = items[0]
    for item in items:
        if abs(item) > abs(top):
            top = item
    return top
"""
IN_IF = "def max_abs(…): for ? in ?: if "
# The patterns that Možina and Lazar (2018) show, by their numbers there.
PUBLISHED = {
    "F20": ("t = int(input())", "path", "? = int(?)"),
    "F5": ("t = input()", "path", "? = input(?)"),
    "F1": ("t = float(s)", "path", "? = float(?)"),
    "F0": ("print(c)", "path", "print(?)"),
    "F2": ("t = float(input())", "path", "? = float(input(?))"),
    "F8": ("print((t - 32) * k)", "path", "print((? - 32) * ?)"),
    "F35": ("t = 1\nc = (t - 32) * k", "value pair", "? = (var - 32) * ?"),
    "F16": ("t = 1\nprint((t - 32) * k)", "value pair", "print((var - 32) * ?)"),
    "F80": ("t = 1\nc = (float(t) - 32) * k", "value pair", "? = (float(var) - 32) * ?"),
    "M70": (LOOP, "path", IN_IF + "?: ? = abs(?)"),
    "M36": ("def max_abs(l): return max(l)", "path", "def max_abs(…): return max(?)"),
    "M131": ("def max_abs(l): return l[0]", "path", "def max_abs(…): return var[?]"),
    "M64": (LOOP, "same variable", IN_IF + "? > x: …; …; return x"),
    "M27": (RIGHT, "same variable", IN_IF + "? > abs(x): …; …; return x"),
    "M2": (RIGHT, "same variable", IN_IF + "?: x = ?; …; return x"),
    "M11": (RIGHT, "same variable", "def max_abs(…): for x in ?: if ?: ? = x"),
    "M17": (RIGHT, "same variable", IN_IF + "? > abs(x): x = ?"),
    "M3": (RIGHT, "same variable", "def max_abs(x): for ? in x: …"),
    "M162": ("def max_abs(l): return max(l)", "same variable", "def max_abs(x): return max(x)"),
    "M35": (LOOP, "value pair", "def max_abs(…): var = 0"),
    "M519": ("print(max_abs([2, -6, 5]))", "value pair", "print(?([2, -6, …]))"),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_each_published_pattern_is_found(name):
    code, kind, shown = PUBLISHED[name]
    found = {(each.kind, on_one_line(as_code(each))) for each in patterns(code, local=False)}
    assert (kind, shown) in found


def test_s_expressions_are_exact():
    found = {pattern.s_expression() for pattern in patterns("t = 1\nt - 32")}
    assert "(BinOp[Sub] (left VAR) (right Literal[32]))" in found
    assert "(same (Assign (targets VAR)) (BinOp[Sub] (left VAR)))" in found
    assert "(Module (body Assign) (body Expr))" in found


def test_local_forms_match_at_any_depth_and_rooted_ones_do_not():
    flat, nested = "t = int(input())", "while go:\n    if ok:\n        t = int(input())"
    assert by_code(flat)["int(input(?))"] in patterns(nested)
    assert not patterns(flat, local=False) & patterns(nested, local=False)


def test_a_pattern_keeps_its_key_in_every_release():
    assert by_code("int(input())")["int(input(?))"].key == 16950602301956167915


def test_names_comments_docstrings_and_layout_change_nothing():
    other = '''
def max_abs( xs ):
    """Mine."""
    max = xs[ 0 ]  # a variable, in spite of its name
    for e in (xs):
        if abs(e)>abs(max): max=e
    return max
'''
    assert fingerprint(other) == fingerprint(RIGHT)
    assert patterns(other) == patterns(RIGHT)


@pytest.mark.parametrize(
    "one, other",
    [
        ("a = b = 1\na - b", "a = b = 1\nb - a"),
        (f"x = '{'a' * 99}1'", f"x = '{'a' * 99}2'"),
        ("if a:\n  b = 1\n  c = 1", "if a:\n  b = 1\nc = 1"),
        ("x = 1", "x = 1.0"),
        ("x = 1", "x = True"),
        ("a < b", "a <= b"),
        ("def f(): pass", "def g(): pass"),
    ],
)
def test_different_programs_are_not_duplicates(one, other):
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize(
    "code, expected",
    [
        ("def f():\n  max = 1\nmax", ["VAR", "Name[max]"]),
        ("def f():\n  global g\n  g = 1\ng", ["VAR", "VAR", "VAR"]),
        ("[i for i in i]", ["VAR", "VAR", "UNBOUND"]),
        ("[(y := 1) for _ in ()]\ny", ["VAR", "VAR", "VAR"]),
        ("class A:\n  k = 1\n  def m(s): k", ["VAR", "VAR", "VAR", "VAR", "UNBOUND"]),
        ("import math as m\nm.pi", ["Name[math]", "Name[math]"]),
        ("def f(a=a): f", ["VAR", "UNBOUND", "Name[f]"]),
        ("try: pass\nexcept OSError as e: e", ["VAR", "Name[OSError]", "VAR"]),
    ],
)
def test_names_are_resolved_by_scope(code, expected):
    assert leaves(code) == expected


def test_nonlocal_and_parameters_decide_which_uses_are_one_variable():
    code = "def f():\n  a = 1\n  def g():\n    {}\n    a = 2"
    assert outline(code.format("nonlocal a")).variables.count(1) == 3
    assert outline(code.format("pass")).variables.count(1) == 1


def test_names_that_the_course_supplies_can_be_declared():
    assert leaves("helper()") == ["UNBOUND"]
    assert leaves("helper()", known=["helper"]) == ["Name[helper]"]


def test_value_pairs_reach_twelve_leaves_within_one_statement():
    found = by_code(f"f({', '.join(map(str, range(14)))})\n99")
    pairs = {(p.first[-1], p.second[-1]) for p in found.values() if p.kind == "value pair"}
    assert ("Literal[0]", "Literal[12]") in pairs
    assert not {("Literal[0]", "Literal[13]"), ("Literal[13]", "Literal[99]")} & pairs


expressions = st.recursive(
    st.sampled_from(["a", "b", "1", "[]"]),
    lambda inner: st.builds(
        str.format, st.sampled_from(["({} + {})", "max({}, {})", "({})[{}]"]), inner, inner
    ),
    max_leaves=4,
)
statements = st.recursive(
    st.builds("{} = {}".format, st.sampled_from("ab"), expressions),
    lambda inner: st.builds(
        lambda test, body: f"while {test}:\n" + textwrap.indent("\n".join(body), " "),
        expressions,
        st.lists(inner, min_size=1, max_size=2),
    ),
    max_leaves=4,
)


@given(st.lists(statements, min_size=1, max_size=2))
def test_same_variable_pairs_are_those_of_a_plain_walk_over_the_tree(lines):
    code = "\n".join(["a = b = 0", *lines])

    def uses(node, above):
        if isinstance(node, ast.Name) and node.id in "ab":
            yield node.id, (*above, node)
        for child in ast.iter_child_nodes(node):
            yield from uses(child, (*above, node))

    expected = sorted(
        (len(one), len(other), len({*one} & {*other}))
        for (name, one), (same, other) in combinations(uses(ast.parse(code), ()), 2)
        if name == same
    )
    forest = Forest([outline(code)])
    found = [forest.pattern(match, "python") for match in forest.matches(local=False).tolist()]
    assert expected == sorted(
        (len(p.first) // 2 + 1, len(p.second) // 2 + 1, p.shared)
        for p in found
        if p.kind == SAME_VARIABLE
    )
    assert len({p.key for p in found}) == len({p[1:] for p in found})


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_pattern_knows_its_source_ranges(newline):
    code = f'# é\x0c{newline}print("ž😀", int(input())){newline}for v in l:{newline}  return v'
    found = by_code(code)
    wanted = [found["int(input(?))"], found["for x in ?: return x"], by_code("1")["1"]]
    call, loop, absent = source_ranges(code, wanted)
    assert [(code[start:end], line) for start, end, line in call] == [("int(input())", 2)]
    assert [code[start:end] for start, end, _ in loop] == ["for", "v", "return v"]
    assert absent == []


def test_every_pattern_of_much_real_python_can_be_shown():
    unusual = (
        "@d\nasync def f(a: int, /, *b, c=1, **k) -> None:\n"
        "  async with a as b: await f(*b, **k)[1:2:3]\n"
        "  match a:\n    case {1: x, **r} | [x, *r] | A(b=None) if 1 < x <= 3: del x\n"
        "  try: yield f'{a!r:>3}', {**k}, {x: 1 for x in a if not x}\n"
        "  except* E: raise A from b\n  finally: assert -a, ...\nfrom . import *"
    )
    for pattern in patterns(unusual) | patterns(Path(textwrap.__file__).read_text("utf-8")):
        assert as_code(pattern) and in_words(pattern)


@pytest.mark.parametrize(
    "code, reason",
    [
        ("x = 1\nprint 'hello'", r"Line 2: .*Python 2"),
        ("x = 1\ny = (", "Line 2"),
        ("x = 1\n\0", "Line 2: .*null bytes"),
        ("x = 1\n" * 20_000, "limit of 100,000 characters"),
        ("x = 1\n" * 5000, "limit of 10,000 syntax elements"),
        ("(" * 5000 + ")" * 5000, "nested"),
        ("x = " + "-" * 20_000 + "1", "nested too deeply"),
        ("x = 1" + " + 1" * 500, "nested too deeply"),
        ("f" + "()" * 20_000, "nested too deeply"),
        ("# only a comment", "no code"),
        ("x = '\ud800'", "not text"),
    ],
    ids=range(11),
)
def test_a_program_that_cannot_be_parsed_says_why(code, reason):
    with pytest.raises(Unreadable, match=reason):
        outline(code)


def test_a_node_of_a_later_python_is_outlined_like_any_other(monkeypatch):
    later = type("Later", (ast.expr,), {"_fields": ("value", "str", "conversion", "format_spec")})
    tree = ast.parse("x = 1")
    tree.body[0].value = later(ast.Constant(2), "text, as in a t-string", -1, None)
    monkeypatch.setattr(ast, "parse", lambda *_: tree)
    assert in_words(by_code("x = 1")["? = Later(…, 2)"])


@pytest.mark.skipif(not hasattr(ast, "TemplateStr"), reason="t-strings came with Python 3.14")
def test_a_t_string_has_patterns():
    assert leaves("x = 1\nt'{x!r} {len(x):>3}'") == ["VAR", "VAR", "Name[len]", "VAR"]


def test_the_deepest_program_allowed_is_handled():
    found = patterns("x = " + "lambda: " * 197 + "0x" + "f" * 9000)
    assert all(as_code(pattern) for pattern in found)


TOKENS = ["a", "1", "(", ")", "[", "]", ":", ",", "=", "\n", " ", "-", "lambda ", "if ", "*", "''"]


@given(st.text() | st.lists(st.sampled_from(TOKENS), max_size=8).map("".join))
def test_any_text_gives_patterns_or_a_reason(code):
    try:
        found = patterns(code)
    except Unreadable as error:
        assert str(error).startswith("Line ")
    else:
        assert found and all(as_code(pattern) and in_words(pattern) for pattern in found)
