"""Stochastic variational training: a Python loop around compiled chunks of steps, all members at once."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.network.layers import LayerNoise
from bayesieve.network.likelihoods import Likelihood
from bayesieve.network.model import Posterior, cap_variance, sample_network, share_gates, weighted_kl
from bayesieve.network.priors import Normal
from bayesieve.network.recipe import Architecture, KLWeights, Recipe

CHUNK_STEPS = 50
# Drawing normals costs more than the rest of a step, so each step reads a window of one fixed pool.
NOISE_WINDOWS = 2**16


class TrainingRows(NamedTuple):
    """What one member learns from."""

    inputs: Floats  # (rows, inputs)
    target: Floats  # (rows, outputs)
    evidence: float  # the rows that the likelihood stands for: the KL term is divided by this
    gate: Indices | None = None  # (inputs,): the input whose gate each one uses, if some share


class _Steps(NamedTuple):
    """A chunk's data."""

    inputs: Any  # (members, steps, rows, inputs)
    target: Any  # (members, steps, rows, outputs)
    kl_scale: Any  # (steps, members)
    rate: Any  # (steps,)
    noise_start: Any  # (steps,)


def train(
    members: Sequence[Posterior],
    data: Sequence[TrainingRows],
    likelihood: Likelihood,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Callable[[float], None] = lambda share: None,
) -> list[Posterior]:
    """Train each member on its own rows for `recipe.steps`, rounded up to whole chunks."""
    architecture = recipe.architecture
    chunks = -(-recipe.steps // CHUNK_STEPS)
    progress = (np.arange(chunks * CHUNK_STEPS, dtype=np.float32) + 0.5) / (chunks * CHUNK_STEPS)
    rates = recipe.learning_rate * (1 + np.cos(np.pi * progress * recipe.cosine_decay)) / 2
    warmth = np.minimum(1, progress / max(recipe.warm_up, 1e-9))
    kl_scales = warmth[:, None] / np.array([rows.evidence for rows in data], np.float32)
    orders = [_epochs(len(rows.inputs), len(progress) * architecture.batch_size, rng) for rows in data]
    batches = np.reshape(orders, (len(data), len(progress), -1))

    units = sum(sum(layer.weight.mean.shape) for layer in members[0].all_layers())
    pool = _noise_pool(units * architecture.batch_size + NOISE_WINDOWS)
    ensemble = jax.tree.map(lambda *leaves: np.stack(leaves), *members)
    flat = np.zeros((len(members), sum(leaf.size for leaf in jax.tree.leaves(members[0]))), np.float32)
    state = jax.device_put((ensemble, optax.ScaleByAdamState(np.zeros(len(members), np.int32), flat, flat)))
    gates = None if data[0].gate is None else np.array([rows.gate for rows in data])
    settings = jax.device_put((gates, recipe.kl, recipe.variance_rate, recipe.beta2))
    for start in range(0, len(progress), CHUNK_STEPS):
        span = slice(start, start + CHUNK_STEPS)
        steps = _Steps(
            _gather([rows.inputs for rows in data], batches[:, span]),
            _gather([rows.target for rows in data], batches[:, span]),
            kl_scales[span],
            rates[span],
            rng.integers(NOISE_WINDOWS, size=CHUNK_STEPS, dtype=np.int32),
        )
        # Waiting here, not after the call, lets the next batches be gathered while a chunk runs.
        jax.block_until_ready(state)
        state = _train_chunk(state, steps, pool, *settings, architecture=architecture, likelihood=likelihood)
        report(span.stop / len(progress))

    ensemble = jax.device_get(state[0])
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(ensemble)):
        raise SieveError(f"The fit diverged at learning_rate={recipe.learning_rate:g}. Try a smaller one.")
    return [jax.tree.map(lambda leaf, m=m: leaf[m], ensemble) for m in range(len(members))]


def _epochs(rows: int, length: int, rng: np.random.Generator) -> Indices:
    """`length` row numbers: one shuffle of all rows after another."""
    repeats = np.tile(np.arange(rows, dtype=np.int32), (-(-length // rows), 1))
    return rng.permuted(repeats, axis=1).ravel()[:length]


def _gather(tables: list[Floats], batches: Indices) -> Floats:
    gathered = np.empty((*batches.shape, tables[0].shape[1]), np.float32)
    for table, rows, out in zip(tables, batches, gathered, strict=True):
        table.take(rows, axis=0, out=out, mode="clip")  # the default mode copies through a buffer
    return gathered


@cache
def _noise_pool(size: int) -> Array:
    return jax.device_put(np.random.default_rng(0).standard_normal(size, dtype=np.float32))


def _read_noise(pool: Array, start: Array, member: Posterior, rows: int) -> list[LayerNoise]:
    noise = []
    for layer in member.all_layers():
        parts = []
        for units in layer.weight.mean.shape:
            parts.append(jax.lax.dynamic_slice(pool, (start,), (units * rows,)).reshape(units, rows))
            start = start + units * rows
        noise.append(LayerNoise(*parts))
    return noise


def _relative_rates(member: Posterior, variance_rate: float) -> Array:
    def rates(node: Normal | Array) -> Normal | Array:
        if isinstance(node, Normal):
            return Normal(jnp.ones_like(node.mean), jnp.full_like(node.log_variance, variance_rate))
        return jnp.ones_like(node)

    return ravel_pytree(jax.tree.map(rates, member, is_leaf=lambda node: isinstance(node, Normal)))[0]


@partial(jax.jit, static_argnames=("architecture", "likelihood"))
def _train_chunk(
    state: tuple[Posterior, Any],
    steps: _Steps,
    pool: Array,
    gates: Array | None,
    kl_weights: KLWeights,
    variance_rate: float,
    beta2: float,
    *,
    architecture: Architecture,
    likelihood: Likelihood,
) -> tuple[Posterior, Any]:
    adam = optax.scale_by_adam(b2=beta2)

    def run_member(
        member: Posterior, adam_state: Any, steps: _Steps, gate: Array | None
    ) -> tuple[Posterior, Any]:
        # One flat vector makes the optimiser a single kernel, and halves the time to compile.
        flat, unflatten = ravel_pytree(member)
        relative_rates = _relative_rates(member, variance_rate)

        def objective(flat: Array, step: _Steps) -> Array:
            member = cap_variance(unflatten(flat), architecture)
            noise = _read_noise(pool, step.noise_start, member, architecture.batch_size)
            if gate is not None:
                for index in (0, -1) if member.linear is not None else (0,):
                    noise[index] = noise[index]._replace(gate=noise[index].gate[gate])
            outputs = sample_network(share_gates(member, gate), architecture, step.inputs.T, noise)
            misfit = jnp.mean(likelihood.loss(outputs, step.target.T, member.log_noise))
            return misfit + step.kl_scale * weighted_kl(member, architecture, kl_weights)

        def update(carry: tuple[Array, Any], step: _Steps) -> tuple[tuple[Array, Any], None]:
            flat, adam_state = carry
            direction, adam_state = adam.update(jax.grad(objective)(flat, step), adam_state)
            return (flat - step.rate * relative_rates * direction, adam_state), None

        (flat, adam_state), _ = jax.lax.scan(update, (flat, adam_state), steps)
        return share_gates(cap_variance(unflatten(flat), architecture), gate), adam_state

    return jax.vmap(run_member, in_axes=(0, 0, _Steps(0, 0, 1, None, None), 0))(*state, steps, gates)
