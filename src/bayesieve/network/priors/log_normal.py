"""Priors whose z² is a product of positive factors, each with a log-normal posterior."""

import math
from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from bayesieve.network.posterior import Gates, Moments, Normal


def kl_gamma(log_factor: Normal, shape: float, scale: float) -> Array:
    """KL from a log-normal posterior to Gamma(shape, scale), elementwise."""
    mean, variance = log_factor.moments()
    entropy = (log_factor.log_variance + 1 + math.log(2 * math.pi)) / 2
    centred = mean - math.log(scale)
    return math.lgamma(shape) - shape * centred + jnp.exp(centred + variance / 2) - entropy


def kl_inverse_gamma(log_factor: Normal, shape: float, scale: float) -> Array:
    """KL to InvGamma(shape, scale): the factor's reciprocal is Gamma(shape, 1/scale)."""
    return kl_gamma(Normal(-log_factor.mean, log_factor.log_variance), shape, 1 / scale)


def log_gate(gates: Gates) -> Moments:
    """Mean and variance of log z, which is normal."""
    local, shared = gates.local.moments(), gates.shared.moments()
    return Moments(
        (local.mean.sum(0) + shared.mean.sum()) / 2, (local.variance.sum(0) + shared.variance.sum()) / 4
    )


class LogNormalGates:
    """Everything that follows from log z being normal."""

    # A gate trades its size against its weights', so no fixed size marks it as closed.
    threshold: ClassVar[None] = None

    def sample(self, gates: Gates, noise: Array) -> Array:
        mean, variance = log_gate(gates)
        return jnp.exp(mean[:, None] + jnp.sqrt(variance)[:, None] * noise)

    def moments(self, gates: Gates) -> Moments:
        mean, variance = log_gate(gates)
        return Moments(jnp.exp(mean + variance / 2), jnp.expm1(variance) * jnp.exp(2 * mean + variance))

    def closure(self, gates: Gates) -> Array:
        """Minus the log of the posterior mode of z."""
        mean, variance = log_gate(gates)
        return variance - mean
