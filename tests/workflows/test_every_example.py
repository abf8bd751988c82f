"""What holds for every example workflow, and for each of our widgets in them."""

import ast
import shutil
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import pytest
from AnyQt.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QPushButton,
    QRadioButton,
    QSlider,
    QTabWidget,
)
from pyqtgraph import GraphicsView

from orangecontrib.edm.widgets.parts.heat_map import HeatMap
from tests.workflows.driver import TUTORIALS, open_workflow, our_widgets

EXAMPLES = sorted(TUTORIALS.glob("*.ows"))
SAVE_DIALOG = "orangewidget.utils.filedialogs.open_filename_dialog_save"
each_example = pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)


def test_every_widget_is_in_some_example():
    nodes = [node for path in EXAMPLES for node in ElementTree.parse(path).iter("node")]
    used = {node.get("qualified_name") for node in nodes}
    assert {widget.qualified_name for widget in our_widgets()} <= used


def check_save_image(widget, folder):
    """A widget with a plot or a heat map saves it in each format, whichever tab is open."""
    if not widget.findChildren((GraphicsView, HeatMap)):
        return
    assert widget.graph_name, widget.name
    widget.show()
    tabs = widget.findChild(QTabWidget)
    for tab in range(tabs.count() if tabs else 1):
        if tabs:
            tabs.setCurrentIndex(tab)
        for writer, start in zip(
            widget.graph_writers, (b"\x89PNG", b"<?xml", b"%PDF"), strict=True
        ):
            path = folder / f"picture{writer.EXTENSIONS[0]}"
            path.unlink(missing_ok=True)
            with patch(SAVE_DIALOG, return_value=(str(path), writer, "")):
                widget.save_graph()
            assert path.read_bytes().startswith(start) and path.stat().st_size > 2000, widget.name


def check_save_dialogs(widget):
    """No dialog opens among the examples, though the workflow and its files are there."""
    starts = []

    def cancel(_parent, _title, start, *kinds):
        starts.append(Path(start))
        return ("", "") if kinds else ""

    names = "getSaveFileName", "getOpenFileName", "getOpenFileNames", "getExistingDirectory"
    with (
        patch.multiple(QFileDialog, **dict.fromkeys(names, cancel)),
        patch.object(QInputDialog, "getText", return_value=("", False)),
    ):
        for button in widget.findChildren(QPushButton):
            if button.text().endswith("…") and not button.text().startswith("Clear"):
                button.click()
        if widget.graph_name:
            widget.save_graph()
    assert not [start for start in starts if start.is_relative_to(TUTORIALS.parent)], widget.name


@each_example
def test_it_runs_reports_and_can_be_saved_elsewhere(path, tmp_path):
    with open_workflow(path) as workflow:
        assert workflow.errors() == []
        assert workflow.scheme.annotations
        for widget in workflow.our_widgets():
            widget.create_report_html()
            assert len(widget.report_html) > 200, widget.name
            assert widget.sizeHint().width() <= 1366 and widget.sizeHint().height() <= 700, (
                widget.name
            )
            check_save_dialogs(widget)
            check_save_image(widget, tmp_path)
        outputs = workflow.table_sizes()
        (tmp_path / "first").mkdir()
        workflow.save(tmp_path / "first" / "copy.ows")

    shutil.move(tmp_path / "first", tmp_path / "moved")
    with open_workflow(tmp_path / "moved" / "copy.ows") as workflow:
        assert workflow.errors() == []
        assert workflow.table_sizes() == outputs


@each_example
def test_its_settings_are_written_out_and_its_controls_explained(path):
    tree = ElementTree.parse(path)
    stored = {each.get("node_id"): ast.literal_eval(each.text) for each in tree.iter("properties")}
    with open_workflow(path) as workflow:
        for node in tree.iter("node"):
            widget = workflow.widget(node.get("title"))
            assert (
                node.get("project_name")
                == workflow.node(node.get("title")).description.project_name
            )
            if widget not in workflow.our_widgets():
                continue
            settings = set(widget.settingsHandler.provider.settings)
            assert settings - {"savedWidgetGeometry", "controlAreaVisible"} <= set(
                stored[node.get("id")]
            )
            for control in widget.controlArea.findChildren(
                (QCheckBox, QPushButton, QRadioButton, QAbstractSpinBox, QComboBox, QSlider)
            ):
                assert control.toolTip() or control.parent().toolTip(), (widget.name, control)


@each_example
def test_cutting_links_and_deleting_busy_widgets_leaves_nothing_stale(path):
    with open_workflow(path) as workflow:
        links = list(workflow.scheme.links)
        fed = {link.sink_node for link in links if link.sink_channel.name in ("Data", "Task")}
        for link in links:
            workflow.scheme.remove_link(link)
        workflow.settle()
        assert workflow.errors() == []
        assert not {title for title, _ in workflow.table_sizes()} & {node.title for node in fed}

        for link in links:
            workflow.scheme.add_link(link)
        for node in reversed(workflow.scheme.nodes):
            workflow.scheme.signal_manager.process_queued()
            workflow.scheme.remove_node(node)
        workflow.settle()
