"""The likelihood-ratio test of two nested fits."""

from typing import Any

from .._estimators.fitted.report import Report
from .._estimators.regressor import TransformationRegressor
from .._estimators.unwrap import unwrap
from .._inference.chi_square import ChiSquareTest
from .._inference.containment import gained, gains_effects, lacking
from .._inference.likelihood_ratio import BoundaryTest, for_few_groups

#: By how much the larger of two nested fits may have the lower log-likelihood: by this share, or by
#: this much where h has a penalty: under the automatic warp, or where the risk set empties.
ROUNDING, OWN_PENALTY = 1e-6, 1.0


def likelihood_ratio_test(reduced: Any, full: Any) -> ChiSquareTest:
    """Test a fit against a larger one that contains it, on the same rows and with the same link.

    The larger fit's columns must make up the smaller's, as a spline makes up a linear term. A fit
    that did not converge is refused. So are penalised fits and fits with the sandwich covariance:
    use ``wald_test`` for them.

    Where the smaller fit all but determines y, or has very few rows, a CPM's p-value has Bartlett's
    correction. Default MLTs that differ in their warps are compared by the likelihoods of their
    CPMs. Their ``varying`` columns are penalised, and count for an effective number of degrees of
    freedom. If the larger fit has more random effects, the p-value allows for their variances
    being on the boundary. If both have the same, it allows for the number of groups.

    Parameters
    ----------
    reduced, full : estimator
        Two fits of ``CPMRegressor`` or of ``MLTRegressor``, or pipelines or searches that end in
        them.

    Returns
    -------
    ChiSquareTest

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> likelihood_ratio_test(CPMRegressor().fit(X[:, :4], y), CPMRegressor().fit(X, y)).df
    6
    """
    first, second = (unwrap(fitted, TransformationRegressor) for fitted in (reduced, full))
    small, large = first.report, second.report
    _check_comparable(small, large)
    gain, df = large.gain_over(small), large.n_parameters - small.n_parameters
    penalised = large.adapted or large.emptied
    if df <= 0 or gain < -(OWN_PENALTY if penalised else ROUNDING * abs(small.log_likelihood)):
        raise ValueError(
            f"The fits are not nested: the second has {df:g} more parameters, and a log-likelihood "
            f"{gain:.3g} higher. Pass the reduced fit first."
        )
    lack = lacking(small.sample, large.sample, list(first.names()))
    if lack or small.n_shape > large.n_shape:
        raise ValueError(
            f"The fits are not nested: nothing in the second stands for {lack or 'the order'} of "
            "the first. Add it, or compare the fits by their AIC or their cross-validated score."
        )

    statistic = max(2 * gain, 0.0)
    if gains_effects(small.null_sample, large.null_sample):
        return BoundaryTest.of(statistic, df)
    test = ChiSquareTest.of(statistic, df)
    if small.spread:
        tested = gained(small.sample, large.sample, second.coefficients.whitening.basis)
        return for_few_groups(test, large.kind, tested)
    return large.corrected(test, small.adapted, small.sample)


def _check_comparable(small: Report, large: Report) -> None:
    """Both must be maxima of one likelihood."""
    for report in small, large:
        report.kind.check()
        if report.problem:
            raise ValueError(f"A likelihood ratio needs two converged fits. {report.problem}")
    if objection := small.objection or large.objection:
        raise ValueError(f"A likelihood ratio is not valid, since {objection}. Use wald_test.")
    if not small.null_sample.same_outcome(large.null_sample):
        raise ValueError("The two fits have different rows, outcomes, weights or strata.")
    if small.family != large.family:
        raise ValueError(
            f"The fits are not nested: {small.family} against {large.family}. Compare such fits "
            "by their cross-validated score, or links by diagnostics.compare_links."
        )
