from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from AnyQt.QtCore import QMimeData, QPointF, Qt, QUrl
from AnyQt.QtGui import QDropEvent
from AnyQt.QtWidgets import QFileDialog, QInputDialog, QMessageBox
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.tests.utils import simulate

from orangecontrib.edm import Play, builtin_task, infer_beliefs, read_action_log, read_task
from orangecontrib.edm.widgets.owmdpbeliefinference import OWMDPBeliefInference
from orangecontrib.edm.widgets.owmdptask import OWMDPTask
from orangecontrib.edm.widgets.parts.style import color
from tests.belief_tasks import BELIEFS, LOG, TASK, write_sheets


class Helpers:
    def setUp(self):
        self.folder = Path(self.enterContext(TemporaryDirectory()))

    def output(self, name, widget=None):
        self.wait_until_finished(widget, timeout=60_000)
        return self.get_output(name, widget)

    def pick(self, option, label):
        simulate.combobox_activate_item(self.widget.fields[option], label)

    def enter(self, option, text):
        self.widget.fields[option].setText(text)
        self.widget.fields[option].editingFinished.emit()

    def finish(self, job):
        self.process_events(lambda: job.task is None, timeout=60_000)

    def reopened(self):
        settings = self.widget.settingsHandler.pack_data(self.widget)
        return self.create_widget(type(self.widget), stored_settings=settings)


class TestTask(Helpers, WidgetTest):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWMDPTask)

    def choose(self, task, log):
        self.pick("task", task)
        self.pick("log", log)
        self.wait_until_finished(timeout=60_000)

    def test_the_cursor_stays_in_the_name_while_a_new_game_is_made(self):
        self.choose("Spaceship", "Play")
        self.widget.show()
        self.widget.panel.name.setFocus()
        self.widget.restart()
        self.wait_until_finished(timeout=60_000)
        assert self.widget.focusWidget() is self.widget.panel.name

    def save_with(self, button, name):
        chosen = (str(self.folder / name), "")
        with patch.object(QFileDialog, "getSaveFileName", return_value=chosen):
            button.click()
        self.finish(self.widget.saver)

    def test_it_simulates_as_a_script_does_and_keeps_its_settings(self):
        self.choose("Microbe", "Simulate a class")
        self.widget.fields["most"].setValue(4)
        task = self.output("Task")
        self.widget.fields["students"].setValue(7)
        expected = builtin_task("microbe", most=4).simulate(7).metas.tolist()
        assert self.output("Log").metas.tolist() == expected
        assert self.output("Task") is task
        assert len(self.output("Known Beliefs")) == len(self.output("Simulated Students")) == 7
        assert self.output("Log", self.reopened()).metas.tolist() == expected

        self.widget.fields["most"].setValue(1)
        assert self.output("Task") is self.output("Log") is None
        assert "at most 1" in str(self.widget.Error.failed)
        assert (
            self.widget.content.currentWidget().text()
            == "The ideal microbe can have at most 1 of each part."
        )

    def test_play_is_sent_move_by_move_kept_and_cleared(self):
        self.choose("Negative Numbers", "Play")
        assert self.output("Log") is None
        state = self.widget.panel.state.text()
        self.widget.panel.buttons["-2"].click()
        assert self.output("Log").metas.tolist() == [["Me", "1", state, "-2"]]
        self.choose("Microbe", "Play")
        assert self.output("Log") is None
        self.choose("Negative Numbers", "Play")
        assert len(self.output("Log")) == len(self.output("Log", self.reopened())) == 1
        with patch.object(QMessageBox, "question", return_value=QMessageBox.Yes):
            self.widget.clear_button.click()
        assert self.output("Log") is None

    def test_a_played_log_outlives_edits_to_its_sheets(self):
        task, beliefs, _ = write_sheets(self.folder)
        self.widget.task_picker.choose(task)
        self.widget.beliefs_picker.choose(beliefs)
        self.choose("My own sheets", "Play")
        self.widget.panel.buttons["walk"].click()
        for sheet, is_kept in (
            (TASK + "hall,hop,hall\n", True),
            (TASK.replace("walk", "run"), False),
        ):
            task.write_text(sheet)
            self.widget.task_picker.choose(task)
            assert (self.output("Log") is not None) == is_kept
            assert self.widget.Warning.left_out.is_shown() != is_kept
            assert self.widget.clear_button.isEnabled()
        task.write_text(TASK)
        old = self.widget.settingsHandler.pack_data(self.widget)
        old |= {"played": {"sheets 0a1b2c3d": old["played"]["own sheets"]}, "__version__": 1}
        assert len(self.output("Log", self.create_widget(OWMDPTask, stored_settings=old))) == 1

    def test_the_experiment_logs_plans_and_stated_beliefs(self):
        self.pick("experiment", "Explore, then plan a flight")
        self.choose("Spaceship", "Play")
        panel = self.widget.panel
        panel.buttons["button 3"].click()
        panel.menus["button 3"].setCurrentText("up")
        assert len(panel.grid.trail) == 2
        panel.next_button.click()
        panel.buttons["button 3"].click()
        assert len(panel.grid.trail) == 1 and self.output("Log") is None
        panel.buttons["land"].click()
        assert self.output("Log").get_column("Action").tolist() == ["button 3", "land"]
        assert self.output("Known Beliefs").metas.tolist() == [["Me", "1", "button 3", "up"]]
        assert panel.next_button.text() == "Explore"

        self.widget.show()
        self.widget.resize(800, 560)
        self.process_events()
        assert panel.buttons["land"].visibleRegion().boundingRect().width() >= 40

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        self.widget.dropEvent(
            QDropEvent(QPointF(), Qt.CopyAction, data, Qt.NoButton, Qt.NoModifier)
        )

    def test_a_room_plays_saves_and_pools(self):
        self.enter("code", "otter")
        self.choose("Spaceship", "Play")
        panel = self.widget.panel
        for file in "a.xlsx", "b.xlsx":
            panel.buttons["land"].click()
            with patch.object(QInputDialog, "getText", return_value=("Sam", True)):
                self.save_with(panel.save_button, file)
            with patch.object(QMessageBox, "question", return_value=QMessageBox.Yes):
                self.widget.clear_button.click()
            assert self.output("Log") is None and panel.name.text() == "Sam"
            assert "Sam" not in str(self.widget.settingsHandler.pack_data(self.widget))
        self.drop(self.folder / "a.xlsx", self.folder / "b.xlsx")
        assert self.output("Log").get_column("Student").tolist() == ["Sam (1)", "Sam (2)"]
        assert "kept apart" in str(self.widget.Warning.notes)
        assert len(self.output("Log", reopened := self.reopened())) == 2
        assert "Sam" not in str(reopened.settingsHandler.pack_data(reopened))
        self.enter("code", "")
        assert self.output("Log", self.widget) is None
        assert "code otter" in str(self.widget.Error.failed)

    def test_on_a_shared_laptop_each_saves_their_own_play_and_none_is_lost(self):
        self.choose("Negative Numbers", "Play")
        panel = self.widget.panel

        def saved(button, file):
            self.save_with(button, file)
            return read_action_log(self.folder / file).get_column("Student").tolist()

        for name in "Ada", "Bo":
            panel.give_name(name)
            assert not panel.save_button.isEnabled()
            panel.buttons["-2"].click()
        assert saved(panel.save_button, "bo.xlsx") == ["Bo"]
        panel.give_name("")
        panel.buttons["+1"].click()
        with patch.object(QInputDialog, "getText", return_value=("Ada", True)):
            assert saved(panel.save_button, "ada.xlsx") == ["Ada", "Ada"]
        assert not self.widget.save_all_button.isHidden()
        assert saved(self.widget.save_all_button, "all.xlsx") == ["Ada", "Ada", "Bo"]
        with pytest.warns(UserWarning, match="counted once"):
            assert len(read_action_log(self.folder)) == len(self.output("Log")) == 3

    def test_feedback_comes_on_request_and_the_truth_once_play_is_over(self):
        self.choose("Equations", "Play")
        panel = self.widget.panel
        assert panel.goal.text().startswith("Get x on its own")
        wrong = "add 3" if "+" in panel.state.text() else "subtract 3"
        while not panel.play.is_over:
            assert not panel.feedback_button.isEnabled()
            panel.buttons[wrong].click()
        for control, is_over in (panel.feedback_button, False), (panel.finish_button, True):
            control.click()
            self.finish(panel.job)
            assert f"you chose '{wrong}' as if" in panel.told.toPlainText()
            assert panel.bars.bars[0].beliefs[0].is_marked_true == is_over
            assert self.output("Log").attributes["still playing"] != is_over
        panel.next_button.click()
        assert panel.feedback.isHidden()

    def test_the_inference_gives_no_answer_away_until_finish(self):
        self.widget.fields["buttons"].setValue(4)
        self.enter("code", "otter")
        self.choose("Spaceship", "Play")
        inference = self.create_widget(OWMDPBeliefInference)
        panel = self.widget.panel
        for control, is_secret in (panel.buttons["land"], True), (panel.finish_button, False):
            control.click()
            signals = [(name, self.output(name, self.widget)) for name in ("Task", "Log")]
            self.send_signals(signals, widget=inference)
            self.output("Students", inference)
            assert inference.heat_map.isHidden() == is_secret
            assert ("press Finish" in inference.panel.feedback.toPlainText()) == is_secret
            orders = {tuple(each.name for each in bar.beliefs) for bar in inference.panel.bars.bars}
            assert orders == {("down", "left", "random", "right", "up")}

    def test_playing_and_its_inference_fit_side_by_side(self):
        self.choose("Spaceship", "Play")
        self.widget.panel.buttons["land"].click()
        task, log = self.output("Task"), self.output("Log")
        inference = self.create_widget(OWMDPBeliefInference)
        self.send_signals([("Task", task), ("Log", log)], widget=inference)
        self.output("Students", inference)
        assert not any(each.is_marked_true for each in inference.panel.bars.bars[0].beliefs)
        for window in self.widget, inference:
            window.resize(675, 660)
            window.show()
            self.process_events()
            assert window.width() <= 683 and window.height() <= 700
        assert self.widget.panel.buttons["button 5"].visibleRegion().boundingRect().width() >= 40

    def test_the_template_is_previewed_and_replaces_the_last_tasks_beliefs(self):
        task, beliefs, _ = write_sheets(self.folder, beliefs=BELIEFS + "a,b,,start,hop\nc,d")
        self.widget.beliefs_picker.choose(beliefs)
        self.drop(task)
        self.wait_until_finished()
        assert self.widget.content.currentWidget().toPlainText().startswith("The sheets have 2")
        self.save_with(self.widget.template_button, "mine.xlsx")
        self.drop(self.folder / "mine.xlsx")
        states, preview = self.output("Task").core.states, self.widget.preview
        assert self.widget.tabs.currentWidget() is preview and len(preview.diagram.boxes) == 6
        preview.table.selectRow(0)
        assert {"2x = 14", "x = 7"} < {states[state] for state in preview.diagram.boxes}
        boxes = preview.diagram.boxes.values()
        assert not any(one.intersects(other) for one, other in combinations(boxes, 2))

    def test_own_files_and_a_lost_one(self):
        task, beliefs, log = write_sheets(self.folder)
        self.choose("My own sheets", "Read files")
        assert self.output("Task") is None
        self.widget.task_picker.choose(task)
        self.wait_until_finished()
        assert "no Beliefs sheet" in str(self.widget.Error.failed)
        self.widget.beliefs_picker.choose(beliefs)
        self.widget.log_picker.choose(log)
        assert len(self.output("Log")) == 4 and self.output("Task").core.hypotheses == 2
        self.save_with(self.widget.draft_button, "draft.xlsx")
        assert (self.folder / "draft.xlsx").exists()
        log.unlink()
        reopened = self.reopened()
        assert self.output("Log", reopened) is None and "log.csv" in str(reopened.Error.failed)

    def test_sheets_are_saved_and_taken_as_tables(self):
        self.choose("Negative Numbers", "Simulate a class")
        self.save_with(self.widget.save_button, "no folder/task.xlsx")
        assert self.widget.Warning.not_saved.is_shown() and self.output("Log") is not None
        self.save_with(self.widget.save_button, "task.xlsx")
        task = read_task(self.folder / "task.xlsx")
        self.send_signal("Task Sheet", task.task_sheet())
        self.send_signal("Beliefs Sheet", task.beliefs_sheet()[:20])
        assert self.output("Task").core.hypotheses == 2
        self.send_signal("Task Sheet", Table("iris"))
        assert self.output("Task") is None and "no column 'state'" in str(self.widget.Error.failed)


class TestInference(Helpers, WidgetTest):
    def setUp(self):
        super().setUp()
        self.widget = self.create_widget(OWMDPBeliefInference)
        self.task = builtin_task("negative numbers")
        self.simulated = self.task.simulate_class(12)
        self.send_signals([("Task", self.task), ("Log", self.simulated.log)])

    def test_settings_give_what_a_script_gives(self):
        self.pick("change", "are fixed")
        self.pick("backup", "ignored")
        self.pick("class_prior", "the class's")
        self.widget.fields["discount"].setValue(0.8)
        self.enter("betas", "1 2")
        expected = infer_beliefs(
            self.task, self.simulated.log, 0.8, "max", [1, 2], True, change=0, warn=False
        )
        assert pytest.approx(expected.belief_table().X) == self.output("Beliefs").X
        assert self.widget.Information.unusual.is_shown()
        assert self.reopened().options == self.widget.options
        self.pick("per_episode", "each episode")
        assert len(self.output("Students")) == 72

    def test_the_selected_student_is_shown_and_kept(self):
        self.output("Students")
        self.widget.heat_map.selectRow(4)
        self.widget.panel.tabs.setCurrentWidget(self.widget.panel.plot)
        self.send_signal("Log", self.simulated.log[::-1])
        self.output("Students")
        self.finish(self.widget.panel.job)
        assert set(self.widget.panel.detail.beliefs.get_column("Student")) == {"simulated 05"}
        assert len(self.widget.panel.plot.chart.panels[0].marks) == 2
        self.widget.grab()
        assert "simulated" not in str(self.widget.settingsHandler.pack_data(self.widget))

    def test_a_small_window_shows_the_bars_the_legend_and_every_column(self):
        self.widget.resize(910, 512)
        self.widget.show()
        self.output("Students")
        panel, heat_map = self.widget.panel, self.widget.heat_map
        panel.bars.setFixedWidth(200)
        panel.tabs.setCurrentWidget(panel.plot)
        self.finish(panel.job)
        self.process_events()  # The plot lays itself out in an event of its own.
        self.widget.grab()
        picture = panel.bars.viewport().grab().toImage()
        row = panel.bars.visualItemRect(panel.bars.item(0))
        fills = {color(each.color).name() for each in panel.bars.bars[0].beliefs}
        across = [picture.pixelColor(x, row.bottom() - 6).name() for x in range(picture.width())]
        assert sum(each in fills for each in across) > 130
        assert panel.plot.scene().itemsBoundingRect().width() <= panel.plot.width() + 2
        assert heat_map.horizontalHeader().length() <= heat_map.viewport().width()

        task = builtin_task("microbe")
        self.send_signals([("Task", task), ("Log", task.simulate(2))])
        self.output("Students")
        self.widget.grab()
        assert (
            heat_map.columnWidth(0)
            == heat_map.columnWidth(34)
            < 5 * heat_map.fontMetrics().height()
        )

    def test_the_map_and_the_outputs_say_what_was_avoided_or_corrected(self):
        self.send_signal("Log", self.task.simulate(30, 8, learners=0.5, betas=2))
        notes, feedback = self.output("Beliefs").get_column("Note"), self.output("Feedback")
        model = self.widget.heat_map.model()
        cells = [model.index(row, column).data() for row in range(30) for column in range(4)]
        assert cells.count("avoided") == (notes == "avoided").sum() > 0
        assert cells.count("earlier") == (notes == "corrected").sum() > 0
        assert len(feedback) == (notes == "flagged").sum() > 0
        assert self.widget.finding.text().startswith(
            f"{len({*feedback.get_column('Student')})} of 30"
        )

    def test_a_player_sees_their_own_beliefs(self):
        play = Play(self.task, seed=0)
        for name in "Ada", "Bo":
            play.change_player(name)
            play.press("+1")
            self.send_signal("Log", play.log())
            self.output("Students")
            assert self.widget.panel.summary.text().startswith(name)

    def test_wrong_known_beliefs_do_not_cost_the_result(self):
        self.send_signal("Known Beliefs", self.simulated.beliefs)
        assert self.output("Agreement")[0]["Agreement"] > 0.7
        self.send_signal("Known Beliefs", Table("iris"))
        assert self.output("Agreement") is None and len(self.output("Students")) == 12
        assert "not compared" in str(self.widget.Warning.notes)

    def test_wrong_or_missing_input_leaves_nothing_stale(self):
        for log in Table("iris"), self.simulated.log[:0], builtin_task("microbe").simulate(2), None:
            self.send_signal("Log", self.simulated.log)
            self.output("Students")
            self.send_signal("Log", log)
            assert self.output("Students") is self.output("Beliefs") is None
            assert self.widget.Error.failed.is_shown() == (log is not None)
            assert self.widget.Error.failed.tb is None and self.widget.panel.detail is None

    def test_cancelling_a_long_job(self):
        task = builtin_task("spaceship")
        self.send_signals([("Task", task), ("Log", task.simulate(20, planned=True))])
        self.widget.cancel_button.click()
        assert self.output("Students") is None and self.widget.Warning.cancelled.is_shown()

    def test_markup_in_names_stays_text(self):
        beliefs, log = BELIEFS.replace("jumping", "<img src=x>"), LOG.replace("007", "<img src=y>")
        task, beliefs, log = write_sheets(self.folder, beliefs=beliefs, log=log)
        self.send_signals([("Task", read_task(task, beliefs)), ("Log", read_action_log(log))])
        self.output("Students")
        self.finish(self.widget.panel.job)
        self.widget.create_report_html()
        assert "<img" not in self.widget.report_html and "&lt;img src=y" in self.widget.report_html
