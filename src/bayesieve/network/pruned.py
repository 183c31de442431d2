"""A pruned network of posterior means. It predicts in NumPy, as precisely as its inputs are given."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.network.blocks.base import Block, forward
from bayesieve.network.blocks.dense import all_blocks

ROWS_AT_ONCE = 2048  # so that the hidden units stay in cache
PATCH_CELLS = 2**22  # numbers that a layer lays out at a time: 32 MB


@dataclass(frozen=True)
class PrunedNetwork:
    features: Indices  # the features that it reads, in the order of its inputs
    weights: tuple[Floats, ...]  # a matrix for each layer, as its block lays it out
    biases: tuple[Floats, ...]
    linear: Floats  # (inputs, outputs); no rows if there is no linear path
    activation: str
    blocks: tuple[Block, ...] = ()  # the leading ones

    def __call__(self, inputs: Floats) -> Floats:
        """Outputs (outputs, rows) from the values of `features`, (inputs, rows)."""
        layers = list(zip(all_blocks(self.blocks, len(self.weights)), self.weights, self.biases, strict=True))
        step = min(ROWS_AT_ONCE, -(-PATCH_CELLS // max(block.cells(w.shape) for block, w, _ in layers)))
        if inputs.shape[1] > step:
            return np.hstack([self(inputs[:, at : at + step]) for at in range(0, inputs.shape[1], step)])
        kind = np.promote_types(inputs.dtype, np.float32)
        steps = [partial(block.apply, w.astype(kind, copy=False), b.astype(kind)) for block, w, b in layers]
        linear = partial(np.matmul, self.linear.T) if len(self.linear) else None
        return forward(steps, self.activation, inputs, linear).astype(float, copy=False)

    def with_values(self, inputs: Floats, features: Indices, values: Floats) -> Floats:
        """(outputs, points, rows), with some features set to `values`, (features, points, rows or 1)."""
        slots, source = np.nonzero(self.features[:, None] == features)
        moved = np.repeat(inputs[:, None], values.shape[1], axis=1)
        moved[slots] = values[source]
        return self(moved.reshape(len(moved), math.prod(moved.shape[1:]))).reshape(-1, *moved.shape[1:])

    def holding(self, features: Indices, values: Floats) -> "PrunedNetwork":
        """A dense network that no longer reads some features, having a value for each in its biases."""
        slots, source = np.nonzero(self.features[:, None] == features)
        biases, (first, linear) = list(self.biases), (self.weights[0], self.linear)
        biases[0] = biases[0] + values[source] @ first[slots]
        if len(linear):
            biases[-1], linear = biases[-1] + values[source] @ linear[slots], np.delete(linear, slots, 0)
        weights, read = (np.delete(first, slots, 0), *self.weights[1:]), np.delete(self.features, slots)
        return replace(self, features=read, weights=weights, biases=tuple(biases), linear=linear)

    @property
    def size(self) -> int:
        """The number of non-zero weights."""
        return int(sum(np.count_nonzero(weight) for weight in (*self.weights, self.linear)))


class Member(NamedTuple):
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
