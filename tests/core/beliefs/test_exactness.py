"""The posterior against a calculation that lists every hypothesis and every path."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.edm import builtin_task, infer_beliefs
from orangecontrib.edm.core.beliefs.planning.policies import Planner
from orangecontrib.edm.core.beliefs.planning.solution import Solution
from tests.belief_tasks import RandomTask, log_of, plain_likelihood, plain_policy, without_shortcut

BETAS, DISCOUNT = [0, 0.7, 2.5], 0.6


def episodes_in(described, seed):
    """Students who see states, who plan, and who do both."""
    random, episodes = np.random.default_rng(seed), []
    for student, kinds in {"sees": "ss", "plans": "pp", "both": "sp", "brief": "s"}.items():
        for kind in kinds:
            size = 1 if student == "brief" else random.integers(2, 7)
            actions = random.choice(described.actions, size).tolist()
            states = random.choice(described.states[:-1], size if kind == "s" else 1).tolist()
            episodes.append((student, states, actions))
    return episodes


class BruteForce:
    def __init__(self, described, backup):
        self.described = described
        self.tables = [described.table(each) for each in described.hypotheses()]
        self.policies = [[plain_policy(t, DISCOUNT, b, backup) for b in BETAS] for t in self.tables]
        self.prior = np.array([described.prior(each) for each in described.hypotheses()])

    def likelihood(self, episodes, student):
        """By (hypothesis, beta)."""
        own = [episode[1:] for episode in episodes if episode[0] == student]
        return np.array(
            [
                [np.prod([plain_likelihood(table, policy, *e) for e in own]) for policy in policies]
                for table, policies in zip(self.tables, self.policies, strict=True)
            ]
        )


def possible_case(seed, buttons, effects, backup):
    described = RandomTask(seed, buttons, effects)
    brute, episodes = BruteForce(described, backup), episodes_in(described, seed)
    names = {student for student, _, _ in episodes}
    possible = {name for name in names if brute.likelihood(episodes, name).any()}
    return described, brute, [episode for episode in episodes if episode[0] in possible]


@settings(max_examples=25)
@given(
    st.integers(0, 10**6), st.integers(1, 4), st.integers(2, 3), st.sampled_from(["noisy", "max"])
)
def test_random_tasks(seed, buttons, effects, backup):
    described, brute, episodes = possible_case(seed, buttons, effects, backup)
    result = infer_beliefs(
        described.task(), log_of(episodes), DISCOUNT, backup, BETAS, change=0, warn=False
    )
    inference = result.inference
    for unit, student in enumerate(result.names):
        joint = brute.prior[:, None] * brute.likelihood(episodes, student)
        weights = joint.sum(axis=1) / joint.sum()
        assert result.probabilities[unit] == pytest.approx(described.marginals(weights), abs=1e-8)
        assert inference.kind_probabilities[unit] == pytest.approx(
            joint.sum(0) / joint.sum(), abs=1e-8
        )
        assert inference.log_evidence[unit] == pytest.approx(np.log(joint.sum() / 3), abs=1e-7)
        assert inference.log_random[unit] == pytest.approx(np.log(joint[:, 0].sum()), abs=1e-7)
        best = described.task().core.firsts + described.hypotheses()[weights.argmax()]
        assert np.flatnonzero(inference.in_map[unit]).tolist() == best.tolist()
        top = [chance for chance, _ in inference.top_hypotheses(unit, 5)]
        assert top == pytest.approx(sorted(weights[weights > 0])[::-1][:5], abs=1e-8)


def test_the_class_prior_is_the_plain_em():
    described, brute, episodes = possible_case(4, 4, 3, "noisy")
    task = described.task()
    options = task, log_of(episodes), DISCOUNT, "noisy", BETAS, True
    result = infer_beliefs(*options, change=0, warn=False)
    assert result.inference.solution.hypotheses.buttons
    assert result.inference.evidence.choices.has_plans.any()
    likelihoods = [brute.likelihood(episodes, name).sum(axis=1) for name in result.names]
    held = task.core.firsts + np.array(described.hypotheses())
    even = np.concatenate([[1 / len(topic)] * len(topic) for topic in described.tables])
    prior, before = task.core.prior, 2
    while np.abs(prior - before).max() >= 0.002:
        total = sum(described.marginals(prior[held].prod(axis=1) * each) for each in likelihoods)
        prior, before = (total + even) / (len(likelihoods) + 1), prior
    assert result.inference.prior == pytest.approx(prior, abs=1e-6)
    assert infer_beliefs(*options, warn=False).inference.prior == pytest.approx(prior, abs=0.1)


def test_the_next_start_has_the_most_mutual_information():
    described, brute, episodes = possible_case(4, 4, 3, "noisy")
    result = infer_beliefs(
        described.task(), log_of(episodes), DISCOUNT, "noisy", BETAS, change=0, warn=False
    )
    for unit, row in enumerate(result.student_table()):
        joint = brute.prior[:, None] * brute.likelihood(episodes, result.names[unit])
        joint, bits = joint / joint.sum(), {}
        for state in described.states:
            cells = [(state, a) for a in described.actions if (state, a) in brute.tables[0]]
            chances = np.array([[[p[c] for c in cells] for p in each] for each in brute.policies])
            predicted = np.einsum("hb,hba->ba", joint / joint.sum(axis=0), chances)
            bits[state] = (joint[..., None] * chances * np.log2(chances / predicted)).sum()
        assert row["Next Start"].value == max(bits, key=bits.get)
        assert row["Next Start Bits"].value == pytest.approx(max(bits.values()), abs=1e-4)


@pytest.mark.parametrize(
    ("simulated", "betas"),
    [({}, [0, 0.5, 4]), ({"planned": True}, [0, 0.5, 4]), ({"episodes": 300, "betas": 0}, [30])],
    ids=["states seen", "plans", "likelihoods too small to hold"],
)
def test_the_spaceship_is_the_same_without_the_shortcut(simulated, betas):
    task = builtin_task("spaceship", buttons=4, reach=2)
    log = task.simulate(**{"students": 5} | simulated)
    quick = infer_beliefs(task, log, betas=betas, change=0, warn=False).inference
    with without_shortcut():
        task = builtin_task("spaceship", buttons=4, reach=2)
        plain = infer_beliefs(task, log, betas=betas, change=0, warn=False).inference
    assert [each.solution.hypotheses.worlds for each in (quick, plain)] == [70, 625]
    assert quick.probabilities == pytest.approx(plain.probabilities, abs=1e-5)
    assert quick.log_evidence == pytest.approx(plain.log_evidence, rel=1e-7)
    assert quick.map_ties.tolist() == plain.map_ties.tolist()
    assert (quick.in_map == plain.in_map).all()


def test_skipping_ahead_reaches_the_solution_that_plain_iteration_does():
    # At beta 4, some of Microbe's hypotheses have several solutions.
    task = builtin_task("microbe").core
    moves = task.believed_moves(np.arange(36)[:, None])
    log_policy, _ = Planner().log_policies(task, moves, np.array([4.0]))
    for hypothesis, own in enumerate(moves):
        table = {(s, a): task.outcomes[move] for (a, s), move in np.ndenumerate(own) if move}
        expected = plain_policy(table, 0.95, 4, "noisy")
        found = {(s, a): np.exp(log_policy[a, s, 0, hypothesis]) for s, a in table}
        assert found == pytest.approx(expected, abs=1e-6)


def test_values_that_swing_and_die_down_slowly_still_settle():
    assert Solution(builtin_task(reliability=1).core, Planner(), np.ones(1)).unsettled == 0
