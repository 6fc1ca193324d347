"""The calls of ``everything``, as (name, function), for the cases in which each has a meaning."""

import pickle
from copy import copy
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone

from sktransform import (
    BoostedRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    anova,
    bootstrap,
    compact,
    contrast,
    cross_val_distribution,
    diagnostics,
    effects,
    likelihood_ratio_test,
    metrics,
    plots,
    pool,
    predict_distribution,
    predict_interval,
    predict_quantiles,
    probabilistic_index,
    regularization_path,
    summary,
    ustats,
    wald_test,
)

#: Calls that only repeat or draw what every case times are made in these.
TYPICAL = "plain", "text", "sparse", "right-censored"


def has_limits(model):
    return hasattr(model, "coef_se_")


def calls_on_the_fit(case, model, X, y, options):
    yield "fit", lambda: model.fit(X, y, **options)
    yield "compact", lambda: compact(model)
    yield "pickle", lambda: pickle.loads(pickle.dumps(model))
    regressor = not isinstance(model, ProbabilisticIndexModel)
    if "lasso" in case:
        yield "regularization_path", lambda: regularization_path(model, X, y, 20)
    if case == "lasso":
        yield "PathDisplay", drawn(plots.PathDisplay, model, X, y, 5)
    if isinstance(model, BoostedRegressor):
        yield "contributions of 1,000 rows", lambda: model.contributions(X[:1000])
    if case == "plain" and not regressor:
        yield from calls_on_samples(X[:, 0], y)
    if not has_limits(model):
        return
    yield "summary", lambda: summary(model).to_frame()
    yield "wald_test", lambda: wald_test(model, 1)
    yield "anova", lambda: anova(model)
    yield "effects", lambda: effects(model, X)
    yield "pool", lambda: pool([copy(model) for _ in range(5)])
    if case in ("plain", "clusters", "random"):
        yield "bootstrap of 5", lambda: bootstrap(model, X, y, n_resamples=5, **options)
    if regressor:
        yield from calls_on_a_linear_fit(case, model, X, y, options)


def calls_on_a_linear_fit(case, model, X, y, options):
    if "random" not in case:
        yield "shift_test", lambda: diagnostics.shift_test(model, X, y, **options)
        weights = options.get("sample_weight")
        yield "score_residuals", lambda: diagnostics.score_residuals(model, X, y, weights)
    if case in ("plain", "right-censored", "entry") and X.shape[1] < 10:
        yield "profile limits", lambda: model.summary(method="profile")
    if case in ("plain", "text"):
        yield "cross_val_distribution", lambda: cross_val_distribution(model, X, y)
    if case == "plain":
        yield "compare_links", lambda: diagnostics.compare_links(model, X, y)
        reduced = clone(model).fit(X[:, 1:], y)
        yield "likelihood_ratio_test", lambda: likelihood_ratio_test(reduced, model)
    if "varying" in case:
        yield "varying_effect", lambda: diagnostics.varying_effect(model, 0, y)
        yield "VaryingEffectDisplay", drawn(plots.VaryingEffectDisplay, model, 0)
    if case in TYPICAL:
        yield "TransformationDisplay", drawn(plots.TransformationDisplay, model)
        yield "CDFDisplay", drawn(plots.CDFDisplay, model, X[:3])
        yield "ForestDisplay", drawn(plots.ForestDisplay, model, X)
        yield "EffectDisplay", drawn(plots.EffectDisplay, model, X, 0)
        yield "ResidualDisplay", drawn(plots.ResidualDisplay, model, X, y, 0)
        yield "QQDisplay", drawn(plots.QQDisplay, model, X, y)
        at = {"at": 1.0} if case == "right-censored" else {}
        yield "CalibrationDisplay", drawn(plots.CalibrationDisplay, model, X, y, **at)


def drawn(Display, *arguments, **options):
    """A display's data and artists, on axes that are never rendered."""
    return lambda: Display.from_estimator(*arguments, ax=Figure().subplots(), **options)


def calls_on_samples(x, y):
    yield "mann_whitney", lambda: ustats.mann_whitney(y[x < 0], y[x >= 0])
    yield "kendall_tau_a", lambda: ustats.kendall_tau_a(x, y)
    yield "u_statistic of 1,000 rows", lambda: ustats.u_statistic(np.maximum, y[:1000], degree=2)


def calls_on_rows(case, model, rows, outcome):
    if len(outcome) > 1 or not isinstance(model, ProbabilisticIndexModel):
        yield "score", lambda: model.score(rows, outcome)
    if has_limits(model):
        yield "contrast", lambda: contrast(model, rows, rows)
        yield "probabilistic_index", lambda: probabilistic_index(model, rows[:1], rows)
    if not (isinstance(model, MLTRegressor) and model.link == "cauchit"):
        yield "predict", lambda: model.predict(rows)
    if isinstance(model, ProbabilisticIndexModel):
        return
    yield "predict_distribution", lambda: predict_distribution(model, rows)
    dist = model.predict_distribution(rows)
    value, numbers = dist[0].median(), not isinstance(outcome, pd.Categorical)
    yield "predict_interval", lambda: predict_interval(model, rows)
    if hasattr(model, "transformation"):
        yield "transformation", lambda: model.transformation(value, rows)
    if case in TYPICAL:
        yield "predict_quantiles", lambda: predict_quantiles(model, rows, [0.1, 0.5, 0.9])
    yield from scores(case, outcome, dist, numbers)
    yield from calls_on_distribution(dist, value, numbers, has_limits(model))
    if "random" in case:
        population = model.predict_distribution(rows.assign(group=-1))
        limits = {"cdf_ci": [value], "ppf_ci": [0.5], "mean_ci": []}
        for name, call in methods_of(population, limits):
            yield f"{name} in new groups", call
    if case in TYPICAL:
        yield from kindred_calls(model, rows, dist, value)
    if has_limits(model) and len(outcome) > 1:
        yield from marginal_calls(model, rows, value, numbers)


def scores(case, outcome, dist, numbers):
    yield "residuals", lambda: diagnostics.probability_scale_residuals(outcome, dist)
    if len(outcome) > 1:
        yield "concordance", lambda: metrics.concordance(outcome, dist)
    if not numbers or outcome.dtype.names is None:
        yield "crps", lambda: metrics.crps(outcome, dist)
    if case == "right-censored" and len(outcome) > 1:
        yield "brier_score", lambda: metrics.brier_score(outcome, dist, at=1.0)
        yield "restricted crps", lambda: metrics.crps(outcome, dist, upper=1.0)
    if case in TYPICAL:
        yield "PIT", lambda: diagnostics.probability_integral_transform(outcome, dist, 0)
        yield "binned score", lambda: metrics.interval_log_likelihood(outcome, dist, [0.5, 1, 2])
    if case == "log":
        yield "log_density", lambda: metrics.log_density(outcome, dist)
        yield from methods_of(dist, {"pdf": [outcome], "logpdf": [outcome]})


def methods_of(dist, arguments):
    return ((name, partial(getattr(dist, name), *own)) for name, own in arguments.items())


def calls_on_distribution(dist, value, numbers, limits):
    methods = {name: [value] for name in ("cdf", "pmf", "hazard", "cumulative_hazard")}
    methods |= {"rvs": [], "isf": [0.1]}
    methods |= {"mean": [], "std": []} if numbers else {"level_probabilities": []}
    if limits:
        methods |= {"cdf_ci": [value], "hazard_ci": [value], "ppf_ci": [0.5]}
        methods |= {"mean_ci": []} if numbers else {}
    yield from methods_of(dist, methods)
    yield "median of the average", lambda: dist.average().median()
    if numbers:
        yield "restricted mean", lambda: dist.mean(upper=value)
        early = dist.median().min()
        yield "median given survival", lambda: dist.given(above=early).median()
        yield "mean given survival", lambda: dist.given(above=early).mean()


def kindred_calls(model, rows, dist, value):
    """Those that share nearly all their work with a call that every case makes."""
    methods = {name: [value] for name in ("sf", "logcdf", "logsf", "logpmf")}
    yield from methods_of(dist, methods | {"ppf": [0.1], "interval": [], "var": [], "support": []})
    if has_limits(model):
        yield "sf_ci", lambda: dist.sf_ci(value)
        yield "limits of the restricted mean", lambda: dist.mean_ci(upper=value)
        yield "limits given survival", lambda: dist.given(above=value).sf_ci(2 * value)
        yield "latent index", lambda: probabilistic_index(model, rows[:1], rows, latent=True)
        for of, at in ("mean", None), ("quantile", 0.5), ("cdf", value):
            yield f"contrast of each {of}", partial(contrast, model, rows[:1], rows, of, at)


def marginal_calls(model, rows, value, numbers):
    marginal = partial(contrast, model, rows, rows, average=True)
    yield "marginal risk", partial(marginal, of="sf", at=value)
    yield "marginal index", lambda: probabilistic_index(model, rows, rows, average=True)
    if numbers:
        yield "marginal median", partial(marginal, of="quantile", at=0.5)
        yield "marginal mean", partial(marginal, of="mean")
