"""Count a method's right and wrong answers, and average them over replicates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayesieve.studies.replicate import Replicate

LARGEST_USEFUL_SET = 10  # a true column in a larger set does not count as found: few could follow it up
CELL = ["scenario", "rows", "method", "level"]


@dataclass(frozen=True)
class Answer:
    """What a method selects at one level: sets of column positions."""

    sets: Sequence[Sequence[int]]
    level: float
    variant: str = ""  # tells apart several answers from one fit
    measures: dict[str, float] = field(default_factory=dict)  # anything else to record

    @classmethod
    def of_mask(cls, selected: np.ndarray, level: float, variant: str = "") -> "Answer":
        return cls([[column] for column in np.flatnonzero(selected).tolist()], level, variant)


def score(answer: Answer, data: Replicate) -> dict[str, float]:
    """A set is a false discovery if none of its columns is true."""
    unit = np.arange(data.X.shape[1])
    for columns in (data.curves or {}).values():
        unit[columns] = columns[0]
    truth = set(unit[list(data.truth)])
    sets = {frozenset(unit[list(columns)]) for columns in answer.sets}
    false = [columns for columns in sets if truth.isdisjoint(columns)]
    found = truth & {j for columns in sets if len(columns) <= LARGEST_USEFUL_SET for j in columns}
    return {
        "TP": len(found),
        "FP": len(false),
        "TN": len(set(unit)) - len(truth) - sum(map(len, false)),
        "FN": len(truth) - len(found),
        "power": len(found) / len(truth) if truth else np.nan,
        "FDR": len(false) / max(len(sets), 1),
        "set_size": float(np.mean([len(columns) for columns in sets])) if sets else np.nan,
        **answer.measures,
    }


def summarise(replicates: pd.DataFrame) -> pd.DataFrame:
    """Means for each scenario, size, method and level, with standard errors of power and FDR."""
    cells = replicates.drop(columns="replicate").groupby(CELL, sort=False)
    summary = cells.mean()
    summary.insert(0, "replicates", cells.size())
    for measure in ("power", "FDR"):
        summary.insert(list(summary.columns).index(measure) + 1, f"{measure}_se", cells[measure].sem())
    return summary.reset_index()
