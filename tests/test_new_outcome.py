"""An outcome that the package does not have, defined here and nowhere else."""

import pickle
from dataclasses import dataclass

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from bayesieve import SieveError, report
from bayesieve.estimators.base import SIEVES, Sieve
from bayesieve.families.base import Family, LogLink, Score, as_numbers
from bayesieve.studies import Replicate, run_study


class Exponential(LogLink):
    description = "an exponential likelihood"

    def loss(self, outputs, target, log_noise):
        return (outputs + target * outputs.__array_namespace__().exp(-outputs))[0]

    def score(self, outputs, target, weights=None):
        return Score(target / self.mean(outputs) - 1, np.ones(target.shape[1]))

    def response(self, target):
        return np.log(target)


@dataclass(frozen=True)
class WaitingTimes(Family):
    outcomes = ("waiting",)

    @classmethod
    def fit(cls, outcome, unexplained):
        if (times := as_numbers(outcome)).min() <= 0:
            raise SieveError("A waiting time is positive.")
        return cls(Exponential()), times[None]


class SieveWaiting(Sieve):
    family = WaitingTimes


def mean_wait(X):
    return 3 * np.exp(0.7 * X["a"] + np.cos(2 * X["b"]))


def waits(rng, n=1500):
    X = pd.DataFrame(rng.normal(size=(n, 8)), columns=[*"abcdefgh"])
    return Replicate(X, pd.Series(rng.exponential(mean_wait(X)), name="wait"), (0, 1), outcome="waiting")


DATA = waits(np.random.default_rng(0))


@pytest.fixture(scope="module")
def sieve():
    return SieveWaiting(0.01, random_state=0).fit(DATA.X, DATA.y)


def test_it_selects_and_predicts_in_its_own_units(sieve):
    new = waits(np.random.default_rng(1)).X
    assert list(sieve.get_feature_names_out()) == ["a", "b"]
    assert np.abs(np.log(sieve.predict(new) / mean_wait(new))).mean() < 0.15
    low, high = (mean_wait(new.assign(a=quartile)).mean() for quartile in (-0.674, 0.674))
    assert sieve.results_["effect"][0] == pytest.approx(high - low, rel=0.2)
    with pytest.raises(SieveError, match="is positive"):
        SieveWaiting().fit(DATA.X, -DATA.y)


def test_it_has_a_report_a_pickle_and_an_onnx_graph(sieve, tmp_path):
    report.write_report(sieve, tmp_path / "r.html")
    assert "an exponential likelihood" in (tmp_path / "r.html").read_text(encoding="utf-8")
    expected = sieve.predict(DATA.X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(sieve)).predict(DATA.X), expected)
    sieve.to_onnx(tmp_path / "m.onnx")
    given = {"input": DATA.X[sieve.columns_used_].to_numpy()}
    np.testing.assert_allclose(
        onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, given)[0][:, 0], expected
    )
    with pytest.raises(SieveError, match="no place for the family WaitingTimes"):
        sieve.save(tmp_path / "m")


def test_the_command_and_studies_know_it_by_name(cli, tmp_path):
    assert SIEVES["waiting"] is SieveWaiting
    DATA.as_table().to_csv(tmp_path / "t.csv", index=False)
    arguments = ("select", tmp_path / "t.csv", "--target", "wait", "--fdr", "0.01", "--outcome")
    assert cli(*arguments, "waiting")[1].startswith("Selected 2 of 8")
    status, _, err = cli(*arguments, "wating")
    assert status == 2
    assert "is not one of continuous, binary" in err
    assert run_study({"waits": waits}, "sieve", 1, jobs=1)["power"][0] == 1
