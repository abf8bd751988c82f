"""What Question Check says and draws."""

import numpy as np

from orangecontrib.edm.core.students.questions import FEWEST_TO_JUDGE, QuestionStatistics
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Axis, Chart, Dots, Guide, Mark, Note, Panel, error_bars

#: The usual rules of thumb for Cronbach's alpha, each with the least value that it applies to.
RELIABILITY_WORDS = (
    (0.8, "steady enough to tell students apart"),
    (0.6, "only a rough guide to each student"),
    (-np.inf, "too much a matter of chance to tell students apart"),
)
LONGEST_NAME = 58  # letters, in a sentence
# More than these would hide one another in the plot.
MOST_DOTS, MOST_INTERVALS, MOST_LABELS, LONGEST_LABEL = 2000, 200, 8, 24
DIAMOND = 3


def summary(found: QuestionStatistics, reliability_by_quiz: dict[str, float]) -> str:
    if found.students.max() < FEWEST_TO_JUDGE:
        return f"No question can be judged: each needs answers from {FEWEST_TO_JUDGE} students."
    asked = counted((found.names != "").sum(), "question")
    flagged = np.count_nonzero(found.flags() != "")
    sentences = [
        describe_miskeyed(found.names[found.miskeyed & (found.suggested_key == "")]),
        _describe_likelier_keys(found),
        f"{flagged:,} of {asked} {'is' if flagged == 1 else 'are'} flagged."
        if flagged
        else f"Nothing is flagged among {asked}.",
        _describe_reliability(found.reliability, list(reliability_by_quiz.values())),
    ]
    return " ".join(filter(None, sentences))


def describe_miskeyed(names: np.ndarray) -> str:
    """Empty if there are no names."""
    if not len(names):
        return ""
    quoted = listed((f"'{name[:LONGEST_NAME]}'" for name in names), 3)
    return f"Check the answer key of {quoted}: stronger students did worse there."


def _describe_likelier_keys(found: QuestionStatistics) -> str:
    pairs = zip(found.names, found.suggested_key, strict=True)
    keys = [f"'{key[:LONGEST_NAME]}' for '{name[:LONGEST_NAME]}'" for name, key in pairs if key]
    if not keys:
        return ""
    return f"Check the answer key: stronger students favoured {listed(keys, 3)}, marked wrong."


def _describe_reliability(overall: float, of_quizzes: list[float]) -> str:
    if np.isnan(overall):
        return ""
    verdict = next(text for least, text in RELIABILITY_WORDS if overall >= least)
    figures = f"reliability {max(overall, 0):.2f}"
    if len(of_quizzes) > 1:
        lowest, highest = np.clip([min(of_quizzes), max(of_quizzes)], 0, 1)
        figures += f"; single quizzes {lowest:.2f} to {highest:.2f}"
    return f"Marks on all the questions together are {verdict} ({figures})."


def question_chart(found: QuestionStatistics, order: np.ndarray) -> Chart:
    """Discrimination against difficulty. A dot's key is its question's place in `order`."""
    x, y = found.difficulty[order], found.discrimination[order]
    names, is_flagged = found.names[order], found.flags()[order] != ""
    most_answered = np.argsort(-found.students[order], kind="stable")
    shown = most_answered[~np.isnan(y[most_answered])][:MOST_DOTS]
    sound, flagged = shown[~is_flagged[shown]], shown[is_flagged[shown]]

    marks: list[Mark] = [Guide(y=0)]
    for rows, color, opacity in (sound, 0, 0.2), (flagged, 1, 0.8):
        if len(rows) <= MOST_INTERVALS:
            low, high = found.low[order][rows], found.high[order][rows]
            marks.append(error_bars(x[rows], low, high, color, opacity=opacity))
    marks.append(Dots(x[sound], y[sound], keys=sound))
    marks.append(Dots(x[flagged], y[flagged], color=1, size=12, symbol=DIAMOND, keys=flagged))
    for row in flagged[y[flagged] < 0][:MOST_LABELS]:
        marks.append(Note(x[row], y[row], names[row][:LONGEST_LABEL], leftwards=x[row] > 0.5))
    across = Axis("Difficulty (share of marks lost)", percent=True)
    upwards = Axis("Discrimination", limits=(-1.05, 1.05))
    return Chart([Panel(marks, across, upwards, describe=lambda row: names[row])])
