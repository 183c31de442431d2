"""Fit the ramp path to what the held-out networks leave, and rescale them beside it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.fitting.refinement.ridge import MOST, FoldSums
from bayesieve.fitting.refinement.terms import CONSTANT, LINES, NETWORKS, OWN, Terms
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.predictor import PrunedEnsemble
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.problem import Problem
from bayesieve.stats.weights import product

WEIGHT_FLOOR = 0.05  # of the mean information, so that a confident mistake has a finite working response
# Of the prior variances, tried on held-out rows: rows in clusters are less evidence than they seem.
CAUTIONS = (1, 0.2, 0)
STRIDES = (1, 0.5, 0.1)  # of a Newton step, which can overshoot where the networks are sure
LEAST_OWN = 1.0  # times the noise in its fit: the least prior variance of a selected column's own block
LEAST_FREEDOM = 0.5  # a block that would fit fewer degrees of freedom is dropped


class Stacked(NamedTuple):
    ensemble: PrunedEnsemble
    held_out: Floats  # (outputs, rows): from the member that was fitted without each row
    loss: float  # of those, per row
    gain: float  # what the terms that it could do without take off that


def stacked(problem: Problem, ensemble: Ensemble, terms: Terms, luck: float) -> Stacked:
    """Each member's path is fitted without its fold.

    `luck` is the chi-square that a selected column may owe to having been selected.
    """
    path, blocks, units = terms.path()
    start, used = ensemble.held_out(problem), blocks >= 0
    values = path.terms(problem.values, np.arange(len(problem.column)))[used] / units[used, None]
    means = start.mean(axis=1, keepdims=True)
    regressors = np.concatenate([np.ones((1, problem.rows)), start - means, values])
    fit = _Fit(
        problem, ensemble.fold, start, regressors, np.r_[CONSTANT, [NETWORKS] * len(start), blocks[used]]
    )
    slopes, gain = fit.solved(luck)

    shifts, mixes, own = np.split(slopes, [1, 1 + len(start)], axis=2)
    networks = list(map(_rescaled, ensemble.networks, mixes, shifts - mixes @ means))
    path = replace(path, slopes=np.zeros((*own.shape[:2], len(used)), np.float32))
    path.slopes[..., used] = own / units[used]
    kept = np.count_nonzero(path.slopes, axis=(0, 1)) > 0
    predicting = PrunedEnsemble(networks, path.some(kept) if kept.any() else None)
    return Stacked(predicting, fit.outputs(slopes), fit.loss(slopes), gain)


def _rescaled(network: PrunedNetwork, mix: Floats, shift: Floats) -> PrunedNetwork:
    """Its outputs f become f + mix · f + shift."""
    matrix, (*weights, last), (*biases, bias) = np.eye(len(mix)) + mix.T, network.weights, network.biases
    weights, biases = [*weights, last @ matrix], [*biases, bias @ matrix + shift[:, 0]]
    return replace(network, weights=tuple(weights), biases=tuple(biases), linear=network.linear @ matrix)


@dataclass(frozen=True)
class _Fit:
    """Slopes are (members, outputs, regressors), and add to the outputs that it starts from."""

    problem: Problem
    fold: Indices
    start: Floats
    regressors: Floats
    blocks: Indices

    @cached_property
    def optional(self) -> Mask:
        return (self.blocks >= LINES) & (self.blocks < OWN)

    def solved(self, luck: float) -> tuple[Floats, float]:
        """Where least squares does not fit the likelihood at once, it takes two steps."""
        sums, is_exact = self._sums(self.start), self.problem.likelihood.quadratic
        variances = self._variances(sums, luck)
        priors = [np.where(self.optional, caution, 1) * variances for caution in CAUTIONS]
        tried = [sums.slopes(prior) for prior in priors]
        tried = tried if is_exact else [self._towards(0 * slopes, slopes) for slopes in tried]
        losses = list(map(self.loss, tried))
        slopes, prior = tried[best := int(np.argmin(losses))], priors[best]
        slopes = slopes if is_exact else self._towards(slopes, self._sums(self.outputs(slopes)).slopes(prior))
        return slopes, losses[-1] - losses[best]

    def outputs(self, slopes: Floats) -> Floats:
        """Each row's, from its own fold's member."""
        outputs = self.start.copy()
        for member, own in enumerate(slopes):
            outputs += own @ self.regressors * (self.fold == member)
        return outputs

    def loss(self, slopes: Floats) -> float:
        rows = self.problem.typical_rows
        return self.problem.likelihood.mean_loss(self.outputs(slopes)[:, rows], self.problem.target[:, rows])

    def _towards(self, slopes: Floats, aim: Floats) -> Floats:
        return min((slopes + stride * (aim - slopes) for stride in STRIDES), key=self.loss)

    def _sums(self, outputs: Floats) -> FoldSums:
        """Of the working response, as in iteratively reweighted least squares."""
        problem, population = self.problem, self.problem.weights.population
        residual, information, _ = problem.likelihood.score(outputs, problem.target, population)
        information = np.maximum(information, WEIGHT_FLOOR * information.mean() + 1e-12)
        working = outputs - self.start + residual[: len(outputs)] / information
        weights, observations = product(information, population), problem.weights.evidence(problem.rows)
        roots = np.sqrt(weights * observations / weights.sum())
        return FoldSums.of(self.regressors * roots, working * roots, self.fold, observations)

    def _variances(self, sums: FoldSums, luck: float) -> Floats:
        blocks, sizes, own = self.blocks, sums.grams.sum(axis=0).diagonal(), self.blocks >= OWN
        least = np.where(
            blocks == CONSTANT, MOST, own * LEAST_OWN / (np.bincount(blocks, sizes)[blocks] + 1e-9)
        )
        prices = 1 + own * luck / np.sqrt(np.bincount(blocks)[blocks])
        variances = sums.variances(blocks, np.minimum(least, MOST), prices)
        freedom = np.bincount(blocks, 1 - 1 / (1 + variances * sizes))
        return variances * ((freedom[blocks] >= LEAST_FREEDOM) | ~self.optional)
