"""Right-censored times to an event."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.families.base import CrossFit, Family, Outcome, Unexplained, as_numbers, average
from bayesieve.families.hazards import TREND, Cox, survival_target
from bayesieve.families.held_out import HeldOut
from bayesieve.io.frames import as_targets, unmasked
from bayesieve.io.names import plain
from bayesieve.stats.reductions import thinning

FEWEST_EVENTS = 5  # one for each of the default folds
SCORED_ROWS = 2000  # for the report's concordance, which compares all their pairs
MOST_STEPS = 5000  # of the baseline hazard, so that a file's size does not grow with the rows


@dataclass(frozen=True)
class Survival(Family):
    outcomes, options = ("survival",), ("time",)
    times: Floats  # at which the baseline hazard steps
    cumulative_hazard: Floats  # before the first of them, and from each on
    trend: Floats  # at each of them, the multiplier of the networks' last output

    @classmethod
    def from_file(cls, columns: pd.DataFrame, outcome: str, value: str) -> tuple[Any, dict[str, Any]]:
        """`value` is the one that marks an event, if the user has named it."""
        time, event = columns.iloc[:, 0], columns.iloc[:, 1]
        cells = event.map(lambda cell: plain(f"{cell:g}" if isinstance(cell, float) else str(cell)))
        if not value and not cells.isin(["0", "1", "no", "yes", "false", "true"]).all():
            raise SieveError(
                f'The event "{event.name}" holds {", ".join(cells.unique()[:5])}. '
                f"Say which value is the event, as in --event {event.name}={cells.max()}."
            )
        return pd.concat([cells.isin([plain(value)] if value else ["1", "yes", "true"]), time], axis=1), {}

    @classmethod
    def read(cls, y: Any, rows: int, **extras: Any) -> Outcome:
        structured = isinstance(y, np.ndarray) and y.dtype.names is not None
        outcome = as_targets(pd.DataFrame(unmasked(y)) if structured else y, rows)
        if outcome.shape[1] != 2:
            raise SieveError("For survival, y needs two columns: whether the event was seen, and the time.")
        return outcome

    @classmethod
    def fit(cls, outcome: Outcome, unexplained: Unexplained) -> tuple[Self, Floats]:
        event, time = event_and_time(outcome)
        if event.sum() < FEWEST_EVENTS:
            raise SieveError(f"Too few events: {event.sum():g}, and at least {FEWEST_EVENTS} are needed.")
        times, ranks = np.unique(time, return_inverse=True)
        return cls(Cox(), times, np.zeros(0), np.zeros(0)), survival_target(event, ranks)

    def calibrated(self, fit: CrossFit) -> Self:
        steps, period, *_ = Cox().baseline(*fit.all_rows())
        places = np.flatnonzero(steps)
        places = places[:: -(len(places) // MOST_STEPS + 1)][::-1]
        hazard = np.r_[0, steps.cumsum()[places]]
        return replace(self, times=self.times[places], cumulative_hazard=hazard, trend=TREND[period[places]])

    def expected(self, outputs: Floats) -> Floats:
        return outputs[:1]

    def survival(self, members: list[Floats], times: Any) -> Floats:
        outputs, (trends, period) = average(members), np.unique(self.trend, return_inverse=True)
        steps = np.diff(self.cumulative_hazard) * (period == np.arange(len(trends))[:, None])
        passed = np.searchsorted(self.times, np.ravel(times), side="right")
        hazards = np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))[:, passed]
        return np.exp(-self.likelihood.mean(outputs[0] + trends[:, None] * outputs[-1]).T @ hazards)

    def columns(self, members: list[Floats], targets: list[str], **options: Any) -> dict[str, Any]:
        times = options.get("time", ())
        chances = zip(times, self.survival(members, times).T, strict=True)
        return {"log_hazard_ratio": self.predict(members)} | {f"survival_{t:g}": c for t, c in chances}

    def assess(self, fit: CrossFit) -> tuple[list[str], HeldOut]:
        event, time, risk = fit.target[0], fit.outcome.iloc[:, 1].to_numpy(float), fit.held_out[0]
        expected = event - self.likelihood.score(fit.held_out, fit.target).residual[0]
        rows, seen = thinning(len(risk), SCORED_ROWS), event > 0
        score = "concordance", concordance(event[rows], time[rows], risk[rows])
        axes = ["Predicted log hazard ratio", f"{fit.outcome.columns[1]}, where the event was seen"]
        held_out = HeldOut.of(axes, risk[seen], time[seen], "events per row", score, (risk, expected, event))
        return ["log hazard ratio"], held_out

    def subjects(self, targets: list[str]) -> list[str]:
        return targets[1:]


def event_and_time(outcome: pd.DataFrame) -> tuple[Floats, Floats]:
    event, time = outcome.iloc[:, 0], as_numbers(outcome.iloc[:, 1])
    if not event.isin([0, 1, False, True]).all():
        values = ", ".join(map(str, event.unique()[:5]))
        raise SieveError(
            f'The event "{event.name}" must be 1 or true if seen, 0 or false if censored; it holds {values}.'
        )
    if time.min() < 0:
        raise SieveError(f'The time "{outcome.columns[1]}" holds {time.min():g}; it cannot be negative.')
    return event.to_numpy(float), time


def concordance(event: Floats, time: Floats, risk: Floats) -> float:
    """Of the pairs whose order of events is known, the share that `risk` orders rightly; ties count half."""
    right = pairs = 0.0
    seen = np.flatnonzero(event)
    for rows in np.array_split(seen, len(seen) * len(time) // 2**22 + 1):
        later = (time > time[rows, None]) | ((time == time[rows, None]) & (event == 0))
        right += np.sum(later * (np.sign(risk[rows, None] - risk) + 1)) / 2
        pairs += later.sum()
    return right / pairs if pairs else np.nan
