"""Sites and subjects: units of rows that have more in common than their columns tell."""

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from bayesieve.arrays import Floats, Mask
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import Basis, Term, features_in, is_line, term_features, terms_within
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection, squared_norms

# The chance of taking a table's text, or its whole numbers, for units in vain. That costs only power.
FALSE_ALARM, FALSE_ALARM_OF_NUMBERS = 0.02, 1e-3
LEAST_CORRELATION = 0.03  # within a number's units; less is what a curve leaves of its effect in a long table
CONSTANT = 1e-6  # of a column's variation within units: what rounding leaves
HARMLESS = 0.1  # that ignoring the units could add to a variance; less raises a level of 0.05 to at most 0.06
MOST_GROUPINGS = 3  # that cross: more than a study is likely to have
FEWEST_EFFECTIVE = 15  # clusters of one size; where a few units have most rows, their sums can show nothing
CONFOUNDED = 0.1  # the level of Mundlak's test, that effects between units differ from those within
# Of a column's variance, within units. With half, comparing rows only within them costs about no power; where
# units confound, anything more than a few rows that differ must do.
AMPLY, BARELY = 0.5, 0.02


class Candidate(NamedTuple):
    """Rows that may be units."""

    name: str  # what their rows share, for a note
    column: int  # −1 if it is set aside
    units: Clusters
    is_category: bool
    is_identifier: bool


class Grouping(NamedTuple):
    """One way in which rows belong together: units, and any coarser ones that hold them."""

    units: Clusters  # the finest; absorbing them absorbs the rest
    least_share: float  # of its variance that a column needs within them, for them to be absorbed
    clusters: Clusters | None  # the coarsest, if they are to count in place of the table's


@dataclass(frozen=True)
class Sites:
    groupings: list[Grouping]  # several if they cross, as patients and raters do
    p_values: dict[int, float]  # of the categories that name units: too many levels for another test
    of_spread: bool = False  # whether the units differ only in the size of their noise

    def on(self, rows: Mask | slice) -> "Sites":
        groupings = [
            Grouping(units.on(rows), least, own and own.on(rows)) for units, least, own in self.groupings
        ]
        return replace(self, groupings=groupings)

    def for_column(self, values: Floats) -> tuple[Clusters | None, Clusters | None]:
        """The units to absorb and the clusters, if any, of the grouping that a column follows most."""
        units, least_share, clusters = max(
            self.groupings, key=lambda each: each.units.design_effect(values[0])
        )
        return units if units.share_within(values).mean() >= least_share else None, clusters


def find_units(
    problem: Problem, basis: Basis, terms: list[Term], candidates: list[Candidate]
) -> list[list[Candidate]]:
    """For each grouping in the first batch: its most dependent units, then coarser dependent ones."""
    if not candidates:
        return []
    shared, first = basis.projection(terms).residual(problem.response), slice(problem.rows)

    def evidence(candidate: Candidate, finer: Clusters | None, crossed: list[Clusters]) -> float:
        units = candidate.units.on(first)
        if (finer and not units.holds(finer)) or any(units.nests_with(other) for other in crossed):
            return 0.0
        others = _telling_terms(problem, basis, terms, candidate)
        values = shared if len(others) == len(terms) else basis.projection(others).residual(problem.response)
        scores, correlations = _dependence(units, finer or next(iter(crossed), None), values)
        level = FALSE_ALARM if candidate.is_category else FALSE_ALARM_OF_NUMBERS
        passes = scores.max() > -ndtri(level / len(candidates) / len(scores))
        passes &= candidate.is_category or correlations.max() > LEAST_CORRELATION
        passes &= correlations.max() * (len(units.labels) / units.effective_count - 1) > HARMLESS
        if candidate.is_category and not passes and finer is None and not crossed:
            # Columns that the units move too can take up all of their effect, and leave the rows independent.
            # A number is not tried so: measurements such as blood pressure would pass for sites.
            passes = _confounding(units, basis.evaluate(others), problem.response) < level / len(candidates)
        presumed = finer is None and (candidate.is_identifier or _has_own_columns(problem, basis, candidate))
        # Units that can count as clusters go first, or they would be hidden within those that cannot.
        return (
            max(scores.max() * (units.effective_count >= FEWEST_EFFECTIVE), 0) + 1
            if passes or presumed
            else 0.0
        )

    found: list[list[Candidate]] = []
    for _ in range(MOST_GROUPINGS):
        crossed, chain = [each[0].units.on(first) for each in found], list[Candidate]()
        while max(
            scores := [evidence(c, chain[-1].units.on(first) if chain else None, crossed) for c in candidates]
        ):
            chain.append(candidates[np.argmax(scores)])
        if not chain:
            break
        found.append(chain)
    return found


def _telling_terms(problem: Problem, basis: Basis, terms: list[Term], candidate: Candidate) -> list[Term]:
    """Without those that may have been chosen for the units' own effects: their names, and any curves and
    products of columns that are constant within them."""
    features, own = np.array(features_in(terms), int), problem.column == candidate.column
    varies = own.copy()
    varies[features] |= candidate.units.on(slice(problem.rows)).share_within(basis.lines[features]) > CONSTANT
    terms = [term for term in terms if is_line(term) or varies[list(term_features(term))].any()]
    return terms_within(terms, ~own) if candidate.is_category else terms


def _dependence(units: Clusters, other: Clusters | None, residuals: Floats) -> tuple[Floats, Floats]:
    """Rows that share one of the other clusters too are no evidence, and count as one."""
    if other is not None:
        cells = Clusters.crossing([units.labels, other.labels])
        units, residuals = units.on(cells.firsts), cells.sums(residuals) / cells.sizes
    return units.dependence(residuals)


def _has_own_columns(problem: Problem, basis: Basis, candidate: Candidate) -> bool:
    """Whether another column is constant within a category's levels, as the arm of a cluster trial is."""
    if not candidate.is_category:
        return False
    others = basis.lines[(problem.column != candidate.column) & (basis.units[1] > 0)]
    return bool((candidate.units.on(slice(problem.rows)).share_within(others) < CONSTANT).any())


def coarsest(chain: list[Candidate]) -> Candidate | None:
    """The units that can count as clusters."""
    return next((each for each in chain[::-1] if each.units.effective_count >= FEWEST_EFFECTIVE), None)


def sites_of(problem: Problem, basis: Basis, terms: list[Term], found: list[list[Candidate]]) -> Sites:
    """The basis has any clusters that are declared, or blocks; those stay."""
    first = slice(problem.rows)
    for each in itertools.chain(*found):
        terms = _telling_terms(problem, basis, terms, each)
    regressors, residuals = basis.evaluate(terms), basis.projection(terms).residual(problem.response)
    groupings, p_values = list[Grouping](), dict[int, float]()
    for chain in found:
        units = [each.units.on(first) for each in chain]
        other = groupings[0].units.on(first) if groupings else basis.clusters
        for each, own, finer in zip(chain, units, [other, *units], strict=False):
            if each.is_category and each.column >= 0:
                p_values[each.column] = _p_value(_dependence(own, finer, residuals)[0], own.effective_count)
        confounding = _confounding(units[0], regressors, problem.response)
        if other is None and chain[0].column in p_values:
            p_values[chain[0].column] = min(2 * min(p_values[chain[0].column], 2 * confounding), 1.0)
        # A null is given all other columns, so also given a category that names sites; a mere number is none.
        is_column = chain[0].is_category and (chain[0].column >= 0 or not chain[0].is_identifier)
        least_share = BARELY if is_column or confounding < CONFOUNDED else AMPLY
        if units[0].share_within(problem.response).max() < BARELY:
            # The outcome is the unit's own, so it tells nothing that the units' names predict it.
            least_share = np.inf
            p_values |= dict.fromkeys(p_values.keys() & {chain[0].column}, 1.0)
        counted = coarsest(chain) if groupings and basis.clusters is None else None
        groupings.append(Grouping(chain[0].units, least_share, counted.units.binned() if counted else None))
    return Sites(groupings, p_values)


def _p_value(scores: Floats, count: float) -> float:
    """That so many units have no effect: a score test of their variance, with the tail of a chi-square.

    It is doubled, since a column that had not been taken for units would have had the ordinary test.
    """
    chi_square = max(count + scores.max() * np.sqrt(2 * count), 0)
    return min(2 * len(scores) * float(chdtrc(count, chi_square)), 1.0)


def _confounding(units: Clusters, regressors: Floats, response: Floats) -> float:
    """Mundlak's (1978) p-value: do the units' means of the regressors add to them, alone or together?"""
    if len(regressors) == 0:
        return 1.0
    projection = Projection.of(regressors)
    means = projection.residual((units.sums(regressors) / units.sizes)[:, units.labels])
    means = means[squared_norms(means) > BARELY * BARELY * squared_norms(regressors)]
    parts = np.concatenate([units.sums(means * residual) for residual in projection.residual(response)])
    totals = parts.sum(axis=1)
    alone = chdtrc(1, totals**2 / (squared_norms(parts) + 1e-300)) * len(parts)
    together = chdtrc(max(len(parts), 1), totals @ np.linalg.pinv(parts @ parts.T, hermitian=True) @ totals)
    return min(2 * float(alone.min(initial=together)), 1.0)
