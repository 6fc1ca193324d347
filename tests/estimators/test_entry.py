"""Delayed entry, against R, lifelines and known models."""

from dataclasses import replace

import numpy as np
import pytest
from cohorts import cohort, reference, simulated
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize._numdiff import approx_derivative
from sklearn.exceptions import ConvergenceWarning

from sktransform import (
    BoostedRegressor,
    CPMRegressor,
    MLTRegressor,
    ProbabilisticIndexModel,
    censored,
    diagnostics,
    interval_censored,
    likelihood_ratio_test,
    metrics,
)
from sktransform._distribution.distribution import Distribution
from sktransform._likelihood.entry_design import TRACE

pytestmark = pytest.mark.filterwarnings("ignore:No row that is at risk")
R, PEERS = reference("survival"), reference("survival_peers")


@pytest.mark.parametrize("name", ["channing", "men", "heart", "flchain"])
def test_without_covariates_the_cpm_is_survfit(name, link):
    (d, y), curve = cohort(name), R["curves"][name]
    dist = CPMRegressor(link).fit(np.zeros((len(d), 1)), y).predict_distribution([[0.0]])
    assert_allclose(dist.sf(curve["time"]), curve["sf"], rtol=0, atol=1e-8)
    known = np.array(curve["sf"]) > 0
    se = dist.sf_ci(curve["time"]).se
    assert_allclose(se[known], np.array(curve["se"], float)[known], rtol=1e-4)


@pytest.mark.parametrize("name", ["channing", "men", "heart", "flchain"])
def test_cloglog_is_coxph(name):
    (d, y), cox = cohort(name), R["cox"][name]
    X = d[cox["columns"]]
    model = CPMRegressor("cloglog").fit(X, y)
    assert np.abs((model.coef_ + cox["coef"]) / cox["se"]).max() < 0.1
    assert_allclose(model.coef_se_, cox["se"], rtol=0.01)
    concordance = metrics.concordance(y, model.predict_distribution(X))
    assert concordance == pytest.approx(cox["concordance"], abs=1e-3)


def test_strata_alone_give_each_its_own_curve(link):
    d, y = cohort("channing")
    model, men = CPMRegressor(link, strata="sex").fit(d[["sex"]], y), d.sex == "Male"
    assert model.converged_
    alone = CPMRegressor(link).fit(np.zeros((men.sum(), 1)), y[men]).predict_distribution([[0.0]])
    found = model.predict_distribution(d[["sex"]][men][:1])
    assert_allclose(found.given(above=900).sf_ci(1020), alone.given(above=900).sf_ci(1020), 1e-4)


def test_an_empty_risk_set_is_named():
    d, y = cohort("channing")
    with pytest.warns(UserWarning, match="at risk at 781 in stratum 'Male'.*given"):
        model = CPMRegressor("cloglog", strata="sex").fit(d[["age_at_entry", "sex"]], y)
    assert "457 entering late" in str(model.summary())


@pytest.mark.parametrize(
    ("model", "name", "start", "differs"),
    [
        (CPMRegressor("cloglog"), "men", "to the first entry, 751.", False),
        (CPMRegressor(), "men", "past 781. The events until then are left out", True),
        (MLTRegressor(), "men", "past 781. The events until then are left out", True),
        (CPMRegressor(strata="sex"), "channing", "733 in stratum 'Female'; past 781 in", True),
        (MLTRegressor(order=1, warp="log"), "men", None, False),
    ],
)
def test_the_summary_says_whom_the_model_describes(model, name, start, differs):
    d, y = cohort(name)
    text = " ".join(str(model.fit(d[["age_at_entry", "sex"]], y).summary()).split())
    assert start in text if start else "given survival" not in text
    assert ("The coefficients compare those survivors" in text) == differs


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_an_empty_risk_set_gives_the_model_without_covariates_no_advantage(link):
    """Every row comes once with each sign of x, which therefore explains nothing."""
    y = np.tile(cohort("men")[1], 2)
    x = np.repeat([[-1.0], [1.0]], len(y) // 2, axis=0)
    null, full = (CPMRegressor(link).fit(X, y) for X in (0 * x, x))
    assert full._report.gain_over(null._report) == pytest.approx(0, abs=1e-6)
    assert likelihood_ratio_test(null, full).statistic < 1e-5


@pytest.mark.parametrize("empties", [True, False])
@pytest.mark.parametrize("link", ["logit", "probit", "loglog", "cauchit"])
def test_a_thin_start_is_skipped(link, empties):
    """Two men enter long before the others. One dies at 777 months, and the other leaves at 781."""
    d = cohort("men")[0]
    y = censored(d.exit, event=d.event * (empties | (d.exit != 781)), entry=d.entry)
    x, later = np.random.default_rng(1).normal(size=(len(y), 1)), d.entry > 781

    def estimates(x, y):
        null, full = (CPMRegressor(link).fit(X, y) for X in (0 * x, x))
        sf = full.predict_distribution([[1.0]]).sf_ci(1000)
        test = likelihood_ratio_test(null, full)
        return np.r_[full.coef_, full.coef_se_, sf.estimate, sf.se, test.statistic, test.pvalue]

    assert_allclose(estimates(x, y), estimates(x[later], y[later]), rtol=1e-5)


@pytest.mark.parametrize(
    "model",
    [CPMRegressor(alpha="auto"), BoostedRegressor(basis="steps", max_iter=5, random_state=0)],
    ids=["alpha", "boosted"],
)
def test_a_tuned_model_that_finds_no_effect_also_skips_a_thin_start(model):
    d, y = cohort("men")
    x, later = np.random.default_rng(1).normal(size=(len(y), 1)), d.entry > 781
    expected = CPMRegressor().fit(0 * x[later], y[later]).predict_distribution([[0.0]]).sf(1000)
    # The last stage widens the error a little.
    assert_allclose(model.fit(x, y).predict_distribution([[0.0]]).sf(1000), expected, atol=0.05)


def test_one_early_death_does_not_move_the_default_mlt(link, rng):
    x, entry = rng.normal(size=(400, 1)), rng.uniform(0.1, 2, 400)
    time = entry + rng.exponential(np.exp(x[:, 0] / 2))
    entry[0], time[0] = 0.001, 0.003
    y = censored(time, event=np.ones(400), entry=entry)
    fits = MLTRegressor(link).fit(x, y), MLTRegressor(link).fit(x[1:], y[1:])
    assert_allclose(*(fit.predict_distribution(x[:5]).sf(1.0) for fit in fits), atol=0.01)


def test_a_thin_start_leaves_the_links_comparable(link):
    y = np.tile(cohort("men")[1], 2)
    x = np.repeat([[-1.0], [1.0]], len(y) // 2, axis=0)  # which explains nothing
    own, cox = (CPMRegressor(name).fit(x, y) for name in (link, "cloglog"))
    assert own.log_likelihood_ == pytest.approx(cox.log_likelihood_, abs=0.01)


def test_splitting_rows_in_a_thin_start_changes_nothing():
    d, y = cohort("men")
    x, cut = np.random.default_rng(0).normal(size=(len(y), 1)), d.entry + 0.5
    event = np.r_[0 * d.event, d.event]
    pieces = censored(np.r_[cut, d.exit], event=event, entry=np.r_[d.entry, cut])
    whole, split = CPMRegressor().fit(x, y), CPMRegressor().fit(np.r_[x, x], pieces)
    assert_allclose([split.coef_, split.coef_se_], [whole.coef_, whole.coef_se_], rtol=1e-6)


def test_a_risk_set_that_empties_later_leaves_a_useless_column_nested():
    d = cohort("men")[0].query("entry > 781")
    event = np.tile(d.event | (d.exit == d.exit.max()), 2)
    y = censored(np.r_[d.exit, d.exit + 500], event=event, entry=np.r_[d.entry, d.entry + 500])
    null = CPMRegressor("probit").fit(np.zeros((len(y), 1)), y)
    noise = np.random.default_rng(0).normal(size=(15, len(y), 1))
    tests = [likelihood_ratio_test(null, CPMRegressor("probit").fit(x, y)) for x in noise]
    assert 0.2 < np.mean([test.pvalue for test in tests]) < 0.8


@pytest.mark.parametrize("seed", range(3))
def test_a_large_late_cohort_takes_few_steps_under_probit(seed):
    rng = np.random.default_rng(seed)
    x, entry = rng.normal(size=20_000), rng.uniform(50, 80, 20_000)
    age = 85 + 10 * np.log(rng.exponential(np.exp(0.7 * x)) + np.exp((entry - 85) / 10))
    y = censored(np.minimum(age, entry + 15), event=age <= entry + 15, entry=entry)
    assert CPMRegressor("probit").fit(x[:, None], y).n_iter_ <= 6


def test_start_stop_rows_have_the_robust_errors_of_coxph():
    (d, y), cox = cohort("heart"), R["cox"]["heart"]
    model = CPMRegressor("cloglog", covariance="sandwich").fit(d[cox["columns"]], y, clusters=d.id)
    assert_allclose(model.coef_se_, cox["robust_se"], rtol=0.02)


@pytest.mark.parametrize("name", ["heart", "flchain"])
def test_the_weibull_model_is_that_of_lifelines(name):
    (d, y), peer = cohort(name), PEERS["weibull"][name]
    model = MLTRegressor("cloglog", 1, warp="log", ties="exact").fit(d[peer["columns"]], y)
    assert_allclose(model.coef_, peer["coef"], rtol=1e-4)
    assert model.log_likelihood_ == pytest.approx(peer["log_likelihood"], abs=1e-5)


def test_a_truncated_normal_regression(rng):
    x = rng.normal(size=4000)
    y = 0.5 + x + 2 * rng.normal(size=4000)
    x, y = x[y > 0], y[y > 0]
    model = MLTRegressor("probit", 1, warp="identity").fit(x[:, None], censored(y, entry=0 * y))
    dist = model.predict_distribution([[0.0], [1.0]])
    assert_allclose([*dist.mean(), dist.std()[0]], [0.5, 1.5, 2], atol=0.3)


@pytest.mark.parametrize(
    ("link", "roles"),
    [
        ("cloglog", {}),
        ("logit", {"scale": [1]}),
        ("probit", {"strata": [1]}),
        ("loglog", {"offset": [1]}),
        ("cauchit", {}),
    ],
    ids=str,
)
@pytest.mark.parametrize("warp", [None, "log", "identity"])
def test_splitting_rows_changes_nothing(link, warp, roles, rng):
    X, y = simulated(rng, link, 150)
    time, event, entry = y["lower"], y["upper"] < np.inf, y["entry"].clip(0)
    cut = rng.uniform(entry, time)
    cut[:50] = np.where((entry < time[60]) & (time[60] < time), time[60], cut)[:50]
    pieces = censored(np.r_[cut, time], event=np.r_[0 * event, event], entry=np.r_[entry, cut])
    model = CPMRegressor(link, **roles)
    if warp:
        model = MLTRegressor(link, 3, warp=warp, support=(0.01, 110), ties="exact", **roles)

    def estimates(X, y):
        model.fit(X, y)
        sf = model.predict_distribution(X[:2]).sf_ci(time.mean())
        return np.r_[model.coef_, model.coef_se_[0], model.log_likelihood_, sf.estimate, sf.se]

    assert_allclose(estimates(np.r_[X, X], pieces), estimates(X, y), rtol=1e-5)


@pytest.mark.parametrize("months", [False, True])
def test_each_link_recovers_the_truth(Model, link, months, rng):
    X, y = simulated(rng, link, 2000, months=months)
    model = Model(link).fit(X, y)
    assert np.abs((model.coef_ - [1, -0.5]) / model.coef_se_).max() < 3
    dist = model.predict_distribution([[0.0, 0.0]])
    middle = dist.cdf_ci(24.0)
    assert abs(middle.estimate - dist._model.baselines[0].link.cdf(np.zeros(1))) < 3 * middle.se
    uniform = diagnostics.probability_integral_transform(y, model.predict_distribution(X), 0)
    assert stats.kstest(uniform, "uniform").pvalue > 0.01


@pytest.mark.parametrize(("link", "basis"), [("cloglog", "smooth"), ("logit", "steps")])
def test_boosting_allows_for_entry(link, basis, rng):
    X, y = simulated(rng, link, 2000)
    model = BoostedRegressor(link, basis=basis, random_state=0, n_jobs=1).fit(np.exp(X), y)
    rows = np.array([[-1.0, 0], [0, 0], [1, 1]])
    truth = model._model.baselines[0].link.cdf(-rows @ [1, -0.5])
    assert_allclose(model.predict_distribution(np.exp(rows)).cdf(24), truth, atol=0.08)


@pytest.mark.parametrize("link", ["cloglog", "logit"])
def test_the_solver_for_a_lasso_finds_the_same_maximum(Model, link, rng):
    X, y = simulated(rng, link, 200)
    lasso, plain = (Model(link, alpha=1e-9, l1_ratio=ratio).fit(X, y) for ratio in (1.0, 0.0))
    assert_allclose(lasso.coef_, plain.coef_, rtol=1e-3)


def test_a_penalty_that_is_chosen_allows_for_entry(Model, rng):
    X, y = simulated(rng, "cloglog", 400)
    model = Model("cloglog", alpha="auto", l1_ratio=1.0, cv=3).fit(X, y)
    assert model.predict_distribution([[0, 0]]).cdf(24) == pytest.approx(1 - 1 / np.e, abs=0.1)


def test_a_strong_signal_converges(link, rng):
    X, y = simulated(rng, link, 300, beta=(15.0, 0.0))
    assert CPMRegressor(link).fit(X, y).coef_[0] == pytest.approx(15, rel=0.25)


@pytest.mark.parametrize("roles", [{}, {"scale": [1]}], ids=str)
def test_the_information_is_that_of_the_likelihood(Model, link, roles, rng):
    X, y = simulated(rng, link, 60)
    y["upper"][:20] = y["upper"][:20] + 6  # some intervals
    arguments = {"order": 2, "warp": "log"} if Model is MLTRegressor else {}
    result = Model(link, alpha=0.01, **arguments, **roles)._fit(X, y, None, None)
    problem, maximum = result.training.problem, result.maximum
    face = problem.likelihood.design.face(maximum.theta)
    size, best = len(face.theta), np.r_[face.theta, maximum.coef]

    def gradient(parameters):
        at = problem.at(parameters[:size][face.place], parameters[size:])
        own = problem.likelihood.design.face(at.theta).design
        return np.concatenate(problem.gradient(at, problem.likelihood.derivatives(at.rows), own))

    solve = result.step.information.solve
    inverse = [np.concatenate(solve(e[:size], e[size:])[:2]) for e in np.eye(len(best))]
    hessian = approx_derivative(gradient, best, abs_step=1e-6)
    assert_allclose(np.linalg.inv(inverse), -hessian, rtol=1e-3, atol=1e-3)


def test_weights_are_copies(Model, rng):
    (X, y), counts = simulated(rng, "logit", 100), rng.integers(3, size=100)
    copied = Model().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(Model().fit(X, y, counts).coef_, copied.coef_, rtol=1e-6)


def test_a_common_entry_changes_nothing(Model, data):
    X, y = data
    late = Model().fit(X, censored(y + 65, event=y < 2, entry=np.full(300, 65)))
    assert_allclose(late.coef_, Model().fit(X, censored(y + 65, event=y < 2)).coef_, rtol=1e-3)


def test_an_entry_at_an_event_time_is_not_at_risk_for_it():
    y = censored([2, 3, 3, 4], event=[1, 1, 0, 0], entry=[0, 0, 2, 2])
    dist = CPMRegressor().fit(np.zeros((4, 1)), y).predict_distribution([[0.0]])
    assert_allclose(dist.sf([2, 3]), [1 / 2, 1 / 3])


@pytest.mark.parametrize("months", [False, True])
def test_the_score_favours_the_truth(months, rng):
    model = MLTRegressor("cloglog").fit(*simulated(rng, "cloglog", 2000, months=months))
    X, y = simulated(rng, "cloglog", 20_000, months=months)
    rows = model.predict_distribution(X)._rows

    def scores(hazard_ratio):
        dist = Distribution(model._model, replace(rows, shift=rows.shift - np.log(hazard_ratio)))
        binned = metrics.interval_log_likelihood(y, dist, model.bin_edges_)
        return np.array([binned, metrics.log_density(y, dist)])

    assert (scores(1) > np.maximum(scores(0.85), scores(1.15))).all()
    assert scores(1)[0] == model.score(X, y)


def test_the_log_density_of_the_training_rows_is_the_likelihood(rng):
    X, y = simulated(rng, "probit", 200)
    model = MLTRegressor("probit", 3, warp="log").fit(X, y)
    total = 200 * metrics.log_density(y, model.predict_distribution(X))
    assert total == pytest.approx(model.log_likelihood_)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"event": [1, 1], "entry": [0, 5]}, "Row 1 has entry=5, which is not before its exit"),
        ({"event": [1, 0], "entry": [0, 6]}, "Row 1 has entry=6"),
        ({"event": [1, 1], "entry": [0, -1]}, "entry at row 1 is -1, which is negative"),
        ({"event": [1, 1], "entry": [np.nan, 1]}, "entry is missing at row 0"),
        ({"entry": [1, 2, 3]}, "entry"),
    ],
)
def test_bad_entries_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        censored([4, 5], **arguments)


def test_an_interval_starts_no_sooner_than_its_entry():
    assert interval_censored([None], [3], entry=[1])["lower"] == 1
    with pytest.raises(ValueError, match="Row 0 has entry=2"):
        interval_censored([1], [3], entry=[2])


def test_what_cannot_allow_for_entry_refuses(data):
    X, time = data
    y = censored(time, entry=time / 2)
    model = CPMRegressor().fit(X, y)
    with pytest.raises(ValueError, match="delayed entry"):
        ProbabilisticIndexModel().fit(X, y)
    with pytest.raises(ValueError, match="delayed entry"):
        CPMRegressor(random=3).fit(np.c_[X, np.arange(300) // 5], y)
    with pytest.raises(ValueError, match="delayed entry"):
        metrics.crps(y, model.predict_distribution(X))
    with pytest.raises(ValueError, match="different rows"):
        likelihood_ratio_test(CPMRegressor().fit(X[:, :1], time), model)


def brief_lives(seed):
    """Lives that are short beside the spread of the entries, so the risk set empties often."""
    rng = np.random.default_rng(seed)
    n = rng.choice([6, 12, 30, 100])
    entry = rng.uniform(0, 4, n)
    time = entry + rng.exponential(0.5, n)
    lower, upper = np.maximum(entry, time - rng.uniform(0, 0.5, n)), time + rng.uniform(0, 0.5, n)
    return rng.normal(size=(n, 1)), interval_censored(lower, upper, entry=entry)


@pytest.mark.parametrize("seed", [4, 11, 40, 168, 305, 328])
def test_intervals_in_an_emptying_risk_set_give_one_curve_under_every_link(seed):
    X, y = brief_lives(seed)
    with pytest.warns(UserWarning, match="falls steeply"):
        fits = [CPMRegressor(link).fit(0 * X, y) for link in ("logit", "probit", "cloglog")]
    assert all(model.converged_ for model in fits)
    # The trace of an event that keeps a cell open is not the same under probit.
    assert np.ptp([model.log_likelihood_ for model in fits]) < TRACE


@pytest.mark.filterwarnings("ignore:No row that is at risk")
@pytest.mark.parametrize(("seed", "link"), [(147, "probit"), (310, "probit"), (60, "cauchit")])
def test_a_tiny_cohort_that_runs_away_ends_with_a_warning(seed, link):
    X, y = brief_lives(seed)
    with pytest.warns(ConvergenceWarning):
        model = CPMRegressor(link).fit(X, y)
    assert np.isfinite(model.predict(X)).all()
