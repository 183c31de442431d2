"""The sieve as a study method that records, from one fit, all that the page reports."""

import inspect
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from bayesieve.studies import SCENARIOS, Answer, Replicate
from bayesieve.studies.methods import SieveMethod, selected_sets
from bayesieve.studies.scenarios.benchmarks import BENCHMARKS
from bayesieve.studies.scenarios.stress import STRESS

NEW_ROWS = 500
TAILS = (0.05, 0.01, 0.001)


@dataclass(frozen=True)
class WithNewRows(Replicate):
    new: tuple | None = None


@dataclass(frozen=True)
class Extended:
    """A built-in scenario, with further rows that no method trains on."""

    name: str

    def __call__(self, rng):
        scenario = SCENARIOS[self.name]
        rows = inspect.signature(scenario).parameters["n"].default
        data = scenario(rng, n=rows + NEW_ROWS)
        return WithNewRows(data.X[:rows], data.y[:rows], data.truth, new=(data.X[rows:], data.y[rows:]))


@dataclass(frozen=True)
class Shuffled:
    """A real table with its target shuffled, so that every column is null."""

    table: object
    target: str

    def __call__(self, rng):
        y = self.table[self.target]
        return Replicate(self.table.drop(columns=self.target), y.iloc[rng.permutation(len(y))], ())


@dataclass(frozen=True)
class Measured:
    settings: dict = field(default_factory=dict)

    def __call__(self, data, seed, levels):
        sieve = SieveMethod(self.settings).fit(data, seed)
        results = sieve.results_
        null = results[~results["set"].isin(results["set"].iloc[list(data.truth)])].drop_duplicates("set")
        measures = {f"below {tail}": float((null["p_value"] < tail).mean()) for tail in TAILS}
        measures["weights"] = float(np.mean([network.size for network in sieve.networks_]))
        if getattr(data, "new", None):
            X, y = data.new
            measures["error"] = float(np.mean((sieve.predict(X) - y) ** 2))
        answers = [Answer(selected_sets(sieve.select(level)), level) for level in levels]
        answers = [replace(answer, measures=measures) for answer in answers]
        rules = ["round-off"] if sieve.gates == "neurons" else ["gate", "round-off"]
        return answers + [Answer.of_mask(sieve.select(rule=rule)["selected"], 0.1, rule) for rule in rules]


LEVELS = (0.05, 0.1, 0.2)

CLASSES = ["friedman-binary", "mixed-binary", "mixed-rare", "null-binary", "null-rare"]

SIEVE = {"bayesieve": Measured()}


def as_measured(names):
    """Built-in scenarios by name; those with one numeric outcome get further rows, to predict."""
    numeric = (BENCHMARKS | STRESS).keys() - CLASSES
    return {name: Extended(name) if name in numeric else name for name in names}


def rows_at(summary, method="bayesieve", level=0.1):
    return summary[(summary["method"] == method) & (summary["level"] == level)].set_index("scenario")


def pair(rows):
    cells = zip(rows["power"], rows["FDR"], strict=True)
    return pd.Series([f"{'–' if np.isnan(p) else f'{p:.2f}'} / {f:.2f}" for p, f in cells], rows.index)
