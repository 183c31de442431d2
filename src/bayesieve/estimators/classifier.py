"""The sieve for an outcome of two or more classes."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from bayesieve.arrays import Floats
from bayesieve.estimators.base import Sieve, Unexplained
from bayesieve.families.base import Likelihood
from bayesieve.families.classes import Bernoulli, Categorical
from bayesieve.io.frames import as_classes, as_target
from bayesieve.summaries.plots import HeldOut

if TYPE_CHECKING:
    from bayesieve.fitting.steps import Fit


class SieveClassifier(ClassifierMixin, Sieve):
    __doc__ = Sieve.__doc__
    _STATE = ("classes_",)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, (rows, classes)."""
        chances = np.mean([self._likelihood.mean(outputs) for outputs in self._member_outputs(X)], axis=0)
        return np.c_[1 - chances[0], chances[0]] if len(chances) == 1 else chances.T

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _read_outcome(self, y: Any, rows: int) -> pd.DataFrame:
        return as_target(y, rows).to_frame()

    def _encode_outcome(self, outcome: pd.DataFrame, unexplained: Unexplained) -> tuple[Floats, Likelihood]:
        self.classes_, codes = as_classes(outcome.iloc[:, 0])
        one_hot = (codes == np.arange(len(self.classes_))[:, None]).astype(float)
        return (one_hot[1:], Bernoulli()) if len(one_hot) == 2 else (one_hot, Categorical())

    def _calibrate(self, fit: "Fit", outcome: pd.DataFrame) -> tuple[list[str], HeldOut]:
        chances, target = self._expected(fit.outcome_model.held_out), fit.outcome_model.problem.target
        labels = [f"{c:g}" if isinstance(c, float) else str(c) for c in self.classes_[-len(chances) :]]
        names = [f"chance of {outcome.columns[0]} = {label}" for label in labels]
        right = (chances > 0.5) == target if len(chances) == 1 else chances.argmax(0) == target.argmax(0)
        quantity = names[0] if len(names) == 1 else "chance of a class"
        score = "accuracy", float(right.mean())
        return names, HeldOut.of(
            [f"Predicted {quantity}", ""], chances.ravel(), target.ravel(), quantity, score
        )

    def _expected(self, outputs: Floats) -> Floats:
        return self._likelihood.mean(outputs)
