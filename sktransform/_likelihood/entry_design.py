"""The CPM's design under delayed entry, which takes its steps in log hazards.

Let Λ = −log[1 − F(θ)] be the cumulative hazard of a row with no shift, and λ its increments. Late
rows fix their λ closely, but not the Λ from which those start. In θ that is a narrow, curved ridge,
on which the likelihood is far from concave. In log λ it is concave for cloglog, and nearly so for
the other links. Newton's step in log λ is that in θ for a block that differs by multiples of the
gradient. So the block stays tridiagonal, and at the maximum it is the information.

Any change of variables leaves the maximum where it is. Under probit and loglog, Λ underflows at
thresholds that a strong signal reaches, so those take the logit's Λ. The probit's own leaves the
ridge straighter, so a step takes that while no threshold is far out.

Where the risk set empties, no row holds λ down. A penalty rate · λ − shape · log λ then does. A
negative shape alone leaves a row that dies there a given cumulative hazard, whatever its shift.
"""

import copy

import numpy as np
from scipy.optimize import isotonic_regression

from .._data.cells import covering
from .._links import Cloglog, Link, Logit, Probit
from .._numerics.arrays import Array
from .blocks import RIDGE, Block
from .derivatives import Derivatives
from .design import Face
from .step_design import StepDesign

#: The λ by which survival falls to 0: to 2e-9, from which later hazards can still be read.
FALL = 20.0
#: The events that keep a cell open if it moves in logs, although no row needs it. A first cell
#: that closed would have its threshold at −inf.
TRACE = 1e-3
#: The most by which one step changes a log λ, so that none overflows.
MAX_LOG_STEP = 20.0
#: A step in logs that is this near 1 multiplies λ by 20, and no more.
NEARLY_ONE = 0.95
#: Thresholds beyond this show a signal under which few rows are like the one with no shift.
FAR_OUT = 4.0
#: A smaller λ counts as this, whose square still fits a float.
LEAST = 1e-130
#: A penalised λ counts as at least this share of its Λ. Next to nothing keeps it from closing, and
#: its information would then round away that of its thresholds.
LEAST_SHARE = 1e-10


def step_design(index: Array, size: int, weights: Array) -> StepDesign:
    """For rows with two ends, or with an entry as the third."""
    return StepDesign(index, size) if len(index) == 2 else EntryDesign(index, size, weights)


class EntryDesign(StepDesign):
    #: That of Λ, and that of a step's Λ while no threshold is far out.
    link: Link
    near_link: Link
    rate: Array
    shape: Array

    def __init__(self, index: Array, size: int, weights: Array) -> None:
        super().__init__(index, size)
        #: The events that each cell has to itself, up to 1.
        self.events = np.bincount(index[0], weights * self.single, size + 1)[:-1].clip(max=1.0)
        #: The cells that no row at risk in them is known to outlast.
        self.emptied = covering(index[2], index[0], None, size) == 0
        self.needed[0] = True
        self.needed[:-1] |= self.emptied

    @property
    def first_emptied(self) -> int | None:
        return int(self.emptied.argmax()) if self.emptied.any() else None

    def under(self, link: Link, fall: float = 1.0) -> EntryDesign:
        design = copy.copy(self)
        design.link = Logit() if link.tail_rates[0] == np.inf else link
        design.near_link = link if isinstance(link, Probit) else design.link
        if fall == np.inf:  # as firmly as if every row were an event there
            design.shape = self.emptied * float(max(self.index.shape[1], 100))
            design.rate = design.shape / FALL
        else:
            design.shape = self.emptied * self.events * -fall / np.expm1(fall)
            design.rate = 1.0 * (self.emptied & (self.events == 0))  # one average row outlasts it
        design.shape += TRACE * (self.needed[:-1] & (self.events == 0))
        return design

    def _fewest_cells(self) -> Array:
        return np.union1d(super()._fewest_cells(), np.flatnonzero(self.needed))

    def start(self, thresholds: Array, cdf: Array) -> Array:
        increments = self._increments(super().start(thresholds, cdf))
        return self._thresholds(np.where(self.shape > 1, FALL, increments))

    def _increments(self, theta: Array) -> Array:
        return -np.diff(self.link.logsf(theta), prepend=0.0)

    def _thresholds(self, increments: Array) -> Array:
        total = np.cumsum(increments)
        match self.link:  # exactly, also where 1 − F underflows
            case Cloglog():
                return np.log(total)
            case Logit():
                return total + np.log(-np.expm1(-total))
        upper = -self.link.ppf(np.exp(-np.minimum(total, 300.0)))
        return np.where(total > 1, upper, self.link.ppf(-np.expm1(-total)))

    def penalty(self, theta: Array) -> tuple[float, Array | float]:
        if len(cells := np.flatnonzero((self.rate != 0) | (self.shape != 0))) == 0:
            return 0.0, 0.0
        rate, shape, own = self.rate[cells], self.shape[cells], self._increments(theta)[cells]
        by_increment = np.zeros(self.size + 1)
        own = np.maximum(own, LEAST)
        by_increment[cells] = rate - shape / own
        value = rate @ own - shape @ (1 + np.log(own / FALL))  # 0 where survival has fallen
        return float(value), -np.diff(by_increment) * self.link.hazard_and_slope(theta)[0]

    def face(self, theta: Array) -> Face:
        design, free, place = super().face(theta)
        assert isinstance(design, StepDesign)
        open_cells = np.r_[True, theta[1:] > theta[:-1]] if self.has_empty_cells else slice(None)
        return Face(_InLogHazards(self, design, open_cells, free), free, place)


class _InLogHazards(EntryDesign):
    """The open cells of a design at one θ, which is the only one that it may be asked about."""

    def __init__(
        self, whole: EntryDesign, steps: StepDesign, cells: Array | slice, theta: Array
    ) -> None:
        self.index, self.size, self.segments = steps.index, steps.size, steps.segments
        self.distant, self.theta = steps.distant, theta
        self.rate, self.shape = whole.rate[cells], whole.shape[cells]
        penalised = self.rate.any() or self.shape.any()  # the penalty is on the whole's λ
        self.link = whole.link if penalised or np.abs(theta).max() > FAR_OUT else whole.near_link
        #: A cell that may close moves in λ, and not in its log.
        self.in_logs = steps.needed[:-1] | whole.needed[:-1][cells]
        own = self._increments(theta)
        least = LEAST_SHARE * np.cumsum(own) * (self.shape != 0) if penalised else 0.0
        self.increments = np.maximum(own, least + LEAST)
        self.hazard, self.slope = self.link.hazard_and_slope(theta)

    def penalty(self, theta: Array) -> tuple[float, Array | float]:
        return super().penalty(self.theta)

    def information(self, derivatives: Derivatives, weights: Array, held: Array | bool) -> Block:
        by_total = self.gather(weights * derivatives.score) / self.hazard
        by_increment = np.cumsum(by_total[::-1])[::-1]
        # What the logs and the penalty add to the information of each λ. It is never taken below
        # its value at the maximum: that would make the block indefinite for most links.
        least = np.minimum(self.shape, 0.0) / self.increments
        added = self.in_logs * np.maximum(self.rate - by_increment, least) / self.increments
        diagonal = self._diagonal(derivatives, weights) + by_total * self.slope
        diagonal += (added + np.append(added[1:], 0.0)) * self.hazard**2
        beside = -added[1:] * self.hazard[1:] * self.hazard[:-1]
        return self._block(derivatives, weights, diagonal, beside)

    def move(self, theta: Array, step: Array, block: Block) -> Array:
        change = np.diff(self.hazard * step, prepend=0.0)
        share = np.where(self.in_logs, change, 0.0) / self.increments
        if isinstance(self.link, Logit):
            # A λ that is far too small adds about log λ − c λ, whose step in logs stays below 1.
            # The maximum of that is at λ / (1 − step).
            crawls = (share > 0) & (share < 2 - NEARLY_ONE)
            share[crawls] = -np.log1p(-np.minimum(share[crawls], NEARLY_ONE))
        grown = self.increments * np.exp(share.clip(-MAX_LOG_STEP, MAX_LOG_STEP))
        moved = np.where(self.in_logs, grown, self.increments + change)
        if (moved < 0).any():
            # A cell that closes hands its neighbour no more than it had, however long the step.
            weights = np.abs(block.diagonal) / np.maximum(self.hazard**2, LEAST) + RIDGE
            totals = isotonic_regression(np.cumsum(moved), weights=weights).x
            moved = np.maximum(np.diff(totals, prepend=0.0), self.in_logs * LEAST)
        return self._thresholds(moved)
