"""Tracing mastery, and its tables."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from orangecontrib.edm.api.logs.step_table import SkippedRowsWarning
from orangecontrib.edm.api.steps import as_step_table, read_labels
from orangecontrib.edm.api.students.coding import coded_steps
from orangecontrib.edm.api.students.model import StudentModel, UnseenWarning
from orangecontrib.edm.api.students.questions import kc_lists
from orangecontrib.edm.api.students.tracing import LevelsLearner
from orangecontrib.edm.api.tables import TableLike, as_table, make_table, text_column, whole_number
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.mastery import advice, weeks
from orangecontrib.edm.core.students.mastery.advice import HeldMisconception
from orangecontrib.edm.core.students.mastery.knowledge import (
    Knowledge,
    Status,
    check_size,
    knowledge,
    status_of,
)
from orangecontrib.edm.core.students.questions import first_answers, question_statistics
from orangecontrib.edm.core.students.steps import Steps
from orangecontrib.edm.core.tables.coded import Coded, positions
from orangecontrib.edm.core.tables.sheet import listed
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.mastery import wording
from orangecontrib.edm.reports.mastery.wording import STATUSES, TRENDS
from orangecontrib.edm.reports.questions import describe_miskeyed

GROUP_SIZE = 6
MISCONCEPTION = "Misconception"
HELD_FROM = 0.5  # the probability from which a student is taken to hold a misconception
_CHANCES = "Chance Known", "Low", "High"
_COUNTS = "Right", "Opportunities", "Opportunities Needed", "Over-practice", "Wheel-spinning"


def mastery(model: StudentModel | None, steps: TableLike, threshold: float | None = None) -> Table:
    """A row for each student and KC: the chance of knowing it now, its status, and the evidence.

    With no model, Levels is fitted to the steps. With no threshold, the model's own is used.
    `trace_mastery` gives the other tables.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> table = to_frame(mastery(None, steps)).set_index(["Student", "KC"])
    >>> table["Status"]["Pupil 15", "fractions"]
    'needs help'
    """
    traced = trace_mastery(model, steps, threshold)
    traced.warn()
    return traced.table()


def trace_mastery(
    model: StudentModel | None,
    steps: TableLike,
    threshold: float | None = None,
    progress: Progress = no_progress,
    *,
    misconceptions: TableLike | None = None,
) -> "Mastery":
    """As `mastery`, with tables by KC, student and quiz, the items to practise next, and groups.

    Parameters
    ----------
    misconceptions : a table with the columns Student, Misconception, Probability and perhaps Hint,
        as from `wrong_answers`. Those that a student probably holds go on their page.

    Examples
    --------
    >>> skills = sample_path("simulated_term_skills.csv")
    >>> steps = read_step_log(sample_path("simulated_term.xlsx"), q_matrix=skills)
    >>> traced = trace_mastery(None, steps)
    >>> len(traced.student_table()), len(traced.change_table(since="Quiz 6"))
    (28, 5)
    """
    if model is not None and not isinstance(model, StudentModel):
        raise InputError(
            "Mastery needs a student model, such as that of Knowledge Tracing or the AFM Learner, "
            "or else no model at all."
        )
    held = {} if misconceptions is None else _held(as_table(misconceptions))
    data = as_step_table(steps)
    every = model.steps_of(data, history=True) if model else coded_steps(data, history=True)
    usable = every.only_usable()
    if not len(usable):
        raise InputError(
            "The data has no step with a student, a skill and a mark. Check the filter."
        )
    if model is None:
        check_size(len(usable.students.names), len(usable.kcs.names))
        # Given as marks, the answers are fitted even if all are right, which a learner refuses.
        marked = replace(every, marks=every.score) if np.ptp(usable.correct) == 0 else every
        learner = LevelsLearner()
        model = learner.make_model(data, learner.fit_steps(marked, None, part_of(progress, 0, 0.6)))

    def labels(role: str) -> Coded | None:
        column = read_labels(data, role)
        return None if column is None else column.take(np.flatnonzero(every.usable()))

    is_miskeyed = np.zeros(1, dtype=bool)
    if usable.items is not None:
        is_miskeyed = question_statistics(usable, first_answers(usable)).miskeyed
    on_steps = is_miskeyed[usable.items_or_blanks.codes]
    state = knowledge(
        model.fit, usable, labels("class"), on_steps, threshold, part_of(progress, 0.6, 1)
    )
    return Mastery(model, state, state, len(data) - len(usable), is_miskeyed, labels("text"), held)


def _held(table: Table) -> dict[str, list[HeldMisconception]]:
    """The misconceptions that each student probably holds, the likeliest first."""
    domain = getattr(table, "domain", ())
    has_columns = all(name in domain for name in ("Student", MISCONCEPTION, "Probability"))
    if not has_columns or not table.domain["Probability"].is_continuous:
        raise InputError(
            "The misconceptions need the columns Student, Misconception and Probability, which "
            "the Wrong Answers widget gives for each student."
        )
    students, names = (text_column(table, name).cells() for name in ("Student", MISCONCEPTION))
    hints = text_column(table, "Hint").cells() if "Hint" in domain else [""] * len(table)
    probability = table.get_column("Probability").astype(float)
    held = defaultdict(list)
    for row in np.argsort(-probability, kind="stable"):
        if probability[row] >= HELD_FROM and names[row]:
            held[students[row]].append(HeldMisconception(names[row], hints[row]))
    return dict(held)


@dataclass(frozen=True)
class Mastery:
    """Made by `trace_mastery`. Its tables have a column "Class" where the steps name classes.

    Attributes
    ----------
    state, all_classes : the estimates for the students of this result, and for everyone.
    left_out : how many rows could not be used.
    is_miskeyed : for each item, whether its key may be wrong.
    question_texts : for each step, the words of its question, where the item does not give them.
    """

    model: StudentModel
    state: Knowledge
    all_classes: Knowledge
    left_out: int
    is_miskeyed: np.ndarray
    question_texts: Coded | None
    misconceptions: dict[str, list[HeldMisconception]]

    @property
    def steps(self) -> Steps:
        """Those that were used."""
        return self.state.evidence.steps

    @property
    def classes(self) -> list[str]:
        return self.state.evidence.class_names

    @property
    def quizzes(self) -> list[str]:
        """In the order taken. Steps that have times and no quizzes go by weeks."""
        return [name for name in self.state.evidence.quizzes.names if name]

    def of_class(self, name: str) -> "Mastery":
        """The same results for one class, whose changes are still set against the others'."""
        _place("class", name, self.all_classes.evidence.class_names)
        return replace(self, state=self.all_classes.of_class(name))

    def summary(self) -> str:
        """Whom and what to act on this week."""
        return wording.summary(self.state)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of the results should know, in sentences."""
        doubtful = self.model.doubtful_kcs.sum()
        miskeyed = self.steps.items_or_blanks.names[self.is_miskeyed]
        strangers = sorted(self.misconceptions.keys() - set(self.all_classes.evidence.students))
        score = self.steps.score
        notes = {
            f"{describe_miskeyed(miskeyed)} Its marks count until you leave it out with Question "
            "Check, and a ? marks each verdict that rests on them.": len(miskeyed),
            f"Every answer is {'right' if score[0] else 'wrong'}. If that is not so, check which "
            "values mean correct.": score.max() == 0 or score.min() == 1,
            self.model.describe_unseen(self.steps): True,
            self._left_out_note: self.left_out,
            f"{self.model.name} says little about {counted(doubtful, 'skill')}, so go by the "
            "answers there. The skills' notes say why.": doubtful,
            f"These students have misconceptions but no marks: {listed(strangers, 5)}.": strangers,
        }
        return [note for note, applies in notes.items() if note and applies]

    def warn(self) -> None:
        """Tell a script, which does not see the notes, of what was unknown or left out."""
        unseen = self.model.describe_unseen(self.steps)
        if unseen:
            warnings.warn(unseen, UnseenWarning, stacklevel=3)
        if self.left_out:
            warnings.warn(self._left_out_note, SkippedRowsWarning, stacklevel=3)

    def table(self) -> Table:
        """A row for each student and KC."""
        state, evidence = self.state, self.state.evidence
        notes = self._kc_notes[evidence.kc]
        notes[state.is_unsettled] = wording.OTHERWISE[state.status_without[state.is_unsettled]]
        # In a large course most rows are of untried KCs. So each column is first filled in as for
        # those, and then with the values, if any, that it has for the pairs.
        columns: dict[str, tuple[Any, np.ndarray | None]] = {
            **{name: (each[:, None], None) for name, each in self._who(slice(None)).items()},
            "KC": (evidence.kcs, None),
            "Chance Known": (state.chances, None),
            "Low": (state.low, None),
            "High": (state.high, None),
            "Status": (STATUSES[Status.NOT_ATTEMPTED], STATUSES[state.status]),
            "Right": (0, evidence.right),
            "Opportunities": (0, evidence.answers),
            "Latest": ("", evidence.latest),
            "Trend": ("", TRENDS[state.direction]),
            "Opportunities Needed": (np.nan, state.needed),
            "Over-practice": (0, state.surplus),
            "Wheel-spinning": (0, evidence.is_spinning),
            "Note": (self._kc_notes, notes),
        }
        features = [*map(ContinuousVariable, _CHANCES), *map(whole_number, _COUNTS)]
        metas = [StringVariable(name) for name in columns if name not in _CHANCES + _COUNTS]
        numbers = np.empty((len(features), *state.chances.shape))
        texts = np.empty((len(metas), *state.chances.shape), dtype=object)
        for variable, grid in zip([*features, *metas], [*numbers, *texts], strict=True):
            untried, tried = columns[variable.name]
            grid[:] = untried
            if tried is not None:
                grid.reshape(-1)[evidence.cells] = tried
        table = Table.from_numpy(
            Domain(features, metas=metas),
            numbers.reshape(len(features), -1).T,
            metas=texts.reshape(len(metas), -1).T,
            attributes={"columns": list(columns)},
        )
        table.name = "Mastery"
        return table

    def kc_table(self) -> Table:
        """How the students stand on each KC, and its over- and under-practice."""
        state, evidence = self.state, self.state.evidence
        total = evidence.by_kc
        tried, practised = total(np.ones(len(state.status))), total(evidence.answers)
        needed, surplus = total(np.nan_to_num(state.needed)), total(state.surplus)
        columns = {
            "KC": evidence.kcs,
            "Mean Chance Known": _ratio(total(state.chance), tried),
            **{
                whole_number(status.label.title()): total(state.status == status)
                for status in list(Status)[:-1]
            },
            whole_number("Not Attempted"): len(evidence.students) - tried,
            whole_number("Wheel-spinning"): total(evidence.is_spinning),
            whole_number("Opportunities"): practised,
            whole_number("Over-practice"): surplus,
            whole_number("Over-practice (%)"): _ratio(100 * surplus, practised),
            whole_number("Under-practice"): needed,
            ContinuousVariable("Needed Each", 1): _ratio(needed, total(state.needed > 0)),
            "Note": self._kc_notes,
        }
        return make_table("Practice by KC", columns)

    def student_table(self) -> Table:
        """A row for each student. "Trend" is of all their skills together."""
        state, evidence = self.state, self.state.evidence
        total = evidence.by_student
        columns = {
            **self._who(slice(None)),
            "Mean Chance Known": state.mean_chance,
            whole_number("KCs Needing Help"): total(state.status == Status.NEEDS_HELP),
            whole_number("KCs Learning"): total(state.status == Status.LEARNING),
            whole_number("KCs Mastered"): total(state.status == Status.MASTERED),
            "Most Needs": np.append(evidence.kcs, "")[advice.weakest_kcs(state)],
            "Trend": TRENDS[state.student_trend],
            "Change": state.student_change,
            "Falling In": wording.kcs_of_students(state, state.trend < 0),
            whole_number("Opportunities Needed"): total(np.nan_to_num(state.needed)),
            whole_number("Over-practice"): total(state.surplus),
        }
        return make_table("Practice by Student", columns)

    def practice(self, count: int = 3) -> advice.Practice:
        if count < 1:
            raise InputError(f"Cannot advise {count} items for each student. Ask for 1 or more.")
        return advice.next_items(self.state, self.is_miskeyed, count)

    def questions(self, rows: np.ndarray) -> np.ndarray:
        """The whole question of each of these steps. A row of -1 gets no text."""
        items = self.steps.items_or_blanks
        questions = items.names[items.codes[rows]]
        if self.question_texts is not None:
            texts = self.question_texts.names[self.question_texts.codes[rows]]
            questions = np.where(texts == "", questions, texts)
        return np.where(rows >= 0, questions, "")

    def next_table(self, count: int = 3) -> Table:
        """Up to `count` KCs for each student, the weakest first, each with an item to practise."""
        state, evidence, practice = self.state, self.state.evidence, self.practice(count)
        items, has_item = self.steps.items_or_blanks, practice.row >= 0
        kcs = evidence.kcs[evidence.kc[practice.pair]]
        columns = {
            **self._who(evidence.student[practice.pair]),
            "Rank": practice.rank,
            "KC": kcs,
            "Chance Known": state.chance[practice.pair],
            "Status": STATUSES[state.status[practice.pair]],
            "Item": np.where(has_item, items.names[items.codes[practice.row]], ""),
            "Times Done": practice.times_done,
            "KCs": np.where(has_item, kc_lists(self.steps, practice.row.clip(0)), kcs),
            "Gain": state.gain(practice.pair),
        }
        return make_table("Practise Next", columns)

    def group_table(self, size: int = GROUP_SIZE, *, by: str = "", count: int = 0) -> Table:
        """A row for each student, in groups of classmates who are at about the same level.

        Parameters
        ----------
        size : the most students in a group.
        by : a skill, to group everyone by it; or "Misconception", to put together those who hold
            the same one. Otherwise students go by the skill that they most need. Those who have
            nothing to work on come last in their class, with no group. Without a skill,
            "Chance Known" is the student's mean.
        count : how many groups to make for each skill in each class, in place of `size`.
        """
        if size < 1 or count < 0:
            raise InputError(f"Cannot make {count} groups of {size}. Ask for 1 or more.")
        state, evidence = self.state, self.state.evidence
        everyone = np.arange(len(evidence.students))
        kcs = advice.weakest_kcs(state)
        by_misconception = by == MISCONCEPTION and by not in evidence.kcs
        if by_misconception:
            kcs[:] = -1
        elif by:
            kcs[:] = _place("skill", by, list(evidence.kcs))
        topics = np.append(evidence.kcs, "")[kcs]
        if by_misconception:
            likeliest = {student: own[0].name for student, own in self.misconceptions.items()}
            topics = np.array([likeliest.get(name, "") for name in evidence.students], dtype=object)
        levels = np.where(kcs >= 0, state.chances[everyone, kcs], state.mean_chance)
        groups = advice.small_groups(state, Coded.of(topics), levels, size, count)

        # Without a skill to work on, a student has mastered all, or has too few answers on some.
        is_early = evidence.by_student(state.status == Status.TOO_FEW_ANSWERS) > 0
        reason = STATUSES[np.where(is_early, Status.TOO_FEW_ANSWERS, Status.MASTERED)]
        status = np.where(kcs >= 0, STATUSES[state.statuses()[everyone, kcs]], reason)
        rest = np.setdiff1d(everyone, groups.students)
        rows = np.append(groups.students, rest[np.argsort(is_early[rest], kind="stable")])
        rows = rows[np.argsort(evidence.class_of[rows], kind="stable")]
        numbers = np.full(len(everyone), np.nan)
        numbers[groups.students] = groups.numbers
        columns: dict[Any, np.ndarray] = {
            whole_number("Group"): numbers[rows],
            **self._who(rows),
            MISCONCEPTION if by_misconception else "KC": topics[rows],
            "Chance Known": levels[rows],
        }
        return make_table(
            "Groups", columns | ({} if by_misconception else {"Status": status[rows]})
        )

    def history_table(self) -> Table:
        """A row for each answer and each of its KCs, with the chance before and after it."""
        state, evidence = self.state, self.state.evidence
        answers = evidence.in_practice_order(np.arange(len(evidence.rows)))
        pairs, rows = evidence.pair_of[answers], evidence.rows[answers]
        given = evidence.runs.place[answers] + 1
        columns = {
            **self._who(evidence.student[pairs]),
            "Quiz": evidence.quizzes.cells()[rows],
            "Item": self.steps.items_or_blanks.cells()[rows],
            "KC": evidence.kcs[evidence.kc[pairs]],
            "Score": evidence.score[answers],
            "Chance Before": state.before[answers],
            "Chance After": state.after[answers],
            "Status": STATUSES[status_of(state.after[answers], given, state.threshold)],
        }
        return make_table("History", columns)

    def progress_table(self) -> Table:
        """A row for each class, KC and quiz that asked it, with the mean share of the marks."""
        means = weeks.quiz_means(self.state.evidence)
        columns = {
            **self._skills(means),
            "Quiz": self.state.evidence.quizzes.names[means["quiz"]],
            "Mean Score": means["score"].to_numpy(float),
            "Students": means["students"].to_numpy(int),
            "Questions": means["questions"].to_numpy(int),
        }
        return make_table("Progress", columns)

    def change_table(self, since: str) -> Table:
        """Did teaching it again work? The quiz `since` and later ones, against the earlier.

        "Change" is a share of the marks, with a 95% interval. Where other classes answered the
        same questions, their change is taken from it.
        """
        _place("quiz", since, self.quizzes)
        if since == self.quizzes[0]:
            raise InputError(f"No quiz comes before '{since}'. Choose a later one.")
        everyone = self.all_classes.evidence
        found = weeks.changes(everyone, since)
        found["class"] = positions(np.array(everyone.class_names), np.array(self.classes))[
            found["class"]
        ]
        found = found[found["class"] >= 0]
        numbers = "before", "after", "change", "low", "high"
        against = np.array(["earlier quizzes", "other classes"], dtype=object)
        columns = {
            **self._skills(found),
            **{name.title(): found[name].to_numpy(float) for name in numbers},
            "Against": against[found["is_compared"].eq(True).to_numpy(int)],
        }
        return make_table("Changes", columns)

    def next_quiz_table(self) -> Table:
        """Each class's KCs, the least certain first. Those with a "Reason" are the ones to ask."""
        skills = weeks.next_quiz(self.state)
        columns = {
            **self._skills(skills),
            "Reason": skills["reason"].to_numpy(object),
            "Interval Width": skills["doubt"].to_numpy(float),
            "Last Asked": np.append(self.state.evidence.quizzes.names, "")[skills["last"]],
        }
        return make_table("Next Quiz", columns)

    def _who(self, students: np.ndarray | slice) -> dict[Any, np.ndarray]:
        evidence = self.state.evidence
        classes = {"Class": evidence.classes[students]} if any(self.classes) else {}
        return {"Student": evidence.students[students], **classes}

    def _skills(self, frame: pd.DataFrame) -> dict[Any, np.ndarray]:
        classes = np.array(self.classes, dtype=object)
        return {"Class": classes[frame["class"]], "KC": self.state.evidence.kcs[frame["kc"]]}

    @property
    def _left_out_note(self) -> str:
        return f"Left out: {counted(self.left_out, 'row')} with no student, skill or mark."

    @cached_property
    def _kc_notes(self) -> np.ndarray:
        notes = np.array([*self.model.kc_notes, "new to the model"], dtype=object)
        return notes[positions(self.state.evidence.kcs, self.model.fit.kcs)]


def _place(kind: str, name: str, names: list[str]) -> int:
    if name not in names:
        raise InputError(f"The data has no {kind} '{name}'. It has: {listed(names)}.")
    return names.index(name)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)
