"""Widgets that show what students know, from what they did."""

from pathlib import Path

# This adds our scorer to Test and Score, whichever of our widgets a workflow holds.
import orangecontrib.edm.api.public  # noqa: F401

NAME = "Student Modeling"
DESCRIPTION = "Learning curves, mistakes in programs and beliefs behind actions."
ICON = "icons/category.svg"
BACKGROUND = "#BFE3D0"

WIDGET_HELP_PATH = (((Path(__file__).parent.parent / "help" / "index.html").as_posix(), None),)
