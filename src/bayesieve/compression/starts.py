"""The dense network that compression starts from: random weights of a given shape, or given weights."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.packing import MOST_LAYERS, MOST_WEIGHTS
from bayesieve.compression.pruned import Convolutions, PrunedNetwork
from bayesieve.errors import SieveError
from bayesieve.network.images import Images

Weights = Sequence[tuple[Floats, Floats]]  # each layer's weight and bias, laid out as PyTorch does


def random_weights(
    shape: tuple[int, ...],
    filters: Sequence[int],
    kernel: int,
    widths: Sequence[int],
    rng: np.random.Generator,
) -> Weights:
    """He's initialisation. `shape` is a row's: (features,) or (channels, height, width)."""
    inputs, shapes = math.prod(shape), list[tuple[int, ...]]()
    if filters:
        inputs = filters[-1] * _images(shape, kernel, len(filters)).positions(len(filters))
        shapes = [(after, before, kernel, kernel) for before, after in pairwise((shape[0], *filters))]
    shapes += [(after, before) for before, after in pairwise((inputs, *widths))]
    _check_size(shapes)
    return [(rng.normal(0, math.sqrt(2 / math.prod(s[1:])), s), np.zeros(s[0])) for s in shapes]


def as_network(weights: Weights, shape: tuple[int, ...], activation: str) -> PrunedNetwork:
    """Check that each layer fits the one before, from a row of this shape on."""
    _check_size([weight.shape for weight, _ in weights])
    first = sum(weight.ndim == 4 for weight, _ in weights)
    if first == len(weights):
        raise SieveError("The given weights must end in a dense layer.")
    images = _images(shape, weights[0][0].shape[-1], first) if first else None
    inputs = math.prod(shape) if images is None else images.channels
    for depth, (weight, bias) in enumerate(weights):
        inputs *= images.positions(first) if images and depth == first else 1
        wanted = (inputs, images.kernel, images.kernel) if images and depth < first else (inputs,)
        if weight.shape[1:] != wanted or bias.shape != weight.shape[:1]:
            raise SieveError(
                f"Layer {depth + 1} of the given weights has shape {weight.shape} with biases {bias.shape}; "
                f"it should have (outputs, {', '.join(map(str, wanted))}) and (outputs,)."
            )
        if not (np.isfinite(weight).all() and np.isfinite(bias).all()):
            raise SieveError(f"Layer {depth + 1} of the given weights is not finite.")
        inputs = len(weight)
    dense, biases = tuple(weight.T for weight, _ in weights[first:]), tuple(bias for _, bias in weights)
    filters = tuple(weight.reshape(len(weight), -1) for weight, _ in weights[:first])
    maps = Convolutions(images, filters, biases[:first], np.arange(len(dense[0]))) if images else None
    return PrunedNetwork(
        np.arange(math.prod(shape)), dense, biases[first:], np.zeros((0, inputs)), activation, maps
    )


def _images(shape: tuple[int, ...], kernel: int, depth: int) -> Images:
    if len(shape) != 3:
        raise SieveError("Convolutions need images, and this is a table.")
    images = Images(shape[0], shape[1], shape[2], kernel)
    if images.positions(depth) == 0:
        raise SieveError(
            f"Images of {shape[1]} × {shape[2]} are too small for {depth} convolution(s) of "
            f"{kernel} × {kernel}, each pooled by 2."
        )
    return images


def _check_size(shapes: list[tuple[int, ...]]) -> None:
    if (count := sum(map(math.prod, shapes))) > MOST_WEIGHTS or len(shapes) > MOST_LAYERS:
        raise SieveError(
            f"The network has {count:,} weights in {len(shapes)} layers; "
            f"the limits are {MOST_WEIGHTS:,} and {MOST_LAYERS}."
        )
