"""A basis of simple functions of the features: lines, curves and their products."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection, squared_norms
from bayesieve.stats.reductions import distinct, thinning
from bayesieve.stats.weights import Weights
from bayesieve.threads import each

# The shapes of a feature x with rank u in (0, 1): x, x², then cos(πu), cos(2πu), …
LINE, SQUARE, SOFT, EVEN = range(4)
SHAPES = 8  # six cosines follow up to three waves over a feature's range
# Products pair these shapes. The bounded ones catch effects that saturate, such as sin(x₁x₂).
PRODUCTS = ((LINE, LINE), (LINE, EVEN), (SOFT, SOFT), (EVEN, LINE))
SPARSE = 0.95  # a feature with one value in this share of its rows gets no curves, which would fit outliers
SKEWED = 0.9  # a line correlates less with its rank's cosine; a normal column's has 0.95
APART = 1e-5  # standard deviations between two values that a cut may part: more than float32 rounds away
BLOCK_CELLS = 2**17  # features are shaped this many cells at a time, which keeps the temporaries in cache


class Step(NamedTuple):
    """A further shape, which has no place among the vectors: whether a feature is above a cut."""

    cut: float  # in the feature's own units, which are the same in every batch


Term = tuple[Any, ...]  # (shape, feature), repeated for each factor of a product


def term_features(term: Term) -> tuple[int, ...]:
    return term[1::2]


def features_in(terms: list[Term]) -> list[int]:
    """The terms' features, in order of first appearance."""
    return distinct(*map(term_features, terms)).tolist()


def terms_within(terms: list[Term], allowed: Mask) -> list[Term]:
    return [term for term in terms if allowed[list(term_features(term))].all()]


def is_line(term: Term) -> bool:
    return len(term) == 2 and term[0] == LINE


def is_long(term: Term) -> bool:
    return len(term_features(term)) > 2


def product_term(first: Term, second: Term) -> Term:
    return (*first, *second) if first[1] < second[1] else (*second, *first)


def shapes_of(values: Floats) -> Floats:
    """Every shape of each feature, standardised: (shapes, features, rows) from (features, rows)."""
    table = np.empty((SHAPES, *values.shape), np.float32)
    table[LINE] = values
    _standardise(table[LINE])
    table[SQUARE] = table[LINE] ** 2
    table[SOFT] = np.cos((_ranks(values) - 0.5) * (np.pi / values.shape[1]))
    table[EVEN] = 2 * table[SOFT] ** 2 - 1
    for shape in range(EVEN + 1, SHAPES):  # cos (k+1)t = 2 cos t cos kt − cos (k−1)t
        table[shape] = 2 * table[SOFT] * table[shape - 1] - table[shape - 2]
    _standardise(table[SQUARE:].reshape(-1, values.shape[1]))
    return table


def normal_scores(values: Floats) -> Floats:
    """Each row's ranks as quantiles of a normal law; for a log-normal one, its logarithm."""
    return ndtri((_ranks(values) - 0.5) / max(values.shape[1], 1))


def _ranks(values: Floats) -> Floats:
    """Mid-ranks from 1 along each row. SciPy's need a stable sort, which takes three times as long."""
    ranks, rises = np.empty(values.shape, np.float32), np.ones(values.shape[1] + 1, bool)
    for row, out in zip(values, ranks, strict=True):
        order = np.argsort(row)
        ordered = row[order]
        np.not_equal(ordered[1:], ordered[:-1], out=rises[1:-1])
        edges = np.flatnonzero(rises)
        tied = len(edges) < len(rises)
        out[order] = np.repeat((edges[:-1] + edges[1:] + 1) / 2, np.diff(edges)) if tied else edges[1:]
    return ranks


def _standardise(vectors: Floats) -> Floats:
    vectors -= (mean := vectors.mean(axis=1))[:, None]
    spread = np.sqrt(squared_norms(vectors) / vectors.shape[1])
    vectors *= np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0)[:, None]
    return np.array([mean, spread])


def _has_curves(values: Floats) -> Mask:
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    usual = np.median(values[:, thinning(values.shape[1], 101)], axis=1, keepdims=True)
    return ((values > low) & (values < high)).any(axis=1) & ((values == usual).mean(axis=1) < SPARSE)


@dataclass(frozen=True)
class Basis:
    vectors: Floats  # (vectors, rows): every line, then each further shape of the curved features, then zeros
    index: Indices  # (shapes, features): where each shape is among the vectors
    curved: Mask  # (features,): has enough values for its curves to differ from its line
    units: Floats  # (2, features): the mean and the spread that each line has lost
    clusters: Clusters | None = None
    frequency: Floats | None = None
    focus: "tuple[Indices, Basis] | None" = None  # the only features that are scanned, and their copy
    left_out: int = 0  # features that these were picked from, which chance has had its way with too
    _orders: dict[int, tuple[Indices, Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Floats, curved: Mask | None = None) -> "Basis":
        features, rows = values.shape
        curved = _has_curves(values) if curved is None else curved
        bent = np.flatnonzero(curved)
        vectors = np.empty((features + (SHAPES - 1) * len(bent) + 1, rows), np.float32)
        index = np.full((SHAPES, features), len(vectors) - 1)
        index[LINE] = np.arange(features)
        index[SQUARE:, bent] = np.arange(features, len(vectors) - 1).reshape(SHAPES - 1, -1)
        vectors[:features], vectors[-1] = values, 0
        units = _standardise(vectors[:features])

        def bend(start: int) -> None:
            block = bent[start : start + step]
            vectors[index[SQUARE:, block]] = shapes_of(values[block])[SQUARE:]

        step = max(BLOCK_CELLS // rows, 1)
        each(bend, range(0, len(bent), step), threaded=len(bent) >= 4 * step)
        return cls(vectors, index, curved, units)

    @property
    def features(self) -> int:
        return len(self.curved)

    @property
    def searched(self) -> int:
        return self.features + self.left_out

    @property
    def rows(self) -> int:
        return self.vectors.shape[1]

    @property
    def lines(self) -> Floats:
        return self.vectors[: self.features]

    def all_of(self, shape: int) -> Floats:
        """A view of one shape of all the features that have it."""
        count = np.count_nonzero(self.curved)
        return self.lines if shape == LINE else self.vectors[self.features + (shape - 1) * count :][:count]

    def on(self, rows: Mask) -> "Basis":
        clusters = self.clusters and self.clusters.on(rows)
        focus = self.focus and (self.focus[0], self.focus[1].on(rows))
        vectors, frequency = self.vectors.compress(rows, axis=1), Weights(self.frequency).on(rows).frequency
        return replace(self, vectors=vectors, clusters=clusters, frequency=frequency, focus=focus, _orders={})

    def focused(self, features: Indices) -> "Basis":
        """The same, except that scans give a score of zero to all but these features, which are sorted."""
        places = np.r_[self.index[:, features].ravel(), len(self.vectors) - 1]
        used, index = np.unique(places, return_inverse=True)
        copy = Basis(
            self.vectors[used], index[:-1].reshape(SHAPES, -1), self.curved[features], self.units[:, features]
        )
        return replace(self, focus=(features, copy))

    def design_effect(self, vector: Floats) -> float:
        return 1.0 if self.clusters is None else self.clusters.design_effect(vector)

    def take(self, shapes: Any, features: Any) -> Floats:
        """The given shapes of the given features, indexed as an array would be."""
        return self.vectors[self.index[shapes, features]]

    def in_order(self, feature: int) -> tuple[Indices, Floats]:
        """The rows by a feature's value, and a cut between each and the next: NaN if the two are alike."""
        if feature not in self._orders:
            order = np.argsort(self.lines[feature])
            ordered, (mean, spread) = self.lines[feature][order].astype(float), self.units[:, feature]
            cuts = np.where(np.diff(ordered) > APART, (ordered[1:] + ordered[:-1]) / 2, np.nan)
            self._orders[feature] = order, mean + spread * cuts
        return self._orders[feature]

    def projection(self, terms: list[Term], scale: Floats | None = None) -> Projection:
        return Projection.of(self.evaluate(terms), scale, self.frequency)

    def evaluate(self, terms: list[Term]) -> Floats:
        """The terms' values, (terms, rows)."""
        values = np.empty((len(terms), self.rows))
        for row, term in zip(values, terms, strict=True):
            row[:] = self.factor(*term[:2])
            for factor in range(2, len(term), 2):
                row *= self.factor(*term[factor : factor + 2])
        return values

    def factor(self, shape: int | Step, feature: int, rows: Indices | slice = slice(None)) -> Floats:
        if not isinstance(shape, Step):
            return self.vectors[self.index[shape, feature], rows]
        mean, spread = self.units[:, feature].tolist()
        return np.sign(self.lines[feature, rows] * spread + (mean - shape.cut))
