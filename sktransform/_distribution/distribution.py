"""The public batch of conditional distributions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._bases.steps import StepFunction
from .._data.labels import positions
from .._numerics.arrays import Array
from .interpolated import interpolated_quantile
from .model import Model, Rows
from .quadrature import Quadrature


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
    labels, arguments and quantiles are labels.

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
    """

    def __init__(self, model: Model, rows: Rows, index: Array | None = None) -> None:
        self._model, self._link, self._h, self._rows = model, model.link, model.h, rows
        self._index = np.arange(len(rows.shift)) if index is None else np.asarray(index)
        self._shift = rows.shift[self._index]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch."""
        return self._index.shape

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, key: Any) -> "Distribution":
        return Distribution(self._model, self._rows, self._index[key])

    def __iter__(self) -> Iterator["Distribution"]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Distribution(shape={self.shape})"

    @property
    def linear_predictor(self) -> Array:
        """xβ."""
        return self._shift + self._model.center

    def cdf(self, y: ArrayLike) -> Array:
        """P(Y ≤ y). Calling the distribution does the same."""
        return self._link.cdf(self._z(self._h.at(self._read(y))))[()]

    __call__ = cdf

    def sf(self, y: ArrayLike) -> Array:
        """P(Y > y)."""
        return self._link.sf(self._z(self._h.at(self._read(y))))[()]

    def logcdf(self, y: ArrayLike) -> Array:
        """log P(Y ≤ y)."""
        return self._link.logcdf(self._z(self._h.at(self._read(y))))[()]

    def logsf(self, y: ArrayLike) -> Array:
        """log P(Y > y)."""
        return self._link.logsf(self._z(self._h.at(self._read(y))))[()]

    def pmf(self, y: ArrayLike) -> Array:
        """P(Y = y). For an MLT that is 0 except at a floor or a ceiling."""
        y = self._read(y)
        return np.exp(self._log_mass(self._h.before(y), self._h.at(y)))[()]

    def pdf(self, y: ArrayLike) -> Array:
        """The density of an MLT, which leaves out the mass at a floor or a ceiling."""
        return np.exp(self.logpdf(y))

    def logpdf(self, y: ArrayLike) -> Array:
        """The log of ``pdf``."""
        y = self._read(y)
        z = np.clip(self._z(self._h.at(y)), -1e150, 1e150)
        return (self._link.logpdf(z) + self._h.log_slope(y))[()]

    @property
    def levels(self) -> Array:
        """The values of a discrete distribution. For labels, all that were declared."""
        if self._model.labels is not None:
            return self._model.labels.copy()
        if not isinstance(self._h, StepFunction):
            raise AttributeError("An MLT of a numeric y is continuous, and has no levels.")
        return np.unique(self._h.levels)

    def level_probabilities(self) -> Array:
        """The probability of each of ``levels``, as a (rows, levels) table."""
        levels = self.levels
        if self._index.size * len(levels) > 1e8:
            raise ValueError(
                f"A table of {self._index.size} rows by {len(levels)} levels is past the limit of "
                "100 million entries. Take some rows at a time, or use pmf or cdf."
            )
        return self[..., None].pmf(levels)

    def ppf(self, q: ArrayLike, interpolate: bool = False) -> Array:
        """The smallest y with P(Y ≤ y) ≥ q; +inf if censoring hides it.

        ``interpolate=True`` gives a CPM's quantiles between its levels, as rms does.
        """
        q = self._fit_shape(read_probabilities(q, "q"), "q")
        z = self._link.ppf(q) + self._shift
        if interpolate:
            self._require_numbers("An interpolated quantile")
        if interpolate and isinstance(h := self._h, StepFunction):

            def cdf(k: Array) -> Array:
                return self._link.cdf(self._z(h.thresholds[k]))

            return interpolated_quantile(h, q, h.step_of(z), cdf, cdf)[()]
        return self._write(self._h.inverse(z))

    def median(self) -> Array:
        """``ppf(0.5)``."""
        return self.ppf(0.5)

    def interval(self, confidence: ArrayLike = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of the central prediction interval."""
        outside = (1 - read_probabilities(confidence, "confidence")) / 2
        return self.ppf(outside), self.ppf(1 - outside)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Array:
        """Random draws. As in SciPy ``size`` is the whole shape, such as ``(1000, len(dist))``."""
        uniform = np.random.default_rng(random_state).random(self.shape if size is None else size)
        if np.shape(uniform) != np.broadcast_shapes(
            self._fit_shape(np.asarray(uniform), "size").shape, self.shape
        ):
            raise ValueError(f"size={size} must end in the batch's shape, {self.shape}.")
        return self.ppf(uniform)

    def mean(self, upper: ArrayLike | None = None) -> Array:
        """E Y, or the restricted mean E min(Y, upper).

        An infinite mean is ±inf, and one that is infinite in both tails is NaN.
        """
        self._require_numbers("A mean")
        lower_index, upper_index = self._model.tail_indices
        below, above = -np.inf if lower_index <= 1 else 0.0, np.inf if upper_index <= 1 else 0.0
        if upper is None:
            return self._integrate(Quadrature.mean) + (below + above)
        upper = self._read(upper)
        beyond = np.where(upper == np.inf, below + above, below)
        return self._integrate(Quadrature.restricted_mean, upper) + beyond

    def var(self) -> Array:
        """The variance, which may be inf."""
        self._require_numbers("A variance")
        infinite = min(self._model.tail_indices) <= 2
        return self._integrate(Quadrature.variance) + (np.inf if infinite else 0.0)

    def std(self) -> Array:
        """The standard deviation."""
        return np.sqrt(self.var())

    def _z(self, h: Array) -> Array:
        return h - self._shift

    def _log_mass(self, h_lower: Array, h_upper: Array) -> Array:
        """log P(h_lower < h(Y) ≤ h_upper)."""
        lower, upper = np.broadcast_arrays(self._z(h_lower), self._z(h_upper))
        return self._link.log_mass(lower.ravel(), upper.ravel()).reshape(lower.shape)

    def _integrate(self, moment: Callable[..., Array], *arguments: Array) -> Array:
        shift, *others = (
            np.broadcast_arrays(self._shift, *arguments) if arguments else [self._shift]
        )
        flat = [np.ravel(values) for values in (shift, *others)]
        return moment(self._model.quadrature(flat[0]), *flat).reshape(np.shape(shift))[()]

    def _read(self, y: ArrayLike) -> Array:
        return self._fit_shape(read_values(y, self._model.labels), "y")

    def _write(self, y: Array) -> Array:
        labels = self._model.labels
        return y[()] if labels is None else labels[y.astype(np.intp)]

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


def read_values(y: Any, labels: Array | None) -> Array:
    """Points on the y axis, of any shape."""
    if labels is not None:
        return positions(y, labels)
    if np.asarray(y).dtype.names:
        raise ValueError("y must be plain numbers here, not censored values.")
    values = np.asarray(y, dtype=float)
    if np.isnan(values).any():
        raise ValueError("y contains NaN. Drop or fill in those values.")
    return values
