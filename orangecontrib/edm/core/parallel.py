"""How fits use the processor's cores.

Independent fits go through joblib, so that a script can move them to a cluster. Our matrices are
too small for BLAS's own threads, and NumPy's and SciPy's hinder each other.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController

from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising

T = TypeVar("T")

# On fewer rows threads only queue for the interpreter; on more, they multiply the memory.
ROWS_WORTH_THREADS = range(50_000, 5_000_000)
MOST_THREADS = 4
_controller = cache(ThreadpoolController)
_lock, _limit, _users = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it is lifted only when the last job inside it ends."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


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
