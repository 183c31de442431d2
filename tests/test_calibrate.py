"""`make calibrate`, on methods whose false discovery rates are known."""

from functools import partial

import numpy as np
import pytest
from calibrate import calibrate

from bayesieve.studies import Answer

CALLS = []


def half_true(rng):
    return np.zeros((2, 20)), np.zeros(2), range(10)


def guess(rate, discoveries, data, seed, levels):
    CALLS.append(seed)
    false = np.random.default_rng(seed).random(discoveries) < rate
    return [Answer([[j + 10 * wrong] for j, wrong in enumerate(false)], 0.1)]


@pytest.mark.parametrize("discoveries", [1, 10])
@pytest.mark.parametrize(("rate", "missed"), [(0.1, []), (0.15, ["s"])])
def test_it_tells_a_rate_of_015_from_one_at_the_level(rate, missed, discoveries):
    assert calibrate({"s": half_true}, {"m": partial(guess, rate, discoveries)}, 0, jobs=1) == missed


def test_it_resumes_from_its_store(tmp_path, capsys):
    run = partial(
        calibrate, {"s": half_true}, {"m": partial(guess, 0.05, 10)}, 0, jobs=1, store=tmp_path / "r"
    )
    CALLS.clear()
    assert run() == run() == []
    first, second = capsys.readouterr().out.splitlines()
    assert (len(CALLS), first) == (100, second)
