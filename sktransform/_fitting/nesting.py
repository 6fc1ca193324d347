"""What a likelihood-ratio test compares, where h was adapted to each of two nested fits.

Their likelihoods are comparable only under the same warp. Otherwise those of their CPMs are.
"""

from dataclasses import dataclass

import numpy as np

from .._likelihood.blocks import Block
from .._likelihood.design import Design
from .._solvers.problem import Step

#: A direction with less than this share of the largest information is not identified.
UNIDENTIFIED = 1e-10


@dataclass(frozen=True)
class Adapted:
    """Both log-likelihoods include what varying columns add to the penalised one."""

    own_log_likelihood: float
    rank_log_likelihood: float
    #: The name of each stratum's warp. None if any was fitted to the data.
    plain_warps: tuple[str, ...] | None
    #: The effective number of parameters of h and its warps, which only AIC counts.
    n_shape: float
    #: The effective number of parameters by which h varies with x.
    n_varying: float = 0.0

    def shares_warps(self, other: Adapted) -> bool:
        return self.plain_warps is not None and self.plain_warps == other.plain_warps

    def gain_over(self, other: Adapted) -> float:
        if self.shares_warps(other):
            return self.own_log_likelihood - other.own_log_likelihood
        return self.rank_log_likelihood - other.rank_log_likelihood


def effective_size(step: Step) -> float:
    """tr A⁻¹(A − P), for the information A of θ, of which P is from the roughness penalty.

    It is what twice the penalised log-likelihood gains from θ by chance.
    """
    return sum(_of_stratum(*own) for own in step.face.design.by_stratum(step.information.block))


def _of_stratum(design: Design, block: Block) -> float:
    lower = block.cholesky()
    penalty = np.array([np.full(design.size, design.penalty(e)[1]) for e in np.eye(design.size)])
    lengths = np.linalg.norm(lower, axis=1)
    whole, penalty = (matrix / np.outer(lengths, lengths) for matrix in (lower @ lower.T, penalty))
    return float(np.sum(np.linalg.pinv(whole, UNIDENTIFIED, hermitian=True) * (whole - penalty)))
