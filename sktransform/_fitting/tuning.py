"""``alpha="auto"``: the penalty under which held-out rows are predicted best, and an h from those.

A penalised fit's own h suits the rows that it has seen, so its intervals are too narrow. Here the
penalised columns give only the direction of β. Its length, h, any scale, and the coefficients of
unpenalised columns come from the last stage.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .._bases.baseline import Baseline
from .._data.folds import Folds
from .._data.roles import Roles
from .._data.sample import Sample
from .._numerics.arrays import Array
from .._numerics.sparse import dense
from .._predictors.wide import WidePredictor
from .alpha_search import Search
from .automatic.fit import pilot_settings
from .fold_samples import check_strata_are_held_out, training_rows
from .last_stage import NOT_CONVERGED, LastStage, choose_shifts, fit_last_stage
from .path import Path
from .separation import Failure
from .settings import Settings
from .training import Fit

#: Up to this many unpenalised columns are fitted anew in the last stage. More would overfit it.
MAX_REFITTED = 100
#: The folds vouch for the fit to all rows while its β is at most this many times as long as any of
#: theirs. It is usually a little shorter.
MOST_GROWTH = 1.1


@dataclass(frozen=True)
class TunedFit(Fit):
    """The fit to all rows under ``alpha``, as the last stage has changed it."""

    alpha: float = field(kw_only=True)
    stage: LastStage = field(kw_only=True)
    held_out: HeldOut = field(kw_only=True)

    @cached_property
    def predictor(self) -> WidePredictor:
        own = self.training.predictor.with_coefficients(self.maximum.coef)
        last = self.stage.predictor
        assert isinstance(own, WidePredictor)
        beta = last.beta[0] / self.stage.units[0] * self.held_out.penalised(own.beta)
        beta[self.held_out.refitted] += last.beta[1:]
        return replace(
            own,
            roles=self.held_out.sample.roles,
            beta=beta,
            gamma=last.gamma,
            scale_origin=last.scale_origin,
            box=last.box,
            widening=self.stage.widening,
            by_stratum=last.origins - own.means[0] @ beta,
        )

    @property
    def log_likelihood(self) -> float:
        return self.stage.log_likelihood

    def baselines(self) -> list[Baseline]:
        return [replace(own, multiplier=self.predictor.multiplier) for own in self.stage.baselines]

    def training_predictors(self) -> list[Array]:
        sample = self.held_out.sample
        rows = self.predictor.rows(sample.X, sample.stratum)
        return [rows.shift] if rows.log_scale is None else [rows.shift, rows.log_scale]


@dataclass(frozen=True)
class HeldOut:
    """What the folds' coefficients predict, and the columns that go beside that."""

    sample: Sample
    folds: Folds
    #: The columns whose coefficients are left to the last stage.
    free: Array

    @classmethod
    def of(cls, settings: Settings, sample: Sample, folds: Folds) -> HeldOut:
        roles = sample.roles
        free = roles.free[np.full(roles.n_columns, settings.penalty_factor)[roles.free] == 0]
        free = free if len(free) <= MAX_REFITTED else free[:0]
        return cls(sample, folds, np.union1d(free, roles.varying).astype(np.intp))

    @cached_property
    def refitted(self) -> Array:
        roles = self.sample.roles
        return np.union1d(self.free, roles.scale + roles.offset).astype(np.intp)

    @cached_property
    def beside(self) -> Sample:
        """With only the ``refitted`` columns."""
        roles, place = self.sample.roles, self.refitted.searchsorted
        others = (place(own).tolist() for own in (roles.varying, roles.scale, roles.offset))
        among = Roles(len(self.refitted), place(self.free), *others)
        return replace(self.sample, X=dense(self.sample.X[:, self.refitted]), roles=among)

    def penalised(self, beta: Array) -> Array:
        """The part of β that is not left to the last stage."""
        beta = beta.copy()
        beta[self.free], beta[self.sample.roles.offset] = 0.0, 0.0
        return beta

    def length(self, fit: Fit) -> float:
        """Of the penalised β on standardised columns, for each unit of the spread of its xβ."""
        beta = self.penalised(fit.predictor.beta)
        spread = _moments(self.sample.X @ beta, self.sample.weights)[1]
        return float(np.linalg.norm(beta * fit.predictor.shift.scale) / spread) if spread else 0.0

    def shifts(self, whole: Fit, *by_fold: Fit) -> Array:
        """As one column, in the units of the fit to all rows.

        Each fit has a latent scale of its own, which is the longer the better it fits. So a fold's
        xβ is given the mean and the spread that the whole fit's has on the fold's training rows.
        """
        X, folds, parts = self.sample.X, self.folds, []
        reference = X @ self.penalised(whole.predictor.beta)
        for train, test, fit in zip(folds.train, folds.test, by_fold, strict=False):
            own, weights = X @ self.penalised(fit.predictor.beta), self.sample.weights[train]
            (mean, sd), (goal, unit) = (_moments(v[train], weights) for v in (own, reference))
            parts.append(goal + (own[test] - mean) * (unit / sd if sd else 0.0))
        return np.concatenate(parts)[:, None]


def tune(settings: Settings, sample: Sample, folds: Folds) -> TunedFit:
    """The settings' own alpha is not used. The search is among CPMs, which cost least."""
    check_strata_are_held_out(sample, folds)
    held_out, whole = HeldOut.of(settings, sample, folds), _shift_alone(sample)
    pairs = zip(folds.train, folds.test, strict=True)
    samples = [whole, *(training_rows(whole, train) for train, test in pairs if len(test))]

    alphas = _search(settings, samples, held_out).upward_from_best
    settings = replace(settings, verbose=False)
    alpha, (fit, *by_fold) = _vouched_for(settings, samples, held_out, alphas)
    stage = choose_shifts(settings, held_out.beside, folds, held_out.shifts(fit, *by_fold))
    failure = fit.failure or (None if stage.converged else Failure(NOT_CONVERGED))
    return TunedFit(fit.training, fit.maximum, failure, alpha=alpha, stage=stage, held_out=held_out)


def _search(settings: Settings, samples: list[Sample], held_out: HeldOut) -> Search:
    rough, beside, folds = pilot_settings(settings), _shift_alone(held_out.beside), held_out.folds
    paths = [Path.of(rough, own) for own in samples]
    null = fit_last_stage(rough, beside, folds, np.zeros((len(folds.held), 1)))
    search = Search.along(paths[0], null.log_likelihood)
    for fits in zip(*(path.fits(search.alphas) for path in paths), strict=True):
        search.add(fits[0], fit_last_stage(rough, beside, folds, held_out.shifts(*fits)))
        if settings.verbose:
            print(search.describe())
        if search.is_over():
            break
    return search


def _vouched_for(
    settings: Settings, samples: list[Sample], held_out: HeldOut, alphas: list[float]
) -> tuple[float, list[Fit]]:
    """The first alpha under which the fit to all rows is like the folds', and all those fits.

    With about as many columns as rows, a weak penalty lets it match every y by a huge β, which
    then misses new rows. The folds have too few rows to be forced to that, and so cannot show it.
    """
    for alpha in alphas:
        fits = [next(Path.of(settings, own).fits([alpha])) for own in samples]
        whole, *by_fold = map(held_out.length, fits)
        if whole <= MOST_GROWTH * max(by_fold):
            break
    return alpha, fits


def _shift_alone(sample: Sample) -> Sample:
    """With more columns than rows a scale has no maximum, so only the last stage gets one."""
    return replace(sample, roles=replace(sample.roles, varying=[], scale=[]))


def _moments(values: Array, weights: Array) -> tuple[float, float]:
    mean = np.average(values - values[0], weights=weights) + values[0]
    return mean, np.sqrt(np.average((values - mean) ** 2, weights=weights))
