"""The linear models on real data as numbers: under every link, and after unpenalised splines."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from sktransform import CPMRegressor, metrics

from .real_frames import complete

#: Text with more values than this is left out.
MOST_LEVELS = 12


def as_matrix(frame, outcome):
    """X with dummies for its text, and y."""
    frame = complete(frame, outcome)
    numbers = frame.select_dtypes("number").columns
    frame = frame[[c for c in frame if c in numbers or frame[c].nunique() <= MOST_LEVELS]]
    return pd.get_dummies(frame.drop(columns=outcome), dtype=float), frame[outcome]


def check_real(model, X, y):
    """Fit to four rows in five, use every kind of output on the rest, and say how it ended."""
    held_out = np.arange(len(y)) % 5 == 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model.fit(X[~held_out], y[~held_out])
    assert model.converged_ or "maximum:" in str(caught[0].message), caught[0].message
    X, y = X[held_out][:500], y[held_out][:500]
    dist = model.predict_distribution(X)
    outputs = [model.score(X, y), model.summary()["coef"], *dist.interval(0.99)]
    outputs += [dist.cdf_ci(y).estimate, dist.ppf_ci(0.5).estimate]
    if isinstance(model, CPMRegressor) or model.link != "cauchit":
        outputs += [dist.mean_ci().estimate, dist.std(), metrics.crps(y, dist)]
    assert all(np.isfinite(values).all() for values in outputs)
    return "converged" if model.converged_ else "no maximum"


def check_splines(model, X, y):
    """With splines and no penalty, a held-out mean that lies far beyond y comes with a warning."""
    X, held_out = X.astype(float).rename(columns=str), np.arange(len(y)) % 5 == 0
    columns = [name for name in X if X[name].nunique() > 6]
    splines = make_column_transformer((SplineTransformer(), columns), remainder="passthrough")
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        pipeline = make_pipeline(splines, model).fit(X[~held_out], y[~held_out])
    if not model.converged_:
        return "no maximum"
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        means = pipeline.predict(X[held_out])
    if caught:
        return "warned"
    beyond = max(means.max() - y.max(), y.min() - means.min()) / (y.max() - y.min())
    assert beyond < 100, f"a mean lies {beyond:.3g} ranges beyond y, without a warning"
    return "within one range" if beyond < 1 else "within 100 ranges"
