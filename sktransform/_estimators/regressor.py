"""What the two linear regressors share, which is all but the basis for h."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._bases.baseline import Baseline
from .._data.bins import bin_edges
from .._data.frames import read_new_columns
from .._data.labels import declared_labels
from .._data.sample import Sample
from .._data.weights import counted_rows, read_weights
from .._distribution.distribution import Distribution, read_values
from .._distribution.model import Model
from .._distribution.references import row_directions
from .._fitting.bases import Basis, Steps
from .._fitting.fit import fit
from .._fitting.grouped import GroupedFit
from .._fitting.settings import Settings
from .._fitting.training import Fit
from .._fitting.tuning import tune
from .._inference.coefficients import Coefficients
from .._inference.covariance import Covariance
from .._inference.covariance_type import CovarianceType
from .._inference.parameters import Parameters
from .._inference.reference import Directions
from .._inference.sandwich import covariance_of, with_working_model
from .._inference.summary import Legend, Summary
from .._inference.table import Table
from .._links import LINKS
from .._numerics.arrays import Array
from .._numerics.sparse import dense
from .._numerics.threads import blas_threads_for
from .._predictors.linear import LinearPredictor
from .._predictors.rows import Rows
from .base import DistributionRegressor
from .fitted.coefficients import coefficients, parameters, tested_coefficients
from .fitted.far_rows import NearRows
from .fitted.grouped import Grouped
from .fitted.no_covariance import Unavailable, missing_errors
from .fitted.report import Report
from .inputs.arguments import check_choice, check_point
from .inputs.features import as_in_training, read_features
from .inputs.penalty import read_alpha, read_l1_ratio, read_penalty_factor
from .inputs.routing import count_rows
from .inputs.splitting import read_folds
from .inputs.strata import check_bounded_strata, find_strata
from .linear import Features, LinearModel


class TransformationRegressor(DistributionRegressor, LinearModel):
    """G[F(y | x)] = (h(y) − xβ) / exp(xγ)."""

    link: str
    alpha: float | str
    l1_ratio: float
    penalty_factor: Any
    cv: Any
    verbose: int
    _covariances = "auto", "sandwich", "model"
    scale_coef_se_: Any = Unavailable()
    #: None once the model is compact.
    _stored_report: Report | None
    #: The training groups, with ``random``.
    _grouped: Grouped | None = None
    #: Labels for a refit to use in place of its column of groups.
    _given_groups: Array | None = None

    @abstractmethod
    def _basis(self, labelled: bool) -> Basis:
        """Check the arguments that shape h, and return its basis."""

    def _settings(self, labelled: bool) -> Settings:
        check_choice("link", self.link, LINKS)
        check_point(self.point)
        self._check_shared_arguments()
        link, basis = LINKS[self.link], self._basis(labelled)
        solver = self.max_iter, self.tol, bool(self.verbose)
        return Settings(link, basis, read_alpha(self.alpha), *solver, read_l1_ratio(self.l1_ratio))

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """Estimate h and β by maximum likelihood.

        Parameters
        ----------
        X : {data frame, array-like, sparse matrix} of shape (n, p)
            The covariates. Columns may be constant or collinear, and need no scaling. A frame's
            text and categorical columns are factors, coded against their first level, or in full
            under a penalty.
        y : array-like of shape (n,)
            Numbers, ordered labels, or the result of ``censored`` or ``interval_censored``.
        sample_weight : array-like of shape (n,), optional
            Counts of rows or sampling weights, as ``weight_type`` says. Weight 0 drops a row.
        clusters : array-like of shape (n,), optional
            Labels of groups of correlated rows. All limits and tests then use the sandwich, and
            ``alpha="auto"`` keeps each group in one fold.

        Returns
        -------
        self
        """
        self._fit(X, y, sample_weight, clusters)
        if self._report.problem:
            warnings.warn(self._report.problem, ConvergenceWarning, stacklevel=2)
        for caution in filter(None, (self._report.crowding, self._report.emptied)):
            warnings.warn(caution, UserWarning, stacklevel=2)
        return self

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, clusters: Any
    ) -> tuple[Settings, Sample]:
        labels = declared_labels(y)
        settings = self._settings(labelled=labels is not None)
        self._forget()
        sample = self._read_sample(X, y, labels, sample_weight, clusters)
        if settings.basis != Steps() or sample.roles.varying:
            check_bounded_strata(sample)
        factor = read_penalty_factor(self.penalty_factor, self._terms)
        return replace(settings, penalty_factor=factor), sample

    def _fit(self, X: Any, y: Any, sample_weight: Any, clusters: Any) -> Fit:
        settings, sample = self._read_training(X, y, sample_weight, clusters)
        with blas_threads_for(*sample.X.shape):
            if self.alpha == "auto":
                kept = counted_rows(read_weights(sample_weight, count_rows(X)))
                tuned = tune(settings, sample, read_folds(self.cv, (X, y, clusters), kept, sample))
                self.alpha_, settings = tuned.alpha, replace(settings, alpha=tuned.alpha)
                result: Fit = tuned
            else:
                result = fit(settings, sample)
            self._store(settings, result, declared_labels(y))
        return result

    def _store(self, settings: Settings, result: Fit, labels: Array | None) -> None:
        kind = CovarianceType.of(result.training.sample, self.covariance)
        if not result.training.has_covariance:
            kind = replace(kind, refusal=missing_errors(self.alpha, self.l1_ratio))
        kind = with_working_model(kind, result)
        baselines, covariance = result.baselines(), self._store_coefficients(result, kind)
        self._model, self._predictor = Model(baselines, labels, covariance), result.predictor
        self._near = NearRows.of(result.training_predictors(), baselines)
        self._store_groups(result)
        name, names = type(self).__name__, self._coef_names
        self._stored_report = Report.of(name, self.link, settings, result, kind, names)
        self.log_likelihood_ = result.log_likelihood
        self.n_iter_, self.converged_ = result.maximum.solution.n_iter, result.failure is None
        self.bin_edges_ = bin_edges(result.training.cells)

    def _store_coefficients(self, result: Fit, kind: CovarianceType) -> Covariance | None:
        """β and γ, with their errors if the fit has a covariance, which is returned."""
        predictor = result.predictor
        self.coef_ = predictor.beta * predictor.multiplier
        if predictor.roles.scale:
            self.scale_coef_ = predictor.gamma.copy()
        if not result.training.has_covariance:
            no_factor = np.empty((len(self.coef_), 0))
            self._estimates = Coefficients(self.coef_.copy(), no_factor, predictor.shift, kind)
            return None

        covariance, factors = covariance_of(result, kind), self._terms.without_reference
        beta, gamma = coefficients(predictor, covariance, factors, at_zero=True)
        self._set_coefficients(beta)
        self.coef_se_[predictor.roles.without_shift] = np.nan
        if predictor.roles.scale:
            self.scale_coef_se_ = gamma.standard_errors()
        if not predictor.scale_near_zero:
            self._estimates = coefficients(predictor, covariance, factors, at_zero=False)[0]
        return covariance

    def _store_groups(self, result: Fit) -> None:
        """The strata, and the groups of ``random``."""
        self._grouped = None
        if self._terms.strata:
            self.strata_ = list(result.training.sample.strata)
        if isinstance(result, GroupedFit):
            self._grouped = Grouped.of(result, self._coef_names)
            self.random_sd_, self.random_correlation_ = result.effects.sd_and_correlation

    @property
    def _report(self) -> Report:
        self._check_not_compact()
        assert self._stored_report is not None
        return self._stored_report

    def _compact(self) -> Self:
        baselines = [replace(own, h=own.h.compact()) for own in self._model.baselines]
        self._model = replace(self._model, baselines=baselines, covariance=None)
        self._predictor, self._stored_report = self._predictor.compact(), None
        return LinearModel._compact(self)

    def _read_sparse(self, X: Any, sample_weight: Any = None) -> Features:
        """A row without weight may be in any stratum."""
        check_is_fitted(self)
        X, unseen, strata = read_features(self, self._terms, X)
        stratum = find_strata(strata, self.strata_, sample_weight) if strata else None
        return Features(X, stratum, unseen)

    def _distribution(self, X: Any, sample_weight: Any = None) -> Distribution:
        features = self._read_sparse(X, sample_weight)
        return self._of_rows(self._predictor.rows(*features), features, X)

    def _population(self, features: Features) -> Distribution:
        """The distributions that contrasts compare, which are those of a new group."""
        return self._of_rows(self._predictor.rows(*features), features, None)

    def _directions(self, features: Features) -> Directions:
        return row_directions(self._model, self._predictor.rows(*features))

    def _of_rows(self, rows: Rows, features: Features, X: Any) -> Distribution:
        """X has the groups of ``random``. Without it, all are new."""
        if self._grouped is None or self._terms.group is None:
            return Distribution(self._model, rows)
        column = None if X is None else read_new_columns(as_in_training(self, X))[self._terms.group]
        return self._grouped.distribution(self._model, rows, dense(features.matrix), column)

    @property
    def penalty(self) -> str | None:
        """The kind of penalty: "l1" if it sets coefficients to 0, or else "l2" or None.

        From this ``SelectFromModel`` knows to keep the columns whose coefficient is not 0.
        """
        return ("l1" if self.l1_ratio else "l2") if self.alpha else None

    @property
    def random_effects_(self) -> Table:
        """With ``random``, each training group's effects, given its rows."""
        check_is_fitted(self)
        if self._grouped is None:
            raise AttributeError("random_effects_ needs a fit with random.")
        return self._grouped.table()

    def predict_distribution(self, X: Any) -> Distribution:
        """The conditional distribution of y for each row of X.

        A row that lies far outside the training rows gives a ``UserWarning``. So does a level
        that training lacked, which gets its term's average effect and no confidence limits.

        Parameters
        ----------
        X : {data frame, array-like, sparse matrix} of shape (n, p)
            New rows, with the columns of training.

        Returns
        -------
        Distribution
            Of shape (n,).
        """
        features = self._read_sparse(X)
        rows = self._predictor.rows(*features)
        if (far := self._near.outside(rows)).any():
            warnings.warn(
                self._near.describe(far, features.matrix, rows, self._predictor, self._coef_names),
                stacklevel=2,
            )
        return self._of_rows(rows, features, X)

    def transformation(self, y: ArrayLike, X: Any = None) -> Array:
        """The fitted h(y). It is −inf below and +inf from the top of the values that Y can take.

        With ``strata`` or ``varying``, h depends on the row: give X, and a y that is a scalar or
        has one value for each row. A single row takes any number of values.

        Parameters
        ----------
        y : array-like
            Numbers, or labels.
        X : array-like of shape (n, p), optional
        """
        if X is not None:
            return self._distribution(X)._transformation(y)
        check_is_fitted(self)
        if not self._model.one_h:
            raise ValueError("With strata or varying, h depends on the row: pass X as well.")
        [baseline] = self._model.baselines
        return baseline.uncentered(baseline.h.at(read_values(y, self._model.labels)))

    def _legend(self) -> Legend:
        return self._report.legend(self._predictor)

    def _summary(self, names: Array, confidence_level: float, profile: bool) -> Summary:
        own = self._terms.names  # the steps of a pipeline may have better names for an array
        strata = [own[j] if self._terms.coef_names != own else names[j] for j in self._terms.strata]
        report, predictor = self._report, self._predictor
        if profile and report.adapted:  # its penalty on h holds at the scale columns' average
            predictor = replace(predictor, scale_near_zero=not predictor.scale_origin.any())
        tested = self._tested_under(predictor, names)
        centred = bool(self._terms.without_reference)
        return report.summary(predictor, tested, strata, centred, confidence_level, profile)

    def _tested(self, names: Array) -> tuple[Array, Array, Coefficients]:
        return self._tested_under(self._predictor, names)

    def _tested_under(
        self, predictor: LinearPredictor, names: Array
    ) -> tuple[Array, Array, Coefficients]:
        self._coefficients.kind.check()
        covariance, factors = self._model.checked_covariance(), self._terms.without_reference
        return tested_coefficients(predictor, covariance, factors, names)

    def _parameters(self) -> Parameters:
        tested, report = self._tested(self._coef_names)[2], self._report
        return parameters(
            self._model, self._predictor, tested, report.varying_spans, report.free_share
        )

    def _check_refit(self, X: Any, sample_weight: Any) -> None:
        """Refuse data for a refit that are plainly not those of this fit."""
        self._read_sparse(X, sample_weight)
        if sample_weight is None and self._weighted:
            raise ValueError("The fit had sample_weight. Pass it here too.")

    def _of_h(self, describe: Callable[[Baseline], Any]) -> Any:
        """An attribute of h. With strata, it is a dict by stratum."""
        check_is_fitted(self)
        found = list(map(describe, self._model.baselines))
        return dict(zip(self.strata_, found, strict=True)) if hasattr(self, "strata_") else found[0]

    def _as_given(self, values: Any) -> Array:
        """Values of y as the user gave them: numbers, or labels."""
        labels = self._model.labels
        return np.array(values) if labels is None else labels[np.asarray(values, np.intp)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
