"""Editing and searching KC models. What their widgets need from lower layers is handed on here."""

from orangecontrib.edm.core.students.kc_models.candidates import CRITERIA, KCMove
from orangecontrib.edm.core.students.kc_models.edits import NO_KC, KCEdit, checked_name, unused_name
from orangecontrib.edm.reports.students.kc_models import describe_move, path_chart

__all__ = [
    "CRITERIA",
    "NO_KC",
    "KCEdit",
    "KCMove",
    "checked_name",
    "describe_move",
    "path_chart",
    "unused_name",
]
