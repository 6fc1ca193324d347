"""A sample, laid out for the solver: its rows in order, a plan for each stratum, the likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._bases.auto_warp import Stretch
from .._data.cells import Cells
from .._data.groups import members
from .._data.ranks import Ranks
from .._data.response import Response
from .._data.sample import Sample
from .._data.weights import sample_size
from .._numerics.arrays import Array, runs
from .dense_design import DenseDesign, VaryingDesign
from .likelihood import Likelihood
from .plans import Plan
from .predictors import Predictors
from .separation import Failure, evident_failure
from .settings import Settings
from .stacked_design import StackedDesign

#: The most parameters of h, over all strata, whose bounds one Newton step can handle.
MAX_BOUNDED = 1_200
#: The most rows times parameters of one h, which take 16 bytes each.
MAX_DENSE_ENTRIES = 500_000_000


@dataclass(frozen=True)
class Layout:
    likelihood: Likelihood
    predictors: Predictors
    plans: list[Plan]
    #: Each stratum's varying columns, in [0, 1].
    varying: list[Array]
    #: The sample's rows in the order that the likelihood has them.
    rows: Array
    #: The cells of all strata together.
    cells: Cells
    #: What already shows that there is no maximum.
    failure: Failure | None


def lay_out(settings: Settings, sample: Sample, stretches: Sequence[Stretch | None]) -> Layout:
    n, roles, alpha = sample_size(sample.weights), sample.roles, settings.alpha
    weights = sample.weights * (n / sample.weights.sum())
    cells, varies = _cells(sample.response, weights), bool(roles.varying)
    if len(sample.strata) == 1:
        plans = [settings.basis.plan(cells, weights, varies, stretches[0])]
        rows = plans[0].rows
    else:
        groups, plans = members(sample.stratum), []
        for label, own, stretch in zip(sample.strata, groups, stretches, strict=True):
            own_cells = _cells(sample.response[own], weights[own], label)
            plans.append(settings.basis.plan(own_cells, weights[own], varies, stretch))
        rows = np.concatenate([own[plan.rows] for own, plan in zip(groups, plans, strict=True)])
    _check_size(plans, len(roles.varying))

    X, weights = sample.X.take(rows, axis=0), weights[rows]
    places, raw_varying = runs(len(plan.rows) for plan in plans), X[:, roles.varying]
    predictors, matrices, offset = Predictors.learn(X, roles, places, weights, alpha)
    varying = [predictors.into_box(raw_varying[own]) for own in places]
    plans = list(map(_vary, plans, varying)) if varies else plans
    design = plans[0].design if len(plans) == 1 else StackedDesign([p.design for p in plans])

    basis, penalty = predictors.shift.basis, np.zeros((sum(M.shape[1] for M in matrices),) * 2)
    penalty[: basis.shape[1], : basis.shape[1]] = n * alpha * basis.T @ basis
    likelihood = Likelihood(settings.link, design, matrices, offset, weights, n, penalty)
    failure = None if alpha else evident_failure(X, [plan.index for plan in plans], predictors)
    return Layout(likelihood, predictors, plans, varying, rows, cells, failure)


def _vary(plan: Plan, v: Array) -> Plan:
    assert isinstance(plan.design, DenseDesign)
    return replace(plan, design=VaryingDesign(plan.design, v))


def _check_size(plans: list[Plan], n_varying: int) -> None:
    dense = [plan for plan in plans if isinstance(plan.design, DenseDesign)]
    sizes = [(plan.design.size - 1) * max(2 * n_varying, 1) for plan in dense]
    entries = sum(size * len(plan.rows) for size, plan in zip(sizes, dense, strict=True))
    if sum(sizes) > MAX_BOUNDED or entries > MAX_DENSE_ENTRIES:
        raise ValueError(
            f"h would have {sum(sizes):,} parameters, or {entries:,} times their rows, past the "
            f"limit of {MAX_BOUNDED:,}, or {MAX_DENSE_ENTRIES:,}. Use fewer strata or varying "
            "columns, a lower order, or CPMRegressor without varying."
        )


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
