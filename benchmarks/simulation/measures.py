"""What is recorded of one fit. A measure yields (quantity, truth, estimate, covered)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone

from sktransform import (
    CPMRegressor,
    contrast,
    diagnostics,
    likelihood_ratio_test,
    metrics,
    probabilistic_index,
    ustats,
)

from .population import CDF_AT, Population, Sample

CRITICAL = stats.norm.ppf(0.975)
LINK_SD = {
    "probit": 1.0,
    "logit": np.pi / 3**0.5,
    "cloglog": np.pi / 6**0.5,
    "loglog": np.pi / 6**0.5,
}


@dataclass
class Trial:
    """One method's fit to one sample. ``test`` is a second sample."""

    population: Population
    link: str
    train: Sample
    test: Sample
    model: Any
    seconds: float

    @cached_property
    def rows(self):
        return np.outer([0, 1], np.eye(self.train.X.shape[1])[0])

    @cached_property
    def dist(self):
        return self.model.predict_distribution(self.rows)


def limits(names, truth, result):
    covered = (result.low <= truth) & (truth <= result.high)
    return zip(names, *map(np.ravel, (truth, result.estimate, covered)), strict=True)


def at_both_rows(*quantities):
    return [f"{quantity} x={x}" for x in (0, 1) for quantity in quantities]


def coefficients(trial):
    """β in the units of z. A fit takes the SD of ε to be that of its link's distribution."""
    unit = trial.population.error_sd / LINK_SD[trial.link]
    truth = trial.population.coef(trial.train.X)
    estimate, se = unit * trial.model.coef_, unit * trial.model.coef_se_
    names = ["β", *(f"γ{k}" for k in range(1, len(truth)))]
    return zip(names, truth, estimate, np.abs(estimate - truth) <= CRITICAL * se, strict=True)


def beta(trial):
    yield next(coefficients(trial))


def null_effect(trial):
    """The model's own limits for a β of 0, which is the same in the units of every model."""
    return limits(["β"], 0.0, contrast(trial.model, trial.rows[:1], trial.rows[1:]))


def mean(trial):
    return limits(at_both_rows("mean"), trial.population.mean, trial.dist.mean_ci())


def mean_difference(trial):
    result = contrast(trial.model, trial.rows[:1], trial.rows[1:], "mean")
    return limits(["difference of means"], np.diff(trial.population.mean), result)


def paper_mean(trial):
    """With the symmetric limits of the paper."""
    found = trial.dist.mean_ci()
    margin = CRITICAL * found.se
    found = found._replace(low=found.estimate - margin, high=found.estimate + margin)
    return limits(at_both_rows("mean"), trial.population.mean, found)


def restricted_mean(trial, z):
    upper = trial.population.H(z)
    truth = trial.population.restricted_mean(upper)
    return limits(at_both_rows("restricted mean"), truth, trial.dist.mean_ci(upper=upper))


def cdf(trial, z=CDF_AT):
    y, truth = trial.population.cdf(z)
    return limits(at_both_rows("CDF"), truth, trial.dist.cdf_ci(y))


def quantile_names(q):
    return at_both_rows(*("median" if p == 0.5 else f"{p:.0%} quantile" for p in q))


def quantiles(trial, q=(0.5,)):
    return limits(quantile_names(q), trial.population.ppf(q), trial.dist[:, None].ppf_ci(q))


def paper_quantiles(trial, q=(0.5,)):
    """As in the paper, a CPM interpolates, and its limits stop at the data."""
    found, y = trial.dist[:, None].ppf_ci(q, interpolate=True), trial.train.y
    if isinstance(trial.model, CPMRegressor):
        found = found._replace(low=found.low.clip(min=y.min()), high=found.high.clip(max=y.max()))
    return limits(quantile_names(q), trial.population.ppf(q), found)


def finite_limits(trial):
    """Counts as covered if no limit of β, a median or a mean is infinite or 0."""
    found = trial.dist.ppf_ci(0.5), trial.dist.mean_ci()
    ends = np.r_[trial.model.coef_se_, np.ravel([(each.low, each.high) for each in found])]
    yield "finite", np.nan, np.nan, np.isfinite(ends).all() and ends.all()


def index(trial):
    result = probabilistic_index(trial.model, trial.rows[:1], trial.rows[1:])
    return limits(["index"], trial.population.index, result)


def mann_whitney(trial):
    x, y = trial.train.X[:, 0], trial.train.y
    result = ustats.mann_whitney(y[x == 1], y[x == 0])
    return limits(["Mann–Whitney"], trial.population.index, result)


def kendall(trial):
    """τ-a for an x that is Bernoulli(½), where half of the pairs tie, or normal like ε."""
    population, x = trial.population, trial.train.X[:, 0]
    tied = np.isin(x, (0, 1)).all()
    truth = population.index - 0.5 if tied else np.arctan(population.beta) * 2 / np.pi
    return limits(["τ-a"], truth, ustats.kendall_tau_a(x, trial.train.y))


def shift_test(trial):
    """A true model is "covered" where it is not rejected at 5%, and its p-values average ½."""
    p = diagnostics.shift_test(trial.model, trial.train.X, trial.train.y)["p"]
    names = [*(f"x{k}" for k in range(1, len(p))), "all"]
    return [(name, 0.5, value, value >= 0.05) for name, value in zip(names, p, strict=True)]


def ratio_test(trial, varying=False):
    """Test that the first covariate has no effect, or else that its effect does not vary."""
    X, y, other = trial.train.X, trial.train.y, clone(trial.model)
    if varying:
        fits = trial.model, other.set_params(varying=[0]).fit(X, y)
    else:
        fits = other.fit(X[:, 1:], y), trial.model
    p = likelihood_ratio_test(*fits).pvalue
    yield "test", 0.5, p, p >= 0.05


def median_error(trial, to_z):
    """The held-out RMSE of the median, in the units of z."""
    median = trial.model.predict_distribution(trial.test.X).median()
    yield "RMSE", np.nan, np.sqrt(np.mean((to_z(median) - trial.test.z) ** 2)), np.nan


def log_likelihood(trial):
    """Per held-out row, on the paper's cells: one for each distinct training value."""
    dist, edges = trial.model.predict_distribution(trial.test.X), np.unique(trial.train.y)[:-1]
    value = metrics.interval_log_likelihood(trial.test.y, dist, edges)
    yield "log-likelihood", np.nan, value, np.nan


def score(trial):
    yield "score", np.nan, trial.model.score(trial.test.X, trial.test.y), np.nan


def common_score(trial):
    """On the CPM's bins, also for a method that takes y as censored and so has its own."""
    edges = CPMRegressor().fit(trial.train.X, trial.train.y).bin_edges_
    dist = trial.model.predict_distribution(trial.test.X)
    yield "score", np.nan, metrics.interval_log_likelihood(trial.test.y, dist, edges), np.nan


def log_density(trial):
    if not isinstance(trial.model, CPMRegressor):
        value = metrics.log_density(trial.test.y, trial.model.predict_distribution(trial.test.X))
        yield "log density", trial.population.log_density(trial.test), value, np.nan


def seconds(trial):
    yield "seconds", np.nan, trial.seconds, np.nan
