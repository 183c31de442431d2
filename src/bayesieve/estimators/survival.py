"""The sieve for right-censored times to an event."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve, Unexplained
from bayesieve.families.base import Likelihood
from bayesieve.families.survival import Cox
from bayesieve.io.frames import as_numbers, as_targets
from bayesieve.summaries.plots import HeldOut

if TYPE_CHECKING:
    from bayesieve.fitting.steps import Fit

FEWEST_EVENTS = 5
SCORED_ROWS = 2000
MOST_STEPS = 5000  # of the baseline hazard


class SieveSurvival(Sieve):
    __doc__ = f"""y holds whether the event was seen, then the time: a structured array, or two columns.

    {Sieve.__doc__}"""
    _STATE = ("_times", "_cumulative_hazard")

    def predict(self, X: Any) -> Floats:
        """Each row's log hazard ratio: the larger, the sooner the event."""
        return self._member_outputs(X).mean(axis=0)[0]

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """The chance that each row is still free of the event at each time, (rows, times)."""
        passed = np.searchsorted(self._times, np.ravel(times), side="right")
        return np.exp(-np.exp(self.predict(X))[:, None] * self._cumulative_hazard[passed])

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        risk = self.predict(X)
        event, time = _event_and_time(self._read_outcome(y, len(risk)))
        return concordance(event, time, risk)

    def _read_outcome(self, y: Any, rows: int) -> pd.DataFrame:
        structured = isinstance(y, np.ndarray) and y.dtype.names is not None
        outcome = as_targets(pd.DataFrame(y) if structured else y, rows)
        if outcome.shape[1] != 2:
            raise SieveError("For survival, y needs two columns: whether the event was seen, and the time.")
        return outcome

    def _encode_outcome(self, outcome: pd.DataFrame, unexplained: Unexplained) -> tuple[Floats, Likelihood]:
        event, time = _event_and_time(outcome)
        if event.sum() < FEWEST_EVENTS:
            raise SieveError(f"Too few events: {event.sum():g}, and at least {FEWEST_EVENTS} are needed.")
        self._times, ranks = np.unique(time, return_inverse=True)
        return np.array([event, ranks]), Cox()

    def _calibrate(self, fit: "Fit", outcome: pd.DataFrame) -> tuple[list[str], HeldOut]:
        steps = Cox().hazard_steps(*fit.all_outputs())
        places = np.flatnonzero(steps)
        places = places[:: -(len(places) // MOST_STEPS + 1)][::-1]
        self._times, self._cumulative_hazard = self._times[places], np.r_[0, steps.cumsum()[places]]

        target, outputs = fit.outcome_model.problem.target, fit.outcome_model.held_out
        event, time, risk = target[0], outcome.iloc[:, 1].to_numpy(float), outputs[0]
        expected = event - Cox().score(outputs, target).residual[0]
        rows = slice(None, None, -(-len(risk) // SCORED_ROWS))
        score = "concordance", concordance(event[rows], time[rows], risk[rows])
        axes = ["Predicted log hazard ratio", f"{outcome.columns[1]}, where the event was seen"]
        seen = event > 0
        return ["log hazard ratio"], HeldOut.of(
            axes, risk[seen], time[seen], "events per row", score, (risk, expected, event)
        )

    def _expected(self, outputs: Floats) -> Floats:
        return outputs


def _event_and_time(outcome: pd.DataFrame) -> tuple[Floats, Floats]:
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
