"""Exact forward selection among given regressors, by sweeping their Gram matrix."""

from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.stats.projection import COLLINEAR, Projection, squared_norms


class CrossProducts(NamedTuple):
    """All that forward selection needs of the rows. Those of several batches add up."""

    gram: Floats  # of what a projection leaves of the regressors
    cross: Floats  # (regressors, targets)
    left: Floats  # the targets' squared lengths
    sizes: Floats  # the regressors' own squared lengths
    spare: int

    @classmethod
    def of(cls, projection: Projection, scaled: Floats, targets: Floats) -> "CrossProducts":
        inside, within = scaled @ projection.orthonormal.T, projection.within(scaled)
        gram, cross = within @ within.T - inside @ inside.T, scaled @ targets.T
        return cls(gram, cross, squared_norms(targets), squared_norms(scaled), projection.spare)


def sweep(products: CrossProducts, bars: Floats, room: int) -> tuple[list[int], float]:
    """Up to `room` picks whose chi-squares pass `bars`, (regressors, targets); and the top chi-square."""
    gram, cross, left, sizes, spare = products
    cross, lengths, smallest = cross.copy(), np.diag(gram).copy(), 10 * COLLINEAR * sizes + 1e-300
    floor = left * 1e-9
    swept = np.empty((min(room, len(gram)), len(gram)))
    picks: list[int] = []
    gain = 0.0
    for step in range(len(swept)):
        shares = cross**2 / np.maximum(left, floor) / np.maximum(lengths, smallest)[:, None]
        margins = np.where(lengths > smallest, (shares * (spare - step) - bars).max(axis=1), -1.0)
        best = int(margins.argmax())
        if margins[best] < 0:
            break
        length = np.sqrt(lengths[best])
        swept[step] = (gram[best] - swept[:step, best] @ swept[:step]) / length
        explained = cross[best] / length
        cross -= swept[step][:, None] * explained
        left = left - explained**2
        lengths -= swept[step] ** 2
        picks.append(best)
        gain = max(gain, shares[best].max() * spare)
    return picks, gain
