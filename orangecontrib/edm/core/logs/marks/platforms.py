"""The exports of school platforms, as data. A new one is one more entry in `PLATFORMS`.

Patterns are regular expressions that must match a whole heading or cell, in any letter case.
"""

import math
from dataclasses import dataclass, replace

from orangecontrib.edm.core.logs.marks.choices import GRADEBOOK, LOG
from orangecontrib.edm.core.tables.headings import EMAILS
from orangecontrib.edm.core.tables.marks import NUMBER

_FULL = rf"(?P<full>{NUMBER})"
_IDS = (*EMAILS, "Username", "Login ID", "Org Defined ID", "SID", "Student ID", "ID number")


@dataclass(frozen=True)
class Platform:
    """How to recognise an export, and where its students, marks and full marks are.

    A heading such as `override` may hold the group `item`, as "Manual Score {item}" does. Where
    it repeats, the first one after the mark's column is meant.

    Attributes
    ----------
    signs, unless : some heading must match each of the `signs`, and none may match `unless`.
    marks : the heading of a column of marks. The groups `item` and `full` give the question's
        name and full mark.
    before : what the heading before that must match, with the same groups.
    partner : a heading that the table must also have for that column.
    cells : what that column's first filled cell must match.
    refusal : why such a file cannot be read, and what to export instead.
    full_mark, full_heading : the full mark of every question, or the column that holds it.
    override : a column whose mark counts instead, where it has one.
    counts : columns that are all 0 where a student never tried, though the mark is 0.
    rewrite : patterns in a mark, and what replaces each.
    name_rows : the rows above the header that together name a question.
    item, wording : the columns that number a question, and the one that holds its text.
    time : the column that says when each question was answered.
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
    layout: str = GRADEBOOK
    full_mark: float = math.nan
    full_heading: str = ""
    override: str = ""
    counts: tuple[str, ...] = ()
    rewrite: tuple[tuple[str, str], ...] = ()
    name_rows: tuple[str, ...] = ()
    item: tuple[str, ...] = ()
    wording: str = ""
    time: str = ""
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


OWN_TABLE = Platform("", ids=())

_MOODLE_TOTAL = rf"[^\d/]+/ ?{NUMBER}"
_FORMS_POINTS = "Points?|Punkte|Puntos|Pontos|Punti|Punten|Poäng|Poeng|Pisteet|Punkty"
_NEEDS_GRADING = ((r"^(Needs Grading|In Progress).*", ""),)
_LOG_HEADING = "(question|item|problem|task|exercise|skill)[ _]?(id)?"
_NO_MARKS = "It holds the students' answers, and not their marks. "
_GOOGLE_FORMS = Platform(
    "Google Forms quiz",
    r"(?P<item>.+) \[Score\]",
    cells=rf"(--|{NUMBER}) / {NUMBER}",
    rewrite=((r"^--.*", ""), (r".*/ ?0+$", "")),
    asks_name=True,
)
_MICROSOFT_FORMS = Platform(
    "Microsoft Forms quiz",
    rf"(?:{_FORMS_POINTS}) ?[-–:] (?P<item>.+)",
    signs=("ID|Total points",),
    ids=EMAILS,
    asks_name=True,
    zeros_are_ungraded=True,
)

# The first that fits is taken.
PLATFORMS = (
    Platform(
        "Moodle quiz grades",
        rf"(?P<item>(?:\w{{1,8}}\.|#) ?\d+\w?|Q\. [^/]+?|\w+ \d+(?= /\d+[.,]00)) ?/ ?{_FULL}",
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
        r"(?P<item>.+: .+) \(Percentage\)",
        signs=("Last downloaded from this course",),
    ),
    Platform(
        "Moodle gradebook",
        r"(?P<item>.+: .+) \(Real\)",
        signs=("Last downloaded from this course",),
    ),
    Platform(
        "Canvas student analysis",
        # pandas and Orange put a number after a heading that repeats.
        rf"(?P<full>{NUMBER}(?:e[-+]?\d+)?)(?:\.\d+| \(\d+\))?|(?!\d+: ).*",
        before=r"\d+: (?P<item>.*)",
        signs=("section_id|sis_id|submitted|n correct",),
        order=("submitted", "attempt"),
        ids=("id",),
    ),
    Platform(
        "Canvas New Quizzes student analysis",
        r"EarnedPoints(?:\.\d+| \(\d+\))?",
        before="(?P<item>.+)",
        signs=("ItemID.*",),
        order=("Submitted", "Attempt"),
        ids=("ID",),
    ),
    Platform(
        "Canvas gradebook",
        r"(?P<item>.+) \(\d+\)",
        signs=("Student|LastName", "ID", "SIS User ID|SIS Login ID|(Current|Final) Score"),
        rewrite=(("^complete$", "100%"), ("^incomplete$", "0")),
        names=("Student",),
        ids=("ID",),
        not_students="Student, Test|Test Student",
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
        full_heading="{item} - Max Points",
        time="{item} - Submission Time",
    ),
    Platform(
        "Blackboard test results",
        "Auto Score",
        signs=("Possible Points",),
        layout=LOG,
        full_heading="Possible Points",
        override="Manual Score",
        rewrite=_NEEDS_GRADING,
        item=("Question ID",),
        wording="Question",
    ),
    Platform(
        "Blackboard test results",
        r"Auto Score (?P<item>\d+)",
        full_heading="Possible Points {item}",
        override="Manual Score {item}",
        rewrite=_NEEDS_GRADING,
        wording="Question {item}",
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
        layout=LOG,
        full_heading="Out Of",
        item=("Section #", "Q #"),
        wording="Q Text",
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
        layout=LOG,
        counts=("Correct", "Incorrect"),  # a poll is neither
        item=("Question Number",),
        wording="Question",
        names=("Player",),
        stands_alone=True,
    ),
    Platform(
        "Kahoot summary",
        r"(?P<item>Q\d+)",
        signs=("Rank", "Players?|Nickname", r"Total Score \(points\)"),
        full_mark=1,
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
        counts=("#corr", "#incorr"),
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
        layout=LOG,
        names=("Anon Student Id",),
        ids=(),
        counts_tries=True,
    ),
)
