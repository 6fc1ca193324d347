"""The speed of the probabilistic index model and of the U-statistics, against their targets.

python -m benchmarks.rank_speed
"""

from functools import partial

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

from sktransform import ProbabilisticIndexModel, ustats

from .timing import Targets, peak_bytes, seconds


def simulate(n, p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    return X, X @ np.linspace(1, -0.5, p) + rng.logistic(size=n)


def fit(X, y):
    return ProbabilisticIndexModel().fit(X, y)


def regress_all_pairs(X, y):
    """The same coefficients, to the precision of its solver, with no standard errors."""
    i, j = np.triu_indices(len(y), 1)
    return LogisticRegression(C=np.inf, fit_intercept=False).fit(X[j] - X[i], y[j] > y[i])


def main():
    table = Targets()
    ours, theirs = (partial(method, *simulate(2_000, 3)) for method in (fit, regress_all_pairs))
    np.testing.assert_allclose(ours().coef_, theirs().coef_[0], atol=1e-3)
    peer = "logistic regression on all pairs"
    table.faster("PIM, 2,000 × 3", seconds(ours), peer, seconds(theirs), 50)

    small, large = (partial(fit, *simulate(n, 5)) for n in (10_000, 100_000))
    table.costs("PIM, 100,000 × 5", seconds(large), "10,000 × 5", seconds(small), 15)
    peak = peak_bytes(large) / 1e6
    table.row("PIM, 100,000 × 5", "peak memory", "", peak, "≤", 1_000, " MB")

    X, y = simulate(1_000_000, 1)
    x = X[:, 0]
    for own, scipys, samples, target in [
        (ustats.mann_whitney, stats.mannwhitneyu, (y[x > 0], y[x <= 0]), 3),
        (ustats.kendall_tau_a, stats.kendalltau, (x, y), 10),
    ]:
        ours, theirs = (seconds(partial(method, *samples)) for method in (own, scipys))
        work = f"`{own.__name__}`, 1,000,000 rows"
        table.costs(work, ours, f"SciPy's `{scipys.__name__}`", theirs, target)
    table.finish()


if __name__ == "__main__":
    main()
