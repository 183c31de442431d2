"""A tail probability that matches four cumulants."""

import numpy as np

from bayesieve.arrays import Floats


def heavy_tailed_score(z: Floats, skewness: Floats, kurtosis: Floats) -> Floats:
    """The normal score of z under a normal-inverse Gaussian law with this skewness and excess kurtosis.

    That law has exponential tails and a closed-form saddlepoint; the score is Barndorff-Nielsen's r*.
    """
    # It needs kurtosis > 5/3 skewness². Staying off that edge keeps a tail on the short side too.
    kurtosis = np.maximum(kurtosis, 2 * skewness**2 + 1e-6)
    shape = 3 / (kurtosis - 4 * skewness**2 / 3)  # δγ
    asymmetry = skewness * np.sqrt(shape) / 3  # β/α
    symmetric = np.sqrt(1 - asymmetry**2)  # γ/α
    delta = np.sqrt(shape) * symmetric
    alpha = shape / (delta * symmetric)
    shifted = z + delta * asymmetry / symmetric
    radius = np.hypot(delta, shifted)
    saddlepoint = alpha * (shifted / radius - asymmetry)
    root = np.sign(z) * np.sqrt(2 * np.maximum(alpha * (radius - asymmetry * shifted) - shape, 0))
    wald = saddlepoint * np.sqrt(radius**3 / (alpha * delta**2))
    # The correction is 0/0 at the centre, where nothing is decided.
    far = np.abs(root) > 0.1
    root = np.where(far, root, 1.0)
    return np.where(far, root + np.log(np.where(far, wald, 1.0) / root) / root, z)


def normal_score(t: Floats, freedom: Floats | float) -> Floats:
    """The normal score with the tail of Student's t, by Wallace's (1959) formula, which never underflows."""
    return np.sqrt(freedom * np.log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
