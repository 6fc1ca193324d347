"""Which stratum each row is in."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from ..._data.groups import factorize_jointly
from ..._data.listing import listed
from ..._data.roles import Roles
from ..._data.sample import Sample
from ..._data.weights import read_weights
from ..._likelihood.outcome import MAX_BOUNDED
from ..._numerics.arrays import Array

MAX_STRATA = 10_000
#: Strata of m rows each inflate β by roughly this many percent, over m.
INFLATION = 140
#: With fewer rows in the average stratum than the first it is refused, and than the second noted.
LEAST_ROWS, AMPLE_ROWS = 10, 30
#: Fewer strata than this need fewer rows in proportion, since the ratio of that bias to the
#: standard error is a function of strata / m.
MANY_STRATA = 20


def with_strata(sample: Sample, columns: list[Array], kept: Array) -> Sample:
    """The strata, in order, that these columns give the sample's rows, which are the ``kept``."""
    labels, codes = factorize_jointly(columns, "The strata column")
    if len(labels) > MAX_STRATA:
        raise ValueError(
            f"There are {len(labels):,} strata, past the limit of {MAX_STRATA:,}. Each value "
            "of a strata column gets its own h, so group a continuous column first."
        )
    order = sorted(np.unique(codes[kept]), key=lambda k: _sort_key(labels[k]))
    _check_stratum_size(len(order), sample.size, sample.roles)
    renumber = np.zeros(len(labels), np.intp)
    renumber[order] = np.arange(len(order))
    return replace(sample, strata=[labels[k] for k in order], stratum=renumber[codes[kept]])


def find_strata(columns: list[Array], strata: list[Any], sample_weight: Any) -> Array:
    """Each new row's position among the training ``strata``. One without weight may be in none."""
    labels, codes = factorize_jointly(columns, "The strata column")
    known = {label: k for k, label in enumerate(strata)}
    for code in np.unique(codes[read_weights(sample_weight, len(codes)) > 0]):
        if (label := labels[code]) not in known:
            raise ValueError(
                f"Stratum {label!r} was not in the training data, so it has no h. "
                f"The strata are {listed(map(repr, strata))}."
            )
    return np.array([known.get(label, 0) for label in labels])[codes]


def check_bounded_strata(sample: Sample) -> None:
    """Refuse too many strata for a smooth or varying h before any time is spent on them."""
    if len(sample.strata) <= MAX_BOUNDED:
        return
    # A stratum with three values or more has at least one parameter with a bound.
    values = np.unique(np.c_[sample.stratum, sample.response.upper], axis=0)
    distinct = np.bincount(values[:, 0].astype(np.intp), np.isfinite(values[:, 1]))
    if np.count_nonzero(distinct > 2) > MAX_BOUNDED:
        raise ValueError(
            f"With {len(sample.strata):,} strata, h would have parameters past the limit of "
            f"{MAX_BOUNDED:,}. Use fewer strata, or CPMRegressor without varying."
        )


def _check_stratum_size(n_strata: int, n: float, roles: Roles) -> None:
    """An h for each of many small strata inflates β, however many rows there are in all."""
    needed = n_strata * min(n_strata / MANY_STRATA, 1.0)
    if n_strata == 1 or n >= AMPLE_ROWS * needed or len(roles.free) == 0:
        return
    problem = (
        f"The {n_strata:,} strata have {n / n_strata:.3g} rows on average, which inflates the "
        f"coefficients by roughly {INFLATION * n_strata / n:.0f}%. Merge them, or make them "
        "clusters."
    )
    if n < LEAST_ROWS * needed:
        raise ValueError(problem)
    warnings.warn(problem, UserWarning, stacklevel=8)


def _sort_key(label: Any) -> list[tuple[bool, Any]]:
    """Numbers in their order, and then everything else as text."""
    parts = label if isinstance(label, tuple) else (label,)
    return [(False, part) if isinstance(part, int | float) else (True, str(part)) for part in parts]
