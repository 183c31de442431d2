"""A dictionary of simple functions of the features: lines, curves and products of two."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from bayesieve.arrays import Floats, Indices, Mask

# The shapes of a feature x with rank u in (0, 1): x, x², then cos(πu), cos(2πu), …
LINE, SQUARE, SOFT, EVEN = range(4)
SHAPES = 8
# Products pair these shapes. The bounded ones catch effects that saturate, such as sin(x₁x₂).
PRODUCTS = ((LINE, LINE), (SOFT, SOFT), (EVEN, LINE), (LINE, EVEN))

Term = tuple[int, ...]  # (shape, feature), repeated for each factor of a product


def term_features(term: Term) -> Term:
    return term[1::2]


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
    table[SOFT] = np.cos((rankdata(values, axis=1).astype(np.float32) - 0.5) * (np.pi / values.shape[1]))
    table[EVEN] = 2 * table[SOFT] ** 2 - 1
    for shape in range(EVEN + 1, SHAPES):  # cos (k+1)t = 2 cos t cos kt − cos (k−1)t
        table[shape] = 2 * table[SOFT] * table[shape - 1] - table[shape - 2]
    for curves in table[SQUARE:]:
        _standardise(curves)
    return table


def _standardise(vectors: Floats) -> None:
    vectors -= vectors.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) / vectors.shape[1])
    vectors *= np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0)[:, None]


@dataclass(frozen=True)
class Dictionary:
    table: Floats  # (shapes, features, rows)
    curved: Mask  # (features,): has more than two values, so that its curves differ from its line

    @classmethod
    def of(cls, values: Floats) -> "Dictionary":
        table = shapes_of(values)
        low, high = values.min(axis=1, keepdims=True), values.max(axis=1, keepdims=True)
        curved = ((values > low) & (values < high)).any(axis=1)
        table[SQUARE:, ~curved] = 0
        return cls(table, curved)

    @property
    def features(self) -> int:
        return self.table.shape[1]

    @property
    def rows(self) -> int:
        return self.table.shape[2]

    def evaluate(self, terms: list[Term]) -> Floats:
        """The terms' values, (terms, rows)."""
        values = np.empty((len(terms), self.rows))
        for row, term in zip(values, terms, strict=True):
            row[:] = self.table[term[:2]]
            for factor in range(2, len(term), 2):
                row *= self.table[term[factor : factor + 2]]
        return values

    def single_scores(self, residuals: Floats) -> Floats:
        """Rough z-scores of every shape against each residual: (shapes, features, residuals)."""
        scores = self.table.reshape(-1, self.rows) @ _unit(residuals).T
        return scores.reshape(SHAPES, self.features, -1)

    def product_scores(self, residual: Floats, partners: Indices) -> Floats:
        """Rough z-scores of every feature times each partner: (products, features, partners)."""
        residual = residual.astype(np.float32)
        scores = np.stack(
            [self.table[own] @ _unit(self.table[other, partners] * residual).T for own, other in PRODUCTS]
        )
        scores[:, partners, np.arange(len(partners))] = 0
        return scores

    def all_pair_scores(self, residual: Floats, rows: Indices) -> Floats:
        """Rough z-scores of all products of two bounded lines on some rows, (features, features)."""
        soft = np.where(self.curved[:, None], self.table[SOFT][:, rows], self.table[LINE][:, rows])
        return np.triu((soft * _unit(residual[None, rows])) @ soft.T, 1)


def _unit(residuals: Floats) -> Floats:
    norms = np.linalg.norm(residuals, axis=1, keepdims=True)
    return (residuals / np.maximum(norms, 1e-30)).astype(np.float32)
