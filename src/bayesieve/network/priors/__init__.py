"""Priors on gates, by name."""

from bayesieve.network.posterior import Prior
from bayesieve.network.priors.horseshoe import Horseshoe
from bayesieve.network.priors.lasso import Lasso
from bayesieve.network.priors.normal_jeffreys import NormalJeffreys
from bayesieve.network.priors.spike_and_slab import SpikeAndSlab

PRIORS: dict[str, Prior] = {
    "normal-jeffreys": NormalJeffreys(),
    "horseshoe": Horseshoe(),
    "lasso": Lasso(),
    "spike-and-slab": SpikeAndSlab(),
}
