"""What the AFM Learner and AFM+S Learner widgets share."""

from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Output

from orangecontrib.edm.core.students.models.afm import SMALLEST_PENALTY
from orangecontrib.edm.widgets.parts.controls import expert_box
from orangecontrib.edm.widgets.parts.students.learner_widget import SKILLS, LearnerWidget, Result

STUDENTS = "Students"


class AFMWidget(LearnerWidget, openclass=True):  # type: ignore[call-arg]
    class Outputs(LearnerWidget.Outputs):
        students = Output("Student Parameters", Table, dynamic=False)

    explanations = {
        "Intercept (logit)": "The level before any practice, in log odds. Zero is an even chance.",
        "Intercept (prob)": "The same level as a chance of knowing the answer.",
        "Slope": "What each try adds to the log odds. Zero means no learning.",
        "Slip": "As published: the larger it is, the fewer the slips on this skill.",
        "Slip (prob)": "The chance of a wrong answer from a student who knows the skill.",
        **{f"Slope 95% {end}": "An end of the slope's 95% interval." for end in ("Low", "High")},
    }
    shown: tuple[str, ...] = (
        *("KC", "Student", "Intercept (logit)", "Intercept (prob)"),
        *("Slope", "Slope 95% Low", "Slope 95% High", "Slip", "Slip (prob)", "Steps", "Note"),
    )
    table_titles = SKILLS, STUDENTS

    student_penalty = Setting(1.0, schema_only=True)

    def add_options(self, box: QWidget) -> None:
        self.expert_box = expert_box(box)
        self.add_penalty(
            "student_penalty",
            "Student penalty:",
            "How strongly students are drawn towards the average. Published results use 1.",
        )

    def add_penalty(self, setting: str, label: str, tooltip: str) -> None:
        gui.doubleSpin(
            self.expert_box,
            self,
            setting,
            SMALLEST_PENALTY,
            1000,
            step=0.1,
            decimals=3,
            label=label,
            tooltip=tooltip,
            alignment=Qt.AlignRight,
            keyboardTracking=False,
            callback=self.restart,
        )

    def options(self) -> dict[str, str]:
        return {"Student penalty": f"{self.student_penalty:g}"}

    def tables(self, model: Any) -> dict[str, Table]:
        return super().tables(model) | {STUDENTS: model.student_table()}

    def show_result(self, result: Result | None) -> None:
        super().show_result(result)
        self.Outputs.students.send(result.tables[STUDENTS] if result else None)
