"""AFM's likelihoods and optimiser as scikit-learn classifiers, for models of one's own."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import no_progress
from orangecontrib.edm.core.students.models.afm import minimize_with_slips
from orangecontrib.edm.core.students.models.afm_design import MatrixDesign
from orangecontrib.edm.core.students.models.newton import (
    Matrix,
    Parameters,
    minimize,
)

# Orange's installers hold scikit-learn 1.5, in which this function is still a method.
validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


class BoxLogisticRegression(ClassifierMixin, BaseEstimator):
    """Logistic regression with a penalty and bounds for each coefficient.

    Minimises -log likelihood + sum(l2 * coef_**2) / 2, for P(second class) =
    sigmoid(X @ coef_ + intercept_).

    Parameters
    ----------
    l2 : a number, or one for each column of X.
    bounds : None, a (lower, upper) pair, or a pair for each column of X. None leaves a side open.
    fit_intercept : whether to fit an unpenalised intercept. It stays at 0 where free columns
        already add up to a constant, as a column for each KC does.

    Attributes
    ----------
    coef_ : shape (1, columns).
    intercept_ : shape (1,).
    objective_, converged_, n_iter_ : how the fit ended.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]], [1, 1, 0, 0]
    >>> BoxLogisticRegression(bounds=(0, None)).fit(X, y).coef_
    array([[0.]])
    """

    def __init__(self, l2: Any = 1.0, bounds: Any = None, fit_intercept: bool = True) -> None:
        self.l2, self.bounds, self.fit_intercept = l2, bounds, fit_intercept

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise InputError(
                f"Only binary classification is supported, and y has {count} class(es)."
            )

        if sparse.issparse(X):
            X = sparse.csr_array(X, copy=not X.has_canonical_format)
            X.sum_duplicates()
        # The index `count`, past the last column, stands for an intercept.
        count, slip = X.shape[1], self._slip_columns()
        known = np.setdiff1d(np.arange(count), slip if slip is not None else [])
        penalty, lower, upper = self._limits(count)
        unbounded = np.isneginf(lower) & np.isposinf(upper)
        free = unbounded & (penalty == 0)
        if self.fit_intercept and not _spans_constant(X[:, known[free[known]]]):
            known = np.append(known, count)
        columns = known if slip is None else np.concatenate([known, slip, [count]])
        scale = np.append(_typical_sizes(X), 1)
        parameters = Parameters(penalty, lower, upper, scale).take(columns)

        like_students = np.cumprod((unbounded & ~free)[known]).sum()
        design = MatrixDesign(
            _columns(X, known),
            None if slip is None else _columns(X, columns[len(known) :]),
            (y == self.classes_[1]).astype(float),
            eliminable=min(int(like_students), len(known) - 1),
        )
        guess = np.zeros(len(known)).clip(lower[known], upper[known])
        if slip is None:
            solution = minimize(design.evaluate, guess, parameters)
        else:
            solution = minimize_with_slips(design.evaluate, guess, parameters, no_progress, len(y))
            self.slip_intercept_ = solution.weights[-1:]

        weights = np.zeros(count + 1)
        fitted = len(columns) - (slip is not None)
        weights[columns[:fitted]] = solution.weights[:fitted]
        self.coef_, self.intercept_ = weights[None, :count], weights[count:]
        self.objective_, self.converged_ = solution.objective, solution.converged
        self.n_iter_ = solution.iterations
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        validation.check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        slip, coefficients = self._slip_columns(), self.coef_[0].copy()
        careful = 1
        if slip is not None:
            careful = expit(X[:, slip] @ coefficients[slip] + self.slip_intercept_)
            coefficients[slip] = 0
        chance = careful * expit(X @ coefficients + self.intercept_)
        return np.column_stack([1 - chance, chance])

    def predict(self, X: Matrix) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.classifier_tags.multi_class = True, False
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """The same for scikit-learn 1.5."""
        return {"binary_only": True}

    def _slip_columns(self) -> np.ndarray | None:
        return None

    def _limits(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The penalty and bounds of each column, and then of an intercept."""
        try:
            penalty = np.broadcast_to(np.asarray(self.l2, dtype=float), count)
            pairs = np.broadcast_to(np.asarray(self.bounds, dtype=float), (count, 2))
        except ValueError:
            raise InputError(
                f"X has {count} columns: give one l2 and one (lower, upper) pair for all of them, "
                "or one for each."
            ) from None
        lower, upper = np.where(np.isnan(pairs), [-np.inf, np.inf], pairs).T
        if not (np.isfinite(penalty) & (penalty >= 0) & (lower <= upper)).all():
            raise InputError("l2 must be 0 or more, and no lower bound may be above its upper.")
        return np.append(penalty, 0), np.append(lower, -np.inf), np.append(upper, np.inf)


class BoundedLogisticRegression(BoxLogisticRegression):
    """Logistic regression under a ceiling that depends on a second set of features.

    P(second class) = sigmoid(X[:, others] @ coef_[0, others] + intercept_)
    * sigmoid(X[:, slip_columns] @ coef_[0, slip_columns] + slip_intercept_).

    Parameters
    ----------
    l2, bounds, fit_intercept : as for `BoxLogisticRegression`, over all columns of X.
    slip_columns : the columns that set the ceiling, as indices, a slice or a mask. They take no
        part in the first factor: repeat a column to use it in both. With None, one ceiling holds
        for all rows.

    Examples
    --------
    >>> X, y = [[-2], [-1], [1], [2], [3], [4]] * 10, [0, 0, 1, 1, 0, 1] * 10
    >>> model = BoundedLogisticRegression().fit(X, y)
    >>> bool(model.predict_proba([[100]])[0, 1] < 0.9)
    True
    """

    def __init__(
        self,
        l2: Any = 1.0,
        bounds: Any = None,
        slip_columns: Any = None,
        fit_intercept: bool = True,
    ) -> None:
        super().__init__(l2, bounds, fit_intercept)
        self.slip_columns = slip_columns

    def _slip_columns(self) -> np.ndarray:
        columns = np.arange(self.n_features_in_)
        try:
            return np.unique(columns[[] if self.slip_columns is None else self.slip_columns])
        except IndexError:
            raise InputError(f"slip_columns must be among X's {len(columns)} columns.") from None


def _typical_sizes(X: Matrix) -> np.ndarray:
    """The root mean square of each column's values other than zero."""
    return np.sqrt((X**2).sum(axis=0) / np.maximum((X != 0).sum(axis=0), 1))


def _columns(X: Matrix, chosen: np.ndarray) -> Matrix:
    """The columns at the rising indices `chosen`. The index past the last gives ones."""
    real = chosen[chosen < X.shape[1]]
    X = X if len(real) == X.shape[1] else X[:, real]
    if len(real) == len(chosen):
        return X
    ones = np.ones((X.shape[0], 1))
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(ones)])
    return np.hstack([X, ones])


def _spans_constant(X: Matrix) -> bool:
    if not X.shape[1]:
        return False
    unit = sparse.diags_array(1 / np.sqrt((X * X).sum(axis=0) + 1e-12))
    residual = lsqr(X @ unit, np.ones(X.shape[0]), atol=1e-10, btol=1e-10, iter_lim=200)[3]
    return residual < 1e-5
