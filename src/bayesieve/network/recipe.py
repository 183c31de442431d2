"""The settings of a network and of its training. The defaults were tuned on the benchmark scenarios."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bayesieve.network.blocks.base import Block

Placement = Literal["both", "inputs", "neurons"]
PriorName = Literal["normal-jeffreys", "horseshoe", "lasso", "spike-and-slab"]


@dataclass(frozen=True)
class Architecture:
    """Settings that change the compiled code."""

    hidden: tuple[int, ...] = (24, 12)
    prior: str = "normal-jeffreys"
    gates: Placement = "both"
    activation: str = "silu"
    linear_path: bool = True
    first_variance_cap: float | None = None
    batch_size: int = 128
    blocks: tuple[Block, ...] = ()  # the leading ones; the rest are dense
    gains: tuple[float, ...] = ()  # a fixed factor on each layer's input
    rounded: bool = False  # weights are points on a grid, with no gates and no noise

    def is_gated(self, depth: int) -> bool:
        """Whether the inputs of the layer at `depth` have gates."""
        return self.gates != ("neurons" if depth == 0 else "inputs")


class KLWeights(NamedTuple):
    """A multiplier for each part of the KL term. All ones give the exact evidence bound."""

    weights: float = 0.63
    input_gates: float = 0.92
    neuron_gates: float = 0.115
    linear_path: float = 1.1

    def divided(self, by: float) -> "KLWeights":
        return KLWeights(*(weight / by for weight in self))


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture = field(default_factory=Architecture)
    kl: KLWeights = field(default_factory=KLWeights)
    steps: int = 1000
    learning_rate: float = 0.025
    variance_rate: float = 1.25  # log-variances learn this many times faster
    cosine_decay: bool = True
    warm_up: float = 0.08  # share of the steps over which the KL term comes in
    beta2: float = 0.99
    # First-layer weights start at this over √inputs. Much less starts the network linear, and it is pruned
    # before it has found an effect that no line or pair shows.
    first_scale: float = 3.0
    gate_log_variance: float = -7.0
    weight_log_variance: float = -9.0
