"""A linear model with random effects, from its sample to its fit."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .._numerics.arrays import Array
from .._predictors.linear import LinearPredictor
from .._predictors.matrices import ModelMatrices
from .._random.fitted import RandomEffects
from .._random.groups import Groups, Slope
from .._random.solve import MarginalMaximum, fitted_effects, solve
from .._solvers.stopping import Status
from .separation import Failure, explain
from .settings import Settings
from .training import Fit, Training

#: The standard errors by which the finest rule may still have moved the estimates, and the share
#: by which its information may be wrong.
MAX_CHANGE, MAX_ERROR = 0.2, 0.1
#: An effect with this many times the error's spread explains why a fit ended badly.
DOMINANT = 10
#: The covariance ties the strata to each other, at this cost in strata² × thresholds.
MAX_STRATA_WORK = 1_000_000_000


@dataclass(frozen=True)
class GroupedTraining(Training):
    @cached_property
    def slope(self) -> Slope:
        return Slope.of(self.sample.X, self.sample.roles.slope, self.sample.weights)

    @cached_property
    def groups(self) -> Groups:
        assert self.sample.grouping is not None
        rows, columns = self.outcome.rows, self.slope.columns(self.sample.X)
        codes = self.sample.grouping.codes
        return Groups(codes[rows], self.outcome.likelihood.weights, columns[rows])

    def solve(self, settings: Settings, start: tuple[Array, Array] | None = None) -> GroupedFit:
        """From the fit without random effects, which is all that ``start`` serves."""
        n_strata, size = len(self.outcome.strata), self.outcome.likelihood.design.size
        if n_strata**2 * size > MAX_STRATA_WORK:
            raise ValueError(
                f"With random, {n_strata:,} strata and {size:,} thresholds are past the limit of "
                f"{MAX_STRATA_WORK:,} for strata² × thresholds. Use fewer strata."
            )
        start = start and (start[0], start[1][: len(self.matrices.penalty)])
        plain = super().solve(replace(settings, verbose=False), start)
        rule = self._rule(settings)
        marginal = solve(self.problem, plain.maximum, self.groups, rule, settings.verbose)
        fit = GroupedFit(
            self, marginal.maximum(), None, marginal=marginal, plain=plain.maximum.value
        )
        return replace(fit, failure=plain.failure or self._explain(fit))

    def _explain(self, fit: GroupedFit) -> Failure | None:
        marginal, maximum = fit.marginal, fit.maximum
        precise = marginal.change < MAX_CHANGE and marginal.solution.step.error < MAX_ERROR
        if maximum.solution.status is Status.CONVERGED and precise:
            return None
        largest = np.abs(marginal.point.posterior.loadings).max() / self.outcome.link.spread
        if largest > DOMINANT or maximum.solution.status is Status.CONVERGED:
            return Failure(
                "The fit did not settle, since the random effect dwarfs the error: given X, y "
                "hardly varies within a group. Its standard deviation and the coefficients may "
                "have no finite estimate. Look for repeated rows, or use clusters instead."
            )
        direction = maximum.solution.direction
        if direction is not None:
            own = replace(maximum.solution, direction=direction[: len(self.matrices.penalty)])
            maximum = replace(maximum, solution=own)
        return explain(maximum, self.predictor)


@dataclass(frozen=True)
class GroupedFit(Fit):
    """Its ``maximum`` has the entries of Λ after the other coefficients."""

    training: GroupedTraining
    marginal: MarginalMaximum = field(kw_only=True)
    #: The maximum without random effects, under the same form of h.
    plain: float = field(kw_only=True)

    @property
    def fixed(self) -> Array:
        return self.maximum.coef[: len(self.training.matrices.penalty)]

    @cached_property
    def predictor(self) -> LinearPredictor:
        return self.training.predictor.with_coefficients(self.fixed)

    @cached_property
    def effects(self) -> RandomEffects:
        return fitted_effects(self.marginal, self.training.slope)

    def effect_names(self, names: Array) -> list[str]:
        """From those of the coefficients."""
        return ["intercept", *names[self.training.sample.roles.slope]]

    def given_groups(self) -> tuple[ModelMatrices, Array, Array | None]:
        own, groups = self.training.matrices, self.training.groups
        mean, sd = self.effects.of_rows(groups.columns, groups.codes)
        if not (unit := np.linalg.norm(self.effects.root)):
            return own, self.fixed, None
        columns = [np.c_[own.columns[0], mean / unit]]
        matrices = replace(own, columns=columns, penalty=np.pad(own.penalty, (0, 1)))
        return matrices, np.r_[self.fixed, unit], sd / unit
