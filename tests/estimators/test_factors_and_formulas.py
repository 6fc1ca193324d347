"""The estimators on raw frames, against the same fits on encoded columns."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from reference_cases import DATA
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import cross_val_score

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    bootstrap,
    compact,
    contrast,
    diagnostics,
    plots,
    probabilistic_index,
    wald_test,
)

y = DATA.y.to_numpy()
X = pd.DataFrame(
    {"age": 50 + 10 * DATA.x2, "arm": ["b", "c", "a"] * 100, "sex": np.where(DATA.x1, "m", "f")}
)
CODED = np.c_[X.age, X.arm == "b", X.arm == "c", X.sex == "m"]
every_model = pytest.mark.parametrize(
    "Linear", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel]
)


@every_model
@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_its_encoded_array(Linear, Frame):
    model, coded = Linear().fit(Frame(X.to_dict("list")), y), Linear().fit(CODED, y)
    assert (
        model.coef_names_.tolist() == model.summary().names == ["age", "arm[b]", "arm[c]", "sex[m]"]
    )
    assert coded.coef_names_.tolist() == ["x0", "x1", "x2", "x3"]
    assert_allclose(model.coef_cov_, coded.coef_cov_, rtol=1e-6)
    assert_allclose(model.predict(X), coded.predict(CODED))
    assert_allclose(model.predict(X[1:2]), coded.predict(CODED[1:2]))


def test_numbered_categories_and_intervals_are_levels():
    bands = pd.DataFrame({"age": pd.cut(X.age, [0, 50, 100])})
    assert CPMRegressor().fit(bands, y).coef_names_.tolist() == ["age[(50, 100]]"]
    model = CPMRegressor().fit(pd.DataFrame({"stage": pd.Categorical([2, 3, 1] * 100)}), y)
    assert_allclose(model.coef_, CPMRegressor().fit(CODED[:, 1:3], y).coef_)


@every_model
def test_no_covariates(Linear):
    model = Linear(formula="1").fit(X, y)
    assert model.coef_.shape == (0,)
    assert "rows" in str(model.summary())
    assert np.ptp(model.predict(X)) == 0
    if Linear is CPMRegressor:
        assert_allclose(model.predict(X[:1]), y.mean())


def test_a_penalty_treats_all_levels_alike(Model):
    model = Model(alpha=0.1).fit(X, y)
    renamed = X.replace({"arm": {"a": "z"}})
    assert_allclose(Model(alpha=0.1).fit(renamed, y).predict(renamed), model.predict(X), rtol=1e-6)


def test_a_slight_ridge_compares_each_level_with_the_mean_of_all(Model):
    plain, ridged = Model().fit(X, y), Model(alpha=1e-9).fit(X, y)
    centring = np.zeros((6, 4))
    centring[0, 0], centring[4:, 3] = 1, [-1 / 2, 1 / 2]
    centring[1:4, 1:3] = np.eye(3)[:, 1:] - 1 / 3
    assert_allclose(ridged.coef_, centring @ plain.coef_, atol=1e-5)
    assert_allclose(ridged.coef_cov_, centring @ plain.coef_cov_ @ centring.T, atol=1e-7)
    assert_allclose(ridged.summary()["z"][-1], plain.summary()["z"][-1], rtol=1e-4)
    assert "compared with their mean" in str(ridged.summary())
    assert "compared with their mean" not in str(plain.summary())


@pytest.mark.parametrize(
    ("formula", "factor"),
    [(None, {"sex": 0}), (None, [1, 1, 0]), ("age + arm + C(sex)", pd.Series({"sex": 0}))],
)
def test_a_factor_that_the_penalty_spares_keeps_its_reference(formula, factor):
    spared = CPMRegressor(formula=formula, alpha=1e6, penalty_factor=factor).fit(X, y)
    alone = CPMRegressor().fit(X[["sex"]], y)
    assert len(spared.coef_) == 5
    assert_allclose(spared.coef_[-1:], alone.coef_, rtol=1e-4)
    assert_allclose(spared.coef_se_[-1:], alone.coef_se_, rtol=1e-4)


@pytest.mark.parametrize("formula", ["rcs(age, 4) * sex + arm", "bs(age, df=5) + scale(age):sex"])
def test_weights_are_copies(formula):
    counts = np.where(X.arm == "a", 0, 1 + 3 * (X.age > 55))
    rows = np.repeat(np.arange(300), counts)
    weighted = CPMRegressor(formula=formula, weight_type="counts").fit(X, y, counts)
    copied = CPMRegressor(formula=formula).fit(X.iloc[rows], y[rows])
    assert_array_equal(weighted.coef_names_, copied.coef_names_)
    assert_allclose(weighted.coef_, copied.coef_, rtol=1e-6)


def test_the_scale_of_sampling_weights_moves_no_knot():
    model, weights = CPMRegressor(formula="rcs(age)", weight_type="sampling"), 1 + 3 * (X.age > 55)
    assert_allclose(model.fit(X, y, weights).coef_, model.fit(X, y, weights / 7).coef_, rtol=1e-6)


@every_model
def test_an_unseen_level_has_the_average_effect_and_no_limits(Linear):
    model, new = Linear().fit(X, y), X.iloc[[0] * 4].assign(arm=list("abcz"))
    with pytest.warns(UserWarning, match="training lacked: 'z'"):
        gaps, index = contrast(model, X[:1], new), probabilistic_index(model, X[1:2], new)
    assert_allclose(gaps.estimate[3], gaps.estimate[:3].mean())
    assert np.isnan([gaps.low, index.low]).tolist() == [[False] * 3 + [True]] * 2
    if Linear is not ProbabilisticIndexModel:
        with pytest.warns(UserWarning, match="training lacked"):
            dist = model.predict_distribution(new)
        for limits in dist.mean_ci(), dist.cdf_ci(np.median(y)), dist.ppf_ci(0.5):
            assert np.isfinite(limits.estimate).all()
            assert np.isnan(limits.low).tolist() == [False] * 3 + [True]


def test_roles_take_terms():
    levels = DATA.y_ordinal
    model = CPMRegressor(formula="age + arm", strata="sex", varying="arm", scale="age")
    coded = CPMRegressor(strata=3, varying=[1, 2], scale=0).fit(CODED, levels)
    assert_allclose(model.fit(X, levels).coef_, coded.coef_[:3])
    assert_allclose(wald_test(model, [1, 2]), wald_test(coded, [1, 2]))
    assert {"Strata: sex", "Varying: arm[b], arm[c]"} < {*model.summary().header}
    effect = diagnostics.varying_effect(model, "arm[c]", 2, "m")
    assert_allclose(effect, diagnostics.varying_effect(coded, 2, 2, 1))


def test_a_column_can_act_on_the_scale_alone(rng):
    frame = pd.DataFrame({"x": rng.normal(size=4000), "site": rng.choice(["a", "b"], 4000)})
    outcome = frame.x + np.where(frame.site == "b", 2, 1) * rng.normal(size=4000)
    model = CPMRegressor("probit", formula="x", scale="site").fit(frame, outcome)
    assert_allclose([*model.coef_, *model.scale_coef_], [1, 0, np.log(2)], atol=0.06)
    assert (model.coef_[1], np.isnan(model.coef_se_[1])) == (0, True)
    assert model.summary().names == ["x", "scale: site[b]"]


def test_a_far_row_is_named_by_its_term():
    model = MLTRegressor(formula="arm + age").fit(X, y)
    with pytest.warns(UserWarning, match="its column 'age' is 1e"):
        model.predict_distribution(X[:1].assign(age=1e6))


def test_the_bootstrap_keeps_knots_and_reference_levels():
    rare = X.assign(arm=X.arm.where(X.index > 1, "Rare"))  # the first level
    model = CPMRegressor(formula="rcs(age, 3) + arm").fit(rare, y)
    coded, settings = model._read(rare).matrix, {"n_resamples": 30, "random_state": 0}
    with pytest.warns(FitFailedWarning, match="not identified"):
        ours = bootstrap(model, rare, y, **settings)
    with pytest.warns(FitFailedWarning, match="not identified"):
        assert_allclose(ours.values, bootstrap(CPMRegressor(), coded, y, **settings).values)
    with pytest.warns(FitFailedWarning, match="training lacked: 'Rare'"):
        bootstrap(model, rare, y, statistic=lambda m: contrast(m, rare[:1], rare[2:3]), **settings)


def test_diagnostics_and_folds():
    model = CPMRegressor(formula="rcs(age, 3) + arm").fit(X, y)
    assert diagnostics.shift_test(model, X, y).names == ["rcs(age, 3)", "arm", "(all)"]
    by_term = diagnostics.shift_test(CPMRegressor().fit(X, y), X, y)
    coded = diagnostics.shift_test(CPMRegressor().fit(CODED, y), CODED, y)
    assert by_term["df"].tolist() == [1, 2, 1, 4]
    assert_allclose(by_term["statistic"][[0, 2, 3]], coded["statistic"][[0, 3, 4]])
    links = diagnostics.compare_links(model, X, y, "logit")
    assert_allclose(links["log_likelihood"], model.log_likelihood_)
    assert np.isfinite(cross_val_score(model, X, y, cv=2)).all()
    for feature in "age", "arm":
        plots.ResidualDisplay.from_estimator(model, X, y, feature, partial=True)


@every_model
def test_saving(Linear):
    model = Linear(formula="rcs(age, 4) * sex + C(arm)").fit(X, y)
    before, expected = pickle.dumps(model), model.predict(X)
    assert pickle.dumps(model) == before
    for own in model, compact(model):
        saved = skops.io.dumps(own)
        loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
        assert_array_equal(loaded.predict(X), expected)


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_new_rows_need_only_the_columns_that_the_formula_reads(Frame):
    whole = X.assign(outcome=y, site=np.arange(300) % 20)
    model = CPMRegressor(formula="age + arm", random="site").fit(whole, y)
    new = Frame(whole[["site", "arm", "age"]][:3].assign(other="x").to_dict("list"))
    assert_allclose(model.predict(new), model.predict(whole[:3]))
    with pytest.raises(ValueError, match=r"X lacks the columns \['age', 'site'\]"):
        model.predict(whole[["arm"]])


def test_a_function_of_r_gets_its_translation():
    with pytest.raises(ValueError, match="Pass the column as strata="):
        CPMRegressor(formula="age + strat(sex)").fit(X, y)
