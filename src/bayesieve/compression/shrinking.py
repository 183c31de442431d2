"""A network whose arrays really lose their rows and columns, while it is still being trained."""

import math
from dataclasses import dataclass, replace

import jax
import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruned import Convolutions, PrunedNetwork
from bayesieve.compression.pruning import Summary, summarise
from bayesieve.network.layers import Layer
from bayesieve.network.model import Posterior
from bayesieve.network.priors import PRIORS, Normal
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
        maps, prior = network.convolutions, PRIORS[recipe.architecture.prior]
        weights = (*(maps.weights if maps else ()), *network.weights)
        biases = (*(maps.biases if maps else ()), *network.biases)
        gains = tuple(float(np.sqrt(np.mean(weight**2))) or 1.0 for weight in weights)
        layers = tuple(
            Layer(
                Normal(weight / gain, np.full(weight.shape, recipe.weight_log_variance)),
                bias,
                prior.start(len(weight), recipe.gate_log_variance),
            )
            for weight, bias, gain in zip(weights, biases, gains, strict=True)
        )
        first = len(layers) - len(network.weights)
        posterior = Posterior(layers[first:], None, np.zeros((len(biases[-1]), 1)), layers[:first])
        architecture = replace(recipe.architecture, gains=gains, activation=network.activation)  # type: ignore[arg-type]
        if maps:
            architecture = replace(architecture, images=maps.images, reads=tuple(maps.reads.tolist()))
        return cls(jax.tree.map(np.float32, posterior), architecture, network.features)

    @property
    def sizes(self) -> list[int]:
        """The weights in each layer."""
        return [layer.weight.mean.size for layer in self.posterior.all_layers()]

    @property
    def units(self) -> list[int]:
        """The gates in each layer."""
        return [len(layer.weight.mean) for layer in self.posterior.all_layers()]

    def summaries(self) -> list[Summary]:
        """With the gains in the weights."""
        layers = summarise(self.posterior, self.architecture.prior)
        return [
            layer._replace(mean=layer.mean * gain, variance=layer.variance * gain**2)
            for layer, gain in zip(layers, self.architecture.gains, strict=True)
        ]

    def biases(self) -> list[Floats]:
        """A filter's gate covers its bias too."""
        layers, first = self.posterior.all_layers(), len(self.posterior.convolutions)
        gates = [summary.gate for summary in self.summaries()[:first]] + [1] * (len(layers) - first)
        return [layer.bias * gate for layer, gate in zip(layers, gates, strict=True)]

    def network(self, weights: list[Floats], biases: list[Floats]) -> PrunedNetwork:
        """A predictor of this shape."""
        first, images = len(self.posterior.convolutions), self.architecture.images
        reads = np.array(self.architecture.reads, int)
        maps = Convolutions(images, (*weights[:first],), (*biases[:first],), reads) if images else None
        no_path, activation = np.zeros((0, len(biases[-1]))), self.architecture.activation
        return PrunedNetwork(
            self.features, (*weights[first:],), (*biases[first:],), no_path, activation, maps
        )

    def pruned(self, most: float = math.inf) -> "Shrinking":
        """Without its closed gates. Past `most` weights, those that say least for their weights go too."""
        summaries = self.summaries()
        keep = [layer.is_open.copy() for layer in summaries]
        for mask, layer in zip(keep, summaries, strict=True):
            mask[layer.certainty.argmax()] = True
        if first := len(self.posterior.convolutions):
            keep[first - 1][self._filter_of_reads()[summaries[first].certainty.argmax()]] = True
        keep = self._compounded(keep)
        while self._count(keep) > most:
            options = []
            for depth, (mask, layer) in enumerate(zip(keep, summaries, strict=True)):
                trial = [kept.copy() for kept in keep]
                weakest = np.where(mask, layer.certainty, np.inf).argmin()
                trial[depth][weakest] = False
                trial = self._compounded(trial)
                if all(kept.any() for kept in trial):
                    options.append(
                        (layer.certainty[weakest] / (self._count(keep) - self._count(trial)), trial)
                    )
            if not options:
                break
            keep = min(options, key=lambda option: option[0])[1]
        return self.keeping(keep)

    def _filter_of_reads(self) -> Indices:
        return np.array(self.architecture.reads) // self._positions()

    def _positions(self) -> int:
        assert self.architecture.images is not None
        return self.architecture.images.positions(len(self.posterior.convolutions))

    def _compounded(self, keep: list[Mask]) -> list[Mask]:
        """A last filter takes its positions with it, and goes when none of them is read."""
        if first := len(self.posterior.convolutions):
            source = self._filter_of_reads()
            keep[first] = keep[first] & keep[first - 1][source]
            keep[first - 1] = np.bincount(source[keep[first]], minlength=len(keep[first - 1])) > 0
        return keep

    def _columns(self, keep: list[Mask]) -> list[Mask]:
        """For each layer, the columns of weights that the other layers' gates leave."""
        first, images = len(self.posterior.convolutions), self.architecture.images
        filters = []
        if images:
            channels = [np.ones(images.channels, bool), *keep[: first - 1]]
            filters = [np.repeat(mask, images.kernel**2) for mask in channels]
        return [*filters, *keep[first + 1 :], np.ones(len(self.posterior.layers[-1].bias), bool)]

    def _count(self, keep: list[Mask]) -> int:
        return sum(
            int(rows.sum() * columns.sum()) for rows, columns in zip(keep, self._columns(keep), strict=True)
        )

    def keeping(self, keep: list[Mask]) -> "Shrinking":
        """Only these gates of each layer."""
        first, layers = len(self.posterior.convolutions), list[Layer]()
        for layer, rows, columns in zip(self.posterior.all_layers(), keep, self._columns(keep), strict=True):
            assert layer.gates is not None
            weight = Normal(*(part[np.ix_(rows, columns)] for part in layer.weight))
            gates = layer.gates._replace(local=Normal(*(part[:, rows] for part in layer.gates.local)))
            layers.append(Layer(weight, layer.bias[rows if len(layers) < first else columns], gates))
        posterior = self.posterior._replace(convolutions=(*layers[:first],), layers=(*layers[first:],))
        if not first:
            return Shrinking(posterior, self.architecture, self.features[keep[0]])
        source, position = np.divmod(np.array(self.architecture.reads)[keep[first]], self._positions())
        reads = (np.cumsum(keep[first - 1]) - 1)[source] * self._positions() + position
        return Shrinking(posterior, replace(self.architecture, reads=tuple(reads.tolist())), self.features)
