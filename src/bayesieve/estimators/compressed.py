"""What `compress` gives, and `load` gives back."""

from typing import Any

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.model import Compressed
from bayesieve.errors import SieveError
from bayesieve.estimators.model import Model
from bayesieve.storage.container import Document
from bayesieve.storage.models import from_document, to_document


class CompressedNetwork(Compressed, Model):
    """`report_` has its rates, size and held-out errors; `packed` is its weights."""

    __module__ = "bayesieve"  # the name that a pickle holds

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row, or its expected outcome."""
        return self.family.predict(self.predictor.members(X))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, (rows, classes)."""
        if self.classes_ is None:
            raise SieveError("This network predicts numbers, not classes.")
        return self.family.mean(self.predictor.members(X)).T

    def _fitted(self) -> Compressed:
        return self

    def __getstate__(self) -> Document:
        return to_document(self, {})

    def __setstate__(self, document: Document) -> None:
        vars(self).update(vars(from_document(document).model))
