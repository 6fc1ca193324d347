"""What a fitted regressor keeps for its tests and its summary."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.linalg import block_diag

from ..._data.roles import ROLES
from ..._data.sample import Sample
from ..._fitting.bases import Steps
from ..._fitting.entry import emptied_warning, estimand
from ..._fitting.fit import fit
from ..._fitting.grouped import GroupedFit
from ..._fitting.nesting import Adapted
from ..._fitting.settings import Settings
from ..._fitting.training import Fit
from ..._inference.chi_square import ChiSquareTest
from ..._inference.coefficients import Coefficients
from ..._inference.covariance_type import CovarianceType
from ..._inference.grouped_profile import grouped_profile
from ..._inference.likelihood_ratio import for_few_groups, for_thresholds
from ..._inference.measures import baseline_parameters, nagelkerke, somers_d, training_shifts
from ..._inference.profile import Profile, profile
from ..._inference.random_effects import Spread, header_lines
from ..._inference.reference import Reference
from ..._inference.summary import Legend, Measures, Ratio, Summary, coefficient_columns
from ..._inference.varying import redundant_slopes, varying_spans
from ..._numerics.arrays import Array
from ..._predictors.linear import LinearPredictor
from ..._predictors.whitening import Whitening
from .crowding import crowding

#: The null model may take this many steps, however few the user allowed the fit.
NULL_MAX_ITER = 100

RATIOS = {
    "logit": Ratio(
        "odds_ratio", 1, "odds_ratio is exp(coef): above 1, the odds of a larger y go up."
    ),
    "cloglog": Ratio(
        "hazard_ratio", -1, "hazard_ratio is exp(−coef): above 1, y is smaller (the event sooner)."
    ),
}


@dataclass(frozen=True)
class Report:
    title: str
    link: str
    settings: Settings
    #: The training outcome, without the covariates.
    null_sample: Sample
    kind: CovarianceType
    #: The training rows' shifts.
    shifts: Array
    #: The training data, which only a fit with a likelihood ratio keeps.
    kept_sample: Sample | None
    #: For each stratum, what its rows identify of the varying columns.
    varying_spans: list[Whitening]
    log_likelihood: float
    adapted: Adapted | None
    head_start: float
    n_parameters: float
    #: Those of them that are the order of a fixed warp's polynomial.
    n_shape: int
    #: What AIC counts besides.
    n_baseline: float
    #: The share of the varying columns' slopes that the roughness penalty leaves free.
    free_share: float
    #: Why the fit did not converge.
    problem: str | None
    #: The warning that there are too many columns.
    crowding: str | None
    #: The warning that the risk set empties.
    emptied: str | None
    #: Whom the model describes, under delayed entry.
    estimand: str | None
    #: Of the random effects.
    spread: Spread | None

    @classmethod
    def of(
        cls,
        name: str,
        link: str,
        settings: Settings,
        result: Fit,
        kind: CovarianceType,
        names: Array,
    ) -> Report:
        training, spans = result.training, varying_spans(result.training)
        crowded = crowding(training.sample, training.cells, len(result.maximum.coef))
        designs = [stratum.design for stratum in training.outcome.strata]
        redundant, adapted = redundant_slopes(training.outcome, spans), result.adapted
        n_slopes = sum(design.n_varying for design in designs) - redundant
        report = cls(
            title=f"{name}, {link} link",
            link=link,
            settings=settings,
            null_sample=training.sample.without_covariates(),
            kind=kind,
            shifts=training_shifts(result),
            kept_sample=None,
            varying_spans=spans,
            log_likelihood=result.log_likelihood,
            adapted=adapted,
            head_start=result.head_start,
            n_parameters=result.n_parameters - (0 if adapted else redundant),
            n_shape=0 if adapted else sum(design.n_shape for design in designs),
            n_baseline=baseline_parameters(result),
            free_share=adapted.n_varying / n_slopes if adapted and n_slopes else 1.0,
            problem=result.failure.describe(names) if result.failure else None,
            crowding=None if settings.alpha or result.failure else crowded,
            emptied=emptied_warning(training),
            estimand=estimand(result),
            spread=Spread.of(result, names) if isinstance(result, GroupedFit) else None,
        )
        if report.objection:
            return report
        kept = replace(report.null_sample, X=training.sample.X.copy(), roles=training.sample.roles)
        return replace(report, kept_sample=kept)

    @property
    def family(self) -> str:
        """What two fits must share for one to contain the other."""
        return f"{self.link} link with {self.settings.basis.family}"

    @property
    def objection(self) -> str | None:
        """Why a likelihood ratio has no chi-square distribution for this fit."""
        if self.settings.alpha:
            return "the fit is penalised"
        if self.kind.refusal:
            return "weight_type does not say what the whole-number weights mean"
        if self.kind.sandwich:
            return "the fit has clusters, sampling weights or covariance='sandwich'"
        return None

    @property
    def comparable_log_likelihood(self) -> float:
        """Under the automatic warp that of the CPM, which does not depend on the warp."""
        return self.adapted.rank_log_likelihood if self.adapted else self.log_likelihood

    def gain_over(self, other: Report | Fit) -> float:
        """In log-likelihood, over a fit of the same family that this one contains."""
        if self.adapted and other.adapted:
            return self.adapted.gain_over(other.adapted)
        return self.log_likelihood - other.log_likelihood + other.head_start

    def _measures(self, n_shifts: int) -> Measures:
        aic = test = r_squared = None
        if not (self.objection or self.problem):
            aic = 2 * (self.n_parameters + self.n_baseline - self.log_likelihood)
        if not (self.settings.alpha or self.problem):
            null = fit(
                replace(self.settings, max_iter=NULL_MAX_ITER, verbose=False), self.null_sample
            )
            if df := self.n_parameters - null.n_parameters:
                r_squared = nagelkerke(self.comparable_log_likelihood, null)
                test = None if self.objection else self._test_against(null, df, n_shifts)
        d = somers_d(self.shifts, self.null_sample) if np.ptp(self.shifts) else None
        return Measures(self.log_likelihood, test, aic, r_squared, d)

    def _test_against(self, null: Fit, df: float, n_shifts: int) -> ChiSquareTest:
        test = ChiSquareTest.of(max(2 * self.gain_over(null), 0.0), df)
        if self.spread:
            return for_few_groups(test, self.kind, np.eye(n_shifts))
        return self.corrected(test, null.adapted, self.null_sample)

    def _with_random(self, measures: Measures, level: float, profiled: bool) -> Measures:
        if self.spread is None:
            return measures
        refit = None if self.objection or self.problem else cache(self._again)
        table = self.spread.table(self.settings.link, self.kind, level, refit, profiled)
        return measures._replace(random=table, random_test=self.spread.test if refit else None)

    @property
    def sample(self) -> Sample:
        if self.kept_sample is None:
            raise ValueError(
                f'A profile likelihood is not valid, since {self.objection}. Use method="wald".'
            )
        return self.kept_sample

    def _again(self) -> Fit:
        return fit(replace(self.settings, verbose=False), self.sample)

    def corrected(
        self, test: ChiSquareTest, smaller: Adapted | None, sample: Sample
    ) -> ChiSquareTest:
        """Our test of a smaller fit to this sample, corrected if it compares ranks alone."""
        by_ranks = self.settings.basis == Steps()
        if smaller and self.adapted:
            by_ranks = not (smaller.shares_warps(self.adapted) or self.adapted.n_varying)
        if not by_ranks:
            return test
        settings = replace(self.settings, basis=Steps(), verbose=False, as_with_effects=True)
        return for_thresholds(test, fit(settings, sample))

    def _profile(
        self, predictor: LinearPredictor, rows: Array, t: Reference, level: float
    ) -> Profile:
        """Of β and γ, where the mask ``rows`` is true."""
        again = self._again()
        basis = block_diag(again.predictor.shift.basis, again.predictor.scale.basis)
        critical = np.sqrt(t.as_ratio(t.critical(level) ** 2))
        if isinstance(again, GroupedFit):
            return grouped_profile(again, basis * rows[:, None], np.resize(critical, len(rows)))
        return profile(again, basis * rows[:, None], float(critical), predictor.scale_near_zero)

    def _counts(self) -> dict[str, int]:
        response, grouping = self.null_sample.response, self.null_sample.grouping
        left, right = response.lower == -np.inf, response.upper == np.inf
        late = 0 if response.entry is None else int((response.entry > -np.inf).sum())
        return {
            "rows": len(response),
            "exact": int(response.exact.sum()),
            "left-censored": int((left & ~right).sum()),
            "right-censored": int((right & ~left).sum()),
            "interval-censored": int((~response.exact & (left == right)).sum()),
            **({"entering late": late} if late else {}),
            "clusters": self.kind.n_clusters,
            "groups": len(grouping.factor.levels) if grouping else 0,
        }

    def _header(self, measures: Measures, roles: dict[str, list[str]]) -> list[str]:
        figures = {
            "Log-likelihood {:.3f}": self.log_likelihood,
            "AIC {:.2f}": measures.aic,
            "Nagelkerke's R² {:.3f}": measures.r_squared,
            "Somers' D {:.3f}": measures.somers_d,
        }
        header = [", ".join(text.format(x) for text, x in figures.items() if x is not None)]
        if test := measures.likelihood_ratio:
            header.append(f"Likelihood-ratio test against no covariates: {test}")
        elif self.objection:
            header.append(f"No likelihood-ratio test, since {self.objection}; see anova")
        header.append(f"Covariance: {self.kind.description}")
        header += [f"{role}: {', '.join(names)}" for role, names in roles.items() if names]
        return header + header_lines(measures.random, measures.random_test)

    def legend(self, predictor: LinearPredictor) -> Legend:
        readings, cautions = ["A positive coefficient means a larger y."], []
        if self.spread:
            readings.append(self.spread.reading)
        if self.estimand:
            readings.append(self.estimand)
        if predictor.roles.varying:
            readings.append("A varying column's coefficient is its effect at the median of y.")
        if predictor.roles.scale:
            at = "0" if predictor.scale_near_zero else "average, unlike coef_"
            readings.append(f"Shifts hold where the scale columns are {at}.")
        if self.settings.alpha:
            cautions.append(
                "With alpha > 0 the estimates are shrunk, and the limits ignore that bias."
            )
        if self.problem:
            cautions.append(f"Not converged. {self.problem}")
        cautions += filter(None, (self.crowding, self.emptied))
        return Legend(self.title, self._counts(), RATIOS.get(self.link), readings, cautions)

    def summary(
        self,
        predictor: LinearPredictor,
        tested: tuple[Array, Array, Coefficients],
        strata: list[str],
        centred: bool,
        confidence_level: float,
        profiled: bool,
    ) -> Summary:
        """``centred`` says whether some factor has no reference level."""
        roles, (names, shown, both), legend = predictor.roles, tested, self.legend(predictor)
        used = {"Strata": strata}
        used |= {role.capitalize(): list(names[getattr(roles, role)]) for role in ROLES[1:]}
        se = both.standard_errors()
        limits, t = None, both.reference()
        if profiled:
            wanted = np.isin(np.arange(len(names)), shown) & ~np.isnan(se)
            found = self._profile(predictor, wanted, t, confidence_level)
            limits = Profile(*(own[shown] for own in found))
        has_ratio = (shown < roles.n_columns) & ~np.isin(shown, roles.varying)
        estimates = both.values[shown], se[shown], t.pick(shown)
        table = coefficient_columns(*estimates, confidence_level, legend.ratio, has_ratio, limits)
        if roles.scale:
            table[1].append("scale: rows are γ.")
        if centred:
            table[1].append("A penalised factor's levels are compared with their mean.")
        measures = self._with_random(
            self._measures(predictor.shift.rank), confidence_level, profiled
        )
        return Summary(list(names[shown]), table, legend, self._header(measures, used), measures)
