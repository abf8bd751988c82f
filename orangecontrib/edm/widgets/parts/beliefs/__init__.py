"""Pieces of the belief widgets, and how a task is summarised on the links between them."""

from html import escape

from orangewidget.utils.signals import PartialSummary, summarize

from orangecontrib.edm.api.beliefs.task import MDPTask


@summarize.register
def _summarize_task(task: MDPTask) -> PartialSummary:
    return PartialSummary("task", f"<b>{escape(task.name)}</b>: {task.size}")
