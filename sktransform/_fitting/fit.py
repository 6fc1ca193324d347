"""One fit, from validated data to transformations and coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._bases.auto_warp import Stretch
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
from .likelihood import Likelihood
from .newton import Solution, maximize
from .plans import Plan
from .predictors import Predictors
from .separation import Failure, evident_failure, explain
from .stacked_design import StackedDesign
from .start import starting_point

#: Chooses the basis for h, given the cells, the weights, whether h varies with x, and the
#: automatic warp's way to the latent scale.
Planner = Callable[[Cells, Array, bool, Stretch | None], Plan]

#: The most Newton steps where there is known to be no maximum. More only amplify rounding.
STEPS_WITHOUT_MAXIMUM = 6
#: The most parameters of h, over all strata, whose bounds one Newton step can handle.
MAX_BOUNDED = 1_200


@dataclass(frozen=True)
class Settings:
    link: Link
    planner: Planner
    #: Whether the planner wants stretches from a first fit.
    needs_pilot: bool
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


class _Problem(NamedTuple):
    """A sample, laid out for the solver. ``v`` holds each stratum's varying columns."""

    likelihood: Likelihood
    plans: list[Plan]
    v: list[Array]
    rows: Array
    predictors: Predictors
    failure: Failure | None


def fit_once(settings: Settings, sample: Sample, stretches: Sequence[Stretch | None]) -> Fit:
    n, total = sample_size(sample.weights), sample.weights.sum()
    weights = sample.weights * (n / total)
    cells = _cells(sample.response, weights)
    problem = _lay_out(settings, sample, weights, cells, stretches)
    likelihood, plans = problem.likelihood, problem.plans
    max_iter = (
        min(settings.max_iter, STEPS_WITHOUT_MAXIMUM) if problem.failure else settings.max_iter
    )
    solution = maximize(
        likelihood, starting_point(likelihood, plans), max_iter, settings.tol, settings.verbose
    )

    widest = likelihood.widest_scale(solution.coef)
    thetas = (solution.theta[own] for own in runs(plan.design.size for plan in plans))
    return Fit(
        [_finish(*part, widest) for part in zip(plans, thetas, problem.v, strict=True)],
        problem.predictors,
        (solution.log_likelihood + sum(plan.log_jacobian for plan in plans)) * total / n,
        len(solution.coef) + sum(map(_size, plans)),
        problem.failure or explain(solution, problem.predictors),
        *(cells, likelihood, solution, problem.rows),
    )


def _lay_out(
    settings: Settings,
    sample: Sample,
    weights: Array,
    cells: Cells,
    stretches: Sequence[Stretch | None],
) -> _Problem:
    plans, rows = _plan_strata(settings.planner, sample, weights, cells, stretches)
    X, weights, places = (
        sample.X.take(rows, axis=0),
        weights[rows],
        runs(len(p.rows) for p in plans),
    )
    raw_varying = X[:, sample.roles.varying]
    predictors, matrices, offset = Predictors.learn(
        X, sample.roles, places, weights, settings.alpha
    )
    v = [predictors.into_box(raw_varying[own]) for own in places]
    if sample.roles.varying:
        plans = list(map(_vary, plans, v))
    design = plans[0].design if len(plans) == 1 else StackedDesign([p.design for p in plans])
    if np.isfinite(design.lower_bounds).sum() > MAX_BOUNDED:
        raise ValueError(
            f"h would have {design.size:,} parameters, past the limit of {MAX_BOUNDED:,}. Use "
            "fewer strata or varying columns, a lower order, or CPMRegressor without varying."
        )

    n, basis = float(weights.sum()), predictors.shift.basis
    penalty = np.zeros((sum(M.shape[1] for M in matrices),) * 2)
    penalty[: basis.shape[1], : basis.shape[1]] = n * settings.alpha * basis.T @ basis
    likelihood = Likelihood(settings.link, design, matrices, offset, weights, n, penalty)
    failure = None if settings.alpha else evident_failure(X, [p.index for p in plans], predictors)
    return _Problem(likelihood, plans, v, rows, predictors, failure)


def _plan_strata(
    planner: Planner,
    sample: Sample,
    weights: Array,
    cells: Cells,
    stretches: Sequence[Stretch | None],
) -> tuple[list[Plan], Array]:
    """A plan for each stratum, and the order of rows that they make together."""
    varying = bool(sample.roles.varying)
    if len(sample.strata) == 1:
        plan = planner(cells, weights, varying, stretches[0])
        return [plan], plan.rows
    plans, rows = [], []
    for label, own, stretch in zip(sample.strata, members(sample.stratum), stretches, strict=True):
        own_cells = _cells(sample.response[own], weights[own], label)
        plans.append(planner(own_cells, weights[own], varying, stretch))
        rows.append(own[plans[-1].rows])
    return plans, np.concatenate(rows)


def _size(plan: Plan) -> int:
    """The free parameters of h, less one for each threshold that a plain CPM would have."""
    design = plan.design
    if not isinstance(design, VaryingDesign):
        return design.size * (not plan.discrete)
    plain = len(design.typical)
    return plain * (not plan.discrete) + design.n_varying * (plain - 1)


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
