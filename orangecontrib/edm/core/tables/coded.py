"""Text columns held as small numbers, so that each distinct text is handled once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Coded:
    """Row i holds `names[codes[i]]`. Names are distinct; a missing value is the empty text."""

    codes: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray) -> Coded:
        """Code an array of texts, naming them in order of first appearance."""
        cells = np.asarray(cells, dtype=object)
        codes, names = pd.factorize(cells)
        if (codes < 0).any():
            codes, names = pd.factorize(np.where(codes < 0, "", cells))
        return cls(codes, names)

    def __len__(self) -> int:
        return len(self.codes)

    def cells(self) -> np.ndarray:
        """One text a row, with equal texts sharing one string."""
        return self.names[self.codes]

    def take(self, rows: np.ndarray) -> Coded:
        """The given rows, without the names that they do not use."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        return Coded((np.cumsum(used) - 1)[codes], self.names[used])

    def is_blank(self) -> np.ndarray:
        return (self.names == "")[self.codes]


def positions(names: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where each name stands in `known`, or -1."""
    position = {name: index for index, name in enumerate(known)}
    return np.array([position.get(name, -1) for name in names], dtype=np.intp)


def stable_order(keys: np.ndarray) -> np.ndarray:
    """Sort codes, keeping ties in order. NumPy sorts 16-bit keys in linear time."""
    small = keys.astype(np.min_scalar_type(keys.max(initial=0)))
    return np.argsort(small, kind="stable")
