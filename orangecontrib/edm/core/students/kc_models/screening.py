"""Estimates of what every split and merge would gain, from one fit and without refitting.

A move replaces the lines (intercept + slope * practice) of the KCs that it touches. With the rest
of the model held still, and the log likelihood expanded to second order about the fit, the best
new line and its gain follow from five sums over its steps:

    w, w t, w t^2, q, q t

where t is the recounted practice, w = p (1 - p), and q = outcome - p + w * (the old line).

A step that leaves or joins a KC changes t by one on all of that student's later steps in the KC.
Running totals give that change in the sums at once, so a split costs only the steps that have the
factor. One pass over the log gives the merges of all pairs, roughly.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from orangecontrib.edm.core.students.kc_models.log import Factors, FittedKCModel
from orangecontrib.edm.core.tables.coded import positions, stable_order
from orangecontrib.edm.core.tables.groups import starts_run

FEWEST_STEPS = 10  # on each side of a split
PAIRS_AT_ONCE = 200_000  # of a step and a factor
STRETCH, CELLS_AT_ONCE = 32, 1_000_000  # steps; and pairs of a stretch and a KC
# A value with no finite optimum lies where the likelihood is flat, and any move would look free.
TAME_INTERCEPT, TAME_SLOPE = 4.0, 1.0


class GainEstimator:
    """Gains are in log likelihood. KCs go by their place in `names`.

    Attributes
    ----------
    rows, students, practice, weight, working : a value for each entry, by KC and then by row.
        `weight` is w and `working` is q.
    bounds : where each KC's entries start.
    present : for each KC, what its present line adds to the expanded log likelihood.
    """

    def __init__(self, fitted: FittedKCModel) -> None:
        steps, fit = fitted.steps, fitted.fit
        kcs, students = steps.kcs, steps.students.codes
        self.names = kcs.names
        intercept, slope, _ = fit.kc_values(kcs.names)
        place = positions(kcs.names, fit.kcs)
        self.is_fitted, wild = place >= 0, fit.ran_away()[place]
        intercept[wild] = intercept[wild].clip(-TAME_INTERCEPT, TAME_INTERCEPT)
        slope[wild] = slope[wild].clip(0, TAME_SLOPE)

        by_kc = stable_order(kcs.codes)
        kc, self.rows = kcs.codes[by_kc], kcs.steps[by_kc].astype(np.intp)
        self.bounds = np.searchsorted(kc, np.arange(len(kcs.names) + 1))
        self.practice = steps.opportunities[by_kc].astype(np.intp) - 1
        line = intercept[kc] + slope[kc] * self.practice
        ability = fit.abilities(steps.students.names)[students]
        chance = expit(ability + np.bincount(self.rows, line, len(steps)))
        usable = steps.usable()
        self.weight = (usable * chance * (1 - chance))[self.rows]
        residual = np.where(usable, steps.correct - chance, 0)[self.rows]
        self.working = residual + self.weight * line
        self.present = np.add.reduceat((residual + self.working) * line / 2, self.bounds[:-1])
        self.students = students[self.rows]
        self.row_students = students

    def splits(self, kc: int, factors: Factors) -> tuple[np.ndarray, np.ndarray]:
        """The factors that can split the KC, and the gain from each."""
        own = slice(*self.bounds[kc : kc + 2])
        chosen, sizes = factors.dividing(self.rows[own], FEWEST_STEPS)
        if not len(chosen):
            return chosen, np.empty(0)
        weight, working, practice = self.weight[own], self.working[own], self.practice[own]
        whole = _moments(weight, working, practice).sum(axis=1, keepdims=True)
        students = self.students[own]
        totals = np.zeros((3, len(weight) + 1))
        np.cumsum([weight, weight * practice, working], axis=1, out=totals[:, 1:])
        later = totals[:, np.searchsorted(students, students, "right")] - totals[:, 1:]
        kinds, gains = factors.kinds[self.rows[own]], []
        for some in np.split(chosen, np.flatnonzero(np.diff(sizes.cumsum() // PAIRS_AT_ONCE)) + 1):
            members = factors.table[:, some][kinds].tocsc()
            steps, starts = members.indices.astype(np.intp), members.indptr[:-1]
            is_first = np.diff(students[steps], prepend=-1) != 0
            is_first[starts] = True
            rank = places_in_runs(is_first)
            its_weight, its_working = weight[steps], working[steps]
            inside = _moments(its_weight, its_working, rank)
            leaving = _moments(its_weight, its_working, practice[steps] - rank)
            leaving -= _recount(later.take(steps, axis=1), rank)
            gain = _best_line(np.add.reduceat(inside, starts, axis=1))
            gains.append(gain + _best_line(whole - np.add.reduceat(leaving, starts, axis=1)))
        return chosen, np.concatenate(gains) - self.present[kc]

    def merges(self, kcs: np.ndarray) -> np.ndarray:
        """The gain from merging each pair of the KCs, in one pass and a few products.

        A student's steps are taken in stretches, within which another KC's practice counts as at
        the middle. A step that has both KCs counts twice.
        """
        owner = np.repeat(np.arange(len(self.names)), np.diff(self.bounds))
        place = np.full(len(self.names), -1)
        place[kcs] = np.arange(len(kcs))
        entries = np.flatnonzero(place[owner] >= 0)
        kc, practice = place[owner[entries]], self.practice[entries]
        weight, working = self.weight[entries], self.working[entries]
        is_new = starts_run(self.row_students)
        is_new[::STRETCH] = True
        stretch, stretch_students = (
            (is_new.cumsum() - 1)[self.rows[entries]],
            self.row_students[is_new],
        )
        first = np.searchsorted(stretch_students, stretch_students)
        counts, weights, weighted, workings = (
            sparse.csr_array((values, (kc, stretch)), (len(kcs), len(first)))
            for values in (np.ones(len(kc)), weight, weight * practice, working)
        )
        own = np.array([np.bincount(kc, each) for each in _moments(weight, working, practice)])
        sums = own[:, :, None].repeat(len(kcs), axis=2)
        for some in np.array_split(np.arange(len(kcs)), len(kcs) * len(first) // CELLS_AT_ONCE + 1):
            within = counts[some].T.toarray(order="C")
            before = within.cumsum(axis=0) - within
            other = before - before[first] + within / 2
            sums[1][:, some] += weights @ other
            sums[2][:, some] += 2 * (weighted @ other) + weights @ other**2
            sums[4][:, some] += workings @ other
        present = self.present[kcs]
        return _best_line(sums + sums.swapaxes(1, 2)) - present - present[:, None]


def places_in_runs(is_first: np.ndarray) -> np.ndarray:
    """For each value, how many come before it in its run."""
    places = np.arange(len(is_first))
    return places - np.maximum.accumulate(places * is_first)


def _moments(weight: np.ndarray, working: np.ndarray, practice: np.ndarray) -> np.ndarray:
    weighted = weight * practice
    return np.array([weight, weighted, weighted * practice, working, working * practice])


def _recount(later: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """What a step adds to the sums by leaving, which takes one from the practice of later ones.

    `rank` is how many of the student's steps have done so before it.
    """
    weight, weighted, working = later
    added = np.zeros((5, len(rank)))
    added[1], added[4] = -weight, -working
    added[2] = (2 * rank + 1) * weight - 2 * weighted
    return added


def _best_line(sums: np.ndarray) -> np.ndarray:
    """The most that sum(q h - w h^2 / 2) reaches, for h a line in t that does not fall."""
    weight, weighted, squared, working, working_by_practice = sums
    weight = np.maximum(weight, 1e-9)
    spread, trend = (
        squared - weighted**2 / weight,
        working_by_practice - working * weighted / weight,
    )
    by_slope = trend.clip(min=0) ** 2 / np.where(spread > 1e-6, spread, np.inf)
    return (working**2 / weight + by_slope) / 2
