"""A nonlinear column model: a network for a column whose dependence on others curves and pairs may miss."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.families.continuous import Gaussian
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.network.recipe import KLWeights, Recipe
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.column import ColumnModel
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.nuisance.training import WIDTHS, TrainingTask, train_members
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, SOFT, Term, features_in, is_line
from bayesieve.selection.search.scan import PARTNERS, scan_products, scan_singles
from bayesieve.stats.projection import Projection
from bayesieve.stats.reductions import distinct, largest

INPUTS = WIDTHS[0]  # the smallest shape that is compiled
TRIPLE_INPUTS = 7  # whose 35 products of three are candidates too; more would outweigh the shortlist
FALSE_ALARMS = 6e-5  # for each of a feature's some 60 scores, so that few linear columns pay for a network
MOST_BIAS = 0.035  # for a column that is wholly a nonlinear function of others; set on `index-proxies`
LEAST_NONLINEAR = 0.01  # share of such a column, since the estimate of a small one may be negative
# Half the usual KL: shrinkage would leave some of the dependence in the column, to pass for an effect.
RECIPE = Recipe(kl=KLWeights(*(weight / 2 for weight in KLWeights())))


@dataclass(frozen=True)
class ColumnNetwork(NuisanceModel):
    inputs: Indices  # features, the most closely related first
    network: PrunedNetwork

    def regressors(self, problem: Problem, hidden: Indices) -> Floats:
        return self.network(problem.values[self.network.features])

    def candidates(self) -> tuple[Term, ...]:
        trios = combinations(sorted(self.inputs[:TRIPLE_INPUTS].tolist()), 3)
        return tuple((shape, a, shape, b, shape, c) for a, b, c in trios for shape in (LINE, SOFT))


def nonlinear_inputs(outcome_model: OutcomeModel, model: ColumnModel) -> Indices:
    """Inputs for a network that predicts the column; none if it depends on the others through lines alone."""
    basis, own = outcome_model.basis, _beyond_lines(outcome_model, model)
    eligible = model.others & basis.curved
    relevant = distinct(outcome_model.used_by_networks(INPUTS), features_in(model.terms))
    relevant = relevant[eligible[relevant]]
    # Dependence that no term predicts still shows in the size of what is left.
    singles = scan_singles(basis, np.concatenate([own, np.abs(own) - np.abs(own).mean()]))
    products = scan_products(basis, own, relevant[:PARTNERS])[0]
    best = np.maximum(*((scores**2).max(axis=(0, 2), initial=0) for scores in (singles, products)))
    bar = float(chdtri(1, FALSE_ALARMS / basis.searched)) * basis.design_effect(own[0])
    related = largest(best * eligible, INPUTS // 2, bar)[0]
    return distinct(related, relevant)[:INPUTS] if len(related) else related


def _beyond_lines(outcome_model: OutcomeModel, model: ColumnModel) -> Floats:
    problem, basis = outcome_model.problem, outcome_model.basis
    factors = outcome_model.factors.regressors(problem, model.hidden)
    lines = basis.evaluate([term for term in model.terms if is_line(term)])
    return Projection.of(np.concatenate([lines, factors])).residual(basis.lines[model.tested[:1]])


def bias_allowance(outcome_model: OutcomeModel, model: ColumnModel) -> float:
    """The partial correlation with the target that may come of the error in a nonlinear column's model.

    That error hardly shrinks with more rows, so with enough of them it would pass for an effect.
    """
    left = model.noise[0].var() / ((model.noise[0] + model.expected[0]).var() + 1e-300)
    nonlinear = 1 - left / (_beyond_lines(outcome_model, model).var() + 1e-300)
    return MOST_BIAS * float(np.sqrt(np.clip(nonlinear, LEAST_NONLINEAR, 1)))


def column_networks(
    outcome_model: OutcomeModel, columns: list[tuple[int, Indices, Mask]], rng: np.random.Generator
) -> list[ColumnNetwork]:
    """One for each (feature, inputs, rows).

    No rows are held out: the target plays no part, so overfitting costs power and no validity.
    """
    basis, members = outcome_model.basis, len(outcome_model.ensemble.members)
    problem, networks = replace(outcome_model.problem, likelihood=Gaussian()), list[ColumnNetwork]()
    lines, effect = basis.lines, basis.design_effect
    tasks = [TrainingTask(inputs, rows, lines[j][None], effect(lines[j])) for j, inputs, rows in columns]
    for start in range(0, len(tasks), members):
        some = tasks[start : start + members]
        # A full set has the ensemble's shape, which is often compiled already.
        trained, _ = train_members(problem, (some * members)[:members], RECIPE, rng)
        networks += [ColumnNetwork(task.features, m.network) for task, m in zip(some, trained, strict=False)]
    return networks
