"""Take the manual's screenshots from the example workflows: ``python -m tools.make_screenshots``.

Give examples' numbers to take only their widgets. Windows take their size from the screen, so on a
server run this under ``xvfb-run -s "-screen 0 1366x768x24"``. Orange's status bar marks models
with squared letters, which need a font such as Symbola.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from AnyQt.QtTest import QTest
from Orange.canvas.config import Config
from Orange.canvas.mainwindow import MainWindow
from orangecanvas import config
from orangecanvas.registry.qt import QtWidgetRegistry
from PIL import Image

from orangecontrib.edm import builtin_task
from orangecontrib.edm.widgets.owmdptask import OWMDPTask
from tests.workflows.driver import TUTORIALS, Workflow, application, open_workflow, registry

MANUAL = Path(__file__).parents[1] / "doc"


def tick_the_wrong_key(widget):
    widget.tick([0])


def choose_the_skill_with_slips(widget):
    widget.grid.kc_chosen.emit(list(widget.result.curves.kcs).index("simplify"))


def write_a_hint(widget):
    widget.panel.view.select_rows([1])
    QTest.keyClicks(widget.panel.fields.edits["hint"], "Where should scanf put the number?")
    widget.panel.fields.edits["hint"].editingFinished.emit()


def picture_for_the_readme(widget):
    QTest.qWait(2000)
    save(widget.mainArea, MANUAL / "images" / "who-needs-help.png")


# For each example, the titles of the widgets that it shows best, and what to do in them first.
PICTURES = {
    10: dict.fromkeys(["DataShop Reader", "AFM Learner", "AFM+S Learner"])
    | {"Learning Curves": choose_the_skill_with_slips},
    20: dict.fromkeys(["KC Model Editor", "KC Model Search"]),
    25: dict.fromkeys(["Tracer", "Compare Student Models"]),
    27: {"Learning Rates": None},
    35: {
        "Step Log": None,
        "Question Check": tick_the_wrong_key,
        "Mastery": picture_for_the_readme,
        "Anonymise": None,
    },
    37: {"Wrong Answers": None},
    40: dict.fromkeys(["AST Pattern Extractor", "ABCN2e Rule Learner", "Code Rule Viewer"]),
    45: {"Program Reader": None, "Program Feedback": write_a_hint},
}


def example(number):
    (path,) = TUTORIALS.glob(f"{number}-*.ows")
    return path


def save(window, path):
    QTest.qWait(1000)
    path.parent.mkdir(exist_ok=True)
    window.grab().save(str(path))
    # A palette makes the files a third of the size, and they ship in the wheel.
    Image.open(path).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )


def show(widget):
    widget.show()
    widget.resize(widget.sizeHint())


def save_widget(widget):
    name = re.sub(r"\W+", "-", widget.name.lower())
    save(widget, MANUAL / "widgets" / "images" / f"{name}.png")
    widget.hide()


def widgets(numbers):
    for number in numbers:
        with open_workflow(example(number)) as workflow:
            for title, stage in PICTURES[number].items():
                show(widget := workflow.widget(title))
                if stage:
                    stage(widget)
                workflow.settle()
                save_widget(widget)


def games():
    """No example has a task small enough to draw, or a class in which many correct a belief."""
    with open_workflow(example(60)) as workflow:
        source, inference = map(workflow.widget, ["MDP Task", "MDP Belief Inference"])
        task = builtin_task("negative numbers")
        played = task.simulate_class(28, 8, learners=0.4, correct=0.6, betas=[1, 2, 4])
        source.Outputs.log.send(played.log)
        source.Outputs.beliefs.send(played.beliefs)
        workflow.settle()
        show(inference)
        inference.heat_map.selectRow(5)
        save_widget(inference)

    choices = {"task": "equations", "log": "simulate", "player": "Me", "experiment": False}
    source = OWMDPTask.__new__(OWMDPTask, stored_settings={"choices": choices, "__version__": 2})
    source.__init__()
    show(source)
    QTest.qWait(2000)
    source.tabs.setCurrentIndex(2)
    QTest.qWait(2000)
    source.preview.table.selectRow(0)
    save_widget(source)
    source.onDeleteWidget()


def canvas():
    window = MainWindow()
    window.set_widget_registry(QtWidgetRegistry(registry()))
    window.resize(1100, 700)
    window.show()
    window.load_scheme(str(example(35)))
    Workflow(window.current_document().scheme(), []).settle()
    window.dock_help.hide()
    window.canvas_toolbar.hide()  # or the last row of widgets would not fit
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
        widgets([int(number) for number in sys.argv[1:]] or PICTURES)
        if not sys.argv[1:]:
            games()
            canvas()
