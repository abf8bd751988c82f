"""Tables that were read one by one, and then joined."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from Orange.data import Table

from orangecontrib.edm import (
    AFMLearner,
    IAFMLearner,
    InputError,
    TracerLearner,
    compare_student_models,
    learning_curves,
    mastery,
    question_table,
    read_datashop,
    read_step_log,
    recount_opportunities,
    step_log_reading,
    to_frame,
)
from orangecontrib.edm.api.steps import as_step_table
from tests.logs import answers, column, typed


def week(folder, rows):
    return read_step_log(typed(folder, f"Student|Q1|Q2\n{rows}"))


def in_pandas(*tables):
    return pd.concat([*map(to_frame, tables)])


def in_orange(*tables):
    domain = tables[0].domain
    return Table.concatenate([table.transform(domain) for table in tables])


def shuffled(table):
    return table[np.random.default_rng(0).permutation(len(table))]


@pytest.mark.parametrize("join", [in_pandas, in_orange])
def test_weeks_are_refused_until_they_are_recounted(tmp_path, join):
    weeks = join(week(tmp_path, "Ann|0|0\nBo|0|1"), week(tmp_path, "Bo|1|1\nCy|1|0"))
    uses = [AFMLearner(), TracerLearner(), IAFMLearner(), learning_curves, question_table]
    uses += [partial(mastery, None), partial(compare_student_models, learners=[AFMLearner()])]
    for use in uses:
        with pytest.raises(InputError, match="joined together"):
            use(weeks)
    reading = step_log_reading(weeks)
    assert "as they were joined" in reading.cautions[0]
    assert "Bo:Q1=0, Bo:Q2=1, Bo:Q1=1, Bo:Q2=1" in answers(reading.data)
    assert column(reading.data, "Opportunity (Skills)") == [*"12123412"]
    assert len({*column(reading.data, "Student Fold")[2:6]}) == 1
    assert as_step_table(reading.data) is reading.data


def test_times_give_the_order_however_the_tables_were_joined(tmp_path):
    headings = "Anon Student Id|First Transaction Time|Step Name|First Attempt|KC (M)"

    def export(day, outcome):
        rows = (f"Ann|{day} 09:00:0{n}|Q{n}|{outcome}|x" for n in (1, 2))
        return read_datashop(typed(tmp_path, "\n".join([headings, *rows])))

    early, late = export("2024-09-01", "incorrect"), export("2024-10-01", "correct")
    joined = recount_opportunities(shuffled(in_orange(late, early)))
    assert "Ann:Q1=0, Ann:Q2=0, Ann:Q1=1, Ann:Q2=1" in answers(joined)


def test_shuffled_weeks_without_times_are_refused(tmp_path):
    weeks = shuffled(in_orange(*(week(tmp_path, f"Ann|{n}|0\nBo|{n}|1") for n in (0, 1))))
    with pytest.raises(InputError, match="joined together"):
        as_step_table(weeks)
    with pytest.raises(InputError, match="order is lost"):
        recount_opportunities(weeks)


def test_joined_classes_and_resampled_rows_are_not_refused(tmp_path):
    first = week(tmp_path, "Ann|0|0\nBo|0|1")
    classes = in_orange(first, week(tmp_path, "Cy|1|1\nDi|1|0"))
    for table in classes, shuffled(classes), first[[0, 0, 3, 1, 3]]:
        assert as_step_table(table) is table
