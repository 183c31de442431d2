"""The compiled part of training: a chunk of Adam steps on the evidence bound, all members at once."""

import math
from functools import cache, partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from bayesieve.arrays import AnyArray
from bayesieve.network.blocks.dense import all_blocks
from bayesieve.network.model import cap_variance, sample_network, share_gates, weighted_kl
from bayesieve.network.posterior import LayerNoise
from bayesieve.network.recipe import Architecture, KLWeights

CHUNK_STEPS = 50  # some 25 ms: Python's part is small, and progress and Ctrl-C stay prompt
# Drawing normals costs more than the rest of a step, so each step reads a window of one fixed pool.
NOISE_WINDOWS = 2**16


class Loss(Protocol):
    """All that training needs of a likelihood. It is part of what is compiled, so it is immutable."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray: ...


class Layout(NamedTuple):
    """Where a member's arrays lie in one flat vector, which makes the optimiser a single kernel."""

    structure: Any
    shapes: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, member: Any) -> "Layout":
        leaves, structure = jax.tree.flatten(member)
        return cls(structure, tuple(leaf.shape for leaf in leaves))

    def member(self, flat: AnyArray) -> Any:
        ends = np.cumsum([math.prod(shape) for shape in self.shapes])
        parts = flat.__array_namespace__().split(flat, ends[:-1].tolist())
        return self.structure.unflatten([p.reshape(s) for p, s in zip(parts, self.shapes, strict=True)])


def flatten(member: Any) -> AnyArray:
    leaves = jax.tree.leaves(member)
    return leaves[0].__array_namespace__().concatenate([leaf.ravel() for leaf in leaves])


class Program(NamedTuple):
    """Everything that the compiled code depends on, apart from the shapes of its arguments."""

    layout: Layout
    architecture: Architecture
    likelihood: Loss


class Steps(NamedTuple):
    """A chunk's data."""

    inputs: Any  # (members, steps, rows, inputs)
    target: Any  # (members, steps, rows, outputs)
    kl_scale: Any  # (steps, members)
    rate: Any  # (steps,)
    noise_start: Any  # (steps,)


class Settings(NamedTuple):
    gates: Any  # (members, inputs): the input whose gate each one uses; None if none share
    kl: KLWeights
    relative_rates: Any  # (parameters,)
    beta2: Any


State = tuple[Any, optax.ScaleByAdamState]  # (members, parameters), and Adam's moments


@cache
def _normals(size: int) -> Array:
    return jax.device_put(np.random.default_rng(0).standard_normal(size, dtype=np.float32))


def _noise_shapes(program: Program) -> list[tuple[int, int]]:
    """Two for each layer, as `LayerNoise` has them."""
    member, design = program.layout.structure.unflatten(program.layout.shapes), program.architecture
    weights, rows = [layer.weight.mean for layer in member.all_layers()], design.batch_size
    pairs = zip(all_blocks(design.blocks, len(weights)), weights, strict=True)
    return [shape for block, w in pairs for shape in ((w[0], rows), block.noise_shape(w, rows))]


def noise_pool(program: Program) -> Array:
    return _normals(1 << (sum(map(math.prod, _noise_shapes(program))) + NOISE_WINDOWS).bit_length())


def _read_noise(pool: Array, start: Array, program: Program) -> list[LayerNoise]:
    parts = []
    for shape in _noise_shapes(program):
        parts.append(jax.lax.dynamic_slice(pool, (start,), (math.prod(shape),)).reshape(shape))
        start = start + math.prod(shape)
    return list(map(LayerNoise, parts[::2], parts[1::2]))


def _run_chunk(state: State, steps: Steps, settings: Settings, pool: Array, program: Program) -> State:
    layout, architecture, likelihood = program
    adam = optax.scale_by_adam(b2=settings.beta2)

    def run_member(flat: Array, adam_state: Any, steps: Steps, gate: Array | None) -> State:
        def objective(flat: Array, step: Steps) -> Array:
            member = cap_variance(layout.member(flat), architecture)
            noise = _read_noise(pool, step.noise_start, program)
            if gate is not None:
                for index in (0, -1) if member.linear is not None else (0,):
                    noise[index] = noise[index]._replace(gate=noise[index].gate[gate])
            outputs = sample_network(share_gates(member, gate), architecture, step.inputs.T, noise)
            misfit = jnp.mean(likelihood.loss(outputs, step.target.T, member.log_noise))
            return misfit + step.kl_scale * weighted_kl(member, architecture, settings.kl)

        def update(carry: State, step: Steps) -> tuple[State, None]:
            flat, adam_state = carry
            direction, adam_state = adam.update(jax.grad(objective)(flat, step), adam_state)
            return (flat - step.rate * settings.relative_rates * direction, adam_state), None

        (flat, adam_state), _ = jax.lax.scan(update, (flat, adam_state), steps)
        return flatten(share_gates(cap_variance(layout.member(flat), architecture), gate)), adam_state

    return jax.vmap(run_member, in_axes=(0, 0, Steps(0, 0, 1, None, None), 0))(*state, steps, settings.gates)


@partial(jax.jit, static_argnames="program")
def run_chunk(state: State, steps: Steps, settings: Settings, pool: Array, program: Program) -> State:
    """Every array but the pool has a leading axis of fits, which train side by side."""
    run = partial(_run_chunk, pool=pool, program=program)
    if len(state[0]) > 1:
        return jax.vmap(run)(state, steps, settings)
    # Mapping over one fit would turn its slices of the pool into slower gathers.
    alone = run(*jax.tree.map(lambda leaf: leaf[0], (state, steps, settings)))
    return jax.tree.map(lambda leaf: leaf[None], alone)
