"""Agreement with R."""

import numpy as np
from reference_cases import EXPECTED, NEW_X, assert_close, cases, fit


@cases("coef")
def test_coefficients(case):
    model = fit(case)
    assert model.converged_
    assert_close(model.coef_, case["coef"], case)


@cases("loglik")
def test_log_likelihood(case):
    excess = fit(case).log_likelihood_ - case["loglik"]
    assert -1e-7 < excess < (1e-3 if case["model"] == "mlt" else 1e-6)


@cases("thresholds")
def test_thresholds(case):
    assert_close(fit(case).thresholds_, case["thresholds"], case)


@cases("mean")
def test_means_and_quantiles(case):
    dist = fit(case).predict_distribution(NEW_X)
    assert_close(dist.mean(), case["mean"]["estimate"], case)
    for q, steps, smooth in zip(
        EXPECTED["probs"], case["ppf"], case["ppf_interpolated"], strict=True
    ):
        assert_close(dist.ppf(q), steps["estimate"], case)
        assert_close(dist.ppf(q, interpolate=True), smooth["estimate"], case)


@cases("cdf")
def test_cdf_and_density(case):
    dist, at = fit(case).predict_distribution(NEW_X), np.array(EXPECTED["at"])[:, None]
    assert_close(dist.cdf(at), case["cdf"], case)
    assert_close(dist.pdf(at), case["pdf"], case)
