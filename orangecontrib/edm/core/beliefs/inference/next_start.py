"""Where to start a student so that their first choice says most about what is still uncertain.

That is the state with the greatest mutual information between the action and the hypothesis.
It is taken given beta, so that a state gets no credit for showing only how noisy a student is.
"""

import numpy as np
from scipy import sparse
from scipy.special import entr

from orangecontrib.edm.core.beliefs.inference.posterior import Posterior

SLIGHT = 1e-7  # worlds with less mass than this do not change the advice
EQUAL_BITS = 1e-5


def most_telling_start(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """For each unit, the state and the bits expected from it."""
    bits = _information(posterior) / np.log(2)
    most = bits.max(axis=1)
    best = (bits >= most[:, None] - EQUAL_BITS).argmax(axis=1)
    return posterior.solution.task.possible_starts[best], np.maximum(most, 0)


def _information(posterior: Posterior) -> np.ndarray:
    """By (unit, start): the entropy of the predicted action, less that of the policies."""
    solution, hypotheses = posterior.solution, posterior.solution.hypotheses
    units, betas, starts = len(posterior), len(solution.betas), len(solution.task.possible_starts)
    noise = np.zeros((betas, units, starts), dtype=np.float32)
    others = np.zeros((len(hypotheses.other_actions), *noise.shape), dtype=np.float32)
    buttons = np.zeros((len(hypotheses.buttons) * units * betas, starts), dtype=np.float32)
    for (family, mass, weights), (policy, entropy) in zip(
        posterior.by_family(), solution.float32_policies, strict=True
    ):
        by_beta = np.where(mass < SLIGHT**2, 0, mass).swapaxes(0, 1).astype(np.float32, order="C")
        noise += by_beta @ entropy
        others += by_beta @ policy[len(weights.shares) :]

        kept = np.flatnonzero(mass.take(weights.cells) >= SLIGHT)
        cells, count = weights.cells[kept], len(hypotheses.buttons)
        sizes = np.tile(np.bincount(cells // len(family), minlength=units * betas), count)
        layout = np.tile(cells % (betas * len(family)), count), np.append(0, np.cumsum(sizes))
        for slot, shares in enumerate(weights.shares):
            joint = (shares.take(kept, axis=1) * mass.take(cells)).astype(np.float32).ravel()
            matrix = sparse.csr_array((joint, *layout), shape=(len(buttons), betas * len(family)))
            buttons += matrix @ policy[slot].reshape(-1, starts)
    spread = entr(others).sum(axis=(0, 1)) + entr(buttons).reshape(-1, units, betas, starts).sum(
        (0, 2)
    )
    return spread - noise.sum(axis=0) - entr(posterior.betas).sum(axis=1, keepdims=True)
