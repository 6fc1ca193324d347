"""The estimators inside scikit-learn's own tools."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer, StandardScaler

from sktransform import metrics, predict_distribution


def test_meta_estimators_and_inspection(Model, data):
    X, y = data
    model = Model().fit(X, y)
    bagging = BaggingRegressor(Model(), random_state=0)
    for ensemble in bagging, StackingRegressor([("ours", Model()), ("ridge", Ridge())]):
        assert np.corrcoef(ensemble.fit(X, y).predict(X), model.predict(X))[0, 1] > 0.95
    assert RFE(Model(), n_features_to_select=1).fit(X, y).support_.tolist() == [True, False, False]
    assert permutation_importance(model, X, y, random_state=0).importances_mean.argmax() == 0
    assert (np.diff(partial_dependence(model, X, [0])["average"]) > 0).all()


def test_predict_distribution_reaches_through_any_nesting(Model, data):
    X, y = data
    inner = Pipeline([("skip", "passthrough"), ("spline", SplineTransformer()), ("model", Model())])
    search = GridSearchCV(inner, {"model__link": ["logit", "probit"]}, cv=2)
    outer = make_pipeline(StandardScaler(), FunctionTransformer(np.tanh), search).fit(X, y)
    for fitted in outer, FrozenEstimator(outer), make_pipeline(Model()).fit(X, y):
        assert_allclose(predict_distribution(fitted, X).mean(), fitted.predict(X))


def test_predict_distribution_refuses_what_it_cannot_see_through(Model, data):
    X, y = data
    with pytest.raises(TypeError, match="changes the scale of y"):
        predict_distribution(TransformedTargetRegressor(Model()).fit(X, y), X)
    with pytest.raises(TypeError, match="got Ridge"):
        predict_distribution(make_pipeline(Ridge()).fit(X, y), X)
    with pytest.raises(NotFittedError):
        predict_distribution(GridSearchCV(Model(), {}), X)


@pytest.mark.parametrize("scoring", [None, metrics.neg_crps_scorer], ids=["score", "crps"])
def test_weights_reach_fit_and_score(Model, data, rng, scoring):
    X, y = data
    weights, folds = rng.integers(1, 9, len(y)), list(KFold(2).split(X))
    train, test = folds[0]
    model = Model().fit(X[train], y[train], weights[train])
    expected = (scoring or Model.score)(model, X[test], y[test], weights[test])

    search = GridSearchCV(Model(), {}, cv=folds, scoring=scoring).fit(X, y, sample_weight=weights)
    assert_allclose(search.cv_results_["split0_test_score"], expected)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = Model().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        result = cross_validate(
            make_pipeline(routed),
            X,
            y,
            cv=folds,
            scoring=scoring,
            params={"sample_weight": weights},
        )
    assert_allclose(result["test_score"][0], expected)


def test_point_and_shapes(Model, data):
    X, y = data
    dist = Model().fit(X, y).predict_distribution(X)
    for point, expected in [
        ("mean", dist.mean()),
        ("median", dist.median()),
        (0.05, dist.ppf(0.05)),
    ]:
        assert_allclose(Model(point=point).fit(X, y).predict(X), expected)
    model = Model().fit(X[:, :1], y)
    assert model.predict([[0]]).shape == model.predict_quantiles([[0]], 0.5).shape == (1,)
    assert model.predict_quantiles([[0]], [0.5]).shape == (1, 1)
    assert_allclose(
        model.predict_interval([[0]], 0.5), model.predict_quantiles([[0]], [0.25, 0.75])
    )
    with pytest.raises(ValueError, match="coverage must lie between 0 and 1; got 90"):
        model.predict_interval([[0]], 90)
