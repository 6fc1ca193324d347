"""Training data under a penalty, with columns that are not whitened."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._data.sample import Sample
from .._likelihood.outcome import Outcome
from .._numerics.arrays import Array
from .._predictors.matrices import ModelMatrices
from .._predictors.wide import WideMatrices, WidePredictor
from .._solvers.problem import Point, Problem
from .._solvers.start import starting_point
from .._solvers.wide import WideProblem
from .settings import Settings
from .training import Training


@dataclass(frozen=True)
class WideTraining(Training):
    predictor: WidePredictor
    matrices: WideMatrices

    has_covariance = False

    @staticmethod
    def _columns(
        settings: Settings, sample: Sample, outcome: Outcome
    ) -> tuple[WidePredictor, WideMatrices, None]:
        X, weights = sample.X[outcome.rows], outcome.likelihood.weights
        predictor, matrices = WidePredictor.standardize(
            X, sample.roles, outcome.row_places, weights, selects=settings.l1_ratio > 0
        )
        return predictor, _penalised(predictor, matrices, settings, outcome), None

    def penalised(self, settings: Settings) -> WideTraining:
        """The same rows under another penalty."""
        matrices = _penalised(self.predictor, self.matrices, settings, self.outcome)
        return replace(self, matrices=matrices)

    @cached_property
    def problem(self) -> WideProblem:
        return WideProblem(self.outcome.likelihood, self.matrices)

    def _start(self) -> Point:
        """With every coefficient at 0."""
        offset = self.matrices.offsets[0]
        known = ModelMatrices.known(np.zeros(len(self.outcome.rows)) if offset is None else offset)
        theta = starting_point(Problem(self.outcome.likelihood, known), self.outcome.strata).theta
        return self.problem.at(theta, np.zeros(len(self.matrices.lasso)))

    def narrowed(self, coef: Array) -> tuple[ModelMatrices, Array]:
        return self.matrices.narrowed(coef)


def _penalised(
    predictor: WidePredictor, matrices: WideMatrices, settings: Settings, outcome: Outcome
) -> WideMatrices:
    total = np.full(predictor.roles.n_columns, outcome.likelihood.n) * settings.penalty
    return predictor.penalised(matrices, (1 - settings.l1_ratio) * total, settings.l1_ratio * total)
