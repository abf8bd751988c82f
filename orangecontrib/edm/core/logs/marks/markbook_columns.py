"""A markbook's columns: what they are called, their full marks, and which are no questions."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from orangecontrib.edm.core.logs.datashop.export import condition_columns
from orangecontrib.edm.core.logs.marks import labels
from orangecontrib.edm.core.logs.marks import layout as roles
from orangecontrib.edm.core.logs.marks.choices import StepLogChoices
from orangecontrib.edm.core.logs.marks.layout import Block, Question, Reply, runs
from orangecontrib.edm.core.logs.marks.students import asks_about_student
from orangecontrib.edm.core.logs.marks.worksheet import MARK, TIME
from orangecontrib.edm.core.tables import marks as written
from orangecontrib.edm.core.tables.cells import as_numbers
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.headings import column_of, distinct, several
from orangecontrib.edm.core.tables.keys import answer_form
from orangecontrib.edm.core.tables.sheet import listed

NO_FULL_MARK = "it has no full mark, though other columns have"
NO_POINTS = "nobody has points for it, so it may be a poll"
NOT_MARKS = "it holds words, not marks"
#: A scale such as A+ to F has at most this many grades.
MOST_GRADES = 20
#: A question with no points is taken for a poll if all would get it wrong this seldom.
_CHANCE = 1e-4
#: The marks of fewer students than this can add up, or go together, by chance.
_ENOUGH_STUDENTS = 10
#: Correlations with the sum of the other columns: of a rounded mean, and of a total of most of
#: them. Our own choice; a real question seldom reaches the second.
_LIKE_A_MEAN, _LIKE_A_TOTAL = 0.998, 0.8
_BARE_FULL_MARK = re.compile(rf"(.*\S)\s*(?:[(\[]({written.NUMBER})[)\]]|/({written.NUMBER}))")
_ABOUT_A_QUESTION = re.compile(
    r"(?i)([^\W\d]+\W?\d+)[\W_]+"
    r"(total|time|seconds|answer|response|key|feedback|comments?|attempts|tries|hints)\W*"
)


def find_questions(block: Block, choices: StepLogChoices) -> None:
    """A platform's columns of marks or, in someone's own table, all that have no other role."""
    known = {question.column: question for question in block.questions}
    naming = block.heads.find_all(*labels.NAMING_HEADINGS, "question", "skill")
    taken = {*chain(*block.columns.values(), naming, condition_columns(block.heads))}
    wanted = ({*known} or {*block.span} - taken) - {*block.said_columns}
    wanted |= {column_of(block.heads, label) for label in several(choices.questions)}
    wanted |= {*block.said(roles.MARKS), *block.said(roles.ANSWERS)}
    block.questions = [known.get(column) or Question(column) for column in sorted(wanted)]


def judge_questions(
    block: Block, choices: StepLogChoices, skilled: Collection[str], keyed: Collection[str]
) -> None:
    """Name the questions, and say of the others why they are not. Empty columns are dropped."""
    _name(block)
    rows, cells = block.body(), block.cells
    is_filled = cells.kinds[rows] >= MARK
    # A column in which everyone has an A is not one of absences, if others hold letters too.
    if block.rows[roles.KEY] or keyed or "B" in cells.texts:
        is_filled |= (cells.texts == "A")[cells.codes[rows]]
    is_filled = is_filled.any(axis=0)
    block.questions = [question for question in block.questions if is_filled[question.column]]
    if not block.questions:
        block.problem = f"{block.heads.name} has no marks."
        return
    columns = _Columns(block, rows, skilled, keyed)
    for is_ruled_out, reason in columns.reasons(choices):
        for index in np.flatnonzero(is_ruled_out & columns.is_left & ~columns.is_said):
            block.questions[index].reason, columns.is_left[index] = reason, False
    if not block.platform.name:
        columns.ask_about_odd_ones()


def _name(block: Block) -> None:
    """Give each question its name, and the full mark that a row, a column or its heading states."""
    questions, is_own = block.questions, not block.platform.name
    for question, text in zip(questions, block.labels(roles.QUESTION), strict=True):
        question.text = question.text or text or block.headings[question.column]
    for before, question in pairwise(questions if is_own else ()):
        is_next = question.column == before.column + 1 and question.column not in block.said_columns
        is_full = written.states_full_marks_of(question.text, before.text or "\0")
        if is_next and (is_full or written.is_full_mark_label(question.text)):
            before.beside[roles.FULL] = question.column
    for column in block.said(roles.FULL):
        for question in [each for each in questions if each.column < column][-1:]:
            question.beside[roles.FULL] = column
    taken = {column for question in questions for column in question.beside.values()}
    questions[:] = [question for question in questions if question.column not in taken]

    repeats = len({question.text for question in questions}) < len(questions)
    line = "Row" if block.cells.is_turned else "Column"
    names = distinct(
        each.item
        or (each.text and f"{quiz * repeats} {each.text}".strip())
        or f"{line} {each.column + 1}"
        for each, quiz in zip(questions, block.labels(roles.QUIZ), strict=True)
    )
    for question, name, text in zip(questions, names, block.labels(roles.FULL), strict=True):
        number = re.search(r"\d{1,3}(,\d{3})+\.\d+|" + written.NUMBER, text[:60])
        in_row = written.read_marks([number[0]])[0][0] if number else np.nan
        in_heading = written.full_mark_in_heading(question.text) if is_own else np.nan
        stated = (each for each in (question.full_mark, in_row, in_heading) if each >= 0)
        question.item, question.full_mark = name, next(stated, np.nan)


class _Columns:
    """What the columns of a block's questions hold. Numbers are NaN where there are none.

    Attributes
    ----------
    codes, kinds, points : a row for each student.
    marks, words : how many cells are of each kind.
    stated : the full mark that the table gives.
    is_said : whether the user has said that it is a question.
    is_listed : whether a Q-matrix or a key has it.
    is_in_series : whether it is such as "Q3", or such as "Lab 3" where there is a "Lab 2".
    is_left : whether no reason has been found against it yet.
    """

    def __init__(
        self, block: Block, rows: np.ndarray, skilled: Collection[str], keyed: Collection[str]
    ) -> None:
        self.block, self.questions, cells = block, block.questions, block.cells
        self.places = [question.column for question in self.questions]
        area = np.ix_(rows, self.places)
        self.codes, self.kinds = cells.codes[area], cells.kinds[area]
        self.points = cells.numbers[0][self.codes]
        self.highest = np.fmax.reduce(self.points)
        self.marks, self.words = (self.kinds == MARK).sum(axis=0), (self.kinds > MARK).sum(axis=0)
        if not block.platform.name:
            self._find_bare_full_marks()
            self._find_answers(keyed)
        self.stated = np.array([question.full_mark for question in self.questions])
        for index, question in enumerate(self.questions):
            if roles.FULL in question.beside:
                self.stated[index] = np.fmax.reduce(
                    block.points(rows, [question.beside[roles.FULL]]), None
                )
        series = [labels.series_of(question.text) for question in self.questions]
        sizes = Counter(series)
        self.is_in_series = _marked(each == "#" or (each and sizes[each] > 1) for each in series)
        self.is_said = _marked(column in block.said_columns for column in self.places)
        self.is_listed = _marked(
            question.holds_answers or heading_key(question.item) in skilled
            for question in self.questions
        )
        self.is_left = np.ones(len(series), dtype=bool)

    def headed(self, test: Callable[[str], object]) -> np.ndarray:
        return _marked(test(question.text) for question in self.questions)

    def reasons(self, choices: StepLogChoices) -> Iterator[tuple[np.ndarray, str]]:
        """Each rule's columns and reason. The caller takes those from `is_left` before the next."""
        platform, points, is_stated = self.block.platform, self.points, self.stated > 0
        yield self.stated == 0, "it is worth no points"
        if platform.zeros_are_ungraded:
            # All of a small or weak class may well get a question wrong.
            others = points[:, self.highest > 0]
            wrong = (others == 0).sum() / max(1, (others >= 0).sum())
            is_unlikely = (self.marks > 5) & (wrong**self.marks < _CHANCE)
            yield (self.headed(asks_about_student) | is_unlikely) & (self.highest == 0), NO_POINTS
            kept = listed(
                self.questions[i].item for i in np.flatnonzero(self.is_left & (self.highest == 0))
            )
            if kept != "none":
                self.block.caution = (
                    f"Nobody has points for these, so untick any that is a poll: {kept}."
                )
        if not platform.name or platform.has_totals:
            is_graded = self._are_grades()
            yield (
                self._is_named_otherwise(is_graded) & ~self.is_listed,
                "its heading names no question",
            )
            yield self._is_aside() & ~self.is_listed, "other columns hold that question's marks"
            self._refuse_dates()
            is_meant = is_graded | self.is_listed | is_stated
            if choices.correct is not None:
                is_meant |= self.headed(labels.is_question_label)
            else:
                yield self._holds_raw_answers() & ~is_meant, NOT_MARKS
            yield (self.marks <= self.words) & ~is_meant, NOT_MARKS
            yield self._is_sum(), "it is the sum of other columns"
            is_mean = self._closeness() > _LIKE_A_MEAN
            yield (
                is_mean,
                "it is the mean or percentage of others",
            )
            is_serial = (np.arange(1, len(points) + 1) == points.T).all(axis=1) & (len(points) > 4)
            yield is_serial & ~self.is_in_series & ~is_stated, "it numbers the rows"
        are_most = 2 * (self.is_left & is_stated).sum() >= self.is_left.sum()
        if are_most or (self.is_left & is_stated & self.is_in_series).any():
            out_of = np.fmax.reduce(self.block.cells.numbers[1][self.codes])
            has_answers = _marked(question.holds_answers for question in self.questions)
            yield np.isnan(self.stated) & np.isnan(out_of) & ~has_answers, NO_FULL_MARK

    def ask_about_odd_ones(self) -> None:
        """About a column outside the series that others form, or one that follows their sum."""
        is_single = self.is_left & ~self.is_in_series & ~self.is_listed & ~self.is_said
        if not is_single.any():
            return
        in_series = (self.is_left & self.is_in_series).sum()
        # A Final Exam is in place beside Quiz 1 and Quiz 2, but not beside Q1 and Q2.
        is_work = self.headed(labels.names_work)
        are_numbered = (self.is_left & self.headed(labels.is_numbered)).sum() > in_series / 2
        is_odd = (in_series >= max(2, is_single.sum() / 2)) & (are_numbered | ~is_work)
        is_odd |= ~self.headed(bool) & (self.headed(bool) & self.is_left).any()
        is_odd |= self._closeness() > np.where(is_work, _LIKE_A_MEAN, _LIKE_A_TOTAL)
        is_odd |= (
            (self.highest > 1)
            & np.isnan(self.stated)
            & ((self.highest[self.is_left] > 1).mean() < 0.5)
        )
        by_column = {
            self.places[index]: self.questions[index]
            for index in np.flatnonzero(is_odd & is_single)
        }
        for run in runs([*by_column]):
            names = listed(f"'{by_column[column].item}'" for column in run)
            asked = f"Unlike the other questions: {names}. Is that a question too?"
            replies = Reply("A question", roles.MARKS), Reply("Leave out", roles.LEFT_OUT)
            for column in run:
                by_column[column].doubt = self.block.doubt(
                    self.block.on_sheet(columns=run), asked, *replies
                )

    def _find_bare_full_marks(self) -> None:
        """The 4 of "Q1 (4)" or "Q1/4" could be an ID or a date, so the marks must bear it out."""
        matches = [_BARE_FULL_MARK.fullmatch(question.text[-200:]) for question in self.questions]
        full = as_numbers([match[2] or match[3] if match else "" for match in matches])
        stems = [match[1] for match in matches if match]
        is_known = ~np.isnan(full + self.highest)
        highest, stated = self.highest[is_known], full[is_known]
        fits = (highest <= stated).all() and (highest > 1).any()
        if fits and (2 * highest >= stated).mean() > 0.75 and len({*stems}) == len(stems):
            for question, own in zip(self.questions, full, strict=True):
                question.full_mark = own if np.isnan(question.full_mark) else question.full_mark

    def _find_answers(self, keyed: Collection[str]) -> None:
        """A row of right answers may also stand above marks. Then few seem to have given them."""
        block = self.block
        keys = block.labels(roles.KEY, separator="\0")
        is_given = []
        for index in np.flatnonzero(_marked(keys)):
            given = {*map(answer_form, block.cells.texts[np.unique(self.codes[:, index])])}
            is_given.append(self.words[index] or given & {*answer_form(keys[index]).split("\0")})
        are_answers = (
            2 * _marked(is_given).sum() > len(is_given) or roles.KEY in block.said_rows.values()
        )
        for question, key in zip(self.questions, keys, strict=True):
            has_key = key and are_answers and not labels.names_no_question(question.text)
            guess = roles.ANSWERS if has_key or heading_key(question.item) in keyed else ""
            question.holds_answers = block.said_columns.get(question.column, guess) == roles.ANSWERS

    def _are_grades(self) -> np.ndarray:
        """Columns of words are grades, or answers, if they draw on one short list."""
        is_worded = (self.words >= self.marks) & ~(self.kinds == TIME).any(axis=0)
        lists = {
            index: {*self.codes[:, index].tolist()} - {0} for index in np.flatnonzero(is_worded)
        }
        counts = Counter(chain(*lists.values()))
        is_graded = np.zeros_like(is_worded)
        for index, own in lists.items():
            is_graded[index] = 2 * sum(counts[code] > 1 for code in own) >= len(own) <= MOST_GRADES
        is_plain = ~self.headed(labels.names_no_question)
        are_most = (is_graded & is_plain).sum() > min(2, (~is_worded & is_plain).sum())
        return is_graded & (are_most | (self.is_in_series & is_plain))

    def _is_named_otherwise(self, is_graded: np.ndarray) -> np.ndarray:
        """Among topics, Time or Mean is one more if its marks are like theirs."""
        is_right_or_wrong = (self.highest == 1) & ~(self.points % 1 > 0).any(axis=0)
        is_like = (
            is_graded | is_right_or_wrong | (self.stated <= np.median(np.nan_to_num(self.stated)))
        )
        is_topic = is_like & self.headed(labels.may_be_topic) & (self.is_in_series.mean() < 0.5)
        return self.headed(labels.names_no_question) & ~is_topic

    def _is_aside(self) -> np.ndarray:
        """Mark those such as "Q1 time" and "Q1 total", where that question has other columns."""
        starts = Counter(re.sub(r"(?s)(?<=\d)\D.*", "", each.text) for each in self.questions)
        matches = (_ABOUT_A_QUESTION.fullmatch(each.text) for each in self.questions)
        return _marked(match and starts[match[1]] > 1 for match in matches)

    def _refuse_dates(self) -> None:
        has_dates = (self.kinds == TIME).any(axis=0) & self.is_left & ~self.is_listed
        are_all = has_dates.sum() > 2 and not self.marks[self.is_left].any()
        for index in np.flatnonzero(
            has_dates & (self.headed(labels.is_numbered) | (self.marks > 0) | are_all)
        )[:1]:
            address = self.block.on_sheet(columns=[self.places[index]]).address()
            self.block.problem = (
                f"{self.block.heads.name}, {address}: a spreadsheet seems to have turned marks "
                "such as 3/5 into dates. Type them again as plain numbers, with a row 'Out of'."
            )

    def _holds_raw_answers(self) -> np.ndarray:
        """Among numbers, in a form or below a question's wording, "False" is what was answered."""
        is_worded = self.headed(lambda name: name.endswith("?"))
        has_numbers = ~np.isnan(self.highest)
        is_among_numbers = has_numbers[self.is_left].sum() > self.is_left.sum() / 2
        is_form = heading_key(self.block.headings[0]) == "timestamp" or self.words[is_worded].any()
        is_words = ~has_numbers & ~self.headed(labels.is_question_label)
        # Fractions such as 3/4 and 1/2 are answers too: as marks, they would be out of one number.
        out_of = self.block.cells.numbers[1][self.codes[: _ENOUGH_STUDENTS * 10]]
        are_fractions = np.fmin.reduce(out_of) < np.fmax.reduce(out_of)
        return (is_words & (is_worded | is_among_numbers | is_form)) | are_fractions

    def _is_sum(self) -> np.ndarray:
        """Mark the columns that add up two or more next to them, in marks and full marks."""
        are_stated = (self.stated > 0)[self.is_left].all()
        may_be = (self.highest > 1) & ~self.is_listed & ~self.headed(labels.is_numbered)
        may_be &= ~self.is_in_series | (len(self.points) > _ENOUGH_STUDENTS)
        may_be &= are_stated | ~self.is_in_series | (np.fmin.reduce(self.points) < self.highest)
        is_sum = np.zeros_like(may_be)
        if not may_be.any():
            return is_sum
        # Columns with equal weighted sums are equal, so running sums find every run in one pass.
        points = np.nan_to_num(np.vstack([self.points, self.stated * are_stated])).clip(-1e4, 1e4)
        weights = np.random.default_rng(0).integers(1, 1 << 20, len(points))
        sums = weights @ np.round(points * 100).astype(np.int64)
        left = np.flatnonzero(self.is_left & (sums != 0))
        for order in (left, left[::-1]):
            running, counts = 0, {0: 0}  # how many columns each running sum has
            for index in order[~is_sum[order]]:
                start = counts.get(running - int(sums[index]), len(sums))
                is_sum[index] = may_be[index] and counts[running] - start >= 2
                if not is_sum[index]:
                    counts[running + int(sums[index])] = counts[running] + 1
                    running += int(sums[index])
        return is_sum

    def _closeness(self) -> np.ndarray:
        """For a column on a scale of its own, its correlation with the sum of the usual ones."""
        closeness, scale = np.zeros(len(self.places)), np.fmax(self.stated, self.highest)
        is_single = self.is_left & ~self.is_in_series & ~self.is_listed & (scale > 0)
        if not is_single.any():
            return closeness
        is_uneven = (self.points % 0.5 > 0).any(axis=0)
        is_own = scale > 2 * np.median(np.nan_to_num(scale[self.is_left]))
        is_own |= is_uneven & (is_uneven[self.is_left].mean() < 0.5)
        sums = np.nan_to_num(self.points) @ (self.is_left & ~(is_single & is_own))
        for index in np.flatnonzero(is_single):
            own = self.points[:, index]
            known = own >= 0
            others = sums - np.nan_to_num(own) * ~is_own[index]
            if min(len({*own[known]}), len({*others[known]})) > 2 and self.is_left.sum() > 2:
                found = np.corrcoef(own[known], others[known])[0, 1]
                is_telling = is_own[index] or (
                    found > _LIKE_A_MEAN and known.sum() >= _ENOUGH_STUDENTS
                )
                closeness[index] = found * is_telling
        return closeness


def _marked(flags: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(bool, flags), dtype=bool)
