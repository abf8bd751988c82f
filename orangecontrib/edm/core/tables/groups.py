"""Grouping rows by their codes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from orangecontrib.edm.core.tables.coded import Coded


@dataclass(frozen=True)
class Groups:
    """Row i is in group `codes[i]`. Groups are numbered as they first appear."""

    codes: np.ndarray
    count: int

    @classmethod
    def by(cls, *keys: np.ndarray) -> "Groups":
        """Rows that agree in every key. A key holds codes, or any numbers."""
        codes, distinct = pd.factorize(_combined(keys))
        return cls(codes.astype(np.int32), len(distinct))

    @cached_property
    def first(self) -> np.ndarray:
        """Each group's first row."""
        return np.flatnonzero(starts_run(np.maximum.accumulate(self.codes)))

    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=self.count)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, values, minlength=self.count)

    def varies(self, values: np.ndarray) -> np.ndarray:
        """For each group, whether its rows differ in `values`."""
        return self.sum(values != values[self.first][self.codes]) > 0

    def places(self) -> np.ndarray:
        """For each row, how many rows of its group come before it."""
        return pd.Series(self.codes).groupby(self.codes, sort=False).cumcount().to_numpy()


def are_distinct(*keys: np.ndarray) -> bool:
    """Whether no two rows agree in every key. Much quicker than grouping them."""
    combined = _combined(keys)
    combined.sort()
    return bool(starts_run(combined).all())


def first_rows(*keys: np.ndarray) -> np.ndarray:
    """As `Groups.by(*keys).first`. Sorting beats hashing where most rows are distinct."""
    size = len(keys[0])
    key, row = np.divmod(np.sort(_combined([*keys, np.arange(size)])), size)
    return np.sort(row[starts_run(key)])


def _combined(keys: Sequence[np.ndarray]) -> np.ndarray:
    combined = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        if key.dtype.kind == "f":
            key = pd.factorize(key, use_na_sentinel=False)[0]
        size = int(key.max(initial=0)) + 1
        if int(combined.max(initial=0)) * size > 1 << 62:
            combined = pd.factorize(combined)[0]
        combined *= size
        combined += key
    return combined


def starts_run(*keys: np.ndarray) -> np.ndarray:
    """For each row, whether it differs from the row before in any key."""
    starts = np.zeros(len(keys[0]), dtype=bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def recoded(codes: np.ndarray, texts: Iterable[str]) -> Coded:
    """Codes into texts that need not be distinct, nor all used."""
    every = np.array(list(texts), dtype=object)
    used = np.zeros(len(every), dtype=bool)
    used[codes] = True
    new_codes = np.zeros(len(every), dtype=np.int32)
    new_codes[used], names = pd.factorize(every[used])
    return Coded(new_codes[codes], names)


def joined(columns: Sequence[Coded], join: Callable[[Sequence[str]], str]) -> Coded:
    """One text a row, made by `join` from the row's texts in these columns."""
    if len(columns) == 1:
        return recoded(columns[0].codes, (join([text]) for text in columns[0].names))
    groups = Groups.by(*(column.codes for column in columns))
    rows = zip(*(column.names[column.codes[groups.first]] for column in columns), strict=True)
    return recoded(groups.codes, map(join, rows))


def in_words(columns: Sequence[Coded], separator: str = " ") -> Coded:
    """For each row, the texts that it has in these columns, as one."""
    if len(columns) == 1:
        return columns[0]
    return joined(columns, lambda texts: separator.join(filter(None, texts)))


def first_filled(first: Coded, second: Coded | None) -> Coded:
    """For each row, its text in the first column or, if that is blank, in the second."""
    if second is None or "" not in first.names:
        return first
    codes = np.where(
        first.is_blank(), second.codes.astype(np.int32) + len(first.names), first.codes
    )
    return recoded(codes, [*first.names, *second.names])


def lenders(is_blank: np.ndarray) -> np.ndarray:
    """For each row, the nearest at or above it that is not blank; for the first blanks, below."""
    return np.maximum.accumulate(np.where(is_blank, is_blank.argmin(), np.arange(len(is_blank))))


def end_to_end(parts: Sequence[Coded]) -> Coded:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.names) for part in parts)], dtype=np.int32)
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    return recoded(codes, (name for part in parts for name in part.names))


def same_text(text: str, size: int) -> Coded:
    return Coded(np.zeros(size, dtype=np.int8), np.array([text], dtype=object))


def coded_numbers(numbers: np.ndarray) -> Coded:
    """Numbers or times coded as texts are, which takes a fraction of the memory."""
    codes, distinct = pd.factorize(numbers, use_na_sentinel=False)
    return Coded(codes.astype(np.min_scalar_type(len(distinct))), distinct)
