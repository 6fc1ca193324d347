"""Fits under one penalty after another, each starting from those before it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .._data.sample import Sample
from .._numerics.arrays import Array
from .automatic.fit import fit_after_pilot, is_automatic, pilot_settings
from .entry import with_falls
from .fit import prepared
from .settings import Settings
from .training import Fit
from .wide import WideTraining

#: A lasso that holds every penalised coefficient at 0.
HUGE_ALPHA = 1e100
#: The largest alpha is raised by this share, so that rounding lets no coefficient in.
MARGIN = 1e-4


@dataclass(frozen=True)
class Path:
    settings: Settings
    #: That of the first stage, whose h is fixed and does not vary. Its alpha is 1.
    training: WideTraining

    @classmethod
    def of(cls, settings: Settings, sample: Sample) -> Path:
        varies, automatic = bool(sample.roles.varying), is_automatic(settings)
        first = _first_stage(replace(settings, alpha=1.0))
        training = WideTraining.of(first, sample, will_vary=varies and not automatic)
        if varies or automatic:
            return cls(settings, training)
        return cls(settings, replace(training, outcome=with_falls(training).outcome))

    def fits(self, alphas: Iterable[float]) -> Iterator[Fit]:
        fit = None
        for settings, first in self._first_stages(alphas):
            yield (fit := _second_stage(settings, first, fit))

    def _first_stages(self, alphas: Iterable[float]) -> Iterator[tuple[Settings, Fit]]:
        last: list[tuple[float, Fit]] = []
        for alpha in alphas:
            settings = replace(self.settings, alpha=float(alpha))
            training = self.training.penalised(settings)
            fit = training.solve(_first_stage(settings), _start(training, alpha, last))
            last = [*last[-1:], (alpha, fit)]
            yield settings, fit

    def sizes(self) -> Array:
        """For each penalised column that varies, about the alpha that halves a strong effect.

        That is its variance under a ridge, and its standard deviation under a lasso.
        """
        matrices = self.training.matrices
        penalties = np.maximum(matrices.penalty, matrices.lasso)
        return self.training.outcome.likelihood.n / penalties[penalties > 0]

    def largest_alpha(self) -> float:
        """The least that keeps all penalised columns out.

        A ridge has none, and gets their total variance, past which it only scales β down.
        """
        if not self.settings.l1_ratio:
            return float(self.sizes().sum()) or 1.0
        [(settings, first)] = self._first_stages([HUGE_ALPHA])
        nulls = first, _second_stage(settings, first)
        lasso = self.training.matrices.lasso
        ratios = [np.abs(_gradient(null))[lasso > 0] / lasso[lasso > 0] for null in nulls]
        return (1 + MARGIN) * float(np.max(ratios, initial=0.0)) or 1.0


def _first_stage(settings: Settings) -> Settings:
    return pilot_settings(settings) if is_automatic(settings) else settings


def _second_stage(settings: Settings, first: Fit, last: Fit | None = None) -> Fit:
    """Under an h that takes its form from the first stage, if there is such a one."""
    if is_automatic(settings):
        return fit_after_pilot(settings, first, last)
    if first.training.sample.roles.varying:
        return prepared(first.training, settings).solve(settings)
    return first


def _start(
    training: WideTraining, alpha: float, last: list[tuple[float, Fit]]
) -> tuple[Array, Array] | None:
    """The last fit, or if that is better, where the last two lead on a line in log alpha."""
    if not last:
        return None
    (earlier, before), (later, fit) = last[0], last[-1]
    problem, theta, coef = training.problem, fit.maximum.theta, fit.maximum.coef
    if earlier == later or problem.likelihood.design.has_empty_cells:
        return theta, coef
    share = min(np.log(alpha / later) / np.log(later / earlier), 1.0)
    step = share * (theta - before.maximum.theta)
    moved = coef + share * (coef - before.maximum.coef)
    guess = fit.step.face.move(step, fit.step.information.block), moved * (moved * coef > 0)
    return guess if problem.at(*guess).value > problem.at(theta, coef).value else (theta, coef)


def _gradient(fit: Fit) -> Array:
    problem = fit.training.problem
    point = problem.at(fit.maximum.theta, fit.maximum.coef)
    derivatives = problem.likelihood.derivatives(point.rows)
    return problem.gradient(point, derivatives, problem.likelihood.design)[1]
