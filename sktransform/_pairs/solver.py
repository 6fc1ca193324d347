"""Newton's method for the estimating equations, which are the gradient of a concave objective."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._fitting.newton import Status
from .._numerics.arrays import Array
from .._numerics.line_search import line_search
from .sums import Pairs


class Root(NamedTuple):
    coef: Array
    #: The inverse of the information.
    bread: Array
    n_iter: int
    status: Status
    #: With ``Status.NO_MAXIMUM``, where the coefficients are heading.
    direction: Array


class _Point(NamedTuple):
    coef: Array
    value: float
    gradient: Array
    information: Array


def solve(pairs: Pairs, penalty: Array, max_iter: int, tol: float, verbose: bool) -> Root:
    """For whitened X and weights that sum to 1. Stop at a Newton decrement below ``tol``."""

    def at(coef: Array) -> _Point:
        (value, gradient, information), pull = pairs.objective(coef), penalty @ coef
        return _Point(coef, value - float(coef @ pull) / 2, gradient - pull, information + penalty)

    def along(origin: Array, step: Array, length: float) -> _Point:
        return at(origin + length * step)

    can_diverge = np.isfinite(pairs.link.reach) and not penalty.any()
    point, previous = at(_start(pairs)), np.inf
    for n_iter in range(1, max_iter + 1):
        values, vectors = np.linalg.eigh(point.information)
        bread = vectors / np.maximum(np.abs(values), 1e-20) @ vectors.T
        coef, step = point.coef, bread @ point.gradient
        decrement, eta = step @ point.gradient, pairs.X @ coef
        # How far the step takes any row. One far out magnifies even a step that is all rounding.
        move = np.abs(pairs.X @ step / np.maximum(1.0, 1e-3 * np.abs(eta))).max()
        if verbose:
            print(f"iteration {n_iter}: Newton decrement {decrement:.2e}")
        if can_diverge and _orders_every_pair(eta, pairs.level):
            return Root(coef, bread, n_iter, Status.NO_MAXIMUM, coef)
        if move < (1e-2 if decrement < tol else 1e-10):
            return Root(coef + step, bread, n_iter, Status.CONVERGED, step)
        # Near a root steps shrink fast. Steps that gain nothing and keep their size never end.
        if can_diverge and decrement < 1e-13 and move > max(1e-2, previous / 2):
            return Root(coef, bread, n_iter, Status.NO_MAXIMUM, step)
        better = line_search(partial(along, coef, step), point.value, decrement, 1e-12)
        if better is None:
            return Root(coef, bread, n_iter, Status.STALLED, step)
        point, previous = better, move
    return Root(point.coef, bread, max_iter, Status.MAX_ITER, step)


def _start(pairs: Pairs) -> Array:
    """Least squares on the normal scores of y, rescaled to the link's slope at 0."""
    scores = ndtri((1 + pairs.balance) / 2)
    scores -= pairs.weights @ scores
    coef = (pairs.weights * scores) @ pairs.X
    noise = np.sqrt(max(pairs.weights @ scores**2 - coef @ coef, 1e-4))
    return coef / (2 * np.sqrt(np.pi) * noise * pairs.link.slope(np.zeros(1)))


def _orders_every_pair(eta: Array, level: Array) -> bool:
    """Whether η rises with y, and is the same where y is. Then scaling it up always gains."""
    rise, tied = np.diff(eta), np.diff(level) == 0
    return bool(rise[~tied].min() > 1e9 * np.abs(rise[tied]).max(initial=0.0))
