"""The exports of school platforms, as data. A new one is one more entry in `PLATFORMS`."""

import re
from collections.abc import Iterator
from html import unescape
from unicodedata import normalize

from orangecontrib.edm.core.logs.marks.choices import LOG
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    CHOSEN,
    DATE,
    FULL,
    OVERRIDE,
    SITTING,
    TIMES_RIGHT,
    TIMES_WRONG,
    WORDING,
    Block,
    Platform,
    Question,
)
from orangecontrib.edm.core.tables.headings import EMAILS
from orangecontrib.edm.core.tables.marks import NUMBER

LONGEST_NAME = 80
_LONGEST_HEADING = 2000
_FULL = rf"(?P<full>{NUMBER})"
_MOODLE_TOTAL = rf"[^\d/]+/ ?{NUMBER}"
# Course total and each category's total are no items. One added by hand has no "Quiz: ".
_MOODLE_ITEM = r"(?P<item>.+: .+|(?!.*\btotal \().+)"
_FORMS_POINTS = "Points?|Punkte|Puntos|Pontos|Punti|Punten|Poäng|Poeng|Pisteet|Punkty"
_NEEDS_GRADING = {r"^(Needs Grading|In Progress).*": ""}
_BLACKBOARD = {
    FULL: "Possible Points", OVERRIDE: "Manual Score", WORDING: "Question", ANSWERS: "Answer",
}  # fmt: skip
_LOG_HEADING = "(question|item|problem|task|exercise|skill)[ _]?(id)?"
_NO_MARKS = "It holds the students' answers, and not their marks. "
_GOOGLE_FORMS = Platform(
    "Google Forms quiz",
    r"(?P<item>.+) \[Score\]",
    cells=rf"(--|{NUMBER}) / ((?P<full>0)|{NUMBER})",
    rewrite={r"^--.*|.*/ ?0+$": ""},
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
        rewrite={r".*/\s*": "", r"^\D+$": "-"},
        order=("Started on", "Started"),
        ends_with_average=True,
    ),
    Platform(
        "Moodle quiz responses",
        r"(Response|Antwort|Respuesta|Réponse|Resposta|Risposta|Antwoord) 1",
        signs=(_MOODLE_TOTAL,),
        refusal=_NO_MARKS + "In Moodle, download the quiz's Grades report (Results, Grades).",
    ),
    *(
        Platform("Moodle gradebook", rf"{_MOODLE_ITEM} \({display}\)", ("Last downloaded from.*",))
        for display in ("Percentage", "Real")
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
        rewrite={"^complete$": "100%", "^incomplete$": "0"},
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
    _GOOGLE_FORMS._replace(marks=r"(?P<item>.+) \[[^\]]+\]", partner="{item}"),
    Platform(
        "Google Forms response sheet",
        "(Total )?Score|Punktzahl|Puntuación|Pontuação|Punteggio",
        signs=("Timestamp|Zeitstempel|Marca temporal|Horodateur|Carimbo de data/hora",),
        unless=_LOG_HEADING,
        cells=rf"{NUMBER} / {NUMBER}",
        refusal=_NO_MARKS + "In the form itself, open Responses and choose Download responses.",
    ),
    _MICROSOFT_FORMS,
    _MICROSOFT_FORMS._replace(marks="Points (?P<item>.+)", partner="{item}"),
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
        beside={
            FULL: "Out Of",
            WORDING: "Q Text",
            ANSWERS: "Answer",
            CHOSEN: "Answer Match",
            SITTING: "Attempt #",
        },
        item=("Section #", "Q #"),
        order=("Attempt Start", "Attempt #"),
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
        rewrite={r"^[1-9].*": "1"},  # points only say how quick a right answer was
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
        item=("Problem Hierarchy", "Problem Name", "Step Name"),
        names=("Anon Student Id",),
        ids=(),
        counts_tries=True,
    ),
)


def recognise(block: Block) -> bool:
    """Give the block its platform and questions, if it is an export that the user wants as such."""
    # Headings go on one line. A very long one would slow the patterns, and so loses its middle.
    lines = (" ".join(normalize("NFKC", heading).split()) for heading in block.headings)
    half = _LONGEST_HEADING // 2
    headings = [line[:half] + line[half:][-half:] for line in lines]

    def has(pattern: str) -> bool:
        return any(map(re.compile(pattern, re.I).fullmatch, headings))

    for platform in PLATFORMS:
        is_signed = all(map(has, platform.signs)) and not (platform.unless and has(platform.unless))
        questions = [*_questions(block, platform, headings)] if is_signed else []
        if questions:
            layout = block.choices.wanted_layout()
            if layout and (platform.refusal or bool(platform.item) != (layout == LOG)):
                return False
            block.platform, block.questions = platform, questions
            if platform.refusal:
                block.problem = f"{block.heads.name} looks like {platform.name}. {platform.refusal}"
            return True
    return False


def plain_text(wording: str) -> str:
    text = re.sub(r"</?(?:p|br|div|span|b|i|u|em|strong)\b[^<>]*>", " ", wording[:_LONGEST_HEADING])
    return " ".join(unescape(text).split())


def short_name(text: str) -> str:
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1].rstrip() + "…"


def _questions(block: Block, platform: Platform, headings: list[str]) -> Iterator[Question]:
    """Each column of marks, with the columns that go with it."""
    matches = [*map(re.compile(platform.marks, re.I).fullmatch, headings)]
    # In a form, the column headed by a question's own words holds what was answered.
    asked = {match["item"] for match in matches if match and platform.asks_name}
    name_rows = [r for r in range(block.header) if block.cells.text(r, 0) in platform.name_rows]
    padded = ["", *headings, ""]
    for column, match in enumerate(matches):
        previous = match and re.fullmatch(platform.before, padded[column], re.I)
        if not (match and previous) or headings[column] in asked:
            continue
        groups = {"item": "", "before": padded[column], "after": padded[column + 2]}
        groups |= previous.groupdict("") | match.groupdict("")
        if platform.partner and block.heads.find(platform.partner.format_map(groups)) is None:
            continue
        if platform.cells:
            cell = re.fullmatch(platform.cells, next(filter(None, block.text(column).names), ""))
            if not cell:
                continue
            groups |= cell.groupdict("")
        text = groups["item"] or " ".join(block.cells.text(row, column) for row in name_rows)
        text = plain_text(text or groups.get("number") or block.headings[column])
        full_mark = float(groups.get("full", "").replace(",", ".") or platform.full_mark)
        question = Question(column, short_name(text), text, full_mark)
        for role, heading in platform.beside.items():
            found = block.find(heading.format_map(groups))
            # Where headings repeat, an answer is next to its mark, and all else comes after it.
            found.sort(key=lambda place: (role != ANSWERS and place < column, abs(place - column)))
            if found:
                question.beside[role] = found[0]
        yield question
