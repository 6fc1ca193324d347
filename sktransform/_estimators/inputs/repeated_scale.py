"""The refusal of a scale that a varying effect already provides.

To first order, dividing h(y) by exp(xγ) adds the varying effect −γ h(y). With both roles the
likelihood is a long curved ridge, along which no Wald test or limit of either holds its level.
"""

from collections.abc import Sequence

import numpy as np

from ..._data.sample import Sample
from ..._numerics.sparse import dense
from ..._predictors.whitening import center, whiten


def check_scale_apart(sample: Sample, names: Sequence[str]) -> None:
    """Columns are compared by their values, so that a copy or a spline of one is found too."""
    varying, scale = sample.roles.varying, sample.roles.scale
    if not (varying and scale):
        return
    X = dense(sample.X[:, varying + scale]).astype(float)
    mean, own = center(X, sample.weights), np.arange(len(varying))

    def rank(columns: np.ndarray) -> int:
        return whiten(X, mean, sample.weights, columns).rank

    def overlap(count: int) -> bool:
        """Whether the first so many scale columns share a direction with the varying ones."""
        some = len(own) + np.arange(count)
        return rank(np.r_[own, some]) < rank(own) + rank(some)

    if overlap(len(scale)):
        name = next(names[j] for k, j in enumerate(scale) if overlap(k + 1))
        raise ValueError(
            f"Column {name!r} is in scale, and varying has it too, or columns that make it up. "
            "A varying effect already changes the spread, so the data can hardly tell the two "
            "apart. Choose one: varying for any change of shape, or scale for the spread alone."
        )
