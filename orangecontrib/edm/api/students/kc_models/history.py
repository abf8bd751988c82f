"""A search's path, and its gain on held-out students, as tables and in words."""

from dataclasses import dataclass, field

import numpy as np
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api.tables import Columns, make_table
from orangecontrib.edm.core.students.kc_models.candidates import Criteria, KCMove, Move
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.held_out import Gain
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Axis, Chart, Dots, Line, Panel


@dataclass(frozen=True)
class SearchPath:
    factors: Factors
    start: str
    first: Criteria
    moves: list[Move] = field(default_factory=list)

    def criteria(self) -> list[Criteria]:
        return [self.first, *(move.after for move in self.moves)]

    def named_moves(self) -> list[KCMove]:
        return [move.candidate.named(self.factors) for move in self.moves]

    def table(self) -> Table:
        targets = [move.target for move in self.moves]
        kcs, aic, bic = zip(*self.criteria(), strict=True)
        words = [*map(describe_move, self.named_moves(), targets)]
        kinds = ["merge" if move.candidate.factor is None else "split" for move in self.moves]
        columns: Columns = {
            "Move": np.arange(len(kcs)),
            "Kind": ["start", *kinds],
            "KCs": kcs,
            ContinuousVariable("AIC", 1): aic,
            ContinuousVariable("BIC", 1): bic,
            "Description": [f"Start from {self.start}", *words],
        }
        return make_table("Search History", columns)


def path_chart(history: Table, criterion: str) -> Chart:
    """The criterion after each move. A dot is a split, a square the start, a triangle a merge."""
    moves, kinds, scores = map(history.get_column, ("Move", "Kind", criterion))
    dots = [
        Dots(moves[kinds == kind], scores[kinds == kind], symbol=symbol, size=9)
        for symbol, kind in enumerate(("split", "start", "merge"))
    ]
    return Chart([Panel([Line(moves, scores), *dots], Axis("Move", whole=True), Axis(criterion))])


def describe_move(move: KCMove, target: str = "") -> str:
    if move.column is None:
        return f"Merge '{move.kcs[0]}' and '{move.kcs[1]}'" + f" into '{target}'" * bool(target)
    if not target:
        return f"Split '{move.kcs[0]}' by {describe_factor(move)}"
    return f"Split '{move.kcs[0]}': questions with {describe_factor(move)} become '{target}'"


def describe_factor(split: KCMove) -> str:
    return f"'{split.value}' in {split.column}"


def gain_table(rivals: list[str], gains: list[Gain]) -> Table:
    rival, found, low, high, students = np.array(gains).T
    errors = {
        "Its RMSE": rival,
        "Search RMSE": found,
        "Gain": rival - found,
        "Gain 95% Low": low,
        "Gain 95% High": high,
    }
    columns = {
        "Compared With": rivals,
        **{ContinuousVariable(name, 4): values for name, values in errors.items()},
        "Students": students.astype(int),
        "Verdict": [*map(_verdict, gains)],
    }
    return make_table("Held-out Gain", columns)


def describe_result(path: SearchPath, rival: str, gain: Gain | None, *, is_cut_short: bool) -> str:
    """One sentence, which weighs the model found against the `rival` that the user came with."""
    skills = counted(path.criteria()[-1].kcs, "skill")
    if gain is not None and gain.is_loss:
        how = "worse" if gain.high < 0 else "no better"
        return f"Keep {rival}: the model found, with {skills}, predicts new students {how}."
    if not path.moves and is_cut_short:
        return f"The search was ended before its first move, so the model is still {path.start}."
    if not path.moves:
        return f"No split or merge improves on {path.start}."
    if gain is None:
        return f"Found a model with {skills}, which has not been tested on new students."
    return f"Found a model with {skills}. For new students, it is {_verdict(gain)} than {rival}."


def describe_gains(rivals: list[str], gains: list[Gain]) -> str:
    if not gains:
        return "There are too few students to check the result on some who are held out."
    parts = (f"{gain.rival:.4f} for {rival}" for rival, gain in zip(rivals, gains, strict=True))
    return (
        f"On {counted(gains[0].students, 'student')} held out of the search, its prediction error "
        f"(RMSE) is {gains[0].found:.4f}, against {' and '.join(parts)}."
    )


def _verdict(gain: Gain) -> str:
    if gain.low > 0:
        return "better"
    return "worse" if gain.high < 0 else "not clearly better"
