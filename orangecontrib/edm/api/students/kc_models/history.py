"""A search's path, and its gain on held-out students, as tables and in words."""

from dataclasses import dataclass, field

import numpy as np
from Orange.data import ContinuousVariable, Table

from orangecontrib.edm.api.tables import Columns, make_table
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.held_out import Gain
from orangecontrib.edm.core.students.kc_models.search import Move
from orangecontrib.edm.core.students.models.afm.model import Fit


@dataclass(frozen=True)
class SearchPath:
    factors: Factors
    start: str
    first: Fit
    moves: list[Move] = field(default_factory=list)

    def fits(self) -> list[Fit]:
        return [self.first, *(move.fit for move in self.moves)]

    def table(self) -> Table:
        fits, words = self.fits(), [describe_move(move, self.factors) for move in self.moves]
        kinds = ["merge" if move.candidate.factor is None else "split" for move in self.moves]
        columns: Columns = {
            "Move": np.arange(len(fits)),
            "Kind": ["start", *kinds],
            "KCs": [len(fit.kcs) for fit in fits],
            ContinuousVariable("AIC", 1): [fit.aic for fit in fits],
            ContinuousVariable("BIC", 1): [fit.bic for fit in fits],
            "Description": [f"Start from {self.start}", *words],
        }
        table, first, last = make_table("Search History", columns), fits[0], fits[-1]
        table.attributes["headline"] = (
            f"{len(self.moves):,} move(s), from {len(first.kcs):,} to {len(last.kcs):,} KC(s). "
            f"BIC went from {first.bic:,.1f} to {last.bic:,.1f}, and AIC from {first.aic:,.1f} "
            f"to {last.aic:,.1f}."
        )
        return table


def describe_move(move: Move, factors: Factors) -> str:
    kcs, factor = move.candidate
    if factor is None:
        return f"Merge '{kcs[0]}' and '{kcs[1]}' into '{move.target}'"
    return f"Split '{kcs[0]}': steps with {factors.describe(factor)} become '{move.target}'"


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


def describe_gains(rivals: list[str], gains: list[Gain]) -> str:
    if not gains:
        return "There are too few students to check the gain on some who are held out."
    parts = (
        f"{_verdict(gain)} than {rival} (RMSE {gain.found:.4f} against {gain.rival:.4f})"
        for rival, gain in zip(rivals, gains, strict=True)
    )
    return f"On students held out of the search, its model is {' and '.join(parts)}."


def _verdict(gain: Gain) -> str:
    if gain.low > 0:
        return "better"
    return "worse" if gain.high < 0 else "not clearly better"
