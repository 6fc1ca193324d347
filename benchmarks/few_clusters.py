"""How often 5% tests reject a true null, and 95% limits miss, with few groups or clusters.

python -m benchmarks.few_clusters [groups | clusters | rows | places | resampled | cost] [samples]

y is logistic given its group, and is rounded to whole numbers. A group has 10 rows, or if groups
are unequal a log-normal number, of which nine in ten lie between 2 and 30.
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import sktransform as skt
from sktransform import CPMRegressor, MLTRegressor, ProbabilisticIndexModel, wald_test

from .timing import print_header, print_row

#: The rows on which a population's probabilities are computed.
NORMAL = np.polynomial.hermite_e.hermegauss(60)


def draw(rng, n_groups, treated, sd, unequal=False, slope=False):
    """Only ``treated``, ``a`` and ``b`` are constant within groups. No column has an effect."""
    sizes = np.maximum(8 * np.exp(0.8 * rng.normal(size=n_groups)), 2) if unequal else 10
    g = np.arange(n_groups).repeat(np.int64(sizes))
    X = pd.DataFrame(rng.normal(size=(n_groups, 2))[g], columns=["a", "b"])
    X = X.assign(treated=1.0 * (g < treated), time=rng.normal(size=len(g)), g=g)
    effects = sd * rng.normal(size=(2, n_groups))[:, g]
    return X, (effects[0] + slope * effects[1] / 2 * X.time + rng.logistic(size=len(g))).to_numpy()


def of_groups(rng, n_groups, sd, unequal, slope):
    X, y = draw(rng, n_groups, n_groups // 2, sd, unequal, slope)
    model = CPMRegressor(random={2: 1} if slope else 2)
    model.fit(X[["treated", "time", "g"]].to_numpy(), y.round())
    found = [rejects(model, own) for own in (0, 1, [0, 1])]
    return *found, abs(model.coef_[0]) > 1.959964 * model.coef_se_[0]


def of_clusters(rng, n_clusters, treated, unequal):
    X, y = draw(rng, n_clusters, treated, 1.3, unequal)
    y, few, many = y.round(), X[["treated", "time"]].to_numpy(), X[["treated", "a", "b"]].to_numpy()
    model, larger = (CPMRegressor().fit(own, y, clusters=X.g) for own in (few, many))
    index_model = ProbabilisticIndexModel().fit(few, y, clusters=X.g)
    tests = (model, 0), (model, 1), (larger, 1), (larger, [0, 1, 2]), (index_model, 0)
    return [rejects(*test) for test in tests]


def of_rows(rng, treated):
    X, y = np.c_[np.arange(100) < treated, rng.normal(size=100)], rng.logistic(size=100)
    weighted = CPMRegressor().fit(X, y, rng.uniform(1, 4, size=100))
    fits = weighted, ProbabilisticIndexModel().fit(X, y)
    return [rejects(model, column) for model in fits for column in (0, 1)]


def of_resampled(rng, n_clusters, treated):
    X, y = draw(rng, n_clusters, treated, 1.3)
    data = X[["treated", "time"]].to_numpy(), y.round()
    found = skt.bootstrap(CPMRegressor(), *data, clusters=X.g, n_resamples=399, random_state=0)
    return (found.low > 0) | (found.high < 0)


def rejects(model, columns):
    try:
        return wald_test(model, columns).pvalue < 0.05
    except ValueError:  # a test that is refused rejects nothing
        return False


def of_places(rng, Model, random, n_groups, treated):
    """For each call, whether its limits miss the truth. Its treatment does nothing."""
    X, y = draw(rng, n_groups, treated, 1.3)
    y = y.round() if Model is CPMRegressor else y
    X, clusters = X[["treated", "time", "g"][: 2 + random]], None if random else X.g
    make = partial(Model, random="g" if random else None)
    model = make().fit(X, y, clusters=clusters)
    sides = [X.assign(treated=arm) for arm in (0.0, 1.0)]
    rows = [side[:1].assign(time=0.0, **{"g": None} if random else {}) for side in sides]
    dist, above = model.predict_distribution(rows[1]), 1.5 if Model is CPMRegressor else 1.0
    again = make().fit(X.assign(time=X.time.where(X.index % 3 > 0, -X.time)), y, clusters=clusters)

    def misses(limits, truth):
        return not np.all((limits.low <= truth) & (truth <= limits.high))

    found = {
        "`summary`, `anova`, `effects`, a `contrast` of shifts": rejects(model, "treated"),
        "`pool`": skt.pool([model, again])["p"][0] < 0.05,
        "a `contrast` of means": misses(skt.contrast(model, *rows, "mean"), 0),
        "of medians": misses(skt.contrast(model, *rows, "quantile", 0.5), 0),
        "of averaged probabilities": misses(skt.contrast(model, *sides, "sf", 1, average=True), 0),
        "`probabilistic_index`": misses(skt.probabilistic_index(model, *rows), 0.5),
        "`cdf_ci` of a treated row": misses(
            dist.cdf_ci(1.0), expit(above - 1.3 * NORMAL[0]) @ NORMAL[1] / NORMAL[1].sum()
        ),
        "`mean_ci`": misses(dist.mean_ci(), 0),
        "`ppf_ci` of the median": misses(dist.ppf_ci(0.5), 0),
    }
    if random:
        table, reduced = model.summary(method="profile"), make().fit(X[["time", "g"]], y)
        found["profile limits"] = table["p"][0] < 0.05
        found["`likelihood_ratio_test`"] = skt.likelihood_ratio_test(reduced, model).pvalue < 0.05
        found["that of `summary`"] = table.likelihood_ratio.pvalue < 0.05
        found["limits of the SD"] = not table.random["low"][0] <= 1.3 <= table.random["high"][0]
    return found


def rates(trial, samples, *design):
    with warnings.catch_warnings(action="ignore"):
        seeds = np.random.SeedSequence(list(repr(design).encode())).spawn(samples)
        return pd.DataFrame([trial(np.random.default_rng(k), *design) for k in seeds]).mean()


def show(*cells):
    print_row(*(f"{own:.1%}" if isinstance(own, float) else own for own in cells))


def groups(samples):
    print_header("groups", "SD", "`random`", "treatment", "time", "both", 'treatment, `"model"`')
    designs = [(6, sd, unequal, False) for unequal in (False, True) for sd in (0, 0.5, 1.3, 4)]
    designs += [(6, sd, unequal, True) for unequal in (False, True) for sd in (0, 1.3)]
    designs += [(count, sd, True, False) for count in (10, 20) for sd in (0, 1.3)]
    for count, sd, unequal, slope in [*designs, (10, 1.3, True, True)]:
        names = f"{count}{' unequal' * unequal}", f"{sd}", "slope" if slope else "intercept"
        show(*names, *rates(of_groups, samples, count, sd, unequal, slope))


def clusters(samples):
    print_header("clusters", "treated", "treatment", "time", "a", "3 df", "treatment, index model")
    for count, treated in (6, 3), (10, 5), (10, 2), (30, 15), (30, 3):
        for unequal in False, True:
            found = rates(of_clusters, samples, count, treated, unequal)
            show(f"{count}{' unequal' * unequal}", treated, *found)


def rows(samples):
    print_header(
        "treated of 100",
        "sampling weights: treatment",
        "another column",
        "index model: treatment",
        "another column",
    )
    for treated in 3, 5, 10:
        show(treated, *rates(of_rows, samples, treated))


def places(samples):
    designs = {
        f"{name}, {Model.__name__[:3]}": (Model, *design)
        for name, design in {"6 groups": (True, 6, 3), "3 of 30 clusters": (False, 30, 3)}.items()
        for Model in (CPMRegressor, MLTRegressor)
    }
    columns = [rates(of_places, samples, *own) for own in designs.values()]
    table = pd.concat(columns, axis=1)
    print_header("call", *designs)
    for name, found in table.iterrows():
        show(name, *("" if np.isnan(rate) else rate for rate in found))


def resampled(samples):
    print_header("clusters", "treated", "treatment", "time")
    for count, treated in (10, 5), (30, 8), (30, 3):
        show(count, treated, *rates(of_resampled, samples, count, treated))


def cost(_):
    """CPU seconds of a fit with its Wald tests, and with limits for up to 10,000 rows."""
    print_header("clusters", "rows", "columns", "seconds", 'times `"sandwich"`', "with `cdf_ci`")
    for count, size, width in (10, 20, 3), (30, 3000, 10), (1000, 30, 30), (100_000, 3, 10):
        rng, g = np.random.default_rng(0), np.arange(count).repeat(size)
        X, y = np.c_[g < 3, rng.normal(size=(len(g), width - 1))], rng.normal(size=len(g))
        times = np.full((2, 2), np.inf)
        for k, covariance in [*enumerate(("auto", "sandwich"))] * 3:
            began = time.process_time()
            model = CPMRegressor(covariance=covariance).fit(X, y, clusters=g)
            skt.anova(model)
            fitted = time.process_time()
            model.predict_distribution(X[:: len(X) // 10_000 + 1]).cdf_ci(0.0)
            times[k] = np.minimum(times[k], np.array([fitted, time.process_time()]) - began)
        ratios = map("{:.1f}".format, times[0] / times[1])
        show(f"{count:,}", f"{len(g):,}", width, f"{times[0, 0]:.3f}", *ratios)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (groups, clusters, rows, places, resampled, cost)}
    for name in sys.argv[1:2] or tables:
        tables[name](int(sys.argv[2]) if sys.argv[2:] else 500)
        print()
