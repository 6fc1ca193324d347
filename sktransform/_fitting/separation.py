"""Why a fit has no maximum, or did not reach it."""

from dataclasses import dataclass

import numpy as np

from .._data.listing import listed
from .._likelihood.outcome import Outcome
from .._numerics.arrays import Array, chunks
from .._numerics.sparse import dense
from .._predictors.linear import LinearPredictor
from .._solvers.problem import HUGE_THETA, Maximum
from .._solvers.stopping import Status

#: Fewer levels than this can be in the order of a column by chance, which the solver will notice.
MIN_ORDERED_LEVELS = 10
#: A fit that gave up with a θ this large, or after many steps with one this large, is steepening.
STEEP, MANY_STEPS, STEEP_AFTER_MANY = 1e7, 50, 1e3
#: A column is named if its standardised part in a direction is this share of the largest.
NAMED_SHARE = 0.05

_REMEDY = " The estimates are finite but arbitrary. Set alpha > 0, or use fewer columns."


@dataclass(frozen=True)
class Failure:
    """A message, in which ``{columns}`` stands for the names of the ``columns``."""

    message: str
    columns: tuple[int, ...] = ()
    #: Whether it rests on the order of y alone, and need not hold for a density.
    of_ranks: bool = False

    def describe(self, names: Array) -> str:
        return self.message.format(columns=listed(repr(str(names[j])) for j in self.columns))


def evident_failure(X: Array, outcome: Outcome, predictor: LinearPredictor) -> Failure | None:
    """What shows before any step. X is in the outcome's order."""
    indices = [stratum.covered for stratum in outcome.strata]
    room = predictor.shift.rank + len(indices)
    # Copies of a row count once, as a weight would. Most data show enough rows at a glance.
    if len({row.tobytes() for row in dense(X[: 2 * room + 2])}) <= room:
        stratum = np.repeat(np.arange(len(indices)), [index.shape[1] for index in indices])
        n_rows = _count_distinct(X, np.c_[stratum, np.hstack(indices).T], enough=room + 1)
        if n_rows <= room:
            return Failure(
                f"The likelihood has no maximum: with {X.shape[1]} columns for {n_rows} distinct "
                "rows (p ≥ n, counting the intercept), X fits y perfectly." + _REMEDY
            )
    if max(index[1].max() for index in indices) < MIN_ORDERED_LEVELS:
        return None
    # The strata share a coefficient, so a column must order y the same way in all of them.
    columns = np.repeat(predictor.roles.free, 2)
    signs = np.resize([1.0, -1.0], len(columns))
    for index, rows in zip(indices, outcome.row_places, strict=True):
        for stride in max(1, index.shape[1] // 16), 1:  # a sample clears nearly every column
            rising = _rises(signs * dense(X[rows][::stride, columns]), index[:, ::stride])
            columns, signs = columns[rising], signs[rising]
            if len(columns) == 0:
                return None
    return Failure(
        "The likelihood has no meaningful maximum: column {columns} orders y perfectly "
        "(separation)." + _REMEDY,
        tuple(np.unique(columns)),
        of_ranks=True,
    )


def _count_distinct(X: Array, cells: Array, enough: int) -> int:
    """The rows that differ in X, in their stratum or in y, counted no further than needed."""
    seen: set[bytes] = set()
    for rows in chunks(*X.shape):
        seen.update(row.tobytes() for row in np.c_[dense(X[rows]), cells[rows]] + 0.0)  # −0 is 0
        if len(seen) >= enough:
            break
    return len(seen)


def _rises(X: Array, index: Array) -> Array:
    """For each column, whether it always rises from a row to any above it."""
    order = index[1].argsort()
    last_below = index[1, order].searchsorted(index[0], side="right") - 1
    return (np.maximum.accumulate(X[order])[last_below] < X)[last_below >= 0].all(axis=0)


def explain(maximum: Maximum, predictor: LinearPredictor) -> Failure | None:
    """Put the solver's status into words."""
    solution, steepest = maximum.solution, np.abs(maximum.theta).max()
    if solution.status is Status.CONVERGED:
        return None
    too_steep = STEEP_AFTER_MANY if solution.n_iter >= MANY_STEPS else STEEP
    if steepest > (HUGE_THETA if solution.status is Status.NO_MAXIMUM else too_steep):
        return Failure(
            "The likelihood has no maximum: it keeps rising as h steepens into a jump. X fits y "
            "almost perfectly, or y has too few distinct values or too wide a range for this "
            "polynomial. Set alpha > 0, keep warp and ties at 'auto', or use CPMRegressor."
        )
    if solution.status is Status.MAX_ITER:
        return Failure(
            f"The fit did not converge in {solution.n_iter} iterations. "
            "Raise max_iter, or set a larger alpha."
        )
    if solution.status is Status.STALLED:
        return Failure(
            "The fit stopped short of a maximum, since rounding hides any further gain. "
            "Raise tol or alpha, or look for extreme values in X and y."
        )
    assert solution.direction is not None
    heading = predictor.with_coefficients(solution.direction)
    size = np.abs(heading.beta) * predictor.shift.scale
    size[predictor.roles.offset] = 0.0
    size[predictor.roles.scale] += np.abs(heading.gamma) * predictor.scale.scale
    return Failure(
        "The likelihood has no maximum: it keeps rising as the coefficients of {columns} grow, "
        "since they set some values of y apart from the rest (separation). Those coefficients "
        "are finite but arbitrary. Set alpha > 0, or merge or drop those columns.",
        leading_columns(size),
    )


def leading_columns(size: Array) -> tuple[int, ...]:
    """The columns that matter to a direction with these standardised sizes, the largest first."""
    return tuple(j for j in np.argsort(-size) if size[j] >= NAMED_SHARE * size.max())
