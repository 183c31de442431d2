import re
from pathlib import Path

import pytest

from bayesieve.studies import SCENARIOS

ROOT = Path(__file__).resolve().parents[1]


@pytest.mark.parametrize(("page", "expected"), [("README.md", "bmi"), ("docs/studies.md", "best two")])
def test_python_examples_run(page, expected, capsys):
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)[1], {})
    assert expected in capsys.readouterr().out


def test_every_scenario_is_listed():
    page = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8")
    assert [
        name for name in SCENARIOS if f"`{name}`" not in page and f"`{name.rpartition('-')[0]}`" not in page
    ] == []
