"""Read the rows to predict as the training table was read."""

from dataclasses import replace
from typing import Any

import pandas as pd

from bayesieve.cli.reading import Reading
from bayesieve.encoding.pixels import Pixels
from bayesieve.errors import SieveError
from bayesieve.io.formats.arrays import is_npz, read_labelled
from bayesieve.io.names import find_column
from bayesieve.io.reading import source_label
from bayesieve.predictor import Columns


def read_new_rows(
    source: Columns | Pixels, trained: dict[str, Any], file: str, reading: Reading, carry: tuple[str, ...]
) -> tuple[Any, dict[str, pd.Series], dict[str, pd.Series]]:
    """X, the exposure if the model has one, and the columns to carry. No other column is parsed."""
    if is_npz(file):
        if carry:
            raise SieveError("--carry names columns, and an .npz has none.")
        train, test = read_labelled(file)
        return (test or train).x, {}, {}  # type: ignore[union-attr]
    if isinstance(source, Pixels):
        raise SieveError(f"This model reads images, and {source_label(file)} is no .npz file.")
    encoder, names, named = source.encoder, source.names, source.named
    is_text = {names[place]: part.coder.kind == "category" for part in encoder.parts for place in part.places}
    exposure, label = trained.get("exposure"), source_label(file)
    found, carried = dict[str, str](), list[str]()
    is_text |= {exposure: False} if exposure else {}

    def only(header: list[str]) -> dict[str, bool]:
        places = _places(header, names, named, trained, label)
        found.update({name: places.get(name) or find_column(header, name, label, False) for name in is_text})
        carried.extend(find_column(header, name, label) for name in carry)
        return dict.fromkeys(carried, True) | {found[name]: text for name, text in is_text.items()}

    missing = (*trained.get("missing", ()), *reading.missing)
    day_first = trained.get("day_first") if reading.day_first is None else reading.day_first
    table = replace(reading, missing=missing, day_first=day_first).read(file, only)
    X = pd.DataFrame({name: table[column] for name, column in found.items()}, table.index)
    extras = {"exposure": X[exposure]} if exposure else {}
    return X if named else X.reindex(columns=names).to_numpy(object), extras, {n: table[n] for n in carried}


def _places(
    header: list[str], names: list[str], named: bool, trained: dict[str, Any], label: str
) -> dict[str, str]:
    """Where columns have no names of their own, the file's name for each of the model's, by their order."""
    original = trained.get("header") or names
    if named and not _is_numbered(original):
        return {}
    # An array's columns count from x0, and a file's may count from x1.
    if not named and (set(header) <= set(names) or set(names) <= set(header)):
        return {}
    for layout in (original, [name for name in original if name not in trained.get("targets", ())]):
        if len(layout) == len(header):
            return dict(zip(layout, header, strict=True))
    raise SieveError(
        f"Columns without names are matched by their order, so {label} needs the {len(original)} that the "
        f"model was trained from (the target may be left out); it has {len(header)}."
    )


def _is_numbered(names: list[str]) -> bool:
    return names == [f"column{place}" for place in range(1, len(names) + 1)]
