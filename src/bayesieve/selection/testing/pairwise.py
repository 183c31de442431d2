"""The pairwise component: a weighted covariance measure, with another feature as the weight."""

from typing import Self

import numpy as np
from scipy.special import chdtrc

from bayesieve.arrays import Indices
from bayesieve.selection.search.basis import EVEN, LINE, SOFT, features_in, term_features
from bayesieve.selection.search.scan import PARTNERS
from bayesieve.selection.testing.component import Component, NullFit, PValues
from bayesieve.stats.multiplicity import simes
from bayesieve.stats.projection import COLLINEAR, squared_norms
from bayesieve.stats.reductions import distinct, largest

# The column's shape, the partner's, and each such product's weight: tuned; equal ones lose 0.01 of power.
OWN_SHAPES, PARTNER_SHAPES = np.array([[LINE, SOFT, EVEN], [LINE, SOFT, LINE]])
PAIR_WEIGHTS = np.array([0.6, 0.25, 0.15])
PRIOR = 0.1  # in real tables, few columns matter only through a product
STRANGERS = 2  # partners with no part in the outcome's model; each pays as one of all the features


class Pairwise(Component):
    @classmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        take, projection = null.outcome_model.basis.take, null.projection
        partners = first.partners if first else _partners(null)
        own = projection.residual(take(OWN_SHAPES, null.column.tested[0]) * projection.scale)
        products = own[:, None] * take(PARTNER_SHAPES[:, None], partners)
        contrasts = projection.residual(products.reshape(-1, len(projection.scale)))
        lengths = squared_norms(contrasts)
        contrasts *= np.where(lengths > COLLINEAR, 1 / np.sqrt(np.maximum(lengths, COLLINEAR)), 0)[:, None]
        return cls(null.sums(contrasts), partners, null.shares)

    def p_values(self, bias: float) -> list[PValues]:
        by_shape = [chdtrc(1, sums.scores(bias) ** 2).reshape(len(OWN_SHAPES), -1) for sums in self.sums]
        return [
            PValues(self.over_outputs([simes(p.T, PAIR_WEIGHTS) for p in by_shape]), PRIOR, self.partners)
        ]


def _partners(null: NullFit) -> Indices:
    """The features that predict the target, and those whose product with the column looks best."""
    terms, column = null.outcome_model.terms, null.column
    leading = null.directions[null.directions.any(axis=1).argmax()] * null.residuals[0].values
    scores = (null.outcome_model.basis.lines @ leading.astype(np.float32)) ** 2 * column.others
    own = [term for term in terms if column.tested[0] in term_features(term)]
    known, joint = ([j for j in features_in(some) if column.others[j]] for some in (terms, own))
    return distinct(known[: 2 * PARTNERS], joint[:PARTNERS], largest(scores, STRANGERS)[0])
