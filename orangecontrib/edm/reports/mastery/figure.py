"""The class's map of verdicts, and the charts of a student's and a skill's term."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from orangecontrib.edm.core.students.mastery.advice import BY_NAME, student_order
from orangecontrib.edm.core.students.mastery.evidence import Evidence
from orangecontrib.edm.core.students.mastery.knowledge import (
    FEWEST_ANSWERS,
    HELP_UNDER,
    Knowledge,
    Status,
    status_of,
)
from orangecontrib.edm.core.students.mastery.weeks import course, quiz_means
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import (
    BESIDE,
    TEXT,
    Axis,
    Band,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    Panel,
    error_bars,
)
from orangecontrib.edm.reports.mastery import wording
from orangecontrib.edm.reports.mastery.wording import ARROWS, FILLS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_COLUMNS, MOST_LABELLED_COLUMNS = 60, 40, 12  # with their names or figures written
MOST_SIDE_BY_SIDE = 6  # classes
MOST_TICK_LETTERS = 40  # along the axis of quizzes
MOST_DOTS = 40
GREY = "#8A8A8A"


class VerdictMap(NamedTuple):
    """A grid whose cells have a text and the colour of a status.

    `label` and `describe` take a row and a column. `in_need` counts, for each column, the students
    who need help.
    """

    rows: list[str]
    columns: np.ndarray
    statuses: np.ndarray
    label: Callable[[int, int], str]
    describe: Callable[[int, int], str] | None = None
    in_need: Sequence[int] = ()


def class_map(state: Knowledge) -> VerdictMap:
    """Students by KCs, in the order of `state.evidence`."""
    evidence = state.evidence
    names = evidence.students + np.array(ARROWS, dtype=object)[state.student_trend]
    if len(evidence.class_names) > 1:
        names = evidence.classes + "  " + names

    def describe(student: int, kc: int) -> str:
        pair = evidence.pair_at[student, kc]
        return f"{wording.verdict(state, pair)}\n{wording.grounds(state, pair)}"

    return VerdictMap(
        rows=list(names),
        columns=evidence.kcs,
        statuses=state.statuses(),
        label=lambda student, kc: wording.cell_label(state, student, kc),
        describe=describe,
        in_need=evidence.by_kc(state.status == Status.NEEDS_HELP).astype(int).tolist(),
    )


def quiz_map(state: Knowledge) -> VerdictMap:
    """KCs by quizzes, with the mean share of the marks."""
    evidence = state.evidence
    means = quiz_means(evidence.as_one_class()).pivot(index="kc", columns="quiz", values="score")
    scores = means.reindex(range(len(evidence.kcs))).to_numpy()
    is_asked = ~np.isnan(scores)
    return VerdictMap(
        rows=list(evidence.kcs),
        columns=evidence.quizzes.names[means.columns],
        statuses=status_of(scores, FEWEST_ANSWERS * is_asked, state.threshold),
        label=lambda *at: wording.percent(scores[at], state.threshold) if is_asked[at] else "",
    )


def side_by_side(state: Knowledge) -> list[str]:
    """The classes that each get a map of their own. Too many share one."""
    names = state.evidence.class_names
    return names if 1 < len(names) <= MOST_SIDE_BY_SIDE else []


def heat_map_figure(state: Knowledge) -> "Figure":
    from orangecontrib.edm.reports.figures import new_figure  # slow to import

    classes = [state.of_class(name) for name in side_by_side(state)] or [state]
    rows = min(max(len(each.evidence.students) for each in classes), MOST_ROWS)
    columns = len(state.evidence.kcs)
    width = (
        0.95 * columns if columns <= MOST_LABELLED_COLUMNS else 0.22 * min(columns, MOST_COLUMNS)
    )
    size = len(classes) * (2 + max(width, 4)), 1.8 + 0.22 * rows
    figure, _ = new_figure(1, len(classes), size)
    for axes, own in zip(figure.axes, classes, strict=True):
        _draw_map(axes, own)
    figure.supxlabel(wording.key(state.threshold), fontsize=8)
    return figure


def _draw_map(axes: Any, state: Knowledge) -> None:
    from matplotlib.colors import ListedColormap

    from orangecontrib.edm.reports.figures import as_text
    from orangecontrib.edm.reports.pdf import Fonts

    grid, order = class_map(state), student_order(state, BY_NAME)
    statuses = np.ma.masked_greater(grid.statuses[order], Status.MASTERED)
    rows, columns = statuses.shape
    fills = ListedColormap(FILLS)
    axes.imshow(
        statuses, fills, vmin=0, vmax=Status.MASTERED, aspect="auto", interpolation="nearest"
    )
    axes.xaxis.tick_top()
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
    fonts = Fonts([*grid.rows, *grid.columns, *state.evidence.class_names])

    def shown(name: str) -> str:
        return as_text(fonts.printable(name[: wording.LONGEST_NAME]))

    is_labelled = rows <= MOST_ROWS and columns <= MOST_LABELLED_COLUMNS
    is_level = is_labelled and max(map(len, grid.columns)) < 15
    for axis, names, most, rotation in (
        (axes.yaxis, [grid.rows[student] for student in order], MOST_ROWS, 0),
        (axes.xaxis, grid.columns, MOST_COLUMNS, 0 if is_level else 90),
    ):
        places = range(0, len(names), ceil(len(names) / most))
        labels = [shown(names[place]) for place in places]
        axis.set_ticks(places, labels, rotation=rotation, family=fonts.families())
    if len(state.evidence.class_names) == 1:
        axes.set_title(shown(state.evidence.class_names[0]), family=fonts.families())
    if is_labelled:
        axes.hlines(np.arange(rows) + 0.5, -0.5, columns - 0.5, color="white")
        axes.vlines(np.arange(columns) + 0.5, -0.5, rows - 0.5, color="white")
        for row, kc in np.ndindex(rows, columns):
            label = grid.label(order[row], kc)
            axes.text(kc, row, label, fontsize=8, in_layout=False, ha="center", va="center")


def student_chart(state: Knowledge, student: int, kc: int) -> Chart:
    """One skill's estimate through the term, beside the mean of all the student's skills."""
    evidence = state.evidence
    overall, own = course(state, student), course(state, student, kc)
    first, last = overall.places[[0, -1]]
    now = last + max(1, (last - first) / 8)
    edges = first - (now - first) / 16, now + (now - first) / 12
    marks: list[Mark] = [
        Band(edges, [0, 0], [HELP_UNDER] * 2, FILLS[Status.NEEDS_HELP], 0.22),
        Band(edges, [state.threshold] * 2, [1, 1], FILLS[Status.MASTERED], 0.5),
    ]
    has_others = len(state.kcs_by_need(student)) > 1
    if has_others:
        chances = [*overall.chances, state.mean_chance[student]]
        marks.append(Line([*overall.places, now], chances, GREY, dashes=1, width=1.5))
    if len(own.places):
        places, chances = [*own.places, now], [*own.chances, state.chances[student, kc]]
        low, high = state.low[student, kc], state.high[student, kc]
        marks.append(Line(places, chances, TEXT))
        marks.append(Dots(places[-MOST_DOTS:], chances[-MOST_DOTS:], TEXT, size=5))
        if not np.isnan(low):
            marks.append(error_bars([now], [low], [high], TEXT, opacity=0.8))
    if len(evidence.quizzes.names) > 1:
        x = _quiz_axis(evidence.quizzes.names, overall.places, MOST_TICK_LETTERS // 2)
    else:
        x = Axis(counted(last, "answer"))
    # A legend would hide the line of the very students who need help.
    label = f"{x.label}  (dashed: all skills)" if has_others else x.label
    x = Axis(label, limits=edges, ticks={**(x.ticks or {}), now: "now"})
    return Chart([Panel(marks, x, Axis(percent=True))])


def skill_chart(evidence: Evidence, means: pd.DataFrame, kc: int, since: str | None) -> Chart:
    """Each class's mean marks on one skill, quiz by quiz. `means` are from `weeks.quiz_means`."""
    quizzes = np.unique(means["quiz"])
    marks: list[Mark] = []
    for place, own in means[means["kc"] == kc].groupby("class"):
        points = own["quiz"].to_numpy(), own["score"].to_numpy()
        label = (
            evidence.class_names[place] if len(evidence.class_names) <= MOST_SIDE_BY_SIDE else ""
        )
        marks += [Line(*points, place), Dots(*points, place, label, symbol=place)]
    if since is not None:
        lesson = list(evidence.quizzes.names).index(since) - 0.5
        marks += [Guide(x=lesson), Note(lesson, 1, "taught again")]
    x = _quiz_axis(evidence.quizzes.names, quizzes, 2 * MOST_TICK_LETTERS)
    x = x._replace(limits=(quizzes[0] - 0.5, quizzes[-1] + 0.5))
    y = Axis("Mean marks", percent=True)
    return Chart([Panel(marks, x, y, title=evidence.kcs[kc], legend=BESIDE)])


def _quiz_axis(names: np.ndarray, places: np.ndarray, letters: int) -> Axis:
    """It names as many quizzes as `letters` allow. Words that start every name become its label."""
    columns = zip(*(name.split()[:-1] for name in names[places]), strict=False)
    shared = " ".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    labels = [name.removeprefix(shared).strip()[:letters] for name in names[places]]
    every = ceil(sum(len(label) + 1 for label in labels) / letters)
    return Axis(shared, ticks=dict(zip(places[::every], labels[::every], strict=True)))
