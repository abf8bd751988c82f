"""Sharing array work among the processor's cores. The parts use one solution's memory."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

from orangecontrib.edm.core.blas import one_blas_thread
from orangecontrib.edm.core.parallel import MOST_THREADS

Part = TypeVar("Part")
Result = TypeVar("Result")


def map_parts(
    work: Callable[[Part], Result], parts: Sequence[Part], *, heavy: bool
) -> list[Result]:
    """Threads are used only for `heavy` work: on light work they queue for the interpreter."""
    if not heavy or len(parts) < 2:
        return [*map(work, parts)]
    with one_blas_thread(), ThreadPoolExecutor(min(cpu_count(), MOST_THREADS)) as pool:
        return [*pool.map(work, parts)]
