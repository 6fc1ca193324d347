"""Every scenario of every study."""

from functools import partial

import numpy as np
from scipy import special, stats

from . import measures as m
from . import outcomes as o
from .population import Population as P
from .population import (
    binary,
    binary_and_normal,
    binary_and_six,
    normal,
    ten_rows_and_normal,
    three_in_ten,
    uniform,
)
from .run import Scenario

LOGISTIC = stats.logistic(scale=3**0.5 / np.pi)  # of variance 1
GOMPERTZ = stats.gumbel_l()
TWO = partial(P, binary_and_normal)

BOTH = ("CPM", "default MLT")
THREE = ("CPM", "MLT 10", "default MLT")
FOUR = ("CPM", "MLT 5", "MLT 10", "default MLT")
CLUSTERED = ("CPM sandwich", "default MLT sandwich", "index model sandwich", "CPM plain sandwich")
WEIGHTED = ("CPM sampling", "default MLT sampling", "index model sampling", "CPM counts")
HELD_OUT = (m.log_likelihood, m.score)
ALL = (m.beta, m.paper_mean, m.cdf, m.paper_quantiles, *HELD_OUT)
WITH_TAILS = (m.beta, m.paper_mean, m.cdf, partial(m.paper_quantiles, q=(0.1, 0.5, 0.8)), *HELD_OUT)
AS_REPORTED = (m.beta, m.mean, m.cdf, m.quantiles, m.index)
THREE_QUANTILES = partial(m.quantiles, q=(0.1, 0.5, 0.9))
IN_SMALL = (m.beta, THREE_QUANTILES, m.mean, m.mean_difference, m.finite_limits)
SIZES, LEVELS = (50, 100, 500, 1000), (5, 10, 20, 50)
FROM_20 = (20, 100, 1000)

CONTINUOUS = {
    "z": o.identity,
    "exp(z)": np.exp,
    "exp(2z)": lambda z: np.exp(2 * z),
    "χ²₅": o.chi_square,
    "t₂": o.student,
    "expit(2z)": lambda z: special.expit(2 * z),
    "−exp(−z)": lambda z: -np.exp(-z),
    "z + 3 tanh(2z)": o.wavy,
    "z³": lambda z: z**3,
}
TIED = {"half zero": o.zero_below(0.5)} | {f"{k} levels": o.levels(k, 2**0.5) for k in LEVELS}
SMALL_SAMPLES = {
    "χ²₅": (P(), "probit"),
    "20 + z, logit link": (P(H=lambda z: 20 + z, error=LOGISTIC), "logit"),
    "z + 3 tanh(2z)": (P(H=o.wavy), "probit"),
} | {f"log-normal, σ = {sigma}": (P(H=o.log_normal(sigma)), "probit") for sigma in (0.5, 1, 2)}
#: How rows are hidden, and a z that this hides.
HIDDEN = {
    "below a detection limit": (o.one_limit, 0.25),
    "past the follow-up": (o.short_follow_up, 1.0),
    "between visits": (o.common_visits, 0.5),
}
NULL = partial(TWO, beta=0.0)

# fmt: off
#    name                       sizes     replications, population, methods, measures, link
TABLE = {
  "scale": [
    *((name,                    [1000],   100,    TWO(H=H), THREE, (m.coefficients, m.log_density))
      for name, H in CONTINUOUS.items()),
    *((name,                    [1000],   100,    TWO(H=H), THREE, (m.coefficients,))
      for name, H in TIED.items()),
    *((name,                    [100],    100,    TWO(H=H, held_out=1000), BOTH,
                                (m.score, m.log_density)) for name, H in CONTINUOUS.items()),
    *((name,                    [100],    100,    TWO(H=H, held_out=1000), BOTH, (m.score,))
      for name, H in TIED.items()),
    *((name,                    [30],     100,    TWO(H=H, held_out=1000), ("default MLT",),
                                (m.log_density,)) for name, H in CONTINUOUS.items()),
  ],
  "signal": [
    *((f"y = {b}x + ε",         [2000],   100,    P(normal, b, H=o.identity),
                                ("linear", "default MLT"),
                                (m.beta, partial(m.median_error, to_z=o.identity)))
      for b in (1, 10, 100, 1000)),
    *((f"log y = {b}x + ε",     [2000],   100,    P(normal, b, H=np.exp),
                                ("log-linear", "default MLT"),
                                (m.beta, partial(m.median_error, to_z=np.log)))
      for b in (1, 3, 10)),
  ],
  "coverage": [
    ("exact",                   [500],    5000,   P(), BOTH, AS_REPORTED),
    ("three detection limits",  [500],    5000,   P(observe=o.three_limits), BOTH, (m.beta,)),
    ("40% right-censored",      [500],    5000,   P(observe=o.right_censored), BOTH, (m.beta,)),
    ("intervals one SD wide",   [500],    5000,   P(observe=o.unit_intervals), BOTH, (m.beta,)),
    ("100 clusters of five",    [500],    5000,   P(cluster_size=5),
                                (*BOTH, "CPM sandwich", "default MLT sandwich"), (m.beta,)),
    *((f"{k} clusters of 20",   [20 * k], 5000,   P(three_in_ten, beta=0.0, cluster_size=20),
                                CLUSTERED, (m.null_effect,)) for k in (10, 15, 30)),
    ("survey weights",          [500],    5000,   P(beta=0.0, weighted=True), WEIGHTED,
                                (m.null_effect,)),
    *((name,                    FROM_20,  1000,   population, BOTH, IN_SMALL, link)
      for name, (population, link) in SMALL_SAMPLES.items()),
    *((name,                    FROM_20,  1000,   P(observe=observe), ("CPM",),
                                (m.quantiles, m.mean, partial(m.restricted_mean, z=1.0),
                                 partial(m.cdf, z=z))) for name, (observe, z) in HIDDEN.items()),
  ],
  "ratio": [
    ("continuous",              [50, 500], 1000,  NULL(), BOTH, (m.ratio_test,)),
    ("lumpy, logit link",       [500],    1000,   NULL(H=o.lumpy, error=LOGISTIC), BOTH,
                                (m.ratio_test,), "logit"),
    ("ten levels",              [500],    1000,   NULL(H=TIED["10 levels"]), BOTH, (m.ratio_test,)),
    ("right-censored",          [500],    1000,   NULL(observe=o.right_censored), BOTH,
                                (m.ratio_test,)),
    ("strong signal",           [500],    1000,   NULL(H=o.identity, error=stats.norm(0, 0.01)),
                                BOTH, (m.ratio_test,)),
    ("a varying effect",        [500],    1000,   TWO(), ("default MLT",),
                                (partial(m.ratio_test, varying=True),)),
  ],
  "ranks": [
    ("probit link",             [200],    5000,   TWO(), ("index model",), (m.index,)),
    ("logit link",              [200],    5000,   TWO(error=GOMPERTZ), ("index model",), (m.index,),
                                "logit"),
    ("identity link",           [200],    5000,   P(H=o.levels(5)), ("index model",), (m.index,),
                                "identity"),
    ("two groups",              [200],    5000,   P(), ("U-statistic",), (m.mann_whitney,)),
    ("two groups, five levels", [200],    5000,   P(H=o.levels(5)), ("U-statistic",),
                                (m.mann_whitney, m.kendall)),
    ("normal x",                [200],    5000,   P(normal), ("U-statistic",), (m.kendall,)),
  ],
  "shift": [
    ("continuous",              [500],    5000,   TWO(), BOTH, (m.shift_test,)),
    ("continuous, logit link",  [500],    5000,   TWO(error=LOGISTIC), BOTH, (m.shift_test,),
                                "logit"),
    ("five levels",             [500],    5000,   TWO(H=TIED["5 levels"]), BOTH, (m.shift_test,)),
    ("right-censored",          [500],    5000,   TWO(observe=o.right_censored), BOTH,
                                (m.shift_test,)),
    ("n = 100, x1 set in ten",  [100],    5000,   P(ten_rows_and_normal), BOTH, (m.shift_test,)),
  ],
  "paper": [
    ("primary",                 SIZES,    10_000, P(), FOUR, WITH_TAILS),
    ("Table 1",                 SIZES,    10_000, P(H=o.identity), (*THREE, "linear"), (m.beta,)),
    ("order 15",                [1000],   10_000, P(), ("MLT 15",), (m.paper_quantiles,)),
    ("β = 0",                   SIZES,    1000,   P(beta=0.0), THREE, ALL),
    ("β = 0.5",                 SIZES,    1000,   P(beta=0.5), THREE, ALL),
    ("X Bernoulli(0.3)",        SIZES,    1000,   P(partial(binary, p=0.3)), THREE, ALL),
    ("X uniform",               SIZES,    1000,   P(uniform), THREE, ALL),
    ("X normal",                SIZES,    1000,   P(normal), THREE, ALL),
    ("ε logistic",              SIZES,    1000,   P(error=LOGISTIC), THREE, ALL, "logit"),
    ("ε Gompertz",              SIZES,    1000,   P(error=GOMPERTZ), THREE, ALL, "cloglog"),
    ("Z independent",           SIZES,    1000,   TWO(), THREE, ALL),
    ("Z dependent",             SIZES,    1000,   P(partial(binary_and_normal, dependence=1.0)),
                                THREE, ALL),
    ("six Z",                   SIZES,    1000,   P(binary_and_six), THREE, ALL),
    ("H identity",              SIZES,    1000,   P(H=o.identity), (*THREE, "linear"), ALL),
    ("H exp",                   SIZES,    1000,   P(H=np.exp), (*THREE, "log-linear"), ALL),
    ("H logistic",              SIZES,    1000,   P(H=o.logistic), THREE, ALL),
    ("normal as logit",         SIZES,    1000,   P(), THREE, ALL, "logit"),
    ("logistic as probit",      SIZES,    1000,   P(error=LOGISTIC), THREE, ALL),
    ("Gompertz as probit",      SIZES,    1000,   P(error=GOMPERTZ), THREE, ALL),
    ("Gompertz as loglog",      SIZES,    1000,   P(error=GOMPERTZ), THREE, ALL, "loglog"),
    ("detection limit",         SIZES,    1000,   P(H=o.zero_below(0)), (*THREE, "MLT 10 censored"),
                                (m.beta, m.paper_mean, m.cdf, m.log_likelihood, m.common_score)),
    *((f"{k} categories",       SIZES,    1000,   P(H=o.levels(k)), FOUR, (m.beta, *HELD_OUT))
      for k in LEVELS),
  ],
  "timing": [
    ("primary",       (*SIZES, 10_000),   100,    P(), FOUR, (m.seconds,)),
  ],
}
# fmt: on

#: The default MLT takes several times as long as the other methods. In these studies it runs on
#: only the first samples: so many, in place of so many.
FEWER = {
    "coverage": {5000: 2000},
    "shift": {5000: 2000},
    "paper": {10_000: 1000, 1000: 200},
}


def _scenario(study, name, n, replications, population, methods, *rest):
    fewer = FEWER.get(study, {}).get(replications, replications)
    at_most = {method: fewer for method in methods if method.startswith("default MLT")}
    return Scenario(name, n, replications, population, methods, *rest, at_most=at_most)


STUDIES = {
    study: [_scenario(study, name, n, *rest) for name, sizes, *rest in rows for n in sizes]
    for study, rows in TABLE.items()
}
