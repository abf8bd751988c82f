"""Take the manual's screenshots from the example workflows: ``python -m tools.make_screenshots``.

The picture of the whole canvas needs a display; on a server, run this under ``xvfb-run``.
"""

import os
import re
import tempfile
from pathlib import Path

from AnyQt.QtTest import QTest
from Orange.canvas.config import Config
from Orange.canvas.mainwindow import MainWindow
from orangecanvas import config
from orangecanvas.registry.qt import QtWidgetRegistry
from PIL import Image

from tests.workflows.driver import TUTORIALS, Workflow, application, open_workflow, registry

MANUAL = Path(__file__).parents[1] / "doc"


def save(window, path):
    QTest.qWait(300)
    path.parent.mkdir(exist_ok=True)
    window.grab().save(str(path))
    # A palette makes the files a third of the size, and they ship in the wheel.
    Image.open(path).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )


def widgets():
    """Each widget as it is in the first example that has it."""
    done = set()
    for example in sorted(TUTORIALS.glob("*.ows")):
        with open_workflow(example) as workflow:
            for widget in workflow.our_widgets():
                if widget.name not in done:
                    done.add(widget.name)
                    widget.resize(widget.sizeHint())
                    widget.show()
                    name = re.sub(r"\W+", "-", widget.name.lower())
                    save(widget, MANUAL / "widgets" / "images" / f"{name}.png")


def canvas():
    window = MainWindow()
    window.set_widget_registry(QtWidgetRegistry(registry()))
    window.resize(940, 700)
    window.show()
    window.load_scheme(str(min(TUTORIALS.glob("*.ows"))))
    Workflow(window.current_document().scheme(), []).settle()
    window.dock_help.hide()
    toolbox = window.widgets_tool_box
    for tab in range(toolbox.count()):
        toolbox.tabAction(tab).setChecked(toolbox.tabAction(tab).text() == "Student Modeling")
    save(window, MANUAL / "images" / "canvas.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_CONFIG_HOME=scratch, XDG_DATA_HOME=scratch, XDG_CACHE_HOME=scratch)
        application()
        config.set_default(Config())
        config.init()
        widgets()
        canvas()
