"""A fitted model, as far as it does not concern X."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .._bases.baseline import Baseline
from .._data.groups import members
from .._inference.covariance import Covariance
from .._inference.gradient import Gradient
from .._numerics.arrays import Array, chunks
from .._numerics.plain import PlainData
from .._numerics.sparse import by_rows
from .grid import CENTER_STEP
from .quadrature import Quadrature

#: The stored rule serves shifts up to this far beyond h's values on the data, and never beyond ±
#: the second, in units of the scale.
USUAL_MARGIN, MAX_USUAL = 8, 96
#: The relative precision of a standard error.
PRECISION = 1e-9
#: The entries of gradients that are written out and solved for at a time.
SOLVED_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Model(PlainData):
    """Each row has one of the ``baselines``: that of its stratum, or of its fold."""

    baselines: list[Baseline]
    #: The ordered labels that the values 0, 1, 2, … of y stand for.
    labels: Array | None = None
    #: Of the baselines' θ, one after another, and of the solver's coefficients.
    covariance: Covariance | None = None

    @cached_property
    def one_h(self) -> bool:
        """Whether all rows share one transformation."""
        return len(self.baselines) == 1 and self.baselines[0].mixing is None

    @cached_property
    def discrete(self) -> bool:
        """Whether every h is a step function. An MLT's is one in a stratum with two values of y."""
        return all(baseline.h.discrete for baseline in self.baselines)

    @cached_property
    def width(self) -> float:
        """Of the widest range of y that any baseline was fitted to."""
        return max(high - low for low, high in (baseline.h.span for baseline in self.baselines))

    @cached_property
    def hides_mass(self) -> bool:
        """Whether censoring leaves the place of some mass unknown."""
        return any(baseline.h.hides_mass for baseline in self.baselines)

    @property
    def n_coefficients(self) -> int:
        """Those that limits have to carry along."""
        return 0 if self.covariance is None else len(self.covariance.root)

    def checked_covariance(self) -> Covariance:
        """The covariance, or the reason why there can be no confidence limits."""
        if self.covariance is None:
            raise ValueError(
                "This model has no covariance, and so no confidence limits. They need a fit of "
                "CPMRegressor or MLTRegressor that has coef_se_, which one that is compact, wide, "
                "or has l1_ratio or alpha='auto' does not. bootstrap takes those two estimators "
                "with any penalty. For the range of a new y, use predict_interval."
            )
        self.covariance.kind.check()
        return self.covariance

    @cached_property
    def _covariances(self) -> dict[tuple[int, ...], Covariance]:
        return {}

    def covariance_of(self, *baselines: int) -> Covariance:
        """With the θ of these baselines alone."""
        if baselines not in self._covariances:
            self._covariances[baselines] = self.checked_covariance().of_strata(list(baselines))
        return self._covariances[baselines]

    @cached_property
    def theta_starts(self) -> Array:
        """Where each baseline's θ starts among those of all, and last their number."""
        thetas = (b.parameters if b.mixing else b.h.coefficients for b in self.baselines)
        return np.cumsum([0, *(np.asarray(theta).size for theta in thetas)])

    def among_all(self, number: int, gradient: Gradient, start: int = 0) -> Gradient:
        """A gradient by one baseline's θ from ``start`` on, as a sparse one by those of all."""
        before, size = int(self.theta_starts[number] + start), int(self.theta_starts[-1])
        own, basis = by_rows(gradient.by_theta), gradient.basis
        if basis is None:
            entries = own.data, own.indices + before, own.indptr
            return Gradient(
                sparse.csr_array(entries, shape=(len(gradient), size)), gradient.by_coef
            )
        starts = np.pad(basis.indptr, (before, size - before - basis.shape[0]), "edge")
        basis = sparse.csr_array((basis.data, basis.indices, starts), shape=(size, basis.shape[1]))
        return Gradient(own, gradient.by_coef, basis)

    def standard_errors(self, gradient: Gradient) -> Array:
        """From a gradient by all baselines' θ, in time that is linear in the quantities."""
        if len(gradient) == 0:
            return np.empty(0)
        if (numbers := self._on_record(gradient)) is not None:
            return self._errors_by_baseline(gradient, numbers)
        covariance, (by_theta, basis) = self.checked_covariance(), gradient.factors()
        used = np.flatnonzero(np.diff(basis.indptr[self.theta_starts]))
        if 0 < len(used) <= 2 < len(self.baselines):
            covariance = self.covariance_of(*used.tolist())
            basis = basis[np.concatenate([np.arange(*self.theta_starts[k : k + 2]) for k in used])]
        size, width = basis.shape
        if len(gradient) <= width:
            parts = chunks(len(gradient), size, SOLVED_AT_ONCE)
            found = [covariance.covariances(basis @ by_theta[p].T.toarray()) for p in parts]
        else:
            covariances = covariance.covariances_in(basis, PRECISION)
            found = [covariances(by_theta[p].T.toarray()) for p in chunks(len(gradient), width)]
        return covariance.errors_from(np.concatenate(found), gradient.by_coef)

    def _on_record(self, gradient: Gradient) -> Array | None:
        """Each quantity's baseline, if all depend on so few of its thresholds as need no pass."""
        if gradient.basis is not None:
            return None
        by_theta, numbers = sparse.coo_array(gradient.by_theta), np.zeros(len(gradient), np.intp)
        numbers[by_theta.row] = own = (
            np.searchsorted(self.theta_starts, by_theta.col, side="right") - 1
        )
        most = np.bincount(by_theta.row).max(initial=0)
        covariances = (self.covariance_of(number) for number in np.unique(numbers).tolist())
        few = all(most <= covariance.thresholds_on_record for covariance in covariances)
        return numbers if few and (numbers[by_theta.row] == own).all() else None

    def _errors_by_baseline(self, gradient: Gradient, numbers: Array) -> Array:
        errors = np.empty(len(gradient))
        for rows in members(numbers):
            number, part = int(numbers[rows[0]]), gradient[rows]
            own = Gradient(
                part.by_theta[:, slice(*self.theta_starts[number : number + 2])], part.by_coef
            )
            errors[rows] = self.covariance_of(number).standard_errors(own)
        return errors

    @cached_property
    def _quadratures(self) -> dict[tuple[int, float], tuple[Array, Quadrature]]:
        return {}

    def quadrature(self, number: int, shift: Array, least_scale: float, upper: float) -> Quadrature:
        """A rule for a baseline, these shifts, and scales from ``least_scale`` to 4 times that.

        The rule for shifts near the training data is built once.
        """
        baseline, key = self.baselines[number], (number, least_scale)
        h = baseline.h
        if key not in self._quadratures:
            ends = h.height_at(h.position(np.array(h.span))) / least_scale
            low, high = np.clip(ends + USUAL_MARGIN * np.array([-1, 1]), -MAX_USUAL, MAX_USUAL)
            usual = least_scale * np.arange(low, high + CENTER_STEP / 2, CENTER_STEP / 2)
            self._quadratures[key] = usual, Quadrature(baseline, usual, least_scale)
        usual, rule = self._quadratures[key]
        if upper == np.inf and (h.discrete or ((usual[0] <= shift) & (shift <= usual[-1])).all()):
            return rule
        return Quadrature(baseline, shift if shift.size else usual, least_scale, upper)
