"""The climb, and the exact information, for columns that are a sparse matrix times a square one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from .._likelihood.derivatives import Derivatives
from .._likelihood.design import Design, Face
from .._numerics.arrays import Array
from .._numerics.sparse import SparseProduct
from .._predictors.wide import WideMatrices
from .information import Information
from .problem import Point, Problem, Step
from .wide import WideProblem


@dataclass(frozen=True)
class MostlyZeroClimb(WideProblem):
    """Newton's step is the same in any coordinates, so it is found in the quickest."""

    def _step(self, point: Point, derivatives: Derivatives, face: Face, least: Array) -> Step:
        white: Any = self.matrices.columns[0]
        columns = [SparseProduct(white.left, white.quickest), *self.matrices.columns[1:]]
        quick = WideMatrices.unpenalised(columns, self.matrices.offsets, white=True)
        origin = point._replace(coef=np.zeros(len(quick.penalty)))  # only a penalty would see it
        step = WideProblem(self.likelihood, quick)._step(origin, derivatives, face, least)
        of_shift = (self.likelihood.weights / self.n * quick.moves(step.coef)[0]) @ white
        return step._replace(coef=np.r_[of_shift, step.coef[quick.places[0].stop :]])


@dataclass(frozen=True)
class MostlyZeroProblem(Problem):
    """With the columns L R, every sum over the rows or the thresholds runs through the sparse L."""

    def exact_information(
        self, derivatives: Derivatives, design: Design, held: Array | bool
    ) -> Information:
        weights = self.likelihood.weights
        shift: Any = self.matrices.columns[0]
        others = self.matrices.columns[1:]
        lefts = [shift.left, *map(sparse.csr_array, others)]
        right = block_diag(shift.right, *(np.eye(Z.shape[1]) for Z in others))

        pairs = zip(weights * derivatives.cross, lefts, strict=True)
        cross = sparse.vstack([sparse.csr_array(design.gather_by(own, L.T)) for own, L in pairs])
        by_row = weights * derivatives.predictor_information
        corner = sparse.block_array(
            [
                [one.T @ sparse.diags_array(by_row[a, b]) @ other for b, other in enumerate(lefts)]
                for a, one in enumerate(lefts)
            ]
        )
        block = design.information(derivatives, weights, held)
        coupling = np.ascontiguousarray(block.solve(cross.T.tocsr() @ right))
        schur = right.T @ (corner @ right - cross @ coupling)
        return Information.of_schur(block, coupling, schur, np.abs(by_row).sum(), self.n)
