"""Independent fits go through joblib, so that a script can move them to a cluster."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising

T = TypeVar("T")

# On fewer rows threads only queue for the interpreter; on more, they multiply the memory.
ROWS_WORTH_THREADS = range(50_000, 5_000_000)
MOST_THREADS = 4


def run_all(
    jobs: Sequence[Callable[[Progress], T]], *, rows: int, progress: Progress = no_progress
) -> list[T]:
    """The results of the jobs, in order. Each works on about `rows` rows.

    Inside ``joblib.parallel_config(backend=...)``, that backend runs them.
    """
    threads = min(cpu_count(), MOST_THREADS) if rows in ROWS_WORTH_THREADS else None
    progress = rising(progress)
    calls = (
        delayed(job)(part_of(progress, index / len(jobs), (index + 1) / len(jobs)))
        for index, job in enumerate(jobs)
    )
    return Parallel(n_jobs=threads, prefer="threads")(calls)
