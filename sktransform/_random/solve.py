"""From the plain fit to the maximum of the marginal likelihood, with as many nodes as it takes."""

from dataclasses import dataclass, replace

import numpy as np

from .._numerics.arrays import Array
from .._solvers.newton import Solution, maximize
from .._solvers.problem import Maximum, Problem
from .._solvers.stopping import Status, StoppingRule
from .fitted import RandomEffects, gaps
from .groups import Groups, Slope, lower_triangle
from .nodes import Laplace
from .problem import MarginalPoint, MarginalProblem, MarginalStep

#: The nodes along each effect, tried in turn. With fewer than 5 the information is wrong.
COUNTS = 5, 7, 9, 13, 19, 29, 43, 65, 101, 161, 251
#: The most nodes of a group, and the most nodes times rows, which take about 100 bytes each. The
#: first three rules are allowed in any case.
MAX_NODES, MAX_ENTRIES = 2000, 17_000_000
#: A rule is fine enough if it changes the estimates of the one before by less than a hundredth of
#: a standard error, which is this decrement,
SAME_ESTIMATES = 1e-4
#: and the log-likelihood by less than this, or than the second for each group.
SAME_VALUE, SAME_VALUE_BY_GROUP = 0.01, 1e-5
#: Its information must also be right to this share.
PRECISE_INFORMATION = 0.005
#: A last step with this decrement for each row changes the information by far less than that.
LEAST_TOL = 1e-9
#: Under a rule that is too coarse Newton's method may not converge at all, so it is interrupted.
STEPS_BETWEEN_CHECKS = 4
#: The start takes the share of the variance that lies between groups to be within these.
START_SHARES = 0.05, 0.9
#: A loading below this is what Newton's method leaves of 0.
ZERO = 1e-6
#: The nodes that are kept for predictions lie at most this many of the link's panels apart in the
#: training rows, as far as this many nodes for all groups together allow.
KEPT_GAP, MAX_KEPT = 1.0, 1_000_000


@dataclass(frozen=True)
class MarginalMaximum:
    problem: MarginalProblem
    #: Its ``n_iter`` counts the steps under all rules.
    solution: Solution[MarginalPoint, MarginalStep]
    #: After the last step.
    point: MarginalPoint
    #: The standard errors by which the finest rule changed the estimates of the one before.
    change: float

    def maximum(self) -> Maximum:
        """In the form that a fit without random effects has, with the marginal information."""
        point, own = self.point, self.solution
        step = own.step.plain._replace(information=own.step.information.factor())
        solution = Solution(own.point.at_modes(), step, own.n_iter, own.status, own.direction)
        return Maximum(point.theta, point.coef, point.log_likelihood, point.value, solution)


def solve(
    plain: Problem, maximum: Maximum, groups: Groups, rule: StoppingRule, verbose: bool = False
) -> MarginalMaximum:
    """``maximum`` is that of the ``plain`` problem."""
    counts, rule = _counts(groups), replace(rule, enough=max(rule.enough, LEAST_TOL * plain.n))
    problem = MarginalProblem.of(plain, groups, counts.pop(0))
    start = problem.at(*_start(plain, maximum, groups), Laplace.prior(groups))
    rough = StoppingRule(STEPS_BETWEEN_CHECKS, max(SAME_ESTIMATES, rule.enough))
    same_value = max(SAME_VALUE, SAME_VALUE_BY_GROUP * len(groups))
    n_iter, gap = 0, np.inf  # the gap is between the log-likelihoods of the last two rules
    while True:
        result = _climb(problem, start, rough, n_iter, rule.max_iter, verbose)
        solution, start, n_iter = result.solution, result.point, result.solution.n_iter
        if problem.spread_is_huge(start) or n_iter == rule.max_iter:
            return result
        # Where one coefficient has no maximum, the others still need enough nodes.
        settled = solution.status in (Status.CONVERGED, Status.NO_MAXIMUM)
        precise = settled and solution.step.error < PRECISE_INFORMATION
        if not counts or (precise and gap < same_value and result.change**2 < SAME_ESTIMATES):
            break
        finer = replace(problem, count=counts[0])
        there = finer.at(start.theta, start.coef, start.laplace)
        ahead = abs(there.value - start.value)
        # A rule's errors in the estimates fall as those in the log-likelihood do. If that leaves
        # the finer rule nothing to change, it need not be climbed.
        foreseen = result.change * ahead / gap if ahead < gap < np.inf else np.inf
        if (
            precise
            and ahead < same_value
            and max(foreseen**2, solution.step.decrement) < rule.enough
        ):
            return MarginalMaximum(finer, solution, there, foreseen)
        # A rule serves for as long as its error is less than what steps under it still gain.
        to_gain = min(solution.step.decrement, result.change**2) / 2
        if solution.status is not Status.MAX_ITER or ahead > to_gain:
            problem, start, gap, counts = finer, there, ahead, counts[1:]
        del result, solution  # a step is as large as the rows times the nodes
    if solution.status is Status.CONVERGED and solution.step.decrement < rule.enough:
        return result
    last = _climb(problem, start, rule, n_iter, rule.max_iter, verbose)
    return replace(last, change=result.change)


def fitted_effects(maximum: MarginalMaximum, slope: Slope) -> RandomEffects:
    """Λ, and each group's posterior on nodes that are fine enough to predict one more row."""
    problem, point, groups = maximum.problem, maximum.point, maximum.problem.groups
    size, panel = groups.n_effects, problem.given.likelihood.link.panel
    along = np.einsum("ji,ijk->ik", point.posterior.loadings, point.laplace.root[groups.codes])
    count = problem.count
    for finer in _counts(groups):
        fits = finer**size * len(groups) <= MAX_KEPT
        if finer > count and fits and gaps(along, count).max() > KEPT_GAP * panel:
            count = finer
    if count > problem.count:
        point = replace(problem, count=count).at(point.theta, point.coef, point.laplace)
    root = lower_triangle(point.coef[-size * (size + 1) // 2 :], size)
    root[:, np.abs(root).max(axis=0) < ZERO] = 0.0
    return RandomEffects(root, slope, point.laplace, count, point.nodes.shares)


def _counts(groups: Groups) -> list[int]:
    most = min(MAX_NODES, MAX_ENTRIES / len(groups.codes))
    return [count for count in COUNTS if count <= COUNTS[2] or count**groups.n_effects <= most]


def _climb(
    problem: MarginalProblem,
    start: MarginalPoint,
    rule: StoppingRule,
    n_iter: int,
    max_iter: int,
    verbose: bool,
) -> MarginalMaximum:
    """Newton's method, after ``n_iter`` of the ``max_iter`` steps that all rules have together."""
    rule = replace(rule, max_iter=min(rule.max_iter, max_iter - n_iter))
    solution = maximize(problem, start, rule, verbose)
    point = solution.point
    if solution.status is Status.CONVERGED:  # the last step squares the error
        after = problem.along(point, solution.step, 1.0)
        size = problem.given.likelihood.design.face(after.theta).design.size
        point = after if size == solution.step.plain.face.design.size else point
    change = np.sqrt(2 * abs(point.value - start.value))
    solution = replace(solution, n_iter=n_iter + solution.n_iter)
    return MarginalMaximum(problem, solution, point, float(change))


def _start(plain: Problem, maximum: Maximum, groups: Groups) -> tuple[Array, Array]:
    """θ and the coefficients, from the correlation of the plain fit's residuals within groups."""
    residuals = maximum.solution.step.derivatives.predictor_score[0]
    sizes, squares = groups.total(np.ones(len(residuals))), groups.total(residuals**2)
    pairs = (groups.total(residuals) ** 2 - squares).sum() / (sizes @ (sizes - 1))
    share = np.clip(np.nan_to_num(pairs * plain.n / squares.sum()), *START_SHARES)
    growth = 1 / np.sqrt(1 - share)
    spread = plain.likelihood.link.spread * np.sqrt(share) * growth
    entries = [spread] if groups.n_effects == 1 else [spread, 0.0, spread / 2]
    return growth * maximum.theta, np.r_[growth * maximum.coef, entries]
