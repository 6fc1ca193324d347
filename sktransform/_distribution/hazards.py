"""Hazards and their limits, for any law.

Each hazard is a function of ΔΛ, the rise of −log P(Y > y) over some stretch of y: an atom, a given
width, or a very short one. Limits are formed on log ΔΛ.
"""

import numpy as np

from .._data.ranks import resolution
from .._numerics.arrays import Array
from .._numerics.floats import TINY
from .law import Law

#: The gradient of a rate is that of the mean rate over a stretch with this share of the nearer
#: tail's mass, or of the data's range if that is shorter. It is right to about this share too.
SHORT = 1e-6
#: A stretch is at least this many times the distance within which two values of y are one.
ROUNDINGS = 4


@np.errstate(invalid="ignore", over="ignore")
def hazard(law: Law, index: Array, y: Array, width: Array | None = None) -> Array:
    """The arguments broadcast. It is NaN where no mass is left."""
    if width is not None:
        return _rise(law, index, y, y + width) / width
    reached = law.log_mass(index, lambda batch, y: (batch.h.around(y)[0], np.array(np.inf)), y)
    log_mass = _log_pmf(law, index, y)
    if not law.model.discrete:
        at_atom = log_mass > -np.inf
        return np.where(at_atom, np.exp(log_mass - reached), np.exp(_log_rate(law, index, y)))
    return np.minimum(np.exp(log_mass - reached), 1.0)


def _log_pmf(law: Law, index: Array, y: Array) -> Array:
    return law.log_mass(index, lambda batch, y: batch.h.around(y), y)


def _log_rate(law: Law, index: Array, y: Array) -> Array:
    return law.log_density(index, y) - law.tail(index, y, upper=True, log=True)


def _rise(law: Law, index: Array, low: Array, high: Array) -> Array:
    return law.tail(index, low, True, log=True) - law.tail(index, high, True, log=True)


@np.errstate(all="ignore")
def limits(law: Law, critical: float, index: Array, y: Array, width: Array | None = None) -> Array:
    """For vectors: the hazard, its standard error and its limits, as four columns."""
    estimate = hazard(law, index, y, width)
    at_atom = _log_pmf(law, index, y) > -np.inf if width is None else np.zeros(len(y), bool)
    low, high = (y, y + width) if width is not None else _stretch(law, index, y, at_atom)
    rise = np.where(at_atom, -np.log1p(-estimate), _rise(law, index, low, high))
    if width is None:  # free of the rounding in a difference of logs
        rise = np.where(at_atom, rise, estimate * (high - low))

    upper, lower = (
        law.cdf_gradient(index, end).times(
            np.nan_to_num(1 / law.tail(index, end, True), posinf=0.0)
        )
        for end in (high, low)
    )
    known = (rise > 0) & (rise < np.inf)
    relative = law.model.standard_errors((upper - lower).times(np.where(known, 1 / rise, 0.0)))
    relative[known & (law.tail(index, high, True) < TINY)] = np.nan  # the gradient underflows
    factors = np.exp(np.outer(relative, [-critical, critical]))
    of_rate = np.c_[estimate * relative, estimate[:, None] * factors]
    slope = np.where(known, (1 - estimate) * rise, 0.0)
    of_atom = np.c_[slope * relative, -np.expm1(-rise[:, None] * factors)]
    return np.c_[estimate, np.where(at_atom[:, None], of_atom, of_rate)]


def _stretch(law: Law, index: Array, y: Array, at_atom: Array) -> tuple[Array, Array]:
    """From just below an atom up to it, or else a little way on from y."""
    span = law.model.width
    rounding = ROUNDINGS * (resolution(y, span) + np.spacing(np.abs(y)))
    if law.model.discrete:
        return np.where(at_atom, y - rounding, y), y
    nearer_tail = -np.logaddexp(0.0, np.abs(law.log_odds(index, y)))
    length = np.exp(nearer_tail - law.log_density(index, y))
    short = np.maximum(SHORT * np.where(length > 0, np.minimum(length, span), span), rounding)
    return np.where(at_atom, y - short, y), np.where(at_atom, y, y + short)
