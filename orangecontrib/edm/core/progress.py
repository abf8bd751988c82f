"""Long jobs report the fraction done to a callback, which cancels the job by raising."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

Progress = Callable[[float], None]


def no_progress(_fraction: float) -> None:
    pass


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """A callback for the stage of a job that runs from `start` to `end`."""
    return lambda fraction: progress(start + (end - start) * fraction)


def in_turn(items: Collection[Any], progress: Progress) -> Iterator[tuple[Any, Progress]]:
    """Each item, with the callback for its equal share of the job."""
    for done, item in enumerate(items):
        yield item, part_of(progress, done / len(items), (done + 1) / len(items))


def rising(progress: Progress) -> Progress:
    """A callback that never goes back, so that an inner loop may report 0 just to be cancelled."""
    furthest = 0.0

    def report(fraction: float) -> None:
        nonlocal furthest
        furthest = max(furthest, fraction)
        progress(furthest)

    return report
