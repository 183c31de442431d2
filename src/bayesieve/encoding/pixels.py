"""Images as features."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError

MOST_CHANNELS = 4  # a last axis this short, after longer ones, holds colours


@dataclass(frozen=True)
class Pixels:
    shape: tuple[int, ...]  # of one image, as it is given
    scale: float  # what its values are multiplied by

    @classmethod
    def fit(cls, images: np.ndarray, rescale: bool) -> "Pixels":
        """Bytes always count in 255ths. With `rescale`, other values are brought within ±1."""
        if images.ndim > 4:
            raise SieveError(f"Images have two or three axes each, and these have {images.ndim - 1}.")
        pixels = cls(images.shape[1:], 1 / 255 if images.dtype == np.uint8 else 1.0)
        if images.dtype == np.uint8 or not rescale:
            return pixels
        return cls(pixels.shape, 1 / (float(np.abs(pixels.encode(images)).max(initial=0)) or 1.0))

    @property
    def channels_last(self) -> bool:
        return len(self.shape) == 3 and self.shape[2] <= MOST_CHANNELS < self.shape[0]

    @property
    def planes(self) -> tuple[int, ...]:
        """(channels, height, width)."""
        return (self.shape[2], *self.shape[:2]) if self.channels_last else (1, *self.shape)[-3:]

    def encode(self, images: Any) -> Floats:
        """(rows, channels × height × width)."""
        images = np.asarray(images)
        if images.shape[1:] != self.shape or images.dtype.kind not in "biuf":
            raise SieveError(
                f"The images must be numbers of shape (rows, {', '.join(map(str, self.shape))}), "
                f"not {images.dtype} of shape {images.shape}."
            )
        if images.dtype.kind == "f" and not np.isfinite(images).all():
            raise SieveError("The images hold NaN or an infinity.")
        planes = np.moveaxis(images, 3, 1) if self.channels_last else images
        return np.multiply(planes, self.scale, dtype=np.float32, order="C").reshape(len(images), -1)

    def used(self, features: Indices) -> list[str]:
        return []

    def features(self, images: Any, wanted: Indices) -> Floats:
        """Those features of new images, (features, rows)."""
        return self.encode(images).T[wanted].astype(float)
