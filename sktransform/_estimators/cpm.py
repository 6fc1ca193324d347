"""The cumulative probability model."""

from .._distribution.model import Model
from .._fitting.fit import Planner
from .._fitting.plans import step_plan
from .base import TransformationRegressor, levels_and_thresholds


class CPMRegressor(TransformationRegressor):
    """Cumulative probability model: G[F(y | x)] = h(y) − xβ, with h a step function.

    h has a threshold between each two distinct values of y, so β depends only on the order of y.
    This is the model of R's ``rms::orm``.

    Parameters
    ----------
    link : {"logit", "probit", "cloglog", "loglog", "cauchit"}, default="logit"
        G. "logit" gives proportional odds and "cloglog" proportional hazards.
    alpha : float, default=0.0
        The fit minimises −(mean log-likelihood) + alpha / 2 · ‖β‖².
    point : {"auto", "mean", "median"} or float, default="auto"
        What ``predict`` returns. A float is a quantile. "auto" is the mean for numbers and the
        median for labels.
    max_iter : int, default=100
        The most Newton steps.
    tol : float, default=1e-12
        The fit ends when the Newton decrement per unit of weight is below this.

    Attributes
    ----------
    coef_ : ndarray of shape (p,)
        β. A positive coefficient means a larger y, for every link.
    levels_ : ndarray of shape (K,)
        The values that have mass. The last is inf if censoring leaves mass beyond the data.
    thresholds_ : ndarray of shape (K − 1,)
        h at each level but the last.
    log_likelihood_ : float
        The total over the training rows, without the penalty.
    bin_edges_ : ndarray
        The inner edges of the bins that ``score`` uses.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = CPMRegressor(link="probit").fit(X, y)
    >>> model.predict_interval(X[:2], coverage=0.8)
    array([[125., 281.],
           [ 42., 125.]])
    """

    def __init__(
        self,
        link: str = "logit",
        *,
        alpha: float = 0.0,
        point: str | float = "auto",
        max_iter: int = 100,
        tol: float = 1e-12,
    ) -> None:
        self.link = link
        self.alpha = alpha
        self.point = point
        self.max_iter = max_iter
        self.tol = tol

    def _planner(self, labelled: bool) -> Planner:
        return step_plan

    def _describe(self, model: Model) -> None:
        self.levels_, self.thresholds_ = levels_and_thresholds(model)
