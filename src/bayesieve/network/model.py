"""A member: gated convolutions and hidden layers, beside a gated linear path."""

import math
from itertools import pairwise
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from bayesieve.arrays import AnyArray, Floats
from bayesieve.network.images import convolve_and_pool
from bayesieve.network.layers import Layer, LayerNoise, sample_maps, sample_outputs, weight_kl
from bayesieve.network.priors import PRIORS, Normal
from bayesieve.network.recipe import Architecture, KLWeights, Recipe
from bayesieve.network.rounding import code_length, on_grid


class Posterior(NamedTuple):
    """One member's parameters, or an ensemble's with members along a leading axis."""

    layers: tuple[Layer, ...]
    linear: Layer | None
    log_noise: AnyArray  # (outputs, 1)
    convolutions: tuple[Layer, ...] = ()

    def all_layers(self) -> tuple[Layer, ...]:
        return (*self.convolutions, *self.layers, *([] if self.linear is None else [self.linear]))


def start_member(recipe: Recipe, inputs: int, output_bias: Floats, rng: np.random.Generator) -> Posterior:
    """A member with every gate open, as NumPy arrays."""
    architecture = recipe.architecture
    prior = PRIORS[architecture.prior]

    def layer(depth: int, shape: tuple[int, int], scale: float, bias: Floats) -> Layer:
        mean = rng.normal(scale=scale / math.sqrt(shape[0]), size=shape)
        weight = Normal(mean, np.full(shape, recipe.weight_log_variance))
        gates = prior.start(shape[0], recipe.gate_log_variance) if architecture.is_gated(depth) else None
        return Layer(weight, bias, gates)

    outputs = len(output_bias)
    *hidden, last = pairwise((inputs, *architecture.hidden, outputs))
    layers = [
        layer(depth, shape, 1.0 if depth else recipe.first_scale, np.zeros(shape[1]))
        for depth, shape in enumerate(hidden)
    ]
    layers.append(layer(len(hidden), last, 1.0 if hidden else recipe.first_scale, output_bias))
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
        return layer._replace(
            gates=layer.gates._replace(local=Normal(*(a[:, gate] for a in layer.gates.local)))
        )

    first, *rest = member.layers
    return member._replace(layers=(shared(first), *rest), linear=member.linear and shared(member.linear))


def sample_network(
    member: Posterior, architecture: Architecture, inputs: Array, noise: list[LayerNoise]
) -> Array:
    """One draw of the outputs for each row; `noise` follows `all_layers`."""
    prior = PRIORS[architecture.prior]
    activation = getattr(jax.nn, architecture.activation)
    units, first = inputs, len(member.convolutions)
    if images := architecture.images:
        units = units.reshape(*images[:3], -1)
    for depth, layer in enumerate((*member.convolutions, *member.layers)):
        if depth == first and first:
            units = units.reshape(-1, units.shape[-1])[np.array(architecture.reads)]
        units = activation(units) if depth else units
        units = units * architecture.gains[depth] if architecture.gains else units
        if images and depth < first and architecture.rounded:
            units = convolve_and_pool(units, on_grid(layer.weight), images.kernel)
            units += layer.bias[:, None, None, None]
        elif images and depth < first:
            units = sample_maps(layer, prior, units, noise[depth], images.kernel)
        elif architecture.rounded:
            units = on_grid(layer.weight).T @ units + layer.bias[:, None]
        else:
            units = sample_outputs(layer, prior, units, noise[depth])
    if member.linear is not None:
        units = units + sample_outputs(member.linear, prior, inputs, noise[-1])
    return units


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
    parts += [layer_kl(layer, weights.weights, weights.neuron_gates) for layer in member.convolutions]
    if member.linear is not None:
        parts.append(layer_kl(member.linear, weights.linear_path, weights.linear_path))
    return sum(parts[1:], parts[0])
