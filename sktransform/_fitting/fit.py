"""One fit, from validated arrays to a transformation and coefficients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._bases.transformation import Transformation
from .._data.cells import Cells
from .._data.ranks import Ranks
from .._data.response import Response
from .._data.weights import sample_size
from .._data.whitening import Whitening, whiten
from .._links import Link
from .._numerics.arrays import Array
from .likelihood import Likelihood
from .newton import Solution, maximize
from .plans import Plan
from .separation import Failure, evident_failure, explain
from .start import starting_point

Planner = Callable[[Cells, Array], Plan]

#: The most Newton steps where there is known to be no maximum. More only amplify rounding.
STEPS_WITHOUT_MAXIMUM = 6


@dataclass(frozen=True)
class Settings:
    link: Link
    #: Chooses the basis for h, given the cells and the weights.
    planner: Planner
    alpha: float
    max_iter: int
    tol: float


@dataclass(frozen=True)
class Fit:
    """The transformation belongs to the centred X: z = h(y) − (x − mean)β."""

    transformation: Transformation
    coef: Array
    log_likelihood: float
    failure: Failure | None
    cells: Cells
    whitening: Whitening
    likelihood: Likelihood
    solution: Solution
    rows: Array


def fit(settings: Settings, X: Array, response: Response, weights: Array) -> Fit:
    """Fit rows whose weights are all positive."""
    n, total = sample_size(weights), weights.sum()
    weights = weights * (n / total)
    cells = _cells(response, weights)
    plan = settings.planner(cells, weights)
    X, weights = X.take(plan.rows, axis=0), weights[plan.rows]
    index = np.stack([cells.first[plan.rows], cells.end[plan.rows]])

    whitening, white = whiten(X, weights, settings.alpha)
    penalty = n * settings.alpha * whitening.basis.T @ whitening.basis
    likelihood = Likelihood(settings.link, plan.design, white, weights, n, penalty)
    failure = None if settings.alpha else evident_failure(X, index, whitening.rank)
    max_iter = min(settings.max_iter, STEPS_WITHOUT_MAXIMUM) if failure else settings.max_iter
    start = starting_point(likelihood, cells.cdf, index)
    solution = maximize(likelihood, start, max_iter, settings.tol)

    return Fit(
        plan.finish(solution.theta),
        whitening.basis @ solution.coef,
        (solution.log_likelihood + plan.log_jacobian) * total / n,
        failure or explain(solution, whitening),
        *(cells, whitening, likelihood, solution, plan.rows),
    )


def _cells(response: Response, weights: Array) -> Cells:
    cells = Cells.of(Ranks.of(response), weights)
    if len(cells) > 1:
        return cells
    if len(response) == 1:
        cause = "There is only 1 sample with a positive weight"
    elif response.exact.all():
        cause = "y is constant"
    elif (response.upper == np.inf).all():
        cause = "Every row of y is right-censored"
    elif (response.lower == -np.inf).all():
        cause = "Every row of y is left-censored"
    else:
        cause = "The censored rows of y could all be one value"
    raise ValueError(f"{cause}. A fit needs two rows of which one is known to be larger.")
