"""What a kind of layer provides, and the forward pass. Units are (units, rows), so loops run along rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from bayesieve.arrays import AnyArray, Indices, Mask
from bayesieve.network.posterior import Layer, LayerNoise, Prior

Step = Callable[[AnyArray], AnyArray]


class Block(ABC):
    """A layer's weights are a matrix with a gate for each row. Masks say which gates stay.

    A block is part of what is compiled, so it is immutable.
    """

    gates_outputs: ClassVar[bool] = False  # whether a row is an output with its bias, or else an input

    @abstractmethod
    def fan_in(self, inputs: int) -> tuple[int, ...]:
        """The shape of one output's weights as PyTorch lays them out, after a layer of so many outputs."""

    @abstractmethod
    def apply(self, weight: AnyArray, bias: AnyArray, units: AnyArray) -> AnyArray:
        """The outputs for fixed weights: in NumPy, in JAX, or traced for ONNX."""

    @abstractmethod
    def sample(self, layer: Layer, prior: Prior, noise: LayerNoise, units: AnyArray) -> AnyArray:
        """A draw of the outputs, in JAX."""

    @abstractmethod
    def noise_shape(self, weight: tuple[int, int], rows: int) -> tuple[int, int]:
        """Of `LayerNoise.output`."""

    @abstractmethod
    def columns(self, count: int, before: Mask | None, after: Mask | None) -> Mask:
        """Which of its `count` columns the layers on either side leave."""

    def cells(self, weight: tuple[int, ...]) -> int:
        """How many numbers `apply` lays out for each row."""
        return 1

    def sources(self) -> Indices | None:
        """For each gate, the gate of the layer before that closes it too; None if there are none."""
        return None

    def keeping(self, before: Mask | None, own: Mask) -> "Block":
        return self


def forward(layers: Sequence[Step], activation: str, inputs: AnyArray, linear: Step | None) -> AnyArray:
    """The one pass through a network, for training, prediction and export."""
    units = layers[0](inputs)
    for layer in layers[1:]:
        units = layer(_activate(units, activation))
    return units if linear is None else units + linear(inputs)


def _activate(units: AnyArray, activation: str) -> AnyArray:
    if units.__array_namespace__() is not np:
        import jax

        return getattr(jax.nn, activation)(units)
    if activation == "relu":
        return np.maximum(units, 0)
    # x · sigmoid(x), by way of tanh, which cannot overflow.
    half = units * 0.5
    result = np.tanh(half)
    result += 1
    result *= half
    return result
