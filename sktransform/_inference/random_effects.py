"""The spread of random effects with its limits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._fitting.grouped import GroupedFit
from .._links import Cauchit, Link
from .._numerics.arrays import Array
from .._random.groups import lower_triangle
from .chi_square import ChiSquareTest
from .covariance_type import CovarianceType
from .group_variance import GroupVariance
from .grouped_profile import sd_limits
from .likelihood_ratio import BoundaryTest
from .table import Table

#: Where a standard deviation's standard error is less than this share of it, Wald limits for its
#: log are within a few percent of their width from those of the profile, and need no refits.
PRECISE = 0.2
#: A correlation this close to ±1 is on the boundary.
ON_BOUNDARY = 1e-6


@dataclass(frozen=True)
class Spread:
    """What a fit knows of the distribution of its random effects."""

    group: str
    effect_names: list[str]
    sd: Array
    correlation: float
    #: Of each standard deviation, and then of any correlation.
    se: Array
    #: In log-likelihood, over the fit without random effects.
    gain: float

    @classmethod
    def of(cls, fit: GroupedFit, names: Array) -> Spread:
        sample, effects = fit.training.sample, fit.effects
        assert sample.grouping is not None
        root, (sd, correlation) = effects.user_root, effects.sd_and_correlation
        errors = fit.step.information.root[len(fit.fixed) :].T
        changes = np.array([effects.slope.to_user @ lower_triangle(e, len(sd)) for e in errors])
        with np.errstate(divide="ignore", invalid="ignore"):
            # Half the change of the covariance, as a share of the standard deviations.
            half = changes @ root.T / np.outer(sd, sd)
        of_log_sd = np.einsum("ejj->je", half)
        parts = [*(sd[:, None] * of_log_sd)]
        if len(sd) == 2:
            parts.append(half[:, 0, 1] + half[:, 1, 0] - correlation * of_log_sd.sum(axis=0))
        se, gain = np.linalg.norm(parts, axis=1), max(fit.maximum.value - fit.plain, 0.0)
        return cls(sample.grouping.name, fit.effect_names(names), sd, correlation, se, gain)

    @property
    def test(self) -> BoundaryTest:
        return BoundaryTest.of(2 * self.gain, len(self.se))

    def table(
        self,
        link: Link,
        kind: CovarianceType,
        level: float,
        refit: Callable[[], Any] | None,
        profiled: bool,
    ) -> Table:
        """Without ``refit`` the likelihood cannot be profiled, and there are no limits.

        Unless all are to be ``profiled``, only the standard deviations that need it are.
        """
        rows, critical = {}, kind.critical_value(level)
        roots = np.full((len(self.sd), 2), critical)
        if isinstance(kind.working, GroupVariance):
            roots = kind.working.sd_roots(level)
        for j, (name, sd, se) in enumerate(zip(self.effect_names, self.sd, self.se, strict=False)):
            limits = np.full(2, np.nan)
            if refit and not profiled and se < PRECISE * sd:
                limits = sd * np.exp(roots[j] * [-1, 1] * se / sd)
            elif refit:
                limits = sd_limits(refit(), j, roots[j])
            rows[f"SD of {name}"] = np.r_[sd, limits]
        if len(self.sd) == 2:
            rows["correlation"] = self._correlation(critical if refit else np.nan)
        if not isinstance(link, Cauchit):  # whose error has no variance
            share = link.spread**2 / (rows["SD of intercept"] ** 2 + link.spread**2)
            rows["intraclass correlation"] = 1 - share
        columns = dict(
            zip(("estimate", "low", "high"), np.transpose([*rows.values()]), strict=True)
        )
        title = f"Random effects by {self.group}"
        if len(self.sd) == 2:
            title += f", with the intercept where {self.effect_names[1]} is 0"
        return Table(list(rows), columns, [title])

    def _correlation(self, critical: float) -> Array:
        """With Wald limits for Fisher's z, unless it is ±1."""
        if not abs(self.correlation) < 1 - ON_BOUNDARY:
            return np.r_[self.correlation, np.nan, np.nan]
        margin = critical * self.se[2] / (1 - self.correlation**2)
        return np.tanh(np.arctanh(self.correlation) + np.array([0, -margin, margin]))

    @property
    def reading(self) -> str:
        return (
            f"Effects are conditional on {self.group}: they compare rows with the same random "
            "effect. Those on the population are nearer 0; see contrast."
        )


def header_lines(table: Table | None, test: ChiSquareTest | None) -> list[str]:
    """A ``Spread``'s table and test, for a summary."""
    if table is None:
        return []
    found = [f"{table.header[0]}:"]
    for name, estimate, low, high in zip(table.names, *table.columns.values(), strict=True):
        limits = "" if np.isnan(low) else f" ({low:.4g} to {high:.4g})"
        found += [f"  {name} {estimate:.4g}{limits}"] * (not np.isnan(estimate))
    return found + [f"  Likelihood-ratio test against none: {test}"] * (test is not None)
