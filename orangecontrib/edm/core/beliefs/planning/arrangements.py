"""The ways of handing effects to buttons, when it is known how many buttons get each effect."""

import itertools
import math
from functools import cached_property

import numpy as np
from scipy import sparse


class Arrangements:
    """All ways to give each button a slot, so that slot i goes to `copies[i]` buttons."""

    def __init__(self, copies: tuple[int, ...]) -> None:
        self.copies = copies
        self.buttons = sum(copies)
        self.count = math.factorial(self.buttons) // math.prod(map(math.factorial, copies))
        self.partial_fillings = math.prod(count + 1 for count in copies)

    def can_take(self, partial: np.ndarray, slot: int) -> np.ndarray:
        """The rows of partial arrangements that have room for the slot once more."""
        return np.flatnonzero((partial == slot).sum(axis=1) < self.copies[slot])

    def extend(self, partial: np.ndarray, parents: list[np.ndarray]) -> np.ndarray:
        """The rows `parents[slot]` with that slot appended, for each slot in turn."""
        slots = np.repeat(np.arange(len(parents), dtype=np.int8), [*map(len, parents)])
        return np.column_stack([partial[np.concatenate(parents)], slots])

    @cached_property
    def slots(self) -> np.ndarray:
        """The slot of each (arrangement, button)."""
        partial = np.empty((1, 0), dtype=np.int8)
        for _ in range(self.buttons):
            parents = [self.can_take(partial, slot) for slot in range(len(self.copies))]
            partial = self.extend(partial, parents)
        return partial

    @cached_property
    def partial_counts(self) -> list[int]:
        """For each k, in how many ways k buttons can be given slots."""
        ways = [1] + [0] * self.partial_fillings
        counts = [1] + [0] * self.buttons
        for source, target, _, button in self._edges:
            ways[target] += ways[source]
            counts[button + 1] += ways[source]
        return counts

    @cached_property
    def indicator(self) -> sparse.csr_array:
        """A row for each arrangement, with a 1 at each (slot, button) that it holds."""
        columns = (self.slots.astype(np.int32) * self.buttons + range(self.buttons)).ravel()
        parts = np.ones(len(columns)), columns, np.arange(self.count + 1) * self.buttons
        return sparse.csr_array(parts, shape=(self.count, len(self.copies) * self.buttons))

    def weigh(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sum the products of `weights[slot, button, column]`, listing no arrangement.

        Returns the sum, and the part of it in which each button has each slot. It is a
        forward-backward pass over the buttons, whose state is how often each slot is taken.
        """
        by_slot = [list(each) for each in weights]
        before = self._forward(by_slot, np.add)
        after, parts = {len(before) - 1: before[0]}, np.zeros_like(weights)
        for source, target, slot, button in reversed(self._edges):
            total = after[target] * by_slot[slot][button]
            part = parts[slot, button]
            part += total * before[source]
            if source in after:
                total += after[source]
            after[source] = total
        return before[len(before) - 1], parts

    def largest(self, weights: np.ndarray) -> np.ndarray:
        """The largest of the products that `weigh` sums."""
        return self._forward([list(each) for each in weights], np.maximum)[self._edges[-1][1]]

    def _forward(self, by_slot: list[list[np.ndarray]], combine: np.ufunc) -> dict[int, np.ndarray]:
        reached = {0: np.ones_like(by_slot[0][0])}
        for source, target, slot, button in self._edges:
            total = reached[source] * by_slot[slot][button]
            if target in reached:
                combine(total, reached[target], out=total)
            reached[target] = total
        return reached

    @cached_property
    def _edges(self) -> list[tuple[int, int, int, int]]:
        fillings = sorted(itertools.product(*(range(n + 1) for n in self.copies)), key=sum)
        number = {filling: index for index, filling in enumerate(fillings)}
        return [
            (source, number[*taken[:slot], count + 1, *taken[slot + 1 :]], slot, sum(taken))
            for source, taken in enumerate(fillings)
            for slot, count in enumerate(taken)
            if count < self.copies[slot]
        ]
