"""How well each question of a quiz works."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api.logs.step_table import recount_opportunities
from orangecontrib.edm.api.steps import (
    OUTCOME_VALUES,
    as_step_table,
    find_column,
    outcome_variable,
    require_column,
)
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.tables import TableLike, make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.step_log import QUIZ
from orangecontrib.edm.core.students import questions
from orangecontrib.edm.core.students.questions import FEWEST_TO_JUDGE, FLAGS, QuestionStatistics
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.students.wrong_answers.given import as_compared
from orangecontrib.edm.core.tables.coded import positions
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Chart
from orangecontrib.edm.reports.questions import question_chart, summary


def question_table(steps: TableLike) -> Table:
    """A row for each question: its difficulty, its discrimination and any "Flag" in words.

    Where the steps have a column Answer, "Suggested Key" names the answer that is likelier to be
    right than the one that was marked right.

    `attributes["reliability"]` is that of all the questions together. With a "Quiz" column,
    `attributes["reliability_by_quiz"]` has each quiz's own.

    Examples
    --------
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"))
    >>> questions = to_frame(question_table(steps))
    >>> list(questions["Item"][questions["Flag"] == "may be miskeyed"])
    ['Quiz 5 Q3']
    """
    return check_questions(steps).table()


@dataclass(frozen=True)
class QuestionCheck:
    data: Table
    steps: Steps
    statistics: QuestionStatistics
    reliability_by_quiz: dict[str, float]
    notes: list[str]

    def table(self, *, flagged_first: bool = False) -> Table:
        found = self.statistics
        assert self.steps.items is not None
        example = np.zeros(len(found.names), dtype=np.intp)
        example[self.steps.items.codes] = np.arange(len(self.steps))
        rows = self._order(flagged_first)
        notes = np.array(["", "too few students to judge"], dtype=object)
        columns = {
            "Item": found.names,
            "Flag": found.flags(),
            "Suggested Key": found.suggested_key,
            "Students": found.students,
            ContinuousVariable("Mean Score", 2): found.mean_score,
            ContinuousVariable("Difficulty", 2): found.difficulty,
            ContinuousVariable("Discrimination", 2): found.discrimination,
            ContinuousVariable("Low", 2): found.low,
            ContinuousVariable("High", 2): found.high,
            "KCs": kc_lists(self.steps, example),
            "Note": notes[(found.students < FEWEST_TO_JUDGE).astype(int)],
        }
        table = make_table("Questions", {key: each[rows] for key, each in columns.items()})
        table.attributes["reliability"] = found.reliability
        table.attributes["reliability_by_quiz"] = self.reliability_by_quiz
        return table

    def summary(self) -> str:
        return summary(self.statistics, self.reliability_by_quiz)

    def chart(self) -> Chart:
        """Its dots' keys are the rows of the table that has the flagged questions first."""
        return question_chart(self.statistics, self._order(flagged_first=True))

    def _order(self, flagged_first: bool) -> np.ndarray:
        named = np.flatnonzero(self.statistics.names != "")
        if not flagged_first:
            return named
        gravity = positions(self.statistics.flags()[named], np.array([*FLAGS, ""]))
        return named[np.argsort(gravity, kind="stable")]

    def without(self, items: list[str]) -> Table:
        """The steps without these questions, and with their opportunities counted again."""
        assert self.steps.items is not None
        unwanted = set(items)
        is_out = np.array([name in unwanted for name in self.steps.items.names])
        if not is_out.any():
            return self.data
        kept = self.data[~is_out[self.steps.items.codes]]
        return recount_opportunities(kept) if len(kept) else kept

    def marked_again(self, keys: Mapping[str, str]) -> Table:
        """The steps, with each of these questions marked by the answer that is given for it."""
        if not keys:
            return self.data
        items, answers = self.steps.items, self.steps.answers
        if answers is None:
            raise InputError("The data has no column 'Answer', so it cannot be marked again.")
        assert items is not None
        unknown = keys.keys() - set(items.names)
        if unknown:
            raise InputError(f"The data has no question {listed(sorted(unknown))}.")
        rows = np.flatnonzero(np.isin(items.cells(), list(keys)) & ~answers.is_blank())
        asked = zip(items.cells()[rows], answers.cells()[rows], strict=True)
        is_right = np.array([as_compared(keys[item]) == as_compared(text) for item, text in asked])
        data = self.data.copy()
        outcome = outcome_variable(data.domain)
        score = find_column(data.domain, "score")
        with data.unlocked():
            data.Y[rows] = [outcome.to_val(OUTCOME_VALUES[int(right)]) for right in is_right]
            if score is not None and score.is_continuous:
                scores = data.get_column(score, copy=True)
                scores[rows] = is_right
                data.set_column(score, scores)
        return data

    @cached_property
    def signatures(self) -> dict[str, str]:
        """For each question, a text that differs when another question comes under its name."""
        steps, names = self.steps, self.statistics.names
        assert steps.items is not None
        digests = (sha256(name.encode(errors="replace")).digest() for name in steps.students.names)
        weights = np.array([int.from_bytes(digest[:2]) for digest in digests])
        # Only a sum is kept, so that it gives away nobody's answer.
        terms = weights[steps.students.codes] * np.nan_to_num(1 + np.round(100 * steps.score))
        sums = np.bincount(steps.items.codes, terms) % 99_991
        return {name: f"{total:.0f}" for name, total in zip(names, sums, strict=True)}


def check_questions(steps: TableLike) -> QuestionCheck:
    """As `question_table`, with a summary, and the steps with questions left out or marked again.

    Examples
    --------
    >>> check = check_questions(read_step_log(sample_path("simulated_term.xlsx")))
    >>> print(check.summary())
    Check the answer key of 'Quiz 5 Q3'...
    >>> kept = check.without(["Quiz 5 Q3"])
    """
    data = as_step_table(steps)
    require_column(data.domain, "item")
    coded = coded_steps(data, history=True)
    rows = questions.first_answers(coded)
    if not len(rows):
        raise InputError("The data has no marked answer with a student and a question.")
    others = counted(len(coded) - len(rows), "row")
    note = f"Only a student's first marked answer to a question counts here, which leaves {others}."
    notes = [note] if len(rows) < len(coded) else []
    by_quiz = {}
    if QUIZ in data.domain:
        by_quiz = questions.reliability_by_quiz(coded, rows, text_column(data, QUIZ))
    return QuestionCheck(data, coded, questions.question_statistics(coded, rows), by_quiz, notes)


def kc_lists(steps: Steps, rows: np.ndarray) -> np.ndarray:
    """The KCs of the steps in these rows, as texts."""
    _, first, place = np.unique(steps.kcs.cell[rows], return_index=True, return_inverse=True)
    kcs, _ = steps.kcs.take(rows[first])
    lists = np.split(kcs.names[kcs.codes], np.cumsum(kcs.counts)[:-1])
    return np.array([", ".join(names) for names in lists], dtype=object)[place]
