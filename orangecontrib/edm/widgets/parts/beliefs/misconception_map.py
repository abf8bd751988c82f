"""The heat map of students by misconceptions."""

import numpy as np
from AnyQt.QtCore import QRect, QSize, Qt
from AnyQt.QtGui import QPainter
from AnyQt.QtWidgets import QHeaderView

from orangecontrib.edm.api.beliefs.result import BeliefResult
from orangecontrib.edm.widgets.parts.heat_map import HeatMap, UprightHeader
from orangecontrib.edm.widgets.parts.style import text_color

FEW_COLUMNS = 8


class MisconceptionMap(HeatMap):
    def __init__(self) -> None:
        super().__init__()
        narrow = self.fontMetrics().horizontalAdvance("avoided") + 10
        self._header = _LevelHeader(self)
        self.setHorizontalHeader(self._header)
        self._header.setDefaultSectionSize(narrow)
        self.setSelectionMode(HeatMap.SingleSelection)

    def show_result(self, result: BeliefResult) -> None:
        core, inference = result.task.core, result.inference
        wrong = np.flatnonzero(core.is_misconception)
        is_level = self._header.is_level = len(wrong) <= FEW_COLUMNS
        self.clear()  # or columns would keep the widths that they were stretched to
        self._header.setSectionResizeMode(QHeaderView.Stretch if is_level else QHeaderView.Fixed)
        labels = result.labels if is_level or len(core.topics) > 1 else result.task.short_names()

        def describe(unit: int, column: int) -> str:
            row = result.belief_table([unit])[int(wrong[column])]
            note = row["Note"].value
            start, episode = row["Settling Start"].value, row["Corrected From"].value
            if start:
                note = f"Never played, so not flagged. To settle it, start them at {start}."
            if episode:
                note = f"Held at first, and corrected from episode {episode} on."
            chances = f"{row['Probability'].value:.1%}, from a prior of {row['Prior'].value:.1%}"
            return f"{chances}\nEvidence: {row['Evidence']}\n{note}"

        def label(unit: int, column: int) -> str:
            if inference.is_avoided[unit, wrong[column]]:
                return "avoided"
            if inference.is_corrected[unit, wrong[column]]:
                return "earlier"
            return "" if np.isnan(shown[unit, column]) else f"{shown[unit, column]:.0%}"

        is_uncoloured = inference.is_untold | inference.is_avoided
        shown = np.where(is_uncoloured, np.nan, result.probabilities)[:, wrong]
        self.set_values(shown, result.names, [labels[belief] for belief in wrong], describe, label)


class _LevelHeader(UprightHeader):
    """Writes names level, and in full, when there are few of them."""

    is_level = False

    def sectionSizeFromContents(self, section: int) -> QSize:
        if not self.is_level:
            return super().sectionSizeFromContents(section)
        return QSize(self.defaultSectionSize(), 3 * self.fontMetrics().lineSpacing() + 6)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        if not self.is_level:
            super().paintSection(painter, area, section)
            return
        painter.setPen(text_color(self))
        name = self._name(section).replace(": ", ":\n", 1)
        painter.drawText(area.adjusted(2, 0, -2, 0), Qt.AlignCenter | Qt.TextWordWrap, name)
