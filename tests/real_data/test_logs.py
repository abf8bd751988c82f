import numpy as np
import pandas as pd
import pytest

from orangecontrib.edm import AFMLearner, InputError, datashop_reading, read_datashop, read_step_log
from orangecontrib.edm.api.logs.datashop import DataShopFiles
from orangecontrib.edm.core.logs.datashop.export import COUNTS, DURATIONS, TIMES

KEY = ["Anon Student Id", "Problem Hierarchy", "Problem Name", "Problem View", "Step Name"]


@pytest.mark.parametrize(
    ("name", "model", "counts"),
    [
        ("geometry_steps.txt", None, (5104, 3836, 18, 59)),
        ("ds96_steps.txt", None, (951, 660, 20, 7)),
        ("ds96_steps_cr.txt", None, (951, 660, 20, 7)),
        ("ds1_steps.txt", None, (9997, 8741, 7, 15)),
        ("ds76_steps.txt", "Original", (230, 142, 15, 4)),
        ("oli_math_steps.txt", "stem_readiness-1.0", (282, 218, 62, 2)),
        ("ds96_transactions.txt", None, (951, 660, 20, 7)),
        ("ds96_transactions.csv", None, (951, 660, 20, 7)),
        ("ds76_transactions.txt", "Original", (351, 226, 15, 7)),
        ("oli_math_transactions.txt", "stem_readiness-1_0", (282, 218, 62, 2)),
    ],
)
def test_counts(shared_data, name, model, counts):
    read = datashop_reading(shared_data / "datashop" / name, model)
    assert (len(read.data), read.data.Y.sum(), read.kcs, read.students) == counts


def test_an_export_without_outcomes(shared_data):
    with pytest.raises(InputError, match="no column 'Outcome'"):
        read_datashop(shared_data / "datashop/ds76_transactions_no_outcome.txt")


def rolled_up(path):
    files = DataShopFiles(path)
    files.load()
    log = files.log
    places = (part.cells() for part in log.places.parts())
    columns = dict(zip([*KEY[:3], KEY[4]], [log.students.cells(), *places], strict=True))
    columns |= {heading: cells.cells() for heading, cells in log.details.items()}
    for name, model in log.models.items():
        name = name.replace("-1_0", "-1.0")
        columns[f"KC ({name})"] = model.kcs.cells()
        columns[f"Opportunity ({name})"] = model.opportunities.cells()
    return pd.DataFrame(columns | {"First Attempt": log.outcomes.cells()})


@pytest.mark.parametrize(
    ("name", "rows", "same_measures", "same_opportunities"),
    [("ds96", 951, 939, 901), ("ds76", 230, 230, 230), ("oli_math", 446, 446, 328)],
)
def test_the_roll_up_agrees_with_datashops(
    shared_data, name, rows, same_measures, same_opportunities
):
    ours = rolled_up(shared_data / f"datashop/{name}_transactions.txt")
    theirs = pd.read_csv(shared_data / f"datashop/{name}_steps.txt", sep="\t", dtype=str).fillna("")
    for heading in (*COUNTS, *DURATIONS, "Problem View"):
        theirs[heading] = pd.to_numeric(theirs[heading], errors="coerce")
    for heading in TIMES:
        theirs[heading] = pd.to_datetime(theirs[heading])
        if name == "ds76":  # its step export has lost the seconds
            ours[heading] = ours[heading].dt.floor("min")
    for steps in (ours, theirs):
        steps[KEY[1]] = steps[KEY[1]].str.lower()
        if name == "ds96":  # its exports name the students differently
            steps[KEY[0]] = steps.groupby(KEY[0])[TIMES[1]].transform("min")
    theirs = theirs.set_index(KEY)
    ours = ours.set_index(KEY).loc[theirs.index]
    assert len(ours) == rows
    ours.index = theirs.index

    measures = ["First Attempt", *COUNTS, *DURATIONS, *TIMES]
    same = (ours[measures] == theirs[measures]) | (ours[measures].isna() & theirs[measures].isna())
    assert same.all(axis=1).sum() == same_measures

    def practice(steps, heading):
        cells = zip(steps[heading], steps[heading.replace("KC", "Opportunity", 1)], strict=True)
        return [
            dict(zip(kcs.split("~~"), counts.split("~~"), strict=True)) for kcs, counts in cells
        ]

    agrees = np.ones(rows, dtype=bool)
    for heading in ours.columns.intersection(theirs.columns):
        if heading.startswith("KC"):
            pairs = list(zip(practice(ours, heading), practice(theirs, heading), strict=True))
            assert all(one.keys() == other.keys() for one, other in pairs)
            agrees &= [one == other for one, other in pairs]
    assert agrees.sum() >= same_opportunities
    if name == "oli_math":  # where steps tie, the same numbers are dealt out in another order
        for steps in (ours, theirs):
            steps["moment"] = steps[TIMES[2]].fillna(steps[TIMES[3]])
        dealt = [
            s.groupby([KEY[0], "moment"])["Opportunity (Single-KC)"].agg(set)
            for s in (ours, theirs)
        ]
        assert dealt[0].tolist() == dealt[1].tolist()


def test_kc_model_files(shared_data):
    folder = shared_data / "datashop"
    path, models = folder / "geometry_steps.txt", folder / "geometry_kc_models.txt"
    steps = read_datashop(path, "DecompArithDiam", models)
    assert AFMLearner()(steps).aic == pytest.approx(5032.70, abs=0.01)
    lasso = datashop_reading(path, "Lasso Model", models)
    assert lasso.kcs == 114 and AFMLearner()(lasso.data).converged
    by_ids = read_datashop(
        path, "MultiTest 3", [folder / "geometry_kc_models_ids_only.txt", models]
    )
    assert len(by_ids) == 5104


@pytest.mark.parametrize(
    ("name", "rows", "objective"),
    [("assistments09", 278_336, 153957.57), ("algebra05", 129_998, 60915.75)],
)
def test_plain_logs(shared_data, name, rows, objective):
    path = shared_data / f"logs/{name}.csv.gz"
    steps = read_step_log(path, "user_id", "skills", "correct", "item_id", None)
    assert len(steps) == rows
    assert AFMLearner()(steps).objective == pytest.approx(objective, abs=0.5)
