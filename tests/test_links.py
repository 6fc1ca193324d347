import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from sktransform._links import LINKS

SCIPY = {
    "logit": stats.logistic,
    "probit": stats.norm,
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
    "cauchit": stats.cauchy,
}
Z = np.array([-30.0, -5, -1, 0, 0.3, 2, 5, 30])


def test_matches_scipy_in_both_tails(link):
    for name in ("cdf", "sf", "logcdf", "logsf", "pdf", "logpdf"):
        with np.errstate(divide="ignore"):
            expected = getattr(SCIPY[link], name)(Z)
        assert_allclose(getattr(LINKS[link], name)(Z), expected, rtol=1e-11, err_msg=name)
    q = np.array([0, 1e-200, 1e-9, 0.2, 0.6, 1 - 1e-9, 1])
    assert_allclose(LINKS[link].ppf(q), SCIPY[link].ppf(q), rtol=1e-12)


def test_slope_and_curvature_are_derivatives(link):
    F, z, h = LINKS[link], Z[1:-1], 1e-6
    assert_allclose(F.slope(z), (F.logpdf(z + h) - F.logpdf(z - h)) / (2 * h), 1e-6, 1e-8)
    assert_allclose(F.curvature(z), (F.slope(z - h) - F.slope(z + h)) / (2 * h), 1e-6, 1e-8)


def test_log_mass_survives_underflow(link):
    F, far = LINKS[link], np.array([200.0])
    assert_allclose(F.log_mass(far * 4, far * np.inf), F.logsf(far * 4), rtol=1e-9)
    assert_allclose(F.log_mass(far * -np.inf, far * -4), F.logcdf(far * -4), rtol=1e-9)
    assert np.isfinite(F.log_mass(np.r_[far, -far - 1], np.r_[far + 1, -far])).all()
    assert (F.log_mass(np.r_[Z, np.inf, -np.inf], np.r_[Z, np.inf, -np.inf]) == -np.inf).all()
