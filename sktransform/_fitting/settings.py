"""What an estimator asks of a fit."""

from dataclasses import dataclass

from .._links import Link
from .._numerics.arrays import Array
from .bases import Basis


@dataclass(frozen=True)
class Settings:
    link: Link
    basis: Basis
    alpha: float = 0.0
    max_iter: int = 100
    tol: float = 1e-15
    verbose: bool = False
    l1_ratio: float = 0.0
    #: One for all columns of X, or one for each.
    penalty_factor: Array | float = 1.0
    #: Whether delayed entry is treated as under effects, even if all columns are constant.
    as_with_effects: bool = False
    #: Whether these steps only lead to a smooth h, which skips a thin start under every link.
    is_pilot: bool = False

    @property
    def penalty(self) -> Array | float:
        """A row's log-likelihood loses this times l1_ratio · |βⱼ| + (1 − l1_ratio) · βⱼ² / 2."""
        return self.alpha * self.penalty_factor
