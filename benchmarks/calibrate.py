"""Run every built-in scenario, and fail if its false discovery rate is above the level."""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
from measured import LEVELS, SIEVE, as_measured
from run import SEED, STORE

from bayesieve.cli.cache import prepare_jax
from bayesieve.studies import SCENARIOS, run_study

LEVEL, TO_SEE = 0.1, 0.15
FEWEST = 100
ALLOWED = 2  # standard errors above the level
APART = 3  # standard errors between the level and TO_SEE, which then misses five times in six
RERUN = 4  # times the replicates, on other seeds, that decide after a miss


def replicates_needed(table):
    """At a rate of TO_SEE, the share of false ones among k discoveries varies at least as a binomial's."""
    binomial = TO_SEE * (1 - TO_SEE) * np.mean(1 / np.maximum(table["TP"] + table["FP"], 1))
    return max(FEWEST, math.ceil(max(binomial, table["FDR"].var()) * (APART / (TO_SEE - LEVEL)) ** 2))


def misses(table):
    return table["FDR"].mean() > LEVEL + ALLOWED * table["FDR"].sem()


def calibrate(scenarios, methods, seed, **options):
    """Print a line for each scenario, and return those that miss."""
    (method,), missed = methods, []

    def run(name, replicates, seed):
        table = run_study({name: scenarios[name]}, methods, replicates, levels=LEVELS, seed=seed, **options)
        return table[(table["method"] == method) & (table["level"] == LEVEL)]

    for name in scenarios:
        table = run(name, replicates_needed(run(name, FEWEST, seed)), seed)
        verdict = "holds"
        if misses(table):
            verdict = f"after {table['FDR'].mean():.3f} on {len(table)}, "
            table = run(name, RERUN * len(table), seed + 1)
            verdict += "MISSES" if misses(table) else "holds"
            missed += [name] * int(misses(table))
        rates = f"FDR {table['FDR'].mean():.3f} ± {table['FDR'].sem():.3f}  power {table['power'].mean():.3f}"
        print(f"{name:24}{len(table):5} replicates  {rates}  {verdict}", flush=True)
    return missed


def main():
    prepare_jax()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="all, if none is given")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--store", type=Path, default=STORE, help="keeps finished replicates")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(unknown)}")
    options.store.parent.mkdir(parents=True, exist_ok=True)
    scenarios = as_measured(options.scenarios or SCENARIOS)
    if missed := calibrate(scenarios, SIEVE, options.seed, store=options.store, jobs=options.jobs):
        sys.exit(f"The false discovery rate is above {LEVEL} on {', '.join(missed)}.")


if __name__ == "__main__":
    main()
