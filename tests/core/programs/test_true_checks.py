"""A check says nothing where its sentence would be false. All the programs are made up."""

import pytest

from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.checks import Tree

AROUND = {
    "python": "{}",
    "c": "int main(int n) {{ {} }}",
    "java": "class A {{ int k; void f(int n, int[] a) {{ {} }} }}",
}
# Each check, a language, a program of which it is true, and like programs of which it is not.
CASES = [
    ("undefined name", "c", "n = sizeof(tme);", "n = sizeof(time_t);"),
    (
        "loop ends at once",
        "c",
        "while (n--) { return 1; }",
        "while (n--) { if (n) goto next; return 1; next: ; }",
    ),
    (
        "endless loop",
        "c",
        "while (n) { puts(0); }",
        "while (n) { if (f()) exit(0); }",
        "int *p = &n; while (n) { (*p)--; }",
    ),
    (
        "endless loop",
        "java",
        "while (k < 3) { n++; }",
        "while (k < 3) { this.k++; }",
        "while (n > 0) { System.exit(0); }",
    ),
    (
        "endless loop",
        "python",
        "def f(n):\n while n: g()",
        "import sys\ndef f(n):\n while n: sys.exit()",
        "def f(n):\n def g():\n  nonlocal n\n  n -= 1\n while n: g()",
        "def f(a):\n b = a\n while a: b.pop()",
    ),
    (
        "never reached",
        "c",
        "return 0; puts(0);",
        "if (n) goto bad; return 0; bad: puts(0);",
    ),
    (
        "index past the end",
        "java",
        "for (int i = 0; i <= a.length; i++) n += a[i];",
        "for (int i = 0; i <= a.length; i++) if (i < a.length) n += a[i];",
    ),
    (
        "used before it is set",
        "c",
        "static int b; int a; a++;",
        "static int a; a++;",
        "static int b, a; a++;",
        "int a; n = sizeof a;",
    ),
    (
        "whole division",
        "c",
        "float x = n / 10;",
        "float x = (n - n % 10) / 10;",
    ),
    (
        "result of a change is used",
        "python",
        "a = []\na = a.sort()",
        "import numpy as np\na = np.sort([2, 1])",
        "a = []\nadd = lambda x: a.append(x)",
    ),
    (
        "method is not called",
        "python",
        "s = input().lower",
        "ways = [str.lower, str.upper]",
        "a = []\nadd = a.append\nadd(1)",
    ),
    (
        "changed in its own loop",
        "python",
        "def f(a):\n for i in range(len(a)):\n  if a[i]: a.pop(i)",
        "def f(a):\n for i in range(len(a)): print(a.pop())",
        "def f(a):\n for i, x in enumerate(list(a)): a.remove(x)",
    ),
    (
        "empty list",
        "python",
        "def f(a): return a[0]",
        "def f(a): return a[0]\ndef g(a): return a and f(a)",
        "def g(pairs):\n def first(pair): return pair[0]\n return map(first, pairs)",
    ),
    (
        "loop variable after the loop",
        "python",
        "def f(a):\n for x in a: pass\n return x",
        "def f():\n for x in range(3): pass\n return x",
    ),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: " in ".join(case[:2]))
def test_a_check_speaks_only_where_it_is_true(case):
    key, name, faulty, *harmless = case
    language = LANGUAGES[name]
    (check,) = (each for each in language.checks if each.key == key)

    def speaks(statements):
        code = AROUND[name].format(statements)
        return bool([*check.find(Tree(code, language.source(code)))])

    assert speaks(faulty)
    assert [*filter(speaks, harmless)] == []
