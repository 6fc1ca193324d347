"""Rows with near shifts, under the part of h that they can reach.

Where X all but determines y, shifts spread over thousands of units, and a row has its mass within a
few dozen. Integrals over all of h for all rows would then take rows × levels.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._bases.steps import StepFunction
from .._data.groups import members
from .._likelihood.blocks import TridiagonalBlock
from .._numerics.arrays import Array
from .batch import Batch
from .model import Model

#: The spread of a window's shifts, in units of the scale. It is about that of one row's mass.
WIDTH = 64
#: Up to this many terms, a sum over rows and levels costs less than setting up two windows.
FEW_TERMS = 1 << 17
#: The mass beyond a window, times the range of y, is below this share of a gap between levels.
NEGLECTED = 1e-12


class Window(NamedTuple):
    batch: Batch
    #: The positions of its rows in the whole batch, and of its first θ among the baseline's.
    places: Array
    start: int = 0


def windows(batch: Batch, limits: bool) -> Iterator[Window]:
    """They have a covariance if they are for ``limits``. Most batches are one window."""
    whole, h = Window(batch, np.arange(len(batch.index))), batch.h
    if len(batch.index) == 0 or batch.varying is not None or 0 in batch.link.tail_rates:
        return iter([whole])
    if not isinstance(h, StepFunction):
        return _halved(whole, lambda window: window)
    wide = h.thresholds[-1] - h.thresholds[0] > 2 * WIDTH * batch.least_scale
    if not wide or (limits and not isinstance(batch.covariance.block, TridiagonalBlock)):
        return iter([whole])
    gaps = np.diff(np.unique(h.values))
    mass = NEGLECTED * np.median(gaps) / gaps.sum()
    return _halved(whole, lambda window: _narrowed(window, mass, limits))


def neighbourhoods(shifts: Array, terms_per_unit: float) -> list[Array]:
    """The positions of rows whose shifts, in units of the scale, lie near each other.

    There are only so many that setting them up costs no more than the terms of their sums.
    """
    spread = np.ptp(shifts)
    count = min(spread / WIDTH, np.sqrt(len(shifts) * spread * terms_per_unit / FEW_TERMS))
    return members(
        np.searchsorted(np.linspace(0, spread, int(count) + 1)[1:-1], shifts - shifts.min())
    )


def in_windows(f: Callable[..., Array], limits: bool = False) -> Callable[..., Array]:
    """``f(batch, *vectors)``, which has a result for each row, a window at a time."""

    def windowed(batch: Batch, *vectors: Array) -> Array:
        parts = list(windows(batch, limits))
        found = np.concatenate([f(own, *(v[places] for v in vectors)) for own, places, _ in parts])
        result = np.empty_like(found)
        result[np.concatenate([part.places for part in parts])] = found
        return result

    return windowed


def _halved(window: Window, narrowed: Callable[[Window], Window]) -> Iterator[Window]:
    batch, places, start = window = narrowed(window)
    low, high = batch.shift.min(), batch.shift.max()
    few = batch.h.discrete and len(places) * len(batch.h.coefficients) <= FEW_TERMS
    lower = batch.shift < (low + high) / 2
    if few or high - low <= WIDTH * batch.least_scale or not lower.any():
        yield window
        return
    for half in lower, ~lower:
        yield from _halved(Window(batch[half], places[half], start), narrowed)


def _narrowed(window: Window, mass: float, limits: bool) -> Window:
    """With the thresholds around all but this mass of the rows, and the next one on each side."""
    batch, h = window.batch, window.batch.h
    assert isinstance(h, StepFunction)
    first, last = np.searchsorted(h.thresholds, batch.reach(mass)).tolist()
    kept = slice(max(first - 1, 0), min(last + 1, len(h.thresholds)))
    covariance = batch.covariance.of_thresholds(kept) if limits else None
    model = Model([replace(batch.baseline, h=h.with_only(kept))], None, covariance)
    return Window(Batch(model, batch.rows, batch.index), window.places, window.start + kept.start)
