"""Fit the ramp path to what the held-out networks leave, and rescale them beside it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.families.base import average
from bayesieve.fitting.refinement.ridge import MOST, FoldSums
from bayesieve.fitting.refinement.terms import CONSTANT, LINES, OWN, Terms
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.network.ramps import RampPath
from bayesieve.predictor import PrunedEnsemble
from bayesieve.selection.nuisance.ensemble import Ensemble
from bayesieve.selection.problem import Problem
from bayesieve.stats.weights import product
from bayesieve.threads import one_thread

WEIGHT_FLOOR = 0.05  # of the mean information, so that a confident mistake has a finite working response
# Of the prior variances, tried on held-out rows: rows in clusters are less evidence than they seem.
CAUTIONS = (1, 0.2, 0)
# Of the networks' outputs. Each is taken only for so much more log likelihood than the one before, since the
# terms were chosen on all rows, and so look better than they are.
SCALES, CLEARLY = (1, 0.6, 0.3), 10
STRIDES = (1, 0.5, 0.1)  # of a Newton step, which can overshoot where the networks are sure
LEAST_OWN = 1.0  # times the noise in its fit: the least prior variance of a selected column's own block
LEAST_FREEDOM = 0.5  # a block that would fit fewer degrees of freedom is dropped


class Stacked(NamedTuple):
    ensemble: PrunedEnsemble
    held_out: Floats  # (outputs, rows): from the member that was fitted without each row
    loss: float  # per row, as the members together are expected to have it
    gain: float  # what the optional terms take off that, beside the networks as they were trained


def stacked(problem: Problem, ensemble: Ensemble, terms: Terms, luck: float) -> Stacked:
    """Each member's path is fitted without its fold.

    `luck` is the chi-square that a selected column may owe to having been selected.
    """
    path, blocks, units = terms.path()
    start, used = ensemble.held_out(problem), blocks >= 0
    values = path.terms(problem.values, np.arange(len(problem.column)))[used] / units[used, None]
    means, regressors = start.mean(axis=1, keepdims=True), np.vstack([np.ones(problem.rows), values])
    members = np.array([network(problem.values[network.features]) for network in ensemble.networks])
    blocks, best = np.r_[CONSTANT, blocks[used]], None

    # The scale is not fitted with the terms: a negative one would read a row's outcome off its absence.
    for scale in SCALES:
        fit = _Fit(problem, ensemble.fold, means + scale * (start - means), regressors, blocks)
        with one_thread():
            slopes, gain = fit.solved(luck)
        loss = fit.loss(slopes) - _averaging_gain(
            problem, means + scale * (members - means) + slopes @ regressors
        )
        if best and (best.loss - loss) * problem.weights.evidence(problem.rows) < CLEARLY:
            break
        shifts = slopes[..., 0] + (1 - scale) * means[:, 0]
        networks = list(map(partial(_rescaled, scale=scale), ensemble.networks, shifts))
        ramps = _with_slopes(path, used, slopes[..., 1:] / units[used])
        best = Stacked(
            PrunedEnsemble(networks, ramps), fit.outputs(slopes), loss, best.gain if best else gain
        )
    assert best is not None
    return best


def _averaging_gain(problem: Problem, members: Floats) -> float:
    """A held-out row has one member's error, and a new row that of their mean (Krogh and Vedelsby 1995)."""
    mean = problem.likelihood.link(average(list(map(problem.likelihood.mean, members))))
    return float(np.mean([problem.loss(outputs) for outputs in members])) - problem.loss(mean)


def _with_slopes(path: RampPath, terms: Mask, slopes: Floats) -> RampPath | None:
    path = replace(path, slopes=np.zeros((*slopes.shape[:2], len(terms)), np.float32))
    path.slopes[..., terms] = slopes
    kept = np.count_nonzero(path.slopes, axis=(0, 1)) > 0
    return path.some(kept) if kept.any() else None


def _rescaled(network: PrunedNetwork, shift: Floats, scale: float) -> PrunedNetwork:
    (*weights, last), (*biases, bias) = network.weights, network.biases
    weights, biases = [*weights, scale * last], [*biases, scale * bias + shift]
    return replace(network, weights=tuple(weights), biases=tuple(biases), linear=scale * network.linear)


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
        return self.problem.loss(self.outputs(slopes))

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
