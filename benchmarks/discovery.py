"""What the networks add to the power, and how it falls as columns are added."""

from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from measured import pair, rows_at

from bayesieve.studies import SCENARIOS, Answer
from bayesieve.studies.methods import SieveMethod, selected_sets

PAIRED = 30  # replicates, the same with and without the networks
ABLATED = ["single-index", "composition", "long-parity", "triple-product", "long-product", "parity"]
ABLATED += ["friedman", "products", "mixed", "mixed-rare"]
WIDTHS, AT_EACH_WIDTH = (20, 32, 33, 64, 128, 256, 512), 12


def _no_features(batches, terms, fold):
    return [np.zeros(0, int)] * (fold.max() + 1)


def with_networks(data, seed, levels):
    sets = selected_sets(SieveMethod().fit(data, seed).results_)
    alone = np.isin(data.truth, [columns[0] for columns in sets if len(columns) == 1])
    return [Answer(sets, 0.1, measures={"alone": alone.mean()})]


def without_networks(data, seed, levels):
    """The outcome's networks read no feature, so each is a constant. Every scan and test stays."""
    with patch("bayesieve.selection.discovery.rounds.working_sets", _no_features):
        return with_networks(data, seed, levels)


def ablation(run):
    summary = run(ABLATED, {"with": with_networks, "without": without_networks}, PAIRED, (0.1,))
    full, ablated = rows_at(summary, "with"), rows_at(summary, "without")
    table = {"with the networks": pair(full), "without": pair(ablated)}
    table["power added"] = (full["power"] - ablated["power"]).map("{:+.2f}".format)
    return pd.DataFrame(table | {"power in sets of one": full["alone"].map("{:.2f}".format)})


@dataclass(frozen=True)
class _AtWidth:
    """A scenario's true columns among so many in all. The rest are independent, and of the same kind."""

    name: str
    width: int

    def __call__(self, rng):
        data = SCENARIOS[self.name](rng)
        true = data.X.to_numpy()[:, list(data.truth)]
        others = [rng.permutation(true[:, 0]) for _ in range(self.width - true.shape[1])]
        X = pd.DataFrame(np.column_stack([true, *others])).add_prefix("x")
        return replace(data, X=X, truth=tuple(range(true.shape[1])))


def widths(run):
    rows = {}
    for name in ("triple-product", "composition", "long-parity"):
        summary = run(
            {str(w): _AtWidth(name, w) for w in WIDTHS}, {name: with_networks}, AT_EACH_WIDTH, (0.1,)
        )
        rows[name] = rows_at(summary, name)["power"].map("{:.2f}".format)
    return pd.DataFrame(rows).T.rename_axis("columns")
