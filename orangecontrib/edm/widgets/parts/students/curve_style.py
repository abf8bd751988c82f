"""How the large plot and the thumbnails draw the same curve."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QPen
from AnyQt.QtWidgets import QWidget

from orangecontrib.edm.core.students.curves import Points
from orangecontrib.edm.widgets.parts.style import LINE_STYLES, color, text_color


class Series(NamedTuple):
    """One group's part of a curve, with a pen for each model."""

    group: int
    points: np.ndarray
    color: QColor
    pens: list[QPen]


def series(curve: Points, split: bool, widget: QWidget, width: float) -> Iterator[Series]:
    """Colour tells groups apart if the curve is split, and models otherwise; dashes, models."""
    for group in np.unique(curve.group).tolist():
        pens = []
        for model in range(len(curve.predicted)):
            style = LINE_STYLES[model % len(LINE_STYLES)]
            pens.append(QPen(color(group if split else model), width, style, Qt.FlatCap))
            pens[-1].setCosmetic(True)
        own = color(group) if split else text_color(widget)
        yield Series(group, np.flatnonzero(curve.group == group), own, pens)


def faded(original: QColor, alpha: int) -> QColor:
    result = QColor(original)
    result.setAlpha(alpha)
    return result
