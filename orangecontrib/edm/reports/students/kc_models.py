"""What a search for a KC model, or edits to one, came to: in words and as a chart."""

from collections.abc import Sequence

import numpy as np

from orangecontrib.edm.core.students.kc_models.candidates import KCMove
from orangecontrib.edm.core.students.kc_models.review import DIFFICULTY, LEARNING, Comparison
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.charts import Axis, Chart, Dots, Line, Panel

CLEAR_MISFIT = 3  # standard deviations
SMALLEST_CHANGE = 0.001  # in RMSE


def path_chart(kinds: np.ndarray, scores: np.ndarray, criterion: str) -> Chart:
    """The criterion after each move. A dot is a split, a square the start, a triangle a merge."""
    moves = np.arange(len(kinds))
    dots = [
        Dots(moves[kinds == kind], scores[kinds == kind], symbol=symbol, size=9)
        for symbol, kind in enumerate(("split", "start", "merge"))
    ]
    return Chart([Panel([Line(moves, scores), *dots], Axis("Move", whole=True), Axis(criterion))])


def describe_move(move: KCMove, target: str = "") -> str:
    if move.column is None:
        merge = f"Merge '{move.kcs[0]}' and '{move.kcs[1]}'"
        return f"{merge} into '{target}'" if target else merge
    if not target:
        return f"Split '{move.kcs[0]}' by {describe_factor(move)}"
    return f"Split '{move.kcs[0]}': questions with {describe_factor(move)} become '{target}'"


def describe_factor(split: KCMove) -> str:
    return f"'{split.value}' in {split.column}"


def verdict_on(gain: Comparison) -> str:
    if gain.kind == DIFFICULTY:
        return "no better than knowing which questions are hard"
    if gain.plain.low > 0:
        return "better"
    return "worse" if gain.plain.high < 0 else "not clearly better"


def describe_found(kcs: int, rival: str, gain: Comparison | None) -> str:
    """One sentence, which weighs the model found against the `rival` that the user came with."""
    skills = counted(kcs, "skill")
    if gain is None:
        return f"Found a model with {skills}, which has not been tested on new students."
    if gain.kind == LEARNING:
        is_so = "is" if gain.with_items.low > 0 else "may be"
        return (
            f"Found a model with {skills}. For new students, it is {verdict_on(gain)} than "
            f"{rival}. The gain {is_so} in learning, and not just in knowing the hard questions."
        )
    fault = "only tells hard questions from easy ones"
    if gain.kind != DIFFICULTY:
        fault = f"predicts new students {'worse' if gain.plain.high < 0 else 'no better'}"
    return f"Keep {rival}: the model found, with {skills}, {fault}."


def describe_gains(rivals: Sequence[str], gains: Sequence[Comparison]) -> str:
    if not gains:
        return "There are too few students to check the result on some who are held out."
    parts = (
        f"{gain.plain.rival:.4f} for {rival}" for rival, gain in zip(rivals, gains, strict=True)
    )
    last = gains[-1].with_items
    return (
        f"On {counted(gains[0].students, 'student')} held out of the search, its prediction error "
        f"(RMSE) is {gains[0].plain.found:.4f}, against {' and '.join(parts)}. If each question "
        f"may have its own difficulty, it is {last.found:.4f}, against {last.rival:.4f} for "
        f"{rivals[-1]}."
    )


def describe_misfit(model: str, worst_kc: str, misfit: float) -> str:
    if misfit < CLEAR_MISFIT:
        return f"No question of '{model}' clearly misfits its skill."
    return (
        f"'{worst_kc}' fits worst: one of its questions is {misfit:.1f} standard deviations from "
        "what the skill predicts."
    )


def describe_edits(count: int, model: str, before: float, after: float) -> str:
    """`before` and `after` are the errors on held-out questions."""
    edits = f"After {counted(count, 'edit')}"
    if np.isnan(after):
        return f"{edits}, there are too few questions to test the model on new ones."
    change = "better than" if after < before else "worse than"
    if abs(after - before) < SMALLEST_CHANGE:
        change = "about as well as"
    return (
        f"{edits}, the model predicts new questions {change} '{model}' "
        f"(error {after:.4f} against {before:.4f})."
    )
