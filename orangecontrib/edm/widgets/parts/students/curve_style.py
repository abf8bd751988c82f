"""How the large plot and the thumbnails draw the same curve."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor, QFontMetrics, QPen
from AnyQt.QtWidgets import QWidget

from orangecontrib.edm.core.students.curves import Points
from orangecontrib.edm.widgets.parts.style import LINE_STYLES, color, text_color

# Names of skills are often joined by signs, or by capitals, in place of spaces.
_BETWEEN_WORDS = re.compile(r"(?<=[\s_*/:;,|-])(?![\s_*/:;,|-])|(?<=[a-z])(?=[A-Z])")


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


def on_two_lines(text: str, metrics: QFontMetrics, width: int) -> list[str]:
    """One or two lines that break between words. A longer text loses words from its middle."""
    words = _BETWEEN_WORDS.split(" ".join(text.split()))

    def fits(some: list[str]) -> bool:
        return metrics.horizontalAdvance("".join(some).rstrip()) <= width

    end = 1
    while end < len(words) and fits(words[: end + 1]):
        end += 1
    second = words[end:]
    if len(second) > 1 and not fits(second):
        start = len(words) - 1
        while fits(["…", *words[start - 1 :]]):
            start -= 1
        second = ["…", *words[start:]]
    lines = ("".join(some).rstrip() for some in (words[:end], second) if some)
    return [metrics.elidedText(line, Qt.ElideRight, width + 1) for line in lines]


def faded(original: QColor, alpha: int) -> QColor:
    result = QColor(original)
    result.setAlpha(alpha)
    return result
