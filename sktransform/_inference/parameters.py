"""Every parameter by which a column acts on y, for Wald tests of any set of them."""

from dataclasses import dataclass

import numpy as np

from .._numerics.arrays import Array
from .chi_square import ChiSquareTest, HotellingTest, reference_of
from .coefficients import Coefficients

#: A smaller part than this of a direction of length 1 is rounding.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Parameters:
    """The rows of ``summary``, which are β and γ, and then the slopes of the varying columns."""

    coefficients: Coefficients
    #: For each parameter, its column's position in ``coef_``.
    column: Array
    #: For each parameter "shift", "scale" or "varying", or "" if it is not estimated.
    role: Array
    #: Orthonormal directions of β that only a ridge holds.
    ridged: Array
    #: The share of the slopes that a roughness penalty leaves free.
    free_share: float = 1.0

    def of_columns(self, columns: list[int]) -> Array:
        """Which parameters are estimated for these columns."""
        return np.isin(self.column, columns) & (self.role != "")

    def test(self, chosen: Array) -> ChiSquareTest:
        """Wald's test that the parameters of this mask are all 0."""
        test, slopes = self._plain_test(chosen), chosen & (self.role == "varying")
        # A sandwich is the variance of the shrunken slopes themselves, and leaves them their df.
        if self.free_share == 1 or self.coefficients.kind.sandwich or not slopes.any():
            return test
        held = (1 - self.free_share) * self._plain_test(slopes).df
        return HotellingTest.over(reference_of(test), test.statistic, test.df - held)

    def _plain_test(self, chosen: Array) -> ChiSquareTest:
        """Of the combinations that the data determine. If there are none, the ridge decides."""
        rows = np.flatnonzero(chosen)[:, None] == np.arange(len(chosen))
        ridged = np.pad(self.ridged, ((0, len(chosen) - len(self.ridged)), (0, 0)))
        combinations, parts, _ = np.linalg.svd(ridged[chosen])
        from_data = combinations[:, np.count_nonzero(parts > ROUNDING) :].T
        return self.coefficients.test(from_data @ rows if len(from_data) else rows * 1.0)
