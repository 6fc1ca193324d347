"""Tests and effects by raw column, in formulas and through pipelines."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from reference_cases import DATA
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    SplineTransformer,
    StandardScaler,
)

from sktransform import (
    CPMRegressor,
    ProbabilisticIndexModel,
    anova,
    contrast,
    effects,
    likelihood_ratio_test,
    wald_test,
)

y = DATA.y.to_numpy()
#: One name begins with another, which no matching of prefixes could tell apart.
X = pd.DataFrame({"age": 50 + 10 * DATA.x2, "age_group": ["b", "c", "a"] * 100, "dose": DATA.x3})


def row(table, name):
    return table.to_frame().loc[name].to_numpy()


def test_a_column_is_tested_in_all_its_roles(Model):
    model = Model(formula="age * age_group", varying="age", scale=["age_group", "dose"])
    table = anova(model.fit(X, DATA.y_ordinal))
    df = dict(zip(table.names, table["df"], strict=True))
    assert_allclose(df["age"], 1 + 2 + df["age, varying"])
    assert (df["age_group, scale"], df["dose"], df["age_group"]) == (2, 1, 6)
    assert_allclose(df["(all)"], df["age"] + 5)
    for name in "age", "dose", "age_group", "age:age_group":
        assert_allclose(wald_test(model, name), row(table, name))
    assert_allclose(wald_test(model, "age_group : age"), row(table, "age, interactions"))
    assert_allclose(wald_test(model, "scale: dose"), row(table, "dose"))


def test_the_varying_row_is_close_to_the_likelihood_ratio(Model):
    model = Model(varying="age").fit(X, DATA.y_ordinal)
    ratio = likelihood_ratio_test(Model().fit(X, DATA.y_ordinal), model)
    statistic, df, _ = row(anova(model), "age, varying")
    assert_allclose(df, ratio.df)
    assert_allclose(statistic, ratio.statistic, atol=0.3, rtol=0.1)


def test_a_column_of_several_terms_lists_each():
    table = anova(ProbabilisticIndexModel(formula="age + I(age**2)").fit(X, y))
    assert table.names == [
        "age",
        "age, term age",
        "age, term I(age ** 2)",
        "age, nonlinear",
        "(all)",
    ]


def test_a_test_that_cannot_be_made_is_named():
    clusters = np.arange(300) // 30
    model = CPMRegressor(formula="C(site) + one + age")
    table = anova(model.fit(X.assign(one=1.0, site=np.arange(300) % 12), y, clusters=clusters))
    assert np.isnan(table["p"]).tolist() == [False, True, True, True]
    assert "No test of one. Nothing to test" in str(table)
    assert "needs more clusters" in str(table)


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("dose", [["dose"], [2], slice("dose", "dose"), [False, False, True]])
def test_raw_names_reach_through_a_column_transformer(output, dose):
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["age_group"]),
        (make_pipeline(SimpleImputer(), SplineTransformer(n_knots=3)), ["age"]),
        (FunctionTransformer(np.exp, feature_names_out="one-to-one"), dose),
    )
    pipeline = make_pipeline(columns, StandardScaler(), CPMRegressor())
    table = anova(pipeline.set_output(transform=output).fit(X, y))
    assert table.names == ["age", "age_group", "dose", "(all)"]
    for name, positions in ("age_group", [0, 1, 2]), ("age", [3, 4, 5, 6, 7]), ("dose", [8]):
        assert_allclose(wald_test(pipeline, name), wald_test(pipeline, positions))
        assert_allclose(row(table, name), wald_test(pipeline, positions))


def test_products_in_a_pipeline_are_interactions():
    numbers = X[["age", "dose"]].assign(one=1.0)
    steps = VarianceThreshold(), PolynomialFeatures(interaction_only=True)
    pipeline = make_pipeline(*steps, CPMRegressor()).fit(numbers, y)
    model = CPMRegressor(formula="age * dose").fit(numbers, y)
    pd.testing.assert_frame_equal(anova(pipeline).to_frame(), anova(model).to_frame())
    pd.testing.assert_frame_equal(*(effects(m, numbers).to_frame() for m in (pipeline, model)))
    with pytest.raises(ValueError, match="'one' has no estimate"):
        wald_test(pipeline, "one")


def test_a_formula_behind_a_scaler_keeps_its_rows():
    columns = make_column_transformer((StandardScaler(), ["age"]), ("passthrough", ["dose"]))
    pipeline = make_pipeline(columns, CPMRegressor(formula="rcs(x0, 3) + x1")).fit(X, y)
    model = CPMRegressor(formula="rcs(age, 3) + dose").fit(X, y)
    pd.testing.assert_frame_equal(anova(pipeline).to_frame(), anova(model).to_frame())


def test_effects_find_columns_by_name():
    columns = make_column_transformer(("passthrough", ["age"]), (OneHotEncoder(), ["age_group"]))
    for model in make_pipeline(columns, CPMRegressor()), CPMRegressor(formula="age + age_group"):
        whole = effects(model.fit(X, y), X, at={"age": (40, 50)}).to_frame()
        other = effects(model, X[["age_group", "age"]], at={1: (40, 50)}).to_frame()
        pd.testing.assert_frame_equal(other, whole.iloc[[1, 2, 0]])


def test_a_blended_column_has_an_effect_but_no_test():
    numbers = X[["age", "dose"]]
    first = make_column_transformer((SplineTransformer(n_knots=2), ["age"]))
    pipeline = make_pipeline(make_union(PCA(1), first), CPMRegressor()).fit(numbers, y)
    with pytest.raises(ValueError, match="blends 'age' with other columns"):
        wald_test(pipeline, "age")
    assert anova(pipeline).names == ["pca__pca0", "(all)"]
    assert "No raw column's row includes pca__pca0" in str(anova(pipeline))
    assert [name.split(":")[0] for name in effects(pipeline, numbers).names] == ["age", "dose"]


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_effects_are_contrasts_with_the_model_s_reference(Model, Frame):
    data = X.assign(stage=np.arange(300) % 4, visits=np.arange(300) ** 2 % 7, note=None)
    formula = "age * C(age_group, Treatment('c')) + C(stage) + visits"
    frame = Frame(data.to_dict("list"))
    model = Model(formula=formula, scale="dose").fit(frame, y)
    table = effects(model, frame, at={"age": 61.5}, confidence_level=0.8)
    assert table.names[1:] == [
        *(f"age_group: {level} vs c" for level in "ab"),
        *(f"stage: {k} vs 0" for k in (1, 2, 3)),
        "visits: 4 vs 1",
    ]
    assert table.header == ["Held at age = 61.5, age_group = c"]
    rows = data[:2].assign(age=61.5, age_group=["c", "b"], stage=0, visits=0, dose=0.0)
    expected = contrast(model, rows[:1], rows[1:], confidence_level=0.8)
    assert_allclose(row(table, "age_group: b vs c")[[0, 1, 4, 5]], np.ravel(expected[:4]))


def test_effects_of_an_array_of_whole_numbers():
    matrix = np.c_[np.arange(300), np.arange(300) % 2, np.arange(300) % 10 == 0, np.arange(300) % 3]
    model = CPMRegressor().fit(matrix, y)
    table = effects(model, matrix)
    assert table.names == ["x0: 224.2 vs 74.75", "x1: 1 vs 0", "x2: 1 vs 0", "x3: 2 vs 0"]
    assert_allclose(table["coef"], model.coef_ * [149.5, 1, 1, 2])


def test_an_encoder_s_numbers_are_levels_and_missing_values_are_skipped():
    raw = pd.DataFrame({"stage": np.arange(300) % 4, "age": X.age.where(X.index % 5 > 0)})
    columns = make_column_transformer((OneHotEncoder(), ["stage"]), (SimpleImputer(), ["age"]))
    pipeline = make_pipeline(columns, CPMRegressor()).fit(raw, y)
    beta, spread = pipeline[-1].coef_, np.ptp(raw.age.quantile([0.25, 0.75]))
    assert_allclose(effects(pipeline, raw)["coef"], [*(beta[1:4] - beta[0]), beta[4] * spread])


def test_strata_offsets_and_varying_columns_have_no_ratio():
    model = CPMRegressor(strata="age_group", offset="dose", varying="age").fit(X, DATA.y_ordinal)
    table = effects(model, X)
    assert len(table.names) == 1
    assert np.isnan(table["odds_ratio"]).all()
    assert anova(model).names == ["age", "age, varying", "(all)"]


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ({"weight": 1}, "at takes names or positions of columns; got 'weight'"),
        ({"age": "old"}, "at needs a number for 'age'"),
        ({"age_group": "z"}, "'z' for 'age_group', which in X has only a, b, c"),
        ({"age": (1, 2, 3)}, "one value or a pair"),
        ({"dose": (1, 2)}, "'dose', which has no shift"),
    ],
)
def test_effects_name_a_bad_setting(at, message):
    with pytest.raises(ValueError, match=message):
        effects(CPMRegressor(formula="age + age_group").fit(X, y), X, at=at)


@pytest.mark.parametrize("clusters", [None, np.arange(300) // 5])
@pytest.mark.parametrize("Linear", [CPMRegressor, ProbabilisticIndexModel])
def test_under_a_faint_ridge_a_factor_keeps_its_tests(Linear, clusters):
    plain, ridge = (
        anova(Linear(formula="age_group * dose + age", alpha=alpha).fit(X, y, clusters=clusters))
        for alpha in (0, 1e-7)
    )
    for name in "age_group", "dose", "age_group:dose", "age", "(all)":
        assert_allclose(row(ridge, name), row(plain, name), rtol=1e-3)


def test_a_stratum_has_no_row_of_its_own():
    model = CPMRegressor(formula="age * age_group", strata="age_group").fit(X, y)
    assert "age_group" not in anova(model).names
    assert len(effects(model, X[["age_group", "age"]]).names) == 1
