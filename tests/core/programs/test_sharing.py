import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm.core.programs.languages import JAVA, PYTHON, C
from orangecontrib.edm.core.programs.sharing import CodeCleaner

PEOPLE = ["Zelda", "Quentin", "Xiomara", "Yevgeni", "Wojciech", "Ursula"]
SIGNED = {
    PYTHON: '''\
"""Homework of NAME.

Second line."""
__author__ = "NAME Surname"  # NAME wrote this
import NAME_tools
number, mail = NUMBER, 'NAME@school.example'
def only_doc():
    'NAME again'
class NAMESolver:
    def run(self, NAME):
        print(f"Total: {NAME:.2f} by NAME\\n", "%d items" % 3)
''',
    C: """\
/* NAME
   NUMBER */
#include <stdio.h> // NAME
#include "NAME.h"
#define NAME_ID NUMBER
int/*NAME*/main() {
    float by_NAME = 1.5f;
    printf("Total: %.2f\\nNAME@school.example", by_NAME);
}
""",
    JAVA: """\
package edu.NAME.lab;
/** @author NAME */
public class NAMELab {
    long id = NUMBERL;
    NAMELab() { System.out.println("Total: " + id + "NAME Surname"); }
}
""",
}


def signed_programs(template):
    return [
        template.replace("NAME", name).replace("NUMBER", f"2041977{place}")
        for place, name in enumerate(PEOPLE)
    ]


def cleaned(language, codes, authors=None, names=()):
    authors = [f"s{place}" for place in range(len(codes))] if authors is None else authors
    return CodeCleaner(language, codes, authors, names).codes(codes)


@pytest.mark.parametrize("language", SIGNED)
def test_names_go_and_the_program_stays(language):
    codes = signed_programs(SIGNED[language])
    for name, code, clean in zip(PEOPLE, codes, cleaned(language, codes), strict=True):
        assert not re.search(f"{name}|2041977|school|Homework|Second", clean)
        assert "Total: " in clean
        before, after = language.source(code), language.source(clean)
        assert after.outline.parents == before.outline.parents
        assert after.outline.variables == before.outline.variables
        assert [x and x.line for x in after.spans] == [x and x.line for x in before.spans]


@pytest.mark.parametrize("language", SIGNED)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    before=st.text("\"'#/*\\{}%` \n(x1", max_size=8),
    secret=st.sampled_from([" Zelda ", " 20419773 ", " Żółć ", " अनीता ", " 李明 "]),
    after=st.text("\"'#/*\\{}%` \n)x1", max_size=8),
)
def test_nothing_private_is_left_of_code_that_does_not_parse(language, before, secret, after):
    code = before + secret + after
    (clean,) = cleaned(language, [code])
    assert secret.strip() not in clean
    assert clean.isascii()
    assert clean.count("\n") == code.count("\n")


@pytest.mark.parametrize("author", ["s1", ""])
def test_many_attempts_of_one_student_do_not_make_a_text_common(author):
    own = [f'print("Zelda", {attempt})' for attempt in range(5)]
    others = [f'print("Hello", {attempt})' for attempt in range(8)]
    authors = [author] * 5 + [author and f"t{place}" for place in range(8)]
    clean = "".join(cleaned(PYTHON, own + others, authors))
    assert "Zelda" not in clean
    assert clean.count("Hello") == 8


def test_a_known_name_goes_though_several_wrote_it_but_the_exercises_words_stay():
    codes = ["zeldaLee = max(mark, 4001)"] * 3 + ["best = max(mark)"] * 5
    clean = cleaned(PYTHON, codes, names=["Zelda Lee", "Max Mark", "4001"])
    assert clean[0] == "name1 = max(mark, 70002)"
    assert clean[-1] == codes[-1]


def test_stand_ins_are_shared_by_programs_and_sentences_and_take_no_name_in_use():
    code = "name1 = zelda + quentin"
    cleaner = CodeCleaner(PYTHON, [code, *["name1 = 0"] * 3], [*"abcd"])
    assert cleaner.code(code) == "name1 = name2 + name3"
    assert cleaner.quoted("Use `quentin`, never `zelda`.") == "Use `name3`, never `name2`."


def test_a_string_on_its_own_line_within_brackets_is_no_docstring():
    code = 'print(\n    "Hello"\n)\ntext = \\\n    "Hello"\n'
    assert cleaned(PYTHON, [code] * 3) == [code] * 3
