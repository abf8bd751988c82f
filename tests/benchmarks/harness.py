"""What benchmarks are written with.

A benchmark is a function of a seed in a ``bench_*.py`` module, marked ``@benchmark``. It yields
results. Each runs in a process of its own, so that its peak memory is its own.
"""

import time
from dataclasses import dataclass
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
REGISTERED = {}
KEPT_ALIVE = []  # Qt crashes if Python collects a window while it is being drawn


def benchmark(function=None, *, large=False, real_data=False):
    """Register a benchmark. A large one runs only with ``--large`` or when named in full."""

    def register(function):
        name = f"{function.__module__.rpartition('bench_')[2]}.{function.__name__}"
        REGISTERED[name] = _skipped if real_data and not SHARED_DATA.is_dir() else function, large
        return function

    return register(function) if function else register


def _skipped(_seed):
    yield Result("Skipped", "the real data in ../shared/data is absent")


@dataclass
class Result:
    job: str
    measured: str
    target: str = ""
    met: bool | None = None


def seconds(job, *, budget=1.0, clock=time.perf_counter):
    """The shortest of as many runs as fit in the budget, and at least one."""
    times = []
    while sum(times) < budget and len(times) < 50:
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def shown(time_taken):
    return f"{time_taken * 1000:.3g} ms" if time_taken < 0.9995 else f"{time_taken:.1f} s"


def timing(job, ours):
    """A time with no peer."""
    return Result(job, shown(ours))


def faster(job, ours, peer_name, theirs, *, at_least):
    """Our time beside a peer's. For "at most twice its time", `at_least` is 0.5."""
    ratio = theirs / ours
    measured = f"{shown(ours)}; {peer_name} {shown(theirs)}: {ratio:.3g}x"
    return Result(job, measured, f"≥ {at_least:.3g}x", ratio >= at_least)


def at_most(job, value, limit, unit=""):
    return Result(job, f"{value:.4g}{unit}", f"≤ {limit:g}{unit}", value <= limit)


def at_least(job, value, limit, unit=""):
    return Result(job, f"{value:.4g}{unit}", f"≥ {limit:g}{unit}", value >= limit)


def peak_gigabytes():
    """The most memory that this benchmark has held so far."""
    import resource  # not on Windows

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def new_widget(widget_class, **settings):
    """A shown widget. Give it inputs by calling its handlers, then `handleNewSignals`."""
    from AnyQt.QtWidgets import QApplication

    KEPT_ALIVE.append(QApplication.instance() or QApplication([]))
    widget = widget_class.__new__(widget_class, stored_settings=settings)
    widget.__init__()
    KEPT_ALIVE.append(widget)
    widget.resize(widget.sizeHint())
    widget.show()
    widget_seconds(widget, lambda: None)
    return widget


def widget_seconds(widget, action):
    """Time from `action` until the widget is idle and drawn, and the window's longest freeze."""
    from AnyQt.QtWidgets import QApplication

    start = time.perf_counter()
    action()
    freeze = time.perf_counter() - start
    busy = True
    while busy:
        busy = widget.task is not None
        before = time.perf_counter()
        QApplication.processEvents()
        time.sleep(0.002)  # waking up needs the interpreter, as the window's events do
        freeze = max(freeze, time.perf_counter() - before)
    return time.perf_counter() - start, freeze


def widget_cost(job, widget, action, script):
    """Check that a widget adds little to its script call (in seconds) and never freezes."""
    runs = [widget_seconds(widget, action) for _ in range(3 if script < 1 else 1)]
    total, freeze = min(run[0] for run in runs), min(run[1] for run in runs)
    assert not widget.Error.active, [str(message) for message in widget.Error.active]
    return Result(
        job,
        f"{shown(total)}; script {shown(script)}; longest freeze {shown(freeze)}",
        "adds ≤ 30% or 0.1 s; freeze < 0.2 s",
        total - script <= max(0.3 * script, 0.1) and freeze < 0.2,
    )
