"""Train in stages, pruning between them, then tune the weights on a grid."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.packing import MOST_LEVEL, Grid
from bayesieve.compression.shrinking import Shrinking
from bayesieve.families.base import Likelihood
from bayesieve.network.layers import Layer
from bayesieve.network.priors import Normal
from bayesieve.network.recipe import Architecture, KLWeights, Recipe
from bayesieve.network.training import Report, TrainingRows, train

STAGES = 30
PRUNING_STAGES = 18  # by the end of which a rate that was asked for is reached
WORTHWHILE = (
    0.9  # a smaller network must be compiled anew, so it waits until it has this share of the weights
)
FEWEST_STEPS = 3000
TUNING_SHARE = 0.15  # of the steps, spent again on the grid
TUNING_PARTS = 4
KL_WEIGHT = 0.15
LEARNING_RATE, TUNING_RATE = 0.02, 0.005


class Stage(NamedTuple):
    weights: int  # that were trained
    seconds: float


@dataclass(frozen=True)
class Schedule:
    """What a network is to learn, and how small it is to become."""

    inputs: Floats  # (rows, features)
    target: Floats  # (rows, outputs)
    likelihood: Likelihood
    prior: str
    epochs: int
    dense: int  # the weights to begin with
    rate: float | None  # times fewer weights to end with; None leaves it to the gates
    seed: int
    shape: tuple[int, ...]  # of a row: (features,) or (channels, height, width)
    shift: int  # pixels that images may be moved by

    @property
    def recipe(self) -> Recipe:
        return Recipe(
            Architecture(prior=self.prior, linear_path=False),
            KLWeights(*[KL_WEIGHT] * 4),
            max(self.epochs * len(self.inputs) // Architecture.batch_size, FEWEST_STEPS),
            LEARNING_RATE,
            variance_rate=1.0,
            warm_up=0.02,
            beta2=0.999,
            gate_log_variance=-6.0,
            weight_log_variance=-5.0,
        )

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
        inputs = self._shifted(rng) if self.shift else self.inputs
        if len(state.features) < inputs.shape[1]:
            inputs = inputs.take(state.features, axis=1)
        (posterior,) = train(
            [state.posterior],
            [TrainingRows(inputs, self.target, len(inputs))],
            self.likelihood,
            replace(recipe, architecture=state.architecture),
            rng,
            lambda share: report((part + share) / parts),
            (part, parts),
        ).members
        return replace(state, posterior=posterior)

    def _shifted(self, rng: np.random.Generator) -> Floats:
        """Half of the images moved at random, with their edges repeated."""
        images = self.inputs.reshape(-1, *self.shape).copy()
        moves = rng.integers(-self.shift, self.shift + 1, (len(images), 2)) * rng.integers(
            2, size=(len(images), 1)
        )
        for move in np.unique(moves, axis=0):
            moved = (moves == move).all(axis=1)
            down, across = (
                (np.arange(n) + by).clip(0, n - 1) for n, by in zip(self.shape[1:], move, strict=True)
            )
            images[moved] = images[moved].take(down, axis=2).take(across, axis=3)
        return images.reshape(len(images), -1)

    def on_grid(self, state: Shrinking, squeeze: float, report: Report) -> list[Grid]:
        """Round each layer, and train on so that the weights make up for it.

        A step starts as wide as the posterior and is learned, with `squeeze` as the price of a nat.
        """
        layers, gains = [], state.architecture.gains
        for summary, bias, gain in zip(state.summaries(), state.biases(), gains, strict=True):
            spread = np.log(np.median(summary.variance) / gain**2 + 1e-12)
            layers.append(Layer(Normal(summary.mean / gain, np.full((1, 1), spread, np.float32)), bias, None))
        first = len(state.posterior.convolutions)
        posterior = state.posterior._replace(convolutions=(*layers[:first],), layers=(*layers[first:],))
        state = Shrinking(posterior, replace(state.architecture, rounded=True), state.features)
        recipe = replace(
            self.recipe,
            kl=KLWeights(*[squeeze] * 4),
            steps=int(TUNING_SHARE * self.recipe.steps),
            learning_rate=TUNING_RATE,
            warm_up=0.0,
        )
        for part in range(TUNING_PARTS):
            state = self._train(state, recipe, part, TUNING_PARTS, report)
        grids = []
        for layer, gain in zip(state.posterior.all_layers(), gains, strict=True):
            mean, step = layer.weight.mean, math.exp(layer.weight.log_variance.item() / 2)
            step = max(step, np.abs(mean).max() / MOST_LEVEL)
            grids.append(Grid.of(np.round(mean / step).astype(int), step * gain, layer.bias))
        return grids
