"""The Bayesian group lasso: z² is exponential."""

from dataclasses import dataclass

import jax.numpy as jnp
from jax import Array

from bayesieve.network.posterior import Gates, local_gates
from bayesieve.network.priors.log_normal import LogNormalGates, kl_gamma


@dataclass(frozen=True)
class Lasso(LogNormalGates):
    scale: float = 0.02  # the mean of z²; a smaller one prunes more

    def start(self, inputs: int, log_variance: float) -> Gates:
        return local_gates(inputs, 0.0, log_variance)

    def kl(self, gates: Gates) -> Array:
        return jnp.sum(kl_gamma(gates.local, 1.0, self.scale))
