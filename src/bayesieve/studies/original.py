"""The recipe that the method began as: one network, unscaled data, and thresholds chosen by eye."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesieve.compression.pruning import prune
from bayesieve.families.continuous import SquaredError
from bayesieve.network.model import start_member
from bayesieve.network.recipe import PRESETS
from bayesieve.network.training import TrainingRows, train
from bayesieve.studies.replicate import Replicate
from bayesieve.studies.scoring import Answer

EPOCHS = 50
TRAINING_SHARE = 0.8
THRESHOLDS = (-2.8, -3.0, -5.0)  # on log α, for each layer


def original(data: Replicate, seed: int, levels: Sequence[float]) -> list[Answer]:
    """The inputs with open gates, and those that survive rounding. Neither depends on the level."""
    rows, columns = int(TRAINING_SHARE * len(data.y)), np.arange(data.X.shape[1])
    preset = PRESETS["original"]
    recipe = replace(preset, steps=max(EPOCHS * rows // preset.architecture.batch_size, 1))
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
