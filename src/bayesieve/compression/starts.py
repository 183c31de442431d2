"""The dense network that compression starts from: random weights of a given shape, or given weights."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.packing import MOST_LAYERS, MOST_WEIGHTS
from bayesieve.errors import SieveError
from bayesieve.network.blocks.base import Block
from bayesieve.network.blocks.convolution import Images
from bayesieve.network.blocks.dense import all_blocks
from bayesieve.network.pruned import PrunedNetwork

Weights = Sequence[tuple[Floats, Floats]]  # each layer's weight and bias, laid out as PyTorch does
Shape = tuple[int, ...]  # of a row: (features,) or (channels, height, width)


def random_weights(
    shape: Shape, filters: Sequence[int], kernel: int, widths: Sequence[int], rng: np.random.Generator
) -> Weights:
    """He's initialisation."""
    blocks, inputs = _blocks(shape, kernel, filters, len(filters) + len(widths))
    ends = zip(blocks, pairwise((inputs, *filters, *widths)), strict=True)
    shapes = [(after, *block.fan_in(before)) for block, (before, after) in ends]
    _check_size(shapes)
    return [(rng.normal(0, math.sqrt(2 / math.prod(s[1:])), s), np.zeros(s[0])) for s in shapes]


def as_network(weights: Weights, shape: Shape, activation: str) -> PrunedNetwork:
    """Check that each layer fits the one before."""
    _check_size([weight.shape for weight, _ in weights])
    filters, matrices = [len(weight) for weight, _ in weights if weight.ndim == 4], list[Floats]()
    if len(filters) == len(weights):
        raise SieveError("The given weights must end in a dense layer.")
    blocks, inputs = _blocks(shape, weights[0][0].shape[-1], filters, len(weights))
    for depth, (block, (weight, bias)) in enumerate(zip(blocks, weights, strict=True), start=1):
        if weight.shape[1:] != block.fan_in(inputs) or bias.shape != weight.shape[:1]:
            raise SieveError(
                f"Layer {depth} of the given weights has shape {weight.shape} with biases {bias.shape}; "
                f"it should have (outputs, {', '.join(map(str, block.fan_in(inputs)))}) and (outputs,)."
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise SieveError(f"Layer {depth} of the given weights is not finite.")
        inputs = len(weight)
        matrices.append(weight.reshape(inputs, -1) if block.gates_outputs else weight.T)
    features, biases = np.arange(math.prod(shape)), tuple(bias for _, bias in weights)
    return PrunedNetwork(features, tuple(matrices), biases, np.zeros((0, 0)), activation, blocks)


def _blocks(shape: Shape, kernel: int, filters: Sequence[int], layers: int) -> tuple[tuple[Block, ...], int]:
    """Each layer's block, and the first one's inputs or channels."""
    if not filters:
        return all_blocks((), layers), math.prod(shape)
    if len(shape) != 3:
        raise SieveError("Convolutions need images, and this is a table.")
    images, depth = Images(shape[0], shape[1], shape[2], kernel), len(filters)
    if images.positions(depth) == 0:
        raise SieveError(
            f"Images of {shape[1]} × {shape[2]} are too small for {depth} convolution(s) of "
            f"{kernel} × {kernel}, each pooled by 2."
        )
    _check_size([(filters[-1], images.positions(depth))])
    return all_blocks(images.blocks(depth, range(filters[-1] * images.positions(depth))), layers), shape[0]


def _check_size(shapes: list[tuple[int, ...]]) -> None:
    if (count := sum(map(math.prod, shapes))) > MOST_WEIGHTS or len(shapes) > MOST_LAYERS:
        raise SieveError(
            f"The network has {count:,} weights in {len(shapes)} layers; "
            f"the limits are {MOST_WEIGHTS:,} and {MOST_LAYERS}."
        )
