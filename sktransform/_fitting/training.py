"""A linear model's training data, which can be solved under one h after another."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from .._bases.baseline import Baseline
from .._data.cells import Cells
from .._data.late_start import without_thin_start
from .._data.sample import Sample
from .._likelihood.outcome import Outcome
from .._likelihood.stratum import Stratum
from .._links import Cloglog
from .._numerics.arrays import Array
from .._predictors.linear import LinearPredictor
from .._predictors.matrices import ModelMatrices
from .._solvers.problem import Maximum, Point, Problem, Step
from .._solvers.start import starting_point, warm_start
from .._solvers.stopping import StoppingRule
from .._solvers.white import problem_of
from .bases import Steps
from .nesting import Adapted
from .separation import Failure, evident_failure, explain
from .settings import Settings

#: The most Newton steps where there is known to be no maximum. More only amplify rounding.
STEPS_WITHOUT_MAXIMUM = 6


@dataclass(frozen=True)
class Training:
    """A sample as the solver sees it: y as an outcome, and X as model matrices in that order."""

    sample: Sample
    #: The cells of all strata together.
    cells: Cells
    outcome: Outcome
    predictor: LinearPredictor
    matrices: ModelMatrices
    #: What already shows that there is no maximum.
    failure: Failure | None

    has_covariance: ClassVar[bool] = True

    @classmethod
    def of(cls, settings: Settings, sample: Sample, will_vary: bool) -> Self:
        (cells, by_stratum), proportional = sample.cells(), isinstance(settings.link, Cloglog)
        if settings.is_pilot or (settings.basis == Steps() and not proportional):
            by_stratum = list(map(without_thin_start, by_stratum))
        strata = [settings.basis.stratum(own, will_vary) for own in by_stratum]
        outcome = Outcome.of(settings.link, strata, sample.members)
        return cls(sample, cells, outcome, *cls._columns(settings, sample, outcome))

    @staticmethod
    def _columns(
        settings: Settings, sample: Sample, outcome: Outcome
    ) -> tuple[LinearPredictor, ModelMatrices, Failure | None]:
        X, weights = sample.X.take(outcome.rows, axis=0), outcome.likelihood.weights
        places, alpha = outcome.row_places, settings.penalty
        predictor, matrices = LinearPredictor.learn(X, sample.roles, places, weights, alpha)
        failure = None if np.any(alpha) else evident_failure(X, outcome, predictor)
        return predictor, matrices, failure

    @cached_property
    def problem(self) -> Problem:
        return problem_of(self.outcome.likelihood, self.matrices)

    def with_strata(self, strata: list[Stratum]) -> Training:
        """The same columns under another h, which has its own order of the rows."""
        outcome = Outcome.of(self.outcome.link, strata, self.sample.members)
        place = np.empty_like(outcome.rows)
        place[self.outcome.rows] = np.arange(len(place))
        return replace(self, outcome=outcome, matrices=self.matrices.take(place[outcome.rows]))

    def varied(self) -> Self:
        """With an h that changes with the varying columns."""
        v = self.predictor.into_box(self.sample.X)[self.outcome.rows]
        return replace(self, outcome=self.outcome.varied(v))

    def solve(self, settings: Settings, start: tuple[Array, Array] | None = None) -> Fit:
        """``start`` is a θ and the coefficients."""
        problem = self.problem
        point = warm_start(problem, *start) if start else self._start()
        try:
            maximum = problem.solve(point, self._rule(settings), settings.verbose)
        except np.linalg.LinAlgError as error:
            if (offset := self.matrices.offsets[0]) is None:
                raise
            raise ValueError(
                f"The offset spans {np.ptp(offset):.3g} on the latent scale, which makes some rows "
                "too unlikely to compute. Its coefficient is fixed at 1, so check its units."
            ) from error
        return Fit(self, maximum, self.failure or explain(maximum, self.predictor))

    def _rule(self, settings: Settings) -> StoppingRule:
        most = min(settings.max_iter, STEPS_WITHOUT_MAXIMUM) if self.failure else settings.max_iter
        return StoppingRule.of(most, settings.tol, self.problem.n)

    def _start(self) -> Point:
        return starting_point(self.problem, self.outcome.strata)

    def narrowed(self, coef: Array) -> tuple[ModelMatrices, Array] | None:
        """The matrices ``narrowed`` to these coefficients, if ours are not for the plain solver."""
        return None

    def for_inference(self, fit: Fit) -> Fit:
        """Our fit, with dense columns and the factored information if it has a covariance."""
        return fit


@dataclass(frozen=True)
class Fit:
    training: Training
    maximum: Maximum
    failure: Failure | None
    #: None if the form of h was given.
    adapted: Adapted | None = None
    #: The log-likelihood that it owes to an h which no larger model is allowed.
    head_start: float = 0.0

    @property
    def step(self) -> Step:
        """The last Newton step, which has the rows' derivatives and the information."""
        return self.maximum.solution.step

    @cached_property
    def predictor(self) -> LinearPredictor:
        return self.training.predictor.with_coefficients(self.maximum.coef)

    @property
    def log_likelihood(self) -> float:
        sample, strata = self.training.sample, self.training.outcome.strata
        total = self.maximum.log_likelihood + sum(stratum.constant for stratum in strata)
        return total * sample.weights.sum() / sample.size

    @property
    def n_parameters(self) -> float:
        """Those that a likelihood-ratio test counts, which leave out an h that it does not see."""
        if self.adapted:
            return len(self.maximum.coef) + self.adapted.n_varying
        designs = [stratum.design for stratum in self.training.outcome.strata]
        return len(self.maximum.coef) + sum(own.n_shape + own.n_varying for own in designs)

    def training_predictors(self) -> list[Array]:
        """The training rows' shifts, and their log scales if there are any."""
        return self.training.matrices.at(self.maximum.coef)

    def given_groups(self) -> tuple[ModelMatrices, Array, Array | None]:
        """The matrices and their coefficients, with any random effect as one more column.

        That column has each row's mean effect. Last come the standard deviations in its unit.
        """
        return self.training.matrices, self.maximum.coef, None

    def baselines(self) -> list[Baseline]:
        origins, multiplier = self.predictor.origins, self.predictor.multiplier
        pairs = zip(self.training.outcome.baselines(self.maximum.theta), origins, strict=True)
        return [replace(own, origin=float(at), multiplier=multiplier) for own, at in pairs]
