import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm.core.programs.feedback.change import Change
from orangecontrib.edm.core.programs.feedback.edits import explain
from orangecontrib.edm.core.programs.feedback.peers import Peers
from orangecontrib.edm.core.programs.feedback.program import Program
from orangecontrib.edm.core.programs.feedback.suspects import align
from orangecontrib.edm.core.programs.feedback.tokens import anonymised, tokenise
from orangecontrib.edm.core.programs.languages import LANGUAGES

PIECES = [*"ab1 \t\n;:(){}[]<=+-\\\"'#%.é", "if ", "//", "/*", "*/", '"""', "printf", "import "]
scraps = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
each_language = pytest.mark.parametrize("language", LANGUAGES)


def changes(language, wrong, right):
    peers = Peers(LANGUAGES[language]).with_programs([Program(right, student=n) for n in "abc"], [])
    tokens = peers.tokenise(wrong)
    if not (peers.correct and tokens.forms):
        return []
    found = align(tokens, peers, 0)
    return [Change(tokens, edit, found, peers) for edit in found.edits or found.renames]


@pytest.mark.parametrize(
    ("language", "wrong", "right", "said", "fix"),
    [
        ("c", "if (me < v[k]) f();", "if (a <= b[i]) g();", "`me < v[k]` leaves out", "me <= v[k]"),
        ("c", "for (i=0; i<=n; i++);", "for (j=0; j<m; j++);", "one pass late", "i<n"),
        ("c", 'printf("%d", n);', 'printf("%d\\n", m);', "leaves out a line break", '"%d\\n", n'),
        ("c", 'printf("%d\\n", n);', 'printf("%02d\\n", m);', "leading zeros", "%02d"),
        ("c", 'puts("Type it"); f(n);', "g(m);", "prints `Type it`", "f(n);"),
        ("c", 'scanf("%d,%d", a, b);', 'scanf("%d%d", c, d);', "waits for `,`", '"%d%d"'),
        ("c", 'puts("Yes");', 'puts("yes");', "their capitals", '"yes"'),
        ("c", "f(a); g(b); h(a, a);", "f(x); g(y); h(x, y);", "not the variable", None),
        (
            "java",
            "int total = 0;",
            "long t = 0;",
            "The `int` in `int total` is too small",
            "long total",
        ),
        ("python", "y = v[k]\nf(y)", "a = b[c + 1]\ng(a)", "`k` is too small by one", "v[k + 1]"),
        ("python", "y = n // 9", "a = b / 9", "`//` is not the right operator", "n / 9"),
        ("python", "y = n % 5", "a = b % c", "suits only some inputs", "n % …"),
        ("python", "if p > q: f()", "if a[1] > b: g()", "a whole item", "p[1] > q"),
        ("python", "if p:\n f()\n g()", "if a:\n b()\nc()", "indented too far", ""),
    ],
)
def test_an_edit_is_told_in_the_students_own_names(language, wrong, right, said, fix):
    if fix is None:  # two uses outvote the one that differs
        wrong, right = f"k(a, b); {wrong}", f"k(x, y); {right}"
    (change,) = changes(language, wrong, right)
    assert said in explain(change).sentence
    assert fix is None or (fix in change.fixed_line() and bool(fix) == bool(change.fixed_line()))


def test_wording_is_not_corrected_where_passing_programs_vary_in_it():
    passing = [Program(f'print("{word}:", x)') for word in ("Result", "Answer", "Celsius", "Out")]
    peers = Peers(LANGUAGES["python"]).with_programs([*passing, Program("print(x)")], [])
    tokens, bare = peers.tokenise('print("It is", y)'), peers.correct.index("print(v1)")
    found = align(tokens, peers, bare)
    assert [explain(Change(tokens, edit, found, peers)) for edit in found.edits] == [None]


@each_language
@given(wrong=scraps, right=scraps)
def test_edits_turn_any_text_into_the_other_and_can_be_told(language, wrong, right):
    found = changes(language, wrong, right)
    for change in found:
        assert 1 <= change.line <= wrong.count("\n") + 1
        if explain(change):
            assert "\n" not in change.fixed_line()
    if found:
        forms = [*found[0].tokens.forms]
        for change in reversed(found):
            forms[change.edit.start : change.edit.end] = change.new
        assert forms == found[0].neighbour.correct.forms


@each_language
@given(before=scraps, after=scraps)
def test_no_word_survives_anonymising_wherever_it_stands(language, before, after):
    dialect = LANGUAGES[language]
    assert "Zelda" not in anonymised(tokenise(f"{before} Zelda {after}", dialect), dialect)


def test_the_hashes_that_kits_store_never_change():
    runs = tokenise("x = 1", LANGUAGES["python"]).runs[:, 0].tolist()
    assert runs == [275232306248424, 205291215535755, 203050102068637, 186226349381992]


def test_a_change_in_what_is_printed_belongs_to_a_line_that_prints():
    wrong = 'printf("%d", n);\nif (n > 1) f();'
    (change,) = changes("c", wrong, wrong + "\nputchar('\\n');")
    assert (change.line, change.printing_line) == (2, 1)


def test_a_string_that_fills_a_format_is_not_said_to_lack_its_line_break():
    found = changes("c", 'printf("%s\\n", a ? "yes" : "no");', 'printf(a ? "yes\\n" : "no\\n\\n");')
    assert len(found) > 1 and not any(map(explain, found[1:]))
