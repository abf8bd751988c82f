"""Bayesian Knowledge Tracing (Corbett and Anderson, 1995).

A student knows a KC at first with the chance `prior`. After each try, one who does not know it may
`learn` it, and one who does may `forget` it. Who does not know may `guess` right, and who knows may
`slip`. An answer counts for each KC of its step, and the step's chance is the mean of theirs. Part
marks are that share of a right answer's evidence, and the rest of a wrong one's.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from orangecontrib.edm.core.students.history import Runs, kc_runs
from orangecontrib.edm.core.students.models.tracing import TracingFit, by_name, by_pair
from orangecontrib.edm.core.students.steps import Steps

NAMES = "Prior", "Learn", "Forget", "Guess", "Slip"
LARGEST_ODDS = 1e100


@dataclass(frozen=True, kw_only=True)
class BKTFit(TracingFit):
    """`parameters` is KCs by `NAMES`. Forecasts are the chance of knowing, not of being right."""

    forecasts_answers: ClassVar[bool] = False
    mastery_threshold: ClassVar[float] = 0.95

    parameters: np.ndarray
    forgets: bool

    @property
    def parameter_count(self) -> float:
        return len(self.kcs) * (4 + self.forgets)

    def expected_scores(self, steps: Steps) -> np.ndarray:
        kcs, known = steps.kcs, self.trace(steps)
        guess, slip = self._of(kcs.names)[3:].take(kcs.codes, 1)
        by_entry = guess + known * (1 - slip - guess)
        return np.bincount(kcs.steps, by_entry, len(steps)) / np.maximum(kcs.counts, 1)

    def forecast(self, steps: Steps, kcs: np.ndarray) -> np.ndarray:
        runs = kc_runs(steps)
        return by_pair(
            steps, kcs, self._of(kcs)[0], runs.order[runs.starts], self._follow(steps, runs)[1]
        )

    def trace(self, steps: Steps) -> np.ndarray:
        runs = kc_runs(steps)
        return runs.unsorted(self._follow(steps, runs)[0])

    def kc_parameters(self) -> dict[str, np.ndarray]:
        values = zip(NAMES, self.parameters.T, strict=True)
        return {name: each for name, each in values if name != "Forget" or self.forgets}

    def _of(self, kcs: np.ndarray) -> np.ndarray:
        return by_name(self.parameters, self.kcs, kcs, self.parameters.mean(axis=0)).T

    def _follow(self, steps: Steps, runs: Runs) -> tuple[np.ndarray, np.ndarray]:
        """The chance of knowing before each entry of the runs, and at the end of each run."""
        parameters, kcs = self._of(steps.kcs.names), steps.kcs.codes[runs.order]
        guess, slip = parameters[3:]
        score = steps.score[steps.kcs.steps[runs.order]]
        if_right, if_wrong = np.log((1 - slip) / guess)[kcs], np.log(slip / (1 - guess))[kcs]
        evidence = np.exp(np.nan_to_num(if_wrong + score * (if_right - if_wrong)))

        # All runs advance together, the longest first, so that those still going stand in front.
        longest = np.argsort(-runs.lengths, kind="stable")
        starts = runs.starts[longest]
        prior, learn, forget = parameters[:3].take(kcs[starts], 1)
        odds, before = prior / (1 - prior), np.empty(len(kcs))
        for place, going in enumerate(np.bincount(runs.place).tolist()):
            entries, up, down = starts[:going] + place, learn[:going], forget[:going]
            before[entries] = odds[:going]
            seen = np.minimum(odds[:going] * evidence[entries], LARGEST_ODDS)
            odds[:going] = (up + seen * (1 - down)) / (1 - up + seen * down)
        last = np.empty(len(odds))
        last[longest] = odds
        return before / (1 + before), last / (1 + last)
