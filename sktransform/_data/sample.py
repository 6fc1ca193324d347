"""Validated training data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._numerics.arrays import Array
from .._numerics.plain import PlainData
from .._numerics.sparse import dense
from .cells import Cells
from .folds import Folds
from .grouping import Grouping
from .groups import members
from .ranks import Ranks
from .response import Response
from .roles import Roles
from .weights import are_counts


@dataclass(frozen=True)
class Sample(PlainData):
    """Rows with positive weights. X is the matrix that the terms give, and may be sparse."""

    X: Array
    roles: Roles
    response: Response
    weights: Array
    #: The labels of the strata, or [None], and each row's position among them.
    strata: list[Any]
    stratum: Array
    clusters: Array | None
    #: "counts", "sampling", or "auto", which reads whole numbers as counts.
    weight_type: str = "auto"
    #: The groups of ``random``.
    grouping: Grouping | None = None
    #: The ``size``, where a row stands several times and shares its weight among them.
    given_size: float | None = None

    def without_covariates(self) -> Sample:
        """The null model's data. It keeps strata, offset and random, and is small to store."""
        X, k = dense(self.X[:, self.roles.offset + self.roles.slope]), len(self.roles.offset)
        places = list(range(X.shape[1]))
        roles = Roles(len(places), np.arange(0), [], [], places[:k], places[k:])
        response, weights = self.response[np.arange(X.shape[0])], self.weights.copy()
        return replace(self, X=X, roles=roles, response=response, weights=weights, clusters=None)

    def outcomes(self) -> Array:
        """The ends, the entry, the weight and the stratum of each row, with the row last."""
        y = self.response
        entry = np.full(len(y), -np.inf) if y.entry is None else y.entry
        return np.stack([y.lower, y.upper, entry, self.weights, self.stratum])

    def same_outcome(self, other: Sample) -> bool:
        """Whether both have the same ``outcomes``, in any order of rows."""
        ours, theirs = self.outcomes(), other.outcomes()
        return np.array_equal(ours[:, np.lexsort(ours)], theirs[:, np.lexsort(theirs)])

    @property
    def n_clusters(self) -> int:
        return 0 if self.clusters is None else int(np.count_nonzero(np.bincount(self.clusters)))

    @cached_property
    def counted(self) -> bool:
        """Whether a weight is a number of copies of its row."""
        return self.weight_type != "sampling" and are_counts(self.weights)

    @property
    def size(self) -> float:
        """The n of every rule that needs one: the total of counts, or else the number of rows."""
        if self.given_size is not None:
            return self.given_size
        return float(self.weights.sum() if self.counted else len(self.weights))

    def held_out(self, folds: Folds) -> Sample:
        """The rows ``folds.held``. One that several folds hold out still counts once."""
        rows, distinct = folds.held, np.flatnonzero(np.bincount(folds.held))
        return replace(
            self,
            X=self.X[rows],
            response=self.response[rows],
            weights=folds.held_weights(self.weights),
            stratum=self.stratum[rows],
            clusters=None,
            given_size=float(self.weights[distinct].sum() if self.counted else len(distinct)),
        )

    @cached_property
    def members(self) -> list[Array] | None:
        """The rows of each stratum, if there are several."""
        return members(self.stratum) if len(self.strata) > 1 else None

    def cells(self) -> tuple[Cells, list[Cells]]:
        """The cells of all rows and of each stratum, with weights that sum to the sample size."""
        weights = self.weights * (self.size / self.weights.sum())
        whole = _cells(self.response, weights)
        if self.members is None:
            return whole, [whole]
        pairs = zip(self.members, self.strata, strict=True)
        return whole, [_cells(self.response[own], weights[own], label) for own, label in pairs]


def _cells(response: Response, weights: Array, stratum: Any = None) -> Cells:
    cells = Cells.of(Ranks.of(response), weights)
    if len(cells) > 1:
        return cells
    if len(response) == 1:
        cause = "There is only 1 sample with a positive weight"
    elif response.exact.all():
        cause = "y is constant"
    elif (response.upper == np.inf).all():
        cause = "Every row of y is right-censored"
    elif (response.lower == -np.inf).all():
        cause = "Every row of y is left-censored"
    else:
        cause = "The censored rows of y could all be one value"
    where = "" if stratum is None else f" in stratum {stratum!r}; merge or drop that stratum"
    raise ValueError(f"{cause}{where}. A fit needs two rows of which one is known to be larger.")
