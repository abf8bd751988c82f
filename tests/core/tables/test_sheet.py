import csv
import gzip
import io
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables import delimited
from orangecontrib.edm.core.tables.sheet import open_sheet, worksheets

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
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    rows = [*ROWS, *[["a", "b", "1"]] * 50, ["Chloé", "géométrie", "1"]]
    assert read(written(rows)) == rows


def test_containers():
    assert read(gzip.compress(written(ROWS).encode())) == ROWS
    assert read(zipped(about="Terms of use\n", log=written(ROWS)), ["Student"]) == ROWS
    book = workbook(Notes=[["a", "b"]], Log=[["Title"], *ROWS[:2], [], ["NA", "a, b", 2.0]])
    assert worksheets(book) == ["Sheet", "Notes", "Log"]
    assert read(book, ["Student"]) == read(book, worksheet="log") == ROWS
    assert open_sheet(book).others == ("Log",)
    with pytest.raises(InputError, match="no sheet 'Marks'"):
        read(book, worksheet="Marks")


def test_stray_quotes_swallow_nothing():
    rows = [["a", "b", "c"], ["1", '"', "x"], ["2", '"', '"so" and'], ['"3', 'y"', '5" nail']]
    assert read("".join("\t".join(row) + "\n" for row in rows)) == rows
    assert read('a,b\n1,"open\n2,x\n') == [["a", "b"], ["1", '"open'], ["2", "x"]]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("block_bytes", [32, 1000])
def test_code_stays_as_written(separator, block_bytes, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    rows = [["id", "ok", "code"], *[["1", "y", ' def f(a, b):\n\n\treturn "x"\n' * 3]] * 3]
    assert read(written(rows, separator), verbatim=True) == rows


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
    ("content", "message"),
    [
        (b"", "empty"),
        (b"%PDF-1.4", "not a kind of table"),
        (gzip.compress(b"a,b\n" * 100)[:-12], "undamaged"),
        (b"PK\x03\x04 cut short", "undamaged"),
    ],
)
def test_what_is_no_table(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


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


def test_cells_that_straddle_blocks_do_not_pile_up():
    lines = [b'1,"a\n', *[b'b"\n2,"c\n'] * 50, b'd"\n']
    blocks = list(delimited.whole_rows(iter(lines), ",", 2))
    assert b"".join(blocks) == b"".join(lines)
    assert max(map(len, blocks)) < 20


def test_long_columns_are_converted_in_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 32)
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
        assert read(bytes(content))[0]
