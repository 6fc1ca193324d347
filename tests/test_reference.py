"""Agreement with R."""

import numpy as np
from reference_cases import EXPECTED, NEW_X, assert_close, cases, fit


@cases("coef")
def test_coefficients(case):
    model = fit(case)
    assert model.converged_
    assert_close(model.coef_[shifts(case)], case["coef"], case)
    assert_close(getattr(model, "scale_coef_", []), case.get("scale_coef", []), case)


def shifts(case):
    return NEW_X.columns != case.get("strata")


@cases("se")
def test_standard_errors(case):
    assert_close(fit(case).coef_se_[shifts(case)], case["se"], case)


@cases("loglik")
def test_log_likelihood(case):
    excess = fit(case).log_likelihood_ - case["loglik"]
    assert -1e-7 < excess < (1e-3 if case["model"] == "mlt" else 1e-6)


@cases("thresholds")
def test_thresholds(case):
    assert_close(fit(case).thresholds_, case["thresholds"], case)


@cases("mean")
def test_means_and_quantiles_with_limits(case):
    dist = fit(case).predict_distribution(NEW_X)
    pairs = [(dist.mean_ci(), case["mean"])]
    for k, q in enumerate(EXPECTED["probs"]):
        pairs.append((dist.ppf_ci(q), case["ppf"][k]))
        pairs.append((dist.ppf_ci(q, interpolate=True), case["ppf_interpolated"][k]))
    for ours, theirs in pairs:
        for field, expected in theirs.items():
            assert_close(getattr(ours, field), expected, case)


@cases("cdf")
def test_cdf_and_density(case):
    dist, at = fit(case).predict_distribution(NEW_X), np.array(EXPECTED["at"])[:, None]
    assert_close(dist.cdf(at), case["cdf"], case)
    assert_close(dist.pdf(at), case["pdf"], case)
