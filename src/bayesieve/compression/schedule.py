"""Train in stages, pruning between them, then tune the weights on a grid."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.bits import layer_bits, paper_rates
from bayesieve.compression.examples import Examples
from bayesieve.compression.model import Compressed
from bayesieve.compression.packing import MOST_LEVEL, Grid, Packable
from bayesieve.compression.shrinking import Shrinking
from bayesieve.errors import SieveError
from bayesieve.network.blocks.convolution import described
from bayesieve.network.posterior import Layer, Normal
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.network.recipe import Architecture, KLWeights, Recipe
from bayesieve.network.training import Report, TrainingRows, train

# The schedule's settings were chosen for the LeNets, on the last 10,000 training images of MNIST.
STAGES, PRUNING_STAGES = 30, 18  # a rate that was asked for is reached by the end of the second
WORTHWHILE = 0.9  # a smaller network must be compiled anew, so it waits until it has this share of weights
FEWEST_STEPS = 3000  # gates need some thousands of steps to close, however few the rows
TUNING_SHARE, TUNING_PARTS = 0.15, 4  # of the steps, spent again on the grid, with fresh shifts in each part
KL_WEIGHT, LEARNING_RATE, TUNING_RATE = 0.15, 0.02, 0.005


class Stage(NamedTuple):
    weights: int  # that were trained
    seconds: float


@dataclass(frozen=True)
class Schedule:
    """What a network is to learn, and how small it is to become."""

    examples: Examples
    prior: str
    epochs: int
    dense: int  # the weights to begin with
    rate: float | None  # times fewer weights to end with; None leaves it to the gates
    seed: int
    shift: int  # pixels that images may be moved by

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            Architecture(prior=self.prior, linear_path=False),
            KLWeights(*[KL_WEIGHT] * 4),
            max(self.epochs * len(self.examples.inputs) // Architecture.batch_size, FEWEST_STEPS),
            LEARNING_RATE,
            variance_rate=1.0,
            warm_up=0.02,
            beta2=0.999,
            gate_log_variance=-6.0,
            weight_log_variance=-5.0,
        )

    def start(self, dense: PrunedNetwork) -> Shrinking:
        state = Shrinking.start(dense, self.recipe)
        if self.rate and self.dense / self.rate < state.fewest:
            left = f"rate={self.rate:g} leaves under {state.fewest} of {self.dense:,} weights"
            raise SieveError(f"{left}, the fewest that can connect.")
        if self.shift and self.shift >= min(self.examples.shape[1:], default=0):
            raise SieveError(f"shift={self.shift} needs images that are larger than that.")
        return state

    def stages(self, state: Shrinking, done: int, report: Report) -> Iterator[tuple[Shrinking, Stage]]:
        """The network after each stage that is still to do. A stage depends on nothing but the one before."""
        for stage in range(done, STAGES):
            began, weights = time.perf_counter(), sum(state.sizes)
            state = self._train(state, self.recipe, stage, STAGES, report)
            smaller = state.pruned(self._allowance(stage + 1))
            if sum(smaller.sizes) <= WORTHWHILE * weights or stage + 1 in (PRUNING_STAGES, STAGES):
                state = smaller
            yield state, Stage(weights, time.perf_counter() - began)

    def _allowance(self, stages: int) -> float:
        """Most of the pruning comes early, when it is cheap to mend and saves most time."""
        if self.rate is None:
            return math.inf
        return self.dense / self.rate ** (1 - max(1 - stages / PRUNING_STAGES, 0) ** 3)

    def _train(self, state: Shrinking, recipe: Recipe, part: int, parts: int, report: Report) -> Shrinking:
        rng = np.random.default_rng([self.seed, part, parts])
        inputs = self._shifted(rng) if self.shift else self.examples.inputs
        if len(state.features) < inputs.shape[1]:
            inputs = inputs.take(state.features, axis=1)
        recipe = replace(recipe, architecture=state.architecture)
        rows = TrainingRows(inputs, self.examples.target, len(inputs))
        likelihood = self.examples.model.family.likelihood
        trained = train([state.posterior], [rows], likelihood, recipe, rng, report, (part, parts))
        return replace(state, posterior=trained.members[0])

    def _shifted(self, rng: np.random.Generator) -> Floats:
        """Half of the images moved at random, with their edges repeated."""
        images = self.examples.inputs.reshape(-1, *self.examples.shape).copy()
        moves = rng.integers(-self.shift, self.shift + 1, (len(images), 2))
        moves *= rng.integers(2, size=(len(images), 1))
        for move in np.unique(moves, axis=0):
            moved = (moves == move).all(axis=1)
            down, across = ((np.arange(n) + move[k]).clip(0, n - 1) for k, n in enumerate(images.shape[2:]))
            images[moved] = images[moved].take(down, axis=2).take(across, axis=3)
        return images.reshape(len(images), -1)

    def on_grid(self, state: Shrinking, squeeze: float, report: Report) -> Packable:
        """Round each layer, and train on so that the weights make up for it.

        A step starts as wide as the posterior and is learned, with `squeeze` as the price of a nat.
        """
        layers, design, gains = [], state.architecture, state.architecture.gains
        for summary, bias, gain in zip(state.summaries(), state.network().biases, gains, strict=True):
            spread = np.log(np.median(summary.variance) / gain**2 + 1e-12)
            layers.append(Layer(Normal(summary.mean / gain, np.full((1, 1), spread, np.float32)), bias, None))
        posterior = state.posterior._replace(layers=tuple(layers))
        state = Shrinking(posterior, replace(design, rounded=True), state.features)
        steps, prices = int(TUNING_SHARE * self.recipe.steps), KLWeights(*[squeeze] * 4)
        recipe = replace(self.recipe, kl=prices, steps=steps, learning_rate=TUNING_RATE, warm_up=0.0)
        for part in range(TUNING_PARTS):
            state = self._train(state, recipe, part, TUNING_PARTS, report)
        grids = []
        for layer, gain in zip(state.posterior.layers, gains, strict=True):
            mean, step = layer.weight.mean, math.exp(layer.weight.log_variance.item() / 2)
            step = max(step, np.abs(mean).max() / MOST_LEVEL)
            grids.append(Grid.of(np.round(mean / step).astype(int), step * gain, layer.bias))
        images, depth, reads = described(design.blocks)
        return Packable(grids, design.activation, reads if depth else state.features, images, depth)


def final_report(examples: Examples, start: Shrinking, end: Shrinking, model: Compressed) -> dict[str, Any]:
    dense, bits = sum(start.sizes), [layer_bits(layer.mean, layer.variance) for layer in end.summaries()]
    (network,), size = model.predictor.ensemble.networks, len(model.packed)
    report: dict[str, Any] = {"units_before": start.units, "units_kept": end.units, "weights_before": dense}
    report |= {"weights_kept": sum(end.sizes), "weights_not_zero": network.size, "bits": bits}
    report |= paper_rates(dense, end.sizes, bits) | {"packed_bytes": size, "rate_true": 4 * dense / size}
    kind = "RMSE" if model.classes_ is None else "share misclassified"
    return report | {"error_kind": kind, "held_out_rows": len(examples.held_inputs)}
