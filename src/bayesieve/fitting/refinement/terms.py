"""The terms of the ramp path, in blocks that each get a prior variance."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations, pairwise, product, zip_longest

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.network.ramps import RampPath
from bayesieve.selection.search.basis import APART, EVEN, LINE, Basis, Step, Term, term_features
from bayesieve.stats.reductions import quantiles

# Knots, as shares of the rows: of a curve, with more in the tails; and of each shape as a factor.
CURVE = np.array([0, 0.025, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.975, 1])
WHOLE, SOFTLY, HALVES = np.array([0.0, 1]), np.array([0.1, 0.9]), np.array([0.05, 0.5, 0.95])
QUARTERS = np.array([0.01, 0.25, 0.5, 0.75, 0.99])
LINE_HEIGHT = 2  # standard deviations of a number that count as one step of a yes/no feature (Gelman 2008)
# Features that get curves, that are multiplied in pairs, and pairs that get a surface. They bound the time.
MOST_CURVES, PAIRED, MOST_SURFACES = 30, 10, 8

# The blocks. The first is beside the path, and from `OWN` on each is for one selected column.
CONSTANT, LINES, CURVES, JUMPS, PRODUCTS, PAIRS, SURFACES, DENSE, OWN = range(9)

Ramp = tuple[int, float, float]  # a feature, and the range that it is clipped to


@dataclass
class Terms:
    """Each term is a product of ramps, and has a block."""

    values: Floats  # (features, rows)
    basis: Basis
    blocks: dict[tuple[Ramp, ...], int] = field(default_factory=dict)

    def add_features(self, features: Indices, block: int | None = None) -> None:
        """Their lines and curves; the first have the most use for them."""
        self.add_lines(features, LINES if block is None else block)
        for feature in features[self.basis.curved[features]][:MOST_CURVES].tolist():
            self._add([self._ramps(feature, CURVE)], CURVES if block is None else block)

    def add_lines(self, features: Indices, block: int) -> None:
        values = self.values[features]
        for ramp in zip(
            features.tolist(), values.min(axis=1).tolist(), values.max(axis=1).tolist(), strict=True
        ):
            self._add([[ramp] * (ramp[1] < ramp[2])], block)

    def add_dense(self, features: Indices) -> None:
        """Among many small effects, the lines that it has are only the luckiest, so all share one prior."""
        self.blocks = {term: DENSE if block == LINES else block for term, block in self.blocks.items()}
        self.add_lines(features, DENSE)

    def add_found(self, terms: list[Term], block: int | None = None) -> None:
        """The jumps and products among a basis's terms. Curves have their ramps anyway."""
        for term in terms:
            if len(term) > 2 or isinstance(term[0], Step):
                kind = PRODUCTS if len(term) > 2 else JUMPS
                self._add(map(self._like, term[::2], term[1::2]), kind if block is None else block)

    def add_pairs(self, features: Indices, terms: list[Term]) -> None:
        """Products of the first features, and a coarse surface over each pair that a term has."""
        for pair in combinations(features[:PAIRED].tolist(), 2):
            self._add((self._ramps(feature, SOFTLY) for feature in pair), PAIRS)
        pairs = dict.fromkeys(term_features(term) for term in terms if len(term) == 4)
        for both in list(pairs)[:MOST_SURFACES]:
            knots = QUARTERS if self.basis.curved[list(both)].all() else CURVE
            self._add((self._ramps(feature, knots) for feature in both), SURFACES)

    def path(self) -> tuple[RampPath, Indices, Floats]:
        """With no slopes yet; and each term's block and unit. A ramp that is only a factor has no block."""
        ramps = list(dict.fromkeys(ramp for term in self.blocks for ramp in term))
        place, products = {ramp: k for k, ramp in enumerate(ramps)}, [t for t in self.blocks if len(t) > 1]
        sources, low, high = np.array(ramps).reshape(-1, 3).T
        sources = sources.astype(int)
        centres = [self.values[j].astype(float).clip(a, b).mean() for j, a, b in ramps]
        places = zip_longest(*([place[ramp] for ramp in term] for term in products), fillvalue=-1)
        factors = np.array(list(places), int).reshape(-1 if products else 0, len(products))
        # A curve's prior is then a random walk in the feature, so its wide ramps in the tails may rise more.
        widths = high - low
        walks = np.where(widths > APART, np.minimum(np.sqrt(widths), LINE_HEIGHT), widths)
        units = np.where(self.basis.curved[sources], walks, widths)
        blocks = [self.blocks.get(term, -1) for term in [*zip(ramps), *products]]
        path = RampPath(sources, np.array([low, high, centres]), factors, np.zeros((0, 0, len(blocks))))
        return path, np.array(blocks, int), np.r_[units, np.r_[units, 1][factors].prod(axis=0)]

    def _add(self, factors: Iterable[list[Ramp]], block: int) -> None:
        for term in product(*factors):
            self.blocks.setdefault(tuple(sorted(term)), block)

    def _ramps(self, feature: int, shares: Floats) -> list[Ramp]:
        knots = quantiles(self.values[feature], shares if self.basis.curved[feature] else WHOLE).tolist()
        return [(feature, low, high) for low, high in pairwise(knots) if high - low > APART]

    def _like(self, shape: int | Step, feature: int) -> list[Ramp]:
        if isinstance(shape, Step):
            return [(feature, shape.cut - APART / 4, shape.cut + APART / 4)]
        return self._ramps(feature, {LINE: WHOLE, EVEN: HALVES}.get(shape, SOFTLY))
