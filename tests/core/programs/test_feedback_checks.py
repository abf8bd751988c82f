"""Each check finds its fault on the right line, and passes over code that only looks like it."""

import pytest

from orangecontrib.edm.core.programs.feedback.inspection import inspect
from orangecontrib.edm.core.programs.languages import LANGUAGES

WRAPPERS = {
    "python": "def f(a, b): return a, b\n{}",
    "c": "int main() {{ int n = 1, m = 2, v[3]; double d = 0;\n{}\n}}",
    "java": "class A {{ void f(int n, int m, int[] v, double d, String s) {{\n{}\n}} }}",
}
G = "def g(xs):\n "
# The check, the language, the code with a place for either, the fault, the harmless, and the line.
CASES = [
    ("undefined name", "python", "x = 1\nprint(@)", "y", "x", 2),
    ("undefined name", "java", "n = @;", "count", "m", 1),
    ("loop ends at once", "python", G + "for x in xs:\n  if x: return 1\n@return 0", "  ", " ", 4),
    ("loop ends at once", "c", "while (n) { @ return 1; }", "", "if (m) continue;", 1),
    ("comparison is dropped", "python", "x = 1\nx @ 2", "==", "=", 2),
    ("or without comparison", "python", "x = 1\nf(x == 1 or @, 0)", "2", "x == 2", 2),
    ("endless loop", "python", "i = 0\nwhile i < 3:\n @", "j = i + 1", "i += 1", 2),
    ("endless loop", "c", "while (n > 0) @;", "m++", 'scanf("%d", &n)', 1),
    ("index past the end", "java", "for (n = 0; n @ v.length; n++) m += v[n];", "<=", "<", 1),
    ("never reached", "python", G + "return xs\n @", "print(xs)", "pass", 3),
    ("assignment as condition", "c", "if (n @) m++;", "= 0", "= getchar()", 1),
    ("semicolon after condition", "c", "if (n > m)@\n m++;", ";", "", 1),
    ("semicolon after loop", "c", "while (@);", "n-- > 0", "getchar() != 10", 1),
    ("whole division", "java", "d = n / @;", "m", "2.0", 1),
    ("chained comparison", "c", "if (0 < n @ 5) m++;", "<", "&& n <", 1),
    ("scanf without address", "c", 'scanf("%d", @);', "n", "v", 1),
    ("scanf without address", "c", 'scanf("%d", @v[0]);', "", "&", 1),
    ("too few values", "c", 'printf("%d@", n);', "%d", "%%", 1),
    ("format of another type", "c", 'printf("%@", d);', "d", "f", 1),
    ("used before it is set", "c", "int t@;\nt = t + n;", "", " = 0", 2),
    ("strings compared by identity", "java", "if (s == @) n++;", '"yes"', "null", 1),
    ("new string is dropped", "java", "@s.trim();", "", "s = ", 1),
    ("result of a change is used", "python", "v = []\n@v.append(1)", "v = ", "", 2),
    ("method is not called", "python", "v = []\nv.sort@", "", "()", 2),
    ("new value is dropped", "python", "v = []\n@sorted(v)", "", "v = ", 2),
    ("loop over a number", "python", "n = len('a')\nfor i in @: f(i, i)", "n", "range(n)", 2),
    ("input is text", "python", "t = input()\n@\nprint(t - 32)", "pass", "t = float(t)", 3),
    ("returns nothing", "python", G + "print(xs)\n@", "", "g([])", 2),
    ("returns on some paths", "python", G + "if xs: return 1\n @", "xs = 0", "raise OSError", 3),
    (
        "no return after the loop",
        "python",
        G + "for x in xs:\n  if x: return 1@",
        "",
        "\n return 0",
        3,
    ),
    ("changed in its own loop", "python", "v = []\nfor x in @:\n v.remove(x)", "v", "v[:]", 3),
    ("empty list", "python", G + "@\n return xs[0]", "pass", "if not xs: return 0", 3),
    (
        "loop variable after the loop",
        "python",
        G + "@\n for x in xs: pass\n return x",
        "0",
        "x = 0",
        4,
    ),
    ("unused parameter", "python", G + "return @", "3", "len(xs)", 2),
]


def faults(language, code):
    code = WRAPPERS[language].format(code)
    return inspect([code], LANGUAGES[language])[code].faults


@pytest.mark.parametrize(("key", "language", "code", "fault", "harmless", "line"), CASES)
def test_a_check(key, language, code, fault, harmless, line):
    wrong, right = (
        [each for each in faults(language, code.replace("@", part)) if each.explanation.key == key]
        for part in (fault, harmless)
    )
    assert [each.line for each in wrong] == [line + 1] and right == []
    assert "``" not in wrong[0].explanation.sentence


def test_every_check_is_tried_and_every_language_has_checks():
    assert {check.key for each in LANGUAGES.values() for check in each.checks} == {
        c[0] for c in CASES
    }
