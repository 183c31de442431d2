"""The horseshoe: z² = s_a · s_b · a · b, a half-Cauchy scale for the layer times one for the unit."""

import math
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array

from bayesieve.network.posterior import Gates, Normal
from bayesieve.network.priors.log_normal import LogNormalGates, kl_gamma, kl_inverse_gamma


@dataclass(frozen=True)
class Horseshoe(LogNormalGates):
    tau: float = 0.01  # τ₀; a smaller one prunes more

    def start(self, inputs: int, log_variance: float) -> Gates:
        # s_a starts at its prior's scale, where its KL is small, and s_b makes up for it.
        log_scale = 2 * math.log(self.tau)
        shared = Normal.full((2,), 0.0, log_variance)
        return Gates(
            Normal.full((2, inputs), 0.0, log_variance),
            shared._replace(mean=np.array([log_scale, -log_scale])),
        )

    def kl(self, gates: Gates) -> Array:
        return _kl_half_cauchy(gates.local, 1.0) + _kl_half_cauchy(gates.shared, self.tau)


def _kl_half_cauchy(factors: Normal, scale: float) -> Array:
    first, second = (Normal(factors.mean[i], factors.log_variance[i]) for i in range(2))
    return jnp.sum(kl_gamma(first, 0.5, scale**2) + kl_inverse_gamma(second, 0.5, 1.0))
