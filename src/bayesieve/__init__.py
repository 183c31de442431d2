"""Which columns of a table matter for an outcome, with a false discovery rate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesieve.errors import SieveError

if TYPE_CHECKING:
    from bayesieve.estimators.classifier import SieveClassifier
    from bayesieve.estimators.compressed import CompressedNetwork
    from bayesieve.estimators.compressing import compress
    from bayesieve.estimators.counts import SieveCounts
    from bayesieve.estimators.regressor import SieveRegressor
    from bayesieve.estimators.saving import load
    from bayesieve.estimators.survival import SieveSurvival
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
    "SieveClassifier": "estimators.classifier",
    "SieveRegressor": "estimators.regressor",
    "SieveCounts": "estimators.counts",
    "SieveSurvival": "estimators.survival",
    "CompressedNetwork": "estimators.compressed",
    "compress": "estimators.compressing",
    "load": "estimators.saving",
    "open_parquet": "io.formats.parquet",
    "read_table": "io.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bayesieve' has no attribute {name!r}")
    return getattr(import_module(f"bayesieve.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
