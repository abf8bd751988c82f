import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm import (
    ABCN2eLearner,
    InputError,
    feedback_kit,
    read_feedback_kit,
    read_program_sample,
    to_frame,
)
from orangecontrib.edm.reports.programs.autograder import feedback_on_files
from tests.program_tables import program_table
from tests.student_fixes import fixed_lines, without_verdicts

WHOLE = "warmth = int(input())\nprint((warmth - 32) * 5 / 9)"
RIGHT = WHOLE.replace("int(input", "float(input")


@pytest.fixture(scope="module")
def java():
    return read_program_sample("Average of the Marks (Java)")


@pytest.fixture(scope="module")
def learned(programs):
    return feedback_kit(programs[::4])


@pytest.fixture
def kit(learned):
    return learned.copy()


@pytest.fixture(scope="module")
def saved(programs, tmp_path_factory):
    path = tmp_path_factory.mktemp("kit") / "kit.json"
    kit = feedback_kit(programs[::16])
    kit.annotate(kit.mistake_table()[0]["Key"].value, hint="Look again.")
    kit.save(path)
    return path


def rows(table):
    return to_frame(table).to_dict("records")


def test_a_student_is_told_their_line_in_their_own_names_and_no_fix(kit):
    (told,) = rows(kit.feedback(program_table([RIGHT, "# Hi\r\n\r\n" + WHOLE])))
    assert (told["Program"], told["Line"], told["Code"]) == ("row 2", 3, "warmth = int(input())")
    assert "only whole numbers" in told["Message"] and "Fix" not in told
    fix = kit.feedback(program_table([WHOLE]), show_fix=True).get_column("Fix")
    assert list(fix) == ["warmth = float(input())"]
    assert not len(kit.feedback(program_table([WHOLE], [1])))


def test_a_class_of_thirty_points_others_to_the_lines_that_they_later_fixed(java):
    others = java[30:][java[30:].get_column("Student") != java[29]["Student"].value]
    kit, fixed = feedback_kit(java[:30]), fixed_lines(others, ordered=True)
    lines, advice = kit.suspect_lines(others), kit.advice(others)
    assert np.mean([lines[row][0] in fixed[row] for row in fixed]) > 0.7
    told = [advice.told(row)[0].finding.line in fixed[row] for row in fixed if advice.told(row)]
    assert len(told) > len(fixed) / 2 and np.mean(told) > 0.9


def test_every_row_has_suspect_lines_and_the_unsure_go_to_the_teacher(kit):
    odd = "import math\nprint(math.hypot(3, 4))"
    table = program_table(["x = 1\n\nprint(x", "", "x = 1\n" * 4000, odd], [0] * 4)
    unparsed, empty, huge, strange = kit.suspect_lines(table)
    assert (unparsed, empty, len(huge), strange) == ([3, 1], [], 4000, [2])
    assert list(kit.program_table(table).get_column("Status")) == ["told", *["to look at"] * 3]


def test_a_kit_gives_the_same_advice_after_saving(kit, programs, tmp_path):
    kit.annotate("int for float", name="Whole numbers", hint="Try 98.6.")
    kit.save(tmp_path / "kit.json")
    some = without_verdicts(programs[::6])
    for copy in read_feedback_kit(tmp_path / "kit.json"), pickle.loads(pickle.dumps(kit)):
        assert rows(copy.feedback(some, show_fix=True)) == rows(kit.feedback(some, show_fix=True))
        assert copy.suspect_lines(some) == kit.suspect_lines(some)
        assert rows(copy.mistake_table()) == rows(kit.mistake_table())


def test_a_kit_holds_nothing_of_a_students_own(java, tmp_path):
    frame = to_frame(java[:40])
    own = frame.index < 6
    extra = 'int zeldaCount = 20231234 + 4711; String zeldaText = "by Zelda Quux" + "李"; '
    extra += "/* Zelda */ Scanner"
    frame.loc[own, "Code"] = "package zelda.quux;\n" + frame.Code.str.replace("Scanner", extra, n=2)
    frame.loc[own, "Student"] = "Zelda Quux"
    feedback_kit(frame).save(tmp_path / "kit.json")
    text = (tmp_path / "kit.json").read_text().lower()
    assert "99999" in text  # her programs are there
    assert [word for word in ("zelda", "quux", "20231234", "student 0") if word in text] == []
    assert "+ 4711" not in text and "\\u674e" not in text


def test_a_saved_rule_model_holds_nothing_of_a_students_own(java):
    frame = to_frame(java)
    own = frame.index < 20
    extra = 'int zeldaCount = 20231234 + 4711; System.out.print("by Zelda Quux"); Scanner '
    frame.loc[own, "Code"] = frame.Code.str.replace("    Scanner ", extra, n=1)
    frame.loc[own, "Student"] = "Zelda Quux"
    assert frame.Code.str.contains("Zelda").sum() == 20
    saved = pickle.dumps(ABCN2eLearner()(frame[["Code", "Student", "Verdict"]])).lower()
    assert b"99999" in saved
    assert [word for word in (b"zelda", b"quux", b"20231234", b"+ 4711") if word in saved] == []


def test_new_programs_are_added_once_and_no_hint_is_lost(kit, programs):
    kit.annotate("int for float", hint="Try 98.6.")
    grown = kit.with_programs(programs[1::8])
    before, after, again = (
        to_frame(each.mistake_table()).set_index("Key")
        for each in (kit, grown, grown.with_programs(programs[1::8]))
    )
    assert after.Students["int for float"] > before.Students["int for float"]
    assert after.equals(again) and after.Students.is_monotonic_decreasing
    assert list(grown.feedback(program_table([WHOLE])).get_column("Hint")) == ["Try 98.6."]


def test_mistakes_can_be_merged_and_hidden(kit, programs):
    some = programs[::4]
    before = to_frame(kit.mistake_table(some)).set_index("Key")
    assert before.Example["int for float"].count("int(input") == 1
    assert "input(" in before["Nearest Correct"]["int for float"]
    kit.annotate("input is text", hint="Convert it.")
    kit.annotate("int for float", name="Conversion")
    kit.merge("Conversion", "input is text")
    after = to_frame(kit.mistake_table(some)).set_index("Mistake")
    assert after.Students["Conversion"] == before.Students[["int for float", "input is text"]].sum()
    assert "Convert it." in kit.feedback(some).get_column("Hint")
    kit.annotate("input is text", hidden=True)
    assert "Conversion" not in kit.feedback(some).get_column("Mistake")
    with pytest.raises(InputError, match="no mistake 'typo'"):
        kit.annotate("typo", hint="?")


def test_without_verdicts_only_what_shows_in_the_code_is_told(programs):
    some = without_verdicts(programs[::4])
    told = feedback_kit(some).feedback(some)
    assert set(told.get_column("Evidence")) == {"Seen in the code itself."}
    assert set(
        programs[::4][np.isin(some.get_column("Program"), told.get_column("Program"))].Y
    ) == {0}


def test_a_name_that_the_course_supplies_is_not_called_undefined():
    codes = [f"print(helper({n}))" for n in range(6)]
    new = program_table(["print(helper(9))", "print(helpr(9))"])
    for kit in (
        feedback_kit(program_table(codes, [1] * 6)),
        feedback_kit(program_table(codes)),
        feedback_kit(program_table(codes[:1]), known_names="helper"),
    ):
        assert list(kit.feedback(new).get_column("Program")) == ["row 2"]


def test_a_misspelt_function_is_named():
    kit = feedback_kit(
        program_table([f"def half(x): return x / 2 + {n} * 0" for n in range(5)], [1] * 5)
    )
    (message,) = kit.feedback(program_table(["def halve(x): return x / 2"])).get_column("Message")
    assert "no function named `halve`" in message


def test_sure_lines_are_few_and_hold_the_fix(java):
    others = java[60:][java[60:].get_column("Student") != java[59]["Student"].value]
    sure, fixed = (
        feedback_kit(java[:60]).suspect_lines(others, sure=True),
        fixed_lines(others, True),
    )
    assert max(map(len, sure)) <= 3 and not any(np.array(sure, object)[others.Y == 1])
    held = [bool(fixed[row] & {*sure[row]}) for row in fixed if sure[row]]
    assert len(held) > 0.6 * len(fixed) and np.mean(held) > 0.8


def test_a_program_of_another_exercise_gets_only_the_checks_that_need_no_class(tmp_path):
    kit = feedback_kit(read_program_sample("Greatest Absolutist")[::4])
    foreign = ["def area(r):\n    return 3.14 * r * r", "def area(r):\n    return pie * r * r"]
    table = program_table(foreign * 4, [0] * 8)
    assert kit.suspect_lines(table, sure=True)[:2] == [[], [2]]
    for each in kit, kit.with_programs(table):
        assert set(each.feedback(table).get_column("Code")) == {"return pie * r * r"}
    kit.save(tmp_path / "kit.json")
    (tmp_path / "area.py").write_text(foreign[0])
    said = feedback_on_files(tmp_path / "kit.json", [tmp_path / "area.py"], failed=True)
    assert "unlike those of the kit's exercise" in said and "Line" not in said


def halves(extra=""):
    codes = [f"def half(x):\n    y = x / 2 + {n} * 0\n    return y\n" for n in range(6)]
    return feedback_kit(program_table([codes[0] + extra, *codes[1:]], [1] * 6))


def test_helpers_are_neither_misnamed_nor_blamed():
    kit = halves("def twice(x):\n    return 2 * x")
    code = "def half(x):\n    y = x / 2 + 1 * 0\n    return y\ndef spare():\n    return oops"
    assert not len(kit.feedback(program_table([code], [0])))


def test_printing_is_no_fault_where_the_tests_call_a_function():
    code = "def half(x):\n    y = x / 2 + 1 * 0\n    print(y)\n    return y"
    assert not len(halves().feedback(program_table([code], [0])))


def test_no_fix_is_shown_that_would_mix_types():
    code = (
        "class A {{ public static void main(String[] a) {{\nScanner s = new Scanner(System.in);\n"
    )
    code += "{} n = s.next{}();\nSystem.out.println(n * n + {});\n}} }}"
    code = "import java.util.Scanner;\n" + code
    kit = feedback_kit(program_table([code.format("long", "Long", n) for n in range(6)], [1] * 6))
    told = kit.feedback(program_table([code.format("double", "Double", 1)], [0]), show_fix=True)
    assert list(told.get_column("Line")) == [4] and not told.get_column("Fix").any()


def test_other_languages_and_several_exercises_are_refused(kit, java):
    with pytest.raises(InputError, match="in Java, but the kit is for Python"):
        kit.feedback(java)
    with pytest.raises(InputError, match="several exercises: a, b"):
        feedback_kit(program_table([WHOLE, RIGHT], Exercise=["a", "b"]))


def test_an_autograder_gets_text_or_json(kit, tmp_path):
    kit.save(path := tmp_path / "kit.json")
    (file := tmp_path / "mine.py").write_text(WHOLE, encoding="utf-16")
    assert "Line 1: warmth = int(input())" in feedback_on_files(path, [file])
    (result,) = json.loads(feedback_on_files(path, [file], as_json=True))
    assert (result["status"], result["feedback"][0]["line"]) == ("told", 1)
    for name, said in {
        "Main.java": "is in Java",
        "main.cpp": "not in Python",
        "none.py": "no file",
    }.items():
        with pytest.raises(InputError, match=said):
            feedback_on_files(path, [tmp_path / name])


def test_a_bad_or_foreign_kit_gets_a_clear_error(saved, tmp_path):
    text = saved.read_text()
    for content, said in {
        '{"cells": []}': "not a feedback kit",
        "[" * 100_000: "not a feedback kit",
        text[:500]: "cut short",
        text.replace('"version": 1', '"version": 2'): "newer version",
        text.replace('"python"', '"cobol"'): "part 'language'",
    }.items():
        (tmp_path / "bad.json").write_text(content)
        with pytest.raises(InputError, match=said):
            read_feedback_kit(tmp_path / "bad.json")


values = st.recursive(
    st.sampled_from([None, True, -1, 0, 2**70, 0.5, "", "(", "# x", "\ud800", "int for float"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("merged_into"), inner),
    max_leaves=3,
)


@given(data=st.data())
def test_a_damaged_kit_is_refused_or_works(saved, data):
    plain = part = json.loads(saved.read_text())
    while True:
        key = data.draw(st.sampled_from([*part] if isinstance(part, dict) else range(len(part))))
        if not (part[key] and isinstance(part[key], dict | list) and data.draw(st.booleans())):
            break
        part = part[key]
    part[key] = data.draw(values)
    (path := saved.with_name("damaged.json")).write_text(json.dumps(plain))
    try:
        kit = read_feedback_kit(path)
    except InputError as error:
        assert "damaged.json" in str(error)
    else:
        assert sorted(kit.suspect_lines(program_table([WHOLE]))[0]) == [1, 2]
        kit.mistake_table(program_table([WHOLE], [0]))
        kit.mistake_table()
        kit.save(path)
