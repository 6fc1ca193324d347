"""The coefficient table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._numerics.arrays import Array
from .chi_square import ChiSquareTest
from .profile import Profile
from .reference import MOST_DF, Reference
from .table import Table


class Ratio(NamedTuple):
    """exp(sign · coefficient), under a name and with its meaning."""

    name: str
    sign: int
    meaning: str


class Legend(NamedTuple):
    """What the tables of a fit say about it."""

    title: str
    counts: dict[str, int]
    ratio: Ratio | None
    #: How to read a coefficient, and why not to trust one.
    readings: list[str]
    cautions: list[str]


class Measures(NamedTuple):
    """How well a fit describes its training rows. Each is None where it would not be valid."""

    log_likelihood: float | None = None
    likelihood_ratio: ChiSquareTest | None = None
    aic: float | None = None
    r_squared: float | None = None
    somers_d: float | None = None
    random: Table | None = None
    random_test: ChiSquareTest | None = None


class Summary(Table):
    """A fit's coefficient table, from ``summary`` or ``pool``.

    Its columns are ``coef``, ``se``, ``z``, ``p``, ``low`` and ``high``, and where the link has
    one a ratio (``odds_ratio``, ``hazard_ratio`` or ``win_odds``) with
    ``ratio_low`` and ``ratio_high``. ``z`` is ``coef / se``, or for a profile the signed root of
    the likelihood-ratio statistic. With a sandwich or ``random``, ``p`` and the limits come by
    default from t on the column ``df``, with ``se`` multiplied by ``se_factor`` if there is one.
    An attribute is None where it would not be valid.

    Attributes
    ----------
    counts : dict
        The numbers of rows, and of each kind of censoring.
    log_likelihood : float or None
    likelihood_ratio : ChiSquareTest or None
        The test against no covariates.
    aic : float or None
        It counts the parameters of h too, and for the default MLT their effective number.
    r_squared : float or None
        Nagelkerke's R².
    somers_d : float or None
        Somers' D between xβ and y in the training rows, which is 2C − 1 for Harrell's C.
    random : Table or None
        With ``random``: the ``estimate``, ``low`` and ``high`` of each standard deviation, of any
        correlation, and of the latent intraclass correlation. The standard deviations' limits
        are from the profile likelihood. By default, one whose standard error is under a fifth of
        it has Wald limits on the log scale instead, which differ little.
    random_test : ChiSquareTest or None
        The likelihood-ratio test against no random effect, which allows for the boundary.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sktransform import CPMRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> table = CPMRegressor().fit(X, y).summary()
    >>> table.counts["rows"], round(table.somers_d, 2)
    (442, 0.51)
    """

    def __init__(
        self,
        names: Sequence[str],
        table: tuple[dict[str, Array], list[str]],
        legend: Legend,
        header: Sequence[str],
        measures: Measures = Measures(),  # noqa: B008
    ) -> None:
        """``table`` is the result of ``coefficient_columns``."""
        columns, notes = table
        if (unknown := np.isnan(columns["se"])).any():
            notes.append(
                f"Not identified: {', '.join(np.array(names, str)[unknown])}. They are "
                "constant or collinear. Use contrast or wald_test, or drop a column."
            )
        unsettled = ~unknown & (np.isnan(columns["low"]) | np.isnan(columns["high"]))
        if unsettled.any():
            notes.append(f"A limit was not found for {', '.join(np.array(names, str)[unsettled])}.")
        tally = ", ".join(f"{count:,} {what}" for what, count in legend.counts.items() if count)
        notes = [*notes, *legend.readings, *legend.cautions]
        super().__init__(names, columns, [legend.title, tally, *header], notes)
        self.counts = dict(legend.counts)
        self.log_likelihood, self.likelihood_ratio = measures[:2]
        self.aic, self.r_squared, self.somers_d = measures[2:5]
        self.random, self.random_test = measures[5:]


def coefficient_columns(
    coef: Array,
    se: Array,
    reference: Reference,
    confidence_level: float,
    ratio: Ratio | None,
    has_ratio: Array | bool = True,
    profile: Profile | None = None,
) -> tuple[dict[str, Array], list[str]]:
    """The columns of a table of coefficients, and the notes that explain them."""
    critical = reference.critical(confidence_level)
    wald = coef - critical * se, coef + critical * se, coef / np.where(se > 0, se, np.nan)
    low, high, z = profile or wald
    p = reference.pvalue(np.sqrt(reference.as_wald(z**2)) if profile else z)
    columns = {"coef": coef, "se": se, "z": z, "p": p, "low": low, "high": high}
    method = "profile-likelihood limits, and p is the likelihood ratio's"
    notes = [f"Limits are {100 * confidence_level:g}% {method if profile else 'Wald limits'}."]
    if ratio:
        logs = ratio.sign * np.array([coef, *(low, high)[:: ratio.sign]])
        with np.errstate(over="ignore"):
            ratios = np.where(np.isfinite(se) & has_ratio, np.exp(logs), np.nan)
        columns |= dict(zip((ratio.name, "ratio_low", "ratio_high"), ratios, strict=True))
        notes.append(ratio.meaning)
    if np.ndim(reference.df):
        known = np.where(np.isnan(se), np.nan, 1.0)
        columns["df"] = known * np.where(reference.df > MOST_DF, np.inf, reference.df)
        notes[0] += " They allow for each effect's df"
        if np.ndim(reference.factor):
            columns["se_factor"] = known * reference.factor
            notes[0] += ", and for the bias of its se, which se_factor corrects"
        notes[0] += "."
    return columns, notes
