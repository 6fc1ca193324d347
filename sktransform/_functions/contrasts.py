"""A quantity of one set of rows against that of another, under a fitted model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._distribution import contrasts
from .._distribution.distribution import Distribution, read_probabilities, read_values
from .._estimators.fitted.comparisons import paired
from .._estimators.inputs.arguments import check_choice
from .._estimators.linear import LinearModel
from .._estimators.pim import ProbabilisticIndexModel
from .._estimators.unwrap import unwrap
from .._inference.estimate import Estimate, wald_effect
from .._numerics.arrays import Array
from .._numerics.threads import blas_threads_for
from .sides import Sides


def contrast(
    fitted: Any,
    X1: Any,
    X2: Any,
    of: str = "shift",
    at: Any = None,
    average: bool = False,
    ratio: bool = False,
    *,
    sample_weight: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    confidence_level: float = 0.95,
) -> Estimate:
    """A quantity at X2 less that at X1, with confidence limits and a p-value.

    Parameters
    ----------
    fitted : estimator
        A fitted linear model of this package, or a pipeline or search that ends in one.
    X1, X2 : array-like of shape (n, p)
        Raw rows, which are compared one by one. A single row stands against all others. With
        ``random``, all are taken to be of new groups.
    of : {"shift", "mean", "quantile", "cdf", "sf"}, default="shift"
        The shift is xβ. With the logit link, ``exp()`` of its contrast is an odds ratio.
    at : number, label or array-like, optional
        The level of a quantile, or the value of y for "cdf" and "sf". These broadcast with the
        rows. For "mean" it is one number, and gives the restricted mean E min(Y, at).
    average : bool, default=False
        Whether each side is first averaged over its rows, into one distribution. With a trial's
        rows all set to control in X1 and to treatment in X2, that gives the adjusted marginal
        effect. The limits also allow for the sampling of the rows, which count as the same
        subjects if both sides have equally many, and otherwise as independent samples.
    ratio : bool, default=False
        Whether to divide instead. The limits are then formed on the log scale.
    sample_weight, clusters : array-like of shape (n,), optional
        Those of the averaged rows. For the training rows in their order, whatever columns were
        set in them, the default is those of the fit.
    confidence_level : float, default=0.95

    Returns
    -------
    Estimate
        Its ``pvalue`` tests that the two sides are equal.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> model = CPMRegressor().fit(X, y)
    >>> lean, heavy = X.assign(bmi=25), X.assign(bmi=30)
    >>> np.round(contrast(model, lean[:1], heavy[:1]).exp(), 2).ravel()
    array([2.24, 0.27, 1.77, 2.85])
    >>> np.round(contrast(model, lean, heavy, of="mean", average=True), 1)
    array([26. ,  4. , 18.2, 33.7])
    """
    check_choice("of", of, ("shift", "mean", "quantile", "cdf", "sf"))
    inner = unwrap(fitted, LinearModel)
    inner.kind.check()
    if of == "shift" and (ratio or at is not None):
        raise ValueError(
            "A shift takes neither at nor ratio. For an odds ratio call exp() on its contrast, or "
            "set of to 'mean', 'quantile', 'cdf' or 'sf'."
        )
    if of != "shift" and isinstance(inner.model, ProbabilisticIndexModel):
        raise ValueError(
            f"A probabilistic index model has no distribution of y, and so no {of}. Use "
            "of='shift' or probabilistic_index, or fit CPMRegressor."
        )
    sides = Sides.read(inner, X1, X2, average, sample_weight, clusters)
    if of == "shift" and average:
        return _average_shift(sides, confidence_level)
    if of == "shift":
        return sides.shift(confidence_level)

    first, second = sides.distributions()
    points = _read_at(first, of, at)
    pairs = [np.array(0)] * 2 if average else paired(len(first), len(second))
    points = first[np.zeros_like(pairs[0])]._fit_shape(points, "at")
    with blas_threads_for(*sides.features[0].matrix.shape):
        groups, t = sides.groups(first, second), sides.reference()
        return contrasts.contrast(groups, pairs, of, points, ratio, confidence_level, t)


def _read_at(dist: Distribution, of: str, at: Any) -> Array:
    if of in ("mean", "quantile"):
        dist._require_numbers(f"A contrast of {of}s")
    if of == "mean":
        if np.ndim(at):
            raise ValueError(f"at must be a single number for a mean; got shape {np.shape(at)}.")
        return read_values(np.inf if at is None else at, None, "at")
    if at is None:
        wanted = "its level, such as at=0.5" if of == "quantile" else "a value of y as at"
        raise ValueError(f"of={of!r} needs {wanted}.")
    if of != "quantile":
        return read_values(at, dist._model.labels, "at")
    if np.isin(q := read_probabilities(at, "at"), [0, 1]).any():
        raise ValueError("at must lie strictly between 0 and 1 for a quantile.")
    return q


def _average_shift(sides: Sides, confidence_level: float) -> Estimate:
    X, (first, second) = sides.averaged_matrices(), sides.samples
    one, other = (own.stratum for own in sides.features)
    if one is not None and other is not None:
        one, other = one[first.rows], other[second.rows]
        if not (np.array_equal(one, other) or np.ptp(np.r_[one, other]) == 0):
            raise ValueError(
                "X1 and X2 are in different strata, which differ by no single shift. Compare "
                "another quantity, such as of='mean'."
            )
    gap, coef = second.shares @ X[1] - first.shares @ X[0], sides.inner.coefficients
    se = sides.error_of_averages([own @ coef.values for own in X], gap)
    return wald_effect(gap @ coef.values, se, confidence_level, sides.reference())
