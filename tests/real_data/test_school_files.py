"""The made-up school files, against their list of right readings, in script and widget."""

import csv

import pandas as pd
import pytest
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import InputError, read_datashop, read_step_log, step_log_reading
from orangecontrib.edm.widgets.owsteplog import OWStepLog
from tests.logs import column

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CAUSES = {
    "rounded_ids.csv": "rounded the ID",
    "ticks_and_blanks.csv": "Is a blank a wrong answer",
    "dates_either_way.csv": "day or the month first",
    "moodle_responses.csv": "Grades report",
    "three_lines_a_student.csv": "no header",
    "xapi.json": "JSON",
    "two_outcome_columns.csv": "two columns that could be the outcome",
}


def counts(steps):
    distinct = (len({*column(steps, name)}) for name in ("Anon Student Id", "Item"))
    return [*distinct, len(steps), steps.Y.sum()]


class TestSchoolFiles(WidgetTest):
    @pytest.fixture(autouse=True)
    def folder(self, shared_data):
        self.school = shared_data / "school"

    def test_each_gives_its_reading(self):
        widget = self.create_widget(OWStepLog)
        with (self.school / "expected.csv").open(encoding="utf-8") as file:
            expected = [*csv.reader(file)][1:]
        assert len(expected) >= 32
        for name, *numbers, _why in expected:
            with self.subTest(name):
                widget.picker.choose(self.school / name)
                self.wait_until_finished(widget)
                shown = self.get_output("Data", widget)
                if numbers[0]:
                    steps = read_step_log(self.school / name)
                    assert counts(steps) == counts(shown) == [*map(int, numbers)]
                else:
                    assert shown is None and CAUSES[name] in str(widget.Error.failed)
                    with pytest.raises(InputError, match=CAUSES[name]):
                        read_step_log(self.school / name)


@pytest.mark.parametrize("name", ["canvas_student_analysis", "canvas_gradebook", "google_forms"])
def test_a_data_frame_reads_as_its_file(shared_data, name):
    path = shared_data / f"school/{name}.csv"
    assert counts(read_step_log(pd.read_csv(path))) == counts(read_step_log(path))


def test_part_marks_and_a_share_as_pass_mark(shared_data):
    steps = read_step_log(shared_data / "school/mixed_marks.csv", pass_mark="75%")
    assert column(steps, "Score") == [1, 1, 1, 1, 0.75, 0.3] and steps.Y.sum() == 5


@pytest.mark.parametrize("name", ["ds96_transactions.txt", "ds76_transactions.txt"])
def test_transactions_keep_first_tries_only(shared_data, name):
    path = shared_data / "datashop" / name
    rows = pd.read_csv(path, sep="\t", usecols=["Attempt At Step", "Outcome"]).dropna()
    reading = step_log_reading(path)
    assert reading.reasons["A further try"] == (rows["Attempt At Step"] > 1).sum()
    first = rows[rows["Attempt At Step"] == 1]
    assert reading.data.Y.mean() == pytest.approx((first["Outcome"] == "CORRECT").mean(), abs=0.05)


def test_a_newest_first_log_keeps_its_practice(shared_data):
    steps = read_datashop(shared_data / "datashop/geometry_steps.txt")
    names = {"Anon Student Id": "student", "Item": "item", "KC (LFASearchAICWholeModel3)": "skill"}
    log = pd.DataFrame(
        {new: column(steps, old) for old, new in names.items()} | {"correct": steps.Y}
    )
    times = pd.to_datetime(steps.get_column("Practice Order").astype(float), unit="m")
    log["Submission Time"] = times.strftime("%Y-%m-%d %H:%M")
    assert read_step_log(log[::-1]).X[::-1].tolist() == steps.X.tolist()


def test_each_markbook_is_read_or_may_ask(shared_data):
    folder, asked = shared_data / "markbooks", 0
    for row in pd.read_csv(folder / "expected.csv").itertuples():
        try:
            steps = read_step_log(folder / row.file)
        except InputError:
            assert row.may_ask != "no", row.file
            asked += row.may_ask == "yes"
        else:
            assert counts(steps) == [row.students, row.items, row.answers, row.correct], row.file
    assert asked <= 10


@pytest.mark.parametrize("name", ["balance", "fractions", "sat12"])
def test_real_answers_are_marked_as_a_join_with_their_key_marks_them(shared_data, name):
    paths = [shared_data / f"answers/{name}{suffix}.csv" for suffix in ("", "_key")]
    given, key = (pd.read_csv(path, dtype=str) for path in paths)
    right = key[key["Right"] == "1"] if "Right" in key else key
    steps = read_step_log(paths[0], key=paths[1])
    assert column(steps, "Answer") == given["Answer"].dropna().tolist()
    assert steps.Y.sum() == len(given.merge(right, on=["Question", "Answer"]))
