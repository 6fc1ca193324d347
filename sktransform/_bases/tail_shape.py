"""How fast y grows toward an end of the sample, as read from h, and where it would go next."""

from typing import NamedTuple

import numpy as np

from .._links import Link
from .transformation import Transformation

#: How far the next value lies beyond the last, in standard deviations of the error. That is about
#: the mean excess of an error over a high level: 0.37 for a normal one, 0.55 for a logistic.
OVERSHOOT = 0.5
#: Such a step leaves a quarter of the mass, so a tail that has a mean grows by less than this.
MOST_GROWTH = 4.0
#: Over √n, about two standard errors of the log of a ``ratio``.
DOUBT = 7.0
#: A step of h is read this far inside its threshold, so that both tails read it alike.
INSIDE = 1e-6


class TailShape(NamedTuple):
    """y as an exponential in h, over two equal steps of h from the median to the last value.

    Values are signed so that they increase outward.
    """

    last: float
    #: The most that y can be.
    end: float
    #: The rise of y over the outer step, and its ratio to that over the inner.
    rise: float
    ratio: float
    #: The share of such a step by which the next value lies further out.
    overshoot: float

    @classmethod
    def of(cls, h: Transformation, link: Link, side: int) -> TailShape | None:
        """None at a floor or a ceiling, where censoring hides the tail, or under a log warp.

        Limits already cover a hidden tail, and that warp states the tail itself.
        """
        outer = side > 0
        last, end = h.span[outer], h.outermost(side)
        hidden, growth = len(h.spread.start) or np.isfinite(h.restriction[outer]), h.growth()[outer]
        if hidden or end == last or (growth and growth.power == np.inf):
            return None
        ends = h.at(np.array(h.span[:1]))[0], h.before(np.array(h.span[1:]))[0]
        bottom, top = side * np.array(ends[::side])
        # Censoring may leave the median out of reach, and a floor may hold it.
        start = max(min(side * link.ppf(np.array(0.5)), top - link.spread), bottom)
        if not 0 < (step := (top - start) / 2) < np.inf:
            return None
        heights = side * (start - INSIDE + np.array([0.0, step]))
        inner, middle = side * h.inverse(heights).clip(*h.span)
        if middle <= inner:
            return None
        rise, overshoot = side * last - middle, min(OVERSHOOT * link.spread / step, 1.0)
        return cls(side * last, side * end, rise, rise / (middle - inner), overshoot)

    def beyond(self, n: float) -> tuple[float, float]:
        """The next value, and Bowley's skewness of the tail, which is 0 if y is straight in h.

        Both take the ratio at its upper limit for n rows, since the samples that miss the mean
        are those that look least skewed.
        """
        if (ratio := self.ratio * np.exp(DOUBT / np.sqrt(n))) <= 1:
            return self.last, 0.0
        growth = min(ratio**self.overshoot, MOST_GROWTH)
        value = self.last + self.rise * (growth - 1) / (1 - 1 / ratio)
        return min(value, self.end), (ratio - 1) / (ratio + 1)
