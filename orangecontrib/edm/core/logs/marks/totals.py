"""Telling totals and averages from marks by their values, whatever they are called."""

import numpy as np

_LONGEST_SUMMARY = 8


def sum_columns(points: np.ndarray, may_be_total: np.ndarray) -> np.ndarray:
    """Mark the columns that are the sum of two or more columns next to them, or of all others.

    `points` has a row for each student, and NaN where there is no mark.
    """
    # Columns with equal weighted sums are equal, so running sums find every run in one pass.
    weights = np.random.default_rng(0).integers(1, 1 << 20, len(points))
    sums = weights @ np.round(np.nan_to_num(points).clip(-1e4, 1e4) * 100).astype(np.int64)
    is_total = np.zeros(len(sums), dtype=bool)
    for columns in (range(len(sums)), reversed(range(len(sums)))):
        running, places = 0, {0: 0}  # how many columns each running sum has
        for column in (column for column in columns if not is_total[column] and sums[column]):
            start = places.get(running - int(sums[column]), len(sums))
            if may_be_total[column] and places[running] - start >= 2:
                is_total[column] = True
            else:
                count, running = places[running] + 1, running + int(sums[column])
                places[running] = count
    return is_total


def scaled_totals(points: np.ndarray, is_left: np.ndarray, may_be: np.ndarray) -> np.ndarray:
    """Mark those of the last columns that are the sum of the ones before them, on another scale.

    A mean has odd fractions, and a percentage is higher than the sum. Marks seldom are either.
    """
    is_scaled = np.zeros_like(is_left)
    for column in np.flatnonzero(is_left)[2:][-3:]:
        if may_be[column]:
            known = ~np.isnan(points[:, column])
            before = np.flatnonzero((is_left & ~is_scaled)[:column])
            own, sums = points[known, column], np.nansum(points[:, before], axis=1)[known]
            if len({*sums}) > 2 and sums.max() > 0:
                is_percent = own.max() > sums.max()
                errors = abs(own - sums * own.max() / sums.max())
                fits = (errors < (1.01 if is_percent and own.max() > 20 else 0.051)).all()
                is_scaled[column] = fits and (is_percent or (own % 0.5).any())
    return is_scaled


def summary_rows(points: np.ndarray, full: np.ndarray) -> int:
    """How many of the last rows are means, percentages or sums of the rows above them.

    `full` has each column's full mark, or NaN.
    """
    if len(points) < 3:
        return 0
    tail = points[-_LONGEST_SUMMARY:]
    if ((points[:-_LONGEST_SUMMARY] == tail[-1:]).any(axis=0) | np.isnan(tail[-1:])).all():
        return 0  # the last row has no value that a student's row lacks
    for size in range(min(_LONGEST_SUMMARY, len(points) - 2), 0, -1):
        above = points[:-size]
        counts, sums = (~np.isnan(above)).sum(axis=0), np.nansum(above, axis=0)
        highest = np.nanmax(above, axis=0, initial=1)
        means = sums / np.maximum(counts, 1)
        summaries = (means, sums, sums / len(above), 100 * means / highest)
        if all(_summarises(row, above, full, summaries) for row in tail[-size:]):
            return size
    return 0


def _summarises(
    row: np.ndarray, above: np.ndarray, full: np.ndarray, summaries: tuple[np.ndarray, ...]
) -> bool:
    """The row must also have a value that no student has, or it could be a student's by chance."""
    known = ~np.isnan(row)
    if known.sum() < 2:
        return False
    tolerances = (0.051, 0.051, 0.051, 0.51)
    fits = any((abs(row - s)[known] < t).all() for s, t in zip(summaries, tolerances, strict=True))
    if not fits:
        return False
    has_halves = (full > 1) | (above % 1 > 0).any() | (np.isnan(full) & (known.sum() <= 2))
    highest = np.fmax(full, np.nanmax(above, axis=0, initial=0))
    is_odd = (row % np.where(has_halves, 0.5, 1) > 0) | (row > highest)
    return bool((known & is_odd & ~(above == row).any(axis=0)).any()) and len(above) > 2
