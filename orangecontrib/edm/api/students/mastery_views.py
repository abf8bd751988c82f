"""What the Mastery widget shows of a traced result."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from Orange.data import Table

from orangecontrib.edm.api.students.mastery import MISCONCEPTION, Mastery
from orangecontrib.edm.api.tables import make_table, to_frame, whole_number
from orangecontrib.edm.core.students.mastery import weeks
from orangecontrib.edm.core.students.mastery.advice import ORDERS, student_order
from orangecontrib.edm.core.students.mastery.evidence import SIGNS
from orangecontrib.edm.core.students.mastery.knowledge import Status
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.mastery import figure, wording
from orangecontrib.edm.reports.mastery.figure import VerdictMap
from orangecontrib.edm.reports.mastery.wording import FILLS, HEADINGS, class_title

__all__ = [
    "FILLS",
    "HEADINGS",
    "ORDERS",
    "ClassView",
    "StudentCard",
    "VerdictMap",
    "WeeksView",
    "class_title",
    "group_list",
]

ALL_CLASSES = -1
NAMES_ON_A_LINE = 7
MOST_ANSWERS_LISTED = 1000  # the latest


class StudentCard(NamedTuple):
    """One student on one skill: the verdict, and all that stands behind it."""

    title: str
    verdict: str
    fill: str  # the verdict's colour, if it has one
    grounds: str
    chart: Chart
    answers: Table
    advice: str


class ClassView:
    """The map of one class, or of all together. Students and KCs are known by their places."""

    def __init__(self, traced: Mastery) -> None:
        self.traced, self.state = traced, traced.state
        self.title = traced.classes[0] if len(traced.classes) == 1 else ""
        self.students, self.kcs = self.state.evidence.students, self.state.evidence.kcs
        self.map = figure.class_map(self.state)
        self.key = wording.key(self.state.threshold)
        self.practice = traced.practice(1)

    def parts(self) -> list["ClassView"]:
        """A view for each class that stands side by side with others, or else just this one."""
        names = figure.side_by_side(self.state)
        return [ClassView(self.traced.of_class(name)) for name in names] or [self]

    def order(self, order: str | int) -> np.ndarray:
        return student_order(self.state, order)

    def first_cell(self) -> tuple[int, int]:
        """The weakest of the skills that have fallen or, if none has, the class's neediest."""
        state, evidence = self.state, self.state.evidence
        is_other = evidence.kc != wording.neediest_kc(state)
        is_early = state.status == Status.TOO_FEW_ANSWERS
        pair = np.lexsort((state.chance, is_other, is_early, state.direction >= 0))[0]
        return evidence.student[pair], evidence.kc[pair]

    def card(self, student: int, kc: int) -> StudentCard:
        state, evidence = self.state, self.state.evidence
        pair = evidence.pair_at[student, kc]
        own = evidence.answers_of(pair) if pair >= 0 else slice(0)
        answers = np.arange(len(evidence.rows))[own][::-1][:MOST_ANSWERS_LISTED]
        rows = evidence.rows[answers]
        marks = [f"{SIGNS[evidence.outcome[each]]}  {evidence.score[each]:.0%}" for each in answers]
        quizzes = evidence.quizzes.names[evidence.quizzes.codes[rows]]
        questions = [
            question if question.startswith(quiz) else f"{question} ({quiz})"
            for quiz, question in zip(quizzes, self.traced.questions(rows), strict=True)
        ]
        columns = {"Mark": np.array(marks, object), "Question": np.array(questions, object)}
        status = state.status[pair] if pair >= 0 else Status.NOT_ATTEMPTED
        return StudentCard(
            title=f"{self.students[student][:80]}: {self.kcs[kc][:80]}",
            verdict=wording.verdict(state, pair),
            fill=FILLS[status] if status < len(FILLS) else "",
            grounds=wording.grounds(state, pair),
            chart=figure.student_chart(state, student, kc),
            answers=make_table("Answers", columns),
            advice=self._advice(student),
        )

    def _advice(self, student: int) -> str:
        held = self.traced.misconceptions.get(self.students[student], ())
        lines = [f"Watch for: {name[:120]}. {hint[:200]}" for name, hint in held[:2]]
        evidence = self.state.evidence
        own = evidence.student[self.practice.pair] == student
        questions = self.traced.questions(self.practice.row[own])
        for pair, question in zip(self.practice.pair[own], questions, strict=True):
            skill = self.kcs[evidence.kc[pair]][:80]
            lines.append(f"Practise next: {skill}" + (f" ({question[:120]})" if question else ""))
        return "\n".join(lines)


class WeeksView:
    """Skills by quizzes. `since` is the first quiz after something was taught again, if any.

    That question is asked of one class, known by its place among all, or of `ALL_CLASSES`.
    """

    def __init__(self, traced: Mastery, since: str | None) -> None:
        state, evidence = traced.state, traced.state.evidence
        self.kcs, self.neediest = evidence.kcs, wording.neediest_kc(state)
        self.next_quiz = wording.describe_next_quiz(state)
        self.map = figure.quiz_map(state)

        self._everyone = everyone = traced.all_classes.evidence
        titles = map(class_title, everyone.class_names)
        self.classes = {"all classes": ALL_CLASSES} | {name: at for at, name in enumerate(titles)}
        is_one_of_several = len(evidence.students) < len(everyone.students)
        self.own_class = (
            everyone.class_names.index(traced.classes[0]) if is_one_of_several else ALL_CLASSES
        )
        self._means = weeks.quiz_means(everyone)
        self._since = since
        if since is not None:
            together = weeks.changes(everyone.as_one_class(), since)
            together["class"] = ALL_CLASSES
            self._changes = pd.concat([weeks.changes(everyone, since), together])

    def chart(self, kc: int) -> Chart:
        return figure.skill_chart(self._everyone, self._means, kc, self._since)

    def did_it_work(self, kc: int, taught: int) -> str:
        if self._since is None:
            return ""
        changes = self._changes.set_index(weeks.SKILL).reindex([(taught, kc)])
        return wording.describe_change(changes.iloc[0])


def group_list(groups: Table) -> Table:
    """A row for each group of a `group_table`, with its students' names side by side."""
    frame = to_frame(groups)
    if MISCONCEPTION in frame:
        frame["Works On"] = frame[MISCONCEPTION].replace("", "(none found)")
    else:
        frame["Works On"] = frame["KC"].mask(frame["KC"] == "", "(" + frame["Status"] + ")")
    keys = [name for name in ("Class", "Group", "Works On") if name in frame]
    line = frame.groupby(keys, dropna=False).cumcount() // NAMES_ON_A_LINE
    lines = frame.groupby([*keys, line], dropna=False, sort=False)
    shown = lines.agg(Level=("Chance Known", "mean"), Students=("Student", ", ".join))
    columns = shown.reset_index(keys).items()
    return make_table(
        "Groups",
        {
            whole_number(name) if name == "Group" else name: each.to_numpy()
            for name, each in columns
        },
    )
