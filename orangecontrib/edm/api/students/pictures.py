"""Learning curves as picture files, drawn without a display."""

import re
from pathlib import Path

import numpy as np

from orangecontrib.edm.api.students.curves import Curves
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.files import PathLike, replacing
from orangecontrib.edm.core.palette import COLORS
from orangecontrib.edm.core.students.curves import FEWEST_STUDENTS


def save_curve_pictures(curves: Curves, folder: PathLike) -> list[Path]:
    """Write a PNG file of the curve of all KCs, and one for each KC. Curves must not be split."""
    from matplotlib.figure import Figure  # slow to import, and seldom needed
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error

    figure = Figure(figsize=(7, 4.6))
    errors, students = figure.subplots(2, sharex=True, height_ratios=[5, 1])
    figure.subplots_adjust(left=0.11, right=0.97, top=0.92, hspace=0.08)
    errors.set(ylim=(-0.02, 1.02), ylabel="Error rate")
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    students.set(xlabel="Opportunity", ylabel="Students")
    students.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

    paths = []
    for kc in range(-1, len(curves.kcs)):
        curve = curves.of(kc)
        x, many = curve.opportunity, curve.students >= FEWEST_STUDENTS
        drawn = [
            errors.fill_between(x, curve.low, curve.high, color="0.9"),
            students.fill_between(x, curve.students, step="mid", color="0.7"),
            *errors.plot(x, curve.error, "o-", color="0.4", lw=0.7, ms=4, mfc="white"),
            *errors.plot(x[many], curve.error[many], "ko", ms=4, label="Observed"),
        ]
        for index, (name, predicted) in enumerate(zip(curves.models, curve.predicted, strict=True)):
            style = {"color": COLORS[index % len(COLORS)], "ls": ("-", "--", ":")[index % 3]}
            drawn += errors.plot(x, predicted, lw=2, label=name, **style)
        students.set(xlim=(0.5, np.max(x, initial=1) + 0.5))
        students.set_ylim(0, 1.1 * np.max(curve.students, initial=1))
        errors.set_title(curves.title(kc), parse_math=False, fontsize=10)
        errors.legend(loc="upper right")
        paths.append(Path(folder, _file_name(curves, kc)))
        with replacing(paths[-1]) as draft:
            figure.savefig(draft, pil_kwargs={"compress_level": 1})
        for artist in drawn:
            artist.remove()
    return paths


def _file_name(curves: Curves, kc: int) -> str:
    if kc < 0:
        return "all-kcs.png"
    # The number keeps apart names that differ only in case, or in signs that files cannot hold.
    safe = re.sub(r"[^\w-]+", "_", curves.kcs[kc])[:60]
    return f"kc-{kc + 1:0{len(str(len(curves.kcs)))}}-{safe}.png"
