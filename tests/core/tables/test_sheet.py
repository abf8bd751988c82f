import csv
import gzip
import io
import re
import struct
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables import text as text_files
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import open_sheet, open_sheets
from orangecontrib.edm.core.tables.text import Decoder

ROWS = [["Student", "Skill", "Score"], ["007", "+1", "0.5"], ["NA", "a, b", "2"]]


def written(rows, separator=",", **options):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def read(content, known=(), verbatim=False, **options):
    sheet = open_sheet(content.encode() if isinstance(content, str) else content, known, **options)
    cells = sheet.read()
    columns = [cells.text(column, verbatim=verbatim).cells() for column in cells.columns]
    return [sheet.headings, *map(list, zip(*columns, strict=True))]


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.txt", text)
    return content.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


ARCHIVES = gzip.compress(written(ROWS).encode()), zipped(log=written(ROWS)), workbook(Log=ROWS)


@pytest.mark.parametrize("known", [(), ("student", "SCORE")])
@pytest.mark.parametrize("separator", ",\t;|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("above", [[], [["Class 7, spring"], []], [["Date", "today"], [""] * 3]])
def test_separators_line_ends_and_titles(known, separator, line_end, above):
    rows = [*above, *ROWS[:2], [], [" "], ROWS[2], [""] * 3]
    assert read(written(rows, separator, lineterminator=line_end), known) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    rows = [["Élève", "Compétence"], ["Chloé", "géométrie à l’école"], ["Hélène", "problème"]]
    assert read(written(rows).encode(encoding)) == rows


def test_accents_far_into_a_file(monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 64)
    rows = [*ROWS, *[["a", "b", "1"]] * 50, ["Chloé", "géométrie", "1"]]
    assert read(written(rows)) == rows


@pytest.mark.parametrize("name", ["Chloé", "Þórður", "Žižek", "Muñoz", "l’été – «\xa0É\xa0»"])
def test_one_accent_in_windows_1252(name):
    assert read(f"Student,Mark\n{name},1\n".encode("cp1252"), verbatim=True)[1] == [name, "1"]


def test_other_encodings_are_chosen():
    rows = [["Ученик", "Навык"], ["Лата", "дроби"]]
    assert read(written(rows).encode("cp1251"), encoding="cp1251") == rows
    assert read(written(rows).encode("utf-16"), encoding="cp1251") == rows
    with pytest.raises(InputError, match="not text in that encoding"):
        read(written(rows).encode("cp1251"), encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'Russian'"):
        read(written(rows), encoding="Russian")


def test_every_sheet_with_the_rows_around_its_header():
    book = workbook(A=[["Quiz 1"], ["Student", "Q", "Q"], ["Points", 2, 3]], B=ROWS)
    first, second = open_sheets(book, ["Student", "Score"])
    assert (first.title, first.header_row, first.matches, second.matches) == ("A", 2, 1, 2)
    assert first.top == [["Quiz 1", "", ""], ["Student", "Q", "Q"], ["Points", "2", "3"]]
    assert first.find_all("q") == [1, 2]
    assert first.with_header(1).read().text(1).cells().tolist() == ["Q", "2"]
    assert first.with_header(0).first_rows(1000)[0].rows.tolist() == [1, 2, 3]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_and_open_workbooks(suffix):
    sheet = open_sheet(Path(__file__).with_name(f"made_up.{suffix}"))
    assert sheet.headings == ROWS[0]
    assert sheet.read().text(0).cells().tolist() == ["007", "NA"]
    assert sheet.read().numbers(2).tolist() == [0.5, 2]


def test_text_that_is_called_a_workbook():
    assert read(written(ROWS, "\t").encode("utf-16"), name="grades.xls") == ROWS


def test_containers():
    assert read(gzip.compress(written(ROWS).encode()), name="log.csv.gz") == ROWS
    assert read(zipped(about="Terms of use\n", log=written(ROWS)), ["Student"]) == ROWS
    book = workbook(Notes=[["a", "b"]], Log=[["Title"], *ROWS[:2], [], ["NA", "a, b", 2.0]])
    assert [sheet.title for sheet in open_sheets(book)] == ["Notes", "Log"]
    assert read(book, ["Student"]) == read(book, worksheet="log") == ROWS
    assert open_sheet(book).others == ("Log",)
    with pytest.raises(InputError, match="no sheet 'Marks'"):
        read(book, worksheet="Marks")


def test_stray_quotes_swallow_nothing():
    rows = [["a", "b", "c"], ["1", '"', "x"], ["2", '"', '"so" and'], ['"3', 'y"', '5" nail']]
    assert read("".join("\t".join(row) + "\n" for row in rows)) == rows
    ragged = "".join("\t".join(row) + "\n" for row in [*rows[:3], ["4"]])
    assert read(ragged) == [*rows[:3], ["4", "", ""]]
    assert read('a,b\n1,2\n3,"open\n') == [["a", "b"], ["1", "2"], ["3", '"open']]
    assert read('a,b\n1,"open\n2,x\n') == [["a", "b"], ["1", '"open'], ["2", "x"]]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("block_bytes", [32, 1000])
def test_code_stays_as_written(separator, block_bytes, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", block_bytes)
    rows = [["id", "ok", "code"], *[["1", "y", ' def f(a, b):\n\n\treturn "x"\n' * 3]] * 3]
    assert read(written(rows, separator), verbatim=True) == rows


@pytest.mark.parametrize("block_bytes", [16, 1000])
@pytest.mark.parametrize("code", ["if a:\n\tb", "a\nb"])
def test_lines_of_code_are_not_taken_for_rows(code, block_bytes, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", block_bytes)
    rows = [["id", "code"], ["1", code]]
    assert read(written(rows, "\t"), rows[0], verbatim=True) == rows


def test_row_numbers_and_numbers():
    sheet = open_sheet(b"Title\n\nid;n\na;1,5\n\nb;\nc;two\n", name="marks.csv")
    cells = sheet.read([sheet.require("N")])
    assert cells.rows.tolist() == [4, 6, 7]
    np.testing.assert_equal(cells.numbers(1, strict=False), [1.5, np.nan, np.nan])
    with pytest.raises(InputError, match=r"marks\.csv, row 7, column 'n': 'two' is not a number"):
        cells.numbers(1)
    with pytest.raises(InputError, match="thousands"):
        open_sheet(b"id;n\na;1,500\n").read().numbers(1)


def test_short_rows_are_filled_and_long_ones_refused():
    assert read("a,b,c\n1,2\n3,4,5,\n") == [["a", "b", "c"], ["1", "2", ""], ["3", "4", "5"]]
    with pytest.raises(InputError, match="row 3: it has 4 cells"):
        read("a,b,c\n1,2,3\n1,2,3,4\n1,2,3\n")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"", "a.csv", "empty"),
        (b"%PDF-1.4", "a.pdf", "PDF file, not a table"),
        (gzip.compress(b"a,b\n" * 100)[:-12], "a.gz", "undamaged"),
        (b"PK\x03\x04 cut short", "a.xlsx", "undamaged"),
    ],
    ids=["empty", "pdf", "gzip", "xlsx"],
)
def test_what_is_no_table(content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name=name)


@given(
    st.lists(st.lists(st.text('ab,;"\n ', max_size=6), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(body, separator, quoting):
    rows = [["id", "one", "two"], *(["x", *row] for row in body)]
    assert read(written(rows, separator, quoting=quoting), rows[0], verbatim=True) == rows


@settings(max_examples=200)
@given(st.binary(max_size=60) | st.text('a1,;\t"\r\n é\0', max_size=60).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(content):
    with suppress(InputError):
        assert read(content)[0]


def test_cells_that_straddle_blocks_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 16)
    sheet = open_sheet(b"id,text\n" + b'1,"a\nb"\n' * 50)
    assert max(len(rows) for rows, _, _ in sheet.blocks([1])) <= 3
    assert sheet.read().text(1).cells().tolist() == ["a\nb"] * 50


def test_long_columns_are_converted_in_batches(monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 32)
    monkeypatch.setattr("orangecontrib.edm.core.tables.cells._TEXTS_AT_A_TIME", 4)
    rows = [["id", "n"], *([f"s{n % 9}", str(n)] for n in range(60)), ["s1", "x"]]
    assert read(written(rows)) == rows
    cells = open_sheet(written(rows).encode()).read()
    with pytest.raises(InputError, match="row 62, column 'n': 'x'"):
        cells.numbers(1)
    assert cells.where(cells.rows % 2 == 1).numbers(1).tolist() == list(range(1, 60, 2))


def test_too_many_rows(monkeypatch):
    monkeypatch.setattr("orangecontrib.edm.core.tables.sheet.MAX_ROWS", 5)
    with pytest.raises(InputError, match="over 5 rows"):
        read("a,b\n1,2" + "\n" * 9)


@settings(max_examples=150)
@given(st.sampled_from([0, 1, 2]), st.integers(0, 10**6), st.integers(0, 255))
def test_damaged_archives_give_a_table_or_a_message(kind, place, byte):
    content = bytearray(ARCHIVES[kind])
    content[place % len(content)] = byte
    with suppress(InputError):
        assert read(bytes(content), name=["a.gz", "a.zip", "a.xlsx"][kind])[0]


@pytest.mark.parametrize("block_bytes", [8, 64, 1000])
@given(st.lists(st.lists(st.text('a\t"\n', max_size=6), min_size=2, max_size=2), max_size=6))
def test_code_with_tabs_and_line_breaks_is_never_taken_for_rows(block_bytes, body):
    rows = [["id", "one", "two"], ["x", "y", "a\nb\tc\td"], *(["x", *row] for row in body)]
    with patch.object(text_files, "BLOCK_BYTES", block_bytes):
        content = written(rows, "\t").encode()
        sheet = open_sheet(content, rows[0], holds_code=True)
        cells = sheet.read()
    assert cells.text(2, verbatim=True).cells().tolist() == [row[2] for row in rows[1:]]
    assert cells.rows.tolist() == [*range(2, len(rows) + 1)]


def test_rows_added_in_windows_1252_leave_the_utf8_rows_whole():
    content = "Name,Mark\nChloé,1\n".encode() + "Zoë O’Neil,1\n".encode("cp1252") + "Ян,0".encode()
    assert [row[0] for row in read(content)[1:]] == ["Chloé", "Zoë O’Neil", "Ян"]


@pytest.mark.parametrize(
    ("name", "encoding", "garbled"),
    [("Оля", "cp1251", "Îëÿ"), ("Łukasz", "cp1250", "£ukasz"), ("Işık", "cp1254", "Iþýk"),
     ("Muñoz", "mac_roman", "Mu–oz")],
)  # fmt: skip
def test_a_name_that_depends_on_the_code_page_is_shown(name, encoding, garbled):
    content = f"Name,Mark\n{name},1\n".encode(encoding)
    (warning,) = ReadingNotes.of(open_sheet(content)).cautions
    assert f"'{garbled}'" in warning
    assert "Encoding" in warning
    assert not ReadingNotes.of(open_sheet(content, encoding=encoding)).cautions
    assert read(content, encoding=encoding)[1] == [name, "1"]


def test_unicode_needs_no_code_page_whatever_is_chosen():
    content = "Name,Mark\nŁucja Żak,1\n".encode()
    assert not open_sheet(content).encoding_warnings()
    assert read(content, encoding="cp1252")[1] == ["Łucja Żak", "1"]


def test_windows_reads_in_its_own_code_page(monkeypatch):
    monkeypatch.setattr(text_files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(text_files, "locale", SimpleNamespace(getencoding=lambda: "cp1250"))
    assert text_files.own_code_pages() == ("cp1250", "oem")
    assert read("Name,Mark\nŁucja,1\n".encode("cp1250"))[1] == ["Łucja", "1"]


def test_the_chosen_encoding_reaches_the_names_in_a_zip():
    content = zipped(**{"?ucja": written(ROWS)}).replace(b"?ucja", "Łucja".encode("cp852"))
    assert open_sheet(content, encoding="cp1250").title == "Łucja.txt"
    assert "ucja.txt'" in open_sheet(content).encoding_warnings()[0]


def test_accents_are_joined_to_their_letters():
    rows = [["Name", "Mark"], ["Chloe\u0301", "1"], ["Chloé", "1"], ["Al", "1"]]
    assert [row[0] for row in read(written(rows))[1:]] == ["Chloé", "Chloé", "Al"]


def edited(content, member, edit):
    source, copy = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, edit(source.read(name)) if name == member else source.read(name))
    return copy.getvalue()


@pytest.mark.parametrize(
    ("cell", "states_extent"), [("A1048576", True), ("XFD1048576", False), ("XFD1", True)]
)
def test_a_stray_space_far_from_the_table(cell, states_extent):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.active[cell] = " "
    book.save(saved)
    content = saved.getvalue()
    if not states_extent:
        without = partial(re.sub, rb"<dimension[^>]*>", b"")
        content = edited(content, "xl/worksheets/sheet1.xml", without)
    assert read(content) == ROWS


def test_a_stray_space_in_an_open_document():
    stray = (
        b'<table:table-row table:number-rows-repeated="1048572"><table:table-cell/>'
        b'</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="16383'
        b'"/><table:table-cell office:value-type="string"><text:p><text:s/></text:p>'
        b"</table:table-cell></table:table-row></table:table>"
    )
    content = Path(__file__).with_name("made_up.ods").read_bytes()
    strayed = edited(content, "content.xml", lambda xml: xml.replace(b"</table:table>", stray, 1))
    assert strayed.count(stray) == 1
    assert read(strayed) == read(content)


def test_a_stray_cell_in_a_binary_workbook_is_named():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        extent = b"\x94\x01\x10" + struct.pack("<4I", 0, 1048575, 0, 16383)
        archive.writestr("xl/worksheets/sheet1.bin", b"\x81\x01\x00" + extent)
    with pytest.raises(InputError, match="cell XFD1048576"):
        read(content.getvalue(), name="marks.xlsb")


def test_a_sample_has_a_last_row_with_no_line_end():
    assert open_sheet(b"a,b\n1,2\n3,4").first_rows(1000)[0].rows.tolist() == [2, 3]


@pytest.mark.parametrize("second", ["cp1252", "utf-8"])
def test_a_line_in_windows_1252_leaves_the_next_in_its_own_encoding(second):
    content = "leçon 1\n".encode("cp1252") + "Zoë, 5 €\n".encode(second)
    assert b"".join(Decoder().utf8_blocks(io.BytesIO(content))).decode() == "leçon 1\nZoë, 5 €\n"
