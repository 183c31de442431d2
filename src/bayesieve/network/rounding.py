"""Weights on a grid whose step is learned. Such a layer keeps log step² in place of its log variances."""

import jax
import jax.numpy as jnp
from jax import Array

from bayesieve.network.posterior import Normal

CODE_SLOPE = 1.5  # nats for each e-fold of a weight's size: between an ideal code's 1 and Elias's 2


def on_grid(weight: Normal) -> Array:
    """The nearest multiples of the step. Gradients pass straight through (Esser et al. 2020)."""
    step = jnp.exp(weight.log_variance / 2)
    levels = weight.mean / step
    return weight.mean + step * jax.lax.stop_gradient(jnp.round(levels) - levels)


def code_length(weight: Normal) -> Array:
    """Roughly the nats that an entropy coder spends on the weights, above what zeros would cost."""
    return CODE_SLOPE * jnp.sum(jnp.log1p(2 * jnp.abs(weight.mean) * jnp.exp(-weight.log_variance / 2)))
