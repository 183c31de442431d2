"""A pruned network of posterior means. It predicts in NumPy, as precisely as its inputs are given."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.network.images import Images, convolve_and_pool

ROWS_AT_ONCE = 2048  # so that the hidden units stay in cache
PATCH_CELLS = 2**22  # convolutions lay out about this many numbers at a time


@dataclass(frozen=True)
class Convolutions:
    """The layers before the dense ones."""

    images: Images
    weights: tuple[Floats, ...]  # (filters, channels × kernel²) for each layer
    biases: tuple[Floats, ...]
    reads: Indices  # the places in the last maps, flattened, that go on

    def __call__(self, pixels: Floats, activation: str) -> Floats:
        """(reads, rows) from (channels × height × width, rows)."""
        cells = max(w.shape[1] * 4 * self.images.positions(d) for d, w in enumerate(self.weights, start=1))
        parts = []
        for part in np.array_split(
            pixels, min(pixels.shape[1] * cells // PATCH_CELLS + 1, pixels.shape[1]), 1
        ):
            maps = part.reshape(*self.images[:3], -1)
            for weight, bias in zip(self.weights, self.biases, strict=True):
                maps = convolve_and_pool(maps, weight, self.images.kernel) + bias[:, None, None, None]
                maps = activate(maps, activation)
            parts.append(maps.reshape(-1, part.shape[1])[self.reads])
        return np.concatenate(parts, axis=1)


@dataclass(frozen=True)
class PrunedNetwork:
    features: Indices  # the features that it reads, in the order of its inputs
    weights: tuple[Floats, ...]  # (inputs, outputs) for each dense layer
    biases: tuple[Floats, ...]
    linear: Floats  # (inputs, outputs); no rows if there is no linear path
    activation: str
    convolutions: Convolutions | None = None

    def __call__(self, inputs: Floats) -> Floats:
        """Outputs (outputs, rows) from the values of `features`, (inputs, rows)."""
        if inputs.shape[1] > ROWS_AT_ONCE:
            starts = range(0, inputs.shape[1], ROWS_AT_ONCE)
            return np.concatenate([self(inputs[:, at : at + ROWS_AT_ONCE]) for at in starts], axis=1)
        kind = np.result_type(inputs, np.float32)
        units = inputs if self.convolutions is None else self.convolutions(inputs, self.activation)
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            units = weight.T.astype(kind, copy=False) @ (activate(units, self.activation) if depth else units)
            units += bias[:, None].astype(kind)
        return units + self.linear.T @ inputs if len(self.linear) else units.astype(float)

    @property
    def size(self) -> int:
        """The number of non-zero weights."""
        filters = () if self.convolutions is None else self.convolutions.weights
        return int(sum(np.count_nonzero(weight) for weight in (*filters, *self.weights, self.linear)))


@dataclass(frozen=True)
class Member:
    """A trained member, pruned. Both index arrays hold feature numbers."""

    network: PrunedNetwork
    open_gates: Indices
    survives_rounding: Indices


@dataclass(frozen=True)
class Trace:
    """One member at moments of its training, before pruning. A linear path is the last layer."""

    steps: Indices  # (frames,)
    features: Indices
    weights: list[Floats]  # (frames, inputs, outputs) for each layer
    gates: list[Floats]  # (frames, inputs): the size of each gate's posterior mean
    is_open: list[Mask]  # (frames, inputs)


def activate(units: Floats, activation: str) -> Floats:
    if activation == "relu":
        return np.maximum(units, 0)
    # x · sigmoid(x), by way of tanh, which cannot overflow.
    half = units * 0.5
    result = np.tanh(half)
    result += 1
    result *= half
    return result
