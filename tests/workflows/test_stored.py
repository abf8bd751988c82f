"""What each release stored, from the bundled samples, must open whole in every later one."""

import ast
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from numpy.testing import assert_allclose
from Orange.data import Table

from orangecontrib import edm
from orangecontrib.edm.core.programs.feedback.program import digest
from orangecontrib.edm.stored import FORMAT, load
from tests.workflows.driver import open_workflow

STORED = Path(__file__).parent / "stored"
EXPECTED = {
    (path.parent / name).relative_to(STORED).as_posix(): value
    for path in sorted(STORED.rglob("expected.json"))
    for name, value in json.loads(path.read_text()).items()
}

#: By widget and setting, what a value of 0.1.0 must have become: today's settings, by name.
MIGRATED = {
    # A workflow holds no student's name.
    ("Mastery", "student"): lambda _name: {},
    ("MDP Belief Inference", "selected_student"): lambda _name: {},
    # A rule's key spells out students' code, so only its digest is kept.
    ("Code Rule Viewer", "selected_rule"): lambda key: {"selected_rule": key and digest(key)},
    # Questions that the reader did not ask then are only warnings.
    ("Step Log", "chosen"): lambda chosen: {"chosen": chosen | {"trusts_guess": True}},
    ("Program Reader", "pass_mark"): lambda mark: {"pass_mark": f"{mark:g}" if mark else ""},
}
ADDED_ROWS = {"Compare Student Models: Comparison": 1}  # the constant baseline

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def steps():
    return edm.read_datashop(edm.sample_path(), "Textbook")


def experiment():
    return edm.read_step_log(edm.sample_path("simulated_experiment.csv.gz"))


def java():
    return edm.read_program_sample("Average of the Marks (Java)")[:120]


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".ows")])
def test_workflows(name):
    tree = ElementTree.parse(STORED / name)
    titles = {node.get("id"): node.get("title") for node in tree.iter("node")}
    with open_workflow(STORED / name) as workflow:
        assert workflow.errors() == []
        sizes = {": ".join(output): size for output, size in workflow.table_sizes().items()}
        for output, size in EXPECTED[name].items():
            if output in ("Program Feedback: Feedback", "Program Feedback: Mistakes"):
                # What is told is today's advice, not something that the user stored.
                assert sizes[output] > 0
            elif output == "Mastery: Practise Next":
                # It lists the skills that each student needs, which the method decides.
                assert sizes[output] > 0
            elif name.startswith("0.2.0"):
                assert sizes[output] == size, output
            else:
                assert sizes[output] == size + ADDED_ROWS.get(output, 0), output
        for stored in tree.iter("properties"):
            widget = workflow.widget(titles[stored.get("node_id")])
            if widget in workflow.our_widgets():
                assert stored.get("format") == "literal"
                check_settings(widget, ast.literal_eval(stored.text))


def check_settings(widget, stored):
    """Each stored value is still the widget's, or else has become what `MIGRATED` says."""
    now = widget.settingsHandler.pack_data(widget)
    for setting, value in stored.items():
        if setting in ("__version__", "savedWidgetGeometry"):
            continue
        migrate = stored["__version__"] < widget.settings_version and MIGRATED.get(
            (widget.name, setting)
        )
        expected = migrate(value) if migrate else {setting: value}
        for name, wanted in expected.items():
            if isinstance(wanted, dict) and "absolute" in wanted:
                assert Path(now[name]["absolute"]).name == Path(wanted["absolute"]).name
            else:
                assert now[name] == wanted, (widget.name, name)


@pytest.mark.parametrize(
    ("name", "read", "results"),
    [
        ("afm", steps, "kc_table"),
        ("afm-slip", steps, "student_table"),
        (
            "code-rules",
            lambda: edm.read_programs(edm.sample_path("fahrenheit_model_written.zip")),
            "rule_table",
        ),
        (
            "naive-bayes-on-patterns",
            lambda: edm.read_programs(edm.sample_path("fahrenheit_model_written.zip")),
            None,
        ),
        *((f"0.2.0/{name}", steps, "kc_table") for name in ("afm-slip", "tracer", "bkt", "pfa")),
        *((f"0.3.0/mastery/{name}", steps, "kc_table") for name in ("levels", "pfa")),
        ("0.2.0/iafm", experiment, "effect_table"),
        ("0.3.0/rates/iafm-jump", experiment, "effect_table"),
        ("0.2.0/java-rules", java, "rule_table"),
        ("table-rules", lambda: Table("titanic"), "rule_table"),
    ],
)
def test_models(name, read, results):
    model, data = pickle.loads((STORED / f"{name}.pkcls").read_bytes()), read()
    chances = model(data, model.Probs)[:: len(data) // 8, 1]
    assert_allclose(chances, EXPECTED[f"{name}.pkcls"], atol=1e-6)
    assert results is None or len(getattr(model, results)()) > 1

    saved = pickle.dumps(model)
    assert set(re.findall(rb"orangecontrib[\w.]*", saved)) == {b"orangecontrib.edm.stored"}
    again = pickle.loads(saved)
    assert_allclose(again(data, again.Probs), model(data, model.Probs))


def test_an_old_model_opens_before_the_add_on_is_imported():
    script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).kc_model)"
    printed = subprocess.check_output([sys.executable, "-c", script, STORED / "afm.pkcls"])
    assert printed.strip() == b"Textbook"


@pytest.mark.parametrize(("kind", "version"), [("afm", FORMAT + 1), ("not invented yet", FORMAT)])
def test_a_newer_format_gets_a_message_that_load_model_catches(kind, version):
    with pytest.raises(pickle.UnpicklingError, match="newer version"):
        load(kind, version, {})


def test_kc_model_file():
    read = edm.read_datashop(edm.sample_path(), kc_model_file=STORED / "kc-model.txt")
    merged = [
        "multiply" if kc.startswith("multiply") else kc
        for kc in steps().get_column("KC (Textbook)")
    ]
    assert list(read.get_column("KC (Mine)")) == merged


def test_task_sheets():
    task = edm.read_task(STORED / "task.xlsx")
    log = task.simulate(students=5, episodes=2)
    tasks = task, edm.builtin_task("microbe", most=3)
    stored, built = (edm.infer_beliefs(each, log).belief_table() for each in tasks)
    assert_allclose(stored.get_column("Probability"), built.get_column("Probability"), atol=1e-9)


def test_feedback_kit():
    told = edm.to_frame(edm.read_feedback_kit(STORED / "0.2.0/kit.json").feedback(java()))
    assert told[["Program", "Line", "Hint"]].values.tolist() == EXPECTED["0.2.0/kit.json"]
    assert "Try it with one mark." in set(told["Hint"])


def test_skills_sheet():
    term = edm.sample_path("simulated_term.xlsx")
    sheets = STORED / "0.2.0/skills.csv", edm.sample_path("simulated_term_skills.csv")
    stored, shipped = (edm.read_step_log(term, q_matrix=sheet) for sheet in sheets)
    assert list(stored.get_column("KC (Q-matrix)")) == list(shipped.get_column("KC (Q-matrix)"))


def test_task_sheets_with_hints_and_a_played_log():
    task = edm.read_task(STORED / "0.2.0/equations.xlsx")
    built = edm.builtin_task("equations")
    assert edm.to_frame(task.beliefs_sheet()).equals(edm.to_frame(built.beliefs_sheet()))
    log = edm.read_action_log(STORED / "0.2.0/played.xlsx")
    assert list(log.get_column("Action")) == ["button 1", "button 2", "land"]
    assert len(edm.infer_beliefs(edm.builtin_task("spaceship", code="otter"), log).belief_table())


def test_corrections_of_a_sheet():
    folder = STORED / "0.3.0/sheet"
    read = edm.read_step_log(folder / "markbook.csv", corrections=folder / "corrections.json")
    assert len(read) == 15
    assert list(read.get_column("Score")[:6]) == [1, 0.75, 1, 0.5, 0.75, 0.5]


def test_a_key_with_tags():
    answers = edm.read_step_log(edm.sample_path("simulated_forms_quiz.csv"))
    found = edm.wrong_answers(answers, tags=STORED / "0.3.0/wrong-answers/key.csv")
    holders = edm.to_frame(found.student_table()).query("Probability >= 0.5")
    assert len(holders) == 7
    assert set(holders["Hint"]) == {"Make the denominators alike first."}


def test_a_workflow_keeps_a_new_key():
    with open_workflow(STORED / "0.3.0/wrong-answers/tags.ows") as workflow:
        answers = edm.to_frame(workflow.output("Question Check", "Data"))
    right = answers[answers["Item"].str.startswith("Which is largest") & (answers["Score"] == 1)]
    assert set(right["Answer"]) == {"5/8"}
