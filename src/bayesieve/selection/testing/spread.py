"""The spread component: the additive tests, on other functions of a numeric outcome than its residual."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from bayesieve.arrays import Floats, Mask
from bayesieve.selection.search.basis import Term, features_in, shapes_of, terms_within
from bayesieve.selection.search.forward import forward_select
from bayesieve.selection.search.spread import READINGS, readings, spread_search
from bayesieve.selection.testing.additive import PRIORS, Additive
from bayesieve.selection.testing.component import Component, NullFit, PValues, own_directions, residual_of
from bayesieve.stats.multiplicity import simes

PRIOR, SIZE_PRIOR = 0.1, 0.3  # in real tables few columns move only the spread, and many the size of a cost
WEIGHTS = np.array([0.6, 0.2, 0.2])  # of the spread and each tail: a scale shows most in the first


@dataclass(frozen=True)
class Spread(Component):
    """`sums` has an additive component's for each view of the rows; none if the column is not nominated."""

    priors: tuple[float, ...]  # of the spread, if the outcome has one; then of the size beside a heap
    additive: Additive | None
    terms: list[Term]  # that were adjusted for, beside those of the mean

    @classmethod
    def of(cls, null: NullFit, first: Self | None) -> Self:
        model, column = null.outcome_model, null.column
        priors = () if model.spread is None else (PRIOR, SIZE_PRIOR)[: 1 + model.spread.has_heap]
        if model.spread is None or not np.isin(column.tested, features_in(model.spread.terms)).any():
            return cls([], np.zeros(0, int), None, priors, None, [])
        problem, basis, projection = model.problem, model.basis, null.projection
        residuals = np.array([each.values for each in null.residuals]) / projection.scale
        # The spread often follows the mean, and with few values of the outcome it must.
        fits = problem.target - residuals
        residuals /= np.sqrt(null.residuals[0].spare)
        terms = first.terms if first else terms_within(model.spread.terms, column.others)
        curves = shapes_of(fits).reshape(-1, problem.rows)
        projection = projection.extended(np.concatenate([basis.evaluate(terms), curves]))
        everyone = np.ones(problem.rows, bool)
        if first is None:
            scores = readings(problem, residuals, projection, everyone)
            search = spread_search(basis, column.others, scores)
            projection, found = forward_select(search, projection, scores, terms)
            terms = terms + found

        directions = own_directions(basis, column, projection) * null.directions.any()
        views = []
        for rows in [everyone, _complete(null, terms)][: 1 + bool(problem.gaps)]:
            pairs = zip(readings(problem, residuals, projection, rows), fits.repeat(READINGS, 0), strict=True)
            scored = [residual_of(problem, column, projection, *pair) for pair in pairs]
            view = replace(null, projection=projection, residuals=scored, directions=directions)
            views.append(Additive.unmixed(view, first.additive if first else None))
        partners = np.array(features_in(terms), int)
        return cls([view.sums for view in views], partners, None, priors, views[0], terms)

    def p_values(self, bias: float) -> list[PValues]:
        """The weaker view counts."""
        views = [self._of_view(replace(self.additive, sums=s), bias) for s in self.sums if self.additive]
        spread, size = np.max(views, axis=0)[:, None] if views else np.ones((2, 1))
        both = zip((spread, size), self.priors, (False, True), strict=False)
        return [PValues(p, prior, of_mean=of_mean) for p, prior, of_mean in both]

    def _of_view(self, additive: Additive, bias: float) -> Floats:
        p = simes(additive.by_score(bias), PRIORS / PRIORS.sum()).reshape(-1, READINGS)
        return self.over_outputs([[simes(output[:-1], WEIGHTS), output[-1]] for output in p])


def _complete(null: NullFit, terms: list[Term]) -> Mask:
    """The rows with no gap in a column that moves the outcome.

    Imputation follows only the mean, so imputed rows can have a spread of their own. But leaving them out is
    wrong where gaps depend on both the outcome and the tested column.
    """
    model = null.outcome_model
    features = features_in(terms_within([*model.terms, *terms], null.column.others))
    read = set(
        chain(features, np.setdiff1d(model.used_by_networks(model.basis.features), null.column.hidden))
    )
    empty = [gap.empty for gap in model.problem.gaps if read.intersection(gap.features)]
    return ~np.any([np.zeros(model.problem.rows, bool), *empty], axis=0)
