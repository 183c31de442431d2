"""The built-in scenarios, by name."""

import numpy as np

from bayesieve.errors import SieveError
from bayesieve.io.limits import check_size
from bayesieve.studies.replicate import Replicate, Scenario
from bayesieve.studies.scenarios.benchmarks import BENCHMARKS
from bayesieve.studies.scenarios.cohorts import COHORTS
from bayesieve.studies.scenarios.designs import DESIGNS
from bayesieve.studies.scenarios.discovery import DISCOVERY
from bayesieve.studies.scenarios.gaps import GAPS
from bayesieve.studies.scenarios.messy import MESSY
from bayesieve.studies.scenarios.outcomes import OUTCOMES
from bayesieve.studies.scenarios.stress import STRESS

SCENARIOS: dict[str, Scenario] = BENCHMARKS | STRESS | MESSY | OUTCOMES | COHORTS | GAPS | DESIGNS | DISCOVERY


def find_scenario(name: str) -> Scenario:
    if name not in SCENARIOS:
        raise SieveError(f'There is no scenario "{name}". Choose from {", ".join(SCENARIOS)}.')
    return SCENARIOS[name]


def simulate(
    scenario: str | Scenario, seed: int | np.random.SeedSequence = 0, rows: int | None = None
) -> Replicate:
    """Draw one data set, with the scenario's own number of rows unless `rows` is given."""
    draw = find_scenario(scenario) if isinstance(scenario, str) else scenario
    check_size(rows or 0, 100)
    rng = np.random.default_rng(seed)
    return Replicate.of(draw(rng) if rows is None else draw(rng, n=rows))
