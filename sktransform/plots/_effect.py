"""A summary of y against one covariate."""

from typing import Any, Self

import numpy as np

from .._data.labels import positions
from .._estimators.arguments import check_point
from .._estimators.base import TransformationRegressor
from .._estimators.unwrap import unwrap
from ._columns import RawTable
from ._display import Curve, Display


class EffectDisplay(Display):
    """The mean or a quantile against one covariate, with its pointwise confidence band."""

    @classmethod
    def from_estimator(
        cls,
        fitted: Any,
        X: Any,
        feature: str | int,
        *,
        point: str | float | None = None,
        name: str | None = None,
        confidence_level: float = 0.95,
        ax: Any = None,
        **line_kw: Any,
    ) -> Self:
        """Sweep ``feature``, a raw column of X, from its 1st to its 99th percentile.

        The other columns stay at their median or most frequent value in X. ``point`` is "mean",
        "median" or a quantile, and by default what the model's ``predict`` gives.
        """
        inner, table = unwrap(fitted, TransformationRegressor), RawTable(X, feature)
        check_point(point := inner.model.point if point is None else point)
        x, rows = table.sweep(100)
        dist = inner.model.predict_distribution(inner.transform(rows))
        labels = inner.model._model.labels
        if point == "mean" or (point == "auto" and labels is None):
            title, (estimate, _, low, high) = "mean of y", dist.mean_ci(confidence_level)
            if not np.isfinite(estimate).any():
                raise ValueError('The fitted distribution has no mean. Pass point="median".')
        else:
            q = 0.5 if isinstance(point, str) else point
            title = "median of y" if q == 0.5 else f"{q:g} quantile of y"
            estimate, _, low, high = dist.ppf_ci(q, labels is None, confidence_level)
        if labels is not None:
            estimate, low, high = positions(np.array([estimate, low, high]), labels)
        style: Any = "marks" if table.ticks is not None or len(x) <= 2 else "line"
        curve = Curve(x, estimate, style, name or type(inner.model).__name__, (low, high))
        return cls([curve], table.name, title, table.ticks, labels).plot(ax, **line_kw)
