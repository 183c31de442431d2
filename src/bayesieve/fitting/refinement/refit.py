"""Choose what the predictor reads, and train it further where the networks fall short."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices
from bayesieve.fitting.refinement.stacking import Stacked, stacked
from bayesieve.fitting.refinement.terms import OWN, Terms
from bayesieve.network.recipe import Recipe
from bayesieve.selection.analysis import Selection
from bayesieve.selection.discovery.rounds import trained
from bayesieve.selection.discovery.working_sets import ALL_FIT, with_groups
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.nuisance.outcome import USED
from bayesieve.selection.problem import Plan, Problem
from bayesieve.selection.search.basis import Basis, Step, Term, features_in, term_features, terms_within
from bayesieve.selection.search.scan import scan_steps
from bayesieve.stats.projection import squared_norms
from bayesieve.stats.reductions import distinct
from bayesieve.stats.weights import product

READ_LEVEL = 0.2  # the predictor reads what is selected at this rate, so that the usual levels share one fit
MOST_LINES, MOST_DENSE = 400, 1500  # of the columns that it reads, and of the rest; time grows with the cube
MOST_OWN = 30  # sets with a prior of their own, the strongest first; many more are alike, and share one
SHARP = 12  # a chi-square that the best of a feature's cuts seldom reaches by chance
FLIPS, DENSE_SCORE = 30, 2.5  # stand for chance; the standard deviations above it that earn a dense path
# Log likelihood per row. Networks fall short if they explain so much, as with R² = 0.86, and a path still
# adds so much. They are then trained anew for so many times the steps, with the KL divided by so much.
STRONG, SHORTFALL, LONGER, LENIENCE = 1.0, 0.005, 4, 3


def refined(selection: Selection, plan: Plan, fdr: float, may_retrain: bool) -> Stacked:
    """With its features numbered as the batches have them."""
    model, level = selection.outcome_model, max(fdr, READ_LEVEL)
    problem, first = model.problem, _with_path(selection, model.ensemble, level, plan)
    constant = np.broadcast_to(problem.likelihood.start(problem.target)[:, None], first.held_out.shape)
    is_short = first.gain > SHORTFALL and problem.loss_saved(constant, first.held_out) > STRONG
    if not (is_short and may_retrain and selection.batches.count == 1):
        return first

    def recipe(rows: int, outputs: int) -> Recipe:
        usual = plan.recipe(rows, outputs)
        return replace(usual, kl=usual.kl.divided(LENIENCE), steps=LONGER * usual.steps)

    features, usage = _read(selection, model.ensemble, level), model.ensemble.usage(model.basis.features)
    features = with_groups(problem, features[np.argsort(-usage[features], kind="stable")][:ALL_FIT])
    longer = plan._replace(recipe=recipe, progress=lambda _, share: plan.progress("Refining", share))
    again = trained(selection.batches, [features] * len(model.ensemble.members), model.ensemble.fold, longer)
    return min(first, _with_path(selection, again, level, plan), key=lambda each: each.loss)


def _read(selection: Selection, ensemble: Ensemble, level: float) -> Indices:
    """The features of the columns that are selected, or that the networks use; the most telling first."""
    model, passed = selection.outcome_model, np.flatnonzero(selection.tests.q_values <= level)
    problem, usage = model.problem, ensemble.usage(model.basis.features)
    features = problem.features_of([*passed, *problem.kept, *selection.bought, *problem.column[usage > USED]])
    ranked = distinct(features_in(model.terms), np.argsort(-usage, kind="stable"))
    return ranked[np.isin(ranked, features)]


def _with_path(selection: Selection, ensemble: Ensemble, level: float, plan: Plan) -> Stacked:
    model, tests, features = selection.outcome_model, selection.tests, _read(selection, ensemble, level)
    problem, basis, terms = model.problem, model.basis, Terms(model.problem.values, model.basis)
    found = terms_within(model.terms, np.isin(np.arange(basis.features), features))

    # A set that is selected for the mean, and that a network ignores, must still move the prediction.
    selected = np.unique(tests.leader[(tests.q_values <= level) & ~tests.only_spread(level)])
    ignored = np.setdiff1d(selected, tests.leader[problem.column[ensemble.usage(basis.features) == 1]])
    residual = _residual(problem, ensemble.held_out(problem))
    for rank, leader in enumerate(ignored[np.argsort(tests.p_values[ignored], kind="stable")]):
        own, block = features[problem.column[features] == leader][:MOST_LINES], OWN + 2 * min(rank, MOST_OWN)
        if rank < MOST_OWN:
            terms.add_features(own, block)
            its = [term for term in found if np.isin(term_features(term), own).any()]
            terms.add_found(its + _jump(basis, residual, own), block + 1)
        else:
            terms.add_lines(own, block)
    terms.add_features(features[:MOST_LINES])
    terms.add_found(found)
    terms.add_pairs(features, found)
    luck = 2 * np.log(problem.columns / max(len(selected), 1))
    sparse = stacked(problem, ensemble, terms, luck)

    # What a wide table was screened down to would pass for a dense signal by itself.
    rest = np.setdiff1d(np.arange(basis.features), features[:MOST_LINES])
    may_be_dense = plan.budget is None and selection.batches.features is None and 0 < len(rest) <= MOST_DENSE
    if not (may_be_dense and _has_dense_signal(problem, basis.lines[rest], sparse.held_out, plan.rng)):
        return sparse
    terms.add_dense(rest)
    return stacked(problem, ensemble, terms, luck)


def _residual(problem: Problem, outputs: Floats) -> Floats:
    """The first output's, summed over each row's observations."""
    frequency = problem.weights.frequency
    return product(problem.likelihood.score(outputs, problem.target, frequency).residual[0], frequency)


def _jump(basis: Basis, residual: Floats, features: Indices) -> list[Term]:
    """The sharpest in a column's first curved feature, if it stands out. Curves may have hidden it so far."""
    if len(curved := features[basis.curved[features]][:1]) == 0:
        return []
    chi_square, cut = scan_steps(basis, residual[None], curved)
    return [(Step(cut.item()), curved.item())] * (chi_square.item() > SHARP)


def _has_dense_signal(problem: Problem, lines: Floats, outputs: Floats, rng: Generator) -> bool:
    """Whether these lines together fit the residual better than they do with its signs flipped at random."""
    residual = _residual(problem, outputs)
    signs = np.r_[np.ones((1, problem.rows)), rng.choice([-1, 1], (FLIPS, problem.rows))]
    seen, *by_chance = squared_norms((signs * residual).astype(np.float32) @ lines.T)
    return bool(seen > np.mean(by_chance) + DENSE_SCORE * np.std(by_chance))
