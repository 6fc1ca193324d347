"""The public batch of conditional distributions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._bases.baseline import Baseline
from .._data.decimals import as_printed
from .._data.frames import as_array
from .._data.labels import positions
from .._data.vectors import first_row
from .._data.weights import read_weights
from .._inference.estimate import Estimate
from .._numerics.arrays import Array
from .._predictors.rows import Rows
from . import bands, hazards
from .given import LEAST_LOG_SURVIVAL, Given
from .law import Law, on_vectors
from .model import Model
from .plain import Plain
from .references import by_critical, critical_values
from .unseen import with_unseen

#: The most entries of a table of rows by levels (800 MB).
MAX_TABLE = 100_000_000


def read_probabilities(values: ArrayLike, name: str) -> Array:
    q = np.asarray(values, dtype=float)
    if not ((q >= 0) & (q <= 1)).all():
        bad = q[~((q >= 0) & (q <= 1))][0]
        raise ValueError(f"{name} must lie between 0 and 1; got {bad:g}. Write 90% as 0.9.")
    return q


class Distribution:
    """The conditional distributions of a batch of rows, from ``predict_distribution``.

    Names and broadcasting follow SciPy's frozen distributions: an argument is a scalar or has
    one value for each row, and ``dist[:, None]`` puts the rows on their own axis. With ordered
    labels, arguments and quantiles are labels. Throughout, ``y`` is a value of the outcome and
    ``q`` a probability.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> dist = CPMRegressor().fit(X, y).predict_distribution(X[:3])
    >>> dist.median()
    array([217.,  67., 178.])
    >>> dist[:, None].cdf([100, 200]).shape
    (3, 2)
    >>> dist.isf(0.1)
    array([281., 124., 262.])
    >>> dist.cumulative_hazard(100).round(2)
    array([0.05, 1.74, 0.13])
    >>> dist.logpmf(200).round(1)
    array([-3.7, -6.4, -3.7])
    >>> dist[0].support()
    (np.float64(25.0), np.float64(346.0))
    """

    _law: Law
    #: Each entry's position in the law.
    _index: Array

    def __init__(self, model: Model, rows: Rows) -> None:
        self._law, self._index = Plain(model, rows), np.arange(len(rows.shift))

    @classmethod
    def _of(cls, law: Law, index: ArrayLike | None = None) -> Distribution:
        """Those of any law: all of them, or the ones at ``index``."""
        dist = cls.__new__(cls)
        dist._law, dist._index = law, np.arange(len(law)) if index is None else np.asarray(index)
        return dist

    @property
    def _model(self) -> Model:
        return self._law.model

    @property
    def _rows(self) -> Rows:
        assert isinstance(self._law, Plain), "only plain rows have one shift each"
        return self._law.rows

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        return self._index.shape

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, key: Any) -> Distribution:
        return Distribution._of(self._law, self._index[key])

    def __iter__(self) -> Iterator[Distribution]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Distribution(shape={self.shape})"

    @property
    def linear_predictor(self) -> Array:
        """The shift η of each row, which in a linear model is xβ. A mixture has its mean shift."""
        return self._law.linear_predictor(self._index)

    def average(self, weights: ArrayLike | None = None) -> Distribution:
        """The distribution of a row drawn at random: the mixture of all rows, of shape ().

        Its confidence limits take the rows as fixed. ``contrast(..., average=True)`` also allows
        for their sampling.

        Parameters
        ----------
        weights : array-like of shape (n,), optional
            Each row's share, in any unit.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sktransform import CPMRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> everyone = CPMRegressor().fit(X, y).predict_distribution(X).average()
        >>> print(everyone.median(), everyone.sf(200).round(2))
        142.0 0.28
        """
        if len(self.shape) > 1 or self._index.size == 0:
            raise ValueError(f"average needs a vector of one or more rows; got shape {self.shape}.")
        shares = read_weights(weights, self._index.size, "weights")
        shares = shares / shares.max()
        shares, used = shares / shares.sum(), shares > 0
        return Distribution._of(self._law.average(np.ravel(self._index)[used], shares[used]), 0)

    def given(self, *, above: ArrayLike) -> Distribution:
        """The distribution of Y given Y > above, as for those who have survived so far.

        It is on the scale of y, so the time that remains is Y − above. It has every method of a
        distribution, and its confidence limits allow for the estimate of P(Y > above).

        Parameters
        ----------
        above : scalar or array-like
            One value, or one for each row. Y must be able to exceed it.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sktransform import CPMRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> dist = CPMRegressor().fit(X, y).predict_distribution(X[:3])
        >>> dist.given(above=150).median()
        array([233., 182., 208.])
        """
        index, start = np.broadcast_arrays(self._index, self._read(above, "above"))
        law = Given.of(self._law, index.ravel(), start.ravel())
        if (lost := law.log_norm < LEAST_LOG_SURVIVAL).any():
            row = first_row(lost)
            raise ValueError(
                f"Row {row} has no chance to exceed above={self._write(law.start[row])}. "
                "Choose a smaller value, or leave the row out."
            )
        return Distribution._of(law, np.arange(index.size).reshape(index.shape))

    def cdf(self, y: ArrayLike) -> Array:
        """P(Y ≤ y). Calling the distribution does the same."""
        return self._tail(y, upper=False)

    __call__ = cdf

    def sf(self, y: ArrayLike) -> Array:
        """P(Y > y)."""
        return self._tail(y, upper=True)

    def logcdf(self, y: ArrayLike) -> Array:
        """log P(Y ≤ y)."""
        return self._tail(y, upper=False, log=True)

    def logsf(self, y: ArrayLike) -> Array:
        """log P(Y > y)."""
        return self._tail(y, upper=True, log=True)

    def _tail(self, y: ArrayLike, upper: bool, log: bool = False) -> Array:
        points, missing = self._read_with_nan(y)
        return _blank(self._law.tail(self._index, points, upper, log), missing)

    def pmf(self, y: ArrayLike) -> Array:
        """P(Y = y). For an MLT that is 0 except at heavy ties, and at the values of a count."""
        return np.exp(self.logpmf(y))

    def logpmf(self, y: ArrayLike) -> Array:
        """The log of ``pmf``."""
        points, missing = self._read_with_nan(y)
        return _blank(self._law.log_mass(self._index, lambda b, y: b.h.around(y), points), missing)

    def pdf(self, y: ArrayLike) -> Array:
        """The density of an MLT, which leaves out the mass that ``pmf`` gives."""
        return np.exp(self.logpdf(y))

    def logpdf(self, y: ArrayLike) -> Array:
        """The log of ``pdf``."""
        points, missing = self._read_with_nan(y)
        return _blank(self._law.log_density(self._index, points), missing)

    def hazard(self, y: ArrayLike, width: ArrayLike | None = None) -> Array:
        """The rate of events at y among those who reach it, ``pdf / sf``.

        At a value that has a probability of its own it is P(Y = y | Y ≥ y), and between such
        values it is 0. All of a CPM's values are such, so for its rates give a ``width``.
        Where no mass is left it is NaN.

        Parameters
        ----------
        y : array-like
        width : array-like, optional
            Gives the mean rate over (y, y + width]: the rise of ``cumulative_hazard`` for each
            unit of y.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sktransform import CPMRegressor, MLTRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> MLTRegressor("cloglog").fit(X, y).predict_distribution(X[:2]).hazard(150).round(3)
        array([0.004, 0.063])
        >>> dist = CPMRegressor("cloglog").fit(X, y).predict_distribution(X[:2])
        >>> dist.hazard(125, width=50).round(3)
        array([0.004, 0.069])
        """
        points, missing = self._read_with_nan(y)
        return _blank(
            hazards.hazard(self._law, self._index, points, *self._read_width(width)), missing
        )

    def cumulative_hazard(self, y: ArrayLike) -> Array:
        """−log P(Y > y). Its confidence limits are −log of those of ``sf_ci``."""
        return 0.0 - self.logsf(y)

    def _read_width(self, width: ArrayLike | None) -> list[Array]:
        if width is None:
            return []
        self._require_numbers("A width")
        widths = self._read(width, "width")
        if (bad := ~((widths > 0) & (widths < np.inf))).any():
            raise ValueError(f"width must be positive and finite; got {widths[bad][0]:g}.")
        return [widths]

    def support(self) -> tuple[Array, Array]:
        """The least and the most that Y can be, which are ``ppf(0)`` and ``ppf(1)``."""
        low, high = np.moveaxis(self._law.support(self._index), -1, 0)
        return self._write(low), self._write(high)

    @property
    def levels(self) -> Array:
        """The values of a discrete distribution. For labels, all that were declared."""
        if self._model.labels is not None:
            return self._model.labels.copy()
        found = [baseline.h.levels for baseline in self._model.baselines]
        if len(listed := [levels for levels in found if levels is not None]) < len(found):
            raise AttributeError("This distribution is continuous or unbounded, and has no levels.")
        return np.unique(np.concatenate(listed))

    def level_probabilities(self) -> Array:
        """The probability of each of ``levels``, as a (rows, levels) table."""
        levels = self.levels
        if self._index.size * len(levels) > MAX_TABLE:
            raise ValueError(
                f"A table of {self._index.size} rows by {len(levels)} levels is past the limit of "
                f"{MAX_TABLE // 10**6} million entries. Take some rows at a time, or use pmf "
                "or cdf."
            )
        return self[..., None].pmf(levels)

    def ppf(self, q: ArrayLike, interpolate: bool = False) -> Array:
        """The smallest y with P(Y ≤ y) ≥ q.

        Where censoring hides it, a CPM gives the end of the support: inf above the data, and below
        them 0 if every recorded value is positive, or else −inf.

        Parameters
        ----------
        q : array-like
            Probabilities, which broadcast with the rows.
        interpolate : bool, default=False
            Whether to give a CPM's quantiles between its levels, as rms does.
        """
        q = self._read_q(q, interpolate)
        return self._write(self._law.quantile(self._index, q, interpolate))

    def isf(self, q: ArrayLike) -> Array:
        """The smallest y with P(Y > y) ≤ q. It is ``ppf(1 - q)``, but precise for a tiny q."""
        return self._write(self._law.quantile(self._index, self._read_q(q, False), upper=True))

    def median(self) -> Array:
        """``ppf(0.5)``."""
        return self.ppf(0.5)

    def interval(self, confidence: ArrayLike = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of the central prediction interval.

        Parameters
        ----------
        confidence : array-like, default=0.9
            The probability that the interval holds.
        """
        outside = (1 - read_probabilities(confidence, "confidence")) / 2
        return self.ppf(outside), self.ppf(1 - outside)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Array:
        """Random draws.

        Parameters
        ----------
        size : int or tuple, optional
            As in SciPy it is the whole shape, such as ``(1000, len(dist))``.
        random_state : int, Generator or RandomState, optional
            By default, the generator that ``np.random.seed`` sets.
        """
        rng: Any = np.random if random_state is None else np.random.default_rng(random_state)
        shape = self._fit_shape(np.empty(self.shape if size is None else size, bool), "size").shape
        if shape != np.broadcast_shapes(shape, self.shape):
            raise ValueError(f"size={size} must end in the batch's shape, {self.shape}.")
        return self._write(self._law.draw(self._index, lambda: np.asarray(rng.random(shape))))

    def mean(self, upper: ArrayLike | None = None) -> Array:
        """E Y, or the restricted mean E min(Y, upper).

        An infinite mean is ±inf, and one that is infinite in both tails is NaN.

        A CPM spreads an interval's mass evenly, and counts a tail that censoring hides at the limit
        that hides it. With ``upper`` it integrates ``sf``, which stays level past the data.

        Parameters
        ----------
        upper : array-like, optional
            One value, or one for each row.
        """
        self._require_numbers("A mean")
        return self._law.mean(self._index, None if upper is None else self._read(upper, "upper"))

    def var(self) -> Array:
        """The variance, which may be inf."""
        self._require_numbers("A variance")
        return self._law.variance(self._index)

    def std(self) -> Array:
        """The standard deviation."""
        return np.sqrt(self.var())

    def cdf_ci(self, y: ArrayLike, confidence_level: float = 0.95) -> Estimate:
        """``cdf`` with pointwise confidence limits, formed on the link scale.

        Where censoring hides the place of some mass, a CPM's limits cover all places.

        Parameters
        ----------
        y : array-like
            Values or labels, which broadcast with the rows.
        confidence_level : float, default=0.95

        Returns
        -------
        Estimate
        """
        return self._tail_ci(y, confidence_level, survival=False)

    def sf_ci(self, y: ArrayLike, confidence_level: float = 0.95) -> Estimate:
        """``sf`` with pointwise confidence limits, formed on the link scale.

        Parameters
        ----------
        y : array-like
            Values or labels, which broadcast with the rows.
        confidence_level : float, default=0.95

        Returns
        -------
        Estimate
        """
        return self._tail_ci(y, confidence_level, survival=True)

    def _tail_ci(self, y: ArrayLike, confidence_level: float, survival: bool) -> Estimate:
        def limits(critical: float, index: Array, y: Array) -> Array:
            return bands.tail_limits(self._law, index, y, critical, survival)

        return self._pointwise(limits, y, confidence_level)

    def _pointwise(
        self, limits: Callable[..., Array], y: ArrayLike, confidence_level: float, *more: Array
    ) -> Estimate:
        """``limits(critical, index, y, *more)`` has the four fields along its last axis."""
        critical, (points, missing) = self._critical(confidence_level), self._read_with_nan(y)
        columns = by_critical(limits, critical, self._index, points, *more)
        return Estimate(*(_blank(values, missing) for values in np.moveaxis(columns, -1, 0)))

    def hazard_ci(
        self, y: ArrayLike, confidence_level: float = 0.95, *, width: ArrayLike | None = None
    ) -> Estimate:
        """``hazard`` with pointwise confidence limits, formed on the log scale of a rate.

        Parameters
        ----------
        y : array-like
            Values or labels, which broadcast with the rows.
        confidence_level : float, default=0.95
        width : array-like, optional
            As in ``hazard``.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from sktransform import MLTRegressor
        >>> X, y = load_diabetes(return_X_y=True)
        >>> dist = MLTRegressor("cloglog").fit(X, y).predict_distribution(X[:2])
        >>> dist.hazard_ci(150).high.round(3)
        array([0.005, 0.088])
        """

        def limits(critical: float, *arguments: Array) -> Array:
            return on_vectors(partial(hazards.limits, self._law, critical), *arguments)

        return self._pointwise(limits, y, confidence_level, *self._read_width(width))

    def mean_ci(self, confidence_level: float = 0.95, *, upper: float | None = None) -> Estimate:
        """``mean`` with confidence limits from the delta method.

        They are formed on the log scale of the distance to any bound: a floor, a ceiling,
        ``upper``, or 0 if y is never negative. On the side of a skewed tail they also allow for
        values beyond those of the sample. Where censoring hides the place of some mass, a CPM's
        limits cover all places. An infinite mean has NaN limits.

        Parameters
        ----------
        confidence_level : float, default=0.95
        upper : float, optional
            One number for all rows, which gives the restricted mean.

        Returns
        -------
        Estimate
        """
        if upper is not None and np.ndim(upper):
            raise ValueError(f"upper must be a single number here; got shape {np.shape(upper)}.")
        critical, mean = self._critical(confidence_level), self.mean(upper)
        cap = np.inf if upper is None else float(self._read(upper, "upper"))
        columns, finite = np.full((*self.shape, 3), np.nan), np.isfinite(mean)
        if finite.any():
            own = critical[finite], self._index[finite], mean[finite]
            plain = by_critical(lambda c, i, mean: self._law.mean_limits(i, mean, cap, c), *own)
            columns[finite] = with_unseen(self._law, *own, cap, plain)
        return Estimate(mean, *np.moveaxis(columns, -1, 0))

    def ppf_ci(
        self, q: ArrayLike, interpolate: bool = False, confidence_level: float = 0.95
    ) -> Estimate:
        """``ppf`` with confidence limits from inverting the band of ``cdf_ci``. ``se`` is NaN.

        Where a CPM's band does not reach q within the data, the limit is the end of the support.

        Parameters
        ----------
        q : array-like
            Probabilities, which broadcast with the rows.
        interpolate : bool, default=False
            Whether to give a CPM's quantiles between its levels, as rms does.
        confidence_level : float, default=0.95

        Returns
        -------
        Estimate
        """
        q, critical = self._read_q(q, interpolate), self._critical(confidence_level)

        def limit(critical: float, index: Array, q: Array) -> Array:
            return self._law.quantile_limit(index, q, interpolate, critical)

        found = self._law.quantile(self._index, q, interpolate)
        low, high = (by_critical(limit, c, self._index, q) for c in (-critical, critical))
        # Under a very steep h, rounding can leave a limit on the wrong side.
        low, high = self._write(np.minimum(low, found)), self._write(np.maximum(high, found))
        return Estimate(self._write(found), np.full(np.shape(low), np.nan)[()], low, high)

    def _critical(self, confidence_level: float) -> Array:
        """The standard errors from each estimate to its limits. Raises if there can be none."""
        return critical_values(self._law, self._index, confidence_level)

    @property
    def _baselines(self) -> list[Baseline]:
        """Those that these rows have."""
        return self._law.baselines(self._index)

    def _transformation(self, y: ArrayLike) -> Array:
        return self._law.each(
            self._index, lambda b, y: b.baseline.uncentered(b.h.at(y)), self._read(y)
        )

    def _read(self, y: ArrayLike, name: str = "y") -> Array:
        return self._fit_shape(read_values(y, self._model.labels, name), name)

    def _read_with_nan(self, y: ArrayLike) -> tuple[Array, Array]:
        """The points, with 0 in place of NaN, and where those are."""
        points = self._fit_shape(_read_points(y, self._model.labels, "y"), "y")
        missing = np.isnan(points)
        return np.where(missing, 0.0, points), missing

    def _read_q(self, q: ArrayLike, interpolate: bool) -> Array:
        if interpolate:
            self._require_numbers("An interpolated quantile")
        return self._fit_shape(read_probabilities(q, "q"), "q")

    def _write(self, y: Array) -> Array:
        labels = self._model.labels
        if labels is None:
            return y
        if np.isnan(y).any():
            raise ValueError("Some rows lie where the training data cannot identify the model.")
        return labels[np.minimum(y, len(labels) - 1).astype(np.intp)]

    def _fit_shape(self, values: Array, name: str) -> Array:
        if any(
            1 != a != b != 1 for a, b in zip(values.shape[::-1], self.shape[::-1], strict=False)
        ):
            raise ValueError(
                f"{name} has shape {values.shape}, but the batch has shape {self.shape}. Give a "
                "scalar or one value for each row; for a grid, use dist[:, None]."
            )
        return values

    def _require_numbers(self, what: str) -> None:
        if self._model.labels is not None:
            raise ValueError(
                f"{what} has no meaning for ordered labels. Use the median, other quantiles or "
                "level_probabilities, or fit to numeric scores."
            )


def read_values(y: Any, labels: Array | None, name: str = "y") -> Array:
    """Points on the y axis, of any shape."""
    values = _read_points(y, labels, name)
    if np.isnan(values).any():
        raise ValueError(f"{name} contains NaN. Drop or fill in those values.")
    return values


def _read_points(y: Any, labels: Array | None, name: str) -> Array:
    if labels is not None:
        return positions(y, labels)
    if (values := as_array(y)).dtype.names:
        raise ValueError(f"{name} must be plain numbers here, not censored values.")
    return np.asarray(as_printed(values), dtype=float)


def _blank(values: Array, missing: Array) -> Array:
    return (np.where(missing, np.nan, values) if missing.any() else values)[()]
