"""Likelihoods. Outputs and targets are (outputs, rows), as NumPy or JAX arrays alike."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayesieve.arrays import AnyArray, Floats


class Likelihood(Protocol):
    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray = 0.0) -> AnyArray:
        """Negative log likelihood of each row."""

    def mean(self, outputs: Floats) -> Floats:
        """Expected target."""

    def link(self, mean: Floats) -> Floats:
        """Outputs that give this expected target."""

    def slope(self, mean: Floats) -> Floats:
        """How fast each row's expected target moves with its outputs, (rows,)."""


@dataclass(frozen=True)
class Gaussian:
    """Normal noise with a learned variance."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray = 0.0) -> AnyArray:
        xp = outputs.__array_namespace__()
        squares = (target - outputs) ** 2 * xp.exp(-log_noise)
        return xp.sum(squares + log_noise + math.log(2 * math.pi), axis=0) / 2

    def mean(self, outputs: Floats) -> Floats:
        return outputs

    def link(self, mean: Floats) -> Floats:
        return mean

    def slope(self, mean: Floats) -> Floats:
        return np.ones(mean.shape[1])


@dataclass(frozen=True)
class SquaredError(Gaussian):
    """The bare squared error, with no noise variance: the original recipe's loss."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray = 0.0) -> AnyArray:
        return ((target - outputs) ** 2).sum(axis=0)


@dataclass(frozen=True)
class Bernoulli:
    """A 0/1 target; the output is its log odds."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray = 0.0) -> AnyArray:
        xp = outputs.__array_namespace__()
        return xp.sum(xp.logaddexp(0.0, outputs) - target * outputs, axis=0)

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(-np.logaddexp(0.0, -outputs))

    def link(self, mean: Floats) -> Floats:
        mean = np.clip(mean, 1e-6, 1 - 1e-6)
        return np.log(mean / (1 - mean))

    def slope(self, mean: Floats) -> Floats:
        return (mean * (1 - mean)).mean(axis=0)


@dataclass(frozen=True)
class Categorical(Bernoulli):
    """A one-hot target; the outputs are its log probabilities, up to a constant."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray = 0.0) -> AnyArray:
        return -(target * _log_softmax(outputs)).sum(axis=0)

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(_log_softmax(outputs))

    def link(self, mean: Floats) -> Floats:
        logs = np.log(np.maximum(mean, 1e-6))
        return logs - logs.mean(axis=0)


def _log_softmax(outputs: AnyArray) -> AnyArray:
    xp = outputs.__array_namespace__()
    shifted = outputs - xp.max(outputs, axis=0)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=0))
