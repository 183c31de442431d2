"""The sieve for each family. A pickle names a class by `__module__`, so that is its public one."""

from typing import Any, Self, cast

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.estimators.base import SIEVES, Sieve
from bayesieve.families.base import infer_outcome
from bayesieve.families.classes import Classes
from bayesieve.families.continuous import Continuous
from bayesieve.families.counts import Counts
from bayesieve.families.survival import Survival, concordance, event_and_time
from bayesieve.fitting.sample import Sampling
from bayesieve.fitting.settings import check_choice
from bayesieve.io.frames import check_aligned


class SieveRegressor(RegressorMixin, Sieve):
    """y holds numbers, in one column or several."""

    __module__, family = "bayesieve", Continuous

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Bounds that hold a new outcome with this probability, on average: `predict`'s shape, by 2."""
        predictor, inputs = self._fitted().predictor, self._inputs(X)
        family = cast(Continuous, predictor.family)
        bounds = family.interval(predictor.ensemble(inputs), inputs, coverage)
        return bounds[:, 0] if family.flat else bounds

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R²."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class SieveClassifier(ClassifierMixin, Sieve):
    """y holds two or more classes."""

    __module__, family = "bayesieve", Classes

    @property
    def classes_(self) -> np.ndarray:
        return cast(Classes, self._fitted().family).classes

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, (rows, classes)."""
        return self._fitted().family.mean(self._members(X)).T

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy."""
        check_aligned(X, y=y, sample_weight=sample_weight)
        return float(super().score(X, y, sample_weight))


class SieveCounts(RegressorMixin, Sieve):
    """y holds counts."""

    __module__, family = "bayesieve", Counts

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        cluster: Any = None,
        exposure: Any = None,
        *,
        frequency: Any = None,
    ) -> Self:
        """As for any sieve. `exposure` is the time, area or population in which each row was counted."""
        return self._fit(X, y, Sampling(sample_weight, frequency, cluster), exposure=exposure)

    def predict(self, X: Any, exposure: Any = None) -> Floats:
        """The expected count of each row; without `exposure`, per unit of it."""
        check_aligned(X, exposure=exposure)
        return self._fitted().family.columns(self._members(X), [], exposure=exposure)["prediction"]

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R² of the counts."""
        if exposure is None and cast(Counts, self._fitted().family).unit != 1:
            raise SieveError("This sieve was fitted with an exposure, so its score needs one too.")
        check_aligned(X, y=y, sample_weight=sample_weight)
        return float(r2_score(y, self.predict(X, exposure), sample_weight=sample_weight))


class SieveSurvival(Sieve):
    """y holds whether the event was seen, then the time: a structured array, or two columns."""

    __module__, family = "bayesieve", Survival

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """The chance that each row is still free of the event at each time, (rows, times)."""
        return cast(Survival, self._fitted().family).survival(self._members(X), times)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        check_aligned(X, y=y)
        risk = self.predict(X)
        return concordance(*event_and_time(Survival.read(y, len(risk))), risk)


def sieve_for(outcome: str, y: Any = None) -> type[Sieve]:
    """By the outcome's name; "auto" takes it from y."""
    outcome = infer_outcome(y) if outcome == "auto" else outcome
    check_choice("outcome", outcome, SIEVES)
    return SIEVES[outcome]
