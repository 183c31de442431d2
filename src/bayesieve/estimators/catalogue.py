"""The sieve for each kind of outcome."""

from bayesieve.estimators.base import Sieve
from bayesieve.estimators.classifier import SieveClassifier
from bayesieve.estimators.counts import SieveCounts
from bayesieve.estimators.regressor import SieveRegressor
from bayesieve.estimators.survival import SieveSurvival

ESTIMATORS: dict[str, type[Sieve]] = {
    "continuous": SieveRegressor,
    "binary": SieveClassifier,
    "multiclass": SieveClassifier,
    "count": SieveCounts,
    "survival": SieveSurvival,
}
