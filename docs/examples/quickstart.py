"""Choose between the two models on the diabetes data, and predict with intervals."""

from sklearn.datasets import load_diabetes
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from sktransform import CPMRegressor, MLTRegressor, metrics, predict_distribution

X, y = load_diabetes(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

pipeline = Pipeline([("scale", StandardScaler()), ("model", CPMRegressor())])
links = ["logit", "probit", "cloglog", "loglog"]
search = GridSearchCV(
    pipeline,
    [
        {"model": [CPMRegressor()], "model__link": links},
        {"model": [MLTRegressor()], "model__link": links, "model__order": [3, 6, 10]},
    ],
).fit(X_train, y_train)
print("Winner:", search.best_estimator_["model"])

dist = predict_distribution(search, X_test)
low, high = dist.interval(0.9)
print(f"\nOn {len(y_test)} held-out rows:")
print(f"  log probability of y's bin  {search.score(X_test, y_test):.3f}")
print(f"  CRPS                        {metrics.crps(y_test, dist):.1f}")
print(f"  concordance                 {metrics.concordance(y_test, dist):.3f}")
print(f"  90% intervals cover         {((low <= y_test) & (y_test <= high)).mean():.0%}")

print("\nobserved  mean  90% interval")
for row in zip(y_test[:5], dist.mean(), low, high, strict=False):
    print("{:8.0f}  {:4.0f}  {:4.0f} to {:.0f}".format(*row))
