import re
from datetime import date
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pypdf import PdfReader

from orangecontrib.edm import (
    InputError,
    MissingFontWarning,
    mastery,
    mastery_figure,
    to_frame,
    trace_mastery,
    write_class_report,
    write_student_sheets,
)
from orangecontrib.edm.api.students.mastery_report import write_pages
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.logs.step_log import QUESTION_TEXT
from orangecontrib.edm.reports import pdf as fonts
from orangecontrib.edm.reports.mastery import pages as sheets
from tests.simulated_term import FALLING, MISKEYED, answer_table, quiz_table, term_table
from tests.varied_terms import varied_term

TERM = term_table(1)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def pages(path):
    return [page.extract_text() for page in PdfReader(path).pages]


def named(*students, skills=("a",)):
    return answer_table([(who, kc, y) for who in students for kc in skills for y in (0, 1, 0, 0)])


def test_each_page_is_about_its_own_student_alone(tmp_path):
    assert write_student_sheets(None, TERM, tmp_path / "all.PDF") == [tmp_path / "all.PDF"]
    texts = pages(tmp_path / "all.PDF")
    assert len(texts) == 28
    for number, text in enumerate(texts, 1):
        assert text.count("Pupil") == 1 and f"Pupil {number:02}" in text and MISKEYED not in text
    own = next(text for text in texts if FALLING in text)
    assert "Needs help with fractions" in own and "falling" in own and "on 8 answers" in own


def test_the_pages_give_the_screens_verdicts_with_the_class_and_date(tmp_path):
    steps = quiz_table(varied_term(0).answers)
    write_student_sheets(None, steps, tmp_path / "all.pdf")
    table, today = to_frame(mastery(None, steps)), date.today()
    for text, (_, own) in zip(pages(tmp_path / "all.pdf"), table.groupby("Student"), strict=True):
        verdicts = dict(
            re.findall(
                r"(?ms)^([a-z]+)\b.*?\d+%, ([a-z]+(?: help)?)",
                text.partition("Through the term")[2],
            )
        )
        assert verdicts == dict(zip(own["KC"], own["Status"], strict=True))
        assert f"{own['Class'].iloc[0]}, {today.day} {today:%B %Y}" in text
        assert "Anon" not in text


def test_a_page_has_whole_questions_and_the_students_own_misconception(tmp_path):
    question = f"A coat {'that is very fine ' * 30}costs £140"
    steps = with_metas(named("p", "q"), {QUESTION_TEXT: np.full(8, question, object)})
    held = pd.DataFrame({"Student": ["p", "q"], "Probability": [0.9, 0.2]})
    held = held.assign(Misconception="Adds the denominators", Hint="Find a common one.")
    write_pages(trace_mastery(None, steps, misconceptions=held), tmp_path / "student_pages.pdf")
    first, second = (" ".join(text.split()) for text in pages(tmp_path / "student_pages.pdf"))
    assert question in first and "Adds the denominators Find a common one." in first
    assert "denominators" not in second


def test_a_long_text_goes_on_to_a_page_with_the_same_name():
    document = fonts.Document(fonts.Fonts([]))
    document.start_page("Ann")
    for number in range(80):
        document.paragraph(f"line {number}")
    texts = pages(BytesIO(document.output()))
    assert [text.splitlines()[0] for text in texts] == ["Ann", "Ann"]
    assert "".join(texts).count("line") == 80


def test_a_page_owns_up_to_missed_skills_and_to_a_poor_start(tmp_path):
    rows = [("away", "sums", 1), ("lost", "sums", 0), ("lost", "angles", 1)] * 6
    write_student_sheets(None, answer_table(rows), tmp_path / "all.pdf")
    away, lost = pages(tmp_path / "all.pdf")
    assert "mastered the one skill" in away and "Not tried yet: angles" in away
    assert "something new" not in away
    assert "Needs help with sums" in lost and "sums: go through it with a teacher" in lost


def test_a_file_each_has_a_safe_name_of_its_own(tmp_path):
    students = "../up", "Ann", "ANN", "CON", "a:b\nc", "x" * 300, "Kid 10", "Kid 2"
    paths = write_student_sheets(None, named(*students), tmp_path / "new" / "folder")
    assert {*paths} == {*(tmp_path / "new" / "folder").glob("*.pdf")}
    assert len({path.name.casefold() for path in paths}) == len(students)
    assert all(len(pages(path)) == 1 for path in paths)
    names = [path.name.removesuffix(" - skills.pdf") for path in paths]
    assert {"up", "CON_", "a b c"} < {*names} and names.index("Kid 2") < names.index("Kid 10")


def test_many_skills_with_long_names_stay_on_the_page(tmp_path):
    skills = [f"skill {number} {'long ' * 40}" for number in range(40)]
    (path,) = write_student_sheets(None, named("Ann", skills=skills), tmp_path / "a.pdf")
    places = []
    (page,) = PdfReader(path).pages
    text = page.extract_text(
        visitor_text=lambda text, _, at, *__: text.strip() and places.append(at)
    )
    assert "And 25 more skills" in text and "…" in text
    assert min(at[5] for at in places) > 70


def font_for(letters, path):
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    pen.lineTo((500, 700))
    pen.lineTo((900, 0))
    pen.closePath()
    builder, glyph, names = FontBuilder(1000), pen.glyph(), [".notdef", "a", "b"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict(zip(map(ord, letters), names[1:], strict=True)))
    builder.setupGlyf(dict.fromkeys(names, glyph))
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "fullName": "T"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


def test_names_in_any_script_are_printed_or_reported(tmp_path, monkeypatch):
    (tmp_path / "broken.ttf").write_text("no font")
    installed = [str(tmp_path / "broken.ttf"), font_for("王明", tmp_path / "han.ttf")]
    monkeypatch.setattr(fonts, "findSystemFonts", installed.copy)
    printable = "Zoe\u0308 Nguyễn", "Дарья", "محمد", "王明"
    write_student_sheets(None, named(*printable), tmp_path / "a.pdf")
    text = "".join(pages(tmp_path / "a.pdf")).replace(" ", "")
    assert all(name in text for name in ("ZoëNguyễn", "Дарья", "محمد", "王明"))
    with pytest.warns(MissingFontWarning, match="letters of 김, so"):
        write_student_sheets(None, named("김", "王明"), tmp_path / "a.pdf", replace=True)
    assert "[U+AE40]" in "".join(pages(tmp_path / "a.pdf"))


def test_a_failure_or_a_stop_leaves_the_old_file(tmp_path, monkeypatch):
    def stop(fraction):
        if fraction:
            raise KeyboardInterrupt

    (old := tmp_path / "a.pdf").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_pages(trace_mastery(None, named("p", "q")), old, stop, replace=True)
    for path, message in (tmp_path / "none" / "a.pdf", "Cannot write"), (old / "in", "the folder"):
        with pytest.raises(InputError, match=message):
            write_student_sheets(None, named("p"), path)
    monkeypatch.setattr(sheets, "MOST_PAGES", 1)
    with pytest.raises(InputError, match="limit of 1 pages"):
        write_student_sheets(None, named("p", "q"), old)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"


def test_the_figure_shows_the_verdicts(tmp_path):
    steps = named("$x^$", "q", skills=("a", "b"))[:-2]
    axes = mastery_figure(None, steps).axes[0]
    shown, statuses = axes.images[0].get_array(), trace_mastery(None, steps).state.statuses()
    assert shown.mask.tolist() == [[False, False], [False, True]]
    np.testing.assert_allclose(shown[0], statuses[0])
    axes.figure.savefig(tmp_path / "map.svg")


def test_the_class_report_keeps_text_as_text(tmp_path):
    report = write_class_report(named("=1+1", "q"), tmp_path / "out")
    assert {*report.paths} == {*(tmp_path / "out").glob("[!.]*")}
    assert len(pages(tmp_path / "out" / "student_pages.pdf")) == 2
    workbook = pd.read_excel(tmp_path / "out" / "class.xlsx", sheet_name=None, engine="calamine")
    assert {"Groups", "Mastery", "Questions"} < {*workbook} and len(report.findings) == 2
    assert list(workbook["Students"]["Student"]) == ["=1+1", "q"]


def test_the_class_report_takes_one_class_and_a_quiz(tmp_path):
    term = varied_term(0, reteach=2)
    steps = quiz_table(term.answers[term.answers["Student"].str[-1] < "4"])
    report = write_class_report(steps, tmp_path, class_name="7A", since="Quiz 8")
    workbook = pd.read_excel(tmp_path / "class.xlsx", sheet_name=None, engine="calamine")
    assert {*workbook["Students"]["Class"]} == {*workbook["Did It Work"]["Class"]} == {"7A"}
    assert "risen for algebra in 7A" in report.findings[1]
