import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import config_context
from sklearn.exceptions import FitFailedWarning
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sktransform import (
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    bootstrap,
    censored,
    contrast,
)

FEW = {"n_resamples": 5, "random_state": 0}


@pytest.mark.parametrize("Model", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel])
def test_standard_errors_are_near_the_models_own(Model, data):
    result, model = bootstrap(Model(), *data, n_resamples=199, random_state=0), Model().fit(*data)
    assert_array_equal(result.estimate, model.coef_)
    assert_allclose(result.se, model.coef_se_, rtol=0.2)
    assert_array_equal([result.low, result.high], np.sort(result.values, axis=0)[[4, -5]])
    assert result.problems == {}


def test_few_clusters_give_a_mean_the_limits_of_t(rng):
    means = stats.norm.ppf(np.arange(0.5, 10) / 10)
    x, clusters = rng.normal(size=(20, 1)), np.arange(20) // 2
    y = means[clusters] + np.tile([-0.1, 0.1], 10)
    options = {"clusters": clusters, "n_resamples": 399, "random_state": 0}
    model, mean = CPMRegressor(formula="1"), lambda fitted: fitted.predict(x[:1])[0]
    result = bootstrap(model, x, y, statistic=mean, **options)
    assert_allclose(result.high - result.low, 2 * stats.t.ppf(0.975, 9) * stats.sem(means), 0.1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize("random", [None, 2])
def test_three_treated_clusters_give_limits_as_wide_as_the_summarys(random, rng):
    g, x = np.arange(300) // 10, rng.normal(size=300)
    y = np.round(np.resize([-2, 0, 2], 30)[g] + rng.logistic(size=300))
    X, clusters = (np.c_[g < 3, x, g], None) if random else (np.c_[g < 3, x], g)
    model = CPMRegressor(random=random)
    result = bootstrap(model, X, y, clusters=clusters, n_resamples=199, random_state=0)
    table = model.fit(X, y, clusters=clusters).summary()
    widths = (result.high - result.low)[:2]
    assert_allclose(widths, table["high"] - table["low"], rtol=0.25)


@pytest.mark.parametrize(
    "estimator",
    [
        CPMRegressor(covariance="model"),
        make_pipeline(StandardScaler(with_std=False), CPMRegressor()),
    ],
)
def test_the_df_of_clusters_do_not_depend_on_how_the_model_is_given(estimator, data):
    options = {"clusters": np.arange(300) // 30, **FEW}
    weights = 1 + np.arange(300) % 3
    plain = bootstrap(CPMRegressor(), *data, params={"sample_weight": weights}, **options)
    keyword = "cpmregressor__" * hasattr(estimator, "steps") + "sample_weight"
    result = bootstrap(estimator, *data, params={keyword: weights}, **options)
    assert_allclose([result.low, result.high], [plain.low, plain.high], rtol=1e-6)


def test_a_lasso_keeps_the_percentiles_of_its_clusters(data):
    model = CPMRegressor(alpha=0.01, l1_ratio=1)
    result = bootstrap(model, *data, clusters=np.arange(300) // 30, **FEW)
    assert_allclose([result.low, result.high], np.sort(result.values, axis=0)[[0, -1]])


def test_clusters_are_drawn_whole(data):
    X, y = data
    copies = X.repeat(2, axis=0), y.repeat(2)
    by_cluster = bootstrap(CPMRegressor(), *copies, clusters=np.arange(600) // 2, **FEW)
    assert_allclose(by_cluster.values, bootstrap(CPMRegressor(), X, y, **FEW).values)


def test_workers_do_not_change_the_result(data, capsys):
    def run(**options):
        return bootstrap(CPMRegressor(), *data, statistic=lambda m: m.coef_[0], **FEW, **options)

    alone = run()
    assert_allclose(run(n_jobs=2, verbose=1).values, alone.values, rtol=1e-12)
    assert "5 out of" in "".join(capsys.readouterr())
    with joblib.parallel_config(backend="threading"):
        assert_array_equal(run(n_jobs=3).values, alone.values)


def test_every_container_gives_the_same_resamples(data, rng):
    X, codes, names = data[0], data[1].clip(0, 2).astype(int), ["low", "mid", "high"]
    labels, index = pd.Categorical.from_codes(codes, names, ordered=True), rng.permutation(300)
    expected = bootstrap(CPMRegressor(), X, codes, **FEW).values
    for given in [
        (pd.DataFrame(X, index), pd.Series(labels, index)),
        (pl.DataFrame(X), pl.Series(list(labels), dtype=pl.Enum(names))),
        (pa.table(list(X.T), list("abc")), pa.array(labels)),
        (sparse.coo_array(X), labels),
        (X.tolist(), codes.tolist()),
        (X, censored(codes, right=codes == 2)),
    ]:
        assert_allclose(bootstrap(CPMRegressor(), *given, **FEW).values, expected, rtol=1e-6)


def test_a_pipeline_with_weights_and_a_statistic(data, rng):
    (X, y), w = data, rng.uniform(0.5, 2, 300)
    result = bootstrap(
        make_pipeline(StandardScaler(), MLTRegressor()),
        X,
        y,
        statistic=lambda fitted: contrast(fitted, np.zeros((1, 3)), np.eye(3)),
        params={"mltregressor__sample_weight": w},
        **FEW,
    )
    plain = bootstrap(MLTRegressor(), X, y, params={"sample_weight": w}, **FEW)
    assert_allclose(result.values, plain.values, rtol=1e-6)
    assert_allclose(result.estimate, MLTRegressor().fit(X, y, w).coef_, rtol=1e-6)


def test_weights_stay_with_their_rows(data):
    X, y = data[0], data[1].copy()
    y[:100], params = -X[:100, 0], {"sample_weight": np.arange(300) >= 100}
    assert bootstrap(CPMRegressor(), X, y, params=params, **FEW).low[0] > 0.7


def test_failed_and_unconverged_resamples_are_reported():
    X, y = np.arange(8.0)[:, None], [0, 0, 0, 0, 0, 1, 0, 1]
    with pytest.warns(FitFailedWarning, match="of 40 resamples had a problem"):
        result = bootstrap(CPMRegressor(), X, y, n_resamples=40, random_state=0)
    failed = [k for k, why in result.problems.items() if "y is constant" in why]
    assert failed == np.flatnonzero(np.isnan(result.values)).tolist() != []
    assert any("did not converge" in why for why in result.problems.values())
    assert_allclose(result.se, np.nanstd(result.values, ddof=1))


def test_a_rare_category_is_not_counted_where_it_is_missing(data):
    y, group = data[1], np.r_[2, np.arange(299) % 2][:, None]
    with pytest.warns(FitFailedWarning, match="not identified"):
        coded = bootstrap(CPMRegressor(), group == [1, 2], y, n_resamples=10, random_state=0)
    pipeline = make_pipeline(OneHotEncoder(drop="first"), CPMRegressor())
    with pytest.warns(FitFailedWarning, match="other columns"):
        encoded = bootstrap(pipeline, group, y, n_resamples=10, random_state=0)
    assert np.isnan(coded.values).any(axis=0).tolist() == [False, True]
    assert_allclose(encoded.values[:, 1], coded.values[:, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_resamples": 1}, "n_resamples must be"),
        ({"confidence_level": 95}, "confidence_level"),
        ({"statistic": "coef_"}, "statistic must be a function"),
        ({"clusters": np.zeros(300)}, "only one value"),
        ({"clusters": [1, 2]}, "clusters has 2 rows"),
        ({"statistic": lambda fitted: []}, "statistic is empty"),
    ],
)
def test_errors_name_the_cause(options, message, data):
    with pytest.raises((TypeError, ValueError), match=message):
        bootstrap(CPMRegressor(), *data, **options)


def test_clusters_among_the_fit_arguments_are_drawn_whole(data):
    clusters, options = np.arange(300) // 5, {"n_resamples": 5, "random_state": 0}
    direct = bootstrap(CPMRegressor(), *data, clusters=clusters, **options)
    routed = bootstrap(CPMRegressor(), *data, params={"clusters": clusters}, **options)
    np.testing.assert_allclose(routed.values, direct.values)


def test_clusters_routed_under_an_alias_are_drawn_whole(data):
    clusters = np.arange(300) // 5
    direct = bootstrap(CPMRegressor(), *data, clusters=clusters, **FEW)
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(CPMRegressor().set_fit_request(clusters="patient"))
        routed = bootstrap(pipeline, *data, params={"patient": clusters}, **FEW)
    assert_allclose(routed.values, direct.values)


@pytest.mark.parametrize("Model", [CPMRegressor, MLTRegressor, ProbabilisticIndexModel])
def test_a_model_fitted_with_clusters_needs_them_again(Model, data):
    clusters = np.arange(300) // 5
    model = Model().fit(*data, clusters=clusters)
    for fitted in model, make_pipeline(model):
        with pytest.raises(ValueError, match="fitted with clusters"):
            bootstrap(fitted, *data, **FEW)
    again = bootstrap(model, *data, clusters=clusters, **FEW)
    assert_array_equal(again.values, bootstrap(Model(), *data, clusters=clusters, **FEW).values)


def test_a_frozen_model_is_refused_but_not_a_frozen_step(data):
    model, scaler = CPMRegressor().fit(*data), FrozenEstimator(StandardScaler().fit(data[0]))
    for frozen in FrozenEstimator(model), make_pipeline(scaler, FrozenEstimator(model)):
        with pytest.raises(ValueError, match="inside a FrozenEstimator"):
            bootstrap(frozen, *data, **FEW)
    assert (bootstrap(make_pipeline(scaler, CPMRegressor()), *data, **FEW).se > 0.01).all()


@pytest.mark.parametrize("Model", [CPMRegressor, ProbabilisticIndexModel])
def test_whole_number_weights_are_sampling_weights(Model, data, rng):
    w = rng.integers(1, 4, 300)
    whole, scaled = (
        bootstrap(Model(), *data, params={"sample_weight": own}, **FEW) for own in (w, w / 7)
    )
    assert_allclose(whole.values, scaled.values, rtol=1e-6, equal_nan=False)


def test_strata_have_no_coefficient_and_an_offset_a_fixed_one(data):
    X = np.c_[data[0][:, :2], np.arange(300) % 2]
    values = bootstrap(CPMRegressor(offset=1, strata=2), X, data[1], **FEW).values
    assert_array_equal(values[:, 1:], [[1, np.nan]] * 5)


@pytest.mark.parametrize("Linear", [CPMRegressor, ProbabilisticIndexModel])
@pytest.mark.parametrize("pattern", [[0.5, 2.0], [0, 1]])
def test_a_weighted_model_needs_its_weights(data, Linear, pattern):
    weights = np.resize(pattern, 300)
    model = Linear().fit(*data, weights)
    with pytest.raises(ValueError, match="fitted with sample_weight"):
        bootstrap(model, *data, n_resamples=2)
    result = bootstrap(model, *data, params={"sample_weight": weights}, n_resamples=2)
    assert_allclose(result.estimate, model.coef_)


@pytest.mark.parametrize("piped", [False, True])
def test_alpha_auto_holds_out_all_copies_of_a_row(rng, piped):
    """With copies on both sides of a fold, noise seems to predict and β grows to 2 or more."""
    X, y, model = rng.normal(size=(60, 50)), rng.normal(size=60), CPMRegressor(alpha="auto", cv=3)
    model = make_pipeline(StandardScaler(), model) if piped else model
    result = bootstrap(model, X, y, n_resamples=2, random_state=0)
    assert np.linalg.norm(result.values, axis=1).max() < 1


def test_counts_are_drawn_as_the_rows_that_they_stand_for():
    X, y, counts = [[0], [0], [1], [1]], [0, 1, 0, 1], np.array([60, 40, 30, 70])
    model, params = CPMRegressor(weight_type="counts"), {"sample_weight": counts}
    result = bootstrap(model, X, y, params=params, n_resamples=100, random_state=0)
    assert_allclose(result.se, np.sqrt(np.sum(1 / counts)), rtol=0.2)  # Woolf's formula
