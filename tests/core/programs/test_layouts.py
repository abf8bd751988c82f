"""Comments, spaces and line ends never decide whether a program parses, or what it means."""

import random
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm import InputError, read_programs
from orangecontrib.edm.core.programs.languages import JAVA, PYTHON, C
from orangecontrib.edm.core.programs.languages.outline import Unreadable
from orangecontrib.edm.core.programs.reading.texts import read_program_file

PROGRAMS = {
    C: """\
#include <stdio.h>
#include "own.h"
#define DEBUG
#define TWICE(x) ((x) * 2)
#ifdef DEBUG
struct point { int x; } *p;
#else
#pragma once
#endif
main() {
    int row[3] = {-1, 2}, i = sizeof(int);
    for (i = 0; i < 3; i++) printf("%d // no comment\\n", -row[i] + p->x);
    return (char) missing;
}
#undef DEBUG""",
    JAVA: """\
import java.util.*;
public class Main {
    static int size(int... values) { return values.length; }
    public static void main(String[] args) {
        List<int[]> rows = new ArrayList<>();
        for (int[] row : rows) System.out.println("/* text */" + Math.max(-1, row[0]++));
        int[][] grid = new int[2][], none = missing;
    }
}""",
    PYTHON: """\
import math
def area(r, name="# text"):
    if r < -1:
        return [x for x in (1, 2)]
    return math.pi * r""",
}
LINE_ENDINGS = ["", " ", "\t", " \t ", "\f"]
BLOCK_COMMENTS = ["/**/", " /* it's é; extends { */ ", '/* "\n\n #if */', " ", "\t"]


def laid_out(code, language, choose):
    """The program with comments and spaces after its lines, between them, and within them."""
    comment = "#" if language is PYTHON else "//"
    endings = [*LINE_ENDINGS, f" {comment} don't \"é", f"{comment}/* x ", f"\n {comment}\n "]
    lines = []
    for line in code.split("\n"):
        if language is not PYTHON:
            # Only gaps beside brackets and commas are used, and none within a string or a macro.
            is_directive = line.lstrip().startswith("#")
            gaps = r"$" if is_directive else r"""(".*"|'.*')|(?<=[(),;])|(?=[(),;])"""
            line = re.sub(gaps, lambda gap: gap[0] or choose(["", *BLOCK_COMMENTS]), line)
        lines.append(line + choose(endings))
    return "\n".join(lines).replace("\n", choose(["\n", "\r\n", "\r"]))


@pytest.mark.parametrize("language", PROGRAMS)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(generator=st.randoms(use_true_random=True))
def test_any_layout_gives_the_same_outline(language, generator):
    code = laid_out(PROGRAMS[language], language, generator.choice)
    plain, changed = language.source(PROGRAMS[language]), language.source(code)
    assert changed.outline == plain.outline
    for head, before, after in zip(plain.outline.heads, plain.spans, changed.spans, strict=True):
        if head == "VAR":
            assert code[after.start : after.end] == PROGRAMS[language][before.start : before.end]


@pytest.mark.parametrize(
    "start",
    [
        "#include <stdio.h> \n",
        "#define A 1 \\ \n + 2\n",
        "#define A 1 /* x\n y */ + 2\n",
        "#\n",
        "#include <stdio.h>;\n",
        "#ifndef A\n#else A\n#endif A\n",
        "#if 0 \r\nthis isn't code {\r\n#endif\r\n",
        "// a comment \\\n that goes on\n",
    ],
)
def test_what_a_c_compiler_accepts(start):
    code = start + "int main() { return 0; }\x1a"
    source = C.source(code)
    assert source.spans[source.outline.heads.index("Return")].line == code.count("\n") + 1


@pytest.mark.parametrize(("name", "language"), [("c_cpack", C), ("java_progpedia", JAVA)])
def test_real_programs_in_other_layouts(shared_data, name, language):
    codes = pd.read_csv(shared_data / "programs" / f"{name}.csv.gz")["Code"][::25]
    choose = random.Random(0).choice
    for code in filter(language.accepts, codes):
        assert language.outline(laid_out(code, language, choose)) == language.outline(code)


def test_the_other_side_of_an_if_0_is_read():
    assert "FunctionDef[main]" in C.outline("#if 0\nint a;\n#else\nint main() {}\n#endif").heads


def test_c_plus_plus_is_not_taken_for_faulty_c(tmp_path):
    code = "#include <iostream>\nint main() { std::vector<int> v(3); for (auto x : v); }"
    path = tmp_path / "main.cpp"
    path.write_text(code, encoding="utf-8")
    with pytest.raises(InputError, match=r"main\.cpp is not in C"):
        read_program_file(path, C)
    with pytest.raises(InputError, match="a language that is not read"):
        read_programs(path)
    with pytest.raises(Unreadable, match=r"looks like C\+\+"):
        C.outline(code)
