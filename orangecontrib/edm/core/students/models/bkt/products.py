"""BKT's likelihood and expected counts, for all students and KCs at once.

An answer is a 2 x 2 matrix: the chance of moving from one state (not known, known) to another and
then giving that answer. A sequence's likelihood is the sum of the product of its matrices. Products
are taken in pairs, then pairs of pairs, and so on, and equal pairs only once. A log of any length
thus takes a few dozen array operations, on far fewer products than it has answers.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

FLOOR = 1e-100  # keeps a state possible however much speaks against it


@dataclass(frozen=True)
class Products:
    """Nodes are numbered from the leaves, which are distinct answers, up through the levels.

    Attributes
    ----------
    kcs, roots : for each node, its KC, and how many whole sequences it is.
    levels : for each level, the first and the second factor of its nodes.
    """

    kcs: np.ndarray
    roots: np.ndarray
    levels: list[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def of(cls, leaves: np.ndarray, leaf_kcs: np.ndarray, rest: np.ndarray) -> Self:
        """For each answer in turn: its leaf, and how many of its sequence come after it."""
        nodes, kcs, levels = leaves.astype(np.int32), leaf_kcs, []
        while rest.any():
            # Pairs are counted from a sequence's end, so an odd one out is its first node.
            is_first_factor = rest & 1 == 1
            is_second_factor = np.roll(is_first_factor, 1)
            keys = nodes[is_first_factor].astype(np.int64) * len(kcs) + nodes[is_second_factor]
            codes, pairs = pd.factorize(keys)
            levels.append(np.divmod(pairs, len(kcs)))
            nodes[is_second_factor] = len(kcs) + codes
            nodes, rest = nodes[~is_first_factor], rest[~is_first_factor] >> 1
            kcs = np.concatenate([kcs, kcs[levels[-1][0]]])
        return cls(kcs, np.bincount(nodes, minlength=len(kcs)).astype(float), levels)

    def only(self, kcs: np.ndarray) -> Self:
        """The nodes of the KCs in a mask."""
        kept = kcs[self.kcs]
        number = np.cumsum(kept) - 1
        levels = [(number[a[kept[a]]], number[b[kept[a]]]) for a, b in self.levels]
        levels = [level for level in levels if len(level[0])]
        return type(self)(self.kcs[kept], self.roots[kept], levels)

    def expect(self, leaves: np.ndarray, kcs: int) -> tuple[np.ndarray, np.ndarray]:
        """Each KC's log likelihood, and how often each element of each leaf is expected.

        `leaves` and the counts are (state before, state after, leaves).
        """
        matrices, scales = np.empty((2, 2, len(self.kcs))), np.empty(len(self.kcs))
        end, factors = leaves.shape[2], []
        scales[:end] = leaves.sum(axis=(0, 1))
        matrices[..., :end] = leaves / scales[:end]
        for first, second in self.levels:
            nodes = slice(end, end := end + len(first))
            a, b = matrices.take(first, 2), matrices.take(second, 2)
            product = np.einsum("ijn,jkn->ikn", a, b)
            product += FLOOR
            scales[nodes] = product.sum(axis=(0, 1))
            np.divide(product, scales[nodes], out=matrices[..., nodes])
            factors.append((nodes, first, second, a, b))

        # Back down, with the derivative of the log likelihood in each node's matrix.
        slopes = np.tile(self.roots, (2, 2, 1))
        offsets = len(self.kcs) * np.arange(4)[:, None]
        for nodes, first, second, a, b in reversed(factors):
            slope = slopes[..., nodes] / scales[nodes]
            for children, part in (
                (first, np.einsum("ikn,jkn->ijn", slope, b)),
                (second, np.einsum("ijn,ikn->jkn", a, slope)),
            ):
                np.add.at(slopes.ravel(), (offsets + children).ravel(), part.ravel())
        counts = np.multiply(slopes, matrices, out=slopes)
        log_likelihood = np.bincount(self.kcs, counts.sum(axis=(0, 1)) * np.log(scales), kcs)
        return log_likelihood, counts[..., : leaves.shape[2]]
