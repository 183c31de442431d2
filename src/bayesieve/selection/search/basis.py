"""A basis of simple functions of the features: lines, curves and their products."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection, squared_norms
from bayesieve.stats.reductions import distinct, thinning
from bayesieve.threads import each

# The shapes of a feature x with rank u in (0, 1): x, x², then cos(πu), cos(2πu), …
LINE, SQUARE, SOFT, EVEN = range(4)
SHAPES = 8  # six cosines follow up to three waves over a feature's range
# Products pair these shapes. The bounded ones catch effects that saturate, such as sin(x₁x₂).
PRODUCTS = ((LINE, LINE), (LINE, EVEN), (SOFT, SOFT), (EVEN, LINE))
SPARSE = 0.95  # a feature with one value in this share of its rows gets no curves, which would fit outliers
BLOCK_CELLS = 2**17  # features are shaped this many cells at a time, which keeps the temporaries in cache

Term = tuple[int, ...]  # (shape, feature), repeated for each factor of a product


def term_features(term: Term) -> Term:
    return term[1::2]


def features_in(terms: list[Term]) -> list[int]:
    """The terms' features, in order of first appearance."""
    return distinct(*map(term_features, terms)).tolist()


def is_line(term: Term) -> bool:
    return len(term) == 2 and term[0] == LINE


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


def _standardise(vectors: Floats) -> None:
    vectors -= vectors.mean(axis=1, keepdims=True)
    spread = np.sqrt(squared_norms(vectors) / vectors.shape[1])
    vectors *= np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0)[:, None]


def _has_curves(values: Floats) -> Mask:
    low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
    usual = np.median(values[:, thinning(values.shape[1], 101)], axis=1, keepdims=True)
    return ((values > low) & (values < high)).any(axis=1) & ((values == usual).mean(axis=1) < SPARSE)


@dataclass(frozen=True)
class Basis:
    vectors: Floats  # (vectors, rows): every line, then each further shape of the curved features, then zeros
    index: Indices  # (shapes, features): where each shape is among the vectors
    curved: Mask  # (features,): has enough values for its curves to differ from its line
    clusters: Clusters | None = None
    focus: "tuple[Indices, Basis] | None" = None  # the only features that are scanned, and their copy
    left_out: int = 0  # features that these were picked from, which chance has had its way with too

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
        _standardise(vectors[:features])

        def bend(start: int) -> None:
            block = bent[start : start + step]
            vectors[index[SQUARE:, block]] = shapes_of(values[block])[SQUARE:]

        step = max(BLOCK_CELLS // rows, 1)
        each(bend, range(0, len(bent), step), threaded=len(bent) >= 4 * step)
        return cls(vectors, index, curved)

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
        return replace(self, vectors=self.vectors.compress(rows, axis=1), clusters=clusters, focus=focus)

    def focused(self, features: Indices) -> "Basis":
        """The same, except that scans give a score of zero to all but these features, which are sorted."""
        places = np.r_[self.index[:, features].ravel(), len(self.vectors) - 1]
        used, index = np.unique(places, return_inverse=True)
        copy = Basis(self.vectors[used], index[:-1].reshape(SHAPES, -1), self.curved[features])
        return replace(self, focus=(features, copy))

    def design_effect(self, vector: Floats) -> float:
        return 1.0 if self.clusters is None else self.clusters.design_effect(vector)

    def take(self, shapes: Any, features: Any) -> Floats:
        """The given shapes of the given features, indexed as an array would be."""
        return self.vectors[self.index[shapes, features]]

    def projection(self, terms: list[Term]) -> Projection:
        return Projection.of(self.evaluate(terms))

    def evaluate(self, terms: list[Term]) -> Floats:
        """The terms' values, (terms, rows)."""
        values = np.empty((len(terms), self.rows))
        for row, term in zip(values, terms, strict=True):
            row[:] = self.take(*term[:2])
            for factor in range(2, len(term), 2):
                row *= self.take(*term[factor : factor + 2])
        return values
