"""A coarse y, whose h is cheap enough to be fitted again after every few trees."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.cells import Cells
from .._data.ranks import Ranks
from .._fitting.last_stage import MIN_GAIN, SPREAD_PER_LEVEL
from .._likelihood.design import StratumDesign
from .._likelihood.entry_design import step_design
from .._likelihood.likelihood import Likelihood
from .._links import Link
from .._numerics.arrays import Array
from .._predictors.matrices import ModelMatrices
from .._solvers.problem import Problem
from .._solvers.stopping import StoppingRule

MAX_LEVELS = 128
#: Where y is cut. The cuts crowd in the tails, where equal shares would span most of its range.
CUT_QUANTILES = np.sin(np.linspace(0, np.pi / 2, MAX_LEVELS + 1)[1:-1]) ** 2
#: A level that no held-out row needs gets this width in h, since a training row may lie in it.
MIN_GAP = 1e-6
#: A weak prior expects the standard deviation of log σ to be within this.
SCALE_SPREAD = 2.0
#: The log-likelihood only has to be far more precise than ``MIN_GAIN``.
RULE = StoppingRule(max_iter=30, enough=0.02)


@dataclass(frozen=True)
class LevelFit:
    """The thresholds, the slope of each column, and the mean log-likelihood."""

    theta: Array
    slopes: Array
    value: float


@dataclass(frozen=True)
class Levels:
    """Row i covers the levels from index[0, i] up to, not with, index[1, i].

    With delayed entry it is at risk from index[2, i].
    """

    link: Link
    index: Array
    weights: Array
    #: P(Y ≤ level) ignoring X, for all levels but the last.
    cdf: Array

    @classmethod
    def of(cls, link: Link, ranks: Ranks, weights: Array, held: Array) -> Levels:
        """Cut y so that the ``held`` rows, to which h is fitted, reach every level."""
        cells = Cells.of(ranks[held], weights[held])
        if len(cells) == 1:
            raise ValueError(
                "The rows that cv holds out could all have one y, so no h can be fitted to them. "
                "Hold out more, as with cv=5."
            )
        after = np.arange(len(cells) - 1)
        if len(cells) > MAX_LEVELS:
            after = np.unique(np.minimum(cells.cdf[1:].searchsorted(CUT_QUANTILES), after[-1]))
        cuts = cells.stop[after]
        first, last = cuts.searchsorted(ranks.start, side="right"), cuts.searchsorted(ranks.stop)
        index = [first, last + 1]
        if ranks.entry_slot is not None:  # rounded down, as a censoring is: pieces of a row add up
            index.append(cuts.searchsorted(ranks.entry_slot, side="right"))
        return cls(link, np.stack(index), weights, cells.cdf[1:][after])

    @cached_property
    def design(self) -> StratumDesign:
        return step_design(self.index, len(self.cdf), self.weights).under(self.link)

    @cached_property
    def likelihood(self) -> Likelihood:
        return Likelihood(self.link, self.design, self.weights)

    def take(self, rows: Array, weights: Array | None = None) -> Levels:
        weights = self.weights[rows] if weights is None else weights
        return replace(self, index=self.index[:, rows], weights=weights)

    def mean(self, values: Array) -> float:
        return float(self.weights @ values / self.likelihood.n)

    def is_gain(self, change: float) -> bool:
        """Whether this change of the mean log-likelihood is more than chance."""
        return change * self.likelihood.n > MIN_GAIN

    def fit(
        self, shifts: list[Array], log_scale: Array | None = None, start: LevelFit | None = None
    ) -> LevelFit:
        """h and the slopes of these columns, of which that of the log scale is last."""
        scales = [] if log_scale is None else [log_scale]
        units = np.array([own.std() if np.ptp(own) else 1.0 for own in shifts + scales])
        columns, k = np.column_stack(shifts + scales) / units, len(shifts)
        spreads = [SPREAD_PER_LEVEL * (len(self.cdf) + 1)] * k + [SCALE_SPREAD] * len(scales)
        blocks = [columns[:, :k]] + [columns[:, k:]] * len(scales)
        matrices = ModelMatrices(blocks, [None] * len(blocks), np.diag(np.power(spreads, -2)))

        problem = Problem(self.likelihood, matrices)
        marginal = self.design.start(self.link.ppf(self.cdf), self.cdf)
        points = [problem.at(marginal, np.zeros(len(units)))]
        points += [problem.at(start.theta, start.slopes * units)] if start else []
        found = problem.solve(max(points, key=lambda point: point.value), RULE)
        return LevelFit(found.theta, found.coef / units, found.value / problem.n)

    def weigh(self, shifts: list[Array]) -> Array:
        """Slopes of at least 0 for these columns. All are 0 unless together they beat chance."""
        slopes, used = np.zeros(len(shifts)), list(range(len(shifts)))
        while used:
            fit = self.fit([shifts[j] for j in used])
            if fit.slopes.min() > 0:
                slopes[used] = fit.slopes * self.is_gain(
                    fit.value - self.fit([0 * shifts[0]]).value
                )
                break
            used.pop(fit.slopes.argmin())
        return slopes

    def derivatives(
        self, theta: Array, shift: Array, log_scale: Array | None = None
    ) -> tuple[Array, Array]:
        """Each row's score and information by its log scale, or if it has none by its shift."""
        values = self.likelihood.at(theta + MIN_GAP * np.arange(len(theta)), shift, log_scale)
        derivatives = self.likelihood.derivatives(values)
        return derivatives.predictor_score[-1], derivatives.predictor_information[-1, -1]
