"""Weights on a grid whose step is learned. Such a layer keeps log step² in place of its log variances."""

import jax
import jax.numpy as jnp
from jax import Array

from bayesieve.network.priors import Normal


def on_grid(weight: Normal) -> Array:
    """The nearest multiples of the step. Gradients pass straight through (Esser et al. 2020)."""
    step = jnp.exp(weight.log_variance / 2)
    levels = weight.mean / step
    return weight.mean + step * jax.lax.stop_gradient(jnp.round(levels) - levels)


def code_length(weight: Normal) -> Array:
    """Roughly the nats that an entropy coder spends on the weights, above what zeros would cost."""
    return 1.5 * jnp.sum(jnp.log1p(2 * jnp.abs(weight.mean) * jnp.exp(-weight.log_variance / 2)))
