"""With slips the objective has local optima, so the solver runs from a few fixed starts."""

from collections.abc import Callable

import numpy as np

from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.students.models.afm.solver import (
    Evaluation,
    Parameters,
    Solution,
    minimize,
)

MOST_ROWS_FOR_A_SECOND_START = 50_000


def minimize_with_slips(
    evaluate: Callable[[np.ndarray], Evaluation],
    guess: np.ndarray,
    parameters: Parameters,
    *,
    rows: int,
    all_starts: bool = False,
    approach: Callable[[list[np.ndarray]], np.ndarray] | None = None,
    progress: Progress = no_progress,
) -> Solution:
    """The best solution found. `guess` starts the model without slips; the overall slip is last.

    Unless `all_starts` is set, the search ends once two starts reach the best value or, past
    `MOST_ROWS_FOR_A_SECOND_START` rows, once one does better than the model without slips.

    `approach` moves starts near their optima more cheaply than Newton would, and gives the best.
    """
    plain = minimize(evaluate, guess, parameters, part_of(progress, 0, 0.1))
    no_slips = np.zeros(len(parameters.penalty) - len(guess) - 1)
    no_slips = no_slips.clip(parameters.lower[len(guess) : -1], parameters.upper[len(guess) : -1])
    origins = [(plain.weights, 1.5), (plain.weights, 3.0), (guess, 2.5), (plain.weights, 4.0)]
    starts = [np.concatenate([weights, no_slips, [overall]]) for weights, overall in origins]
    if approach:
        starts = [approach(starts[:1] if rows > MOST_ROWS_FOR_A_SECOND_START else starts)]
    solutions = []
    for index, start in enumerate(starts):
        stage = part_of(progress, 1 - 0.9 / 2**index, 1 - 0.45 / 2**index)
        solutions.append(minimize(evaluate, start, parameters, stage))
        best = min(solutions, key=lambda solution: solution.objective)
        confirmed = sum(each.objective < best.objective + 0.001 for each in solutions) > 1
        too_costly = rows > MOST_ROWS_FOR_A_SECOND_START and best.objective < plain.objective
        if best.converged and (confirmed or too_costly) and not all_starts:
            break
    return best
