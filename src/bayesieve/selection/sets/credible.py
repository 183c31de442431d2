"""Credible sets, for columns such as genotypes that the rest predict even with the largest set hidden.

No test given all the rest has power there. This one rests on the target having few causes, as fine-mapping
does: it adjusts only for the target's other terms, and the set holds every column that would do as well.
"""

import numpy as np

from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import LINE, Step, term_features
from bayesieve.stats.projection import squared_norms
from bayesieve.stats.reductions import distinct

APART = 12.0  # the chi-square that a term must keep beside another to be told from it: odds of 400 to 1


def credible_set(outcome_model: OutcomeModel, leader: int) -> list[int]:
    """The column, and those that could take its place among the target's terms; none if it has no term."""
    problem, basis = outcome_model.problem, outcome_model.basis
    own = [term for term in outcome_model.terms if leader in problem.column[list(term_features(term))]]
    rest = [term for term in outcome_model.terms if term not in own]
    model = basis.projection(rest)
    if not own or len(term_features(own[0])) > 1 or isinstance(own[0][0], Step):
        return []
    residual, direction = (
        model.residual(problem.response * model.scale),
        model.directions(basis.evaluate(own[:1]))[0],
    )
    if len(direction) == 0:
        return []
    # The chi-square that the leader's term keeps once the same shape of another feature is adjusted for.
    shape = np.where(basis.curved, own[0][0], LINE)
    others = model.residual(basis.take(shape, np.arange(basis.features)) * model.scale)
    others /= np.sqrt(squared_norms(others) + 1e-9)[:, None]
    alike, explained = others @ direction.T, direction @ residual.T
    noise = (squared_norms(residual) - explained**2) / model.spare
    left = ((explained - alike * (others @ residual.T)) ** 2 / noise).max(axis=1)
    beside = left / (1 + 1e-6 - alike[:, 0] ** 2)
    return distinct([leader], problem.column[(beside < APART) & problem.adjusters]).tolist()
