"""Remove what closed gates make useless, and see which inputs survive rounding."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
from jax import Array

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.network.layers import Layer, marginal_moments
from bayesieve.network.model import Posterior
from bayesieve.network.priors import PRIORS
from bayesieve.network.recipe import Architecture

MAX_SIGNIFICAND_BITS = 23


@dataclass(frozen=True)
class Member:
    """A trained member, pruned. Both index arrays hold feature numbers."""

    network: PrunedNetwork
    open_gates: Indices
    survives_rounding: Indices


def significand_bits(variances: Floats) -> int:
    """Bits after the binary point that a layer's weights deserve, given their posterior variances."""
    steps = 2.0 ** -np.arange(1, MAX_SIGNIFICAND_BITS + 1)
    counts = (2 * variances.reshape(-1, 1) < steps).sum(axis=1)
    return int(np.ceil(counts.mean())) if counts.size else 0


def round_off(weights: Floats, bits: int) -> Floats:
    """Round to the nearest multiple of 2^−bits."""
    return np.round(weights * 2.0**bits) / 2.0**bits


def prune(
    posterior: Posterior,
    features: Indices,
    architecture: Architecture,
    thresholds: Sequence[float | None] | None = None,
) -> Member:
    """Prune a member whose inputs hold `features` (−1 for an empty slot).

    `thresholds` gives one for each layer, in place of the prior's default.
    """
    layers = jax.device_get(_summarise(posterior, architecture.prior))
    limits = thresholds or [PRIORS[architecture.prior].threshold] * len(layers)
    is_open: list[Mask] = [
        closure <= (_fitted_threshold(layer, closure) if limit is None else limit)
        for layer, (_, _, closure), limit in zip(posterior.all_layers(), layers, limits, strict=True)
    ]
    depth, outputs = len(posterior.layers), np.ones(len(posterior.layers[-1].bias), bool)
    present = features >= 0

    # Pruning compounds: a unit stays only if its gate is open and it still feeds a unit that stays.
    kept = [outputs]
    for gate in reversed(is_open[:depth]):
        kept.insert(0, gate & kept[0].any())
    kept[0] = kept[0] & present
    paths = [(0, kept[0], kept[1])]
    if posterior.linear is not None:
        paths.append((depth, is_open[depth] & present, outputs))

    used = np.any([rows for _, rows, _ in paths], axis=0)
    entries, rounded = [], np.zeros_like(used)
    for index, rows, columns in paths:
        mean, variance, _ = layers[index]
        entry = np.where(rows[:, None], mean[:, columns], 0).astype(np.float64)
        rounded |= round_off(entry, significand_bits(variance[np.ix_(rows, columns)])).any(axis=1)
        entries.append(entry[used])

    weights = [
        entries[0],
        *(layers[i][0][np.ix_(kept[i], kept[i + 1])].astype(float) for i in range(1, depth)),
    ]
    biases = [layer.bias[kept[i + 1]].astype(float) for i, layer in enumerate(posterior.layers)]
    linear = np.zeros((used.sum(), len(outputs)))
    if posterior.linear is not None:
        linear, biases[-1] = entries[1], biases[-1] + posterior.linear.bias
    network = PrunedNetwork(features[used], tuple(weights), tuple(biases), linear, architecture.activation)
    gate_open = np.any([is_open[index] & present for index, _, _ in paths], axis=0)
    return Member(network, features[gate_open], features[rounded])


def _fitted_threshold(layer: Layer, closure: Floats) -> float:
    """The lowest threshold that leaves open every unit with a weight whose mean exceeds its spread."""
    informative = (layer.weight.mean**2 > np.exp(layer.weight.log_variance)).any(axis=1)
    return float(closure[informative].max(initial=-np.inf))


@partial(jax.jit, static_argnames="prior")
def _summarise(posterior: Posterior, prior: str) -> list[tuple[Array, Array, Array]]:
    """Each layer's weight means, weight variances and gate closures; no gate is a gate wide open."""
    return [
        (
            *marginal_moments(layer, PRIORS[prior]),
            jax.numpy.full(len(layer.weight.mean), -np.inf)
            if layer.gates is None
            else PRIORS[prior].closure(layer.gates),
        )
        for layer in posterior.all_layers()
    ]
