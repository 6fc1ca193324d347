import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from sktransform import CPMRegressor, MLTRegressor


# Many of the checks fit data that have no finite maximum.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([CPMRegressor(), MLTRegressor()])
def test_common_check(estimator, check):
    check(estimator)
