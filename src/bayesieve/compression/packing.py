"""A pruned network on a grid, as one range-coded string of bytes. docs/format.md gives the layout."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import extra
from bayesieve.network.blocks.base import Block
from bayesieve.network.blocks.convolution import Images
from bayesieve.network.pruned import PrunedNetwork

# These are part of the file format. The first three bound what a file can make its reader allocate.
MOST_WEIGHTS, MOST_LAYERS, MOST_LEVEL, BIAS_LEVEL = 20_000_000, 64, 4095, 127
STEP_BITS, STEP_OCTAVE = 16, 256  # a step is 2 to a whole number of 256ths, between 2⁻¹²⁸ and 2¹²⁸
ACTIVATIONS = ("relu", "silu")


@cache
def range_coding() -> Any:
    """constriction is installed wherever it has a wheel."""
    return extra("constriction", "compress", "On this platform, a compressed network").stream


class Grid(NamedTuple):
    """A layer whose codebook is the multiples of one step, and whose biases are those of another."""

    levels: Indices
    step: int
    bias_levels: Indices
    bias_step: int

    @classmethod
    def of(cls, levels: Indices, step: float, bias: Floats) -> "Grid":
        def code(size: float) -> int:
            return math.ceil(math.log2(max(size, 2.0**-100)) * STEP_OCTAVE) + 2 ** (STEP_BITS - 1)

        bias_step = code(np.abs(bias).max() / BIAS_LEVEL)
        bias_levels = np.round(bias / _size(bias_step)).astype(int)
        return cls(levels, code(step * 2 ** (-0.5 / STEP_OCTAVE)), bias_levels, bias_step)

    @property
    def weights(self) -> Floats:
        return self.levels * _size(self.step)

    @property
    def bias(self) -> Floats:
        return self.bias_levels * _size(self.bias_step)


def _size(step: int) -> float:
    return 2.0 ** ((step - 2 ** (STEP_BITS - 1)) / STEP_OCTAVE)


@dataclass(frozen=True)
class Packable:
    grids: list[Grid]  # the convolutions, then the dense layers
    activation: str
    reads: Indices  # what the first dense layer reads, in rising order: features, or places in the last maps
    images: Images | None = None
    convolutions: int = 0

    def network(self) -> PrunedNetwork:
        features, blocks = self.reads, tuple[Block, ...]()
        if images := self.images:
            features, blocks = np.arange(math.prod(images[:3])), images.blocks(self.convolutions, self.reads)
        weights, biases = tuple(g.weights for g in self.grids), tuple(g.bias for g in self.grids)
        return PrunedNetwork(features, weights, biases, np.zeros((0, 0)), self.activation, blocks)


class _Writer:
    def __init__(self) -> None:
        self.coder = range_coding().queue.RangeEncoder()

    def uniform(self, values: Indices | int, size: int) -> None:
        self.coder.encode(np.ravel(values).astype(np.int32), range_coding().model.Uniform(size))

    def number(self, value: int) -> None:
        """Elias's gamma code of value + 1: its length in unary, then its further digits."""
        digits = [int(digit) for digit in f"{value + 1:b}"]
        self.uniform(np.array([0] * (len(digits) - 1) + digits), 2)

    def symbols(self, values: Indices) -> None:
        """Small natural numbers, after the square roots of their counts, which give the model."""
        roots = np.round(np.sqrt(np.bincount(values.ravel()))).astype(int)
        for number in (len(roots) - 1, *roots.tolist()):
            self.number(number)
        if len(roots) > 1:
            self.coder.encode(values.ravel().astype(np.int32), _histogram(roots))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.coder = range_coding().queue.RangeDecoder(np.frombuffer(data, "<u4").astype(np.uint32))

    def uniform(self, count: int, size: int) -> Indices:
        return self.coder.decode(range_coding().model.Uniform(size), count).astype(int)

    def number(self, most: int) -> int:
        length = next(n for n in range(33) if n == 32 or self.uniform(1, 2)[0])
        value = int("".join(map(str, [1, *self.uniform(length, 2)])), 2) - 1
        _require(value <= most)
        return value

    def symbols(self, count: int, most: int) -> Indices:
        roots = np.array([self.number(count) for _ in range(self.number(most) + 1)])
        _require(count / 4 <= np.sum(roots**2) <= 4 * count)
        if len(roots) == 1:
            return np.zeros(count, int)
        return self.coder.decode(_histogram(roots), count).astype(int)


def _histogram(roots: Indices) -> object:
    return range_coding().model.Categorical(roots.astype(float) ** 2, perfect=False)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its packed weights make no sense")


def pack(packable: Packable) -> bytes:
    writer, mask = _Writer(), np.bincount(packable.reads)
    outputs = [len(grid.bias_levels) for grid in packable.grids]
    header = (ACTIVATIONS.index(packable.activation), len(outputs), packable.convolutions)
    for number in (*header, *(packable.images or ()), *outputs, len(mask)):
        writer.number(number)
    writer.symbols(mask)
    for grid in packable.grids:
        writer.uniform(np.array([grid.step, grid.bias_step]), 2**STEP_BITS)
        writer.symbols(np.abs(grid.levels))
        writer.uniform(grid.levels[grid.levels != 0] < 0, 2)
        writer.uniform(grid.bias_levels + BIAS_LEVEL, 2 * BIAS_LEVEL + 1)
    return writer.coder.get_compressed().astype("<u4").tobytes()


def unpack(data: bytes) -> Packable:
    """Raises ValueError or AssertionError on bytes that `pack` did not write, before taking much memory."""
    reader = _Reader(data)
    activation, layers = ACTIVATIONS[reader.number(len(ACTIVATIONS) - 1)], reader.number(MOST_LAYERS)
    first = reader.number(layers - 1)
    images = Images(*(reader.number(MOST_WEIGHTS) for _ in Images._fields)) if first else None
    outputs = [reader.number(MOST_WEIGHTS) for _ in range(layers)]
    span = reader.number(MOST_WEIGHTS)
    reads = np.flatnonzero(reader.symbols(span, 1))
    shapes = list(zip([len(reads), *outputs[first:]], outputs[first:], strict=False))
    if images:
        _require(0 < math.prod(images[:3]) * images.kernel**2 <= 25 * MOST_WEIGHTS)
        _require(span <= outputs[first - 1] * images.positions(first))
        channels = zip(outputs[:first], [images.channels, *outputs], strict=False)
        shapes = [(filters, inputs * images.kernel**2) for filters, inputs in channels] + shapes
    _require(all(map(math.prod, shapes)) and sum(map(math.prod, shapes)) <= MOST_WEIGHTS)
    grids = []
    for shape, size in zip(shapes, outputs, strict=True):
        step, bias_step = reader.uniform(2, 2**STEP_BITS).tolist()
        levels = reader.symbols(math.prod(shape), MOST_LEVEL)
        levels[levels != 0] *= 1 - 2 * reader.uniform(int(np.count_nonzero(levels)), 2)
        bias_levels = reader.uniform(size, 2 * BIAS_LEVEL + 1) - BIAS_LEVEL
        grids.append(Grid(levels.reshape(shape), step, bias_levels, bias_step))
    return Packable(grids, activation, reads, images, first)
