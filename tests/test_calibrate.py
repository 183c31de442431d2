"""`make calibrate`, on methods whose false discovery rates are known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from calibrate import calibrate, misses, replicates_needed

from bayesieve.studies import Answer

CALLS = []


def half_true(rng):
    return np.zeros((2, 20)), np.zeros(2), range(10)


def guess(rate, discoveries, data, seed, levels):
    CALLS.append(seed)
    false = np.random.default_rng(seed).random(discoveries) < rate
    return [Answer([[j + 10 * wrong] for j, wrong in enumerate(false)], 0.1)]


@pytest.mark.parametrize(("rate", "missed"), [(0.1, []), (0.15, ["s"])])
def test_it_tells_a_rate_of_015_from_one_at_the_level(rate, missed):
    assert calibrate({"s": half_true}, {"m": partial(guess, rate, 10)}, 0, jobs=1) == missed


@pytest.mark.parametrize("discoveries", [1, 3, 10])
def test_it_takes_enough_replicates_to_see_015_in_most_runs(discoveries):
    pilot = pd.DataFrame({"TP": [discoveries] * 100, "FP": 0, "FDR": 0.0})
    size = 500, replicates_needed(pilot)
    runs = np.random.default_rng(0).binomial(discoveries, 0.15, size) / discoveries
    assert np.mean([misses(pd.DataFrame({"FDR": shares})) for shares in runs]) > 0.8


def test_it_resumes_from_its_store(tmp_path, capsys):
    run = partial(
        calibrate, {"s": half_true}, {"m": partial(guess, 0.05, 10)}, 0, jobs=1, store=tmp_path / "r"
    )
    CALLS.clear()
    assert run() == run() == []
    first, second = capsys.readouterr().out.splitlines()
    assert (len(CALLS), first) == (100, second)
