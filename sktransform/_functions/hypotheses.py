"""The public tests of a fitted model's coefficients."""

from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from .._data.groups import members
from .._data.listing import listed
from .._data.roles import find_columns
from .._data.sample import Sample
from .._estimators.linear import LinearModel
from .._estimators.regressor import TransformationRegressor
from .._estimators.unwrap import Unwrapped, unwrap
from .._inference.containment import gained, lacking
from .._inference.estimate import ChiSquareTest
from .._inference.leverage import corrected
from .._inference.parameters import Parameters
from .._inference.random_effects import BoundaryTest, for_few_groups
from .._numerics.arrays import Array
from .lineage import Lineage

#: By how much the larger of two nested fits may have the lower log-likelihood: by this share, or by
#: this much where h has a penalty: under the automatic warp, or where the risk set empties.
ROUNDING, OWN_PENALTY = 1e-6, 1.0


def wald_test(fitted: Any, columns: Any) -> ChiSquareTest:
    """Test that several coefficients are all 0, such as those of a spline or a factor.

    Parameters
    ----------
    fitted : estimator
        A fitted linear model of this package, or a pipeline or search that ends in one.
    columns : str, int, list or array of shape (k, p)
        A raw column's name tests all that it does: its terms, interactions included, and its
        ``varying`` and ``scale`` parameters, also through the steps of a pipeline. Other names are
        terms of the formula, rows of ``summary``, or patterns of those such as ``"s[1-6]"``.
        Numbers are positions in ``coef_``. A matrix C tests Cβ = 0. Redundant columns count as
        their full-rank coding would. A ``varying`` column is tested at every y, but by a matrix
        only in its β.

    Returns
    -------
    ChiSquareTest
        The Wald statistic. With a sandwich or ``random`` its p-value is by default from F, which
        allows for how few clusters, rows or groups inform the covariance.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> wald_test(CPMRegressor().fit(X, y), "s[1-6]").df
    6
    """
    inner = unwrap(fitted, LinearModel)
    if np.ndim(columns) == 2:
        return _test_contrasts(inner, np.asarray(columns, dtype=float))
    parameters, lineage = inner.model._parameters(), Lineage.of(inner)
    names = inner.model._tested(inner.names())[0]
    chosen = np.zeros(len(parameters.role), bool)
    for column in [columns] if np.isscalar(columns) else columns:
        chosen |= _named(column, lineage, parameters, names)
    return parameters.test(chosen)


def _named(column: Any, lineage: Lineage, parameters: Parameters, names: Array) -> Array:
    """The parameters that one name or position stands for. ``names`` are those of β and γ."""
    estimated, known = np.flatnonzero(parameters.role[: len(names)] != ""), list(names)
    if isinstance(column, str):
        if column in lineage.blended:
            raise ValueError(
                f"A step of the pipeline blends {column!r} with other columns, or does not name "
                "its outputs, so no coefficient is that column's own. Name rows of summary."
            )
        if positions := lineage.coefficients_of(column):
            return parameters.of_columns(positions)
        if column in lineage.names and column not in known:
            raise ValueError(f"Column {column!r} has no estimate in this model to test.")
    pattern = isinstance(column, str) and column not in known
    rows = [int(j) for j in estimated if pattern and fnmatchcase(names[j], column)]
    if not rows:
        advice = f"The raw columns are {listed(lineage.variables)}."
        rows = find_columns([column], names, "columns", advice * (lineage.names != known))
    _check_estimated(np.array(rows), estimated, names)
    shifts = parameters.column[[j for j in rows if parameters.role[j] == "shift"]]
    slopes = np.isin(parameters.column, shifts) & (parameters.role == "varying")
    return slopes | np.isin(np.arange(len(slopes)), rows)


def _test_contrasts(inner: Unwrapped, contrasts: Array) -> ChiSquareTest:
    p = len(inner.model.coef_)
    names, estimated, coefficients = inner.model._tested(inner.names())
    if contrasts.shape[1] != p or not np.isfinite(contrasts).all():
        raise ValueError(f"A matrix of contrasts needs {p} columns of finite numbers.")
    _check_estimated(np.flatnonzero(contrasts.any(axis=0)), estimated, names)
    return coefficients.test(np.pad(contrasts, ((0, 0), (0, len(names) - p))))


def _check_estimated(rows: Array, estimated: Array, names: Array) -> None:
    for j in np.setdiff1d(rows, estimated):
        raise ValueError(
            f"Column {names[j]!r} is a stratum or an offset, or has no shift: it has no estimate "
            "to test."
        )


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
    inners = [unwrap(fitted, TransformationRegressor) for fitted in (reduced, full)]
    small, large = (inner.model._report for inner in inners)
    roles = [inner.model._terms.roles for inner in inners]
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
    gain, df = large.gain_over(small), large.n_parameters - small.n_parameters
    penalised = large.adapted or large.emptied
    if df <= 0 or gain < -(OWN_PENALTY if penalised else ROUNDING * abs(small.log_likelihood)):
        raise ValueError(
            f"The fits are not nested: the second has {df:g} more parameters, and a log-likelihood "
            f"{gain:.3g} higher. Pass the reduced fit first."
        )
    samples = small.sample(roles[0]), large.sample(roles[1])
    lack = lacking(*samples, list(inners[0].names()))
    if lack or small.n_shape > large.n_shape:
        raise ValueError(
            f"The fits are not nested: nothing in the second stands for {lack or 'the order'} of "
            "the first. Add it, or compare the fits by their AIC or their cross-validated score."
        )
    kind = BoundaryTest if _gains_effects(small.null_sample, large.null_sample) else ChiSquareTest
    test, cpm = kind.of(max(2 * gain, 0.0), df), small.compared_cpm(roles[0], large)
    if small.spread and kind is ChiSquareTest:
        tested = gained(*samples, inners[1].model._predictor.shift.basis)
        return for_few_groups(test, large.kind, tested)
    return test if cpm is None else corrected(test, cpm)


def _gains_effects(small: Sample, large: Sample) -> bool:
    """Whether the larger of two fits has more random effects. It must have the smaller's."""
    if small.grouping is None:
        return large.grouping is not None

    def groups(sample: Sample) -> list[bytes]:
        """Each group's outcomes, and its values of any slope that the smaller fit has."""
        slope = sample.X[:, sample.roles.slope[: len(small.roles.slope)]]
        table = np.c_[sample.response.lower, sample.response.upper, slope]
        parts = members(sample.grouping.codes) if sample.grouping else []
        return sorted(table[rows[np.lexsort(table[rows].T)]].tobytes() for rows in parts)

    if groups(small) != groups(large):
        raise ValueError(
            "The fits are not nested: the second lacks the groups or the random slope of the "
            "first. Pass the reduced fit first."
        )
    return len(large.roles.slope) > len(small.roles.slope)
