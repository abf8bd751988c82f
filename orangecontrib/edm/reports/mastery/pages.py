"""A printed page for each student, in words for a parent. It names nobody else."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, file_names, replacing_report, replacing_set
from orangecontrib.edm.core.progress import Progress
from orangecontrib.edm.core.students.mastery.advice import (
    HeldMisconception,
    Practice,
    student_order,
)
from orangecontrib.edm.core.students.mastery.knowledge import HELP_UNDER, Knowledge, Status
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.mastery import wording
from orangecontrib.edm.reports.mastery.wording import FILLS
from orangecontrib.edm.reports.pdf import BOTTOM, GREY, LEFT, WIDTH, Document, Fonts

MOST_PAGES = 20_000
MOST_SKILLS = 15
MOST_POINTS = 60  # of a skill's line
# In millimetres.
TABLE_HEIGHT, HIGHEST_ROW = 120, 16
COLUMNS = {"Skill": 47, "Now": 39, "Marks so far": 35, "Latest": 21, "Through the term": 32}
SKILL_X, NOW_X, ANSWERS_X, LATEST_X, LINE_X, RIGHT_X = (
    LEFT + np.cumsum([0, *COLUMNS.values()])
).tolist()
RULE = "#CCCCCC"
KEY = (
    "'Now' is the share of the marks expected on a new question. It is not a grade.",
    "Latest answers, the newest last:  ✓ right,  ◐ partly right,  ✗ under half marks.",
)
WHAT_TO_DO = {
    Status.NEEDS_HELP: "go through it with a teacher, then practise",
    Status.LEARNING: "more practice should help",
    Status.TOO_FEW_ANSWERS: "a few more answers will show where things stand",
}


class Printed(NamedTuple):
    paths: list[Path]
    pages: int
    warning: str  # empty unless some letters could not be printed


class StudentPages:
    """`questions` has the words of the question, if any, for each skill of `practice`."""

    def __init__(
        self,
        state: Knowledge,
        practice: Practice,
        questions: np.ndarray,
        misconceptions: Mapping[str, Sequence[HeldMisconception]],
    ) -> None:
        evidence = state.evidence
        if len(evidence.students) > MOST_PAGES:
            raise InputError(
                f"{len(evidence.students):,} students are over the limit of {MOST_PAGES:,} pages. "
                "Keep some of them with Select Rows."
            )
        self.state, self.practice, self.questions = state, practice, questions
        self.misconceptions = misconceptions
        self._advised = evidence.student[practice.pair]
        told = [text for own in misconceptions.values() for each in own for text in each]
        self.fonts = Fonts(
            [*evidence.students, *evidence.classes, *evidence.kcs, *questions, *told]
        )

    def write(self, path: Path, kind: str, replace: bool, progress: Progress) -> Printed:
        """All pages to a path that ends in .pdf. Any other is a folder, with a file each."""
        students = student_order(self.state)
        done = pages = 0

        def write_file(file: PathLike, own: np.ndarray) -> None:
            nonlocal done, pages
            document = Document(self.fonts)
            for student in own:
                progress(done / len(students))
                self._draw(document, student)
                done += 1
            pages += document.pages_count
            Path(file).write_bytes(document.output())

        if path.suffix.lower() == ".pdf":
            with replacing_report(path, replace=replace) as draft:
                write_file(draft, students)
            return Printed([path], pages, self.fonts.warning())
        evidence = self.state.evidence
        names = file_names((evidence.classes + " " + evidence.students)[students], " - skills.pdf")
        with replacing_set(path, kind, replace=replace) as drafts:
            for name, own in zip(names, students[:, None], strict=True):
                write_file(drafts / name, own)
        return Printed([path / name for name in names], pages, self.fonts.warning())

    def _draw(self, document: Document, student: int) -> None:
        state, evidence = self.state, self.state.evidence
        name, today = evidence.students[student], date.today()
        pairs = evidence.pair_at[student, state.kcs_by_need(student)]
        corner = filter(None, [evidence.classes[student], f"{today.day} {today:%B %Y}"])
        document.start_page(name, ", ".join(corner))
        for number, line in enumerate(KEY):
            document.put(LEFT, BOTTOM + 5 + 4 * number, line, WIDTH, size=8, ink=GREY)
        document.paragraph(_opening(state, student, pairs), size=11)
        _draw_skills(document, state, pairs[:MOST_SKILLS])
        rest = pairs[MOST_SKILLS:]
        if len(rest):
            mastered = np.count_nonzero(state.status[rest] == Status.MASTERED)
            more = f"And {counted(len(rest), 'more skill')}, of which {mastered:,} mastered."
            document.paragraph(more, size=9, ink=GREY)

        if name in self.misconceptions:
            document.heading("A mistake to watch for")
        for misconception, hint in self.misconceptions.get(name, ()):
            document.paragraph(misconception)
            document.paragraph(hint, size=9, ink=GREY, indent=4.5)

        document.heading("What to practise next")
        places = range(*self._advised.searchsorted([student, student + 1]))
        for rank, place in enumerate(places, 1):
            pair = self.practice.pair[place]
            skill = evidence.kcs[evidence.kc[pair]][: 2 * wording.LONGEST_NAME]
            document.paragraph(f"{rank}. {skill}: {WHAT_TO_DO[state.status[pair]]}.")
            if self.questions[place]:
                verb = "Try again" if self.practice.times_done[place] else "Try"
                document.paragraph(f"{verb}: {self.questions[place]}", size=9, ink=GREY, indent=4.5)
            document.end += 1.5
        if not places:
            document.paragraph(_nothing_to_practise(state, student))


def _opening(state: Knowledge, student: int, pairs: np.ndarray) -> str:
    evidence, status = state.evidence, state.status[pairs]
    if (status == Status.TOO_FEW_ANSWERS).all():
        answers = counted(evidence.answers[pairs].sum(), "answer")
        return f"With {answers} so far, it is too early to say which skills are mastered."
    tried = f"the {counted(len(pairs), 'skill') if len(pairs) > 1 else 'one skill'} tried so far"
    mastered = np.count_nonzero(status == Status.MASTERED)
    if mastered:
        share = f"{mastered:,} of " if len(pairs) > 1 else ""
        sentences = [f"Has mastered {share}{tried}."]
    else:
        sentences = [f"Still working on {tried}."]
    in_need = evidence.kcs[evidence.kc[pairs[status == Status.NEEDS_HELP]]]
    if len(in_need):
        sentences.append(f"Needs help with {wording.joined(in_need)}.")
    if state.student_trend[student]:
        sentences.append(f"Marks have been {wording.TRENDS[state.student_trend[student]]}.")
    return " ".join(sentences)


def _draw_skills(document: Document, state: Knowledge, pairs: np.ndarray) -> None:
    evidence = state.evidence
    height = min(HIGHEST_ROW, TABLE_HEIGHT / len(pairs))
    y = document.end + 10
    for x, (heading, width) in zip(
        (SKILL_X, NOW_X, ANSWERS_X, LATEST_X, LINE_X), COLUMNS.items(), strict=True
    ):
        document.put(x, y, heading, width, size=9, ink=GREY)
    y += 2
    document.set_line_width(0.45)
    for pair in pairs.tolist():
        document.fill(LEFT, y, WIDTH, 0.2, RULE)
        middle = y + height / 2
        if state.status[pair] < len(FILLS):
            document.fill(NOW_X, middle - 3.2, COLUMNS["Now"] - 4, 6.4, FILLS[state.status[pair]])
        remark = _remark(state, pair)
        skill = evidence.kcs[evidence.kc[pair]]
        document.put(SKILL_X, middle + (-0.3 if remark else 1.2), skill, COLUMNS["Skill"] - 2)
        document.put(SKILL_X, middle + 3.2, remark, COLUMNS["Skill"] - 2, size=8, ink=GREY)
        document.put(NOW_X + 2, middle + 1.2, wording.verdict(state, pair), COLUMNS["Now"] - 8)
        answers = evidence.answers_of(pair)
        record = (
            f"{evidence.score[answers].mean():.0%} on {counted(evidence.answers[pair], 'answer')}"
        )
        document.put(ANSWERS_X, middle + 1.2, record, COLUMNS["Marks so far"] - 2, size=9)
        document.put(LATEST_X, middle + 1.2, evidence.latest[pair], COLUMNS["Latest"] - 2)
        chances = np.append(state.after[answers], state.chance[pair])
        _draw_line(document, chances, state.threshold, y + 1.2, height - 2.2)
        y += height
    document.fill(LEFT, y, WIDTH, 0.2, RULE)
    document.end = y + 1


def _remark(state: Knowledge, pair: int) -> str:
    """What the screen shows as an arrow and a question mark."""
    remarks = [wording.TRENDS[state.trend[pair]]]
    if state.is_doubtful[pair] and state.status[pair] != Status.TOO_FEW_ANSWERS:
        remarks.append(wording.UNSETTLED)
    return ", ".join(filter(None, remarks))


def _draw_line(
    document: Document, chances: np.ndarray, goal: float, top: float, height: float
) -> None:
    """The estimate after each answer, over the colours of mastery and of needing help."""
    if len(chances) > MOST_POINTS:
        chances = chances[np.linspace(0, len(chances) - 1, MOST_POINTS).round().astype(int)]
    width = RIGHT_X - LINE_X
    document.fill(LINE_X, top, width, height * (1 - goal), "#DAEAF6")
    document.fill(LINE_X, top + height * (1 - HELP_UNDER), width, height * HELP_UNDER, "#FCE5D7")
    across = LINE_X + width / (len(chances) - 1) * np.arange(len(chances))
    document.polyline(
        list(zip(across.tolist(), (top + height * (1 - chances)).tolist(), strict=True))
    )


def _nothing_to_practise(state: Knowledge, student: int) -> str:
    pairs = state.evidence.pair_at[student]
    if not (state.status[pairs[pairs >= 0]] == Status.MASTERED).all():
        return "Nothing stands out so far."
    untried = state.evidence.kcs[pairs < 0]
    if len(untried):
        return f"Every skill tried so far is mastered. Not tried yet: {listed(untried, 5)}."
    return "Every skill so far is mastered. Ready for something new."
