"""How many bits a posterior's weights deserve, and the rates of Louizos, Ullrich and Welling (2017)."""

import math
from collections.abc import Sequence

import numpy as np

from bayesieve.arrays import Floats

MAX_SIGNIFICAND_BITS, FLOAT_BITS = 23, 32  # float32's
CODEBOOK_BITS = 5  # the paper's


def significand_bits(variances: Floats) -> int:
    """Bits after the binary point that a layer's weights deserve, given their posterior variances."""
    steps = 2.0 ** -np.arange(MAX_SIGNIFICAND_BITS, 0, -1)
    counts = MAX_SIGNIFICAND_BITS - np.searchsorted(steps, 2 * variances, side="right")
    return int(np.ceil(counts.mean())) if counts.size else 0


def layer_bits(means: Floats, variances: Floats) -> int:
    """The significand, a sign, and an exponent for the largest weight."""
    exponent = math.log2(math.log2(np.abs(means).max(initial=1.0)) + 1) + 1
    return significand_bits(variances) + 1 + math.ceil(exponent)


def round_off(weights: Floats, bits: int) -> Floats:
    """Round to the nearest multiple of 2^−bits."""
    return np.round(weights * 2.0**bits) / 2.0**bits


def paper_rates(dense: int, kept: Sequence[int], bits: Sequence[int]) -> dict[str, float]:
    """Times smaller than the dense network in float32, biases aside. `kept` and `bits` are for each layer."""
    codebooks = len(kept) * 2**CODEBOOK_BITS * FLOAT_BITS
    return {
        "rate_pruning": dense / sum(kept),
        "rate_fast_prediction": FLOAT_BITS * dense / int(np.dot(kept, bits)),
        "rate_maximum": FLOAT_BITS * dense / (CODEBOOK_BITS * sum(kept) + codebooks),
    }
