"""Which fits a likelihood ratio compares, and which roles one column can have together."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from sktransform import CPMRegressor, MLTRegressor, likelihood_ratio_test
from sktransform._inference.likelihood_ratio import leverage

RNG = np.random.default_rng(3)
X = pd.DataFrame(RNG.normal(size=(200, 3)), columns=["a", "b", "c"])
X = X.assign(arm=RNG.choice(["p", "q", "r"], 200), twin=2 * X.a + 1)
Y = (X.b + X.c + np.sin(2 * X.a) + RNG.logistic(size=200) * np.exp(X.c / 2)).to_numpy()
LEVELS = np.digitize(Y, [-2, -1, 0, 1, 2])


def cpm(formula, y=LEVELS, rows=slice(None), **roles):
    return CPMRegressor(formula=formula, **roles).fit(X.iloc[rows], y[rows])


@pytest.mark.parametrize(
    ("reduced", "full", "df"),
    [
        ({"formula": "a"}, {"formula": "rcs(a, 4)"}, 2),
        ({"formula": "I(a + b)"}, {"formula": "twin + b"}, 1),
        ({"formula": "I(arm == 'q')"}, {"formula": "arm"}, 1),
        ({"formula": "a + b", "offset": "b"}, {"formula": "a + b"}, 1),
        ({"formula": "b", "offset": "b"}, {"formula": "a + b", "offset": "b"}, 1),
        ({"formula": "a", "strata": "arm"}, {"formula": "a + b", "strata": "arm"}, 1),
        ({"formula": "b", "scale": "a"}, {"formula": "b", "scale": ["twin", "c"]}, 1),
        ({"formula": "arm", "scale": "arm"}, {"formula": "arm", "varying": "arm"}, 6),
    ],
    ids=str,
)
def test_true_nestings_pass_in_any_order_of_rows(reduced, full, df):
    test = likelihood_ratio_test(cpm(**reduced), cpm(**full))
    assert test.df == df
    shuffled = cpm(rows=np.random.default_rng(0).permutation(200), **full)
    assert_allclose(likelihood_ratio_test(cpm(**reduced), shuffled), test, rtol=1e-6)


def test_rows_that_are_sorted_by_a_tied_y_may_differ_in_order():
    one, other = np.lexsort((X.a, LEVELS)), np.lexsort((X.b, LEVELS))
    assert likelihood_ratio_test(cpm("a", rows=one), cpm("a + b", rows=other)).df == 1


def test_a_line_lies_within_a_spline_of_float32():
    year = (2000 + 5 * X[["a"]]).to_numpy()
    spline = make_pipeline(SplineTransformer(include_bias=False), CPMRegressor())
    spline.fit(year.astype(np.float32), Y)
    assert likelihood_ratio_test(CPMRegressor().fit(year, Y), spline).df == 5


@pytest.mark.parametrize(
    ("reduced", "full", "lack"),
    [
        ({"formula": "a"}, {"formula": "b + c"}, "shift by 'a'"),
        ({"formula": "rcs(a, 3)"}, {"formula": "rcs(a, 5) + b"}, r"shift by .rcs\(a, 3\)"),
        ({"formula": "a", "offset": "a"}, {"formula": "b + c"}, "offset"),
        ({"formula": "a"}, {"formula": "a + b + c + arm", "offset": "a"}, "shift by 'a'"),
        ({"formula": "a", "scale": "a"}, {"formula": "a + b + c"}, "scale by 'a'"),
        ({"formula": "a + b", "scale": "a"}, {"formula": "a + b + c", "varying": "a"}, "scale"),
        ({"formula": "a", "varying": "a"}, {"formula": "a + b", "varying": "b"}, "varying effect"),
    ],
    ids=str,
)
def test_a_larger_fit_that_lacks_something_is_refused(reduced, full, lack):
    with pytest.raises(ValueError, match=f"not nested.*{lack}"):
        likelihood_ratio_test(cpm(**reduced), cpm(**full))


def test_a_missing_column_is_seen_in_shuffled_rows_and_a_lower_order_too():
    with pytest.raises(ValueError, match="shift by 'a'"):
        likelihood_ratio_test(cpm("a", Y), cpm("b + c", Y, slice(None, None, -1)))
    fits = (
        MLTRegressor(order=order, warp="identity", formula=formula).fit(X, Y)
        for order, formula in [(3, "a"), (2, "a + b + c")]
    )
    with pytest.raises(ValueError, match="the order of the first"):
        likelihood_ratio_test(*fits)


@pytest.mark.parametrize(
    ("formula", "varying", "scale"),
    [("a + b", "a", ["b", "a"]), ("a", "a", "twin"), ("rcs(a, 3)", "rcs(a, 3)", "twin")],
)
def test_a_scale_that_a_varying_effect_repeats_is_refused(Model, formula, varying, scale):
    with pytest.raises(ValueError, match=r"Column '(a|twin)' is in scale.*Choose one"):
        Model(formula=formula, varying=varying, scale=scale).fit(X, Y)


def test_the_level_holds_where_other_columns_all_but_determine_y(rng):
    tests = []
    for _ in range(50):
        x = rng.normal(size=(100, 6))
        y = 30 * x[:, 0] + rng.normal(size=100)
        fits = (CPMRegressor("probit").fit(own, y) for own in (x[:, :1], x[:, :6]))
        tests.append(likelihood_ratio_test(*fits))
    statistic, df, p = np.transpose(tests)
    assert np.mean(statistic / df) > 1.3
    assert 0.85 < np.mean(stats.chi2.isf(p, df) / df) < 1.2
    assert str(tests[0]).endswith("with Bartlett's correction")


def test_summary_has_the_corrected_test_of_all_columns(rng):
    x, y = rng.normal(size=(12, 1)), rng.normal(size=12)
    full = CPMRegressor().fit(x, y)
    test = likelihood_ratio_test(CPMRegressor().fit(0 * x, y), full)
    assert test.pvalue > stats.chi2.sf(test.statistic, 1)
    assert str(test) in str(full.summary())


def test_the_probed_leverage_is_the_whole_trace(rng):
    x = rng.normal(size=(300, 1))
    y = 60 * x[:, 0] + rng.normal(size=300)
    model = CPMRegressor("probit").fit(x, y)
    fit = model._report._again()
    derivatives, units = fit.step.derivatives, np.eye(300)
    cross = fit.step.face.design.cross(derivatives.cross[0], units)
    taken = np.sum(cross * fit.step.information.block.solve(cross))
    assert_allclose(leverage(fit), taken / derivatives.predictor_information.sum(), rtol=0.01)


def test_a_strong_column_that_is_itself_tested_needs_no_correction(rng):
    x = rng.normal(size=(100, 2))
    y = 30 * x[:, 1] + rng.normal(size=100)
    statistic, df, p = likelihood_ratio_test(*(CPMRegressor().fit(x[:, :k], y) for k in (1, 2)))
    assert_allclose(p, stats.chi2.sf(statistic, df))


def test_the_allowance_for_few_groups_does_not_depend_on_the_order_of_tied_rows():
    table, y = X.assign(site=np.arange(200) % 8, urban=np.arange(200) % 8 < 3), Y > 0

    def fit(formula, rows=slice(None)):
        return CPMRegressor(formula=formula, random="site").fit(table.iloc[rows], y[rows])

    reduced, rows = fit("b"), np.random.default_rng(0).permutation(200)
    expected = likelihood_ratio_test(reduced, fit("b + urban"))
    assert_allclose(likelihood_ratio_test(reduced, fit("b + urban", rows)), expected, rtol=1e-6)
