"""From a solved task and a log to the probability of each student's beliefs."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr, logsumexp

from orangecontrib.edm.core.beliefs.inference.change import BeliefChanges, gap_rows
from orangecontrib.edm.core.beliefs.inference.choices import CheckedLog, UnitChoices
from orangecontrib.edm.core.beliefs.inference.plans import PlanLikelihoods
from orangecontrib.edm.core.beliefs.inference.players import LOWEST_LOG, Players
from orangecontrib.edm.core.beliefs.inference.weighing import (
    EXACT,
    QUICK,
    UnitPosteriors,
    UnitPriors,
    Weigher,
)
from orangecontrib.edm.core.beliefs.planning.policies import LOG_ZERO, log_of
from orangecontrib.edm.core.beliefs.planning.solution import Family
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, in_turn, no_progress, part_of

# The verdicts' thresholds are conventions, which the manual states.
LIKELY = 0.75  # A misconception is flagged at this probability,
CLEAR_FACTOR = 3  # if the log has also multiplied its odds by this much.
LIKELY_CORRECTED = 0.6
NO_FACTOR = 1.02
TIED_BELIEFS = 1e-4  # Beliefs that differ by less than this share of themselves are tied.
INFORMATIVE_BITS = 1e-3

MOST_RESULTS = 20_000_000  # students or episodes, times beliefs
MOST_MOMENTS = 500
MOST_HISTORY_PARTS = 1000
MOST_KEPT = 250_000_000  # units with plans, times hypotheses
PRIOR_SETTLED = 0.002
MOST_PRIOR_ROUNDS = 200
MANNER_ROUNDS = 10  # in each of those. The manners' shares settle slowly, and cost little.

MOST_TIES = 1_000_000
SLIGHT = 1e-8  # Worlds with less mass than this do not change the advice.
EQUAL_BITS = 1e-5

Opened = tuple[Family, np.ndarray, np.ndarray]  # a family, worlds, and P by (arrangement, world)


def refuse_too_many_results(evidence: CheckedLog, change: float | None) -> None:
    parts = len(evidence.students) + (0 if change == 0 else len(gap_rows(evidence)))
    if parts * len(evidence.task.prior) > MOST_RESULTS:
        raise InputError(
            f"{parts:,} students or episodes, times {len(evidence.task.prior):,} "
            f"beliefs, is over the limit of {MOST_RESULTS:,} results. Split the log."
        )


class Inference:
    """Arrays have a row for each unit, and where they have columns, one for each belief."""

    def __init__(
        self,
        plans: PlanLikelihoods,
        evidence: CheckedLog,
        *,
        class_prior: bool = False,
        change: float | None = 0,
        aimless: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        """`change` is the chance that a student's beliefs change, or None to estimate it.

        With 0, this is the paper's model, in which every player is steady too.
        """
        self.solution, self.singles = plans.solution, plans.solution.singles
        self.evidence, self.task = evidence, evidence.task
        # In a single episode, recovering or wavering cannot be told from a slip.
        may_change = change != 0 and len(gap_rows(evidence)) > 0
        self.players = Players(
            self.solution, unsteady=may_change, catch_all=change != 0, aimless=aimless
        )
        evidence.count_choices(self.players.is_mistake)
        # Real players are of more kinds and their logs have many parts, which is slow with buttons.
        precision = QUICK if may_change and self.solution.hypotheses.buttons else EXACT
        self._weigher = weigher = Weigher(plans, self.players, evidence, precision)
        self.prior = self.task.prior
        if class_prior:
            self.prior = _learn_prior(weigher, evidence.choices, part_of(progress, 0, 0.6))
            progress = part_of(progress, 0.6, 1)

        # The present beliefs most probably date from this row, and had these priors there.
        self.present_from = evidence.bounds[:-1]
        self._priors = weigher.priors(self.prior, len(evidence.students))
        self.corrected = np.zeros_like(self._priors.beliefs)
        self.corrected_from = np.zeros_like(self.corrected, dtype=int)
        self._is_shown = np.zeros_like(self.corrected, dtype=bool)
        self.changes = None
        if may_change:
            stage, progress = part_of(progress, 0, 0.7), part_of(progress, 0.7, 1)
            self.changes = BeliefChanges(weigher, evidence, self.prior, change, stage)
            self.present_from, self._priors = self.changes.likeliest()
            units, found = self.changes.units, self.changes.corrections()
            self.corrected[units], self.corrected_from[units], self._is_shown[units] = found
        self._choices = evidence.between(self.present_from, evidence.bounds[1:])

        size = len(evidence.students)
        self.in_map = np.empty_like(self._is_shown)
        self.map_probability, self.next_bits = np.empty((2, size))
        self.map_ties, self.next_start = np.empty((2, size), dtype=int)
        present = weigher.marginals(self._priors, self._choices, progress, self._summarise)
        now = self.changes.now if self.changes else present
        self.log_evidence, self.log_random = now.log_evidence, now.log_random
        self.probabilities, self.kind_probabilities = now.beliefs, now.kinds
        for unit in np.flatnonzero(self.log_evidence < LOG_ZERO / 2):
            raise evidence.log.error(
                evidence.bounds[unit],
                f"no set of beliefs can explain all the plans of '{evidence.students[unit]}'. "
                "Check them, infer per episode, or add smaller betas.",
            )

    def _summarise(self, units: np.ndarray, posterior: UnitPosteriors) -> None:
        search = _HypothesisSearch(posterior, self._weigher.precision.tie)
        self.map_probability[units], self.map_ties[units], self.in_map[units] = search.highest()
        self.next_start[units], self.next_bits[units] = _most_telling_start(posterior)

    def top_hypotheses(
        self, unit: int, count: int, progress: Progress = no_progress
    ) -> list[tuple[float, np.ndarray]]:
        units = np.array([unit])
        weighed = self._weigher.posteriors(self._priors.take(units), self._choices[units], progress)
        *_, (_, posterior) = weighed
        return _HypothesisSearch(posterior, self._weigher.precision.tie).top(0, count)

    def history(self, unit: int, progress: Progress) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some of a unit's rows, how many actions or plans each has seen, and the posterior.

        The posterior is by (moment, belief): the prior, and then after each of the rows.
        """
        evidence, changes = self.evidence, self.changes
        gaps = np.sum(changes.unit_of == unit) if changes else 0
        # A moment is weighed whole, and from each gap before it, which is half of them on average.
        rows, order = evidence.moments(
            unit, min(MOST_MOMENTS, 2 * MOST_HISTORY_PARTS // (2 + gaps))
        )
        so_far = evidence.between(np.full(len(rows), evidence.bounds[unit]), rows + 1)
        priors = self._weigher.priors(self.prior, len(rows))
        found = self._weigher.marginals(priors, so_far, part_of(progress, 0, 0.3))
        if changes:
            found = changes.history(unit, rows, found, part_of(progress, 0.3, 1))
        return rows, order, np.vstack([self.prior, found.beliefs])

    @property
    def mean_beta(self) -> np.ndarray:
        return self.kind_probabilities @ self.solution.betas[self.players.beta_of]

    @cached_property
    def fit(self) -> np.ndarray:
        """1 where every choice was predicted for certain, 0 or less if no better than at random."""
        gain = self.log_evidence - self.log_random
        gain[np.abs(gain) < 1e-9] = 0
        return np.maximum(gain / np.maximum(-self.log_random, 1e-9), -1)

    @cached_property
    def factors(self) -> np.ndarray:
        """How many times the log has multiplied the odds of each belief."""
        after, before = (np.clip(p, 1e-12, 1 - 1e-12) for p in (self.probabilities, self.prior))
        return after / (1 - after) * (1 - before) / before

    @cached_property
    def is_unmoved(self) -> np.ndarray:
        """Whether the probability has ended where it began."""
        return np.abs(np.log(self.factors)) < np.log(NO_FACTOR)

    @cached_property
    def is_untold(self) -> np.ndarray:
        """Whether the log says nothing at all, as against things that cancel out."""
        return self.is_unmoved & ~self.evidence.choices.marked(self.singles.tells)

    @cached_property
    def _is_played(self) -> np.ndarray:
        """Whether the student ever made a choice that the belief is about."""
        return self.evidence.choices.marked(self.singles.changes)

    @cached_property
    def _is_suspected(self) -> np.ndarray:
        return self.task.is_misconception & (self.fit > 0)[:, None]

    @cached_property
    def _is_favoured(self) -> np.ndarray:
        """Misconceptions that the log has raised to the lead of their topic."""
        return self.is_leading & (self.factors > NO_FACTOR) & self._is_suspected

    @cached_property
    def is_flagged(self) -> np.ndarray:
        supported = (self.probabilities >= LIKELY) & (self.factors >= CLEAR_FACTOR)
        return supported & self._is_suspected & self._is_played

    @cached_property
    def is_in_doubt(self) -> np.ndarray:
        """Misconceptions that were acted on and lead their topic, but fall short of a flag."""
        return self._is_favoured & self._is_played & ~self.is_flagged

    @cached_property
    def is_avoided(self) -> np.ndarray:
        """Misconceptions that the log supports only because their action was not chosen."""
        is_clear = (self.factors >= CLEAR_FACTOR) & self._is_suspected
        return (is_clear | self._is_favoured) & ~self._is_played

    @cached_property
    def is_corrected(self) -> np.ndarray:
        """Putting other beliefs right makes a correction likely, but is not enough to claim it."""
        return (self.corrected >= LIKELY_CORRECTED) & self._is_shown & self._is_suspected

    @cached_property
    def confidence(self) -> np.ndarray:
        """By (unit, topic): the probability of the most probable belief."""
        return self.task.by_topic(np.maximum, self.probabilities)

    @cached_property
    def is_leading(self) -> np.ndarray:
        """The most probable belief of each topic, and any tied with it."""
        return self.probabilities >= self.confidence[:, self.task.topic_of] * (1 - TIED_BELIEFS)

    @cached_property
    def leaders(self) -> np.ndarray:
        """By (unit, topic): how many beliefs are tied for the lead."""
        return self.task.by_topic(np.add, self.is_leading.astype(int))

    @cached_property
    def times_tried(self) -> np.ndarray:
        """By (unit, topic): how often an action that the topic is about was chosen."""
        chosen = self.evidence.times_chosen()
        return np.column_stack([chosen[:, np.unique(t.actions)].sum(1) for t in self.task.topics])

    def students_with(self, marked: np.ndarray) -> int:
        """How many students have any of the marks, in any of their units."""
        return len(set(self.evidence.students[marked.any(axis=1)]))

    def leading_codes(self, topic: int, codes: np.ndarray, avoided: int) -> np.ndarray:
        """For each unit, the code of its leading belief, or the code for one that is only avoided.

        It is NaN where the log has moved nothing, fits no better than chance, or ties unlike codes.
        """
        span = self.task.spans[topic]
        is_told = ~self.is_unmoved[:, span].all(axis=1) & (self.fit > 0)
        leading = self.is_leading[:, span] & is_told[:, None]
        codes = np.where(self.is_avoided[:, span], avoided, codes)
        lowest = np.where(leading, codes, np.inf).min(axis=1)
        highest = np.where(leading, codes, -1).max(axis=1)
        return np.where(lowest == highest, lowest, np.nan)

    @cached_property
    def states_in_mind(self) -> np.ndarray:
        """Each row's state. Within a plan, it is where the likeliest beliefs most probably lead."""
        task, evidence = self.task, self.evidence
        states = evidence.states.copy()
        for unit in np.flatnonzero(self.is_flagged.any(axis=1) & evidence.choices.has_plans):
            held = [self.probabilities[unit, span].argmax() for span in task.spans]
            moves = task.believed_moves(np.array([held]))[0]
            for row in range(*evidence.bounds[unit : unit + 2]):
                if states[row] < 0 <= states[row - 1]:
                    following = task.likeliest_next[
                        moves[evidence.actions[row - 1], states[row - 1]]
                    ]
                    states[row] = following if following < task.live_states else -1
        return states

    def telling_rows(self) -> np.ndarray:
        """By (unit, belief): the row whose choice the flagged belief explains best, or -1.

        A choice made since the student's beliefs last changed is preferred.
        """
        task, evidence, states = self.task, self.evidence, self.states_in_mind
        rows = np.flatnonzero((states >= 0) & (evidence.actions >= 0))
        cells = evidence.actions[rows] * task.live_states + states[rows]
        places, beliefs = self.singles.changes[cells].nonzero()
        kept = self.is_flagged[evidence.unit_of[rows[places]], beliefs]
        rows, beliefs = rows[places[kept]], beliefs[kept]
        units, actions, states = evidence.unit_of[rows], evidence.actions[rows], states[rows]
        log_policy = self.singles.log_policy
        gains = log_policy[actions, states, beliefs] - log_policy[actions, states, 0]
        is_recent = rows >= self.present_from[units]
        # A move that really goes nowhere, as at the edge of a board, shows less of what it does.
        moves_on = task.likeliest_next[task.true_moves[actions, states]] != states
        best_first = np.lexsort((rows, gains.round(6), moves_on, is_recent, gains > 0))[::-1]
        pairs = units * len(self.prior) + beliefs
        pairs, firsts = np.unique(pairs[best_first], return_index=True)
        found = np.full(self.probabilities.shape, -1)
        found.put(pairs, rows[best_first[firsts]])
        return found


class _HypothesisSearch:
    """Lists a world's hypotheses only if an upper bound on their probability is high enough."""

    def __init__(self, posterior: UnitPosteriors, tie: float) -> None:
        """Probabilities that differ by less than the share `tie` of themselves are tied."""
        self._posterior, self._solution, self._tie = posterior, posterior.solution, tie
        ceilings = []
        for weights, mass in zip(posterior.weights, posterior.mass, strict=True):
            of_likeliest = mass.copy()
            of_likeliest.put(weights.cells, mass.take(weights.cells) * weights.top_share())
            ceilings.append(of_likeliest.sum(axis=1))
        self._ceilings = np.hstack(ceilings)  # by (unit, world)
        counts = [family.arrangements.count for family in self._solution.families]
        self._sizes = np.repeat(counts, np.diff(self._solution.bounds))

    def highest(self) -> Iterable[Any]:
        """By unit: the highest probability, how many hypotheses share it, and their beliefs."""
        if self._solution.hypotheses.buttons:
            return zip(*map(self._highest_of, range(len(self._ceilings))), strict=True)
        # Each world is one hypothesis, so its bound is its probability.
        highest = self._ceilings.max(axis=1)
        is_tied = self._ceilings >= highest[:, None] * (1 - self._tie)
        return highest, is_tied.sum(axis=1), is_tied @ self._solution.families[0].held > 0

    def _highest_of(self, unit: int) -> tuple[float, int, np.ndarray]:
        opened = self._search(unit, 1)
        highest = _nth_highest(opened, 1)
        ties, beliefs = 0, np.zeros(len(self._solution.task.prior), dtype=bool)
        for family, worlds, probabilities in opened:
            arrangements, places = np.nonzero(probabilities >= highest * (1 - self._tie))
            if len(places):
                ties += len(places)
                beliefs |= self._beliefs(unit, family, worlds[places], arrangements)
        return highest, ties, beliefs

    def top(self, unit: int, count: int) -> list[tuple[float, np.ndarray]]:
        """The probabilities and beliefs of the most probable hypotheses."""
        found = []
        for family, worlds, probabilities in self._search(unit, count):
            for cell in np.argsort(-probabilities, axis=None, kind="stable")[:count]:
                arrangement, place = np.divmod([cell], len(worlds))
                beliefs = self._beliefs(unit, family, worlds[place], arrangement)
                found.append((probabilities.flat[cell], beliefs))
        found.sort(key=lambda each: -each[0])
        return [each for each in found[:count] if each[0] > 0]

    def _search(self, unit: int, count: int) -> list[Opened]:
        """Worlds that hold the `count` best hypotheses and their ties."""
        ceilings = self._ceilings[unit]
        first = np.sort(np.argsort(ceilings)[-count:])
        opened = self._open(unit, first)
        floor = _nth_highest(opened, count)
        could_beat = ceilings >= floor * (1 - 2 * self._tie)
        could_beat[first] = False
        # A log that says nothing ties every hypothesis, and there may be billions.
        could_only_tie = could_beat & (ceilings <= floor * (1 + self._tie))
        could_beat &= ~could_only_tie | (np.cumsum(could_only_tie * self._sizes) <= MOST_TIES)
        return opened + self._open(unit, np.flatnonzero(could_beat))

    def _open(self, unit: int, worlds: np.ndarray) -> list[Opened]:
        """`worlds` are in order, and numbered through all the families."""
        bounds = self._solution.bounds
        cuts = np.searchsorted(worlds, bounds).tolist()
        opened = []
        for index, weights in enumerate(self._posterior.weights):
            if cuts[index] < cuts[index + 1]:
                own = worlds[cuts[index] : cuts[index + 1]] - bounds[index]
                by_kind = np.exp(weights.listed(unit, own) + self._posterior.log_scale[unit])
                opened.append((weights.family, own, np.ones(by_kind.shape[1]) @ by_kind))
        return opened

    def _beliefs(
        self, unit: int, family: Family, worlds: np.ndarray, arrangements: np.ndarray
    ) -> np.ndarray:
        """Marks the beliefs that any of these hypotheses holds."""
        hypotheses = self._solution.hypotheses
        used = np.zeros((len(hypotheses.buttons), len(hypotheses.effect_moves)))
        slots = family.arrangements.partials[-1][arrangements]
        used[np.arange(len(used)), family.effects[worlds[:, None], slots]] = 1
        beliefs = (
            hypotheses.belief_effects @ used.ravel() * self._posterior.priors.beliefs[unit] > 0
        )
        beliefs[family.held.indices.reshape(len(family), -1)[worlds]] = True
        return beliefs


def _nth_highest(opened: list[Opened], count: int) -> float:
    together = np.concatenate([probabilities.ravel() for _, _, probabilities in opened])
    if count == 1:
        return together.max()
    return np.partition(together, -count)[-count] if len(together) >= count else 0.0


def _most_telling_start(posterior: UnitPosteriors) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, the start whose first choice says most, and the bits expected from it.

    That is the greatest mutual information between the action and the hypothesis: the entropy of
    the predicted action, less that of the policies. It is taken given beta, so that a state gets
    no credit for showing only how noisy a student is, and for a choice that follows their beliefs.
    """
    hypotheses, (units, kinds) = posterior.solution.hypotheses, posterior.kinds.shape
    starts, buttons = posterior.solution.task.possible_starts, len(hypotheses.buttons)
    players = posterior.players
    noise = np.zeros((len(posterior.solution.betas), units, len(starts)))
    of_others = np.zeros((len(hypotheses.other_actions), *noise.shape))
    of_buttons = np.zeros((buttons * units * kinds, len(starts)))
    for weights, exact_mass in zip(posterior.weights, posterior.mass, strict=True):
        policy, entropy = weights.family.first_choices
        mass = np.multiply(exact_mass, exact_mass >= SLIGHT, dtype=np.float32)
        by_beta = (players.by_beta @ mass).swapaxes(0, 1)
        noise += by_beta @ entropy
        of_others += by_beta @ policy[len(weights.shares) :]
        # A sparse matrix takes each (button, unit, kind) to its mass in each (beta, world).
        kept = np.flatnonzero(mass.take(weights.cells))
        cells = weights.cells[kept]
        rows, worlds = np.divmod(cells, len(weights.family))
        columns = players.beta_of[rows % kinds] * len(weights.family) + worlds
        sizes = np.tile(np.bincount(rows, minlength=units * kinds), buttons)
        layout = np.tile(columns, buttons), np.append(0, np.cumsum(sizes))
        for slot, shares in enumerate(weights.shares):
            joint = (shares.take(kept, axis=1) * mass.take(cells)).astype(np.float32).ravel()
            table = policy[slot].reshape(-1, len(starts))
            of_buttons += sparse.csr_array((joint, *layout), (len(of_buttons), len(table))) @ table
    of_buttons = players.by_beta @ of_buttons.reshape(buttons, units, kinds, len(starts))
    spread = entr(of_others).sum(axis=(0, 1)) + entr(of_buttons).sum(axis=(0, 2))
    about_beta = entr(players.by_beta @ posterior.kinds[..., None]).sum(axis=1)
    bits = (spread - noise.sum(axis=0) - about_beta) / np.log(2)
    most = bits.max(axis=1)
    best = (bits >= most[:, None] - EQUAL_BITS).argmax(axis=1)
    return starts[best], np.maximum(most, 0)


def _learn_prior(weigher: Weigher, choices: UnitChoices, progress: Progress) -> np.ndarray:
    """Repeat prior = (sum of posteriors + 1 / beliefs of the topic) / (units + 1)."""
    task = choices.task
    seen = choices[np.flatnonzero(~choices.has_plans)]
    planners = choices[np.flatnonzero(choices.has_plans)]
    setup = 0.8 * len(planners) / len(choices)
    likelihoods = _planners_likelihoods(weigher, planners, part_of(progress, 0, setup))
    nothing = UnitChoices(task, 0 * choices.counts[:1], [()])
    even = 1 / np.bincount(task.topic_of)[task.topic_of]
    prior, players = task.prior, weigher.players
    ratios = np.ones(len(players.shares))  # of the manners' shares in the class to the usual ones
    for done in range(MOST_PRIOR_ROUNDS):
        # The number of rounds is not known, so each takes a share of what is left.
        stage = part_of(progress, *(1 - (1 - setup) * 0.85 ** np.array([done, done + 1])))
        found = weigher.marginals(weigher.priors(prior, len(seen)), seen, stage)
        for _ in range(MANNER_ROUNDS):
            played = players.by_manner @ found.reweighted(ratios, players).kinds.sum(axis=0)
            ratios = (played / players.shares + 1) / (len(seen) + 1)
        total = found.reweighted(ratios, players).beliefs.sum(axis=0)
        # The planners' kinds are summed out already, so the first stands for all.
        priors = UnitPriors(prior[None], np.eye(1, len(players.prior)))
        log_priors = weigher.listed(priors.beliefs, nothing, no_progress) if likelihoods else []
        for own in likelihoods:
            stage(1)
            listed = [first[:, :1] + each for first, each in zip(log_priors, own, strict=True)]
            total += weigher.from_listed(priors, listed).marginals.beliefs[0]
        before, prior = prior, (total + even) / (len(choices) + 1)
        if np.abs(prior - before).max() < PRIOR_SETTLED:
            break
    return prior


def _planners_likelihoods(
    weigher: Weigher, choices: UnitChoices, progress: Progress
) -> list[list[np.ndarray]]:
    """Each hypothesis's log likelihood with the kinds summed out: too slow to redo every round."""
    solution = weigher.solution
    fitting = MOST_KEPT * len(solution.betas) // weigher.plans.cells
    if len(choices) > max(fitting, 1):
        raise InputError(
            f"With plans typed in advance, this task's prior can be learned from {fitting:,} "
            f"students or episodes at most, and there are {len(choices):,}. Use the sheet's prior."
        )
    # A weight of 1 for every effect and every other belief leaves just the likelihood.
    effects = solution.hypotheses.belief_effects
    flat = 1 / np.maximum(effects @ effects.sum(axis=0), 1)
    log_kinds = log_of(weigher.players.prior)[:, None]
    kept = []
    for units, stage in in_turn(np.arange(len(choices))[:, None], progress):
        listed = weigher.listed(flat[None], choices[units], stage)
        summed = [logsumexp(each + log_kinds, axis=1, keepdims=True) for each in listed]
        highest = max(each.max() for each in summed)
        kept.append([np.maximum(each - highest, LOWEST_LOG).astype(np.float32) for each in summed])
    return kept
