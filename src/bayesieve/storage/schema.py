"""A fitted model's parts as JSON and arrays, and back. Only the kinds of record listed here can be made."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.compression.pruned import PrunedNetwork, Trace
from bayesieve.encoding.curve import Curve
from bayesieve.encoding.encoder import Encoder, Part
from bayesieve.encoding.numeric import Category, Date, Numeric
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.estimators.compressed import Columns, CompressedNetwork
from bayesieve.families.classes import Bernoulli, Categorical
from bayesieve.families.continuous import Gaussian
from bayesieve.families.counts import NegativeBinomial
from bayesieve.families.survival import Cox
from bayesieve.families.transforms import TargetTransform
from bayesieve.selection.results import TestResults
from bayesieve.selection.rules import GateCounts
from bayesieve.storage.container import Arrays
from bayesieve.summaries.plots import HeldOut, PlotSummaries, Shape
from bayesieve.summaries.results import Results

# These names, and the fields of these classes, are the format: changing one needs a new version.
RECORDS: dict[str, Any] = {
    "bernoulli": Bernoulli,
    "categorical": Categorical,
    "category": Category,
    "columns": Columns,
    "compressed": CompressedNetwork,
    "cox": Cox,
    "curve": Curve,
    "date": Date,
    "encoder": Encoder,
    "findings": TestResults,
    "gaussian": Gaussian,
    "held-out": HeldOut,
    "negative-binomial": NegativeBinomial,
    "network": PrunedNetwork,
    "numeric": Numeric,
    "part": Part,
    "pixels": Pixels,
    "portrait": PlotSummaries,
    "results": Results,
    "shape": Shape,
    "trace": Trace,
    "votes": GateCounts,
    "warp": TargetTransform,
}
_NAMES = {kind: name for name, kind in RECORDS.items()}


@dataclass(frozen=True)
class Codec:
    """Every JSON object has one key, which says what it stands for."""

    arrays: Arrays

    def encode(self, value: Any) -> Any:
        match value:
            case np.bool_() | np.number() | np.str_():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [self.encode(item) for item in value]
            case tuple():
                return {"tuple": self.encode(list(value))}
            case dict():
                return {"map": [self.encode([key, item]) for key, item in value.items()]}
            case slice():
                return {"slice": self.encode([value.start, value.stop])}
            case bytes():
                return {"bytes": self.encode(np.frombuffer(value, np.uint8))}
            case np.ndarray() if value.dtype.kind in "biuf":
                self.arrays[str(len(self.arrays))] = value
                return {"array": len(self.arrays) - 1}
            case np.ndarray() if value.dtype.kind in "OU":
                return {"labels": self.encode(value.tolist())}
            case pd.DataFrame():
                return {"table": self.encode({name: column.to_numpy() for name, column in value.items()})}
            case _ if type(value) in _NAMES:
                return {
                    _NAMES[type(value)]: {f.name: self.encode(getattr(value, f.name)) for f in fields(value)}
                }
        raise SieveError(
            f"A model with a label or setting such as {str(value)[:40]} cannot be saved; use text."
        )

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, held),) = value.items()
        if kind == "array":
            return self.arrays.pop(str(held))
        if kind in RECORDS:
            return RECORDS[kind](**{name: self.decode(item) for name, item in held.items()})
        makers: dict[str, Any] = {
            "tuple": tuple,
            "map": dict,
            "slice": lambda ends: slice(*ends),
            "bytes": np.ndarray.tobytes,
            "labels": lambda labels: np.array(labels, object),
            "table": lambda columns: pd.DataFrame({name: pd.Series(c.view()) for name, c in columns.items()}),
        }
        return makers[kind](self.decode(held))
