"""The variational posterior of a layer, whose weights are a gate times a standard normal."""

from typing import NamedTuple, Protocol

import numpy as np

from bayesieve.arrays import AnyArray


class Moments(NamedTuple):
    mean: AnyArray
    variance: AnyArray


class Normal(NamedTuple):
    """Independent normal posteriors."""

    mean: AnyArray
    log_variance: AnyArray

    @classmethod
    def full(cls, shape: tuple[int, ...], mean: float, log_variance: float) -> "Normal":
        return cls(np.full(shape, mean), np.full(shape, log_variance))

    def moments(self) -> Moments:
        return Moments(self.mean, self.log_variance.__array_namespace__().exp(self.log_variance))


class Gates(NamedTuple):
    """The posterior of one layer's gates; each prior decides what its factors mean."""

    local: Normal  # (factors, inputs)
    shared: Normal  # (factors,), common to the layer

    def some(self, inputs: AnyArray) -> "Gates":
        return self._replace(local=Normal(*(part[:, inputs] for part in self.local)))


class Prior(Protocol):
    """A prior on the scale z that the weights leaving one unit share."""

    @property
    def threshold(self) -> float | None:
        """The `closure` above which a gate counts as closed; None if that must come from the fit."""

    def start(self, inputs: int, log_variance: float) -> Gates:
        """Open gates: z near 1."""

    def sample(self, gates: Gates, noise: AnyArray) -> AnyArray:
        """Draws of z, (inputs, rows), from standard normal noise of that shape."""

    def moments(self, gates: Gates) -> Moments:
        """Posterior mean and variance of each z."""

    def kl(self, gates: Gates) -> AnyArray:
        """KL divergence from posterior to prior, summed over the layer."""

    def closure(self, gates: Gates) -> AnyArray:
        """How far each gate has closed, on the scale of `threshold`."""


def local_gates(inputs: int, mean: float, log_variance: float) -> Gates:
    """Gates with one factor each and nothing shared."""
    return Gates(Normal.full((1, inputs), mean, log_variance), Normal.full((0,), 0.0, 0.0))


class Layer(NamedTuple):
    """Each row of weights has a gate: an input's in a dense layer, a filter's in a convolution."""

    weight: Normal  # before the gate: (inputs, outputs), or (filters, channels × kernel²)
    bias: AnyArray  # (outputs,) or (filters,), a point estimate
    gates: Gates | None


class LayerNoise(NamedTuple):
    """Standard normal draws for one pass through a layer."""

    gate: AnyArray  # (gates, rows)
    output: AnyArray  # (outputs, rows); for a convolution, one for each weight


def weight_kl(weight: Normal) -> AnyArray:
    """KL from the weights' posterior to N(0, 1), summed."""
    mean, variance = weight.moments()
    return (variance + mean**2 - weight.log_variance - 1).sum() / 2


def marginal_variance(gate: Moments, weight: Moments) -> AnyArray:
    """Variance of gate × weight, which the posterior treats as independent."""
    second_moment = weight.variance + weight.mean**2
    return gate.variance[:, None] * second_moment + gate.mean[:, None] ** 2 * weight.variance


def marginal_moments(layer: Layer, prior: Prior) -> Moments:
    """Mean and variance of each effective weight."""
    weight = layer.weight.moments()
    if layer.gates is None:
        return weight
    gate = prior.moments(layer.gates)
    return Moments(gate.mean[:, None] * weight.mean, marginal_variance(gate, weight))
