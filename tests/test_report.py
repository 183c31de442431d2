import base64
import os
import re
import shutil
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from fitted import KINDS, fitted
from matplotlib import pyplot
from matplotlib.axes import Axes
from PIL import Image
from playwright.sync_api import sync_playwright

from bayesieve import SieveRegressor, load, report
from bayesieve.studies import run_study

matplotlib.use("agg")

HOSTILE = ["<img src=x onerror=alert(1)>", "$\\frac$ cost $", "=1+1", "a\x1b[31m\x00", "大きさ", "_x"]
PLOTS = ["evidence", "interactions", "stretches", "gates", "densities", "fit", "calibration"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def hostile():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 9)), columns=[*HOSTILE, "n10", "n9", "n1"])
    X["level"] = rng.choice(["</script>", "$$", "=A1"], 400)
    y = X[HOSTILE] @ np.arange(1, 7) + 4 * X[HOSTILE[0]] * X[HOSTILE[1]] + 9 * (X["level"] == "$$")
    y = (y + rng.normal(size=400)).rename("</title><script>alert(2)</script>$")
    return SieveRegressor(0.01, random_state=0).fit(X.assign(**{"<b>constant": 1}), y)


def texts_in_plots(page):
    images = [base64.b64decode(data) for data in re.findall(r'base64,([^"]+)"', page)]
    return {
        node.text
        for image in images
        for node in ElementTree.fromstring(image).iter()
        if node.tag.endswith("text")
    }


def test_names_stay_text_in_the_page_the_plots_and_a_notebook(hostile, tmp_path):
    report.write_report(hostile, tmp_path / "r.html", notes=["<i>note"], command="<u>command")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert {*HOSTILE[1:3], *HOSTILE[4:], "a\\x1b[31m\\x00", "</script>", "$$"} <= texts_in_plots(page)
    cell = hostile._repr_mimebundle_()["text/html"]
    for html in (page, cell):
        assert "&lt;img src=x" in html
        assert not re.search("<img src=x|<script>alert|<b>constant|<i>|<u>|\x1b|\x00", html)
    assert "$\\frac" not in cell
    assert pyplot.get_fignums() == []
    assert "Selected" not in SieveRegressor()._repr_html_()


def test_the_report_sorts_in_a_browser_with_no_error_and_no_request(hostile, tmp_path):
    browser_path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if browser_path is None:
        assert not os.environ.get("BAYESIEVE_NEEDS_BROWSER")
        pytest.skip("no Chromium on PATH, so the report was not opened in a browser")
    report.write_report(hostile, tmp_path / "r.html")
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page(
            viewport={"width": 375, "height": 700}
        )
        for kind in ("console", "pageerror", "dialog", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", str(event))))
        page.goto((tmp_path / "r.html").as_uri())

        def sorted_by(heading):
            page.get_by_role("button", name=heading).click()
            place = page.locator("th").all_inner_texts().index(heading)
            return page.locator(f"td:nth-child({place + 1})").all_inner_texts()

        rising, falling = sorted_by("p-value"), sorted_by("p-value")
        assert rising.pop() == falling.pop() == ""  # the column that was set aside
        assert rising == sorted(rising, key=float) == falling[::-1] != falling
        assert [name for name in sorted_by("Column") if name.startswith("n")] == ["n1", "n9", "n10"]
        assert HOSTILE[0] in sorted_by("Column")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert [event for event in events if not event.startswith("data:")] == [(tmp_path / "r.html").as_uri()]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_sieve_has_a_report_also_once_loaded(kind, tmp_path):
    fitted(kind).save(tmp_path / "m")
    report.write_report(load(tmp_path / "m"), tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"Selected {fitted(kind).get_support().sum()} of" in page
    assert "The seed was 0" in page
    subject = {"skewed": "cost", "targets": "a, b, c", "survival": "days"}.get(kind, "y")
    assert f"<title>Which columns matter for {subject}?</title>" in page
    assert kind == "null" or {"income", "spectrum: per point", "North"} <= texts_in_plots(page)


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_on_the_axes_that_it_is_given(name):
    plot, (_, ax) = getattr(report, f"plot_{name}"), pyplot.subplots()
    assert plot(fitted("skewed"), ax=ax) is ax
    assert ax.has_data() or ax.texts
    assert isinstance(plot(fitted("null")), Axes)


def test_the_shape_of_an_effect_is_the_true_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"down": rng.uniform(100, 300, 1500), "bowl": rng.normal(size=1500)})
    sieve = SieveRegressor(random_state=0).fit(
        X, 50 - X["down"] / 10 + 3 * X["bowl"] ** 2 + rng.normal(size=1500)
    )
    panels = report.plot_effects(sieve, ["Down", "bowl"])
    for ax, truth in zip(panels, [lambda x: -x / 10, lambda x: 3 * x**2], strict=True):
        x, y = ax.lines[1].get_data()
        np.testing.assert_allclose(y, truth(x) - truth(x).mean(), atol=0.5)
    expected, observed, error = sieve._fitted().results.plots.held_out.calibration
    assert (np.abs(observed - expected) < 5 * error).all()


def test_levels_that_are_whole_floats_each_have_their_effect_drawn():
    rng = np.random.default_rng(0)
    grade = rng.choice([1.0, 2.0, 3.0], 400, p=[0.5, 0.3, 0.2])
    sieve = SieveRegressor(random_state=0).fit(
        pd.DataFrame({"grade": pd.Categorical(grade)}), grade + rng.normal(0, 0.3, 400)
    )
    np.testing.assert_allclose(report.plot_effects(sieve)[0].lines[1].get_ydata(), [-1, 0, 1], atol=0.15)


def test_the_weights_that_are_not_grey_are_the_pruned_networks(hostile, tmp_path):
    first, *_ = report.plot_weights(hostile)
    shown, network = first.images[0].get_array(), hostile.networks_[0]
    assert 0 < shown.count() == np.count_nonzero(network.weights[0]) < shown.size
    np.testing.assert_allclose(
        np.sort(shown.compressed()), np.sort(network.weights[0][network.weights[0] != 0]), atol=2e-3
    )

    report.animate_weights(fitted("skewed"), tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        greys = [
            gif.seek(frame) or (np.array(gif.convert("RGB")) == 0xA6).all(axis=2).mean()
            for frame in (0, gif.n_frames - 1)
        ]
    assert greys[0] < 0.01 < 0.1 < greys[1]


def test_a_study_has_a_plot_and_a_report(cli, tmp_path):
    study = run_study("weak-linear", ["ols", "ols-bh"], 20, levels=[0.05, 0.2], jobs=1)
    points = report.plot_study(study).containers[1][0].get_xydata()
    np.testing.assert_allclose(
        points, study.query("method == 'ols-bh'").groupby("level")[["FDR", "power"]].mean()
    )
    options = "--method ols --method ols-bh --replicates 20 --jobs 1 --out".split()
    assert cli("study", "null", "weak-linear", *options, tmp_path / "s")[0] == 0
    page = (tmp_path / "s" / "report.html").read_text(encoding="utf-8")
    assert "above the level by more than chance in 2 of 2" in page
    assert "never above the level" in page
    assert str(tmp_path) not in page
    assert len(pd.read_csv(tmp_path / "s" / "replicates.csv")) == 80
