"""Dense and convolution layers whose weights are a gate times a standard normal.

Activations are (units, rows): rows last, so that elementwise loops run along the long axis.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bayesieve.arrays import AnyArray
from bayesieve.network.images import convolve_and_pool
from bayesieve.network.priors import Gates, Moments, Normal, Prior


class Layer(NamedTuple):
    """Each row of weights has a gate: an input's in a dense layer, a filter's in a convolution."""

    weight: Normal  # before the gate: (inputs, outputs), or (filters, channels × kernel²)
    bias: AnyArray  # (outputs,) or (filters,), a point estimate
    gates: Gates | None


class LayerNoise(NamedTuple):
    """Standard normal draws for one pass through a layer."""

    gate: Array  # (gates, rows)
    output: Array  # (outputs, rows); for a convolution, one for each weight


def sample_outputs(layer: Layer, prior: Prior, inputs: Array, noise: LayerNoise) -> Array:
    """Local reparameterisation: given the gates, each output is normal, so draw it and not the weights."""
    if layer.gates is not None:
        inputs = inputs * prior.sample(layer.gates, noise.gate)
    weight = layer.weight.moments()
    mean = _through(weight.mean, inputs) + layer.bias[:, None]
    # The floor keeps the square root's gradient finite when every input is zero.
    variance = _through(weight.variance, inputs**2) + 1e-12
    return mean + jnp.sqrt(variance) * noise.output


def sample_maps(layer: Layer, prior: Prior, images: Array, noise: LayerNoise, kernel: int) -> Array:
    """A convolution's pooled maps. All positions share the weights, so those are drawn, once a batch."""
    weights = layer.weight.mean + jnp.exp(layer.weight.log_variance / 2) * noise.output
    maps = convolve_and_pool(images, weights, kernel) + layer.bias[:, None, None, None]
    # An open gate is positive, so it may follow the pooling, where there is a quarter of the work.
    return maps if layer.gates is None else maps * prior.sample(layer.gates, noise.gate)[:, None, None]


def _through(weights: Array, inputs: Array) -> Array:
    return jnp.einsum("io,ir->or", weights, inputs, precision="highest")


def weight_kl(weight: Normal) -> Array:
    """KL from the weights' posterior to N(0, 1), summed."""
    mean, variance = weight.moments()
    return jnp.sum(variance + mean**2 - weight.log_variance - 1) / 2


def marginal_variance(gate: Moments, weight: Moments) -> Array:
    """Variance of gate × weight, which the posterior treats as independent."""
    return gate.variance[:, None] * (weight.variance + weight.mean**2) + (
        gate.mean[:, None] ** 2 * weight.variance
    )


def marginal_moments(layer: Layer, prior: Prior) -> Moments:
    """Mean and variance of each effective weight."""
    weight = layer.weight.moments()
    if layer.gates is None:
        return weight
    gate = prior.moments(layer.gates)
    return Moments(gate.mean[:, None] * weight.mean, marginal_variance(gate, weight))
