"""Two classes, or more."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import AnyArray, Floats
from bayesieve.families.base import Score

SUREST = 1e-6


@dataclass(frozen=True)
class Bernoulli:
    """A 0/1 target; the output is its log odds."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        return (outputs.__array_namespace__().logaddexp(0.0, outputs) - target * outputs).sum(axis=0)

    def start(self, target: Floats) -> Floats:
        return self.link(target.mean(axis=1))

    def response(self, target: Floats) -> Floats:
        return target

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(-np.logaddexp(0.0, -outputs))

    def link(self, mean: Floats) -> Floats:
        mean = np.clip(mean, SUREST, 1 - SUREST)
        return np.log(mean / (1 - mean))

    def score(self, outputs: Floats, target: Floats) -> Score:
        mean = self.mean(outputs)
        return Score(target - mean, (mean * (1 - mean)).mean(axis=0))

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        return float(self.loss(outputs, target, None).mean())


@dataclass(frozen=True)
class Categorical(Bernoulli):
    """A one-hot target; the outputs are its log probabilities, up to a constant."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        return -(target * _log_softmax(outputs)).sum(axis=0)

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(_log_softmax(outputs))

    def link(self, mean: Floats) -> Floats:
        logs = np.log(np.maximum(mean, SUREST))
        return logs - logs.mean(axis=0)


def _log_softmax(outputs: AnyArray) -> AnyArray:
    xp = outputs.__array_namespace__()
    shifted = outputs - outputs.max(axis=0)
    return shifted - xp.log(xp.exp(shifted).sum(axis=0))
