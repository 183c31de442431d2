"""Likelihoods. Outputs and targets are (outputs, rows)."""

from bayesieve.network.likelihoods.base import Likelihood, Score
from bayesieve.network.likelihoods.classes import Bernoulli, Categorical
from bayesieve.network.likelihoods.counts import NegativeBinomial
from bayesieve.network.likelihoods.gaussian import Gaussian, SquaredError
from bayesieve.network.likelihoods.survival import Cox

__all__ = [
    "Bernoulli",
    "Categorical",
    "Cox",
    "Gaussian",
    "Likelihood",
    "NegativeBinomial",
    "Score",
    "SquaredError",
]
