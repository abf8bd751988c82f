"""A markbook's columns: what they are called, their full marks, and which are no questions."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain, pairwise

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import condition_columns
from orangecontrib.edm.core.logs.marks.labels import (
    MOST,
    NAMING_HEADINGS,
    NUMBERED,
    QUESTION_LABEL,
    names_no_question,
    names_work,
    series_of,
)
from orangecontrib.edm.core.logs.marks.layout import (
    ANSWERS,
    FULL,
    KEY,
    LEAVE_OUT,
    MARKS,
    QUESTION,
    QUIZ,
    Block,
    Question,
    Reply,
    runs,
)
from orangecontrib.edm.core.logs.marks.markbook_rows import sums_up
from orangecontrib.edm.core.logs.marks.students import asks_about_student
from orangecontrib.edm.core.logs.marks.worksheet import MARK, TIME
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import column_of, distinct, several
from orangecontrib.edm.core.tables.keys import answer_form
from orangecontrib.edm.core.tables.marks import (
    NUMBER,
    full_mark_in_heading,
    is_full_mark_label,
    read_marks,
    states_full_marks_of,
)
from orangecontrib.edm.core.tables.sheet import listed

NO_FULL_MARK = "it has no full mark, though other columns have"
NO_POINTS = "nobody has points for it, so it may be a poll"
NOT_MARKS = "it holds words, not marks"
#: A scale such as A+ to F has at most this many grades.
MOST_GRADES = 20
#: A question with no points is taken for a poll if all would get it wrong this seldom.
_CHANCE = 1e-4
#: The marks of fewer students than this can add up by chance.
_ENOUGH_STUDENTS = 10
_FIRST_NUMBER = re.compile(rf"\d{{1,3}}(?:,\d{{3}})+\.\d+|{NUMBER}|$")
_BARE_FULL_MARK = re.compile(rf"(.*\S)\s*(?:[(\[]({NUMBER})[)\]]|/({NUMBER})|[(\[]?%[)\]]?)")
_ABOUT_A_QUESTION = re.compile(
    r"(?i)([^\W\d]+\W?\d+)[\W_]+(total|time|rt|seconds|answer|response|key|feedback|comments?"
    r"|attempts|tries|hints|confidence|%)\W*"
)
_TICKED_OFF = re.compile(r"(?i)\b(done|checked|completed?|signed|submitted|handed in)\W*$")
#: Headings that may also be what a question is about.
_MAY_BE_TOPIC = re.compile(r"(?i)time|mean|median|averages?|sum|percent(ages?)?|position|number")


def find_questions(block: Block) -> None:
    """A platform's columns of marks or, in someone's own table, all that have no other role."""
    known = {question.column: question for question in block.questions}
    labelling = block.find(*NAMING_HEADINGS, "question", "skill") + condition_columns(block.heads)
    wanted = {*known} or {*block.span}.difference(labelling, *block.columns.values())
    wanted |= {column_of(block.heads, heading) for heading in several(block.choices.questions)}
    wanted = wanted.difference(block.said_columns).union(block.told(MARKS), block.told(ANSWERS))
    block.questions = [known.get(column) or Question(column) for column in sorted(wanted)]


def judge_questions(block: Block, skilled: Collection[str], keyed: Collection[str]) -> None:
    """Name the questions, and say of the others why they are not. Empty columns are dropped."""
    _name(block)
    rows, cells = block.body(), block.cells
    is_filled = cells.kinds[rows] >= MARK
    # A column in which everyone has an A is not one of absences, if others hold letters too.
    if block.rows[KEY] or keyed or "B" in cells.texts:
        is_filled |= (cells.texts == "A")[cells.codes[rows]]
    block.questions = [each for each in block.questions if is_filled[:, each.column].any()]
    if not block.questions:
        block.problem = f"{block.heads.name} has no marks."
        return
    columns = _Columns(block, rows, skilled, keyed)
    columns.rule_out(columns.stated == 0, "it is worth no points")
    if block.platform.zeros_are_ungraded:
        columns.rule_out_polls()
    if block.is_own or block.platform.has_totals:
        columns.rule_out_by_headings()
        columns.rule_out_words()
        columns.rule_out_totals()
    columns.rule_out_unstated()
    if block.is_own:
        columns.ask_about_odd_ones()


def _name(block: Block) -> None:
    """Give each question its name, and the full mark that a row, a column or its heading states."""
    questions = block.questions
    for question, text in zip(questions, block.labels(QUESTION), strict=True):
        question.text = question.text or text or block.headings[question.column]
    # A column such as "Q1 max" holds the full marks of the one before it.
    for before, question in pairwise(questions if block.is_own else ()):
        is_full = states_full_marks_of(question.text, before.text) or is_full_mark_label(
            question.text
        )
        if (
            is_full
            and question.column == before.column + 1
            and question.column not in block.said_columns
        ):
            before.beside[FULL] = question.column
    for question in questions:
        if block.said_columns.get(question.column + 1) == FULL:
            question.beside[FULL] = question.column + 1
    taken = {question.beside.get(FULL) for question in questions}
    questions[:] = [question for question in questions if question.column not in taken]

    repeats = len({question.text for question in questions}) < len(questions)
    line = "Row" if block.cells.is_turned else "Column"
    names = []
    for question, quiz in zip(questions, block.labels(QUIZ), strict=True):
        name = f"{quiz} {question.text}".strip() if repeats and question.text else question.text
        names.append(question.item or name or f"{line} {question.column + 1}")
    in_row, _ = read_marks(_FIRST_NUMBER.findall(text[:60])[0] for text in block.labels(FULL))
    for question, name, own in zip(questions, distinct(names), in_row, strict=True):
        in_heading = full_mark_in_heading(question.text) if block.is_own else np.nan
        stated = (each for each in (question.full_mark, own, in_heading) if each >= 0)
        question.item, question.full_mark = name, next(stated, np.nan)


class _Columns:
    """What the columns of a block's questions hold. Numbers are NaN where there are none.

    Attributes
    ----------
    codes, kinds, points : a row for each student.
    stated : the full mark that the table gives.
    scale : that, or the highest mark.
    is_said : whether the user has said that it is a question.
    is_listed : whether a Q-matrix or a key has it.
    is_meant : whether it is listed, or has a key in the table.
    is_in_series : whether it is such as "Q3", or such as "Lab 3" where there is a "Lab 2".
    is_misplaced : whether it stands among the questions, though its heading is such as "Age".
    is_left : whether no reason has been found against it yet.
    """

    def __init__(
        self, block: Block, rows: np.ndarray, skilled: Collection[str], keyed: Collection[str]
    ) -> None:
        self.block, self.questions, cells = block, block.questions, block.cells
        self.codes = cells.at(rows, [question.column for question in self.questions])
        self.kinds, self.points = cells.kind_of[self.codes], cells.points[self.codes]
        self.highest = np.fmax.reduce(self.points)
        if block.is_own:
            self._find_bare_full_marks()
            self._find_answers(keyed)
        self.stated = np.array([question.full_mark for question in self.questions])
        for index, question in enumerate(self.questions):
            if FULL in question.beside:
                beside = cells.codes[rows, question.beside[FULL]]
                self.stated[index] = np.fmax.reduce(cells.points[beside])
        self.scale = np.nan_to_num(np.fmax(self.stated, self.highest))
        series = [series_of(question.text) for question in self.questions]
        sizes = Counter(filter(None, series))
        self.is_in_series = _marked(each == "#" or sizes[each] > 1 for each in series)
        self.is_said = _marked(each.column in block.said_columns for each in self.questions)
        self.holds_answers = _marked(each.holds_answers for each in self.questions)
        listed_items = {*skilled, *keyed}
        self.is_listed = _marked(heading_key(each.item) in listed_items for each in self.questions)
        self.is_meant = self.is_listed | self.holds_answers
        self.is_misplaced = np.zeros_like(self.is_said)
        self.is_left = np.ones_like(self.is_said)

    def headed(self, test: Callable[[str], object]) -> np.ndarray:
        return _marked(test(question.text) for question in self.questions)

    def rule_out(self, marked: np.ndarray, reason: str) -> None:
        for index in np.flatnonzero(marked & self.is_left & ~self.is_said):
            self.questions[index].reason, self.is_left[index] = reason, False

    def rule_out_polls(self) -> None:
        """All of a small or weak class may well get a question wrong."""
        others, answers = self.points[:, self.highest > 0], (self.points >= 0).sum(axis=0)
        wrong = (others == 0).sum() / max(1, (others >= 0).sum())
        is_unlikely = (answers > 5) & (wrong**answers < _CHANCE)
        has_no_points = self.highest == 0
        self.rule_out(has_no_points & (is_unlikely | self.headed(asks_about_student)), NO_POINTS)
        kept = [self.questions[each].item for each in np.flatnonzero(self.is_left & has_no_points)]
        if kept:
            advice = "Nobody has points for these, so untick any that is a poll"
            self.block.notes.caution(f"{advice}: {listed(kept)}.")

    def rule_out_by_headings(self) -> None:
        # Where nearly all headings end in %, that is the unit, and marks no summary.
        unit = " ()[]%" if self.headed(lambda text: "%" in text[-2:]).mean() > MOST else ""
        is_other = self.headed(lambda text: names_no_question(text.rstrip(unit) or text))
        # Among topics, Time or Mean is one more if its marks are like theirs.
        is_like = (self.scale <= max(np.median(self.scale), 1)) & ~self._are_uneven()
        is_like &= self.is_in_series.mean() < 0.5
        is_other &= ~(is_like & self.headed(_MAY_BE_TOPIC.fullmatch))
        # So may Age or Notes be, if it stands between topics and does not follow each of them.
        self.is_misplaced = is_like & self._stand_once_between_topics(is_other)
        is_other &= ~(self.is_misplaced | self.is_meant)
        self.rule_out(is_other, "its heading names no question")
        # "Q1 time" is no question if there is a "Q1 mark" too.
        starts = Counter(re.sub(r"(?s)(?<=\d)\D.*", "", each.text) for each in self.questions)
        matches = (_ABOUT_A_QUESTION.fullmatch(each.text[:200]) for each in self.questions)
        is_aside = _marked(match and starts[match[1]] > 1 for match in matches)
        self.rule_out(is_aside & ~self.is_meant, "other columns hold that question's marks")

    def _stand_once_between_topics(self, is_other: np.ndarray) -> np.ndarray:
        """Which of these columns hold numbers, under a heading of their own, between topics."""
        has_numbers = ~np.isnan(self.highest)
        is_topic = ~is_other & has_numbers
        topics_before = np.cumsum(is_topic)
        is_between = (topics_before > 0) & (topics_before < is_topic.sum())
        times_met = Counter(question.text for question in self.questions)
        is_unique = self.headed(lambda text: times_met[text] == 1)
        return is_other & has_numbers & is_between & is_unique

    def rule_out_words(self) -> None:
        """Columns of words are grades, or answers, if several draw on one short list."""
        block, is_open = self.block, self.is_left & ~self.is_meant
        marks = (self.kinds == MARK).sum(axis=0)
        is_worded = ((self.kinds > MARK).sum(axis=0) > marks) | (marks == 0)
        has_dates = (self.kinds == TIME).any(axis=0) & is_open
        if (has_dates & (self.is_in_series | ~is_worded)).any() or has_dates.mean() > MOST:
            address = block.on_sheet(columns=[self.questions[has_dates.argmax()].column]).address()
            block.problem = (
                f"{block.heads.name}, {address}: a spreadsheet seems to have turned marks such as "
                "3/5 into dates. Type them again as plain numbers, with a row 'Out of'."
            )
        lists = {each: {*self.codes[:, each]} - {0} for each in np.flatnonzero(is_worded & is_open)}
        counts = Counter(chain(*lists.values()))
        is_graded = np.zeros_like(is_worded)
        for index, own in lists.items():
            is_graded[index] = 2 * sum(counts[code] > 1 for code in own) >= len(own) <= MOST_GRADES
        is_graded &= self.is_in_series | (is_graded.sum() > min(2, (is_open & ~is_worded).sum()))
        is_labelled = self.headed(QUESTION_LABEL.match)
        if block.choices.correct is not None:
            is_graded |= is_labelled
        else:
            # Among numbers, in a form or below a question's wording, "False" is what was answered.
            has_no_numbers = np.isnan(self.highest)
            is_asked = self.headed(lambda text: text.endswith("?")) | (0 in block.find("timestamp"))
            is_rare = (has_no_numbers & is_open).sum() < is_open.sum() / 2
            is_worded |= has_no_numbers & ~is_labelled & (is_asked | is_rare)
            # So are fractions such as 3/4 and 1/2: as marks, they would be out of one number.
            out_of = block.cells.out_of[self.codes[:100]]
            is_worded |= np.fmin.reduce(out_of) < np.fmax.reduce(out_of)
        self.rule_out(is_worded & ~(is_graded | self.is_meant | (self.stated > 0)), NOT_MARKS)

    def rule_out_totals(self) -> None:
        """A total is of all the other columns, or of those since the last total."""
        count = len(self.points)
        is_serial = (np.diff(self.points[:100], axis=0) == 1).all(axis=0) & (count > 4)
        self.rule_out(is_serial & ~self.is_in_series & ~(self.stated > 0), "it numbers the rows")
        are_stated = (self.stated > 0)[self.is_left].all()
        values = np.vstack([self.points, self.stated]).T if are_stated else self.points.T
        places, start = np.arange(len(values)), 0
        may_be_total = ~(self.headed(NUMBERED.match) | self.is_meant)
        is_uneven = self._are_uneven()
        for index in np.flatnonzero(may_be_total):
            is_other = self.is_left & (places != index)
            is_large = self.scale[index] > self.scale[is_other & (places < index)].max(initial=1)
            # Few marks may add up by chance, unless they are on a scale of their own.
            is_unlike = (is_large or is_uneven[index]) and not self.is_in_series[index]
            is_telling = count >= _ENOUGH_STUDENTS and len({*self.codes[:, index]}) > 2
            is_recent = is_other & (places >= start) & (places < index)
            for parts in (is_recent, is_other) if is_unlike or is_telling else ():
                # A few students are enough to see that a column is no total.
                few = slice(3 * _ENOUGH_STUDENTS)
                if parts.sum() > 1 and sums_up(values[index, few], values[parts, few]):
                    self.rule_out(places == index, "it is the sum or mean of other columns")
            if not self.is_left[index]:
                start = index

    def rule_out_unstated(self) -> None:
        is_stated = self.is_left & (self.stated > 0)
        if 2 * is_stated.sum() >= self.is_left.sum() or (is_stated & self.is_in_series).any():
            is_lacking = np.isnan(self.stated) & ~self.holds_answers
            for index in np.flatnonzero(is_lacking):
                is_lacking[index] = np.isnan(self.block.cells.out_of[self.codes[:, index]]).all()
            self.rule_out(is_lacking, NO_FULL_MARK)

    def ask_about_odd_ones(self) -> None:
        """About a column outside the series that others form, or on a scale of its own."""
        is_left, scale = self.is_left, self.scale
        is_numbered, is_headed = self.headed(NUMBERED.match), self.headed(bool)
        # A Final Exam is in place beside Quiz 1 and Quiz 2. Beside Q1 and Q2 it is not, nor is AO1.
        are_numbered = (is_left & is_numbered).sum() > (is_left & self.is_in_series).sum() / 2
        is_usual = is_numbered if are_numbered else self.is_in_series
        is_single = is_left & ~(is_usual | self.is_listed | self.is_said)
        is_work = self.headed(names_work)
        has_series = (is_left & is_usual).sum() >= max(2, is_single.sum() / 2)
        is_odd = has_series & (are_numbered | ~is_work) | self.headed(_TICKED_OFF.search)
        is_odd |= ~is_headed & (is_headed & is_left).any()
        is_odd |= self.is_misplaced
        # A total of the best few is worth about as much as all the others together.
        is_odd |= (scale > 0.4 * scale[is_left].sum()) & (is_left.sum() > 3) & ~is_work
        for trait in ((self.highest > 1) & np.isnan(self.stated), self._are_uneven()):
            is_odd |= trait & (3 * (trait & is_left).sum() <= is_left.sum())
        odd = {
            self.questions[i].column: self.questions[i] for i in np.flatnonzero(is_odd & is_single)
        }
        for run in runs([*odd]):
            names = listed(f"'{odd[column].item}'" for column in run)
            for column in run:
                odd[column].doubt = self.block.doubt(
                    self.block.on_sheet(columns=run),
                    f"Unlike the other questions: {names}. Is that a question too?",
                    Reply("A question", MARKS),
                    LEAVE_OUT,
                )

    def _are_uneven(self) -> np.ndarray:
        """Mark the columns with fractions other than halves, as means have."""
        return (self.points[:100] % 0.5 > 0).any(axis=0)

    def _find_bare_full_marks(self) -> None:
        """Take a full mark from headings such as "Q1 (4)", "Q1/4" and "Quiz 1 (%)".

        The marks must bear it out, since the 4 could be an ID or a date, and a spreadsheet may
        hold percentages as shares.
        """
        matches = [_BARE_FULL_MARK.fullmatch(question.text[-200:]) for question in self.questions]
        full = as_numbers([match[2] or match[3] or "100" if match else "" for match in matches])
        stems = [match[1] for match in matches if match]
        is_known = ~np.isnan(full + self.highest)
        highest, stated = self.highest[is_known], full[is_known]
        fits = (highest <= stated).all() and (highest > 1).any()
        if fits and (2 * highest >= stated).mean() > MOST and len({*stems}) == len(stems):
            for question, own in zip(self.questions, full, strict=True):
                question.full_mark = own if np.isnan(question.full_mark) else question.full_mark

    def _find_answers(self, keyed: Collection[str]) -> None:
        """A row of right answers may also stand above marks. Then few seem to have given them."""
        block, keys = self.block, self.block.labels(KEY)
        is_given = []
        for index in np.flatnonzero(_marked(keys)):
            given = {*map(answer_form, block.cells.texts[np.unique(self.codes[:, index])])}
            is_given.append(answer_form(keys[index]) in given or self.kinds[:, index].max() > MARK)
        are_answers = 2 * sum(is_given) > len(is_given) or KEY in block.said_rows.values()
        for row in block.rows[KEY][1:] if are_answers else ():
            # A second key that fills most cells is rather for another version of the test.
            is_full = np.count_nonzero(block.cells.codes[row]) > len(keys) / 2
            if is_full and row not in block.said_rows:
                block.ask(
                    block.on_sheet([row]),
                    "Are these answers right too, for every student? If they are for another "
                    "version of the test, put each version on a sheet of its own.",
                    Reply("Right too", KEY),
                    LEAVE_OUT,
                )
        for question, key in zip(self.questions, keys, strict=True):
            has_key = key and are_answers and not names_no_question(question.text)
            guess = ANSWERS if has_key or heading_key(question.item) in keyed else ""
            question.holds_answers = block.said_columns.get(question.column, guess) == ANSWERS


def _marked(flags: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(bool, flags), dtype=bool)
