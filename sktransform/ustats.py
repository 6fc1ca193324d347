"""U-statistics with standard errors: averages of a kernel over all subsets of a sample.

Examples
--------
>>> from sktransform import ustats
>>> ustats.mann_whitney([3, 5, 6, 8], [1, 3, 4, 7]).estimate
np.float64(0.71875)
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import comb, ndtri

from ._data.frames import as_array, check_same_index
from ._data.labels import declared_labels, positions
from ._data.ranks import Ranks
from ._data.response import Response
from ._data.vectors import as_outcomes, as_vector, first_row
from ._estimators.inputs.arguments import check_integer
from ._inference.estimate import (
    Estimate,
    critical_value,
    mapped,
    probability_limits,
    wald,
    with_test,
)
from ._numerics.arrays import Array, chunks
from ._numerics.dominance import sum_smaller_before
from ._numerics.subsets import subset_members

__all__ = ["kendall_tau_a", "mann_whitney", "u_statistic"]

#: The most subsets that ``u_statistic`` evaluates.
MAX_SUBSETS = 100_000_000


def mann_whitney(x: ArrayLike, y: ArrayLike, confidence_level: float = 0.95) -> Estimate:
    """The Mann–Whitney parameter P(X > Y) + P(X = Y) / 2, in O(n log n).

    It is SciPy's U over the number of pairs. Its variance holds with ties and whether or not the
    distributions are equal: m n V = (n − 1) V[G(X)] + (m − 1) V[F(Y)] + P (1 − P) − P(X = Y) / 4,
    with the samples' mid-distribution functions for F and G.

    Parameters
    ----------
    x, y : array-like of shapes (m,) and (n,)
        Two independent samples, of numbers or of the same ordered labels.
    confidence_level : float, default=0.95

    Returns
    -------
    Estimate
        The limits are formed on the logit scale, so they stay inside [0, 1]. Samples that do not
        overlap have a standard error of 0, and get an exact, conservative limit.

    Examples
    --------
    >>> import numpy as np
    >>> np.round(mann_whitney([3, 5, 6, 8, 9, 9], [1, 2, 3, 4, 7]), 2)
    array([0.85, 0.12, 0.48, 0.97])
    """
    if not np.array_equal(np.asarray(declared_labels(x)), np.asarray(declared_labels(y))):
        raise ValueError("x and y must both be numbers, or have the same ordered labels.")
    first, second = _read(x, "x"), _read(y, "y")
    m, n, level = len(first), len(second), _levels(np.r_[first, second])
    f, g = (np.bincount(own, minlength=level.max() + 1) for own in (level[:m], level[m:]))
    F, G = (np.cumsum(f) - f / 2) / m, (np.cumsum(g) - g / 2) / n
    p = f @ (2 * np.cumsum(g) - g) / (2 * m * n)  # in integers, so that 0 and 1 are exact
    shared = (n - 1) / m * np.sum(f * (G - p) ** 2) + (m - 1) / n * np.sum(g * (1 - F - p) ** 2)
    own = np.maximum(p * (1 - p) - f @ g / (4 * m * n), 0.0)
    return _proportion(p, np.sqrt((shared + own) / (m * n)), min(m, n), confidence_level)


def kendall_tau_a(x: ArrayLike, y: ArrayLike, confidence_level: float = 0.95) -> Estimate:
    """Kendall's τ-a, the mean of sign(x_i − x_j) sign(y_i − y_j) over all pairs, in O(n log n).

    A tied pair counts as 0. SciPy's τ-b rescales for ties, so the two agree only without them.

    Parameters
    ----------
    x, y : array-like of shape (n,)
        Paired numbers or ordered labels.
    confidence_level : float, default=0.95

    Returns
    -------
    Estimate
        The standard error is that of ``u_statistic``. The limits are formed on the scale of
        atanh τ, so they stay inside [−1, 1]. τ = ±1 gets an exact, conservative limit.

    Examples
    --------
    >>> import numpy as np
    >>> np.round(kendall_tau_a([1, 2, 3, 4, 5, 6, 7, 8], [2, 1, 4, 4, 3, 7, 8, 6]), 2)
    array([0.61, 0.09, 0.4 , 0.75])
    """
    check_same_index(x=x, y=y)
    first = _levels(_read(x, "x", least=3))
    n = len(first)
    second = _levels(_read(y, "y", length=n))
    both = np.sort(first * n + second)
    first, second = np.divmod(both, n)
    joint = np.cumsum(np.diff(both, prepend=0) > 0)
    in_x, in_y, in_both = (np.bincount(level)[level] for level in (first, second, joint))
    # In the order of x and then of y, a row is discordant with larger y before and smaller after.
    rows, rank = np.arange(n), np.empty(n, np.intp)
    rank[np.sort(second * n + rows) % n] = rows
    discordant = rows + rank - 2 * sum_smaller_before(rank, np.ones(n))
    balance = n - in_x - in_y + in_both - 2 * discordant
    tau, se = balance.sum() / (n * (n - 1)), 2 * _error_of_mean(balance / (n - 1))
    share = _proportion((1 + tau) / 2, se / 2, n // 2, confidence_level)
    result = mapped(share, lambda p: 2 * p - 1, np.array(2))._replace(estimate=tau)
    return with_test(result, share._statistic)


def u_statistic(
    kernel: Callable[..., ArrayLike],
    *samples: ArrayLike,
    degree: int | tuple[int, int] | None = None,
    confidence_level: float = 0.95,
) -> Estimate:
    """The mean of a kernel over all subsets of one sample, or over all pairs from two samples.

    More than 100 million subsets are refused.

    Parameters
    ----------
    kernel : callable
        Takes one array of rows for each member of a subset, all of the same length, and returns
        a number for each subset. For one sample it must be symmetric in its arguments.
    *samples : array-like of shape (n,) or (n, d)
        One sample, or two independent ones.
    degree : int or (1, 1), optional
        The size of a subset: any for one sample, by default 2, and (1, 1) for two.
    confidence_level : float, default=0.95

    Returns
    -------
    Estimate
        The standard error is that of the Hájek projection: degree · s / √n, where s is the
        standard deviation over rows of the kernel's mean in the subsets that hold the row. The
        Wald limits do not hold for a degenerate kernel, whose projection is constant.

    Examples
    --------
    The mean, the variance and the covariance:

    >>> import numpy as np
    >>> x = np.array([[1.0, 2.0], [2.0, 1.0], [4.0, 5.0], [9.0, 6.0]])
    >>> np.round(u_statistic(lambda a: a, x[:, 0], degree=1), 2)
    array([4.  , 1.78, 0.51, 7.49])
    >>> print(u_statistic(lambda a, b: (a - b) ** 2 / 2, x[:, 0]).estimate.round(2))
    12.67
    >>> print(u_statistic(lambda a, b: (a - b).prod(axis=1) / 2, x).estimate.round(2))
    7.33
    """
    critical, arrays = critical_value(confidence_level), [as_array(own) for own in samples]
    degrees = _read_degrees(degree, [len(own) if own.ndim else 0 for own in arrays])
    counts = [comb(len(own), k) for own, k in zip(arrays, degrees, strict=True)]
    if (total := np.prod(np.round(counts))) > MAX_SUBSETS:
        raise ValueError(
            f"There are {total:.3g} subsets, past the limit of {MAX_SUBSETS:,}. Use a random "
            "part of the rows, or mann_whitney or kendall_tau_a, which have no limit."
        )
    owners = np.repeat(np.arange(len(arrays)), degrees)
    members = subset_members(len(arrays[0]), degrees[0])
    sums = [np.zeros(len(own)) for own in arrays]
    for part in chunks(int(total), sum(arrays[k][0].size for k in owners), 1 << 17):
        numbers = np.arange(part.start, part.stop)
        chosen = members(numbers) if len(arrays) == 1 else np.divmod(numbers, len(arrays[1]))
        rows = list(zip(owners, chosen, strict=True))
        arguments = [arrays[k].take(own, axis=0) for k, own in rows]
        values = _evaluate(kernel, arguments, symmetric=len(arrays) == 1 and part.start == 0)
        for k, own in rows:
            np.add.at(sums[k], own, values)
    # A row is in total · degree / n subsets.
    se = np.hypot.reduce([_error_of_mean(own) * len(own) / total for own in sums])
    return wald(sums[0].sum() / (degrees[0] * total), se, critical)


def _read_degrees(degree: Any, sizes: list[int]) -> list[int]:
    if len(sizes) == 1:
        degrees = [2 if degree is None else degree]
        check_integer("degree", degrees[0], 1)
    elif len(sizes) == 2 and (degree is None or np.array_equal(degree, (1, 1))):
        degrees = [1, 1]
    else:
        raise ValueError(
            f"Give one sample, or two with degree=(1, 1); got {len(sizes)} with degree={degree!r}. "
            "Paired values are one sample with several columns."
        )
    if min(sizes) <= degrees[0]:
        raise ValueError(
            f"A standard error needs more rows than the degree, {degrees[0]}; got {min(sizes)}."
        )
    return [int(k) for k in degrees]


def _evaluate(kernel: Callable[..., ArrayLike], arguments: list[Array], symmetric: bool) -> Array:
    values = np.asarray(kernel(*arguments), dtype=float)
    if values.shape != (len(arguments[0]),):
        raise ValueError(
            f"kernel must return one number for each subset; got shape {values.shape} from "
            f"arguments of shape {arguments[0].shape}. Write it with operations on whole arrays."
        )
    if not np.isfinite(values).all():
        raise ValueError("kernel returned NaN or infinity. Drop the rows with missing values.")
    # A swap and a rotation generate every order.
    others = [arguments[1::-1] + arguments[2:], arguments[1:] + arguments[:1]]
    for other in others * symmetric:
        if not np.allclose(kernel(*other), values, atol=1e-6 * np.abs(values).max()):
            raise ValueError(
                "kernel changes with the order of its arguments. Average it over the orders, as "
                "in (g(a, b) + g(b, a)) / 2."
            )
    return values


def _read(values: Any, name: str, least: int = 2, length: int | None = None) -> Array:
    vector, labels = as_vector(values, name, length), declared_labels(values)
    numbers = as_outcomes(vector, name) if labels is None else positions(vector, labels)
    if not np.isfinite(numbers).all():
        row = first_row(~np.isfinite(numbers))
        raise ValueError(f"{name} holds NaN or infinity at row {row}. Drop or fill in that row.")
    if len(numbers) < least:
        raise ValueError(f"A standard error needs {least} values in {name}; got {len(numbers)}.")
    return numbers


def _levels(numbers: Array) -> Array:
    """The ranks 0, 1, 2, … of the distinct values, with the same ties as in the estimators."""
    return Ranks.of(Response.of_values(numbers)).start // 2


def _error_of_mean(values: Array) -> float:
    return values.std(ddof=1) / np.sqrt(len(values))


def _proportion(p: Any, se: Any, independent: int, confidence_level: float) -> Estimate:
    """Limits for the share of pairs in some order, of which this many have no row in common."""
    result = probability_limits(p, se, confidence_level)
    # If a pair is in order with probability P, all are with a probability of at most P^independent.
    least: Any = np.power((1 - confidence_level) / 2, 1 / independent)
    if 0 < p < 1:
        return result
    result = result._replace(low=least) if p == 1 else result._replace(high=1 - least)
    return with_test(result, ndtri(0.5**independent))
