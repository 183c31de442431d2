"""The pairwise component: a weighted covariance measure, with another feature as the weight."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc, chdtri

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.search.basis import (
    EVEN,
    LINE,
    SOFT,
    Term,
    features_in,
    is_long,
    term_features,
    terms_within,
)
from bayesieve.selection.search.scan import PARTNERS, unit_residuals
from bayesieve.selection.testing.component import Component, NullFit, PValues
from bayesieve.stats.multiplicity import simes
from bayesieve.stats.projection import COLLINEAR, squared_norms
from bayesieve.stats.reductions import distinct, largest
from bayesieve.stats.scores import ScoreSums

# The column's shape, the partner's, and each such product's weight: tuned; equal ones lose 0.01 of power.
OWN_SHAPES, PARTNER_SHAPES = np.array([[LINE, SOFT, EVEN], [LINE, SOFT, LINE]])
PAIR_WEIGHTS = np.array([0.6, 0.25, 0.15])
PRIOR = 0.1  # in real tables, few columns matter only through a product
STRANGERS = 2  # partners with no part in the outcome's model; each pays as one of all the features
FORETOLD = 0.1  # partners that are foretold by chance; each takes some weight from the others


@dataclass(frozen=True)
class Pairwise(Component):
    """The last partners each stand for the rest of a long product, whose further factors have a price."""

    prices: Floats
    foretold: Indices  # partners that the other columns point to

    @classmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        basis, projection, long = null.outcome_model.basis, null.projection, _long_products(null)
        foretold = first.foretold if first else _foretold(null)
        partners = first.partners[: len(first.partners) - len(long)] if first else _partners(null, foretold)
        own = projection.residual(basis.take(OWN_SHAPES, null.column.tested[0]) * projection.scale)
        products = (own[:, None] * basis.take(PARTNER_SHAPES[:, None], partners)).reshape(-1, basis.rows)
        if long:
            factors, rests = (basis.evaluate(list(terms)) for terms in zip(*long, strict=True))
            products = np.concatenate([products, projection.residual(factors * projection.scale) * rests])
        contrasts = projection.residual(products)
        lengths = squared_norms(contrasts)
        contrasts *= np.where(lengths > COLLINEAR, 1 / np.sqrt(np.maximum(lengths, COLLINEAR)), 0)[:, None]
        prices = np.array([float(basis.searched) ** (len(term_features(rest)) - 1) for _, rest in long])
        partners = np.r_[partners, [rest[1] for _, rest in long]].astype(int)
        return cls(null.sums(contrasts), partners, null.shares, prices, foretold)

    def p_values(self, bias: float) -> list[PValues]:
        def by_partner(sums: ScoreSums) -> Floats:
            pairs, long = np.split(chdtrc(1, sums.scores(bias) ** 2), [len(sums.total) - len(self.prices)])
            pairs = simes(pairs.reshape(len(OWN_SHAPES), -1).T, PAIR_WEIGHTS)
            return np.r_[pairs, np.minimum(long * self.prices, 1)]

        p_values = self.over_outputs(list(map(by_partner, self.sums)))
        return [PValues(p_values, PRIOR, self.partners, self.foretold)]


def _long_products(null: NullFit) -> list[tuple[Term, Term]]:
    """Of the outcome's products of three or more with the column in them: its factor, and all the others."""
    parted = [
        (term[at : at + 2], term[:at] + term[at + 2 :])
        for term in filter(is_long, null.outcome_model.terms)
        for at in range(0, len(term), 2)
        if term[at + 1] in null.column.tested
    ]
    return [(own, rest) for own, rest in parted if terms_within([rest], null.column.others)]


def _foretold(null: NullFit) -> Indices:
    """Partners whose product with the column's *prediction* fits the target.

    That takes nothing from the column's own part, which is what the test reads, so the search is free.
    """
    basis, expected = null.outcome_model.basis, null.column.expected[0]
    probe = (expected - expected.mean()) * null.projection.scale * null.residuals[0].values
    scores = (basis.lines @ unit_residuals(basis, probe[None].astype(np.float32))[0]) ** 2
    return largest(scores * null.column.others, STRANGERS, float(chdtri(1, FORETOLD / basis.searched)))[0]


def _partners(null: NullFit, foretold: Indices) -> Indices:
    """The features that predict the target, and those whose product with the column looks best."""
    terms, column = null.outcome_model.terms, null.column
    leading = null.directions[null.directions.any(axis=1).argmax()] * null.residuals[0].values
    scores = (null.outcome_model.basis.lines @ leading.astype(np.float32)) ** 2 * column.others
    own = [term for term in terms if column.tested[0] in term_features(term)]
    known, joint = ([j for j in features_in(some) if column.others[j]] for some in (terms, own))
    return distinct(known[: 2 * PARTNERS], joint[:PARTNERS], foretold, largest(scores, STRANGERS)[0])
