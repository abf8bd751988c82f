"""The exports of school platforms, as data. A new one is one more entry in `PLATFORMS`.

Patterns are regular expressions that must match a whole heading or cell, in any letter case.
"""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import unescape
from unicodedata import normalize

from orangecontrib.edm.core.logs.marks.layout import ANSWERS, DATE, FULL, Block, Question
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import EMAILS
from orangecontrib.edm.core.tables.marks import NUMBER

# The roles that only an export's columns have, beside a mark.
OVERRIDE = "override"  # a mark that counts instead, where there is one
WORDING = "wording"  # the question's text
CHOSEN = "chosen"  # with a row for each option, "Checked" in those that the student chose
TIMES_RIGHT, TIMES_WRONG = "times right", "times wrong"  # both 0 for a question never tried

LONGEST_NAME = 80
_LONGEST_HEADING = 2000
_FULL = rf"(?P<full>{NUMBER})"
_IDS = (*EMAILS, "Username", "Login ID", "Org Defined ID", "SID", "Student ID", "ID number")


@dataclass(frozen=True)
class Platform:
    """How to recognise an export, and where its students, marks and full marks are.

    Attributes
    ----------
    marks : the heading of a column of marks. The groups `item` and `full` give the question's
        name and full mark.
    signs, unless : some heading must match each of the `signs`, and none may match `unless`.
    before : what the heading before that of the marks must match, with the same groups.
    partner : a heading that the table must also have for that column.
    cells : what that column's first filled cell must match.
    refusal : why such a file cannot be read, and what to export instead.
    beside : by role, the heading of a column that says more about each mark. It may hold {item},
        or be that of the column {before} or {after} the mark's.
    rewrite : patterns in a mark, and what replaces each.
    name_rows : the rows above the header that together name a question.
    item : in a log, which has a row for each answer, the columns that number the question.
    order : the columns to order rows by, the best first.
    sitting : with a row for each option of a question, the column that numbers the sittings.
    names, ids : columns that hold a student's name, and that tell namesakes apart.
    asks_name : whether the name may be the answer to one of the questions.
    not_students : a name that the platform adds to the class.
    ends_with_average : whether last rows with only a label before their total are averages.
    zeros_are_ungraded : whether a question that is never marked, such as a poll, has 0 for all.
    has_totals : whether totals are headed as questions are.
    counts_tries : whether every attempt after the first is a further try, and none a retake.
    stands_alone : whether the workbook's other sheets only repeat this one.
    """

    name: str
    marks: str = ""
    signs: tuple[str, ...] = ()
    unless: str = ""
    before: str = ""
    partner: str = ""
    cells: str = ""
    refusal: str = ""
    is_log: bool = False
    full_mark: float = math.nan
    beside: Mapping[str, str] = field(default_factory=dict)
    rewrite: tuple[tuple[str, str], ...] = ()
    name_rows: tuple[str, ...] = ()
    item: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    sitting: str = ""
    names: tuple[str, ...] = ()
    ids: tuple[str, ...] = _IDS
    asks_name: bool = False
    not_students: str = ""
    ends_with_average: bool = False
    zeros_are_ungraded: bool = False
    has_totals: bool = False
    counts_tries: bool = False
    stands_alone: bool = False

    def fits(self, block: Block, headings: list[str]) -> bool:
        def has(pattern: str) -> bool:
            return any(map(re.compile(pattern, re.I).fullmatch, headings))

        is_signed = all(map(has, self.signs)) and not (self.unless and has(self.unless))
        return is_signed and any(self.questions(block, headings))

    def questions(self, block: Block, headings: list[str]) -> Iterator[Question]:
        """Each column of marks, with the columns that go with it."""
        own, previous = (re.compile(each or ".*", re.I) for each in (self.marks, self.before))
        matches = [*map(own.fullmatch, headings)]
        # In a form, the column headed by a question's own words holds what was answered.
        asked = {match["item"] for match in matches if match and self.asks_name}
        padded = ["", *headings, ""]
        for column, match in enumerate(matches):
            other = match and previous.fullmatch(padded[column])
            if not (match and other) or headings[column] in asked:
                continue
            groups = {"item": "", "before": padded[column], "after": padded[column + 2]}
            groups |= other.groupdict("") | match.groupdict("")
            if self.partner and block.heads.find(self.partner.format_map(groups)) is None:
                continue
            if self.cells and not re.fullmatch(
                self.cells, next(filter(None, block.text(column).names), "")
            ):
                continue
            yield self._question(block, column, groups)

    def _question(self, block: Block, column: int, groups: dict[str, str]) -> Question:
        naming = {*map(heading_key, self.name_rows)}
        rows = [r for r in range(block.header) if heading_key(block.cells.text(r, 0)) in naming]
        text = groups["item"] or " ".join(block.cells.text(row, column) for row in rows)
        text = text or groups.get("number") or block.headings[column]
        full_mark = float(groups.get("full", "").replace(",", ".") or self.full_mark)
        question = Question(column, short_name(text), plain_text(text), full_mark)
        for role, heading in self.beside.items():
            found = block.heads.find_all(heading.format_map(groups))
            # Where headings repeat, an answer is next to its mark, and all else comes after it.
            found.sort(key=lambda place: (role != ANSWERS and place < column, abs(place - column)))
            if found:
                question.beside[role] = found[0]
        return question


def recognise(block: Block) -> Platform:
    headings = plain_headings(block)
    return next((each for each in PLATFORMS if each.fits(block, headings)), OWN_TABLE)


def plain_headings(block: Block) -> list[str]:
    """On one line, and without the middle of a very long one, which would slow the patterns."""
    lines = (" ".join(normalize("NFKC", heading).split()) for heading in block.headings)
    half = _LONGEST_HEADING // 2
    return [line if len(line) < 2 * half else line[:half] + line[-half:] for line in lines]


def plain_text(wording: str) -> str:
    text = re.sub(r"</?(?:p|br|div|span|b|i|u|em|strong)\b[^<>]*>", " ", wording[:_LONGEST_HEADING])
    return " ".join(unescape(text).split())


def short_name(wording: str) -> str:
    text = plain_text(wording)
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1].rstrip() + "…"


OWN_TABLE = Platform("", ids=())

_MOODLE_TOTAL = rf"[^\d/]+/ ?{NUMBER}"
# Course total and each category's total are no items. One added by hand has no "Quiz: ".
_MOODLE_ITEM = r"(?P<item>.+: .+|(?!.*\btotal \().+)"
_FORMS_POINTS = "Points?|Punkte|Puntos|Pontos|Punti|Punten|Poäng|Poeng|Pisteet|Punkty"
_NEEDS_GRADING = ((r"^(Needs Grading|In Progress).*", ""),)
_BLACKBOARD = {
    FULL: "Possible Points", OVERRIDE: "Manual Score", WORDING: "Question", ANSWERS: "Answer",
}  # fmt: skip
_LOG_HEADING = "(question|item|problem|task|exercise|skill)[ _]?(id)?"
_NO_MARKS = "It holds the students' answers, and not their marks. "
_GOOGLE_FORMS = Platform(
    "Google Forms quiz",
    r"(?P<item>.+) \[Score\]",
    cells=rf"(--|{NUMBER}) / {NUMBER}",
    rewrite=((r"^--.*", ""), (r".*/ ?0+$", "")),
    beside={ANSWERS: "{item}"},
    asks_name=True,
)
_MICROSOFT_FORMS = Platform(
    "Microsoft Forms quiz",
    rf"(?:{_FORMS_POINTS}) ?[-–:] (?P<item>.+)",
    signs=("ID|Total points",),
    ids=EMAILS,
    beside={ANSWERS: "{item}"},
    asks_name=True,
    zeros_are_ungraded=True,
)

# The first that fits is taken.
PLATFORMS = (
    Platform(
        "Moodle quiz grades",
        rf"(?P<item>(?:\w{{1,8}}\.|#) ?\d+\w?|Q\. [^/]+?|\w+ \d+(?= /\d+[.,]\d\d)) ?/ ?{_FULL}",
        signs=(_MOODLE_TOTAL,),
        # After regrading, a cell holds "old mark/new mark". Words say that it awaits grading.
        rewrite=((r".*/\s*", ""), (r"^\D+$", "-")),
        order=("Started on", "Started"),
        ends_with_average=True,
    ),
    Platform(
        "Moodle quiz responses",
        r"(Response|Antwort|Respuesta|Réponse|Resposta|Risposta|Antwoord) 1",
        signs=(_MOODLE_TOTAL,),
        refusal=_NO_MARKS + "In Moodle, download the quiz's Grades report (Results, Grades).",
    ),
    Platform(
        "Moodle gradebook",
        _MOODLE_ITEM + r" \(Percentage\)",
        signs=("Last downloaded from this course",),
    ),
    Platform(
        "Moodle gradebook",
        _MOODLE_ITEM + r" \(Real\)",
        signs=("Last downloaded from this course",),
    ),
    Platform(
        "Canvas student analysis",
        # pandas and Orange put a number after a heading that repeats.
        rf"(?P<full>{NUMBER}(?:e[-+]?\d+)?)(?:\.\d+| \(\d+\))?|(?!\d+:).*",
        before=r"(?P<number>\d+):(?: (?P<item>.*))?",  # a picture has no text
        beside={ANSWERS: "{before}"},
        signs=("section_id|sis_id|submitted|n correct",),
        order=("submitted", "attempt"),
        ids=("id",),
    ),
    Platform(
        "Canvas New Quizzes student analysis",
        r"EarnedPoints(?:\.\d+| \(\d+\))?",
        before="(?P<item>.+)",
        beside={ANSWERS: "{before}"},
        signs=("ItemID.*",),
        order=("Submitted", "Attempt"),
        ids=("ID",),
    ),
    Platform(
        "Canvas gradebook",
        r"(?!(.* )?(Current|Final) (Score|Points|Grade) )(?P<item>.+) \(\d+\)",
        signs=("Student|LastName", "ID", "SIS User ID|SIS Login ID|(Current|Final) Score"),
        rewrite=(("^complete$", "100%"), ("^incomplete$", "0")),
        names=("Student",),
        ids=("ID",),
        not_students="Student, Test|Test Student",
    ),
    Platform(
        "a Canvas gradebook with only totals",
        ".*(Current|Final) (Score|Points).*",
        signs=("Student|LastName", "ID", "SIS User ID|SIS Login ID"),
        refusal="It has no assignment. In Canvas, publish one and export the entire gradebook.",
    ),
    Platform(
        "ZipGrade",
        r"Points(?P<item>\d+)",
        partner="Stu{item}",
        beside={ANSWERS: "Stu{item}"},
        order=("QuizCreated",),
        ids=("StudentID", "CustomID"),
    ),
    _GOOGLE_FORMS,
    # In other languages, any word may stand in the brackets.
    replace(_GOOGLE_FORMS, marks=r"(?P<item>.+) \[[^\]]+\]", partner="{item}"),
    Platform(
        "Google Forms response sheet",
        "(Total )?Score|Punktzahl|Puntuación|Pontuação|Punteggio",
        signs=("Timestamp|Zeitstempel|Marca temporal|Horodateur|Carimbo de data/hora",),
        unless=_LOG_HEADING,
        cells=rf"{NUMBER} / {NUMBER}",
        refusal=_NO_MARKS + "In the form itself, open Responses and choose Download responses.",
    ),
    _MICROSOFT_FORMS,
    replace(_MICROSOFT_FORMS, marks="Points (?P<item>.+)", partner="{item}"),
    Platform(
        "Microsoft Forms survey",
        "Completion time",
        signs=("ID", "Start time", "Email", "Name"),
        unless=rf"{_LOG_HEADING}|Q ?\d+[a-z]?",
        refusal=_NO_MARKS + "Export a quiz whose questions have points.",
    ),
    Platform(
        "Gradescope assignment",
        rf"(?P<item>.+) \({_FULL} pts?\)",
        signs=("SID|Submission ID|View Count",),
    ),
    Platform(
        "Gradescope course grades",
        "(?P<item>.+)",
        partner="{item} - Max Points",
        signs=("SID|.+ - Lateness.*",),
        beside={FULL: "{item} - Max Points", DATE: "{item} - Submission Time"},
    ),
    Platform(
        "Blackboard test results",
        "Auto Score",
        signs=("Possible Points",),
        is_log=True,
        beside=_BLACKBOARD,
        rewrite=_NEEDS_GRADING,
        item=("Question ID",),
    ),
    Platform(
        "Blackboard test results",
        r"Auto Score (?P<item>\d+)",
        beside={role: heading + " {item}" for role, heading in _BLACKBOARD.items()},
        rewrite=_NEEDS_GRADING,
    ),
    Platform(
        "Blackboard Grade Center",
        rf"(?P<item>.+) \[Total Pts: (?:{_FULL}(?: Score)?|{NUMBER} Percentage)\] ?(?:\|\d+)?",
        rewrite=_NEEDS_GRADING,
        has_totals=True,
    ),
    Platform(
        "Brightspace quiz attempts",
        "Score",
        signs=("Q #", "Out Of"),
        is_log=True,
        beside={FULL: "Out Of", WORDING: "Q Text", ANSWERS: "Answer", CHOSEN: "Answer Match"},
        item=("Section #", "Q #"),
        order=("Attempt Start", "Attempt #"),
        sitting="Attempt #",
    ),
    Platform(
        "Brightspace grades",
        rf"(?P<item>.+) Points Grade <.*MaxPoints: ?{_FULL}.*>",
        not_students="ZZDemo ZZStudent.*|Demo Student",
    ),
    Platform(
        "Brightspace grades",
        "(?P<item>.+) Points Grade",
        signs=("End-of-Line Indicator",),
    ),
    Platform(
        "Kahoot report",
        "Correct",
        signs=("Question Number", "Player", "Incorrect"),
        is_log=True,
        # A poll is neither right nor wrong.
        beside={TIMES_WRONG: "Incorrect", WORDING: "Question", ANSWERS: "Answer"},
        item=("Question Number",),
        names=("Player",),
        stands_alone=True,
    ),
    Platform(
        "Kahoot summary",
        r"(?P<item>Q\d+)",
        signs=("Rank", "Players?|Nickname", r"Total Score \(points\)"),
        full_mark=1,
        beside={ANSWERS: "{after}"},
        rewrite=((r"^[1-9].*", "1"),),  # points only say how quick a right answer was
        names=("Player", "Players", "Nickname"),
        zeros_are_ungraded=True,
        stands_alone=True,
    ),
    Platform(
        "WeBWorK set scores",
        "STATUS",
        signs=("LOGIN ID", "STUDENT ID"),
        full_mark=1,
        beside={TIMES_RIGHT: "#corr", TIMES_WRONG: "#incorr"},
        name_rows=("SET NAME", "PROB NUMBER"),
    ),
    Platform(
        "WeBWorK course totals",
        "total",
        signs=("LOGIN ID", "STUDENT ID", "SECTION"),
        name_rows=("SET NAME",),
    ),
    Platform(
        "DataShop transactions",
        "Outcome",
        signs=("Anon Student Id", "Attempt At Step"),
        is_log=True,
        names=("Anon Student Id",),
        ids=(),
        counts_tries=True,
    ),
)
