"""The training y of all strata, ready for any shifts and scales."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._bases.baseline import Baseline
from .._links import Link
from .._numerics.arrays import Array, runs
from .likelihood import Likelihood
from .stacked_design import StackedDesign
from .stratum import Stratum

#: The most parameters of h, over all strata, whose bounds one Newton step can handle.
MAX_BOUNDED = 1_200
#: The most rows times parameters of one h, which take 16 bytes each.
MAX_DESIGN_ENTRIES = 500_000_000


@dataclass(frozen=True)
class Outcome:
    link: Link
    strata: list[Stratum]
    #: The sample's rows in the order that the likelihood has them.
    rows: Array

    @classmethod
    def of(cls, link: Link, strata: list[Stratum], members: list[Array] | None = None) -> Outcome:
        """``members`` has each stratum's rows in the sample, if there are several."""
        _check_size(strata, 1)
        strata = [replace(own, design=own.design.under(link)) for own in strata]
        if members is None:
            return cls(link, strata, strata[0].rows)
        pairs = zip(members, strata, strict=True)
        return cls(link, strata, np.concatenate([own[stratum.rows] for own, stratum in pairs]))

    @cached_property
    def likelihood(self) -> Likelihood:
        designs = [stratum.design for stratum in self.strata]
        weights = np.concatenate([stratum.cells.weights[stratum.rows] for stratum in self.strata])
        design = designs[0] if len(designs) == 1 else StackedDesign(designs)
        return Likelihood(self.link, design, weights)

    @property
    def row_places(self) -> list[slice]:
        """Where each stratum's rows stand."""
        return runs(len(stratum.rows) for stratum in self.strata)

    @property
    def theta_places(self) -> list[slice]:
        """Where each stratum's parameters stand."""
        return runs(stratum.design.size for stratum in self.strata)

    def with_falls(self, fall: float) -> Outcome:
        """With steps whose log survival falls by this much where the risk set empties."""
        strata = [replace(own, design=own.design.under(self.link, fall)) for own in self.strata]
        return replace(self, strata=strata)

    def varied(self, v: Array) -> Outcome:
        """With an h that changes with the columns v, which lie in [0, 1] and are in our order."""
        _check_size(self.strata, 2 * v.shape[1])
        pairs = zip(self.strata, self.row_places, strict=True)
        strata = [replace(own, design=own.design.varied(v[rows])) for own, rows in pairs]
        return replace(self, strata=strata)

    def baselines(self, theta: Array) -> list[Baseline]:
        """Each stratum's fitted h."""
        found, n, several = [], self.likelihood.n, len(self.strata) > 1
        for stratum, place in zip(self.strata, self.theta_places, strict=True):
            h, mixing = stratum.finish(stratum.design.thetas(theta[place])), stratum.design.mixing
            h = h if several else h.without_events()
            parameters = theta[place] if mixing else None
            own_n = float(stratum.cells.weights.sum())
            found.append(Baseline(self.link, h, n, several, mixing, parameters, own_n))
        return found


def _check_size(strata: list[Stratum], copies: int) -> None:
    sizes = [copies * stratum.design.n_bounded for stratum in strata]
    entries = sum(size * len(own.rows) for size, own in zip(sizes, strata, strict=True))
    if sum(sizes) > MAX_BOUNDED or entries > MAX_DESIGN_ENTRIES:
        raise ValueError(
            f"h would have {sum(sizes):,} parameters, or {entries:,} times their rows, past the "
            f"limit of {MAX_BOUNDED:,}, or {MAX_DESIGN_ENTRIES:,}. Use fewer strata or varying "
            "columns, a lower order, or CPMRegressor without varying."
        )
