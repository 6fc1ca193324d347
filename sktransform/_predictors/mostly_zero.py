"""The white columns of an X that is mostly 0, as a sparse matrix times a square one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from .._data.roles import Roles
from .._numerics.arrays import Array
from .._numerics.sparse import SparseProduct
from .linear import LinearPredictor
from .matrices import ModelMatrices
from .sparse_columns import nearly_centered
from .whitening import Whitening, whiten_covariance

#: Columns that are only standardised make for more products, each of which must then be this many
#: times as quick. No combination of them may have less than this variance.
QUICKER, LEAST_VARIANCE = 20, 1e-5


@dataclass(frozen=True)
class WhiteColumns(SparseProduct):
    #: A ``right`` that gives the same span, and is quickest for conjugate gradients.
    quickest: Any


def learn_mostly_zero(
    X: sparse.csr_array, roles: Roles, strata: list[slice], weights: Array
) -> tuple[LinearPredictor, ModelMatrices]:
    """What ``LinearPredictor.learn`` gives without a penalty, with no work of rows × columns."""
    narrow, others = LinearPredictor.learn_roles(X, roles, strata, weights)
    share, sizes = weights / weights.sum(), [rows.stop - rows.start for rows in strata]
    member = sparse.eye_array(len(strata), format="csr")[np.arange(len(strata)).repeat(sizes)]
    with np.errstate(over="ignore", invalid="ignore"):
        X, taken = nearly_centered(X, share)
        weighted, totals = sparse.diags_array(share) @ X, share @ member
        means = (member.T @ weighted).toarray() / totals[:, None]
        squares = (X.T @ weighted).toarray()
        covariance = squares - (means.T * totals) @ means
    # What rounding leaves of a column that is constant in each stratum.
    varies = covariance.diagonal() > len(share) * np.finfo(float).eps * squares.diagonal()
    covariance *= varies * varies[:, None]
    shift = whiten_covariance(covariance, np.abs(means + taken).max(axis=0), roles.free)

    left = sparse.hstack([X, member], format="csr")
    right = np.vstack([shift.basis, -means @ shift.basis])
    least_variance = 1 / (shift.scale**2 @ shift.basis**2).max(initial=1.0)
    worth_it = right.size > QUICKER * left.size and least_variance > LEAST_VARIANCE
    columns: Any = WhiteColumns(left, right, _standardizing(shift, means) if worth_it else right)
    penalty = np.zeros((shift.rank + narrow.scale.rank,) * 2)
    matrices = ModelMatrices([columns, *others.columns[1:]], others.offsets, penalty)
    return replace(narrow, means=means + taken, shift=shift), matrices


def _standardizing(shift: Whitening, means: Array) -> sparse.csr_array:
    """A sparse ``right`` that only centres and scales the columns which have a coefficient."""
    units = sparse.diags_array(1 / shift.scale, format="csc")[:, shift.basis.any(axis=1)]
    return sparse.vstack([units, sparse.csr_array(-means) @ units], format="csr")
