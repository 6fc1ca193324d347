"""The most likely transformation model."""

from typing import Any

from .._data.grouping import Random
from .._data.roles import Columns
from .._fitting.bases import Basis, Polynomial, Steps
from .inputs.arguments import check_choice, check_integer, read_support
from .regressor import TransformationRegressor

MAX_ORDER = 50


class MLTRegressor(TransformationRegressor):
    """Most likely transformation: G[F(y | x)] = h(y) − xβ, with h a Bernstein polynomial.

    h is smooth, so the model has a density and reaches beyond the training values. With
    ``warp="identity", ties="exact"`` it is the model of R's mlt. Ordered labels, and a y with
    only two values, give the CPM.

    Parameters
    ----------
    link : {"logit", "probit", "cloglog", "loglog", "cauchit"}, default="logit"
        G. "logit" gives proportional odds and "cloglog" proportional hazards.
    order : int, default=10
        The degree of the polynomial, from 1 to 50. It is capped at what the data can identify.
    warp : {"auto", "identity", "log"}, default="auto"
        The polynomial is in warp(y). "auto" chooses among the identity, the log, asinh and a
        spline, and penalises the polynomial's roughness, so the scale and skew of y need no
        attention. The other two are not penalised.
    support : (float, float), optional
        The polynomial's interval on the scale of y, by default the range of the data. Beyond it
        h is straight in warp(y).
    ties : {"auto", "exact"}, default="auto"
        With "auto", a value shared by five rows and 1% of the weight stands for the interval
        between the midpoints to its neighbours, and is predicted with that interval's mass. At
        either end of the data it is a floor or a ceiling. If most rows are in such ties on a
        regular grid, as counts are, every point of the grid has its mass.
        "exact" gives every row its density.
    formula : str, optional
        The right-hand side of a model formula in the columns of X, such as
        ``"rcs(age, 4) * sex + np.log(dose)"``, or ``"1"`` for no covariates. By default every
        column is a term. It needs formulaic, and is Python code: never take it from a stranger.
    alpha : float or "auto", default=0.0
        The fit minimises −(mean log-likelihood) + alpha · Σ (l1_ratio · |βⱼ| + (1 − l1_ratio) ·
        βⱼ² / 2), in the columns' own units. X may then be sparse or have millions of columns.
        "auto" is for prediction: it chooses ``alpha_`` by cross-validation, and fits h and the
        length of β to the held-out rows, so that intervals cover.
    l1_ratio : float, default=0.0
        From 0, the ridge, to 1, the lasso. If positive, some coefficients are exactly 0.
    penalty_factor : array-like of shape (p,) or dict, optional
        Multiplies each coefficient's penalty; 0 leaves it unpenalised. A dict goes by the names
        of columns, terms or coefficients, and gives 1 to those that it lacks.
    cv : int, splitter or list of (train, test), default=5
        The folds of ``alpha="auto"``. A number of them are drawn at random, with a fixed seed.
    point : {"auto", "mean", "median"} or float, default="auto"
        What ``predict`` returns. A float is a quantile. "auto" is the mean for numbers and the
        median for labels.
    strata, varying, scale, offset : list of str or int, optional
        Columns of X, by name or position, or terms of ``formula``. A ``scale`` column outside the
        formula has no shift. ``strata`` gives each value its own h. ``varying``
        lets an effect change with y smoothly. ``scale`` divides h(y) − xβ by exp(xγ). An
        ``offset`` has its coefficient fixed at 1.
    random : str, int or dict, optional
        A column of X whose values group the rows, each group with a normal random intercept.
        ``{"patient": "time"}`` adds a correlated random slope for a column or term. β is then
        conditional on the group. A row of a training group is predicted given that group's
        training rows, and one of a new or missing group from the population.
    weight_type : {"auto", "counts", "sampling"}, default="auto"
        What ``sample_weight`` means: copies of a row, or survey or propensity weights, whose scale
        is arbitrary. "auto" reads weights that are not whole as sampling weights. Whole numbers
        other than 0 and 1 it fits as counts, but without ``clusters`` it refuses limits and tests.
    covariance : {"auto", "sandwich", "model"}, default="auto"
        "auto" is the inverse information, or the sandwich for sampling weights or ``clusters``.
        With those or ``random`` it takes limits from t, with degrees of freedom for each contrast.
        The other two have normal limits: "sandwich" is always the plain sandwich, as in rms's
        ``robcov``, and "model" the inverse information, as in ``clmm``.
    max_iter : int, default=100
        The most Newton steps.
    tol : float, default=1e-15
        The fit ends when the Newton decrement per unit of weight is below this. For a large n
        up to 1,000 times as much is allowed, which leaves confidence limits as precise.
    verbose : int, default=0
        If positive, print each Newton step.

    Attributes
    ----------
    coef_ : ndarray of shape (p,)
        β. A positive coefficient means a larger y, for every link. The entry of a strata
        column, of the groups, or of a scale or slope column without a shift, is 0.
    coef_names_ : ndarray of shape (p,)
        The encoded columns, such as ``"sex[male]"``. For a numeric X they are its own.
    coef_se_ : ndarray of shape (p,)
        Standard errors; NaN where the data cannot identify the coefficient, or
        ``weight_type`` leaves the weights ambiguous. Absent, as are all limits and tests, with
        ``l1_ratio`` or ``alpha="auto"``, or for a ridge on a wide or a large sparse X.
    coef_cov_ : ndarray of shape (p, p)
        The covariance. With collinear columns it holds only for contrasts that are identified.
    scale_coef_, scale_coef_se_ : ndarray
        γ and its standard errors, with ``scale``.
    random_sd_ : ndarray
        With ``random``, the standard deviation of the intercept, where the slope's column is 0,
        and then that of any slope. Both are on the scale of β.
    random_correlation_ : float
        Between the intercept and the slope; NaN without a slope, or if either does not vary.
    random_effects_ : Table
        Each training group's effects, given its rows: ``estimate``, ``se``, ``low`` and ``high``.
    strata_ : list
        The strata, with ``strata``. The attributes of h are then dicts by stratum. With
        ``varying`` they describe the average row.
    order_ : int
        The degree that was used.
    support_ : (float, float)
        The interval that was used.
    bernstein_coef_ : ndarray of shape (order_ + 1,)
        The increasing coefficients ϑ. Where the model is the CPM, its thresholds.
    alpha_ : float
        The penalty that ``alpha="auto"`` chose.
    log_likelihood_ : float
        The total over the training rows, without the penalty. With ``alpha="auto"``, it is that
        of their held-out predictions.
    bin_edges_ : ndarray
        The inner edges of the bins that ``score`` uses.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = MLTRegressor(link="probit").fit(X, y)
    >>> model.predict_distribution(X[:2]).sf(200).round(2)
    array([0.57, 0.01])
    """

    def __init__(
        self,
        link: str = "logit",
        order: int = 10,
        *,
        warp: str = "auto",
        support: tuple[float, float] | None = None,
        ties: str = "auto",
        formula: str | None = None,
        alpha: float | str = 0.0,
        l1_ratio: float = 0.0,
        penalty_factor: Any = None,
        cv: Any = 5,
        point: str | float = "auto",
        strata: Columns = None,
        varying: Columns = None,
        scale: Columns = None,
        offset: Columns = None,
        random: Random = None,
        weight_type: str = "auto",
        covariance: str = "auto",
        max_iter: int = 100,
        tol: float = 1e-15,
        verbose: int = 0,
    ) -> None:
        self.link = link
        self.order = order
        self.warp = warp
        self.support = support
        self.ties = ties
        self.formula = formula
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.penalty_factor = penalty_factor
        self.cv = cv
        self.point = point
        self.strata = strata
        self.varying = varying
        self.scale = scale
        self.offset = offset
        self.random = random
        self.weight_type = weight_type
        self.covariance = covariance
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose

    def _basis(self, labelled: bool) -> Basis:
        check_integer("order", self.order, 1, MAX_ORDER)
        check_choice("warp", self.warp, ("auto", "identity", "log"))
        check_choice("ties", self.ties, ("auto", "exact"))
        support = read_support(self.support)
        return Steps() if labelled else Polynomial(int(self.order), self.warp, support, self.ties)

    @property
    def order_(self) -> Any:
        return self._of_h(lambda baseline: len(baseline.h.coefficients) - 1)

    @property
    def support_(self) -> Any:
        return self._of_h(lambda baseline: tuple(self._as_given(baseline.h.domain).tolist()))

    @property
    def bernstein_coef_(self) -> Any:
        return self._of_h(lambda baseline: baseline.uncentered(baseline.h.coefficients))
