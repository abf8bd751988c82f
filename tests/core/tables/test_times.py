from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.tables.notes import ReadingNotes
from orangecontrib.edm.core.tables.sheet import open_sheet
from orangecontrib.edm.core.tables.times import UnclearDates, are_times, read_times


def read(texts, day_first=None):
    content = "id\tTime\n" + "".join(f"x\t{text}\n" for text in texts)
    cells, account = open_sheet(content.encode(), ["id", "Time"]).read(), ReadingNotes()
    (times,) = read_times(cells, [1], np.zeros(len(cells), int), day_first, account)
    return times.tolist(), account


def seconds(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "2007-05-22 21:10:00",
        "2007-05-22T21:10:00.000Z",
        "2007-05-22T23:40:00+02:30",
        "2007/05/22 21:10",
        "5/22/07 21:10",
        "5/22/2007 9:10:00 PM",
        "22.05.2007 21:10",
        "22 May 2007 21:10",
        "May 22, 2007 9:10 pm",
        "Tuesday, May 22, 2007 at 21:10",
        "Dienstag, 22. Mai 2007, 21:10",
        "mardi 22 mai 2007, 21:10",
        "martes, 22 de mayo de 2007, 21:10",
        "1179868200000",
        "1179868200",
        "39224.8819444444",
    ],
)
def test_spellings(text):
    assert read([text])[0] == [seconds(2007, 5, 22, 21, 10)]


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d-%m-%y %I:%M:%S %p", "%m/%d/%Y %I:%M:%S %p"]),
)
def test_reads_what_strftime_writes(moment, form):
    times, _ = read([moment.strftime(form)], day_first=form.startswith("%d"))
    assert times == [seconds(*moment.timetuple()[:6])]


def test_dates_whose_readings_give_different_orders_are_asked_about():
    dates = ["11/1/2024", "12/1/2024", "1/2/2024"]
    with pytest.raises(UnclearDates, match=r"row 2.*day or the month first"):
        read(dates)
    assert read(dates, True)[0] == [seconds(2024, 1, 11), seconds(2024, 1, 12), seconds(2024, 2, 1)]
    assert "same order" in read(dates[:2])[1].cautions[0]


def test_written_dates_are_told_from_other_texts():
    texts = ["14 March 2024, 10:00 AM", "1/2/24", "12", "Q1", "", "1.00 / 1"]
    assert are_times(texts).tolist() == [True, True, False, False, False, False]


def test_dots_mean_day_first():
    assert read(["01.02.2024"])[0] == [seconds(2024, 2, 1)]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["3/3/2024", "1/2/2024", "2/1/2024"], "row 3.*day or the month first"),
        (["1/13/2024", "13/1/2024"], "row 3.*in one way"),
        (["2024-01-01", "08:56.0"], "row 3.*'08:56.0' is not a date"),
        (["2024-02-30 10:00:00"], "is not a date"),
    ],
)
def test_refusals(texts, message):
    with pytest.raises(InputError, match=message):
        read(texts)


@given(st.lists(st.text("0129/-.: TPMmay+e", max_size=20), min_size=1, max_size=3))
def test_any_text_gives_times_or_a_message(texts):
    with suppress(InputError):
        assert not np.isinf(read(texts)[0]).any()
