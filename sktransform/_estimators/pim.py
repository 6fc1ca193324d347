"""The probabilistic index model."""

import warnings
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from .._data.cells import Cells
from .._data.concordance import harrell_c
from .._data.labels import declared_labels
from .._data.ranks import Ranks
from .._data.response import read_response
from .._data.weights import read_weights
from .._fitting.routes import with_dense_columns
from .._inference.covariance_type import CovarianceType
from .._inference.summary import Legend, Ratio, Summary, coefficient_columns
from .._numerics.arrays import Array
from .._pairs.fit import fit_pairs
from .._pairs.links import PAIR_LINKS
from .fitted.crowding import crowding
from .inputs.arguments import check_choice, check_nonnegative
from .linear import LinearModel

WIN_ODDS = Ratio(
    "win_odds", 1, "win_odds is exp(coef): above 1, the odds of the larger y in a pair go up."
)
CONSERVATIVE = (
    "Too few rows inform some coefficient for the sandwich to be positive definite, so the pairs' "
    "own variance is counted twice."
)


class ProbabilisticIndexModel(LinearModel):
    """Probabilistic index model: P(Y_i < Y_j) + P(Y_i = Y_j) / 2 = g⁻¹((x_j − x_i)β).

    It extends the Mann–Whitney test to covariates, and has no model of the distribution of y.
    The estimates and their sandwich covariance are those of Thas and of R's ``pim``, over all
    pairs of rows, but time and memory grow with the number of rows.

    Parameters
    ----------
    link : {"logit", "probit", "identity"}, default="logit"
        g. With "identity" the index is 1/2 + (x_j − x_i)β, fitted by least squares.
    formula : str, optional
        The right-hand side of a model formula in the columns of X, such as
        ``"rcs(age, 4) * sex + np.log(dose)"``, or ``"1"`` for no covariates. By default every
        column is a term. It needs formulaic, and is Python code: never take it from a stranger.
    alpha : float, default=0.0
        The fit minimises the mean loss of a pair + alpha / 2 · ‖β‖². The loss is the log loss,
        or for "identity" half the squared error.
    weight_type : {"auto", "counts", "sampling"}, default="auto"
        What ``sample_weight`` means: copies of a row, or survey or propensity weights, whose scale
        is arbitrary. "auto" reads weights that are not whole as sampling weights. Whole numbers
        other than 0 and 1 it fits as counts, but without ``clusters`` it refuses limits and tests.
    covariance : {"auto", "sandwich"}, default="auto"
        "auto" takes limits from t, with degrees of freedom for each contrast, and allows for the
        leverage of rows or ``clusters``. "sandwich" is the plain sandwich with normal limits.
    max_iter : int, default=100
        The most Newton steps.
    tol : float, default=1e-15
        The fit ends when the Newton decrement per pair is below this.
    verbose : int, default=0
        If positive, print each Newton step.

    Attributes
    ----------
    coef_ : ndarray of shape (p,)
        β. A positive coefficient means a larger y.
    coef_names_ : ndarray of shape (p,)
        The encoded columns, such as ``"sex[male]"``. For a numeric X they are its own.
    coef_se_ : ndarray of shape (p,)
        Sandwich standard errors; NaN where the data cannot identify the coefficient, or
        ``weight_type`` leaves the weights ambiguous.
    coef_cov_ : ndarray of shape (p, p)
        The covariance. With collinear columns it holds only for contrasts that are identified.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import probabilistic_index
    >>> X, y = load_diabetes(return_X_y=True, scaled=False)
    >>> model = ProbabilisticIndexModel().fit(X[:, [2]], y)
    >>> np.round(probabilistic_index(model, [[25]], [[30]]), 2).ravel()
    array([0.72, 0.02, 0.69, 0.75])
    """

    def __init__(
        self,
        link: str = "logit",
        *,
        formula: str | None = None,
        alpha: float = 0.0,
        weight_type: str = "auto",
        covariance: str = "auto",
        max_iter: int = 100,
        tol: float = 1e-15,
        verbose: int = 0,
    ) -> None:
        self.link = link
        self.formula = formula
        self.alpha = alpha
        self.weight_type = weight_type
        self.covariance = covariance
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Solve the estimating equations over all pairs of rows.

        Parameters
        ----------
        X : {data frame, array-like, sparse matrix} of shape (n, p)
            The covariates. Columns may be constant or collinear, and need no scaling. A frame's
            text and categorical columns are factors, coded against their first level.
        y : array-like of shape (n,)
            Numbers or ordered labels, of which only the order counts. It cannot be censored.
        sample_weight : array-like of shape (n,), optional
            A pair has the product of its rows' weights. They are counts of rows or sampling
            weights, as ``weight_type`` says.
        clusters : array-like of shape (n,), optional
            Labels of groups of correlated rows, over which the sandwich sums its scores.

        Returns
        -------
        self
        """
        self._check_arguments()
        self._forget()
        self._link, self._labels = self.link, declared_labels(y)
        sample = with_dense_columns(self._read_sample(X, y, self._labels, sample_weight, clusters))
        settings = float(self.alpha), self.max_iter, self.tol, bool(self.verbose)
        kind = CovarianceType.of(sample, self.covariance, has_likelihood=False)
        result = fit_pairs(PAIR_LINKS[self.link], sample, kind, *settings)

        self._set_coefficients(result.coefficients)
        self.n_iter_, self.converged_ = result.n_iter, result.failure is None
        self._counts = {"rows": len(sample.X), "clusters": sample.n_clusters}
        self._notes = []
        if self.alpha:
            self._notes.append("alpha > 0 shrinks the estimates, and the limits ignore that bias.")
        if result.conservative:
            self._notes.append(CONSERVATIVE)
        if result.failure:
            problem = result.failure.describe(self._coef_names)
            self._notes.append(f"Not converged. {problem}")
            warnings.warn(problem, ConvergenceWarning, stacklevel=2)
        elif not self.alpha:
            cells = Cells.of(Ranks.of(sample.response), sample.weights)
            if crowded := crowding(sample, cells, result.coefficients.whitening.rank):
                self._notes.append(crowded)
                warnings.warn(crowded, UserWarning, stacklevel=2)
        return self

    def _check_arguments(self) -> None:
        check_choice("link", self.link, PAIR_LINKS)
        check_nonnegative("alpha", self.alpha)
        self._check_shared_arguments()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def predict(self, X: Any) -> Array:
        """The ranking score xβ, which is not on the scale of y. Higher means a larger y.

        Parameters
        ----------
        X : {data frame, array-like, sparse matrix} of shape (n, p)
            New rows, with the columns of training.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._read_sparse(X).matrix @ self.coef_

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The concordance: the share of pairs with different y that ``predict`` puts in order.

        Parameters
        ----------
        X : {data frame, array-like, sparse matrix} of shape (n, p)
            New rows, with the columns of training.
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), optional
        """
        scores = self.predict(X)
        response = read_response(y, self._labels, len(scores))
        return harrell_c(scores, response, read_weights(sample_weight, len(scores)))

    def _legend(self) -> Legend:
        title = f"{type(self).__name__}, {self._link} link"
        ratio = WIN_ODDS if self._link == "logit" else None
        readings = ["A positive coefficient means a larger y."]
        return Legend(title, self._counts, ratio, readings, self._notes)

    def _summary(self, names: Array, confidence_level: float, profile: bool) -> Summary:
        if profile:
            raise ValueError('A probabilistic index model has no likelihood. Use method="wald".')
        kind, legend = self._coefficients.kind, self._legend()
        kind.check()
        table = coefficient_columns(
            self.coef_,
            self.coef_se_,
            self._coefficients.reference(),
            confidence_level,
            legend.ratio,
        )
        return Summary(list(names), table, legend, [f"Covariance: {kind.description}"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags
