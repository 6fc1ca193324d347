"""Starting values: least squares on normal scores."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from .._likelihood.outcome import Outcome
from .._likelihood.stratum import Stratum
from .._links import Cloglog
from .._numerics.arrays import Array
from .line_search import line_search
from .problem import Point, Problem
from .stopping import ROUGHLY, Status

#: The least share of the scores' variance that the start leaves to the error.
MIN_UNEXPLAINED = 1e-4
#: A log-likelihood for each row that is this far below a guess among the rows is a wild start.
WILD = 20
#: In a doubly exponential tail a Newton step gains only 1 in z, so no row may start this deep.
DEEP = 100
#: Enough to bring any finite start near 0.
MAX_HALVINGS = 60
#: Probabilities whose quantiles are finite.
SAFE_SHARES = 1e-300, 1 - 1e-15


def starting_point(problem: Problem, strata: list[Stratum]) -> Point:
    """A point inside the cone, with a scale of 1. The shift's columns must be white."""
    if strata[0].cells.entry is not None:
        plain, near = _without_effects(problem, strata), _after_cox_step(problem, strata)
        return near if near and near.value > plain.value else plain
    link, share = problem.likelihood.link, problem.likelihood.weights / problem.n
    X, offset = problem.matrices.columns[0], problem.matrices.offsets[0]
    normals = [ndtri(stratum.cells.cdf) for stratum in strata]
    scores = np.concatenate(list(map(_mean_scores, strata, normals, strict=True)))

    # X is white, so this is the regression. Ties and censoring shrink it by the scores' variance.
    slopes = (share * scores) @ X
    variance = (share * scores) @ scores
    unexplained = max(1 - slopes @ slopes / variance, MIN_UNEXPLAINED)
    coef = link.spread * slopes / (variance * np.sqrt(unexplained))
    mean, signal = 0.0, coef @ coef
    if offset is not None:
        coef, mean = coef - (share * offset) @ X, float(share @ offset)
        signal = share @ (X @ coef + offset - mean) ** 2

    parts = []
    for stratum, normal in zip(strata, normals, strict=True):
        # The quantiles of xβ + ε: exact if xβ is constant, or is normal and dwarfs ε.
        cdf = stratum.cells.cdf[1:-1]
        error = link.ppf(cdf) - link.center
        blend = (link.spread * error + signal * normal[1:-1]) / np.sqrt(link.spread**2 + signal)
        parts.append(stratum.design.start(mean + link.center + blend, cdf))
    coef = np.concatenate([coef, np.zeros(len(problem.matrices.penalty) - len(coef))])
    return warm_start(problem, np.concatenate(parts), coef)


def _without_effects(problem: Problem, strata: list[Stratum]) -> Point:
    """Under delayed entry y's own scores mislead, so the start is the fit without covariates."""
    link, share = problem.likelihood.link, problem.likelihood.weights / problem.n
    X, offset = problem.matrices.columns[0], problem.matrices.offsets[0]
    coef, mean = np.zeros(len(problem.matrices.penalty)), 0.0
    if offset is not None:
        coef[: X.shape[1]], mean = -(share * offset) @ X, float(share @ offset)
    cdfs = [stratum.cells.cdf[1:-1] for stratum in strata]
    parts = [own.design.start(mean + link.ppf(p), p) for own, p in zip(strata, cdfs, strict=True)]
    return warm_start(problem, np.concatenate(parts), coef)


def _after_cox_step(problem: Problem, strata: list[Stratum]) -> Point | None:
    """For steps under probit or loglog: about where one Newton step under cloglog leads.

    From the fit without covariates, their thin lower tail makes the first thresholds crawl.
    """
    link, cox = problem.likelihood.link, Cloglog()
    if link.tail_rates[0] < np.inf or not all(own.design.is_thresholds for own in strata):
        return None
    outcome = Outcome.of(cox, strata)
    easier = replace(problem, likelihood=outcome.likelihood)
    try:
        point, step = easier.step(_without_effects(easier, outcome.strata), far=True)
    except np.linalg.LinAlgError:  # an offset may put rows too deep into cloglog's upper tail
        return None
    if (after := line_search(easier.along, point, step, step.decrement, easier.n)) is None:
        return None
    coef = after.coef.copy()
    coef[problem.matrices.places[0]] *= link.spread / cox.spread
    return problem.at(link.ppf(cox.cdf(after.theta).clip(*SAFE_SHARES)), coef)


def warm_start(problem: Problem, theta: Array, coef: Array) -> Point:
    """The point, or a fraction of it if its rows lie far out in the tails."""
    point = problem.at(theta, coef)
    if not _too_deep(problem, point):
        return point
    if near := _from_half_the_offset(problem, theta, coef):
        return near
    for _ in range(MAX_HALVINGS):
        nearer = problem.at(point.theta / 2, point.coef / 2)
        # The value may stand still at first, where the link holds its tails from overflowing.
        if nearer.value < point.value:
            break
        point = nearer
    return point


def _from_half_the_offset(problem: Problem, theta: Array, coef: Array) -> Point | None:
    """An offset does not shrink with the point. Twice the fit under half of it is near, though."""
    if (offset := problem.matrices.offsets[0]) is None or np.ptp(offset) < WILD:
        return None
    matrices = replace(problem.matrices, offsets=[offset / 2, *problem.matrices.offsets[1:]])
    half, factors = replace(problem, matrices=matrices), np.ones(len(coef))
    factors[matrices.places[0]] = 2
    with suppress(np.linalg.LinAlgError):
        near = half.solve(warm_start(half, theta / 2, coef / factors), ROUGHLY)
        if near.solution.status is Status.CONVERGED:
            return problem.at(2 * near.theta, factors * near.coef)
    return None


def _too_deep(problem: Problem, point: Point) -> bool:
    """Whether rows start so far out in the tails that Newton's method would crawl."""
    n, worst = problem.n, point.rows.log_likelihood.min()
    if problem.likelihood.link.doubly_exponential and worst < -max(n, DEEP):
        return True
    return bool(point.value < -n * (np.log(n) + WILD))


def _mean_scores(stratum: Stratum, normal: Array) -> Array:
    """The mean normal score over each row's cells."""
    density = np.exp(-0.5 * normal**2)[stratum.covered] / np.sqrt(2 * np.pi)
    below = stratum.cells.cdf[stratum.covered]
    return (density[0] - density[1]) / (below[1] - below[0])
