"""Spike and slab: z is 0 or 1, relaxed during training so that it has a gradient."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import ndtr

from bayesieve.network.posterior import Gates, Moments, local_gates


@dataclass(frozen=True)
class SpikeAndSlab:
    """A gate is open with probability Φ(a), where a is its one parameter."""

    threshold: float = 0.0
    open_share: float = 0.05  # the prior chance of an open gate
    temperature: float = 0.25  # draws are near 0 or 1, and still have a gradient

    def start(self, inputs: int, log_variance: float) -> Gates:
        return local_gates(inputs, 1.5, log_variance)  # open with chance 0.93

    def sample(self, gates: Gates, noise: Array) -> Array:
        return jax.nn.sigmoid((gates.local.mean.T + noise) / self.temperature)

    def moments(self, gates: Gates) -> Moments:
        chance = ndtr(gates.local.mean[0])
        return Moments(chance, chance * (1 - chance))

    def kl(self, gates: Gates) -> Array:
        chance = jnp.clip(self.moments(gates).mean, 1e-6, 1 - 1e-6)
        opened = chance * (jnp.log(chance) - math.log(self.open_share))
        closed = (1 - chance) * (jnp.log1p(-chance) - math.log1p(-self.open_share))
        return jnp.sum(opened + closed)

    def closure(self, gates: Gates) -> Array:
        return -gates.local.mean[0]
