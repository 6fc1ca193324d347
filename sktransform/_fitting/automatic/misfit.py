"""A stratum whose h keeps its gap to the pilot's, for its limits."""

from dataclasses import replace

from scipy.special import ndtr

from ..._bases.misfit import SHARES, Misfit
from ..._bases.smooth import SmoothFunction
from ..._bases.transformation import Transformation
from ..._likelihood.stratum import Stratum
from ..._numerics.arrays import Array
from .choice import Choice

#: The gap changes little from one point to the next, so this many stand for all.
MOST_POINTS = 32 * SHARES


def with_misfit(stratum: Stratum, choice: Choice) -> Stratum:
    """Not under a plain warp, nor for intervals, on which the pilot's h is far the less precise."""
    points, (lower, upper) = choice.points, stratum.cells.bounds()
    if choice.plain_warp or (lower < upper)[1:-1].any():
        return stratum
    some = slice(None, None, 1 + len(points.y) // MOST_POINTS)
    t, steps, cdf = choice.axis(points.y[some]), points.u[some].copy(), ndtr(points.scores[some])

    def finish(thetas: Array) -> Transformation:
        h = stratum.finish(thetas)
        assert isinstance(h, SmoothFunction)
        if thetas.shape[1] > 1:  # the pilot does not vary, so its h is another
            return h
        return replace(h, misfit=Misfit.of(t, h.height_at(t), steps, cdf))

    return replace(stratum, finish=finish)
