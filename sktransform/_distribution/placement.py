"""Where rows stand on the latent scale, and smooth functions of that."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._data.groups import members
from .._links import Link
from .._numerics.arrays import Array, chunks
from .._numerics.panels import ORDER, Panels


class Placement(NamedTuple):
    """Each row's shift, and its scale and its own θ if the model has them."""

    shift: Array
    scale: Array | None
    theta: Array | None

    @property
    def only_shifts(self) -> bool:
        return self.scale is None and self.theta is None

    def take(self, rows: Array | slice) -> "Placement":
        shift, scale, theta = self
        return Placement(shift[rows], *(None if v is None else v[rows] for v in (scale, theta)))

    def z(self, h: Array) -> Array:
        """For values of h that have the rows first, or are common to all."""
        z = h - self.shift[:, None]
        return z if self.scale is None else z / self.scale[:, None]


def over_rows(f: Callable[[Placement], Array], at: Placement, link: Link, cost: int) -> Array:
    """``f(at)``, for a smooth f with a row of results, and ``cost`` terms, for each row."""
    if len(at.shift) <= 1:
        return f(at)
    if not at.only_shifts or len(at.shift) <= 4 * ORDER:
        return np.concatenate([f(at.take(part)) for part in chunks(len(at.shift), cost)])
    panels = Panels.over(at.shift, link.panel)
    nodes = Placement(panels.nodes, None, None)
    parts = chunks(len(panels.nodes), cost)
    return panels.matrix() @ np.concatenate([f(nodes.take(part)) for part in parts])


def over_pairs(
    f: Callable[[Placement, Placement], Array],
    one: Placement,
    other: Placement,
    link: Link,
    cost: int,
) -> Array:
    """``f`` of each pair. If rows differ only by shifts, crowded patches are interpolated."""

    def direct(one: Placement, other: Placement) -> Array:
        parts = chunks(len(one.shift), cost)
        return np.concatenate([f(one.take(part), other.take(part)) for part in parts])

    if not one.only_shifts or len(one.shift) <= ORDER**2:
        return direct(one, other)
    a, b = Panels.over(one.shift, link.panel), Panels.over(other.shift, link.panel)
    patches = members(a.first * len(b.nodes) + b.first)
    parts = []
    for rows in patches:
        if len(rows) <= ORDER**2:
            parts.append(direct(one.take(rows), other.take(rows)))
            continue
        axes = (panels.nodes[panels.columns(rows[:1])[0]] for panels in (a, b))
        nodes = (Placement(x.ravel(), None, None) for x in np.meshgrid(*axes, indexing="ij"))
        across = (a.weights[rows] @ direct(*nodes).reshape(ORDER, -1)).reshape(len(rows), ORDER, -1)
        parts.append(np.einsum("nj,njk->nk", b.weights[rows], across))
    return np.concatenate(parts)[np.argsort(np.concatenate(patches))]
