"""Standard errors and 95% intervals for a fitted iAFM.

The model's own standard errors assume that it is right. On real logs it is not, since a student's
answers on one skill are more alike than it allows, and they call a sham condition's effect on the
rate significant two to four times too often. So intervals leave out one student at a time.

The fixed intercept and slope are those of a KC drawn afresh, as in lme4. A group's or a student's
own line is instead the mean over the KCs at hand, which are all that a class was taught.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, log_ndtr, ndtri, stdtr, stdtrit

from orangecontrib.edm.core.parallel import one_blas_thread
from orangecontrib.edm.core.progress import Progress, no_progress
from orangecontrib.edm.core.students.models.iafm.fit import FIXED, RIDGE, Fitting, information
from orangecontrib.edm.core.students.models.iafm.model import (
    group_shares,
    line_contrasts,
)

UPPER = 0.975
Z = ndtri(UPPER)
TINY = np.finfo(float).tiny
NUDGE = 0.002  # of a standard error, for finite differences
# From this many steps, and for a singular fit, lme4 takes the covariances as known.
MOST_STEPS_FOR_HESSIAN = 10_000


@dataclass(frozen=True, kw_only=True)
class Uncertainty:
    """A *margin* is half a 95% interval. Last axes run over the terms of a line.

    Attributes
    ----------
    errors, margins, p_values : of the fixed effects.
    line_covariances : of each group's own line, scaled so that its diagonal has squared margins.
    own_margins : (students + KCs, 2), of each one's line.
    effect_margins : (students, 2), of what each adds to the group's line.
    deviation_limits : (2, 2, 2), the lower and the upper limits of the fit's `deviations`.
    """

    errors: np.ndarray
    margins: np.ndarray
    p_values: np.ndarray
    line_covariances: np.ndarray
    own_margins: np.ndarray
    effect_margins: np.ndarray
    deviation_limits: np.ndarray


@one_blas_thread()
def uncertainty_of(fitting: Fitting, progress: Progress = no_progress) -> Uncertainty:
    fit, per_try = fitting.fit, fitting.per_try[:2]
    covariance, effects_by_parameter = _derivatives(fitting, progress)
    jackknife = _Jackknife.of(fitting)
    errors, margins, p_values = _of_fixed_effects(fitting, jackknife, covariance)

    # To the conditional variances is added that of the parameters (Kass and Steffey, 1989).
    point, students = fitting.point, len(fit.students)
    precisions = np.split(point.posterior.precisions, [students])
    spreads = [*map(_Spread.of, point.curvature.roots, precisions)]
    own = point.posterior.covariances.diagonal(axis1=1, axis2=2)
    own = own + np.concatenate([spread.overlooked for spread in spreads])
    of_effects = own[:students] + _variances(effects_by_parameter[:students], covariance)
    shares = np.hstack(
        [group_shares(fit.memberships) @ line_contrasts(len(fit.groups)), fitting.traits]
    )
    shares = np.vstack([shares, np.tile(shares.mean(axis=0), (len(fit.kcs), 1))])
    effects_by_parameter[:students] += effects_by_parameter[students:].mean(axis=0)
    effects_by_parameter[..., FIXED] += np.kron(shares[:, None], np.eye(2, len(fitting.per_try)))
    own += _variances(effects_by_parameter, covariance)

    # Where the answers set no bound on the values, any interval would be a false promise.
    z = np.nan if fit.ran_away else Z
    limits = np.stack([spread.limits for spread in spreads], axis=1)
    limits[:, [fit.ran_away or students == 1, fit.ran_away or len(fit.kcs) == 1]] = np.nan
    return Uncertainty(
        errors=errors,
        margins=margins,
        p_values=p_values,
        line_covariances=np.array([*_of_group_lines(fitting, jackknife)]),
        own_margins=z * np.sqrt(own) * per_try,
        effect_margins=z * np.sqrt(of_effects) * per_try,
        deviation_limits=limits * per_try,
    )


def _of_fixed_effects(
    fitting: Fitting, jackknife: "_Jackknife", covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standard errors as lme4 gives them, and the jackknife's margins and p values."""
    fit = fitting.fit
    variances, freedom = jackknife.variances(np.eye(fit.fixed.size))
    parts = variances + jackknife.from_kcs, freedom, covariance.diagonal()[FIXED]
    variances, freedom, by_model = np.reshape(parts, (3, *fit.fixed.shape))
    # The model's variance errs low, so a jackknife that falls below it has been lucky.
    variances = np.maximum(variances, by_model)
    if fit.deviations[1].any():
        freedom[0] = freedom[0].clip(max=max(len(fit.kcs) - 1, 2))
    freedom[slice(None) if fit.unjudged[0] else np.flatnonzero(fit.unjudged)] = np.nan

    is_singular = not fit.roots.diagonal(axis1=1, axis2=2).all()
    if is_singular or fit.steps >= MOST_STEPS_FOR_HESSIAN:
        by_model.flat = jackknife.covariance.diagonal()
    if (fit.memberships.sum(axis=1) > 1).any():
        # The model has no term for an effect that differs from one student to the next.
        by_model[1:] = np.maximum(by_model[1:], variances[1:])
    errors = np.sqrt(variances)
    p_values = 2 * stdtr(
        freedom, -np.abs(fitting.point.parameters[FIXED].reshape(errors.shape) / errors)
    )
    return (
        np.sqrt(by_model) * fitting.per_unit,
        errors * stdtrit(freedom, UPPER) * fitting.per_unit,
        p_values,
    )


def _of_group_lines(fitting: Fitting, jackknife: "_Jackknife") -> Iterator[np.ndarray]:
    """The jackknife's covariances, but no less than the model's for the KCs at hand."""
    fit, terms = fitting.fit, len(fitting.per_try)
    of_kc_mean = (fit.deviations[1] @ np.eye(2, terms) / fitting.per_try) ** 2 / len(fit.kcs)
    for contrast, is_unjudged in zip(line_contrasts(len(fit.fixed)), fit.unjudged, strict=False):
        line = np.kron(contrast, np.eye(terms))
        variances, freedom = jackknife.variances(line)
        least = _variances(line, jackknife.covariance) - of_kc_mean
        margins = np.sqrt(np.maximum(variances, least)) * stdtrit(freedom, UPPER) * fitting.per_try
        shifts = jackknife.shifts @ line.T * margins / np.sqrt(variances + TINY)
        yield shifts.T @ shifts * (np.nan if is_unjudged else 1)


def _variances(contrasts: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return (contrasts @ covariance * contrasts).sum(axis=-1)


def _derivatives(fitting: Fitting, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The inverse Hessian over all parameters, and the effects' derivatives in them."""
    laplace, point = fitting.laplace, fitting.point
    scales = laplace.expected_hessian(point).diagonal() ** -0.5
    scales[: FIXED.start].clip(max=1, out=scales[: FIXED.start])
    columns, effects = [], []
    for index, nudge in enumerate(np.diag(NUDGE * scales)):
        progress(index / len(scales))
        there = laplace.at(point.parameters + nudge, point)
        columns.append((there.gradient - point.gradient) * scales / NUDGE)
        effects.append((there.effects - point.effects) / nudge[index])
    values, vectors = np.linalg.eigh((np.array(columns) + np.transpose(columns)) / 2)
    # Where a variance is zero, some changes to its root change nothing, and are left out.
    is_kept = (values > 1e-3) | ((vectors[FIXED] ** 2).sum(axis=0) > 0.5)
    vectors = vectors[:, is_kept] * scales[:, None]
    return vectors / values[is_kept].clip(RIDGE) @ vectors.T, np.stack(effects, axis=-1)


class _Jackknife(NamedTuple):
    """How the fixed effects would move without each student, to first order (CR3).

    Attributes
    ----------
    covariance : of the fixed effects, by the model, with the random effects' covariances known.
    shifts : students by fixed effects.
    from_kcs : the variance that is due to which KCs were drawn.
    informations : each student's part of the inverse of `covariance`.
    """

    covariance: np.ndarray
    shifts: np.ndarray
    from_kcs: np.ndarray
    informations: np.ndarray

    @classmethod
    def of(cls, fitting: Fitting) -> "_Jackknife":
        laplace, point, students = fitting.laplace, fitting.point, fitting.steps.students.codes
        weights, adjusted = point.curvature.weights, laplace.adjusted_inputs(point)
        intercept, slope = point.effects[students].T
        residuals = point.residuals + weights * (intercept + slope * laplace.design.practice)
        scores = np.array([np.bincount(students, row * residuals) for row in adjusted]).T
        sums = [[np.bincount(students, a * b) for b in laplace.inputs] for a in adjusted * weights]
        informations = np.array(sums).transpose(2, 0, 1)
        total = informations.sum(axis=0) + RIDGE * np.eye(len(adjusted))
        shifts = np.linalg.solve(total - informations, scores[..., None])[..., 0]
        covariance, design = np.linalg.inv(total), laplace.design
        pulls = design.z_transposed @ (covariance @ adjusted * weights).T
        pulls = point.curvature.roots[1].T @ pulls[2 * design.students :].reshape(design.kcs, 2, -1)
        return cls(covariance, shifts, (pulls**2).sum(axis=(0, 1)), informations)

    def variances(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each contrast: the variance that is due to students, and degrees of freedom.

        Those count the students by what they add to the variance, after Satterthwaite, so that a
        few who practised far more than the rest are not taken for many.
        """
        variances = ((self.shifts @ contrasts.T) ** 2).sum(axis=0)
        shares = _variances(contrasts @ self.covariance, self.informations)
        freedom = shares.sum(axis=0) ** 2 / ((shares**2).sum(axis=0) + TINY)
        return variances, freedom.clip(1)


class _Spread(NamedTuple):
    """How well the variances among students, or among KCs, are known.

    Attributes
    ----------
    limits : (2, 2), the lower limits of the two standard deviations, and then the upper ones.
    overlooked : for each one's effects, the variance that an estimate at or near zero hides.
    """

    limits: np.ndarray
    overlooked: np.ndarray

    @classmethod
    def of(cls, root: np.ndarray, precisions: np.ndarray) -> "_Spread":
        covariance = root @ root.T
        variances = covariance.diagonal()
        entries = np.array([[1.0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 1, 0]]).reshape(3, 2, 2)
        fisher = information(precisions, entries) + RIDGE * np.eye(3)
        errors = np.sqrt(np.linalg.inv(fisher).diagonal()[:2])

        # As in a balanced analysis of variance, a variance plus its noise is a scaled chi-square.
        own = precisions.diagonal(axis1=1, axis2=2).clip(RIDGE)
        count = own.sum(axis=0) ** 2 / (own**2).sum(axis=0)
        freedom = np.maximum(count - 1, 1)
        quantiles = chdtri(freedom, np.array([[1 - UPPER], [UPPER]]))
        limits = variances + errors * np.sqrt(count / 2) * (count / quantiles - 1)

        # A variance cannot be negative, so near zero its likely values lie above its estimate.
        z = np.linalg.det(root) ** 2 / variances[::-1].clip(RIDGE) / errors
        z = np.where(variances[::-1] > 0, z, variances / errors)
        excess = errors * np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
        unexplained = np.eye(2) - covariance @ precisions
        return cls(np.sqrt(limits.clip(0)), unexplained**2 @ excess)
