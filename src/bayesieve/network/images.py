"""Convolution and pooling, for NumPy and JAX arrays alike. Images are (channels, height, width, rows)."""

from typing import NamedTuple

from bayesieve.arrays import AnyArray

POOL = 2


class Images(NamedTuple):
    """The shape of a convolutional network's input, and the side of its square filters."""

    channels: int
    height: int
    width: int
    kernel: int

    def sides(self, depth: int) -> tuple[int, int]:
        """The height and width that so many convolutions leave."""
        height, width = self.height, self.width
        for _ in range(depth):
            height, width = ((side - self.kernel + 1) // POOL for side in (height, width))
        return height, width

    def positions(self, depth: int) -> int:
        height, width = self.sides(depth)
        return max(height, 0) * max(width, 0)


def convolve_and_pool(images: AnyArray, weights: AnyArray, kernel: int) -> AnyArray:
    """An unpadded convolution by (filters, channels × kernel²) weights, then a 2 × 2 max pool.

    With the rows last and the patches laid out, it is one matrix product: for few channels that takes
    half the time of XLA's own convolution on a CPU.
    """
    xp, rows = images.__array_namespace__(), images.shape[-1]
    height, width = ((side - kernel + 1) // POOL * POOL for side in images.shape[1:3])
    shifts = [images[:, i : i + height, j : j + width] for i in range(kernel) for j in range(kernel)]
    maps = weights @ xp.stack(shifts, axis=1).reshape(weights.shape[1], height * width * rows)
    return maps.reshape(len(weights), height // POOL, POOL, width // POOL, POOL, rows).max(axis=(2, 4))
