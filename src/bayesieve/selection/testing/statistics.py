"""The score statistics of one column: is anything left in the target that only this column explains?"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import cycle, repeat
from typing import Any, cast

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats
from bayesieve.selection.nuisance.column import ROWS_PER_TERM, ColumnModel
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import Term
from bayesieve.selection.search.forward import Search, forward_select
from bayesieve.selection.search.outcome_terms import outcome_thresholds
from bayesieve.selection.testing.additive import Additive
from bayesieve.selection.testing.component import Component, NullFit, PValues, own_directions, residual_of
from bayesieve.selection.testing.learned import Learned
from bayesieve.selection.testing.pairwise import Pairwise
from bayesieve.selection.testing.spread import Spread
from bayesieve.stats.reductions import pooled
from bayesieve.stats.scores import ScoreSums
from bayesieve.stats.weights import resample

COMPONENTS: tuple[type[Component], ...] = (Additive, Pairwise, Learned, Spread)
DRAWS = 4  # of the column, over which the networks are averaged; what noise is left costs only power
MASKED_TERMS, MASKED_SCANS = 100, 2  # ceilings on the search for terms that the column was masking
CURVE_TARGETS = 4  # the column's leading curves, whose predictors are adjusted for too
TRUSTED_ROWS = 4000  # up to here the allowance for bias stays within the noise; set on `index-proxies`
ROUGH_PARTNERS = 5  # the price of the best partner in `smallest`, which only decides what to work on


@dataclass(frozen=True)
class ScoreStatistics:
    components: list[Component]
    saved: float  # the log likelihood that the column saves
    rows: int
    terms: list[Term]  # that were adjusted for
    allowance: float = 0.0  # a partial correlation that may be the error of the column's model

    def __add__(self, other: "ScoreStatistics") -> "ScoreStatistics":
        pairs = zip(self.components, other.components, strict=True)
        components = [replace(ours, sums=pooled(ours.sums, theirs.sums)) for ours, theirs in pairs]
        saved, rows = self.saved + other.saved, self.rows + other.rows
        return replace(self, components=components, saved=saved, rows=rows)

    @classmethod
    def over_imputations(cls, draws: "list[ScoreStatistics]") -> "ScoreStatistics":
        def rubin(*sums: Any) -> Any:
            return list(map(rubin, *sums)) if isinstance(sums[0], list) else ScoreSums.over_imputations(sums)

        if len(draws) == 1:
            return draws[0]
        alike = zip(*(draw.components for draw in draws), strict=True)
        return replace(
            draws[0], components=[replace(c[0], sums=rubin(*(one.sums for one in c))) for c in alike]
        )

    @cached_property
    def p_values(self) -> list[PValues]:
        """The linear one first."""
        bias = self.allowance * max(self.rows**0.5 - TRUSTED_ROWS**0.5, 0.0)
        return [p for component in self.components for p in component.p_values(bias)]

    @property
    def imputed_share(self) -> float:
        return cast(Additive, self.components[0]).imputed_share

    @property
    def smallest(self) -> float:
        return min(
            p.values.min(initial=1) * (1 if p.partners is None else ROUGH_PARTNERS) for p in self.p_values
        )


def averaged_out(outcome_model: OutcomeModel, model: ColumnModel, rng: Generator) -> Floats:
    """The held-out outputs, averaged over draws of the column from its model."""
    problem, ensemble, full = outcome_model.problem, outcome_model.ensemble, outcome_model.held_out
    if not ensemble.usage(len(problem.column))[model.hidden].any():
        return full
    if problem.weights.frequency is None:
        draws = [model.expected + model.noise[:, rng.permutation(problem.rows)] for _ in range(DRAWS)]
    else:  # a row's own draws would be one error that all its observations share, with their outcome
        draws = [model.expected + model.noise[:, [row]] for row in resample(problem.weights.frequency, DRAWS)]
    return ensemble.averaged_over(problem, full, model.hidden, np.stack(draws, axis=1))


def score_statistics(
    outcome_model: OutcomeModel, model: ColumnModel, rng: Generator, first: ScoreStatistics | None = None
) -> ScoreStatistics:
    """A later batch or imputation keeps to the terms and partners of the `first`."""
    problem, basis, full = outcome_model.problem, outcome_model.basis, outcome_model.held_out
    # Twice: the noise of one set of draws, in both the residual and the gain, would pass for an effect.
    reduced, gains = averaged_out(outcome_model, model, rng), full - averaged_out(outcome_model, model, rng)

    # Terms that the column was masking in the target, or that predict its curves, are adjusted for too.
    projection, fitted, score = outcome_model.adjusted(model.projection, reduced)
    target: Floats = score.residual / projection.scale
    limit, scans = min(projection.observations // ROWS_PER_TERM, MASKED_TERMS), 0 if first else MASKED_SCANS
    sought = np.concatenate([target[: len(fitted)], model.curves[:CURVE_TARGETS] * projection.scale])
    thresholds, uneven = outcome_thresholds(basis, len(sought)), bool(np.ptp(projection.scale))
    search = Search(basis, model.others, thresholds, limit, scans, weighted=uneven)
    projection, found = forward_select(search, projection, sought, model.terms)
    target = projection.residual(target)

    # Where the other columns give the target exactly, what is left of it is rounding error.
    directions = own_directions(basis, model, projection) * (np.mean(target**2) >= 1e-10)
    known = repeat(None) if score.cumulants is None else score.cumulants
    residuals = list(map(partial(residual_of, problem, model, projection), target, cycle(fitted), known))
    null = NullFit(outcome_model, model, projection, fitted, gains, residuals, directions)
    components = [kind.of(null, first.components[k] if first else None) for k, kind in enumerate(COMPONENTS)]
    saved = problem.loss_saved(reduced, full) * problem.rows
    return ScoreStatistics(components, saved, problem.rows, model.terms + found)
