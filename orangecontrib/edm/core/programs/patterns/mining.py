"""A set of programs: the patterns that describe it, finding those in others, and its folds."""

import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import PYTHON, Language
from orangecontrib.edm.core.programs.languages.outline import (
    Outline,
    TooLarge,
    Unreadable,
    split_head,
)
from orangecontrib.edm.core.programs.patterns.forest import Forest, Pattern
from orangecontrib.edm.core.progress import Progress, no_progress

_FOREST_NODES = 20_000  # enough to hide NumPy's cost per call, and small enough for the cache


@dataclass
class Corpus:
    """Programs, each distinct one outlined once."""

    distinct: list[Outline]
    #: For each program, its place in `distinct`, or -1 if it could not be read.
    places: np.ndarray
    #: For each program, text that its duplicates share, or "" if it could not be read.
    fingerprints: np.ndarray
    #: For each program, why it could not be read, or "".
    errors: np.ndarray
    #: Whether that was only for being past a size limit.
    too_large: np.ndarray
    language: Language

    @classmethod
    def of(
        cls,
        codes: Collection[str],
        known_names: Collection[str] = (),
        progress: Progress = no_progress,
        language: Language = PYTHON,
    ) -> "Corpus":
        distinct: list[Outline] = []
        place_of: dict[str, int] = {}
        outcomes: dict[str, tuple] = dict.fromkeys(codes, ())
        for done, code in enumerate(outcomes):
            progress(done / len(outcomes))
            try:
                found = language.outline(code, known_names)
            except Unreadable as error:
                outcomes[code] = -1, "", str(error), isinstance(error, TooLarge)
                continue
            if found.fingerprint not in place_of:
                place_of[found.fingerprint] = len(distinct)
                found.heads = list(map(sys.intern, found.heads))  # most are repeats
                distinct.append(found)
            outcomes[code] = place_of[found.fingerprint], found.fingerprint, "", False
        rows = np.array([outcomes[code] for code in codes], "intp, O, O, ?")
        return cls(distinct, rows["f0"], rows["f1"], rows["f2"], rows["f3"], language)

    def forests(self, progress: Progress = no_progress) -> Iterator[tuple[int, Forest]]:
        """The distinct programs in runs of a good size, each with the place of its first."""
        start = nodes = 0
        for end, each in enumerate(self.distinct, 1):
            nodes += len(each.heads)
            if nodes >= _FOREST_NODES or end == len(self.distinct):
                progress(start / len(self.distinct))
                yield start, Forest(self.distinct[start:end])
                start, nodes = end, 0


@dataclass
class Vocabulary:
    patterns: list[Pattern]
    #: For each pattern, the others that occur in exactly the same programs.
    equivalents: list[list[Pattern]]
    #: Distinct programs by patterns.
    present: np.ndarray
    #: How many more patterns there were than the limit allows.
    left_out: int


def mine(
    corpus: Corpus,
    *,
    min_support: int,
    local: bool,
    max_patterns: int,
    students: np.ndarray | None = None,
    progress: Progress = no_progress,
) -> Vocabulary:
    """The patterns found in at least `min_support` distinct programs, the most common first.

    Verdicts play no part, and neither does the order of the programs. Where each program's student
    is known, what only one student wrote is no pattern: it would put their code in saved models.
    """
    _check_enough(corpus, min_support)
    occurs, examples = _occurrences(corpus, local, progress)
    support = np.diff(occurs.indptr)
    common = np.flatnonzero(support >= min_support)
    if students is not None and min_support > 1 and len({*students[corpus.places >= 0]} - {""}) > 1:
        common = common[_of_several_students(occurs[:, common], corpus.places, students)]
    groups = _identical_columns(occurs, common[np.argsort(examples["key"][common])])
    if not groups:
        raise InputError(
            f"No pattern occurs in {min_support} distinct programs. "
            "Add more programs of the same exercise, or lower the least number of programs."
        )
    # A pattern that nearly all programs have says as little as one that nearly none has.
    balance = np.minimum(support, len(corpus.distinct) - support).tolist()
    kept = sorted(groups, key=lambda group: -balance[group[0]])[:max_patterns]
    kept.sort(key=lambda group: -support[group[0]])

    pattern = partial(Forest(corpus.distinct).pattern, language=corpus.language.name)
    forms = [sorted(map(pattern, examples[group].tolist()), key=_plainest_first) for group in kept]
    present = occurs[:, [group[0] for group in kept]].toarray()
    return Vocabulary(
        [each[0] for each in forms], [each[1:] for each in forms], present, len(groups) - len(kept)
    )


def find(
    corpus: Corpus, patterns: Sequence[Pattern], progress: Progress = no_progress
) -> np.ndarray:
    """Which of the patterns each distinct program has."""
    wanted = pd.Index(np.array([pattern.key for pattern in patterns], np.uint64))
    present = np.zeros((len(corpus.distinct), len(patterns)), bool, order="F")
    for start, forest in corpus.forests(progress):
        matches = forest.matches()
        columns = wanted.get_indexer(matches["key"])
        hit = columns >= 0
        present[start + forest.programs[matches["first"][hit]], columns[hit]] = True
    return present


def _occurrences(
    corpus: Corpus, local: bool, progress: Progress
) -> tuple[sparse.csc_array, np.ndarray]:
    """Distinct programs by every pattern that any of them has, and one match of each pattern.

    The matches number the nodes of all the programs in one run.
    """
    blocks, columns, nodes = [], [], 0
    for _, forest in corpus.forests(progress):
        matches = forest.matches(local=local)
        codes, examples = _distinct(matches)
        cells = forest.programs[matches["first"]].astype(np.int32), codes
        blocks.append(sparse.csc_array((np.ones(len(codes), bool), cells)).tocsr())
        examples["first"] += nodes
        examples["second"] += nodes
        columns.append(examples)
        nodes += len(forest.heads)
    # Each block has numbered its own columns so far.
    codes, examples = _distinct(np.concatenate(columns))
    for block in blocks:
        own, codes = np.split(codes, [block.shape[1]])
        block.resize(block.shape[0], len(examples))
        block.indices = own[block.indices]
    return sparse.vstack(blocks).tocsc(), examples


def _distinct(matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each match's pattern, and a match for each number."""
    codes, keys = pd.factorize(matches["key"])
    places = np.empty(len(keys), int)
    places[codes] = np.arange(len(codes))
    return codes.astype(np.int32), matches[places]


def _check_enough(corpus: Corpus, min_support: int) -> None:
    if len(corpus.distinct) >= min_support:
        return
    errors = [*filter(None, corpus.errors)]
    title = corpus.language.title
    unread = f" {len(errors):,} do not parse as {title} ({errors[0]})." if errors else ""
    raise InputError(
        f"Too few programs: a pattern must occur in {min_support} distinct programs, and there "
        f"are {len(corpus.distinct)}.{unread} Add more programs."
    )


def _of_several_students(
    occurs: sparse.csc_array, places: np.ndarray, students: np.ndarray
) -> np.ndarray:
    """Whether each column's programs are by several students. Each blank is another student."""
    authors = np.where(students == "", -1 - np.arange(len(students)), pd.factorize(students)[0])
    extremes = pd.Series(authors).groupby(places).agg(["min", "max"]).loc[0:].to_numpy(np.int32)
    lowest = np.minimum.reduceat(extremes[:, 0][occurs.indices], occurs.indptr[:-1])
    return lowest < np.maximum.reduceat(extremes[:, 1][occurs.indices], occurs.indptr[:-1])


def _identical_columns(occurs: sparse.csc_array, columns: np.ndarray) -> list[list[int]]:
    groups: dict[bytes, list[int]] = {}
    bounds = occurs.indptr
    for column in columns.tolist():
        rows = occurs.indices[bounds[column] : bounds[column + 1]]
        groups.setdefault(rows.tobytes(), []).append(column)
    return list(groups.values())


def _plainest_first(pattern: Pattern) -> tuple:
    """The shortest but, of the very short, the most telling: ``int(input(?))``, not ``int``."""
    size = pattern.size()
    named = {name for _, name in map(split_head, pattern.first[::2] + pattern.second[::2]) if name}
    return max(size, 3), -len(named), size == 1, size, pattern.first, pattern.second, pattern.key


FOLDS = 5


def grouped_folds(classes: np.ndarray, *labels: np.ndarray) -> np.ndarray:
    """A fold for each row, such that rows which share any label ("" is none) share their fold.

    Folds are as even in size and class as the groups allow. There are fewer than `FOLDS` only if
    there are fewer groups.
    """
    groups = _linked(labels)
    kinds = np.unique(np.nan_to_num(classes, nan=-1), return_inverse=True)[1]
    sizes = np.zeros((groups.max() + 1, kinds.max() + 1))
    np.add.at(sizes, (groups, kinds), 1)
    filled, folds = np.zeros((FOLDS, sizes.shape[1])), np.zeros(len(sizes), int)
    for turn, group in enumerate(np.argsort(-sizes.sum(axis=1), kind="stable").tolist()):
        folds[group] = turn if turn < FOLDS else (filled @ sizes[group]).argmin()
        filled[folds[group]] += sizes[group]
    return folds[groups]


def _linked(labels: tuple[np.ndarray, ...]) -> np.ndarray:
    """Groups, numbered in the order of the first labels, so that row order does not matter."""
    groups = DisjointSet(range(len(labels[0])))
    for names in labels:
        leaders: dict[str, int] = {}
        for row in np.flatnonzero(names != "").tolist():
            groups.merge(row, leaders.setdefault(names[row], row))
    order = np.argsort(labels[0], kind="stable")
    return pd.factorize(np.array([groups[row] for row in order]))[0][np.argsort(order)]
