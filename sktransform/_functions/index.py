"""The probabilistic index of two sets of rows under a fitted model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._distribution.average_index import average_index
from .._distribution.batch import batches
from .._distribution.distribution import Distribution
from .._distribution.index import index_of_batches
from .._distribution.mixed_index import index_of_mixtures
from .._distribution.model import Model
from .._estimators.fitted.comparisons import paired
from .._estimators.linear import LinearModel
from .._estimators.pim import ProbabilisticIndexModel
from .._estimators.unwrap import unwrap
from .._inference.estimate import Estimate, mapped, probability_limits
from .._numerics.arrays import Array
from .._numerics.threads import blas_threads_for
from .._pairs.average import against_all
from .._pairs.links import PAIR_LINKS
from .._predictors.rows import Rows
from .sides import Sides


def probabilistic_index(
    fitted: Any,
    X1: Any,
    X2: Any,
    latent: bool = False,
    confidence_level: float = 0.95,
    *,
    average: bool = False,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Estimate:
    """P(Y1 < Y2) + P(Y1 = Y2) / 2 with confidence limits, and a p-value against 1/2.

    Parameters
    ----------
    fitted : estimator
        A fitted linear model of this package, or a pipeline or search that ends in one.
    X1, X2 : array-like of shape (n, p)
        Raw rows, which are compared one by one. A single row stands against all others. With
        ``random``, the two rows of a pair belong to two new groups.
    latent : bool, default=False
        Whether to compare the latent variables, which have no ties: Φ(Δ / √2) for the probit
        link. That is also the index to use when censoring hides much of y, since a CPM counts all
        that lies beyond the last recorded value as tied.
    confidence_level : float, default=0.95
    average : bool, default=False
        Whether to compare a random row of X1 with an independent one of X2. In a trial that is the
        adjusted win probability, which the Mann–Whitney statistic estimates without covariates.
    sample_weight, clusters : array-like of shape (n,), optional
        Those of the averaged rows, as in ``contrast``.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = CPMRegressor().fit(X, y)
    >>> lean, heavy = X.assign(bmi=25), X.assign(bmi=30)
    >>> probabilistic_index(model, lean[:1], heavy[:1]).estimate.round(2)
    array([0.63])
    >>> print(probabilistic_index(model, lean, heavy, average=True).estimate.round(2))
    0.61
    """
    inner = unwrap(fitted, LinearModel)
    inner.kind.check()
    is_pim = isinstance(inner.model, ProbabilisticIndexModel)
    sides = Sides.read(inner, X1, X2, average, sample_weight, clusters)
    if latent and is_pim:
        raise ValueError("A probabilistic index model has no latent scale. Use latent=False.")
    if latent:
        _check_one_scale(sides)
    if average:
        index, se = _average_of_pim(sides) if is_pim else _average_of_regressor(sides, latent)
        return probability_limits(index, se, confidence_level, sides.reference())
    if is_pim:
        return _of_pim(sides, confidence_level)
    return _of_regressor(sides, latent, confidence_level)


def _check_one_scale(sides: Sides) -> None:
    """Two rows of one stratum share its latent scale, but mixtures of rows or effects do not."""
    model = sides.inner.model
    mixed = bool(sides.samples) or model._grouped is not None
    if sides.inner.terms.roles.varying or (mixed and not model._model.one_h):
        raise ValueError("With strata or varying, rows share no latent scale. Use latent=False.")


def _of_regressor(sides: Sides, latent: bool, level: float) -> Estimate:
    regressor = sides.inner.model
    if regressor._grouped is not None:
        first, second = sides.distributions()
        return probability_limits(*_of_new_groups(first, second, latent), level, sides.reference())
    # With one continuous h, y is as good as its latent variable.
    model = regressor._model
    baseline = model.baselines[0]
    if latent or (model.one_h and baseline.h.continuous):
        shift = sides.shift(level)  # refuses two strata
        if not sides.inner.terms.roles.scale:
            index = baseline.link.index
            return mapped(shift, lambda value: index(value)[0], index(shift.estimate)[1])
    one, other = (dist._rows for dist in sides.distributions())
    return probability_limits(*_of_rows(model, one, other, latent), level, sides.reference())


def _of_new_groups(first: Distribution, second: Distribution, latent: bool) -> tuple[Array, Array]:
    """The index of each pair of rows, which belong to two different groups, and its error."""
    i, j = paired(len(first), len(second))
    index, se = index_of_mixtures(first._law, second._law, i, j, latent).T
    return index, se


def _of_rows(model: Model, first: Rows, second: Rows, latent: bool) -> tuple[Array, Array]:
    """The index and its error, where it depends on more than the difference of the shifts."""
    i, j = paired(len(first.shift), len(second.shift))
    result = np.empty((len(i), 2))
    with blas_threads_for(len(i), model.n_coefficients + 1):
        for one, places in batches(model, first, i, len(i)):
            places = np.arange(len(i))[places]
            for other, among in batches(model, second, j[places], len(i)):
                result[places[among]] = index_of_batches(one[among], other, latent)
    return result[:, 0], result[:, 1]


def _average_of_regressor(sides: Sides, latent: bool) -> tuple[Array, Array]:
    with blas_threads_for(*sides.features[0].matrix.shape):
        return average_index(*sides.groups(*sides.distributions()), latent)


def _of_pim(sides: Sides, level: float) -> Estimate:
    link, gap = PAIR_LINKS[sides.inner.model._link], sides.shift(level)
    return mapped(gap, link.index, link.slope(gap.estimate))


def _average_of_pim(sides: Sides) -> tuple[Array, Array]:
    X, link = sides.averaged_matrices(), PAIR_LINKS[sides.inner.model._link]
    one, other = (own @ sides.inner.model.coef_ for own in X)
    first, second = (sampled.shares for sampled in sides.samples)
    wins, slopes = against_all(link, one, other, second).T
    losses, their_slopes = against_all(link, other, one, first).T
    by_coef = (second * their_slopes) @ X[1] - (first * slopes) @ X[0]
    return np.clip(first @ wins, 0.0, 1.0), sides.error_of_averages([-wins, -losses], by_coef)
