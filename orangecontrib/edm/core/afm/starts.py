"""With slips the objective has local optima, so the solver runs from a few fixed starts."""

from collections.abc import Callable

import numpy as np

from orangecontrib.edm.core.afm.solver import Evaluation, Parameters, Solution, minimize
from orangecontrib.edm.core.progress import Progress, no_progress, part_of

MOST_ROWS_FOR_ALL_STARTS = 50_000


def minimize_with_slips(
    evaluate: Callable[[np.ndarray], Evaluation],
    guess: np.ndarray,
    parameters: Parameters,
    *,
    rows: int,
    all_starts: bool = False,
    progress: Progress = no_progress,
) -> Solution:
    """The best solution found. `guess` starts the model without slips; the overall slip is last.

    Past `MOST_ROWS_FOR_ALL_STARTS` rows, unless `all_starts` is set, the search ends with the
    first start that does better than the model without slips.
    """
    plain = minimize(evaluate, guess, parameters, part_of(progress, 0, 0.1))
    no_slips = np.zeros(len(parameters.penalty) - len(guess) - 1)
    no_slips = no_slips.clip(parameters.lower[len(guess) : -1], parameters.upper[len(guess) : -1])
    starts = [(plain.weights, 1.5), (guess, 2.5), (plain.weights, 3.0)]
    solutions = []
    for index, (weights, overall_slip) in enumerate(starts):
        start = np.concatenate([weights, no_slips, [overall_slip]])
        stage = part_of(progress, 0.1 + 0.3 * index, 0.4 + 0.3 * index)
        solutions.append(found := minimize(evaluate, start, parameters, stage))
        enough = found.converged and found.objective < plain.objective
        if enough and rows > MOST_ROWS_FOR_ALL_STARTS and not all_starts:
            break
    return min(solutions, key=lambda solution: solution.objective)
