"""A printed page for each student, in words for a parent. It names nobody else."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, file_names, replacing_report, replacing_set
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.mastery.advice import Advice, student_order
from orangecontrib.edm.core.students.mastery.evidence import LATEST_SHOWN, WRONG_UNDER
from orangecontrib.edm.core.students.mastery.knowledge import Knowledge, Status
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.mastery.wording import describe_trend

if TYPE_CHECKING:
    from orangecontrib.edm.reports.pdf import Document

# In millimetres. The page ends at 265, so that it also prints whole on US Letter paper.
LEFT, WIDTH, TABLE_HEIGHT = 18, 174, 160
COLUMNS = {"Skill": 46, "Where things stand": 35, "Marks": 29, "Latest": 24, "Progress": 40}
STARTS = (LEFT + np.cumsum([0, *COLUMNS.values()])).tolist()
MOST_SKILLS = 15
MOST_POINTS = 60
GREY, RULE, SHADE = "#555555", "#BBBBBB", "#F3F3F3"
STANDING = {
    Status.MASTERED: ("Mastered", COLORS[0]),
    Status.LEARNING: ("Still learning", "#000000"),
    Status.STUCK: ("Needs some help", COLORS[1]),
    Status.TOO_FEW_ANSWERS: ("Too early to say", GREY),
}
UNSETTLED = "To be confirmed", GREY
KEY = (
    "Latest answers, the newest last:  ✓ right (80% of the marks or more), ◐ partly right, "
    "✗ under half marks.",
    "The line is an estimate of how well the skill was known after each answer. The dotted line "
    "is the goal.",
    "This page is a guide to practice, and not a grade.",
)


def draw_page(
    document: "Document", state: Knowledge, student: int, advice: list[tuple[int, str, int]]
) -> None:
    """`advice` holds a pair, an item's name and how often it was done, for each skill advised."""
    evidence = state.evidence
    pairs = evidence.pair_at[student, state.kcs_by_need(student)]

    document.add_page()
    document.put(LEFT, 18, evidence.students[student], WIDTH, size=20)
    document.put(LEFT, 29, _opening(state, pairs), WIDTH, size=11)
    document.put(LEFT, 35, _progress(state, student), WIDTH, size=11)
    y = _draw_skills(document, state, pairs[:MOST_SKILLS], 46)
    if len(rest := pairs[MOST_SKILLS:]):
        mastered = np.count_nonzero(state.surely(Status.MASTERED, rest))
        more = f"And {counted(len(rest), 'more skill')}, of which {mastered:,} mastered."
        document.put(LEFT, y + 1, more, WIDTH, size=9, ink=GREY)

    document.put(LEFT, y + 8, "What to practise next", WIDTH, size=13)
    lines = [_advice(state, rank, *each) for rank, each in enumerate(advice, 1)]
    for number, (first, second) in enumerate(lines or [_nothing_to_practise(state, student)]):
        document.put(LEFT, y + 15 + 10 * number, first, WIDTH)
        document.put(LEFT + 4.5, y + 19.4 + 10 * number, second, WIDTH - 4.5, size=9, ink=GREY)
    for number, line in enumerate(KEY):
        document.put(LEFT, 257 + 4 * number, line, WIDTH, size=8, ink=GREY)


def _opening(state: Knowledge, pairs: np.ndarray) -> str:
    answers = counted(state.evidence.answers[pairs].sum(), "answer")
    if (state.status[pairs] == Status.TOO_FEW_ANSWERS).all():
        return f"With {answers} so far, it is too early to say which skills are mastered."
    tried = f"the {counted(len(pairs), 'skill') if len(pairs) > 1 else 'one skill'} tried so far"
    if mastered := np.count_nonzero(state.surely(Status.MASTERED, pairs)):
        share = f"{mastered:,} of " if len(pairs) > 1 else ""
        return f"Has mastered {share}{tried}, going by {answers}."
    if state.is_unsettled[pairs].any():
        return f"Has given {answers} on {tried}."
    return f"Still working on {tried}, going by {answers}."


def _needs_help(state: Knowledge, pair: int) -> bool:
    """Whether practice alone is unlikely to do, as for one who is lost before the tenth answer."""
    latest = state.evidence.score[state.evidence.answers_of(pair)][-LATEST_SHOWN:]
    is_lost = latest.mean() < WRONG_UNDER or state.trend.direction[pair] < 0
    return bool(state.needs_work[pair] and (is_lost or state.surely(Status.STUCK, pair)))


def _standing(state: Knowledge, pair: int) -> tuple[tuple[str, str], str]:
    """The verdict with its colour, and a line to go beneath it."""
    if state.needs_work[pair]:
        status = Status.STUCK if _needs_help(state, pair) else Status.LEARNING
        return STANDING[status], describe_trend(state, pair)
    if state.is_unsettled[pair]:
        return UNSETTLED, "a mark may be wrong"
    return STANDING[state.status[pair]], describe_trend(state, pair)


def _progress(state: Knowledge, student: int) -> str:
    earlier, lately, direction = (each[student] for each in state.student_trend)
    if np.isnan(earlier):
        return ""
    if not direction:
        return f"Recent marks average {lately:.0%}, and earlier ones {earlier:.0%}."
    verb = "risen" if direction > 0 else "fallen"
    return f"Marks have {verb}, from an average of {earlier:.0%} to {lately:.0%}."


def _draw_skills(document: "Document", state: Knowledge, pairs: np.ndarray, y: float) -> float:
    """A row for each skill. Gives where the table ends."""
    evidence, height = state.evidence, min(18, (TABLE_HEIGHT - 6) / len(pairs))
    for x, (heading, width) in zip(STARTS, COLUMNS.items(), strict=False):
        document.put(x, y, heading, width, size=9, ink=GREY)
    y += 6
    for pair in pairs:
        _rule(document, y)
        middle, own = y + height / 2, evidence.answers_of(pair)
        (standing, ink), beneath = _standing(state, pair)
        record = f"{evidence.right[pair]:,} right of {evidence.answers[pair]:,}"
        cells = (
            (evidence.kcs[evidence.kc[pair]], ""),
            (standing, beneath),
            (record, f"average {evidence.score[own].mean():.0%}"),
            (evidence.latest[pair], ""),
        )
        for column, ((first, second), width) in enumerate(
            zip(cells, COLUMNS.values(), strict=False)
        ):
            x, top = STARTS[column], middle - (4.5 if second else 2.5)
            document.put(x, top, first, width - 2, ink=ink if column == 1 else "#000000")
            if second:
                document.put(x, middle - 0.5, second, width - 2, size=8, ink=GREY)
        _draw_course(document, state.course_of(pair), state.threshold, y + 1, height - 2)
        y += height
    _rule(document, y)
    return y


def _draw_course(
    document: "Document", chances: np.ndarray, goal: float, top: float, height: float
) -> None:
    left, right = STARTS[-2:]
    chances = (
        chances[np.linspace(0, len(chances) - 1, MOST_POINTS).round().astype(int)]
        if len(chances) > MOST_POINTS
        else chances
    )
    points = zip(np.linspace(left, right, len(chances)), top + height * (1 - chances), strict=True)
    document.set_fill_color(SHADE)
    document.rect(left, top, right - left, height, style="F")
    document.set_draw_color(GREY)
    document.set_dash_pattern(0.4, 0.8)
    document.line(left, top + height * (1 - goal), right, top + height * (1 - goal))
    document.set_dash_pattern()
    document.set_draw_color(COLORS[0])
    document.set_line_width(0.5)
    document.polyline(list(points))


def _rule(document: "Document", y: float) -> None:
    document.set_draw_color(RULE)
    document.set_line_width(0.2)
    document.line(LEFT, y, LEFT + WIDTH, y)


def _advice(state: Knowledge, rank: int, pair: int, item: str, done: int) -> tuple[str, str]:
    if state.status[pair] == Status.TOO_FEW_ANSWERS:
        why = "a few more answers will show where things stand"
    elif state.trend.direction[pair] < 0:
        why = "marks have fallen, so find out with a teacher what has become hard"
    elif _needs_help(state, pair):
        why = "go through it with a teacher, then practise"
    else:
        why = "more practice should help"
    question = f"A question to {'try again' if done else 'try'}: {item}" if item else ""
    return f"{rank}. {state.evidence.kcs[state.evidence.kc[pair]]}: {why}.", question


def _nothing_to_practise(state: Knowledge, student: int) -> tuple[str, str]:
    pairs = state.evidence.pair_at[student]
    if not state.surely(Status.MASTERED, pairs[pairs >= 0]).all():
        return "Nothing stands out so far.", ""
    if len(untried := state.evidence.kcs[pairs < 0]):
        return "Every skill tried so far is mastered.", f"Not tried yet: {listed(untried, 5)}."
    return "Every skill so far is mastered. Ready for something new.", ""


MOST_PAGES = 20_000
SKILLS_ADVISED = 3
STUDENT_PAGES = "student pages"


class Printed(NamedTuple):
    paths: list[Path]
    pages: int
    warning: str  # empty unless some letters could not be printed


def write_pages(
    state: Knowledge,
    advice: Advice,
    items: np.ndarray,
    path: PathLike,
    progress: Progress = no_progress,
    *,
    replace: bool = False,
) -> Printed:
    # These are slow to import.
    from orangecontrib.edm.reports.pdf import Document, Fonts

    evidence, path = state.evidence, Path(path)
    if len(evidence.students) > MOST_PAGES:
        raise InputError(
            f"{len(evidence.students):,} students are over the limit of {MOST_PAGES:,} pages. "
            "Keep some of them with Select Rows."
        )
    advised: list[list[tuple[int, str, int]]] = [[] for _ in evidence.students]
    for each in zip(advice.pair, items, advice.times_done, strict=True):
        advised[evidence.student[each[0]]].append(each)
    texts = [*evidence.students, *evidence.kcs, *dict.fromkeys(items)]
    fonts = Fonts(texts)

    students = student_order(state)
    pages = 0

    def write(file: Path, own: np.ndarray) -> None:
        nonlocal pages
        document = Document(fonts)
        for student in own:
            progress(pages / len(students))
            draw_page(document, state, student, advised[student])
            pages += 1
        file.write_bytes(document.output())

    if path.suffix.lower() == ".pdf":
        paths = [path]
        with replacing_report(path, replace=replace) as draft:
            write(draft, students)
    else:
        names = file_names(evidence.students[students], " - skills.pdf")
        paths = [path / name for name in names]
        with replacing_set(path, STUDENT_PAGES, replace=replace) as drafts:
            for name, own in zip(names, students[:, None], strict=True):
                write(drafts / name, own)
    return Printed(paths, pages, _font_warning([text for text in texts if fonts.missing & {*text}]))


def _font_warning(texts: list[str]) -> str:
    if not texts:
        return ""
    return (
        f"No font on this computer has all the letters of {listed(texts, 5)}, so the "
        "pages show codes such as [U+738B] in their place. Install a font for that script, such as "
        "one of the Noto fonts, and write the pages again."
    )
