"""Turn tables and plots into one offline page. Whatever a user wrote is escaped, or lies inside an image."""

import base64
import hashlib
import io
import platform
import warnings
from collections.abc import Callable
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesieve.io.writing import write_atomically
from bayesieve.report import style
from bayesieve.text import printable, shown


class Picture(NamedTuple):
    title: str
    caption: str
    address: str


def picture(title: str, caption: str, plot: Callable[[], Any]) -> Picture:
    """An SVG whose text stays text, so that the browser's fonts draw any script."""
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "bayesieve", "text.usetex": False}
    with style.detached(), matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        axes, data = plot(), io.BytesIO()
        figure = (axes[0] if isinstance(axes, list) else axes).figure
        figure.savefig(
            data,
            format="svg",
            facecolor="white",
            metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"]),
        )
    return Picture(title, caption, f"data:image/svg+xml;base64,{base64.b64encode(data.getvalue()).decode()}")


def sortable(table: pd.DataFrame) -> dict[str, Any]:
    """Headings, which of them hold numbers, and each cell's text."""
    numeric = [dtype.kind in "iuf" for dtype in table.dtypes]
    rows = [list(map(shown, row)) for row in table.astype(object).itertuples(index=False)]
    return {"headings": list(table.columns), "numeric": numeric, "rows": rows}


def versions() -> str:
    packages = (f"{name} {version(name)}" for name in ("bayesieve", "jax", "numpy", "scipy", "scikit-learn"))
    return f"{', '.join(packages)} and Python {platform.python_version()}"


def write_page(template: str, path: str | Path, **facts: Any) -> None:
    environment = Environment(
        loader=PackageLoader("bayesieve.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    script = (files("bayesieve.report") / "templates" / "sort.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(template).render(
        script=script, digest=digest, versions=versions(), **facts
    )
    write_atomically(path, page.encode())
