import numpy as np
import pytest
from numpy.testing import assert_allclose
from Orange.classification import MajorityLearner
from Orange.data import Table

from orangecontrib.edm import AFMLearner, InputError, learning_curve_figure, learning_curves
from orangecontrib.edm.api.students.curves import trace_curves
from orangecontrib.edm.api.students.groups import split_columns
from orangecontrib.edm.api.tables import with_metas
from tests.step_tables import simulated_table, typed_table

steps = with_metas(simulated_table(), {"Class": np.repeat(["b", "a", ""], [800, 400, 400])})


def test_each_model_adds_its_error_rates():
    table = learning_curves(
        steps, [AFMLearner()(steps), MajorityLearner()(steps), AFMLearner()(steps)]
    )
    overall = table[table.get_column("KC") == "(all KCs)"]
    assert overall.get_column("Steps").sum() == len(steps)
    assert_allclose(table.get_column("majority"), 1 - steps.Y.mean())
    for column in "Error Rate", "AFM (1)", "AFM (2)":
        mean = np.average(overall.get_column(column), weights=overall.get_column("Steps"))
        assert mean == pytest.approx(1 - steps.Y.mean(), abs=1e-4)


def test_points_of_a_split_curve_lead_back_to_their_rows():
    curves = trace_curves(steps, split_by="Class", last_opportunity=4)
    assert curves.group_names == ["(none)", "a", "b"]
    kc = curves.number("kc2")
    chosen = steps[curves.rows_of(kc, [curves.labels(kc).index(["a", 3])])]
    columns = ["KC (Simulated)", "Opportunity (Simulated)", "Class"]
    assert {tuple(row[name].value for name in columns) for row in chosen} == {("kc2", "3", "a")}
    assert len(curves.rows_of(kc)) == curves.of(kc).steps.sum()


def test_only_columns_with_few_values_split():
    assert [*split_columns(steps)] == ["KC (Simulated)", "Class"]
    with pytest.raises(InputError, match="has 40 values"):
        learning_curves(steps, split_by="Anon Student Id")


def test_a_model_of_something_else_is_refused():
    with pytest.raises(InputError, match="does not predict 'First Attempt'"):
        learning_curves(steps, [MajorityLearner()(Table("iris"))])


def test_the_figure_ends_where_few_students_are_left_and_keeps_names_as_text(tmp_path):
    rows = [(f"s{n}", "$x_$", (n + k) % 3 > 0) for n in range(12) for k in range(4 if n else 50)]
    data = typed_table(rows)
    figure = learning_curve_figure(data, AFMLearner()(data), "$x_$")
    assert figure.axes[0].get_xlim() == (0.5, 4.5)
    assert list(figure.axes[0].lines[0].get_ydata()) == pytest.approx([1 / 3] * 4)
    figure.savefig(tmp_path / "curve.pdf")  # as mathematics, the name would not parse
    with pytest.raises(InputError, match="no skill 'other'"):
        learning_curve_figure(data, kc="other")


def test_each_group_of_a_split_is_judged_by_itself():
    # Errors fall in 7A just as they rise in 7B, so together the classes learn nothing.
    rising = [(f"a{n}", "add", n < 4 * k + 4) for n in range(20) for k in range(4)]
    falling = [(f"b{n}", "add", n < 16 - 4 * k) for n in range(20) for k in range(4)]
    rows = [*rising, *falling, ("b0", "only in 7B", True)]
    data = with_metas(typed_table(rows), {"Class": ["7A"] * 80 + ["7B"] * 81})
    assert trace_curves(data).title(0) == "add (no learning)"
    curves = trace_curves(data, split_by="Class")
    assert curves.title(0) == "add (7A: good; 7B: no learning)"
    assert curves.title(1) == "only in 7B (7B: too little data)"
    assert curves.finding().startswith("7A: Of 1 skill, errors fall with practice on 1.\n7B: Of 2")
    assert [*curves.sections().values()] == [[0], [1]]
    table = curves.table()
    judged = {*zip(*map(table.get_column, ("KC", "Group", "Category")), strict=True)}
    assert {("add", "7A", "Good"), ("add", "7B", "No learning"), ("(all KCs)", "7A", "")} < judged
