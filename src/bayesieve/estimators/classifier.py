"""The sieve for an outcome of two or more classes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve
from bayesieve.estimators.inputs import as_target
from bayesieve.network.likelihoods import Bernoulli, Categorical, Likelihood
from bayesieve.selection.terms import Dictionary
from bayesieve.tables.columns import as_floats
from bayesieve.tables.limits import MOST_CLASSES


class SieveClassifier(ClassifierMixin, Sieve):
    __doc__ = Sieve.__doc__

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

    def _encode_outcome(self, outcome: pd.DataFrame, dictionary: Dictionary) -> tuple[Floats, Likelihood]:
        y = outcome.iloc[:, 0]
        if pd.api.types.is_float_dtype(y):
            as_floats(y)
        classes = y.nunique()
        if classes == 1:
            raise SieveError(f'The target "{y.name}" has only one class: every row is {y.iloc[0]}.')
        if classes > 2:
            check_classification_targets(y.drop_duplicates().repeat(2).to_numpy())
        if classes > MOST_CLASSES:
            raise SieveError(f'The target "{y.name}" has {classes:,} classes; the limit is {MOST_CLASSES}.')
        self.classes_, codes = np.unique(y.to_numpy(), return_inverse=True)
        one_hot = (codes == np.arange(len(self.classes_))[:, None]).astype(float)
        return (one_hot[1:], Bernoulli()) if len(one_hot) == 2 else (one_hot, Categorical())

    def _expected(self, outputs: Floats) -> Floats:
        return self._likelihood.mean(outputs)[0]
