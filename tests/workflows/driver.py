"""Runs a saved workflow as the canvas would, without a window."""

import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from AnyQt.QtCore import QEvent
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from Orange.data import Table
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme.readwrite import PickleFallback
from orangecanvas.utils.pickle import RestrictedUnpickler
from orangewidget.settings import Context
from orangewidget.utils.signals import LazyValue

import orangecontrib.edm.tutorials

TUTORIALS = Path(orangecontrib.edm.tutorials.__file__).parent
PATIENCE = 120  # seconds

# Orange's own widgets store these. Only its newer releases tell the canvas that they are safe.
RestrictedUnpickler.register_pickle_safe(Context)


@cache
def application():
    return QApplication.instance() or QApplication(["test"])


@cache
def registry():
    application()
    found, config = WidgetRegistry(), Config()
    config.widget_discovery(found).run(config.widgets_entry_points())
    return found


def our_widgets():
    return registry().widgets("Student Modeling")


class Workflow:
    """Widgets are looked up by their titles on the canvas."""

    def __init__(self, scheme, crashes):
        self.scheme, self.crashes = scheme, crashes

    def node(self, title):
        (node,) = (node for node in self.scheme.nodes if node.title == title)
        return node

    def widget(self, title):
        return self.scheme.widget_for_node(self.node(title))

    def output(self, title, channel):
        contents = self.scheme.signal_manager.link_contents(_Link(self.node(title), channel))
        signal = next(iter(contents.values()), None)
        return signal.get_value() if LazyValue.is_lazy(signal) else signal

    def our_widgets(self):
        ours = (node for node in self.scheme.nodes if node.description in our_widgets())
        return [self.scheme.widget_for_node(node) for node in ours]

    def table_sizes(self):
        """The rows of each table that one of our widgets sends, by title and channel."""
        return {
            (node.title, channel.name): len(table)
            for node in self.scheme.nodes
            for channel in node.output_channels()
            if node.description in our_widgets()
            and isinstance(table := self.output(node.title, channel.name), Table)
        }

    def save(self, path):
        self.scheme.set_runtime_env("basedir", str(path.parent))
        with open(path, "wb") as file:
            self.scheme.save_to(file, pretty=True, pickle_fallback=PickleFallback.UNRESTRICTED)

    def errors(self):
        return [
            f"{node.title}: {message.contents}"
            for node in self.scheme.nodes
            for message in node.state_messages()
            if message.contents and message.severity == message.Error
        ]

    def settle(self):
        """Wait until every widget is idle, and fail if any of them raised."""
        manager, deadline, idle = self.scheme.signal_manager, time.monotonic() + PATIENCE, 0
        while idle < 5:
            assert time.monotonic() < deadline, "the workflow did not finish"
            QApplication.processEvents()
            time.sleep(0.005)
            busy = manager.has_pending() or manager.active_nodes() or manager.invalidated_nodes()
            idle = 0 if busy or manager.blocking_nodes() else idle + 1
        if self.crashes:
            raise self.crashes.pop()


class _Link:
    def __init__(self, node, channel):
        self.source_node, self.source_channel = node, node.output_channel(channel)


@contextmanager
def open_workflow(path):
    """Open a workflow and run it to the end."""
    widgets, crashes = registry(), []
    scheme = Config.workflow_constructor()
    scheme.set_runtime_env("basedir", str(Path(path).resolve().parent))
    with patch.object(sys, "excepthook", lambda _kind, error, _trace: crashes.append(error)):
        try:
            scheme.signal_manager.pause()
            with open(path, "rb") as file:
                scheme.load_from(
                    file,
                    registry=widgets,
                    error_handler=crashes.append,
                    pickle_fallback=PickleFallback.RESTRICTED,
                )
            for node in scheme.nodes:
                scheme.widget_for_node(node)
            scheme.signal_manager.resume()
            workflow = Workflow(scheme, crashes)
            workflow.settle()
            yield workflow
        finally:
            scheme.clear()
            QApplication.sendEvent(scheme, QEvent(QEvent.Close))
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
