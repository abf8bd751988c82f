"""Background work that leaves a widget's outputs alone, such as saving a file."""

from collections.abc import Callable
from typing import Any

from AnyQt.QtCore import QObject
from Orange.widgets.utils.concurrent import ConcurrentMixin

from orangecontrib.edm.widgets.parts.background import Job, run_job


class SideJob(QObject, ConcurrentMixin):
    """One job at a time. The owner calls `shutdown` when it is deleted."""

    def __init__(self, done: Callable[[Any], None], failed: Callable[[str], None]) -> None:
        QObject.__init__(self)
        ConcurrentMixin.__init__(self)
        self._done, self._failed = done, failed

    def run(self, job: Job) -> None:
        self.start(run_job, job)

    def on_done(self, result: Any) -> None:
        self._done(result)

    def on_exception(self, error: Exception) -> None:
        self._failed(str(error) or type(error).__name__)
