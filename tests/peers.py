"""AFM and AFM+S as other libraries fit them: independent answers, and peers to time."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit


def sparse_design(steps):
    """Columns: students, KC intercepts, KC slopes. Also the KC columns alone."""
    rows, kcs = len(steps), steps.kcs
    students = sparse.csr_matrix((np.ones(rows), (np.arange(rows), steps.students.codes)))
    needs = sparse.csr_matrix((np.ones(len(kcs.codes)), (kcs.steps, kcs.codes)))
    practice = sparse.csr_matrix((steps.opportunities - 1.0, (kcs.steps, kcs.codes)))
    return sparse.hstack([students, needs, practice], format="csr"), needs


def penalty_and_bounds(steps):
    sizes = [len(steps.students.names), len(steps.kcs.names), len(steps.kcs.names)]
    return np.repeat([1.0, 0, 0], sizes), np.repeat([-np.inf, -np.inf, 0], sizes)


def glum_job(steps):
    """A function that fits AFM with glum, its design already built, and returns the weights."""
    from glum import GeneralizedLinearRegressor

    design = sparse_design(steps)[0].tocsc()
    penalty, lower = penalty_and_bounds(steps)
    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=1 / len(steps),
        l1_ratio=0,
        P2=penalty,
        lower_bounds=lower,
        fit_intercept=False,
    )
    return lambda: model.fit(design, steps.correct).coef_


def lbfgsb_afm(steps):
    design, correct = sparse_design(steps)[0], steps.correct
    penalty, lower = penalty_and_bounds(steps)

    def objective(weights):
        z = design @ weights
        loss = np.logaddexp(0, z).sum() - correct @ z + penalty @ weights**2 / 2
        return loss, design.T @ (expit(z) - correct) + penalty * weights

    return _lbfgsb(objective, np.zeros(len(lower)), lower, ftol=1e-15)


def lbfgsb_slip(steps, afm_weights, ftol=1e-12):
    """AFM+S from the AFM solution with tau = 3. Weights end with the KC slips, then tau."""
    return lbfgsb_slip_job(steps, afm_weights)(ftol)


def loosest_tolerance(job):
    """The loosest `ftol` at which the job ends within 0.01 of its best objective."""
    best = job(1e-12).fun
    return next(10.0**-digits for digits in range(4, 13) if job(10.0**-digits).fun < best + 0.01)


def lbfgsb_slip_job(steps, afm_weights):
    """A function of the tolerance. It scales the weights by the root of the Hessian's diagonal."""
    design, needs = sparse_design(steps)
    slip_design = sparse.hstack([needs, np.ones((len(steps), 1))], format="csr")
    penalty, lower = penalty_and_bounds(steps)
    split, kcs, correct = len(lower), needs.shape[1], steps.correct == 1
    penalty = np.concatenate([penalty, np.ones(kcs), [0]])
    lower = np.concatenate([lower, np.full(kcs + 1, -np.inf)])

    def objective(weights):
        z, u = design @ weights[:split], slip_design @ weights[split:]
        knows, careful = expit(z), expit(u)
        right = knows * careful
        observed = np.maximum(np.where(correct, right, 1 - right), 1e-300)
        loss = -np.log(observed).sum() + penalty @ weights**2 / 2
        pull = right / observed * sign
        gradient = [design.T @ (pull * (1 - knows)), slip_design.T @ (pull * (1 - careful))]
        return loss, np.concatenate(gradient) + penalty * weights

    start, sign = np.concatenate([afm_weights, np.zeros(kcs), [3]]), np.where(correct, -1.0, 1)
    knows, careful = expit(design @ afm_weights), expit(3)
    odds = knows * careful / (1 - knows * careful)
    diagonal = [
        design.power(2).T @ (odds * (1 - knows) ** 2),
        slip_design.T @ (odds * (1 - careful) ** 2),
    ]
    scale = np.sqrt(np.concatenate(diagonal) + penalty + 0.01)

    def scaled(values):
        loss, gradient = objective(values / scale)
        return loss, gradient / scale

    def job(ftol):
        result = _lbfgsb(scaled, start * scale, lower, ftol)
        result.x /= scale
        return result

    return job


def _lbfgsb(objective, start, lower, ftol):
    bounds = Bounds(lower, np.inf)
    options = {"ftol": ftol, "maxiter": 2000}
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
