"""Normal noise with a learned variance."""

import math
from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import AnyArray, Floats
from bayesieve.families.base import Score


@dataclass(frozen=True)
class Gaussian:
    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        squares = (target - outputs) ** 2 * outputs.__array_namespace__().exp(-log_noise)
        return (squares + log_noise + math.log(2 * math.pi)).sum(axis=0) / 2

    def start(self, target: Floats) -> Floats:
        return target.mean(axis=1)

    def response(self, target: Floats) -> Floats:
        return target

    def mean(self, outputs: Floats) -> Floats:
        return outputs

    def link(self, mean: Floats) -> Floats:
        return mean

    def score(self, outputs: Floats, target: Floats) -> Score:
        return Score(target - outputs, np.ones(target.shape[1]))

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        noise = np.mean((target - outputs) ** 2, axis=1, keepdims=True) + 1e-300
        return float(self.loss(outputs, target, np.log(noise)).mean())


@dataclass(frozen=True)
class SquaredError(Gaussian):
    """The bare squared error, with no noise variance: the original recipe's loss."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        return ((target - outputs) ** 2).sum(axis=0)
