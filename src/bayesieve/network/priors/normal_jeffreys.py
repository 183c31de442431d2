"""The improper prior p(z) ∝ 1/|z|, with a normal posterior."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

from bayesieve.network.posterior import Gates, Moments, local_gates

# Constants of the KL approximation (Molchanov, Ashukha and Vetrov 2017).
K1, K2, K3 = 0.63576, 1.87320, 1.48695


@dataclass(frozen=True)
class NormalJeffreys:
    threshold: float = 0.0  # closed once its noise exceeds its mean

    def start(self, inputs: int, log_variance: float) -> Gates:
        return local_gates(inputs, 1.0, log_variance)

    def sample(self, gates: Gates, noise: Array) -> Array:
        return gates.local.mean.T + jnp.exp(gates.local.log_variance.T / 2) * noise

    def moments(self, gates: Gates) -> Moments:
        return Moments(gates.local.mean[0], jnp.exp(gates.local.log_variance[0]))

    def kl(self, gates: Gates) -> Array:
        log_alpha = self.closure(gates)
        return jnp.sum(K1 + jax.nn.softplus(-log_alpha) / 2 - K1 * jax.nn.sigmoid(K2 + K3 * log_alpha))

    def closure(self, gates: Gates) -> Array:
        """log α, the log of the gate's noise-to-signal ratio."""
        return gates.local.log_variance[0] - jnp.log(gates.local.mean[0] ** 2 + 1e-8)
