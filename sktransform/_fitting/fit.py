"""One fit, from validated data to transformations and coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._bases.transformation import Transformation
from .._bases.varying import Mixing
from .._data.cells import Cells
from .._data.groups import members
from .._data.ranks import Ranks
from .._data.response import Response
from .._data.sample import Sample
from .._data.weights import sample_size
from .._links import Link
from .._numerics.arrays import Array, runs
from .dense_design import DenseDesign, VaryingDesign
from .likelihood import MAX_LOG_SCALE, Likelihood
from .newton import Solution, maximize
from .plans import Plan
from .predictors import Predictors
from .separation import Failure, evident_failure, explain
from .stacked_design import StackedDesign
from .start import starting_point

#: Chooses the basis for h, given the cells, the weights and whether h varies with x.
Planner = Callable[[Cells, Array, bool], Plan]

#: The most Newton steps where there is known to be no maximum. More only amplify rounding.
STEPS_WITHOUT_MAXIMUM = 6
#: The most parameters of h, over all strata, whose bounds one Newton step can handle.
MAX_BOUNDED = 2_500


@dataclass(frozen=True)
class Settings:
    link: Link
    planner: Planner
    alpha: float
    max_iter: int
    tol: float
    verbose: bool


@dataclass(frozen=True)
class Stratum:
    """A fitted h, for the centred X. If it varies with x, ``h`` is that of the average row."""

    h: Transformation
    mixing: Mixing | None
    parameters: Array

    def given(self, v: Array) -> Transformation:
        """The h of each row, whose varying columns are v."""
        return self.h.with_theta(self.mixing.theta(self.parameters, v)) if self.mixing else self.h


@dataclass(frozen=True)
class Fit:
    strata: list[Stratum]
    predictors: Predictors
    log_likelihood: float
    #: The number of parameters, without the thresholds of a CPM that are the same for every x.
    n_parameters: int
    failure: Failure | None
    #: The cells of all rows together.
    cells: Cells
    likelihood: Likelihood
    solution: Solution
    #: The sample's rows in the order that the likelihood has them.
    rows: Array


def fit(settings: Settings, sample: Sample) -> Fit:
    n, total = sample_size(sample.weights), sample.weights.sum()
    weights, varying = sample.weights * (n / total), bool(sample.roles.varying)
    cells = _cells(sample.response, weights)
    if len(sample.strata) == 1:
        plans = [settings.planner(cells, weights, varying)]
        rows = plans[0].rows
    else:
        groups = members(sample.stratum)
        plans = [
            settings.planner(
                _cells(sample.response[own], weights[own], label), weights[own], varying
            )
            for label, own in zip(sample.strata, groups, strict=True)
        ]
        rows = np.concatenate([own[plan.rows] for own, plan in zip(groups, plans, strict=True)])

    X, weights, places = (
        sample.X.take(rows, axis=0),
        weights[rows],
        runs(len(p.rows) for p in plans),
    )
    predictors, matrices, offset = Predictors.learn(
        X, sample.roles, places, weights, settings.alpha
    )
    v = predictors.varying(sample.X)[rows] if varying else np.empty((len(rows), 0))
    n_parameters = sum(M.shape[1] for M in matrices) + sum(_size(p, v.shape[1]) for p in plans)
    if varying:
        plans = [_vary(plan, v[own]) for plan, own in zip(plans, places, strict=True)]
    design = plans[0].design if len(plans) == 1 else StackedDesign([p.design for p in plans])
    if np.isfinite(design.lower_bounds).sum() > MAX_BOUNDED:
        raise ValueError(
            f"h would have {design.size:,} parameters, past the limit of {MAX_BOUNDED:,}. Use "
            "fewer strata or varying columns, a lower order, or CPMRegressor without varying."
        )

    basis, penalty = predictors.shift.basis, np.zeros((sum(M.shape[1] for M in matrices),) * 2)
    penalty[: basis.shape[1], : basis.shape[1]] = n * settings.alpha * basis.T @ basis
    likelihood = Likelihood(settings.link, design, matrices, offset, weights, n, penalty)
    indices = [plan.index for plan in plans]
    failure = None if settings.alpha else evident_failure(X, indices, predictors)
    max_iter = min(settings.max_iter, STEPS_WITHOUT_MAXIMUM) if failure else settings.max_iter
    start = starting_point(likelihood, plans)
    solution = maximize(likelihood, start, max_iter, settings.tol, settings.verbose)

    log_scale = likelihood.predictors(solution.coef)[1].max() if len(matrices) > 1 else 0.0
    widest = np.exp(min(log_scale, MAX_LOG_SCALE))
    strata = [
        _finish(plan, solution.theta[own], v[place], widest)
        for plan, own, place in zip(plans, runs(p.design.size for p in plans), places, strict=True)
    ]
    log_likelihood = (solution.log_likelihood + sum(p.log_jacobian for p in plans)) * total / n
    failure = failure or explain(solution, predictors)
    return Fit(
        strata, predictors, log_likelihood, n_parameters, failure, cells, likelihood, solution, rows
    )


def _size(plan: Plan, n_varying: int) -> int:
    """The parameters of h, less one for each threshold that a plain CPM would have."""
    size = plan.design.size + n_varying * (plan.design.size - 1)
    return size - plan.design.size * plan.discrete


def _vary(plan: Plan, v: Array) -> Plan:
    assert isinstance(plan.design, DenseDesign)
    return replace(plan, design=VaryingDesign(plan.design, v))


def _finish(plan: Plan, theta: Array, v: Array, widest: float) -> Stratum:
    if not isinstance(plan.design, VaryingDesign):
        return Stratum(plan.finish(theta[:, None], widest), None, theta)
    mixing = plan.design.mixing
    return Stratum(plan.finish(mixing.theta(theta, v), widest), mixing, theta)


def _cells(response: Response, weights: Array, stratum: Any = None) -> Cells:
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
    where = "" if stratum is None else f" in stratum {stratum!r}; merge or drop that stratum"
    raise ValueError(f"{cause}{where}. A fit needs two rows of which one is known to be larger.")
