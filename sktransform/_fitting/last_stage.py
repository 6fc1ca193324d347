"""h, fitted to held-out predictions from any source, so that intervals cover new rows."""

from dataclasses import dataclass, replace

import numpy as np

from .._bases.baseline import Baseline
from .._data.folds import Folds
from .._data.roles import Roles
from .._data.sample import Sample
from .._numerics.arrays import Array
from .._predictors.linear import LinearPredictor
from .._predictors.rows import Rows
from .fit import fit
from .settings import Settings

#: A predictor must raise the total held-out log-likelihood by this much. On pure noise, its slope
#: and the choices of its penalties or rounds would each gain up to about 1.
MIN_GAIN = 3.0
#: A weak prior keeps the fit finite where the predictions order y perfectly. It expects the
#: standard deviation of η to be within this much for each level of y, since no more can be seen.
SPREAD_PER_LEVEL = 5.0

NOT_CONVERGED = (
    "The fit of h to the held-out predictions did not converge, as happens when they match some "
    "rows exactly. Check the intervals with plots.CalibrationDisplay."
)


@dataclass(frozen=True)
class LastStage:
    """η is a weighted sum of some columns of ``shifts``, and log σ a multiple of one more."""

    baselines: list[Baseline]
    predictor: LinearPredictor
    #: The columns' standard deviations, by which they are divided.
    units: Array
    #: What is added to every new row's log σ, since h and the slopes are only estimates.
    widening: float
    log_likelihood: float
    converged: bool

    @property
    def slopes(self) -> Array:
        """The weight of each of the shifts in ``Distribution.linear_predictor``."""
        k, roles = len(self.units), self.predictor.roles
        slopes = self.predictor.beta[:k] * self.predictor.multiplier / self.units
        return slopes[roles.free[roles.free < k]]

    def rows(
        self, shifts: Array, log_scale: Array | None = None, stratum: Array | None = None
    ) -> Rows:
        columns = _beside(shifts, log_scale) / self.units
        rows = self.predictor.rows(columns, stratum)
        fitted = np.zeros(len(columns)) if rows.log_scale is None else rows.log_scale
        return replace(rows, log_scale=fitted + self.widening, jacobian=None)


def fit_last_stage(
    settings: Settings, sample: Sample, folds: Folds, shifts: Array, log_scale: Array | None = None
) -> LastStage:
    """``shifts``, of shape (rows, k), and ``log_scale`` are the predictions for ``folds.held``.

    The sample gives y, the weights, any strata, and any further columns with their roles, which
    come after the predictions. The settings' penalty is not used.
    """
    held, columns, k = sample.held_out(folds), _beside(shifts, log_scale), shifts.shape[1]
    weights = held.weights
    deviations = columns - np.average(columns, axis=0, weights=weights)
    units = np.sqrt(np.average(deviations**2, axis=0, weights=weights))
    varies = np.ptp(columns, axis=0) > 0
    units[~varies] = 1.0
    first, own, further = len(units), sample.roles, held.X
    groups = own.varying, own.scale, own.offset
    varying, scale, offset = ([first + j for j in group] for group in groups)
    free, scale = np.r_[np.arange(k), first + own.free], [*range(k, first), *scale]
    roles = Roles(first + own.n_columns, free, varying, scale, offset)
    held = replace(held, X=np.column_stack([columns / units, further]), roles=roles)
    alpha = 1 / (SPREAD_PER_LEVEL * len(held.cells()[0])) ** 2 / held.size
    factor = np.r_[np.ones(first), np.where(np.ptp(further, axis=0), further.var(axis=0), 1.0)]
    ridged = replace(settings, alpha=alpha, l1_ratio=0.0, penalty_factor=factor)
    # Predictions that earn no weight leave the same start of a late cohort as those that do.
    result = fit(replace(ridged, as_with_effects=True), held)
    total = result.log_likelihood * held.size / weights.sum()
    predictor = result.predictor.compact()
    widening = _widening(varies.sum() + len(own.free) / 2, held.size)
    return LastStage(result.baselines(), predictor, units, widening, total, result.failure is None)


def _widening(columns: float, n: float) -> float:
    """After a normal regression with k parameters, new errors are exp((k + 1) / n) times as large.

    That is to first order in 1 / n. A prediction counts twice, since these rows also tuned it.
    """
    k = 1 + 2 * columns
    return (k + 1) / n


def choose_shifts(settings: Settings, sample: Sample, folds: Folds, shifts: Array) -> LastStage:
    """The last stage of those columns that earn their place, all with positive weights.

    The best column is added for as long as it beats chance. The others get a weight of 0.
    """
    used = np.zeros(shifts.shape[1], bool)
    best = fit_last_stage(settings, sample, folds, shifts * used)
    while not used.all():
        masks = used | np.eye(len(used), dtype=bool)[~used]
        trials = [(fit_last_stage(settings, sample, folds, shifts * own), own) for own in masks]
        rising = [(stage, own) for stage, own in trials if (stage.slopes[own] > 0).all()]
        stage, own = max(rising, key=lambda trial: trial[0].log_likelihood, default=(best, used))
        if stage.log_likelihood < best.log_likelihood + MIN_GAIN:
            break
        best, used = stage, own
    return best


def _beside(shifts: Array, log_scale: Array | None) -> Array:
    return shifts if log_scale is None else np.column_stack([shifts, log_scale])
