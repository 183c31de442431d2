"""Columns that depend on others in ways that curves and pairs may miss get a network of their own."""

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.families.continuous import Gaussian
from bayesieve.network.recipe import KLWeights, Recipe
from bayesieve.selection.nuisance.column import ColumnModel, ColumnNetwork
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.nuisance.training import WIDTHS, TrainingTask, train_members
from bayesieve.selection.search.basis import is_line
from bayesieve.selection.search.forward import PARTNERS, features_in, largest
from bayesieve.stats.projection import Projection

INPUTS = WIDTHS[0]
DOUBT = 0.035  # for a column that is wholly a nonlinear function of others
# Half the usual KL: shrinkage would leave some of the dependence in the column, to pass for an effect.
RECIPE = Recipe(kl=KLWeights(*(weight / 2 for weight in KLWeights())))


def entangled_with(outcome_model: OutcomeModel, model: ColumnModel) -> Indices:
    """Inputs for a network that predicts the column; none if it depends on the others through lines alone."""
    basis = outcome_model.basis
    own = _beyond_lines(outcome_model, model)
    # Dependence that no term predicts still shows in the size of what is left.
    signs = np.concatenate([own, np.abs(own) - np.abs(own).mean()])

    eligible = model.others & basis.curved
    survivors = largest(outcome_model.ensemble.usage(basis.features), INPUTS, 0.3)[0]
    relevant = np.array(list(dict.fromkeys([*survivors, *features_in(model.terms)])), int)
    relevant = relevant[eligible[relevant]]
    singles = (basis.single_scores(signs) ** 2).max(axis=(0, 2))
    products = (basis.product_scores(own[0], relevant[:PARTNERS]) ** 2).max(axis=(0, 2), initial=0)
    bar = float(chdtri(1, 6e-5 / basis.searched)) * basis.design_effect(own[0])
    related = largest(np.maximum(singles, products) * eligible, INPUTS // 2, bar)[0]
    return np.array(list(dict.fromkeys([*related, *relevant]))[:INPUTS], int) if len(related) else related


def _beyond_lines(outcome_model: OutcomeModel, model: ColumnModel) -> Floats:
    basis = outcome_model.basis
    lines = basis.evaluate([term for term in model.terms if is_line(term)])
    span = Projection.of_constant(np.ones(basis.rows))
    span = span.extended(np.concatenate([lines, outcome_model.factors_without(model.hidden)]))
    return span.residual(basis.lines[model.tested[:1]])


def bias_allowance(outcome_model: OutcomeModel, model: ColumnModel) -> float:
    """The partial correlation with the target that may come of the error in an entangled column's model.

    That error hardly shrinks with more rows, so with enough of them it would pass for an effect.
    """
    left = model.noise[0].var() / ((model.noise[0] + model.expected[0]).var() + 1e-300)
    bent = 1 - left / (_beyond_lines(outcome_model, model).var() + 1e-300)
    return DOUBT * float(np.sqrt(np.clip(bent, 0.01, 1)))


def learn_tangles(
    outcome_model: OutcomeModel, suspects: list[tuple[int, Indices, Mask]], rng: np.random.Generator
) -> list[ColumnNetwork]:
    """Predict each suspect (feature, inputs, rows) on its rows.

    No rows are held out: the target plays no part, so overfitting costs power and no validity.
    """
    members = len(outcome_model.ensemble.members)
    lines = outcome_model.basis.lines
    design_effect = outcome_model.basis.design_effect
    tasks = [
        TrainingTask(inputs, rows, lines[j][None], design_effect(lines[j])) for j, inputs, rows in suspects
    ]
    tangles = []
    for start in range(0, len(tasks), members):
        batch = tasks[start : start + members]
        # A full batch has the ensemble's shape, which is often compiled already.
        trained, _ = train_members(
            outcome_model.problem, (batch * members)[:members], Gaussian(), RECIPE, rng
        )
        tangles += [ColumnNetwork(task.features, m.network) for task, m in zip(batch, trained, strict=False)]
    return tangles
