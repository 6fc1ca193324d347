"""Cross-validation, with the same tuning inside each fold for every model."""

import time
from dataclasses import dataclass
from itertools import islice

import numpy as np
from joblib import Parallel, delayed
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from . import scores
from .data import load
from .models import candidates


@dataclass(frozen=True)
class Effort:
    rows: int = 10_000
    folds: int = 5
    trees: int = 100
    rounds: int = 1000


QUICK = Effort(rows=150, folds=2, trees=3, rounds=3)


def encoder(splines):
    numbers = SplineTransformer(knots="quantile") if splines else StandardScaler()
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
        sparse_threshold=0,
    )


def predict(model, X):
    """No outcome here is negative, and every model gets to know that."""
    return np.maximum(model.quantiles(X), 0)


def tuned(settings, X, y):
    """The setting with the lowest CRPS on a fifth of the rows, fitted again to all of them."""
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, random_state=0)

    def loss(model):
        model.fit(X_fit, y_fit, (X_held, y_held))
        return scores.crps(y_held, predict(model, X_held)).mean()

    best = min(settings, key=loss)
    best.fit(X, y, None)
    return best


def run_fold(model, X, y, train, test, effort):
    """The scores of the test rows, and the processor time that went into predicting them."""
    family, _, splines = model.partition("+")
    with threadpool_limits(1):
        start = time.process_time()
        columns = encoder(splines)
        settings = candidates(family, effort.trees, effort.rounds)
        best = tuned(settings, columns.fit_transform(X.iloc[train]), y[train])
        quantiles = predict(best, columns.transform(X.iloc[test]))
        seconds = time.process_time() - start
    return scores.by_row(y[test], quantiles) | {"seconds": [seconds]}


def cross_validate(data, models, effort, n_jobs):
    """Yields each (data set, model) with its scores by row and its times by fold."""
    loaded = {name: load(name, effort.rows) for name in data}
    pairs = [(name, model) for name in data for model in models]
    tasks = [
        delayed(run_fold)(model, *loaded[name], *split, effort)
        for name, model in pairs
        for split in KFold(effort.folds).split(loaded[name][1])
    ]
    done = iter(tqdm(Parallel(n_jobs, return_as="generator")(tasks), total=len(tasks), unit="fold"))
    for pair in pairs:
        folds = list(islice(done, effort.folds))
        yield pair, {key: np.concatenate([fold[key] for fold in folds]) for key in folds[0]}
    next(done, None)  # lets the progress bar end
