"""Remove what closed gates make useless, and see which inputs survive rounding."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.bits import round_off, significand_bits
from bayesieve.network.model import Posterior
from bayesieve.network.posterior import Layer, Moments, marginal_moments
from bayesieve.network.priors import PRIORS
from bayesieve.network.pruned import Member, PrunedNetwork, Trace
from bayesieve.network.recipe import Architecture


class Summary(NamedTuple):
    """A layer's effective weights, and for each row of them its gate."""

    mean: Floats
    variance: Floats
    gate: Floats  # its posterior mean
    certainty: Floats  # mean² over variance: about twice the log likelihood that closing it would lose
    is_open: Mask


def summarise(posterior: Posterior, prior: str, thresholds: Sequence[float | None] = ()) -> list[Summary]:
    """One for each of `all_layers`. `thresholds` gives one for each, in place of the prior's default."""
    summaries = []
    limits = thresholds or [PRIORS[prior].threshold] * len(posterior.all_layers())
    moments = jax.tree.map(np.asarray, _moments(posterior, prior))
    for layer, (weight, gate, closure), limit in zip(posterior.all_layers(), moments, limits, strict=True):
        is_open = closure <= (_fitted_threshold(layer, closure) if limit is None else limit)
        certainty = gate.mean**2 / (gate.variance + 1e-20)
        summaries.append(Summary(weight.mean, weight.variance, gate.mean, certainty, is_open))
    return summaries


def prune(
    posterior: Posterior, features: Indices, architecture: Architecture, thresholds: Sequence[float] = ()
) -> Member:
    """Prune a member whose inputs hold `features` (−1 for an empty slot)."""
    layers = summarise(posterior, architecture.prior, thresholds)
    is_open = [layer.is_open for layer in layers]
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
        mean, variance = layers[index][:2]
        entry = np.where(rows[:, None], mean[:, columns], 0).astype(np.float64)
        rounded |= round_off(entry, significand_bits(variance[np.ix_(rows, columns)])).any(axis=1)
        entries.append(entry[used])

    later = (layers[i].mean[np.ix_(kept[i], kept[i + 1])].astype(float) for i in range(1, depth))
    weights = [entries[0], *later]
    biases = [layer.bias[kept[i + 1]].astype(float) for i, layer in enumerate(posterior.layers)]
    linear = np.zeros((used.sum(), len(outputs)))
    if posterior.linear is not None:
        linear, biases[-1] = entries[1], biases[-1] + posterior.linear.bias
    network = PrunedNetwork(features[used], tuple(weights), tuple(biases), linear, architecture.activation)
    gate_open = np.any([is_open[index] & present for index, _, _ in paths], axis=0)
    return Member(network, features[gate_open], features[rounded])


def trace_of(frames: dict[int, Posterior], features: Indices, prior: str) -> Trace:
    """`features` fill the first of the inputs."""
    layers = list(zip(*(summarise(posterior, prior) for posterior in frames.values()), strict=True))
    rows = [slice(len(features) if depth in (0, len(layers) - 1) else None) for depth in range(len(layers))]

    def stacked(name: str) -> list[np.ndarray]:
        return [np.array([getattr(s, name)[r] for s in layer]) for layer, r in zip(layers, rows, strict=True)]

    weights, gates = (
        [a.clip(-6e4, 6e4).astype(np.float16) for a in stacked(name)] for name in ("mean", "gate")
    )
    return Trace(np.array(list(frames)), features, weights, list(map(np.abs, gates)), stacked("is_open"))


def _fitted_threshold(layer: Layer, closure: Floats) -> float:
    """The lowest threshold that leaves open every unit with a weight whose mean exceeds its spread."""
    informative = (layer.weight.mean**2 > np.exp(layer.weight.log_variance)).any(axis=1)
    return float(closure[informative].max(initial=-np.inf))


@partial(jax.jit, static_argnames="name")
def _moments(posterior: Posterior, name: str) -> list[tuple[Moments, Moments, Array]]:
    """Each layer's weights, gates and closures; no gate is a gate wide open."""
    prior, moments = PRIORS[name], []
    for layer in posterior.all_layers():
        ones = jax.numpy.ones(len(layer.weight.mean))
        gate = Moments(ones, 0 * ones) if layer.gates is None else prior.moments(layer.gates)
        closure = -np.inf * ones if layer.gates is None else prior.closure(layer.gates)
        moments.append((marginal_moments(layer, prior), gate, closure))
    return moments
