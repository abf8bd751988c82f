from functools import partial
from itertools import pairwise
from typing import NamedTuple

from AnyQt.QtWidgets import QFormLayout
from Orange.base import Model
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output
from orangewidget.utils.signals import LazyValue

from orangecontrib.edm import read_step_log, sample_path, trace_mastery
from orangecontrib.edm.api import Progress
from orangecontrib.edm.api.students.mastery import GROUP_SIZE, MISCONCEPTION, Mastery
from orangecontrib.edm.api.students.mastery_views import (
    HEADINGS,
    ClassView,
    WeeksView,
    class_title,
    group_list,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.options import choice_option, number_option, switch_option
from orangecontrib.edm.widgets.parts.students.mastery_tabs import ClassTab, PageWriter, WeeksTab
from orangecontrib.edm.widgets.parts.style import column_of, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "KC": "A skill, or knowledge component (KC).",
    "Mean Chance Known": "The share of the marks expected on a new question, as a mean. With BKT, "
    "the chance of having learned the skill.",
    "Level": "The mean of these students' percentages on that skill, or else on all.",
    "Wheel-spinning": "Students with ten answers or more, and never three right in a row.",
    "Trend": "Whether all the student's skills have lately risen or fallen, beside the class's.",
    "Change": "The mean chance now, less that halfway through the student's answers.",
    "Falling In": "Single skills that have lately fallen.",
    "Most Needs": "The weakest of the skills that are not mastered.",
    "Opportunities Needed": "Roughly how many more tries it takes, at this class's pace.",
    "Over-practice": "Tries that came after mastery.",
    "Over-practice (%)": "The share of the skill's practice that came after mastery.",
    "Needed Each": "Tries still needed, on average, by those within 20 tries of mastery.",
    "Item": "A question (item) that the student has not met, or else the one with their lowest "
    "marks. It is never one that may be miskeyed.",
    "Times Done": "How often the student has answered that question.",
}
#: By tab, the columns that only the output has.
NOT_SHOWN = {
    "Students": (),
    "Skills": ("Opportunities", "Over-practice", "Under-practice"),
    "Practise Next": ("Chance Known", "KCs", "Gain"),
}


class MasteryChoices(NamedTuple):
    class_name: str | None
    taught_after: str
    group_by: str
    group_size: int
    group_count: int
    item_count: int


class MasteryShown:
    """All that the widget shows and sends. A choice that the data does not have is passed over."""

    def __init__(self, everyone: Mastery, choices: MasteryChoices) -> None:
        self.everyone = traced = everyone
        self.classes = {"All classes": None} | {
            class_title(name): name for name in everyone.classes
        }
        self.class_name = choices.class_name if choices.class_name in everyone.classes else None
        if self.class_name is not None:
            traced = everyone.of_class(self.class_name)
        self.traced, self.summary, self.notes = traced, traced.summary(), traced.notes
        self.whole = ClassView(traced)
        self.parts = self.whole.parts()

        since = dict(pairwise(traced.quizzes)).get(choices.taught_after)
        self.quizzes = {"(choose a quiz)": ""} | {name: name for name in traced.quizzes[:-1]}
        self.taught_after = choices.taught_after if since else ""
        self.weeks = WeeksView(traced, since) if len(traced.quizzes) > 1 else None
        self.changes = None if since is None else traced.change_table(since)
        self.progress = traced.progress_table() if traced.quizzes else None

        self.topics = {"Each one's weakest skill": ""}
        if traced.misconceptions:
            self.topics["Each one's misconception"] = MISCONCEPTION
        self.topics |= {kc: kc for kc in self.whole.kcs}
        self.group_by = choices.group_by if choices.group_by in self.topics.values() else ""
        self.is_one_skill = self.group_by in self.whole.kcs
        count = choices.group_count if self.is_one_skill else 0
        self.groups = traced.group_table(choices.group_size, by=self.group_by, count=count)
        self.group_list = group_list(self.groups)
        self.kcs, self.students = traced.kc_table(), traced.student_table()
        self.next_items = traced.next_table(choices.item_count)


class OWMastery(BackgroundWidget):
    name = "Mastery"
    description = "See what each student knows now, who needs help, and what to practise next."
    icon = "icons/mastery.svg"
    priority = 90
    keywords = (
        "mastery, knowledge, skills, pupil, class, progress, help, heat map, groups, print, weeks, "
        "report card, parents, pdf, over-practice, recommend, next item, reteach, wheel-spinning"
    )
    graph_name = "class_tab.picture"

    class Inputs:
        data = Input("Data", Table, default=True)
        model = Input("Model", Model)
        misconceptions = Input("Misconceptions", Table)

    class Outputs:
        mastery = Output("Mastery", Table, default=True, dynamic=False)
        kcs = Output("Practice by KC", Table, dynamic=False)
        students = Output("Practice by Student", Table, dynamic=False)
        next_items = Output("Practise Next", Table, dynamic=False)
        groups = Output("Groups", Table, dynamic=False)
        progress = Output("Progress", Table, dynamic=False)
        changes = Output("Changes", Table, dynamic=False)
        history = Output("History", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        pages = Msg("{}")

    settings_version = 3
    window_size = (1346, 658)
    class_name = choice_option(None, "Class", "The class to show, print and send on.")
    taught_after = choice_option("", "Taught again after", "The last quiz before that lesson.")
    group_by = choice_option("", "Work on", "What the students of a group have in common.")
    group_size = number_option(GROUP_SIZE, "Group size", "The most students in a group.", 2, 99)
    group_count = number_option(4, "Groups", "How many groups to make in each class.", 1, 99)
    item_count = number_option(
        3, "Next skills", "The most skills advised for each student, each with a question.", 1, 20
    )
    own_threshold = switch_option(
        False, "Own threshold", "The models' own is 0.8, or 0.95 for BKT."
    )
    threshold = number_option(
        0.8, "Mastered at", "A skill is mastered from this chance.", 0.01, 0.99
    )

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: Model | None = None
        self.misconceptions: Table | None = None
        self.result: MasteryShown | None = None
        self._traced: Mastery | None = None  # kept while only the choices of view change

        self.class_tab = ClassTab()
        self.show_box = self.option_box("Show", "class_name")
        self.show_box.add_row(self.class_tab.sorter, "Order")
        self.show_box.form.setRowWrapPolicy(QFormLayout.WrapAllRows)
        self.pages = PageWriter(self)
        self.pages.troubled.connect(lambda text: self.Warning.pages(text, shown=bool(text)))
        self.controlArea.layout().addWidget(self.pages)
        self.expert_options("item_count").add(
            "own_threshold", "threshold", on_change=self.handleNewSignals
        )

        # These controls stand in the tabs that they act on.
        self.option_box("", "taught_after").hide()
        self.weeks_tab = WeeksTab(self.controls.taught_after)
        self.group_box = self.option_box("", "group_by", "group_size", "group_count")
        self.group_box.form.setFieldGrowthPolicy(QFormLayout.FieldsStayAtSizeHint)
        self.controls.group_by.setMinimumContentsLength(24)
        self.group_view = TableView(EXPLANATIONS, percents=["Level"])
        percents = "Mean Chance Known", "Change"
        self.views = {
            title: TableView(EXPLANATIONS, headings=HEADINGS, percents=percents)
            for title in NOT_SHOWN
        }
        groups = column_of(self.group_box, self.group_view)
        self.tabs = tabs_of(
            {"Class": self.class_tab, "Weeks": self.weeks_tab, "Groups": groups, **self.views}
        )
        hint = "Connect answers from the Step Log or DataShop Reader widget. A Model is optional."
        self.set_main_area(hint, self.tabs)
        self.show_result(None)

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version < 3:
            settings.pop("student", None)
            # 0.95 was the default, and would now leave hardly anything mastered.
            settings["own_threshold"] = settings.get("threshold", 0.95) != 0.95

    def onDeleteWidget(self) -> None:
        self.pages.job.shutdown()
        super().onDeleteWidget()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    @Inputs.misconceptions
    def set_misconceptions(self, table: Table | None) -> None:
        self.misconceptions = table

    def handleNewSignals(self) -> None:
        self._traced = None
        self.restart()

    def restart(self) -> None:
        if self.data is None:
            self.clear()
            return
        threshold = self.threshold if self.own_threshold else None
        trace = partial(
            trace_mastery, self.model, self.data, threshold, misconceptions=self.misconceptions
        )
        choices = MasteryChoices(*(getattr(self, name) for name in MasteryChoices._fields))
        traced = self._traced

        def job(progress: Progress) -> MasteryShown:
            return MasteryShown(traced or trace(progress), choices)

        self.run(job)

    def show_result(self, result: MasteryShown | None) -> None:
        self.result = result
        self.controls.threshold.setEnabled(self.own_threshold)
        self.content.show_content(result is not None)
        self.show_notes(result.notes if result else [])
        self.pages.set_mastery(result.traced if result else None)
        self.send_from(result, "kcs", "students", "next_items", "groups", "progress", "changes")
        self.weeks_tab.show_weeks(result.weeks if result else None)
        classes = result.everyone.classes if result else []
        self.show_box.show_row(self.controls.class_name, len(classes) > 1)
        if result is None:
            self.class_tab.show_classes(None, [])
            for view in self.group_view, *self.views.values():
                view.set_table(None)
            self.send_from(None, "mastery", "history")
            return
        self._traced, traced = result.everyone, result.traced
        # These tables can be huge, so they are made only if something asks for them.
        self.Outputs.mastery.send(
            LazyValue[Table](traced.table, length=result.whole.map.statuses.size)
        )
        self.Outputs.history.send(LazyValue[Table](traced.history_table))
        own = f" Mastered here means {self.threshold:.0%} or more." if self.own_threshold else ""
        self.finding.setText(result.summary + own)
        self.class_tab.show_classes(result.whole, result.parts)
        self._show_tables(result)
        self._offer_choices(result)

    def _show_tables(self, result: MasteryShown) -> None:
        self.group_view.set_table(result.group_list)
        for title, table in zip(
            NOT_SHOWN, (result.students, result.kcs, result.next_items), strict=True
        ):
            columns = [name for name in table.attributes["columns"] if name not in NOT_SHOWN[title]]
            self.views[title].set_table(table, columns)

    def _offer_choices(self, result: MasteryShown) -> None:
        controls = self.controls
        controls.class_name.offer(result.classes, result.class_name)
        controls.taught_after.offer(result.quizzes, result.taught_after)
        controls.group_by.offer(result.topics, result.group_by)
        self.group_box.show_row(controls.group_count, result.is_one_skill)
        self.group_box.show_row(controls.group_size, not result.is_one_skill)

    def report_result(self) -> None:
        self.report_plot("Students and skills", self.class_tab.picture)
        weeks = self.weeks_tab
        if weeks.view is not None:
            self.report_plot("Mean marks by quiz", weeks.grid.picture)
            answer = weeks.answer.text()
            taught = weeks.class_choice.currentText()
            asked = f"Did teaching {weeks.skill} again to {taught} after {self.taught_after} work?"
            self.report_sentences(weeks.next_quiz.text(), asked if answer else "", answer)
        self.report_view("Groups", self.group_view)
        for title in "Skills", "Practise Next":
            self.report_view(title, self.views[title])


if __name__ == "__main__":
    skills = sample_path("simulated_term_skills.csv")
    WidgetPreview(OWMastery).run(read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills))
