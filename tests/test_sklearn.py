import warnings

import pytest
from sklearn.exceptions import SkipTestWarning
from sklearn.utils import estimator_checks as checks

from bayesieve import SieveClassifier, SieveRegressor

ESTIMATORS = [SieveRegressor(steps=100, hidden=(8,)), SieveClassifier(steps=100, hidden=(8,))]
REPEATED = "a row is one observation whatever its sampling weight; `frequency` is what repeats it"
EXPECTED_FAILURES = {
    "check_classifiers_one_label_sample_weights": "its weights leave five rows, which is refused first",
    "check_sample_weight_equivalence_on_dense_data": REPEATED,
    "check_sample_weight_equivalence_on_sparse_data": REPEATED,
}


@checks.parametrize_with_checks(ESTIMATORS, expected_failed_checks=lambda estimator: EXPECTED_FAILURES)
def test_standard_checks(estimator, check):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SkipTestWarning)
        check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
    ],
)
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
def test_checks_that_the_standard_set_leaves_out(check):
    check("SieveRegressor", ESTIMATORS[0])
