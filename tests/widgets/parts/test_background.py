import gc
import threading
import weakref

from AnyQt.QtCore import QEvent
from AnyQt.QtWidgets import QApplication, QWidget
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm.widgets.parts.background import BackgroundWidget
from orangecontrib.edm.widgets.parts.style import ContentOrHint


class Shower(BackgroundWidget):
    name = "Shower"
    result = None

    def __init__(self):
        super().__init__()
        self.content = ContentOrHint(QWidget(), "")

    def show_result(self, result):
        self.result = result


class TestBackgroundWidget(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(Shower)

    def finish(self, job):
        self.widget.run(job)
        self.wait_until_finished()

    def test_a_replaced_job_is_stopped_and_never_shown(self):
        started = threading.Event()

        def endless(progress):
            started.set()
            while True:
                progress(0)

        self.widget.run(endless)
        assert started.wait(5)
        self.finish(lambda _progress: "second")
        assert self.widget.result == "second"
        assert not self.widget.Error.active

    def test_a_fault_of_ours_is_a_message_and_empties_the_result(self):
        self.finish(lambda _progress: "first")
        with self.assertLogs():
            self.finish(lambda _progress: 1 / 0)
        assert "division by zero" in str(self.widget.Error.failed)
        assert "division by zero" in self.widget.content.currentWidget().text()
        assert self.widget.result is None

    def test_old_results_are_let_go(self):
        self.finish(lambda _progress: {"large"})
        old = weakref.ref(self.widget.result)
        self.finish(lambda _progress: {"new"})
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
        gc.collect()
        assert old() is None
