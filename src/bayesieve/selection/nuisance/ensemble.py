"""A cross-fitted ensemble: each row has a member that never saw it."""

from dataclasses import dataclass, replace

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruned import Member, Trace
from bayesieve.selection.problem import Problem
from bayesieve.stats.clusters import Clusters


@dataclass(frozen=True)
class Ensemble:
    members: list[Member]
    fold: Indices  # (rows,): the member that each row was kept from
    trace: Trace | None = None

    def held_out(self, problem: Problem) -> Floats:
        """Each row's outputs from the member that did not train on it, (outputs, rows)."""
        outputs = np.empty(problem.response.shape)
        for index, member in enumerate(self.members):
            rows = np.flatnonzero(self.fold == index)
            outputs[:, rows] = member.network(problem.values[member.network.features].take(rows, axis=1))
        return outputs

    def averaged_over(self, problem: Problem, held_out: Floats, features: Indices, draws: Floats) -> Floats:
        """The held-out outputs with some features averaged out over `draws`, (draws, features, rows)."""
        outputs, likelihood = held_out.copy(), problem.likelihood
        for index, member in enumerate(self.members):
            slots, replaced = np.nonzero(member.network.features[:, None] == features)
            rows = np.flatnonzero(self.fold == index)
            if len(slots) == 0 or len(rows) == 0:
                continue
            inputs = problem.values[member.network.features].take(rows, axis=1)
            inputs = np.repeat(inputs[:, None], len(draws), axis=1)
            inputs[slots] = draws[:, replaced][:, :, rows].swapaxes(0, 1)
            means = likelihood.mean(member.network(inputs.reshape(len(inputs), -1)))
            outputs[:, rows] = likelihood.link(means.reshape(len(outputs), len(draws), -1).mean(axis=1))
        return outputs

    def renumbered(self, feature: Indices) -> "Ensemble":
        """The same, where feature j is called `feature[j]`."""
        members = [
            Member(
                replace(member.network, features=feature[member.network.features]),
                feature[member.open_gates],
                feature[member.survives_rounding],
            )
            for member in self.members
        ]
        trace = self.trace and replace(self.trace, features=feature[self.trace.features])
        return Ensemble(members, self.fold, trace)

    def usage(self, features: int) -> Floats:
        """The share of members that read each feature."""
        used = np.concatenate([member.network.features for member in self.members])
        return np.bincount(used, minlength=features) / len(self.members)


def assign_folds(
    response: Floats, clusters: Clusters | None, members: int, rng: np.random.Generator
) -> Indices:
    """Deal rows, or whole clusters, to folds in the order of their response: each fold gets every kind."""
    if clusters is not None:
        return assign_folds(clusters.sums(response) / clusters.sizes, None, members, rng)[clusters.labels]
    rows = response.shape[1]
    order = np.lexsort((rng.random(rows), *response))
    deals = rng.permuted(np.tile(np.arange(members), (-(-rows // members), 1)), axis=1)
    fold = np.empty(rows, int)
    fold[order] = deals.ravel()[:rows]
    return fold
