"""A packed network with its input's encoding: what `compress` gives, and `load` gives back."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.packing import unpack
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.families.classes import Categorical
from bayesieve.io.frames import as_table, is_frame, matched_by_name, names_read


@dataclass(frozen=True)
class Columns:
    """The table that a network was trained on."""

    encoder: Encoder
    names: list[str]
    named: bool  # False for an array


@dataclass(frozen=True)
class CompressedNetwork:
    """`report_` has its rates, size and held-out errors; `packed` is its weights."""

    packed: bytes = field(repr=False)
    source: Columns | Pixels = field(repr=False)
    classes_: np.ndarray | None = field(repr=False)
    scales: Floats = field(repr=False)  # (2, outputs): the centre and spread of numeric targets
    targets: list[str]
    report_: dict[str, Any]

    @cached_property
    def network(self) -> PrunedNetwork:
        return unpack(self.packed).network()

    @property
    def columns_used_(self) -> list[str]:
        """The columns that prediction needs; none for images."""
        if isinstance(self.source, Pixels):
            return []
        return names_read(self.source.encoder, self.source.names, self.network.features)

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row, or its expected outcome."""
        return self.from_outputs(self._outputs(X))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, (rows, classes)."""
        if self.classes_ is None:
            raise SieveError("This network predicts numbers, not classes.")
        return Categorical().mean(self._outputs(X)).T

    def from_outputs(self, outputs: Floats) -> np.ndarray:
        if self.classes_ is not None:
            return self.classes_[outputs.argmax(axis=0)]
        values = outputs.T * self.scales[1] + self.scales[0]
        return values[:, 0] if len(outputs) == 1 else values

    def features(self, X: Any) -> Floats:
        """What the network reads of X, (features, rows)."""
        source, features = self.source, self.network.features
        if isinstance(source, Pixels):
            return source.encode(X).T[features].astype(float)
        table = as_table(X)
        if source.named and is_frame(X):
            table = matched_by_name(table, source.names, self.columns_used_)
        elif table.shape[1] != len(source.names):
            raise SieveError(
                f"X has {table.shape[1]} columns, and the network was trained on {len(source.names)}."
            )
        return source.encoder.encode_some(table, features)

    def _outputs(self, X: Any) -> Floats:
        return self.network(self.features(X))

    def save(self, path: str | Path) -> None:
        """Write a file for `bayesieve.load`."""
        from bayesieve.estimators.saving import save

        save(self, path)

    def to_onnx(self, path: str | Path) -> None:
        """Write the predictor as an ONNX model. Needs the extra `onnx`."""
        from bayesieve.estimators.exporting import to_onnx

        to_onnx(self, path)
