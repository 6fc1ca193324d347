"""The interpolated quantiles of rms, for a step function."""

from collections.abc import Callable

import numpy as np

from .._bases.steps import StepFunction
from .._numerics.arrays import Array

#: Each row's F at the threshold with that row's number.
Curve = Callable[[Array], Array]


def interpolated_quantile(h: StepFunction, q: Array, k: Array, cdf: Curve, curve: Curve) -> Array:
    """Invert ``curve``, which is ``cdf`` or a band of it, and first reaches q at threshold k.

    The polygon runs through (0, y₁), then (F_k, (1 − w_k) y_k + w_k y_{k+1}) with
    w_k = (F_k − F₁) / (F_{K−1} − F₁), then (1, y_K).
    """
    last = len(h.thresholds) - 1
    bottom, top = cdf(np.zeros_like(k)), cdf(np.full_like(k, last))

    def corner(k: Array) -> tuple[Array, Array]:
        inner = np.clip(k, 0, last)
        w = _share(cdf(inner), bottom, top)
        height = h.values[inner] + w * (h.values[inner + 1] - h.values[inner])
        ends = [k < 0, k > last]
        return np.select(ends, [0, 1], curve(inner)), np.select(ends, h.values[[0, -1]], height)

    (p0, y0), (p1, y1) = corner(k - 1), corner(k)
    return np.where(h.levels[k] == np.inf, np.inf, y0 + _share(q, p0, p1) * (y1 - y0))


def _share(x: Array, low: Array, high: Array) -> Array:
    """The position of x from low to high; 0 where they coincide."""
    return np.clip((x - low) / np.where(high > low, high - low, np.inf), 0, 1)
