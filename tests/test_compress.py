import io
import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from safetensors.numpy import save_file
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPRegressor

from bayesieve import SieveError, compress, load
from bayesieve.compression.examples import read_examples
from bayesieve.compression.schedule import STAGES
from bayesieve.compression.shrinking import Shrinking
from bayesieve.compression.starts import as_network, random_weights
from bayesieve.network.model import sample_network
from bayesieve.network.posterior import LayerNoise
from bayesieve.network.recipe import Recipe
from bayesieve.studies import simulate


@pytest.fixture(autouse=True)
def few_compilations(monkeypatch):
    """Shrink only when the schedule must, so that each run compiles a few shapes and not a dozen."""
    monkeypatch.setattr("bayesieve.compression.schedule.WORTHWHILE", 0.0)


@pytest.mark.parametrize("filters", [(), (4, 5)])
def test_removing_units_equals_zeroing_their_gates(filters):
    rng, shape = np.random.default_rng(0), (2, 14, 15)
    weights = [(w, rng.normal(size=len(w))) for w, _ in random_weights(shape, filters, 3, (7, 3), rng)]
    recipe = Recipe(weight_log_variance=-40.0)
    state, x = Shrinking.start(as_network(weights, shape, "relu"), recipe), rng.normal(size=(420, 6))
    for layer in state.posterior.all_layers():
        gates = layer.gates.local.mean[0]
        gates[:] = rng.uniform(0.5, 2, len(gates)) * (np.arange(len(gates)) % 3 != 1)
    silence = [
        LayerNoise(np.zeros((len(w), 6)), np.zeros(w.shape if depth < len(filters) else (w.shape[1], 6)))
        for depth, w in enumerate(layer.weight.mean for layer in state.posterior.all_layers())
    ]
    expected = sample_network(state.posterior, state.architecture, x, silence)
    smaller = state.pruned()
    # Two of the five last filters go, and their eight places with them; so do three of the other twelve.
    assert smaller.units == ([3, 3, 9, 5] if filters else [280, 5])
    np.testing.assert_allclose(smaller.network()(x[smaller.features]), expected, atol=1e-4)
    assert 0.5 * 150 < sum(state.pruned(150).sizes) <= 150


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    images, labels = (load_digits().images * 15).astype(np.uint8), load_digits().target
    order = np.random.default_rng(0).permutation(len(labels))
    path = tmp_path_factory.mktemp("digits") / "d.npz"
    train, test = order[:1400], order[1400:]
    np.savez(path, X_train=images[train], y_train=labels[train], X_test=images[test], y_test=labels[test])
    return path, images[test], labels[test]


def test_a_convolutional_network_from_the_command_line(cli, digits, tmp_path):
    file, images, labels = digits
    options = "--filters 8 --kernel 3 --hidden 24 --prior horseshoe --rate 2.5 --format json".split()
    status, out, _ = cli("compress", file, "--out", tmp_path / "net.sieve", *options)
    report, model = json.loads(out), load(tmp_path / "net.sieve")
    assert status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["net.sieve"]
    assert report["weights_before"] == 8 * 9 + 72 * 24 + 240
    assert report["rate_pruning"] >= 2.5
    assert report["rate_true"] == 4 * report["weights_before"] / len(model.packed) > report["rate_maximum"]
    assert report["error_packed"] == np.mean(model.predict(images) != labels) < 0.06

    printed = pd.read_csv(io.StringIO(cli("predict", tmp_path / "net.sieve", file)[1]))
    np.testing.assert_allclose(printed.iloc[:, 1:], model.predict_proba(images), atol=1e-12)
    assert cli("export", tmp_path / "net.sieve", tmp_path / "net.onnx")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
    np.testing.assert_allclose(
        session.run(None, {"input": images.astype(float)})[0], printed.iloc[:, 1:], atol=1e-4
    )
    assert "exists already" in cli("compress", file, "--out", tmp_path / "net.sieve")[2]


def test_a_stopped_run_resumes_to_the_same_bytes(tmp_path):
    data, shares = simulate("friedman", 0, 2000), []
    X, settings = data.X.iloc[:, :12], {"hidden": (16,), "rate": 2, "random_state": 0}

    def stop(stage, share):
        if share > 0.7:
            raise KeyboardInterrupt

    whole = compress(X, data.y, **settings)
    with pytest.raises(KeyboardInterrupt):
        compress(X, data.y, **settings, checkpoint=tmp_path / "run", progress=stop)
    resumed = compress(
        X, data.y, **settings, checkpoint=tmp_path / "run", progress=lambda _, s: shares.append(s)
    )
    assert resumed.packed == whole.packed
    assert shares[0] > 0.7 - 1 / STAGES
    assert {"x1", "x2", "x3", "x4", "x5"} <= set(whole.columns_used_) < set(X)
    assert whole.report_["error_packed"] < 1.6
    whole.save(tmp_path / "net.sieve")
    used = X[whole.columns_used_[::-1]]
    np.testing.assert_array_equal(load(tmp_path / "net.sieve").predict(used), whole.predict(X))
    with pytest.raises(SieveError, match="no checkpoint of these data"):
        compress(X, data.y + 1e-3 * X["x1"], **settings, checkpoint=tmp_path / "run")
    with pytest.raises(SieveError, match="checkpoint of training, not a model"):
        load(tmp_path / "run")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_given_weights_keep_their_predictions_and_are_compressed(cli, tmp_path):
    data = simulate("friedman", 0, 2000)
    X, y = data.X.iloc[:, :12] * 3 - 1, data.y
    mlp = MLPRegressor(hidden_layer_sizes=(16,), learning_rate_init=0.02, max_iter=150, random_state=0).fit(
        X, y
    )
    weights = [(w.T.copy(), b) for w, b in zip(mlp.coefs_, mlp.intercepts_, strict=True)]
    examples = read_examples(X, y, "auto", (X, y), True, np.random.default_rng(0))
    outputs = examples.adopted(weights, "relu")(examples.held_inputs.T)
    np.testing.assert_allclose(examples.model.family.predict([outputs]), mlp.predict(X), atol=1e-8)

    names = [(f"net.{index}.weight", f"net.{index}.bias") for index in (2, 10)]
    save_file(
        {n: a for pair in zip(names, weights, strict=True) for n, a in zip(*pair, strict=True)},
        tmp_path / "w",
    )
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    options = ["--target", "y", "--weights", tmp_path / "w", "--out", tmp_path / "m"]
    assert "as given" in cli("compress", tmp_path / "t.csv", *options)[1]
    report = load(tmp_path / "m").report_
    assert report["error_packed"] < 1.1 * report["error_given"]


IMAGES, LABELS = np.zeros((20, 6, 6)), np.arange(20) % 3


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (IMAGES, {"filters": (4, 4)}, "too small"),
        (IMAGES, {"hidden": (10**5, 10**5)}, "limits are"),
        (IMAGES, {"rate": 0.5}, "rate=0.5"),
        (IMAGES, {"rate": 1e6}, "leaves under"),
        (IMAGES, {"hidden": 5}, "must list"),
        (IMAGES * np.nan, {}, "NaN"),
        (IMAGES, {"held_out": (IMAGES[:, :5], LABELS)}, "shape"),
        (IMAGES, {"weights": [(np.ones((3, 35)), np.ones(3))]}, r"should have \(outputs, 36\)"),
        (IMAGES, {"weights": [(np.ones((4, 36)), np.ones(4))]}, "4 outputs"),
        (np.arange(40.0).reshape(20, 2), {"filters": (2,)}, "need images"),
    ],
)
def test_bad_requests_are_named(X, options, message):
    with pytest.raises(SieveError, match=message):
        compress(X, LABELS, **options)


def test_bad_array_files_get_one_line(cli, tmp_path):
    np.savez(tmp_path / "objects.npz", x=np.array([{}], object))
    np.savez(tmp_path / "names.npz", images=IMAGES)
    np.savez(tmp_path / "no-y.npz", x=IMAGES)
    for name, message in (("objects", "no readable"), ("names", "it has images"), ("no-y", "x with y")):
        status, _, err = cli("compress", tmp_path / f"{name}.npz", "--out", tmp_path / "m")
        assert (status, err.count("\n")) == (1, 1)
        assert message in err
