"""What JAX needs of the process that it runs in. Importing this does not load JAX."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from bayesieve.errors import SieveError

DAMAGED = r"Error reading persistent compilation cache entry for '(\w+)'"  # JAX's warning, with the function
_has_lost_threads = False


def note_fork() -> None:
    """In a forked child, a JAX that had started waits for ever for its parent's threads."""
    global _has_lost_threads
    _has_lost_threads = bool(getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None))


@contextmanager
def single_precision() -> Iterator[None]:
    """Training is in single precision, whatever the rest of the program has JAX do."""
    if _has_lost_threads:
        raise SieveError(
            "This process was forked after JAX had started, so it cannot train. "
            'Start workers with multiprocessing.get_context("spawn"), or with joblib.'
        )
    import jax

    with jax.enable_x64(False):
        yield


@cache
def mend_cache_on_warning() -> None:
    """JAX compiles again what it cannot read from its cache, but never replaces the entry: delete that."""
    show = warnings.showwarning

    def mend(message: Any, *details: Any, **options: Any) -> None:
        folder, damaged = os.environ.get("JAX_COMPILATION_CACHE_DIR"), re.match(DAMAGED, str(message))
        if not (folder and damaged):
            show(message, *details, **options)
            return
        for entry in Path(folder).glob(f"{damaged[1]}-*-cache"):
            with suppress(OSError):
                entry.unlink()

    warnings.filterwarnings("always", DAMAGED)
    warnings.showwarning = mend
