"""Each table of docs/benchmarks.md, as a function of the study runner."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import peers
import real_data
import shared_data
import timing
from awkward import AWKWARD
from discovery import ablation, widths
from expert_models import expert_model
from intervals import intervals
from lenets import lenets
from linear_models import matching_linear_model
from measured import CLASSES, LEVELS, SIEVE, TAILS, Measured, Shuffled, as_measured, pair, rows_at
from prediction import prediction, simulated_prediction

from bayesieve import SieveRegressor
from bayesieve.studies import SCENARIOS, planted, simulate
from bayesieve.studies.replicate import replicate
from bayesieve.studies.scenarios.benchmarks import autoregressive
from bayesieve.studies.scenarios.cohorts import COHORTS
from bayesieve.studies.scenarios.designs import DESIGNS
from bayesieve.studies.scenarios.discovery import DISCOVERY
from bayesieve.studies.scenarios.gaps import GAPS
from bayesieve.studies.scenarios.messy import MESSY
from bayesieve.studies.scenarios.outcomes import OUTCOMES
from bayesieve.studies.scenarios.stress import STRESS

TARGETS = {
    "linear": 0.99,
    "friedman": 0.99,
    "waves": 0.99,
    "products": 0.99,
    "products-wide": 0.99,
    "mixed": 0.9,
    "weak-linear": 0.82,
    "liang": 0.95,
}
# The slow peers get few replicates, on few scenarios.
PEER_PLANS = {
    "DART": (5, [*TARGETS, "null"]),
    "knockoffs": (8, ["friedman", "waves", "products", "mixed", "weak-linear", "null"]),
    "hidimstat": (1, ["friedman", "waves", "products", "mixed", "weak-linear", "null"]),
    "Boruta": (1, ["mixed"]),
    "LassoNet": (1, ["mixed"]),
}
DISCOVERY_PLANS = {
    "IPSS": (5, ["triple-product", "parity", "single-index", "mixed"]),
    "DART": (5, ["single-index"]),
}
VARIANTS = {
    "default: normal-Jeffreys, both, (24, 12)": {},
    "horseshoe": {"prior": "horseshoe"},
    "lasso": {"prior": "lasso"},
    "spike-and-slab": {"prior": "spike-and-slab"},
    "gates on inputs only": {"gates": "inputs"},
    "gates on neurons only": {"gates": "neurons"},
    "one layer of 8": {"hidden": (8,)},
    "layers of (64, 32)": {"hidden": (64, 32)},
    "the exact bound": {"exact_bound": True},
}


def _with_error(rows, measure):
    cells = zip(rows[measure], rows[f"{measure}_se"], strict=True)
    return pd.Series(["" if np.isnan(mean) else f"{mean:.3f} ± {se:.3f}" for mean, se in cells], rows.index)


def _error_rates(summary):
    rows = rows_at(summary)
    table = {"replicates": rows["replicates"], "power at 0.1": _with_error(rows, "power")}
    table |= {f"FDR at {level}": _with_error(rows_at(summary, level=level), "FDR") for level in LEVELS}
    shares = rows[[f"below {tail}" for tail in TAILS]] / TAILS
    table["null p, observed ÷ expected"] = shares.apply(
        lambda row: ", ".join(f"{x:.1f}" for x in row), axis=1
    )
    return pd.DataFrame(table)


def _main(run):
    return run(as_measured(TARGETS), SIEVE, 100, LEVELS)


def scenarios(run):
    summary = _main(run)
    table = _error_rates(summary)
    table.insert(2, "target", pd.Series(TARGETS))
    return table


def stress(run):
    return _error_rates(run(as_measured(["null", "proxies", "uneven", *STRESS]), SIEVE, 100, LEVELS))


def discovery(run):
    return _error_rates(run(list(DISCOVERY), SIEVE, 100, LEVELS))


def discovery_peers(run):
    table = {}
    for name, (replicates, names) in DISCOVERY_PLANS.items():
        if peers.installed(name):
            summary = run(names, {name: peers.PEERS[name][1]}, replicates, (0.1,))
            table[f"{name} ({replicates})"] = pair(rows_at(summary, name))
    return pd.DataFrame(table)


def classes(run):
    return _error_rates(run(CLASSES, SIEVE, 100, LEVELS))


def messy(run):
    return _error_rates(run(list(MESSY), SIEVE, 100, LEVELS))


def _weak_in_many_rows(rng, n=40_000):
    """Ten effects, each about five standard errors in all the rows, and so too weak for one batch."""
    x = autoregressive(rng, 50, n, 0.5)
    a = x[(truth := rng.choice(50, 10, replace=False))]
    signal = a[:6].sum(axis=0) + (a[6] ** 2 + a[7] ** 2) / 1.4 + 1.2 * a[8] * a[9]
    return replicate(x, 5 * signal / np.sqrt(n) + rng.standard_normal(n), truth)


def large(run):
    chosen = {"weak, 40,000 × 50": _weak_in_many_rows}
    chosen |= {
        f"{name}, 40,000 rows": partial(SCENARIOS[name], n=40_000)
        for name in ("tight-proxies", "index-proxies")
    }
    chosen["liang, 500 × 6,000"] = partial(SCENARIOS["liang"], p=6000)
    return _error_rates(run(chosen, SIEVE, 20, LEVELS))


def real_columns(run):
    tables = shared_data.planting_tables()
    chosen = {name: planted(table) for name, table in tables.items()}
    chosen["titanic-shuffled"] = Shuffled(shared_data.table("titanic/titanic.csv"), "Survived")
    chosen["wine-shuffled"] = Shuffled(shared_data.table("wine_quality/winequality-red.csv"), "quality")
    slow = {"genotypes": chosen.pop("genotypes")}
    summary = pd.concat([run(chosen, SIEVE, 100, LEVELS), run(slow, SIEVE, 40, LEVELS)])
    return _error_rates(summary).assign(**{"set size": rows_at(summary)["set_size"].map("{:.1f}".format)})


@dataclass(frozen=True)
class _PlantedInStudy:
    """Effects planted in a sample of a study's own columns, with their gaps, weights and sampling units."""

    table: pd.DataFrame
    rows: int
    design: pd.DataFrame | None = None  # the weight, then what names the sampling unit
    target: pd.Series | None = None  # to be shuffled, in place of planting anything

    def __call__(self, rng):
        rows = np.sort(rng.choice(len(self.table), self.rows, replace=False))
        data = planted(self.table.iloc[rows].reset_index(drop=True))(rng)
        if self.target is not None:
            data = replace(
                data, y=pd.Series(rng.permutation(self.target.to_numpy()[rows]), name="y"), truth=()
            )
        if self.design is None:
            return data
        design = self.design.iloc[rows].to_numpy()
        return replace(data, weight=design[:, 0], cluster=design[:, 1:])


def planted_cohorts(run):
    """flchain has only the eight columns that get effects, so another person's come beside them."""
    pbc = shared_data.table("survival/pbc.csv", drop=["id", "time", "status"])
    flchain = shared_data.table("survival/flchain.csv", drop=["chapter", "futime", "death"])
    flchain = flchain.join(flchain.sample(frac=1, random_state=0, ignore_index=True), rsuffix=" of another")
    X, y, design = shared_data.nhanes()
    chosen = {
        "pbc": _PlantedInStudy(pbc, len(pbc)),
        "flchain": _PlantedInStudy(flchain, 2000),
        "NHANES": _PlantedInStudy(X, 2000, design),
    }
    chosen["NHANES, target shuffled"] = replace(chosen["NHANES"], target=y)
    return _error_rates(run(chosen, SIEVE, 100, LEVELS))


def outcomes(run):
    summary = run(list(OUTCOMES), SIEVE | {"linear": matching_linear_model}, 100, LEVELS)
    columns = {"bayesieve": "bayesieve", "linear model": "linear"}
    return pd.DataFrame(
        {
            f"{label}: {measure}": _with_error(rows_at(summary, method), measure)
            for label, method in columns.items()
            for measure in ("power", "FDR")
        }
    )


def _beside_experts(run, names):
    ours = run(names, SIEVE, 100, LEVELS)
    table = {"replicates": rows_at(ours)["replicates"]}
    theirs = rows_at(run(names, {"expert": expert_model}, 100, (0.1,)), "expert")
    for measure in ("power", "FDR"):
        table[f"{measure} at 0.1"] = _with_error(rows_at(ours), measure)
    table["null p, observed ÷ expected"] = _error_rates(ours)["null p, observed ÷ expected"]
    return pd.DataFrame(table | {"the expert's power / FDR": pair(theirs)})


def cohorts(run):
    return _beside_experts(run, list(COHORTS))


def gaps(run):
    return _beside_experts(run, list(GAPS))


def designs(run):
    return _beside_experts(run, list(DESIGNS))


def _visits_with_clusters(rng):
    """The subject's number stays a column too, and is set aside."""
    data = SCENARIOS["visits"](rng)
    return replace(data, cluster=data.X.filter(regex="^(subject|id|patient_no)$").squeeze().to_numpy())


def _no_class_weights(rng):
    return replace(SCENARIOS["class-weights"](rng), weight=None)


def undeclared(run):
    """Each beside the same tables, given as an expert would give them."""
    given = {"visits": ("with `cluster=`", _visits_with_clusters)}
    given["class-weights"] = ("without weights", _no_class_weights)
    ours = rows_at(run(list(given), SIEVE, 100, LEVELS))
    other = rows_at(run({name: draw for name, (_, draw) in given.items()}, SIEVE, 100, LEVELS))
    labels = pd.Series({name: label for name, (label, _) in given.items()})
    return pd.DataFrame(
        {"power / FDR": pair(ours), "beside": labels, "its power / FDR": pair(other)}, ours.index
    )


def awkward(run):
    return _error_rates(run(AWKWARD, SIEVE, 30, LEVELS))


def against_peers(run):
    table = {
        "bayesieve": pair(
            pd.concat([rows_at(_main(run)), rows_at(run(as_measured(["null"]), SIEVE, 100, LEVELS))])
        )
    }
    table["OLS + BH (100)"] = pair(
        rows_at(run(as_measured([*TARGETS, "null"]), ["ols-bh"], 100, (0.1,)), "ols-bh")
    )
    for name, (replicates, names) in PEER_PLANS.items():
        if peers.installed(name):
            summary = run(as_measured(names), {name: peers.PEERS[name][1]}, replicates, (0.1,))
            table[f"{name} ({replicates})"] = pair(rows_at(summary, name))
    return pd.DataFrame(table, index=table["bayesieve"].index)


def rules(run):
    summary = pd.concat([_main(run), run(as_measured(["null", "proxies", "uneven"]), SIEVE, 100, LEVELS)])
    methods = {"test": "bayesieve", "gate": "bayesieve gate", "round-off": "bayesieve round-off"}
    return pd.DataFrame({rule: pair(rows_at(summary, method)) for rule, method in methods.items()})


def design(run):
    names, rows = ["friedman", "mixed"], {}
    summary = run(as_measured(names), {label: Measured(s) for label, s in VARIANTS.items()}, 12, (0.1,))
    for label in VARIANTS:
        cells = rows_at(summary, label)
        rows[label] = {
            f"{name}: {heading}": text[name]
            for name in names
            for heading, text in (
                ("power / FDR", pair(cells)),
                ("test MSE", cells["error"].map("{:.2f}".format)),
                ("weights", cells["weights"].map("{:.0f}".format)),
            )
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("setting")


def original(run):
    rows = run(["linear"], {"OLS": "ols", "BH": "ols-bh", "Compression": "original"}, 30, (0.1,))
    return rows.set_index("method")[["replicates", "TP", "FP", "TN", "FN", "power", "FDR"]].round(2)


def stability(run):
    """Four seeds, and a reordering of rows and of columns, on each of 15 data sets."""
    overlaps = []
    for number in range(15):
        data, rng = simulate("mixed", 5000 + number), np.random.default_rng(number)
        rows = rng.permutation(len(data.y))
        tables = [(data.X, data.y, seed) for seed in range(4)]
        tables += [
            (data.X.iloc[rows], data.y.iloc[rows], 0),
            (data.X.sample(frac=1, axis=1, random_state=rng), data.y, 0),
        ]
        chosen = [
            set(SieveRegressor(random_state=seed).fit(X, y).get_feature_names_out()) for X, y, seed in tables
        ]
        pairs = [combinations(chosen[:4], 2), [(chosen[0], chosen[4])], [(chosen[0], chosen[5])]]
        overlaps.append([np.mean([len(a & b) / len(a | b) for a, b in group]) for group in pairs])
    table = pd.DataFrame(overlaps, columns=["another seed", "rows reordered", "columns reordered"])
    return (
        pd.DataFrame({"mean Jaccard": table.mean(), "standard error": table.sem()})
        .round(3)
        .rename_axis("change")
    )


def real(run):
    checks = [
        "hiv",
        "finemapping",
        "madelon",
        "tecator",
        "shuffled_spectrum",
        "clustered_tables",
        "gbsg",
        "pbc",
        "nhanes",
        "bike",
        "mnist",
    ]
    rows = [row for check in checks for row in getattr(real_data, check)()]
    return pd.DataFrame(rows, columns=["check", "result", "aim"]).set_index("check")


SECTIONS = [
    scenarios,
    stress,
    discovery,
    discovery_peers,
    ablation,
    widths,
    classes,
    messy,
    large,
    real_columns,
    planted_cohorts,
    outcomes,
    cohorts,
    gaps,
    designs,
    undeclared,
    awkward,
    against_peers,
    rules,
    design,
    original,
    stability,
    real,
    prediction,
    simulated_prediction,
    intervals,
    lenets,
    timing.speed,
    timing.scale,
    timing.features,
    timing.overheads,
]
NEED_DATA = [real_columns, planted_cohorts, real, prediction, lenets]
