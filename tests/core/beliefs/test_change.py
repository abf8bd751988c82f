"""Beliefs that change, against a calculation that lists every pair of hypotheses."""

import numpy as np
import pytest

from orangecontrib.edm import builtin_task, infer_beliefs
from orangecontrib.edm.core.beliefs.inference import change
from orangecontrib.edm.core.beliefs.inference.plans import PlanLikelihoods
from orangecontrib.edm.core.beliefs.inference.players import RATES
from orangecontrib.edm.core.beliefs.inference.weighing import QUICK, Weigher
from orangecontrib.edm.core.progress import no_progress
from tests.belief_tasks import RandomTask, log_of
from tests.core.beliefs.test_exactness import BETAS, DISCOUNT, BruteForce

RATE = 0.4


def random_episodes(described, seed, kinds):
    random, episodes = np.random.default_rng(seed), []
    for kind in kinds:
        size = 2 if kind == "p" else random.integers(1, 6)
        states = random.choice(described.states[:-1], 1 if kind == "p" else size).tolist()
        actions = random.choice(described.actions, size).tolist()
        episodes.append(("a", states, actions if kind == "s" else [actions[0], "other"]))
    return episodes


def reconsidered(described, singles, later):
    """For each belief, from the later choices one at a time."""
    task = singles.task
    cells = [
        task.actions.index(action) * task.live_states + task.states.index(state)
        for _, states, actions in later
        for step, action in enumerate(actions)
        for state in ([states[step]] if len(states) == len(actions) else described.states)
    ]
    tested, told = (marks.toarray()[cells].any(axis=0) for marks in (singles.tests, singles.tells))
    return np.where(tested, change.RECONSIDERED, told * change.RECONSIDERED_UNTESTED)


def by_kind(brute, players, episodes):
    """The likelihood by (hypothesis, kind of player), one choice at a time."""
    task, correct = players.solution.task, brute.policies[0]
    found = np.ones((len(brute.prior), len(players.prior)))
    for episode in episodes:
        _, states, actions = episode
        if len(states) < len(actions):
            found *= brute.likelihood([episode], "a")[:, players.beta_of]
            continue
        has_erred = False
        for state, action in zip(states, actions, strict=True):
            cell = task.actions.index(action), task.states.index(state)
            rates = np.append([1, 1], RATES[:, int(has_erred)])[players.manner_of]
            chances = rates * brute.likelihood([("a", [state], [action])], "a")[:, players.beta_of]
            chances += (1 - rates) * [correct[beta][state, action] for beta in players.beta_of]
            found *= 1 if players.is_catch_all[cell[0]] else chances
            has_erred |= players.is_mistake[cell]
    return found


def brute_force(described, brute, players, episodes, gaps):
    """Evidence, beliefs now, and each belief's chance of having been held and put right."""
    task, singles = players.solution.task, players.solution.singles
    held = task.firsts + np.array(described.hypotheses())
    joint = brute.prior[:, None] * by_kind(brute, players, episodes) * players.prior
    now, corrected = (1 - RATE * (len(episodes) - 1) / gaps) * joint.sum(axis=1), 0
    redrawn = (
        np.where(task.is_misconception, 0, change.PUT_RIGHT) + (1 - change.PUT_RIGHT) * task.prior
    )
    for gap in range(1, len(episodes)):
        before = brute.prior[:, None] * by_kind(brute, players, episodes[:gap]) * players.prior
        kinds = (1 - change.KIND_REDRAWN) * before.sum(0) / before.sum()
        kinds += change.KIND_REDRAWN * players.prior
        first = described.marginals(before.sum(axis=1))[held].prod(axis=1)
        chance = reconsidered(described, singles, episodes[gap:])[held][:, None]
        moves = ((1 - chance) * (held[:, None] == held) + chance * redrawn[held]).prod(axis=2)
        after = by_kind(brute, players, episodes[gap:]) @ kinds
        pairs = RATE / gaps * before.sum() * first[:, None] * moves * after
        now = now + pairs.sum(axis=0)
        by_topic = pairs @ (held == task.firsts)
        cells = [
            (task.states.index(s), task.actions.index(a))
            for _, states, actions in episodes[:gap]
            for s, a in zip(states, actions, strict=False)
        ]
        played = sum(task.single_moves[:, a, s] != task.true_moves[a, s] for s, a in cells) > 0
        corrected = corrected + played * np.bincount(held.ravel(), by_topic.ravel())
    return now.sum(), described.marginals(now), corrected / now.sum()


@pytest.mark.parametrize(
    ("seed", "buttons", "effects", "kinds"),
    [(4, 4, 3, "ssss"), (1, 1, 3, "sss"), (2, 3, 2, "ss"), (4, 4, 3, "spsp"), (7, 2, 3, "ppp")],
)
def test_random_tasks(seed, buttons, effects, kinds):
    described = RandomTask(seed, buttons, effects)
    brute, episodes = BruteForce(described, "noisy"), random_episodes(described, seed, kinds)
    result = infer_beliefs(
        described.task(), log_of(episodes), DISCOUNT, "noisy", BETAS, change=RATE, warn=False
    )
    inference, gaps = result.inference, len(episodes) - 1
    evidence, now, corrected = brute_force(described, brute, inference.players, episodes, gaps)
    assert inference.log_evidence == pytest.approx([np.log(evidence)], abs=1e-4)
    assert result.probabilities[0] == pytest.approx(now, abs=1e-4)
    if "p" not in kinds:
        assert inference.corrected[0] == pytest.approx(corrected, abs=1e-4) and corrected.any()

    history = result.detail(0).history
    moments = np.cumsum([1 if len(states) == 1 else len(states) for _, states, _ in episodes])
    for seen, moment in enumerate(moments, 1):
        _, then, _ = brute_force(described, brute, inference.players, episodes[:seen], gaps)
        assert history[moment] == pytest.approx(then, abs=1e-4)


@pytest.mark.parametrize(
    ("simulated", "betas"),
    [({}, None), ({"episodes": 300, "betas": 0}, [30])],
    ids=["usual", "likelihoods too small to hold"],
)
def test_single_precision_matches_the_exact_sum(simulated, betas):
    task = builtin_task("spaceship", buttons=5, reach=2)
    log = task.simulate(**{"students": 8} | simulated)
    exact = infer_beliefs(task, log, betas=betas, change=0, warn=False).inference
    weigher = Weigher(PlanLikelihoods(exact.solution), exact.players, exact.evidence, QUICK)
    quick = weigher.marginals(weigher.priors(exact.prior, 8), exact.evidence.choices, no_progress)
    assert quick.beliefs == pytest.approx(exact.probabilities, abs=1e-4)
    assert quick.log_evidence == pytest.approx(exact.log_evidence, rel=1e-5)
    assert quick.log_random == pytest.approx(exact.log_random)
