"""Whether one linear model can do all that another can."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import null_space

from .._data.groups import members
from .._data.sample import Sample
from .._numerics.arrays import Array
from .._predictors.whitening import center, whiten

#: A column is made of others if less than this share of its spread is left over. That allows for
#: float32, while a spline with other knots leaves about a hundredth.
LEFT_OVER = 1e-4


class _Columns(NamedTuple):
    """Those of one role, in an order of the rows that both models share."""

    shift: Array
    varying: Array
    scale: Array
    offset: Array

    @classmethod
    def of(cls, sample: Sample, rows: Array) -> _Columns:
        roles = sample.roles
        shift, varying, scale, offset = (
            sample.X[np.ix_(rows, np.array(own, np.intp))]
            for own in (roles.free, roles.varying, roles.scale, roles.offset)
        )
        return cls(shift, varying, scale, offset.sum(axis=1, keepdims=True))


class _Runs(NamedTuple):
    """The rows of two samples that have the same keys, lined up.

    Rows with equal keys may have changed places, so each run of them is compared by its mean.
    """

    #: An order of each sample's rows.
    small: Array
    large: Array
    #: Of each run: its first row in ``small``, its size, and the weights of its mean.
    first: Array
    sizes: Array
    means: sparse.csr_array

    @classmethod
    def of(cls, keys: Array, others: Array) -> _Runs:
        """Both have the row last."""
        small = large = np.arange(keys.shape[1])
        if not np.array_equal(keys, others):
            small, large = np.lexsort(keys), np.lexsort(others)
        starts = np.r_[True, (keys[:, small[1:]] != keys[:, small[:-1]]).any(axis=0)]
        run = np.cumsum(starts) - 1
        sizes = np.bincount(run).astype(float)
        means = sparse.csr_array((1 / sizes[run], (run, np.arange(len(run)))))
        return cls(small, large, small[starts], sizes, means)


def gained(small: Sample, large: Sample, basis: Array) -> Array:
    """The contrasts of ``large``'s coefficients that ``small`` holds at 0. Both have groups.

    ``basis`` takes those coefficients to β.
    """

    def keys(sample: Sample) -> Array:
        assert sample.grouping is not None
        return np.vstack([sample.outcomes(), sample.grouping.codes])

    def centered(sample: Sample, basis: Array) -> Array:
        X = sample.X @ basis
        for own in members(sample.stratum):
            X[own] -= X[own].mean(axis=0)
        return X

    runs = _Runs.of(keys(small), keys(large))
    reduced = centered(small, np.eye(small.X.shape[1])[:, small.roles.free])[runs.small]
    reduced /= np.maximum(reduced.std(axis=0), np.finfo(float).tiny)
    full = centered(large, basis)[runs.large]
    made_of, _, rank, _ = np.linalg.lstsq(runs.means @ full, runs.means @ reduced)
    if rank < full.shape[1]:  # the runs are too few to tell, so their rows count as in order
        made_of = np.linalg.lstsq(full, reduced)[0]
    return null_space(made_of.T, rcond=LEFT_OVER).T if made_of.size else np.eye(len(made_of))


def lacking(small: Sample, large: Sample, names: Sequence[str]) -> str | None:
    """What ``small``, whose columns have these names, can be seen to have beyond ``large``.

    Both have the same outcomes, in any order.
    """
    runs = _Runs.of(small.outcomes(), large.outcomes())
    reduced, full = _Columns.of(small, runs.small), _Columns.of(large, runs.large)
    means, sizes, strata = runs.means, runs.sizes, members(small.stratum[runs.first])

    def outside(columns: Array, span: Array, yardstick: Array | None = None) -> Array:
        """Whether each column is more than a sum of those of ``span`` and a stratum's constant.

        What is left over is measured against the spread of ``yardstick``, by default its own.
        """
        yardstick = columns if yardstick is None else yardstick
        X = means @ np.c_[span, columns]
        level, count = np.abs(X).max(axis=0), span.shape[1]
        for own in strata:
            X[own] -= center(X[own], sizes[own])  # on a copy
        # A column that is constant but for rounding has nothing to leave over.
        spread = np.maximum(yardstick.std(axis=0), LEFT_OVER * np.abs(yardstick).max(axis=0))
        white = X[:, :count] @ whiten(X[:, :count], level[:count], sizes, np.arange(count)).basis
        root = np.sqrt(sizes / sizes.sum())[:, None]
        basis, rest = np.linalg.qr(root * white)[0], root * X[:, count:]
        return np.linalg.norm(rest - basis @ (basis.T @ rest), axis=0) > LEFT_OVER * spread

    scales = outside(reduced.scale, full.scale)
    for j in np.flatnonzero(scales):
        # A factor's varying effect holds its scale, if it also interacts with every shift.
        column = reduced.scale[:, [j]]
        spreads = np.c_[column, column * reduced.scale, column * reduced.varying]
        shifts = column * np.c_[reduced.shift, reduced.offset]
        scales[j] = outside(spreads, full.varying).any() or outside(shifts, full.shift).any()
    for what, positions, lacks in (
        ("the shift by", small.roles.free, outside(reduced.shift, full.shift)),
        ("the varying effect by", small.roles.varying, outside(reduced.varying, full.varying)),
        ("the scale by", small.roles.scale, scales),
    ):
        if lacks.any():
            return f"{what} {names[positions[lacks.argmax()]]!r}"
    # The larger model's offset has the coefficient 1, so only the difference is left to its shifts.
    differs = outside(reduced.offset - full.offset, full.shift, reduced.offset + full.offset)
    return "the offset" if differs.any() else None


def gains_effects(small: Sample, large: Sample) -> bool:
    """Whether the larger of two fits has more random effects. It must have the smaller's."""
    if small.grouping is None:
        return large.grouping is not None

    def groups(sample: Sample) -> list[bytes]:
        """Each group's outcomes, and its values of any slope that the smaller fit has."""
        slope = sample.X[:, sample.roles.slope[: len(small.roles.slope)]]
        table = np.c_[sample.response.lower, sample.response.upper, slope]
        parts = members(sample.grouping.codes) if sample.grouping else []
        return sorted(table[rows[np.lexsort(table[rows].T)]].tobytes() for rows in parts)

    if groups(small) != groups(large):
        raise ValueError(
            "The fits are not nested: the second lacks the groups or the random slope of the "
            "first. Pass the reduced fit first."
        )
    return len(large.roles.slope) > len(small.roles.slope)
