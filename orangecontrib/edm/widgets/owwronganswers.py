from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from AnyQt.QtWidgets import QCheckBox, QFileDialog, QGroupBox, QSizePolicy, QSplitter, QVBoxLayout
from Orange.data import Table
from Orange.widgets.utils.widgetpreview import WidgetPreview
from Orange.widgets.widget import Input, Msg, Output

from orangecontrib.edm import read_step_log, sample_path
from orangecontrib.edm.api import InputError, Progress, counted, listed, part_of
from orangecontrib.edm.api.students.wrong_answers import (
    Quizzes,
    Tag,
    WrongAnswers,
    quizzes_of,
    read_tags,
)
from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.dialogs import start_folder
from orangecontrib.edm.widgets.parts.options import choice_option, saved
from orangecontrib.edm.widgets.parts.students.answer_bars import AnswerBar, AnswerBars, TagFields
from orangecontrib.edm.widgets.parts.style import column_of, plain_label, push_button, tabs_of
from orangecontrib.edm.widgets.parts.table_view import TableView

LATEST, ALL = "(the latest)", "(all)"
EXPLANATIONS = {
    "Wrong Answer": "The question's commonest wrong answer.",
    "Students": "How many students gave it.",
    "Probability": "The chance that the student holds it. One answer is never enough for 50%.",
    "Shown": "How many of the student's answers you have tagged with it.",
    "Wrong": "How many of its questions the student got wrong, in any way.",
    "Asked": "How many of its questions the student answered.",
}
HEADINGS = {"Item": "Question", "Probability": "Chance", "Evidence": "Answers that show it"}
STUDENT_COLUMNS = ["Student", "Misconception", "Probability", "Shown", "Wrong", "Asked", "Evidence"]
LEGEND = "The dark part of a bar is the stronger students. Click a bar to see who gave it."
MOST_UNFOLDED = 6  # With more answers than a multiple choice has, those given once are folded.
MOST_BARS, MOST_NAMES, LONGEST_QUESTION = 500, 40, 600


class Result(NamedTuple):
    found: WrongAnswers
    misconceptions: Table
    answers: Table
    suggestions: Table


def analyse(data: Table, known: Quizzes | None, tags: list[Tag], progress: Progress) -> Result:
    found = WrongAnswers(known or quizzes_of(data), tags)
    found.suggestions(part_of(progress, 0.5, 1))
    return Result(found, found.student_table(), found.answer_table(), found.suggestion_table())


class OWWrongAnswers(BackgroundWidget):
    name = "Wrong Answers"
    description = "See which wrong answers were given, and who holds the misconception behind them."
    icon = "icons/wrong-answers.svg"
    priority = 27
    keywords = "wrong answers, misconception, distractor, mistake, quiz, multiple choice, hint, key"
    window_size = (1250, 640)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        misconceptions = Output("Misconceptions", Table, default=True, dynamic=False)
        answers = Output("Answers", Table, dynamic=False)
        suggestions = Output("Suggestions", Table, dynamic=False)

    class Warning(BackgroundWidget.Warning):
        key_not_read = Msg("{}")

    quiz = choice_option(LATEST, "Quiz", "Whose questions to list. Tags count in every quiz.")
    #: The fields of each `Tag`. Those of questions that are not in today's data are kept too.
    tags: list[list[str]] = saved([])

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.known: Quizzes | None = None  # of the present data
        self.found: WrongAnswers | None = None
        self.listed_questions = self.commonest_wrong = np.zeros(0, int)
        self._add_controls()

        self.suggestion = plain_label()
        self.suggestion_fields = TagFields("Name It", "Dismiss", "Do not suggest these again.")
        self.suggestion_fields.tagged.connect(self._name_suggestion)
        self.suggestion_fields.declined.connect(lambda: self._name_suggestion("", ""))
        self.suggestion_box = QGroupBox("Is this a misconception?")
        self.suggestion_box.setSizePolicy(QSizePolicy.Preferred, QSizePolicy.Maximum)
        layout = QVBoxLayout(self.suggestion_box)
        layout.addWidget(self.suggestion)
        layout.addWidget(self.suggestion_fields)

        self.students = TableView(EXPLANATIONS, headings=HEADINGS, percents=["Probability"])
        self.tabs = tabs_of({"Questions": self._question_page(), "Students": self.students})
        hint = "Connect Step Log, with a quiz that has the answers as they were given."
        self.set_main_area(hint, self.suggestion_box, self.tabs)

    def _add_controls(self) -> None:
        self.quiz_box = self.option_box("Show", "quiz", on_change=self._show_questions)
        box = self.option_box("Tags")
        box.add_row(push_button("Open Key…", "Add the tags of a key.", self._ask_for_key))
        self.save_key = push_button("Save Key…", "Save the right answers and tags.", self._save_key)
        self.restore = push_button("Suggest Again", "Undo each Dismiss.", self._restore)
        box.add_row(self.save_key)
        box.add_row(self.restore)
        tooltip = "A page of the five things most worth going over. It names nobody."
        self.save_lesson = push_button("Save Top Five…", tooltip, self._save_lesson)
        self.option_box("Next Lesson").add_row(self.save_lesson)
        self._enable_controls()

    def _question_page(self) -> QSplitter:
        self.questions = TableView(EXPLANATIONS, headings=HEADINGS)
        self.questions.widest_column = 210
        self.questions.setSelectionMode(TableView.SingleSelection)
        self.questions.rows_selected.connect(lambda: self._show_bars())
        self.question_text, self.who = plain_label(), plain_label()
        self.question_text.setStyleSheet("font-weight: bold")
        self.bars = AnswerBars()
        self.bars.currentRowChanged.connect(self._show_answer)
        self.unfold = QCheckBox()
        self.unfold.toggled.connect(lambda: self._show_bars())
        self.fields = TagFields("Tag", "Remove", "Take the tag off this answer.")
        self.fields.tagged.connect(self._tag_answer)
        self.fields.declined.connect(lambda: self._tag_answer(None, ""))
        parts = (
            self.question_text,
            self.bars,
            self.unfold,
            plain_label(LEGEND),
            self.who,
            self.fields,
        )
        page = QSplitter()
        page.addWidget(self.questions)
        page.addWidget(column_of(*parts))
        page.setSizes([570, 480])
        return page

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.known = data, None

    def restart(self) -> None:
        if self.data is None:
            self.clear()
        else:
            self.run(partial(analyse, self.data, self.known, [Tag(*each) for each in self.tags]))

    def show_result(self, result: Result | None) -> None:
        is_same_data = result is not None and result.found.quizzes is self.known
        rows, bar = self.questions.selected_rows(), self.bars.chosen()
        self.found = found = result.found if result else None
        self.known = found.quizzes if found else None
        self.send_from(result, "misconceptions", "answers", "suggestions")
        self.content.show_content(found is not None)
        self.show_notes(found.notes() if found else [])
        self._enable_controls()
        if result is None or found is None:
            return
        shown = result.misconceptions.get_column("Shown") > 0
        self.students.set_table(result.misconceptions[shown], STUDENT_COLUMNS)
        self.suggestion_box.setVisible(bool(found.suggestions()))
        for first in found.suggestions()[:1]:
            self.suggestion.setText(found.describe(first))
            self.suggestion_fields.offer(self._hints())
        quizzes = [LATEST, ALL, *filter(None, found.quizzes.quiz.names)]
        self.controls.quiz.offer(quizzes, self.quiz if self.quiz in quizzes else LATEST)
        self._show_questions()
        if is_same_data and bar:  # She is tagging, and wants to stay where she is.
            self.questions.select_rows(rows)
            self._show_bars(bar.option)

    def open_key(self, path: str) -> None:
        self.Warning.key_not_read.clear()
        try:
            added = read_tags(path)
        except InputError as error:
            self.Warning.key_not_read(str(error))
            return
        if not added:
            self.Warning.key_not_read("That key has nothing in a column 'Misconception'.")
        if self.known is not None:
            added = [lasting for tag in added for lasting in self.known.lasting(tag)]
        answers = {tag[:2] for tag in added}
        self._set_tags([*(tag for tag in self.tags if tuple(tag[:2]) not in answers), *added])

    def report_result(self) -> None:
        self.report_view("Commonest wrong answers", self.questions)
        self.report_view("Misconceptions", self.students)

    def _shown_quiz(self) -> str | None:
        assert self.found is not None
        if self.quiz == ALL:
            return None
        return self.quiz if self.quiz in self.found.quizzes.quiz.names else self.found.latest_quiz

    def _show_questions(self) -> None:
        if self.found is None:
            return
        quiz = self._shown_quiz()
        self.finding.setText(self.found.summary(quiz))
        self.listed_questions, self.commonest_wrong = self.found.findings.ranked_questions(quiz)
        self.questions.set_table(self.found.question_table(quiz))
        self.questions.select_rows([0])
        self._show_bars()

    def _show_bars(self, chosen: int | None = None) -> None:
        found, rows = self.found, self.questions.selected_rows()
        if found is None or not rows:
            self.question_text.clear()
            self.bars.show_bars([], -1)
            return
        question, given = self.listed_questions[rows[0]], found.given
        self.question_text.setText(found.quizzes.texts[question][:LONGEST_QUESTION])
        chosen = self.commonest_wrong[rows[0]] if chosen is None else chosen
        options = given.options_of(question)[:MOST_BARS]
        columns = (
            given.option_text,
            given.option_is_right,
            given.option_size,
            found.stronger,
            found.labels,
        )
        bars = [AnswerBar(option, *(each[option] for each in columns)) for option in options]
        usual = [
            bar for bar in bars if bar.students > 1 or bar.misconception or bar.option == chosen
        ]
        is_foldable = len(bars) > max(MOST_UNFOLDED, len(usual))
        self.unfold.setVisible(is_foldable)
        self.unfold.setText(f"Show {counted(len(bars) - len(usual), 'answer')} given only once")
        self.bars.show_bars(usual if is_foldable and not self.unfold.isChecked() else bars, chosen)

    def _show_answer(self) -> None:
        bar = self.bars.chosen()
        self.fields.setEnabled(bar is not None and not bar.is_right)
        self.fields.offer(self._hints(), bar.misconception if bar else "")
        self.fields.decline.setEnabled(bool(bar and bar.misconception))
        self.who.setText("")
        if self.found and bar:
            names = self.found.given.students_who_gave(bar.option)
            self.who.setText(f"Given by {listed(names, MOST_NAMES)}." if len(names) else "")

    def _hints(self) -> dict[str, str]:
        tags = [Tag(*each) for each in self.tags]
        return {tag.misconception: tag.hint for tag in tags if tag.misconception}

    def _tag_answer(self, misconception: str | None, hint: str) -> None:
        bar = self.bars.chosen()
        if bar:
            self._retag([bar.option], misconception, hint)

    def _name_suggestion(self, misconception: str, hint: str) -> None:
        if self.found and self.found.suggestions():
            self._retag(self.found.suggestions()[0].options, misconception, hint)

    def _retag(self, options: Iterable[int], misconception: str | None, hint: str) -> None:
        assert self.found is not None
        # The result on screen lacks any tag that was set while it was being worked out.
        latest = WrongAnswers(self.found.quizzes, [Tag(*each) for each in self.tags])
        self._set_tags(latest.findings.retagged(options, misconception, hint))

    def _restore(self) -> None:
        self._set_tags(each for each in self.tags if Tag(*each).misconception)

    def _set_tags(self, tags: Iterable[Iterable[str]]) -> None:
        self.tags = [list(map(str, tag)) for tag in tags]
        self.restart()

    def _enable_controls(self) -> None:
        self.save_key.setEnabled(self.found is not None)
        self.save_lesson.setEnabled(self.found is not None)
        self.restore.setVisible(any(not Tag(*each).misconception for each in self.tags))
        self.quiz_box.setVisible(bool(self.found and self.found.latest_quiz))

    def _ask_for_key(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open Key", str(start_folder(self)))
        if path:
            self.open_key(path)

    def _save_key(self) -> None:
        found = self.found
        assert found is not None
        self.save_file("Save Key", "answer key.csv", lambda path, _: found.save_key(path))

    def _save_lesson(self) -> None:
        assert self.found is not None
        write = partial(self.found.write_lesson, quiz=self._shown_quiz(), replace=True)
        self.save_file("Save Top Five", "top five.pdf", lambda path, _: write(path))


if __name__ == "__main__":
    WidgetPreview(OWWrongAnswers).run(read_step_log(sample_path("simulated_forms_quiz.csv")))
