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


def summary_rows(points: np.ndarray) -> int:
    """How many of the last rows are means, percentages or sums of the rows above them."""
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
        if all(_summarises(row, above, summaries) for row in tail[-size:]):
            return size
    return 0


def _summarises(row: np.ndarray, above: np.ndarray, summaries: tuple[np.ndarray, ...]) -> bool:
    """The row must also have a value that no student has, or it could be a student's by chance."""
    known = ~np.isnan(row)
    if known.sum() < 2:
        return False
    tolerances = (0.051, 0.051, 0.051, 0.51)
    fits = any((abs(row - s)[known] < t).all() for s, t in zip(summaries, tolerances, strict=True))
    if not fits:
        return False
    is_odd = (row % 1 > 0) | (row > np.nanmax(above, axis=0, initial=0))
    return bool((known & is_odd & ~(above == row).any(axis=0)).any()) and len(above) > 2
