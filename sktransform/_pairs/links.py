"""The links of the probabilistic index model, as functions of a pair's gap d = (x_j − x_i)β."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from .._links import LINKS
from .._numerics.arrays import Array

#: A pair's term f(d) in the objective, f′ and −f″.
type PairTerms = tuple[Array, Array, Array]


@dataclass(frozen=True)
class PairLink:
    #: m(d) = P(Y_i < Y_j) + P(Y_i = Y_j) / 2, and its slope.
    index: Callable[[Array], Array]
    slope: Callable[[Array], Array]
    #: For a pair with y_i < y_j. f′ is Thas's estimating function: f = log m, or least squares.
    ordered: Callable[[Array], PairTerms]
    #: The gap from which all three terms are below 1e-17.
    cutoff: float
    #: Whether f(d) − f(−d) = d, so that the order of y enters the objective only through ranks.
    by_ranks: bool

    @property
    def at_zero(self) -> float:
        """f(0)."""
        return float(self.ordered(np.zeros(1))[0][0])

    def terms(self, gaps: Array, tied: bool) -> PairTerms:
        """A tie counts as half a pair in each order."""
        f, score, curvature = self.ordered(gaps)
        if not tied:
            return f, score, curvature
        mirror = self.ordered(-gaps)
        return (f + mirror[0]) / 2, (score - mirror[1]) / 2, (curvature + mirror[2]) / 2


def _logit(d: Array) -> PairTerms:
    # Products of terms near the smallest float would be many times slower.
    tail = np.exp(-np.minimum(np.abs(d), 200.0))
    larger = 1 / (1 + tail)
    score = np.maximum(tail, d < 0) * larger
    return np.minimum(d, 0.0) - np.log1p(tail), score, tail * larger * larger


def _probit(d: Array) -> PairTerms:
    normal, near = LINKS["probit"], np.clip(d, -5.0, 20.0)
    cdf = normal.cdf(near)
    f, mills = np.log(cdf), normal.pdf(near) / cdf  # φ / Φ
    if (far := d < -5).any():  # the precise forms take three times as long
        f[far], mills[far] = normal.logcdf(d[far]), np.sqrt(2 / np.pi) / erfcx(-d[far] / np.sqrt(2))
    return f, mills, np.clip(mills * (mills + d), 0.0, 1.0)


def _identity(d: Array) -> PairTerms:
    residual = 0.5 - d
    return -0.5 * residual * residual, residual, np.ones_like(d)


PAIR_LINKS = {
    "logit": PairLink(LINKS["logit"].cdf, LINKS["logit"].pdf, _logit, 40.0, True),
    "probit": PairLink(LINKS["probit"].cdf, LINKS["probit"].pdf, _probit, 10.0, False),
    "identity": PairLink(
        lambda d: np.clip(0.5 + d, 0.0, 1.0), np.ones_like, _identity, np.inf, True
    ),
}
