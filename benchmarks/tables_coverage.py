"""Whether the default MLT's profile limits, anova and AIC hold, beside the CPM's.

python -m benchmarks.tables_coverage [SAMPLES]
"""

import sys

import numpy as np

from sktransform import CPMRegressor, MLTRegressor, anova

#: The effect of x0 and the shape of y. x1 has no effect, and the error is normal.
SETTINGS = {
    "exp z": (1.0, np.exp),
    "sinh z": (1.0, np.sinh),
    "z + 3 tanh 2z": (1.0, lambda z: z + 3 * np.tanh(2 * z)),
    "z, strong effect": (5.0, lambda z: z),
}


def draw(rng, n, effect, shape):
    X = rng.normal(size=(n, 2))
    return X, shape(effect * X[:, 0] + rng.normal(size=n))


def one_sample(rng, n, effect, shape):
    X, y = draw(rng, n, effect, shape)
    found, models = {}, {"CPM": CPMRegressor("probit"), "MLT": MLTRegressor("probit")}
    for name, model in models.items():
        table = model.fit(X, y).summary(method="profile")
        found[f"{name} profile covers"] = table["low"][0] < effect < table["high"][0]
    wald = model.summary()
    found["MLT Wald covers"] = wald["low"][0] < effect < wald["high"][0]
    found["profile rejects"] = table["p"][1] < 0.05
    tests = anova(MLTRegressor("probit", varying=1).fit(X, y)).to_frame()
    found["anova rejects, varying"] = tests.p["x1"] < 0.05
    found["AIC keeps x1"] = table.aic < MLTRegressor("probit").fit(X[:, :1], y).summary().aic
    return found


def main(samples):
    rng, header = np.random.default_rng(0), None
    for n in 50, 200:
        for name, setting in SETTINGS.items():
            results = [one_sample(rng, n, *setting) for _ in range(samples)]
            if header is None:
                header = ["y", "n", *results[0]]
                print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
            shares = [f"{100 * np.mean([own[key] for own in results]):.1f}" for key in header[2:]]
            print(f"| {name} | {n} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
