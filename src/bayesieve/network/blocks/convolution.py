"""An unpadded convolution with a max pool. Its weights are (filters, channels × kernel²)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bayesieve.arrays import AnyArray, Indices, Mask
from bayesieve.network.blocks.base import Block
from bayesieve.network.blocks.dense import Dense
from bayesieve.network.posterior import Layer, LayerNoise, Prior

POOL = 2  # LeNet's; part of the file format


class Images(NamedTuple):
    """The shape of a convolutional network's input, and the side of its square filters."""

    channels: int
    height: int
    width: int
    kernel: int

    def sides(self, depth: int) -> tuple[int, int]:
        """The height and width that so many convolutions leave."""
        height, width = self.height, self.width
        for _ in range(depth):
            height, width = ((side - self.kernel + 1) // POOL for side in (height, width))
        return height, width

    def positions(self, depth: int) -> int:
        height, width = self.sides(depth)
        return max(height, 0) * max(width, 0)

    def blocks(self, depth: int, reads: Iterable[int]) -> tuple[Block, ...]:
        """So many convolutions, and a dense layer that reads these places in the last maps."""
        convolutions = (Convolution(self, index) for index in range(depth))
        return (*convolutions, Flattened(self.positions(depth), tuple(map(int, reads))))


@dataclass(frozen=True)
class Convolution(Block):
    gates_outputs: ClassVar[bool] = True
    images: Images
    depth: int  # the convolutions before it

    def fan_in(self, inputs: int) -> tuple[int, ...]:
        return inputs, self.images.kernel, self.images.kernel

    def apply(self, weight: AnyArray, bias: AnyArray, units: AnyArray) -> AnyArray:
        maps = convolve_and_pool(units, weight, bias, self.images.sides(self.depth), self.images.kernel)
        return maps.reshape(math.prod(maps.shape[:-1]), -1)

    def sample(self, layer: Layer, prior: Prior, noise: LayerNoise, units: AnyArray) -> AnyArray:
        """All positions share the weights, so those are drawn, once a batch."""
        import jax.numpy as jnp

        weight = layer.weight.mean + jnp.exp(layer.weight.log_variance / 2) * noise.output
        maps = convolve_and_pool(units, weight, layer.bias, self.images.sides(self.depth), self.images.kernel)
        # An open gate is positive, so it may follow the pooling, where there is a quarter of the work.
        maps = maps if layer.gates is None else maps * prior.sample(layer.gates, noise.gate)[:, None, None]
        return maps.reshape(-1, units.shape[-1])

    def noise_shape(self, weight: tuple[int, int], rows: int) -> tuple[int, int]:
        return weight

    def columns(self, count: int, before: Mask | None, after: Mask | None) -> Mask:
        return np.ones(count, bool) if before is None else np.repeat(before, self.images.kernel**2)

    def cells(self, weight: tuple[int, ...]) -> int:
        return weight[1] * POOL**2 * self.images.positions(self.depth + 1)


@dataclass(frozen=True)
class Flattened(Dense):
    """The dense layer after the convolutions. A filter takes its places with it."""

    positions: int  # in one map
    reads: tuple[int, ...]  # places in the maps, flattened

    def fan_in(self, inputs: int) -> tuple[int, ...]:
        return (inputs * self.positions,)

    def sources(self) -> Indices:
        return np.array(self.reads) // self.positions

    def keeping(self, before: Mask | None, own: Mask) -> Block:
        assert before is not None
        source, position = np.divmod(np.array(self.reads)[own], self.positions)
        reads = (np.cumsum(before) - 1)[source] * self.positions + position
        return replace(self, reads=tuple(reads.tolist()))

    def _read(self, units: AnyArray) -> AnyArray:
        return units[np.array(self.reads)]


def described(blocks: Sequence[Block]) -> tuple[Images | None, int, Indices]:
    """What `Images.blocks` made these from."""
    for depth, block in enumerate(blocks):
        if isinstance(block, Flattened) and isinstance(blocks[0], Convolution):
            return blocks[0].images, depth, np.array(block.reads)
    return None, 0, np.zeros(0, int)


@singledispatch
def convolve_and_pool(units: Any, weight: Any, bias: Any, sides: tuple[int, int], kernel: int) -> AnyArray:
    """(filters, height, width, rows) from flat maps of these sides.

    With the patches laid out it is one matrix product: for few channels that takes half the time of XLA's
    own convolution on a CPU.
    """
    xp, rows = units.__array_namespace__(), units.shape[-1]
    images = units.reshape(-1, *sides, rows)
    height, width = ((side - kernel + 1) // POOL * POOL for side in sides)
    shifts = [images[:, i : i + height, j : j + width] for i in range(kernel) for j in range(kernel)]
    maps = weight @ xp.stack(shifts, axis=1).reshape(weight.shape[1], height * width * rows)
    pooled = maps.reshape(len(weight), height // POOL, POOL, width // POOL, POOL, rows).max(axis=(2, 4))
    return pooled + bias[:, None, None, None]
