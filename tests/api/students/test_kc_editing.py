from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.edm import (
    AFMLearner,
    InputError,
    KCEdit,
    KCEditor,
    compare_student_models,
    datashop_reading,
    edit_kc_model,
    read_step_log,
    recount_opportunities,
    sample_path,
    write_kc_model,
)
from orangecontrib.edm.api.tables import with_metas
from orangecontrib.edm.core.logs.datashop.kc_file import read_kc_file
from tests.kc_tables import course_table, without_columns
from tests.step_tables import simulated_table, typed_table


@pytest.fixture(scope="module")
def sample():
    return datashop_reading(sample_path(), "Textbook")


@pytest.fixture(scope="module")
def editor(sample):
    return KCEditor(sample.data, sample.skipped)


def first_suggestion(editor):
    return editor.suggest(editor.apply([]))[0]


def test_scores_are_those_of_the_comparison(sample, editor):
    result = editor.apply([first_suggestion(editor).edit])
    (row,) = compare_student_models(sample.data, [AFMLearner()])
    assert result.before[1:] == pytest.approx([row[name] for name in ("AIC", "BIC", "Item CV")])
    model = AFMLearner()(recount_opportunities(result.data))
    assert model.kc_model == "Edited"
    assert (result.after.aic, result.after.bic) == pytest.approx((model.aic, model.bic), abs=0.01)
    assert result.after.item_rmse < result.before.item_rmse - 0.01


def test_the_first_suggestion_is_the_hidden_split_and_does_what_it_says(editor):
    best = first_suggestion(editor)
    assert best.edit.kcs == ["add fractions"]
    assert {step.rpartition("| ")[2] for step in best.edit.steps} == {"sum, like"}
    result = editor.apply([best.edit])
    assert result.after.bic - result.before.bic == pytest.approx(best.bic, abs=0.01)


def test_the_opening_sentence_follows_the_edits(editor):
    assert editor.apply([]).finding().startswith("'add fractions' fits worst")
    for edit, verdict in [
        (first_suggestion(editor).edit, "better than"),
        (KCEdit(["read a fraction", "divide fractions"], "both"), "worse than"),
        (KCEdit(["simplify"], "reduce"), "about as well as"),
    ]:
        assert f"new questions {verdict} 'Textbook'" in editor.apply([edit]).finding()


def test_steps_are_listed_worst_first(sample, editor):
    table = editor.apply([]).step_table("add fractions")
    assert (np.diff(np.abs(table.get_column("Misfit"))) <= 0).all()
    own = sample.data[sample.data.get_column("Item") == table.get_column("Step")[0]]
    model = AFMLearner()(sample.data)
    errors = model(own, model.Probs)[:, 0]
    misfit = (1 - own.Y - errors).sum() / np.sqrt((errors * (1 - errors)).sum())
    assert table.X[0] == pytest.approx([misfit, 1 - own.Y.mean(), errors.mean(), len(own)])


def test_split_move_merge_and_rename():
    edits = [
        KCEdit(["skill0"], "new", ["item0", "item4"]),
        KCEdit(["skill1"], "new", ["item1"]),
        KCEdit(["skill2", "skill3"], "both"),
        KCEdit(["both"], " renamed "),
    ]
    result = edit_kc_model(course_table(0), edits)
    assert result.kcs == ["new", "renamed", "skill0", "skill1"]
    assert list(result.kc_table.get_column("Steps")) == [3, 16, 6, 7]
    assert [edit.description.split()[0] for edit in result.applied] == [
        *("Split", "Move", "Merge", "Rename")
    ]
    assert result.curves("skill0", "new").opportunity.tolist() == [1, 2, 3, *range(1, 7)]


KCS, ITEMS = ["kc0", "kc1", "kc2", "x", "y"], [f"item{n}" for n in range(1, 10)]
STEPS = simulated_table(students=6, kcs=3, items_per_kc=3, steps_each=15, most_kcs_a_step=3)
some = st.lists(st.sampled_from(KCS), min_size=1, max_size=2)
edits = st.builds(KCEdit, some, st.sampled_from(KCS), st.none() | st.lists(st.sampled_from(ITEMS)))


@given(st.lists(edits, max_size=4))
def test_any_edits_match_a_count_by_hand(edits):
    data, counts = edit_kc_model(STEPS, edits).data, {}
    names = "Anon Student Id", "Item", "KC (Simulated)", "KC (Edited)", "Opportunity (Edited)"
    for student, item, old, new, opportunities in zip(*map(data.get_column, names), strict=True):
        kcs = {*old.split("~~")}
        for sources, to, steps in edits:
            if kcs & {*sources} and (steps is None or item in steps):
                kcs = kcs - {*sources} | {to}
        counts |= {(student, kc): counts.get((student, kc), 0) + 1 for kc in kcs}
        pairs = sorted(zip(new.split("~~"), map(int, opportunities.split("~~")), strict=True))
        assert pairs == [(kc, counts[student, kc]) for kc in sorted(kcs)]


def test_steps_with_no_kc_can_be_given_one(sample, editor):
    assert len(editor.apply([]).data) == len(sample.data)
    result = editor.apply([KCEdit([""], "explain")])
    assert len(result.data) == len(sample.data) + 240
    assert result.after.kcs == result.before.kcs  # as the scores are on the same rows
    assert result.after.bic == pytest.approx(result.before.bic, abs=0.01)
    folds = pd.Series(result.data.get_column("Student Fold").astype(float))
    assert (folds.groupby(result.data.get_column("Anon Student Id")).nunique(False) == 1).all()
    assert not np.isnan(result.data.get_column("Item Fold").astype(float)).any()


def test_skipped_rows_come_back_once_and_only_for_students_who_are_kept(sample):
    few = sample.data[sample.data.get_column("Anon Student Id") < "simulated-011"]
    result = edit_kc_model(few, [KCEdit([""], "explain")], skipped=sample.skipped)
    assert len(result.data) == len(few) + 20
    with pytest.raises(InputError, match="must be the Skipped Rows"):
        edit_kc_model(few, skipped=few)


def test_edits_survive_a_newer_export(tmp_path, editor):
    edits = [first_suggestion(editor).edit, KCEdit(["simplify"], "reduce")]
    newer = pd.read_csv(sample_path(), sep="\t", dtype=str, keep_default_na=False)
    newer["Problem Hierarchy"] = newer["Problem Hierarchy"].str.replace("Unit", "unit")
    newer["Problem Name"] = newer["Problem Name"].replace("Lesson 02", "Lesson 2b")
    newer[newer["Anon Student Id"] > "simulated-050"].to_csv(tmp_path / "new.txt", sep="\t")
    result = edit_kc_model(datashop_reading(tmp_path / "new.txt", "Textbook").data, edits)
    steps = dict(zip(result.kcs, result.kc_table.get_column("Steps"), strict=True))
    assert (steps["add fractions * like denominators"], steps["reduce"]) == (8, 14)
    assert [edit.missing for edit in result.applied] == [1, 0]
    assert "named in 1 edit." in result.notes[0]


@pytest.mark.parametrize("name", ["", " ", "a~~b", "a~", "a\tb"])
def test_names_that_would_not_read_back_are_refused(editor, name):
    with pytest.raises(InputError, match="cannot name a skill"):
        editor.apply([KCEdit(["simplify"], name)])


def test_a_tiny_table_has_no_item_rmse():
    result = edit_kc_model(typed_table([("s", "a", 0), ("s", "a", 1)]), [KCEdit(["a"], "b")])
    assert np.isnan(result.after.item_rmse)


@pytest.fixture
def template(tmp_path):
    steps = pd.read_csv(sample_path(), sep="\t")[["Problem Hierarchy", "Problem Name", "Step Name"]]
    steps = steps.drop_duplicates().replace({"Unit": "(Unit)", "Section": "(Section)"}, regex=True)
    steps.insert(0, "Step ID", [f"{number:032x}" for number in range(len(steps))])
    steps.to_csv(tmp_path / "export.txt", sep="\t", index=False)
    return tmp_path / "export.txt"


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_written_model_reads_back(tmp_path, editor, template, with_ids):
    edits = [first_suggestion(editor).edit, KCEdit(["simplify"], '"½" <b>, 3"')]
    edited, path = editor.apply(edits, "My model").data, tmp_path / "model.txt"
    notes = write_kc_model(edited, path, template if with_ids else None)
    assert ("DataShop cannot import" in notes[0]) != with_ids
    back = datashop_reading(sample_path(), kc_model_file=path).data
    for column in "KC (My model)", "Opportunity (My model)":
        np.testing.assert_array_equal(back.get_column(column), edited.get_column(column))
    if with_ids:
        ids = (read_kc_file(each).step_ids.cells() for each in (path, template))
        np.testing.assert_array_equal(*ids)


@pytest.mark.parametrize("name", ['"area" of a circle', '"carry"', '"open', '12" ruler'])
def test_quotes_reach_an_importer_that_only_splits_on_tabs(tmp_path, editor, template, name):
    edited = editor.apply([KCEdit(["simplify"], name)]).data
    notes = write_kc_model(edited, tmp_path / "model.txt", template)
    reads_back = name in read_kc_file(tmp_path / "model.txt").models["Edited"].names
    assert reads_back != any("drops them" in note for note in notes)
    rows = [line.split("\t") for line in (tmp_path / "model.txt").read_text().splitlines()]
    assert {row[-1] for row in rows[1:]} - {""} == {*edited.get_column("KC (Edited)")}
    write_kc_model(edited, tmp_path / "ours.txt")
    assert name in read_kc_file(tmp_path / "ours.txt").models["Edited"].names


def test_a_model_made_on_a_gradebook_is_written_as_a_skills_sheet(tmp_path):
    gradebook = sample_path("simulated_gradebook.csv")
    edits = [
        KCEdit(["ratios"], 'ratios, "hard"', ["Quiz 1 d", "Quiz 2 d"]),
        KCEdit(["rounding", "place value"], "rounding + place value"),
    ]
    edited = edit_kc_model(read_step_log(gradebook), edits).data
    assert "skills sheet" in write_kc_model(edited, tmp_path / "skills.csv")[0]
    back = read_step_log(gradebook, q_matrix=tmp_path / "skills.csv")
    assert AFMLearner()(back).log_likelihood == pytest.approx(AFMLearner()(edited).log_likelihood)
    assert {*AFMLearner()(back).fit.kcs} == {*edited.get_column("KC (Edited)")}


def test_several_kcs_repeat_the_heading(tmp_path):
    steps = with_metas(
        STEPS, {"Problem Name": ["p"] * len(STEPS), "Step Name": STEPS.get_column("Item")}
    )
    write_kc_model(steps, tmp_path / "model.txt")
    assert (tmp_path / "model.txt").read_text().count("KC (Simulated)") > 1
    file = read_kc_file(tmp_path / "model.txt")
    back = zip(file.places.step.cells(), file.models["Simulated"].cells(), strict=True)
    assert {*back} == {*zip(*map(steps.get_column, ("Item", "KC (Simulated)")), strict=True)}


def test_a_failed_write_leaves_the_old_file(tmp_path, editor, template, monkeypatch):
    data, path = editor.apply([]).data, tmp_path / "model.txt"
    path.write_text("old")
    short = tmp_path / "short.txt"
    short.write_text("".join(template.read_text().splitlines(keepends=True)[:9]))
    formula = editor.apply([KCEdit(["simplify"], "=1+1")]).data
    for arguments, options, message in [
        ((data, path), {"name": "a/b"}, "will not take"),
        ((data, path, short), {}, "would be lost"),
        ((data, path, sample_path()), {}, "cannot give the Step IDs"),
        ((data, template, template), {}, "were read"),
        ((formula, path), {}, "as a formula"),
        ((course_table(0), path, template), {}, "'Problem Name' and 'Step Name'"),
        ((without_columns(course_table(0), "Item"), path), {}, "does not name its questions"),
        ((data, tmp_path / "no" / "model.txt"), {}, "Cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            write_kc_model(*arguments, **options)

    def fill_the_disk(draft, text, **_options):
        draft.write_bytes(text[:50].encode())
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_kc_model(data, path, template)
    assert path.read_text() == "old"


def test_with_no_column_of_questions_none_is_said_to_fit():
    finding = edit_kc_model(without_columns(course_table(0), "Item")).finding()
    assert finding.startswith("The data does not tell questions apart")
