"""Bernstein polynomials on [0, 1] (equation 6), parametrised by their increments.

θ = (ϑ₀, ϑ₁ − ϑ₀, …, ϑ_M − ϑ_{M−1}), so the polynomial increases where θ[1:] ≥ 0.
"""

from math import comb
from typing import Any

import numpy as np

from .._numerics.arrays import Array


def basis(t: Array, order: int) -> Array:
    """The (2, order + 1, len(t)) basis of the value and of the slope; straight beyond [0, 1]."""
    inside = np.clip(t, 0.0, 1.0)
    rest = 1 - inside
    result = np.empty((2, order + 1, len(t)))
    value, slope = result

    # slope[m + 1] = M · B(m, M − 1), where B(m, M) = C(M, m) tᵐ (1 − t)ᴹ⁻ᵐ.
    slope[0], slope[1] = 0.0, 1.0
    for m in range(1, order):
        np.multiply(slope[m], inside, out=slope[m + 1])
    power = np.ones(len(t))
    for m in reversed(range(order)):
        slope[m + 1] *= power * (order * comb(order - 1, m))
        power *= rest

    # value[m] = Σ B(k, M) over k ≥ m, and B(k, M) = t · slope[k] / k.
    value[0], total = 1.0, np.zeros(len(t))
    for m in range(order, 0, -1):
        total += slope[m] / m
        np.multiply(total, inside, out=value[m])
    beyond = np.flatnonzero(t != inside)
    value[:, beyond] += slope[:, beyond] * (t - inside)[beyond]
    return result


def evaluate(coef: Array, t: Array) -> Array:
    """Σ coef[m] · B(m, M) at t in [0, 1], by Horner's rule in both t and 1 − t."""
    if t.size == 1 and coef.size == len(coef):  # Python's floats are ten times faster for one
        return np.full(t.shape, _horner(coef.ravel().tolist(), t.item()))
    return _horner(coef, t)


def _horner(coef: Any, t: Any) -> Any:
    order, rest, power = len(coef) - 1, 1 - t, t**0
    total = coef[0] * power
    for m in range(1, order + 1):
        power *= t
        total *= rest
        total += power * (comb(order, m) * coef[m])
    return total
