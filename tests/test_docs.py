import re
import shlex
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot
from sklearn.datasets import load_diabetes

from bayesieve.studies import SCENARIOS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
# What each page with examples must print or write.
EXPECTED = {
    "README.md": ("bmi", "answer/report.html"),
    "compression.md": ("[0 1 2 3 4]", "labels.csv"),
    "structure.md": ("serum", "curves.csv"),
    "cohorts.md": ("Selected", "answer/report.html"),
    "studies.md": ("best two", "study/report.html"),
    "tutorial.md": ("'bmi', 'bp'", "answer/training.gif"),
    "usage.md": ("Selected", "predictions.csv"),
}


@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text("utf-8")], ids=lambda p: p.name)
def test_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    load_diabetes(as_frame=True, scaled=False).frame.to_csv("diabetes.csv", index=False)
    names, printed = {}, ""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
            printed += capsys.readouterr().out
        for line in [] if language else re.findall("^bayesieve (.*)", code, re.M):
            command, _, file = line.partition(" > ")
            status, out, err = cli(*shlex.split(command))
            assert status == 0, err
            printed += out
            if file:
                Path(file).write_text(out)
    pyplot.close("all")
    text, file = EXPECTED[page.name]
    assert text in printed
    assert Path(file).stat().st_size > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_scenario_is_listed():
    page = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8")
    assert [
        name for name in SCENARIOS if f"`{name}`" not in page and f"`{name.rpartition('-')[0]}`" not in page
    ] == []
