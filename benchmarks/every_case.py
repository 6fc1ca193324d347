"""The cases of ``everything``. Each changes one thing from a plain logit fit to an array."""

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from sklearn.linear_model import LinearRegression

from sktransform import (
    BoostedRegressor,
    CalibratedRegressorCV,
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    censored,
    interval_censored,
)

LINKS = ["probit", "cloglog", "loglog", "cauchit"]


def cases(n, p):
    """(name, model, X, y, arguments of fit)"""
    rng = np.random.default_rng([n, p])
    X = rng.normal(size=(n, p))
    z = X @ np.full(p, p**-0.5) + rng.logistic(size=n)
    y, end, reach = np.exp(z / 3), np.exp(rng.normal(0.3, 0.6, n)), rng.random((2, n))
    labels = pd.cut(z, [-np.inf, -1, 0, 1, np.inf])
    outcomes = {
        "half zero": np.maximum(z, 0),
        "rounded": z.round(1),
        "labels": labels,
        "left-censored": censored(np.maximum(y, 0.7), left=y < 0.7),
        "right-censored": censored(np.minimum(y, end), event=y < end),
        "intervals": interval_censored(z - reach[0], z + reach[1]),
        "entry": censored(np.minimum(y, end), event=y < end, entry=np.minimum(y, end) * reach[0]),
    }
    frame = pd.DataFrame(X).add_prefix("x")
    text = frame.assign(x1=np.array(list("abcde"))[np.arange(n) % 5])
    factor = frame.assign(x1=pd.Categorical(np.arange(n) % min(100, n // 10)))
    containers = {"text": text, "polars": pl.from_pandas(text), "sparse": sparse.csr_array(X)}
    grouped = frame.assign(group=np.arange(n) // 10)
    shared = np.exp((z + rng.normal(size=n)[grouped.group]) / 3)
    sloped = shared * np.exp(X[:, 0] * rng.normal(size=n)[grouped.group] / 6)
    clusters = {"clusters": np.arange(n) // 4}
    for Model in CPMRegressor, MLTRegressor:
        yield "plain", Model(), X, y, {}
        yield from ((link, Model(link), X, y, {}) for link in LINKS)
        yield from ((name, Model(), X, outcome, {}) for name, outcome in outcomes.items())
        yield "data frame", Model(), frame, y, {}
        yield from ((name, Model(), table, y, {}) for name, table in containers.items())
        yield "100 levels", Model(), factor, y, {}
        yield "formula", Model(formula=". - x0 + rcs(x0, 4) * x1"), text, y, {}
        yield "strong signal", Model(), X, 1000 * X[:, 0] + z, {}
        yield "random", Model(random="group"), grouped, shared, {}
        yield "random slope", Model(random={"group": "x0"}), grouped, sloped, {}
        yield "lasso", Model(alpha=0.01, l1_ratio=0.9), X, y, {}
        yield "sparse lasso", Model(alpha=0.01, l1_ratio=0.9), containers["sparse"], y, {}
        yield "auto alpha", Model(alpha="auto"), X, y, {}
        yield "weights", Model(), X, y, {"sample_weight": 0.5 + reach[0]}
        yield "clusters", Model(), X, y, clusters
        yield "alpha", Model(alpha=0.01), X, y, {}
        yield "strata", Model(strata=0), np.c_[np.arange(n) % 4, X[:, 1:]], y, {}
        yield "scale", Model(scale=0), X, y, {}
        yield "offset", Model(offset=0), X, y, {}
        yield "varying", Model(varying=0), X, y, {}
        yield "two varying", Model(varying=[0, 1]), X, y, {}
    yield from ((w, MLTRegressor(warp=w), X, y, {}) for w in ("identity", "log"))
    for name, table in ("plain", X), ("text", text), ("sparse", containers["sparse"]):
        yield name, BoostedRegressor(random_state=0), table, y, {}
        yield name, ProbabilisticIndexModel(), table, y, {}
    yield "right-censored", BoostedRegressor(random_state=0), X, outcomes["right-censored"], {}
    for name, table in ("plain", X), ("data frame", frame), ("sparse", containers["sparse"]):
        yield name, CalibratedRegressorCV(LinearRegression()), table, y, {}
    yield "steps", CalibratedRegressorCV(LinearRegression(), basis="steps"), X, y, {}
    yield from ((k, ProbabilisticIndexModel(k), X, y, {}) for k in ("probit", "identity"))
    yield "clusters", ProbabilisticIndexModel(), X, y, clusters
