"""What a kind of column provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.io.table import as_floats
from bayesieve.io.values.spelling import Expected

SMALLEST_SPREAD = 0.25  # of a 0/1 feature, so that a rare one does not tower over the network's other inputs


class Profile(NamedTuple):
    """Points along which a column's effect is drawn."""

    kind: str  # "number", "date" (days since 1970), "levels" or "curve"
    axis: Floats
    values: Floats  # (features, points)
    moved: slice = slice(None)  # those features, among the column's
    suffix: str = ""  # for the column's name
    levels: Sequence[str] = ()
    contrast: Floats | None = None  # (points, axis): what is drawn, if not the centred predictions


class Coder(ABC):
    """Turns the cells of one column, or of a curve's many, into features."""

    kind: ClassVar[str]

    @property
    @abstractmethod
    def suffixes(self) -> list[str]:
        """For each feature, what follows the column's name."""

    @abstractmethod
    def transform(self, numbers: Floats) -> Floats:
        """(features, rows) from (columns, rows), with NaN for gaps. ONNX export traces this."""

    @abstractmethod
    def profiles(self, cells: Any) -> list[Profile]: ...

    def encode(self, cells: Any) -> Floats:
        return self.transform(as_floats(cells)[None])

    def ends(self) -> Floats | None:
        """The features, (features, 2), of the two values that the column's effect lies between, if any."""
        return None

    @property
    def expected(self) -> Expected:
        """How the cells of new rows are to be read."""
        return Expected("number")

    @property
    def width(self) -> int:
        return len(self.suffixes)

    @property
    def gap_mark(self) -> int | None:
        """The feature that only says which cells are empty, if there is one."""
        return None


def indicator(marks: Floats, share: float | Floats) -> Floats:
    return (marks - share) / np.maximum(np.sqrt(share * (1 - share)), SMALLEST_SPREAD)
