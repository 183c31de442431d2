"""A dense layer. Its weights are (inputs, outputs)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesieve.arrays import AnyArray, Mask
from bayesieve.network.blocks.base import Block
from bayesieve.network.posterior import Layer, LayerNoise, Prior


@dataclass(frozen=True)
class Dense(Block):
    def fan_in(self, inputs: int) -> tuple[int, ...]:
        return (inputs,)

    def apply(self, weight: AnyArray, bias: AnyArray, units: AnyArray) -> AnyArray:
        outputs = weight.T @ self._read(units)
        outputs += bias[:, None]
        return outputs

    def sample(self, layer: Layer, prior: Prior, noise: LayerNoise, units: AnyArray) -> AnyArray:
        """Local reparameterisation: given the gates an output is normal, so draw it and not the weights."""
        import jax.numpy as jnp

        units, weight = self._read(units), layer.weight.moments()
        if layer.gates is not None:
            units = units * prior.sample(layer.gates, noise.gate)
        through = partial(jnp.einsum, "io,ir->or", precision="highest")
        mean = through(weight.mean, units) + layer.bias[:, None]
        # The floor keeps the square root's gradient finite when every input is zero.
        return mean + jnp.sqrt(through(weight.variance, units**2) + 1e-12) * noise.output

    def noise_shape(self, weight: tuple[int, int], rows: int) -> tuple[int, int]:
        return weight[1], rows

    def columns(self, count: int, before: Mask | None, after: Mask | None) -> Mask:
        return np.ones(count, bool) if after is None else after

    def _read(self, units: AnyArray) -> AnyArray:
        return units


def all_blocks(leading: tuple[Block, ...], layers: int) -> tuple[Block, ...]:
    """A network lists only its leading blocks; the rest are dense."""
    return leading + (Dense(),) * (layers - len(leading))
