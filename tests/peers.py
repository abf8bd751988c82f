"""AFM and AFM+S as other libraries fit them: independent answers, and peers to time."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit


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


def lbfgsb_slip(steps, afm_weights):
    """AFM+S from the AFM solution with tau = 3. Weights end with the KC slips, then tau."""
    design, needs = sparse_design(steps)
    slip_design = sparse.hstack([needs, np.ones((len(steps), 1))], format="csr")
    penalty, lower = penalty_and_bounds(steps)
    split, kcs, correct = len(lower), needs.shape[1], steps.correct == 1
    penalty = np.concatenate([penalty, np.ones(kcs), [0]])
    lower = np.concatenate([lower, np.full(kcs + 1, -np.inf)])

    def objective(weights):
        z, u = design @ weights[:split], slip_design @ weights[split:]
        log_right = log_expit(z) + log_expit(u)
        wrong = np.maximum(-np.expm1(log_right), 1e-300)
        loss = -np.where(correct, log_right, np.log(wrong)).sum() + penalty @ weights**2 / 2
        pull = np.where(correct, -1, (1 - wrong) / wrong)
        gradient = [design.T @ (pull * expit(-z)), slip_design.T @ (pull * expit(-u))]
        return loss, np.concatenate(gradient) + penalty * weights

    return _lbfgsb(objective, np.concatenate([afm_weights, np.zeros(kcs), [3]]), lower, ftol=1e-12)


def _lbfgsb(objective, start, lower, ftol):
    bounds = [(bound, None) for bound in lower]
    options = {"ftol": ftol, "maxiter": 2000}
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
