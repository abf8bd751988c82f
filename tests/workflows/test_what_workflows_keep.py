"""A saved workflow holds nothing of the students, and no setting that spoils the next input."""

import ast
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QAbstractItemView, QComboBox, QHeaderView, QTabWidget

from orangecontrib.edm import sample_path
from tests.workflows.driver import TUTORIALS, open_workflow

EXAMPLES = sorted(TUTORIALS.glob("*.ows"))
each_example = pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
pytestmark = pytest.mark.filterwarnings("ignore")

NAMING_COLUMNS = {"student", "anon student id", "program"}


def students_texts(workflow):
    """The students' names and the longer lines of their code, in all that our widgets send."""
    found = set()
    for title, channel in workflow.table_sizes():
        table = workflow.output(title, channel)
        for column in (meta for meta in table.domain.metas if meta.is_string):
            if column.name.lower() in NAMING_COLUMNS:
                found |= set(table.get_column(column))
            elif column.name == "Code":
                lines = (line for code in table.get_column(column) for line in code.splitlines())
                found |= {line.strip() for line in lines if len(line.strip()) > 20}
    return found - {""}


def click_everywhere(workflow, widget):
    """Click a cell of each list and table on each tab, as someone who looks around would."""
    widget.show()
    for view in widget.findChildren(QAbstractItemView):
        parents = list(_parents(view))
        if isinstance(view, QHeaderView) or any(isinstance(each, QComboBox) for each in parents):
            continue
        for tabs in (each for each in parents if isinstance(each, QTabWidget)):
            tabs.setCurrentIndex(
                [tabs.widget(n) in (view, *parents) for n in range(tabs.count())].index(True)
            )
        model = view.model()
        if model is not None and model.rowCount(view.rootIndex()) > 1:
            cell = view.visualRect(model.index(1, 0, view.rootIndex()))
            QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=cell.center())
            workflow.settle()


def _parents(control):
    while control := control.parentWidget():
        yield control


@each_example
def test_it_holds_no_student_after_looking_at_some(path, tmp_path):
    with open_workflow(path) as workflow:
        private = students_texts(workflow)
        assert private
        for widget in workflow.our_widgets():
            click_everywhere(workflow, widget)
        workflow.save(tmp_path / "saved.ows")
    tree = ElementTree.parse(tmp_path / "saved.ows")
    ours = {n.get("id") for n in tree.iter("node") if n.get("project_name") == "Orange3-EDM"}
    for stored in tree.iter("properties"):
        if stored.get("node_id") in ours:
            settings = ast.literal_eval(stored.text)
            settings.pop("played", None)  # the user's own play is theirs to keep
            text = repr(settings)
            assert [each for each in private if re.search(rf"\b{re.escape(each)}\b", text)] == []


def other_answers(folder, headings):
    """Another simulated class, with other students, questions and skills than any example's."""
    random = np.random.default_rng(0)
    rows = (
        (f"kid {kid}", f"task {task}", "only", f"topic {task % 3}", outcome)
        for kid in range(12)
        for task, outcome in enumerate(random.choice(["correct", "incorrect"], 18, p=[0.7, 0.3]))
    )
    pd.DataFrame(rows, columns=headings).to_csv(folder / "other.csv", index=False)
    return folder / "other.csv"


OTHER_INPUT = {
    "DataShop Reader": lambda folder: other_answers(
        folder, ["Anon Student Id", "Problem Name", "Step Name", "KC (Other)", "First Attempt"]
    ),
    "Step Log": lambda folder: other_answers(
        folder, ["Student", "Question", "Remark", "Skill", "Outcome"]
    ),
    "Program Reader": lambda _folder: sample_path("greatest_absolutist_model_written.zip"),
}


def with_other_input(path, folder):
    """By widget, its outputs' sizes and the messages up to it, once readers have another file."""
    with open_workflow(path) as workflow:
        for widget in workflow.our_widgets():
            if widget.name in OTHER_INPUT:
                widget.picker.choose(OTHER_INPUT[widget.name](folder))
        workflow.settle()
        sizes, found = workflow.table_sizes(), {}
        for node in workflow.scheme.nodes:
            if (widget := workflow.widget(node.title)) in workflow.our_widgets():
                assert not [message.tb for message in widget.Error.active if message.tb]
                concerned = (node, *workflow.scheme.upstream_nodes(node))
                said = {m.contents for each in concerned for m in each.state_messages()}
                found[node.title] = {k: v for k, v in sizes.items() if k[0] == node.title}, said
        return found


def without_our_settings(path, folder):
    tree = ElementTree.parse(path)
    ours = {n.get("id") for n in tree.iter("node") if n.get("project_name") == "Orange3-EDM"}
    for stored in (stored for stored in tree.iter("properties") if stored.get("node_id") in ours):
        stored.text = "{}"
    tree.write(folder / "fresh.ows")
    return folder / "fresh.ows"


@pytest.mark.parametrize(
    "path",
    [
        path
        for path in EXAMPLES
        if any(f'name="{name}"' in path.read_text("utf-8") for name in OTHER_INPUT)
    ],
    ids=lambda path: path.stem,
)
def test_old_settings_change_nothing_on_other_data_without_a_word(path, tmp_path):
    restored = with_other_input(path, tmp_path)
    fresh = with_other_input(without_our_settings(path, tmp_path), tmp_path)
    assert any(sizes for sizes, _ in restored.values())
    for title, (sizes, said) in restored.items():
        fresh_sizes, fresh_said = fresh[title]
        assert sizes == fresh_sizes or said - fresh_said, title
