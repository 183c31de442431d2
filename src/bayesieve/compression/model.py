"""A packed network with its input's encoding."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.compression.packing import unpack
from bayesieve.encoding.pixels import Pixels
from bayesieve.families.base import Family
from bayesieve.families.classes import Categorical, Classes
from bayesieve.families.continuous import Continuous, Gaussian
from bayesieve.families.transforms import TargetTransform
from bayesieve.predictor import Columns, Predictor, PrunedEnsemble


@dataclass(frozen=True)
class Compressed:
    packed: bytes = field(repr=False)
    source: Columns | Pixels = field(repr=False)
    classes_: np.ndarray | None = field(repr=False)
    scales: Floats = field(repr=False)  # (2, outputs): the centre and spread of numeric targets
    targets: list[str]
    report_: dict[str, Any]

    @classmethod
    def of(cls, model: "Compressed") -> Self:
        return cls(*(getattr(model, field.name) for field in fields(cls)))

    @property
    def family(self) -> Family:
        if self.classes_ is not None:
            return Classes(Categorical(), self.classes_)
        transforms = [TargetTransform("identity", centre, spread) for centre, spread in self.scales.T]
        return Continuous(Gaussian(), transforms, np.zeros((len(transforms), 0)), len(transforms) == 1)

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(
            self.source, PrunedEnsemble([unpack(self.packed).network()]), self.family, self.targets
        )
