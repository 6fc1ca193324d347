"""How often limits and intervals cover, with 50 groups of 4 rows.

    python -m benchmarks.random_coverage [samples]

y is log-logistic given its group. Half of the groups are treated, and time runs within groups.
Intervals are for one more row of each training group, and for as many rows of new groups.
"""

import sys

import numpy as np
import pandas as pd

from sktransform import CPMRegressor, MLTRegressor

N_GROUPS, SIZE = 50, 4
BETA, SD, SLOPE_SD = np.array([0.5, 1.0]), 1.5, 0.7


def draw(rng, g, time, effects):
    X = pd.DataFrame({"time": time, "treated": g % 2, "g": g})
    shift = X[["time", "treated"]] @ BETA + effects[0, g] + effects[1, g] * time
    return X, np.exp((shift + rng.logistic(size=len(g))).to_numpy() / 4)


def one_sample(Model, slope, seed):
    rng, g = np.random.default_rng(seed), np.arange(2 * N_GROUPS)
    effects = np.array([[SD], [slope * SLOPE_SD]]) * rng.normal(size=(2, len(g)))
    X, y = draw(rng, g[:N_GROUPS].repeat(SIZE), np.tile(np.arange(SIZE), N_GROUPS), effects)
    model = Model(random={"g": "time"} if slope else "g").fit(X, y)
    covered = np.abs(model.coef_[:2] - BETA) < 1.959964 * model.coef_se_[:2]
    X, y = draw(rng, g, rng.integers(SIZE, size=len(g)), effects)
    low, high = model.predict_interval(X, 0.9).T
    return *covered, *((low <= y) & (y <= high)).reshape(2, -1).mean(axis=1)


if __name__ == "__main__":
    samples, missed = int(sys.argv[1]) if sys.argv[1:] else 1000, False
    print("| model | random | β of time | β of treatment | known groups | new groups |")
    print("| --- " * 6 + "|")
    for slope in False, True:
        for Model in CPMRegressor, MLTRegressor:
            shares = 100 * np.mean([one_sample(Model, slope, k) for k in range(samples)], axis=0)
            missed |= (np.abs(shares - [95, 95, 90, 90]) > 2).any()
            cells = (
                Model.__name__,
                "slope" if slope else "intercept",
                *map("{:.1f}%".format, shares),
            )
            print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit(int(missed))
