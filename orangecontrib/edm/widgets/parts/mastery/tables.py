"""How the tables of mastery are headed and explained."""

from orangecontrib.edm.api.students.mastery.wording import HEADINGS
from orangecontrib.edm.widgets.parts.table_view import TableView

EXPLANATIONS = {
    "KC": "A skill, or knowledge component (KC).",
    "Chance Known": "The chance of a right answer now or, with part marks, the share of the marks "
    "expected. With BKT, the chance of having learned the skill.",
    "Mean Chance Known": "The mean of the chances, where the skill was attempted.",
    "Status": "Mastered: the chance is at the threshold, and the latest answers do not speak "
    "against it.\nStuck (wheel-spinning): ten answers without three right in a row.\n"
    "Too few answers: under three. A ? on the map marks a status that is to be confirmed.",
    "Right": "Answers with at least 80% of their marks.",
    "Opportunities": "How many answers were given (opportunities).",
    "Latest": "The newest is last. ✓ at least 80% of the marks, ◐ at least half, ✗ under half.",
    "Trend": "Whether the latest marks differ from those before them by more than chance.",
    "Change": "The latest marks less those before them, on the same skills.",
    "Falling In": "Skills in which the marks have clearly fallen.",
    "Most Needs": "The weakest of the skills that are being learned or are stuck.",
    "Opportunities Needed": "Roughly how many more tries it takes, at this class's pace.",
    "Over-practice": "Tries that came after mastery.",
    "Over-practice (%)": "The share of the skill's practice that came after mastery.",
    "Needed Each": "Tries still needed, on average, by those within 20 tries of mastery.",
    "Item": "A question (item) that the student has not met, or else the one with their lowest "
    "marks. It is never one that may be miskeyed.",
    "Times Done": "How often the student has answered that question.",
}


def mastery_view() -> TableView:
    percents = "Chance Known", "Mean Chance Known", "Change"
    return TableView(EXPLANATIONS, headings=HEADINGS, percents=percents)
