"""A whole fit: one pass, and before it a CPM if the automatic warp needs to know xβ."""

from dataclasses import replace

import numpy as np

from .._bases.auto_warp import Stretch
from .._bases.latent import LatentScale
from .._data.sample import Sample
from .._links import LINKS
from .._numerics.arrays import runs
from .fit import Fit, Settings, fit_once
from .plans import step_plan


def fit(settings: Settings, sample: Sample) -> Fit:
    if settings.needs_pilot:
        return fit_once(settings, sample, _stretches(settings, sample))
    return fit_once(settings, sample, [None] * len(sample.strata))


def _stretches(settings: Settings, sample: Sample) -> list[Stretch]:
    """For each stratum, the way to the latent scale of a CPM, which no warp can mislead."""
    rough = replace(settings, planner=step_plan, needs_pilot=False, max_iter=30, tol=1e-9)
    pilot = fit(
        replace(rough, verbose=False), replace(sample, roles=replace(sample.roles, varying=[]))
    )
    likelihood, link = pilot.likelihood, settings.link
    shifts = (likelihood.predictors(pilot.solution.coef)[0] + likelihood.offset) / link.spread
    # Cauchy tails would draw every knot to the ends of the data.
    error = link if min(link.tail_rates) else LINKS["logit"]
    return [
        LatentScale.of(shifts[own], likelihood.weights[own], error).stretch
        for own in runs(np.bincount(sample.stratum))
    ]
