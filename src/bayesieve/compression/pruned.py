"""A pruned network of posterior means. It predicts in NumPy float64, whatever the batch."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Indices


@dataclass(frozen=True)
class PrunedNetwork:
    features: Indices  # the features that it reads, in the order of its inputs
    weights: tuple[Floats, ...]  # (inputs, outputs) for each layer
    biases: tuple[Floats, ...]
    linear: Floats  # (inputs, outputs)
    activation: str

    def __call__(self, inputs: Floats) -> Floats:
        """Outputs (outputs, rows) from the values of `features`, (inputs, rows)."""
        units = inputs = np.asarray(inputs, np.float64)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            units = weight.T @ (activate(units, self.activation) if depth else units) + bias[:, None]
        return units + self.linear.T @ inputs

    @property
    def size(self) -> int:
        """The number of non-zero weights."""
        return int(sum(np.count_nonzero(weight) for weight in (*self.weights, self.linear)))


def activate(units: Floats, activation: str) -> Floats:
    if activation == "relu":
        return np.maximum(units, 0)
    return units / (1 + np.exp(-np.maximum(units, -500)))
