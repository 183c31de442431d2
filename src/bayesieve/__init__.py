"""Which columns of a table matter for an outcome, with a false discovery rate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesieve.errors import SieveError

if TYPE_CHECKING:
    from bayesieve.estimators.compressed import CompressedNetwork
    from bayesieve.estimators.compressing import compress
    from bayesieve.estimators.loading import load
    from bayesieve.estimators.sieves import SieveClassifier, SieveCounts, SieveRegressor, SieveSurvival
    from bayesieve.io.formats.parquet import open_parquet
    from bayesieve.io.reading import read_table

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
    "open_parquet": "io.formats.parquet",
    "read_table": "io.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bayesieve' has no attribute {name!r}")
    return getattr(import_module(f"bayesieve.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
