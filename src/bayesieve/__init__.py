"""Which columns of a table matter for an outcome, with a false discovery rate."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesieve.errors import SieveError
from bayesieve.network.runtime import note_fork

if TYPE_CHECKING:
    from bayesieve.estimators.compressed import CompressedNetwork
    from bayesieve.estimators.compressing import compress
    from bayesieve.estimators.loading import load
    from bayesieve.estimators.sieves import SieveClassifier, SieveCounts, SieveRegressor, SieveSurvival
    from bayesieve.io.reading import open_parquet, read_table

__all__ = [
    "CompressedNetwork",
    "SieveClassifier",
    "SieveCounts",
    "SieveError",
    "SieveRegressor",
    "SieveSurvival",
    "compress",
    "load",
    "open_parquet",
    "read_table",
]

# Imported at first use, so that the command line's help does not wait for JAX.
_MODULES = {
    **dict.fromkeys("SieveClassifier SieveCounts SieveRegressor SieveSurvival".split(), "estimators.sieves"),
    "CompressedNetwork": "estimators.compressed",
    "compress": "estimators.compressing",
    "load": "estimators.loading",
    "open_parquet": "io.reading",
    "read_table": "io.reading",
}

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=note_fork)
if "rpycall" in sys.modules and hasattr(sys.modules["__main__"], "r"):  # within R, through reticulate
    with open(os.path.join(__path__[0], "reticulate.R"), encoding="utf-8") as _methods:
        sys.modules["__main__"].r[f"{_methods.read()}\nNULL"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _MODULES:
        raise AttributeError(f"module 'bayesieve' has no attribute {name!r}")
    return getattr(import_module(f"bayesieve.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
