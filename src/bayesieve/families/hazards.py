"""Cox's model with effects that may change over time, and ties as in discrete proportional hazards.

The target is (event, rank of the time, period). Periods are runs of time with equally many events. The first
output is the log hazard ratio on average, and the second is its trend from one period to the next.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from bayesieve.arrays import AnyArray, Floats, Indices
from bayesieve.families.base import LogLink, Score

PERIODS = 5  # enough to follow a crossing; the cost of a score grows with them
TREND = (np.arange(PERIODS) - (PERIODS - 1) / 2) / np.arange(PERIODS).std()  # each period's multiplier
# How each score weighs the periods: evenly, by the trend, and less and less (as Peto and Peto's test does).
CONTRASTS = np.array([TREND**0, TREND, 1 - TREND / TREND[-1]])
ANCHOR = 0.1  # only differences between rows matter; this holds the outputs' means at zero in every member
LEAST_SURVIVING = 1e-9  # of a risk set, which keeps the last step of the hazard finite
ITERATIONS = 3  # towards a tied time's hazard, from a start that is nearly right


def survival_target(event: Floats, ranks: Indices) -> Floats:
    events = np.bincount(ranks, event)
    period = np.minimum(PERIODS * (events.cumsum() - events / 2) // events.sum(), PERIODS - 1)
    return np.array([event, ranks, period[ranks]])


class Baseline(NamedTuple):
    """The hazard of a row whose outputs are zero, at each distinct time."""

    steps: Floats
    period: Indices
    spread: Floats  # what each step adds to a score's variance: less than itself where many fail at once
    at_risk: Floats  # the sum of the hazard ratios
    place: Indices  # (rows,): each one's time among those
    ratios: Floats  # (periods, rows): of each row's hazard to that


@dataclass(frozen=True)
class Cox(LogLink):
    description, given = "Cox's partial likelihood", 1
    shares = (0.85, 0.15)  # most effects are about proportional

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        """With risk sets from the batch, whose random order breaks ties: on average that is Efron's rule."""
        xp = outputs.__array_namespace__()
        (event, time, period), logs = target, _log_ratios(outputs)
        logs, order = logs - logs.max(), xp.arange(len(time)) + len(time) * (1 - event)
        later = (time > time[:, None]) | ((time == time[:, None]) & (order >= order[:, None]))
        at_risk = xp.exp(logs) @ later.T.astype(logs.dtype)
        own = xp.where(period == xp.arange(PERIODS)[:, None], xp.log(at_risk + 1e-30) - logs, 0.0)
        return event * own.sum(axis=0) + ANCHOR * xp.sum(outputs.mean(axis=1) ** 2)

    def start(self, target: Floats) -> Floats:
        return np.zeros(2)

    def response(self, target: Floats) -> Floats:
        """Deviance residuals, which are less skewed than martingale ones; and the score of the trend."""
        event, (residual, trend, _) = target[0], self.score(np.zeros((2, target.shape[1])), target).residual
        deviance = -2 * (residual + event * np.log(np.maximum(event - residual, 1e-9)))
        return np.array([np.sign(residual) * np.sqrt(np.maximum(deviance, 0)), trend])

    def score(self, outputs: Floats, target: Floats, weights: Floats | None = None) -> Score:
        """Martingale residuals, weighted by each of the contrasts (Grambsch and Therneau 1994).

        Their predictable variation is a row's cumulative hazard, less for ties, as in the log-rank test.
        """
        steps, period, spread, _, place, ratios = self.baseline(outputs, target, weights)
        own, periods = period[place], np.arange(PERIODS)[:, None]
        seen = target[0] / exprel(-steps[place] * np.take_along_axis(ratios, own[None], 0)[0])
        expected, varied = (
            ratios * (each * (period == periods)).cumsum(axis=1)[:, place] for each in (steps, spread)
        )
        cumulants = CONTRASTS[:, None] ** np.arange(2, 5)[:, None] @ varied
        return Score(seen * CONTRASTS[:, own] - CONTRASTS @ expected, varied.sum(axis=0), cumulants)

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        _, period, _, at_risk, place, ratios = self.baseline(outputs, target)
        return float(
            np.mean(target[0] * np.log(at_risk[place] / ratios[period[place], np.arange(len(place))]))
        )

    def baseline(self, outputs: Floats, target: Floats, weights: Floats | None = None) -> Baseline:
        """Kalbfleisch and Prentice's (1973), which is Kaplan and Meier's where all outputs are zero."""
        _, first, place = np.unique(target[1], return_index=True, return_inverse=True)
        period, ratios = target[2, first].astype(int), self.mean(_log_ratios(outputs))
        weights = np.ones(len(place)) if weights is None else weights
        leaving = np.array([np.bincount(place, ratio * weights) for ratio in ratios])
        at_risk = leaving[:, ::-1].cumsum(axis=1)[period, np.arange(len(period))[::-1]]
        rows = np.flatnonzero(target[0])
        times, own, events = place[rows], ratios[period[place[rows]], rows], weights[rows]
        count, failing = (np.bincount(times, part, len(period)) for part in (events, events * own))
        # This is exact for one event, or for several of equal risk.
        steps = -np.log(np.maximum(1 - failing / at_risk, LEAST_SURVIVING)) * count / (failing + 1e-300)
        for _ in range(ITERATIONS if len(rows) > np.count_nonzero(count) else 0):
            steps = np.bincount(times, events / exprel(-steps[times] * own), len(period)) / at_risk
        spread = steps / exprel(steps * failing / (count + 1e-300))
        return Baseline(steps, period, spread, at_risk, place, ratios)


def _log_ratios(outputs: AnyArray) -> AnyArray:
    return outputs[0] + TREND[:, None].astype(outputs.dtype) * outputs[1]
