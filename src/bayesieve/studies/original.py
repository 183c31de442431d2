"""The recipe that the method began as: one network, unscaled data, and thresholds chosen by eye."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesieve.arrays import AnyArray
from bayesieve.compression.pruning import prune
from bayesieve.families.continuous import Gaussian
from bayesieve.network.model import start_member
from bayesieve.network.recipe import Architecture, KLWeights, Recipe
from bayesieve.network.runtime import single_precision
from bayesieve.network.training import TrainingRows, train
from bayesieve.studies.replicate import Replicate
from bayesieve.studies.scoring import Answer

# Its settings are kept as they were, and are not tuned.
RECIPE = Recipe(
    Architecture((20, 30), activation="relu", linear_path=False, first_variance_cap=0.04, batch_size=100),
    KLWeights(1.0, 1.0, 1.0, 1.0),
    learning_rate=0.001,
    variance_rate=1.0,
    cosine_decay=False,
    warm_up=0.0,
    beta2=0.999,
    first_scale=1.0,
    gate_log_variance=-9.0,
)
EPOCHS, TRAINING_SHARE = 50, 0.8
THRESHOLDS = (-2.8, -3.0, -5.0)  # on log α, for each layer


@dataclass(frozen=True)
class SquaredError(Gaussian):
    """The bare squared error, with no noise variance: the original recipe's loss."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        return ((target - outputs) ** 2).sum(axis=0)


@single_precision()
def original(data: Replicate, seed: int, levels: Sequence[float]) -> list[Answer]:
    """The inputs with open gates, and those that survive rounding. Neither depends on the level."""
    rows, columns = int(TRAINING_SHARE * len(data.y)), np.arange(data.X.shape[1])
    recipe = replace(RECIPE, steps=max(EPOCHS * rows // RECIPE.architecture.batch_size, 1))
    inputs = np.ascontiguousarray(data.X.to_numpy(np.float32)[:rows])
    # An evidence of one row sets the whole KL term against the mean squared error.
    training = TrainingRows(inputs, data.y.to_numpy(np.float32)[:rows, None], evidence=1)
    rng = np.random.default_rng(seed)
    start = start_member(recipe, len(columns), np.zeros(1), rng)
    (posterior,) = train([start], [training], SquaredError(), recipe, rng).members
    member = prune(posterior, columns, recipe.architecture, THRESHOLDS)
    rules = {"": member.open_gates, "round-off": member.survives_rounding}
    return [
        Answer.of_mask(np.isin(columns, kept), level, rule)
        for rule, kept in rules.items()
        for level in levels
    ]
