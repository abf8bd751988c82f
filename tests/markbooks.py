"""Simulated markbooks, composed at random from what teachers' own sheets have, and their marks."""

import csv
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from random import Random
from statistics import mean, median

import openpyxl

from orangecontrib.edm import InputError, StepLogChoices, step_log_reading
from orangecontrib.edm.api.logs.step_log_form import SavedForm, attempt_reading
from orangecontrib.edm.core.logs.marks.corrections import replied

FIRST = [
    "Maya", "Tom", "Lena", "Omar", "Ivy", "Ben", "Zoë", "Raj", "Ella", "Finn", "Noor", "Jack",
    "Ava", "Leo", "Mia", "Sam", "Hugo", "Lily", "Owen", "Max", "Mark", "June", "April", "Min",
    "Grace", "Chloé", "Jürgen", "Aoife", "Kai", "Yusuf", "Priya", "Dan", "Eve", "Ola", "Ines",
    "Theo", "Nia", "Ali", "Bea", "Cy",
]  # fmt: skip
LAST = [
    "Patel", "Okafor", "Fischer", "Chen", "O'Neill", "Reid", "Singh", "Moss", "García", "Hill",
    "Cole", "Wong", "Kowalski", "Key",
]  # fmt: skip
TOPICS = [
    "Fractions", "Place value", "Rounding", "Area", "Angles", "Ratio", "Long division", "Decimals",
    "Symmetry", "Money", "Negative numbers", "Volume", "Sequences", "Bar charts", "Probability",
]  # fmt: skip
HEADINGS = {
    "Q": lambda n: f"Q{n + 1}",
    "question": lambda n: f"Question {n + 1}",
    "number": lambda n: str(n + 1),
    "parts": lambda n: f"{n // 2 + 1}{'ab'[n % 2]}",
    "test": lambda n: f"Test {n + 1}",
    "foreign": lambda n: f"Tehtävä {n + 1}",
    "topic": lambda n: TOPICS[n],
    "worded": lambda n: f"Q{n + 1} {TOPICS[n]}",
}
# What the reader knows by name, and what it can only tell by being unlike its neighbours.
TOTALS = {
    "sum": ["Total", "Marks", "Score"],
    "mean": ["Average", "Mean"],
    "share": ["%", "Percent"],
}
ODD_TOTALS = {
    "sum": ["Yhteensä", "Altogether"],
    "mean": ["Keskiarvo"],
    "share": ["Osuus"],
    "best": ["Best of"],
}
SUMMARIES = {
    "mean": ["Average", "Class mean"],
    "sum": ["Total"],
    "max": ["Highest"],
    "min": ["Lowest"],
}
ODD_SUMMARIES = {
    "mean": ["Keskiarvo", "Whole Cohort"],
    "sum": ["Kaikki"],
    "max": ["Paras tulos"],
    "median": ["Middle one"],
}
STATISTICS = {
    "mean": lambda x: round(mean(x), 2),
    "sum": sum,
    "max": max,
    "min": min,
    "median": median,
}
MARKS, LEFT_OUT, FULL = "marks", "left out", "full marks"


@dataclass
class Markbook:
    """`tabs` hold a text and a role for each cell. `scores` are each student's, in order."""

    tabs: dict = field(default_factory=dict)
    scores: dict = field(default_factory=lambda: defaultdict(list))
    items: int = 0
    features: set = field(default_factory=set)
    is_plain: bool = True
    merged: list = field(default_factory=list)


class Composer:
    def __init__(self, seed):
        self.random, self.book = Random(seed), Markbook()
        self.may_be_odd = self.random.random() < 0.6
        pick = self.random.choice
        self.naming = pick(["full", "full", "comma", "first", "code", "parts"])
        self.corner = pick(["Name", "Pupil", "Student", "Élève", "Student name", "", "Oppilas"])
        self.style, self.size = pick([*HEADINGS]), self.random.randint(3, 12)
        self.marking = pick(["01", "01", "row", "row", "heading", "cell", "share", "tick", "key"])
        self.full = [self.random.randint(2, 6) for _ in range(self.size)]
        if self.marking in ("01", "tick", "key"):
            self.full = [1] * self.size
        self.book.features |= {self.naming, self.style, self.marking}

    def has(self, feature, chance=0.2, is_odd=False):
        is_chosen = self.random.random() < chance and (self.may_be_odd or not is_odd)
        if is_chosen:
            self.book.features.add(feature)
            self.book.is_plain &= not is_odd
        return is_chosen

    def compose(self):
        pupils = self.pupils()
        half, book = len(pupils) // 2, self.book
        shape = self.random.choice(
            ["one"] * 5 + ["turned", "beside", "stacked", "quizzes", "classes"]
        )
        shape = "one" if shape in ("beside", "classes") and half < 6 else shape
        book.features.add(shape)
        book.items = self.size * (2 if shape in ("stacked", "quizzes") else 1)
        if shape == "turned":
            self.naming = "full" if self.naming == "parts" else self.naming
            self.corner = (
                self.random.choice(["", "Question"]) if self.style != "topic" else "Objective"
            )
            book.is_plain &= self.corner != "" or self.style in ("Q", "question", "worded")
            book.tabs["7B"] = [*map(list, zip(*self.table(pupils, is_bare=True), strict=True))]
        elif shape == "beside":
            left, right = self.twins(pupils[:half], pupils[half : 2 * half])
            book.tabs["7B"] = [[*a, ("", ""), *b] for a, b in zip(left, right, strict=True)]
        elif shape == "stacked":
            first, second = self.twins(pupils, pupils)
            book.tabs["7B"] = [[("Quiz 1", "")], *first, [], [("Quiz 2", "")], *second]
        elif shape == "one":
            book.tabs["7B"] = self.table(pupils, may_merge=True)
        else:
            parts = (pupils, pupils) if shape == "quizzes" else (pupils[:half], pupils[half:])
            titles = ("Quiz 1", "Quiz 2") if shape == "quizzes" else ("7A", "7B")
            book.tabs = dict(zip(titles, self.twins(*parts), strict=True))
        above = []
        if self.has("title") and shape != "stacked":
            above = [
                [("Year 7 maths", "")],
                *[[("Teacher:", ""), ("Ms Lee", "")]] * self.has("teacher", 0.5),
                [],
            ]
        indent = [("", "")] * self.has("indented", 0.1)
        book.tabs = {
            title: [indent + row for row in above + rows] for title, rows in book.tabs.items()
        }
        book.merged = [
            (r + len(above), a + len(indent), b + len(indent)) for r, a, b in book.merged
        ]
        return book

    def pupils(self):
        firsts = self.random.sample(FIRST, self.random.randint(6, 32))
        return [(first, self.random.choice(LAST), n + 1) for n, first in enumerate(firsts)]

    def twins(self, first, second):
        """Two tables with the same features, and marks of their own."""
        state, tables = self.random.getstate(), []
        for pupils in (first, second):
            self.random.setstate(state)
            tables.append(self.table(pupils, salt=len(tables)))
        return tables

    def name(self, pupil):
        first, last, number = pupil
        names = {"comma": f"{last}, {first}", "first": first, "code": f"S{number:03}"}
        return names.get(self.naming, f"{first} {last}")

    def table(self, pupils, salt=0, is_bare=False, may_merge=False):
        pick, size = self.random.choice, self.size
        dice = Random(self.random.random() + salt)
        abilities = [dice.uniform(0.25, 0.95) for _ in pupils]
        points = [
            [sum(dice.random() < ability for _ in range(full)) for full in self.full]
            for ability in abilities
        ]
        key = [dice.choice("ABCD") for _ in range(size)]
        gap = pick(["", "abs", "absent", "-"]) if self.has("absences", 0.3) else None
        gap = (
            "trip" if self.marking != "key" and self.has("odd absences", 0.05, is_odd=True) else gap
        )
        rows = []
        for pupil, own in zip(pupils, points, strict=True):
            cells = [self.written(*each, dice) for each in zip(own, self.full, key, strict=True)]
            for place in range(size):
                if gap is not None and dice.random() < 0.05:
                    cells[place], own[place] = gap, None
                else:
                    self.book.scores[self.name(pupil)].append(
                        round(own[place] / self.full[place], 2)
                    )
            rows.append([(cell, MARKS) for cell in cells])

        suffix = pick([" /{}", " ({} marks)", " (out of {})"]) if self.marking == "heading" else ""
        head = [
            (
                self.corner,
                [HEADINGS[self.style](n) + suffix.format(self.full[n]) for n in range(size)],
                "",
            )
        ]
        if self.marking == "row":
            label = pick(["Out of", "Max marks", "Marks available", "Max", "Points possible"])
            label = pick(["", "Pisteet"]) if self.has("odd full marks", 0.2, is_odd=True) else label
            head.insert(
                1 - (label not in ("", "Pisteet") and self.has("above", 0.3) and not is_bare),
                (label, self.full, FULL),
            )
        if self.marking == "key":
            head.append((pick(["Key", "Answer key", "ANSWERS"]), key, "key"))
        groups = [TOPICS[-1 - 2 * n // size] for n in range(size)]
        is_grouped = False
        if self.style != "topic" and self.has("topics"):
            head.append((pick(["Topic", "Skill"]), groups, "skills"))
        elif (
            self.style != "topic" and head[0][2] == "" and not is_bare and self.has("topics above")
        ):
            head.insert(
                0, ("", [g * (g not in groups[:n]) for n, g in enumerate(groups)], "skills")
            )
            is_grouped = True
        if self.has("dates", 0.1):
            head.append(("Date", [f"2026-{9 + salt:02}-{n + 14}" for n in range(size)], "date"))
        foot = self.summaries(points) if self.marking in ("01", "row", "heading") else []

        table = []
        for label, cells, role in head:
            table.append(
                [*self.label(label, is_heading=not role), *((cell, role) for cell in cells)]
            )
        for pupil, row in zip(pupils, rows, strict=True):
            names = pupil[:2] if self.naming == "parts" else [self.name(pupil)]
            table.append([*((name, MARKS) for name in names), *row])
        for label, cells in foot:
            table.append([*self.label(label), *((cell, LEFT_OUT * bool(label)) for cell in cells)])
        header, width = next(n for n, row in enumerate(head) if not row[2]), len(table[0])

        def add(place, heading, values):
            column = [heading * (n == header) for n in range(len(head))] + values + [""] * len(foot)
            for row, cell in zip(table, column, strict=True):
                row.insert(place, (cell, LEFT_OUT))

        for heading, values in self.after(points, dice):
            add(len(table[0]), heading, values)
        before = [] if is_bare else self.before(len(pupils), dice)
        for heading, values in before:
            add(0 if heading in ("No", "ID") else width - size, heading, values)
            width += 1
        if is_grouped and may_merge and self.has("merged", 0.5):
            start, split = width - size, groups.index(groups[-1])
            self.book.merged = [(0, start, start + split), (0, start + split, width)]
        return table

    def label(self, text, is_heading=False):
        if self.naming != "parts":
            return [(text, "")]
        return [("First name", ""), ("Surname", "")] if is_heading else [(text, ""), ("", "")]

    def written(self, points, full, right, dice):
        wrong = dice.choice([letter for letter in "ABCD" if letter != right])
        ways = {
            "cell": f"{points}/{full}",
            "share": round(points / full, 2),
            "tick": "✓" if points else "✗",
            "key": right if points else wrong,
        }
        return ways.get(self.marking, points)

    def summaries(self, points):
        rows = []
        for labels, is_odd in ((SUMMARIES, False), (ODD_SUMMARIES, True)):
            if self.has("odd summaries" if is_odd else "summaries", 0.25, is_odd):
                for kind in self.random.sample([*labels], self.random.randint(1, 2)):
                    columns = (
                        [each for each in column if each is not None] or [0]
                        for column in zip(*points, strict=True)
                    )
                    rows.append(
                        (self.random.choice(labels[kind]), [*map(STATISTICS[kind], columns)])
                    )
        if self.has("target", 0.05, is_odd=True):
            rows.append(("Tavoite", [max(1, full - 1) for full in self.full]))
        # Among first names alone, a row of plain marks under one more word is just another pupil.
        needs_gap = self.naming == "first" and self.book.features & {"odd summaries", "target"}
        return [("", [""] * self.size)] * bool(rows and (self.has("gap", 0.4) or needs_gap)) + rows

    def after(self, points, dice):
        known = [[each or 0 for each in own] for own in points]
        totals = {
            "sum": [sum(own) for own in known],
            "mean": [round(mean(own), 2) for own in known],
            "share": [round(100 * sum(own) / sum(self.full)) for own in known],
            "best": [sum(sorted(own)[1:]) for own in known],
        }
        for headings, is_odd in ((TOTALS, False), (ODD_TOTALS, True)):
            if self.has("odd total" if is_odd else "total", 0.3, is_odd):
                kind = self.random.choice([*headings])
                yield self.random.choice(headings[kind]), totals[kind]
        # Among topics, a column of 0 and 1 is just another topic.
        if self.style != "topic" and self.has("other marks", 0.15, is_odd=True):
            heading = self.random.choice(["Homework done", "Book checked", "Calculator"])
            yield heading, [dice.randint(0, 1) for _ in points]
        if self.has("grade", 0.15):
            yield "Grade", [dice.choice("ABCDE") for _ in points]
        if self.has("comments", 0.15):
            remarks = ["", "", "Good effort", "See me", "Rushed the end", "Much better"]
            yield (
                self.random.choice(["Comment", "Notes", "WWW"]),
                [dice.choice(remarks) for _ in points],
            )

    def before(self, count, dice):
        columns = {
            "No": [*range(1, count + 1)],
            "ID": [4100 + 7 * n for n in range(count)],
            "Gender": [dice.choice("MF") for _ in range(count)],
            "SEN": [dice.choice(["Y", "N", "N"]) for _ in range(count)],
            "Target": [dice.randint(3, 9) for _ in range(count)],
        }
        return [(heading, values) for heading, values in columns.items() if self.has(heading, 0.1)]


def write(book, folder):
    if len(book.tabs) == 1 and not book.merged:
        (rows,) = book.tabs.values()
        width, path = max(map(len, rows)), folder / "marks.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [text for text, _ in row] + [""] * (width - len(row)) for row in rows
            )
        return path
    workbook, path = openpyxl.Workbook(), folder / "marks.xlsx"
    workbook.remove(workbook.active)
    for title, rows in book.tabs.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append([None if text == "" else text for text, _ in row])
        for row, left, right in book.merged:
            sheet.merge_cells(None, row + 1, left + 1, row + 1, right)
    workbook.save(path)
    return path


def is_right(book, steps):
    read = defaultdict(list)
    columns = [steps.get_column(name) for name in ("Practice Order", "Anon Student Id", "Score")]
    for _, student, score in sorted(zip(*columns, strict=True)):
        read[student].append(round(score, 2))
    return read == book.scores and len({*steps.get_column("Item")}) == book.items


def true_reply(book, doubt):
    """The button that the markbook's owner would press."""
    rows = [*book.tabs.values()][doubt.sheet]
    top, left, bottom, right = doubt.cells or (0, 0, 0, 0)
    roles = Counter(
        role for row in rows[top:bottom] for text, role in row[left:right] if role and text != ""
    )
    offered = [reply.role for reply in doubt.replies if reply.role in roles]
    wanted = max(offered, key=roles.get, default="")
    if "Along the top" in (reply.button for reply in doubt.replies):
        return doubt.replies["turned" not in book.features]
    return next(
        (reply for reply in doubt.replies if reply.role == wanted), doubt.replies[not doubt.cells]
    )


def try_one(seed, folder):
    """The markbook, and how it went: "right", "asked" and then right, "stuck" or "misread"."""
    book = Composer(seed).compose()
    path = write(book, folder)
    try:
        return book, "right" if is_right(book, step_log_reading(path).data) else "misread"
    except InputError:
        choices = StepLogChoices()
    for _ in range(6):
        found = attempt_reading(path, SavedForm(choices), None)
        if found.doubt is None:
            break
        choices = replied(choices, found.sheets, found.doubt, true_reply(book, found.doubt))
    if found.reading is None:
        return book, "stuck"
    return book, "asked" if is_right(book, found.reading.data) else "misread after asking"
