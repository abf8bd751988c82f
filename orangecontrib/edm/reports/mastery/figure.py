"""The class's heat map as a matplotlib figure."""

from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from orangecontrib.edm.core.students.mastery.advice import student_order
from orangecontrib.edm.core.students.mastery.knowledge import Knowledge
from orangecontrib.edm.reports.mastery.wording import KEY, cell_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_COLUMNS, MOST_LABELLED_COLUMNS = 60, 40, 12  # with their names or figures written
LONGEST_NAME = 30


def heat_map_figure(state: Knowledge) -> "Figure":
    from orangecontrib.edm.reports.figures import as_text, new_figure
    from orangecontrib.edm.reports.pdf import Fonts  # slow to import

    order, evidence = student_order(state), state.evidence
    chances = state.judged_chances()[order]
    rows, columns = chances.shape
    is_labelled = rows <= MOST_ROWS and columns <= MOST_LABELLED_COLUMNS
    width = 1.05 * columns if is_labelled else 0.22 * min(columns, MOST_COLUMNS)
    figure, axes = new_figure(size=(3 + max(width, 3), 2.2 + 0.2 * min(rows, MOST_ROWS)))
    image = axes.imshow(
        chances, cmap="cividis", vmin=0, vmax=1, aspect="auto", interpolation="nearest"
    )
    figure.colorbar(image, label="Chance known", format="{x:.0%}", shrink=0.7)
    axes.xaxis.tick_top()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    is_level = is_labelled and max(map(len, evidence.kcs)) < 15
    for axis, names, most, rotation in (
        (axes.yaxis, evidence.students[order], MOST_ROWS, 0),
        (axes.xaxis, evidence.kcs, MOST_COLUMNS, 0 if is_level else 90),
    ):
        places = range(0, len(names), ceil(len(names) / most))
        fonts = Fonts(names[places])
        labels = [as_text(fonts.printable(name[:LONGEST_NAME])) for name in names[places]]
        axis.set_ticks(places, labels, rotation=rotation, family=fonts.families())
    if is_labelled:
        axes.set_xlabel(KEY, fontsize=8)
        for (row, kc), chance in np.ndenumerate(chances):
            style = {"ha": "center", "va": "center", "color": "white" if chance <= 0.5 else "black"}
            axes.text(
                kc, row, cell_label(state, order[row], kc), fontsize=8, in_layout=False, **style
            )
    return figure
