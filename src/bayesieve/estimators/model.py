"""What sieves and compressed networks share: prediction's columns, files and ONNX."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from bayesieve.errors import extra
from bayesieve.storage.models import Fitted, write_model


class Model(ABC):
    @abstractmethod
    def _fitted(self) -> Fitted: ...

    def _parameters(self) -> dict[str, Any]:
        return {}

    @property
    def columns_used_(self) -> list[str]:
        """The columns that prediction needs; none for images."""
        predictor = self._fitted().predictor
        return predictor.source.used(predictor.features)

    def save(self, path: str | Path) -> None:
        """Write the networks, their columns' encoding and any results to a file for `bayesieve.load`."""
        write_model(path, self._fitted(), self._parameters())

    def to_onnx(self, path: str | Path) -> None:
        """Write the predictor as an ONNX model. Needs the extra `onnx`."""
        extra("onnx", "onnx", "ONNX export")
        from bayesieve.storage.onnx_model import write_onnx

        write_onnx(self._fitted().predictor, path)
