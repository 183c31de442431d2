"""Read the rows to predict as the model's own were read."""

from dataclasses import replace
from typing import Any

import pandas as pd

from bayesieve.cli.reading import Reading, read_columns
from bayesieve.encoding.category import Category
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.io.formats.arrays import is_npz, read_labelled
from bayesieve.io.frames import matched_by_name
from bayesieve.io.reading import File, source_label
from bayesieve.io.table import Table
from bayesieve.io.values.spelling import Expected
from bayesieve.predictor import Columns

MANY_ROWS = 20  # that all have new levels: less likely a few new cases than a change in their coding


def read_new_rows(
    source: Columns | Pixels, path: str, reading: Reading, carry: tuple[str, ...], allow_unseen: bool
) -> tuple[Any, dict[str, pd.Series], dict[str, pd.Series]]:
    """X, the exposure if the model has one, and the columns to carry. No other column is parsed."""
    if is_npz(path):
        if carry:
            raise SieveError("--carry names columns, and an .npz has none.")
        train, test = read_labelled(path)
        return (test or train).x, {}, {}  # type: ignore[union-attr]
    if isinstance(source, Pixels):
        raise SieveError(f"This model reads images, and {source_label(path)} is no .npz file.")
    expected = {source.names[place]: each for place, each in source.expected.items()}
    trained, exposure = source.reading, source.reading.get("exposure")
    expected |= {exposure: Expected("number", literal=True)} if exposure else {}
    options: dict[str, Any] = {
        name: trained.get(name) for name in ("day_first", "latest_year") if getattr(reading, name) is None
    }
    reading = replace(reading, missing=(*trained.get("missing", ()), *reading.missing), **options)
    file = reading.open(path, list(expected) if _has_names(source) else [])
    places = _places(file, source, list(expected))
    table = read_columns(file, {places[name]: each for name, each in expected.items()}, list(expected))[0]
    extras = {"exposure": table.column(len(expected) - 1)} if exposure else {}
    X = matched_by_name(table, source.names, [name for name in expected if name != exposure])
    if not allow_unseen:
        _refuse_unseen(X, source)
    return X, extras, {file.names[place]: file.as_written(place) for place in map(file.place, carry)}


def _has_names(source: Columns) -> bool:
    """Unlike an array, a file with no header, and a frame whose columns count from 0."""
    names = source.reading.get("header") or source.names
    counted = ([f"column{j + 1}" for j in range(len(names))], list(map(str, range(len(names)))))
    return source.named and names not in counted


def _places(file: File, source: Columns, wanted: list[str]) -> dict[str, int]:
    """By name; or by their order, where columns have no names of their own."""
    original, header = source.reading.get("header") or source.names, set(file.names)
    # An array's columns count from x0, and a file's may count from x1.
    is_same = "column1" not in header and (header <= set(source.names) or set(source.names) <= header)
    if _has_names(source) or is_same:
        return {name: file.place(name, numbered=False) for name in wanted}
    for layout in (original, [name for name in original if name not in source.reading.get("targets", ())]):
        if len(layout) == len(header):
            return {name: layout.index(name) for name in wanted}
    raise SieveError(
        f"Columns without names are matched by their order, so {file.label} needs the {len(original)} that "
        f"the model was trained from (the target may be left out); it has {len(header)}."
    )


def _refuse_unseen(X: Table, source: Columns) -> None:
    for part in source.encoder.parts:
        if isinstance(coder := part.coder, Category) and coder.levels:
            cells = part.cells(X).dropna()
            if len(cells) >= MANY_ROWS and (coder.places(cells) < 0).all():
                raise SieveError(
                    f'Column "{cells.name}" has no known level: it has "{str(cells.iloc[0])[:40]}", and the '
                    f'model "{coder.levels[0]}". To count them all as rare levels, add --allow-unseen.'
                )
