"""How far to go along a Newton step."""

from collections.abc import Callable
from typing import Protocol, TypeVar


class _Valued(Protocol):
    @property
    def value(self) -> float: ...


_Point = TypeVar("_Point", bound=_Valued)


def line_search(
    at: Callable[[float], _Point], value: float, decrement: float, rounding: float
) -> _Point | None:
    """Halve the step until it gains a share of what it promised, up to ``rounding``.

    ``at(length)`` is the point that far along, and ``value`` the objective at 0.
    """
    for halvings in range(100):
        length = 0.5**halvings
        best = at(length)
        if best.value >= value + 1e-4 * length * decrement - rounding:
            break
    else:
        return None
    # Newton's step gains half its decrement. One that gains all of it was damped too much.
    while halvings == 0 and best.value - value > 0.9 * length * decrement > 100 * rounding:
        length *= 2
        longer = at(length)
        if not longer.value > best.value:
            break
        best = longer
    return best
