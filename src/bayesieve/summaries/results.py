"""The tables of results, which any rule and level can be read from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.families.base import Family
from bayesieve.predictor import Columns, Predictor, PrunedEnsemble
from bayesieve.selection.results import TestResults
from bayesieve.selection.rules import GateCounts, apply_rule
from bayesieve.summaries.plots import PlotSummaries


@dataclass(frozen=True)
class Results:
    names: list[str]  # of the table's columns
    unit: Indices  # (columns,): what each is tested as, or −1 if it was set aside
    labels: list[str]  # of the units
    tests: TestResults
    gate_counts: GateCounts
    given: Mask  # (units,): selected under any rule, being kept or within the budget
    tested: bool  # False with a budget
    effects: Floats  # (3, columns)
    interactions: dict[tuple[int, int], float]
    stretches: pd.DataFrame
    plots: PlotSummaries | None  # a file may have none

    def selected(self, rule: str, fdr: float) -> Mask:
        """(units,)."""
        return self.given | (apply_rule(rule, fdr, self.tests.q_values, self.gate_counts) & self.tested)

    def columns(self, rule: str, fdr: float) -> pd.DataFrame:
        tests, labels = self.tests, np.array(self.labels, object)
        sets = labels.copy()
        for leader in np.flatnonzero(np.bincount(tests.leader) > 1):
            sets[tests.leader == leader] = " | ".join(labels[tests.leader == leader])

        passed = (tests.q_values <= fdr) & (rule == "test")

        def spread(values: np.ndarray, set_aside: object) -> np.ndarray:
            return np.where(self.unit >= 0, values[self.unit], np.asarray(set_aside))

        return pd.DataFrame(
            {
                "variable": self.names,
                "selected": spread(self.selected(rule, fdr), False),
                "q_value": spread(tests.q_values, 1.0),
                "p_value": spread(tests.p_values, 1.0),
                "inclusion": spread(self.gate_counts.inclusion, 0.0),
                "importance": spread(tests.importance, 0.0),
                "set": spread(sets, np.array(self.names, object)),
                **dict(zip(("effect", "effect_low", "effect_high"), self.effects, strict=True)),
                "gap_q_value": spread(tests.gap_q_values, np.nan),
                "acts_on": spread(
                    np.where(passed, np.where(tests.only_spread(fdr), "spread", "mean"), ""), ""
                ),
            }
        )

    def pairs(self, rule: str, fdr: float) -> pd.DataFrame:
        selected = self.selected(rule, fdr)
        rows = [
            (self.labels[first], self.labels[second], strength)
            for (first, second), strength in self.interactions.items()
            if selected[first] and selected[second]
        ]
        table = pd.DataFrame(rows, columns=["first", "second", "strength"]).astype({"strength": float})
        return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)

    def curve_stretches(self, rule: str, fdr: float) -> pd.DataFrame:
        chosen = np.array(self.labels, object)[self.selected(rule, fdr)]
        table = self.stretches.copy()
        table.insert(3, "selected", (table["q_value"] <= fdr) & table["curve"].isin(chosen))
        return table


@dataclass(frozen=True)
class FittedSieve:
    columns: Columns
    ensemble: PrunedEnsemble
    family: Family
    results: Results
    notes: list[str]

    @property
    def predictor(self) -> Predictor:
        plots = self.results.plots
        return Predictor(self.columns, self.ensemble, self.family, plots.targets if plots else [])
