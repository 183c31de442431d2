"""Right-censored times, proportional hazards and Breslow's ties. The target is (event, rank of time)."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesieve.arrays import AnyArray, Floats
from bayesieve.errors import SieveError
from bayesieve.families.base import (
    CrossFit,
    Family,
    LogLink,
    Outcome,
    Score,
    Unexplained,
    as_numbers,
    average,
)
from bayesieve.families.held_out import HeldOut
from bayesieve.io.frames import as_targets
from bayesieve.io.names import plain
from bayesieve.stats.reductions import thinning

ANCHOR = 0.1  # only differences between outputs matter; this holds their mean at zero in every member
FEWEST_EVENTS = 5  # one for each of the default folds
SCORED_ROWS = 2000  # for the report's concordance, which compares all their pairs
MOST_STEPS = 5000  # of the baseline hazard, so that a file's size does not grow with the rows


@dataclass(frozen=True)
class Cox(LogLink):
    """The output is the log hazard ratio."""

    description = "Cox's partial likelihood"

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        """The partial likelihood, with risk sets drawn from the batch."""
        xp = outputs.__array_namespace__()
        (event, time), shifted = target, outputs[0] - outputs.max()
        at_risk = xp.where(time >= time[:, None], xp.exp(shifted), 0.0).sum(axis=1)
        return event * (xp.log(at_risk + 1e-30) - shifted) + ANCHOR * outputs.mean() ** 2

    def start(self, target: Floats) -> Floats:
        return np.zeros(1)

    def response(self, target: Floats) -> Floats:
        """Deviance residuals, which are less skewed than martingale ones."""
        event, residual = target[:1], self.score(np.zeros((1, target.shape[1])), target).residual
        deviance = -2 * (residual + event * np.log(np.maximum(event - residual, 1e-300)))
        return np.sign(residual) * np.sqrt(np.maximum(deviance, 0))

    def score(self, outputs: Floats, target: Floats) -> Score:
        """Martingale residuals. A row's curvature depends on its own time, so it cannot serve as a weight."""
        cumulative = self.hazard_steps(outputs, target).cumsum()[target[1].astype(int)]
        return Score(target[:1] - cumulative * self.mean(outputs), np.ones(target.shape[1]))

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        at_risk = self._at_risk(outputs, target)[target[1].astype(int)]
        return float(np.mean(target[0] * (np.log(at_risk) - outputs[0])))

    def hazard_steps(self, outputs: Floats, target: Floats) -> Floats:
        """Breslow's baseline hazard at each rank of time."""
        return np.bincount(target[1].astype(int), target[0]) / self._at_risk(outputs, target)

    def _at_risk(self, outputs: Floats, target: Floats) -> Floats:
        return np.bincount(target[1].astype(int), self.mean(outputs)[0])[::-1].cumsum()[::-1]


@dataclass(frozen=True)
class Survival(Family):
    outcomes, options = ("survival",), ("time",)
    times: Floats  # at which the baseline hazard steps
    cumulative_hazard: Floats  # before the first of them, and from each on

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
        outcome = as_targets(pd.DataFrame(y) if structured else y, rows)
        if outcome.shape[1] != 2:
            raise SieveError("For survival, y needs two columns: whether the event was seen, and the time.")
        return outcome

    @classmethod
    def fit(cls, outcome: Outcome, unexplained: Unexplained) -> tuple[Self, Floats]:
        event, time = event_and_time(outcome)
        if event.sum() < FEWEST_EVENTS:
            raise SieveError(f"Too few events: {event.sum():g}, and at least {FEWEST_EVENTS} are needed.")
        times, ranks = np.unique(time, return_inverse=True)
        return cls(Cox(), times, np.zeros(0)), np.array([event, ranks])

    def calibrated(self, fit: CrossFit) -> Self:
        """Breslow's baseline, from all rows. Past the first batch their outputs are the members' mean."""
        outputs = np.hstack([fit.held_out, *map(average, islice(fit.members, 1, None))])
        steps = Cox().hazard_steps(outputs, fit.whole_target)
        places = np.flatnonzero(steps)
        places = places[:: -(len(places) // MOST_STEPS + 1)][::-1]
        return replace(self, times=self.times[places], cumulative_hazard=np.r_[0, steps.cumsum()[places]])

    def expected(self, outputs: Floats) -> Floats:
        return outputs

    def survival(self, members: list[Floats], times: Any) -> Floats:
        passed = np.searchsorted(self.times, np.ravel(times), side="right")
        return np.exp(-np.exp(self.predict(members))[:, None] * self.cumulative_hazard[passed])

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
