"""Read files of named arrays: images with their outcomes, or a network's weights."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from bayesieve.errors import SieveError
from bayesieve.io import sources


class Labelled(NamedTuple):
    x: np.ndarray
    y: np.ndarray | None


def is_npz(path: str | Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(".npy") for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def read_arrays(path: str | Path) -> dict[str, np.ndarray]:
    """An .npz or .safetensors file's arrays, with their names in lower case."""
    try:
        data = sources.read_bytes(path)
        if data.startswith(b"PK"):
            sources.check_zip(data)
            with np.load(io.BytesIO(data), allow_pickle=False) as archive:
                arrays = {name: np.asarray(archive[name]) for name in archive.files}
        else:
            arrays = safetensors.load(data)
    except SieveError as error:
        raise SieveError(f"{Path(path).name} {error}") from None
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error, SafetensorError) as error:
        raise SieveError(f"{Path(path).name} is no readable .npz or .safetensors file: {error}") from None
    return {name.lower(): array for name, array in arrays.items()}


def read_labelled(path: str | Path) -> tuple[Labelled | None, Labelled | None]:
    """The arrays x_train and y_train, or x and y; and x_test and y_test. At least one x is there."""
    arrays = read_arrays(path)
    plain, train, test = (
        Labelled(arrays[f"x{end}"], arrays.get(f"y{end}")) if f"x{end}" in arrays else None
        for end in ("", "_train", "_test")
    )
    if not (plain or train or test):
        raise SieveError(f"{Path(path).name} needs an array called x or x_train; it has {', '.join(arrays)}.")
    return train or plain, test


def read_weights(path: str | Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each NAME.weight with its NAME.bias: convolutions first, and otherwise in the order of the names."""
    arrays = read_arrays(path)
    layers = [name.removesuffix("weight") for name in arrays if name.endswith("weight")]
    strays = set(arrays) - {layer + end for layer in layers for end in ("weight", "bias")}
    if strays or not layers or any(arrays[f"{layer}weight"].ndim not in (2, 4) for layer in layers):
        raise SieveError(
            f"{Path(path).name} must hold only dense and convolution layers, as NAME.weight and NAME.bias; "
            f"it has {', '.join(list(arrays)[:12])}."
        )
    layers.sort(
        key=lambda name: (-arrays[f"{name}weight"].ndim, re.sub(r"\d+", lambda m: m[0].zfill(9), name))
    )
    weights = {layer: arrays[f"{layer}weight"] for layer in layers}
    return [(w, arrays.get(f"{layer}bias", np.zeros(len(w)))) for layer, w in weights.items()]
