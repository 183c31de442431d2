"""A member: gated layers, beside a gated linear path."""

import math
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from bayesieve.arrays import AnyArray, Floats
from bayesieve.network.blocks.base import forward
from bayesieve.network.blocks.dense import all_blocks
from bayesieve.network.posterior import Layer, LayerNoise, Normal, weight_kl
from bayesieve.network.priors import PRIORS
from bayesieve.network.recipe import Architecture, KLWeights, Recipe
from bayesieve.network.rounding import code_length, on_grid

NARROW_START = 0.3  # about twice the size of a gate under the lasso


class Posterior(NamedTuple):
    """One member's parameters, or an ensemble's with members along a leading axis."""

    layers: tuple[Layer, ...]
    linear: Layer | None
    log_noise: AnyArray  # (outputs, 1)

    def all_layers(self) -> tuple[Layer, ...]:
        return (*self.layers, *([] if self.linear is None else [self.linear]))


def start_member(recipe: Recipe, inputs: int, output_bias: Floats, rng: np.random.Generator) -> Posterior:
    """A member with every gate open, as NumPy arrays."""
    architecture = recipe.architecture
    prior = PRIORS[architecture.prior]

    def layer(depth: int, shape: tuple[int, int], scale: float, bias: Floats) -> Layer:
        mean = rng.normal(scale=scale / math.sqrt(shape[0]), size=shape)
        weight = Normal(mean, np.full(shape, recipe.weight_log_variance))
        gates = prior.start(shape[0], recipe.gate_log_variance) if architecture.is_gated(depth) else None
        return Layer(weight, bias, gates)

    # A gate that only ever shrinks would not be rid of a wide start.
    first_scale = min(recipe.first_scale, NARROW_START) if prior.threshold is None else recipe.first_scale
    outputs = len(output_bias)
    *hidden, last = pairwise((inputs, *architecture.hidden, outputs))
    layers = [
        layer(depth, shape, 1.0 if depth else first_scale, np.zeros(shape[1]))
        for depth, shape in enumerate(hidden)
    ]
    layers.append(layer(len(hidden), last, 1.0 if hidden else first_scale, output_bias))
    linear = layer(0, (inputs, outputs), 0.0, np.zeros(outputs)) if architecture.linear_path else None
    member = Posterior(tuple(layers), linear, np.zeros((outputs, 1)))
    return jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), member)


def cap_variance(member: Posterior, architecture: Architecture) -> Posterior:
    """Apply the first layer's limit on weight variances, if it has one."""
    if architecture.first_variance_cap is None:
        return member
    first, *rest = member.layers
    capped = jnp.minimum(first.weight.log_variance, math.log(architecture.first_variance_cap))
    return member._replace(layers=(first._replace(weight=Normal(first.weight.mean, capped)), *rest))


def share_gates(member: Posterior, gate: Array | None) -> Posterior:
    """Give each input the gate of input `gate[i]`, in every layer that reads the inputs."""

    def shared(layer: Layer) -> Layer:
        if gate is None or layer.gates is None:
            return layer
        return layer._replace(gates=layer.gates.some(gate))

    first, *rest = member.layers
    return member._replace(layers=(shared(first), *rest), linear=member.linear and shared(member.linear))


def sample_network(member: Posterior, design: Architecture, inputs: Array, noise: list[LayerNoise]) -> Array:
    """One draw of the outputs for each row; `noise` follows `all_layers`."""
    prior, layers = PRIORS[design.prior], member.all_layers()
    blocks = all_blocks(design.blocks, len(layers))

    def sample(depth: int, units: Array) -> Array:
        layer, units = layers[depth], units * design.gains[depth] if design.gains else units
        if design.rounded:
            return blocks[depth].apply(on_grid(layer.weight), layer.bias, units)
        return blocks[depth].sample(layer, prior, noise[depth], units)

    steps = [partial(sample, depth) for depth in range(len(member.layers))]
    return forward(steps, design.activation, inputs, member.linear and partial(sample, len(steps)))


def weighted_kl(member: Posterior, architecture: Architecture, weights: KLWeights) -> Array:
    prior = PRIORS[architecture.prior]

    def layer_kl(layer: Layer, on_weights: float, on_gates: float) -> Array:
        if architecture.rounded:
            return on_weights * code_length(layer.weight)
        gates = 0.0 if layer.gates is None else prior.kl(layer.gates)
        return on_weights * weight_kl(layer.weight) + on_gates * gates

    parts = [
        layer_kl(layer, weights.weights, weights.neuron_gates if depth else weights.input_gates)
        for depth, layer in enumerate(member.layers)
    ]
    if member.linear is not None:
        parts.append(layer_kl(member.linear, weights.linear_path, weights.linear_path))
    return sum(parts[1:], parts[0])
