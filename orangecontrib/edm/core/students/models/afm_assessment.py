"""How far each fitted value can be trusted: standard errors, counts and plain notes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.students.models.afm import AFMFit, AFMProblem
from orangecontrib.edm.core.students.models.afm_design import StepDesign
from orangecontrib.edm.core.students.models.newton import Matrix, ReducedSystem, Solution, jitter

# The optimiser leaves a value with no finite optimum where its standard error is some hundreds.
LARGEST_ERROR = 50
# Jitter alone stops the variance of values that cannot be told apart, at 1e10 times their own.
LARGEST_INFLATION = 1e7
STUDENTS_AT_ONCE = 4096  # bounds the memory that the students' variances take
MOST_TWINS_NAMED = 3

CANNOT_BE_TOLD = "cannot be told from"
_AT_BOUND = "slope at its bound of 0: no sign of learning"
_NEVER_TWICE = "no student practised it twice"
_NO_LIMIT = "the data set no limit on it"


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """`estimates` and `errors` are laid out as the fit's weights, with NaN where there is none."""

    estimates: np.ndarray
    errors: np.ndarray
    errors_are_exact: bool
    kc_notes: list[str]
    kc_steps: np.ndarray
    kc_correct: np.ndarray
    kc_students: np.ndarray
    student_steps: np.ndarray
    student_correct: np.ndarray


@one_blas_thread()
def assess(problem: AFMProblem, solution: Solution) -> Assessment:
    fit, design, steps = problem.fit(solution), problem.design, problem.steps
    last = design.evaluate(fit.weights, expected=True) if fit.has_slips else solution.last
    curvature, penalty = last.curvature(), problem.parameters.penalty
    # A slope at its bound counts as free, so that its interval says how far from zero it may be.
    system = ReducedSystem(curvature.densified(), penalty)
    variance = _variances(system, design.kcs)
    errors = np.sqrt(variance)
    unclear = (errors > LARGEST_ERROR) & (penalty == 0)
    unclear[design.students :] |= variance[design.students :] * system.diagonal > LARGEST_INFLATION

    estimates = fit.weights.copy()
    notes = [""] * design.kcs
    exact = system.dense is not None
    if unclear.any() or not exact:
        twins = _twins(design)
        if not exact:  # variances taken KC by KC cannot show twins
            fit.blocks(unclear).intercept[list(twins)] = True
            fit.blocks(unclear).slope[list(twins)] = True
        _explain(problem, fit, unclear, twins, estimates, notes)
    for kc in np.flatnonzero(fit.blocks(estimates).slope == 0):
        notes[kc] = "; ".join(filter(None, [notes[kc], _AT_BOUND]))
    # AFM's own bias shows only where very many students each have few steps.
    if fit.has_slips or design.students**2 > 10 * fit.steps:
        off_by = _bias(design, fit.weights, system)
        fit.blocks(off_by).slip[:] = 0  # the overall slip takes the bias that they share
        errors = np.hypot(errors, off_by)
    errors[unclear | np.isnan(estimates)] = np.nan

    students = steps.students.codes
    return Assessment(
        estimates=estimates,
        errors=errors,
        errors_are_exact=exact,
        kc_notes=notes,
        kc_steps=problem.kc_steps,
        kc_correct=problem.kc_correct.astype(int),
        # A student bears on a KC's intercept only by having met the KC.
        kc_students=(curvature.cross[: design.kcs] != 0).sum(axis=1),
        student_steps=np.bincount(students),
        student_correct=np.bincount(students, steps.correct).astype(int),
    )


def _variances(system: ReducedSystem, kcs: int) -> np.ndarray:
    """The diagonal of the inverse curvature. If the system is not dense, KC by KC."""
    if system.dense is None:
        return np.concatenate([1 / system.students, _variances_by_kc(system, kcs)])
    root = _inverse_root(system.dense)
    students = 1 / system.students
    for start in range(0, len(students), STUDENTS_AT_ONCE):
        some = slice(start, start + STUDENTS_AT_ONCE)
        spread = root @ system.cross[:, some]
        students[some] += np.einsum("ij,ij->j", spread, spread) * students[some] ** 2
    return np.concatenate([students, np.einsum("ij,ij->j", root, root)])


def _variances_by_kc(system: ReducedSystem, kcs: int) -> np.ndarray:
    """From each KC's own square of the reduced system, over its intercept, slope and any slip."""
    kinds = 2 if len(system.extra) == 2 * kcs else 3
    own = [slice(kind * kcs, (kind + 1) * kcs) for kind in range(kinds)]
    matrix: Matrix = system.rest + sparse.diags_array(system.extra)
    blocks = np.empty((kcs, kinds, kinds))
    for a, b in np.ndindex(kinds, kinds):
        through_students = (system.cross[own[a]] * system.cross[own[b]]) @ (1 / system.students)
        blocks[:, a, b] = matrix[own[a], own[b]].diagonal() - through_students
    by_kc = np.linalg.inv(blocks).diagonal(axis1=1, axis2=2).T.ravel()
    return np.abs(np.concatenate([by_kc, 1 / system.diagonal[len(by_kc) :]]))


def _bias(design: StepDesign, weights: np.ndarray, system: ReducedSystem) -> np.ndarray:
    """About how far each weight is off because abilities were fitted, not averaged over.

    Fitted abilities soak up some of the slips, and more students do not cure that. This is one
    Newton step on the loss averaged over abilities one standard error above and below the fit.
    """
    nudge = np.zeros(len(weights))
    nudge[: design.students] = system.students**-0.5
    above, below, here = (
        design.evaluate(weights + side * nudge, expected=True, curved=False).gradient
        for side in (1, -1, 0)
    )
    pull = (above + below) / 2 - here
    reduced = system.reduce(pull)
    return system.with_students(system.solve(reduced, np.arange(len(reduced))), pull)


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """R such that R.T @ R is the inverse of a matrix that is positive, but for rounding."""
    factor, not_positive = lapack.dpotrf(matrix, lower=True)
    if not not_positive:
        return lapack.dtrtri(factor, lower=True)[0]
    values, vectors = np.linalg.eigh(matrix)
    return (vectors / np.sqrt(np.maximum(values, jitter(values)))).T


def _explain(
    problem: AFMProblem,
    fit: AFMFit,
    unclear: np.ndarray,
    twins: dict[int, np.ndarray],
    estimates: np.ndarray,
    notes: list[str],
) -> None:
    """Blank the estimates that mean nothing, and write why in the notes."""
    is_unclear, shown, ran_away = fit.blocks(unclear), fit.blocks(estimates), fit.ran_away()
    shown.overall_slip[is_unclear.overall_slip] = np.nan
    doubtful = is_unclear.intercept | is_unclear.slope
    reasons = _reasons(problem, doubtful)
    for kc in np.flatnonzero(doubtful):
        if kc in twins and not ran_away[kc]:
            names = [str(name) for name in fit.kcs[twins[kc]]]
            listed, unnamed = ", ".join(names[:MOST_TWINS_NAMED]), len(names) - MOST_TWINS_NAMED
            more = f" and {unnamed} more" if unnamed > 0 else ""
            notes[kc] = f"{CANNOT_BE_TOLD} {listed}{more}: only their sum counts"
            if reasons[kc] != _NEVER_TWICE:
                continue
        elif is_unclear.intercept[kc]:
            shown.intercept[kc] = np.nan
            reason = reasons[kc] if reasons[kc] != _NEVER_TWICE else ""
            if not reason and fit.has_slips and fit.blocks().intercept[kc] > 0:
                reason = "slips alone explain its errors"
            notes[kc] = f"not estimable: {reason or _NO_LIMIT}"
        else:
            notes[kc] = f"slope not estimable: {reasons[kc] or _NO_LIMIT}"
        shown.slope[kc] = np.nan


def _reasons(problem: AFMProblem, doubtful: np.ndarray) -> np.ndarray:
    """For each doubtful KC, what in its outcomes leaves a value open, if anything does."""
    steps = problem.steps
    entries = np.flatnonzero(doubtful[steps.kcs.codes])
    where = steps.correct[steps.kcs.steps[entries]].astype(np.intp), steps.kcs.codes[entries]
    # Row 0 has the first and last opportunity with a wrong answer, and row 1 with a right one.
    first, last = np.full((2, len(doubtful)), np.inf), np.zeros((2, len(doubtful)))
    np.minimum.at(first, where, steps.opportunities[entries])
    np.maximum.at(last, where, steps.opportunities[entries])
    cases = {
        "always right": last[0] == 0,
        "always wrong": last[1] == 0,
        _NEVER_TWICE: last.max(axis=0) == 1,
        "seen at one opportunity only": first.min(axis=0) == last.max(axis=0),
        "always right after some practice": last[0] <= first[1],
    }
    return np.select(list(cases.values()), list(cases), "")


def _twins(design: StepDesign) -> dict[int, np.ndarray]:
    """For each KC that no outcomes could tell from other KCs, those KCs."""
    at_zero = design.evaluate(np.zeros(design.students + 2 * design.kcs))
    overlap = at_zero.curvature().densified().rest
    if sparse.issparse(overlap):
        return _identical(overlap[: design.kcs, : design.kcs].tocoo())
    own = overlap.diagonal()
    root = _inverse_root(overlap + np.diag(jitter(own))) * np.sqrt(own)
    tied = np.flatnonzero(np.einsum("ij,ij->j", root, root) > LARGEST_INFLATION)
    linked = np.abs(root[:, tied].T @ root[:, tied]) > LARGEST_INFLATION
    return _others(*(tied[side] % design.kcs for side in linked.nonzero()))


def _identical(shared: sparse.coo_array) -> dict[int, np.ndarray]:
    """The simplest kind of twins, for models too large to invert: KCs on just the same steps."""
    own = shared.diagonal()
    same = (shared.data == own[shared.row]) & (shared.data == own[shared.col])
    return _others(shared.row[same], shared.col[same])


def _others(kcs: np.ndarray, partners: np.ndarray) -> dict[int, np.ndarray]:
    found: dict[int, set[int]] = {}
    for kc, partner in zip(kcs[kcs != partners], partners[kcs != partners], strict=True):
        found.setdefault(kc, set()).add(partner)
    return {kc: np.array(sorted(others)) for kc, others in found.items()}
