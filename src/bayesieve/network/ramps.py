"""A piecewise-linear path beside the networks, for what their gates prune: jumps and many small effects."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask

CELLS_AT_ONCE = 2**18  # of the terms, so that they stay in cache


@dataclass(frozen=True)
class RampPath:
    """A ramp is a feature, clipped to a range and centred. The terms are the ramps, then their products."""

    sources: Indices  # (ramps,): each one's feature
    knots: Floats  # (3, ramps): the range's two ends, and the centre
    factors: Indices  # (most factors, products): ramps, or −1 where a product has fewer
    slopes: Floats  # (members, outputs, terms)

    def terms(self, values: Floats, features: Indices) -> Floats:
        """(terms, rows), from the values of some sorted features."""
        low, high, centre = self.knots[..., None]
        ramps = np.clip(values[np.searchsorted(features, self.sources)], low, high) - centre
        if self.factors.size == 0:
            return ramps
        padded = np.concatenate([ramps, 0 * ramps[:1] + 1])
        return np.concatenate([ramps, reduce(mul, (padded[each] for each in self.factors))])

    def __call__(self, values: Floats, features: Indices) -> list[Floats]:
        """What it adds to each member's outputs."""
        members, outputs, terms = self.slopes.shape
        if values.shape[1] > (step := CELLS_AT_ONCE // max(terms, 1) + 1):
            parts = [self(values[:, at : at + step], features) for at in range(0, values.shape[1], step)]
            return list(np.concatenate(parts, axis=2))
        sums = self.slopes.reshape(members * outputs, terms).astype(float) @ self.terms(values, features)
        return [sums[member * outputs : (member + 1) * outputs] for member in range(members)]

    def reading(self, features: Indices) -> "RampPath":
        """The terms that have any of these features in them."""
        ramps = np.isin(self.sources, features)
        return self.some(np.r_[ramps, np.r_[ramps, False][self.factors].any(axis=0)])

    def some(self, terms: Mask) -> "RampPath":
        """Only these terms. Any other ramp that they need has slopes of zero."""
        ramps, products = np.split(terms, [len(self.sources)])
        factors = self.factors[:, products]
        ramps = ramps | np.isin(np.arange(len(ramps)), factors)
        factors = np.r_[ramps.cumsum() - 1, -1][factors[(factors >= 0).any(axis=1)]]
        slopes = (self.slopes * terms)[..., np.r_[ramps, products]]
        return RampPath(self.sources[ramps], self.knots[:, ramps], factors, slopes)

    def renumbered(self, feature: Indices) -> "RampPath":
        return replace(self, sources=feature[self.sources])
