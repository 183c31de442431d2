"""Model format 2: every stored name, and what it is read into. docs/format.md describes the file.

The strings here are the format, and never change. After a rename in the code, write `stored=attribute`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.compression.model import Compressed
from bayesieve.encoding.category import Category
from bayesieve.encoding.curve import Curve
from bayesieve.encoding.date import Date
from bayesieve.encoding.encoder import Encoder, Part
from bayesieve.encoding.numeric import Numeric
from bayesieve.encoding.pixels import Pixels
from bayesieve.families.classes import Bernoulli, Categorical, Classes
from bayesieve.families.continuous import Continuous, Gaussian
from bayesieve.families.counts import Counts, NegativeBinomial
from bayesieve.families.hazards import Cox
from bayesieve.families.held_out import HeldOut
from bayesieve.families.spread import Spread
from bayesieve.families.survival import Survival
from bayesieve.families.transforms import TargetTransform
from bayesieve.network.pruned import PrunedNetwork, Trace
from bayesieve.network.ramps import RampPath
from bayesieve.predictor import Columns
from bayesieve.selection.results import TestResults
from bayesieve.selection.rules import GateCounts
from bayesieve.storage.container import Arrays
from bayesieve.summaries.plots import PlotSummaries, Shape
from bayesieve.summaries.results import Results


class Record:
    """A JSON object with these fields, which stands for an instance of `kind`."""

    def __init__(self, kind: type, fields: str = "") -> None:
        pairs = (field.partition("=") for field in fields.split())
        # `stored=` has no attribute, and is always null.
        self.kind, self.fields = kind, {name: attribute if sign else name for name, sign, attribute in pairs}

    def stored(self, value: Any) -> dict[str, Any]:
        return {name: getattr(value, own) if own else None for name, own in self.fields.items()}

    def made(self, stored: dict[str, Any]) -> Any:
        return self.kind(**{own: stored[name] for name, own in self.fields.items() if own})


RECORDS = {
    # Columns
    "numeric": Record(Numeric, "centre scale excess_scale gap_share quartiles clipped"),
    "date": Record(Date, "time cycles"),
    "category": Record(Category, "levels shares"),
    "curve": Record(Curve, "grid mean projection"),
    "part": Record(Part, "coder places unit features"),
    "encoder": Record(Encoder, "parts labels set_aside"),
    "columns": Record(Columns, "encoder names named"),
    "pixels": Record(Pixels, "shape scale"),
    # Outcomes
    "gaussian": Record(Gaussian),
    "bernoulli": Record(Bernoulli),
    "categorical": Record(Categorical),
    "negative-binomial": Record(NegativeBinomial),
    "cox": Record(Cox),
    "warp": Record(TargetTransform, "kind origin unit centre spread reach"),
    "spread": Record(Spread, "inputs knots heights residuals"),
    # Networks
    "network": Record(PrunedNetwork, "features weights biases linear activation convolutions="),
    "ramps": Record(RampPath, "sources knots factors slopes"),
    "compressed": Record(Compressed, "packed source classes_ scales targets report_"),
    # Results
    "results": Record(
        Results,
        "names unit labels findings=tests votes=gate_counts given tested effects interactions stretches "
        "portrait=plots",
    ),
    "findings": Record(
        TestResults,
        "p_values importance leader sparse gap_p_values unexplained rows_used mean_p_values adaptive",
    ),
    "votes": Record(GateCounts, "gate round_off"),
    "portrait": Record(
        PlotSummaries,
        "rows block clusters targets outputs shapes density_units densities held_out trace inputs "
        "imputations weighted",
    ),
    "shape": Record(Shape, "unit name kind axis band levels"),
    "held-out": Record(HeldOut, "axes predicted observed counts calibration quantity score_name score"),
    "trace": Record(Trace, "steps features weights gates is_open"),
}
# A sieve's `kind`, with the further keys that its family has at the top of the file.
FAMILIES = {
    "regressor": Record(Continuous, "likelihood warps=transforms residuals flat spreads"),
    "classifier": Record(Classes, "likelihood classes"),
    "counts": Record(Counts, "likelihood unit"),
    "survival": Record(Survival, "likelihood times cumulative_hazard trend"),
}
# Values that JSON lacks, from what is stored for them.
CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "map": dict,
    "slice": lambda ends: slice(*ends),
    "bytes": np.ndarray.tobytes,
    "labels": lambda labels: np.array(labels, object),
    "table": lambda columns: pd.DataFrame({name: pd.Series(c.view()) for name, c in columns.items()}),
}
_NAMES = {record.kind: name for name, record in RECORDS.items()}


def encode(value: Any, arrays: Arrays) -> Any:
    """As JSON in which every object has one key, which says what it stands for. Adds to `arrays`.

    What the format has no place for stays as it is: a pickle can hold that, and a file refuses it.
    """
    inner = partial(encode, arrays=arrays)
    match value:
        case np.bool_() | np.number() | np.str_():
            return value.item()
        case list():
            return list(map(inner, value))
        case tuple():
            return {"tuple": inner(list(value))}
        case dict():
            return {"map": [inner([key, item]) for key, item in value.items()]}
        case slice():
            return {"slice": inner([value.start, value.stop])}
        case bytes():
            return {"bytes": inner(np.frombuffer(value, np.uint8))}
        case np.ndarray() if value.dtype.kind in "biuf":
            arrays[str(len(arrays))] = value
            return {"array": len(arrays) - 1}
        case np.ndarray() if value.dtype.kind in "OU":
            return {"labels": inner(value.tolist())}
        case pd.DataFrame():
            return {"table": inner({name: column.to_numpy() for name, column in value.items()})}
    if name := _NAMES.get(type(value)):
        return {name: {key: inner(item) for key, item in RECORDS[name].stored(value).items()}}
    return value


def decode(value: Any, arrays: Arrays) -> Any:
    """Each array is taken out of `arrays`, so that a file cannot multiply one."""
    if isinstance(value, list):
        return [decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((name, held),) = value.items()
    if name in RECORDS:
        return RECORDS[name].made({key: decode(item, arrays) for key, item in held.items()})
    return arrays.pop(str(held)) if name == "array" else CONTAINERS[name](decode(held, arrays))
