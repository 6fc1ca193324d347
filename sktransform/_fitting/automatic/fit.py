"""A CPM first, then each stratum's warp from it, and then the MLT."""

from dataclasses import replace

import numpy as np

from ..._data.sample import Sample
from ..._likelihood.smooth_stratum import smooth_stratum
from ..._likelihood.step_stratum import step_stratum
from ..._likelihood.stratum import Stratum
from ..._numerics.arrays import Array
from ..._predictors.matrices import ModelMatrices
from ..bases import Polynomial, Steps
from ..nesting import Adapted, effective_size
from ..routes import training_of
from ..settings import Settings
from ..training import Fit
from .choice import Choice, choose_warp
from .misfit import with_misfit
from .pilot import Pilot

#: The CPM's log-likelihood is then right to about 1e-8, and a CPM without a maximum is cut short.
PILOT_TOL, PILOT_MAX_ITER = 1e-9, 30
#: The start comes from some of the rows. Where its h is flat, another row would have no density.
LEAST_INCREMENT = 1e-3


def is_automatic(settings: Settings) -> bool:
    return isinstance(settings.basis, Polynomial) and settings.basis.warp == "auto"


def pilot_settings(settings: Settings) -> Settings:
    most = Settings.max_iter if settings.l1_ratio else PILOT_MAX_ITER  # columns enter few by few
    rough = replace(settings, max_iter=most, tol=PILOT_TOL, verbose=False)
    return replace(rough, basis=Steps(), is_pilot=is_automatic(settings))


def fit_automatic(settings: Settings, sample: Sample) -> Fit:
    rough = pilot_settings(settings)
    return fit_after_pilot(settings, training_of(rough, sample, will_vary=False).solve(rough))


def fit_after_pilot(settings: Settings, cpm: Fit, near: Fit | None = None) -> Fit:
    """``near`` is a fit under a similar penalty, from which to start if that is better."""
    basis, varies = settings.basis, bool(cpm.training.sample.roles.varying)
    assert isinstance(basis, Polynomial)
    matrices, coef, effect_sd = cpm.given_groups()
    if narrowed := cpm.training.narrowed(coef):
        matrices, coef = narrowed[0], coef @ narrowed[1]
    pilots = _pilots(cpm, matrices, coef, effect_sd)
    training = cpm.training
    of_ranks = cpm.maximum.value + sum(own.constant for own in training.outcome.strata)
    del cpm, matrices  # which hold several arrays as large as X
    pairs = zip(training.outcome.strata, pilots, strict=True)
    strata, choices = zip(
        *(_stratum(basis, own, pilot, varies) for own, pilot in pairs), strict=True
    )
    training, start = training.with_strata(list(strata)), _start(choices)
    if start and narrowed:
        start = start[0], narrowed[1] @ start[1]
    if start and near and not varies:
        starts = start, (near.maximum.theta, near.maximum.coef)
        start = max(starts, key=lambda own: training.problem.at(*own).value)
    warps = tuple(choice.plain_warp for choice in choices if choice and choice.plain_warp)
    plain_warps = warps if len(warps) == len(choices) else None

    if training.failure and training.failure.of_ranks and plain_warps:
        # A column may order y perfectly and still leave an error, which a plain warp can see.
        result = replace(training, failure=None).solve(settings, start)
        result = replace(result, failure=result.failure and training.failure)
    else:
        result = training.solve(settings, start)
    own, size = result.log_likelihood, effective_size(result.step)
    n_shape = size + sum(choice.cost for choice in choices if choice)
    if not varies:
        return replace(result, adapted=Adapted(own, of_ranks, plain_warps, n_shape))

    plain, training = result, replace(result.training.varied(), failure=training.failure)
    places = zip(training.outcome.strata, plain.training.outcome.theta_places, strict=True)
    theta = np.concatenate([s.design.common(plain.maximum.theta[place]) for s, place in places])
    result = training.solve(settings, (theta, plain.maximum.coef))
    gain = max(result.maximum.value - plain.maximum.value, 0.0)
    n_varying = effective_size(result.step) - size
    adapted = Adapted(own + gain, of_ranks + gain, plain_warps, n_shape, n_varying)
    return replace(result, adapted=adapted)


def _pilots(cpm: Fit, matrices: ModelMatrices, coef: Array, effect_sd: Array | None) -> list[Pilot]:
    outcome, found = cpm.training.outcome, []
    places = zip(outcome.strata, outcome.row_places, outcome.theta_places, strict=True)
    for stratum, rows, own in places:
        as_given = np.empty_like(stratum.rows)
        as_given[stratum.rows] = np.arange(rows.start, rows.stop)
        pilot = Pilot(outcome.link, cpm.maximum.theta[own], matrices.take(as_given), coef)
        found.append(pilot if effect_sd is None else replace(pilot, effect_sd=effect_sd[as_given]))
    return found


def _stratum(
    basis: Polynomial, steps: Stratum, pilot: Pilot, varies: bool
) -> tuple[Stratum, Choice | None]:
    if (scale := basis.scale(steps.cells)) is None:
        return step_stratum(steps.cells, varies), None
    order = min(basis.order, scale.n_gaps)
    choice = choose_warp(steps.cells, scale, pilot, order, basis.support)
    if scale.never_negative or scale.positive:
        scale = replace(scale, atoms=scale.atoms.never_below_zero())
    smooth = smooth_stratum(steps.cells, scale, choice.axis, order, choice.penalty)
    return with_misfit(smooth, choice), choice


def _start(choices: tuple[Choice | None, ...]) -> tuple[Array, Array] | None:
    if len(made := [choice for choice in choices if choice]) < len(choices):
        return None
    thetas = [np.r_[own.theta[0], own.theta[1:].clip(LEAST_INCREMENT)] for own in made]
    return np.concatenate(thetas), np.median([own.coef for own in made], axis=0)
