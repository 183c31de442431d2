"""Stochastic variational training: a Python loop around compiled chunks of steps."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import NamedTuple

import jax
import numpy as np
import optax

from bayesieve.arrays import AnyArray, Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.network.model import Posterior
from bayesieve.network.posterior import Normal
from bayesieve.network.recipe import Recipe
from bayesieve.network.runtime import single_precision
from bayesieve.network.steps import (
    CHUNK_STEPS,
    NOISE_WINDOWS,
    Layout,
    Loss,
    Program,
    Settings,
    Steps,
    flatten,
    noise_pool,
    run_chunk,
)
from bayesieve.stats.weights import resample

FRAMES = 20  # moments of training that are kept: a GIF of a few seconds

Report = Callable[[float], None]  # called with the share of the work that is done


def quiet(share: float) -> None:
    """The report that nobody sees."""


class TrainingRows(NamedTuple):
    """What one member learns from."""

    inputs: Floats  # (rows, inputs)
    target: Floats  # (rows, outputs)
    evidence: float  # the rows that the likelihood stands for: the KL term is divided by this
    gate: Indices | None = None  # (inputs,): the input whose gate each one uses, if some share
    weights: Floats | None = None  # (rows,): how often each is drawn, if not equally


class Trained(NamedTuple):
    members: list[Posterior]
    frames: dict[int, Posterior]  # the first member after so many steps


class Job(NamedTuple):
    """One fit's training, with all its random choices made."""

    program: Program
    start: Floats  # (members, parameters)
    data: Sequence[TrainingRows]
    batches: Indices  # (members, steps, rows)
    schedule: tuple[Floats, Floats, Indices]  # for each step: KL scales, the rate, the start of the noise
    settings: Settings

    @property
    def kind(self) -> object:
        """Jobs of one kind can run side by side."""
        return self.program, self.batches.shape, self.data[0].target.shape[1], self.settings.gates is None


def train(
    members: Sequence[Posterior],
    data: Sequence[TrainingRows],
    likelihood: Loss,
    recipe: Recipe,
    rng: np.random.Generator,
    report: Report = quiet,
    part: tuple[int, int] = (0, 1),
) -> Trained:
    """Train each member on its own rows for `recipe.steps`, rounded up to whole chunks.

    With `part` (i, n), only the i-th of n equal parts of the schedule is run.
    """
    steps = -(-recipe.steps // (CHUNK_STEPS * part[1])) * CHUNK_STEPS
    progress = (np.arange(steps, dtype=np.float32) + part[0] * steps + 0.5) / (steps * part[1])
    rates = recipe.learning_rate * (1 + np.cos(np.pi * progress * recipe.cosine_decay)) / 2
    warmth = np.minimum(1, progress / max(recipe.warm_up, 1e-9))
    kl_scales = warmth[:, None] / np.array([rows.evidence for rows in data], np.float32)
    orders = [_epochs(rows, steps * recipe.architecture.batch_size, rng) for rows in data]
    gates = None if data[0].gate is None else np.array([rows.gate for rows in data])
    job = Job(
        Program(Layout.of(members[0]), recipe.architecture, likelihood),
        np.array([flatten(member) for member in members], np.float32),
        data,
        np.reshape(orders, (len(data), steps, -1)),
        (kl_scales, rates, rng.integers(NOISE_WINDOWS, size=steps, dtype=np.int32)),
        Settings(gates, recipe.kl, _relative_rates(members[0], recipe.variance_rate), recipe.beta2),
    )
    delegate = DELEGATE.get()
    trained = delegate(job) if delegate else run_jobs([job], lambda s: report((part[0] + s) / part[1]))[0]
    if not all(np.isfinite(flatten(member)).all() for member in trained.members):
        raise SieveError(f"The fit diverged at learning_rate={recipe.learning_rate:g}. Try a smaller one.")
    return trained


# What runs this thread's jobs in its place, so that several fits can share a device.
DELEGATE: ContextVar[Callable[[Job], Trained] | None] = ContextVar("delegate", default=None)


@single_precision()  # it may run in a thread of its own
def run_jobs(jobs: Sequence[Job], report: Report = quiet, places: int = 1) -> list[Trained]:
    """Run jobs of one kind side by side; copies of the first fill any further `places`."""
    program, steps = jobs[0].program, jobs[0].batches.shape[1]
    filled = [*range(len(jobs)), *[0] * (places - len(jobs))]
    parts = [(jobs[j].start, jobs[j].schedule, jobs[j].settings) for j in filled]
    start, schedule, settings = jax.tree.map(lambda *leaves: np.stack(leaves), *parts)
    tables, rows = _all_rows(jobs)
    zeros = np.zeros_like(start)
    state = jax.device_put((start, optax.ScaleByAdamState(np.zeros(start.shape[:2], np.int32), zeros, zeros)))
    settings = jax.device_put(settings)
    pool = noise_pool(program)
    frames, every = {0: start}, CHUNK_STEPS * -(-steps // (CHUNK_STEPS * FRAMES))
    for done in range(CHUNK_STEPS, steps + 1, CHUNK_STEPS):
        span = slice(done - CHUNK_STEPS, done)
        batches = rows[:, :, span][filled]
        inputs, target = (table.take(batches, axis=0, mode="clip") for table in tables)
        chunk = Steps(inputs, target, *(values[:, span] for values in schedule))
        # Waiting here, not after the call, lets the next batches be gathered while a chunk runs.
        jax.block_until_ready(state)
        state = run_chunk(state, chunk, settings, pool, program)
        if done % every == 0 or done == steps:
            frames[done] = state[0]
        report(done / steps)
    frames, member = jax.device_get(frames), program.layout.member
    return [
        Trained(list(map(member, frames[steps][j])), {at: member(flat[j, 0]) for at, flat in frames.items()})
        for j in range(len(jobs))
    ]


def _epochs(data: TrainingRows, length: int, rng: np.random.Generator) -> Indices:
    """`length` row numbers: one shuffle of all rows after another, or one of rows as often as they weigh."""
    if data.weights is not None:
        return rng.permutation(resample(data.weights, length).astype(np.int32))
    rows = len(data.inputs)
    repeats = np.tile(np.arange(rows, dtype=np.int32), (-(-length // rows), 1))
    return rng.permuted(repeats, axis=1).ravel()[:length]


def _all_rows(jobs: Sequence[Job]) -> tuple[list[AnyArray], Indices]:
    """Every member's inputs in one table and targets in another, and their rows for each step.

    Batches are taken outside the compiled chunk, so that its shapes do not depend on the number of rows.
    """
    data = [rows for job in jobs for rows in job.data]
    ends = np.cumsum([0, *(len(rows.inputs) for rows in data)], dtype=np.int32)
    batches = np.array([job.batches for job in jobs]) + ends[:-1].reshape(len(jobs), -1, 1, 1)
    parts = [rows.inputs for rows in data], [rows.target for rows in data]
    tables = [np.asarray(p[0] if len(p) == 1 else np.concatenate(p), np.float32) for p in parts]
    if on_accelerator():
        spare = (1 << int(ends[-1]).bit_length()) - ends[-1]
        tables = jax.device_put([np.pad(table, ((0, spare), (0, 0))) for table in tables])
    return tables, batches


def on_accelerator() -> bool:
    return bool(jax.default_backend() != "cpu")


def _relative_rates(member: Posterior, variance_rate: float) -> Floats:
    def rates(node: Normal | Floats) -> Normal | Floats:
        if isinstance(node, Normal):
            return Normal(np.ones_like(node.mean), np.full_like(node.log_variance, variance_rate))
        return np.ones_like(node)

    return flatten(jax.tree.map(rates, member, is_leaf=lambda node: isinstance(node, Normal)))
