"""Two sets of rows compared under a fitted regressor."""

import numpy as np

from .._bases.smooth import SmoothFunction
from .._distribution.batch import batches
from .._distribution.distribution import Distribution
from .._distribution.index import index
from .._distribution.model import Model, Rows
from .._inference.estimate import Estimate, probability_limits
from .._numerics.arrays import Array


def paired(n_first: int, n_second: int) -> list[Array]:
    """The positions of each pair's two rows. A single row stands against all of the other set."""
    if 1 != n_first != n_second != 1:
        raise ValueError(
            f"X1 has {n_first} rows and X2 has {n_second}. They are compared row by row, so give "
            "them the same number, or one of them a single row."
        )
    return list(np.broadcast_arrays(np.arange(n_first), np.arange(n_second)))


def differences(first: Rows, second: Rows) -> Array:
    """x2 − x1, within a stratum."""
    i, j = paired(len(first.shift), len(second.shift))
    one, other = first.stratum, second.stratum
    if one is not None and other is not None and (one[i] != other[j]).any():
        raise ValueError(
            "X1 and X2 are in different strata, which differ by no single shift. Compare them "
            "with probabilistic_index(..., latent=False) or predict_distribution."
        )
    return second.X[j] - first.X[i]


def has_no_atoms(model: Model) -> bool:
    """Whether all rows share one continuous h, so that y is as good as its latent variable."""
    h = model.strata[0].h
    if not (model.one_h and isinstance(h, SmoothFunction)):
        return False
    return bool(np.isinf(h.position(np.array([-np.inf, np.inf]))).all())


def index_by_sums(
    first: Distribution, second: Distribution, latent: bool, critical: float
) -> Estimate:
    """The probabilistic index where it has no closed form."""
    i, j = paired(len(first), len(second))
    result, model = np.empty((len(i), 2)), first._model
    for one, places in batches(model, first._rows, i, len(i)):
        places = np.arange(len(i))[places]
        for other, among in batches(model, second._rows, j[places], len(i)):
            result[places[among]] = index(one[among], other, latent)
    return probability_limits(result[:, 0], result[:, 1], critical)
