"""A cross-fitted ensemble: each row has a member that never saw it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices
from bayesieve.network.pruned import Member, PrunedNetwork, Trace
from bayesieve.selection.problem import Problem
from bayesieve.stats.clusters import Clusters


@dataclass(frozen=True)
class Ensemble:
    members: list[Member]
    fold: Indices  # (rows,): the member that each row was kept from
    trace: Trace | None = None

    @property
    def networks(self) -> list[PrunedNetwork]:
        return [member.network for member in self.members]

    def held_out(self, problem: Problem) -> Floats:
        """Each row's outputs from the member that did not train on it, (outputs, rows)."""
        outputs = np.empty(problem.response.shape)
        for index, network in enumerate(self.networks):
            rows = np.flatnonzero(self.fold == index)
            outputs[:, rows] = network(problem.values[network.features].take(rows, axis=1))
        return outputs

    def averaged_over(self, problem: Problem, held_out: Floats, features: Indices, draws: Floats) -> Floats:
        """The held-out outputs with some features averaged out over `draws`, (features, draws, rows)."""
        outputs, likelihood = held_out.copy(), problem.likelihood
        for index, network in enumerate(self.networks):
            rows = np.flatnonzero(self.fold == index)
            if len(rows) and (network.features[:, None] == features).any():
                inputs = problem.values[network.features].take(rows, axis=1)
                drawn = network.with_values(inputs, features, draws.take(rows, axis=2))
                outputs[:, rows] = likelihood.link(likelihood.mean(drawn).mean(axis=1))
        return outputs

    def renumbered(self, feature: Indices) -> "Ensemble":
        """The same, where feature j is called `feature[j]`."""
        members = [
            Member(replace(network, features=feature[network.features]), feature[gates], feature[rounded])
            for network, gates, rounded in self.members
        ]
        trace = self.trace and replace(self.trace, features=feature[self.trace.features])
        return Ensemble(members, self.fold, trace)

    def holding(self, features: Indices, values: Floats) -> "Ensemble":
        """The same, with some features fixed at a value each."""
        members = [
            member._replace(network=member.network.holding(features, values)) for member in self.members
        ]
        return replace(self, members=members)

    def usage(self, features: int) -> Floats:
        """The share of members that read each feature."""
        used = np.concatenate([network.features for network in self.networks])
        return np.bincount(used, minlength=features) / len(self.members)


def assign_folds(problem: Problem, clusters: Clusters | None, members: int, rng: Generator) -> Indices:
    """Deal rows, or whole clusters, to folds in the order of their response: each fold gets every kind."""
    if clusters is not None:
        return _dealt(clusters.sums(problem.response) / clusters.sizes, members, rng)[clusters.labels]
    return _dealt(problem.response, members, rng) if problem.fold is None else problem.fold


def _dealt(response: Floats, members: int, rng: Generator) -> Indices:
    rows = response.shape[1]
    order = np.lexsort((rng.random(rows), *response))
    deals = rng.permuted(np.tile(np.arange(members), (-(-rows // members), 1)), axis=1)
    fold = np.empty(rows, int)
    fold[order] = deals.ravel()[:rows]
    return fold
