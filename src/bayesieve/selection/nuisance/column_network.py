"""A nonlinear column model: a network for a column whose dependence on others curves and pairs may miss."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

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
from bayesieve.stats.scores import LEAST_SPARE

INPUTS = WIDTHS[0]  # the smallest shape that is compiled
TRIPLE_INPUTS = 7  # whose 35 products of three are candidates too; more would outweigh the shortlist
FALSE_ALARMS = 6e-5  # for each of a feature's some 60 scores, so that few linear columns pay for a network
MOST_BIAS = 0.035  # for a column that is wholly a nonlinear function of others; set on `index-proxies`
LEAST_NONLINEAR = 0.01  # share of such a column, since the estimate of a small one may be negative
TRIED_BELOW = 2000  # rows; more are several for each of a network's weights
OVERFIT, RESTRAINT = 2, 4  # times its own rows' error, on new ones; and times the KL, to prevent that
# Half the usual KL: shrinkage would leave some of the dependence in the column, to pass for an effect.
RECIPE = Recipe(kl=KLWeights().divided(2))


@dataclass(frozen=True)
class ColumnNetwork(NuisanceModel):
    inputs: Indices  # features, the most closely related first
    network: PrunedNetwork | None  # None if it could only learn the column by heart

    def regressors(self, problem: Problem, hidden: Indices) -> Floats:
        return (
            self.network(problem.values[self.network.features])
            if self.network
            else np.zeros((0, problem.rows))
        )

    def candidates(self) -> tuple[Term, ...]:
        trios = combinations(sorted(self.inputs[:TRIPLE_INPUTS].tolist()), 3)
        return tuple((shape, a, shape, b, shape, c) for a, b, c in trios for shape in (LINE, SOFT))


def nonlinear_inputs(outcome_model: OutcomeModel, model: ColumnModel) -> Indices:
    """Inputs for a network that predicts the column; none if it depends on the others through lines alone."""
    basis, own = outcome_model.basis, _beyond_lines(outcome_model, model)
    counts = 1 if basis.frequency is None else basis.frequency
    own, sizes = own * counts, (np.abs(own) - np.average(np.abs(own[0]), weights=basis.frequency)) * counts
    eligible = model.others & basis.curved
    relevant = distinct(outcome_model.used_by_networks(INPUTS), features_in(model.terms))
    relevant = relevant[eligible[relevant]]
    # Dependence that no term predicts still shows in the size of what is left.
    singles = scan_singles(basis, np.concatenate([own, sizes]))
    products = scan_products(basis, own, relevant[:PARTNERS])[0]
    best = np.maximum(*((scores**2).max(axis=(0, 2), initial=0) for scores in (singles, products)))
    bar = float(chdtri(1, FALSE_ALARMS / basis.searched)) * basis.design_effect(own[0])
    related = largest(best * eligible, INPUTS // 2, bar)[0]
    return distinct(related, relevant)[:INPUTS] if len(related) else related


def _beyond_lines(outcome_model: OutcomeModel, model: ColumnModel) -> Floats:
    problem, basis = outcome_model.problem, outcome_model.basis
    factors = outcome_model.factors.regressors(problem, model.hidden)
    lines = basis.evaluate([term for term in model.terms if is_line(term)])
    projection = Projection.of(
        np.concatenate([lines, factors]), None, basis.frequency, model.projection.absorbed
    )
    return projection.leaves(basis.lines[model.tested[:1]])


def bias_allowance(outcome_model: OutcomeModel, model: ColumnModel) -> float:
    """The partial correlation with the target that may come of the error in a nonlinear column's model.

    That error hardly shrinks with more rows, so with enough of them it would pass for an effect.
    """
    left = model.noise[0].var() / ((model.noise[0] + model.expected[0]).var() + 1e-300)
    nonlinear = 1 - left / (_beyond_lines(outcome_model, model).var() + 1e-300)
    return MOST_BIAS * float(np.sqrt(np.clip(nonlinear, LEAST_NONLINEAR, 1)))


class NonlinearColumn(NamedTuple):
    task: TrainingTask
    errors: Floats  # (the task's rows,): of the basis, for each row if it were left out

    @classmethod
    def of(cls, view: OutcomeModel, model: ColumnModel, inputs: Indices, rows: Mask) -> "NonlinearColumn":
        """`view` has only these rows of the batch."""
        line = np.zeros((1, len(rows)), np.float32)
        line[0, rows] = view.basis.lines[model.tested[0]]
        errors = model.projection.leaves(line[:, rows])[0] / np.maximum(
            1 - model.projection.leverage(), LEAST_SPARE
        )
        return cls(TrainingTask(inputs, rows, line, view.basis.design_effect(line[0, rows])), errors)


def column_networks(
    outcome_model: OutcomeModel, columns: list[NonlinearColumn], rng: np.random.Generator
) -> list[ColumnNetwork]:
    """No rows are held out: the target plays no part, so overfitting costs power and no validity.

    But in a small table a network can learn a column by heart, which costs all the power. There, one is first
    tried without a fold; if it does that, one with a stronger prior; and if that is no use, there is none.
    """
    tasks, is_new = dict(enumerate(column.task for column in columns)), outcome_model.ensemble.fold == 0

    def tried(keys: list[int]) -> dict[int, Floats]:
        """Each one's squared error over the basis's, on its own rows and on new ones."""
        networks = _trained(
            outcome_model, [tasks[k]._replace(rows=tasks[k].rows & ~is_new) for k in keys], rng
        )
        return {
            k: _errors(outcome_model.problem, n, columns[k], is_new)
            for k, n in zip(keys, networks, strict=True)
        }

    def is_small(task: TrainingTask) -> bool:
        evidence = outcome_model.problem.weights.on(task.rows).evidence(task.rows.sum()) / task.design_effect
        return bool(evidence < TRIED_BELOW and 0 < is_new[task.rows].mean() < 1)

    errors = tried([k for k, task in tasks.items() if is_small(task)])
    overfitted = [k for k, (own, new) in errors.items() if new > max(OVERFIT * own, 1)]
    tasks |= {k: tasks[k]._replace(design_effect=RESTRAINT * tasks[k].design_effect) for k in overfitted}
    useless = [k for k, (_, new) in tried(overfitted).items() if new >= 1]
    useful = [k for k in tasks if k not in useless]
    networks = dict(zip(useful, _trained(outcome_model, [tasks[k] for k in useful], rng), strict=True))
    return [ColumnNetwork(task.features, networks.get(k)) for k, task in tasks.items()]


def _trained(
    outcome_model: OutcomeModel, tasks: list[TrainingTask], rng: np.random.Generator
) -> list[PrunedNetwork]:
    members, networks = len(outcome_model.ensemble.members), list[PrunedNetwork]()
    problem = replace(
        outcome_model.problem, likelihood=Gaussian(), weights=outcome_model.problem.weights.without_copies
    )
    for start in range(0, len(tasks), members):
        some = tasks[start : start + members]
        # A full set has the ensemble's shape, which is often compiled already.
        trained, _ = train_members(problem, (some * members)[:members], RECIPE, rng)
        networks += [member.network for member in trained[: len(some)]]
    return networks


def _errors(problem: Problem, network: PrunedNetwork, column: NonlinearColumn, is_new: Mask) -> Floats:
    task, errors = column
    squares = (task.target - network(problem.values[network.features]))[0, task.rows] ** 2
    return np.bincount(is_new[task.rows], squares) / (np.bincount(is_new[task.rows], errors**2) + 1e-300)
