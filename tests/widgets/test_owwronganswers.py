import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QFileDialog
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm import read_step_log, sample_path, to_frame
from orangecontrib.edm.widgets.owwronganswers import OWWrongAnswers
from tests.given_answers import answers_of, keyed_as, simulated_choices, steps_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def week(name, choices):
    steps = steps_of(answers_of(choices))
    steps.name = name
    return steps


class TestWrongAnswers(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWWrongAnswers)

    def send(self, data=None):
        self.send_signal(
            "Data", read_step_log(sample_path("simulated_forms_quiz.csv")) if data is None else data
        )
        self.wait_until_finished()

    def type_into(self, fields, name, hint=""):
        fields.name.setText(name)
        QTest.keyClicks(fields.hint, hint)
        QTest.keyClick(fields.name, Qt.Key_Return)
        self.wait_until_finished()

    def tagged(self):
        answers = to_frame(self.get_output("Answers"))
        return list(answers["Item"][answers["Misconception"] != ""])

    def test_naming_the_suggestion_finds_the_seven(self):
        self.send()
        self.assertFalse(self.widget.suggestion_box.isHidden())
        self.type_into(self.widget.suggestion_fields, "<b>adds", "Try again.")
        assert "'<b>adds' is probably held by 7 students" in self.widget.finding.text()
        assert self.widget.suggestion_box.isHidden() and len(self.tagged()) == 6
        assert (self.get_output("Misconceptions").get_column("Probability") >= 0.5).sum() == 7
        assert "Pupil" not in repr(self.widget.settingsHandler.pack_data(self.widget))
        self.widget.send_report()
        assert (
            "&lt;b&gt;adds" in self.widget.report_html and "<b>adds" not in self.widget.report_html
        )
        self.send_signal("Data", None)
        assert self.get_output("Misconceptions") is None

    def test_a_dismissed_set_stays_away_until_asked_for(self):
        self.send()
        self.widget.suggestion_fields.decline.click()
        self.wait_until_finished()
        assert not len(self.get_output("Suggestions")) and not self.tagged()
        self.widget.restore.click()
        self.wait_until_finished()
        assert len(self.get_output("Suggestions"))

    def test_it_opens_on_the_commonest_wrong_answer_and_shows_who_gave_it(self):
        self.send()
        answers = to_frame(self.get_output("Answers"))
        bar = self.widget.bars.chosen()
        assert bar.students == answers["Students"][answers["Right"] == 0].max()
        assert self.widget.who.text().count("Pupil") == bar.students
        self.widget.bars.setCurrentRow(0)
        assert self.widget.bars.chosen().is_right and not self.widget.fields.isEnabled()

    def test_a_known_name_brings_its_hint_and_a_tag_can_be_removed(self):
        self.send()
        self.type_into(self.widget.fields, "adds", "Try again.")
        self.widget.questions.select_rows([1])
        self.type_into(self.widget.fields, "Adds")
        assert self.widget.questions.selected_rows() == [1] and len(self.tagged()) == 2
        assert set(self.get_output("Misconceptions").get_column("Hint")) == {"Try again."}
        self.widget.fields.decline.click()
        self.wait_until_finished()
        assert len(self.tagged()) == 1

    def test_answers_given_once_are_folded(self):
        self.send(week("typed", np.array([[0, 0, 1, 1, 2, 3, 4, 5, 6, 7]]).T))
        assert self.widget.bars.count() == 2
        self.widget.unfold.setChecked(True)
        assert self.widget.bars.count() == 8

    def test_tags_survive_a_new_quiz_and_do_not_pass_to_its_questions(self):
        choices = simulated_choices(0)
        self.send(week("Week 1", choices))
        self.type_into(self.widget.fields, "m")
        (question,), answer = self.tagged(), self.widget.bars.chosen().text
        self.send(week("Week 2", choices))
        assert not self.tagged()
        self.send(week("Week 1", choices))
        assert self.tagged() == [question]

        weeks = pd.concat(answers_of(choices).assign(Quiz=f"Week {n}") for n in (1, 2))
        self.send(steps_of(weeks.assign(Question=weeks["Quiz"] + " " + weeks["Question"])))
        assert self.tagged() == [f"Week 1 {question}"]
        assert self.widget.question_text.text().startswith("Week 2")

        overwritten = steps_of(
            keyed_as(answers_of(choices), question, "C" if answer == "B" else "B")
        )
        overwritten.name = "Week 1"
        self.send(overwritten)
        assert not self.tagged()

    def test_a_key_is_opened_and_the_key_and_the_top_five_are_saved(self):
        self.send()
        self.widget.open_key(sample_path("simulated_forms_key.csv"))
        self.wait_until_finished()
        assert len(self.tagged()) == 6
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for button, name in (self.widget.save_key, "key.csv"), (self.widget.save_lesson, "top.pdf"):
            with patch.object(
                QFileDialog, "getSaveFileName", return_value=(str(folder / name), "")
            ):
                button.click()
            self.process_events(self.widget.Information.saved.is_shown, timeout=20_000)
            assert (folder / name).stat().st_size
        self.widget.open_key(str(folder / "absent.csv"))
        assert "absent.csv" in str(self.widget.Warning.key_not_read)
