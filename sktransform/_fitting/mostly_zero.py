"""Training data without a penalty whose X is mostly 0, as a factor with many levels makes it."""

from dataclasses import dataclass, replace
from functools import cached_property

from scipy import sparse

from .._data.sample import Sample
from .._likelihood.outcome import Outcome
from .._numerics.sparse import dense
from .._predictors.linear import LinearPredictor
from .._predictors.matrices import ModelMatrices
from .._predictors.mostly_zero import learn_mostly_zero
from .._predictors.wide import WideMatrices
from .._solvers.mostly_zero import MostlyZeroClimb, MostlyZeroProblem
from .separation import Failure, evident_failure
from .settings import Settings
from .training import Fit, Training


@dataclass(frozen=True)
class MostlyZeroTraining(Training):
    """It ends with the estimates and the covariance of a plain ``Training``."""

    @staticmethod
    def _columns(
        settings: Settings, sample: Sample, outcome: Outcome
    ) -> tuple[LinearPredictor, ModelMatrices, Failure | None]:
        X, weights = sparse.csr_array(sample.X)[outcome.rows], outcome.likelihood.weights
        predictor, matrices = learn_mostly_zero(X, sample.roles, outcome.row_places, weights)
        return predictor, matrices, evident_failure(X, outcome, predictor)

    @cached_property
    def problem(self) -> MostlyZeroClimb:
        """Conjugate gradients do the climb, so that the information is formed only at the top."""
        matrices = WideMatrices.unpenalised(self.matrices.columns, self.matrices.offsets)
        return MostlyZeroClimb(self.outcome.likelihood, matrices)

    def for_inference(self, fit: Fit) -> Fit:
        problem, climb = MostlyZeroProblem(self.outcome.likelihood, self.matrices), fit.maximum
        point, step = problem.step(problem.at(climb.theta, climb.coef), far=False)
        solution = replace(climb.solution, point=point, step=step)
        matrices = self.matrices.as_arrays()
        sample = replace(self.sample, X=dense(self.sample.X))
        plain = Training(sample, self.cells, self.outcome, self.predictor, matrices, self.failure)
        maximum = replace(climb, theta=point.theta, solution=solution)
        return replace(fit, training=plain, maximum=maximum)
