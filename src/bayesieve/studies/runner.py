"""Run every replicate of a study once, here or on a cluster."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bayesieve.errors import SieveError, extra
from bayesieve.network.runtime import mend_cache_on_warning
from bayesieve.studies.fingerprints import fingerprint
from bayesieve.studies.replicate import Scenario
from bayesieve.studies.scenarios import find_scenario, simulate
from bayesieve.studies.scoring import score
from bayesieve.studies.store import Records, open_store

MOST_TOGETHER, CELLS_TOGETHER = 64, 2**23  # that share a GPU, in each worker; a guess, not measured


@dataclass(frozen=True)
class _Task:
    scenario_name: str
    scenario: Scenario
    rows: int | None
    method_name: str
    method: Any
    levels: tuple[float, ...]
    seed: int
    replicate: int
    places: int  # how many such replicates train together


def run_study(
    scenarios: str | Sequence[str] | Mapping[str, str | Scenario],
    methods: str | Sequence[str] | Mapping[str, Any] = ("sieve", "ols-bh"),
    replicates: int = 100,
    *,
    levels: Sequence[float] = (0.1,),
    rows: Sequence[int | None] = (None,),
    seed: int = 0,
    store: str | Path | None = None,
    jobs: int = -1,
    cluster: str | None = None,
    progress: Callable[[str, float], None] | None = None,
) -> pd.DataFrame:
    """A row for each scenario, size, method, level and replicate; `summarise` averages them.

    A replicate's data and seed depend on `seed` and its number alone. With a `store` file, a study that
    was stopped, or is asked for more, computes only what is not there yet.
    `cluster` is a Dask scheduler's address.
    """
    # These load JAX, which `simulate` has no use for.
    from bayesieve.network.training import on_accelerator
    from bayesieve.studies.methods import as_method

    if replicates < 1 or jobs == 0 or not all(0 < level < 1 for level in levels):
        raise SieveError(
            "A study needs replicates ≥ 1, jobs ≠ 0 and levels between 0 and 1, "
            f"not {replicates}, {jobs} and {list(levels)}."
        )
    draws = {name: find_scenario(s) if isinstance(s, str) else s for name, s in _named(scenarios).items()}
    runs = {name: as_method(method) for name, method in _named(methods).items()}
    settings = (tuple(dict.fromkeys(map(float, levels))), seed)

    tasks = {}
    for (name, draw), size in product(draws.items(), dict.fromkeys(rows)):
        first = simulate(draw, np.random.SeedSequence(seed, spawn_key=(0,)), size)
        places = int(np.clip(CELLS_TOGETHER // first.X.size, 1, MOST_TOGETHER)) if on_accelerator() else 1
        for label, method in runs.items():
            # A stored replicate is reused only if nothing that shaped it has changed.
            cell = fingerprint(name, size, label, settings, *((draw, first, method) if store else ()))
            for number in range(replicates):
                tasks[f"{cell}/{number}"] = _Task(name, draw, size, label, method, *settings, number, places)

    with open_store(store) as finished:
        waiting, workers = [key for key in tasks if finished.get(key) is None], joblib.effective_n_jobs(jobs)
        groups, done = _groups(waiting, tasks, workers), len(tasks) - len(waiting)
        with _workers(min(workers, max(len(groups), 1)), cluster) as parallel:
            for results in parallel(joblib.delayed(_run_group)(group) for group in groups):
                for key, records in results.items():
                    finished.put(key, records)
                done += len(results)
                if progress is not None:
                    progress("Replicates", done / len(tasks))
        table = pd.DataFrame(
            [record | {"cell": key.partition("/")[0]} for key in tasks for record in finished.get(key) or ()]
        )
    if table.empty:
        return table
    # A scenario may draw its size anew for each replicate; they are one cell all the same.
    return table.assign(rows=table.groupby("cell")["rows"].transform("mean").round().astype(int)).drop(
        columns="cell"
    )


def _groups(keys: list[str], tasks: dict[str, _Task], workers: int) -> list[dict[str, _Task]]:
    """Replicates of one cell that run together, no more to a group than keeps every worker busy."""
    groups = []
    for _, same in groupby(keys, lambda key: key.partition("/")[0]):
        cell = list(same)
        size = min(tasks[cell[0]].places, -(-len(keys) // workers))
        groups += [{key: tasks[key] for key in cell[at : at + size]} for at in range(0, len(cell), size)]
    return groups


def _named(items: str | Sequence[Any] | Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(items, Mapping):
        return items
    listed = [items] if isinstance(items, str) else list(items)
    names = [item if isinstance(item, str) else getattr(item, "__name__", repr(item)) for item in listed]
    named = dict(zip(names, listed, strict=True))
    if not named or any(named[name] != item for name, item in zip(names, listed, strict=True)):
        raise SieveError(
            "Give at least one scenario and one method, each with a name of its own (use a dict)."
        )
    return named


@contextmanager
def _workers(jobs: int, cluster: str | None) -> Iterator[joblib.Parallel]:
    options = {"return_as": "generator_unordered", "batch_size": 1}
    if cluster is None:
        yield joblib.Parallel(jobs, **options)
        return
    distributed = extra("distributed", "dask", "A cluster")
    try:
        client = distributed.Client(cluster, timeout=10)
    except (OSError, ValueError) as error:
        raise SieveError(f"No Dask scheduler answers at {cluster}: {error}") from None
    with client, joblib.parallel_config(backend="dask", client=client):
        yield joblib.Parallel(-1, **options)


def _run_group(group: dict[str, _Task]) -> dict[str, Records]:
    from bayesieve.network.sharing import side_by_side

    if multiprocessing.parent_process():
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or the first takes 75% of a GPU
        mend_cache_on_warning()
    first, start = next(iter(group.values())), time.perf_counter()
    # Sums split over threads round differently, so results would depend on the number of workers.
    with threadpool_limits(1):
        if first.places == 1:
            return {key: _run(task) for key, task in group.items()}
        results = side_by_side([partial(_run, task) for task in group.values()], first.places)
    share = {"seconds": (time.perf_counter() - start) / len(group)}
    return {key: [record | share for record in records] for key, records in zip(group, results, strict=True)}


def _run(task: _Task) -> Records:
    seeds = np.random.SeedSequence(task.seed, spawn_key=(task.replicate,))
    data = simulate(task.scenario, seeds, task.rows)
    start = time.perf_counter()
    try:
        answers = task.method(data, int(seeds.spawn(1)[0].generate_state(1)[0]), task.levels)
    except ValueError as error:
        raise SieveError(
            f"{task.method_name} failed on {task.scenario_name}, replicate {task.replicate}: {error}"
        ) from error
    seconds = time.perf_counter() - start
    return [
        {
            "scenario": task.scenario_name,
            "rows": len(data.X),
            "method": f"{task.method_name} {answer.variant}".strip(),
            "level": answer.level,
            "replicate": task.replicate,
            **score(answer, data),
            "seconds": seconds,
        }
        for answer in answers
    ]
