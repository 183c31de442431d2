"""A network whose arrays really lose their rows and columns, while it is still being trained."""

import math
from dataclasses import dataclass, replace

import jax
import numpy as np

from bayesieve.arrays import Indices, Mask
from bayesieve.compression.pruning import Summary, summarise
from bayesieve.network.blocks.base import Block
from bayesieve.network.blocks.dense import all_blocks
from bayesieve.network.model import Posterior
from bayesieve.network.posterior import Layer, Normal
from bayesieve.network.priors import PRIORS
from bayesieve.network.pruned import PrunedNetwork
from bayesieve.network.recipe import Architecture, Recipe


@dataclass(frozen=True)
class Shrinking:
    """Every layer has gates, and there is no linear path."""

    posterior: Posterior
    architecture: Architecture
    features: Indices  # the inputs that are left; all of them if there are convolutions

    @classmethod
    def start(cls, network: PrunedNetwork, recipe: Recipe) -> "Shrinking":
        """Centre a posterior on these weights. Each layer's gain leaves them of the prior's size, about 1."""
        prior, layers = PRIORS[recipe.architecture.prior], []
        gains = tuple(float(np.sqrt(np.mean(weight**2))) or 1.0 for weight in network.weights)
        for weight, bias, gain in zip(network.weights, network.biases, gains, strict=True):
            normal = Normal(weight / gain, np.full(weight.shape, recipe.weight_log_variance))
            layers.append(Layer(normal, bias, prior.start(len(weight), recipe.gate_log_variance)))
        posterior = Posterior(tuple(layers), None, np.zeros((len(network.biases[-1]), 1)))
        blocks = all_blocks(network.blocks, len(layers))
        design = replace(recipe.architecture, gains=gains, activation=network.activation, blocks=blocks)
        return cls(jax.tree.map(np.float32, posterior), design, network.features)

    @property
    def sizes(self) -> list[int]:
        """The weights in each layer."""
        return [layer.weight.mean.size for layer in self.posterior.layers]

    @property
    def units(self) -> list[int]:
        """The gates in each layer."""
        return [len(layer.weight.mean) for layer in self.posterior.layers]

    @property
    def fewest(self) -> int:
        """The weights that are left with one gate in each layer."""
        return self._count([np.arange(count) == 0 for count in self.units])

    def summaries(self) -> list[Summary]:
        """With the gains in the weights."""
        pairs = zip(summarise(self.posterior, self.architecture.prior), self.architecture.gains, strict=True)
        return [s._replace(mean=s.mean * gain, variance=s.variance * gain**2) for s, gain in pairs]

    def network(self) -> PrunedNetwork:
        """Of the posterior means. An output's gate covers its bias too."""
        design, summaries = self.architecture, self.summaries()
        layers = zip(design.blocks, self.posterior.layers, summaries, strict=True)
        biases = tuple(layer.bias * (s.gate if block.gates_outputs else 1) for block, layer, s in layers)
        means, no_path = tuple(summary.mean for summary in summaries), np.zeros((0, 0))
        return PrunedNetwork(self.features, means, biases, no_path, design.activation, design.blocks)

    def pruned(self, most: float = math.inf) -> "Shrinking":
        """Without its closed gates. Past `most` weights, those that say least for their weights go too."""
        summaries = self.summaries()
        keep = [layer.is_open.copy() for layer in summaries]
        for depth, (block, layer) in enumerate(zip(self.architecture.blocks, summaries, strict=True)):
            keep[depth][surest := layer.certainty.argmax()] = True
            if (sources := block.sources()) is not None:
                keep[depth - 1][sources[surest]] = True
        keep = self._compounded(keep)
        while self._count(keep) > most:
            options = []
            for depth, (mask, layer) in enumerate(zip(keep, summaries, strict=True)):
                fewer = [kept.copy() for kept in keep]
                fewer[depth][weakest := np.where(mask, layer.certainty, np.inf).argmin()] = False
                if all(kept.any() for kept in self._compounded(fewer)):
                    saved = self._count(keep) - self._count(fewer)
                    options.append((layer.certainty[weakest] / saved, fewer))
            if not options:
                break
            keep = min(options, key=lambda option: option[0])[1]
        return self._keeping(keep)

    def _compounded(self, keep: list[Mask]) -> list[Mask]:
        """In place: a gate closes with its source, and a source once nothing is left of its gates."""
        for depth, block in enumerate(self.architecture.blocks):
            if (sources := block.sources()) is not None:
                keep[depth] = keep[depth] & keep[depth - 1][sources]
                keep[depth - 1] = np.bincount(sources[keep[depth]], minlength=len(keep[depth - 1])) > 0
        return keep

    def _columns(self, keep: list[Mask]) -> list[Mask]:
        """For each layer, the columns of weights that the other layers' gates leave."""
        around, blocks = [None, *keep, None], self.architecture.blocks
        return [
            blocks[depth].columns(layer.weight.mean.shape[1], around[depth], around[depth + 2])
            for depth, layer in enumerate(self.posterior.layers)
        ]

    def _count(self, keep: list[Mask]) -> int:
        return sum(int(r.sum() * c.sum()) for r, c in zip(keep, self._columns(keep), strict=True))

    def _keeping(self, keep: list[Mask]) -> "Shrinking":
        layers, blocks = list[Layer](), list[Block]()
        for depth, (rows, columns) in enumerate(zip(keep, self._columns(keep), strict=True)):
            block, (weight, bias, gates) = self.architecture.blocks[depth], self.posterior.layers[depth]
            weight = Normal(*(part[np.ix_(rows, columns)] for part in weight))
            bias = bias[rows if block.gates_outputs else columns]
            layers.append(Layer(weight, bias, gates and gates.some(rows)))
            blocks.append(block.keeping(keep[depth - 1] if depth else None, rows))
        features = self.features if blocks[0].gates_outputs else self.features[keep[0]]
        posterior = self.posterior._replace(layers=tuple(layers))
        return Shrinking(posterior, replace(self.architecture, blocks=tuple(blocks)), features)
