"""The prediction benchmark runs, and treats its models alike."""

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.prediction import scores
from benchmarks.prediction.__main__ import main
from benchmarks.prediction.data import DATA, load
from benchmarks.prediction.models import MODELS, candidates
from benchmarks.prediction.report import crps_cell
from benchmarks.prediction.validation import QUICK, cross_validate, predict, tuned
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


@pytest.mark.parametrize("family", [model for model in MODELS if "+" not in model])
def test_every_model_comes_near_a_known_distribution(family, rng):
    X = rng.integers(2, size=(2000, 1)).astype(float)
    y = np.exp(X[:, 0] + 0.3 * rng.normal(size=2000))
    truth = np.exp(X + 0.3 * norm.ppf(scores.LEVELS))
    model = tuned(candidates(family, trees=5, rounds=80), X[:1000], y[:1000])
    result = scores.by_row(y[1000:], predict(model, X[1000:]))
    assert result["crps"].mean() < 1.05 * scores.crps(y, truth)[1000:].mean()
    assert 0.85 < result["covered"].mean() < 0.95


@pytest.mark.parametrize("name", DATA)
def test_data_load_with_x_and_y_in_step(name):
    X, y = load(name, 200)
    assert y.min() >= 0
    assert X.shape[0] == 200
    np.testing.assert_array_equal(y, DATA[name]()[1].loc[X.index])


def test_bold_marks_what_cannot_be_told_from_the_best(rng):
    best = {"crps": 10 + rng.normal(size=100)}
    noisy = {"crps": best["crps"] + 0.1 + np.tile([-1, 1], 50)}
    steady = {"crps": best["crps"] + 0.1}
    rivals = [best, noisy, steady]
    assert ["**" in crps_cell(result, rivals) for result in rivals] == [True, True, False]


def test_results_do_not_depend_on_the_workers():
    one, two = (dict(cross_validate(["medical"], MODELS, QUICK, n_jobs)) for n_jobs in (1, 2))
    for pair, result in one.items():
        # Processes can differ in the last bit of a matrix product.
        np.testing.assert_allclose(two[pair]["crps"], result["crps"], rtol=1e-13)


def test_quick_run_is_kept_in_its_store(tmp_path, capsys):
    arguments = ["--quick", "--jobs", "1", "--store", str(tmp_path)]
    main([*arguments, "--data", "diabetes", "diamonds"])
    printed = capsys.readouterr().out
    assert all(printed.count(f"| {model} |") == 3 for model in MODELS)
    assert "nan" not in printed
    main([*arguments, "--models"])
    assert capsys.readouterr().out == printed
