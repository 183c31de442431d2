"""What released versions stored still opens, and the format does not move with the code's names."""

import copy
import io
import json
import pickle
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitted import KINDS, everything, fitted, new_rows, striped_images
from scipy import stats

from bayesieve import SieveClassifier, SieveError, SieveRegressor, compress, load, report
from bayesieve.storage import container
from bayesieve.storage.schema import RECORDS

FORMATS = Path(__file__).parent / "formats"
FILES = sorted(FORMATS.glob("*.sieve"))
ADDED_BY_2 = {
    "spreads",
    "gap_p_values",
    "unexplained",
    "rows_used",
    "adaptive",
    "imputations",
    "weighted",
    "trend",
    "path",
    "mean_p_values",
}
ADDED_BY_2 |= {"gaps_as_value", "units"}  # parameters
EXPECTED = json.loads((FORMATS / "expected.json").read_text())


def assert_as_stored(model, name):
    expected, rows = EXPECTED[name], EXPECTED[name]["X"]
    X = pd.DataFrame(rows) if isinstance(rows, dict) else np.array(rows)
    for got, wanted in zip(everything(model, X), expected["predictions"], strict=True):
        if isinstance(wanted[0], str):
            assert got == wanted
        else:
            np.testing.assert_allclose(got, wanted, rtol=1e-9)
    if "selected" in expected:
        assert list(model.get_feature_names_out()) == expected["selected"]


def content_of(path):
    """The JSON, with each array in place of its number."""

    def resolved(value):
        if isinstance(value, dict) and list(value) == ["array"]:
            return arrays[str(value["array"])].dtype.str, arrays[str(value["array"])]
        if isinstance(value, dict):
            return {key: resolved(item) for key, item in value.items() if key != "written_by"}
        return list(map(resolved, value)) if isinstance(value, list) else value

    with container.reading(path) as (_, content, arrays):
        return resolved(content)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_files_of_every_format_still_open(path):
    assert_as_stored(load(path), path.name)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_file_is_written_again_with_every_name_and_value_that_it_had(path, tmp_path):
    load(path).save(tmp_path / "again")
    again = content_of(tmp_path / "again")
    np.testing.assert_equal(without(again, ADDED_BY_2) if path.name < "2" else again, content_of(path))


def without(value, names):
    if isinstance(value, dict) and "map" in value:
        return {"map": [pair for pair in value["map"] if str(pair[0]) not in names]}
    if isinstance(value, dict):
        return {key: without(item, names) for key, item in value.items() if key not in names}
    return value


@pytest.mark.parametrize("kind", ["regressor", "classifier", "counts", "survival"])
def test_format_1_keeps_its_q_values_and_has_none_for_gaps(kind, tmp_path):
    sieve = load(FORMATS / f"1-{kind}.sieve")
    sets = sieve.results_.dropna(subset="p_value")[sieve._fitted().results.unit >= 0].drop_duplicates("set")
    np.testing.assert_allclose(sets["q_value"], stats.false_discovery_control(sets["p_value"]))
    assert sieve.results_["gap_q_value"].isna().all()
    report.write_report(sieve, tmp_path / "report.html")
    assert "Storey" not in (tmp_path / "report.html").read_text()


def test_the_schema_leaves_out_no_field_of_what_it_stores():
    elsewhere = {
        "network": {"blocks"},
        "columns": {"reading"},
    }  # layers are dense; it is at the top of a file
    for name, record in RECORDS.items():
        unstored = {field.name for field in fields(record.kind)} - set(record.fields.values())
        assert unstored == elsewhere.get(name, set()), name


def test_a_file_without_plot_summaries_predicts_and_explains_itself(cli, tmp_path):
    (tmp_path / "new.csv").write_text("a,b,c\n1,2,3\n0,1,0\n")
    out = cli("predict", FORMATS / "1-no-plots.sieve", tmp_path / "new.csv")[1]
    assert out.splitlines()[0] == "prediction_1,prediction_2"
    with pytest.raises(SieveError, match="Fit it again"):
        report.plot_fit(load(FORMATS / "1-no-plots.sieve"))


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    (images, labels, settings), stages = striped_images(), set()
    (tmp_path / "run").write_bytes((FORMATS / "1-images.checkpoint").read_bytes())
    network = compress(
        images, labels, **settings, checkpoint=tmp_path / "run", progress=lambda stage, _: stages.add(stage)
    )
    assert stages == {"Rounding"}
    assert network.report_["units_kept"] == [1, 1, 2]
    assert network.report_["error_pruned"] == 0


class NameTaker(pickle.Unpickler):
    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.names = set()

    def find_class(self, module, name):
        self.names.add(f"{module}.{name}")
        return super().find_class(module, name)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_pickle_names_nothing_but_the_public_class(path):
    reader = NameTaker(pickle.dumps(load(path)))
    model = reader.load()
    assert_as_stored(model, path.name)
    assert {n for n in reader.names if not n.startswith("numpy")} == {f"bayesieve.{type(model).__name__}"}


def test_a_stored_pickle_opens():
    assert_as_stored(pickle.loads((FORMATS / "1-no-plots.pickle").read_bytes()), "1-no-plots.sieve")


@pytest.mark.parametrize("kind", KINDS[::3])
def test_a_copy_is_the_sieve_that_was_copied(kind):
    before, after = fitted(kind), copy.deepcopy(fitted(kind))
    assert everything(after, new_rows(kind)) == everything(before, new_rows(kind))
    pd.testing.assert_frame_equal(after.results_, before.results_)


def test_a_pickle_keeps_what_a_file_has_no_place_for(tmp_path):
    x, days = np.random.default_rng(0).normal(size=(100, 2)), np.array(["2020", "2021"], "datetime64[s]")
    sieve = SieveClassifier(random_state=np.random.RandomState(0), steps=100).set_output(transform="pandas")
    again = pickle.loads(pickle.dumps(sieve.fit(x, days[(x[:, 0] > 0) * 1])))
    np.testing.assert_array_equal(again.predict(x), sieve.predict(x))
    assert isinstance(again.random_state, np.random.RandomState)
    assert isinstance(again.transform(x), pd.DataFrame)
    with pytest.raises(SieveError, match="cannot be saved"):
        sieve.save(tmp_path / "m")
    assert pickle.loads(pickle.dumps(SieveRegressor(0.2))).fdr == 0.2


def test_a_pickle_of_a_newer_format_says_so(monkeypatch):
    monkeypatch.setattr(container, "FORMAT_VERSION", 99)
    data = pickle.dumps(load(FILES[0]))
    monkeypatch.undo()
    with pytest.raises(SieveError, match=r"format 99.*Upgrade"):
        pickle.loads(data)
