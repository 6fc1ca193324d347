"""How far to go along a step."""

from collections.abc import Callable
from typing import Any

#: The share of its promise that a step must gain (Armijo).
SUFFICIENT = 1e-4
#: The relative rounding of a sum of log-likelihoods.
ROUNDING = 1e-13
#: A step is lengthened only if it promises this many times that.
MEASURABLE = 100
#: A Newton step gains half its decrement. One that gains this share of it was damped too much.
TOO_SHORT = 0.9
#: Enough to shorten any finite step to nothing.
MAX_HALVINGS = 100


def line_search[P: Any, S](
    along: Callable[[P, S, float], P], start: P, step: S, decrement: float, n: float
) -> P | None:
    """Halve the step until it gains, up to the rounding of n rows. Points have a ``value``."""
    rounding = ROUNDING * (abs(start.value) + n)
    for halvings in range(MAX_HALVINGS):
        length = 0.5**halvings
        best = along(start, step, length)
        if best.value >= start.value + SUFFICIENT * length * decrement - rounding:
            break
    else:
        return None
    measurable = decrement > MEASURABLE * rounding
    while (
        halvings == 0 and measurable and best.value - start.value > TOO_SHORT * length * decrement
    ):
        length *= 2
        longer = along(start, step, length)
        if not longer.value > best.value:
            break
        best = longer
    return best
