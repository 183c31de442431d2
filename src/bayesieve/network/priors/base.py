"""What every prior on gates provides."""

from typing import NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np
from jax import Array

from bayesieve.arrays import AnyArray


class Moments(NamedTuple):
    mean: Array
    variance: Array


class Normal(NamedTuple):
    """Independent normal posteriors."""

    mean: AnyArray
    log_variance: AnyArray

    @classmethod
    def full(cls, shape: tuple[int, ...], mean: float, log_variance: float) -> "Normal":
        return cls(np.full(shape, mean), np.full(shape, log_variance))

    def moments(self) -> Moments:
        return Moments(self.mean, jnp.exp(self.log_variance))


class Gates(NamedTuple):
    """The posterior of one layer's gates; each prior decides what its factors mean."""

    local: Normal  # (factors, inputs)
    shared: Normal  # (factors,), common to the layer


class Prior(Protocol):
    """A prior on the scale z that the weights leaving one unit share."""

    @property
    def threshold(self) -> float | None:
        """The `closure` above which a gate counts as closed; None if that must come from the fit."""

    def start(self, inputs: int, log_variance: float) -> Gates:
        """Open gates: z near 1."""

    def sample(self, gates: Gates, noise: Array) -> Array:
        """Draws of z, (inputs, rows), from standard normal noise of that shape."""

    def moments(self, gates: Gates) -> Moments:
        """Posterior mean and variance of each z."""

    def kl(self, gates: Gates) -> Array:
        """KL divergence from posterior to prior, summed over the layer."""

    def closure(self, gates: Gates) -> Array:
        """How far each gate has closed, on the scale of `threshold`."""


def local_gates(inputs: int, mean: float, log_variance: float) -> Gates:
    """Gates with one factor each and nothing shared."""
    return Gates(Normal.full((1, inputs), mean, log_variance), Normal.full((0,), 0.0, 0.0))
