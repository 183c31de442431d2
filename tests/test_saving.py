import io
import json
import os
import subprocess
import sys
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from fitted import KINDS, everything, fitted, new_rows, table

from bayesieve import SieveError, SieveRegressor, load
from bayesieve.storage import container

FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_sieve_is_the_sieve_that_was_saved(kind, tmp_path):
    before, X = fitted(kind), new_rows(kind)
    before.save(tmp_path / "first.sieve")
    load(tmp_path / "first.sieve").save(tmp_path / "again.sieve")
    after = load(tmp_path / "again.sieve")
    assert (type(after), after.get_params(), after.notes_) == (
        type(before),
        before.get_params(),
        before.notes_,
    )
    assert everything(after, X) == everything(before, X)
    for name in ("results_", "interactions_", "stretches_"):
        pd.testing.assert_frame_equal(getattr(after, name), getattr(before, name))
    pd.testing.assert_frame_equal(after.select(0.01, "gate"), before.select(0.01, "gate"))
    assert list(after.get_feature_names_out()) == list(before.get_feature_names_out())


def test_prediction_matches_the_used_columns_by_name():
    sieve, X = fitted("skewed"), new_rows("skewed")
    used = X[sieve.columns_used_[::-1]].rename(columns={"dose": " DOSE"}).assign(extra="?")
    assert "id" not in used
    np.testing.assert_array_equal(sieve.predict(used), sieve.predict(X))
    with pytest.raises(SieveError, match='no column "income"'):
        sieve.predict(X.drop(columns="income"))
    with pytest.raises(SieveError, match='more than one column "dose"'):
        sieve.predict(pd.concat([X, X["dose"]], axis=1))


def test_the_file_holds_no_cell_of_a_column_that_is_not_used(tmp_path):
    fitted("skewed").save(tmp_path / "m")
    content = zlib.decompress((tmp_path / "m").read_bytes()[container.HEADER.size :])
    assert b"north" in content
    assert b"patient" not in content
    assert b"confidential" not in content


def damaged(data, rng):
    at, kind = rng.integers(len(data)), rng.integers(5)
    flipped = data[:at] + bytes([data[at] ^ 1 << rng.integers(8)]) + data[at + 1 :]
    head = data[: at % 14] + bytes([data[at % 14] ^ rng.integers(1, 256)]) + data[at % 14 + 1 :]
    return [flipped, head, data[:at], data[:at] + rng.bytes(9) + data[at:], data + rng.bytes(1 + at % 50)][
        kind
    ]


def test_thousands_of_damaged_files_get_the_clear_error(tmp_path):
    rng, originals = np.random.default_rng(0), [path.read_bytes() for path in sorted(FORMATS.glob("*.sieve"))]
    tracemalloc.start()
    for number in range(4000):
        (tmp_path / "m").write_bytes(damaged(originals[number % len(originals)], rng))
        with pytest.raises(SieveError, match=r"damaged|Upgrade bayesieve"):
            load(tmp_path / "m")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


def sealed(content, version=1):
    body = zlib.compress(content, 1)
    return container.HEADER.pack(container.MAGIC, version, zlib.crc32(body)) + body


def test_nonsense_under_a_right_checksum_loads_or_gets_the_clear_error(tmp_path):
    rng, refused = np.random.default_rng(0), 0
    contents = [zlib.decompress(path.read_bytes()[14:]) for path in sorted(FORMATS.glob("*.sieve"))]
    for number in range(800):
        content = bytearray(contents[number % len(contents)])
        start = content.rindex(b'{"kind"') if number % 3 else 0
        digits = [at for at in range(start, len(content)) if content[at] in b"0123456789"]
        content[rng.choice(digits) if number % 2 else rng.integers(start, len(content))] = rng.choice(
            list(b"0179-e[")
        )
        (tmp_path / "m").write_bytes(sealed(bytes(content)))
        try:
            load(tmp_path / "m")
        except SieveError:
            refused += 1
    assert 300 < refused < 800


def test_newer_oversized_and_foreign_files(tmp_path):
    path = tmp_path / "m"
    for data, message in [
        (sealed(b"x", version=3), "format 3.*Upgrade"),
        (sealed(bytes(2**26)), "inflates to more than the limit"),
        (b"dose,site\n1,North\n", "not a file that bayesieve saved"),
        (b"", "damaged or cut short"),
    ]:
        path.write_bytes(data)
        with pytest.raises(SieveError, match=message):
            load(path)
    path.write_bytes(sealed(b"x"))
    os.truncate(path, container.MOST_BYTES + 1)
    with pytest.raises(SieveError, match="larger than the limit"):
        load(path)
    with pytest.raises(SieveError, match="cannot be read"):
        load(tmp_path / "absent")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SieveError, match="No space left"):
        fitted("null").save(tmp_path / "m")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", b"old")]


def test_saving_over_a_private_file_keeps_it_private(tmp_path):
    (tmp_path / "m").touch(0o600)
    fitted("null").save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o600
    with pytest.raises(SieveError, match="no ordinary file"):
        fitted("null").save(tmp_path)


def test_transposed_arrays_are_stored_as_they_read(tmp_path):
    array = np.arange(6.0).reshape(2, 3).T
    container.write(tmp_path / "m", {}, {"a": array})
    with container.reading(tmp_path / "m") as (_, _, arrays):
        np.testing.assert_array_equal(arrays["a"], array)


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_predicts_the_same(kind, tmp_path):
    sieve, X = fitted(kind), new_rows(kind)
    sieve.to_onnx(tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    facts = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    if kind == "null":
        numbers = pd.DataFrame(X).add_prefix("x")
    else:
        X.loc[0, ["site", "income"]], X.loc[1, "day"] = ("unseen", 1e6), pd.NaT
        codes = {level: code for code, level in enumerate(facts["levels"]["site"])} | {"unseen": -1}
        days = (X["day"] - pd.Timestamp(0)).dt.days
        numbers = X.assign(site=X["site"].str.lower().map(codes), day=days)
    (got,) = session.run(None, {"input": numbers[facts["columns"]].to_numpy(float)})
    expected = getattr(sieve, "predict_proba", sieve.predict)(X)
    np.testing.assert_allclose(got, expected.reshape(len(X), -1), rtol=1e-7, atol=1e-9)


def test_the_predict_command_needs_no_jax_and_no_other_columns(tmp_path):
    sieve, X = fitted("skewed"), new_rows("skewed").assign(site="07")
    sieve.save(tmp_path / "m.sieve")
    rows = X[["id", *sieve.columns_used_[::-1]]].assign(broken=["inf", *["1"] * 59]).rename(columns=str.upper)
    rows.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    code = "import sys; from bayesieve.cli import main; main(sys.argv[1:]); sys.exit('jax' in sys.modules)"
    arguments = ["predict", tmp_path / "m.sieve", tmp_path / "new.csv", "--interval", "0.8", "--carry", "id"]
    out = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    ).stdout
    printed = pd.read_csv(io.StringIO(out))
    assert list(printed["ID"]) == list(X["id"])
    np.testing.assert_allclose(printed.iloc[:, 1:], np.c_[sieve.predict(X), sieve.predict_interval(X, 0.8)])


@pytest.mark.parametrize(
    ("kind", "options", "heading"),
    [
        ("targets", [], "prediction_a,prediction_b,prediction_c"),
        ("classes", [], "prediction,p_=low,p_mid,p_top"),
        ("survival", ["--time", "2"], "log_hazard_ratio,survival_2"),
        ("null", [], "prediction"),
    ],
)
def test_each_kind_of_prediction_is_printed(cli, tmp_path, kind, options, heading):
    fitted(kind).save(tmp_path / "m")
    pd.DataFrame(new_rows(kind)).to_csv(tmp_path / "new.csv", index=False, header=kind != "null")
    status, out, _ = cli("predict", tmp_path / "m", tmp_path / "new.csv", *options)
    assert (status, out.splitlines()[0], len(out.splitlines())) == (0, heading, 61)
    assert "\n=" not in out


def test_a_model_of_an_array_takes_columns_by_order_even_if_they_count_from_x1(cli, tmp_path):
    fitted("null").save(tmp_path / "m")
    X = new_rows("null")
    pd.DataFrame(X, columns=[f"x{j}" for j in range(1, 41)]).to_csv(tmp_path / "new.csv", index=False)
    printed = pd.read_csv(io.StringIO(cli("predict", tmp_path / "m", tmp_path / "new.csv")[1]))
    assert printed["prediction"].nunique() > 1
    np.testing.assert_allclose(printed["prediction"], fitted("null").predict(X))


def test_new_rows_are_read_as_the_training_file_was(cli, tmp_path):
    """Its code for a missing value, and the order of columns that have no names."""
    X, z = table(0)
    numbers = pd.DataFrame({"y": z, "a": X["dose"], "b": X["nm400"], "c": X["noise"]})
    numbers.fillna(-200).to_csv(tmp_path / "train.csv", index=False, header=False)
    numbers.fillna(-200).iloc[:, 1:].to_csv(tmp_path / "new.csv", index=False, header=False)
    numbers.iloc[:, 2:].to_csv(tmp_path / "short.csv", index=False, header=False)
    cli("select", tmp_path / "train.csv", "--target", "1", "--missing", "-200", "--out", tmp_path / "out")
    model = tmp_path / "out" / "model.sieve"
    expected = SieveRegressor(random_state=0).fit(numbers.iloc[:, 1:], z).predict(numbers)
    for name in ("train.csv", "new.csv"):
        printed = pd.read_csv(io.StringIO(cli("predict", model, tmp_path / name)[1]))
        np.testing.assert_allclose(printed["prediction"], expected, atol=0.02)
    assert "matched by their order" in cli("predict", model, tmp_path / "short.csv")[2]
