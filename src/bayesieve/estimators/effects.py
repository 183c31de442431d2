"""How much the prediction moves with each column."""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtrit

from bayesieve.arrays import Floats
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.tables.curves import Curve
from bayesieve.tables.encoder import Encoder

AVERAGED_ROWS = 300
COVERAGE = 0.95


def measure_effects(
    encoder: Encoder,
    networks: list[PrunedNetwork],
    values: Floats,
    predict: Callable[[Floats], Floats],
    columns: int,
) -> Floats:
    """Each column's effect with the two ends of its interval, (3, columns); NaN where it has no meaning.

    Members differ by one left-out fold each, so their spread gives a delete-a-group jackknife interval.
    """
    values = values[:, :: -(-values.shape[1] // AVERAGED_ROWS)]
    inputs = [values[network.features].astype(float) for network in networks]
    effects = np.full((3, columns), np.nan)
    for index in np.unique(np.concatenate([encoder.part[network.features] for network in networks])):
        part = encoder.parts[index]
        if isinstance(part.coder, Curve) or part.coder.ends is None:
            continue
        ends = part.coder.encode(part.coder.ends)
        changes = np.zeros(len(networks))
        for member, network in enumerate(networks):
            slots = np.flatnonzero(encoder.part[network.features] == index)
            for end, sign in enumerate((-1, 1) if len(slots) else ()):
                moved = inputs[member].copy()
                moved[slots] = ends[network.features[slots] - part.features.start, end, None]
                changes[member] += sign * predict(network(moved)).mean()
        freedom = len(changes) - 1
        margin = stdtrit(freedom, (1 + COVERAGE) / 2) * np.sqrt(freedom * changes.var())
        effects[:, part.places[0]] = changes.mean() + np.array([0, -margin, margin])
    return effects
