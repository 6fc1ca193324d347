"""The prediction benchmark runs, and treats its models alike."""

# ruff: noqa: E402
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

for peer in "catboost", "ngboost", "quantile_forest", "sksurv":
    pytest.importorskip(peer)

from sksurv.util import Surv

from benchmarks.prediction import large, models, scores, survival_models
from benchmarks.prediction.__main__ import main
from benchmarks.prediction.data import CENSORED, DATA, load
from benchmarks.prediction.report import crps_cell, tables
from benchmarks.prediction.validation import MODELS, QUICK, cross_validate, evaluate, tuned
from sktransform import metrics


def test_crps_of_quantiles_is_close_to_the_exact_one(Model, data):
    X, y = data
    model = Model().fit(X[:150], y[:150])
    exact = metrics.crps(y[150:], model.predict_distribution(X[150:]))
    quantiles = model.predict_quantiles(X[150:], scores.LEVELS)
    assert scores.crps(y[150:], quantiles).mean() == pytest.approx(exact, rel=0.005)


def test_intervals_are_the_central_90_percent():
    y = np.array([-1.7, -1.6, 1.6, 1.7])
    result = scores.by_row(y, np.tile(norm.ppf(scores.LEVELS), (4, 1)))
    assert result["covered"].tolist() == [False, True, True, False]
    assert result["width"] == pytest.approx(2 * norm.ppf(0.95))


@pytest.mark.parametrize("family", [model for model in models.MODELS if "+" not in model])
def test_every_model_comes_near_a_known_distribution(family, rng):
    X = rng.integers(2, size=(2000, 1))
    y = np.exp(X[:, 0] + 0.3 * rng.normal(size=2000))
    truth = np.exp(X + 0.3 * norm.ppf(scores.LEVELS))
    if family in models.NATIVE:
        X = pd.DataFrame({"x": pd.Categorical.from_codes(X[:, 0], ["a", "b"])})
    model = tuned(models.candidates(family, trees=5, rounds=80), X[:1000], y[:1000])
    result = evaluate(model, y[:1000], X[1000:], y[1000:])
    assert result["loss"].mean() < 1.05 * scores.crps(y, truth)[1000:].mean()
    assert 0.85 < result["covered"].mean() < 0.95


@pytest.mark.parametrize("family", [model for model in survival_models.MODELS if "+" not in model])
def test_every_survival_model_comes_near_a_known_curve(family, rng):
    X = rng.integers(2, size=(600, 1)).astype(float)
    time, limit = rng.exponential(1 + 3 * X[:, 0]), rng.exponential(6, 600)
    y = Surv.from_arrays(time < limit, np.minimum(time, limit))
    model = tuned(survival_models.candidates(family, trees=5, rounds=40), X[:300], y[:300])
    truth = scores.brier(y[:300], y[300:], lambda times: np.exp(-times / (1 + 3 * X[300:])))
    assert evaluate(model, y[:300], X[300:], y[300:])["loss"] == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("name", DATA)
def test_data_load_with_x_and_y_in_step(name):
    X, y = load(name, 200)
    all_X, all_y = DATA[name]()
    assert X.shape[0] == 200
    assert bool(y.dtype.names) == (name in CENSORED)
    np.testing.assert_array_equal(y, np.asarray(all_y)[all_X.index.get_indexer(X.index)])


def test_the_summary_is_the_geometric_mean_over_each_sets_best_peer():
    def results(**losses):
        keys = "loss", "covered", "width", "seconds"
        return {model: dict.fromkeys(keys, np.full(2, loss)) for model, loss in losses.items()}

    printed = tables(
        {
            "ames": results(Boosted=1, forest=4, CatBoost=8),
            "wages": results(Boosted=2, forest=3, CatBoost=2),
            "quakes": results(Boosted=5),  # no peer, so no ratio
        }
    )
    assert "| geometric mean | 0.500 | 1.225 | 1.414 |" in printed


@pytest.mark.parametrize("name", large.MODELS)
def test_the_large_comparison_runs(name):
    assert large.measure(name, 100, threads=1).startswith(f"| 100 | {name} |")


def test_bold_marks_what_cannot_be_told_from_the_best(rng):
    best = {"loss": 10 + rng.normal(size=100)}
    noisy = {"loss": best["loss"] + 0.1 + np.tile([-1, 1], 50)}
    steady = {"loss": best["loss"] + 0.1}
    rivals = [best, noisy, steady]
    assert ["**" in crps_cell(result, rivals) for result in rivals] == [True, True, False]


def test_results_do_not_depend_on_the_workers():
    one, two = (
        dict(cross_validate(["medical"], ["Boosted", "forest"], QUICK, n_jobs)) for n_jobs in (1, 2)
    )
    for pair, result in one.items():
        # Processes can differ in the last bit of a matrix product.
        np.testing.assert_allclose(two[pair]["loss"], result["loss"], rtol=1e-13)


def test_quick_run_is_kept_in_its_store(tmp_path, capsys):
    arguments = ["--quick", "--jobs", "1", "--store", str(tmp_path)]
    main([*arguments, "--data", "Hitters", "gbsg"])
    printed = capsys.readouterr().out
    assert all(f"| {model} |" in printed for model in MODELS)
    assert "nan" not in printed
    main([*arguments, "--models"])
    assert capsys.readouterr().out == printed
