"""Orange tables, learners and models over the core.

Widgets reach `core` and `reports` only through this package. The small things that most of them
need are handed on here.
"""

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import holds_set
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted

__all__ = [
    "COLORS",
    "InputError",
    "Progress",
    "counted",
    "holds_set",
    "listed",
    "no_progress",
    "part_of",
]
