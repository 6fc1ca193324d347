"""One fit, from validated data to transformations and coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from .._bases.auto_warp import Stretch
from .._bases.latent import LatentScale
from .._bases.transformation import Transformation
from .._bases.varying import Mixing
from .._data.sample import Sample
from .._links import LINKS
from .._numerics.arrays import Array, runs
from .dense_design import VaryingDesign
from .layout import Layout, lay_out, with_basis
from .newton import Solution, maximize
from .plans import Plan
from .separation import Failure, explain
from .settings import STEPS, Settings
from .start import starting_point

#: The most Newton steps where there is known to be no maximum. More only amplify rounding.
STEPS_WITHOUT_MAXIMUM = 6


@dataclass(frozen=True)
class Stratum:
    """A fitted h, for the centred X. If it varies with x, ``h`` is that of the average row."""

    h: Transformation
    mixing: Mixing | None
    parameters: Array

    def theta(self, v: Array) -> Array:
        """θ of rows with these varying columns, of shape (size, rows)."""
        assert self.mixing is not None
        return self.mixing.theta(self.parameters, v)


@dataclass(frozen=True)
class Fit:
    layout: Layout
    solution: Solution
    strata: list[Stratum]
    log_likelihood: float
    #: The number of parameters, without the thresholds of a CPM that are the same for every x.
    n_parameters: int
    failure: Failure | None


def fit(settings: Settings, sample: Sample) -> Fit:
    if settings.basis.needs_pilot:
        layout = _after_pilot(settings, sample)
    else:
        layout = lay_out(settings, sample, varies=bool(sample.roles.varying))
    likelihood, plans, solution = layout.likelihood, layout.plans, _solve(settings, layout)

    widest = likelihood.widest_scale(solution.coef)
    thetas = (solution.theta[own] for own in runs(plan.design.size for plan in plans))
    total = solution.log_likelihood + sum(plan.log_jacobian for plan in plans)
    return Fit(
        layout,
        solution,
        [_finish(plan, theta, widest) for plan, theta in zip(plans, thetas, strict=True)],
        total * sample.weights.sum() / likelihood.n,
        len(solution.coef) + sum(map(_size, plans)),
        layout.failure or explain(solution, layout.predictors),
    )


def _solve(settings: Settings, layout: Layout) -> Solution:
    max_iter = (
        min(settings.max_iter, STEPS_WITHOUT_MAXIMUM) if layout.failure else settings.max_iter
    )
    start = starting_point(layout.likelihood, layout.plans)
    return maximize(layout.likelihood, start, max_iter, settings.tol, settings.verbose)


def _after_pilot(settings: Settings, sample: Sample) -> Layout:
    """The layout whose automatic warps take y to the latent scale of a rough CPM."""
    rough = replace(settings, basis=STEPS, max_iter=30, tol=1e-9, verbose=False)
    pilot, link = lay_out(rough, sample, varies=False), settings.link
    likelihood = pilot.likelihood
    shifts = (likelihood.predictors(_solve(rough, pilot).coef)[0] + likelihood.offset) / link.spread
    # Cauchy tails would draw every knot to the ends of the data.
    error = link if min(link.tail_rates) else LINKS["logit"]
    stretches: list[Stretch] = [
        LatentScale.of(shifts[own], likelihood.weights[own], error).stretch
        for own in runs(np.bincount(sample.stratum))
    ]
    return with_basis(pilot, settings.basis, sample, stretches)


def _finish(plan: Plan, theta: Array, widest: float) -> Stratum:
    if not isinstance(plan.design, VaryingDesign):
        return Stratum(plan.finish(theta[:, None], widest), None, theta)
    mixing = plan.design.mixing
    return Stratum(plan.finish(mixing.theta(theta, plan.design.v), widest), mixing, theta)


def _size(plan: Plan) -> int:
    """The free parameters of h, less one for each threshold that a plain CPM would have."""
    design = plan.design
    if not isinstance(design, VaryingDesign):
        return design.size * (not plan.discrete)
    plain = len(design.typical)
    return plain * (not plan.discrete) + design.v.shape[1] * (plain - 1)
